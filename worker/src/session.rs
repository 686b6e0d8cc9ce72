//! The conversation with the master, taken up again whenever it breaks.

use anyhow::{Context, Result, bail};
use mapreduce_protocol::transport::{HEARTBEAT, MESSAGE_BYTES, SILENCE};
use mapreduce_protocol::{
    FromWorker, from_worker, master_client::MasterClient, to_worker::Message,
};
use std::{sync::Arc, time::Duration};
use tokio::time::{Instant, MissedTickBehavior, timeout};
use tokio_stream::wrappers::UnboundedReceiverStream;

use crate::state::Worker;

/// Returns when a master sends the worker away. Whoever started the worker ends it otherwise.
pub(crate) async fn serve_masters(worker: &Arc<Worker>) -> Result<()> {
    let mut failures = 0;
    loop {
        let Err(error) = converse(worker, &mut failures).await else {
            return Ok(());
        };
        worker.state().master = None;
        failures += 1;
        if failures == 1 || failures % 200 == 0 {
            tracing::info!(error = format!("{error:#}"), "waiting for the master");
        }
        tokio::time::sleep(Duration::from_millis(if failures < 200 { 50 } else { 500 })).await;
    }
}

async fn converse(worker: &Arc<Worker>, failures: &mut u64) -> Result<()> {
    let mut client = MasterClient::new(worker.config.transport.dial(&worker.config.master)?)
        .max_decoding_message_size(MESSAGE_BYTES);
    let (sender, outgoing) = tokio::sync::mpsc::unbounded_channel();
    sender.send(FromWorker {
        message: Some(from_worker::Message::Hello(worker.config.hello.clone())),
    })?;
    let mut incoming = timeout(
        SILENCE,
        client.session(UnboundedReceiverStream::new(outgoing)),
    )
    .await??
    .into_inner();
    worker.state().master = Some(sender);
    *failures = 0;
    let mut beats = tokio::time::interval_at(Instant::now() + HEARTBEAT / 4, HEARTBEAT / 2);
    beats.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let mut heard = Instant::now();
    loop {
        let message = tokio::select! {
            biased;
            message = incoming.message() => message?.context("the master closed the session")?.message,
            _ = beats.tick() => {
                if heard.elapsed() > SILENCE {
                    bail!("the master is silent");
                }
                worker.state().heartbeat();
                continue;
            }
        };
        heard = Instant::now();
        match message {
            Some(Message::Job(job)) => worker.set_job(job)?,
            Some(Message::Batch(batch)) => worker.begin(batch),
            Some(Message::Run(task)) => worker.start(task),
            Some(Message::Cancel(attempt)) => worker.cancel(attempt),
            Some(Message::MapLog(more)) => worker.state().current.iter().for_each(|current| {
                current
                    .log
                    .send_modify(|log| log.extend_from_slice(&more.outputs))
            }),
            Some(Message::Peers(peers)) => worker.state().peers = peers.workers,
            Some(Message::Shutdown(_)) => return Ok(()),
            Some(Message::Ping(_)) | None => {}
        }
    }
}
