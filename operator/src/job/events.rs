//! Kubernetes events for the changes in a job's status. Nothing waits for them or depends on them.

use kube::runtime::events::{Event, EventType, Recorder};
use kube::{Resource, ResourceExt};
use mapreduce_crds::{MapReduceJob, MapReduceJobStatus, Phase};
use std::sync::Arc;

use super::names::prefix;
use crate::cluster::Cluster;
use crate::metrics::Metrics;
use crate::reason::{POD_FAILED, STARTING, UNSCHEDULABLE};

/// The API server refuses a note of more than 1 kB.
const NOTE_BYTES: usize = 1000;

pub struct Events {
    recorder: Recorder,
    metrics: Arc<Metrics>,
}

impl Events {
    pub fn new(cluster: &Cluster) -> Self {
        Self {
            recorder: Recorder::new(cluster.client.clone(), "mapreduce-operator".into()),
            metrics: cluster.metrics.clone(),
        }
    }

    pub fn announce(
        &self,
        job: &MapReduceJob,
        before: &MapReduceJobStatus,
        after: &MapReduceJobStatus,
    ) {
        if let Some(why) = last_pod_failure(after)
            && Some(why) != last_pod_failure(before)
        {
            self.publish(job, after.phase, EventType::Warning, POD_FAILED, why);
        }
        let has_changed = after.reason() != before.reason() || after.phase != before.phase;
        // The kubelet and the scheduler have their own events, and a failed pod's is above.
        let is_told_elsewhere = [STARTING, UNSCHEDULABLE, POD_FAILED].contains(&after.reason());
        if !has_changed || is_told_elsewhere {
            return;
        }
        let severity = match after.phase {
            Phase::Pending | Phase::Stopping | Phase::Failed => EventType::Warning,
            _ => EventType::Normal,
        };
        let note = match &after.progress.failure {
            Some(failure) => failure.to_string(),
            None => after.summary.message.clone(),
        };
        self.publish(job, after.phase, severity, after.reason(), &note);
    }

    fn publish(
        &self,
        job: &MapReduceJob,
        phase: Phase,
        severity: EventType,
        reason: &str,
        note: &str,
    ) {
        tracing::info!(
            namespace = job.namespace(),
            job = job.name_any(),
            ?phase,
            reason,
            "the job's state changed"
        );
        let event = Event {
            type_: severity,
            reason: reason.into(),
            note: Some(prefix(note, NOTE_BYTES).into()),
            action: format!("{phase:?}"),
            secondary: None,
        };
        let recorder = self.recorder.clone();
        let about = job.object_ref(&());
        self.metrics.count_write();
        tokio::spawn(async move {
            if let Err(error) = recorder.publish(&event, &about).await {
                tracing::debug!(%error, "an event was not published");
            }
        });
    }
}

fn last_pod_failure(status: &MapReduceJobStatus) -> Option<&String> {
    status.pods.as_ref()?.last_failure.as_ref()
}
