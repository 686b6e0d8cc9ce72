//! The API server, as both controllers use it. Every write is counted here.

use anyhow::{Context, Result};
use axum::http::StatusCode;
use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::api::{DeleteParams, Patch, PatchParams, PostParams};
use kube::core::{PartialObjectMeta, Request};
use kube::{Api, Client, Resource, ResourceExt};
use mapreduce_crds::prune_nulls;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use std::fmt::Debug;
use std::sync::Arc;

use crate::metrics::Metrics;

/// A kind whose objects live in namespaces.
pub trait Namespaced:
    Resource<Scope = NamespaceResourceScope, DynamicType = ()> + Clone + Debug + DeserializeOwned
{
}

impl<K> Namespaced for K where
    K: Resource<Scope = NamespaceResourceScope, DynamicType = ()>
        + Clone
        + Debug
        + DeserializeOwned
{
}

/// What every object has that came from the API server.
pub trait Stored: ResourceExt {
    fn stored_uid(&self) -> &str {
        self.meta()
            .uid
            .as_deref()
            .expect("the API server sets a UID")
    }

    fn stored_namespace(&self) -> &str {
        self.meta()
            .namespace
            .as_deref()
            .expect("the API server sets a namespace")
    }
}

impl<K: ResourceExt> Stored for K {}

#[derive(Clone)]
pub struct Cluster {
    pub client: Client,
    pub metrics: Arc<Metrics>,
    /// The one namespace that the operator serves, if not all.
    namespace: Option<String>,
}

impl Cluster {
    pub fn new(client: Client, namespace: Option<String>, metrics: Arc<Metrics>) -> Self {
        Self {
            client,
            metrics,
            namespace,
        }
    }

    /// All objects of a kind that this operator serves.
    pub fn watched<K: Namespaced>(&self) -> Api<K> {
        match &self.namespace {
            Some(namespace) => self.within(namespace),
            None => Api::all(self.client.clone()),
        }
    }

    pub fn within<K: Namespaced>(&self, namespace: &str) -> Api<K> {
        Api::namespaced(self.client.clone(), namespace)
    }

    /// For requests whose reply is not parsed, so that they work on an object that cannot be.
    fn request<K: Namespaced>(&self, namespace: &str) -> Request {
        Request::new(self.within::<K>(namespace).resource_url())
    }

    /// Returns the stored object, or none if its name is taken.
    pub async fn create<K>(&self, namespace: &str, object: &K) -> kube::Result<Option<K>>
    where
        K: Namespaced + Serialize,
    {
        self.metrics.count_write();
        let created = self
            .within(namespace)
            .create(&PostParams::default(), object)
            .await;
        tolerating(StatusCode::CONFLICT, created)
    }

    /// Returns the stored object, also if an earlier pass has created it.
    pub async fn create_or_adopt<K>(&self, namespace: &str, object: &K) -> Result<K>
    where
        K: Namespaced + Serialize,
    {
        if let Some(created) = self.create(namespace, object).await? {
            return Ok(created);
        }
        let name = object.name_any();
        let existing = self.within(namespace).get_opt(&name).await?;
        existing.with_context(|| format!("{name} is just going"))
    }

    /// Succeeds also if the object is gone, or its name is another object's by now.
    pub async fn delete<K: Namespaced>(
        &self,
        namespace: &str,
        name: &str,
        params: &DeleteParams,
    ) -> Result<()> {
        let request = self.request::<K>(namespace).delete(name, params)?;
        self.metrics.count_write();
        let reply = self.client.request_text(request).await;
        tolerating(
            StatusCode::CONFLICT,
            tolerating(StatusCode::NOT_FOUND, reply),
        )?;
        Ok(())
    }

    /// Replaces a status, unless the resource has changed since it was read. Returns the
    /// resource's new version.
    pub async fn write_status<K>(&self, resource: &K) -> Result<Option<String>>
    where
        K: Namespaced + Serialize,
    {
        let mut body = serde_json::to_value(resource)?;
        // The API server ignores the spec here, and it can be large.
        body["spec"] = Value::Null;
        prune_nulls(&mut body);
        let request = self
            .request::<K>(resource.stored_namespace())
            .replace_subresource(
                "status",
                &resource.name_any(),
                &PostParams::default(),
                serde_json::to_vec(&body)?,
            )?;
        self.metrics.count_write();
        let written: PartialObjectMeta<K> = self.client.request(request).await?;
        Ok(written.resource_version())
    }

    /// Applies a JSON merge patch to an object, if it still exists.
    pub async fn patch<K: Namespaced>(
        &self,
        namespace: &str,
        name: &str,
        patch: Value,
    ) -> Result<()> {
        let request = self.request::<K>(namespace);
        let request = request.patch(name, &PatchParams::default(), &Patch::Merge(patch))?;
        self.write_unless_gone(request).await
    }

    /// Sets the fields that `status` has, if the object still exists.
    pub async fn patch_status<K: Namespaced>(
        &self,
        namespace: &str,
        name: &str,
        mut status: Value,
    ) -> Result<()> {
        prune_nulls(&mut status);
        let patch = Patch::Merge(json!({"status": status}));
        let request = self.request::<K>(namespace);
        let request = request.patch_subresource("status", name, &PatchParams::default(), &patch)?;
        self.write_unless_gone(request).await
    }

    async fn write_unless_gone(&self, request: axum::http::Request<Vec<u8>>) -> Result<()> {
        self.metrics.count_write();
        tolerating(
            StatusCode::NOT_FOUND,
            self.client.request_text(request).await,
        )?;
        Ok(())
    }
}

/// Takes one status code for an answer rather than an error.
fn tolerating<T>(code: StatusCode, result: kube::Result<T>) -> kube::Result<Option<T>> {
    match result {
        Ok(reply) => Ok(Some(reply)),
        Err(kube::Error::Api(status)) if code == status.code => Ok(None),
        Err(error) => Err(error),
    }
}

/// The owner references of an object that is deleted with `owner`.
pub fn owned_by(owner: &impl Resource<DynamicType = ()>) -> Option<Vec<OwnerReference>> {
    let mut reference = owner.controller_owner_ref(&())?;
    // Some clusters let only those set this who may update the owner's finalizers.
    reference.block_owner_deletion = None;
    Some(vec![reference])
}
