//! Which of a task's input a failure is to be blamed on.

use crate::input::open::BytesRead;

/// A failure lists this many files at most. Of more, it gives the first and the last.
const MOST_LISTED: usize = 8;

/// How far the reading has come.
#[derive(Default)]
pub(super) struct Reading {
    /// The names of the pieces whose records the map may still be working on, in order.
    pub sources: Vec<String>,
    pub bytes: BytesRead,
}

impl Reading {
    /// Notes the next piece. Unless the map `reads_across` pieces, it is done with those before.
    pub fn enter(&mut self, source: &str, reads_across: bool) {
        if !reads_across {
            self.sources.clear();
        }
        if self.sources.last().is_none_or(|last| last != source) {
            self.sources.push(source.into());
        }
    }

    /// The input that an error names.
    pub fn suspect(&self) -> Option<String> {
        let count = self.sources.len();
        match self.sources.as_slice() {
            [] => None,
            [only] => Some(only.clone()),
            [first, .., last] if count > MOST_LISTED => {
                Some(format!("one of the {count} files from {first} to {last}"))
            }
            several => Some(format!("one of {}", several.join(", "))),
        }
    }
}
