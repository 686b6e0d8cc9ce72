//! All that goes into the master's state machine, and all that comes out.

use mapreduce_protocol::{FromWorker, ToWorker};
use mapreduce_storage::Connect;
use std::{any::Any, sync::Arc, time::Duration};

use crate::config::End;
use crate::halt::Halt;
use crate::scheduler::WorkerId;
use crate::view::ViewEvent;

/// Something that has happened outside the machine.
pub enum Event {
    /// The machine's next timeout has come, and no other event is waiting.
    ///
    /// Only then are workers judged silent. So a pause of the master's own is not held against
    /// workers whose heartbeats wait in the queue.
    Timeout,
    /// A worker has opened a session.
    Connected(WorkerId),
    /// A worker has sent a message.
    Message(WorkerId, FromWorker),
    /// A worker's session has closed.
    Disconnected(WorkerId),
    /// A worker's pod has failed by its own doing, as the operator has seen.
    WorkerFailed {
        /// Its name.
        worker: String,
        /// What Kubernetes says of it.
        cause: String,
    },
    /// The master must be gone after this time. It first sees out the workers that drain.
    Notice(Duration),
    /// A request to a store has returned.
    Reply(Reply),
    /// The master is to stop. A commit that has begun is finished first.
    Stop(Halt),
}

/// Something that the machine wants done.
pub enum Action {
    /// Send a message to a worker. Thousands of workers may share one.
    Send(WorkerId, Arc<ToWorker>),
    /// Close a worker's session.
    Disconnect(WorkerId),
    /// Run a request, beside any others, and bring back its [`Event::Reply`].
    Request(Request),
    /// Update the progress and the status page.
    Show(ViewEvent),
    /// The master has ended. This is the last action.
    Finish(End),
}

pub(crate) type RequestId = u64;
pub(crate) type Answer = Box<dyn Any + Send>;
pub(crate) type Call = Box<dyn FnOnce(&dyn Connect) -> Answer + Send>;

/// A blocking call to a store. It changes at most one name that readers of the output can see.
pub struct Request {
    pub(crate) id: RequestId,
    pub(crate) call: Call,
}

impl Request {
    /// Makes the call.
    pub fn run(self, stores: &dyn Connect) -> Reply {
        Reply {
            id: self.id,
            answer: (self.call)(stores),
        }
    }
}

/// What a [`Request`] returned.
pub struct Reply {
    pub(crate) id: RequestId,
    pub(crate) answer: Answer,
}
