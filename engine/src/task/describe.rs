//! Checks a job's functions before it runs, by making each of them once.

use mapreduce_job::table::Operation;
use mapreduce_job::{Job, Problem, Stage};
use mapreduce_protocol::{Batch, StepTraits};
use std::path::Path;

use super::context::Context;
use super::programs::Combiner;
use super::python_stage::without_python;
use crate::error::Result;
use crate::functions::Functions;

impl Functions {
    /// Checks that a job names only functions that are here, with arguments that they take.
    pub fn check(&self, job: &Job) -> Result<(), Problem> {
        describe(self, job)?;
        Ok(())
    }
}

/// Makes every function that the job names, and says what the master must know of each step.
pub(crate) fn describe(functions: &Functions, job: &Job) -> Result<Vec<StepTraits>, Problem> {
    let mut traits = vec![StepTraits::default(); job.steps.len()];
    for index in job.first_stages() {
        let stage = job.stage(index);
        let position = stage.position;
        // The master knows all that there is to know of the other operations.
        if matches!(stage.operation, Operation::Programs | Operation::Reduce(_)) {
            let has_reduce = stage.step.reduce.is_some();
            let found = describe_step(functions, job, stage)?;
            if has_reduce {
                traits[position] = found;
            }
        }
    }
    Ok(traits)
}

fn describe_step(
    functions: &Functions,
    job: &Job,
    mut stage: Stage,
) -> Result<StepTraits, Problem> {
    let position = stage.position;
    let field = |name: &str| format!("steps[{position}].{name}");
    let inputs: Vec<_> = stage
        .inputs
        .iter()
        .map(|input| input.path.clone())
        .collect();
    // The step's map is checked even if every input brings its own: a later round may use it.
    let mut plain_input = stage.inputs[0].clone();
    plain_input.settings = Default::default();
    stage.inputs.push(plain_input);
    stage.output = job.output.clone();
    if functions.interpreter.is_none() {
        stage = without_python(stage);
    }

    let batch = Batch::default();
    let context = Context::detached(functions, &stage, &batch, Path::new(""));
    at(field("map"), context.mapper(inputs.len()))?;
    for (input, path) in inputs.iter().enumerate() {
        let Some(path) = path else { continue };
        at(format!("{path}.map"), context.mapper(input))?;
        at(format!("{path}.reader"), context.reader(input))?;
    }
    let reducer = at(field("reduce"), context.reducer())?;
    let combiner = at(field("combine"), context.combiner())?;
    at(field("partition.function"), context.partitioning())?;
    at("output.writer".into(), context.writer())?;

    let traits = StepTraits {
        folds: matches!(combiner, Combiner::Table(_)),
        single_part: reducer
            .as_ref()
            .is_some_and(|reducer| reducer.needs_single_part()),
        ungrouped: reducer
            .as_ref()
            .is_some_and(|reducer| reducer.is_ungrouped()),
        maps_ignore_cuts: at(field("map"), context.maps_ignore_cuts(&combiner))?,
    };
    let parts = stage
        .step
        .partition
        .as_ref()
        .and_then(|partition| partition.count);
    if traits.single_part && parts.is_some_and(|parts| parts > 1) {
        let rule = "must be 1, since this reducer sees the whole step";
        return Err(Problem::new(field("partition.count"), rule));
    }
    Ok(traits)
}

/// Blames a field of the job file if its function could not be made.
fn at<T>(path: String, made: Result<T>) -> Result<T, Problem> {
    made.map_err(|error| Problem::new(path, format!("{error:#}")))
}
