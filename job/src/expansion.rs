//! Where in a job `${params.NAME}` expands, and how its value is spelled there.

use std::collections::BTreeMap;

use crate::job::Job;
use crate::params::Param;
use crate::problem::{Checked, Problem};
use crate::program::Arg;

fn as_text(_: &str, value: &Param) -> Result<String, String> {
    Ok(value.to_string())
}

/// Inside quotes, a value's own quotes would end the text, and the rest would be read as syntax.
fn as_constant(before: &str, value: &Param) -> Result<String, String> {
    let mut open_quote = None;
    for character in before
        .chars()
        .filter(|character| matches!(character, '\'' | '"' | '`'))
    {
        match open_quote {
            None => open_quote = Some(character),
            Some(quote) if quote == character => open_quote = None,
            Some(_) => {}
        }
    }
    match open_quote {
        Some(_) => Err("a parameter is a whole constant, so write it with no quotes".into()),
        None => Ok(constant(value)),
    }
}

/// The value as one constant of a `where`.
fn constant(value: &Param) -> String {
    match value {
        Param::Text(text) => format!("'{}'", text.replace('\'', "''")),
        Param::Boolean(_) | Param::Number(_) => value.to_string(),
    }
}

impl Job {
    /// The job with its parameters' values in its URLs, `args` and `where`.
    /// To expand it a second time changes nothing.
    pub fn expanded(&self) -> Checked<Self> {
        let params = self.params.clone().unwrap_or_default();
        params.check()?;
        let mut job = self.clone();
        let paths: Vec<_> = self.all_inputs().map(|(path, _)| path).collect();
        for (input, path) in job.inputs_mut().zip(paths) {
            if let Some(filter) = &mut input.filter {
                let blame = |message| Problem::new(format!("{path}.where"), message);
                params.expand(filter, as_constant).map_err(blame)?;
            }
        }
        let expand_text = |text: &mut String| {
            let written = text.clone();
            let blame = |message| Problem::new("params", format!("in {written:?}: {message}"));
            params.expand(text, as_text).map_err(blame)
        };
        job.urls_mut().try_for_each(expand_text)?;
        for args in job.args_mut() {
            for arg in args.values_mut() {
                if let Arg::Text(text) = arg {
                    expand_text(text)?;
                }
            }
        }
        Ok(job)
    }

    /// The `args` of every function.
    fn args_mut(&mut self) -> Vec<&mut BTreeMap<String, Arg>> {
        let mut all = vec![
            self.output
                .writer
                .as_mut()
                .and_then(|writer| writer.args.as_mut()),
        ];
        let mut inputs: Vec<_> = self.inputs.iter_mut().collect();
        for step in &mut self.steps {
            let programs = [&mut step.map, &mut step.combine, &mut step.reduce];
            all.extend(
                programs
                    .into_iter()
                    .flatten()
                    .map(|program| program.args.as_mut()),
            );
            all.push(
                step.partition
                    .as_mut()
                    .and_then(|partition| partition.args.as_mut()),
            );
            inputs.extend(step.from.iter_mut().chain(&mut step.inputs).flatten());
            inputs.extend(step.join.iter_mut().map(|join| &mut join.with));
        }
        for input in inputs {
            all.push(input.map.as_mut().and_then(|map| map.args.as_mut()));
            all.push(
                input
                    .reader
                    .as_mut()
                    .and_then(|reader| reader.args.as_mut()),
            );
        }
        all.into_iter().flatten().collect()
    }
}
