//! Sees an assignment through a slot: sends it, answers the slot's requests, and awaits the end.

use mapreduce_protocol::slot::{Assignment, Done, FromSlot, Greeting, Probe, ToSlot};
use mapreduce_protocol::{AttemptId, Boundary, RunIndex, Success, TaskError};
use std::time::Instant;
use tokio::time::timeout_at;

use crate::slot::{Launch, Slot};
use crate::{log::Log, peer, state::Worker, watchdog::Watchdog};

/// A run in a slot that succeeded.
pub(crate) struct Ran {
    pub success: Success,
    /// The runs in a map's output file.
    pub runs: Vec<RunIndex>,
    /// How many records the input has. Only a probe counts them.
    pub records: u64,
}

/// Runs one assignment, as often as it is asked to. Its owner has reserved a slot.
pub(crate) struct Runner<'a> {
    worker: &'a Worker,
    /// Its batch has no boundaries.
    assignment: Assignment,
    boundaries: &'a [Boundary],
}

impl<'a> Runner<'a> {
    pub fn new(worker: &'a Worker, assignment: Assignment, boundaries: &'a [Boundary]) -> Self {
        Self {
            worker,
            assignment,
            boundaries,
        }
    }

    /// Runs the task without the records in `skip`.
    /// A `probe` looks for bad records, and keeps no output.
    pub async fn run(
        &self,
        skip: &[u64],
        probe: Option<Probe>,
        log: &mut Log,
    ) -> Result<Ran, TaskError> {
        let worker = self.worker;
        let attempt = self.attempt();
        let job = &worker.job().spec;
        if job.runs_users_code() {
            worker.scratch.prepare(attempt, job.files())?;
        }
        let mut slot = match worker.slots.take_idle() {
            Some(slot) => slot,
            None => {
                let launch = Launch::new(job, &worker.scratch, &worker.config.program);
                worker.slots.start(&launch, self.greeting(), log).await?
            }
        };
        worker.update(attempt, |running| {
            running.process = Some(slot.id());
            running.working_since.get_or_insert_with(Instant::now);
        });
        let batch = self.assignment.batch.id;
        if slot.batch.replace(batch) != Some(batch) {
            slot.send(&ToSlot::Boundaries(self.boundaries.to_vec()))
                .await;
        }
        let assignment = Assignment {
            skip: skip.to_vec(),
            probe,
            ..self.assignment.clone()
        };
        slot.send(&ToSlot::Assignment(Box::new(assignment))).await;

        // After an error here the slot's state is unknown, so it is dropped, which ends it.
        let done = self.supervise(&mut slot, log).await?;
        worker.update(attempt, |running| running.process = None);
        worker.slots.put_back(slot);
        Ok(Ran {
            success: done.result?,
            runs: done.runs,
            records: done.records,
        })
    }

    fn attempt(&self) -> AttemptId {
        self.assignment.task.attempt
    }

    fn greeting(&self) -> Greeting {
        let config = &self.worker.config;
        let job = self.worker.job();
        Greeting {
            job: job.info.clone(),
            memory: config.engine_memory(&job.spec),
            node: config.hello.node.clone(),
            cache_root: config.cache_root.clone(),
        }
    }

    /// Serves the slot until it is done, unless it crashes or times out.
    async fn supervise(&self, slot: &mut Slot, log: &mut Log) -> Result<Done, TaskError> {
        let policy = self.worker.job().spec.fault_policy();
        let mut watchdog = Watchdog::new(policy.task_timeout_seconds);
        loop {
            let logged_before = log.total();
            let received = timeout_at(watchdog.deadline(), slot.receive(log)).await;
            let has_logged = log.total() != logged_before;
            if has_logged {
                watchdog.reset();
            }
            let message = match received {
                Ok(message) => message?,
                Err(_) if has_logged => continue,
                Err(_) => return Err(watchdog.error()),
            };
            match message {
                FromSlot::Activity(activity) => {
                    watchdog.observe(&activity);
                    self.worker.update(self.attempt(), |running| {
                        running.report.progress = activity.progress;
                        running.report.status = activity.status;
                        running.report.hot_keys = activity.hot_keys;
                    });
                }
                FromSlot::Read(request) => {
                    let data = peer::read_from_holder(self.worker, &request).await;
                    let reply = data.map(|data| Vec::from(data).into());
                    slot.send(&ToSlot::Read(reply)).await;
                    watchdog.reset();
                }
                FromSlot::Done(done) => return Ok(*done),
                FromSlot::Version(_) => {}
            }
        }
    }
}
