//! The writes that a decision asks for.

use anyhow::Result;
use k8s_openapi::api::core::v1::{Node, Pod, Secret, Service};
use k8s_openapi::jiff::{SignedDuration, Timestamp};
use kube::api::{DeleteParams, ListParams, Preconditions};
use kube::{Api, ResourceExt};
use mapreduce_crds::MapReduceJob;
use mapreduce_protocol::tls::Authority;
use serde_json::json;

use super::build::{self, PodRecipe};
use super::decide::{Decision, Deletion, Observed};
use super::index::Indexes;
use super::kueue::{self, Group};
use super::names::{FINALIZER, has_finalizer};
use super::nodes;
use super::view::{PodView, Role, ServiceView};
use crate::cluster::{Cluster, Stored};
use crate::config::PodSettings;
use crate::reason::{CREATE_REFUSED, Cause, INVALID_SPEC, WAITING_FOR_QUOTA};

/// The most characters of a refusal that go into a status.
const REFUSAL_LENGTH: usize = 1000;
/// Kubernetes' default, which is assumed for a deleted pod until the watch shows its own.
const GRACE_PERIOD: SignedDuration = SignedDuration::from_secs(30);

/// Changes a job's children, and notes each change in the indexes ahead of their watches.
pub struct Writer {
    pub cluster: Cluster,
    pub indexes: Indexes,
    pub settings: PodSettings,
    /// Signs the certificates with which masters report to the operator.
    pub authority: Authority,
}

impl Writer {
    /// Creates the Service or the pods. Returns why the API server refused, if it did.
    pub async fn create(
        &self,
        job: &MapReduceJob,
        observed: &Observed,
        decision: &Decision,
    ) -> Result<Option<Cause>> {
        let created = if decision.create_service {
            self.create_service(job).await
        } else {
            self.create_pods(job, observed.service.as_ref(), decision)
                .await
        };
        match created {
            Ok(()) => Ok(None),
            Err(error) => as_refusal(&error).map(Some).ok_or(error),
        }
    }

    async fn create_service(&self, job: &MapReduceJob) -> Result<()> {
        let mut selected = Vec::new();
        // Only locality needs the right to list nodes, which the chart may have withheld.
        if nodes::localities(&job.spec).next().is_some() {
            let api = Api::<Node>::all(self.cluster.client.clone());
            let all = api.list(&ListParams::default()).await?;
            selected = nodes::select(&job.spec, &all.items);
        }
        let service = build::service(job, &selected)?;
        let service = self
            .cluster
            .create_or_adopt(job.stored_namespace(), &service)
            .await?;
        self.indexes
            .services
            .add(&service, ServiceView::of(&service));
        Ok(())
    }

    async fn create_pods(
        &self,
        job: &MapReduceJob,
        service: Option<&ServiceView>,
        decision: &Decision,
    ) -> Result<()> {
        let namespace = job.stored_namespace();
        let creates_master = decision
            .create_pods
            .iter()
            .any(|place| place.role == Role::Master);
        // The operator cannot read Secrets, so it offers one with each master. The first stays.
        if creates_master && let Some(service) = service {
            let secret = build::secret(job, service, &self.authority)?;
            self.cluster.create(namespace, &secret).await?;
        }
        // One by one, so that a quota's last room goes to the master, which comes first.
        for &place in &decision.create_pods {
            let recipe = PodRecipe {
                job,
                history: decision
                    .status
                    .pods
                    .as_ref()
                    .expect("every decision has it"),
                settings: &self.settings,
                service: service.filter(|_| place.role != Role::Cleaner),
                place,
            };
            let pod = self
                .cluster
                .create_or_adopt(namespace, &build::pod(&recipe)?)
                .await?;
            self.indexes.pods.add(&pod, PodView::of(&pod));
        }
        Ok(())
    }

    /// Deletes what the decision names, and sets the finalizer. `version` is the job's latest.
    pub async fn remove(
        &self,
        job: &MapReduceJob,
        observed: &Observed,
        decision: &Decision,
        version: Option<String>,
    ) -> Result<()> {
        let namespace = job.stored_namespace();
        for pod in &decision.close_groups_of {
            self.close_group(job, pod).await?;
        }
        for pod in &decision.fail_pods {
            self.fail_pod(job, pod).await?;
        }
        for deletion in &decision.delete_pods {
            self.delete_pod(job, deletion).await?;
        }
        if decision.delete_service
            && let Some(service) = &observed.service
        {
            self.delete_service(job, service).await?;
        }
        self.set_finalizer(job, decision.needs_finalizer, version)
            .await?;
        if decision.delete_job {
            let params = only_with_uid(job.stored_uid(), DeleteParams::background());
            self.cluster
                .delete::<MapReduceJob>(namespace, &job.name_any(), &params)
                .await?;
        }
        Ok(())
    }

    async fn close_group(&self, job: &MapReduceJob, pod: &PodView) -> Result<()> {
        self.cluster
            .patch::<Pod>(job.stored_namespace(), &pod.name, kueue::close_group())
            .await?;
        self.indexes.pods.change(job.stored_uid(), &pod.uid, |pod| {
            pod.group = Some(Group::Closed)
        });
        Ok(())
    }

    async fn fail_pod(&self, job: &MapReduceJob, pod: &PodView) -> Result<()> {
        let status = json!({
            "phase": "Failed",
            "reason": "NodeLost",
            "message": "its node does not answer",
        });
        self.cluster
            .patch_status::<Pod>(job.stored_namespace(), &pod.name, status)
            .await
    }

    async fn delete_pod(&self, job: &MapReduceJob, deletion: &Deletion) -> Result<()> {
        let pod = &deletion.pod;
        let mut params = only_with_uid(&pod.uid, DeleteParams::default());
        let mut grace_period = GRACE_PERIOD;
        if let Some(seconds) = deletion.notice.seconds() {
            params = params.grace_period(seconds);
            grace_period = SignedDuration::from_secs(seconds.into());
        }
        self.cluster
            .delete::<Pod>(job.stored_namespace(), &pod.name, &params)
            .await?;
        // So that the next pass does not delete it again.
        self.indexes.pods.change(job.stored_uid(), &pod.uid, |pod| {
            pod.grace_ends = Some(Timestamp::now() + grace_period);
            pod.node_lost = false;
        });
        Ok(())
    }

    async fn delete_service(&self, job: &MapReduceJob, service: &ServiceView) -> Result<()> {
        let namespace = job.stored_namespace();
        // The Service is all that tells the Secret's name, so it goes last.
        let secret = service.epoch_name();
        self.cluster
            .delete::<Secret>(namespace, &secret, &DeleteParams::default())
            .await?;
        let params = only_with_uid(&service.uid, DeleteParams::default());
        self.cluster
            .delete::<Service>(namespace, &service.name, &params)
            .await?;
        self.indexes.services.remove(job.stored_uid(), &service.uid);
        Ok(())
    }

    /// Adds or removes our finalizer, unless the job has changed since `version`.
    pub async fn set_finalizer(
        &self,
        job: &impl ResourceExt,
        wanted: bool,
        version: Option<String>,
    ) -> Result<()> {
        // The API server takes no new finalizer on a deleted object.
        let is_too_late = wanted && job.meta().deletion_timestamp.is_some();
        if has_finalizer(job, FINALIZER) == wanted || is_too_late {
            return Ok(());
        }
        let mut finalizers = job.finalizers().to_vec();
        if wanted {
            finalizers.push(FINALIZER.into());
        } else {
            finalizers.retain(|finalizer| finalizer != FINALIZER);
        }
        let patch = json!({"metadata": {"finalizers": finalizers, "resourceVersion": version}});
        self.cluster
            .patch::<MapReduceJob>(job.stored_namespace(), &job.name_any(), patch)
            .await
    }
}

/// A refusal is the job's to report. Any other error is the operator's to retry.
fn as_refusal(error: &anyhow::Error) -> Option<Cause> {
    let Some(kube::Error::Api(status)) = error.downcast_ref() else {
        return None;
    };
    // A cluster that is out of Service addresses calls the Service invalid.
    let lacks_address = status.message.contains("failed to allocate");
    let reason = match status.code {
        400 | 413 | 422 if !lacks_address => INVALID_SPEC,
        403 if status.message.contains("exceeded quota") => WAITING_FOR_QUOTA,
        403 | 404 => CREATE_REFUSED,
        _ => return None,
    };
    // A pod's name changes from try to try, and would make each refusal look like news.
    let message = match status.message.split_once(" is forbidden: ") {
        Some((_pod, why)) => why,
        None => &status.message,
    };
    let message: String = message.chars().take(REFUSAL_LENGTH).collect();
    Some(Cause::new(reason, message))
}

/// Spares an object that has taken over the name.
fn only_with_uid(uid: &str, params: DeleteParams) -> DeleteParams {
    params.preconditions(Preconditions {
        uid: Some(uid.into()),
        resource_version: None,
    })
}
