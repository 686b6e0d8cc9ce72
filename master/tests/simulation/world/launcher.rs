//! What the operator or a user does: start a job's processes, and start them again when they end.

use mapreduce_job::{Faults, IfExists, Switch};
use mapreduce_master::{Config, End, Halt, Identity, Machine, Resume};
use std::{collections::BTreeMap, rc::Rc, time::Duration};

use super::state::{
    DEADLINE, Event, IN_USE, JobIndex, JobState, MasterIndex, OUTPUT, Submission, Worker, World,
};
use crate::audit::landings::Landing;
use crate::scenario::plan::{Cue, JobPlan, Launcher};
use crate::scenario::reference;

/// More than any scenario has faults that fail an attempt.
const MAX_ATTEMPTS: u32 = 6;
/// Longer than any fault keeps workers away.
const PATIENCE: Duration = Duration::from_secs(1200);
/// The longest that a user waits to try again when the output is in use.
const RETRY_DELAY: Duration = Duration::from_secs(30);
/// How long a master that has been replaced may live on, once it is able to run.
const GRACE: Duration = Duration::from_secs(30);

impl World<'_> {
    pub fn add_submission(&mut self, plan: JobPlan) {
        let kind = self.scenario.store;
        let root = kind.url(kind.path("").trim_end_matches('/'));
        let mut spec = plan.recipe.job(&root, &kind.url(&kind.path(OUTPUT)));
        if plan.replaces {
            spec.output.if_exists = Some(IfExists::Replace);
        }
        let backups = if plan.backups {
            Switch::Enabled
        } else {
            Switch::Disabled
        };
        spec.faults = Some(Faults {
            max_attempts: Some(MAX_ATTEMPTS),
            backup_tasks: Some(backups),
            ..Faults::default()
        });

        let first_worker = self.workers.len();
        for _ in 0..plan.workers {
            self.workers.push(Worker {
                job: self.jobs.len(),
                ..Worker::default()
            });
        }
        self.jobs.push(Submission {
            spec,
            state: JobState::Planned,
            ids: Vec::new(),
            has_had_master: false,
            master: None,
            workers: first_worker..self.workers.len(),
            faults: plan.request_faults.iter().copied().collect(),
            is_past_deadline: false,
            map_holders: BTreeMap::new(),
            plan,
        });
    }

    pub fn submit(&mut self, job: JobIndex) {
        self.jobs[job].state = JobState::Active;
        self.give_new_id(job);
        self.start_master(job);
        for worker in self.jobs[job].workers.clone() {
            self.after(Duration::ZERO, Event::Beat(worker));
        }
        for (delay, fault) in self.jobs[job].plan.timed_faults.clone() {
            self.after(delay, Event::Fault(job, fault));
        }
        self.give_cue(job, Cue::Submitted);
    }

    /// Submits the job after this one, if that is what it waits for.
    pub fn give_cue(&mut self, job: JobIndex, cue: Cue) {
        if let Some(next) = self.jobs.get_mut(job + 1)
            && next.state == JobState::Planned
            && next.plan.start.cue <= cue
        {
            next.state = JobState::Active;
            let delay = next.plan.start.delay;
            self.after(delay, Event::Submit(job + 1));
        }
    }

    pub fn start_master(&mut self, job: JobIndex) {
        let identity = Identity {
            seed: self.rng.u64(..),
            process: format!("master-{}", self.masters.len()),
        };
        let process = identity.process.clone();
        let submission = &mut self.jobs[job];
        let machine = if submission.state == JobState::Deleted {
            let id = match submission.plan.launcher {
                Launcher::Operator => submission.ids.last().cloned(),
                Launcher::User { .. } => None,
            };
            Machine::for_cleaning(submission.spec.output.clone(), id, identity)
        } else {
            submission.state = JobState::Active;
            Machine::for_job(config(submission), identity)
        };
        submission.has_had_master = true;
        let is_too_late = submission.is_past_deadline && submission.state == JobState::Active;
        let master = self.add_master(job, process, machine);
        if is_too_late {
            self.stop(master, Halt::failed(DEADLINE));
        }
        self.perform_actions(master);
    }

    /// Gives a job a new master, though its old one may still run. Only the operator does that.
    pub fn replace(&mut self, master: MasterIndex) {
        let job = self.masters[master].job;
        let submission = &mut self.jobs[job];
        if submission.master != Some(master) || submission.plan.launcher != Launcher::Operator {
            return;
        }
        submission.master = None;
        self.note(Landing::MasterReplacedAlive);
        // A node that is cut off from the cluster does not learn that its pod is to end.
        if self.rng.bool() {
            self.stop(master, Halt::Interrupted("its pod is ending".into()));
        }
        let old = &self.masters[master];
        let thaw = old.frozen.as_ref().map(|frozen| frozen.until);
        let heal = old.cut.map(|cut| cut.arrival);
        let able_at = [thaw, heal].into_iter().flatten().fold(self.now, Ord::max);
        self.at(able_at + GRACE, Event::Kill(master));
        self.after(Duration::ZERO, Event::StartMaster(job));
    }

    /// The job's current master has ended. One that was killed has no `end`.
    pub fn follow_up(&mut self, master: MasterIndex, end: Option<End>) {
        let job = self.masters[master].job;
        let state = self.jobs[job].state;
        let is_cleaner = self.masters[master].is_cleaner;
        let is_refused = self.masters[master].failure().contains(IN_USE);
        match end {
            Some(End::Complete) if is_cleaner => self.end_job(job, JobState::Cleaned),
            Some(End::Failed) if is_refused => {
                if state != JobState::Deleted {
                    self.give_new_id(job);
                }
                let delay = self.up_to(RETRY_DELAY);
                self.after(delay, Event::StartMaster(job));
            }
            _ if state == JobState::Deleted => self.restart(job),
            Some(End::Complete) => self.end_job(job, JobState::Complete),
            Some(End::Failed) => self.end_job(job, JobState::Failed),
            Some(End::Interrupted(_)) | None => {
                if self.jobs[job].plan.launcher != Launcher::Operator {
                    self.give_new_id(job);
                }
                self.restart(job);
            }
        }
    }

    fn restart(&mut self, job: JobIndex) {
        let mut delay = self.up_to(self.jobs[job].plan.restart_delay);
        if let JobState::Suspended(time) = self.jobs[job].state {
            self.remove_workers(job);
            delay += time;
        }
        self.after(delay, Event::StartMaster(job));
    }

    fn end_job(&mut self, job: JobIndex, state: JobState) {
        self.jobs[job].state = state;
        self.remove_workers(job);
        self.report.seconds = self.now.as_secs_f64();
        self.give_cue(job, Cue::Ended);
    }

    /// A new id comes with new workers.
    fn give_new_id(&mut self, job: JobIndex) {
        self.remove_workers(job);
        let submission = &mut self.jobs[job];
        let id = format!("{job:04x}-{:04x}", submission.ids.len());
        if self.scenario.carries_records {
            let expected = reference::expected(&submission.plan.recipe);
            self.watch.expected.insert(id.clone(), Rc::new(expected));
        }
        submission.ids.push(id);
        submission.has_had_master = false;
    }

    pub fn remove_workers(&mut self, job: JobIndex) {
        for worker in self.jobs[job].workers.clone() {
            self.end_worker(worker);
            self.wipe_disk(worker);
        }
    }
}

fn config(submission: &Submission) -> Config {
    let mut config = Config {
        id: submission.ids.last().unwrap().clone(),
        fingerprint: None,
        reuse: None,
        resume: Resume::Asked,
        job: submission.spec.clone(),
        nodes: Vec::new(),
        workers: submission.plan.workers as u32,
        most_workers: submission.plan.workers as u32,
        successor: submission.has_had_master,
        patience: PATIENCE,
        only: None,
        sample: None,
    };
    if let Launcher::User { asks_to_resume } = submission.plan.launcher {
        // All runs of one job share it, and no others do.
        config.fingerprint = Some(submission.ids[0].clone());
        if !asks_to_resume {
            config.resume = Resume::Unasked;
        }
    }
    config
}
