//! Job files: YAML in, a resource out, and mistakes named by their line.

mod check;
mod lines;

use mapreduce_job::{Problem, limits};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

/// The resource in a job file, not yet checked.
pub struct JobFile {
    text: String,
    /// Which of the file's YAML documents it is.
    document: usize,
    /// The resource as written.
    pub value: Value,
}

impl JobFile {
    /// Finds the one resource of ours in a file. Other documents, such as a Secret, are left alone.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        if bytes.len() > limits::JOB_FILE_BYTES {
            return Err(format!(
                "a job file may have at most {} bytes; give large files a url",
                limits::JOB_FILE_BYTES
            ));
        }
        let text = str::from_utf8(bytes)
            .ok()
            .filter(|text| !text.contains('\0'))
            .ok_or("a job file must be UTF-8; save it as that")?;
        let mut documents: Vec<Value> =
            serde_saphyr::from_multiple(text).map_err(|error| error.to_string())?;
        let is_ours = |document: &Value| {
            documents.len() == 1
                || document["kind"]
                    .as_str()
                    .is_some_and(|kind| kind.ends_with("MapReduceJob"))
        };
        match (0..documents.len())
            .filter(|index| is_ours(&documents[*index]))
            .collect::<Vec<_>>()[..]
        {
            [document] if documents[document].is_object() => Ok(Self {
                text: text.into(),
                document,
                value: documents.swap_remove(document),
            }),
            [] | [_] => Err("it holds no MapReduceJob".into()),
            _ => Err("it holds more than one job".into()),
        }
    }

    /// A resource that was made and not read.
    pub fn from_value(value: Value) -> Self {
        Self {
            text: String::new(),
            document: 0,
            value,
        }
    }

    /// Sets a field by its path, such as `steps[0].partition.count`. A leading `spec.` is optional. The value is YAML.
    pub fn set(&mut self, path: &str, text: &str) -> Result<(), String> {
        let path = if path.starts_with("spec.") || path.starts_with("metadata.") {
            path.into()
        } else {
            format!("spec.{path}")
        };
        let takes_text = check::takes_text(&crate::schema::of_file("MapReduceJob"), &path);
        let value = if takes_text {
            text.into()
        } else {
            serde_saphyr::from_str(text).map_err(|error| format!("{path}: {error}"))?
        };
        self.put(&path, value)
    }

    /// Sets a field by its whole path.
    pub fn put(&mut self, path: &str, value: Value) -> Result<(), String> {
        let mut place = &mut self.value;
        for step in check::steps(path) {
            if place.is_null() {
                *place = if step == "0" {
                    Value::Array(Vec::new())
                } else {
                    Value::Object(Default::default())
                };
            }
            place = match (place, step.parse::<usize>()) {
                (Value::Array(items), Ok(index)) if index <= items.len() => {
                    items.resize(items.len().max(index + 1), Value::Null);
                    &mut items[index]
                }
                (Value::Object(members), _) => members.entry(step).or_insert(Value::Null),
                _ => return Err(format!("{path}: there is no {step:?} to set")),
            };
        }
        *place = value;
        Ok(())
    }

    /// The resource, if the file has only fields that it knows, of the right types.
    pub fn resource<K: kube::Resource<DynamicType = ()> + DeserializeOwned + Serialize>(
        &self,
    ) -> Result<K, String> {
        let mut value = self.value.clone();
        if value["metadata"].is_null() {
            value["metadata"] = serde_json::json!({});
        }
        value
            .as_object_mut()
            .map(|members| members.remove("status"));
        // Making the schema takes longer than a small job, so only a file that is in doubt is held against it.
        let is_ours = value["apiVersion"] == *K::api_version(&()) && value["kind"] == *K::kind(&());
        let parsed = from_value(&value).and_then(|resource| {
            Problem::unless(is_ours, "", "is of another kind").map(|()| resource)
        });
        parsed.map_err(|problem| {
            let problem = check::against(&crate::schema::of_file(&K::kind(&())), &value)
                .err()
                .unwrap_or(problem);
            self.locate(&problem.path, &problem.message)
        })
    }

    /// Says where a mistake in the job's spec is. `spec` is the path of that spec in the file.
    pub fn explain(&self, spec: &str, problem: &Problem) -> String {
        self.locate(&format!("{spec}.{}", problem.path), &problem.message)
    }

    fn locate(&self, path: &str, message: &str) -> String {
        let line =
            lines::find(&self.text, self.document, path).map(|line| format!("line {line}: "));
        format!(
            "{}{path}{}{message}",
            line.unwrap_or_default(),
            if path.is_empty() { "" } else { ": " }
        )
    }
}

/// Deserialises, and refuses any field that the type would drop.
pub(crate) fn from_value<T: DeserializeOwned + Serialize>(value: &Value) -> Result<T, Problem> {
    let mut given = value.clone();
    crate::prune_nulls(&mut given);
    let parsed = T::deserialize(&given).map_err(|error| Problem::new("", error))?;
    check::nothing_dropped(&given, &serde_json::to_value(&parsed).unwrap_or_default())
        .map(|()| parsed)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::MapReduceJob;

    const JOB: &str = "apiVersion: mapreduce.dev/v1alpha1\nkind: MapReduceJob\nspec:\n  inputs:\n    - url: in\n  steps:\n    - map: {command: [cat]}\n  output: {url: out}\n";

    fn read(text: &str) -> Result<MapReduceJob, String> {
        JobFile::parse(text.as_bytes())?.resource()
    }

    #[test]
    fn mistakes_are_named_with_their_line() {
        for (from, to, expected) in [
            (
                "- url",
                "- urll",
                "line 5: spec.inputs[0].urll: unknown field; did you mean url?",
            ),
            (
                "url: in",
                "format: csv",
                "line 5: spec.inputs[0].format: \"csv\" is not a choice; did you mean Csv?",
            ),
            (
                "[cat]",
                "[sleep, 5]",
                "line 7: spec.steps[0].map.command[1]: must be a string; put it in quotes",
            ),
            (
                "[cat]",
                "cat",
                "line 7: spec.steps[0].map.command: must be a list",
            ),
            ("  output: {url: out}\n", "", "line 3: spec: needs output"),
            (
                "out}\n",
                "out}\n  envFrom: [{secretRef: {nam: s3}}]",
                "line 9: spec.envFrom[0].secretRef.nam: unknown field; did you mean name?",
            ),
            (
                "out}\n",
                "out}\n  workers: {replicas: -1}",
                "line 9: spec.workers.replicas: must be at least 1",
            ),
        ] {
            assert_eq!(read(&JOB.replace(from, to)).unwrap_err(), expected);
        }
    }

    #[test]
    fn a_job_waits_ten_minutes_by_default() {
        let spec = read(JOB).unwrap().spec;
        assert_eq!(
            (
                spec.start_deadline(),
                spec.job.fault_policy().task_timeout_seconds
            ),
            (600, 600)
        );
    }

    #[test]
    fn a_file_as_windows_saves_it_is_the_same_job() {
        let saved = format!("\u{feff}kind: Secret\n---\n{JOB}---\n").replace('\n', "\r\n");
        assert_eq!(read(&saved).unwrap().spec, read(JOB).unwrap().spec);
    }

    #[test]
    fn set_follows_the_type_of_the_field() {
        let mut file = JobFile::parse(JOB.as_bytes()).unwrap();
        [
            ("steps[0].repeat", "3"),
            ("spec.steps.0.name", "3"),
            ("steps[0].map.args.pattern", "[a]: b"),
        ]
        .iter()
        .for_each(|(path, text)| file.set(path, text).unwrap());
        let step = file
            .resource::<MapReduceJob>()
            .unwrap()
            .spec
            .job
            .steps
            .remove(0);
        assert_eq!((step.repeat, step.name.as_deref()), (Some(3), Some("3")));
        assert_eq!(
            step.map.unwrap().args.unwrap()["pattern"].to_string(),
            "[a]: b"
        );
        assert!(file.set("steps[5].name", "x").is_err());
    }
}
