//! The master's gRPC services. They only carry messages to and from its driver.

use futures::{Stream, StreamExt};
use mapreduce_job::Progress;
use mapreduce_protocol::ToWorker;
use mapreduce_protocol::grpc::master_server::{Master, MasterServer};
use mapreduce_protocol::grpc::observer_server::{Observer, ObserverServer};
use mapreduce_protocol::grpc::{Empty, Envelope, Report, WorkerFailure};
use mapreduce_protocol::transport::{HEARTBEAT, MESSAGE_BYTES, Transport};
use std::sync::atomic::{AtomicU64, Ordering};
use std::{pin::Pin, sync::Arc, sync::mpsc::Sender};
use tokio::sync::{mpsc, watch};
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::{Request, Response, Status, Streaming, service::Routes};

use crate::driver::Input;
use crate::event::Event;
use crate::scheduler::WorkerId;

/// The most that the operator is sent. It is more than a status has room for.
const REPORT_BYTES: usize = 32 << 10;

type Replies<T> = Pin<Box<dyn Stream<Item = Result<T, Status>> + Send>>;

struct Sessions {
    driver: Sender<Input>,
    next_id: AtomicU64,
}

#[tonic::async_trait]
impl Master for Sessions {
    type SessionStream = Replies<Envelope>;

    async fn session(
        &self,
        request: Request<Streaming<Envelope>>,
    ) -> Result<Response<Self::SessionStream>, Status> {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let (outbox, outgoing) = mpsc::unbounded_channel();
        let pings = outbox.downgrade();
        self.driver
            .send(Input::Session(id, outbox))
            .map_err(|_| Status::unavailable("the master has ended"))?;
        tokio::spawn(forward(
            id,
            request.into_inner(),
            self.driver.clone(),
            pings,
        ));
        let replies = UnboundedReceiverStream::new(outgoing);
        Ok(Response::new(
            replies.map(|message| Ok(Envelope::new(&*message))).boxed(),
        ))
    }
}

/// Hands a worker's messages to the driver. Pings go out from here, as the driver may be busy.
async fn forward(
    id: WorkerId,
    mut incoming: Streaming<Envelope>,
    driver: Sender<Input>,
    pings: mpsc::WeakUnboundedSender<Arc<ToWorker>>,
) {
    // A send fails only when the master has ended, or has closed the session.
    let tell = |event| drop(driver.send(Input::Event(event)));
    let mut beats = tokio::time::interval(HEARTBEAT);
    loop {
        tokio::select! {
            received = incoming.message() => {
                let Ok(Some(envelope)) = received else { break };
                match envelope.open() {
                    Ok(message) => tell(Event::Message(id, message)),
                    Err(error) => {
                        tracing::warn!(error = error.message(), "a worker is refused");
                        break;
                    }
                }
            }
            _ = beats.tick() => {
                if let Some(outbox) = pings.upgrade() {
                    let _ = outbox.send(Arc::new(ToWorker::Ping));
                }
            }
        }
    }
    tell(Event::Disconnected(id));
}

pub(crate) fn serve_workers(
    transport: &Transport,
    address: &str,
    driver: Sender<Input>,
) -> anyhow::Result<()> {
    let sessions = Sessions {
        driver,
        next_id: AtomicU64::new(0),
    };
    let service = MasterServer::new(sessions).max_decoding_message_size(MESSAGE_BYTES);
    transport.serve(address, Routes::new(service))
}

struct Reports {
    progress: watch::Receiver<Progress>,
    driver: Sender<Input>,
}

#[tonic::async_trait]
impl Observer for Reports {
    type WatchStream = Replies<Report>;

    async fn watch(&self, _: Request<Empty>) -> Result<Response<Self::WatchStream>, Status> {
        let mut progress = self.progress.clone();
        progress.mark_changed();
        let reports = futures::stream::unfold(progress, async |mut progress| {
            progress.changed().await.ok()?;
            let latest = progress.borrow_and_update().clone();
            let json = serde_json::to_string(&latest.trimmed(REPORT_BYTES)).ok()?;
            Some((Ok(Report { progress: json }), progress))
        });
        Ok(Response::new(reports.boxed()))
    }

    async fn report_failure(
        &self,
        request: Request<WorkerFailure>,
    ) -> Result<Response<Empty>, Status> {
        let WorkerFailure { worker, cause } = request.into_inner();
        self.driver
            .send(Input::Event(Event::WorkerFailed { worker, cause }))
            .map_err(|_| Status::unavailable("the master has ended"))?;
        Ok(Response::new(Empty {}))
    }
}

pub(crate) fn serve_operator(
    transport: &Transport,
    address: &str,
    progress: watch::Receiver<Progress>,
    driver: Sender<Input>,
) -> anyhow::Result<()> {
    let service = ObserverServer::new(Reports { progress, driver });
    transport.serve(address, Routes::new(service))
}
