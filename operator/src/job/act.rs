//! The writes that a decision asks for.

use anyhow::Result;
use k8s_openapi::api::core::v1::{Node, Pod, Secret, Service};
use k8s_openapi::jiff::{SignedDuration, Timestamp};
use kube::api::{DeleteParams, ListParams, PostParams, Preconditions};
use kube::runtime::events::{Event, EventType};
use kube::{Api, Resource, ResourceExt};
use mapreduce_crds::{MapReduceJob, MapReduceJobStatus, Phase};
use serde_json::json;

use super::decide::{Decision, FINALIZER, Observed};
use super::observe::{Cause, PodView, Role, ServiceView};
use super::{Jobs, nodes, pods};
use crate::{INVALID_SPEC, tolerating};

/// A refusal is the job's to report. Any other error is the operator's to retry.
fn refusal(error: anyhow::Error) -> Result<Cause> {
    let Some(kube::Error::Api(status)) = error.downcast_ref() else {
        return Err(error);
    };
    let reason = match status.code {
        400 | 413 | 422 if !status.message.contains("failed to allocate") => INVALID_SPEC,
        403 if status.message.contains("exceeded quota") => "WaitingForQuota",
        403 | 404 => "CreateRefused",
        _ => return Err(error),
    };
    // A pod's name changes from try to try, and would make each look like news.
    Ok((
        reason.into(),
        status
            .message
            .split_once(" is forbidden: ")
            .map_or(&*status.message, |(_, why)| why)
            .chars()
            .take(1000)
            .collect(),
    ))
}

fn only(uid: &str, params: DeleteParams) -> DeleteParams {
    params.preconditions(Preconditions {
        uid: Some(uid.into()),
        resource_version: None,
    })
}

impl Jobs {
    /// Returns why the API server refused, if it did.
    pub(super) async fn make_children(
        &self,
        job: &MapReduceJob,
        seen: &Observed,
        decision: &Decision,
    ) -> Result<Option<Cause>> {
        let made = if decision.make_service {
            self.make_service(job).await
        } else {
            self.make_pods(job, seen, decision).await
        };
        made.err().map(refusal).transpose()
    }

    /// What already exists was made by an earlier pass, and is adopted.
    async fn create<K>(&self, job: &MapReduceJob, child: &K) -> Result<K>
    where
        K: Resource<Scope = k8s_openapi::NamespaceResourceScope, DynamicType = ()>
            + Clone
            + std::fmt::Debug
            + serde::Serialize
            + serde::de::DeserializeOwned,
    {
        let api = self.shared.beside::<K>(job);
        self.shared.metrics.count_write();
        match tolerating(409, api.create(&PostParams::default(), child).await)? {
            Some(made) => Ok(made),
            None => Ok(api
                .get_opt(&child.name_any())
                .await?
                .ok_or_else(|| anyhow::anyhow!("{} is just going", child.name_any()))?),
        }
    }

    async fn make_service(&self, job: &MapReduceJob) -> Result<()> {
        let mut selected = Vec::new();
        if nodes::localities(&job.spec).next().is_some() {
            selected = nodes::select(
                &job.spec,
                &Api::<Node>::all(self.shared.client.clone())
                    .list(&ListParams::default())
                    .await?
                    .items,
            );
        }
        let service: Service = self.create(job, &pods::service(job, &selected)?).await?;
        self.services.add(&service, ServiceView::of(&service));
        Ok(())
    }

    async fn make_pods(
        &self,
        job: &MapReduceJob,
        seen: &Observed,
        decision: &Decision,
    ) -> Result<()> {
        let job = &MapReduceJob {
            status: Some(decision.status.clone()),
            ..job.clone()
        };
        // The operator cannot read Secrets, so it offers one with each master. The first stays.
        if let Some(service) = seen.service.as_ref().filter(|_| {
            decision
                .make_pods
                .iter()
                .any(|place| place.role == Role::Master)
        }) {
            self.shared.metrics.count_write();
            tolerating(
                409,
                self.shared
                    .beside::<Secret>(job)
                    .create(
                        &PostParams::default(),
                        &pods::secret(job, service, &self.authority)?,
                    )
                    .await,
            )?;
        }
        // In order, so that a quota's last room goes to the master and not to workers that would have none.
        for place in &decision.make_pods {
            let service = seen
                .service
                .as_ref()
                .filter(|_| place.role != Role::Cleaner);
            let pod: Pod = self
                .create(
                    job,
                    &pods::pod(job, service, &self.shared.config.images, *place)?,
                )
                .await?;
            self.pods.add(&pod, PodView::of(&pod));
        }
        Ok(())
    }

    async fn delete<K>(&self, job: &MapReduceJob, name: &str, params: DeleteParams) -> Result<()>
    where
        K: Resource<Scope = k8s_openapi::NamespaceResourceScope, DynamicType = ()>,
    {
        let request = kube::core::Request::new(self.shared.beside::<K>(job).resource_url())
            .delete(name, &params)?;
        self.shared.metrics.count_write();
        // A conflict means that the name is another object's by now.
        tolerating(
            409,
            tolerating(404, self.shared.client.request_text(request).await),
        )?;
        Ok(())
    }

    pub(super) async fn remove_children(
        &self,
        job: &MapReduceJob,
        seen: &Observed,
        decision: &Decision,
        version: Option<String>,
    ) -> Result<()> {
        let uid = job.uid().unwrap_or_default();
        let is_over = matches!(
            decision.status.phase,
            Phase::Suspended | Phase::Stopping | Phase::Complete | Phase::Failed
        );
        for (pod, force) in &decision.delete_pods {
            if is_over && job.labels().contains_key(pods::QUEUE_LABEL) {
                // Kueue otherwise keeps the group's quota for replacements.
                self.shared
                    .merge::<Pod>(
                        job,
                        &pod.name,
                        false,
                        json!({"metadata": {"annotations": {"kueue.x-k8s.io/retriable-in-group": "false"}}}),
                    )
                    .await?;
            }
            self.delete::<Pod>(
                job,
                &pod.name,
                only(
                    &pod.uid,
                    DeleteParams {
                        grace_period_seconds: force.then_some(0),
                        ..DeleteParams::default()
                    },
                ),
            )
            .await?;
            self.pods.change(&uid, &pod.uid, |pod| {
                (pod.deleted, pod.node_lost) = (
                    Some(Timestamp::now() + SignedDuration::from_secs(30)),
                    false,
                )
            });
        }
        if let Some(service) = seen.service.as_ref().filter(|_| decision.delete_service) {
            // The Service is all that tells the Secret's name, so it goes last.
            self.delete::<Secret>(job, &pods::secret_name(service), DeleteParams::default())
                .await?;
            self.delete::<Service>(
                job,
                &service.name,
                only(&service.uid, DeleteParams::default()),
            )
            .await?;
            self.services.remove(&uid, &service.uid);
        }
        self.set_finalizer(job, decision.finalizer, version).await?;
        if decision.delete_job {
            self.delete::<MapReduceJob>(
                job,
                &job.name_any(),
                only(&uid, DeleteParams::background()),
            )
            .await?;
        }
        Ok(())
    }

    pub(super) async fn set_finalizer(
        &self,
        job: &impl ResourceExt,
        wanted: bool,
        version: Option<String>,
    ) -> Result<()> {
        let mut finalizers = job.finalizers().to_vec();
        if finalizers.iter().any(|finalizer| finalizer == FINALIZER) == wanted
            || (wanted && job.meta().deletion_timestamp.is_some())
        {
            return Ok(());
        }
        finalizers.retain(|finalizer| finalizer != FINALIZER);
        finalizers.extend(wanted.then(|| FINALIZER.into()));
        let patch = json!({"metadata": {"finalizers": finalizers, "resourceVersion": version.or(job.resource_version())}});
        self.shared
            .merge::<MapReduceJob>(job, &job.name_any(), false, patch)
            .await
    }

    /// Publishes events for what has changed. They are a courtesy, so nothing waits for them.
    pub(super) fn announce(
        &self,
        job: &MapReduceJob,
        before: &MapReduceJobStatus,
        after: &MapReduceJobStatus,
    ) {
        let last_failure = |status: &MapReduceJobStatus| {
            status
                .pods
                .as_ref()
                .and_then(|pods| pods.last_failure.clone())
        };
        // The scheduler has its own events for pods that do not fit.
        let is_news = after.reason() != before.reason() || after.phase != before.phase;
        let change = (is_news
            && !matches!(after.reason(), "Starting" | "Unschedulable" | "PodFailed"))
        .then(|| {
            let warning = matches!(
                after.phase,
                Phase::Pending | Phase::Stopping | Phase::Failed
            );
            (
                warning,
                after.reason().to_owned(),
                after
                    .progress
                    .failure
                    .as_ref()
                    .map_or(after.summary.message.clone(), ToString::to_string),
            )
        });
        let failure = last_failure(after)
            .filter(|why| Some(why) != last_failure(before).as_ref())
            .map(|why| (true, "PodFailed".into(), why));
        for (warning, reason, note) in failure.into_iter().chain(change) {
            tracing::info!(namespace = job.namespace(), job = job.name_any(), phase = ?after.phase, reason, "the job's state changed");
            let type_ = if warning {
                EventType::Warning
            } else {
                EventType::Normal
            };
            let event = Event {
                type_,
                reason,
                note: Some(note[..note.floor_char_boundary(1000)].into()),
                action: format!("{:?}", after.phase),
                secondary: None,
            };
            let (recorder, about) = (self.recorder.clone(), job.object_ref(&()));
            self.shared.metrics.count_write();
            tokio::spawn(async move {
                recorder
                    .publish(&event, &about)
                    .await
                    .inspect_err(|error| tracing::debug!(%error, "an event was not published"))
            });
        }
    }
}
