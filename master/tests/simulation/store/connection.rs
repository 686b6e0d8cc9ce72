//! The simulated store as one request of a master sees it, over a link that may be faulty.

use mapreduce_job::{Location, S3};
use mapreduce_protocol::{FileRange, Staged};
use mapreduce_storage::{
    Claiming, Committing, Condition, Connect, Entry, Error, FENCE_LIFETIME, Fence, Kind, Lock,
    Object, Reading, Result, Staging, Upload,
};
use std::io::Read;
use std::sync::{Arc, Mutex, MutexGuard};

use super::state::{Change, Effect, Operation, Store, StoreKind};

#[derive(Clone, Copy, PartialEq)]
pub enum Link {
    Sound,
    /// Each call is refused.
    Down,
    /// A change happens, but its reply is lost.
    LosesReplies,
    /// A read times out. So does a change, but it is still on its way.
    HoldsChanges,
}

#[derive(Clone)]
pub struct Connection {
    store: Arc<Mutex<Store>>,
    link: Link,
    held: Arc<Mutex<Vec<Change>>>,
}

impl Connection {
    pub fn new(store: &Arc<Mutex<Store>>, link: Link) -> Self {
        Self {
            store: store.clone(),
            link,
            held: Arc::default(),
        }
    }

    /// The changes that are still on their way.
    pub fn take_held(&self) -> Vec<Change> {
        std::mem::take(&mut self.held.lock().unwrap())
    }

    fn reach(&self) -> Result<MutexGuard<'_, Store>> {
        match self.link {
            Link::Sound | Link::LosesReplies => Ok(self.store.lock().unwrap()),
            Link::Down => Err(Error::new(Kind::Unavailable, "503 SlowDown")),
            Link::HoldsChanges => Err(Error::new(Kind::Unavailable, "timed out")),
        }
    }

    fn change(&self, operation: Operation, fence: Option<Fence>) -> Result<()> {
        let change = Change { operation, fence };
        if self.link == Link::HoldsChanges {
            self.held.lock().unwrap().push(change);
            return Err(Error::new(Kind::InDoubt, "timed out"));
        }
        let result = self.reach()?.apply(change);
        if self.link == Link::LosesReplies {
            return Err(Error::new(Kind::InDoubt, "the connection was reset"));
        }
        result
    }
}

impl Connect for Connection {
    fn open(&self, _: &Location, _: Option<&S3>) -> Result<Arc<dyn mapreduce_storage::Store>> {
        Ok(Arc::new(self.clone()))
    }
}

impl Reading for Connection {
    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn head(&self, path: &str) -> Result<Option<Entry>> {
        Ok(self.reach()?.files.get(path).map(|file| file.entry(path)))
    }

    fn read(&self, path: &str) -> Result<Option<Object>> {
        Ok(self.reach()?.files.get(path).map(|file| Object {
            bytes: file.bytes.clone(),
            version: file.version.clone(),
        }))
    }

    fn list(&self, folder: &str, enter: &(dyn Fn(&str) -> bool + Sync)) -> Result<Vec<Entry>> {
        let mut store = self.reach()?;
        store.effects.push(Effect::Listed(folder.into()));
        let mut entries = store.list(folder);
        entries.retain(|entry| {
            let name = entry.path[folder.len()..].trim_start_matches('/');
            let mut folders = name.match_indices('/').map(|(end, _)| &name[..end]);
            folders.all(enter) && enter(name)
        });
        Ok(entries)
    }

    fn reader(&self, _: &FileRange, _: u64) -> Result<Box<dyn Read + Send>> {
        unreachable!("a master never reads records")
    }
}

impl Committing for Connection {
    fn stage(&self, _: &str, _: &Staging) -> Result<Box<dyn Upload>> {
        unreachable!("a master never writes records")
    }

    fn is_staged(&self, staged: &Staged) -> Result<bool> {
        let mut store = self.reach()?;
        if !store.uploads.contains_key(&staged.upload) {
            return Ok(false);
        }
        let upload = staged.upload.clone();
        store.effects.push(Effect::Checked { upload });
        Ok(true)
    }

    fn publish(&self, staged: &Staged, fence: Option<Fence>) -> Result<()> {
        self.change(Operation::Publish(staged.clone()), fence)
    }

    fn discard(&self, staged: &Staged) -> Result<()> {
        self.change(Operation::Discard(staged.clone()), None)
    }

    fn open_uploads(&self, folder: &str) -> Result<Vec<Staged>> {
        let mut store = self.reach()?;
        store.effects.push(Effect::ListedUploads);
        if store.kind == StoreKind::FileSystem {
            return Ok(Vec::new());
        }
        let prefix = format!("{}/", store.kind.url(folder));
        let open = store.uploads.values().map(|upload| &upload.staged);
        let below = open.filter(|staged| staged.url.starts_with(&prefix));
        Ok(below.cloned().collect())
    }

    fn write(
        &self,
        path: &str,
        bytes: &[u8],
        condition: &Condition,
        fence: Option<Fence>,
    ) -> Result<()> {
        let write = Operation::Write(path.into(), bytes.into(), condition.clone());
        self.change(write, fence)
    }

    fn remove(&self, _: &str, path: &str, condition: &Condition, fence: Fence) -> Result<()> {
        let remove = Operation::Remove(path.into(), condition.clone());
        self.change(remove, Some(fence))
    }

    fn delete(&self, _: &str, paths: &[String]) -> Result<()> {
        self.change(Operation::Delete(paths.into()), None)
    }
}

impl Claiming for Connection {
    fn try_lock(&self, _: &str) -> Result<Lock> {
        let mut store = self.store.lock().unwrap();
        if store.kind != StoreKind::FileSystem {
            return Ok(Lock::Unsupported);
        }
        if store.lock.strong_count() > 0 {
            return Ok(Lock::Busy);
        }
        let guard = Arc::new(());
        store.lock = Arc::downgrade(&guard);
        Ok(Lock::Held(Box::new(guard)))
    }

    fn check_conditions(&self, _: &str) -> Result<()> {
        self.reach().map(drop)
    }

    fn next_fence(&self, _claim: &str) -> Result<Fence> {
        Ok(Fence {
            expires: self.reach()?.clock() + FENCE_LIFETIME,
        })
    }

    fn write_claim(&self, path: &str, bytes: &[u8], condition: &Condition) -> Result<String> {
        self.write(path, bytes, condition, None)?;
        Ok(self.reach()?.files[path].version.clone())
    }
}
