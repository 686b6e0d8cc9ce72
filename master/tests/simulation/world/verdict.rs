//! Judges how each master ends, and the output that is there after all of them.

use mapreduce_master::End;
use mapreduce_protocol::InputFile;
use mapreduce_storage::input;

use super::state::{DEADLINE, IN_USE, INTRUDER, Master, MasterIndex, OUTPUT, World};
use crate::audit::landings::Landing;
use crate::scenario::{faults::Milestone, plan::Launcher};
use crate::store::connection::{Connection, Link};

impl World<'_> {
    pub fn has_whole_output(&self) -> bool {
        self.watch.manifest(&self.store.lock().unwrap()).is_some()
    }

    /// A job completes, unless a fault gives it a good reason not to.
    pub fn judge_end(&mut self, index: MasterIndex, end: &End) {
        let master = &self.masters[index];
        match end {
            End::Complete if master.is_cleaner => self.note(Landing::Cleaned),
            End::Complete => self.judge_completion(index),
            End::Failed => self.judge_failure(index),
            End::Interrupted(why) => {
                assert!(
                    master.was_stopped || self.has_met(index, |_| true),
                    "a master gave up for no good reason: {why}"
                );
                if !master.was_stopped && self.has_met_rival(index) {
                    self.note(Landing::RivalTookOver);
                }
                return;
            }
        }
        self.judge_tidiness(index);
    }

    fn judge_completion(&mut self, index: MasterIndex) {
        let master = &self.masters[index];
        let ids = &self.jobs[master.job].ids;
        let commit = self.watch.commits.iter().rfind(|id| ids.contains(id));
        let committed_id = commit.expect("a job that is complete has committed");
        if *committed_id != master.job_id {
            self.note(Landing::ResumedUnderAnotherId);
        }
    }

    fn judge_failure(&mut self, index: MasterIndex) {
        let master = &self.masters[index];
        let submission = &self.jobs[master.job];
        let failure = master.failure();
        let is_excused = if failure.contains(IN_USE) {
            self.report.landings.note(Landing::RivalRefused);
            // Any master is a rival to a `clean` that names no job.
            let is_users_clean =
                master.is_cleaner && submission.plan.launcher != Launcher::Operator;
            is_users_clean || self.has_met_rival(index)
        } else if failure.contains(DEADLINE) {
            self.report.landings.note(Landing::DeadlinePassed);
            let has_left_journal = self.watch.claim.job == master.job_id;
            assert!(
                !has_left_journal || master.has_met_store_fault || self.has_met(index, |_| true),
                "a job failed at its deadline, and left its journal as it was"
            );
            submission.is_past_deadline
        } else if failure.contains(INTRUDER) {
            self.report.landings.note(Landing::ForeignFileRefused);
            true
        } else if failure.contains("exists already") {
            // An earlier run was killed when it had nothing left to do.
            !submission.plan.replaces && !self.watch.commits.contains(&master.job_id)
        } else {
            let is_loss =
                failure.contains("were dropped") || failure.contains("cannot be finished");
            is_loss && self.watch.has_late_loss
        };
        assert!(is_excused, "a job failed for no good reason: {failure}");
    }

    /// A master that has carried out a decision also clears up, if nothing keeps it from that.
    fn judge_tidiness(&mut self, index: MasterIndex) {
        let master = &self.masters[index];
        let has_concluded = master.has_passed(Milestone::FirstFencedChange) || master.has_swept;
        let was_hurried = master.was_stopped && master.has_met_store_fault;
        let holder = &self.watch.claim.process;
        let was_last_holder = holder.is_empty() || *holder == master.process;
        if has_concluded && was_last_holder && !was_hurried {
            self.watch.check_tidy(&self.store.lock().unwrap());
            self.note(Landing::FoundTidy);
        }
    }

    fn has_met_rival(&self, index: MasterIndex) -> bool {
        let id = &self.masters[index].job_id;
        self.has_met(index, |other| other.job_id != *id)
    }

    /// Whether another master of some kind, or a request of one, was about during this one's life.
    fn has_met(&self, index: MasterIndex, is_of_kind: impl Fn(&Master) -> bool) -> bool {
        let own = &self.masters[index];
        let mut others = self.masters.iter().filter(|it| it.process != own.process);
        others
            .any(|other| (other.is_alive() || other.last_seen >= own.started) && is_of_kind(other))
    }

    /// Parts with no `_SUCCESS` must never be taken for an output.
    pub fn judge_half_output(&mut self) {
        if self.has_whole_output() || self.watch.visible(&self.store.lock().unwrap()).is_empty() {
            return;
        }
        let read = self.read_output();
        assert!(read.is_err(), "a reader took half an output: {read:?}");
        self.note(Landing::HalfOutputRefusedByReader);
    }

    /// The output is that of the last job that committed, unless a later commit was impossible.
    pub fn judge_final_output(&mut self) {
        self.judge_half_output();
        let store = self.store.lock().unwrap();
        self.watch.check_output(&store);
        let Some(manifest) = self.watch.manifest(&store) else {
            let is_untouched =
                self.watch.commits.is_empty() && self.watch.visible(&store).is_empty();
            assert!(
                is_untouched || self.watch.has_late_loss,
                "all jobs have ended, but a commit is not finished"
            );
            return;
        };
        drop(store);
        assert_eq!(Some(&manifest.job), self.watch.commits.last());
        let read = self.read_output().expect("a reader takes a whole output");
        assert_eq!(read.len(), manifest.files().count());
    }

    /// What the real reader makes of the output, as another job's input.
    fn read_output(&self) -> mapreduce_storage::Result<Vec<InputFile>> {
        let kind = self.scenario.store;
        let connection = Connection::new(&self.store, Link::Sound);
        let files = input::list(&connection, &kind.url(&kind.path(OUTPUT)), None, None);
        self.store.lock().unwrap().effects.clear();
        files
    }
}
