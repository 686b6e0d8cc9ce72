//! A suspended job has no children. Its finished work stays in the output's folder.
//!
//! The workers go first. They hand their finished maps to the store, and the master must be there
//! to journal that.

use mapreduce_crds::Phase;

use super::pass::Pass;
use crate::job::view::Role;

pub fn suspend(pass: &mut Pass) {
    let may_be_up = |role| {
        pass.pods(role)
            .any(|pod| pod.may_be_running() && !pod.node_lost)
    };
    let mut message = String::from("spec.suspend is true");
    if may_be_up(Role::Master) && may_be_up(Role::Worker) {
        for worker in pass.pods(Role::Worker) {
            pass.delete(worker);
        }
        message += "; the workers are handing over their finished maps";
    } else {
        pass.delete_children();
    }
    // Both deadlines start again when the job is resumed.
    pass.status.start_time = None;
    pass.history.waiting_since = None;
    pass.history.backlog_since = None;
    pass.status.progress.workers = 0;
    pass.enter(Phase::Suspended, "Suspended", &message);
}
