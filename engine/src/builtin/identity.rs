//! The map that passes records on.

use mapreduce_job::InputFormat;

use crate::api::args::Args;
use crate::api::emitter::Emitter;
use crate::api::programs::Map;
use crate::error::Result;
use crate::record::Record;

pub(super) struct Identity {
    /// A stored key and value stand for a line with a tab between them. A step with another
    /// separator must cut that line anew, as it would if it read it from a text file.
    cuts_lines_anew: bool,
}

impl Identity {
    pub fn new(args: &Args) -> Self {
        let is_stored = args.input_format() == Some(InputFormat::Records);
        Self {
            cuts_lines_anew: is_stored && !args.key_ends_at_tab(),
        }
    }

    #[inline(always)]
    pub fn pass_on(&self, record: Record, out: &mut Emitter) {
        if self.cuts_lines_anew {
            emit_line(record, out);
        } else {
            out.record(record);
        }
    }
}

#[inline(never)]
fn emit_line(record: Record, out: &mut Emitter) {
    out.line(record.line());
}

impl Map for Identity {
    #[inline]
    fn map(&mut self, record: Record, out: &mut Emitter) -> Result<()> {
        self.pass_on(record, out);
        Ok(())
    }

    fn is_stateless(&self) -> bool {
        true
    }
}
