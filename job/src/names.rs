//! What steps are called. Messages, figures, task names and `--until` all use these names.

use std::collections::BTreeSet;

use crate::job::Job;

/// The most characters of a step's name that go into the names of its tasks.
const LABEL_CHARACTERS: usize = 48;

impl Job {
    /// Each step's name: the one that the job gives it, or else `step-N`, counted from 1.
    /// No two are equal. A step whose name is taken gets its number added.
    pub fn step_names(&self) -> Vec<String> {
        let mut names = Vec::new();
        let mut given = Vec::new();
        let mut made_up = Vec::new();
        for (position, step) in self.steps.iter().enumerate() {
            match &step.name {
                Some(name) if !name.is_empty() => {
                    names.push(name.clone());
                    given.push(position);
                }
                _ => {
                    names.push(format!("step-{}", position + 1));
                    made_up.push(position);
                }
            }
        }
        // Other steps may read a step by the name that it was given, so such names come first.
        make_distinct(&mut names, given.into_iter().chain(made_up));
        names
    }

    /// Each step's name as its tasks' names begin with it.
    pub(crate) fn step_labels(&self) -> Vec<String> {
        let names = self.step_names();
        let mut labels: Vec<_> = names.iter().map(|name| label_of(name)).collect();
        make_distinct(&mut labels, 0..names.len());
        labels
    }
}

/// A task's name goes into file names and commands, so it holds no character that is special there.
fn label_of(name: &str) -> String {
    let mut label = String::new();
    for character in name.chars().take(LABEL_CHARACTERS) {
        let is_inner_hyphen = character == '-' && !label.is_empty();
        if character.is_alphanumeric() || is_inner_hyphen {
            label.push(character);
        } else {
            label.push('_');
        }
    }
    label
}

/// Of equal names, the one whose position comes first in `precedence` stays as it is.
fn make_distinct(names: &mut [String], precedence: impl Iterator<Item = usize>) {
    let mut taken = BTreeSet::new();
    let mut repeated = Vec::new();
    for position in precedence {
        if !taken.insert(names[position].clone()) {
            repeated.push(position);
        }
    }
    for position in repeated {
        let name = &mut names[position];
        while !taken.insert(name.clone()) {
            *name += &format!("-{}", position + 1);
        }
    }
}
