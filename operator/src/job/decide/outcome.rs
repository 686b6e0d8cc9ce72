//! The ordinary end of a job: its master exits, and its termination message holds the outcome.

use mapreduce_crds::pod::Outcome;
use mapreduce_job::Progress;

use super::pass::Pass;
use crate::job::view::Role;

/// Records how many masters there have been, and whether any has run.
pub fn note_masters(pass: &mut Pass) {
    for master in pass.pods(Role::Master) {
        pass.history.masters = pass.history.masters.max(master.place.generation + 1);
        pass.history.master_has_run |= master.has_started();
    }
}

/// The job's final figures, if a pod has ended it. A cleaner does so when it finds that the commit
/// had been decided, and finishes it.
pub fn reported(pass: &Pass) -> Option<Progress> {
    let mut pods = pass.pods(Role::Master).chain(pass.pods(Role::Cleaner));
    pods.find_map(|pod| match pod.outcome()? {
        Outcome::Finished(progress) => Some(Progress::clone(progress)),
        Outcome::Unfinished(_) => None,
    })
}

/// Makes the job `Complete`, or `Failed` if `progress` holds a failure.
pub fn finish(pass: &mut Pass, mut progress: Progress) {
    // The master may know that it lost its workers, but not why.
    if let Some(failure) = &mut progress.failure
        && let Some(why) = &pass.history.last_failure
    {
        failure.message += &format!("\n  last pod failure: {why}");
    }
    pass.start_clock();
    pass.status.finish(progress, None, pass.now);
}
