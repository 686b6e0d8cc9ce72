//! The right output of a recipe, worked out in one loop. It knows nothing of stages or tasks.

use super::recipe::{Data, Input, Recipe, Shuffle};

pub struct Expected {
    /// The records of all parts, sorted.
    pub records: Vec<String>,
    /// The records of all side files, sorted.
    pub side_records: Vec<String>,
    /// How many records all maps have seen.
    pub mapped: usize,
    /// The shuffle that makes the parts.
    pub last_shuffle: Shuffle,
}

pub fn expected(recipe: &Recipe) -> Expected {
    let mut records: Vec<_> = recipe.inputs.iter().flat_map(read).collect();
    let mut side_records = Vec::new();
    let mut mapped = 0;
    let mut mapped_before = 0;
    for step in &recipe.steps {
        for round in 0..step.rounds {
            if let Some(input) = &step.further_input {
                records.extend(read(input));
            }
            for record in &mut records {
                *record += &format!("/{}{round}:{mapped_before}", step.mark);
                if step.writes_side_files {
                    side_records.push(record.clone());
                }
                if !matches!(step.shuffle, Shuffle::None) {
                    record.push('!');
                }
            }
            mapped_before = records.len();
            mapped += records.len();
        }
    }
    records.sort();
    side_records.sort();
    Expected {
        records,
        side_records,
        mapped,
        last_shuffle: recipe.steps.last().unwrap().shuffle,
    }
}

fn read(input: &Input) -> Vec<String> {
    match input.data {
        Data::Numbers(count) => (0..count).map(|number| number.to_string()).collect(),
        Data::Files { .. } => {
            let files = input.data.files().into_iter();
            files.flat_map(|file| file.records).collect()
        }
    }
}
