//! The clock, the network, the master's driver, the faults, and the checks at the end.

use mapreduce_job::{FaultPolicy, Job};
use mapreduce_master::journal::{Found, Journal};
use mapreduce_master::scheduler::{Command, Finished, Scheduler, Work};
use mapreduce_protocol::{
    self as protocol, Batch, FetchFailed, Hello, Holdings, MapOutput, Outcome, Piece, Plan,
    Running, Split, digest_share, entry::Entry,
};
use mapreduce_storage::Kind;
use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use crate::{store::Store, worker::Worker};

pub const BATCH: u64 = 1;
const LATENCY: Duration = Duration::from_millis(1);

/// Each names a worker, or how long it lasts, or both.
#[derive(Clone, Copy, Debug)]
pub enum Fault {
    /// The worker returns empty.
    Kill(usize, Duration),
    /// The worker returns with its disk.
    Restart(usize, Duration),
    /// The worker goes on, unheard.
    Cut(usize, Duration),
    /// Its peers cannot reach it, but the master can.
    Isolate(usize, Duration),
    Hang(usize),
    /// One of its map outputs vanishes.
    Damage(usize),
    FailAttempt(usize),
    KillMaster(Duration),
    /// The master is replaced at once, and later tries to write its journal.
    StallMaster(Duration),
}

#[derive(Clone, Debug, Default)]
pub struct Setup {
    pub seed: u64,
    pub maps: u32,
    pub reduces: u32,
    pub workers: usize,
    pub slots: u32,
    /// The mean time of a map and of a reduce. Each varies by 20%.
    pub seconds: [f64; 2],
    pub backups: bool,
    /// One worker in so many is ten times slower.
    pub slow_every: Option<usize>,
    /// Whether each reduce's every fetch is modelled.
    pub follows_fetches: bool,
    pub random_maps: bool,
    pub lossy_store: bool,
    pub faults: Vec<(Duration, Fault)>,
}

#[derive(Default)]
pub struct Report {
    pub seconds: f64,
    pub runs: u32,
    /// Seconds of computing, at a sound worker's speed.
    pub work: f64,
    pub master_time: Duration,
}

pub enum ToMaster {
    Hello,
    Heartbeat(Vec<Running>),
    Holdings(Holdings),
    Outcome(Box<Outcome>),
    FetchFailed(FetchFailed),
    Closed,
}

pub enum Event {
    Fault(Fault),
    Tick,
    StartMaster,
    ZombieWrites(Box<Journal<Store>>),
    Revive(usize),
    Beat(usize),
    Finish(usize, u64),
    Fetch(usize, u64),
    ToMaster(u64, ToMaster),
    ToWorker(u64, Box<Command>),
}

struct Master {
    scheduler: Scheduler,
    journal: Journal<Store>,
    /// Entries that a kill would lose.
    unwritten: Vec<Entry>,
}

pub struct World<'a> {
    pub setup: &'a Setup,
    pub now: Duration,
    pub rng: fastrand::Rng,
    pub workers: Vec<Worker>,
    /// The latest entry of the log of finished maps, for each map.
    pub log: BTreeMap<u32, MapOutput>,
    /// What each finished reduce really read.
    pub read_by: HashMap<u64, BTreeMap<u32, u64>>,
    pub usual_digest: u64,
    pub report: Report,
    events: BTreeMap<(Duration, u64), Event>,
    serial: u64,
    /// The worker of each open session.
    sessions: HashMap<u64, usize>,
    store: Store,
    master: Option<Master>,
    finished: Option<Finished>,
}

impl<'a> World<'a> {
    pub fn run(setup: &'a Setup) -> Report {
        let mut world = Self {
            setup,
            now: Duration::ZERO,
            rng: fastrand::Rng::with_seed(setup.seed),
            workers: (0..setup.workers).map(|_| Worker::default()).collect(),
            log: BTreeMap::new(),
            read_by: HashMap::new(),
            usual_digest: (0..setup.maps).fold(0, |digest, map| digest ^ digest_share(map, 7)),
            report: Report::default(),
            events: BTreeMap::new(),
            serial: 0,
            sessions: HashMap::new(),
            store: Store::new(setup.lossy_store.then_some(setup.seed)),
            master: None,
            finished: None,
        };
        [Event::StartMaster, Event::Tick]
            .into_iter()
            .chain((0..setup.workers).map(Event::Beat))
            .for_each(|event| world.after(Duration::ZERO, event));
        setup
            .faults
            .iter()
            .for_each(|(time, fault)| world.after(*time, Event::Fault(*fault)));
        while world.finished.is_none() {
            let ((now, _), event) = world.events.pop_first().unwrap();
            assert!(
                now < Duration::from_secs(10_000),
                "the job is stuck: {setup:?}"
            );
            world.now = now;
            world.handle(event);
        }
        world.check();
        Report {
            seconds: world.now.as_secs_f64(),
            ..world.report
        }
    }

    fn check(&self) {
        let (Finished { results, tally }, Setup { maps, reduces, .. }) =
            (self.finished.as_ref().unwrap(), self.setup);
        let count = |name| tally.counters.get(name).copied().unwrap_or(0);
        assert_eq!(
            (count("maps"), count("reduces")),
            (i64::from(*maps), i64::from(*reduces)),
            "each task counts once"
        );
        let parts: Vec<_> = results
            .iter()
            .map(|result| result.as_ref().unwrap().part.as_ref().unwrap().attempt)
            .collect();
        assert_eq!(
            parts.len() as u32,
            if *reduces == 0 { *maps } else { *reduces }
        );
        if *reduces > 0 && self.setup.follows_fetches {
            let first = &self.read_by[&parts[0]];
            assert!(
                parts.iter().all(|part| self.read_by[part] == *first),
                "the parts were made from different map outputs"
            );
            assert_eq!(
                count("checksums"),
                first
                    .values()
                    .map(|checksum| i64::from(*checksum as u16))
                    .sum::<i64>(),
                "the counters are of other attempts"
            );
        }
    }

    pub fn after(&mut self, delay: Duration, event: Event) {
        self.serial += 1;
        self.events.insert((self.now + delay, self.serial), event);
    }

    /// A stream loses nothing and keeps its order: what is sent into a cut arrives when that heals.
    fn carry(&mut self, worker: usize, event: Event) {
        self.after(
            self.workers[worker]
                .cut_until
                .saturating_sub(self.now)
                .max(LATENCY),
            event,
        );
    }

    pub fn tell(&mut self, worker: usize, message: ToMaster) {
        if let Some(session) = self.workers[worker].session {
            self.carry(worker, Event::ToMaster(session, message));
        }
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::Fault(fault) => self.inflict(fault),
            Event::Tick => {
                self.drive(|master, now| {
                    master.scheduler.handle_tick(now);
                    if !master.unwritten.is_empty() {
                        master.journal.append(master.unwritten.drain(..)).unwrap();
                    }
                });
                self.after(Duration::from_millis(100), Event::Tick);
            }
            Event::StartMaster => self.start_master(),
            Event::ZombieWrites(mut journal) => {
                let poison = Entry::PartDone(protocol::PartDone::default());
                assert_eq!(
                    journal.append([poison]).map_err(|error| error.kind),
                    Err(Kind::Conflict),
                    "a replaced master wrote to the journal"
                );
            }
            Event::Revive(worker) => self.workers[worker].down = false,
            Event::Beat(worker) => {
                let (state, serial) = (&mut self.workers[worker], self.serial);
                if state.session.is_some() {
                    let reports = state.reports(self.now);
                    self.tell(worker, ToMaster::Heartbeat(reports));
                } else if !state.down && state.cut_until <= self.now && self.master.is_some() {
                    state.session = Some(serial);
                    self.sessions.insert(serial, worker);
                    self.tell(worker, ToMaster::Hello);
                }
                self.after(Duration::from_millis(500), Event::Beat(worker));
            }
            Event::Finish(worker, attempt) => self.finish(worker, attempt),
            Event::Fetch(worker, attempt) => self.fetch(worker, attempt),
            Event::ToMaster(session, message) => {
                let (Some(worker), slots) =
                    (self.sessions.get(&session).copied(), self.setup.slots)
                else {
                    return;
                };
                self.drive(|Master { scheduler, .. }, now| match message {
                    ToMaster::Hello => {
                        let name = worker.to_string();
                        scheduler.handle_hello(
                            now,
                            session,
                            Hello {
                                node: name.clone(),
                                address: name.clone(),
                                name,
                                slots,
                                ..Hello::default()
                            },
                        );
                    }
                    ToMaster::Heartbeat(running) => {
                        scheduler.handle_heartbeat(now, session, &running)
                    }
                    ToMaster::Holdings(holdings) => {
                        scheduler.handle_holdings(now, session, holdings)
                    }
                    ToMaster::Outcome(outcome) => scheduler.handle_outcome(now, session, *outcome),
                    ToMaster::FetchFailed(failed) => {
                        scheduler.handle_fetch_failure(now, session, failed)
                    }
                    ToMaster::Closed => scheduler.handle_loss(now, session),
                });
            }
            Event::ToWorker(session, command) => {
                let Some(worker) = self
                    .sessions
                    .get(&session)
                    .copied()
                    .filter(|worker| self.workers[*worker].session == Some(session))
                else {
                    return;
                };
                match *command {
                    Command::Announce(_) => self.tell(
                        worker,
                        ToMaster::Holdings(self.workers[worker].holdings(self.now)),
                    ),
                    Command::Run { task, .. } => self.start(worker, task),
                    Command::Cancel(_, attempt) => drop(self.drop_attempt(worker, attempt)),
                    _ => self.workers[worker].session = None,
                }
            }
        }
    }

    fn drive(&mut self, event: impl FnOnce(&mut Master, Duration)) {
        let (Some(master), started) = (&mut self.master, Instant::now()) else {
            return;
        };
        event(master, self.now);
        self.report.master_time += started.elapsed();
        while let Some(master) = &mut self.master
            && let Some(command) = master.scheduler.poll_command()
        {
            match command {
                Command::Announce(session)
                | Command::Run {
                    worker: session, ..
                }
                | Command::Cancel(session, _)
                | Command::Drop(session) => {
                    self.carry(
                        self.sessions[&session],
                        Event::ToWorker(session, Box::new(command)),
                    );
                }
                Command::Publish(output) => drop(self.log.insert(output.map, output)),
                Command::Record(entry) => master.unwritten.push(entry),
                Command::Finished(result) => self.finished = Some(result.unwrap()),
                Command::Ended(..) => {}
                Command::Release(_) => unreachable!("no batch here is marked as the last"),
            }
        }
    }

    fn start_master(&mut self) {
        if self.master.is_some() {
            return;
        }
        let nonce = self.serial << 32;
        let mut journal = Journal::take(
            self.store.clone(),
            Found::read(&self.store).unwrap(),
            nonce,
            String::new(),
        )
        .unwrap();
        let mut history = journal.history().unwrap();
        if history.steps.is_empty() {
            let split = |map| Split {
                input: 0,
                pieces: vec![Piece {
                    url: format!("s3://bucket/some/folder/part-{map:06}"),
                    version: "0".repeat(34),
                    ..Piece::default()
                }],
            };
            let batch = Batch {
                id: BATCH,
                maps: self.setup.maps,
                reduces: self.setup.reduces,
                ..Batch::default()
            };
            let plan = Entry::Plan(Plan {
                batch: Some(batch),
                splits: (0..self.setup.maps).map(split).collect(),
                ..Plan::default()
            });
            journal.append([plan.clone()]).unwrap();
            history.apply(protocol::Entry { entry: Some(plan) });
        }
        let step = history.steps.pop().unwrap();
        let work = Work {
            batch: step.plan.batch.unwrap(),
            splits: step.plan.splits,
            parts: step.parts,
            tallies: step.tallies,
            awaited: history.workers,
            ..Work::default()
        };
        let policy = FaultPolicy {
            backup_tasks: self.setup.backups,
            max_attempts: 6,
            ..Job::default().fault_policy()
        };
        self.master = Some(Master {
            scheduler: Scheduler::new(policy, Duration::from_secs(600), nonce),
            journal,
            unwritten: Vec::new(),
        });
        self.drive(|master, now| master.scheduler.begin(now, work));
    }

    fn inflict(&mut self, fault: Fault) {
        match fault {
            Fault::Kill(worker, time) | Fault::Restart(worker, time) => {
                self.tell(worker, ToMaster::Closed);
                while let Some(attempt) = self.workers[worker].running.keys().next().copied() {
                    self.drop_attempt(worker, attempt);
                }
                (self.workers[worker].session, self.workers[worker].down) = (None, true);
                self.workers[worker]
                    .finished
                    .retain(|_, _| matches!(fault, Fault::Restart(..)));
                if !self.setup.follows_fetches {
                    self.log
                        .retain(|_, output| output.address.parse() != Ok(worker));
                }
                self.after(time, Event::Revive(worker));
            }
            Fault::Cut(worker, time) => {
                self.workers[worker].cut_until = self.workers[worker].cut_until.max(self.now + time)
            }
            Fault::Isolate(worker, time) => {
                self.workers[worker].isolated_until = self.now + time * 10
            }
            Fault::Hang(worker) => self.hang(worker),
            Fault::Damage(worker) => drop(self.workers[worker].finished.pop_first()),
            Fault::FailAttempt(worker) => {
                let fault = self
                    .rng
                    .choice([
                        protocol::Fault::Program,
                        protocol::Fault::Transient,
                        protocol::Fault::Exhausted,
                    ])
                    .unwrap();
                self.fail_attempt(worker, fault);
            }
            Fault::KillMaster(time) | Fault::StallMaster(time) => {
                let Some(master) = self.master.take() else {
                    return;
                };
                self.sessions.clear();
                self.workers
                    .iter_mut()
                    .for_each(|worker| worker.session = None);
                if matches!(fault, Fault::KillMaster(_)) {
                    return self.after(time, Event::StartMaster);
                }
                self.after(Duration::ZERO, Event::StartMaster);
                self.after(time, Event::ZombieWrites(Box::new(master.journal)));
            }
        }
    }
}
