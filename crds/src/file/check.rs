//! Holds a value against its schema, to say exactly what is wrong with it.

use mapreduce_job::Problem;
use serde_json::Value;

type Checked = Result<(), Problem>;

/// The names and indices of a path such as `steps[0].map`.
pub(super) fn steps(path: &str) -> impl Iterator<Item = &str> {
    path.split(['.', '[', ']']).filter(|step| !step.is_empty())
}

fn in_item(index: usize, mut problem: Problem) -> Problem {
    problem.path = format!(
        "[{index}]{}{}",
        if problem.path.is_empty() { "" } else { "." },
        problem.path
    );
    problem
}

fn in_field(name: &str, problem: Problem) -> Problem {
    if problem.path.starts_with('[') {
        Problem {
            path: format!("{name}{}", problem.path),
            ..problem
        }
    } else {
        problem.below(name)
    }
}

fn field<'a>(schema: &'a Value, name: &str) -> Option<&'a Value> {
    schema["properties"]
        .get(name)
        .or(schema.get("additionalProperties"))
}

/// Whether the field at a path is a string, or may be one.
pub(super) fn takes_text(schema: &Value, path: &str) -> bool {
    let found = steps(path).try_fold(schema, |schema, step| {
        schema.get("items").or(field(schema, step))
    });
    found.is_some_and(|schema| {
        schema["type"] == "string" || schema.get("x-kubernetes-int-or-string").is_some()
    })
}

fn suggest<'a>(given: &str, choices: impl Iterator<Item = &'a str>) -> String {
    let likeness = |choice: &&str| {
        (strsim::jaro_winkler(&given.to_lowercase(), &choice.to_lowercase()) * 1000.0) as u32
    };
    choices
        .max_by_key(likeness)
        .map(|nearest| format!("; did you mean {nearest}?"))
        .unwrap_or_default()
}

pub(super) fn against(schema: &Value, value: &Value) -> Checked {
    let wrong = |message: String| Err(Problem::new("", message));
    let either = schema.get("x-kubernetes-int-or-string").is_some();
    match (schema["type"].as_str(), value) {
        (_, Value::Null) | (Some("boolean"), Value::Bool(_)) => Ok(()),
        (Some("object"), Value::Object(members)) => {
            let known = schema["properties"].as_object();
            for (name, member) in members {
                match (field(schema, name), known) {
                    (Some(field), _) => against(field, member),
                    (None, Some(known)) => wrong(format!(
                        "unknown field{}",
                        suggest(name, known.keys().map(String::as_str))
                    )),
                    (None, None) => Ok(()),
                }
                .map_err(|problem| in_field(name, problem))?;
            }
            let missing = schema["required"]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(Value::as_str)
                .find(|name| value[name].is_null());
            missing.map_or(Ok(()), |name| wrong(format!("needs {name}")))
        }
        (Some("array"), Value::Array(items)) => {
            items.iter().enumerate().try_for_each(|(index, item)| {
                against(&schema["items"], item).map_err(|problem| in_item(index, problem))
            })
        }
        (Some("string"), Value::String(text)) => match schema["enum"].as_array() {
            Some(choices) if !choices.contains(value) => wrong(format!(
                "{text:?} is not a choice{}",
                suggest(text, choices.iter().filter_map(Value::as_str))
            )),
            _ => Ok(()),
        },
        (Some("integer"), Value::Number(number)) if !number.is_f64() => {
            match (schema["minimum"].as_f64(), schema["maximum"].as_f64()) {
                (Some(least), _) if number.as_f64() < Some(least) => {
                    wrong(format!("must be at least {least}"))
                }
                (_, Some(most)) if number.as_f64() > Some(most) => {
                    wrong(format!("must be at most {most}"))
                }
                _ => Ok(()),
            }
        }
        _ if either && (value.is_string() || value.is_i64()) => Ok(()),
        (Some("object"), _) => wrong("must be a mapping of fields".into()),
        (Some("array"), _) => wrong("must be a list".into()),
        (Some("integer"), _) => wrong("must be a whole number".into()),
        (Some("boolean"), _) => wrong("must be true or false".into()),
        _ => wrong("must be a string; put it in quotes".into()),
    }
}

/// Fails if `given` has a field that `kept` has lost.
pub(super) fn nothing_dropped(given: &Value, kept: &Value) -> Checked {
    match given {
        Value::Object(members) => members.iter().try_for_each(|(name, member)| {
            kept.get(name)
                .map_or(Err(Problem::new("", "unknown field")), |kept| {
                    nothing_dropped(member, kept)
                })
                .map_err(|problem| in_field(name, problem))
        }),
        Value::Array(items) => items.iter().enumerate().try_for_each(|(index, item)| {
            nothing_dropped(item, &kept[index]).map_err(|problem| in_item(index, problem))
        }),
        _ => Ok(()),
    }
}
