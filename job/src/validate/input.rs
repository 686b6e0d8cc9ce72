//! The rules for one input.

use encoding_rs::Encoding;

use super::common::{check_program, check_size, check_url};
use crate::input::InputFormat::{Csv, Custom, Fixed, Json, Lines, Range};
use crate::input::{Input, InputFormat, Locality, LocalityMode};
use crate::limits;
use crate::location::Location;
use crate::problem::{Checked, Problem};

pub(super) fn check_input(input: &Input) -> Checked {
    check_fields_of_formats(input)?;
    check_source(input)?;
    check_dialect(input)?;
    check_record_layout(input)?;
    super::rows::check_input(input)?;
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

/// Some fields belong to certain formats. They would do nothing with another.
fn check_fields_of_formats(input: &Input) -> Checked {
    let format = input.format();
    let optional: [(&str, bool, &[InputFormat]); 9] = [
        ("delimiter", input.delimiter.is_some(), &[Csv]),
        ("header", input.header.is_some(), &[Csv]),
        ("quote", input.quote.is_some(), &[Csv]),
        ("escape", input.escape.is_some(), &[Csv]),
        ("skipRows", input.skip_rows.is_some(), &[Csv, Lines]),
        ("comment", input.comment.is_some(), &[Csv, Lines]),
        ("encoding", input.encoding.is_some(), &[Csv, Lines]),
        ("rowsAt", input.rows_at.is_some(), &[Json]),
        ("keyBytes", input.key_bytes.is_some(), &[Fixed]),
    ];
    for (field, is_given, formats) in optional {
        let names: Vec<_> = formats.iter().map(|format| format!("{format:?}")).collect();
        let is_of_use = formats.contains(&format) && input.step.is_none();
        Problem::unless(
            is_of_use || !is_given,
            field,
            format!("needs format: {}", names.join(" or ")),
        )?;
    }
    let required = [
        ("recordBytes", input.record_bytes.is_some(), Fixed),
        ("count", input.count.is_some(), Range),
        ("reader", input.reader.is_some(), Custom),
    ];
    for (field, is_given, owner) in required {
        if format == owner {
            Problem::unless(is_given, "", format!("format {owner:?} needs {field}"))?;
        } else {
            Problem::unless(!is_given, field, format!("needs format: {owner:?}"))?;
        }
    }
    Ok(())
}

/// The formats Range and Custom make their own records, and all others read files.
fn check_source(input: &Input) -> Checked {
    let format = input.format();
    if input.step.is_some() {
        let names_files = input.url.is_some()
            || input.format.is_some()
            || input.locality.is_some()
            || input.s3.is_some();
        return Problem::unless(
            !names_files,
            "step",
            "cannot go with url, format, locality or s3",
        );
    }
    if !matches!(format, Range | Custom) {
        return Problem::unless(input.url.is_some(), "", "needs a url or a step");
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

/// The fields that say how a text file is written.
fn check_dialect(input: &Input) -> Checked {
    let is_one_character = |text: &str| text.len() == 1 && !matches!(text, "\n" | "\r");
    let delimiter = input.delimiter.as_deref().unwrap_or(",");
    let quote = input.quote.as_deref().unwrap_or("\"");
    Problem::unless(
        quote.is_empty() || is_one_character(quote),
        "quote",
        r#"must be one ASCII character, or "" for no quoting"#,
    )?;
    Problem::unless(
        is_one_character(delimiter),
        "delimiter",
        r#"must be one ASCII character; a tab is "\t" in double quotes"#,
    )?;
    Problem::unless(delimiter != quote, "delimiter", "must differ from quote")?;
    if let Some(escape) = input.escape.as_deref() {
        Problem::unless(
            is_one_character(escape) && escape != delimiter,
            "escape",
            r"must be one ASCII character other than the delimiter; a backslash is '\'",
        )?;
        Problem::unless(!quote.is_empty(), "escape", "does nothing with no quote")?;
    }
    if let Some(comment) = &input.comment {
        Problem::unless(
            !comment.is_empty() && !comment.contains(['\n', '\r']),
            "comment",
            r##"must be the start of a line, such as "#""##,
        )?;
    }
    if let Some(label) = &input.encoding {
        Problem::unless(
            Encoding::for_label_no_replacement(label.as_bytes()).is_some(),
            "encoding",
            "is not known; try windows-1252, iso-8859-2, utf-16le, shift_jis or gbk",
        )?;
    }
    Ok(())
}

fn check_record_layout(input: &Input) -> Checked {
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
