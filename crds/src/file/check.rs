//! Holds a value against its schema, to say exactly what is wrong with it.

use mapreduce_job::{Problem, nearest};
use serde_json::Value;

use crate::json::{in_field, in_item, segments};

const INT_OR_STRING: &str = "x-kubernetes-int-or-string";

type Checked = Result<(), Problem>;

fn wrong(message: impl ToString) -> Checked {
    Err(Problem::new("", message))
}

/// The schema of an object's field, or of a map's value.
fn field<'a>(schema: &'a Value, name: &str) -> Option<&'a Value> {
    schema["properties"]
        .get(name)
        .or(schema.get("additionalProperties"))
}

/// Whether the field at a path is a string, or may be one.
pub(super) fn takes_text(mut schema: &Value, path: &str) -> bool {
    for segment in segments(path) {
        match schema.get("items").or(field(schema, segment)) {
            Some(inner) => schema = inner,
            None => return false,
        }
    }
    schema["type"] == "string" || schema.get(INT_OR_STRING).is_some()
}

pub(super) fn against(schema: &Value, value: &Value) -> Checked {
    let is_int_or_string = value.is_i64() || value.is_string();
    match (schema["type"].as_str(), value) {
        (_, Value::Null) | (Some("boolean"), Value::Bool(_)) => Ok(()),
        (Some("object"), Value::Object(_)) => check_object(schema, value),
        (Some("array"), Value::Array(items)) => check_items(&schema["items"], items),
        (Some("string"), Value::String(text)) => check_choice(schema, text),
        (Some("integer"), Value::Number(number)) if !number.is_f64() => check_range(schema, value),
        _ if is_int_or_string && schema.get(INT_OR_STRING).is_some() => Ok(()),
        (Some("object"), _) => wrong("must be a mapping of fields"),
        (Some("array"), _) => wrong("must be a list"),
        (Some("integer"), _) => wrong("must be a whole number"),
        (Some("boolean"), _) => wrong("must be true or false"),
        _ => wrong("must be a string; put it in quotes"),
    }
}

fn check_object(schema: &Value, object: &Value) -> Checked {
    for (name, member) in object.as_object().into_iter().flatten() {
        check_member(schema, name, member).map_err(|problem| in_field(name, problem))?;
    }
    for name in strings(&schema["required"]) {
        if object[name].is_null() {
            return wrong(format!("needs {name}"));
        }
    }
    Ok(())
}

fn check_member(schema: &Value, name: &str, member: &Value) -> Checked {
    if let Some(field) = field(schema, name) {
        return against(field, member);
    }
    // An object that lists no fields takes any.
    let Some(known) = schema["properties"].as_object() else {
        return Ok(());
    };
    let suggestion = suggest(name, known.keys().map(String::as_str));
    wrong(format!("unknown field{suggestion}"))
}

fn check_items(schema: &Value, items: &[Value]) -> Checked {
    for (index, item) in items.iter().enumerate() {
        against(schema, item).map_err(|problem| in_item(index, problem))?;
    }
    Ok(())
}

fn check_choice(schema: &Value, text: &str) -> Checked {
    let choices = &schema["enum"];
    if choices.is_null() || strings(choices).any(|choice| choice == text) {
        return Ok(());
    }
    let suggestion = suggest(text, strings(choices));
    wrong(format!("{text:?} is not a choice{suggestion}"))
}

fn check_range(schema: &Value, number: &Value) -> Checked {
    let number = number.as_f64().expect("it is a number");
    if let Some(least) = schema["minimum"].as_f64()
        && number < least
    {
        return wrong(format!("must be at least {least}"));
    }
    if let Some(most) = schema["maximum"].as_f64()
        && number > most
    {
        return wrong(format!("must be at most {most}"));
    }
    Ok(())
}

fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
}

/// The end of a message, which names the choice that is near what was given, or else all of them.
fn suggest<'a>(given: &str, choices: impl Iterator<Item = &'a str>) -> String {
    let choices: Vec<_> = choices.collect();
    match nearest(given, choices.iter().copied()) {
        Some(near) => format!("; did you mean {near}?"),
        None => format!("; the choices are {}", choices.join(", ")),
    }
}
