//! The rules for one step.

use super::common::check_program;
use crate::input::Input;
use crate::limits;
use crate::problem::{Checked, Problem};
use crate::step::{Partition, Step};

/// `job_inputs` are those of the job's `inputs` that the step reads.
pub(super) fn check_step(step: &Step, job_inputs: &[Input]) -> Checked {
    check_program("map", step.map.as_ref())?;
    check_program("combine", step.combine.as_ref())?;
    check_program("reduce", step.reduce.as_ref())?;
    Problem::unless(step.repeat != Some(0), "repeat", "must be at least 1")?;
    Problem::unless(
        step.until_zero.is_none() || step.repeat.is_some(),
        "untilZero",
        "needs repeat, which is then the most rounds",
    )?;
    if step.works_on_rows() {
        return super::rows::check_step(step);
    }
    check_separator("key.separator", step.separator())?;
    check_range("key.fields", step.key_fields(), limits::KEY_FIELDS)?;
    check_key_field("key.groupFields", step.group_fields(), step)?;
    check_value_separator(step, job_inputs)?;
    if step.reduce.is_none() {
        check_map_only(step)?;
    }
    if let Some(partition) = &step.partition {
        check_partition(partition, step)?;
    }
    check_order(step)
}

fn check_range(path: &str, number: u32, most: u32) -> Checked {
    Problem::unless(
        (1..=most).contains(&number),
        path,
        format!("must be from 1 to {most}"),
    )
}

fn check_key_field(path: &str, field: u32, step: &Step) -> Checked {
    let fields = step.key_fields();
    Problem::unless(
        (1..=fields).contains(&field),
        path,
        format!("must be from 1 to key.fields, which is {fields}"),
    )
}

fn check_separator(path: &str, separator: &str) -> Checked {
    let most = limits::SEPARATOR_BYTES;
    Problem::unless(
        (1..=most).contains(&separator.len()) && !separator.contains('\n'),
        path,
        format!("must be 1 to {most} bytes with no line break"),
    )?;
    Problem::unless(
        separator != r"\t",
        path,
        r#"is a backslash and a t; a tab is "\t" in double quotes"#,
    )
}

fn check_value_separator(step: &Step, job_inputs: &[Input]) -> Checked {
    const PATH: &str = "key.valueSeparator";
    let Some(separator) = step.value_separator() else {
        return Ok(());
    };
    check_separator(PATH, separator)?;
    Problem::unless(
        separator != step.separator(),
        PATH,
        "must differ from key.separator",
    )?;
    Problem::unless(
        step.key_fields() > 1,
        PATH,
        "needs key.fields above 1; else use key.separator",
    )?;
    let inputs = job_inputs.iter().chain(step.inputs.iter().flatten());
    let programs = inputs
        .map(|input| &input.map)
        .chain([&step.map, &step.combine, &step.reduce]);
    let mut functions = programs
        .flatten()
        .filter_map(|program| program.function.as_deref());
    Problem::unless(
        functions.all(|name| name == "identity"),
        PATH,
        "cuts lines, so the step's programs must be commands or the function identity",
    )
}

/// A step with no reduce has no shuffle, so the shuffle's settings would do nothing.
fn check_map_only(step: &Step) -> Checked {
    let shuffle_settings = [
        ("combine", step.combine.is_some()),
        ("partition", step.partition.is_some()),
        ("key.order", !step.listed_order().is_empty()),
        ("key.groupFields", step.group_fields() != step.key_fields()),
    ];
    for (path, is_given) in shuffle_settings {
        Problem::unless(
            !is_given,
            path,
            "needs a reduce; to sort alone, use reduce: {function: identity}",
        )?;
    }
    Ok(())
}

fn check_partition(partition: &Partition, step: &Step) -> Checked {
    if let Some(count) = partition.count {
        check_range("partition.count", count, limits::PARTS)?;
    }
    let group_fields = step.group_fields();
    Problem::unless(
        (1..=group_fields).contains(&step.partition_fields()),
        "partition.fields",
        format!("must be from 1 to key.groupFields, which is {group_fields}"),
    )?;
    if partition.function.is_some() {
        Problem::unless(
            partition.method.is_none(),
            "partition",
            "takes method or function, not both",
        )
    } else {
        Problem::unless(partition.args.is_none(), "partition.args", "needs function")
    }
}

fn check_order(step: &Step) -> Checked {
    let order = step.listed_order();
    for (index, term) in order.iter().enumerate() {
        let path = format!("key.order[{index}].field");
        let earlier = &order[..index];
        check_key_field(&path, term.field, step)?;
        let is_new = earlier.iter().all(|other| other.field != term.field);
        Problem::unless(is_new, &path, "is listed twice")?;
        let keeps_groups_together = earlier
            .iter()
            .all(|other| step.tier(other.field) <= step.tier(term.field));
        Problem::unless(
            keeps_groups_together,
            &path,
            "chooses the group or range, so it must be listed before the fields that do not",
        )?;
    }
    Ok(())
}
