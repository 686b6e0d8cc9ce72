//! Environment variables as a value, so that a job's own `env` need not change this process's.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fmt;

/// The variables that name credentials and endpoints. An empty one counts as not set.
#[derive(Clone, Default)]
pub struct Environment(HashMap<String, String>);

impl Environment {
    /// The variables of this process.
    pub fn of_process() -> Self {
        let mut environment = Self::default();
        let text = OsString::into_string;
        for (name, value) in std::env::vars_os() {
            if let (Ok(name), Ok(value)) = (text(name), text(value)) {
                environment.set(&name, &value);
            }
        }
        environment
    }

    /// Sets a variable.
    pub fn set(&mut self, name: &str, value: &str) {
        if value.is_empty() {
            self.0.remove(name);
        } else {
            self.0.insert(name.into(), value.into());
        }
    }

    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// The value of the first of these variables that is set.
    pub(crate) fn first(&self, names: &[&str]) -> Option<&str> {
        names.iter().find_map(|name| self.get(name))
    }

    pub(crate) fn is_on(&self, name: &str) -> bool {
        const ON: [&str; 5] = ["true", "1", "on", "yes", "y"];
        self.get(name)
            .is_some_and(|value| ON.iter().any(|on| value.eq_ignore_ascii_case(on)))
    }

    pub(crate) fn variables(&self) -> &HashMap<String, String> {
        &self.0
    }
}

/// Shows only the names, since values may be secret.
impl fmt::Debug for Environment {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}
