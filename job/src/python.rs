//! What a job needs of Python.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::problem::{Checked, Problem};

/// The Python that a job's programs run in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Python {
    /// Packages as pip names them, such as `polars>=1.0`. They are resolved once for the job.
    /// Commands can import them too.
    pub requirements: Option<Vec<String>>,
}

impl Python {
    /// Finds the first requirement that cannot name a package. The installer checks the rest.
    pub fn validate(&self) -> Checked {
        for (index, requirement) in self.requirements.iter().flatten().enumerate() {
            let starts_with_name = requirement.starts_with(|c: char| c.is_ascii_alphanumeric());
            Problem::unless(
                starts_with_name && !requirement.contains(['\n', '\0']),
                &format!("requirements[{index}]"),
                "must name one package, such as polars>=1.0; \
                 set an installer's options in env, such as PIP_INDEX_URL",
            )?;
        }
        Ok(())
    }
}
