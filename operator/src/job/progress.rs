//! Follows a master's reports. Without them a job only lacks live figures.

use mapreduce_job::Progress;
use mapreduce_protocol::transport::{OBSERVER_PORT, Transport};
use mapreduce_protocol::{Empty, observer_client::ObserverClient};
use std::net::SocketAddr;
use std::time::Duration;
use tokio::{sync::watch, task::JoinHandle};

const PERIOD: Duration = Duration::from_millis(500);

pub(super) struct Follower {
    pub ip: String,
    latest: watch::Receiver<Option<Progress>>,
    task: JoinHandle<()>,
}

impl Follower {
    /// `name` is in the master's certificate. `changed` is called for each new report.
    pub fn start(transport: Transport, ip: String, name: String, changed: impl Fn() + Send + Sync + 'static) -> Self {
        let ((reports, latest), address) = (watch::channel(None), ip.clone());
        let task = tokio::spawn(async move {
            let follow = async || {
                let channel =
                    transport.dial_named(&SocketAddr::new(address.parse()?, OBSERVER_PORT).to_string(), &name)?;
                let mut stream = ObserverClient::new(channel).watch(Empty {}).await?.into_inner();
                while let Some(report) = stream.message().await? {
                    reports.send_replace(Some(serde_json::from_str(&report.progress)?));
                    changed();
                }
                anyhow::Ok(())
            };
            for tries in 1u32.. {
                if let Err(error) = follow().await {
                    tracing::debug!(address, error = format!("{error:#}"), "no progress from a master");
                }
                tokio::time::sleep(PERIOD * tries.min(20)).await;
            }
        });
        Self { ip, latest, task }
    }

    pub fn latest(&self) -> Option<Progress> {
        self.latest.borrow().clone()
    }
}

impl Drop for Follower {
    fn drop(&mut self) {
        self.task.abort();
    }
}
