//! Single rules, one event at a time. The simulator tests how they work together.

mod drains;
mod packs;

use mapreduce_job::FaultPolicy;
use mapreduce_protocol::{
    Batch, Fault, Hello, Holdings, MapOutput, Outcome, Pack, Part, Product, Purpose, Running,
    Skipped, Split, Staged, StoreOutcome, StoreRequest, Success, Task, TaskError, TaskId, Work,
    digest_share,
};
use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use super::{Command, Finished, Schedule, Scheduler, Stop, Time, WorkerId};

const BATCH: u64 = 7;
const SECOND: Duration = Duration::from_secs(1);
const MINUTE: Duration = Duration::from_secs(60);
const PATIENCE: Duration = Duration::from_secs(5);

/// A scheduler whose workers have one slot each, and answer only when a test says so.
struct Bench {
    scheduler: Scheduler,
    now: Time,
    started: VecDeque<(WorkerId, Task)>,
    cancelled: Vec<u64>,
    pack_requests: VecDeque<(WorkerId, StoreRequest)>,
    /// The latest entry for each map in the log of finished maps.
    published: BTreeMap<u32, MapOutput>,
    released: Vec<WorkerId>,
    end: Option<Result<Finished, Stop>>,
}

impl Bench {
    fn new(skip_bad_records: u32, schedule: Schedule) -> Self {
        let policy = FaultPolicy {
            max_attempts: 4,
            task_timeout_seconds: 600,
            backup_tasks: false,
            skip_bad_records,
            skip_bad_files: 0,
        };
        let mut scheduler = Scheduler::new(policy, PATIENCE, 100);
        scheduler.begin(Time::ZERO, schedule);
        let mut bench = Self {
            scheduler,
            now: Time::ZERO,
            started: VecDeque::new(),
            cancelled: Vec::new(),
            pack_requests: VecDeque::new(),
            published: BTreeMap::new(),
            released: Vec::new(),
            end: None,
        };
        bench.poll();
        bench
    }

    fn poll(&mut self) {
        while let Some(command) = self.scheduler.poll_command() {
            match command {
                Command::Run { worker, task, .. } => self.started.push_back((worker, task)),
                Command::Cancel(_, attempt) => self.cancelled.push(attempt),
                Command::Store(worker, request) => self.pack_requests.push_back((worker, request)),
                Command::Publish(output) => {
                    self.published.insert(output.map, output);
                }
                Command::Release(worker) => self.released.push(worker),
                Command::Finished(end) => self.end = Some(end),
                _ => {}
            }
        }
    }

    fn join(&mut self, worker: WorkerId, finished: Vec<Outcome>) {
        let hello = Hello {
            name: format!("worker-{worker}"),
            node: format!("node-{worker}"),
            slots: 1,
            ..Hello::default()
        };
        self.scheduler.handle_hello(self.now, worker, hello);
        self.answer_batch(worker, finished);
    }

    fn answer_batch(&mut self, worker: WorkerId, finished: Vec<Outcome>) {
        let holdings = Holdings {
            batch: BATCH,
            running: Vec::new(),
            finished,
        };
        self.scheduler.handle_holdings(self.now, worker, holdings);
        self.poll();
    }

    fn lose(&mut self, worker: WorkerId) {
        self.scheduler.handle_loss(self.now, worker);
        self.started.retain(|(on, _)| *on != worker);
        self.poll();
    }

    /// Ends the oldest attempt, and returns its task.
    fn report(&mut self, result: Result<Success, TaskError>) -> TaskId {
        let (worker, task) = self.started.pop_front().expect("an attempt runs");
        let outcome = outcome(task.attempt, task.id, result);
        self.scheduler.handle_outcome(self.now, worker, outcome);
        self.poll();
        task.id
    }

    /// Has the oldest request for a pack succeed, and returns it.
    fn write_pack(&mut self) -> StoreRequest {
        let (_, request) = self.pack_requests[0].clone();
        self.answer_pack_request(Ok(Pack {
            url: request.url.clone(),
            members: request.outputs.len() as u32,
            ..Pack::default()
        }));
        request
    }

    fn answer_pack_request(&mut self, result: Result<Pack, TaskError>) {
        let (worker, StoreRequest { url, .. }) = self.pack_requests.pop_front().unwrap();
        let outcome = StoreOutcome { url, result };
        self.scheduler.handle_stored(self.now, worker, outcome);
        self.poll();
    }

    fn pass(&mut self, time: Duration) {
        let until = self.now + time;
        while self.now < until {
            self.now += SECOND;
            let workers: Vec<_> = self.scheduler.workers().map(|(id, _)| id).collect();
            for worker in workers {
                self.scheduler.handle_heartbeat(self.now, worker, &[]);
            }
            self.scheduler.handle_tick(self.now);
            self.poll();
        }
    }

    /// Fails every attempt for want of the store, until the time is up or the batch ends.
    fn outage(&mut self, time: Duration) {
        let until = self.now + time;
        while self.now < until && self.end.is_none() {
            if !self.started.is_empty() {
                self.report(Err(TaskError::new(Fault::StoreUnavailable, "503")));
            }
            self.pass(SECOND);
        }
    }

    fn waiting(&self) -> Option<String> {
        self.scheduler.status().unwrap().waiting
    }

    fn failure(&self) -> (&str, Option<TaskId>) {
        match &self.end {
            Some(Err(Stop::Failed { failure, task })) => (&failure.message, *task),
            other => panic!("the batch has not failed: {other:?}"),
        }
    }

    fn finished(self) -> Finished {
        self.end.expect("it has ended").expect("it has succeeded")
    }
}

fn schedule(maps: u32, reduces: u32) -> Schedule {
    Schedule {
        batch: Batch {
            id: BATCH,
            maps,
            reduces,
            ..Batch::default()
        },
        maps: vec![Work::Map(Split::default()); maps as usize],
        ..Schedule::default()
    }
}

fn outcome(attempt: u64, task: TaskId, result: Result<Success, TaskError>) -> Outcome {
    Outcome {
        batch: BATCH,
        attempt,
        task,
        result,
        stderr: Vec::new(),
        working_seconds: None,
    }
}

fn map_output(checksum: u64) -> Result<Success, TaskError> {
    Ok(Success::new(Product::MapOutput { checksum }))
}

fn part(digest: u64, skipped_records: usize) -> Success {
    let parts = Vec::new();
    let mut success = Success::new(Product::Parts { parts, digest });
    success.totals.skipped = vec![Skipped::default(); skipped_records];
    success
}

#[test]
fn a_job_outlasts_an_outage_and_says_that_it_waits() {
    let mut bench = Bench::new(0, schedule(1, 0));
    bench.join(1, vec![]);
    bench.outage(14 * MINUTE);
    assert_eq!(bench.waiting().unwrap(), "waiting for the store: 503");

    bench.pass(MINUTE);
    let report = Running {
        attempt: bench.started[0].1.attempt,
        progress: 0.5,
        ..Running::default()
    };
    bench.scheduler.handle_heartbeat(bench.now, 1, &[report]);
    assert_eq!(bench.waiting(), None);
    bench.report(Ok(part(0, 0)));
    assert_eq!(bench.finished().results, [Some(part(0, 0))]);
}

#[test]
fn an_outage_ends_a_job_after_fifteen_minutes_of_nothing_else() {
    let mut bench = Bench::new(0, schedule(1, 0));
    bench.join(1, vec![]);
    bench.outage(10 * MINUTE);
    bench.pass(MINUTE);
    bench.report(Err(TaskError::new(Fault::Program, "exit status 1")));
    bench.outage(14 * MINUTE);
    assert_eq!(bench.end, None);
    bench.outage(2 * MINUTE);
    let message = "the store has been unavailable for 15 minutes: 503";
    assert_eq!(bench.failure(), (message, Some(TaskId::map(0))));
}

#[test]
fn a_job_that_loses_its_workers_in_an_outage_does_not_wait_for_ever() {
    let mut bench = Bench::new(0, schedule(1, 0));
    bench.join(1, vec![]);
    bench.report(Err(TaskError::new(Fault::StoreUnavailable, "503")));
    bench.lose(1);
    bench.pass(2 * PATIENCE);
    assert!(bench.failure().0.contains("no worker is in contact"));
}

#[test]
fn a_part_that_runs_again_counts_its_skipped_records_once() {
    let mut resumed = schedule(1, 1);
    resumed.parts.insert(0, part(12345, 2));
    let mut bench = Bench::new(2, resumed);
    bench.join(1, vec![]);
    bench.report(map_output(1));
    let again = bench.report(Ok(part(digest_share(0, 1), 2)));
    assert_eq!(again, TaskId::reduce(0));
    assert_eq!(bench.finished().totals.skipped.len(), 2);
}

#[test]
fn the_limit_on_skipped_records_holds_across_stages_tasks_and_masters() {
    let mut later_stage = schedule(2, 0);
    later_stage.skipped = vec![Skipped::default()];
    let mut bench = Bench::new(2, later_stage.clone());
    bench.join(1, vec![]);
    bench.report(Ok(part(0, 1)));
    bench.report(Ok(part(0, 1)));
    let (message, task) = bench.failure();
    assert!(message.contains("faults.skipBadRecords"), "{message}");
    assert_eq!(task, Some(TaskId::map(1)));

    later_stage.parts = [(0, part(0, 1)), (1, part(0, 1))].into();
    assert_eq!(Bench::new(2, later_stage).failure(), bench.failure());
}

#[test]
fn a_result_of_the_wrong_kind_fails_the_job() {
    let mut bench = Bench::new(0, schedule(1, 1));
    bench.join(1, vec![]);
    bench.report(Ok(part(0, 0)));
    assert!(bench.failure().0.contains("Parts in place of MapOutput"));
}

#[test]
fn a_listing_waits_for_its_own_node_and_is_then_given_up() {
    let list = |node: &str| Work::ListNode {
        input: 0,
        node: node.into(),
    };
    let mut listings = schedule(2, 0);
    listings.batch.purpose = Purpose::Planning;
    listings.maps = vec![list("node-1"), list("node-2")];
    listings.give_up_after = Some(MINUTE);
    let mut bench = Bench::new(0, listings);
    let files = Success::new(Product::Files(Vec::new()));
    bench.join(1, vec![]);
    bench.report(Ok(files.clone()));
    bench.join(2, vec![]);
    bench.join(3, vec![]);
    bench.lose(1);
    bench.lose(2);
    bench.pass(MINUTE);
    assert!(bench.started.is_empty() && bench.end.is_none());
    bench.pass(SECOND);
    assert_eq!(bench.finished().results, [Some(files), None]);
}

#[test]
fn a_planning_task_moves_on_when_its_worker_is_lost() {
    let mut describe = schedule(1, 0);
    describe.batch.purpose = Purpose::Planning;
    describe.maps = vec![Work::Describe];
    let mut bench = Bench::new(0, describe);
    bench.join(1, vec![]);
    bench.join(2, vec![]);
    bench.lose(1);
    let traits = Success::new(Product::Traits(Vec::new()));
    bench.report(Ok(traits.clone()));
    assert_eq!(bench.finished().results, [Some(traits)]);
}

#[test]
fn a_worker_that_is_slow_to_load_the_job_does_not_hold_up_the_plan() {
    let mut describe = schedule(2, 0);
    describe.batch.purpose = Purpose::Planning;
    describe.maps = vec![Work::Describe; 2];
    let mut bench = Bench::new(0, describe);
    bench.scheduler.policy.backup_tasks = true;
    bench.join(1, vec![]);
    bench.join(2, vec![]);
    let (_, stuck) = bench.started.pop_back().unwrap();
    let traits = Success::new(Product::Traits(Vec::new()));
    bench.report(Ok(traits.clone()));
    bench.pass(5 * SECOND);
    assert_eq!(bench.report(Ok(traits)), stuck.id);
    assert_eq!(bench.cancelled, [stuck.attempt]);
    assert_eq!(bench.finished().results.len(), 2);
}

#[test]
fn a_batch_can_begin_again_with_more_parts() {
    let mut bench = Bench::new(0, schedule(2, 0));
    bench.join(1, vec![]);
    let (_, interrupted) = bench.started.pop_front().unwrap();
    let mut again = schedule(2, 0);
    again.parts.insert(0, part(0, 0));
    bench.scheduler.begin(bench.now, again);
    bench.answer_batch(1, vec![]);
    assert_eq!(bench.cancelled, [interrupted.attempt]);
    assert_eq!(bench.end, None);
    assert_eq!(bench.report(Ok(part(0, 0))), TaskId::map(1));
    assert_eq!(bench.finished().results.len(), 2);
}

#[test]
fn a_void_attempt_is_cancelled_and_its_task_runs_again() {
    let staged = Staged {
        attempt: 5,
        ..Staged::default()
    };
    let lost = Success::new(Product::Parts {
        parts: vec![Part::Staged(staged)],
        digest: 0,
    });
    let mut again = schedule(1, 0);
    again.parts.insert(0, lost.clone());
    again.void_attempts.insert(5);
    let mut bench = Bench::new(0, again);
    bench.join(1, vec![outcome(5, TaskId::map(0), Ok(lost))]);
    assert_eq!(bench.cancelled, [5]);
    bench.report(Ok(part(0, 0)));
    assert_eq!(bench.finished().results, [Some(part(0, 0))]);
}
