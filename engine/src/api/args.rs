//! What a function is told before its task starts.

use anyhow::{Context, bail};
use mapreduce_job::{Arg, Counters, Input, InputFormat, Step};
use std::{cell::RefCell, collections::BTreeMap, collections::BTreeSet, path::Path, str::FromStr};

use crate::error::Result;
use crate::record::parse;

/// What all functions of a task share.
#[derive(Clone, Copy)]
pub(crate) struct Setting<'a> {
    pub step: &'a Step,
    pub input: Option<&'a Input>,
    pub round: u32,
    pub last_counters: &'a Counters,
    pub side_folder: &'a Path,
    pub record_limit: usize,
    /// Whether a command or a later step will cut this step's lines into key and value.
    pub lines_are_cut_again: bool,
}

/// A function's `args`, and facts about its task.
///
/// An argument that the function does not ask for is an error, so that a typing mistake shows.
pub struct Args<'a> {
    given: Option<&'a BTreeMap<String, Arg>>,
    asked: RefCell<BTreeSet<String>>,
    setting: Setting<'a>,
}

impl<'a> Args<'a> {
    pub(crate) fn new(given: Option<&'a BTreeMap<String, Arg>>, setting: Setting<'a>) -> Self {
        Self {
            given,
            asked: RefCell::default(),
            setting,
        }
    }

    /// An argument that may be left out.
    pub fn optional<T: FromStr<Err: std::fmt::Display>>(&self, name: &str) -> Result<Option<T>> {
        self.asked.borrow_mut().insert(name.into());
        let Some(value) = self.given.and_then(|given| given.get(name)) else {
            return Ok(None);
        };
        let parsed = parse(value.to_string().as_bytes()).with_context(|| format!("args.{name}"))?;
        Ok(Some(parsed))
    }

    /// An argument that must be there.
    pub fn get<T: FromStr<Err: std::fmt::Display>>(&self, name: &str) -> Result<T> {
        self.optional(name)?
            .with_context(|| format!("args.{name} is missing"))
    }

    /// The round of a repeated step, from 0.
    pub fn round(&self) -> u32 {
        self.setting.round
    }

    /// A counter's total in the round or step before, such as `pagerank.moved`.
    pub fn last_counter(&self, name: &str) -> i64 {
        self.setting.last_counters.get(name).copied().unwrap_or(0)
    }

    /// The step's `key.separator`.
    pub fn separator(&self) -> &str {
        self.setting.step.separator()
    }

    pub(crate) fn key_ends_at_tab(&self) -> bool {
        let after_key = self.setting.step.value_separator();
        after_key.unwrap_or(self.separator()) == "\t"
    }

    /// The step's `key.fields`.
    pub fn key_fields(&self) -> usize {
        self.setting.step.key_fields() as usize
    }

    /// For a map, the format of its input.
    pub fn input_format(&self) -> Option<InputFormat> {
        self.setting.input.map(Input::format)
    }

    /// For a map or a reader, the input's `url`, made absolute.
    pub fn input_url(&self) -> Option<&str> {
        self.setting.input?.url.as_deref()
    }

    /// The most bytes that one record may have.
    pub fn record_limit(&self) -> usize {
        self.setting.record_limit
    }

    /// Files left in this folder join the job's output, if this attempt is the one that counts.
    pub fn side_folder(&self) -> &Path {
        self.setting.side_folder
    }

    pub(crate) fn step(&self) -> &Step {
        self.setting.step
    }

    pub(crate) fn lines_are_cut_again(&self) -> bool {
        self.setting.lines_are_cut_again
    }

    /// Fails if an argument was given that the function did not ask for.
    pub(crate) fn refuse_unknown(self) -> Result<()> {
        let asked = self.asked.into_inner();
        let mut given = self.given.into_iter().flat_map(BTreeMap::keys);
        let Some(unknown) = given.find(|name| !asked.contains(*name)) else {
            return Ok(());
        };
        if asked.is_empty() {
            bail!("args.{unknown} is unknown; it takes no args");
        }
        let known = Vec::from_iter(asked).join(", ");
        bail!("args.{unknown} is unknown; it takes {known}")
    }
}
