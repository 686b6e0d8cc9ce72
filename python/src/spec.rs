//! Reads the job that `.collect()` describes.

use mapreduce_job::Job;
use serde_json::Value;

/// The valid job, or what is wrong with it.
pub fn parse(spec: &str) -> Result<Job, String> {
    let written: Value = serde_json::from_str(spec).map_err(|error| error.to_string())?;
    let job: Job = serde_json::from_str(spec).map_err(|error| error.to_string())?;
    let understood = serde_json::to_value(&job).map_err(|error| error.to_string())?;
    if let Some(field) = unknown_field(&written, &understood) {
        return Err(format!("there is no field {field:?}"));
    }
    job.validate().map_err(|problem| problem.to_string())?;
    Ok(job)
}

/// A field that was lost on the way through the job's types.
fn unknown_field<'a>(written: &'a Value, understood: &Value) -> Option<&'a str> {
    match written {
        Value::Object(fields) => fields.iter().find_map(|(name, value)| {
            let Some(kept) = understood.get(name) else {
                return Some(name.as_str());
            };
            unknown_field(value, kept)
        }),
        Value::Array(items) => {
            let mut numbered = items.iter().enumerate();
            numbered.find_map(|(position, item)| unknown_field(item, &understood[position]))
        }
        _ => None,
    }
}
