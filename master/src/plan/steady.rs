//! Cuts an input for a job with `reuse`: group by group, so that no cut depends on far-off files.

use mapreduce_job::{Input, Job, Quantity, Stage, StageInput};
use mapreduce_protocol::FileRange;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::packing::weight;
use super::splits::Cutter;
use crate::reuse::cuts::{self, Candidate};
use crate::stage_result::StageResult;

pub(super) struct SteadyCuts {
    default_size: Quantity,
    /// The digest of each file of the stage's parents, by its URL.
    digests: BTreeMap<String, String>,
}

impl SteadyCuts {
    /// None if the job has no `reuse`.
    pub fn of(job: &Job, stage: &Stage, parents: &[Rc<StageResult>]) -> Option<Self> {
        job.reuse.as_ref()?;
        Some(Self {
            default_size: cuts::default_split_size(job, stage),
            digests: parents.iter().flat_map(|parent| parent.digests()).collect(),
        })
    }

    /// As [`Cutter::cut_files`].
    pub fn cut_files(
        &self,
        cutter: Cutter,
        input: &StageInput,
        files: &[FileRange],
    ) -> Result<Vec<Vec<FileRange>>, String> {
        let named_size = input.settings.split_size.as_ref();
        let size = named_size.unwrap_or(&self.default_size);
        let settings = Input {
            split_size: Some(size.clone()),
            ..input.settings.clone()
        };
        let cutter = Cutter {
            input: &settings,
            ..cutter
        };
        let candidates = files.iter().map(|range| Candidate {
            key: cuts::key_of(input, &range.file, &self.digests),
            weight: weight(&range.file),
        });
        let mut maps = Vec::new();
        for group in cuts::groups(&candidates.collect::<Vec<_>>(), size.bytes()?) {
            maps.extend(cutter.cut_files(&files[group])?);
        }
        Ok(maps)
    }
}
