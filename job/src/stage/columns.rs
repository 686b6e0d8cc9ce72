//! Which columns each stage needs of its inputs, so that no others are decoded.

use super::outline::Outline;
use crate::input::Input;
use crate::table::{Grouping, JoinKind, Operation, OrderKey};

/// Some of an input's columns. Where all are needed, there is no `Demand`.
#[derive(Clone, Default)]
pub(super) struct Demand {
    pub columns: Vec<String>,
    /// Those of them that the input may lack.
    pub optional: Vec<String>,
}

impl Demand {
    /// Adds columns that the input must have.
    fn with<'a>(mut self, columns: impl IntoIterator<Item = &'a String>) -> Self {
        for column in columns {
            self.optional.retain(|optional| optional != column);
            if !self.columns.contains(column) {
                self.columns.push(column.clone());
            }
        }
        self
    }
}

/// What each stage needs of each of its inputs.
pub(super) fn demands(stages: &[Outline]) -> Vec<Vec<Option<Demand>>> {
    // What each stage's readers need of it. They come after it, so the walk goes backwards.
    let mut of_readers: Vec<Vec<Option<Demand>>> = vec![Vec::new(); stages.len()];
    let mut demands = vec![Vec::new(); stages.len()];
    for (index, stage) in stages.iter().enumerate().rev() {
        let of_result = match &of_readers[index][..] {
            [only_reader] => only_reader.clone(),
            _ => None,
        };
        for (position, edge) in stage.inputs.iter().enumerate() {
            let is_last = position + 1 == stage.inputs.len();
            let demand = of_input(&stage.operation, is_last, of_result.clone());
            if let Some(parent) = edge.stage {
                // A reader's own `where` or `columns` may need more.
                let is_plain = !edge.input().is_some_and(Input::selects_rows);
                of_readers[parent as usize].push(demand.clone().filter(|_| is_plain));
            }
            demands[index].push(demand);
        }
    }
    demands
}

fn of_input(operation: &Operation, is_last: bool, of_result: Option<Demand>) -> Option<Demand> {
    match operation {
        Operation::Programs | Operation::Reduce(_) => None,
        Operation::Copy => of_result,
        Operation::Aggregate(..) => Some(Demand::default().with(named_by(operation))),
        Operation::Arrange(..) => Some(of_result?.with(named_by(operation))),
        Operation::Join(keys, kind) => {
            let own_keys = keys
                .iter()
                .map(|key| if is_last { &key.right } else { &key.left });
            if is_last && matches!(kind, JoinKind::Semi | JoinKind::Anti) {
                return Some(Demand::default().with(own_keys));
            }
            // Either side may have any other column of the result.
            let mut columns = of_result?.columns;
            columns.retain(|column| keys.iter().all(|key| key.left != *column));
            Some(
                Demand {
                    optional: columns.clone(),
                    columns,
                }
                .with(own_keys),
            )
        }
    }
}

/// The columns of its input that an operation names.
pub(super) fn named_by(operation: &Operation) -> Vec<&String> {
    match operation {
        Operation::Programs | Operation::Copy => Vec::new(),
        Operation::Arrange(grouping, _) | Operation::Reduce(grouping) => named_in(grouping),
        Operation::Aggregate(grouping, aggregates) => {
            let aggregated = aggregates
                .iter()
                .filter_map(|aggregate| aggregate.column.as_ref());
            named_in(grouping).into_iter().chain(aggregated).collect()
        }
        Operation::Join(keys, _) => keys
            .iter()
            .flat_map(|key| [&key.left, &key.right])
            .collect(),
    }
}

fn named_in(grouping: &Grouping) -> Vec<&String> {
    let ordered = grouping.order.iter().filter_map(|key| match key {
        OrderKey::Column { name, .. } => Some(name),
        OrderKey::Random(_) => None,
    });
    grouping.columns.iter().chain(ordered).collect()
}
