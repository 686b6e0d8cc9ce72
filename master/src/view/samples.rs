//! How many bytes the job had moved at each time, in a bounded number of samples.

use serde::{Serialize, Serializer};

const MOST_SAMPLES: usize = 400;

/// The bytes of finished tasks, some seconds into the job.
#[derive(Clone, Copy)]
pub struct Sample {
    pub seconds: f32,
    pub input: u64,
    pub shuffle: u64,
    pub output: u64,
}

/// The page reads a sample as a row of numbers.
impl Serialize for Sample {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.seconds, self.input, self.shuffle, self.output).serialize(serializer)
    }
}

/// The newest sample is always the present. The others lie at least `spacing` seconds apart.
#[derive(Default)]
pub struct Samples {
    samples: Vec<Sample>,
    spacing: f32,
}

impl Samples {
    pub fn push(&mut self, sample: Sample) {
        if let [.., before, last] = self.samples[..]
            && last.seconds - before.seconds < self.spacing
        {
            self.samples.pop();
        }
        self.samples.push(sample);
        if self.samples.len() > MOST_SAMPLES {
            self.samples = self.samples.iter().copied().step_by(2).collect();
            self.spacing = sample.seconds / (MOST_SAMPLES / 2) as f32;
        }
    }

    pub fn as_slice(&self) -> &[Sample] {
        &self.samples
    }
}
