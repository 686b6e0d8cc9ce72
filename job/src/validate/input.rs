//! The rules for one input.

use super::common::{check_program, check_url};
use crate::input::InputFormat::{Csv, Custom, Fixed, Range};
use crate::input::{Input, Locality, LocalityMode};
use crate::limits;
use crate::location::Location;
use crate::problem::{Checked, Problem};
use crate::quantity::Quantity;

pub(super) fn check_input(input: &Input) -> Checked {
    check_fields_of_formats(input)?;
    check_source(input)?;
    check_record_layout(input)?;
    if let Some(size) = &input.split_size {
        check_size("splitSize", size)?;
    }
    check_program("map", input.map.as_ref())?;
    if let Some(url) = &input.url {
        let location = check_url(url, input.s3.as_ref())?;
        if let Some(locality) = &input.locality {
            check_locality(locality, &location)?;
        }
    }
    Ok(())
}

#[derive(PartialEq)]
enum Need {
    Optional,
    Required,
}

/// Some fields belong to one format. They would do nothing with another.
fn check_fields_of_formats(input: &Input) -> Checked {
    let fields = [
        ("delimiter", input.delimiter.is_some(), Csv, Need::Optional),
        ("skipRows", input.skip_rows.is_some(), Csv, Need::Optional),
        (
            "recordBytes",
            input.record_bytes.is_some(),
            Fixed,
            Need::Required,
        ),
        ("keyBytes", input.key_bytes.is_some(), Fixed, Need::Optional),
        ("count", input.count.is_some(), Range, Need::Required),
        ("reader", input.reader.is_some(), Custom, Need::Required),
    ];
    for (field, is_given, format, need) in fields {
        if input.format() != format {
            Problem::unless(!is_given, field, format!("needs format: {format:?}"))?;
        } else if need == Need::Required {
            Problem::unless(is_given, "", format!("format {format:?} needs {field}"))?;
        }
    }
    Ok(())
}

/// The formats Range and Custom make their own records, and all others read files.
fn check_source(input: &Input) -> Checked {
    let format = input.format();
    if !matches!(format, Range | Custom) {
        return Problem::unless(input.url.is_some(), "", "needs a url");
    }
    if format == Range {
        Problem::unless(input.url.is_none(), "url", "cannot go with format Range")?;
    }
    Problem::unless(
        input.locality.is_none() && input.s3.is_none(),
        "",
        format!("format {format:?} takes neither locality nor s3"),
    )?;
    if format == Custom {
        Problem::unless(
            input.split_size.is_none(),
            "splitSize",
            "a Custom reader makes its own splits",
        )?;
    }
    Ok(())
}

fn check_record_layout(input: &Input) -> Checked {
    if let Some(delimiter) = input.delimiter.as_deref() {
        Problem::unless(
            delimiter.len() == 1 && !matches!(delimiter, "\n" | "\r" | "\""),
            "delimiter",
            r#"must be one ASCII character; a tab is "\t" in double quotes"#,
        )?;
    }
    if let Some(bytes) = input.record_bytes {
        Problem::unless(
            (1..=limits::RECORD_BYTES).contains(&(bytes as usize)),
            "recordBytes",
            format!("must be from 1 to {}", limits::RECORD_BYTES),
        )?;
    }
    Problem::unless(
        input.key_bytes <= input.record_bytes,
        "keyBytes",
        "is larger than recordBytes",
    )
}

fn check_locality(locality: &Locality, location: &Location) -> Checked {
    let is_cached = locality.mode == LocalityMode::Cached;
    Problem::unless(
        is_cached == location.bucket.is_some(),
        "locality.mode",
        "Cached is for s3:// input; PerNode and Replicated are for paths on nodes",
    )?;
    Problem::unless(
        is_cached == locality.cache.is_some(),
        "locality",
        "mode Cached needs cache, and no other mode takes it",
    )?;
    if let Some(cache) = &locality.cache {
        Problem::unless(
            locality.on_missing_node.is_none(),
            "locality.onMissingNode",
            "Cached input needs no particular node",
        )?;
        check_size("locality.cache.size", &cache.size)?;
    }
    Ok(())
}

fn check_size(path: &str, size: &Quantity) -> Checked<u64> {
    size.bytes().map_err(|message| Problem::new(path, message))
}
