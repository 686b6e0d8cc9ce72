//! The `CronMapReduceJob` controller.

mod schedule;

use anyhow::Result;
use futures::StreamExt;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use k8s_openapi::jiff::Timestamp;
use kube::api::{DeleteParams, ListParams, ObjectMeta, PostParams};
use kube::core::{DeserializeGuard, PartialObjectMeta};
use kube::runtime::controller::{Action, Controller};
use kube::runtime::watcher;
use kube::{Resource, ResourceExt};
use mapreduce_crds::{
    ConcurrencyPolicy, CronMapReduceJob, CronMapReduceJobStatus, MapReduceJob, Phase, set_condition,
};
use std::{sync::Arc, time::Duration};

use crate::{Error, INVALID_SPEC, RECONCILE_TIME, Shared, tolerating};
use schedule::Schedule;
pub use schedule::check_schedule;

/// On a job: the UID of the schedule that made it.
const CRON_LABEL: &str = "mapreduce.dev/cron-uid";

type Guarded = DeserializeGuard<CronMapReduceJob>;

pub(crate) async fn run(shared: Arc<Shared>) {
    let reconcile = async |cron: Arc<Guarded>, shared: Arc<Shared>| match &cron.0 {
        Ok(cron) => tokio::time::timeout(RECONCILE_TIME, reconcile(&shared, cron))
            .await
            .unwrap_or_else(|late| Err(late.into()))
            .map_err(Error),
        Err(invalid) => {
            let (mut status, at) = (
                CronMapReduceJobStatus::default(),
                cron.creation_timestamp()
                    .map_or(Timestamp::UNIX_EPOCH, |time| time.0),
            );
            set_condition(
                &mut status.conditions,
                "Stalled",
                true,
                (INVALID_SPEC, &invalid.error),
                at,
            );
            shared
                .merge::<CronMapReduceJob>(
                    &*cron,
                    &cron.name_any(),
                    true,
                    serde_json::json!(status),
                )
                .await
                .map(|()| Action::await_change())
                .map_err(Error)
        }
    };
    let controller = Controller::new(shared.watched::<Guarded>(), watcher::Config::default());
    let controller = controller.owns(
        shared.watched::<PartialObjectMeta<MapReduceJob>>(),
        watcher::Config::default().labels(CRON_LABEL),
    );
    controller
        .run(
            reconcile,
            |cron, error, shared| error.retry(&shared, cron.name_any()),
            shared,
        )
        .for_each(async |result| crate::log_watch_error(&result))
        .await;
}

/// What to do about a schedule now.
#[derive(Debug, Default)]
struct Decision {
    status: CronMapReduceJobStatus,
    make: Option<MapReduceJob>,
    delete: Vec<String>,
    /// The next firing, in Unix seconds.
    wake: Option<i64>,
}

fn phase(job: &MapReduceJob) -> Phase {
    job.status
        .as_ref()
        .map_or(Phase::Pending, |status| status.phase)
}

/// `jobs` are those that the schedule has made, oldest first.
fn decide(cron: &CronMapReduceJob, jobs: &[MapReduceJob], now: Timestamp) -> Decision {
    let (spec, mut out) = (
        &cron.spec,
        Decision {
            status: cron.status.clone().unwrap_or_default(),
            ..Decision::default()
        },
    );
    let in_phase = |wanted: Phase| jobs.iter().filter(move |job| phase(job) == wanted);
    let active: Vec<_> = jobs
        .iter()
        .filter(|job| !matches!(phase(job), Phase::Complete | Phase::Failed))
        .collect();
    let reference = |job: &&MapReduceJob| k8s_openapi::api::core::v1::ObjectReference {
        resource_version: None,
        ..job.object_ref(&())
    };
    (out.status.active, out.status.observed_generation) = (
        active.iter().map(reference).collect(),
        cron.metadata.generation,
    );
    let completions =
        in_phase(Phase::Complete).filter_map(|job| job.status.as_ref()?.completion_time.clone());
    out.status.last_successful_time = completions
        .chain(out.status.last_successful_time.take())
        .max();
    for (wanted, keep) in [
        (
            Phase::Complete,
            spec.successful_jobs_history_limit.unwrap_or(3),
        ),
        (Phase::Failed, spec.failed_jobs_history_limit.unwrap_or(1)),
    ] {
        out.delete.extend(
            in_phase(wanted)
                .rev()
                .skip(keep as usize)
                .filter(|job| job.metadata.deletion_timestamp.is_none())
                .map(ResourceExt::name_any),
        );
    }

    let checked = check_schedule(spec).and_then(|()| Schedule::new(spec));
    let problem = checked.as_ref().err().map(ToString::to_string);
    set_condition(
        &mut out.status.conditions,
        "Stalled",
        problem.is_some(),
        problem
            .as_ref()
            .map_or(("Scheduled", ""), |problem| (INVALID_SPEC, problem)),
        now,
    );
    let Some(schedule) = checked
        .ok()
        .filter(|_| spec.suspend != Some(true) && cron.metadata.deletion_timestamp.is_none())
    else {
        return out;
    };
    out.wake = schedule.next(now.as_second());
    // Of several missed firings only the last is made up for.
    let since = out
        .status
        .last_schedule_time
        .clone()
        .or(cron.creation_timestamp())
        .map_or(0, |time| time.0.as_second());
    let in_time = |time: &i64| {
        *time > since
            && spec
                .starting_deadline_seconds
                .is_none_or(|deadline| now.as_second() - time <= deadline.into())
    };
    let Some(time) = schedule.latest(now.as_second()).filter(in_time) else {
        return out;
    };
    let name = format!("{}-{}", cron.name_any(), time / 60);
    let earlier: Vec<_> = active.iter().filter(|job| job.name_any() != name).collect();
    if !earlier.is_empty()
        && matches!(
            spec.concurrency_policy,
            Some(ConcurrencyPolicy::Forbid | ConcurrencyPolicy::Replace)
        )
    {
        // A replaced job may hold the very output, so the new one waits until it is gone.
        let replaced = earlier.iter().filter(|job| {
            spec.concurrency_policy == Some(ConcurrencyPolicy::Replace)
                && job.metadata.deletion_timestamp.is_none()
        });
        out.delete.extend(replaced.map(|job| job.name_any()));
        return out;
    }
    out.status.last_schedule_time = Timestamp::from_second(time).ok().map(Time);
    if jobs.iter().all(|job| job.name_any() != name) {
        let template = spec.job_template.metadata.clone().unwrap_or_default();
        let labels = template
            .labels
            .into_iter()
            .flatten()
            .chain(cron.uid().map(|uid| (CRON_LABEL.into(), uid)))
            .collect();
        let metadata = ObjectMeta {
            name: Some(name),
            labels: Some(labels),
            annotations: template.annotations,
            owner_references: crate::owned_by(cron),
            ..ObjectMeta::default()
        };
        out.make = schedule
            .instantiate(&spec.job_template.spec, time)
            .ok()
            .map(|spec| MapReduceJob {
                metadata,
                spec,
                status: None,
            });
    }
    out
}

async fn reconcile(shared: &Shared, cron: &CronMapReduceJob) -> Result<Action> {
    // Straight from the API server: with a cache that lags, Forbid could let a second job through.
    let selector =
        ListParams::default().labels(&format!("{CRON_LABEL}={}", cron.uid().unwrap_or_default()));
    let listed = shared
        .beside::<DeserializeGuard<MapReduceJob>>(cron)
        .list(&selector)
        .await?;
    let mut jobs: Vec<_> = listed.into_iter().filter_map(|job| job.0.ok()).collect();
    jobs.sort_by_key(ResourceExt::creation_timestamp);
    let (api, now) = (
        shared.beside::<MapReduceJob>(cron),
        Timestamp::from_second(Timestamp::now().as_second())?,
    );
    let mut decision = decide(cron, &jobs, now);
    if let Some(job) = &decision.make {
        shared.metrics.count_write();
        match tolerating(409, api.create(&PostParams::default(), job).await) {
            Err(kube::Error::Api(refusal)) if refusal.code < 500 => {
                decision.status = CronMapReduceJobStatus {
                    observed_generation: cron.metadata.generation,
                    ..cron.status.clone().unwrap_or_default()
                };
                set_condition(
                    &mut decision.status.conditions,
                    "Stalled",
                    true,
                    ("CreateRefused", &refusal.message),
                    now,
                );
                decision.wake = Some(now.as_second() + 10);
            }
            made => drop(made?),
        }
    }
    // The status goes first: once a job is deleted, only the status knows that its time has had a run.
    if Some(&decision.status) != cron.status.as_ref() {
        shared
            .write_status(&CronMapReduceJob {
                status: Some(decision.status),
                ..cron.clone()
            })
            .await?;
    }
    for name in &decision.delete {
        shared.metrics.count_write();
        tolerating(404, api.delete(name, &DeleteParams::background()).await)?;
    }
    let until = |time: i64| {
        Duration::from_millis(
            (time * 1000 - Timestamp::now().as_millisecond()).clamp(0, 3_600_000) as u64 + 20,
        )
    };
    Ok(decision
        .wake
        .map_or_else(Action::await_change, |time| Action::requeue(until(time))))
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{Value, json};

    /// Decides at 10 minutes and 30 seconds after the schedule was made.
    fn decide_with(mut spec: Value, phases: &[&str]) -> (Option<String>, Vec<String>) {
        let job = json!({"inputs": [{"url": "s3://b/${scheduledTime:%M}"}], "steps": [{}], "output": {"url": "s3://b/out"}});
        (spec["schedule"], spec["jobTemplate"]) = (json!("*/2 * * * *"), json!({"spec": job}));
        let cron = serde_json::from_value(
            json!({"metadata": {"name": "c", "uid": "u", "creationTimestamp": "1970-01-01T00:00:00Z"}, "spec": spec}),
        )
        .unwrap();
        let made = |(phase, index)| {
            serde_json::from_value(
                json!({"metadata": {"name": format!("c-{index}")}, "spec": job, "status": {"phase": phase}}),
            )
            .unwrap()
        };
        let decision = decide(
            &cron,
            &phases.iter().zip(0..).map(made).collect::<Vec<_>>(),
            Timestamp::from_second(630).unwrap(),
        );
        (
            decision.make.map(|job| {
                format!(
                    "{} {}",
                    job.name_any(),
                    job.spec.job.inputs[0].url.clone().unwrap()
                )
            }),
            decision.delete,
        )
    }

    #[test]
    fn fields_mean_what_they_do_in_a_cron_job() {
        let made = Some("c-10 s3://b/10".to_owned());
        assert_eq!(decide_with(json!({}), &["Running"]), (made.clone(), vec![]));
        assert_eq!(decide_with(json!({"suspend": true}), &[]), (None, vec![]));
        assert_eq!(
            decide_with(json!({"startingDeadlineSeconds": 29}), &[]),
            (None, vec![])
        );
        assert_eq!(
            decide_with(json!({"concurrencyPolicy": "Forbid"}), &["Running"]),
            (None, vec![])
        );
        assert_eq!(
            decide_with(json!({"concurrencyPolicy": "Replace"}), &["Running"]),
            (None, vec!["c-0".into()])
        );
        let history = decide_with(
            json!({"successfulJobsHistoryLimit": 1}),
            &["Complete", "Failed", "Complete", "Failed"],
        );
        assert_eq!(history, (made, vec!["c-0".into(), "c-1".into()]));
        assert_eq!(decide_with(json!({}), &["Complete"; 4]).1, ["c-0"]);
    }
}
