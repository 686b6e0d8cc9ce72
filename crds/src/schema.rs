//! The CRDs, the editors' JSON Schema and the field reference, all made from the types.

use kube::CustomResourceExt;
use mapreduce_job::limits;
use serde_json::{Value, json};
use std::fmt::Write;

use crate::{CronMapReduceJob, MapReduceJob};

const ROOT: &str = "/spec/versions/0/schema/openAPIV3Schema";
const MUTABLE: [&str; 3] = ["suspend", "ttlSecondsAfterFinished", "replicas"];
/// Fields whose inner fields are Kubernetes' own, and documented there.
const BORROWED: [&str; 7] = [
    "env",
    "envFrom",
    "volumes",
    "volumeMounts",
    "resources",
    "conditions",
    "active",
];

fn add_rule(schema: &mut Value, rule: &str, message: &str) {
    let rules = schema
        .as_object_mut()
        .expect("a schema is an object")
        .entry("x-kubernetes-validations")
        .or_insert(json!([]));
    rules
        .as_array_mut()
        .expect("rules are a list")
        .push(json!({"rule": rule, "message": message}));
}

/// Adds the rules that the API server can check at apply. The operator checks the rest.
fn add_rules(name: &str, schema: &mut Value) {
    if BORROWED.contains(&name) {
        return;
    }
    let has = |field: &str| schema["properties"].get(field).is_some();
    if let Some((a, b)) = [("function", "command"), ("content", "url")]
        .into_iter()
        .find(|(a, b)| has(a) && has(b))
    {
        add_rule(
            schema,
            &format!("has(self.{a}) != has(self.{b})"),
            &format!("needs exactly one of {a} and {b}"),
        );
    } else if has("withSource") {
        add_rule(
            schema,
            "has(self.url) || (has(self.format) && self.format in ['Range', 'Custom'])",
            "needs a url",
        );
    } else if has("combine") {
        add_rule(
            schema,
            "has(self.reduce) || !(has(self.combine) || has(self.partition))",
            "combine and partition need a reduce",
        );
    }
    if matches!(name, "inputs" | "steps" | "files") {
        schema["maxItems"] = limits::LIST_ITEMS.into();
    }
    if let Some(items) = schema.get_mut("items") {
        add_rules("", items);
    }
    let fields = schema
        .get_mut("properties")
        .and_then(Value::as_object_mut)
        .into_iter()
        .flatten();
    fields.for_each(|(name, field)| add_rules(name, field));
}

fn freeze(schema: &mut Value) {
    let message = "only suspend, workers.replicas and ttlSecondsAfterFinished can change; delete the job and apply it again";
    let mut same = Vec::new();
    for (name, field) in schema["properties"].as_object_mut().into_iter().flatten() {
        if name == "workers" {
            freeze(field);
        } else if !MUTABLE.contains(&name.as_str()) {
            add_rule(field, "self == oldSelf", message);
            same.push(format!("has(self.{name}) == has(oldSelf.{name})"));
        }
    }
    add_rule(schema, &same.join(" && "), message);
}

/// Drops the defaults that come from serde. A stored spec stays as its user wrote it, but for `workers.replicas`,
/// which `kubectl scale` needs.
fn drop_defaults(schema: &mut Value) {
    if let Some(members) = schema.as_object_mut() {
        members.retain(|name, member| {
            !(name == "default" && member.get("type").is_none()) && name != "nullable"
        });
        members.values_mut().for_each(drop_defaults);
    }
}

fn definition<K: CustomResourceExt>(job_spec: &str, longest_name: usize) -> Value {
    let mut crd = serde_json::to_value(K::crd()).expect("it is plain data");
    // Deleting a CRD deletes every job.
    crd["metadata"]["annotations"] = json!({"helm.sh/resource-policy": "keep"});
    let root = crd.pointer_mut(ROOT).expect("it has a schema");
    drop_defaults(root);
    add_rule(
        root,
        &format!("size(self.metadata.name) <= {longest_name}"),
        &format!("the name may have at most {longest_name} characters"),
    );
    root["properties"]["status"]["properties"]["conditions"]["x-kubernetes-list-type"] =
        "map".into();
    root["properties"]["status"]["properties"]["conditions"]["x-kubernetes-list-map-keys"] =
        json!(["type"]);
    // kstatus takes a resource with no status for done.
    root["properties"]["status"]["default"] = json!({"observedGeneration": -1});
    let spec = root.pointer_mut(job_spec).expect("it has a job");
    add_rules("", spec);
    for list in ["inputs", "steps"] {
        spec["properties"][list]["minItems"] = 1.into();
    }
    spec["properties"]["workers"]["default"] = json!({});
    spec["properties"]["workers"]["properties"]["replicas"]["default"] =
        crate::Workers::default().replicas.into();
    crd
}

/// The CRDs of `MapReduceJob` and `CronMapReduceJob`.
pub fn definitions() -> [Value; 2] {
    let mut job = definition::<MapReduceJob>("/properties/spec", 63);
    freeze(
        job.pointer_mut(&format!("{ROOT}/properties/spec"))
            .expect("it has a spec"),
    );
    [
        job,
        definition::<CronMapReduceJob>(
            "/properties/spec/properties/jobTemplate/properties/spec",
            52,
        ),
    ]
}

/// The schema of a kind's whole file.
pub(crate) fn of_file(kind: &str) -> Value {
    let crd = definitions()
        .into_iter()
        .find(|crd| crd["spec"]["names"]["kind"] == kind)
        .unwrap_or_default();
    let mut root = crd.pointer(ROOT).cloned().unwrap_or_default();
    root["properties"]["apiVersion"] =
        json!({"type": "string", "enum": ["mapreduce.dev/v1alpha1"]});
    root["properties"]["kind"] = json!({"type": "string", "enum": [kind]});
    root["properties"]["metadata"] = json!({"type": "object"});
    root["required"] = json!(["apiVersion", "kind", "spec"]);
    root
}

/// A JSON Schema of job files, for editors.
pub fn json_schema() -> Value {
    fn close(schema: &mut Value) {
        let Some(members) = schema.as_object_mut() else {
            return;
        };
        members.values_mut().for_each(close);
        if members.get("type").is_some_and(|kind| kind == "object")
            && members.contains_key("properties")
        {
            members.insert("additionalProperties".into(), false.into());
        } else if members.contains_key("x-kubernetes-int-or-string") {
            members.insert("type".into(), json!(["integer", "string"]));
        }
        members.retain(|name, _| !name.starts_with("x-kubernetes"));
    }
    let mut schema = of_file("MapReduceJob");
    close(&mut schema);
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema
}

/// The field reference, as Markdown.
pub fn reference() -> String {
    fn rows(path: &str, schema: &Value, out: &mut String) {
        for (name, field) in schema["properties"].as_object().into_iter().flatten() {
            let (path, inner) = field
                .get("items")
                .map_or((format!("{path}{name}"), field), |items| {
                    (format!("{path}{name}[]"), items)
                });
            let choices = inner["enum"].as_array().map(|choices| {
                choices
                    .iter()
                    .filter_map(Value::as_str)
                    .collect::<Vec<_>>()
                    .join(", ")
            });
            let kind = choices
                .unwrap_or_else(|| inner["type"].as_str().unwrap_or("integer or string").into());
            let required = if schema["required"]
                .as_array()
                .is_some_and(|required| required.contains(&name.as_str().into()))
            {
                ", required"
            } else {
                ""
            };
            let meaning = field["description"]
                .as_str()
                .unwrap_or_default()
                .replace('\n', " ");
            writeln!(out, "| `{path}` | {kind}{required} | {meaning} |")
                .expect("a string takes all");
            if !BORROWED.contains(&name.as_str())
                && !matches!(path.as_str(), "steps[].inputs[]" | "jobTemplate.spec")
            {
                rows(&format!("{path}."), inner, out);
            }
        }
    }
    let mut out = String::from(
        "# Field reference\n\nMade from the types by `mapreduce generate fields`. `kubectl explain mrj.spec` shows the same text.\n",
    );
    for (kind, part) in [
        ("MapReduceJob", "spec"),
        ("MapReduceJob", "status"),
        ("CronMapReduceJob", "spec"),
        ("CronMapReduceJob", "status"),
    ] {
        write!(
            out,
            "\n## {kind}: `{part}`\n\n| Field | Type | Meaning |\n|---|---|---|\n"
        )
        .expect("a string takes all");
        rows("", &of_file(kind)["properties"][part], &mut out);
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_crds_fit_a_client_side_apply() {
        definitions().iter().for_each(|crd| {
            assert!(
                crd.to_string().len() < 250 << 10,
                "{}",
                crd.to_string().len()
            )
        });
    }

    #[test]
    fn every_field_is_explained() {
        let reference = reference();
        assert_eq!(
            reference
                .lines()
                .filter(|line| line.ends_with("|  |"))
                .collect::<Vec<_>>(),
            [""; 0]
        );
    }
}
