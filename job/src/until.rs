//! The part of a job that one of its steps needs.

use std::collections::BTreeSet;

use crate::job::Job;
use crate::nearest::nearest;
use crate::output::{Output, OutputFormat};
use crate::validate::parents_of;

impl Job {
    /// A valid job without the steps that the named one does not need. That one's result is then
    /// the output. The error says what is wrong with the name.
    pub fn until(&self, name: &str) -> Result<Self, String> {
        let names = self.step_names();
        let Some(last) = names.iter().position(|other| other == name) else {
            return Err(match nearest(name, names.iter().map(String::as_str)) {
                Some(near) => format!("the job has no such step; did you mean {near:?}?"),
                None => format!("the job has no such step, only {}", names.join(", ")),
            });
        };
        let mut job = self.clone();
        if last + 1 == self.steps.len() {
            return Ok(job);
        }
        job.steps.clear();
        for position in self.needed_by(last) {
            let mut step = self.steps[position].clone();
            // A name that follows from the position must not move with it.
            step.name = Some(names[position].clone());
            job.steps.push(step);
        }
        if let Some(from) = job.steps[0].from.take() {
            job.inputs = from;
        }
        // The output's settings were meant for another step's result. This format takes any.
        job.output = Output {
            url: self.output.url.clone(),
            format: Some(OutputFormat::Records),
            s3: self.output.s3.clone(),
            ..Output::default()
        };
        Ok(job)
    }

    /// The positions of a step, of the steps that it reads, of those that they read, and so on.
    fn needed_by(&self, last: usize) -> BTreeSet<usize> {
        let mut needed = BTreeSet::from([last]);
        for position in (0..=last).rev() {
            if needed.contains(&position) {
                needed.append(&mut parents_of(self, position).expect("the job is valid"));
            }
        }
        needed
    }
}
