//! JSON values as Kubernetes reads them, and paths into them such as `steps[0].map`.

use mapreduce_job::Problem;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

/// Removes the nulls that stand for fields that are not set.
pub fn prune_nulls(value: &mut Value) {
    match value {
        Value::Object(members) => {
            members.retain(|_, member| !member.is_null());
            for member in members.values_mut() {
                prune_nulls(member);
            }
        }
        Value::Array(items) => {
            for item in items {
                prune_nulls(item);
            }
        }
        _ => {}
    }
}

/// Deserialises, and refuses any field that the type would drop. Kubernetes' own types drop
/// unknown fields in silence.
pub(crate) fn parse_strictly<T: DeserializeOwned + Serialize>(value: &Value) -> Result<T, Problem> {
    let mut given = value.clone();
    prune_nulls(&mut given);
    let parsed = T::deserialize(&given).map_err(|error| Problem::new("", error))?;
    check_nothing_dropped(&given, &json!(parsed))?;
    Ok(parsed)
}

fn check_nothing_dropped(given: &Value, kept: &Value) -> Result<(), Problem> {
    match given {
        Value::Object(members) => {
            for (name, member) in members {
                let Some(kept) = kept.get(name) else {
                    return Err(Problem::new(name, "unknown field"));
                };
                check_nothing_dropped(member, kept).map_err(|problem| in_field(name, problem))?;
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                check_nothing_dropped(item, &kept[index])
                    .map_err(|problem| in_item(index, problem))?;
            }
        }
        _ => {}
    }
    Ok(())
}

/// The names and indices of a path.
pub(crate) fn segments(path: &str) -> impl Iterator<Item = &str> {
    path.split(['.', '[', ']'])
        .filter(|segment| !segment.is_empty())
}

/// The same mistake, seen from the list that holds its value.
pub(crate) fn in_item(index: usize, problem: Problem) -> Problem {
    problem.below(&format!("[{index}]"))
}

/// The same mistake, seen from the object that holds its value.
pub(crate) fn in_field(name: &str, mut problem: Problem) -> Problem {
    if problem.path.starts_with('[') {
        problem.path.insert_str(0, name);
        problem
    } else {
        problem.below(name)
    }
}
