//! Judges the properties that have no counterpart in a job.
//!
//! Those that would change what Hadoop reads or writes are refused. The others tune Hadoop's own
//! machinery, or are the user's own.

use anyhow::{Result, bail, ensure};
use std::collections::BTreeMap;

use super::properties::{COMPARATOR_OPTIONS, PARTITIONER_OPTIONS};

/// Properties that are refused unless they have this value, which is Hadoop's default.
const ONLY_DEFAULT: &[(&str, &str)] = &[
    ("stream.non.zero.exit.is.failure", "true"),
    ("stream.map.input", "text"),
    ("stream.map.output", "text"),
    ("stream.reduce.input", "text"),
    ("stream.reduce.output", "text"),
    ("stream.map.input.field.separator", "\t"),
    ("stream.reduce.input.field.separator", "\t"),
    ("stream.reduce.output.field.separator", "\t"),
    ("stream.num.reduce.output.key.fields", "1"),
    ("stream.map.input.ignoreKey", "true"),
    ("stream.stderr.reporter.prefix", "reporter:"),
    ("textinputformat.record.delimiter", "\n"),
    (
        "mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs",
        "false",
    ),
    ("mapreduce.output.textoutputformat.separator", "\t"),
    ("mapreduce.output.basename", "part"),
    ("mapreduce.fileoutputcommitter.marksuccessfuljobs", "true"),
    ("mapreduce.job.skiprecords", "false"),
    ("fs.defaultFS", "file:///"),
    ("fs.default.name", "file:///"),
];

/// Properties that are refused with any value, and what to use in their place.
const REPLACED: &[(&str, &str)] = &[
    ("mapreduce.input.fileinputformat.inputdir", "-input"),
    ("mapred.input.dir", "-input"),
    ("mapreduce.output.fileoutputformat.outputdir", "-output"),
    ("mapred.output.dir", "-output"),
    ("mapreduce.job.working.dir", "whole paths"),
    ("mapred.working.dir", "whole paths"),
    ("mapreduce.job.cache.files", "-files"),
    ("mapred.cache.files", "-files"),
    ("tmpfiles", "-files"),
    ("mapreduce.job.cache.archives", "-archives"),
    ("mapred.cache.archives", "-archives"),
    ("tmparchives", "-archives"),
    ("stream.addenvironment", "-cmdenv"),
    ("io.compression.codecs", "the built-in codecs"),
];

/// Any other of the MapReduce properties is refused if its name holds one of these.
const REFUSED_WORDS: &[&str] = &[
    // How a command is run, and how its lines are read.
    "stream.",
    // Keys and their order.
    "comparator",
    "partition",
    "separator",
    // Leaving out records or failed tasks.
    ".skip.",
    "maxpercent",
    "failures.percent",
    "maxlength",
    // Other formats.
    "linespermap",
    "lazy",
];

/// These hold one of the words above, but cannot change the result.
const HARMLESS: &[&str] = &[
    // They remain only if their class was not chosen, and then Hadoop ignores them too.
    COMPARATOR_OPTIONS,
    PARTITIONER_OPTIONS,
    // They tune Hadoop's streaming itself.
    "stream.jobconf.truncate.limit",
    "stream.joindelay.milli",
    "stream.minRecWrittenToEnableSkip_",
    "stream.tmpdir",
];

/// An S3 property is refused if its name holds one of these. They choose the server, the identity,
/// or how the output is protected.
const S3_WORDS: &[&str] = &[
    "endpoint",
    "key",
    "Key",
    "credential",
    "token",
    "role",
    "encryption",
    "acl",
    "ssl",
    "proxy",
];

const MAPREDUCE_PREFIXES: &[&str] = &["mapred.", "mapreduce.", "stream."];
const OTHER_HADOOP_PREFIXES: &[&str] = &["dfs.", "fs.", "hadoop.", "io.", "ipc.", "yarn."];

/// Refuses what would change the result, and returns the names of Hadoop's other properties.
pub(super) fn check(properties: BTreeMap<String, String>) -> Result<Vec<String>> {
    let mut unused = Vec::new();
    for (name, value) in properties {
        if let Some(default) = look_up(ONLY_DEFAULT, &name) {
            ensure!(value == default, would_change_result(&name, &value));
            continue;
        }
        check_one(&name, &value)?;
        if has_prefix(&name, MAPREDUCE_PREFIXES) || has_prefix(&name, OTHER_HADOOP_PREFIXES) {
            unused.push(name);
        }
    }
    Ok(unused)
}

fn check_one(name: &str, value: &str) -> Result<()> {
    if let Some(replacement) = look_up(REPLACED, name) {
        bail!("the property {name}={value} is not supported; use {replacement}");
    }
    if name.starts_with("fs.s3") && has_word(name, S3_WORDS) {
        // The value may be a secret, so it is not shown.
        bail!("the property {name} is not supported; S3 is set up by the AWS_ variables");
    }
    if has_prefix(name, MAPREDUCE_PREFIXES) && !HARMLESS.contains(&name) {
        let names_java_class = name.ends_with(".class");
        ensure!(
            !names_java_class && !has_word(name, REFUSED_WORDS),
            would_change_result(name, value)
        );
    }
    Ok(())
}

fn would_change_result(name: &str, value: &str) -> String {
    format!("the property {name}={value} would change the result, and is not supported")
}

fn look_up(table: &[(&str, &'static str)], name: &str) -> Option<&'static str> {
    let (_, found) = table.iter().find(|(known, _)| *known == name)?;
    Some(found)
}

fn has_prefix(name: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| name.starts_with(prefix))
}

fn has_word(name: &str, words: &[&str]) -> bool {
    words.iter().any(|word| name.contains(word))
}
