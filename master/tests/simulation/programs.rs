//! What a simulated task computes, and how it reads and writes the store.

use mapreduce_job::{Destination, Stage};
use mapreduce_protocol::{
    AttemptId, Batch, Boundary, Fault, FileRange, InputFile, Part, Piece, Product, SampleWindow,
    Split, Staged, Success, TaskError, TaskId, digest_share,
};
use mapreduce_storage::output::layout::WorkFile;
use std::{collections::BTreeMap, rc::Rc};

use crate::store::state::{Store, hash};

/// Counts the tasks.
pub const TASKS: &str = "tasks";
/// Counts the records that maps have seen.
pub const MAPPED: &str = "mapped";
/// These add up each shuffled record's salt, as maps write it and as reduces read it.
pub const SALT_WRITTEN: &str = "salt.written";
pub const SALT_READ: &str = "salt.read";

/// A part for a later stage claims to be this much larger, so that the planner cuts it up.
const INFLATION: u64 = 16 << 10;
/// A few chunk ids of this length fill a page of the journal.
const LONG_CHUNK_ID: usize = 20 << 10;

/// A map's output.
pub struct Runs {
    /// Differs between two attempts at a random map.
    pub salt: u16,
    /// The records for each part that has any.
    parts: BTreeMap<u32, Vec<String>>,
}

/// One attempt, with all that it may use.
pub struct Program<'a> {
    pub store: &'a mut Store,
    pub job_id: &'a str,
    pub stage: &'a Stage,
    pub batch: &'a Batch,
    pub task: TaskId,
    pub attempt: AttemptId,
    pub has_long_journal: bool,
}

impl Program<'_> {
    /// A map with a shuffle also returns its output.
    pub fn map(&mut self, split: &Split, salt: u16) -> Result<(Success, Option<Runs>), TaskError> {
        let mut records = Vec::new();
        for piece in split.pieces.iter() {
            records.extend(self.map_piece(piece)?);
        }
        let count = records.len() as i64;
        let mut side_files = Vec::new();
        if self.stage.map(split.input).args.is_some() {
            let name = format!("side-{}", self.task.name(&self.stage.label));
            side_files.push(self.stage_file(&name, &records));
        }

        let mut runs = None;
        let mut success;
        if self.batch.reduces == 0 {
            success = self.write_part(&records, 0);
        } else {
            let checksum = salt.into();
            success = Success::new(Product::MapOutput { checksum });
            add(&mut success, SALT_WRITTEN, count * i64::from(salt));
            runs = Some(self.partition(records, salt));
        }
        add(&mut success, TASKS, 1);
        add(&mut success, MAPPED, count);
        success.totals.side_files = side_files;
        Ok((success, runs))
    }

    /// `fetched` has the output of each map.
    pub fn reduce(&mut self, fetched: &BTreeMap<u32, Rc<Runs>>) -> Success {
        let mut records = Vec::new();
        let mut digest = 0;
        let mut salt = 0;
        for (map, runs) in fetched {
            digest ^= digest_share(*map, runs.salt.into());
            for record in runs.parts.get(&self.task.index).into_iter().flatten() {
                records.push(format!("{record}!"));
                salt += i64::from(runs.salt);
            }
        }
        records.sort();
        let mut success = self.write_part(&records, digest);
        add(&mut success, TASKS, 1);
        add(&mut success, SALT_READ, salt);
        success
    }

    pub fn sample(&self, windows: &[SampleWindow]) -> Result<Success, TaskError> {
        let mut keys = Vec::new();
        for window in windows {
            for record in self.map_piece(&window.piece)? {
                keys.push(Boundary {
                    key: record.into_bytes(),
                    map: window.map,
                });
            }
        }
        Ok(Success::new(Product::Samples(keys)))
    }

    /// `digest` is that of the map outputs that the records come from.
    pub fn write_part(&mut self, records: &[String], digest: u64) -> Success {
        let part = match self.stage.destination {
            Destination::Output => {
                let name = self.stage.output.file_name(self.task.index, 0);
                Part::Staged(self.stage_file(&name, records))
            }
            Destination::Intermediate => Part::Intermediate(self.write_intermediate(records)),
        };
        let parts = vec![part];
        Success::new(Product::Parts { parts, digest })
    }

    /// The marks show the step, its round, and a counter of the stage before.
    fn map_piece(&self, piece: &Piece) -> Result<Vec<String>, TaskError> {
        let mut records = match piece {
            Piece::File(range) => self.read(range)?,
            Piece::Numbers(numbers) => numbers.clone().map(|number| number.to_string()).collect(),
            Piece::Custom(_) => unreachable!("no recipe has a custom reader"),
        };
        let mark = self.stage.map(0).function.unwrap();
        let mapped_before = self.batch.last_counters.get(MAPPED).unwrap_or(&0);
        for record in &mut records {
            *record += &format!("/{mark}{}:{mapped_before}", self.stage.round);
        }
        Ok(records)
    }

    /// The records that begin in the range.
    fn read(&self, range: &FileRange) -> Result<Vec<String>, TaskError> {
        let url = &range.file.url;
        let Some(file) = self.store.files.get(self.store.kind.path_of(url)) else {
            return Err(TaskError::new(Fault::Permanent, format!("{url} is gone")));
        };
        let mut records = Vec::new();
        let mut offset = 0;
        for record in str::from_utf8(&file.bytes).unwrap().lines() {
            if (range.start..range.end).contains(&offset) {
                records.push(record.into());
            }
            let inflation = range.file.size / file.bytes.len() as u64;
            offset += (record.len() as u64 + 1) * inflation;
        }
        Ok(records)
    }

    /// By hash, the salt decides too. So parts that mix two attempts lose or repeat records.
    fn partition(&self, records: Vec<String>, salt: u16) -> Runs {
        let mut parts = BTreeMap::<u32, Vec<String>>::new();
        for record in records {
            let part = if self.stage.step.is_ranged() {
                let boundaries = &self.batch.boundaries;
                boundaries.partition_point(|first| first.key.as_slice() <= record.as_bytes()) as u64
            } else {
                hash((&record, salt)) % u64::from(self.batch.reduces)
            };
            parts.entry(part as u32).or_default().push(record);
        }
        Runs { salt, parts }
    }

    fn stage_file(&mut self, name: &str, records: &[String]) -> Staged {
        let path = self.output_path(name);
        let temporary = self.output_path(&WorkFile::Temporary { job: self.job_id }.to_string());
        let bytes = lines(records);
        let mut staged = self.store.stage(&path, bytes, &temporary, self.attempt);
        if self.has_long_journal {
            staged.chunks.push("0".repeat(LONG_CHUNK_ID));
        }
        staged
    }

    fn write_intermediate(&mut self, records: &[String]) -> InputFile {
        let name = WorkFile::Intermediate {
            job: self.job_id,
            label: &self.stage.label,
            part: self.task.index,
            attempt: self.attempt,
        };
        let path = self.output_path(&name.to_string());
        let bytes = lines(records);
        let size = bytes.len() as u64 * INFLATION;
        self.store.put(&path, bytes);
        InputFile {
            url: self.store.kind.url(&path),
            version: String::new(),
            size,
            table_folders: None,
        }
    }

    fn output_path(&self, name: &str) -> String {
        format!("{}/{name}", self.store.kind.path_of(&self.stage.output.url))
    }
}

/// The bytes of a file with these records.
pub fn lines(records: &[String]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for record in records {
        bytes.extend_from_slice(record.as_bytes());
        bytes.push(b'\n');
    }
    bytes
}

fn add(success: &mut Success, counter: &str, count: i64) {
    success.totals.counters.insert(counter.into(), count);
}
