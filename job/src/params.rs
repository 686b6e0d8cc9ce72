//! A job's parameters.

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use std::{borrow::Cow, collections::BTreeMap, fmt};

use crate::nearest::nearest;
use crate::problem::{Checked, Problem};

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

    pub(crate) fn check(&self) -> Checked {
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
    pub(crate) fn expand(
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
