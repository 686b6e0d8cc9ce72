//! Hadoop's job properties. Those that shape the result become fields or are refused; all become
//! variables.

use anyhow::{Context, Result, bail, ensure};
use mapreduce_job::{Compression, Job, Key, Order, Partition, Program, Quantity, Step, Switch};
use std::{collections::BTreeMap, str::FromStr};

/// Older names and their present ones.
const RENAMED: [(&str, &str); 15] = [
    ("mapred.reduce.tasks", "mapreduce.job.reduces"),
    (
        "map.output.key.field.separator",
        "mapreduce.map.output.key.field.separator",
    ),
    (
        "mapred.text.key.partitioner.options",
        "mapreduce.partition.keypartitioner.options",
    ),
    (
        "mapred.text.key.comparator.options",
        "mapreduce.partition.keycomparator.options",
    ),
    (
        "mapred.output.key.comparator.class",
        "mapreduce.job.output.key.comparator.class",
    ),
    (
        "mapred.output.compress",
        "mapreduce.output.fileoutputformat.compress",
    ),
    (
        "mapred.output.compression.codec",
        "mapreduce.output.fileoutputformat.compress.codec",
    ),
    (
        "mapred.textoutputformat.separator",
        "mapreduce.output.textoutputformat.separator",
    ),
    ("mapred.task.timeout", "mapreduce.task.timeout"),
    ("mapred.map.max.attempts", "mapreduce.map.maxattempts"),
    ("mapred.reduce.max.attempts", "mapreduce.reduce.maxattempts"),
    (
        "mapred.map.tasks.speculative.execution",
        "mapreduce.map.speculative",
    ),
    (
        "mapred.reduce.tasks.speculative.execution",
        "mapreduce.reduce.speculative",
    ),
    (
        "mapred.max.split.size",
        "mapreduce.input.fileinputformat.split.maxsize",
    ),
    (
        "mapred.partitioner.class",
        "mapreduce.job.partitioner.class",
    ),
];

/// Properties that would change the result unless they have Hadoop's default.
const ONLY_DEFAULT: [(&str, &str); 9] = [
    ("stream.non.zero.exit.is.failure", "true"),
    ("stream.reduce.input.field.separator", "\t"),
    ("stream.reduce.output.field.separator", "\t"),
    ("stream.map.input.field.separator", "\t"),
    ("stream.num.reduce.output.key.fields", "1"),
    ("stream.map.input.ignoreKey", "true"),
    ("stream.stderr.reporter.prefix", "reporter:"),
    ("mapreduce.output.textoutputformat.separator", "\t"),
    ("textinputformat.record.delimiter", "\n"),
];

/// Any other property with one of these in its name would change the result.
const SHAPING: [&str; 11] = [
    "stream.",
    ".class",
    "comparator",
    "partition",
    "separator",
    ".skip.",
    "maxpercent",
    "failures.percent",
    "linespermap",
    "line.maxlength",
    "cache.",
];

#[derive(Default)]
pub(super) struct Properties {
    values: BTreeMap<String, String>,
    /// As the user spelled them, for programs to read.
    given: Vec<(String, String)>,
    pub by_key_fields: bool,
}

impl Properties {
    pub fn set(&mut self, name: &str, value: &str) {
        let present = RENAMED
            .iter()
            .find(|(older, _)| *older == name)
            .map_or(name, |(_, present)| present);
        self.values.insert(present.into(), value.into());
        self.given.push((
            name.replace(|c: char| !c.is_ascii_alphanumeric(), "_"),
            value.into(),
        ));
    }

    pub fn variables(&self) -> impl Iterator<Item = (String, String)> + use<> {
        self.given.clone().into_iter()
    }

    fn take<T: FromStr>(&mut self, name: &str) -> Result<Option<T>> {
        self.values
            .remove(name)
            .map(|value| {
                value
                    .parse()
                    .ok()
                    .with_context(|| format!("{name}={value} is not valid"))
            })
            .transpose()
    }

    fn take_class(&mut self, name: &str, known: &str) -> Result<bool> {
        let class = self.take::<String>(name)?;
        ensure!(
            class.as_ref().is_none_or(|class| class.ends_with(known)),
            "{name}={} is not supported",
            class.unwrap_or_default()
        );
        Ok(class.is_some())
    }

    pub fn apply(mut self, job: &mut Job, step: &mut Step) -> Result<()> {
        let (separator, fields) = (
            self.take::<String>("stream.map.output.field.separator")?,
            self.take("stream.num.map.output.key.fields")?,
        );
        let (count, key_fields) = (
            self.take("mapreduce.job.reduces")?.unwrap_or(1),
            fields.unwrap_or(1),
        );
        let by_key_fields = self.take_class(
            "mapreduce.job.partitioner.class",
            "KeyFieldBasedPartitioner",
        )? || self.by_key_fields;
        let by_options = self
            .take::<String>("mapreduce.partition.keypartitioner.options")?
            .filter(|_| by_key_fields)
            .map(|options| leading_fields(&options, key_fields));
        let partition_fields = self
            .take::<u32>("num.key.fields.for.partition")?
            .filter(|_| by_key_fields)
            .or(by_options.transpose()?);
        let compares = self.take_class(
            "mapreduce.job.output.key.comparator.class",
            "KeyFieldBasedComparator",
        )?;
        let order = self
            .take::<String>("mapreduce.partition.keycomparator.options")?
            .filter(|_| compares)
            .map(|options| order(&options, key_fields))
            .transpose()?;
        let inner = self
            .take::<String>("mapreduce.map.output.key.field.separator")?
            .unwrap_or("\t".into());
        let same = inner == separator.as_deref().unwrap_or("\t")
            || (partition_fields.is_none() && order.is_none());
        ensure!(
            same,
            "mapreduce.map.output.key.field.separator must equal stream.map.output.field.separator"
        );

        step.key = Some(Key {
            separator,
            fields,
            order: order.filter(|_| count > 0),
            always_separate: Some(true),
            ..Key::default()
        });
        if count == 0 {
            (step.combine, step.reduce) = (None, None);
        } else {
            step.reduce.get_or_insert(Program::function("identity"));
            step.partition = Some(Partition {
                count: Some(count),
                fields: partition_fields.map(|fields| fields.min(key_fields)),
                ..Partition::default()
            });
        }

        let codec = self
            .take::<String>("mapreduce.output.fileoutputformat.compress.codec")?
            .unwrap_or("DefaultCodec".into());
        job.output.compression = match (
            self.take("mapreduce.output.fileoutputformat.compress")?,
            crate::paths::last_name(&codec, '.'),
        ) {
            (None | Some(false), _) => None,
            (_, "GzipCodec") => Some(Compression::Gzip),
            (_, "ZStandardCodec") => Some(Compression::Zstd),
            _ => bail!(
                "mapreduce.output.fileoutputformat.compress.codec={codec} is not supported; use GzipCodec or ZStandardCodec"
            ),
        };
        let split_size = self
            .take::<String>("mapreduce.input.fileinputformat.split.maxsize")?
            .map(|size| Quantity::new(&size));
        job.inputs
            .iter_mut()
            .for_each(|input| input.split_size.clone_from(&split_size));
        let task_timeout_seconds = self
            .take::<u32>("mapreduce.task.timeout")?
            .map(|millis| millis.div_ceil(1000));
        let mut faults = mapreduce_job::Faults {
            task_timeout_seconds,
            ..Default::default()
        };
        for phase in ["map", "reduce"] {
            faults.max_attempts = faults
                .max_attempts
                .max(self.take(&format!("mapreduce.{phase}.maxattempts"))?);
            if self.take(&format!("mapreduce.{phase}.speculative"))? == Some(false) {
                faults.backup_tasks = Some(Switch::Disabled);
            }
        }
        job.faults = (faults != Default::default()).then_some(faults);

        for (name, value) in &self.values {
            let is_default = ONLY_DEFAULT
                .iter()
                .find(|(known, _)| known == name)
                .map(|(_, default)| default == value);
            let is_hadoops = ["mapred", "stream."]
                .iter()
                .any(|start| name.starts_with(start))
                && name != "stream.jobconf.truncate.limit";
            ensure!(
                is_default
                    .unwrap_or(!is_hadoops || !SHAPING.iter().any(|word| name.contains(word))),
                "the property {name}={value} would change the result, and is not supported"
            );
        }
        Ok(())
    }
}

/// Reads options such as `-k2,2nr -k1,1`: each key's first and last field, and its flags.
fn key_specs(options: &str, fields: u32) -> Result<Vec<(u32, u32, String)>> {
    let (mut specs, mut global) = (Vec::new(), String::new());
    for word in options.replace("-k ", "-k").split_whitespace() {
        let flags: String = word.matches(['n', 'r']).collect();
        let Some(range) = word
            .strip_prefix("-k")
            .map(|range| range.replace(['n', 'r'], ""))
        else {
            ensure!(
                matches!(word, "-n" | "-r" | "-nr"),
                "the key option {word} is not supported"
            );
            global += &flags;
            continue;
        };
        let (first, last) = range
            .split_once(',')
            .map_or((range.parse(), Ok(fields)), |(first, last)| {
                (first.parse(), last.parse())
            });
        let (Ok(first), Ok(last)) = (first, last) else {
            bail!("the key option {word} is not supported; only whole fields are")
        };
        ensure!(
            (1..=fields).contains(&first),
            "the key option {word} is past the key; raise stream.num.map.output.key.fields"
        );
        specs.push((first, u32::min(last, fields), flags));
    }
    specs.extend(specs.is_empty().then(|| (1, fields, String::new())));
    specs
        .iter_mut()
        .filter(|spec| spec.2.is_empty())
        .for_each(|spec| spec.2.clone_from(&global));
    Ok(specs)
}

fn leading_fields(options: &str, fields: u32) -> Result<u32> {
    let chain = |end: u32, (first, last, _): (u32, u32, String)| (first == end + 1).then_some(last);
    key_specs(options, fields)?
        .into_iter()
        .try_fold(0, chain)
        .with_context(|| {
            format!(
                "the partitioner's options {options} are not supported; only leading fields are"
            )
        })
}

fn order(options: &str, fields: u32) -> Result<Vec<Order>> {
    let mut order = Vec::<Order>::new();
    for (first, last, flags) in key_specs(options, fields)? {
        let (numeric, descending) = (
            flags.contains('n').then_some(true),
            flags.contains('r').then_some(true),
        );
        // A number ends at the first separator, however far its key goes.
        for field in first..=if numeric.is_some() { first } else { last } {
            order.extend(
                order
                    .iter()
                    .all(|known| known.field != field)
                    .then_some(Order {
                        field,
                        numeric,
                        descending,
                    }),
            );
        }
    }
    Ok(order)
}
