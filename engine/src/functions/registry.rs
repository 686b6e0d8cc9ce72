//! The functions of one kind, by name.

use anyhow::{Context, anyhow};
use mapreduce_job::Arg;
use std::collections::BTreeMap;

use crate::api::args::{Args, Setting};
use crate::error::{Error, Result};

type Factory<T> = Box<dyn Fn(&Args) -> Result<T>>;

pub(crate) struct Registry<T> {
    /// What errors call these functions, such as "map function".
    kind: &'static str,
    factories: BTreeMap<String, Factory<T>>,
}

impl<T> Registry<T> {
    pub(super) fn new(kind: &'static str) -> Self {
        Self {
            kind,
            factories: BTreeMap::new(),
        }
    }

    pub(super) fn add(&mut self, name: &str, factory: impl Fn(&Args) -> Result<T> + 'static) {
        self.factories.insert(name.into(), Box::new(factory));
    }

    pub fn has(&self, name: &str) -> bool {
        self.factories.contains_key(name)
    }

    /// Makes the function `name` for one task.
    pub fn make(
        &self,
        name: &str,
        args: Option<&BTreeMap<String, Arg>>,
        setting: Setting,
    ) -> Result<T> {
        let factory = self.factories.get(name).ok_or_else(|| self.unknown(name))?;
        let which = || format!("the {} {name}", self.kind);
        let args = Args::new(args, setting);
        let function = factory(&args).with_context(which)?;
        args.refuse_unknown().with_context(which)?;
        Ok(function)
    }

    fn unknown(&self, name: &str) -> Error {
        let kind = self.kind;
        if self.factories.is_empty() {
            return anyhow!("there is no {kind} {name:?}; it must come from spec.executable");
        }
        let known: Vec<_> = self.factories.keys().map(String::as_str).collect();
        anyhow!(
            "there is no {kind} {name:?}; there are {}",
            known.join(", ")
        )
    }
}
