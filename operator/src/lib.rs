//! The operator: resources become pods, and pods and progress become status. It never touches
//! users' data or credentials.
//!
//! There are two controllers, in `job` and `cron`. Each has a pure function `decide` that holds all
//! of its policy, and a thin layer around it that reads from and writes to the API server.

mod cluster;
mod config;
mod cron;
mod job;
mod metrics;
mod preflight;
mod reason;
mod runtime;

use anyhow::{Context, Result, bail};
use kube::Client;
use kube_lease_manager::LeaseManagerBuilder;
use mapreduce_protocol::tls::Authority;
use std::sync::Arc;
use std::time::Duration;

use cluster::Cluster;
pub use config::{Config, PodSettings};
pub use cron::{check_schedule, spec_at};
use metrics::Metrics;
pub use reason::INVALID_SPEC;

/// How long a leader that stops renewing its lease keeps it.
const LEASE_SECONDS: u64 = 15;
/// How long before its end a lease is renewed.
const LEASE_GRACE_SECONDS: u64 = 5;
/// How long a replica that ends waits for its lease to be released.
const RELEASE_TIME: Duration = Duration::from_secs(5);

/// Serves probes and metrics, waits to be the leader, and then reconciles until `stop`.
pub async fn run(config: Config, stop: impl Future<Output = ()>) -> Result<()> {
    let client = Client::try_default().await?;
    let authority = Authority::load(&config.ca)
        .context("the CA's Secret must hold a certificate in tls.crt and its key in tls.key")?;
    let metrics = Arc::new(Metrics::new());
    let cluster = Cluster::new(client.clone(), config.namespace.clone(), metrics.clone());
    preflight::check(&cluster, &config).await?;
    metrics::serve(&config.listen, metrics.clone()).await?;

    let lease = LeaseManagerBuilder::new(client.clone(), &config.lease)
        .with_namespace(client.default_namespace())
        .with_identity(&config.identity)
        .with_duration(LEASE_SECONDS)
        .with_grace(LEASE_GRACE_SECONDS)
        .build()
        .await?;
    let (mut is_leader, renewal) = lease.watch().await;
    let lead = async {
        is_leader.wait_for(|is_leader| *is_leader).await?;
        tracing::info!("this replica leads");
        metrics.become_leader();
        tokio::select! {
            ended = job::run(cluster.clone(), config.pods, authority) => ended?,
            () = cron::run(cluster.clone()) => {}
            _ = is_leader.wait_for(|is_leader| !*is_leader) => {}
        }
        // A restart begins with fresh caches.
        bail!("this replica no longer leads")
    };
    let result = tokio::select! {
        result = lead => result,
        () = stop => Ok(()),
    };
    // Dropping the receiver releases the lease, so the standby need not wait for it to lapse.
    drop(is_leader);
    let _ = tokio::time::timeout(RELEASE_TIME, renewal).await;
    result
}
