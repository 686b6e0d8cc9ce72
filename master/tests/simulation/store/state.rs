//! What a store holds, and how each change acts on that.

use mapreduce_protocol::{AttemptId, Staged};
use mapreduce_storage::{Condition, Entry, Error, Fence, Kind, Result};
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Weak;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StoreKind {
    /// It has conditional writes, fences and multipart uploads. A version is a hash of the content.
    Bucket {
        /// MinIO ignores a condition on a delete.
        checks_deletes: bool,
    },
    /// It has a lock, and ignores conditions and fences.
    FileSystem,
}

pub struct File {
    pub bytes: Vec<u8>,
    pub version: String,
    /// The upload that it was published from.
    upload: Option<String>,
}

pub struct Upload {
    pub staged: Staged,
    bytes: Vec<u8>,
    /// Whether publishing it fails for good.
    pub is_spoilt: bool,
}

/// A request that changes the store.
pub struct Change {
    pub operation: Operation,
    pub fence: Option<Fence>,
}

pub enum Operation {
    Write(String, Vec<u8>, Condition),
    Remove(String, Condition),
    Delete(Vec<String>),
    Publish(Staged),
    Discard(Staged),
}

/// Something that the store has done or seen, for the audit.
#[derive(Debug)]
pub enum Effect {
    Wrote(String),
    Removed(String),
    Opened {
        upload: String,
    },
    /// Somebody has asked whether an upload is still there.
    Checked {
        upload: String,
    },
    CouldNotPublish {
        upload: String,
    },
    Listed(String),
    ListedUploads,
    AcceptedFence,
    RefusedFence,
}

pub struct Store {
    pub kind: StoreKind,
    pub now: Duration,
    /// By path.
    pub files: BTreeMap<String, File>,
    /// By id. On a file system that is the path of a temporary file.
    pub uploads: BTreeMap<String, Upload>,
    /// The output is locked for as long as somebody keeps the guard that this points to.
    pub lock: Weak<()>,
    /// What has happened since the audit last looked.
    pub effects: Vec<Effect>,
    /// Numbers the uploads, and the versions of a file system.
    serial: u64,
}

impl StoreKind {
    /// The path of a name in the folder that holds all data.
    pub fn path(self, name: &str) -> String {
        match self {
            Self::Bucket { .. } => format!("data/{name}"),
            Self::FileSystem => format!("/data/{name}"),
        }
    }

    pub fn url(self, path: &str) -> String {
        match self {
            Self::Bucket { .. } => format!("s3://bucket/{path}"),
            Self::FileSystem => format!("file://{path}"),
        }
    }

    pub fn path_of(self, url: &str) -> &str {
        url.strip_prefix(&self.url("")).unwrap()
    }
}

impl Store {
    pub fn new(kind: StoreKind) -> Self {
        Self {
            kind,
            now: Duration::ZERO,
            files: BTreeMap::new(),
            uploads: BTreeMap::new(),
            lock: Weak::new(),
            effects: Vec::new(),
            serial: 0,
        }
    }

    /// The store's own clock.
    pub fn clock(&self) -> SystemTime {
        UNIX_EPOCH + self.now
    }

    /// The files below a folder. On a file system the staged ones are among them.
    pub fn list(&self, folder: &str) -> Vec<Entry> {
        let prefix = format!("{}/", folder.trim_end_matches('/'));
        let files = self.files.range(prefix.clone()..);
        let mut entries: Vec<_> = files
            .take_while(|(path, _)| path.starts_with(&prefix))
            .map(|(path, file)| file.entry(path))
            .collect();
        for (id, upload) in &self.uploads {
            if id.starts_with(&prefix) {
                entries.push(Entry {
                    path: id.clone(),
                    size: upload.staged.size,
                    version: id.clone(),
                });
            }
        }
        entries
    }

    pub fn put(&mut self, path: &str, bytes: Vec<u8>) {
        self.insert(path, bytes, None);
    }

    /// `temporary` is the folder in which a file system keeps the bytes until they are published.
    pub fn stage(
        &mut self,
        path: &str,
        bytes: Vec<u8>,
        temporary: &str,
        attempt: AttemptId,
    ) -> Staged {
        self.serial += 1;
        let id = match self.kind {
            StoreKind::Bucket { .. } => format!("upload-{}", self.serial),
            StoreKind::FileSystem => format!("{temporary}/{}", self.serial),
        };
        let staged = Staged {
            url: self.kind.url(path),
            upload: id.clone(),
            chunks: Vec::new(),
            size: bytes.len() as u64,
            attempt,
        };
        let upload = Upload {
            staged: staged.clone(),
            bytes,
            is_spoilt: false,
        };
        self.uploads.insert(id.clone(), upload);
        self.effects.push(Effect::Opened { upload: id });
        staged
    }

    /// A change arrives.
    pub fn apply(&mut self, change: Change) -> Result<()> {
        if let Some(fence) = change.fence {
            if self.kind != StoreKind::FileSystem && self.clock() > fence.expires {
                self.effects.push(Effect::RefusedFence);
                return Err(Error::new(Kind::Expired, "the request has expired"));
            }
            self.effects.push(Effect::AcceptedFence);
        }
        match change.operation {
            Operation::Write(path, bytes, condition) => {
                self.check(&path, &condition)?;
                self.put(&path, bytes);
            }
            Operation::Remove(path, condition) => {
                let checks_deletes = matches!(
                    self.kind,
                    StoreKind::Bucket { checks_deletes } if checks_deletes
                );
                if checks_deletes && self.files.contains_key(&path) {
                    self.check(&path, &condition)?;
                }
                self.remove(path);
            }
            Operation::Delete(paths) => {
                for path in paths {
                    self.remove(path);
                }
            }
            Operation::Publish(staged) => self.publish(&staged)?,
            Operation::Discard(staged) => self.remove(staged.upload),
        }
        Ok(())
    }

    fn check(&self, path: &str, condition: &Condition) -> Result<()> {
        let present = self.files.get(path).map(|file| &file.version);
        let holds = match condition {
            Condition::Any => true,
            Condition::Absent => present.is_none(),
            Condition::Version(version) => present == Some(version),
        };
        if holds || self.kind == StoreKind::FileSystem {
            return Ok(());
        }
        Err(Error::new(Kind::Conflict, "the condition does not hold"))
    }

    fn publish(&mut self, staged: &Staged) -> Result<()> {
        let id = &staged.upload;
        let path = self.kind.path_of(&staged.url);
        let present = self.files.get(path);
        if present.is_some_and(|file| file.upload.as_ref() == Some(id)) {
            return Ok(());
        }
        let error = match self.uploads.get(id) {
            None => Error::new(Kind::NotFound, "there is no such upload"),
            Some(upload) if upload.is_spoilt => Error::new(Kind::Invalid, "a chunk is invalid"),
            Some(_) => {
                let upload = self.uploads.remove(id).unwrap();
                self.insert(path, upload.bytes, Some(id.clone()));
                return Ok(());
            }
        };
        let upload = id.clone();
        self.effects.push(Effect::CouldNotPublish { upload });
        Err(error)
    }

    fn insert(&mut self, path: &str, bytes: Vec<u8>, upload: Option<String>) {
        self.serial += 1;
        let version = match self.kind {
            StoreKind::Bucket { .. } => format!("\"{:032x}\"", hash(&bytes)),
            StoreKind::FileSystem => self.serial.to_string(),
        };
        let file = File {
            bytes,
            version,
            upload,
        };
        self.files.insert(path.into(), file);
        self.effects.push(Effect::Wrote(path.into()));
    }

    /// Removes the file of this path, or the upload of this id.
    fn remove(&mut self, name: String) {
        if self.files.remove(&name).is_some() || self.uploads.remove(&name).is_some() {
            self.effects.push(Effect::Removed(name));
        }
    }
}

impl File {
    pub fn entry(&self, path: &str) -> Entry {
        Entry {
            path: path.into(),
            size: self.bytes.len() as u64,
            version: self.version.clone(),
        }
    }
}

/// It is the same in every run.
pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
