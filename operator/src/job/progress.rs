//! Follows a master's reports. Without them a job only lacks live figures.

use anyhow::Result;
use mapreduce_job::Progress;
use mapreduce_protocol::grpc::{Empty, observer_client::ObserverClient};
use mapreduce_protocol::transport::{OBSERVER_PORT, Transport};
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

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
