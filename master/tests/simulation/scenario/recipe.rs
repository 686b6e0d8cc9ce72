//! What a job computes. A record is a token, and each map and each reduce adds a mark to it.

use mapreduce_job::Job;
use serde_json::{Value, json};

/// The size of a record in an input file, with its line end.
pub const RECORD_BYTES: u64 = 9;

#[derive(Clone, Debug)]
pub struct Recipe {
    pub inputs: Vec<Input>,
    pub steps: Vec<Step>,
    /// Such a job resumes under another id only when asked to.
    pub runs_users_code: bool,
}

#[derive(Clone, Debug)]
pub struct Input {
    pub data: Data,
    pub split_bytes: u64,
}

#[derive(Clone, Copy, Debug)]
pub enum Data {
    /// A folder of files, each with as many records.
    Files { files: u32, records: u32 },
    /// The numbers below this one.
    Numbers(u64),
}

#[derive(Clone, Debug)]
pub struct Step {
    /// What its map adds to each record.
    pub mark: char,
    pub further_input: Option<Input>,
    pub rounds: u32,
    pub shuffle: Shuffle,
    /// Whether each map also writes its records to a side file.
    pub writes_side_files: bool,
}

/// A shuffle has a number of parts.
#[derive(Clone, Copy, Debug)]
pub enum Shuffle {
    None,
    Hash(u32),
    Range(u32),
}

/// A file of an input.
pub struct InputFile {
    pub name: String,
    pub records: Vec<String>,
}

impl Recipe {
    /// One step with just so many tasks.
    pub fn of_size(maps: u32, reduces: u32) -> Self {
        let input = Input {
            data: Data::Files {
                files: 1,
                records: maps,
            },
            split_bytes: RECORD_BYTES,
        };
        let step = Step {
            mark: 'a',
            further_input: None,
            rounds: 1,
            shuffle: match reduces {
                0 => Shuffle::None,
                parts => Shuffle::Hash(parts),
            },
            writes_side_files: false,
        };
        Self {
            inputs: vec![input],
            steps: vec![step],
            runs_users_code: false,
        }
    }

    /// The job that a user would write. `root` is the URL of the folder that holds all data.
    pub fn job(&self, root: &str, output_url: &str) -> Job {
        let inputs: Vec<_> = self.inputs.iter().map(|input| input.spec(root)).collect();
        let steps: Vec<_> = self.steps.iter().map(|step| step.spec(root)).collect();
        let mut job = json!({"inputs": inputs, "steps": steps, "output": {"url": output_url}});
        if self.runs_users_code {
            job["executable"] = "program".into();
        }
        serde_json::from_value(job).unwrap()
    }

    pub fn input_files(&self) -> impl Iterator<Item = InputFile> {
        let further = self.steps.iter().flat_map(|step| &step.further_input);
        let inputs = self.inputs.iter().chain(further);
        inputs.flat_map(|input| input.data.files())
    }
}

impl Step {
    fn spec(&self, root: &str) -> Value {
        let mut step = json!({"map": {"function": self.mark}});
        if self.writes_side_files {
            step["map"]["args"] = json!({"sideFile": 1});
        }
        if self.rounds > 1 {
            step["repeat"] = self.rounds.into();
        }
        if let Some(input) = &self.further_input {
            step["inputs"] = json!([input.spec(root)]);
        }
        step["partition"] = match self.shuffle {
            Shuffle::None => return step,
            Shuffle::Hash(parts) => json!({"count": parts}),
            Shuffle::Range(parts) => json!({"count": parts, "method": "Range"}),
        };
        step["reduce"] = json!({"function": "mark"});
        step
    }
}

impl Input {
    fn spec(&self, root: &str) -> Value {
        let mut input = match self.data {
            Data::Files { files, records } => {
                json!({"url": format!("{root}/{}", folder_of(files, records))})
            }
            Data::Numbers(count) => json!({"format": "Range", "count": count}),
        };
        input["splitSize"] = self.split_bytes.to_string().into();
        input
    }
}

impl Data {
    pub fn files(self) -> Vec<InputFile> {
        let Self::Files { files, records } = self else {
            return Vec::new();
        };
        let file = |file| InputFile {
            name: format!("{}/{file}.txt", folder_of(files, records)),
            records: (0..records)
                .map(|record| format!("{files}{file}{record:06}"))
                .collect(),
        };
        (0..files).map(file).collect()
    }
}

fn folder_of(files: u32, records: u32) -> String {
    format!("input-{files}x{records}")
}
