//! `--base FILE`: a job file that gives what the job itself leaves out, such as the pod fields.

use mapreduce_crds::file::JobFile;
use serde_json::Value;

/// The lists in which the job's entries follow the base's.
const JOINED_LISTS: [&str; 2] = ["env", "files"];

/// Gives the job each field of `metadata` and `spec` that only the base has.
pub fn fill_in(job: &mut JobFile, base: &JobFile) -> Result<(), String> {
    for part in ["metadata", "spec"] {
        let Some(fields) = base.value[part].as_object() else {
            continue;
        };
        for (field, of_base) in fields {
            let value = match (of_base, &job.value[part][field]) {
                (_, Value::Null) => of_base.clone(),
                (Value::Array(first), Value::Array(second))
                    if JOINED_LISTS.contains(&field.as_str()) =>
                {
                    [first.as_slice(), second].concat().into()
                }
                _ => continue,
            };
            job.put(&format!("{part}.{field}"), value)?;
        }
    }
    Ok(())
}
