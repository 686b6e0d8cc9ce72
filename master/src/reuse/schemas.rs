//! Remembers the schemas of files, so that a rerun does not read each header or footer again.

use mapreduce_job::InputFormat;
use mapreduce_protocol::{FoundSchemas, Inspection, Piece, Split};

use super::cuts::{self, Candidate};
use super::index::Entry;
use super::names::Namer;
use super::stored_work::StoredWork;
use crate::assumptions::Setback;

/// A head costs the same whatever its file's size. This gives groups of a few hundred.
const HEADS_SPLIT_BYTES: u64 = 4 << 20;

pub(crate) struct StoredSchemas<'a> {
    pub stored: &'a StoredWork,
    pub namer: Namer<'a>,
}

impl StoredSchemas<'_> {
    /// The schemas of the splits' pieces, in order. `inspect` has workers find those not stored.
    pub async fn find(
        &self,
        splits: Vec<Split>,
        inspection: Inspection,
        inspect: impl AsyncFnOnce(Vec<Split>) -> Result<Vec<FoundSchemas>, Setback>,
    ) -> Result<Vec<FoundSchemas>, Setback> {
        let mut known = Vec::new();
        let mut unknown = Vec::new();
        for split in self.regroup(splits) {
            let name = self.namer.schemas(&split, inspection);
            match self.stored.find(&name) {
                Some(Entry::Schemas(found)) => known.push((name, Some(found))),
                _ => {
                    known.push((name, None));
                    unknown.push(split);
                }
            }
        }
        let mut fresh = Vec::new().into_iter();
        if !unknown.is_empty() {
            fresh = inspect(unknown).await?.into_iter();
        }
        let mut answers = Vec::new();
        for (name, stored) in known {
            answers.push(stored.unwrap_or_else(|| {
                let found = fresh.next().expect("each split has an answer");
                self.stored.insert(&name, Entry::Schemas(found.clone()));
                found
            }));
        }
        Ok(answers)
    }

    /// Files that state their schemas may be asked in any groups. These stay as files come and go.
    fn regroup(&self, splits: Vec<Split>) -> Vec<Split> {
        let Some(index) = splits.first().map(|split| split.input) else {
            return splits;
        };
        let input = &self.namer.stage.inputs[index];
        if !matches!(
            input.settings.format(),
            InputFormat::Csv | InputFormat::Parquet
        ) {
            return splits;
        }
        let heads: Vec<_> = splits.iter().flat_map(Split::file_ranges).collect();
        let candidates = heads.iter().map(|head| Candidate {
            key: cuts::key_of(input, &head.file, &self.namer.digests),
            weight: 0,
        });
        let groups = cuts::groups(&candidates.collect::<Vec<_>>(), HEADS_SPLIT_BYTES);
        let split_of = |group| {
            let heads: &[_] = &heads[group];
            Split {
                input: index,
                pieces: heads.iter().copied().cloned().map(Piece::File).collect(),
            }
        };
        groups.into_iter().map(split_of).collect()
    }
}
