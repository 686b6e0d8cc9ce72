//! A command as a map, a combiner or a reducer, by Hadoop Streaming's contract.

mod child;

use std::sync::Arc;

use crate::{
    Emitter, Map, Record, Reduce, Result, Source, Text, Values, keys::KeyFormat, progress::Progress,
};
use child::Child;

/// Input is gathered up to a pipe's capacity.
const FEED: usize = 64 << 10;

pub(crate) struct Command {
    pub argv: Vec<String>,
    pub variables: Vec<(String, String)>,
    pub keys: KeyFormat,
    /// For a combiner, how its lines are cut into the keys that are then shuffled.
    pub cut_back_by: Option<KeyFormat>,
    pub per_file: bool,
    pub record_limit: usize,
    pub progress: Arc<Progress>,
    pub state: State,
}

#[derive(Default)]
pub(crate) struct State {
    child: Option<Child>,
    input: Vec<u8>,
    /// Where the command's input began. Pipes hide which record it failed on.
    start: u64,
}

impl Command {
    fn start(&mut self, source: Option<Source>) -> Result<&mut Child> {
        if self.state.child.is_none() {
            let of_file = source.into_iter().flat_map(|source| {
                let facts = [
                    ("file", source.url.into()),
                    ("start", source.start.to_string()),
                    ("length", source.length.to_string()),
                ];
                facts.into_iter().flat_map(|(name, value)| {
                    ["mapreduce_map_input", "map_input"]
                        .map(|stem| (format!("{stem}_{name}"), String::clone(&value)))
                })
            });
            let variables = self.variables.iter().cloned().chain(of_file);
            self.state.child = Some(Child::spawn(
                &self.argv,
                variables,
                self.record_limit,
                self.progress.clone(),
            )?);
        }
        Ok(self.state.child.as_mut().expect("it was just started"))
    }

    fn send(&mut self, bytes: &[u8], out: &mut Emitter) -> Result<()> {
        let sent = self.start(None)?.send(bytes, out);
        sent.inspect_err(|_| self.progress.set_position(self.state.start))
    }

    fn flush(&mut self, out: &mut Emitter) -> Result<()> {
        let mut input = std::mem::take(&mut self.state.input);
        if !input.is_empty() {
            self.send(&input, out)?;
        }
        input.clear();
        self.state.input = input;
        Ok(())
    }

    #[inline(always)]
    fn write(&mut self, record: Record, out: &mut Emitter) -> Result<()> {
        self.keys
            .write_line(record.slices(), &mut self.state.input)?;
        if self.state.input.len() >= FEED {
            self.flush(out)
        } else {
            Ok(())
        }
    }

    /// Ends the input and waits for the command, if it has been started.
    fn close(&mut self, out: &mut Emitter) -> Result<()> {
        self.flush(out)?;
        let closed = self
            .state
            .child
            .take()
            .map_or(Ok(()), |mut child| child.close(out));
        closed.inspect_err(|_| self.progress.set_position(self.state.start))
    }
}

impl Map for Command {
    fn map(&mut self, record: Record, out: &mut Emitter) -> Result<()> {
        self.write(record, out)
    }

    fn map_text(&mut self, text: Text, out: &mut Emitter) -> Result<()> {
        let bytes = text.bytes();
        if bytes.ends_with(b"\n") && memchr::memchr(b'\r', bytes).is_none() {
            self.flush(out)?;
            return self.send(bytes, out);
        }
        text.lines()
            .try_for_each(|line| self.write(out.enter_line(line, false), out))
    }

    fn begin_file(&mut self, source: Source, _: &mut Emitter) -> Result<()> {
        self.state.start = source.start;
        self.start(Some(source).filter(|_| self.per_file)).map(drop)
    }

    fn end_file(&mut self, out: &mut Emitter) -> Result<()> {
        if self.per_file {
            self.close(out)
        } else {
            Ok(())
        }
    }

    fn finish(&mut self, out: &mut Emitter) -> Result<()> {
        self.close(out)
    }
}

impl Reduce for Command {
    #[inline]
    fn reduce(&mut self, _: &[u8], values: &mut Values, out: &mut Emitter) -> Result<()> {
        while let Some(record) = values.next() {
            if let Some(keys) = &self.cut_back_by {
                keys.check_survives_as_line(record)?;
            }
            self.write(record, out)?;
        }
        Ok(())
    }

    fn finish(&mut self, out: &mut Emitter) -> Result<()> {
        // Even with no input: `wc -l` must print its 0.
        self.start(None)?;
        self.close(out)
    }
}
