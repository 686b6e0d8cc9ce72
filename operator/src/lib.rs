//! The operator: resources become pods, and pods and progress become status. It never touches users' data or credentials.

mod cron;
mod job;
mod metrics;

use anyhow::{Context, Result, bail};
use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::api::{ListParams, Patch, PatchParams, PostParams};
use kube::{Api, Client, Resource, ResourceExt};
use kube_lease_manager::LeaseManagerBuilder;
use mapreduce_crds::MapReduceJob;
use mapreduce_protocol::tls::Authority;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::json;
use std::{fmt::Debug, path::PathBuf, sync::Arc, time::Duration};

pub use cron::check_schedule;

/// The reason of a job that failed because its spec is wrong.
pub const INVALID_SPEC: &str = "InvalidSpec";

/// The client has no timeout of its own, and one lost reply must not stall a job for ever.
const RECONCILE_TIME: Duration = Duration::from_secs(120);
const LEASE_SECONDS: u64 = 15;

/// The image that holds this release, and how to pull it.
#[derive(Clone, Debug, Default)]
pub struct Images {
    /// Masters run it, and so do workers whose job names no other.
    pub engine: String,
    /// Its pull policy.
    pub pull_policy: Option<String>,
    /// Secrets to pull it with. They must exist in each job's namespace.
    pub pull_secrets: Vec<String>,
}

/// How the operator is set up.
pub struct Config {
    /// The image of jobs' pods.
    pub images: Images,
    /// The one namespace to serve, if not all.
    pub namespace: Option<String>,
    /// The Lease in the operator's own namespace that decides which replica works.
    pub lease: String,
    /// A folder with the CA that masters trust for progress.
    pub ca: PathBuf,
    /// This replica's name.
    pub identity: String,
    /// The address for probes and metrics.
    pub listen: String,
}

/// What both controllers use.
struct Shared {
    client: Client,
    config: Config,
    metrics: metrics::Metrics,
}

impl Shared {
    /// All of a kind that this operator serves.
    fn watched<K: Resource<Scope = NamespaceResourceScope, DynamicType = ()>>(&self) -> Api<K> {
        self.config.namespace.as_ref().map_or_else(
            || Api::all(self.client.clone()),
            |namespace| Api::namespaced(self.client.clone(), namespace),
        )
    }

    /// A kind in the namespace of `owner`.
    fn beside<K: Resource<Scope = NamespaceResourceScope, DynamicType = ()>>(
        &self,
        owner: &impl ResourceExt,
    ) -> Api<K> {
        Api::namespaced(self.client.clone(), &owner.namespace().unwrap_or_default())
    }

    /// Replaces a status, unless the resource has changed since it was read. Returns its new version.
    async fn write_status<K>(&self, resource: &K) -> Result<Option<String>>
    where
        K: Resource<Scope = NamespaceResourceScope, DynamicType = ()>
            + Clone
            + Debug
            + Serialize
            + DeserializeOwned,
    {
        let mut value = serde_json::to_value(resource)?;
        value["spec"].take();
        mapreduce_crds::prune_nulls(&mut value);
        let request = kube::core::Request::new(self.beside::<K>(resource).resource_url());
        let request = request.replace_subresource(
            "status",
            &resource.name_any(),
            &PostParams::default(),
            serde_json::to_vec(&value)?,
        )?;
        self.metrics.count_write();
        Ok(self
            .client
            .request::<kube::core::PartialObjectMeta<K>>(request)
            .await?
            .resource_version())
    }

    /// Merges into a resource, whether or not it can be parsed.
    async fn merge<K>(
        &self,
        owner: &impl ResourceExt,
        name: &str,
        status: bool,
        mut patch: serde_json::Value,
    ) -> Result<()>
    where
        K: Resource<Scope = NamespaceResourceScope, DynamicType = ()>,
    {
        let (request, params) = (
            kube::core::Request::new(self.beside::<K>(owner).resource_url()),
            PatchParams::default(),
        );
        if status {
            mapreduce_crds::prune_nulls(&mut patch);
        }
        let patch = Patch::Merge(if status {
            json!({"status": patch})
        } else {
            patch
        });
        self.metrics.count_write();
        let request = if status {
            request.patch_subresource("status", name, &params, &patch)
        } else {
            request.patch(name, &params, &patch)
        };
        Ok(tolerating(404, self.client.request_text(request?).await).map(drop)?)
    }
}

/// Takes one status code for an answer rather than an error.
fn tolerating<T>(code: u16, result: kube::Result<T>) -> kube::Result<Option<T>> {
    match result {
        Err(kube::Error::Api(status)) if status.code == code => Ok(None),
        other => other.map(Some),
    }
}

/// A failed reconcile, as the controller runtime wants it.
#[derive(Debug, thiserror::Error)]
#[error("{0:#}")]
struct Error(anyhow::Error);

impl Error {
    /// Logs and counts it, and says when to try again. A conflict only means that the cache was behind.
    fn retry(&self, shared: &Shared, name: String) -> kube::runtime::controller::Action {
        let conflict = matches!(self.0.downcast_ref(), Some(kube::Error::Api(status)) if status.code == 409 || status.code == 404);
        if !conflict {
            tracing::warn!(resource = name, error = %self, "a reconcile failed");
            shared.metrics.count_error();
        }
        kube::runtime::controller::Action::requeue(Duration::from_secs(if conflict {
            1
        } else {
            5
        }))
    }
}

/// Serves probes and metrics, waits to be the leader, and then reconciles until `stop`.
pub async fn run(config: Config, stop: impl Future<Output = ()>) -> Result<()> {
    let (client, authority) = (Client::try_default().await?, Authority::load(&config.ca)?);
    let shared = Arc::new(Shared {
        client: client.clone(),
        config,
        metrics: metrics::Metrics::new(),
    });
    let listed = shared
        .watched::<MapReduceJob>()
        .list_metadata(&ListParams::default().limit(1))
        .await;
    listed.context(
        "cannot list MapReduceJobs; install the CRDs with the chart, or: mapreduce generate crds | kubectl apply -f -",
    )?;
    metrics::serve(shared.clone()).await?;

    let lease = LeaseManagerBuilder::new(client.clone(), &shared.config.lease)
        .with_namespace(client.default_namespace());
    let lease = lease
        .with_identity(&shared.config.identity)
        .with_duration(LEASE_SECONDS)
        .with_grace(LEASE_SECONDS / 3);
    let (mut leading, keeper) = lease.build().await?.watch().await;
    let lead = async {
        leading.wait_for(|leading| *leading).await?;
        tracing::info!("this replica leads");
        shared.metrics.lead();
        tokio::select! {
            ended = job::run(shared.clone(), authority) => ended?,
            () = cron::run(shared.clone()) => {}
            _ = leading.wait_for(|leading| !*leading) => {}
        }
        // A restart begins with fresh caches.
        bail!("this replica no longer leads")
    };
    let result = tokio::select! {
        result = lead => result,
        () = stop => Ok(()),
    };
    // Dropping the receiver releases the lease, so the standby need not wait for it to lapse.
    drop(leading);
    let _ = tokio::time::timeout(Duration::from_secs(5), keeper).await;
    result
}

/// A reconcile's own errors are logged where they are retried.
fn log_watch_error<T>(
    result: &Result<T, kube::runtime::controller::Error<Error, kube::runtime::watcher::Error>>,
) {
    if let Err(kube::runtime::controller::Error::QueueError(error)) = result {
        tracing::warn!(%error, "a watch failed");
    }
}

/// With no `blockOwnerDeletion`, which some clusters let only those set who may update the owner's finalizers.
fn owned_by(owner: &impl Resource<DynamicType = ()>) -> Option<Vec<OwnerReference>> {
    owner.controller_owner_ref(&()).map(|owner| {
        vec![OwnerReference {
            block_owner_deletion: None,
            ..owner
        }]
    })
}
