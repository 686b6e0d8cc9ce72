//! Feeds the pieces of a split to a map, one after the other.

use mapreduce_job::{self as job, Input, LocalityMode};
use mapreduce_protocol::{Fault, Piece, SampleWindow, Skipped, slot::Greeting};
use mapreduce_storage::cache::Cache;

use super::context::Context;
use super::reading::Reading;
use crate::api::programs::Source;
use crate::error::{self, Error, Result};
use crate::input::feed::{Enough, Feed};
use crate::input::file;
use crate::input::open::{AskPeer, BytesRead, Opener};
use crate::sink::Target;

/// The source of a `Range` input's records.
const RANGE_NAME: &str = "range";

pub(super) struct SplitReader<'a> {
    pub context: &'a Context<'a>,
    /// The input's position among the stage's.
    pub input: usize,
    pub greeting: &'a Greeting,
    pub ask_peer: AskPeer<'a>,
    pub skip_files: &'a [Skipped],
    /// Whether a piece from the middle of a file looks at that file's start too. Every piece of a
    /// file in the wrong format then fails, so the file is skipped whole.
    pub checks_heads: bool,
}

impl<'a> SplitReader<'a> {
    /// Feeds all records of the pieces, or as many as a probe wants.
    pub fn read(&self, pieces: &'a [Piece], feed: &mut Feed, reading: &mut Reading) -> Result<()> {
        let bytes = pieces.iter().map(Piece::bytes).sum();
        self.context.progress.begin(bytes);
        if let Some(records) = self.context.batch.sample
            && !self.reads_stage()
        {
            feed.limit_records(records);
        }
        let pieces: Vec<_> = pieces.iter().filter(|piece| self.wants(piece)).collect();
        let cache = Cache::of(self.settings(), self.greeting.cache_root.as_deref());
        let mut opener = self.opener(pieces.iter().copied(), cache);
        let mut buffer = Vec::new();
        for piece in pieces {
            self.begin(piece, feed, reading)?;
            self.read_piece(piece, &mut opener, &mut buffer, feed)?;
            feed.end()?;
            if feed.is_finished() {
                break;
            }
        }
        reading.bytes = opener.finish();
        Ok(())
    }

    /// Feeds the first records of each window.
    pub fn sample(
        &self,
        windows: &'a [SampleWindow],
        feed: &mut Feed,
        reading: &mut Reading,
    ) -> Result<()> {
        let bytes = windows.iter().map(|window| window.piece.bytes()).sum();
        self.context.progress.begin(bytes);
        feed.limit_to_samples();
        let windows: Vec<_> = windows
            .iter()
            .filter(|window| self.wants(&window.piece))
            .collect();
        // A window is no piece of the plan, so it has no place in a cache.
        let mut opener = self.opener(windows.iter().map(|window| &window.piece), None);
        let mut buffer = Vec::new();
        // A command's keys come back late, so which window gave them would depend on timing.
        let keys_come_at_once = self.context.stage.map(self.input).command.is_none();
        for window in windows {
            if keys_come_at_once && let Target::Sample(sampler) = &mut feed.sink.target {
                sampler.map = window.map;
            }
            self.begin(&window.piece, feed, reading)?;
            match self.read_piece(&window.piece, &mut opener, &mut buffer, feed) {
                // A sample can do without a window that was cut badly.
                Err(error) if error::classify(&error).fault == Fault::BadCut => {}
                read => read?,
            }
            feed.end()?;
        }
        Ok(())
    }

    fn settings(&self) -> &'a Input {
        &self.context.stage.inputs[self.input].settings
    }

    fn wants(&self, piece: &Piece) -> bool {
        let Piece::File(range) = piece else {
            return true;
        };
        let is_this_file = |skipped: &Skipped| skipped.source == range.file.url;
        !self.skip_files.iter().any(is_this_file)
    }

    fn opener(&self, pieces: impl Iterator<Item = &'a Piece>, cache: Option<Cache>) -> Opener<'a> {
        Opener {
            input: self.settings(),
            input_index: self.input,
            node: &self.greeting.node,
            cache,
            ask_peer: self.ask_peer,
            progress: &self.context.progress,
            waiting: pieces.filter_map(Piece::file_range).collect(),
            opened: Default::default(),
            bytes_read: BytesRead::default(),
        }
    }

    /// Tells the map which piece comes next.
    fn begin(&self, piece: &Piece, feed: &mut Feed, reading: &mut Reading) -> Result<()> {
        let start = match piece {
            Piece::File(range) => range.start,
            Piece::Numbers(numbers) => numbers.start,
            Piece::Custom(_) => 0,
        };
        let url = self.name_of(piece);
        // A command that reads on from file to file may fail on any that it has been given.
        let reads_across = self.settings().process_per_file == Some(false)
            && self.context.stage.map(self.input).command.is_some();
        reading.enter(&url, reads_across);
        self.context.progress.set_input(reading.suspect());
        let source = Source {
            url: &url,
            start,
            length: piece.bytes(),
        };
        feed.begin(source, self.settings().with_source == Some(true))
    }

    /// What users see as the piece's source. A node's own file has that node in its URL.
    fn name_of(&self, piece: &Piece) -> String {
        match piece {
            Piece::File(range) => match (self.settings().mode(), range.placement.holders()) {
                (Some(LocalityMode::PerNode), [node, ..]) => {
                    range.file.url.replacen("://", &format!("://{node}"), 1)
                }
                _ => range.file.url.clone(),
            },
            Piece::Numbers(_) => RANGE_NAME.into(),
            Piece::Custom(split) => split.clone(),
        }
    }

    fn read_piece(
        &self,
        piece: &Piece,
        opener: &mut Opener,
        buffer: &mut Vec<u8>,
        feed: &mut Feed,
    ) -> Result<()> {
        let read = match piece {
            Piece::File(range) => {
                let checks_head = self.checks_heads && range.start > 0;
                file::read(self.settings(), range, checks_head, opener, buffer, feed)
            }
            Piece::Numbers(numbers) => numbers.clone().try_for_each(|number| {
                self.context.progress.advance(1);
                feed.line(number)
            }),
            Piece::Custom(split) => self.context.required_reader(self.input)?.read(split, feed),
        };
        match read {
            Err(error) if error.is::<Enough>() => Ok(()),
            Err(error) if self.is_own_damaged_part(&error) => {
                Err(error::fault(Fault::Permanent, error))
            }
            read => read,
        }
    }

    /// Skipping is for users' files, never for what an earlier stage wrote.
    fn is_own_damaged_part(&self, error: &Error) -> bool {
        self.reads_stage() && error::classify(error).fault == Fault::BadFile
    }

    fn reads_stage(&self) -> bool {
        let source = &self.context.stage.inputs[self.input].source;
        matches!(source, job::Source::Stage(_))
    }
}
