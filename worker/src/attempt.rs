//! One attempt from start to end: fetch its input, wait for a slot, run it, report.

use mapreduce_job::LocalityMode;
use mapreduce_protocol::{
    Assignment, Done, Fault, Greeting, Outcome, Piece, ReadReply, Skipped, Success, Task,
    TaskError, Window, Work, from_slot, to_slot,
};
use mapreduce_storage::{Pattern, cache::Cache};
use std::{path::PathBuf, sync::Arc, time::Duration};
use tokio::{sync::oneshot, time::Instant};

use crate::state::{Current, Worker};
use crate::{fetch, files, isolate, peer, slot::Log};

/// Storage has retries of its own, so a task that waits for it gets at least this long.
const STORAGE_PATIENCE: Duration = Duration::from_secs(600);

pub(crate) async fn run(
    worker: Arc<Worker>,
    current: Arc<Current>,
    task: Task,
    stopped: oneshot::Receiver<TaskError>,
) {
    let mut log = Log::default();
    let result = tokio::select! {
        result = carry_out(&worker, &current, &task, &mut log) => result,
        stop = stopped => Err(stop.unwrap_or_default()),
    };
    let (result, runs) = result.map_or_else(
        |error| (Err(error), Vec::new()),
        |ran| (Ok(ran.success), ran.done.runs),
    );
    let outcome = Outcome {
        stderr: log.into_bytes(),
        ..Outcome::new(current.batch.id, &task, result)
    };
    worker.finish(
        task.attempt,
        Done {
            outcome: Some(outcome),
            runs,
            records: 0,
        },
    );
    let folder = worker.scratch.attempt(task.attempt);
    tokio::task::spawn_blocking(|| std::fs::remove_dir_all(folder));
}

/// A run in a slot that succeeded.
#[derive(Default)]
pub(crate) struct Ran {
    pub success: Success,
    pub done: Done,
}

pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, TaskError> + Send + 'static,
) -> Result<T, TaskError> {
    tokio::task::spawn_blocking(work)
        .await
        .map_err(|error| TaskError::new(Fault::Transient, error))?
}

async fn carry_out(
    worker: &Arc<Worker>,
    current: &Arc<Current>,
    task: &Task,
    log: &mut Log,
) -> Result<Ran, TaskError> {
    let (id, input) = (
        task.id.unwrap_or_default(),
        task.split.as_ref().map_or(0, |split| split.input as usize),
    );
    if current.batch.work() == Work::List && current.stage.inputs[input].locality.is_some() {
        let (worker, current) = (worker.clone(), current.clone());
        let listing = blocking(move || list_node(&worker, &current, input)).await?;
        return Ok(Ran {
            success: Success {
                listing,
                ..Success::default()
            },
            ..Ran::default()
        });
    }
    // On a task of its own, so that cancelling this attempt cannot leave the files half done.
    let (owner, pinned) = (worker.clone(), current.batch.files.clone());
    let fetch_files = async move {
        let for_thread = owner.clone();
        owner
            .files
            .get_or_try_init(|| {
                blocking(move || {
                    files::fetch_all(&for_thread.job().1, &pinned, &for_thread.scratch.files())
                })
            })
            .await
            .copied()
    };
    tokio::spawn(fetch_files)
        .await
        .map_err(|error| TaskError::new(Fault::Transient, error))??;

    let fetched = if id.reduce {
        fetch::all(worker, current, task).await?
    } else {
        fetch::Fetched::default()
    };
    let _permit = worker
        .slots
        .permits
        .acquire()
        .await
        .map_err(|error| TaskError::new(Fault::Transient, error))?;
    let text = |path: PathBuf| path.to_string_lossy().into_owned();
    let assignment = Assignment {
        // Only maps need the boundaries, and there may be thousands.
        batch: Some(if id.reduce {
            current.lean_batch.clone()
        } else {
            current.batch.clone()
        }),
        task: Some(task.clone()),
        scratch: text(worker.scratch.attempt(task.attempt)),
        output: text(worker.scratch.output(task.attempt)),
        sources: fetched.sources,
        ..Assignment::default()
    };
    let runner = Runner { worker, assignment };
    log.echo = task.locate;
    let mut ran = isolate::run_past_bad_records(&runner, task, log).await?;

    let tally = ran.success.tally.get_or_insert_default();
    tally.add(&fetched.tally);
    tally.skipped.extend_from_slice(&task.skip_files);
    tally
        .skipped
        .iter_mut()
        .for_each(|skipped: &mut Skipped| skipped.task = id.name(current.batch.stage));
    if id.reduce {
        ran.success.digest = fetched.digest;
    }
    Ok(ran)
}

/// This node's files of an input, or the names in its cache.
fn list_node(worker: &Worker, current: &Current, input: usize) -> Result<Vec<Piece>, TaskError> {
    let input = &current.stage.inputs[input];
    if input.mode() != Some(LocalityMode::Cached) {
        return Ok(Pattern::new(input.url.as_deref().unwrap_or_default())?.expand(None)?);
    }
    let names =
        Cache::of(input, &worker.config.cache_root).map_or(Ok(Vec::new()), |cache| cache.names());
    let unfit = |error| {
        TaskError::new(
            Fault::Permanent,
            format!(
                "the cache volume on {} cannot be written by the pod's user: {error}",
                worker.config.hello.node
            ),
        )
    };
    Ok(names
        .map_err(unfit)?
        .into_iter()
        .map(|url| Piece {
            url,
            ..Piece::default()
        })
        .collect())
}

/// Runs one assignment in a slot, as often as it is asked to.
pub(crate) struct Runner<'a> {
    worker: &'a Arc<Worker>,
    assignment: Assignment,
}

impl Runner<'_> {
    fn greeting(&self) -> Greeting {
        let (config, (info, job)) = (&self.worker.config, self.worker.job());
        let memory = config.engine_memory(job.programs().any(|program| program.command.is_some()));
        Greeting {
            job: Some(info.clone()),
            memory,
            node: config.hello.node.clone(),
            cache_root: config.cache_root.clone(),
        }
    }

    fn program(&self) -> PathBuf {
        let job = &self.worker.job().1;
        match (job.executable_file(), &job.executable) {
            (Some(name), _) => self.worker.scratch.files().join(name),
            (None, Some(path)) => path.into(),
            (None, None) => self.worker.config.program.clone(),
        }
    }

    pub async fn run(
        &self,
        skip: &[u64],
        probe: Option<Window>,
        log: &mut Log,
    ) -> Result<Ran, TaskError> {
        let (worker, job) = (self.worker, &self.worker.job().1);
        let attempt = self.assignment.task.as_ref().map_or(0, |task| task.attempt);
        if job.runs_users_code() {
            worker
                .scratch
                .prepare(attempt, job.files().iter().map(|file| file.name.as_str()))?;
        }
        let mut slot = worker
            .slots
            .take(&self.program(), || self.greeting(), log)
            .await?;
        worker.update(attempt, |attempt| attempt.process = Some(slot.id()));
        slot.send(to_slot::Message::Assignment(Assignment {
            skip: skip.to_vec(),
            probe,
            ..self.assignment.clone()
        }))
        .await;

        let seconds = job.fault_policy().task_timeout_seconds;
        let timeout = Duration::from_secs(if seconds == 0 { u32::MAX } else { seconds }.into());
        let (mut moved, mut ticks, mut waiting) = (Instant::now(), None, false);
        loop {
            let (deadline, logged) = (
                moved
                    + if waiting {
                        timeout.max(STORAGE_PATIENCE)
                    } else {
                        timeout
                    },
                log.total(),
            );
            let message = tokio::time::timeout_at(deadline, slot.receive(log)).await;
            if log.total() != logged {
                moved = Instant::now();
            }
            match message {
                Err(_) if moved + timeout > Instant::now() => {}
                Err(_) if waiting => {
                    return Err(TaskError::new(Fault::Transient, "storage does not answer"));
                }
                Err(_) => {
                    let message = format!(
                        "the task neither read, wrote nor reported for {seconds} s; print reporter:status: lines to stderr, or raise faults.taskTimeoutSeconds"
                    );
                    return Err(TaskError::new(Fault::Program, message));
                }
                Ok(message) => match message? {
                    from_slot::Message::Pulse(pulse) => {
                        if ticks.replace(pulse.ticks) != Some(pulse.ticks) {
                            moved = Instant::now();
                        }
                        waiting = pulse.waiting;
                        worker.update(attempt, |attempt| {
                            (attempt.report.progress, attempt.report.status) =
                                (pulse.progress, pulse.status)
                        });
                    }
                    from_slot::Message::Read(request) => {
                        let read = peer::read_from_holder(worker, request).await;
                        let reply = read.map_or_else(
                            |error| ReadReply {
                                error: Some(error),
                                ..ReadReply::default()
                            },
                            |data| ReadReply { data, error: None },
                        );
                        slot.send(to_slot::Message::Read(reply)).await;
                        moved = Instant::now();
                    }
                    from_slot::Message::Done(mut done) => {
                        worker.update(attempt, |attempt| attempt.process = None);
                        worker.slots.put_back(slot);
                        return Ok(Ran {
                            success: done.outcome.take().unwrap_or_default().into_result()?,
                            done,
                        });
                    }
                    from_slot::Message::Version(_) => {}
                },
            }
        }
    }
}
