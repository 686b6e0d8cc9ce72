//! The rules for the fields that work on rows.

use std::collections::{BTreeMap, BTreeSet};

use super::common::check_size;
use crate::input::{Input, InputFormat};
use crate::limits;
use crate::output::{IfExists, Output, OutputFormat};
use crate::problem::{Checked, Problem};
use crate::step::{Partition, Step};
use crate::table::{Aggregate, AggregateFunction, ColumnType, Condition, JoinKey, OrderKey};

pub(super) fn check_input(input: &Input) -> Checked {
    if let Some(text) = &input.filter {
        Condition::parse(text).map_err(|message| Problem::new("where", message))?;
    }
    check_names("columns", input.columns.as_deref())?;
    check_types(input.types.as_ref())?;
    let format = input.format();
    let is_parquet = format == InputFormat::Parquet;
    Problem::unless(
        !input.selects_rows()
            || !matches!(
                format,
                InputFormat::WholeFile | InputFormat::Fixed | InputFormat::Range
            ),
        "",
        format!("columns, where and types are for rows, which format {format:?} does not give"),
    )?;
    // These fields work on whole records, of which the source would be a part.
    let decodes_records = input.types.is_some() || (input.selects_rows() && !is_parquet);
    Problem::unless(
        input.with_source != Some(true) || !decodes_records,
        "withSource",
        "cannot go with types, and only Parquet takes it beside columns and where",
    )
}

/// For a step that has any field that works on rows.
pub(super) fn check_step(step: &Step) -> Checked {
    let results = [
        step.aggregate.is_some(),
        step.limit.is_some(),
        step.reduce.is_some(),
    ];
    Problem::unless(
        results.into_iter().filter(|is_given| *is_given).count() <= 1,
        "",
        "takes at most one of aggregate, limit and reduce; use a second step",
    )?;
    for (field, is_given) in [
        ("key", step.key.is_some()),
        ("combine", step.combine.is_some()),
    ] {
        Problem::unless(
            !is_given,
            field,
            "is for lines, and this step works on rows",
        )?;
    }
    Problem::unless(
        step.reduce.is_none() || step.groups_rows(),
        "reduce",
        "needs groupBy after a join",
    )?;
    check_names("groupBy", step.group_by.as_deref())?;
    let order = parse_list("orderBy", step.order_by.as_deref(), OrderKey::parse)?;
    let aggregates = parse_list("aggregate", step.aggregate.as_deref(), Aggregate::parse)?;
    check_aggregates(step, &aggregates, !order.is_empty())?;
    if let Some(join) = &step.join {
        parse_list("join.using", Some(&join.using), JoinKey::parse)?;
    }
    match &step.partition {
        Some(partition) => check_partition(step, partition),
        None => Ok(()),
    }
}

fn check_aggregates(step: &Step, aggregates: &[Aggregate], is_ordered: bool) -> Checked {
    let mut names: BTreeSet<_> = step.group_by.iter().flatten().collect();
    for (index, aggregate) in aggregates.iter().enumerate() {
        let rule = format!("gives a second column called {:?}", aggregate.name);
        Problem::unless(
            names.insert(&aggregate.name),
            &format!("aggregate[{index}]"),
            rule,
        )?;
    }
    let follows_order = |aggregate: &Aggregate| {
        use AggregateFunction::{Collect, First, Last};
        matches!(aggregate.function, First | Last | Collect)
    };
    Problem::unless(
        !is_ordered || aggregates.is_empty() || aggregates.iter().any(follows_order),
        "orderBy",
        "beside aggregate serves only first, last and collect; \
         to sort the result, put orderBy in a second step",
    )
}

fn check_partition(step: &Step, partition: &Partition) -> Checked {
    let only_count = Partition {
        count: partition.count,
        ..Partition::default()
    };
    Problem::unless(
        *partition == only_count,
        "partition",
        "takes only count in a step on rows",
    )?;
    let Some(count) = partition.count else {
        return Ok(());
    };
    let most = limits::PARTS;
    Problem::unless(
        (1..=most).contains(&count),
        "partition.count",
        format!("must be from 1 to {most}"),
    )?;
    let sees_all_rows = step.aggregate.is_some() || step.limit.is_some() || step.reduce.is_some();
    Problem::unless(
        count == 1 || step.group_by.is_some() || !sees_all_rows,
        "partition.count",
        "must be 1, since with no groupBy all rows are one group",
    )
}

pub(super) fn check_output(output: &Output) -> Checked {
    check_types(output.types.as_ref())?;
    check_names("partitionBy", output.partition_by.as_deref())?;
    if let Some(size) = &output.part_size {
        check_size("partSize", size)?;
    }
    let format = output.format.unwrap_or_default();
    let is_binary = matches!(
        format,
        OutputFormat::Fixed | OutputFormat::Records | OutputFormat::Custom
    );
    Problem::unless(
        !is_binary || !output.needs_rows(),
        "",
        format!("types and partitionBy are for rows, which format {format:?} does not hold"),
    )?;
    Problem::unless(
        format != OutputFormat::Parquet || output.compression.is_none(),
        "compression",
        "cannot go with Parquet, whose columns are compressed with zstd already",
    )?;
    Problem::unless(
        format != OutputFormat::Custom || output.part_size.is_none(),
        "partSize",
        "cannot go with Custom, since only its writer knows where a file may end",
    )?;
    Problem::unless(
        output.if_exists != Some(IfExists::ReplacePartitions) || output.partition_by.is_some(),
        "ifExists",
        "ReplacePartitions needs partitionBy",
    )
}

fn check_types(types: Option<&BTreeMap<String, String>>) -> Checked {
    for (column, text) in types.into_iter().flatten() {
        ColumnType::parse(text)
            .map_err(|message| Problem::new(format!("types.{column}"), message))?;
    }
    Ok(())
}

fn check_names(path: &str, names: Option<&[String]>) -> Checked {
    let mut seen = BTreeSet::new();
    let is_new = |name: &str| {
        if seen.insert(name.to_owned()) {
            Ok(())
        } else {
            Err("is listed twice".into())
        }
    };
    parse_list(path, names, is_new)?;
    Ok(())
}

fn parse_list<T>(
    path: &str,
    texts: Option<&[String]>,
    mut parse: impl FnMut(&str) -> Result<T, String>,
) -> Checked<Vec<T>> {
    let Some(texts) = texts else {
        return Ok(Vec::new());
    };
    Problem::unless(!texts.is_empty(), path, "needs at least one entry")?;
    let mut entries = Vec::new();
    for (index, text) in texts.iter().enumerate() {
        entries.push(
            parse(text).map_err(|message| Problem::new(format!("{path}[{index}]"), message))?,
        );
    }
    Ok(entries)
}
