//! Counts the pods that fail in a row. Their replacements wait longer and longer, and in the end
//! the job fails. A pod that was drained, preempted or lost with its node is no failure.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use k8s_openapi::jiff::SignedDuration;

use super::pass::{Pass, seconds};
use crate::job::view::PodView;
use crate::reason::Cause;

/// So many failures in a row end a job, beyond one for each worker.
const FAILURE_LIMIT: u32 = 8;
/// So many failures cost no delay. The next costs a second, and each further one doubles that.
const FREE_FAILURES: u32 = 3;
const MOST_DOUBLINGS: u32 = 5;
/// How long all pods must have lasted for earlier failures to be forgiven.
const CALM_TIME: SignedDuration = seconds(300);
/// The most characters of a failure that the status keeps.
const FAILURE_LENGTH: usize = 400;

/// Keeps what went wrong for the status, without counting it.
pub fn note_failure(pass: &mut Pass, why: &str) {
    pass.history.last_failure = Some(why.chars().take(FAILURE_LENGTH).collect());
}

pub fn count_failure(pass: &mut Pass, why: &str) {
    note_failure(pass, why);
    pass.history.failures += 1;
    pass.history.retry_time = delay(pass.history.failures).map(|delay| Time(pass.now + delay));
}

fn delay(failures: u32) -> Option<SignedDuration> {
    let doublings = failures.checked_sub(FREE_FAILURES + 1)?;
    Some(seconds(2u32.pow(doublings.min(MOST_DOUBLINGS))))
}

pub fn may_create_pods(pass: &mut Pass) -> bool {
    match pass.history.retry_time {
        Some(Time(time)) => pass.has_reached(time),
        None => true,
    }
}

pub fn limit_exceeded(pass: &Pass, workers: u32) -> Option<Cause> {
    let failures = pass.history.failures;
    if failures < FAILURE_LIMIT + workers {
        return None;
    }
    let last = pass.history.last_failure.as_deref().unwrap_or("unknown");
    let message = format!("{failures} pods failed in a row; the last: {last}");
    Some(Cause::new("BackoffLimitExceeded", message))
}

/// Ends the row of failures, as each finished task does.
pub fn forgive(pass: &mut Pass) {
    pass.history.failures = 0;
    pass.history.retry_time = None;
}

/// A network policy may hide finished tasks from the operator, so a long calm ends the row too.
pub fn forgive_after_calm(pass: &mut Pass, live: &[&PodView]) {
    if pass.history.failures == 0 || !pass.decision.create_pods.is_empty() {
        return;
    }
    let newest = live.iter().map(|pod| pod.created).max();
    if newest.is_some_and(|created| pass.has_reached(created + CALM_TIME)) {
        forgive(pass);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_delay_doubles_up_to_a_limit() {
        for (failures, expected) in [
            (3, None),
            (4, Some(1)),
            (5, Some(2)),
            (9, Some(32)),
            (999, Some(32)),
        ] {
            assert_eq!(delay(failures), expected.map(seconds), "after {failures}");
        }
    }
}
