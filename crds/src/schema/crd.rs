//! The CustomResourceDefinitions.

use kube::CustomResourceExt;
use serde_json::{Value, json};

use super::rules;
use crate::cron::CronMapReduceJob;
use crate::spec::{MapReduceJob, Workers};

/// Where a CRD has the schema of its resource.
pub const SCHEMA_POINTER: &str = "/spec/versions/0/schema/openAPIV3Schema";
/// A job's name becomes a label's value.
const JOB_NAME_LENGTH: usize = 63;
/// A schedule's name leaves room for the number that its jobs get.
const SCHEDULE_NAME_LENGTH: usize = 52;

/// The CRDs of `MapReduceJob` and `CronMapReduceJob`.
pub fn definitions() -> [Value; 2] {
    let mut job = definition::<MapReduceJob>(JOB_NAME_LENGTH);
    let spec = &mut schema(&mut job)["properties"]["spec"];
    complete_job_spec(spec);
    rules::make_immutable(spec);

    let mut cron = definition::<CronMapReduceJob>(SCHEDULE_NAME_LENGTH);
    let template = &mut schema(&mut cron)["properties"]["spec"]["properties"]["jobTemplate"];
    complete_job_spec(&mut template["properties"]["spec"]);
    [job, cron]
}

fn schema(crd: &mut Value) -> &mut Value {
    crd.pointer_mut(SCHEMA_POINTER).expect("a CRD has a schema")
}

fn definition<K: CustomResourceExt>(name_length: usize) -> Value {
    let mut crd = json!(K::crd());
    // Deleting a CRD deletes every job.
    crd["metadata"]["annotations"] = json!({"helm.sh/resource-policy": "keep"});
    let resource = schema(&mut crd);
    drop_defaults(resource);
    rules::limit_name(resource, name_length);

    let status = &mut resource["properties"]["status"];
    // kstatus takes a resource with no status for done.
    status["default"] = json!({"observedGeneration": -1});
    let conditions = &mut status["properties"]["conditions"];
    conditions["x-kubernetes-list-type"] = "map".into();
    conditions["x-kubernetes-list-map-keys"] = json!(["type"]);
    crd
}

/// Drops the defaults that come from serde, so that a stored spec stays as its user wrote it.
fn drop_defaults(schema: &mut Value) {
    let Some(members) = schema.as_object_mut() else {
        return;
    };
    members.retain(|name, member| {
        // A member with a type is the schema of a field that happens to be called `default`.
        let is_default = name == "default" && member.get("type").is_none();
        !is_default && name != "nullable"
    });
    for member in members.values_mut() {
        drop_defaults(member);
    }
}

fn complete_job_spec(spec: &mut Value) {
    rules::add_job_rules(spec);
    let fields = &mut spec["properties"];
    fields["inputs"]["minItems"] = 1.into();
    fields["steps"]["minItems"] = 1.into();
    // This is the one default that is stored, because `kubectl scale` needs it.
    fields["workers"]["default"] = json!({});
    fields["workers"]["properties"]["replicas"]["default"] = Workers::default().replicas.into();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_crds_fit_a_client_side_apply() {
        for crd in definitions() {
            let bytes = crd.to_string().len();
            assert!(bytes < 250 << 10, "{bytes}");
        }
    }
}
