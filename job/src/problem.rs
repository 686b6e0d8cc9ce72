//! A mistake in a job, and the field that it is in.

/// A mistake in a job, at a path below `spec`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("spec.{path}: {message}")]
pub struct Problem {
    /// The field, such as `steps[0].map`.
    pub path: String,
    /// What is wrong with it.
    pub message: String,
}

pub(crate) type Checked<T = ()> = Result<T, Problem>;

impl Problem {
    /// A mistake at `path`.
    pub fn new(path: impl Into<String>, message: impl ToString) -> Self {
        Self {
            path: path.into(),
            message: message.to_string(),
        }
    }

    /// Fails with `message` unless `holds`.
    pub fn unless(holds: bool, path: &str, message: impl ToString) -> Checked {
        if holds {
            Ok(())
        } else {
            Err(Self::new(path, message))
        }
    }

    /// The same mistake, seen from the field that holds this one.
    pub fn below(mut self, parent: &str) -> Self {
        self.path = if self.path.is_empty() {
            parent.into()
        } else {
            format!("{parent}.{}", self.path)
        };
        self
    }
}
