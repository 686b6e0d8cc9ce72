//! The environment of a local run: this process's own, with the job's literal `env` on top.

use mapreduce_crds::MapReduceJobSpec;
use mapreduce_storage::Environment;
use std::collections::BTreeMap;

use crate::display::printable;

/// The job's literal `env` values, by name.
pub(super) struct JobVariables {
    pub values: BTreeMap<String, String>,
}

impl JobVariables {
    pub fn of(spec: &MapReduceJobSpec) -> Self {
        let mut values = BTreeMap::new();
        for variable in spec.env.iter().flatten() {
            if variable.value_from.is_none() && is_possible_name(&variable.name) {
                // As in a pod, a variable with no value is empty.
                let value = variable.value.as_deref().unwrap_or("");
                values.insert(variable.name.clone(), value.replace('\0', ""));
            }
        }
        Self { values }
    }

    /// Where the master finds its S3 settings.
    pub fn for_storage(&self) -> Environment {
        let mut environment = Environment::of_process();
        for (name, value) in &self.values {
            environment.set(name, value);
        }
        environment
    }
}

fn is_possible_name(name: &str) -> bool {
    !name.is_empty() && !name.contains(['=', '\0'])
}

/// Says which of the job's pod settings a local run cannot follow.
pub(super) fn note_unused_settings(spec: &MapReduceJobSpec, variables: &JobVariables) {
    if let Some(image) = &spec.image {
        let image = printable(image);
        eprintln!("note: the image {image} is not used; commands run with this machine's programs");
    }
    for variable in spec.env.iter().flatten() {
        let name = &variable.name;
        let is_set = variables.values.contains_key(name) || std::env::var_os(name).is_some();
        if variable.value_from.is_some() && !is_set {
            let name = printable(name);
            eprintln!("note: {name} is not set; a local run cannot follow valueFrom");
        }
    }
}
