//! The rules that a job must meet before anything runs.

use std::collections::BTreeSet;

use crate::{
    File, Input, InputFormat, Job, LocalityMode, Location, Output, OutputFormat, Program, Quantity,
    S3, Step, limits,
};

/// A mistake in a job, at a path below `spec`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("spec.{path}: {message}")]
pub struct Problem {
    /// The field, such as `steps[0].map`.
    pub path: String,
    /// What is wrong with it.
    pub message: String,
}

type Checked<T = ()> = Result<T, Problem>;

impl Problem {
    /// A mistake at `path`.
    pub fn new(path: impl Into<String>, message: impl ToString) -> Self {
        Self {
            path: path.into(),
            message: message.to_string(),
        }
    }

    /// Fails with `message` unless `holds`.
    pub fn unless(holds: bool, path: &str, message: impl ToString) -> Checked {
        if holds {
            Ok(())
        } else {
            Err(Self::new(path, message))
        }
    }

    /// The same mistake, seen from the field that holds this one.
    pub fn below(mut self, parent: &str) -> Self {
        self.path = if self.path.is_empty() {
            parent.into()
        } else {
            format!("{parent}.{}", self.path)
        };
        self
    }
}

impl Job {
    /// Finds the first mistake that shows without looking at data or at `executable`.
    pub fn validate(&self) -> Checked {
        let most = limits::LIST_ITEMS;
        Problem::unless(
            (1..=most).contains(&self.inputs.len()),
            "inputs",
            format!("needs from 1 to {most} entries"),
        )?;
        Problem::unless(
            (1..=most).contains(&self.steps.len()),
            "steps",
            format!("needs from 1 to {most} entries"),
        )?;
        Problem::unless(
            self.files().len() <= most,
            "files",
            format!("takes at most {most} entries; use an archive"),
        )?;
        Problem::unless(
            self.stage_count() <= limits::STAGES,
            "steps",
            format!("may run at most {} rounds in all", limits::STAGES),
        )?;
        for (path, input) in self.all_inputs() {
            check_input(input).map_err(|problem| problem.below(&path))?;
        }
        for (i, step) in self.steps.iter().enumerate() {
            check_step(step).map_err(|problem| problem.below(&format!("steps[{i}]")))?;
        }
        let mut names = BTreeSet::new();
        for (i, file) in self.files().iter().enumerate() {
            check_file(file, names.insert(&file.name))
                .map_err(|problem| problem.below(&format!("files[{i}]")))?;
        }
        check_output(&self.output).map_err(|problem| problem.below("output"))
    }
}

fn check_url(url: &str, s3: Option<&S3>) -> Checked<Location> {
    let location = Location::parse(url).map_err(|message| Problem::new("url", message))?;
    if let Some(s3) = s3 {
        let is_http =
            |endpoint: &String| endpoint.starts_with("http://") || endpoint.starts_with("https://");
        Problem::unless(
            s3.endpoint.as_ref().is_none_or(is_http),
            "s3.endpoint",
            "must start with https:// or http://",
        )?;
        Problem::unless(
            s3.anonymous != Some(true) || s3.node_role != Some(true),
            "s3.nodeRole",
            "cannot go with anonymous",
        )?;
    }
    Ok(location)
}

fn check_size(path: &str, size: Option<&Quantity>) -> Checked {
    size.map(Quantity::bytes)
        .transpose()
        .map(drop)
        .map_err(|message| Problem::new(path, message))
}

fn check_input(input: &Input) -> Checked {
    use InputFormat::{Csv, Custom, Fixed, Range};
    let format = input.format();
    let own_fields = [
        ("delimiter", input.delimiter.is_some(), Csv, false),
        ("skipRows", input.skip_rows.is_some(), Csv, false),
        ("recordBytes", input.record_bytes.is_some(), Fixed, true),
        ("keyBytes", input.key_bytes.is_some(), Fixed, false),
        ("count", input.count.is_some(), Range, true),
        ("reader", input.reader.is_some(), Custom, true),
    ];
    for (field, given, owner, required) in own_fields {
        Problem::unless(
            !given || format == owner,
            field,
            format!("needs format: {owner:?}"),
        )?;
        Problem::unless(
            given || !required || format != owner,
            "",
            format!("format {owner:?} needs {field}"),
        )?;
    }
    Problem::unless(
        input.url.is_some() || matches!(format, Range | Custom),
        "",
        "needs a url",
    )?;
    Problem::unless(
        input.url.is_none() || format != Range,
        "url",
        "cannot go with format Range",
    )?;
    if matches!(format, Range | Custom) {
        Problem::unless(
            input.locality.is_none() && input.s3.is_none(),
            "",
            format!("format {format:?} takes neither locality nor s3"),
        )?;
    }
    Problem::unless(
        input.split_size.is_none() || format != Custom,
        "splitSize",
        "a Custom reader makes its own splits",
    )?;
    let one_byte = |text: &String| text.len() == 1 && !matches!(text.as_str(), "\n" | "\r" | "\"");
    Problem::unless(
        input.delimiter.as_ref().is_none_or(one_byte),
        "delimiter",
        r#"must be one ASCII character; a tab is "\t" in double quotes"#,
    )?;
    let fits = |bytes| (1..=limits::RECORD_BYTES).contains(&(bytes as usize));
    Problem::unless(
        input.record_bytes.is_none_or(fits),
        "recordBytes",
        format!("must be from 1 to {}", limits::RECORD_BYTES),
    )?;
    Problem::unless(
        input.key_bytes <= input.record_bytes,
        "keyBytes",
        "is larger than recordBytes",
    )?;
    check_size("splitSize", input.split_size.as_ref())?;
    check_program("map", input.map.as_ref())?;
    let Some(url) = &input.url else { return Ok(()) };
    let in_s3 = check_url(url, input.s3.as_ref())?.bucket.is_some();
    let Some(locality) = &input.locality else {
        return Ok(());
    };
    let cached = locality.mode == LocalityMode::Cached;
    Problem::unless(
        cached == in_s3,
        "locality.mode",
        "Cached is for s3:// input; PerNode and Replicated are for paths on nodes",
    )?;
    Problem::unless(
        cached == locality.cache.is_some(),
        "locality",
        "mode Cached needs cache, and no other mode takes it",
    )?;
    Problem::unless(
        !cached || locality.on_missing_node.is_none(),
        "locality.onMissingNode",
        "Cached input needs no particular node",
    )?;
    check_size(
        "locality.cache.size",
        locality.cache.as_ref().map(|cache| &cache.size),
    )
}

fn check_program(path: &str, program: Option<&Program>) -> Checked {
    let Some(program) = program else {
        return Ok(());
    };
    Problem::unless(
        program.function.is_some() != program.command.is_some(),
        path,
        "needs exactly one of function and command",
    )?;
    let Some(command) = &program.command else {
        return Ok(());
    };
    Problem::unless(
        program.args.is_none(),
        path,
        "args is for functions; put a command's arguments in its list",
    )?;
    Problem::unless(
        command.first().is_some_and(|name| !name.is_empty()),
        path,
        "the command is empty",
    )
}

fn check_step(step: &Step) -> Checked {
    for (path, program) in [
        ("map", &step.map),
        ("combine", &step.combine),
        ("reduce", &step.reduce),
    ] {
        check_program(path, program.as_ref())?;
    }
    Problem::unless(step.repeat != Some(0), "repeat", "must be at least 1")?;
    let separator = step.separator();
    Problem::unless(
        (1..=64).contains(&separator.len()) && !separator.contains('\n'),
        "key.separator",
        "must be 1 to 64 bytes with no line break",
    )?;
    Problem::unless(
        separator != r"\t",
        "key.separator",
        r#"is a backslash and a t; a tab is "\t" in double quotes"#,
    )?;
    let (fields, group) = (step.key_fields(), step.group_fields());
    Problem::unless(
        (1..=256).contains(&fields),
        "key.fields",
        "must be from 1 to 256",
    )?;
    Problem::unless(
        (1..=fields).contains(&group),
        "key.groupFields",
        format!("must be from 1 to key.fields, which is {fields}"),
    )?;
    let order = step.listed_order();
    if step.reduce.is_none() {
        let shuffled = [
            ("combine", step.combine.is_some()),
            ("partition", step.partition.is_some()),
            ("key.order", !order.is_empty()),
            ("key.groupFields", group != fields),
        ];
        for (path, given) in shuffled {
            Problem::unless(
                !given,
                path,
                "needs a reduce; to sort alone, use reduce: {function: identity}",
            )?;
        }
    }
    if let Some(partition) = &step.partition {
        let counts = 1..=limits::PARTS;
        Problem::unless(
            partition.count.is_none_or(|count| counts.contains(&count)),
            "partition.count",
            format!("must be from 1 to {}", limits::PARTS),
        )?;
        Problem::unless(
            (1..=group).contains(&step.partition_fields()),
            "partition.fields",
            format!("must be from 1 to key.groupFields, which is {group}"),
        )?;
        Problem::unless(
            partition.function.is_none() || partition.method.is_none(),
            "partition",
            "takes method or function, not both",
        )?;
        Problem::unless(
            partition.function.is_some() || partition.args.is_none(),
            "partition.args",
            "needs function",
        )?;
    }
    for (i, term) in order.iter().enumerate() {
        let (path, before) = (format!("key.order[{i}].field"), &order[..i]);
        Problem::unless(
            (1..=fields).contains(&term.field),
            &path,
            format!("must be from 1 to key.fields, which is {fields}"),
        )?;
        Problem::unless(
            before.iter().all(|other| other.field != term.field),
            &path,
            "is listed twice",
        )?;
        let nested = before
            .iter()
            .all(|other| step.tier(other.field) <= step.tier(term.field));
        Problem::unless(
            nested,
            &path,
            "chooses the group or range, so it must be listed before the fields that do not",
        )?;
    }
    Ok(())
}

fn check_file(file: &File, name_is_new: bool) -> Checked {
    let plain = !file.name.contains(['/', '\0']) && !matches!(file.name.as_str(), "" | "." | "..");
    Problem::unless(plain, "name", "must be a plain file name")?;
    Problem::unless(name_is_new, "name", "is used twice")?;
    Problem::unless(
        file.content.is_some() != file.url.is_some(),
        "",
        "needs exactly one of content and url",
    )?;
    if file.unpack == Some(true) {
        let archive = |url: &String| {
            [".zip", ".jar", ".tar", ".tar.gz", ".tgz"]
                .iter()
                .any(|suffix| url.ends_with(suffix))
        };
        Problem::unless(
            file.url.as_ref().is_some_and(archive),
            "unpack",
            "needs a url that ends in .zip, .jar, .tar, .tar.gz or .tgz",
        )?;
    }
    file.url
        .as_ref()
        .map_or(Ok(()), |url| check_url(url, None).map(drop))
}

fn check_output(output: &Output) -> Checked {
    let custom = output.format == Some(OutputFormat::Custom);
    Problem::unless(
        custom == output.writer.is_some(),
        "",
        "format Custom and writer go together",
    )?;
    check_url(&output.url, output.s3.as_ref()).map(drop)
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
    fn an_order_that_would_scatter_a_group_is_refused() {
        let step = |order| json!({"reduce": {"function": "sum"}, "key": {"fields": 2, "groupFields": 1, "order": order}});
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
