//! What `reuse` needs to know of a resource, beyond its computation.

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::spec::MapReduceJob;

const CRON_KIND: &str = "CronMapReduceJob";
const DEFAULT_NAMESPACE: &str = "default";

/// Whose stored work a job in a cluster uses, and what its programs run on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReuseContext {
    /// The job's namespace.
    pub namespace: String,
    /// The name that all of its runs share.
    pub name: String,
    /// The pod settings that a program can see, as JSON.
    pub environment: String,
}

impl MapReduceJob {
    /// The namespace that its stored work belongs to.
    pub fn reuse_namespace(&self) -> &str {
        let namespace = self.metadata.namespace.as_deref();
        namespace.unwrap_or(DEFAULT_NAMESPACE)
    }

    /// The name that all of its runs share: its schedule's, or else its own without a random part.
    pub fn reuse_name(&self) -> Option<&str> {
        let mut owners = self.metadata.owner_references.iter().flatten();
        if let Some(schedule) = owners.find(|owner| owner.kind == CRON_KIND) {
            return Some(&schedule.name);
        }
        let name = self.metadata.name.as_deref();
        match self.metadata.generate_name.as_deref() {
            // The API server ignores `generateName` beside a name that the user gives.
            Some(stem) if name.is_none_or(|name| name.starts_with(stem)) => {
                Some(stem.trim_end_matches('-'))
            }
            _ => name,
        }
    }

    /// None for a job without `reuse`.
    pub fn reuse_context(&self) -> Option<ReuseContext> {
        let spec = &self.spec;
        spec.job.reuse.as_ref()?;
        let template = spec.workers.pod_template.as_ref();
        let of_pod = |field: &str| template.map(|template| &template["spec"][field]);
        let environment = json!({
            "image": spec.image,
            "env": spec.env,
            "envFrom": spec.env_from,
            "volumes": spec.volumes,
            "volumeMounts": spec.volume_mounts,
            "containers": of_pod("containers"),
            "initContainers": of_pod("initContainers"),
            "podVolumes": of_pod("volumes"),
        });
        Some(ReuseContext {
            namespace: self.reuse_namespace().into(),
            name: self.reuse_name()?.into(),
            environment: environment.to_string(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::Value;

    fn name_of(metadata: Value) -> Option<String> {
        let job = MapReduceJob {
            metadata: serde_json::from_value(metadata).unwrap(),
            spec: Default::default(),
            status: None,
        };
        job.reuse_name().map(String::from)
    }

    #[test]
    fn all_runs_of_a_job_share_a_name() {
        let owner = json!({"apiVersion": "v", "kind": CRON_KIND, "name": "nightly", "uid": "1"});
        for metadata in [
            json!({"name": "nightly"}),
            json!({"name": "nightly", "generateName": "other-"}),
            json!({"generateName": "nightly-"}),
            json!({"name": "nightly-x7k2p", "generateName": "nightly-"}),
            json!({"name": "nightly-29534040", "ownerReferences": [owner]}),
        ] {
            assert_eq!(name_of(metadata).as_deref(), Some("nightly"));
        }
        assert_eq!(name_of(json!({})), None);
    }
}
