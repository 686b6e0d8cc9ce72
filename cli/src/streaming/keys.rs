//! The properties that cut lines into keys, order the keys and spread them over parts.

use anyhow::{Result, bail, ensure};
use mapreduce_job::Key;

use super::key_options::KeyOptions;
use super::properties::{
    COMPARATOR, COMPARATOR_OPTIONS, KEY_FIELD_SEPARATOR, PARTITIONER, PARTITIONER_OPTIONS,
    Properties,
};
use crate::paths::last_name;

const LINE_SEPARATOR: &str = "stream.map.output.field.separator";
const LINE_KEY_FIELDS: &str = "stream.num.map.output.key.fields";
const TAB: &str = "\t";

pub(super) struct KeySettings {
    pub key: Key,
    /// How many leading fields choose the part, if not all of them do.
    pub partition_fields: Option<u32>,
}

/// Hadoop has two separators. One cuts a mapper's line into key and value. The other splits that
/// key into the fields that the partitioner and the comparator see.
pub(super) fn take(properties: &mut Properties, has_reducers: bool) -> Result<KeySettings> {
    let mut key = Key {
        separator: properties.take(LINE_SEPARATOR),
        fields: properties.take_parsed(LINE_KEY_FIELDS)?,
        always_separate: Some(true),
        ..Key::default()
    };
    let field_separator = properties.take(KEY_FIELD_SEPARATOR).unwrap_or(TAB.into());
    let partitioner = take_partitioner(properties)?.filter(|_| has_reducers);
    let comparator = take_comparator(properties)?.filter(|_| has_reducers);

    let options = partitioner.iter().chain(&comparator);
    if let Some(highest_field) = options.map(KeyOptions::highest_field).max() {
        split_key_at(field_separator, highest_field, &mut key)?;
    }
    let fields = key.fields.unwrap_or(1);
    if let Some(options) = comparator {
        key.order = Some(options.order(fields)?);
    }
    let partition_fields = partitioner.map(|options| options.leading_fields(fields));
    Ok(KeySettings {
        key,
        partition_fields: partition_fields.transpose()?,
    })
}

/// Makes `separator` the one between the key's fields.
fn split_key_at(separator: String, highest_field: u32, key: &mut Key) -> Result<()> {
    let line_separator = key.separator.as_deref().unwrap_or(TAB);
    if separator == line_separator {
        return Ok(());
    }
    ensure!(
        key.fields.unwrap_or(1) == 1,
        "with {LINE_KEY_FIELDS} above 1, {KEY_FIELD_SEPARATOR} must equal {LINE_SEPARATOR}"
    );
    key.value_separator = Some(line_separator.into());
    key.separator = Some(separator);
    // Nothing says how many fields a key has. So one more field takes whatever follows.
    key.fields = Some(highest_field.saturating_add(1));
    Ok(())
}

/// The options of `KeyFieldBasedPartitioner`. As in Hadoop, they do nothing without that class.
fn take_partitioner(properties: &mut Properties) -> Result<Option<KeyOptions>> {
    let Some(class) = properties.take(PARTITIONER) else {
        return Ok(None);
    };
    match last_name(&class, '.') {
        "HashPartitioner" => return Ok(None),
        "KeyFieldBasedPartitioner" => {}
        _ => bail!("{PARTITIONER}={class} is not supported"),
    }
    let mut options = properties.take(PARTITIONER_OPTIONS);
    // The older property wins.
    if let Some(count) = properties.take_parsed::<u32>("num.key.fields.for.partition")? {
        options = Some(format!("-k1,{count}"));
    }
    options.as_deref().map(KeyOptions::parse).transpose()
}

/// The options of `KeyFieldBasedComparator`. As in Hadoop, they do nothing without that class.
fn take_comparator(properties: &mut Properties) -> Result<Option<KeyOptions>> {
    let Some(class) = properties.take(COMPARATOR) else {
        return Ok(None);
    };
    ensure!(
        last_name(&class, '.') == "KeyFieldBasedComparator",
        "{COMPARATOR}={class} is not supported"
    );
    let options = properties.take(COMPARATOR_OPTIONS);
    options.as_deref().map(KeyOptions::parse).transpose()
}
