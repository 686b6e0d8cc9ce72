//! Map output: where it is, when it must be made again, and whether all parts were made from the same.

use mapreduce_protocol::{
    FetchFailed, MapOutput, MapsDone, Message, Success, Tally, TaskId, entry::Entry,
    transport::SILENCE,
};
use std::{collections::BTreeSet, time::Duration};

use super::{Active, Command, Finished, Scheduler, TaskState, Time, WorkerId};

/// How long a worker that peers cannot reach gets no work.
const BAR: Duration = Duration::from_secs(120);

fn result(task: &TaskState) -> Option<Success> {
    Success::decode(task.result.as_deref()?).ok()
}

impl Active {
    /// The digest of the present map outputs, once every map has had one.
    fn whole_digest(&self) -> Option<u64> {
        (self.digest.1 as usize == self.tasks[0].len()).then_some(self.digest.0)
    }

    pub(super) fn finished(&self, mut tally: Tally) -> Finished {
        let results: Vec<_> = self.tasks[usize::from(!self.tasks[1].is_empty())]
            .iter()
            .map(result)
            .collect();
        results
            .iter()
            .flatten()
            .flat_map(|success| &success.tally)
            .for_each(|own| tally.add(own));
        Finished { results, tally }
    }

    fn lose(&mut self, map: u32) -> Option<(WorkerId, u64)> {
        let task = &mut self.tasks[0][map as usize];
        let holder = task.holder.take()?;
        task.done = false;
        self.completed[0] -= 1;
        self.lost.insert(map);
        Some(holder)
    }
}

impl Scheduler {
    /// A worker could not get a map's output from its holder.
    pub fn handle_fetch_failure(&mut self, now: Time, fetcher: WorkerId, failed: FetchFailed) {
        self.now = now;
        let output = failed.output.unwrap_or_default();
        if let Some(holder) = self
            .holder(&output)
            .filter(|_| self.workers.contains_key(&fetcher))
        {
            if failed.missing {
                self.lose_output(&output)
            } else {
                self.note_unreachable(fetcher, holder)
            }
            self.advance();
        }
    }

    /// The worker that holds an output, if that output is the one that counts.
    fn holder(&self, output: &MapOutput) -> Option<WorkerId> {
        let (worker, attempt) = self.active.as_ref()?.tasks[0]
            .get(output.map as usize)?
            .holder?;
        (attempt == output.attempt).then_some(worker)
    }

    /// When two workers that both reach the master cannot reach each other, the one in more such pairs is barred.
    fn note_unreachable(&mut self, fetcher: WorkerId, holder: WorkerId) {
        let (Some(active), now) = (&mut self.active, self.now) else {
            return;
        };
        active
            .unreachable
            .retain(|_, (_, last)| now < *last + 2 * SILENCE);
        let (since, last) = active
            .unreachable
            .entry((fetcher, holder))
            .or_insert((now, now));
        *last = now;
        // A holder that is dead shows as silent before this.
        if now < *since + SILENCE {
            return;
        }
        let pairs = |worker| {
            active
                .unreachable
                .keys()
                .filter(|(a, b)| *a == worker || *b == worker)
                .count()
        };
        let culprit = if pairs(fetcher) > pairs(holder) {
            fetcher
        } else {
            holder
        };
        active
            .unreachable
            .retain(|(a, b), _| *a != culprit && *b != culprit);
        self.update_free(culprit, |worker| worker.barred_until = now + BAR);
        self.workers[&culprit]
            .attempts
            .clone()
            .into_iter()
            .for_each(|attempt| self.cancel(attempt));
        let outputs = self.lose_outputs(culprit);
        self.commands.extend(
            outputs
                .into_iter()
                .map(|attempt| Command::Cancel(culprit, attempt)),
        );
    }

    pub(super) fn lose_output(&mut self, output: &MapOutput) {
        let Some(worker) = self.holder(output) else {
            return;
        };
        self.active
            .as_mut()
            .and_then(|active| active.lose(output.map));
        self.workers
            .get_mut(&worker)
            .map(|worker| worker.outputs.remove(&output.map));
        self.commands
            .push_back(Command::Cancel(worker, output.attempt));
    }

    /// Returns the attempts that made them.
    pub(super) fn lose_outputs(&mut self, id: WorkerId) -> Vec<u64> {
        let (Some(worker), Some(active)) = (self.workers.get_mut(&id), &mut self.active) else {
            return Vec::new();
        };
        let lost: Vec<_> = std::mem::take(&mut worker.outputs)
            .into_iter()
            .filter_map(|map| Some(active.lose(map)?.1))
            .collect();
        if !lost.is_empty() && self.needs_maps() {
            self.note_setback();
        }
        lost
    }

    /// Whether any reduce has yet to fetch. With all of them done, only their check can still need the maps.
    pub(super) fn needs_maps(&self) -> bool {
        self.active.as_ref().is_some_and(|active| {
            let fetching = || {
                active
                    .attempts
                    .values()
                    .any(|attempt| attempt.task.reduce && !attempt.shuffled)
            };
            active.queue.len(true) > 0
                || active.completed[1] as usize == active.tasks[1].len()
                || fetching()
        })
    }

    pub(super) fn revive_maps(&mut self) {
        if self
            .active
            .as_ref()
            .is_some_and(|active| !active.lost.is_empty())
            && self.needs_maps()
            && let Some(active) = &mut self.active
        {
            // With every part made, a map whose digest is known has nothing more to give.
            let all_reduced = active.completed[1] as usize == active.tasks[1].len();
            let needed: Vec<_> = active
                .lost
                .extract_if(.., |map| {
                    !all_reduced || active.tasks[0][*map as usize].result.is_none()
                })
                .collect();
            needed
                .into_iter()
                .for_each(|map| active.requeue(TaskId::map(map)));
        }
    }

    /// Journals the maps' tally whenever they add up to a new digest, as it would be lost with their workers.
    pub(super) fn record_maps(&mut self) {
        let Some(active) = &mut self.active else {
            return;
        };
        let settled = active.completed[0] as usize + active.lost.len() == active.tasks[0].len();
        let Some(digest) = active
            .whole_digest()
            .filter(|digest| settled && !active.work.tallies.contains_key(digest))
        else {
            return;
        };
        let mut tally = Tally::default();
        active.tasks[0]
            .iter()
            .filter_map(|task| result(task)?.tally)
            .for_each(|own| tally.add(&own));
        active.work.tallies.insert(digest, tally.clone());
        self.commands
            .push_back(Command::Record(Entry::MapsDone(MapsDone {
                digest,
                tally: Some(tally),
            })));
    }

    /// A step is over only when all of its parts were made from the same map outputs.
    pub(super) fn finish_if_done(&mut self) {
        let Some(active) = &mut self.active else {
            return;
        };
        let last = usize::from(!active.tasks[1].is_empty());
        if let Some(only) = active.work.only {
            if active.task(only).done {
                let success = result(active.task(only));
                self.end(Ok(Finished {
                    tally: success
                        .clone()
                        .and_then(|success| success.tally)
                        .unwrap_or_default(),
                    results: vec![success],
                }));
            }
            return;
        } else if active.completed[last] as usize != active.tasks[last].len() {
            return;
        } else if last == 0 {
            let finished = active.finished(Tally::default());
            return self.end(Ok(finished));
        }
        self.record_maps();
        let Some(active) = &mut self.active else {
            return;
        };
        let mut digests = active.tasks[1]
            .iter()
            .map(|task| task.digest)
            .collect::<BTreeSet<_>>();
        if let (Some(digest), None) = (digests.pop_first(), digests.first())
            && let Some(tally) = active.work.tallies.get(&digest)
        {
            let finished = active.finished(tally.clone());
            return self.end(Ok(finished));
        }
        let Some(current) = active.whole_digest() else {
            return;
        };
        for id in (0..active.work.batch.reduces).map(TaskId::reduce) {
            if active.task(id).digest != current {
                active.task(id).done = false;
                active.completed[1] -= 1;
                active.requeue(id);
            }
        }
        self.note_setback();
    }
}
