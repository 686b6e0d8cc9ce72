//! For `reuse`: takes the digest of each file of a part while it is written, and keeps a copy.
//!
//! A copy only saves a later run some work. So one that cannot be written is given up, and the task
//! goes on.

use mapreduce_protocol::{AttemptId, PartCopy, Staged};
use mapreduce_storage::reuse::{Digest, layout::copy_name};
use mapreduce_storage::{Folder, Staging, Upload};
use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard};

use super::files::BeginUpload;

/// Copies the files of one attempt. Its clones share their list.
#[derive(Clone)]
pub(crate) struct Copier {
    part: u32,
    attempt: AttemptId,
    folder: Option<Folder>,
    /// In the order in which the files were begun. Other threads end them.
    copies: Arc<Mutex<Vec<PartCopy>>>,
}

impl Copier {
    /// With no `folder`, it only takes digests.
    pub fn new(part: u32, attempt: AttemptId, folder: Option<Folder>) -> Self {
        Self {
            part,
            attempt,
            folder,
            copies: Arc::default(),
        }
    }

    /// Has each file that `begin` starts copied.
    pub fn around(self, begin: BeginUpload) -> BeginUpload {
        Box::new(move |folder, number| {
            let original = begin(folder, number)?;
            let serial = self.copies().len();
            self.copies().push(PartCopy {
                part: self.part,
                folder: folder.into(),
                number,
                ..PartCopy::default()
            });
            Ok(Box::new(Tee {
                original,
                copy: self.begin_copy(serial),
                digest: Digest::default(),
                serial,
                copier: self.clone(),
            }))
        })
    }

    /// One for each file, once all have ended.
    pub fn finish(self) -> Vec<PartCopy> {
        std::mem::take(&mut self.copies())
    }

    fn copies(&self) -> MutexGuard<'_, Vec<PartCopy>> {
        self.copies.lock().expect("no holder panics")
    }

    fn begin_copy(&self, serial: usize) -> Option<Box<dyn Upload>> {
        let folder = self.folder.as_ref()?;
        let staging = Staging {
            attempt: self.attempt,
            temporary: &folder.location.path,
            reread: true,
        };
        let path = folder.path(&copy_name(self.attempt, serial));
        unless_failed(folder.store.stage(&path, &staging))
    }

    /// The copy's URL.
    fn end_copy(&self, copy: Box<dyn Upload>) -> Option<String> {
        let staged = unless_failed(copy.finish())?;
        unless_failed(self.folder.as_ref()?.store.publish(&staged, None))?;
        Some(staged.url)
    }
}

fn unless_failed<T>(result: Result<T, impl std::fmt::Display>) -> Option<T> {
    let note = |error: &_| eprintln!("this part is not stored for reuse: {error}");
    result.inspect_err(note).ok()
}

struct Tee {
    original: Box<dyn Upload>,
    copy: Option<Box<dyn Upload>>,
    digest: Digest,
    serial: usize,
    copier: Copier,
}

impl Write for Tee {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.original.write_all(bytes)?;
        self.digest.update(bytes);
        if let Some(copy) = &mut self.copy
            && unless_failed(copy.write_all(bytes)).is_none()
        {
            self.copy = None;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.original.flush()
    }
}

impl Upload for Tee {
    fn finish(self: Box<Self>) -> mapreduce_storage::Result<Staged> {
        let staged = self.original.finish()?;
        let url = self.copy.and_then(|copy| self.copier.end_copy(copy));
        let mut copies = self.copier.copies();
        let copy = &mut copies[self.serial];
        copy.size = staged.size;
        copy.digest = self.digest.finish();
        copy.url = url;
        Ok(staged)
    }
}
