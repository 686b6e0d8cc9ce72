//! The one file that holds all that a reduce has got from elsewhere.

use mapreduce_protocol::TaskError;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::{fs::File, ops::Range, os::unix::fs::FileExt, path::PathBuf};

use crate::results::Located;
use crate::scratch::scratch_error;

/// Each transfer fills a range of its own. The file is made when the first needs one.
pub(super) struct Download {
    path: PathBuf,
    file: OnceLock<Arc<File>>,
    reserved: AtomicU64,
}

/// A range of the file, which is filled from the front.
#[derive(Clone)]
pub(super) struct Room {
    file: Arc<File>,
    pub unfilled: Range<u64>,
}

impl Download {
    pub fn new(path: PathBuf) -> Self {
        Self {
            path,
            file: OnceLock::new(),
            reserved: AtomicU64::new(0),
        }
    }

    /// Finds room for segments, back to back, and sets their offsets.
    ///
    /// Only the attempt's own future may call this. A thread could outlive a cancelled attempt, and
    /// make the file after it was cleared away.
    pub fn reserve(&self, segments: &mut [Located]) -> Result<Room, TaskError> {
        let file = match self.file.get() {
            Some(file) => file,
            None => {
                let file = File::create(&self.path).map_err(scratch_error)?;
                self.file.get_or_init(|| Arc::new(file))
            }
        };
        let bytes = segments.iter().map(|it| it.segment.length).sum();
        let start = self.reserved.fetch_add(bytes, Ordering::Relaxed);
        let mut end = start;
        for Located { segment, .. } in segments {
            segment.offset = end;
            end += segment.length;
        }
        Ok(Room {
            file: file.clone(),
            unfilled: start..end,
        })
    }
}

impl Room {
    /// It blocks.
    pub fn fill(mut self, bytes: &[u8]) -> Result<Self, TaskError> {
        let written = self.file.write_all_at(bytes, self.unfilled.start);
        written.map_err(scratch_error)?;
        self.unfilled.start += bytes.len() as u64;
        Ok(self)
    }
}
