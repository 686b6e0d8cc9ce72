//! The only way from the machine's `async` code to the outside.
//!
//! Nothing here does I/O or reads a clock. To `await` a request is to queue an [`Action`], and to
//! pause until the machine is handed the [`Reply`].

use futures::channel::oneshot;
use futures::executor::LocalSpawner;
use futures::future::{AbortHandle, abortable};
use futures::task::LocalSpawnExt;
use mapreduce_storage::Connect;
use std::collections::{BTreeMap, VecDeque};
use std::{cell::RefCell, rc::Rc, time::Duration};

use crate::event::{Action, Answer, Reply, Request, RequestId};
use crate::halt::Halt;
use crate::scheduler::Time;
use crate::view::ViewEvent;

#[derive(Clone)]
pub(crate) struct Io(Rc<RefCell<State>>);

struct State {
    now: Time,
    rng: fastrand::Rng,
    spawner: LocalSpawner,
    actions: VecDeque<Action>,
    /// Numbers the requests and the timers.
    last_id: u64,
    requests: BTreeMap<RequestId, oneshot::Sender<Answer>>,
    timers: BTreeMap<(Time, u64), oneshot::Sender<()>>,
    stop: Option<Halt>,
}

/// A task that runs beside its caller. To drop this is to abort it.
pub(crate) struct Spawned {
    abort: AbortHandle,
    ended: oneshot::Receiver<()>,
}

impl Spawned {
    pub async fn join(mut self) {
        // The task drops the other end of the channel when it ends.
        let _ = (&mut self.ended).await;
    }
}

impl Drop for Spawned {
    fn drop(&mut self) {
        self.abort.abort();
    }
}

/// What the `async` code calls.
impl Io {
    pub fn now(&self) -> Time {
        self.0.borrow().now
    }

    /// A number from the machine's seeded generator. It is never 0.
    pub fn random(&self) -> u64 {
        self.0.borrow_mut().rng.u64(1..)
    }

    pub fn emit(&self, action: Action) {
        self.0.borrow_mut().actions.push_back(action);
    }

    /// Tells the status page.
    pub fn show(&self, event: ViewEvent) {
        self.emit(Action::Show(event));
    }

    /// Has the driver make a blocking call, and waits for what it returns.
    pub async fn request<T: Send + 'static>(
        &self,
        call: impl FnOnce(&dyn Connect) -> T + Send + 'static,
    ) -> T {
        let id = self.next_id();
        let (sender, answer) = oneshot::channel();
        self.0.borrow_mut().requests.insert(id, sender);
        let call = Box::new(move |stores: &dyn Connect| Box::new(call(stores)) as Answer);
        self.emit(Action::Request(Request { id, call }));
        let answer = answer
            .await
            .expect("a request is kept until it is answered");
        *answer.downcast().expect("the answer is that of this call")
    }

    pub async fn sleep(&self, time: Duration) {
        self.sleep_until(self.now() + time).await;
    }

    pub async fn sleep_until(&self, time: Time) {
        if time <= self.now() {
            return;
        }
        let id = self.next_id();
        let (sender, fired) = oneshot::channel();
        self.0.borrow_mut().timers.insert((time, id), sender);
        fired.await.expect("a timer is kept until it fires");
    }

    /// Runs `task` beside its caller, for as long as the result is kept.
    ///
    /// A panic in it comes out of `Machine::handle`. `futures`' own handle would keep it for whoever
    /// awaits the task, and the master would hang.
    pub fn spawn(&self, task: impl Future<Output = ()> + 'static) -> Spawned {
        let (task, abort) = abortable(task);
        let (alive, ended) = oneshot::channel();
        let spawned = self.0.borrow().spawner.spawn_local(async move {
            // Finished or aborted, it has ended.
            let _ = task.await;
            drop(alive);
        });
        spawned.expect("the machine outlives its tasks");
        Spawned { abort, ended }
    }

    /// Asks the job's life to halt at its next [`Self::check_stop`]. The first cause stands.
    ///
    /// The life is never dropped in the middle of a request, so it always knows what it has sent.
    pub fn stop(&self, cause: Halt) {
        self.0.borrow_mut().stop.get_or_insert(cause);
    }

    pub fn check_stop(&self) -> Result<(), Halt> {
        match &self.0.borrow().stop {
            Some(cause) => Err(cause.clone()),
            None => Ok(()),
        }
    }

    fn next_id(&self) -> u64 {
        let mut state = self.0.borrow_mut();
        state.last_id += 1;
        state.last_id
    }
}

/// What the machine calls.
impl Io {
    pub fn new(spawner: LocalSpawner, seed: u64) -> Self {
        Self(Rc::new(RefCell::new(State {
            now: Time::ZERO,
            rng: fastrand::Rng::with_seed(seed),
            spawner,
            actions: VecDeque::new(),
            last_id: 0,
            requests: BTreeMap::new(),
            timers: BTreeMap::new(),
            stop: None,
        })))
    }

    /// Sets the time, and fires the timers that are due.
    pub fn advance_to(&self, now: Time) {
        let mut state = self.0.borrow_mut();
        state.now = now;
        while let Some(timer) = state.timers.first_entry()
            && timer.key().0 <= now
        {
            // Its task may have been dropped.
            let _ = timer.remove().send(());
        }
    }

    pub fn next_timer(&self) -> Option<Time> {
        self.0
            .borrow()
            .timers
            .first_key_value()
            .map(|((time, _), _)| *time)
    }

    pub fn deliver(&self, reply: Reply) {
        if let Some(waiting) = self.0.borrow_mut().requests.remove(&reply.id) {
            // Its task may have been dropped.
            let _ = waiting.send(reply.answer);
        }
    }

    pub fn take_action(&self) -> Option<Action> {
        self.0.borrow_mut().actions.pop_front()
    }
}
