//! Names work by a hash of all that can change its bytes.
//!
//! A name is the SHA-256 of a description's `Debug` text. Descriptions start from the whole stage
//! and leave out what cannot matter, so a field that is added later counts unless it is left out
//! here. The text need not be stable between releases, since the release is part of every name.

use mapreduce_job::table::{InputSchema, JoinKind, Operation, OrderKey, folder_values};
use mapreduce_job::{Counters, Job, Output, Program, Source, Stage, StageInput, Step};
use mapreduce_protocol::{Batch, FileRange, Inspection, Piece, Split, add_counters};
use mapreduce_rows::{Schema, schema};
use mapreduce_storage::reuse::{Digest, steady_number};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::rc::Rc;

use super::filter::residual;
use crate::stage_result::StageResult;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Name(String);

impl Name {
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

/// With an `executable`, any function may be the user's.
pub(super) fn has_users_programs(job: &Job, stage: &Stage) -> bool {
    let step = &stage.step;
    let of_inputs = stage.inputs.iter().map(|input| &input.settings.map);
    let of_step = [&step.map, &step.combine, &step.reduce];
    let mut programs = of_inputs.chain(of_step).flatten();
    if job.executable.is_none() {
        return programs.any(|program| program.function.is_none());
    }
    let partitioner = step.partition.as_ref().and_then(|of| of.function.as_ref());
    programs.next().is_some() || partitioner.is_some() || stage.output.writer.is_some()
}

/// The stage without its place in the job, and without the places that it reads and writes.
fn essentials(stage: &Stage) -> Stage {
    Stage {
        index: 0,
        name: String::new(),
        label: String::new(),
        round: 0,
        position: 0,
        params: None,
        round_end: None,
        // The stage's `inputs` and `operation` spell out what these say.
        step: Step {
            name: None,
            inputs: None,
            from: None,
            join: None,
            repeat: None,
            until_zero: None,
            ..stage.step.clone()
        },
        inputs: stage.inputs.iter().map(input_essentials).collect(),
        output: Output {
            url: String::new(),
            if_exists: None,
            s3: None,
            ..stage.output.clone()
        },
        ..stage.clone()
    }
}

/// Its URL and its `where` count only through the files that they select.
fn input_essentials(input: &StageInput) -> StageInput {
    let mut input = input.clone();
    input.path = None;
    input.source = match input.source {
        Source::Stage(_) => Source::Stage(0),
        Source::Files { .. } => Source::Files {
            listing: 0,
            url: String::new(),
        },
        other => other,
    };
    input.settings.url = None;
    input.settings.step = None;
    input.settings.s3 = None;
    input.settings.filter = None;
    if let Some(selection) = &mut input.selection {
        selection.filter = None;
        // It changes with every later step. Beyond the folders' columns, it counts only for an
        // earlier step with no rows, and there only by whether it is empty.
        let counts = input.source == Source::Stage(0) && !selection.named.is_empty();
        selection.named = vec![String::new(); usize::from(counts)];
    }
    input
}

fn leave_out_reduce_side(stage: &mut Stage) {
    stage.output = Output::default();
    let step = &mut stage.step;
    // A function may fold in the map, but a command never runs there unless it is the combiner.
    let is_command = |program: &Program| program.command.is_some();
    if step.combine.is_none() && step.reduce.as_ref().is_some_and(is_command) {
        step.reduce = Some(Program::function("a command"));
    }
}

/// The inputs' schemas, whether they come from the first rows or from all. That changes as files
/// come and go, and matters only to a map that may stop at a limit and so count fewer rows.
fn schemas_of(stage: &Stage, batch: &Batch) -> Vec<Option<InputSchema>> {
    let may_stop = match &stage.operation {
        Operation::Arrange(grouping, Some(limit)) => grouping.columns.is_empty() || *limit == 0,
        _ => false,
    };
    let mut schemas = batch.schemas.clone();
    for schema in schemas.iter_mut().flatten() {
        schema.is_from_first_rows &= may_stop;
    }
    schemas
}

/// Whether a built-in map's bytes depend on its task's number.
fn draws_on_task_number(stage: &Stage, has_shuffle: bool) -> bool {
    match &stage.operation {
        Operation::Programs | Operation::Copy => false,
        // Rows with a null key are spread over the parts.
        Operation::Join(_, kind) => {
            has_shuffle && !matches!(kind, JoinKind::Inner | JoinKind::Semi)
        }
        Operation::Aggregate(grouping, _)
        | Operation::Arrange(grouping, _)
        | Operation::Reduce(grouping) => {
            let mut keys = grouping.order.iter();
            keys.any(|key| matches!(key, OrderKey::Random(_)))
        }
    }
}

fn file_schema(found: &Option<InputSchema>) -> Schema {
    match found {
        Some(found) => schema::from_bytes(&found.files).expect("the planner has bound it"),
        None => Schema::empty(),
    }
}
