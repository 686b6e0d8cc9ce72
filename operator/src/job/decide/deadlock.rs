//! On a full cluster, one job may get only its master scheduled and another only its workers. To
//! end that deadlock, such a job deletes its pods after a random delay and tries again later.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use k8s_openapi::jiff::{SignedDuration, Timestamp};
use twox_hash::XxHash3_64;

use super::pass::{Pass, seconds};
use super::waiting;
use crate::job::view::{PodView, Role};
use crate::reason::{UNSCHEDULABLE, WAITING_FOR_QUOTA};

/// The least time for which half a job keeps its room.
const HOLD_TIME: SignedDuration = seconds(15);
/// Up to so much is added at random, so that two jobs do not give way together.
const JITTER_SECONDS: u64 = 15;
/// How long the job then leaves the room to others.
const PAUSE: SignedDuration = seconds(15);

pub fn make_room(pass: &mut Pass, live: &[&PodView]) {
    let scheduled: Vec<_> = live.iter().filter(|pod| pod.is_scheduled).collect();
    let Some(held_since) = scheduled.iter().map(|pod| pod.created).max() else {
        return;
    };
    let has = |role| scheduled.iter().any(|pod| pod.is(role));
    let is_half = has(Role::Master) != has(Role::Worker);
    let lacks_room = waiting::obstacle(pass, live)
        .is_some_and(|cause| [UNSCHEDULABLE, WAITING_FOR_QUOTA].contains(&cause.reason.as_str()));
    if !is_half || !lacks_room {
        return;
    }
    let turn = held_since + HOLD_TIME + jitter(pass, held_since);
    if pass.has_reached(turn) && pass.observed.others_are_pending {
        for pod in scheduled {
            pass.delete(pod);
        }
        pass.decision.create_pods.clear();
        pass.history.retry_time = Some(Time(pass.now + PAUSE));
    }
}

/// A hash stands in for chance: it differs between jobs and between tries, but not between passes.
fn jitter(pass: &Pass, held_since: Timestamp) -> SignedDuration {
    let seed = format!("{:?} {held_since}", pass.job.metadata.uid);
    seconds((XxHash3_64::oneshot(seed.as_bytes()) % JITTER_SECONDS) as u32)
}
