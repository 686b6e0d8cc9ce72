//! Hadoop's job properties, under their old and their present names.

use anyhow::{Context, Result};
use std::collections::BTreeMap;
use std::str::FromStr;

pub(super) const REDUCES: &str = "mapreduce.job.reduces";
pub(super) const PARTITIONER: &str = "mapreduce.job.partitioner.class";
pub(super) const PARTITIONER_OPTIONS: &str = "mapreduce.partition.keypartitioner.options";
pub(super) const COMPARATOR: &str = "mapreduce.job.output.key.comparator.class";
pub(super) const COMPARATOR_OPTIONS: &str = "mapreduce.partition.keycomparator.options";
pub(super) const KEY_FIELD_SEPARATOR: &str = "mapreduce.map.output.key.field.separator";
pub(super) const COMPRESS: &str = "mapreduce.output.fileoutputformat.compress";
pub(super) const CODEC: &str = "mapreduce.output.fileoutputformat.compress.codec";
pub(super) const MIN_SPLIT_SIZE: &str = "mapreduce.input.fileinputformat.split.minsize";
pub(super) const MAX_SPLIT_SIZE: &str = "mapreduce.input.fileinputformat.split.maxsize";
pub(super) const TASK_TIMEOUT: &str = "mapreduce.task.timeout";

/// Older names and their present ones.
const RENAMED: &[(&str, &str)] = &[
    ("mapred.reduce.tasks", REDUCES),
    ("mapred.partitioner.class", PARTITIONER),
    ("mapreduce.partitioner.class", PARTITIONER),
    ("mapred.text.key.partitioner.options", PARTITIONER_OPTIONS),
    ("mapred.output.key.comparator.class", COMPARATOR),
    ("mapred.text.key.comparator.options", COMPARATOR_OPTIONS),
    ("map.output.key.field.separator", KEY_FIELD_SEPARATOR),
    ("mapred.output.compress", COMPRESS),
    ("mapred.output.compression.codec", CODEC),
    ("mapred.min.split.size", MIN_SPLIT_SIZE),
    ("mapred.max.split.size", MAX_SPLIT_SIZE),
    ("mapred.task.timeout", TASK_TIMEOUT),
    ("mapred.job.name", "mapreduce.job.name"),
    ("mapred.map.child.env", "mapreduce.map.env"),
    ("mapred.reduce.child.env", "mapreduce.reduce.env"),
    ("mapred.map.max.attempts", "mapreduce.map.maxattempts"),
    ("mapred.reduce.max.attempts", "mapreduce.reduce.maxattempts"),
    (
        "mapred.map.tasks.speculative.execution",
        "mapreduce.map.speculative",
    ),
    (
        "mapred.reduce.tasks.speculative.execution",
        "mapreduce.reduce.speculative",
    ),
    (
        "mapred.textoutputformat.separator",
        "mapreduce.output.textoutputformat.separator",
    ),
];

/// The translation takes out each property that it gives an effect, and judges what remains.
#[derive(Default)]
pub(super) struct Properties {
    /// By their present names.
    values: BTreeMap<String, String>,
}

impl Properties {
    pub fn set(&mut self, name: &str, value: &str) {
        let renamed = RENAMED.iter().find(|(older, _)| *older == name);
        let present = renamed.map_or(name, |(_, present)| present);
        self.values.insert(present.into(), value.into());
    }

    /// Every property as Hadoop shows it to a command: under each of its names, with `_` for
    /// whatever is no letter or digit.
    pub fn as_variables(&self) -> BTreeMap<String, String> {
        let mut variables = BTreeMap::new();
        for (name, value) in &self.values {
            variables.insert(variable_name(name), value.clone());
            for (older, _) in RENAMED.iter().filter(|(_, present)| present == name) {
                variables.insert(variable_name(older), value.clone());
            }
        }
        variables
    }

    pub fn take(&mut self, name: &str) -> Option<String> {
        self.values.remove(name)
    }

    /// Takes a number or a truth value. As in Hadoop, case and outer spaces do not matter.
    pub fn take_parsed<T: FromStr>(&mut self, name: &str) -> Result<Option<T>> {
        let Some(text) = self.take(name) else {
            return Ok(None);
        };
        let parsed = text.trim().to_ascii_lowercase().parse().ok();
        let value = parsed.with_context(|| format!("{name}={text} is not valid"))?;
        Ok(Some(value))
    }

    /// Takes all that are called `prefix.REST`, and returns them by that rest.
    pub fn take_below(&mut self, prefix: &str) -> Vec<(String, String)> {
        let prefix = format!("{prefix}.");
        self.values
            .extract_if(.., |name, _| name.starts_with(&prefix))
            .map(|(name, value)| (name[prefix.len()..].to_owned(), value))
            .collect()
    }

    pub fn into_remaining(self) -> BTreeMap<String, String> {
        self.values
    }
}

fn variable_name(property: &str) -> String {
    property.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}
