//! The master's gRPC services. They only carry messages to and from its one deciding thread.

use futures::{Stream, StreamExt};
use mapreduce_job::{Failure, Progress};
use mapreduce_protocol::master_server::{Master, MasterServer};
use mapreduce_protocol::observer_server::{Observer, ObserverServer};
use mapreduce_protocol::transport::{HEARTBEAT, MESSAGE_BYTES, Transport};
use mapreduce_protocol::{Empty, FromWorker, Report, ToWorker, from_worker, to_worker};
use std::sync::atomic::{AtomicU64, Ordering};
use std::{pin::Pin, sync::mpsc::Sender};
use tokio::sync::{mpsc, watch};
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::{Request, Response, Status, Streaming, service::Routes};

use crate::scheduler::WorkerId;

/// Sends to a worker. Dropping it ends the session.
pub(crate) type Outbox = mpsc::UnboundedSender<to_worker::Message>;

pub(crate) enum Event {
    Opened(WorkerId, Outbox),
    Message(WorkerId, Box<from_worker::Message>),
    Closed(WorkerId),
    Interrupt(String),
    Fail(Failure),
}

type Replies<T> = Pin<Box<dyn Stream<Item = Result<T, Status>> + Send>>;

struct Sessions {
    events: Sender<Event>,
    next: AtomicU64,
}

#[tonic::async_trait]
impl Master for Sessions {
    type SessionStream = Replies<ToWorker>;

    async fn session(
        &self,
        request: Request<Streaming<FromWorker>>,
    ) -> Result<Response<Self::SessionStream>, Status> {
        let (id, events, (outbox, replies)) = (
            self.next.fetch_add(1, Ordering::Relaxed),
            self.events.clone(),
            mpsc::unbounded_channel(),
        );
        // Pings go from here, as the deciding thread may be busy with storage for a long time.
        let pings = outbox.downgrade();
        let _ = events.send(Event::Opened(id, outbox));
        tokio::spawn(async move {
            let (mut incoming, mut beats) =
                (request.into_inner(), tokio::time::interval(HEARTBEAT));
            loop {
                tokio::select! {
                    message = incoming.message() => match message {
                        Ok(Some(FromWorker { message: Some(message) })) => drop(events.send(Event::Message(id, Box::new(message)))),
                        _ => break,
                    },
                    _ = beats.tick() => drop(pings.upgrade().map(|outbox| outbox.send(to_worker::Message::Ping(Empty {})))),
                }
            }
            let _ = events.send(Event::Closed(id));
        });
        Ok(Response::new(
            UnboundedReceiverStream::new(replies)
                .map(|message| {
                    Ok(ToWorker {
                        message: Some(message),
                    })
                })
                .boxed(),
        ))
    }
}

pub(crate) fn serve_workers(
    transport: &Transport,
    address: &str,
    events: Sender<Event>,
) -> anyhow::Result<()> {
    let service = MasterServer::new(Sessions {
        events,
        next: AtomicU64::new(0),
    })
    .max_decoding_message_size(MESSAGE_BYTES);
    transport.serve(address, Routes::new(service))
}

struct Reports(watch::Receiver<Progress>);

#[tonic::async_trait]
impl Observer for Reports {
    type WatchStream = Replies<Report>;

    async fn watch(&self, _: Request<Empty>) -> Result<Response<Self::WatchStream>, Status> {
        let mut progress = self.0.clone();
        progress.mark_changed();
        let reports = futures::stream::unfold(progress, async |mut progress| {
            progress.changed().await.ok()?;
            let report = Report {
                progress: serde_json::to_string(&*progress.borrow_and_update()).ok()?,
            };
            Some((Ok(report), progress))
        });
        Ok(Response::new(reports.boxed()))
    }
}

pub(crate) fn serve_operator(
    transport: &Transport,
    address: &str,
    progress: watch::Receiver<Progress>,
) -> anyhow::Result<()> {
    transport.serve(address, Routes::new(ObserverServer::new(Reports(progress))))
}
