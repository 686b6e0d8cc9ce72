//! One attempt from start to end: fetch its input, wait for a slot, run it, report.

use mapreduce_protocol::slot::Assignment;
use mapreduce_protocol::{Fault, Outcome, Product, Success, Task, TaskError, Work};
use std::sync::Arc;
use tokio::sync::oneshot;

use crate::fetch::Arrived;
use crate::runner::{Ran, Runner};
use crate::state::{CurrentBatch, Worker};
use crate::{blocking::blocking, fetch, files, isolate, listing, log::Log};

/// Starts an attempt in the background, as part of the current batch.
pub(crate) fn start(worker: &Arc<Worker>, task: Task) {
    let Some(current) = worker.state().current.clone() else {
        return;
    };
    let stopped = worker.register(&task);
    let attempt = Attempt {
        worker: worker.clone(),
        current,
        task,
    };
    tokio::spawn(attempt.run(stopped));
}

struct Attempt {
    worker: Arc<Worker>,
    current: Arc<CurrentBatch>,
    task: Task,
}

impl Attempt {
    async fn run(self, stopped: oneshot::Receiver<TaskError>) {
        let attempt = self.task.attempt;
        let mut log = Log::default();
        log.echo = self.task.locate;
        // Dropping the work's future ends its slot's process.
        let result = tokio::select! {
            result = self.do_work(&mut log) => Some(result),
            stop = stopped => match stop {
                Ok(error) => Some(Err(error)),
                Err(_cancelled) => None,
            },
        };
        match result {
            Some(result) => self.report(result, log),
            None => self.worker.scratch.remove_outputs(vec![attempt]),
        }
        self.worker.scratch.clear_attempt(attempt);
    }

    fn report(&self, result: Result<Ran, TaskError>, log: Log) {
        let (result, runs) = match result {
            Ok(ran) => (Ok(ran.success), ran.runs),
            Err(error) => (Err(error), Vec::new()),
        };
        let outcome = Outcome {
            batch: self.current.batch.id,
            attempt: self.task.attempt,
            task: self.task.id,
            result,
            stderr: log.into_bytes(),
            working_seconds: None,
        };
        self.worker.finish(outcome, &runs);
    }

    async fn do_work(&self, log: &mut Log) -> Result<Ran, TaskError> {
        let inputs = &self.current.stage.inputs;
        match self.task.work {
            Work::ListNode { input, .. } => {
                let input = inputs[input].clone();
                let files = blocking(move || listing::node_files(&input)).await?;
                Ok(without_slot(files))
            }
            Work::ListCache { input, .. } => {
                let input = inputs[input].clone();
                let worker = self.worker.clone();
                let names = blocking(move || listing::cached_names(&input, &worker.config)).await?;
                Ok(without_slot(names))
            }
            Work::ResolvePackages => {
                let worker = self.worker.clone();
                let attempt = self.task.attempt;
                let folder = worker.scratch.attempt(attempt);
                let packages =
                    blocking(move || worker.packages().resolve(attempt, &folder)).await?;
                Ok(without_slot(Product::Packages(Box::new(packages))))
            }
            Work::Reduce => {
                self.fetch_job_files().await?;
                self.reduce(log).await
            }
            Work::Map(_)
            | Work::Restore(_)
            | Work::Describe
            | Work::ListSplits { .. }
            | Work::Sample { .. }
            | Work::CheckCuts(_)
            | Work::Inspect { .. } => {
                self.fetch_job_files().await?;
                self.run_in_slot(Vec::new(), log).await
            }
        }
    }

    /// Waits until the job's `files` and packages are in place.
    /// The first attempt to get here fetches them.
    async fn fetch_job_files(&self) -> Result<(), TaskError> {
        let worker = self.worker.clone();
        let current = self.current.clone();
        let fetch_once = async move {
            let owner = worker.clone();
            let fetch = move || {
                let job = &owner.job().spec;
                files::fetch_all(job, &current.batch.files, &owner.scratch.files())?;
                match &current.batch.packages {
                    Some(packages) => owner
                        .packages()
                        .provide(packages, &owner.scratch.packages()),
                    None => Ok(()),
                }
            };
            worker.files.get_or_try_init(|| blocking(fetch)).await?;
            Ok(())
        };
        // It is spawned, so that cancelling this attempt cannot leave the files half done.
        tokio::spawn(fetch_once)
            .await
            .map_err(|panic| TaskError::new(Fault::Transient, panic))?
    }

    async fn reduce(&self, log: &mut Log) -> Result<Ran, TaskError> {
        let fetched = fetch::all(&self.worker, &self.current, &self.task).await?;
        let mut ran = self.run_in_slot(fetched.segments, log).await?;
        let Product::Parts { digest, .. } = &mut ran.success.product else {
            return Err(TaskError::new(Fault::Permanent, "a reduce gave no parts"));
        };
        *digest = fetched.digest;
        ran.success.totals.add(&fetched.totals);
        Ok(ran)
    }

    /// `segments` is a reduce's input.
    async fn run_in_slot(&self, segments: Vec<Arrived>, log: &mut Log) -> Result<Ran, TaskError> {
        let task = &self.task;
        let scratch = &self.worker.scratch;
        let _permit = self.worker.slots.reserve().await?;
        let batch = &self.current.batch;
        // This form is several times larger, so it is made only once there is a slot.
        let segments = segments.into_iter();
        let segments = segments.map(|arrived| arrived.for_slot(scratch, task.attempt));
        let assignment = Assignment {
            batch: batch.clone(),
            task: task.clone(),
            scratch: scratch.attempt(task.attempt),
            output: scratch.output(task.attempt),
            segments: segments.collect(),
            skip: Vec::new(),
            probe: None,
        };
        let runner = Runner::new(&self.worker, assignment, &self.current.boundaries);
        let mut ran = isolate::run_past_bad_records(&runner, task, log).await?;

        let all_skipped = &mut ran.success.totals.skipped;
        all_skipped.extend_from_slice(&task.skip_files);
        for skipped in all_skipped {
            skipped.task = batch.task_name(task.id);
        }
        Ok(ran)
    }
}

/// The result of work that the worker did itself.
fn without_slot(product: Product) -> Ran {
    Ran {
        success: Success::new(product),
        runs: Vec::new(),
        records: 0,
    }
}
