//! Where results go.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

use crate::input::S3;
use crate::program::Function;
use crate::quantity::Quantity;

/// Where the last step's parts go.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Output {
    /// A folder: `s3://`, `file://` or a path relative to the job file.
    pub url: String,
    /// How records become bytes. Default Lines.
    pub format: Option<OutputFormat>,
    /// Custom: the writer in `executable`.
    pub writer: Option<Function>,
    /// Rows: gives columns a type, as an input's `types` does.
    pub types: Option<BTreeMap<String, String>>,
    /// Rows: puts them in Hive-style folders by these columns, such as `dt=2026-03-01/`.
    pub partition_by: Option<Vec<String>>,
    /// Starts a new file at about this many bytes, such as 128Mi.
    pub part_size: Option<Quantity>,
    /// Compresses each part and adds the suffix.
    pub compression: Option<Compression>,
    /// What to do when the folder holds an earlier job's output. Default Fail.
    pub if_exists: Option<IfExists>,
    /// S3 settings that differ from the environment.
    pub s3: Option<S3>,
}

impl Output {
    /// Whether the parts can be written only from rows with a known schema.
    pub fn needs_rows(&self) -> bool {
        use OutputFormat::{Csv, Json, Parquet};
        matches!(self.format, Some(Csv | Json | Parquet))
            || self.types.is_some()
            || self.partition_by.is_some()
    }

    /// The columns that `partitionBy` and `types` name.
    pub fn named_columns(&self) -> impl Iterator<Item = &String> {
        let typed = self.types.iter().flat_map(|types| types.keys());
        self.partition_by.iter().flatten().chain(typed)
    }

    /// The `partSize` of a valid job, in bytes.
    pub fn part_bytes(&self) -> Option<u64> {
        let size = self.part_size.as_ref()?;
        Some(size.bytes().expect("the job is valid"))
    }

    /// The name of a file of the task numbered `part`. Only with `partSize` has it more than one.
    pub fn file_name(&self, part: u32, file: u32) -> String {
        let mut name = format!("part-{part:05}");
        if self.part_size.is_some() {
            name += &format!("-{file:05}");
        }
        name += match self.format {
            Some(OutputFormat::Csv) => ".csv",
            Some(OutputFormat::Json) => ".jsonl",
            Some(OutputFormat::Parquet) => ".parquet",
            _ => "",
        };
        name + self.compression.map_or("", Compression::suffix)
    }
}

/// How records become bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum OutputFormat {
    /// One line a record.
    #[default]
    Lines,
    /// Rows as CSV, with a header.
    Csv,
    /// Rows as JSON objects, one a line.
    Json,
    /// Rows as Parquet, compressed with zstd.
    Parquet,
    /// Each key and value with nothing between or after them. All records must be one size.
    Fixed,
    /// Checksummed binary keys and values, for another job to read.
    Records,
    /// Whatever `writer` makes of them.
    Custom,
}

/// A compression format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Compression {
    /// `.gz`
    Gzip,
    /// `.zst`
    Zstd,
}

impl Compression {
    /// The ending of a file name, with its dot.
    pub fn suffix(self) -> &'static str {
        match self {
            Self::Gzip => ".gz",
            Self::Zstd => ".zst",
        }
    }
}

/// What to do about an earlier output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum IfExists {
    /// Refuse to start.
    Fail,
    /// Replace it once every task has succeeded.
    Replace,
    /// Replace only the `partitionBy` folders that this run writes, and keep the others.
    ReplacePartitions,
}
