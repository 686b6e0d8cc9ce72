//! The field reference, `docs/fields.md`.

use serde_json::Value;

use super::job_file::of_file;
use super::rules::KUBERNETES_FIELDS;

const HEADING: &str = "# Field reference\n\n\
    Made from the types by `mapreduce generate fields`. \
    `kubectl explain mrj.spec` shows the same text.\n";
const TABLE_HEAD: &str = "| Field | Type | Meaning |\n|---|---|---|\n";
/// Fields whose inner fields are listed under another path.
const REPEATED: [&str; 2] = ["steps[].inputs[]", "jobTemplate.spec"];

/// The field reference, as Markdown.
pub fn reference() -> String {
    let mut page = String::from(HEADING);
    for kind in ["MapReduceJob", "CronMapReduceJob"] {
        let schema = of_file(kind);
        for part in ["spec", "status"] {
            page += &format!("\n## {kind}: `{part}`\n\n{TABLE_HEAD}");
            add_rows(&mut page, "", &schema["properties"][part]);
        }
    }
    page
}

fn add_rows(page: &mut String, prefix: &str, object: &Value) {
    for (name, field) in object["properties"].as_object().into_iter().flatten() {
        // A list is shown as its items are.
        let mut path = format!("{prefix}{name}");
        let mut shown = field;
        if let Some(items) = field.get("items") {
            path += "[]";
            shown = items;
        }
        let mut kind = type_name(shown);
        if object["required"]
            .as_array()
            .into_iter()
            .flatten()
            .any(|required| required == name)
        {
            kind += ", required";
        }
        let meaning = field["description"]
            .as_str()
            .unwrap_or_default()
            .replace('\n', " ");
        *page += &format!("| `{path}` | {kind} | {meaning} |\n");
        if !KUBERNETES_FIELDS.contains(&name.as_str()) && !REPEATED.contains(&path.as_str()) {
            add_rows(page, &format!("{path}."), shown);
        }
    }
}

fn type_name(schema: &Value) -> String {
    match schema["enum"].as_array() {
        Some(choices) => {
            let names: Vec<_> = choices.iter().filter_map(Value::as_str).collect();
            names.join(", ")
        }
        None => schema["type"]
            .as_str()
            .unwrap_or("integer or string")
            .into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_field_is_explained() {
        for row in reference().lines() {
            assert!(!row.ends_with("|  |"), "{row}");
        }
    }
}
