//! The conversation with the master, taken up again whenever it breaks.

use anyhow::{Context, Result, ensure};
use mapreduce_protocol::grpc::{Envelope, master_client::MasterClient};
use mapreduce_protocol::transport::{HEARTBEAT, MESSAGE_BYTES, SILENCE};
use mapreduce_protocol::{FromWorker, Hello, ToWorker};
use std::{sync::Arc, time::Duration};
use tokio::time::{Instant, MissedTickBehavior, timeout};
use tokio_stream::{StreamExt, wrappers::UnboundedReceiverStream};
use tonic::Streaming;

use crate::{attempt, state::Worker, store};

/// A master is mostly back soon, so this many tries follow each other quickly.
const QUICK_TRIES: u64 = 200;
const QUICK_RETRY: Duration = Duration::from_millis(50);
const SLOW_RETRY: Duration = Duration::from_millis(500);
/// The log tells of the first failure in a row, and then of one in so many.
const FAILURES_PER_LOG_LINE: u64 = 200;

/// Returns when a master sends the worker away. Otherwise whoever started the worker ends it.
pub(crate) async fn serve_masters(worker: &Arc<Worker>) -> Result<()> {
    let mut hello = worker.config.hello.clone();
    hello.has_crashed = worker.scratch.follows_crash;
    let mut failures = 0;
    loop {
        let error = match connect(worker, &hello).await {
            Ok(incoming) => {
                hello.has_crashed = false;
                failures = 0;
                match converse(worker, incoming).await {
                    Ok(()) => return Ok(()),
                    Err(error) => error,
                }
            }
            Err(error) => error,
        };
        worker.state().master = None;
        failures += 1;
        if failures == 1 || failures % FAILURES_PER_LOG_LINE == 0 {
            tracing::info!(error = format!("{error:#}"), "waiting for the master");
        }
        let pause = if failures < QUICK_TRIES {
            QUICK_RETRY
        } else {
            SLOW_RETRY
        };
        tokio::time::sleep(pause).await;
    }
}

/// Opens a session, and returns the master's messages.
async fn connect(worker: &Worker, hello: &Hello) -> Result<Streaming<Envelope>> {
    let config = &worker.config;
    let channel = config.transport.dial(&config.master)?;
    let mut client = MasterClient::new(channel).max_decoding_message_size(MESSAGE_BYTES);
    let (sender, outgoing) = tokio::sync::mpsc::unbounded_channel();
    sender.send(FromWorker::Hello(hello.clone()))?;
    let outgoing = UnboundedReceiverStream::new(outgoing).map(|message| Envelope::new(&message));
    let response = timeout(SILENCE, client.session(outgoing)).await??;
    let mut state = worker.state();
    state.master = Some(sender);
    state.tell_of_drain();
    Ok(response.into_inner())
}

/// Obeys the master and sends heartbeats, until the master says to shut down or the session breaks.
async fn converse(worker: &Arc<Worker>, mut incoming: Streaming<Envelope>) -> Result<()> {
    let mut heartbeats = tokio::time::interval_at(Instant::now() + HEARTBEAT / 4, HEARTBEAT / 2);
    heartbeats.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let mut last_heard = Instant::now();
    loop {
        let envelope = tokio::select! {
            // Messages come first, so that a worker that was frozen does not blame the master.
            biased;
            envelope = incoming.message() => envelope?.context("the master closed the session")?,
            _ = heartbeats.tick() => {
                ensure!(last_heard.elapsed() <= SILENCE, "the master is silent");
                worker.state().send_heartbeat();
                continue;
            }
        };
        last_heard = Instant::now();
        match envelope.open()? {
            ToWorker::Job(job) => worker.set_job(job)?,
            ToWorker::Batch(batch) => worker.begin_batch(*batch),
            ToWorker::Run(task) => attempt::start(worker, task),
            ToWorker::Cancel(attempt) => worker.cancel(attempt),
            ToWorker::MapLog(outputs) => worker.extend_map_log(outputs),
            ToWorker::Store(request) => store::start(worker, request),
            ToWorker::Peers(peers) => worker.state().peers = peers,
            ToWorker::Ping => {}
            ToWorker::Shutdown => return Ok(()),
        }
    }
}
