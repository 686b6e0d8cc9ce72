//! What only the master's process knows of a job with `reuse`.

/// Whose stored work a run uses, and what it runs on.
#[derive(Clone, Debug)]
pub struct ReuseSetup {
    /// With `name`, the work's owner. A run touches no other owner's files.
    pub namespace: String,
    /// The name that all of the job's runs share.
    pub name: String,
    /// Tells this build of the engine from every other.
    pub release: String,
    /// What users' programs see beyond the job, such as the image and `env`. Or else why that
    /// cannot be told.
    pub environment: Result<String, String>,
}
