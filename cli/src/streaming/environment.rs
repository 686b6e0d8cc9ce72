//! The properties that set variables for the maps or for the reduces, such as `mapreduce.map.env`.
//!
//! A job's `env` is the same for all tasks, and its values are literal. Hadoop sets these
//! variables for one phase, and lets a value refer to other variables. So the phase's command is
//! started by a shell that sets them, as it is in Hadoop.

use anyhow::{Context, Result, ensure};
use mapreduce_job::Program;
use std::collections::BTreeMap;

use super::properties::Properties;

/// Names and values, in the order in which they are set.
type Assignments = Vec<(String, String)>;

pub(super) struct PhaseVariables {
    pub map: Assignments,
    pub reduce: Assignments,
}

impl PhaseVariables {
    /// `overriding` are the variables of `-cmdenv`, which Hadoop sets last.
    pub fn take(
        properties: &mut Properties,
        overriding: &BTreeMap<String, String>,
    ) -> Result<Self> {
        let of_admin = take_family(properties, "mapreduce.admin.user.env", &[])?;
        let of_both = take_family(properties, "mapred.child.env", &[])?;
        let mut take_phase = |property| -> Result<Assignments> {
            let own = take_family(properties, property, &of_both)?;
            let all = of_admin.iter().cloned().chain(own);
            Ok(all
                .filter(|(name, _)| !overriding.contains_key(name))
                .collect())
        };
        Ok(Self {
            map: take_phase("mapreduce.map.env")?,
            reduce: take_phase("mapreduce.reduce.env")?,
        })
    }
}

/// Takes the list `PROPERTY=A=1,B=2`, or else the default, and then each `PROPERTY.C=3`.
fn take_family(
    properties: &mut Properties,
    property: &str,
    default: &[(String, String)],
) -> Result<Assignments> {
    let mut assignments = match properties.take(property) {
        Some(list) => parse_list(&list)
            .with_context(|| format!("{property}={list}: must be NAME=VALUE,NAME=VALUE"))?,
        None => default.to_vec(),
    };
    assignments.extend(properties.take_below(property));
    for (name, _) in &assignments {
        ensure!(
            is_variable_name(name),
            "{property}: {name:?} is no variable's name"
        );
    }
    Ok(assignments)
}

fn parse_list(list: &str) -> Option<Assignments> {
    let entries = list.split(',').filter(|entry| !entry.trim().is_empty());
    entries
        .map(|entry| {
            let (name, value) = entry.split_once('=')?;
            Some((name.trim().to_owned(), value.to_owned()))
        })
        .collect()
}

fn is_variable_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// Makes a command start with the variables set. `shipped` are the names in its working folder.
pub(super) fn set_for(program: &mut Program, assignments: &[(String, String)], shipped: &[&str]) {
    let Some(command) = &mut program.command else {
        return;
    };
    if assignments.is_empty() || command.is_empty() {
        return;
    }
    // We look for a program in the working folder first, and a shell does not.
    if shipped.contains(&command[0].as_str()) {
        command[0].insert_str(0, "./");
    }
    let mut script = String::new();
    for (name, value) in assignments {
        script += &format!("export {name}={}; ", quote_all_but_variables(value));
    }
    script += r#"exec "$@""#;
    let shell = ["/bin/sh", "-c", &script, "sh"].map(String::from);
    *command = [&shell, command.as_slice()].concat();
}

/// A shell word in which `$NAME` and `${NAME}` are expanded, and nothing else has a meaning.
fn quote_all_but_variables(value: &str) -> String {
    let mut word = String::from('"');
    for (index, character) in value.char_indices() {
        let needs_escape = match character {
            '$' => !starts_with_reference(&value[index + 1..]),
            '"' | '`' | '\\' => true,
            _ => false,
        };
        if needs_escape {
            word.push('\\');
        }
        word.push(character);
    }
    word + "\""
}

/// Whether the text after a `$` names a variable.
fn starts_with_reference(text: &str) -> bool {
    match text.strip_prefix('{') {
        Some(rest) => rest
            .split_once('}')
            .is_some_and(|(name, _)| is_variable_name(name)),
        None => text.get(..1).is_some_and(is_variable_name),
    }
}
