//! A job's parameters, and where `${params.NAME}` expands.

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use std::{borrow::Cow, collections::BTreeMap, fmt};

use crate::job::Job;
use crate::nearest::nearest;
use crate::problem::{Checked, Problem};
use crate::program::Arg;

/// What each use of a parameter starts with.
pub const PARAM_START: &str = "${params.";

/// Each parameter's name and value.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Params(pub BTreeMap<String, Param>);

/// A parameter's value, with the type that it has in YAML.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(
    untagged,
    expecting = "a parameter must be text, a number, true or false"
)]
#[expect(missing_docs, reason = "YAML's plain types")]
pub enum Param {
    Boolean(bool),
    Number(serde_json::Number),
    Text(String),
}

impl JsonSchema for Params {
    fn schema_name() -> Cow<'static, str> {
        "Params".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        // A CRD cannot give a value a choice of types.
        json_schema!({"type": "object", "x-kubernetes-preserve-unknown-fields": true})
    }
}

impl fmt::Display for Param {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Boolean(value) => value.fmt(f),
            Self::Number(value) => value.fmt(f),
            Self::Text(value) => value.fmt(f),
        }
    }
}

impl Param {
    /// The value as one constant of a `where`.
    fn as_constant(&self) -> String {
        match self {
            Self::Text(text) => format!("'{}'", text.replace('\'', "''")),
            Self::Boolean(_) | Self::Number(_) => self.to_string(),
        }
    }
}

impl Params {
    /// The environment variables that users' programs read them from.
    pub fn variables(&self) -> Vec<(String, String)> {
        let mut variables = Vec::new();
        for (name, value) in &self.0 {
            // Under the name as it is written, and in capitals as variables usually are.
            for name in [name.to_uppercase(), name.clone()] {
                variables.push((format!("MAPREDUCE_PARAM_{name}"), value.to_string()));
            }
        }
        variables
    }

    /// Gives a parameter another value, which must be of its default's type.
    pub fn set(&mut self, name: &str, text: &str) -> Result<(), String> {
        let not_like_default = |kind| format!("must be {kind}, as its default is");
        let value = match self.get(name)? {
            Param::Text(_) => Param::Text(text.into()),
            Param::Number(_) => {
                Param::Number(text.parse().map_err(|_| not_like_default("a number"))?)
            }
            Param::Boolean(_) => Param::Boolean(
                text.parse()
                    .map_err(|_| not_like_default("true or false"))?,
            ),
        };
        self.0.insert(name.into(), value);
        Ok(())
    }

    fn get(&self, name: &str) -> Result<&Param, String> {
        self.0
            .get(name)
            .ok_or_else(|| match nearest(name, self.0.keys().map(String::as_str)) {
                Some(near) => format!("the job has no parameter {name:?}; did you mean {near:?}?"),
                None => format!("the job has no parameter {name:?}; list it in params"),
            })
    }

    fn check(&self) -> Checked {
        for (name, value) in &self.0 {
            let path = format!("params.{name}");
            let is_plain = |character: char| character.is_ascii_alphanumeric() || character == '_';
            Problem::unless(
                !name.is_empty() && name.chars().all(is_plain),
                &path,
                "must be named with letters, digits and _, as a variable is",
            )?;
            let text = value.to_string();
            Problem::unless(
                !text.contains('\0'),
                &path,
                "holds a NUL, which no variable can",
            )?;
            Problem::unless(
                !text.contains(PARAM_START),
                &path,
                "cannot use another parameter",
            )?;
            Problem::unless(
                !text.contains("${scheduledTime"),
                &path,
                "uses scheduledTime, which only a CronMapReduceJob has",
            )?;
        }
        Ok(())
    }

    /// Replaces each use of a parameter. `spell` gets the text so far, and the value.
    fn expand(
        &self,
        text: &mut String,
        spell: impl Fn(&str, &Param) -> Result<String, String>,
    ) -> Result<(), String> {
        let mut expanded = String::new();
        let mut rest = text.as_str();
        while let Some((before, opened)) = rest.split_once(PARAM_START) {
            let (name, after) = opened.split_once('}').ok_or("write ${params.NAME}")?;
            expanded += before;
            expanded += &spell(&expanded, self.get(name)?)?;
            rest = after;
        }
        *text = expanded + rest;
        Ok(())
    }
}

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
        None => Ok(value.as_constant()),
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
