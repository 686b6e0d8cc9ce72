//! The messages between a job's processes, and the transport that carries them.

#[cfg(feature = "grpc")]
pub mod tls;
#[cfg(feature = "grpc")]
pub mod transport;

#[allow(missing_docs, clippy::all, reason = "generated from proto/")]
mod generated {
    include!(concat!(env!("OUT_DIR"), "/mapreduce.rs"));
}

pub use generated::*;
pub use prost::Message;
use std::{fmt, io};

/// Changes when a slot built on an older library can no longer serve this worker.
pub const SLOT_VERSION: u32 = 1;

/// Set for a process that a worker starts as a slot. Its stdin is the socket to that worker.
pub const SLOT_VARIABLE: &str = "MAPREDUCE_SLOT";

impl TaskId {
    /// A map task.
    pub fn map(index: u32) -> Self {
        Self {
            reduce: false,
            index,
        }
    }

    /// A reduce task.
    pub fn reduce(index: u32) -> Self {
        Self {
            reduce: true,
            index,
        }
    }

    /// The name that users see, such as `s1-map-7`.
    pub fn name(self, stage: u32) -> String {
        format!(
            "s{}-{}-{}",
            stage + 1,
            if self.reduce { "reduce" } else { "map" },
            self.index
        )
    }

    /// The stage and task that a name stands for.
    pub fn parse(name: &str) -> Option<(u32, Self)> {
        let [stage, phase @ ("map" | "reduce"), index] =
            name.strip_prefix('s')?.split('-').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        Some((
            stage.parse::<u32>().ok()?.checked_sub(1)?,
            Self {
                reduce: phase == "reduce",
                index: index.parse().ok()?,
            },
        ))
    }
}

impl TaskError {
    /// An error with no place in the input.
    pub fn new(fault: Fault, message: impl fmt::Display) -> Self {
        Self {
            fault: fault.into(),
            message: format!("{message:#}"),
            ..Self::default()
        }
    }

    /// A failure to use a worker's scratch space. Another worker may do better.
    pub fn of_scratch(error: &io::Error) -> Self {
        let full = matches!(
            error.kind(),
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded
        );
        Self::new(
            if full {
                Fault::Exhausted
            } else {
                Fault::Transient
            },
            format!("the worker's scratch space: {error}"),
        )
    }
}

impl fmt::Display for TaskError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for TaskError {}

impl Outcome {
    /// How an attempt of `batch` ended.
    pub fn new(batch: u64, task: &Task, result: Result<Success, TaskError>) -> Self {
        let result = Some(result.map_or_else(outcome::Result::Error, outcome::Result::Success));
        Self {
            batch,
            attempt: task.attempt,
            id: task.id,
            result,
            stderr: Vec::new(),
        }
    }

    /// The result as Rust has it.
    pub fn into_result(self) -> Result<Success, TaskError> {
        match self.result {
            Some(outcome::Result::Success(success)) => Ok(success),
            Some(outcome::Result::Error(error)) => Err(error),
            None => Err(TaskError::new(
                Fault::Transient,
                "the attempt ended with no result",
            )),
        }
    }

    /// What the attempt made, if it succeeded.
    pub fn success(&self) -> Option<&Success> {
        match &self.result {
            Some(outcome::Result::Success(success)) => Some(success),
            _ => None,
        }
    }
}

impl Tally {
    /// Adds what another task counted.
    pub fn add(&mut self, other: &Self) {
        for (name, count) in &other.counters {
            match self.counters.get_mut(name) {
                Some(total) => *total = total.saturating_add(*count),
                None => drop(self.counters.insert(name.clone(), *count)),
            }
        }
        self.local_input += other.local_input;
        self.remote_input += other.remote_input;
        self.local_shuffle += other.local_shuffle;
        self.remote_shuffle += other.remote_shuffle;
        self.side_files.extend_from_slice(&other.side_files);
        self.skipped.extend_from_slice(&other.skipped);
    }
}

impl Split {
    /// The bytes that the split owns.
    pub fn bytes(&self) -> u64 {
        self.pieces
            .iter()
            .map(|piece| piece.end - piece.start)
            .sum()
    }
}

/// One map's share in a digest. A digest is the XOR of the shares, so order does not matter.
pub fn digest_share(map: u32, checksum: u64) -> u64 {
    // The SplitMix64 finaliser: without mixing, two maps that swap outputs would cancel out.
    let mut x = checksum.wrapping_add(u64::from(map + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ (x >> 31)
}

impl RunIndex {
    /// Where a part's records lie, if the run has any.
    pub fn segment(&self, part: u32) -> Option<Segment> {
        let [offset, end] = *self.offsets.get(part as usize..)?.first_chunk()?;
        (end > offset).then(|| Segment {
            offset,
            length: end - offset,
            largest_block: (end - offset).min(self.largest_block.into()) as u32,
        })
    }
}
