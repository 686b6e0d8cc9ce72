//! The journal of the master that holds the claim.

use futures::channel::mpsc;
use futures::{StreamExt, lock::Mutex};
use mapreduce_protocol::{Staged, wire};
use mapreduce_storage::output::Leftovers;
use mapreduce_storage::output::layout::{CLAIM, PARTIAL_SUFFIX};
use mapreduce_storage::{Error, Kind, Result, locate};
use std::cell::{Ref, RefCell};
use std::{fmt::Display, rc::Rc, time::Duration};

use super::acquire::{Acquired, Claimant};
use super::claim::{Exclusion, HeldClaim, QUIET, read_claim, taken_over};
use super::entry::{Decision, Entry, FORMAT};
use super::format_0;
use super::history::History;
use crate::halt::Halt;
use crate::io::Spawned;
use crate::store_client::StoreClient;

/// How often the holder looks for a challenge or a takeover.
const WATCH_EVERY: Duration = Duration::from_secs(2);

/// An open journal. Its clones are the same journal.
#[derive(Clone)]
pub(crate) struct Journal(Rc<Shared>);

struct Shared {
    client: StoreClient,
    is_leased: bool,
    /// Locked for each write, so that they happen one at a time.
    claim: Mutex<HeldClaim>,
    /// Wakes the task that writes the queue in the background.
    wake: mpsc::UnboundedSender<()>,
    state: RefCell<State>,
}

#[derive(Default)]
struct State {
    /// It includes the entries that are still queued.
    history: History,
    queue: Queue,
    /// The error of a failed append. No later entry may be written, since it would leave a gap.
    broken: Option<Error>,
    /// None once the claim is released.
    exclusion: Option<Exclusion>,
    background: Vec<Spawned>,
}

/// Entries that are not written yet, and the files that must reach the disk before they do.
#[derive(Default)]
struct Queue {
    entries: Vec<Vec<u8>>,
    staged: Vec<Staged>,
    intermediate_urls: Vec<String>,
}

/// Whose journal it is.
pub(crate) struct Owner {
    pub job: String,
    pub fingerprint: String,
}

impl Journal {
    /// Takes the claim, and reads what earlier masters have written.
    pub async fn open(
        client: &StoreClient,
        claimant: Claimant<'_>,
    ) -> std::result::Result<Self, Halt> {
        let Acquired {
            claim,
            exclusion,
            silent_since,
        } = claimant.acquire(client).await?;
        let history = read_history(&claim).await?;
        let is_leased = matches!(exclusion, Exclusion::Lease);
        // Only a master with one of these in its journal sends fenced requests.
        let may_have_fenced = matches!(
            history.decision,
            Some(Decision::Commit(_) | Decision::Fail(_))
        );

        let (wake, woken) = mpsc::unbounded();
        let state = State {
            history,
            exclusion: Some(exclusion),
            ..State::default()
        };
        let journal = Self(Rc::new(Shared {
            client: client.clone(),
            is_leased,
            claim: Mutex::new(claim),
            wake,
            state: RefCell::new(state),
        }));
        journal.run_in_background(journal.clone().write_when_woken(woken));
        if is_leased {
            journal.run_in_background(journal.clone().watch_claim());
        }
        if is_leased && may_have_fenced {
            let what = "waiting for the last master's requests to expire";
            let _waiting = client.report.wait_for(what.into());
            client.io.sleep_until(silent_since + QUIET).await;
        }
        Ok(journal)
    }

    pub fn client(&self) -> &StoreClient {
        &self.0.client
    }

    /// Whether another master could take the claim while this one lives.
    pub fn is_leased(&self) -> bool {
        self.0.is_leased
    }

    /// Do not keep this across an `await`.
    pub fn history(&self) -> Ref<'_, History> {
        Ref::map(self.0.state.borrow(), |state| &state.history)
    }

    /// The job that the journal belongs to, unless it is empty.
    pub async fn owner(&self) -> Option<Owner> {
        let held = self.0.claim.lock().await;
        let claim = &held.stored.claim;
        if !claim.has_work() {
            return None;
        }
        Some(Owner {
            job: claim.job.clone(),
            fingerprint: claim.fingerprint.clone(),
        })
    }

    /// The files that commits may have left when they could not be finished.
    pub async fn leftovers(&self) -> Result<Leftovers> {
        self.0.claim.lock().await.stored.claim.all_leftovers()
    }

    /// The next write of the claim stores them.
    pub async fn set_leftovers(&self, leftovers: Leftovers) {
        let mut held = self.0.claim.lock().await;
        held.stored.claim.set_leftovers(leftovers);
    }

    /// The files that hold the journal's older entries.
    pub async fn pages(&self) -> Vec<String> {
        self.0.claim.lock().await.stored.claim.pages.clone()
    }

    /// Adds an entry to the history at once, and has it written in the background.
    pub fn record(&self, entry: Entry) {
        let mut state = self.0.state.borrow_mut();
        state.queue.entries.push(wire::encode(&entry));
        // Only a file system, which has locks, needs to be told to sync.
        if !self.is_leased() {
            state.queue.staged.extend(entry.new_staged());
            let urls = entry.new_intermediates().map(|file| file.url.clone());
            state.queue.intermediate_urls.extend(urls);
        }
        state.history.apply(entry);
        // The task is gone only once the journal is closed.
        let _ = self.0.wake.unbounded_send(());
    }

    /// Returns when all entries so far are durable.
    pub async fn flush(&self) -> Result<()> {
        let mut claim = self.0.claim.lock().await;
        let queue = {
            let mut state = self.0.state.borrow_mut();
            if let Some(error) = &state.broken {
                return Err(error.clone());
            }
            std::mem::take(&mut state.queue)
        };
        if queue.entries.is_empty() {
            return Ok(());
        }
        let written = self.write_queue(&mut claim, queue).await;
        written.inspect_err(|error| self.0.state.borrow_mut().broken = Some(error.clone()))
    }

    async fn write_queue(&self, claim: &mut HeldClaim, queue: Queue) -> Result<()> {
        // The journal must never name a file that a power cut could take back.
        let Queue {
            entries,
            staged,
            intermediate_urls,
        } = queue;
        if !staged.is_empty() || !intermediate_urls.is_empty() {
            let paths = intermediate_urls.iter().map(|url| Ok(locate(url)?.path));
            let paths = paths.collect::<Result<Vec<_>>>()?;
            let sync = self.client().on_output(move |folder| {
                folder.store.sync_staged(&staged)?;
                folder.store.sync_files(&paths)?;
                folder.store.sync_names(&paths)
            });
            sync.await?;
        }
        claim.append(entries).await
    }

    /// Replaces all entries by a decision that needs none of them, and returns when it is durable.
    ///
    /// This works even after an append has failed, as on a full disk. The history keeps the rest.
    pub async fn replace_with(&self, decision: Decision) -> Result<()> {
        let mut claim = self.0.claim.lock().await;
        self.drop_entries(&mut claim);
        let entry = Entry::Decision(decision);
        claim.append(vec![wire::encode(&entry)]).await?;
        self.0.state.borrow_mut().history.apply(entry);
        Ok(())
    }

    /// Empties the journal and gives it to a job, or to none. The next write stores that.
    pub async fn restart(&self, job: &str, fingerprint: &str) {
        let mut claim = self.0.claim.lock().await;
        self.drop_entries(&mut claim);
        self.0.state.borrow_mut().history = History::default();
        claim.stored.claim.job = job.into();
        claim.stored.claim.fingerprint = fingerprint.into();
    }

    fn drop_entries(&self, held: &mut HeldClaim) {
        let mut state = self.0.state.borrow_mut();
        state.queue = Queue::default();
        state.broken = None;
        held.stored.claim.format = FORMAT;
        held.stored.claim.pages.clear();
        held.stored.claim.entries.clear();
    }

    /// Writes the claim, whether or not any entry is queued.
    pub async fn save(&self) -> Result<()> {
        self.0.claim.lock().await.write().await
    }

    /// Fails unless this master still holds the claim.
    ///
    /// So nothing that it has listed before the call can be a later job's.
    pub async fn confirm(&self) -> Result<()> {
        if !self.is_leased() {
            return Ok(());
        }
        let found = read_claim(self.client()).await?;
        if found.claim.holder == self.0.claim.lock().await.holder {
            Ok(())
        } else {
            Err(taken_over())
        }
    }

    /// Writes what is queued, and lets the next master in at once.
    pub async fn release(&self) -> Result<()> {
        let flushed = self.flush().await;
        let mut held = self.0.claim.lock().await;
        // With the claim locked, no background task is in the middle of a write.
        let background = std::mem::take(&mut self.0.state.borrow_mut().background);
        drop(background);
        let released = match flushed {
            Ok(()) => self.write_released(&mut held).await,
            Err(error) => Err(error),
        };
        let exclusion = self.0.state.borrow_mut().exclusion.take();
        self.client().io.request(move |_| drop(exclusion)).await;
        released
    }

    async fn write_released(&self, held: &mut HeldClaim) -> Result<()> {
        // Under a lock an empty claim need not stay. A leased one is never deleted, because some
        // stores accept a conditional update of a missing key.
        if !self.is_leased() && !held.stored.claim.may_be_mid_commit() {
            let names = [CLAIM.to_owned(), format!("{CLAIM}{PARTIAL_SUFFIX}")];
            return self
                .client()
                .on_output(move |folder| folder.delete(&names))
                .await;
        }
        held.stored.claim.holder = 0;
        match held.write().await {
            // Either our write went through with its reply lost, or another master has the claim.
            Err(error) if error.kind == Kind::Conflict => Ok(()),
            written => written,
        }
    }

    pub(super) fn claim(&self) -> &Mutex<HeldClaim> {
        &self.0.claim
    }

    fn run_in_background(&self, task: impl Future<Output = Result<()>> + 'static) {
        let io = self.client().io.clone();
        let handle = self.client().io.spawn(async move {
            if let Err(error) = task.await {
                io.stop(error.into());
            }
        });
        self.0.state.borrow_mut().background.push(handle);
    }

    /// Entries that come during one write share the next.
    async fn write_when_woken(self, mut woken: mpsc::UnboundedReceiver<()>) -> Result<()> {
        while woken.next().await.is_some() {
            self.flush().await?;
        }
        Ok(())
    }

    /// Answers challenges, and stops the master when another has taken over.
    async fn watch_claim(self) -> Result<()> {
        let holder = self.0.claim.lock().await.holder;
        loop {
            self.client().io.sleep(WATCH_EVERY).await;
            let found = read_claim(self.client()).await?.claim;
            if found.holder != holder {
                return Err(taken_over());
            }
            if found.challenged {
                self.save().await?;
            }
        }
    }
}

async fn read_history(held: &HeldClaim) -> Result<History> {
    let unreadable = |cause: &dyn Display| {
        Error::new(
            Kind::Invalid,
            format!("the output's {CLAIM} cannot be read: {cause}"),
        )
    };
    let mut history = History::default();
    if !held.stored.claim.has_work() {
        return Ok(history);
    }
    let entries = held.read_entries().await?;
    match held.stored.claim.format {
        0 => {
            let decision = format_0::decision(&entries).map_err(|error| unreadable(&error))?;
            history.apply(Entry::Decision(decision));
        }
        FORMAT => {
            for entry in entries {
                history.apply(wire::decode(&entry).map_err(|error| unreadable(&error))?);
            }
        }
        _ => return Err(unreadable(&"a later release has left work in it")),
    }
    Ok(history)
}
