//! Refuses, at the start and by name, a cluster in which the operator could not work.
//!
//! Without this, a missing right would only fail a watch again and again, under an operator that
//! looks healthy.

use anyhow::{Context, Result, bail, ensure};
use k8s_openapi::api::authorization::v1::SelfSubjectAccessReview;
use kube::api::{ListParams, PostParams};
use kube::{Api, Client};
use mapreduce_crds::{CronMapReduceJob, MapReduceJob};
use serde_json::json;
use std::time::Duration;

use crate::cluster::{Cluster, Namespaced};
use crate::config::Config;

/// The oldest Kubernetes is 1.30, as in the chart's `kubeVersion`.
const OLDEST_MINOR_VERSION: u32 = 30;
const TIME_LIMIT: Duration = Duration::from_secs(15);

/// The API group, the resource and the verbs of each right without which no job can run.
const RIGHTS: [(&str, &str, &[&str]); 7] = [
    (
        "mapreduce.dev",
        "mapreducejobs",
        &["list", "watch", "patch"],
    ),
    ("mapreduce.dev", "mapreducejobs/status", &["update"]),
    ("mapreduce.dev", "cronmapreducejobs", &["list", "watch"]),
    ("mapreduce.dev", "cronmapreducejobs/status", &["update"]),
    ("", "pods", &["list", "watch", "create", "delete"]),
    ("", "services", &["list", "watch", "create", "delete"]),
    ("", "secrets", &["create", "delete"]),
];

pub async fn check(cluster: &Cluster, config: &Config) -> Result<()> {
    let checks = async {
        check_version(&cluster.client).await?;
        check_rights(&cluster.client, config.namespace.as_deref()).await?;
        check_definition::<MapReduceJob>(cluster).await?;
        check_definition::<CronMapReduceJob>(cluster).await
    };
    match tokio::time::timeout(TIME_LIMIT, checks).await {
        Ok(result) => result,
        Err(_) => bail!(
            "the API server did not answer within {} s",
            TIME_LIMIT.as_secs()
        ),
    }
}

async fn check_version(client: &Client) -> Result<()> {
    let version = client
        .apiserver_version()
        .await
        .context("cannot reach the API server")?;
    // Some providers add a plus sign.
    let minor = version.minor.trim_end_matches('+').parse::<u32>();
    let is_too_old = version.major == "1" && minor.is_ok_and(|minor| minor < OLDEST_MINOR_VERSION);
    ensure!(
        !is_too_old,
        "the cluster runs Kubernetes {}, and the operator needs 1.{OLDEST_MINOR_VERSION} or later",
        version.git_version
    );
    Ok(())
}

/// `namespace` is none for all namespaces.
async fn check_rights(client: &Client, namespace: Option<&str>) -> Result<()> {
    let reviews = Api::<SelfSubjectAccessReview>::all(client.clone());
    let mut missing = Vec::new();
    for (group, path, verbs) in RIGHTS {
        let (resource, subresource) = path.split_once('/').unwrap_or((path, ""));
        for verb in verbs {
            let question = serde_json::from_value(json!({"spec": {"resourceAttributes": {
                "namespace": namespace,
                "group": group,
                "resource": resource,
                "subresource": subresource,
                "verb": verb,
            }}}))?;
            let answer = reviews.create(&PostParams::default(), &question).await?;
            if !answer.status.is_some_and(|status| status.allowed) {
                missing.push(format!("{verb} {path}"));
            }
        }
    }
    ensure!(
        missing.is_empty(),
        "the operator's service account lacks these rights, which the chart's roles give: {}",
        missing.join(", ")
    );
    Ok(())
}

async fn check_definition<K: Namespaced>(cluster: &Cluster) -> Result<()> {
    let listed = cluster
        .watched::<K>()
        .list_metadata(&ListParams::default().limit(1))
        .await;
    listed.with_context(|| {
        format!(
            "cannot list {}s; install the CRDs with the chart, or: \
             mapreduce generate crds | kubectl apply -f -",
            K::kind(&())
        )
    })?;
    Ok(())
}
