//! The rules that a job must meet before anything runs.

mod common;
mod graph;
mod input;
mod rows;
mod step;

use std::path::Path;

use crate::input::Input;
use crate::job::{File, Job};
use crate::limits;
use crate::output::{Output, OutputFormat};
use crate::problem::{Checked, Problem};
use common::check_url;
pub(crate) use graph::parents_of;
use input::check_input;
use step::check_step;

const ARCHIVE_SUFFIXES: [&str; 5] = [".zip", ".jar", ".tar", ".tar.gz", ".tgz"];

impl Job {
    /// Finds the first mistake that shows without looking at data or at `executable`.
    /// The job must be [`Self::expanded`].
    pub fn validate(&self) -> Checked {
        check_lengths(self)?;
        for (path, input) in self.all_inputs() {
            check_input(input).map_err(|problem| problem.below(&path))?;
        }
        for (index, step) in self.steps.iter().enumerate() {
            let job_inputs = if index == 0 { &self.inputs[..] } else { &[] };
            check_step(step, job_inputs)
                .map_err(|problem| problem.below(&format!("steps[{index}]")))?;
        }
        for (index, file) in self.files().iter().enumerate() {
            check_file(file, &self.files()[..index])
                .map_err(|problem| problem.below(&format!("files[{index}]")))?;
        }
        check_python(self)?;
        check_output(&self.output).map_err(|problem| problem.below("output"))?;
        if let Some(reuse) = &self.reuse {
            check_url(&reuse.url, None).map_err(|problem| problem.below("reuse"))?;
        }
        graph::check_graph(self)
    }
}

impl Input {
    /// Finds the first mistake in an input that is no part of a job.
    pub fn validate(&self) -> Checked {
        check_input(self)
    }
}

fn check_lengths(job: &Job) -> Checked {
    let most = limits::LIST_ITEMS;
    for (path, length) in [("inputs", job.inputs.len()), ("steps", job.steps.len())] {
        Problem::unless(
            (1..=most).contains(&length),
            path,
            format!("needs from 1 to {most} entries"),
        )?;
    }
    Problem::unless(
        job.files().len() <= most,
        "files",
        format!("takes at most {most} entries; use an archive"),
    )?;
    let rounds: u64 = job
        .steps
        .iter()
        .map(|step| u64::from(step.repeat.unwrap_or(1)))
        .sum();
    Problem::unless(
        rounds <= limits::STAGES,
        "steps",
        format!("may run at most {} rounds in all", limits::STAGES),
    )
}

fn check_python(job: &Job) -> Checked {
    Problem::unless(
        job.executable.is_none() || !job.has_python_programs(),
        "executable",
        "cannot go with python programs, since a slot is one or the other; use two jobs",
    )?;
    match &job.python {
        Some(python) => python.validate().map_err(|problem| problem.below("python")),
        None => Ok(()),
    }
}

fn check_file(file: &File, earlier_files: &[File]) -> Checked {
    let is_plain = |name: &str| !name.contains('\0') && !matches!(name, "" | "." | "..");
    Problem::unless(
        file.name.split('/').all(is_plain),
        "name",
        "must be a plain file name, or a path of such names",
    )?;
    let path = Path::new(&file.name);
    for earlier in earlier_files {
        Problem::unless(earlier.name != file.name, "name", "is used twice")?;
        Problem::unless(
            !path.starts_with(&earlier.name) && !Path::new(&earlier.name).starts_with(path),
            "name",
            format!("overlaps with {}, as one lies in the other", earlier.name),
        )?;
    }
    Problem::unless(
        file.content.is_some() != file.url.is_some(),
        "",
        "needs exactly one of content and url",
    )?;
    if file.unpack == Some(true) {
        Problem::unless(
            file.url.as_deref().is_some_and(is_archive),
            "unpack",
            "needs a url that ends in .zip, .jar, .tar, .tar.gz or .tgz",
        )?;
    }
    if let Some(url) = &file.url {
        check_url(url, None)?;
    }
    Ok(())
}

fn is_archive(url: &str) -> bool {
    ARCHIVE_SUFFIXES.iter().any(|suffix| url.ends_with(suffix))
}

fn check_output(output: &Output) -> Checked {
    let is_custom = output.format == Some(OutputFormat::Custom);
    Problem::unless(
        is_custom == output.writer.is_some(),
        "",
        "format Custom and writer go together",
    )?;
    rows::check_output(output)?;
    check_url(&output.url, output.s3.as_ref())?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{Value, json};

    fn problem(input: Value, step: Value) -> Option<String> {
        let job = json!({"inputs": [input], "steps": [step], "output": {"url": "out"}});
        serde_json::from_value::<Job>(job)
            .unwrap()
            .validate()
            .err()
            .map(|problem| problem.path)
    }

    #[test]
    fn a_field_that_would_do_nothing_is_refused() {
        let plain = json!({"url": "in"});
        assert_eq!(problem(plain.clone(), json!({})), None);
        assert_eq!(
            problem(json!({"url": "in", "delimiter": ";"}), json!({})).unwrap(),
            "inputs[0].delimiter"
        );
        assert_eq!(
            problem(
                json!({"url": "in", "format": "Range", "count": 1}),
                json!({})
            )
            .unwrap(),
            "inputs[0].url"
        );
        assert_eq!(
            problem(plain.clone(), json!({"partition": {"count": 2}})).unwrap(),
            "steps[0].partition"
        );
        assert_eq!(
            problem(plain, json!({"map": {"command": ["cat"], "args": {}}})).unwrap(),
            "steps[0].map"
        );
    }

    #[test]
    fn a_value_separator_needs_lines_and_fields() {
        let check = |fields: u32, function: &str| {
            let key = json!({"separator": "@", "valueSeparator": "\t", "fields": fields});
            let input = json!({"url": "in", "map": {"function": function}});
            problem(input, json!({"key": key}))
        };
        assert_eq!(check(2, "identity"), None);
        assert_eq!(check(1, "identity").unwrap(), "steps[0].key.valueSeparator");
        assert_eq!(check(2, "words").unwrap(), "steps[0].key.valueSeparator");
    }

    #[test]
    fn an_order_that_would_scatter_a_group_is_refused() {
        let step = |order| {
            let key = json!({"fields": 2, "groupFields": 1, "order": order});
            json!({"reduce": {"function": "sum"}, "key": key})
        };
        assert_eq!(
            problem(json!({"url": "in"}), step(json!([{"field": 2}]))),
            None
        );
        assert_eq!(
            problem(
                json!({"url": "in"}),
                step(json!([{"field": 2}, {"field": 1}]))
            )
            .unwrap(),
            "steps[0].key.order[1].field"
        );
    }
}
