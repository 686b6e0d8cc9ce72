//! What of a stage can change its tasks' bytes.
//!
//! Each function starts from the whole stage and leaves out what cannot matter. So a field that is
//! added later counts, unless it is left out here.

use mapreduce_job::table::{InputSchema, JoinKind, Operation, OrderKey};
use mapreduce_job::{Job, Output, Program, Source, Stage, StageInput, Step};
use mapreduce_protocol::Batch;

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
pub(super) fn essentials(stage: &Stage) -> Stage {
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
pub(super) fn input_essentials(input: &StageInput) -> StageInput {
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

pub(super) fn leave_out_reduce_side(stage: &mut Stage) {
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
pub(super) fn schemas_of(stage: &Stage, batch: &Batch) -> Vec<Option<InputSchema>> {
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
pub(super) fn draws_on_task_number(stage: &Stage, has_shuffle: bool) -> bool {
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
