//! A job as the flat list of what runs: one stage for each round of each step.

use crate::{Input, InputFormat, Job, Output, OutputFormat, Program, Step};

/// One round of one step, with its inputs and output spelled out.
#[derive(Clone, Debug)]
pub struct Stage {
    /// The position among all stages, from 0.
    pub index: u32,
    /// The step's name, with the round if it repeats.
    pub name: String,
    /// The round, from 0.
    pub round: u32,
    /// The step's position in the job, from 0.
    pub position: usize,
    /// The step.
    pub step: Step,
    /// What is read, in order. After the first stage, the first is the output of the one before.
    pub inputs: Vec<Input>,
    /// What is written: the job's output for the last stage, else a folder under `_work/`.
    pub output: Output,
}

/// The file name of a part.
pub fn part_name(part: u32, suffix: &str) -> String {
    format!("part-{part:05}{suffix}")
}

impl Stage {
    /// The map program for one of the inputs.
    pub fn map(&self, input: usize) -> Program {
        let own = self.inputs[input].map.as_ref();
        own.or(self.step.map.as_ref())
            .cloned()
            .unwrap_or_else(|| Program::function("identity"))
    }

    /// The file name of a part.
    pub fn part_name(&self, part: u32) -> String {
        part_name(part, self.part_suffix())
    }

    /// The ending of the parts' names.
    pub fn part_suffix(&self) -> &'static str {
        self.output
            .compression
            .map_or("", |compression| compression.suffix())
    }
}

impl Job {
    fn rounds(&self) -> impl Iterator<Item = (usize, u32)> {
        self.steps
            .iter()
            .enumerate()
            .flat_map(|(i, step)| (0..step.repeat.unwrap_or(1)).map(move |round| (i, round)))
    }

    /// The number of stages.
    pub fn stage_count(&self) -> u64 {
        self.steps
            .iter()
            .map(|step| u64::from(step.repeat.unwrap_or(1)))
            .sum()
    }

    /// The index of each step's first stage.
    pub fn first_stages(&self) -> impl Iterator<Item = u32> {
        self.rounds()
            .zip(0..)
            .filter(|((_, round), _)| *round == 0)
            .map(|(_, index)| index)
    }

    /// The stage at `index`, for the run with the id `job_id`.
    ///
    /// # Panics
    /// If the job has no such stage.
    pub fn stage(&self, job_id: &str, index: u32) -> Stage {
        let (position, round) = self.rounds().nth(index as usize).expect("the stage exists");
        let step = self.steps[position].clone();
        let work = |index: u32| {
            format!(
                "{}/_work/{job_id}/step-{index}",
                self.output.url.trim_end_matches('/')
            )
        };
        let s3 = self.output.s3.clone();
        let mut inputs = match index.checked_sub(1) {
            None => self.inputs.clone(),
            Some(before) => vec![Input {
                url: Some(work(before)),
                format: Some(InputFormat::Records),
                process_per_file: Some(false),
                s3: s3.clone(),
                ..Input::default()
            }],
        };
        inputs.extend(step.inputs.iter().flatten().cloned());
        let output = if u64::from(index) + 1 == self.stage_count() {
            self.output.clone()
        } else {
            Output {
                url: work(index),
                format: Some(OutputFormat::Records),
                s3,
                ..Output::default()
            }
        };
        let mut name = step
            .name
            .clone()
            .unwrap_or_else(|| format!("step-{}", position + 1));
        if step.repeat.is_some() {
            name = format!("{name} round {round}");
        }
        Stage {
            index,
            name,
            round,
            position,
            step,
            inputs,
            output,
        }
    }
}
