//! A suspended job has no children. Its finished work stays in the output's folder.
//!
//! The workers go first. They hand their finished maps to the store, and the master must be there
//! to journal that.

use mapreduce_crds::Phase;

use super::pass::Pass;
use crate::job::view::{PodView, Role};

pub fn suspend(pass: &mut Pass) {
    let is_up = |role| {
        let is_up = |pod: &PodView| pod.is_running(role) && !pod.node_lost;
        pass.observed.pods.iter().any(is_up)
    };
    let mut message = String::from("spec.suspend is true");
    if is_up(Role::Master) && is_up(Role::Worker) {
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
