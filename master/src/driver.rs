//! Gives the [`Machine`] a real clock, real workers and real stores. It decides nothing.

use mapreduce_job::Progress;
use mapreduce_protocol::ToWorker;
use mapreduce_storage::{Environment, Retries, Stores};
use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, mpsc};
use std::{any::Any, time::Instant};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::{mpsc::UnboundedSender, watch};

use crate::config::End;
use crate::event::{Action, Event, Request};
use crate::machine::Machine;
use crate::scheduler::WorkerId;
use crate::view::{View, ViewEvent};

/// Sends to a worker. Dropping it ends the session.
type Outbox = UnboundedSender<Arc<ToWorker>>;

/// What other threads hand to the driver.
pub(crate) enum Input {
    Event(Event),
    /// A worker has opened a session.
    Session(WorkerId, Outbox),
    /// A request has panicked, so its reply will never come.
    Panic(Box<dyn Any + Send>),
}

pub(crate) struct Driver {
    pub sender: mpsc::Sender<Input>,
    pub progress: watch::Sender<Progress>,
    pub view: View,
    inputs: mpsc::Receiver<Input>,
    stores: Arc<Stores>,
    outboxes: HashMap<WorkerId, Outbox>,
}

impl Driver {
    pub fn new(environment: Environment) -> Self {
        let (sender, inputs) = mpsc::channel();
        Self {
            sender,
            progress: watch::Sender::default(),
            view: View::start(),
            inputs,
            stores: Arc::new(Stores::new(environment, Retries::Brief)),
            outboxes: HashMap::new(),
        }
    }

    /// Runs the machine to its end, on this thread.
    pub fn run(&mut self, mut machine: Machine) -> End {
        // Of this runtime only the pool of threads for blocking calls is used.
        let threads = Builder::new_current_thread()
            .build()
            .expect("a runtime with no drivers needs no resources");
        let started = Instant::now();
        loop {
            while let Some(action) = machine.poll_action() {
                if let Some(end) = self.perform(action, &threads) {
                    // A last look at the claim may still be under way. Nobody needs its answer.
                    threads.shutdown_background();
                    return end;
                }
            }
            let wait = machine.next_timeout().saturating_sub(started.elapsed());
            let event = match self.inputs.recv_timeout(wait) {
                Ok(Input::Event(event)) => event,
                Ok(Input::Session(id, outbox)) => {
                    self.outboxes.insert(id, outbox);
                    Event::Connected(id)
                }
                Ok(Input::Panic(panic)) => resume_unwind(panic),
                Err(_) => Event::Timeout,
            };
            machine.handle(started.elapsed(), event);
        }
    }

    fn perform(&mut self, action: Action, threads: &Runtime) -> Option<End> {
        match action {
            Action::Send(id, message) => {
                if let Some(outbox) = self.outboxes.get(&id) {
                    // If the worker is gone, the machine is about to hear of it.
                    let _ = outbox.send(message);
                }
            }
            Action::Disconnect(id) => {
                self.outboxes.remove(&id);
            }
            Action::Request(request) => self.start_request(request, threads),
            Action::Show(event) => self.show(event),
            Action::Finish(end) => return Some(end),
        }
        None
    }

    fn start_request(&self, request: Request, threads: &Runtime) {
        let stores = self.stores.clone();
        let sender = self.sender.clone();
        threads.spawn_blocking(move || {
            let input = match catch_unwind(AssertUnwindSafe(|| request.run(&*stores))) {
                Ok(reply) => Input::Event(Event::Reply(reply)),
                Err(panic) => Input::Panic(panic),
            };
            // The machine may have ended meanwhile.
            let _ = sender.send(input);
        });
    }

    fn show(&self, event: ViewEvent) {
        if let ViewEvent::Progress(progress) = &event
            && **progress != *self.progress.borrow()
        {
            self.progress.send_replace(Progress::clone(progress));
        }
        self.view.apply(event);
    }
}
