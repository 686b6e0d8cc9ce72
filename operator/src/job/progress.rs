//! Talks to a master. Without that a job lacks live figures, and keeps to its `replicas`.

use anyhow::Result;
use mapreduce_job::Progress;
use mapreduce_protocol::grpc::{self, Empty, observer_client::ObserverClient};
use mapreduce_protocol::transport::{OBSERVER_PORT, Transport};
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use super::decide::WorkerFailure;

/// Each try to reach a master waits this much longer than the one before.
const RETRY_STEP: Duration = Duration::from_millis(500);
const LONGEST_RETRY: Duration = Duration::from_secs(10);

/// Stays connected to one master until it is dropped.
pub struct Follower {
    pub ip: IpAddr,
    latest: watch::Receiver<Option<Progress>>,
    _task: AbortOnDropHandle<()>,
}

impl Follower {
    /// `name` is the one in the master's certificate.
    pub fn start(
        transport: Transport,
        ip: IpAddr,
        name: String,
        on_report: impl Fn() + Send + Sync + 'static,
    ) -> Self {
        let (sender, latest) = watch::channel(None);
        let publish = move |progress| {
            sender.send_replace(Some(progress));
            on_report();
        };
        let address = SocketAddr::new(ip, OBSERVER_PORT).to_string();
        let task = tokio::spawn(async move {
            for tries in 1u32.. {
                if let Err(error) = read_reports(&transport, &address, &name, &publish).await {
                    let error = format!("{error:#}");
                    tracing::debug!(address, error, "no progress from a master");
                }
                tokio::time::sleep(LONGEST_RETRY.min(RETRY_STEP * tries)).await;
            }
        });
        Self {
            ip,
            latest,
            _task: AbortOnDropHandle::new(task),
        }
    }

    pub fn latest(&self) -> Option<Progress> {
        self.latest.borrow().clone()
    }
}

/// Tells a master of a failed worker, in the background and only once.
pub fn report_failure(transport: Transport, ip: IpAddr, name: String, failure: &WorkerFailure) {
    let address = SocketAddr::new(ip, OBSERVER_PORT).to_string();
    let failure = grpc::WorkerFailure {
        worker: failure.worker.clone(),
        cause: failure.cause.clone(),
    };
    let call = async move {
        let mut client = ObserverClient::new(transport.dial_named(&address, &name)?);
        tokio::time::timeout(LONGEST_RETRY, client.report_failure(failure)).await??;
        anyhow::Ok(())
    };
    tokio::spawn(async move {
        if let Err(error) = call.await {
            let error = format!("{error:#}");
            tracing::debug!(%ip, error, "a master has not heard of a failed worker");
        }
    });
}

async fn read_reports(
    transport: &Transport,
    address: &str,
    name: &str,
    publish: &impl Fn(Progress),
) -> Result<()> {
    let mut client = ObserverClient::new(transport.dial_named(address, name)?);
    let mut reports = client.watch(Empty {}).await?.into_inner();
    while let Some(report) = reports.message().await? {
        publish(serde_json::from_str(&report.progress)?);
    }
    Ok(())
}
