//! The functions and commands that a step runs.

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use std::{borrow::Cow, collections::BTreeMap, fmt};

/// A function, a command or a Python function.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Program {
    /// A built-in function, or one in `executable`. Give this, `command` or `python`.
    pub function: Option<String>,
    /// The function's arguments.
    pub args: Option<BTreeMap<String, Arg>>,
    /// A program and its arguments, run with no shell: lines on stdin, lines on stdout.
    pub command: Option<Vec<String>>,
    /// A Python function or class, as `module:name`. The module is in `files` or in a package.
    pub python: Option<String>,
}

/// A function in `executable`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Function {
    /// The name it is registered under.
    pub function: String,
    /// The function's arguments.
    pub args: Option<BTreeMap<String, Arg>>,
}

/// An argument: text, or a whole number as YAML users write one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
#[expect(missing_docs, reason = "the two spellings")]
pub enum Arg {
    Number(i64),
    Text(String),
}

impl fmt::Display for Arg {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

impl JsonSchema for Arg {
    fn schema_name() -> Cow<'static, str> {
        "IntOrString".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"x-kubernetes-int-or-string": true})
    }
}

impl Program {
    /// A function with no arguments.
    pub fn function(name: &str) -> Self {
        Self {
            function: Some(name.into()),
            ..Self::default()
        }
    }
}
