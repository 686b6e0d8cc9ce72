//! Job files: YAML in, a resource out, and mistakes named by their line.

mod check;
mod lines;

use mapreduce_job::{Problem, limits};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::json::{parse_strictly, segments};
use crate::schema;

/// The resource in a job file, not yet checked.
pub struct JobFile {
    text: String,
    /// Which of the file's YAML documents it is.
    document: usize,
    /// The resource as written.
    pub value: Value,
}

/// A month such as 03 stays as it is written. By default it would become 3.0.
fn yaml_options() -> serde_saphyr::Options {
    serde_saphyr::options! { leading_zero_numbers_as_strings: true }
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
            serde_saphyr::from_multiple_with_options(text, yaml_options())
                .map_err(|error| error.to_string())?;
        let document = find_job(&documents)?;
        Ok(Self {
            text: text.into(),
            document,
            value: documents.swap_remove(document),
        })
    }

    /// A resource that was made and not read.
    pub fn from_value(value: Value) -> Self {
        Self {
            text: String::new(),
            document: 0,
            value,
        }
    }

    /// Whether the resource says that it is a `CronMapReduceJob`.
    pub fn is_cron_job(&self) -> bool {
        self.value["kind"] == "CronMapReduceJob"
    }

    /// Sets a field by its path, such as `steps[0].partition.count`. A leading `spec.` is optional.
    /// The value is YAML, unless the field takes a string.
    pub fn set(&mut self, path: &str, text: &str) -> Result<(), String> {
        let path = if path.starts_with("spec.") || path.starts_with("metadata.") {
            path.into()
        } else {
            format!("spec.{path}")
        };
        let takes_text = check::takes_text(&schema::of_file("MapReduceJob"), &path);
        let value = if takes_text {
            text.into()
        } else {
            serde_saphyr::from_str_with_options(text, yaml_options())
                .map_err(|error| format!("{path}: {error}"))?
        };
        self.put(&path, value)
    }

    /// Sets a field by its whole path.
    pub fn put(&mut self, path: &str, value: Value) -> Result<(), String> {
        let mut place = &mut self.value;
        for segment in segments(path) {
            place = child_or_new(place, segment)
                .ok_or_else(|| format!("{path}: there is no {segment:?} to set"))?;
        }
        *place = value;
        Ok(())
    }

    /// The resource, if the file has only fields that it knows, of the right types.
    pub fn resource<K>(&self) -> Result<K, String>
    where
        K: kube::Resource<DynamicType = ()> + DeserializeOwned + Serialize,
    {
        let mut value = self.value.clone();
        if value["metadata"].is_null() {
            value["metadata"] = json!({});
        }
        // A file that `kubectl get` wrote has a status, which is no part of the job.
        if let Some(members) = value.as_object_mut() {
            members.remove("status");
        }
        let kind = K::kind(&());
        let is_right_kind = value["apiVersion"] == *K::api_version(&()) && value["kind"] == *kind;
        let vague = match parse_strictly(&value) {
            Ok(resource) if is_right_kind => return Ok(resource),
            Ok(_) => Problem::new("", "is of another kind"),
            Err(problem) => problem,
        };
        // Making the schema takes longer than a small job, so it is used only to explain a mistake.
        let exact = check::against(&schema::of_file(&kind), &value).err();
        let problem = exact.unwrap_or(vague);
        Err(self.locate(&problem.path, &problem.message))
    }

    /// Says where a mistake in the job's spec is. `spec` is the path of that spec in the file.
    pub fn explain(&self, spec: &str, problem: &Problem) -> String {
        self.locate(&format!("{spec}.{}", problem.path), &problem.message)
    }

    fn locate(&self, path: &str, message: &str) -> String {
        let mut located = String::new();
        if let Some(line) = lines::find(&self.text, self.document, path) {
            located += &format!("line {line}: ");
        }
        if !path.is_empty() {
            located += &format!("{path}: ");
        }
        located + message
    }
}

/// The index of the job among a file's documents. A lone document counts whatever its kind, so
/// that a wrong kind is named as such later.
fn find_job(documents: &[Value]) -> Result<usize, &'static str> {
    let is_job = |index: &usize| {
        let kind = documents[*index]["kind"].as_str();
        documents.len() == 1 || kind.is_some_and(|kind| kind.ends_with("MapReduceJob"))
    };
    let jobs: Vec<_> = (0..documents.len()).filter(is_job).collect();
    match jobs[..] {
        [index] if documents[index].is_object() => Ok(index),
        [] | [_] => Err("it holds no MapReduceJob"),
        _ => Err("it holds more than one job"),
    }
}

/// An object's field or a list's item. A missing field is added, and so is a list's next item.
fn child_or_new<'a>(parent: &'a mut Value, segment: &str) -> Option<&'a mut Value> {
    if parent.is_null() {
        *parent = if segment == "0" { json!([]) } else { json!({}) };
    }
    match parent {
        Value::Object(members) => Some(members.entry(segment).or_insert(Value::Null)),
        Value::Array(items) => {
            let index: usize = segment.parse().ok()?;
            if index == items.len() {
                items.push(Value::Null);
            }
            items.get_mut(index)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::spec::MapReduceJob;

    const JOB: &str = "\
apiVersion: mapreduce.dev/v1alpha1
kind: MapReduceJob
spec:
  inputs:
    - url: in
  steps:
    - map: {command: [cat]}
  output: {url: out}
";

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
        assert_eq!(spec.start_deadline(), 600);
        assert_eq!(spec.job.fault_policy().task_timeout_seconds, 600);
    }

    #[test]
    fn a_file_as_windows_saves_it_is_the_same_job() {
        let saved = format!("\u{feff}kind: Secret\n---\n{JOB}---\n").replace('\n', "\r\n");
        assert_eq!(read(&saved).unwrap().spec, read(JOB).unwrap().spec);
    }

    #[test]
    fn set_follows_the_type_of_the_field() {
        let mut file = JobFile::parse(JOB.as_bytes()).unwrap();
        file.set("steps[0].repeat", "3").unwrap();
        file.set("spec.steps.0.name", "3").unwrap();
        file.set("steps[0].map.args.pattern", "[a]: b").unwrap();
        let step = file
            .resource::<MapReduceJob>()
            .unwrap()
            .spec
            .job
            .steps
            .remove(0);
        assert_eq!(step.repeat, Some(3));
        assert_eq!(step.name.as_deref(), Some("3"));
        assert_eq!(
            step.map.unwrap().args.unwrap()["pattern"].to_string(),
            "[a]: b"
        );
        assert!(file.set("steps[5].name", "x").is_err());
    }
}
