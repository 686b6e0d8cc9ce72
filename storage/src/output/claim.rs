//! The claim: the one file that masters compete for. It also holds the journal's newest entries.
//!
//! Every release must read the claims of all earlier ones, so these are protobuf messages, and a
//! field's number is never used again.

use prost::Message;

use super::layout::CLAIM;
use super::manifest::Partitions;
use crate::error::{Error, Kind, Result};

/// The content of `_work/claim`.
#[derive(Clone, PartialEq, Message)]
pub struct Claim {
    /// The id of the job that the journal belongs to. It is empty if the journal is.
    #[prost(string, tag = "1")]
    pub job: String,
    /// Equal for runs that may resume each other.
    #[prost(string, tag = "2")]
    pub fingerprint: String,
    /// A random number that the master who holds the claim has chosen, or 0 once it is released.
    #[prost(fixed64, tag = "3")]
    pub holder: u64,
    /// Differs in every write, so that no two writes have the same ETag.
    #[prost(uint64, tag = "4")]
    pub serial: u64,
    /// Names the holder's process, so that a master on the same machine sees at once if it is dead.
    #[prost(string, tag = "5")]
    pub process: String,
    /// The files that hold the journal's older entries, oldest first.
    #[prost(string, repeated, tag = "6")]
    pub pages: Vec<String>,
    /// The journal's newest entries.
    #[prost(bytes = "vec", repeated, tag = "7")]
    pub entries: Vec<Vec<u8>>,
    /// How the entries are encoded.
    #[prost(uint32, tag = "8")]
    pub format: u32,
    /// Set by a rival who asks whether the holder is alive. The holder answers by clearing it.
    #[prost(bool, tag = "9")]
    pub challenged: bool,
    /// The files that a commit may have left when it could not be finished.
    /// They are no whole output, but they are ours to replace.
    #[prost(string, repeated, tag = "10")]
    pub leftovers: Vec<String>,
    /// The id of the holder's own job. It differs from `job` while the holder clears up after that.
    #[prost(string, optional, tag = "11")]
    pub holder_job: Option<String>,
    /// [`Leftovers::whole`], as JSON.
    #[prost(string, optional, tag = "12")]
    pub whole_partitions: Option<String>,
}

/// What commits have left when they could not be finished, and so wrote no `_SUCCESS`.
#[derive(Clone, Debug, Default)]
pub struct Leftovers {
    /// All files that may be there.
    pub names: Vec<String>,
    /// The folders that `ReplacePartitions` had not touched. The next such job keeps them.
    pub whole: Option<Partitions>,
}

/// The content of a file that [`Claim::pages`] names.
#[derive(Clone, PartialEq, Message)]
pub struct JournalPage {
    /// Entries, as in [`Claim::entries`].
    #[prost(bytes = "vec", repeated, tag = "1")]
    pub entries: Vec<Vec<u8>>,
}

impl Claim {
    /// Reads the file's bytes.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        parse(CLAIM, bytes)
    }

    /// The file's bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.encode_to_vec()
    }

    /// What unfinished commits have left.
    pub fn all_leftovers(&self) -> Result<Leftovers> {
        let whole = self.whole_partitions.as_deref().map(serde_json::from_str);
        Ok(Leftovers {
            names: self.leftovers.clone(),
            whole: whole.transpose().map_err(|error| damaged(CLAIM, error))?,
        })
    }

    /// Replaces [`Self::all_leftovers`].
    pub fn set_leftovers(&mut self, leftovers: Leftovers) {
        let as_json = |whole| serde_json::to_string(whole).expect("it is plain data");
        self.whole_partitions = leftovers.whole.as_ref().map(as_json);
        self.leftovers = leftovers.names;
    }

    /// Whether a job has left anything to resume, finish or abort.
    pub fn has_work(&self) -> bool {
        !self.job.is_empty()
    }

    /// Whether the folder's visible files may be those of a commit that is not finished.
    pub fn may_be_mid_commit(&self) -> bool {
        self.has_work() || !self.leftovers.is_empty()
    }
}

impl JournalPage {
    /// Reads the bytes of the file called `name`.
    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self> {
        parse(name, bytes)
    }

    /// The file's bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.encode_to_vec()
    }
}

fn parse<M: Message + Default>(name: &str, bytes: &[u8]) -> Result<M> {
    M::decode(bytes).map_err(|error| damaged(name, error))
}

fn damaged(name: &str, error: impl std::fmt::Display) -> Error {
    let message = format!("the output's {name} is damaged or not ours: {error}");
    Error::new(Kind::Invalid, message)
}
