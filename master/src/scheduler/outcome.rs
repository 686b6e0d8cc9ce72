//! What an attempt's end means for its task.

use mapreduce_job::{Failure, limits};
use mapreduce_protocol::{
    self as protocol, Fault, MapOutput, Message, Outcome, PartDone, Skipped, Success, TaskError,
    TaskId, digest_share, entry::Entry,
};
use std::{collections::BTreeSet, time::Duration};

use super::{Active, Command, Ending, Scheduler, Stop, Time, WorkerId};

/// Bounds for what spends no attempts.
const MOST_TRANSIENTS: u32 = 12;
const MOST_CRASHES: u32 = 6;
/// A job ends if it has had setbacks for this long without ever getting further.
const STALL: Duration = Duration::from_secs(1800);
const STDERR_TAIL: usize = 1200;

impl Active {
    /// Makes a result the one that counts.
    pub(super) fn store(&mut self, id: TaskId, success: &Success) {
        let task = self.task(id);
        let (before, first) = (task.digest, task.result.is_none());
        (task.result, task.digest, task.done) =
            (Some(success.encode_to_vec().into()), success.digest, true);
        self.completed[usize::from(id.reduce)] += 1;
        self.queue.remove(id);
        if !id.reduce {
            self.lost.remove(&id.index);
            self.digest.0 ^= digest_share(id.index, success.digest)
                ^ if first {
                    0
                } else {
                    digest_share(id.index, before)
                };
            self.digest.1 += u32::from(first);
        }
        if first && let Some(tally) = &success.tally {
            self.shown.add(tally);
            self.shown.side_files.clear();
            self.work.skipped.append(&mut self.shown.skipped);
        }
        self.setbacks.take_if(|_| first);
    }
}

impl Scheduler {
    /// An attempt has ended.
    pub fn handle_outcome(&mut self, now: Time, worker: WorkerId, outcome: Outcome) {
        self.now = now;
        // Any other attempt was cancelled, so its worker forgets it, or else will be in the holdings.
        if self
            .active
            .as_ref()
            .and_then(|active| active.attempts.get(&outcome.attempt))
            .is_some_and(|attempt| attempt.worker == worker)
        {
            self.take_outcome(worker, outcome);
            self.advance();
        }
    }

    pub(super) fn take_outcome(&mut self, worker: WorkerId, mut outcome: Outcome) {
        let Some(active) = self
            .active
            .as_mut()
            .filter(|active| active.work.batch.id == outcome.batch)
        else {
            return;
        };
        let Some(id) = outcome.id.filter(|id| active.wants(*id)) else {
            return;
        };
        let (attempt, stderr, was_done) = (
            outcome.attempt,
            std::mem::take(&mut outcome.stderr),
            active.task(id).done,
        );
        match outcome.into_result() {
            Ok(_) if was_done => self.commands.push_back(Command::Cancel(worker, attempt)),
            Ok(success) => self.succeed(worker, attempt, id, success),
            Err(error) => {
                self.untrack(attempt, Ending::Failed);
                self.count_error(worker, id, error, &stderr);
                self.active.iter_mut().for_each(|active| active.requeue(id));
            }
        }
    }

    fn succeed(&mut self, worker: WorkerId, attempt: u64, id: TaskId, success: Success) {
        let winner = self.untrack(attempt, Ending::Won);
        let Some(active) = &mut self.active else {
            return;
        };
        if let Some(winner) = winner.as_ref().filter(|winner| !winner.adopted) {
            let tally = success.tally.as_ref().filter(|_| id.reduce);
            active.note_pace(
                winner,
                tally.map_or(winner.bytes, |tally| {
                    tally.local_shuffle + tally.remote_shuffle
                }),
                self.now,
            );
        }
        active.store(id, &success);
        let losers = active
            .task(id)
            .attempts
            .clone()
            .into_iter()
            .map(|loser| (loser, &active.attempts[&loser]));
        let losers: Vec<_> = losers
            .map(|(id, loser)| {
                (
                    id,
                    loser.worker,
                    winner
                        .as_ref()
                        .is_some_and(|winner| loser.started < winner.started),
                )
            })
            .collect();
        let skips = success
            .tally
            .as_ref()
            .is_some_and(|tally| !tally.skipped.is_empty());
        if !active.is_final(id) {
            (active.task(id).holder, active.maps_done_at) = (Some((worker, attempt)), self.now);
            let holder = self
                .workers
                .get_mut(&worker)
                .expect("only a known worker reports");
            holder.outputs.insert(id.index);
            self.commands.push_back(Command::Publish(MapOutput {
                map: id.index,
                attempt,
                checksum: success.digest,
                address: holder.hello.address.clone(),
            }));
            self.record_maps();
        } else if active.work.batch.work() == protocol::Work::Compute {
            self.commands
                .push_back(Command::Record(Entry::PartDone(PartDone {
                    part: id.index,
                    success: Some(success),
                })));
        }
        for (loser, worker, overtaken) in losers {
            self.cancel(loser);
            self.update_free(worker, |worker| worker.slow |= overtaken);
        }
        self.check_limits(skips);
    }

    /// Each task keeps within the job's limits, but together they may not.
    fn check_limits(&mut self, skips: bool) {
        let Some(active) = &self.active else { return };
        if active.shown.counters.len() > limits::COUNTERS {
            return self.fail(Failure::new(format!(
                "the job has more than the limit of {} counters",
                limits::COUNTERS
            )));
        }
        let Some(last) = active.work.skipped.last().filter(|_| skips) else {
            return;
        };
        let (files, records): (Vec<_>, Vec<_>) = active
            .work
            .skipped
            .iter()
            .partition(|skipped| skipped.whole_file);
        let files: BTreeSet<_> = files.into_iter().map(|file| &file.source).collect();
        let over = [
            ("Records", records.len(), self.policy.skip_bad_records),
            ("Files", files.len(), self.policy.skip_bad_files),
        ];
        if let Some((what, ..)) = over
            .into_iter()
            .find(|(_, count, most)| *count > *most as usize)
        {
            let message = format!(
                "more {} are bad than faults.skipBad{what} allows: {}",
                what.to_lowercase(),
                last.error
            );
            let input = (last.whole_file || last.offset.is_some()).then(|| last.source.clone());
            self.fail(Failure {
                task: Some(last.task.clone()),
                input,
                offset: last.offset,
                ..Failure::new(message)
            });
        }
    }

    fn count_error(&mut self, worker: WorkerId, id: TaskId, error: TaskError, stderr: &[u8]) {
        let Some(active) = &mut self.active else {
            return;
        };
        let tail = String::from_utf8_lossy(&stderr[stderr.len().saturating_sub(STDERR_TAIL)..])
            .trim_end()
            .to_owned();
        let mut failure = Failure {
            message: error.message.clone(),
            step: None,
            task: (active.work.batch.work() == protocol::Work::Compute)
                .then(|| id.name(active.work.batch.stage)),
            input: error.input.clone(),
            offset: error.offset,
            exit_code: error.exit_code,
            stderr_tail: (!tail.is_empty()).then_some(tail),
        };
        let (replays, trouble) = (active.work.only.is_some(), active.trouble(id));
        (trouble.not_before, trouble.failed_on) =
            (self.now, self.workers[&worker].hello.name.clone());
        match error.fault() {
            Fault::BadCut => self.end(Err(Stop::BadCut)),
            Fault::BadFile if trouble.skip_files.len() < self.policy.skip_bad_files as usize => {
                let source = error.input.unwrap_or_default();
                if !trouble.suspects.contains(&source) {
                    trouble.suspects.push(source);
                } else if trouble.skip_files.iter().all(|file| file.source != source) {
                    trouble.skip_files.push(Skipped {
                        source,
                        error: error.message,
                        whole_file: true,
                        ..Skipped::default()
                    });
                }
            }
            Fault::BadFile if self.policy.skip_bad_files > 0 => {
                self.fail(Failure {
                    message: format!(
                        "more files are bad than faults.skipBadFiles allows: {}",
                        error.message
                    ),
                    ..failure
                });
            }
            Fault::Permanent | Fault::BadFile => self.fail(failure),
            Fault::Program => {
                trouble.failures += 1;
                // Skipping needs a second attempt, to see the failure repeat.
                let allowed = self
                    .policy
                    .max_attempts
                    .max(if self.policy.skip_bad_records > 0 {
                        2
                    } else {
                        1
                    });
                if trouble.failures >= allowed || (replays && self.policy.skip_bad_records == 0) {
                    self.fail(failure);
                }
            }
            Fault::Exhausted => self.count_crash(id, failure),
            Fault::Transient | Fault::BadShuffle => {
                trouble.transients += 1;
                trouble.not_before += Duration::from_millis(25 << trouble.transients.min(9));
                if trouble.transients >= MOST_TRANSIENTS {
                    failure.message = format!("{} ({MOST_TRANSIENTS} times)", failure.message);
                    return self.fail(failure);
                }
                error
                    .bad_map
                    .into_iter()
                    .for_each(|output| self.lose_output(&output));
                self.note_setback();
            }
        }
    }

    /// A worker went down, or ran out of memory or space, under a task.
    pub(super) fn count_crash(&mut self, id: TaskId, failure: Failure) {
        let Some(active) = &mut self.active else {
            return;
        };
        active.trouble(id).crashes += 1;
        if active.trouble(id).crashes < MOST_CRASHES {
            return self.note_setback();
        }
        let message = format!(
            "the task was stopped {MOST_CRASHES} times, even with a worker to itself: {}",
            failure.message
        );
        let task = Some(id.name(active.work.batch.stage));
        self.fail(Failure {
            message,
            task,
            ..failure
        });
    }

    pub(super) fn note_setback(&mut self) {
        let Some(active) = &mut self.active else {
            return;
        };
        let (since, count) = active.setbacks.get_or_insert((self.now, 0));
        *count += 1;
        if *count >= 20 && self.now > *since + STALL {
            self.fail(Failure::new(format!(
                "the job has only repeated lost work for {} s",
                STALL.as_secs()
            )));
        }
    }
}
