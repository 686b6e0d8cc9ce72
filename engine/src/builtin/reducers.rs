//! The reducers that need their values in order, and so cannot fold.

use crate::api::args::Args;
use crate::api::emitter::Emitter;
use crate::api::programs::Reduce;
use crate::api::values::Values;
use crate::error::Result;

pub(super) struct Identity;

impl Reduce for Identity {
    #[inline]
    fn reduce(&mut self, _: &[u8], values: &mut Values, out: &mut Emitter) -> Result<()> {
        while let Some(record) = values.next() {
            out.record(record);
        }
        Ok(())
    }

    fn is_ungrouped(&self) -> bool {
        true
    }
}

/// Joins a key's values into one.
pub(super) struct Collect {
    separator: String,
    line: Vec<u8>,
    limit: usize,
}

impl Collect {
    pub fn new(args: &Args) -> Result<Self> {
        Ok(Self {
            separator: args.optional("separator")?.unwrap_or(",".into()),
            line: Vec::new(),
            limit: args.record_limit(),
        })
    }
}

impl Reduce for Collect {
    fn reduce(&mut self, key: &[u8], values: &mut Values, out: &mut Emitter) -> Result<()> {
        self.line.clear();
        // Each value follows a separator, and the first is dropped below. Gathering stops past the
        // limit on a record's size, where `emit` fails and names that limit.
        while self.line.len() <= self.limit + self.separator.len()
            && let Some(record) = values.next()
        {
            self.line.extend_from_slice(self.separator.as_bytes());
            self.line.extend_from_slice(record.value());
        }
        out.emit(key, &self.line[self.separator.len()..]);
        Ok(())
    }
}

/// Keeps the records that sort first.
pub(super) struct First {
    left: u64,
}

impl First {
    pub fn new(args: &Args) -> Result<Self> {
        Ok(Self {
            left: args.get("count")?,
        })
    }
}

impl Reduce for First {
    fn reduce(&mut self, _: &[u8], values: &mut Values, out: &mut Emitter) -> Result<()> {
        while self.left > 0
            && let Some(record) = values.next()
        {
            out.record(record);
            self.left -= 1;
        }
        Ok(())
    }

    fn combines(&self) -> bool {
        true
    }

    fn needs_single_part(&self) -> bool {
        true
    }
}
