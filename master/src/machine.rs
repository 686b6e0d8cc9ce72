//! A job's whole life as a pure state machine: no I/O, no clock, and only seeded randomness.
//!
//! Hand each [`Event`] to [`Machine::handle`], with a time that never goes back. Then take actions
//! from [`Machine::poll_action`] until there are none. `driver.rs` does this with real sockets and
//! stores, and the simulator does it with simulated ones.
//!
//! The life itself is a long sequence of steps, so `life/` has it as `async` functions, which the
//! compiler turns into states. No runtime is behind them. They move only within `handle`, and
//! reach the outside only through [`Io`].

use futures::executor::LocalPool;
use mapreduce_job::Output;
use std::time::Duration;

use crate::config::{Config, End};
use crate::event::{Action, Event};
use crate::halt::Halt;
use crate::io::{Io, Spawned};
use crate::life;
use crate::report::Report;
use crate::scheduler::Time;
use crate::store_client::StoreClient;
use crate::workers::Workers;

/// How often the scheduler looks at the time, and the progress is shown.
const TICK: Duration = Duration::from_millis(100);

/// What differs between two masters with the same [`Config`].
#[derive(Clone, Debug)]
pub struct Identity {
    /// Seeds the ids that the master makes up. No two masters may share it.
    pub seed: u64,
    /// The master's process, as `mapreduce_process::identity` names it.
    pub process: String,
}

/// A master.
pub struct Machine {
    /// Runs the life and what it spawns. These are futures, and no map or reduce tasks.
    tasks: LocalPool,
    io: Io,
    report: Report,
    /// A master that only cleans has none.
    workers: Option<Workers>,
    next_tick: Time,
    /// Dropping this would cancel the life.
    _life: Spawned,
}

impl Machine {
    /// A master that runs a job. Its time starts at 0.
    pub fn for_job(config: Config, identity: Identity) -> Self {
        let tasks = LocalPool::new();
        let io = Io::new(tasks.spawner(), identity.seed);
        let report = Report::new(io.clone());
        let client = StoreClient::new(io.clone(), report.clone(), config.job.output.clone());
        let workers = Workers::new(&config, io.clone(), report.clone());
        let life = life::run_job(config, identity.process, client, workers.clone());
        Self::start(tasks, io, report, Some(workers), life)
    }

    /// A master that finishes or drops what a killed job left at an output.
    ///
    /// With `job`, only that job's remains are touched, and its master need not be dead.
    pub fn for_cleaning(output: Output, job: Option<String>, identity: Identity) -> Self {
        let tasks = LocalPool::new();
        let io = Io::new(tasks.spawner(), identity.seed);
        let report = Report::new(io.clone());
        let client = StoreClient::new(io.clone(), report.clone(), output);
        let life = life::clean(job, identity.process, client);
        Self::start(tasks, io, report, None, life)
    }

    fn start(
        mut tasks: LocalPool,
        io: Io,
        report: Report,
        workers: Option<Workers>,
        life: impl Future<Output = Result<(), Halt>> + 'static,
    ) -> Self {
        let life = io.spawn(finish_after(life, io.clone(), report.clone()));
        tasks.run_until_stalled();
        Self {
            tasks,
            io,
            report,
            workers,
            next_tick: TICK,
            _life: life,
        }
    }

    /// Takes one event, and goes as far as it can without another.
    pub fn handle(&mut self, now: Time, event: Event) {
        self.io.advance_to(now);
        match (event, &self.workers) {
            (Event::Reply(reply), _) => self.io.deliver(reply),
            (Event::Stop(cause), _) => self.io.stop(cause),
            (Event::Timeout, _) => self.tick_if_due(now),
            (Event::Connected(id), Some(workers)) => workers.handle_connection(id),
            (Event::Message(id, message), Some(workers)) => workers.handle_message(id, message),
            (Event::Disconnected(id), Some(workers)) => workers.handle_disconnection(id),
            (Event::WorkerFailed { worker, cause }, Some(workers)) => {
                workers.handle_failure(&worker, &cause);
            }
            (Event::Notice(time_left), Some(workers)) => workers.handle_notice(time_left),
            // A master that only cleans has no workers.
            (_, None) => {}
        }
        self.tasks.run_until_stalled();
        if let Some(workers) = &self.workers {
            // The map log tells reduces where finished maps have left their output.
            workers.share_map_log();
            // A life that waits for workers cannot notice a stop, so it must be woken.
            if workers.halt_if_stopped() {
                self.tasks.run_until_stalled();
            }
        }
    }

    /// The next thing to do.
    pub fn poll_action(&mut self) -> Option<Action> {
        self.io.take_action()
    }

    /// When to hand in [`Event::Timeout`], if nothing else happens before.
    pub fn next_timeout(&self) -> Time {
        let map_log = self.workers.as_ref().and_then(Workers::map_log_is_due);
        let others = [self.io.next_timer(), map_log];
        others.into_iter().flatten().fold(self.next_tick, Time::min)
    }

    fn tick_if_due(&mut self, now: Time) {
        if now < self.next_tick {
            return;
        }
        self.next_tick = now + TICK;
        if let Some(workers) = &self.workers {
            workers.handle_tick();
        }
        self.report.publish();
    }
}

/// Turns the life's result into the machine's last actions.
async fn finish_after(life: impl Future<Output = Result<(), Halt>>, io: Io, report: Report) {
    let end = match life.await {
        Ok(()) => End::Complete,
        Err(Halt::Interrupted(why)) => End::Interrupted(why),
        Err(Halt::Failed(failure)) => {
            report.fail(*failure);
            End::Failed
        }
    };
    report.publish();
    io.emit(Action::Finish(end));
}
