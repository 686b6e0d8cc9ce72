//! Where records come from.

use encoding_rs::{Encoding, UTF_8};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

use crate::codec::Codec;
use crate::program::{Function, Program};
use crate::quantity::Quantity;

/// One source of records.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Input {
    /// A file, a folder (recursive) or a glob: `s3://`, `file://` or a path relative to the job
    /// file. Names below it that start with `_` or `.` are skipped, but for folders such as
    /// `_day=2`. Compressed files, such as `.gz`, `.zst`, `.bz2` and `.xz`, are decompressed.
    pub url: Option<String>,
    /// How bytes become records. Default Lines.
    pub format: Option<InputFormat>,
    /// This input's own map program, in place of the step's. For joins.
    pub map: Option<Program>,
    /// Puts the file's URL (and node, if it has one) and a tab before each record.
    pub with_source: Option<bool>,
    /// Bytes for one map task, such as 64Mi. The default follows the input's size, at most 256Mi.
    pub split_size: Option<Quantity>,
    /// Whether a command starts anew for each file of a split. Default true.
    pub process_per_file: Option<bool>,
    /// Reads the output of the earlier step of this name, in place of `url`.
    pub step: Option<String>,
    /// Rows: the columns to keep, in this order. `user.id` reaches into an object.
    pub columns: Option<Vec<String>>,
    /// Rows: keeps those that meet these conditions on a column and constants, in SQL's syntax.
    #[serde(rename = "where")]
    pub filter: Option<String>,
    /// Rows: gives columns a type: Text, Integer, Float, Decimal(P,S), Boolean, Date or Timestamp.
    pub types: Option<BTreeMap<String, String>>,
    /// Json: the member that holds the array of rows.
    pub rows_at: Option<String>,
    /// Csv: the character between columns. Default a comma, or the only one that the header has.
    pub delimiter: Option<String>,
    /// Csv: whether the first row names the columns. Without one they are numbered from 1.
    pub header: Option<bool>,
    /// Csv: the character that quotes a value. Default a double quote. Empty turns quoting off.
    pub quote: Option<String>,
    /// Csv: the character before a quote inside a quoted value. By default the quote is doubled.
    pub escape: Option<String>,
    /// Csv and Lines: lines that start with this are dropped.
    pub comment: Option<String>,
    /// Csv and Lines: the text's encoding, such as windows-1252. Default UTF-8.
    pub encoding: Option<String>,
    /// Csv and Lines: lines to drop at the start of each file.
    pub skip_rows: Option<u32>,
    /// Fixed: the size of a record.
    #[schemars(range(min = 1))]
    pub record_bytes: Option<u32>,
    /// Fixed: how many leading bytes are the key. Default all.
    pub key_bytes: Option<u32>,
    /// Range: how many numbers, from 0.
    pub count: Option<u64>,
    /// Custom: the reader in `executable`.
    pub reader: Option<Function>,
    /// Which nodes hold the data, so that maps run next to it.
    pub locality: Option<Locality>,
    /// S3 settings that differ from the environment.
    pub s3: Option<S3>,
}

impl Input {
    /// The format, or its default.
    pub fn format(&self) -> InputFormat {
        self.format.unwrap_or_default()
    }

    /// Whether a task can start in the middle of the file at `url`.
    pub fn can_split(&self, url: &str) -> bool {
        self.format() != InputFormat::WholeFile
            && self.rows_at.is_none()
            && Codec::of(url).is_none()
            && self.foreign_encoding().is_none()
    }

    /// The encoding that its text must be converted from, if that is not UTF-8.
    pub fn foreign_encoding(&self) -> Option<&'static Encoding> {
        let encoding = Encoding::for_label_no_replacement(self.encoding.as_ref()?.as_bytes());
        encoding.filter(|encoding| *encoding != UTF_8)
    }

    /// Whether it has a field that picks from rows, or gives them types.
    pub(crate) fn selects_rows(&self) -> bool {
        self.columns.is_some() || self.filter.is_some() || self.types.is_some()
    }

    /// The locality mode, if the input has one.
    pub fn mode(&self) -> Option<LocalityMode> {
        self.locality.as_ref().map(|locality| locality.mode)
    }
}

/// How bytes become records.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum InputFormat {
    /// One record a line.
    #[default]
    Lines,
    /// Each row as one JSON object, keyed by the header.
    Csv,
    /// Rows from JSON objects: one a line, back to back, or in an array.
    Json,
    /// Rows from Parquet files, matched by column name.
    Parquet,
    /// One record a file: its URL and its bytes.
    WholeFile,
    /// Binary records of `recordBytes`.
    Fixed,
    /// Keys and values, as a job with the output format Records wrote them.
    Records,
    /// The numbers from 0 up to `count`.
    Range,
    /// Whatever `reader` yields.
    Custom,
}

impl InputFormat {
    /// The format of rows that a file's name points to, also below a suffix such as `.gz`.
    pub fn by_suffix(url: &str) -> Option<Self> {
        let mut suffixes = url.rsplit('.');
        if Codec::of(url).is_some() {
            suffixes.next();
        }
        match suffixes.next()?.to_ascii_lowercase().as_str() {
            "csv" | "tsv" => Some(Self::Csv),
            "json" | "jsonl" | "ndjson" => Some(Self::Json),
            "parquet" | "parq" | "pq" => Some(Self::Parquet),
            _ => None,
        }
    }
}

/// Which nodes hold an input.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Locality {
    /// PerNode: each node has its own files at this path. Replicated: the same path on several
    /// nodes is one file. Cached: S3 data, kept in a folder on each node between jobs.
    pub mode: LocalityMode,
    /// The labels of the nodes that hold the data. Default all nodes that take pods.
    pub node_selector: Option<BTreeMap<String, String>>,
    /// PerNode and Replicated: what to do when a selected node does not answer. Default Fail.
    pub on_missing_node: Option<OnMissingNode>,
    /// Cached: where, and how much.
    pub cache: Option<Cache>,
}

impl Locality {
    /// Whether a node with these labels holds the input.
    pub fn selects(&self, labels: &BTreeMap<String, String>) -> bool {
        self.node_selector
            .iter()
            .flatten()
            .all(|(label, value)| labels.get(label) == Some(value))
    }
}

/// A node that may hold input, as the operator found it when the job started.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Node {
    /// Its name.
    pub name: String,
    /// Its zone, and those of its labels that the job's selectors ask about.
    pub labels: BTreeMap<String, String>,
    /// Whether a worker can be expected on it.
    pub ready: bool,
}

impl Node {
    /// The label that names a node's zone.
    pub const ZONE: &str = "topology.kubernetes.io/zone";
}

/// How data is laid out on nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum LocalityMode {
    /// Each node has its own files at the path.
    PerNode,
    /// The same path on several nodes is one file.
    Replicated,
    /// S3 data, kept in a node folder.
    Cached,
}

/// What to do without a node's listing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum OnMissingNode {
    /// Fail the job and name the node.
    Fail,
    /// Go on without the node's files.
    Skip,
}

/// A node folder that keeps S3 input between jobs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Cache {
    /// The name of an entry in `volumes` that stays on its node, such as a hostPath.
    pub volume: String,
    /// The most that this namespace keeps on one node, such as 50Gi.
    pub size: Quantity,
}

/// S3 settings that differ from the environment.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct S3 {
    /// The server's `https://` or `http://` URL.
    pub endpoint: Option<String>,
    /// The bucket's region.
    pub region: Option<String>,
    /// Sends no credentials, for a public bucket.
    pub anonymous: Option<bool>,
    /// Allows credentials from the instance metadata service when the environment has none.
    pub node_role: Option<bool>,
    /// More CA certificates to trust: PEM text, or the path of a PEM file.
    pub ca_bundle: Option<String>,
}
