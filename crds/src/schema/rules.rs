//! The rules, in CEL, that the API server checks at `kubectl apply`. The operator checks the rest.

use mapreduce_job::limits;
use serde_json::{Value, json};

/// Fields whose inner fields are Kubernetes' own, and are checked and documented there.
pub const KUBERNETES_FIELDS: [&str; 7] = [
    "env",
    "envFrom",
    "volumes",
    "volumeMounts",
    "resources",
    "conditions",
    "active",
];
const MUTABLE_FIELDS: [&str; 3] = ["suspend", "ttlSecondsAfterFinished", "replicas"];
const IMMUTABLE_MESSAGE: &str = "only suspend, workers.replicas and ttlSecondsAfterFinished can \
                                 change; delete the job and apply it again";

/// The words that CEL reserves. Kubernetes 1.30 takes a field of such a name only if escaped.
const RESERVED_WORDS: &str = "true false null in as break const continue else for function if \
                              import let loop package namespace return var void while";

/// A field's name as a rule must write it.
fn escaped(field: &str) -> String {
    if RESERVED_WORDS.split(' ').any(|word| word == field) {
        format!("__{field}__")
    } else {
        field.into()
    }
}

fn add_rule(schema: &mut Value, rule: &str, message: &str) {
    let rule = json!({"rule": rule, "message": message});
    match &mut schema["x-kubernetes-validations"] {
        Value::Array(rules) => rules.push(rule),
        missing => *missing = json!([rule]),
    }
}

/// An object's fields, or none for any other schema.
fn fields(schema: &mut Value) -> impl Iterator<Item = (&String, &mut Value)> {
    schema
        .get_mut("properties")
        .and_then(Value::as_object_mut)
        .into_iter()
        .flatten()
}

pub fn limit_name(resource: &mut Value, characters: usize) {
    add_rule(
        resource,
        &format!("size(self.metadata.name) <= {characters}"),
        &format!("the name may have at most {characters} characters"),
    );
}

/// Adds the rules for a job's spec, or for a part of one, and for all that it holds.
pub fn add_job_rules(schema: &mut Value) {
    add_rule_of_type(schema);
    if let Some(items) = schema.get_mut("items") {
        add_job_rules(items);
    }
    for (name, field) in fields(schema) {
        // The API server refuses a rule over a list of any length as too costly.
        if matches!(name.as_str(), "inputs" | "from" | "steps" | "files") {
            field["maxItems"] = limits::LIST_ITEMS.into();
        }
        if !KUBERNETES_FIELDS.contains(&name.as_str()) {
            add_job_rules(field);
        }
    }
}

/// A schema does not name its Rust type, so each type is known by fields that only it has.
fn add_rule_of_type(schema: &mut Value) {
    let has = |field: &str| schema["properties"].get(field).is_some();
    let is_program = has("function") && has("command");
    let is_file = has("content") && has("url");
    let is_input = has("withSource");
    let is_step = has("combine");
    let is_workers = has("maxReplicas");
    if is_program {
        let rule = "(has(self.__function__) ? 1 : 0) + (has(self.command) ? 1 : 0) \
                    + (has(self.python) ? 1 : 0) == 1";
        add_rule(
            schema,
            rule,
            "needs exactly one of function, command and python",
        );
    } else if is_file {
        require_one_of(schema, "content", "url");
    } else if is_input {
        let rule = "has(self.url) || has(self.step) \
                    || (has(self.format) && self.format in ['Range', 'Custom'])";
        add_rule(schema, rule, "needs a url or a step");
    } else if is_workers {
        let rule = "!has(self.maxReplicas) || self.maxReplicas >= self.replicas";
        add_rule(schema, rule, "maxReplicas must be at least replicas");
    } else if is_step {
        let rule = "has(self.reduce) || !has(self.combine)";
        add_rule(schema, rule, "combine needs a reduce");
        let shuffles = ["reduce", "join", "groupBy", "orderBy", "aggregate", "limit"];
        let shuffles = shuffles.map(|field| format!("has(self.{field})"));
        let rule = format!("!has(self.partition) || {}", shuffles.join(" || "));
        add_rule(schema, &rule, "partition needs a reduce, a join or groups");
    }
}

fn require_one_of(schema: &mut Value, first: &str, second: &str) {
    add_rule(
        schema,
        &format!(
            "has(self.{}) != has(self.{})",
            escaped(first),
            escaped(second)
        ),
        &format!("needs exactly one of {first} and {second}"),
    );
}

/// Forbids any change to a spec, but for the few fields that a running job can follow.
pub fn make_immutable(schema: &mut Value) {
    // A field's own rule runs only if it is there before and after, so its parent checks that.
    let mut stays_present = Vec::new();
    for (name, field) in fields(schema) {
        if name == "workers" {
            make_immutable(field);
        } else if !MUTABLE_FIELDS.contains(&name.as_str()) {
            add_rule(field, "self == oldSelf", IMMUTABLE_MESSAGE);
            let name = escaped(name);
            stays_present.push(format!("has(self.{name}) == has(oldSelf.{name})"));
        }
    }
    add_rule(schema, &stays_present.join(" && "), IMMUTABLE_MESSAGE);
}
