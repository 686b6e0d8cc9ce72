//! The rules for how steps read each other.

use std::collections::BTreeSet;

use crate::job::Job;
use crate::nearest::nearest;
use crate::problem::{Checked, Problem};

/// Each step must be read by a later one, or else be the last, and no step may read another twice.
pub(super) fn check_graph(job: &Job) -> Checked {
    if let Some(index) = job.inputs.iter().position(|input| input.step.is_some()) {
        return Err(Problem::new(
            format!("inputs[{index}].step"),
            "has no earlier step to read",
        ));
    }
    Problem::unless(
        job.steps[0].from.is_none(),
        "steps[0].from",
        "would leave the job's inputs unread; the first step reads those",
    )?;
    let mut read = BTreeSet::new();
    for position in 0..job.steps.len() {
        let parents = parents_of(job, position);
        read.extend(parents.map_err(|problem| problem.below(&format!("steps[{position}]")))?);
    }
    match (0..job.steps.len() - 1).find(|position| !read.contains(position)) {
        Some(unread) => Err(Problem::new(
            format!("steps[{unread}]"),
            "is read by no later step, since the next one has from; name it, and read it with step",
        )),
        None => Ok(()),
    }
}

/// The positions of the steps that one reads.
pub(crate) fn parents_of(job: &Job, position: usize) -> Checked<BTreeSet<usize>> {
    let step = &job.steps[position];
    let mut parents = BTreeSet::new();
    match &step.from {
        Some(from) => Problem::unless(!from.is_empty(), "from", "needs at least one entry")?,
        None => parents.extend(position.checked_sub(1)),
    }
    for (path, input) in step.own_inputs() {
        let Some(name) = &input.step else { continue };
        let path = format!("{path}.step");
        let parent = find_step(job, position, name).map_err(|rule| Problem::new(&path, rule))?;
        let rule = format!("reads the step {name:?}, which this step reads already");
        Problem::unless(parents.insert(parent), &path, rule)?;
    }
    Ok(parents)
}

/// The one step of this name, which must come before the `reader`.
fn find_step(job: &Job, reader: usize, name: &str) -> Result<usize, String> {
    let names = || job.steps.iter().filter_map(|step| step.name.as_deref());
    if names().filter(|other| *other == name).count() > 1 {
        return Err(format!("several steps are called {name:?}"));
    }
    match (job.position_of(name), nearest(name, names())) {
        (Some(position), _) if position < reader => Ok(position),
        (Some(_), _) => Err(format!("the step {name:?} must come earlier")),
        (None, Some(near)) => Err(format!(
            "no step is called {name:?}; did you mean {near:?}?"
        )),
        (None, None) => Err(format!("no step is called {name:?}")),
    }
}
