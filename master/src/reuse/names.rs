//! Names work by a hash of all that can change its bytes.
//!
//! A name is the SHA-256 of a description's `Debug` text. That text need not be stable between
//! releases, since the release is part of every name.

use mapreduce_job::table::{InputSchema, Operation, folder_values};
use mapreduce_job::{Counters, Job, Source, Stage, StageInput};
use mapreduce_protocol::{Batch, FileRange, Inspection, Piece, Split, add_counters};
use mapreduce_rows::{Schema, schema};
use mapreduce_storage::reuse::{Digest, steady_number};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::rc::Rc;

use super::essentials::{
    draws_on_task_number, essentials, has_users_programs, input_essentials, leave_out_reduce_side,
    schemas_of,
};
use super::filter::residual;
use crate::stage_result::StageResult;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Name(String);

impl Name {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub(super) fn of(description: &impl Debug) -> Self {
        Self(Digest::of(format!("{description:?}").as_bytes()))
    }
}

/// What one of a stage's inputs reads.
pub(crate) enum InputFiles {
    Listed {
        /// Without those that `where` rules out.
        files: Rc<Vec<FileRange>>,
        folder_columns: Vec<String>,
    },
    /// The digests of an earlier stage's files.
    Parts(Vec<String>),
    /// The input's settings say it all.
    Numbers,
}

/// Why a stage's work cannot be named, if it cannot.
pub(crate) fn obstacle(stage: &Stage) -> Option<&'static str> {
    stage.inputs.iter().find_map(|input| match input.source {
        Source::Custom => Some("a custom reader's input has no version"),
        Source::NodeFiles { .. } => Some("files on nodes' own disks have no version"),
        Source::Stage(_) | Source::Files { .. } | Source::Range(_) => None,
    })
}

/// Names the work of one stage.
pub(crate) struct Namer<'a> {
    pub job: &'a Job,
    pub stage: Stage,
    /// The name of users' code. It must be set if the stage [`Self::needs_code`].
    pub code: Option<Name>,
    /// The name of the release and of `reuse.version`.
    edition: &'a Name,
    /// The counters of the stage's parents.
    last_counters: Counters,
    /// The digest of each of the parents' files, by its URL.
    pub(super) digests: BTreeMap<String, String>,
}

impl<'a> Namer<'a> {
    pub fn new(
        job: &'a Job,
        stage: &Stage,
        edition: &'a Name,
        parents: &[Rc<StageResult>],
    ) -> Self {
        let mut last_counters = Counters::new();
        let mut digests = BTreeMap::new();
        for parent in parents {
            add_counters(&mut last_counters, &parent.totals.counters);
            digests.extend(parent.digests());
        }
        Self {
            job,
            stage: stage.clone(),
            code: None,
            edition,
            last_counters,
            digests,
        }
    }

    /// Whether any of the stage's work depends on users' code.
    pub fn needs_code(&self) -> bool {
        self.job.executable.is_some() || has_users_programs(self.job, &self.stage)
    }

    /// The stage's settings alone. It tells a changed step from a changed input.
    pub fn settings(&self) -> Name {
        Name::of(&("settings", self.edition, essentials(&self.stage)))
    }

    /// What its programs see beyond those settings. It too serves only to say what has changed.
    pub fn surroundings(&self) -> Name {
        let params = self.code.as_ref().map(|_| &self.job.params);
        Name::of(&("surroundings", self.settings(), &self.code, params))
    }

    /// All of the stage's work. It needs no plan, so a stage that is reused whole is not planned.
    pub fn whole_stage(&self, inputs: &[InputFiles]) -> Name {
        let mut read = Vec::new();
        for (input, files) in self.stage.inputs.iter().zip(inputs) {
            let files = match files {
                InputFiles::Listed {
                    files,
                    folder_columns,
                } => {
                    let files = files.iter().map(|range| &range.file);
                    Name::of(&(files.collect::<Vec<_>>(), folder_columns))
                }
                InputFiles::Parts(digests) => Name::of(digests),
                InputFiles::Numbers => Name::of(&()),
            };
            read.push((&input.settings.url, &input.settings.filter, files));
        }
        let recipe = self.recipe(&essentials(&self.stage));
        Name::of(&("stage", recipe, read))
    }

    /// The work of each map. None if the maps depend on each other's input.
    pub fn maps(&self, batch: &Batch, splits: &[Split]) -> Option<Vec<Name>> {
        let is_by_folder = self.stage.operation == Operation::Copy && batch.reduces > 0;
        if self.stage.step.is_ranged() || is_by_folder || !batch.boundaries.is_empty() {
            return None;
        }
        let has_shuffle = batch.reduces > 0;
        let mut stage = essentials(&self.stage);
        if has_shuffle {
            leave_out_reduce_side(&mut stage);
        }
        let file_schemas: Vec<_> = batch.schemas.iter().map(file_schema).collect();
        let name_split = |split: &Split| self.split(split, &file_schemas[split.input]);
        let broadcast = batch.broadcast.as_ref().map(name_split);
        let shared = Name::of(&(
            self.recipe(&stage),
            batch.reduces,
            schemas_of(&stage, batch),
            &batch.kept_schema,
            broadcast,
        ));
        let runs_programs = has_users_programs(self.job, &stage);
        let sees_number = runs_programs || draws_on_task_number(&stage, has_shuffle);
        // The first part of a table has a file even if it has no rows.
        let first_is_special = !has_shuffle && stage.operation != Operation::Programs;

        let mut names = Vec::new();
        for (index, split) in splits.iter().enumerate() {
            let number = match steady_number(&self.stage, split) {
                _ if !sees_number => String::new(),
                Some(steady) => steady.to_string(),
                None if runs_programs => format!("{index} of {}", splits.len()),
                None => index.to_string(),
            };
            let is_first = first_is_special && index == 0;
            names.push(Name::of(&(
                "map",
                &shared,
                name_split(split),
                number,
                is_first,
            )));
        }
        Some(names)
    }

    /// The schemas of a split's pieces. No program of the user's has a part in them.
    pub fn schemas(&self, split: &Split, inspection: Inspection) -> Name {
        let input = &self.stage.inputs[split.input];
        let filters = input.selection.iter().flat_map(|of| &of.filter);
        let tested: Vec<_> = filters.flat_map(|filter| filter.columns()).collect();
        let reading = (input_essentials(input), tested, self.skip_limits());
        Name::of(&(
            "schemas",
            self.edition,
            reading,
            self.split(split, &Schema::empty()),
            inspection,
        ))
    }

    /// All that the stage's tasks see, but for their input.
    fn recipe(&self, stage: &Stage) -> Name {
        let mut seen_by_programs = None;
        if has_users_programs(self.job, stage) {
            let position = (&self.stage.label, self.stage.round);
            seen_by_programs = Some((&self.job.params, &self.last_counters, position));
        }
        let mut code = None;
        if seen_by_programs.is_some() || self.job.executable.is_some() {
            code = Some(
                self.code
                    .as_ref()
                    .expect("the caller has checked `needs_code`"),
            );
        }
        Name::of(&(
            self.edition,
            stage,
            self.skip_limits(),
            code,
            seen_by_programs,
        ))
    }

    fn skip_limits(&self) -> (u32, u32) {
        let policy = self.job.fault_policy();
        (policy.skip_bad_records, policy.skip_bad_files)
    }

    fn split(&self, split: &Split, files: &Schema) -> Name {
        let input = &self.stage.inputs[split.input];
        let pieces = split
            .pieces
            .iter()
            .map(|piece| self.piece(input, files, piece));
        Name::of(&(split.input, pieces.collect::<Vec<_>>()))
    }

    fn piece(&self, input: &StageInput, files: &Schema, piece: &Piece) -> String {
        let Piece::File(FileRange {
            file, start, end, ..
        }) = piece
        else {
            return format!("{piece:?} {:?}", input.settings.filter);
        };
        match &input.source {
            Source::Files { url, .. } => {
                let folders = folder_values(url, &file.url);
                let filter = input
                    .selection
                    .as_ref()
                    .map(|of| residual(of, files, &folders));
                format!("{file:?} {start}..{end} {folders:?} {filter:?}")
            }
            _ => {
                let digest = &self.digests[&file.url];
                format!("{digest} {start}..{end} {:?}", input.settings.filter)
            }
        }
    }
}

fn file_schema(found: &Option<InputSchema>) -> Schema {
    match found {
        Some(found) => schema::from_bytes(&found.files).expect("the planner has bound it"),
        None => Schema::empty(),
    }
}
