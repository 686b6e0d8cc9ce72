//! The operator's settings, which the chart passes as arguments.

use std::net::SocketAddr;
use std::path::PathBuf;

/// What the pods of all jobs have in common.
#[derive(Clone, Debug)]
pub struct PodSettings {
    /// The image of this release. Masters run it, and so do workers whose job names no other.
    pub engine_image: String,
    /// The image of workers whose job needs Python and names no image.
    pub python_image: String,
    /// The engine image's pull policy.
    pub pull_policy: Option<String>,
    /// Secrets to pull it with. They must exist in each job's namespace.
    pub pull_secrets: Vec<String>,
    /// The id of their user and group, or none where the platform assigns these.
    pub user: Option<u32>,
}

/// How the operator is set up.
pub struct Config {
    /// For jobs' pods.
    pub pods: PodSettings,
    /// The one namespace to serve, if not all.
    pub namespace: Option<String>,
    /// The Lease in the operator's own namespace that decides which replica works.
    pub lease: String,
    /// A folder with the CA that masters trust for progress.
    pub ca: PathBuf,
    /// This replica's name.
    pub identity: String,
    /// Where to serve probes and metrics: on the first of these addresses that can be bound.
    pub listen: Vec<SocketAddr>,
}
