//! Runs the master to its end, and meanwhile tends the workers, the display and the signals.

use anyhow::Context;
use mapreduce_job::Failure;
use mapreduce_master::{Config, End, Handle, Master, page::PageServer};
use mapreduce_protocol::transport::Transport;
use mapreduce_storage::Environment;
use std::time::Duration;
use tokio::{net::TcpListener, sync::oneshot};

use super::workers::Workers;
use crate::display::{self, ProgressDisplay};
use crate::runtime;

/// How long an interrupted master may take to let go of its output.
const GRACE_PERIOD: Duration = Duration::from_secs(10);
const INTERRUPTED: &str = "it was interrupted";

pub(super) struct Supervisor<'a> {
    pub workers: &'a Workers,
    pub display: &'a mut ProgressDisplay,
    /// The status page is served if this is set.
    pub page_title: Option<&'a str>,
    pub deadline_seconds: Option<u32>,
}

pub(super) struct EndedRun {
    pub end: End,
    pub master: Handle,
    /// Whether Ctrl-C or SIGTERM came.
    pub by_signal: bool,
}

impl Supervisor<'_> {
    pub async fn run(self, config: Config, environment: Environment) -> anyhow::Result<EndedRun> {
        let stop = runtime::stop_signal()?;
        let address = self.workers.scratch.master_socket();
        let master = Master::listen(config, environment, &Transport::Unix, &address)?;
        let handle = master.handle();
        let mut page = None;
        if let Some(title) = self.page_title {
            let listener = TcpListener::bind("127.0.0.1:0").await?;
            display::announce_page(listener.local_addr()?);
            page = Some(PageServer::start(listener, &handle.view, title));
        }
        // The master gets a plain thread, since the runtime would wait for a blocking task that
        // outlasts the grace period.
        let (send_end, master_end) = oneshot::channel();
        std::thread::spawn(move || send_end.send(master.run()));

        let mut by_signal = false;
        let grace_period_over = async {
            stop.await;
            by_signal = true;
            handle.interrupt(INTERRUPTED);
            tokio::time::sleep(GRACE_PERIOD).await;
        };
        let end = tokio::select! {
            end = master_end => end.context("the master crashed")?,
            () = grace_period_over => End::Interrupted(INTERRUPTED.into()),
            never = enforce_deadline(self.deadline_seconds, &handle) => never,
            never = self.workers.keep_running(&handle) => never,
            never = self.display.follow(handle.progress()) => never,
        };
        handle.view.end(&end);
        if let Some(page) = page {
            page.finish().await;
        }
        Ok(EndedRun {
            end,
            master: handle,
            by_signal,
        })
    }
}

/// Fails the job at its deadline, if it has one. It never returns.
async fn enforce_deadline<T>(seconds: Option<u32>, master: &Handle) -> T {
    if let Some(seconds) = seconds {
        tokio::time::sleep(Duration::from_secs(seconds.into())).await;
        master.fail(Failure::new(
            "the job ran longer than activeDeadlineSeconds",
        ));
    }
    std::future::pending().await
}
