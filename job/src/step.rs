//! A step, with its keys and partitions.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

use crate::input::Input;
use crate::program::{Arg, Program};
use crate::table::JoinKind;

/// One map, with an optional shuffle and reduce.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    /// Its name in the status, in errors, in its tasks' names and for `--until`. The default is
    /// `step-N`, counted from 1.
    pub name: Option<String>,
    /// More inputs, read after the output of the step before, in every round.
    pub inputs: Option<Vec<Input>>,
    /// Inputs that the step reads in place of the step before. This starts a branch.
    pub from: Option<Vec<Input>>,
    /// Turns input records into keys and values. Default the function identity.
    pub map: Option<Program>,
    /// Shrinks a map task's output before the shuffle. It may run any number of times.
    pub combine: Option<Program>,
    /// Gets each key's values, keys in order. Without it the step is map-only and keeps input
    /// order.
    pub reduce: Option<Program>,
    /// Runs the step this many times, each on the output of the last. Tasks see MAPREDUCE_ROUND.
    #[schemars(range(min = 1))]
    pub repeat: Option<u32>,
    /// Ends the rounds early, after one that leaves this counter at 0. The job fails if none does.
    pub until_zero: Option<String>,
    /// Joins another input to the rows, after `map`.
    pub join: Option<Join>,
    /// The columns that make a group of rows. Null is a group of its own.
    pub group_by: Option<Vec<String>>,
    /// The order of each group's rows, or of all rows: entries such as `ts desc` or `random(7)`.
    pub order_by: Option<Vec<String>>,
    /// What to compute for each group: entries such as `sum(bytes) as bytes`.
    pub aggregate: Option<Vec<String>>,
    /// Keeps only this many rows of each group, or of the whole step.
    pub limit: Option<u64>,
    /// How lines are cut into key and value, and how keys are grouped and ordered.
    pub key: Option<Key>,
    /// How keys are spread over parts.
    pub partition: Option<Partition>,
}

/// A join of a step's rows with those of another input.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Join {
    /// The right side.
    pub with: Input,
    /// The keys: a column of both sides, or `left_column = right_column`.
    pub using: Vec<String>,
    /// Which rows the join gives. Default Inner.
    pub kind: Option<JoinKind>,
}

/// How lines are cut into key and value, and how keys are grouped and ordered.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Key {
    /// The text between fields. Default a tab.
    pub separator: Option<String>,
    /// Ends the key where this text first occurs, so that `separator` only splits the key into its
    /// fields. The last of them takes the rest of the key. For commands and the function identity.
    pub value_separator: Option<String>,
    /// How many leading fields of a line are its key. Default 1.
    #[schemars(range(min = 1, max = 256))]
    pub fields: Option<u32>,
    /// How many leading key fields make one reduce call. Default all.
    #[schemars(range(min = 1))]
    pub group_fields: Option<u32>,
    /// The fields to sort by, first to last. Fields left out follow as ascending bytes.
    pub order: Option<Vec<Order>>,
    /// Always writes a tab after the key, also when there is no value, as Hadoop does.
    pub always_separate: Option<bool>,
}

/// How one key field sorts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Order {
    /// The field, counted from 1.
    #[schemars(range(min = 1))]
    pub field: u32,
    /// Compares as a decimal number. An empty field sorts first; other text is an error.
    pub numeric: Option<bool>,
    /// Largest first.
    pub descending: Option<bool>,
}

/// How keys are spread over parts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Partition {
    /// The number of parts, and so of reduce tasks. The default follows the input's size.
    #[schemars(range(min = 1, max = 65536))]
    pub count: Option<u32>,
    /// Hash, the default, or Range: sampled, so that the parts in name order are one sorted whole.
    pub method: Option<Method>,
    /// How many leading key fields choose the part. Default `key.groupFields`.
    #[schemars(range(min = 1))]
    pub fields: Option<u32>,
    /// A partitioner in `executable`, in place of `method`.
    pub function: Option<String>,
    /// The partitioner's arguments.
    pub args: Option<BTreeMap<String, Arg>>,
}

/// A built-in way to choose a key's part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Method {
    /// By a hash of the key.
    Hash,
    /// By sampled key ranges.
    Range,
}

impl Step {
    fn key_setting<'a, T>(&'a self, get: impl FnOnce(&'a Key) -> Option<T>) -> Option<T> {
        self.key.as_ref().and_then(get)
    }

    /// The inputs that the step names, each with its path in the step.
    pub(crate) fn own_inputs(&self) -> Vec<(String, &Input)> {
        let mut inputs = Vec::new();
        for (field, list) in [("from", &self.from), ("inputs", &self.inputs)] {
            for (index, input) in list.iter().flatten().enumerate() {
                inputs.push((format!("{field}[{index}]"), input));
            }
        }
        if let Some(join) = &self.join {
            inputs.push(("join.with".into(), &join.with));
        }
        inputs
    }

    pub(crate) fn own_inputs_mut(&mut self) -> impl Iterator<Item = &mut Input> {
        let listed = self.from.iter_mut().chain(&mut self.inputs).flatten();
        listed.chain(self.join.iter_mut().map(|join| &mut join.with))
    }

    /// Whether the step groups, orders, aggregates or limits rows.
    pub(crate) fn groups_rows(&self) -> bool {
        self.group_by.is_some()
            || self.order_by.is_some()
            || self.aggregate.is_some()
            || self.limit.is_some()
    }

    /// Whether the step has any field that works on rows.
    pub(crate) fn works_on_rows(&self) -> bool {
        self.join.is_some() || self.groups_rows()
    }

    /// The text between fields.
    pub fn separator(&self) -> &str {
        self.key_setting(|key| key.separator.as_deref())
            .unwrap_or("\t")
    }

    /// The text that ends a key, if that is not the separator after its last field.
    pub fn value_separator(&self) -> Option<&str> {
        self.key_setting(|key| key.value_separator.as_deref())
    }

    /// The number of fields in a key.
    pub fn key_fields(&self) -> u32 {
        self.key_setting(|key| key.fields).unwrap_or(1)
    }

    /// The number of fields that make one reduce call.
    pub fn group_fields(&self) -> u32 {
        self.key_setting(|key| key.group_fields)
            .unwrap_or(self.key_fields())
    }

    /// The number of fields that choose the part.
    pub fn partition_fields(&self) -> u32 {
        self.partition
            .as_ref()
            .and_then(|partition| partition.fields)
            .unwrap_or(self.group_fields())
    }

    /// Whether a key is always followed by a tab.
    pub fn always_separate(&self) -> bool {
        self.key_setting(|key| key.always_separate).unwrap_or(false)
    }

    /// Whether parts are key ranges.
    pub fn is_ranged(&self) -> bool {
        self.partition
            .as_ref()
            .is_some_and(|partition| partition.method == Some(Method::Range))
    }

    /// The order as the user listed it.
    pub fn listed_order(&self) -> &[Order] {
        self.key_setting(|key| key.order.as_deref())
            .unwrap_or_default()
    }

    /// The number of fields that ranges are cut on; a hashed part is free to hold any keys.
    pub fn range_fields(&self) -> u32 {
        if self.is_ranged() {
            self.partition_fields()
        } else {
            self.group_fields()
        }
    }

    /// The shortest of a key's three nested prefixes that holds a field: 0 for the range, 1 for the
    /// group and 2 for the whole key.
    ///
    /// The keys of one range or group lie together only if a lower tier sorts before a higher one.
    pub fn tier(&self, field: u32) -> usize {
        let is_past_range = field > self.range_fields();
        let is_past_group = field > self.group_fields();
        usize::from(is_past_range) + usize::from(is_past_group)
    }
}
