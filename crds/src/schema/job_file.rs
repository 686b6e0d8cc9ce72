//! The schema of a whole job file, for our own error messages and for editors.

use serde_json::{Value, json};

use super::crd::{SCHEMA_POINTER, definitions};

/// The schema of a file that holds one of our two kinds.
pub(crate) fn of_file(kind: &str) -> Value {
    let mut crds = definitions().into_iter();
    let mut crd = crds
        .find(|crd| crd["spec"]["names"]["kind"] == kind)
        .expect("the kind is ours");
    let mut schema = crd
        .pointer_mut(SCHEMA_POINTER)
        .expect("a CRD has a schema")
        .take();
    let fields = &mut schema["properties"];
    fields["apiVersion"] = json!({"type": "string", "enum": ["mapreduce.dev/v1alpha1"]});
    fields["kind"] = json!({"type": "string", "enum": [kind]});
    fields["metadata"] = json!({"type": "object"});
    schema["required"] = json!(["apiVersion", "kind", "spec"]);
    schema
}

/// A JSON Schema of job files, for editors.
pub fn json_schema() -> Value {
    let mut schema = of_file("MapReduceJob");
    to_plain_json_schema(&mut schema);
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema
}

/// Says in JSON Schema's terms what Kubernetes does by itself or through its extensions.
fn to_plain_json_schema(schema: &mut Value) {
    let Some(members) = schema.as_object_mut() else {
        return;
    };
    for member in members.values_mut() {
        to_plain_json_schema(member);
    }
    let is_object = members.get("type").is_some_and(|kind| kind == "object");
    if is_object && members.contains_key("properties") {
        members.insert("additionalProperties".into(), false.into());
    } else if members.contains_key("x-kubernetes-int-or-string") {
        members.insert("type".into(), json!(["integer", "string"]));
    }
    members.retain(|name, _| !name.starts_with("x-kubernetes"));
}
