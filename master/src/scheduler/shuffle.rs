//! Map output: where it is, when it must be made again, and whether all parts read the same.

use mapreduce_protocol::{
    AttemptId, FetchFailed, MapOutput, Phase, TaskId, Totals, transport::SILENCE,
};
use std::mem;
use std::time::Duration;

use super::batch::{Link, LinkFailures};
use super::dispatcher::Dispatcher;
use super::interface::{Command, Finished, Record, Stop, WorkerId};
use super::task::{Holder, TaskState};

/// How long a worker that peers cannot reach gets no work.
const BAR: Duration = Duration::from_secs(120);

impl Dispatcher<'_> {
    /// Tells reduces where a finished map's output lies.
    pub fn publish_output(&mut self, map: u32, holder: Holder) {
        let task = self.batch.task_mut(TaskId::map(map));
        task.holder = Some(holder);
        let is_stored = task.stored.is_some();
        self.batch.maps_done_at = self.now;
        self.pool.update(holder.worker, |worker| {
            worker.outputs.insert(map);
            if !is_stored {
                worker.unstored.insert(map);
            }
        });
        self.emit(Command::Publish(self.held_output(map)));
        self.record_maps();
    }

    /// A map's output on its holder. It must have one.
    pub fn held_output(&self, map: u32) -> MapOutput {
        let task = self.batch.task(TaskId::map(map));
        let holder = task.holder.expect("the map has a holder");
        MapOutput {
            map,
            attempt: holder.attempt,
            checksum: task.digest,
            address: self.pool[holder.worker].hello.address.clone(),
            stored: None,
        }
    }

    pub fn take_fetch_failure(
        &mut self,
        fetcher: WorkerId,
        failed: &FetchFailed,
    ) -> Result<(), Stop> {
        if failed.missing {
            self.lose_output(&failed.output);
        } else if let Some(holder) = self.holder_of(&failed.output) {
            self.note_broken_link(fetcher, holder)?;
        }
        Ok(())
    }

    /// The worker that holds an output, if that output is the one that counts.
    fn holder_of(&self, output: &MapOutput) -> Option<WorkerId> {
        let holder = self.batch.tasks.maps.get(output.map as usize)?.holder?;
        if holder.attempt != output.attempt {
            return None;
        }
        Some(holder.worker)
    }

    /// When two workers reach the master but not each other, bars the one with more broken links.
    fn note_broken_link(&mut self, fetcher: WorkerId, holder: WorkerId) -> Result<(), Stop> {
        let now = self.now;
        let links = &mut self.batch.broken_links;
        links.retain(|_, failures| now < failures.last + 2 * SILENCE);
        let failures = links
            .entry(Link { fetcher, holder })
            .or_insert(LinkFailures {
                first: now,
                last: now,
            });
        failures.last = now;
        // A holder that is dead shows as silent before this.
        if now < failures.first + SILENCE {
            return Ok(());
        }
        let broken = |worker| links.keys().filter(|link| link.touches(worker)).count();
        let culprit = if broken(fetcher) > broken(holder) {
            fetcher
        } else {
            holder
        };
        links.retain(|link, _| !link.touches(culprit));
        self.bar(culprit)
    }

    /// Takes all work from a worker, and gives it none for a while.
    fn bar(&mut self, id: WorkerId) -> Result<(), Stop> {
        self.pool
            .update(id, |worker| worker.barred_until = self.now + BAR);
        for attempt in self.pool[id].attempts.clone() {
            self.cancel(attempt);
        }
        for attempt in self.lose_outputs(id)? {
            self.emit(Command::Cancel(id, attempt));
        }
        Ok(())
    }

    /// Gives up an output that is missing or damaged, unless it has been replaced already.
    pub fn lose_output(&mut self, output: &MapOutput) {
        if self.batch.packs.contains_key(&output.attempt) {
            self.lose_pack(output.attempt);
        } else if let Some(holder) = self.holder_of(output) {
            self.lose_holder(output.map);
            self.emit(Command::Cancel(holder, output.attempt));
        }
    }

    /// Gives up all of a worker's outputs, and returns the attempts that made them.
    pub fn lose_outputs(&mut self, id: WorkerId) -> Result<Vec<AttemptId>, Stop> {
        let loses_work = !self.pool[id].unstored.is_empty();
        let mut attempts = Vec::new();
        for map in self.pool[id].outputs.clone() {
            attempts.push(self.lose_holder(map).attempt);
        }
        if loses_work && self.batch.needs_maps() {
            self.count_setback()?;
        }
        Ok(attempts)
    }

    /// Sends reduces to a map's stored copy, if it has one. Returns who held the output.
    fn lose_holder(&mut self, map: u32) -> Holder {
        let task = self.batch.task_mut(TaskId::map(map));
        let holder = task.holder.take().expect("the map has a holder");
        if task.stored.is_some() {
            self.emit(Command::Publish(self.stored_output(map)));
        } else {
            self.mark_lost(map);
        }
        self.pool.update(holder.worker, |worker| {
            worker.outputs.remove(&map);
            worker.unstored.remove(&map);
        });
        holder
    }

    /// Notes that a map has no copy of its output any more.
    pub fn mark_lost(&mut self, map: u32) {
        self.batch.undo(TaskId::map(map));
        self.batch.lost.insert(map);
    }

    /// Queues the lost maps, if they are needed.
    pub fn revive_maps(&mut self) {
        if self.batch.lost.is_empty() || !self.batch.needs_maps() {
            return;
        }
        let all_reduced = self.batch.all_done(Phase::Reduce);
        for map in mem::take(&mut self.batch.lost) {
            let id = TaskId::map(map);
            // With every part made, a map whose checksum is known has nothing more to give.
            if all_reduced && self.batch.task(id).has_result() {
                self.batch.lost.insert(map);
            } else {
                self.batch.requeue(id);
            }
        }
    }

    /// Journals the maps' totals for each new digest, as they would be lost with the workers.
    pub fn record_maps(&mut self) {
        let batch = &mut *self.batch;
        let Some(digest) = batch.whole_digest() else {
            return;
        };
        let some_will_run = batch.completed.maps + batch.lost.len() != batch.tasks.maps.len();
        if some_will_run || batch.schedule.map_totals.contains_key(&digest) {
            return;
        }
        let mut totals = Totals::default();
        for success in batch.tasks.maps.iter().filter_map(TaskState::result) {
            totals.add(&success.totals);
        }
        batch.schedule.map_totals.insert(digest, totals.clone());
        self.emit(Command::Record(Record::MapsDone { digest, totals }));
    }

    /// The batch's results, if it is over. All of its parts must stem from the same map outputs.
    pub fn try_finish(&mut self) -> Result<Option<Finished>, Stop> {
        if let Some(only) = self.batch.schedule.only {
            return Ok(self.replay_result(only));
        }
        if !self.batch.all_done(self.batch.last_phase()) {
            return Ok(None);
        }
        if !self.batch.has_shuffle() {
            return Ok(Some(self.batch.finished()));
        }
        self.record_maps();
        if let Some(map_totals) = self.totals_of_maps_that_all_parts_read() {
            let map_totals = map_totals.clone();
            if self.awaits_packs() {
                return Ok(None);
            }
            return Ok(Some(Finished {
                stored: self.packs_to_keep(),
                spared_maps: self.batch.spared_maps.clone(),
                store_error: self.batch.pack_error.clone(),
                ..self.batch.finished_after(map_totals)
            }));
        }
        if let Some(digest) = self.batch.whole_digest() {
            self.redo_parts_that_differ_from(digest);
            self.count_setback()?;
        }
        Ok(None)
    }

    fn replay_result(&self, only: TaskId) -> Option<Finished> {
        let success = self.batch.task(only).result()?;
        Some(Finished {
            totals: success.totals.clone(),
            results: vec![Some(success)],
            ..Finished::default()
        })
    }

    fn totals_of_maps_that_all_parts_read(&self) -> Option<&Totals> {
        let (first, others) = self.batch.tasks.reduces.split_first()?;
        if others.iter().any(|other| other.digest != first.digest) {
            return None;
        }
        self.batch.schedule.map_totals.get(&first.digest)
    }

    fn redo_parts_that_differ_from(&mut self, digest: u64) {
        for id in (0..self.batch.schedule.batch.reduces).map(TaskId::reduce) {
            if self.batch.task(id).digest != digest {
                self.batch.undo(id);
                self.batch.requeue(id);
            }
        }
    }
}
