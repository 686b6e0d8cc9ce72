//! Holds an output: takes its claim, renews it, and writes the journal in batches off the scheduler's thread.

use mapreduce_protocol::entry::Entry;
use mapreduce_storage::{Error, Folder, Kind, Result};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};
use std::{any::Any, thread};

use super::{Found, Journal};

const RENEWAL: Duration = Duration::from_secs(2);
/// A claim that stays the same for this long has lapsed.
const LEASE: Duration = Duration::from_secs(15);

struct Shared {
    folder: Folder,
    journal: Mutex<Journal<Folder>>,
    queue: Mutex<Vec<Entry>>,
    /// After a failed write, nothing more may be written.
    broken: Mutex<Option<Error>>,
}

pub(crate) struct Keeper {
    shared: Arc<Shared>,
    wake: Option<Sender<()>>,
    thread: Option<thread::JoinHandle<()>>,
    _lock: Box<dyn Any + Send>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no holder panics")
}

impl Shared {
    fn with<T>(&self, work: impl FnOnce(&mut Journal<Folder>) -> Result<T>) -> Result<T> {
        let mut journal = lock(&self.journal);
        lock(&self.broken).clone().map_or(Ok(()), Err)?;
        work(&mut journal).inspect_err(|error| *lock(&self.broken) = Some(error.clone()))
    }

    fn flush(&self, renew: bool) -> Result<()> {
        self.with(|journal| {
            let entries = std::mem::take(&mut *lock(&self.queue));
            // The journal must never name a file that a power cut could take back.
            for entry in &entries {
                let (part, tally) = match entry {
                    Entry::PartDone(done) => {
                        done.success.as_ref().map_or((None, None), |success| {
                            (success.part.as_ref(), success.tally.as_ref())
                        })
                    }
                    Entry::MapsDone(done) => (None, done.tally.as_ref()),
                    Entry::StepDone(done) => {
                        self.folder.store.sync_names(&done.parts)?;
                        continue;
                    }
                    _ => continue,
                };
                part.into_iter()
                    .chain(tally.into_iter().flat_map(|tally| &tally.side_files))
                    .try_for_each(|staged| self.folder.store.sync(staged))?;
            }
            if entries.is_empty() && !(renew && self.folder.store.is_conditional()) {
                Ok(())
            } else {
                journal.append(entries)
            }
        })
    }
}

impl Keeper {
    /// Takes the claim when it is free, has lapsed, or belongs to an earlier master of `job`.
    pub fn take(folder: &Folder, job: &str) -> Result<Self> {
        let in_use = || {
            Error::new(
                Kind::Invalid,
                format!("the output {} is in use by another job", folder.location),
            )
        };
        let guard = folder.store.lock(&folder.location.path).map_err(|error| {
            if error.kind == Kind::Conflict {
                in_use()
            } else {
                error
            }
        })?;
        let (mut found, since) = (Found::read(folder)?, Instant::now());
        let is_free = |found: &Found| {
            found.claim.holder == 0
                || (!job.is_empty() && found.claim.job == job)
                || mapreduce_process::has_ended(&found.claim.process)
        };
        let journal = loop {
            if !folder.store.is_conditional() || is_free(&found) || since.elapsed() > LEASE {
                match Journal::take(
                    folder.clone(),
                    found.clone(),
                    fastrand::u64(1..),
                    mapreduce_process::identity(),
                ) {
                    Err(error) if error.kind == Kind::Conflict => {}
                    taken => break taken?,
                }
            } else {
                thread::sleep(RENEWAL / 8);
            }
            let before = std::mem::replace(&mut found, Found::read(folder)?);
            if found != before && !is_free(&found) {
                return Err(in_use());
            }
        };
        if folder.store.is_conditional() {
            journal.probe()?;
        }
        let shared = Arc::new(Shared {
            folder: folder.clone(),
            journal: Mutex::new(journal),
            queue: Mutex::default(),
            broken: Mutex::default(),
        });
        let (wake, woken) = channel();
        let thread = thread::spawn({
            let shared = shared.clone();
            move || {
                loop {
                    let woke = woken.recv_timeout(RENEWAL);
                    if woke == Err(RecvTimeoutError::Disconnected)
                        || shared.flush(woke.is_err()).is_err()
                    {
                        return;
                    }
                }
            }
        });
        Ok(Self {
            shared,
            wake: Some(wake),
            thread: Some(thread),
            _lock: guard,
        })
    }

    /// Queues an entry. A failure to write it shows in [`Self::check`].
    pub fn record(&self, entry: Entry) {
        lock(&self.shared.queue).push(entry);
        self.wake.as_ref().map(|wake| wake.send(()));
    }

    /// Writes what is queued, and returns only if this master still holds the claim.
    pub fn flush(&self) -> Result<()> {
        self.shared.flush(true)
    }

    /// Keeps the master from acting on what a successor would not know. A file system's lock has no successor beside
    /// it, and all that the job leaves there lies under `_work/`, so work goes on while the disk catches up.
    pub fn fence(&self) -> Result<()> {
        if self.shared.folder.store.is_conditional() {
            self.flush()
        } else {
            self.check()
        }
    }

    /// Deletes files in the background, once what is queued has been written. If that fails, they stay.
    pub fn delete_later(&self, paths: Vec<String>) -> thread::JoinHandle<()> {
        let shared = self.shared.clone();
        thread::spawn(move || {
            let folder = &shared.folder;
            drop(
                shared
                    .flush(false)
                    .and_then(|()| folder.store.delete(&folder.location.path, &paths)),
            );
        })
    }

    pub fn check(&self) -> Result<()> {
        lock(&self.shared.broken).clone().map_or(Ok(()), Err)
    }

    pub fn with<T>(&self, work: impl FnOnce(&mut Journal<Folder>) -> Result<T>) -> Result<T> {
        self.shared.with(work)
    }

    /// Empties the journal and gives it to a job, or to none.
    pub fn restart(&self, job: &str, fingerprint: &str) -> Result<()> {
        self.with(|journal| {
            lock(&self.shared.queue).clear();
            journal.restart(job, fingerprint)
        })
    }

    pub fn release(mut self) -> Result<()> {
        self.wake = None;
        self.thread.take().map(thread::JoinHandle::join);
        self.shared.flush(false)?;
        let folder = &self.shared.folder;
        // On a file system the lock is the claim, so an empty journal need not stay.
        self.with(|journal| {
            if folder.store.is_conditional() || !journal.claim().job.is_empty() {
                journal.release()
            } else {
                folder.delete([super::CLAIM])
            }
        })
    }
}
