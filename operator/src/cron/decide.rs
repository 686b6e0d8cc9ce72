//! From a schedule and its jobs to the jobs to create and delete. A pure function.

use k8s_openapi::api::core::v1::ObjectReference;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use k8s_openapi::jiff::Timestamp;
use kube::api::ObjectMeta;
use kube::{Resource, ResourceExt};
use mapreduce_crds::{
    ConcurrencyPolicy, CronMapReduceJob, CronMapReduceJobStatus, MapReduceJob, Phase, set_condition,
};

use super::schedule::Schedule;
use crate::cluster::{Stored, owned_by};
use crate::reason::INVALID_SPEC;

/// On a job: the UID of the schedule that made it.
pub const CRON_LABEL: &str = "mapreduce.dev/cron-uid";

const STALLED: &str = "Stalled";
const DEFAULT_COMPLETE_JOBS_KEPT: u32 = 3;
const DEFAULT_FAILED_JOBS_KEPT: u32 = 1;

/// What to do about a schedule now.
#[derive(Debug, Default)]
pub struct Decision {
    pub status: CronMapReduceJobStatus,
    pub create: Option<MapReduceJob>,
    /// The names of jobs.
    pub delete: Vec<String>,
    /// The next firing, in Unix seconds.
    pub wake: Option<i64>,
}

/// `jobs` are those that the schedule has made, oldest first.
pub fn decide(cron: &CronMapReduceJob, jobs: &[MapReduceJob], now: Timestamp) -> Decision {
    let mut decision = Decision {
        status: summarize(cron, jobs),
        delete: beyond_history_limits(cron, jobs),
        ..Decision::default()
    };
    let schedule = match Schedule::checked(&cron.spec) {
        Ok(schedule) => schedule,
        Err(problem) => {
            stall(
                &mut decision.status,
                INVALID_SPEC,
                &problem.to_string(),
                now,
            );
            return decision;
        }
    };
    set_condition(
        &mut decision.status.conditions,
        STALLED,
        false,
        "Scheduled",
        "",
        now,
    );
    if cron.spec.suspend == Some(true) || is_deleted(cron) {
        return decision;
    }
    decision.wake = schedule.next(now.as_second());
    let Some(firing) = due_firing(cron, &schedule, now) else {
        return decision;
    };

    // The name comes from the firing's minute, so no firing can make two jobs.
    let name = format!("{}-{}", cron.name_any(), firing / 60);
    let earlier: Vec<_> = active(jobs).filter(|job| job.name_any() != name).collect();
    match cron.spec.concurrency_policy {
        Some(ConcurrencyPolicy::Forbid) if !earlier.is_empty() => return decision,
        // A replaced job may hold the very output, so the new one waits until it is gone.
        Some(ConcurrencyPolicy::Replace) if !earlier.is_empty() => {
            let replaced = earlier.into_iter().filter(|job| !is_deleted(*job));
            decision.delete.extend(replaced.map(ResourceExt::name_any));
            return decision;
        }
        _ => {}
    }
    decision.status.last_schedule_time = Timestamp::from_second(firing).ok().map(Time);
    if jobs.iter().all(|job| job.name_any() != name) {
        decision.create = new_job(cron, &schedule, name, firing);
    }
    decision
}

/// Says in the status why no job can be made.
pub fn stall(status: &mut CronMapReduceJobStatus, reason: &str, message: &str, now: Timestamp) {
    set_condition(&mut status.conditions, STALLED, true, reason, message, now);
}

fn is_deleted(resource: &impl Resource) -> bool {
    resource.meta().deletion_timestamp.is_some()
}

fn phase(job: &MapReduceJob) -> Phase {
    job.status
        .as_ref()
        .map_or(Phase::Pending, |status| status.phase)
}

fn active(jobs: &[MapReduceJob]) -> impl Iterator<Item = &MapReduceJob> {
    jobs.iter()
        .filter(|job| !matches!(phase(job), Phase::Complete | Phase::Failed))
}

/// The stored status, with the active jobs and the last success brought up to date.
fn summarize(cron: &CronMapReduceJob, jobs: &[MapReduceJob]) -> CronMapReduceJobStatus {
    // With a version in it, each change of a job would change this status too.
    let reference = |job: &MapReduceJob| ObjectReference {
        resource_version: None,
        ..job.object_ref(&())
    };
    let last_completion = jobs
        .iter()
        .filter(|job| phase(job) == Phase::Complete)
        .filter_map(|job| job.status.as_ref()?.completion_time.clone())
        .max();
    let mut status = cron.status.clone().unwrap_or_default();
    status.observed_generation = cron.metadata.generation;
    status.active = active(jobs).map(reference).collect();
    status.last_successful_time = status.last_successful_time.max(last_completion);
    status
}

/// The names of the finished jobs that are too old to keep.
fn beyond_history_limits(cron: &CronMapReduceJob, jobs: &[MapReduceJob]) -> Vec<String> {
    let all_but_newest = |wanted: Phase, kept: u32| {
        let newest_first = jobs.iter().rev().filter(move |job| phase(job) == wanted);
        newest_first.skip(kept as usize)
    };
    let complete = cron.spec.successful_jobs_history_limit;
    let failed = cron.spec.failed_jobs_history_limit;
    all_but_newest(
        Phase::Complete,
        complete.unwrap_or(DEFAULT_COMPLETE_JOBS_KEPT),
    )
    .chain(all_but_newest(
        Phase::Failed,
        failed.unwrap_or(DEFAULT_FAILED_JOBS_KEPT),
    ))
    .filter(|job| !is_deleted(*job))
    .map(ResourceExt::name_any)
    .collect()
}

/// The firing that should have a job now. Of several missed firings only the last is made up for.
fn due_firing(cron: &CronMapReduceJob, schedule: &Schedule, now: Timestamp) -> Option<i64> {
    let firing = schedule.latest(now.as_second())?;
    let last_scheduled = cron
        .status
        .as_ref()
        .and_then(|status| status.last_schedule_time.clone());
    let handled_until = last_scheduled.or(cron.creation_timestamp());
    if handled_until.is_some_and(|time| firing <= time.0.as_second()) {
        return None;
    }
    let delay = now.as_second() - firing;
    if cron
        .spec
        .starting_deadline_seconds
        .is_some_and(|deadline| delay > deadline.into())
    {
        return None;
    }
    Some(firing)
}

fn new_job(
    cron: &CronMapReduceJob,
    schedule: &Schedule,
    name: String,
    firing: i64,
) -> Option<MapReduceJob> {
    let template = &cron.spec.job_template;
    let given = template.metadata.clone().unwrap_or_default();
    let mut labels = given.labels.unwrap_or_default();
    labels.insert(CRON_LABEL.into(), cron.stored_uid().into());
    Some(MapReduceJob {
        metadata: ObjectMeta {
            name: Some(name),
            labels: Some(labels),
            annotations: given.annotations,
            owner_references: owned_by(cron),
            ..ObjectMeta::default()
        },
        spec: schedule.instantiate(&template.spec, firing).ok()?,
        status: None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{Value, from_value, json};

    /// Decides 10 minutes and 30 seconds after a schedule for every other minute was made.
    /// `phases` are those of its jobs, which are called `c-0`, `c-1` and so on.
    fn decide_with(mut spec: Value, phases: &[&str]) -> Decision {
        let job = json!({
            "inputs": [{"url": "s3://b/${scheduledTime:%M}"}],
            "steps": [{}],
            "output": {"url": "s3://b/out"},
        });
        spec["schedule"] = json!("*/2 * * * *");
        spec["jobTemplate"] = json!({"spec": job});
        let metadata =
            json!({"name": "c", "uid": "u", "creationTimestamp": "1970-01-01T00:00:00Z"});
        let cron = from_value(json!({"metadata": metadata, "spec": spec})).unwrap();
        let mut jobs = Vec::new();
        for (index, phase) in phases.iter().enumerate() {
            let metadata = json!({"name": format!("c-{index}")});
            let made = json!({"metadata": metadata, "spec": job, "status": {"phase": phase}});
            jobs.push(from_value(made).unwrap());
        }
        decide(&cron, &jobs, Timestamp::from_second(630).unwrap())
    }

    #[test]
    fn the_last_missed_firing_makes_a_job() {
        let decision = decide_with(json!({}), &["Running"]);
        let job = decision.create.unwrap();
        assert_eq!(job.name_any(), "c-10");
        assert_eq!(job.spec.job.inputs[0].url.as_deref(), Some("s3://b/10"));
        assert!(decision.delete.is_empty());
    }

    #[test]
    fn a_firing_is_held_back_as_in_a_cron_job() {
        for (spec, deleted) in [
            (json!({"suspend": true}), vec![]),
            (json!({"startingDeadlineSeconds": 29}), vec![]),
            (json!({"concurrencyPolicy": "Forbid"}), vec![]),
            (json!({"concurrencyPolicy": "Replace"}), vec!["c-0"]),
        ] {
            let decision = decide_with(spec.clone(), &["Running"]);
            assert!(decision.create.is_none(), "{spec}");
            assert_eq!(decision.delete, deleted, "{spec}");
        }
    }

    #[test]
    fn the_oldest_finished_jobs_are_deleted() {
        let phases = ["Complete", "Failed", "Complete", "Failed"];
        let decision = decide_with(json!({"successfulJobsHistoryLimit": 1}), &phases);
        assert!(decision.create.is_some());
        assert_eq!(decision.delete, ["c-0", "c-1"]);
        assert_eq!(decide_with(json!({}), &["Complete"; 4]).delete, ["c-0"]);
    }
}
