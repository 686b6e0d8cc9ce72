//! Follows a master's reports. Without them a job only lacks live figures.

use mapreduce_job::Progress;
use mapreduce_protocol::transport::{OBSERVER_PORT, Transport};
use mapreduce_protocol::{Empty, observer_client::ObserverClient};
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

const PERIOD: Duration = Duration::from_millis(500);

pub(super) struct Follower {
    pub ip: IpAddr,
    latest: watch::Receiver<Option<Progress>>,
    _task: AbortOnDropHandle<()>,
}

impl Follower {
    /// `name` is in the master's certificate. `changed` is called for each new report.
    pub fn start(
        transport: Transport,
        ip: IpAddr,
        name: String,
        changed: impl Fn() + Send + Sync + 'static,
    ) -> Self {
        let ((reports, latest), address) = (
            watch::channel(None),
            SocketAddr::new(ip, OBSERVER_PORT).to_string(),
        );
        let task = tokio::spawn(async move {
            let follow = async || {
                let channel = transport.dial_named(&address, &name)?;
                let mut stream = ObserverClient::new(channel)
                    .watch(Empty {})
                    .await?
                    .into_inner();
                while let Some(report) = stream.message().await? {
                    reports.send_replace(Some(serde_json::from_str(&report.progress)?));
                    changed();
                }
                anyhow::Ok(())
            };
            for tries in 1u32.. {
                if let Err(error) = follow().await {
                    tracing::debug!(
                        address,
                        error = format!("{error:#}"),
                        "no progress from a master"
                    );
                }
                tokio::time::sleep(PERIOD * tries.min(20)).await;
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
