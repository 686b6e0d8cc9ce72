//! What an attempt reports when it ends.

use mapreduce_job::Counters;
use serde::{Deserialize, Serialize};

use crate::batch::{BatchId, Boundary};
use crate::error::TaskError;
use crate::hot_key::HotKey;
use crate::id::{AttemptId, TaskId};
use crate::packages::Packages;
use crate::reuse::PartCopy;
use crate::split::InputFile;

/// How an attempt ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// The batch of its task.
    pub batch: BatchId,
    /// The attempt.
    pub attempt: AttemptId,
    /// Its task.
    pub task: TaskId,
    /// What it made, or why it failed.
    pub result: Result<Success, TaskError>,
    /// The start and the end of what it wrote to stderr.
    #[serde(with = "serde_bytes")]
    pub stderr: Vec<u8>,
    /// How long it has had a slot, if it got one. Before that it only waited.
    pub working_seconds: Option<f32>,
}

/// The result of an attempt that succeeded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Success {
    /// What it made.
    pub product: Product,
    /// What it counted, skipped and left on the side.
    pub totals: Totals,
}

impl Success {
    /// A result with nothing counted.
    pub fn new(product: Product) -> Self {
        Self {
            product,
            totals: Totals::default(),
        }
    }

    /// The parts that the attempt wrote.
    pub fn parts(&self) -> &[Part] {
        match &self.product {
            Product::Parts { parts, .. } => parts,
            _ => &[],
        }
    }

    /// All that the attempt has staged for the commit: parts of the output, and side files.
    pub fn staged(&self) -> impl Iterator<Item = &Staged> {
        let parts = self.parts().iter().filter_map(Part::staged);
        parts.chain(&self.totals.side_files)
    }
}

/// What a task makes. Each kind of [`crate::Work`] has its own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Product {
    /// Sorted runs on the worker's disk, for reduces to fetch.
    MapOutput {
        /// The checksum of their bytes.
        checksum: u64,
    },
    /// The files of a reduce, or of a map with no shuffle.
    Parts {
        /// The files, in order.
        parts: Vec<Part>,
        /// The digest of the map outputs that the task read. For a map, which reads none, it is 0.
        digest: u64,
    },
    /// What each step's functions can do.
    Traits(Vec<StepTraits>),
    /// The job's Python packages.
    Packages(Box<Packages>),
    /// The files of an input on one node.
    Files(Vec<InputFile>),
    /// The names of the pieces in one node's cache.
    CachedNames(Vec<String>),
    /// The splits of a custom reader.
    CustomSplits(Vec<String>),
    /// Keys that the map gave.
    Samples(Vec<Boundary>),
    /// The schemas of some pieces of an input.
    Schemas(FoundSchemas),
    /// Each piece of the split parses alone.
    CutsChecked,
    /// What a sweep has found, in order. Only a slot's own worker sees this.
    BadRecords(Vec<BadRecord>),
}

/// A record on which a program has failed twice, with no other input.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BadRecord {
    /// Its number in the task's input, from 0.
    pub number: u64,
    /// How the program failed.
    pub error: TaskError,
}

/// The schemas of some pieces of an input, each an encoded Arrow schema.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum FoundSchemas {
    /// What files state in their footers or headers. Of neighbours that agree, only the first.
    Stated(Vec<FileSchema>),
    /// What their records add up to.
    Inferred {
        /// The schema.
        #[serde(with = "serde_bytes")]
        schema: Vec<u8>,
        /// Whether the records are keys and values, and not JSON objects.
        has_pairs: bool,
    },
}

/// The schema that a file states.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileSchema {
    /// The file.
    pub url: String,
    /// An encoded Arrow schema.
    #[serde(with = "serde_bytes")]
    pub schema: Vec<u8>,
}

/// A file of a stage's result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Part {
    /// A file of the job's output. It stays invisible until the commit.
    Staged(Staged),
    /// A file for later stages. Its name is its attempt's own, so the task has put it in place.
    Intermediate(InputFile),
}

impl Part {
    /// Its bytes.
    pub fn size(&self) -> u64 {
        match self {
            Self::Staged(staged) => staged.size,
            Self::Intermediate(file) => file.size,
        }
    }

    /// The staged file, if this is a file of the job's output.
    pub fn staged(&self) -> Option<&Staged> {
        match self {
            Self::Staged(staged) => Some(staged),
            Self::Intermediate(_) => None,
        }
    }

    /// The file, if it is one for later stages.
    pub fn intermediate(&self) -> Option<&InputFile> {
        match self {
            Self::Staged(_) => None,
            Self::Intermediate(file) => Some(file),
        }
    }
}

/// A file that is written but not yet visible.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Staged {
    /// Where it will appear.
    pub url: String,
    /// The multipart upload's id, or the temporary file's path.
    pub upload: String,
    /// The ids of the upload's chunks.
    pub chunks: Vec<String>,
    /// Its bytes.
    pub size: u64,
    /// The attempt that wrote it.
    pub attempt: AttemptId,
}

/// A bad record or file that was left out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Skipped {
    /// The name of the task that met it.
    pub task: String,
    /// The file that it came from.
    pub source: String,
    /// Where it begins there. A whole file and a reduce's record have none.
    pub offset: Option<u64>,
    /// The start of the record.
    #[serde(with = "serde_bytes")]
    pub record: Vec<u8>,
    /// What went wrong.
    pub error: String,
    /// Whether all of `source` was left out.
    pub whole_file: bool,
}

/// What finished tasks add up to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Totals {
    /// The engine's and the programs' counters.
    pub counters: Counters,
    /// Bytes of input read from the task's own node.
    pub local_input: u64,
    /// Bytes of input read from elsewhere.
    pub remote_input: u64,
    /// Bytes of map output that lay on the reduce's own worker.
    pub local_shuffle: u64,
    /// Bytes of map output fetched from other workers.
    pub remote_shuffle: u64,
    /// What programs left in their side folders.
    pub side_files: Vec<Staged>,
    /// What was left out.
    pub skipped: Vec<Skipped>,
    /// With `reuse`, one for each file of the tasks' parts, in their order.
    #[serde(default)]
    pub copies: Vec<PartCopy>,
    /// Only those of one reduce have these. They are for the status page, and are not added up.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hot_keys: Vec<HotKey>,
}

impl Totals {
    /// Adds all that another task counted.
    pub fn add(&mut self, other: &Self) {
        self.add_figures(other);
        self.side_files.extend_from_slice(&other.side_files);
        self.skipped.extend_from_slice(&other.skipped);
        self.copies.extend_from_slice(&other.copies);
    }

    /// Adds another task's counters and bytes, but not its lists.
    pub fn add_figures(&mut self, other: &Self) {
        add_counters(&mut self.counters, &other.counters);
        self.local_input += other.local_input;
        self.remote_input += other.remote_input;
        self.local_shuffle += other.local_shuffle;
        self.remote_shuffle += other.remote_shuffle;
    }
}

/// Adds each of the counters in `more` to the one of its name in `sum`.
pub fn add_counters(sum: &mut Counters, more: &Counters) {
    for (name, count) in more {
        if let Some(total) = sum.get_mut(name) {
            *total = total.saturating_add(*count);
        } else {
            sum.insert(name.clone(), *count);
        }
    }
}

/// What the planner must know of a step's functions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct StepTraits {
    /// The map aggregates in a hash table.
    pub folds: bool,
    /// The reducer must see the whole step.
    pub single_part: bool,
    /// The reducer passes records on one by one, so equal keys may lie in neighbouring ranges.
    pub ungrouped: bool,
    /// The reducer's result is the same however the records are divided among maps.
    pub maps_ignore_cuts: bool,
}
