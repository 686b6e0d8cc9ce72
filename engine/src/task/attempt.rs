//! A worker's assignment, from its files to its result.

use mapreduce_job::{InputFormat, Job, LocalityMode};
use mapreduce_protocol::{
    Assignment, Done, Fault, Greeting, Outcome, Piece, RunIndex, Split, Success, Tally, TaskError,
    Work,
};
use mapreduce_storage::{Folder, Staging, Upload, cache::Cache};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{fs::File, path::Path, rc::Rc, sync::Arc};

use super::{Context, filter::Filter, programs, sample::Sampler};
use crate::input::{self, feed::Enough, open::AskPeer, open::Opener};
use crate::output::{Format, Nowhere, PartWriter};
use crate::progress::{NOWHERE, Progress};
use crate::shuffle::run::{RunWriter, Segment, SegmentFile};
use crate::sink::{Sink, Target};
use crate::{Feed, Functions, Result, Source, error, keys::KeyFormat};

/// What stays the same for all of a slot's attempts.
pub(crate) struct Slot<'a> {
    pub functions: &'a Functions,
    pub greeting: &'a Greeting,
    pub job: &'a Job,
    pub job_id: &'a str,
    pub progress: Arc<Progress>,
    pub ask_peer: AskPeer<'a>,
}

struct Attempt<'a> {
    slot: &'a Slot<'a>,
    context: &'a Context<'a>,
    assignment: &'a Assignment,
    split: &'a Split,
    skip_files: &'a [mapreduce_protocol::Skipped],
}

/// What an attempt leaves behind, whether or not it succeeds.
#[derive(Default)]
struct Trace {
    filter: Filter,
    tally: Tally,
    runs: Vec<RunIndex>,
    reading: Option<String>,
}

impl Slot<'_> {
    pub fn run(&self, assignment: &Assignment) -> Done {
        let (batch, task) = (
            assignment.batch.clone().unwrap_or_default(),
            assignment.task.clone().unwrap_or_default(),
        );
        let stage = self.job.stage(self.job_id, batch.stage);
        let context = Context {
            job_id: self.job_id,
            feeds_next_step: u64::from(stage.index) + 1 < self.job.stage_count(),
            task: task.id.unwrap_or_default(),
            attempt: task.attempt,
            memory: self.greeting.memory as usize,
            progress: self.progress.clone(),
            ..Context::bare(
                self.functions,
                &stage,
                &batch,
                Path::new(&assignment.scratch),
            )
        };
        let split = task.split.clone().unwrap_or_default();
        let attempt = Attempt {
            slot: self,
            context: &context,
            assignment,
            split: &split,
            skip_files: &task.skip_files,
        };
        let mut trace = Trace {
            filter: Filter::new(&assignment.skip, assignment.probe),
            ..Trace::default()
        };
        let result =
            catch_unwind(AssertUnwindSafe(|| attempt.run(&mut trace))).unwrap_or_else(|panic| {
                let message = panic
                    .downcast_ref::<String>()
                    .map(String::as_str)
                    .or(panic.downcast_ref::<&str>().copied());
                Err(crate::anyhow!(
                    "a function panicked: {}",
                    message.unwrap_or("with no message")
                ))
            });
        let result = result.map_err(|failed| {
            let error = error::classify(&failed);
            let offset = Some(self.progress.position()).filter(|offset| {
                *offset != NOWHERE && trace.reading.is_some() && error.input.is_none()
            });
            TaskError {
                input: error.input.clone().or(trace.reading),
                offset,
                ..error
            }
        });
        trace.tally.skipped = trace.filter.skipped;
        let result = result.map(|success| Success {
            tally: Some(trace.tally),
            ..success
        });
        Done {
            outcome: Some(Outcome::new(batch.id, &task, result)),
            runs: trace.runs,
            records: trace.filter.seen,
        }
    }
}

impl Attempt<'_> {
    fn run(&self, trace: &mut Trace) -> Result<Success> {
        let context = self.context;
        if self.slot.job.runs_users_code() {
            std::env::set_current_dir(context.scratch.join("work")).map_err(error::scratch)?;
        }
        let success = match context.batch.work() {
            Work::Describe => {
                let steps = programs::describe(context.functions, self.slot.job)
                    .map_err(|problem| error::fault(Fault::Permanent, problem))?;
                return Ok(Success {
                    steps,
                    ..Success::default()
                });
            }
            Work::List => {
                let splits = context
                    .reader(self.split.input as usize)?
                    .map_or(Ok(Vec::new()), |mut reader| reader.splits())?;
                return Ok(Success {
                    listing: splits
                        .into_iter()
                        .map(|url| Piece {
                            url,
                            ..Piece::default()
                        })
                        .collect(),
                    ..Success::default()
                });
            }
            Work::Sample => {
                let sink = Sink::new(Target::Sample(Sampler::default()), context.keys(), context);
                let Target::Sample(sampler) = self.map_into(sink, trace)? else {
                    unreachable!("a sink keeps its target")
                };
                return Ok(Success {
                    samples: sampler.finish(),
                    ..Success::default()
                });
            }
            Work::Compute if context.task.reduce => self.reduce(trace)?,
            Work::Compute if context.batch.reduces == 0 => {
                finish_part(self.map_into(self.part_sink(context.keys())?, trace)?)?
            }
            Work::Compute => self.map_for_shuffle(trace)?,
        };
        if self.assignment.probe.is_none() {
            trace.reading = None;
            context
                .progress
                .waiting(|| self.stage_side_files(&mut trace.tally))?;
        }
        Ok(success)
    }

    fn map_into(&self, mut sink: Sink, trace: &mut Trace) -> Result<Target> {
        let (mut read, counters) = (Tally::default(), &mut trace.tally.counters);
        self.context.map(
            self.split.input as usize,
            &mut sink,
            &mut trace.filter,
            counters,
            |feed| self.read(feed, &mut read, &mut trace.reading),
        )?;
        let target = sink.finish(counters)?;
        trace.tally.add(&read);
        Ok(target)
    }

    fn map_for_shuffle(&self, trace: &mut Trace) -> Result<Success> {
        let file = RunWriter::new(Rc::new(
            File::create(&self.assignment.output).map_err(error::scratch)?,
        ));
        let (mut read, input) = (Tally::default(), self.split.input as usize);
        let sorted = self.context.map_and_sort(
            input,
            file,
            &mut trace.filter,
            &mut trace.tally.counters,
            |feed| self.read(feed, &mut read, &mut trace.reading),
        )?;
        trace.tally.add(&read);
        trace.runs = sorted.runs;
        Ok(Success {
            digest: sorted.checksum,
            ..Success::default()
        })
    }

    fn reduce(&self, trace: &mut Trace) -> Result<Success> {
        let segment = |source: &mapreduce_protocol::Source| Segment {
            place: SegmentFile::Path(source.path.clone().into()),
            range: source.segment.unwrap_or_default(),
            output: source.output.clone().unwrap_or_default(),
        };
        let segments: Vec<_> = self.assignment.sources.iter().map(segment).collect();
        self.context
            .progress
            .begin(segments.iter().map(|segment| segment.range.length).sum());
        let mut sink = self.part_sink(self.context.reduce_keys())?;
        self.context.reduce(
            segments,
            &mut sink,
            &mut trace.filter,
            &mut trace.tally.counters,
        )?;
        finish_part(sink.finish(&mut trace.tally.counters)?)
    }

    /// Feeds the split's pieces to the map, and notes in `reading` which one is under way.
    fn read(&self, feed: &mut Feed, tally: &mut Tally, reading: &mut Option<String>) -> Result<()> {
        let (context, index) = (self.context, self.split.input as usize);
        let (input, samples) = (
            &context.stage.inputs[index],
            context.batch.work() == Work::Sample,
        );
        let pieces = self
            .split
            .pieces
            .iter()
            .filter(|piece| self.skip_files.iter().all(|file| file.source != piece.url));
        let mut opener = Opener {
            input,
            input_index: self.split.input,
            node: &self.slot.greeting.node,
            cache: Cache::of(input, &self.slot.greeting.cache_root).filter(|_| !samples),
            ask_peer: self.slot.ask_peer,
            progress: &context.progress,
            waiting: pieces.clone().collect(),
            opened: Default::default(),
            tally: Tally::default(),
        };
        let (mut reader, mut buffer) = (context.reader(index)?, Vec::new());
        context.progress.begin(self.split.bytes());
        for piece in pieces {
            let url = match (input.mode(), piece.holders.first()) {
                (Some(LocalityMode::PerNode), Some(node)) => {
                    piece.url.replacen("://", &format!("://{node}"), 1)
                }
                _ => piece.url.clone(),
            };
            *reading = Some(url.clone());
            // A command's keys come back late, so which piece gave them would depend on timing.
            if let (Target::Sample(sampler), None) =
                (&mut feed.sink.target, context.stage.map(index).command)
            {
                sampler.map = piece.map;
            }
            let source = Source {
                url: &url,
                start: piece.start,
                length: piece.end - piece.start,
            };
            feed.begin(
                source,
                (input.with_source == Some(true)).then(|| url.clone()),
            )?;
            if piece.start > 0
                && self.slot.job.fault_policy().skip_bad_files > 0
                && input.url.is_some()
            {
                input::check_head(input, piece, &mut opener)?;
            }
            let read = match &mut reader {
                Some(reader) => reader.read(&piece.url, feed),
                None if input.format() == InputFormat::Range => (piece.start..piece.end)
                    .try_for_each(|number| {
                        context.progress.advance(1);
                        feed.line(number)
                    }),
                None => input::read_piece(input, piece, &mut opener, &mut buffer, feed),
            };
            // A sample can do without a window that was cut badly.
            let harmless = |error: &crate::Error| {
                error.is::<Enough>() || samples && error::classify(error).fault() == Fault::BadCut
            };
            match read {
                Err(error) if harmless(&error) => {}
                // Skipping is for users' files, never for what the step before wrote.
                Err(error)
                    if context.stage.index > 0
                        && index == 0
                        && error::classify(&error).fault() == Fault::BadFile =>
                {
                    return Err(error::fault(Fault::Permanent, error));
                }
                read => read?,
            }
            feed.end()?;
            if feed.is_finished() {
                break;
            }
        }
        opener
            .cache
            .iter()
            .filter(|_| opener.tally.remote_input > 0)
            .for_each(Cache::trim);
        *tally = opener.tally;
        Ok(())
    }

    fn stage_file(&self, url: &str, name: &str, reread: bool) -> Result<Box<dyn Upload>> {
        let output = &self.slot.job.output;
        let temporary = Folder::open(&output.url, output.s3.as_ref())?
            .path(&format!("_work/{}/staged", self.slot.job_id));
        let folder = Folder::open(url, output.s3.as_ref())?;
        Ok(folder.store.stage(
            &folder.path(name),
            &Staging {
                attempt: self.context.attempt,
                temporary: &temporary,
                reread,
            },
        )?)
    }

    fn part_sink(&self, keys: KeyFormat) -> Result<Sink> {
        let (context, output) = (self.context, &self.context.stage.output);
        let upload = match self.assignment.probe {
            Some(_) => Box::new(Nowhere),
            None => self.stage_file(
                &output.url,
                &context.stage.part_name(context.task.index),
                output.url != self.slot.job.output.url,
            )?,
        };
        let format = Format::new(
            output.format.unwrap_or_default(),
            context.writer()?,
            context.as_lines(),
        );
        Ok(Sink::new(
            Target::Part(Box::new(PartWriter::new(
                format,
                output.compression,
                upload,
                context.progress.clone(),
            )?)),
            keys,
            context,
        ))
    }

    fn stage_side_files(&self, tally: &mut Tally) -> Result<()> {
        let side = Folder::open(&self.context.side_folder.to_string_lossy(), None)?;
        for entry in side.list("")? {
            if entry.path.starts_with(['_', '.']) {
                return Err(error::fault(
                    Fault::Permanent,
                    format!("the side file {:?} must not start with _ or .", entry.path),
                ));
            }
            let mut upload = self.stage_file(&self.slot.job.output.url, &entry.path, false)?;
            std::io::copy(&mut File::open(side.path(&entry.path))?, &mut upload)?;
            tally.side_files.push(upload.finish()?);
        }
        Ok(())
    }
}

fn finish_part(target: Target) -> Result<Success> {
    let Target::Part(part) = target else {
        unreachable!("a sink keeps its target")
    };
    Ok(Success {
        part: Some(part.finish()?),
        ..Success::default()
    })
}
