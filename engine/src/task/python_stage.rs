//! Decides where a stage's records are packed objects and not text.
//!
//! The choice follows from the stage alone. So a stage writes the same parts whoever reads them,
//! and its readers can tell what they get.

use mapreduce_job::{Destination, Job, Program, Source, Stage};

/// What a task must know of its job to run Python programs.
#[derive(Default)]
pub(crate) struct PythonFacts {
    /// The positions of the inputs that hold packed objects.
    pub object_inputs: Vec<usize>,
    pub may_skip_records: bool,
}

impl PythonFacts {
    pub fn of(job: &Job, stage: &Stage) -> Self {
        if !job.has_python_programs() {
            return Self::default();
        }
        let holds_objects = |input: &usize| match stage.inputs[*input].source {
            Source::Stage(parent) => writes_objects(&job.stage(parent)),
            _ => false,
        };
        Self {
            object_inputs: (0..stage.inputs.len()).filter(holds_objects).collect(),
            may_skip_records: job.fault_policy().skip_bad_records > 0,
        }
    }
}

pub(super) fn is_python(program: &Program) -> bool {
    program.python.is_some()
}

/// Whether the stage has Python programs and no others. `key` settings are for text.
pub(super) fn is_all_python(stage: &Stage) -> bool {
    let step = &stage.step;
    let identity = Program::function("identity");
    let maps = (0..stage.inputs.len()).map(|input| stage.map(input));
    let programs: Vec<_> = maps
        .filter(|map| *map != identity)
        .chain(step.combine.clone())
        .chain(step.reduce.clone())
        .collect();
    step.key.is_none() && !programs.is_empty() && programs.iter().all(is_python)
}

pub(super) fn writes_objects(stage: &Stage) -> bool {
    let ends_in_python = match &stage.step.reduce {
        Some(reduce) => is_python(reduce) && stage.step.key.is_none(),
        None => is_all_python(stage),
    };
    ends_in_python && stage.destination == Destination::Intermediate
}

/// The stage with `identity` for each Python program, for a check that has no interpreter.
pub(super) fn without_python(mut stage: Stage) -> Stage {
    let step = &mut stage.step;
    let of_inputs = stage.inputs.iter_mut().map(|input| &mut input.settings.map);
    let of_step = [&mut step.map, &mut step.combine, &mut step.reduce];
    for program in of_inputs.chain(of_step).flatten() {
        if is_python(program) {
            *program = Program::function("identity");
        }
    }
    stage
}
