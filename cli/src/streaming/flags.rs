//! Reads Hadoop Streaming's command line.

use anyhow::{Context, Result, bail, ensure};
use mapreduce_job::{File, Program};
use std::collections::BTreeMap;
use std::path::Path;

use super::properties::{self, Properties};
use crate::paths::{absolute, last_name};

const SEE_HELP: &str = "see mapreduce streaming --help";

/// Hadoop's flags that have no counterpart here.
const UNSUPPORTED: [&str; 9] = [
    "-lazyOutput",
    "-background",
    "-inputreader",
    "-mapdebug",
    "-reducedebug",
    "-libjars",
    "-conf",
    "-fs",
    "-jt",
];

#[derive(Default)]
pub(super) struct Flags {
    pub inputs: Vec<String>,
    pub output: Option<String>,
    pub mapper: Option<Program>,
    pub combiner: Option<Program>,
    pub reducer: Option<Program>,
    pub files: Vec<File>,
    /// From `-cmdenv`.
    pub variables: BTreeMap<String, String>,
    pub properties: Properties,
    /// The flags that begin with two dashes, and their values.
    pub own_options: Vec<String>,
    /// `-reducer NONE` was given, which wins over any number of reducers.
    is_map_only: bool,
}

impl Flags {
    pub fn parse(words: &[String]) -> Result<Self> {
        let mut flags = Self::default();
        // A flag's values are all the words up to the next flag, since a shell expands
        // `-input *.txt` into many.
        for group in words.chunk_by(|_, next| !next.starts_with('-')) {
            flags.add_group(&group[0], &group[1..])?;
        }
        if flags.is_map_only {
            flags.properties.set(properties::REDUCES, "0");
        }
        Ok(flags)
    }

    fn add_group(&mut self, flag: &str, values: &[String]) -> Result<()> {
        ensure!(!UNSUPPORTED.contains(&flag), "{flag} is not supported");
        match (flag, values) {
            _ if flag.starts_with("--") => {
                self.own_options.push(flag.into());
                self.own_options.extend_from_slice(values);
            }
            ("-verbose", []) => {}
            (_, []) if flag.starts_with("-D") && flag != "-D" => {
                self.add("-D", &flag["-D".len()..])?
            }
            ("-input" | "-file", [_, ..]) | (_, [_]) => {
                for value in values {
                    self.add(flag, value)?;
                }
            }
            _ => bail!("{flag} takes one value; {SEE_HELP}"),
        }
        Ok(())
    }

    fn add(&mut self, flag: &str, value: &str) -> Result<()> {
        match flag {
            "-input" => self.inputs.extend(comma_list(value).map(String::from)),
            "-output" => self.output = Some(value.into()),
            "-mapper" => self.mapper = Some(program(flag, value)?),
            "-combiner" => self.combiner = Some(program(flag, value)?),
            "-reducer" if value == "NONE" => self.is_map_only = true,
            "-reducer" => self.reducer = Some(program(flag, value)?),
            "-numReduceTasks" => self.properties.set(properties::REDUCES, value),
            "-file" | "-files" | "-cacheFile" => self.add_files(value, None)?,
            "-archives" | "-cacheArchive" => self.add_files(value, Some(true))?,
            "-cmdenv" => {
                let (name, value) = assignment(flag, value)?;
                self.variables.insert(name.into(), value.into());
            }
            "-D" | "-jobconf" => {
                let (name, value) = assignment(flag, value)?;
                self.properties.set(name, value);
            }
            "-partitioner" | "-inputformat" | "-outputformat" | "-io" => {
                self.add_class(flag, value)?
            }
            _ => bail!("{flag} is no flag of Hadoop Streaming; {SEE_HELP}"),
        }
        Ok(())
    }

    fn add_class(&mut self, flag: &str, class: &str) -> Result<()> {
        match (flag, last_name(class, '.')) {
            ("-partitioner", "KeyFieldBasedPartitioner" | "HashPartitioner") => {
                self.properties.set(properties::PARTITIONER, class);
            }
            ("-inputformat", "TextInputFormat")
            | ("-outputformat", "TextOutputFormat")
            | ("-io", "text") => {}
            _ => bail!("{flag} {class} is not supported"),
        }
        Ok(())
    }

    /// Each entry of the list is `URL` or `URL#NAME`.
    fn add_files(&mut self, list: &str, unpack: Option<bool>) -> Result<()> {
        let current_folder = std::env::current_dir()?;
        for entry in comma_list(list) {
            let (url, name) = match entry.split_once('#') {
                Some(url_and_name) => url_and_name,
                None => (entry, last_name(entry.trim_end_matches('/'), '/')),
            };
            let file = File {
                name: name.into(),
                url: Some(url.into()),
                content: None,
                unpack,
            };
            // Scripts often ship one file twice, as when it is both the combiner and the reducer.
            match self.files.iter().find(|earlier| earlier.name == name) {
                None => self.files.push(file),
                Some(earlier) => ensure!(
                    has_same_source(earlier, &file, &current_folder),
                    "{entry}: another file is already called {name}; rename one with #NAME"
                ),
            }
        }
        Ok(())
    }
}

fn has_same_source(one: &File, other: &File, base: &Path) -> bool {
    let source = |file: &File| file.url.as_deref().map(|url| absolute(url, base));
    source(one) == source(other) && one.unpack == other.unpack
}

/// Splits at commas, but not at those inside a glob's braces.
fn comma_list(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    text.split(move |character| {
        match character {
            '{' => depth += 1,
            '}' => depth -= 1,
            _ => {}
        }
        character == ',' && depth == 0
    })
}

fn assignment<'a>(flag: &str, text: &'a str) -> Result<(&'a str, &'a str)> {
    text.split_once('=')
        .with_context(|| format!("{flag} {text}: must be NAME=VALUE"))
}

fn program(flag: &str, text: &str) -> Result<Program> {
    let is_java_class = text.starts_with("org.apache.");
    if is_java_class && matches!(last_name(text, '.'), "IdentityMapper" | "IdentityReducer") {
        return Ok(Program::function("identity"));
    }
    ensure!(
        !is_java_class && text != "aggregate",
        "{flag} {text} is not supported; a job file has the functions sum, min, max and count"
    );
    let words =
        shlex::split(text).with_context(|| format!("{flag} {text}: a quote is not closed"))?;
    Ok(Program {
        command: Some(words),
        ..Program::default()
    })
}
