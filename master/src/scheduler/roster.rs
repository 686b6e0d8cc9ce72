//! Workers coming and going.

use mapreduce_job::Failure;
use mapreduce_protocol::{Hello, Holdings, Running, entry::Entry, transport::SILENCE};
use std::time::Duration;

use super::{Attempt, Command, Ending, Scheduler, Time, Worker, WorkerId};

/// How long a worker is idle, near the job's end, before it is sent away.
const SPARE: Duration = Duration::from_secs(20);

impl Scheduler {
    /// A worker has opened a session. Any older session of its name is over.
    pub fn handle_hello(&mut self, now: Time, id: WorkerId, hello: Hello) {
        self.now = now;
        if let Some(older) = self
            .workers
            .iter()
            .find(|(_, worker)| worker.hello.name == hello.name)
            .map(|(id, _)| *id)
        {
            self.commands.push_back(Command::Drop(older));
            self.remove(older);
        }
        self.commands
            .push_back(Command::Record(Entry::WorkerJoined(hello.name.clone())));
        self.commands
            .extend(self.active.is_some().then_some(Command::Announce(id)));
        self.slots += hello.slots;
        let (attempts, outputs) = Default::default();
        self.workers.insert(
            id,
            Worker {
                hello,
                heard: now,
                ready: false,
                attempts,
                outputs,
                load: [0; 2],
                busy_at: now,
                slow: false,
                barred_until: now,
            },
        );
    }

    /// A worker's session has closed.
    pub fn handle_loss(&mut self, now: Time, id: WorkerId) {
        self.now = now;
        self.remove(id);
        self.advance();
    }

    /// A worker is alive, and its attempts are this far.
    pub fn handle_heartbeat(&mut self, now: Time, id: WorkerId, running: &[Running]) {
        self.now = now;
        let Some(worker) = self.workers.get_mut(&id) else {
            return;
        };
        worker.heard = now;
        for report in running {
            if let Some(active) = &mut self.active
                && let Some(attempt) = active.attempts.get_mut(&report.attempt)
            {
                if report.shuffled && !attempt.shuffled {
                    attempt.started = attempt.started.max(active.maps_done_at);
                }
                // Time in the queue says nothing about its pace.
                if report.shuffled && report.progress == 0.0 {
                    attempt.queued_at.get_or_insert(now);
                } else if let Some(since) = attempt.queued_at.take() {
                    attempt.started += now - since;
                }
                (attempt.progress, attempt.bytes, attempt.shuffled) =
                    (report.progress, report.bytes, report.shuffled);
            }
        }
    }

    /// A worker has answered the batch with what it already has of it.
    pub fn handle_holdings(&mut self, now: Time, id: WorkerId, holdings: Holdings) {
        self.now = now;
        let (Some(worker), Some(active)) = (self.workers.get_mut(&id), &mut self.active) else {
            return;
        };
        if holdings.batch != active.work.batch.id || worker.ready {
            return;
        }
        (worker.ready, worker.heard) = (true, now);
        active.work.awaited.remove(&worker.hello.name);
        holdings
            .finished
            .into_iter()
            .for_each(|outcome| self.take_outcome(id, outcome));
        for Running {
            attempt,
            id: task,
            progress,
            bytes,
            shuffled,
            ..
        } in holdings.running
        {
            let Some(active) = &mut self.active else {
                return;
            };
            match task.filter(|task| active.wants(*task) && !active.task(*task).done) {
                Some(task) => self.track(
                    attempt,
                    Attempt {
                        task,
                        worker: id,
                        started: now,
                        progress,
                        bytes,
                        shuffled,
                        queued_at: None,
                        alone: false,
                        adopted: true,
                    },
                ),
                None => self.commands.push_back(Command::Cancel(id, attempt)),
            }
        }
        self.update_free(id, |_| {});
        self.advance();
    }

    pub(super) fn reset_workers(&mut self) {
        self.free = Default::default();
        for (id, worker) in &mut self.workers {
            (worker.ready, worker.load, worker.busy_at, worker.slow) =
                (false, [0; 2], self.now, false);
            worker.outputs.clear();
            self.commands.push_back(Command::Announce(*id));
        }
    }

    pub(super) fn drop_silent(&mut self) {
        let silent: Vec<_> = self
            .workers
            .iter()
            .filter(|(_, worker)| self.now > worker.heard + SILENCE)
            .map(|(id, _)| *id)
            .collect();
        for id in silent {
            self.commands.push_back(Command::Drop(id));
            self.remove(id);
        }
    }

    fn remove(&mut self, id: WorkerId) {
        let Some(worker) = self.workers.get(&id) else {
            return;
        };
        let (name, attempts) = (worker.hello.name.clone(), worker.attempts.clone());
        self.lose_outputs(id);
        for attempt in attempts {
            let Some(lost) = self.untrack(attempt, Ending::Lost) else {
                continue;
            };
            // A reduce that was only fetching cannot have brought the worker down.
            if !lost.task.reduce || lost.shuffled {
                self.count_crash(
                    lost.task,
                    Failure::new(format!("its worker {name} was lost")),
                );
            }
            self.active
                .iter_mut()
                .for_each(|active| active.requeue(lost.task));
        }
        self.update_free(id, |worker| worker.ready = false);
        self.slots -= self
            .workers
            .remove(&id)
            .map_or(0, |worker| worker.hello.slots);
        self.commands
            .push_back(Command::Record(Entry::WorkerLeft(name)));
    }

    /// Lets idle workers go once nothing is queued. One stays, for retries and backups.
    pub(super) fn release_spare(&mut self) {
        let Some(active) = self
            .active
            .as_ref()
            .filter(|active| active.work.last && active.queue.is_empty())
        else {
            return;
        };
        // Input on nodes can be read only through their workers.
        if active
            .work
            .splits
            .iter()
            .flat_map(|split| split.pieces.first())
            .any(|piece| !piece.holders.is_empty())
        {
            return;
        }
        let needs_maps = self.needs_maps();
        let is_spare = |worker: &Worker| {
            worker.attempts.is_empty()
                && self.now > worker.busy_at + SPARE
                && (worker.outputs.is_empty() || !needs_maps)
        };
        let spare: Vec<_> = self
            .workers
            .iter()
            .filter(|(_, worker)| is_spare(worker))
            .skip(1)
            .map(|(id, _)| *id)
            .collect();
        for id in spare {
            self.commands.push_back(Command::Release(id));
            self.remove(id);
        }
    }
}
