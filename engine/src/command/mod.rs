//! A command as a map, a combiner or a reducer, by Hadoop Streaming's contract.

mod child;
mod diagnose;
mod pipe;
mod reporter;

use std::sync::Arc;

use crate::api::emitter::Emitter;
use crate::api::programs::{Map, Reduce, Source};
use crate::api::values::Values;
use crate::error::Result;
use crate::keys::KeyFormat;
use crate::progress::Progress;
use crate::record::Record;
use crate::record::text::Text;
use child::Child;
use pipe::PIPE_BYTES;

pub(crate) struct Command {
    pub argv: Vec<String>,
    /// Added to its environment.
    pub variables: Vec<(String, String)>,
    /// How records are written as its lines.
    pub keys: KeyFormat,
    /// For a combiner, how its lines are cut into the keys that are then shuffled.
    pub cut_back_by: Option<KeyFormat>,
    /// For a map, whether each file gets a process of its own.
    pub per_file: bool,
    pub record_limit: usize,
    pub progress: Arc<Progress>,
    pub state: State,
}

#[derive(Default)]
pub(crate) struct State {
    child: Option<Child>,
    /// Lines that are gathered to fill the pipe with one write.
    input: Vec<u8>,
    /// Where the command's input began in its file. A failure is reported there, because the pipes
    /// hide which record it was.
    start: u64,
}

/// The variables that tell a map which file it reads, under Hadoop's new names and its old ones.
fn source_variables(source: Source) -> Vec<(String, String)> {
    let mut variables = Vec::new();
    for stem in ["mapreduce_map_input", "map_input"] {
        variables.push((format!("{stem}_file"), source.url.into()));
        variables.push((format!("{stem}_start"), source.start.to_string()));
        variables.push((format!("{stem}_length"), source.length.to_string()));
    }
    variables
}

impl Command {
    /// The running process. If there is none, it starts one, which is told of `source`.
    fn start(&mut self, source: Option<Source>) -> Result<&mut Child> {
        if self.state.child.is_none() {
            let mut variables = self.variables.clone();
            if let Some(source) = source {
                variables.append(&mut source_variables(source));
            }
            let progress = self.progress.clone();
            let child = Child::spawn(&self.argv, variables, self.record_limit, progress)?;
            self.state.child = Some(child);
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
        if self.state.input.len() >= PIPE_BYTES {
            self.flush(out)
        } else {
            Ok(())
        }
    }

    /// A row's JSON has its group's columns already, so it goes without the key.
    fn write_values(&mut self, values: &mut Values, out: &mut Emitter) -> Result<()> {
        while let Some(record) = values.next() {
            self.write(Record::bare(record.value()), out)?;
        }
        Ok(())
    }

    /// Ends the input and waits for the command, if it has been started.
    fn close(&mut self, out: &mut Emitter) -> Result<()> {
        self.flush(out)?;
        let Some(mut child) = self.state.child.take() else {
            return Ok(());
        };
        let closed = child.close(out);
        closed.inspect_err(|_| self.progress.set_position(self.state.start))
    }
}

impl Map for Command {
    fn map(&mut self, record: Record, out: &mut Emitter) -> Result<()> {
        self.write(record, out)
    }

    fn map_text(&mut self, text: Text, out: &mut Emitter) -> Result<()> {
        let bytes = text.bytes();
        // Lines that all end in a plain LF can go to the pipe as they are.
        if bytes.ends_with(b"\n") && memchr::memchr(b'\r', bytes).is_none() {
            self.flush(out)?;
            return self.send(bytes, out);
        }
        for line in text.lines() {
            let record = out.enter_line(line, false);
            self.write(record, out)?;
        }
        Ok(())
    }

    fn begin_file(&mut self, source: Source, _: &mut Emitter) -> Result<()> {
        self.state.start = source.start;
        // A process that reads several files is told of none.
        self.start(if self.per_file { Some(source) } else { None })?;
        Ok(())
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
        if self.keys.is_for_rows() {
            return self.write_values(values, out);
        }
        while let Some(record) = values.next() {
            if let Some(keys) = &self.cut_back_by {
                keys.check_survives_as_line(record)?;
            }
            self.write(record, out)?;
        }
        Ok(())
    }

    fn finish(&mut self, out: &mut Emitter) -> Result<()> {
        // It runs even with no input, since `wc -l` must print its 0.
        self.start(None)?;
        self.close(out)
    }
}
