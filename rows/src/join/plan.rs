//! Which columns of each side reach the result, and how they are put together.

use anyhow::bail;
use arrow_array::{Array, ArrayRef, BooleanArray, RecordBatch};
use arrow_schema::{Field, FieldRef, Schema, SchemaRef};
use arrow_select::zip::zip;
use mapreduce_job::table::{JoinKey, JoinKind};
use std::sync::Arc;

use super::keys::Keys;
use crate::column::position_of_unknown;
use crate::error::Result;
use crate::packed::Packer;
use crate::shuffled::Side;

/// The result has the left side's columns, and then those of the right side but for its keys.
/// A side's payload is what the result needs of its rows.
pub(super) struct Plan {
    pub kind: JoinKind,
    pub schema: SchemaRef,
    pub keys: Keys,
    left_schema: SchemaRef,
    right_schema: SchemaRef,
    left_packer: Packer,
    right_packer: Packer,
    /// The positions of the right side's columns that the result has.
    right_columns: Vec<usize>,
    /// The right payload ends with these.
    merged_keys: Vec<MergedKey>,
}

/// A key that comes from whichever side has it.
struct MergedKey {
    /// Its position in `using`.
    pair: usize,
    /// Its position in the result.
    column: usize,
}

impl Plan {
    pub fn new(
        left: &SchemaRef,
        right: &SchemaRef,
        keys: &[JoinKey],
        kind: JoinKind,
    ) -> Result<Self> {
        let keys = Keys::bind(left, right, keys)?;
        let mut left_fields: Vec<_> = left.fields().iter().map(|field| nullable(field)).collect();
        let merged_keys = merge_keys(&keys, kind, &mut left_fields);
        let right_columns = match kind {
            JoinKind::Semi | JoinKind::Anti => Vec::new(),
            _ => columns_to_add(left, right, &keys),
        };
        let right_fields = right_columns.iter().map(|at| nullable(right.field(*at)));
        let mut right_fields: Vec<_> = right_fields.collect();
        check_names(&left_fields, &right_fields)?;

        let schema = Schema::new([left_fields.as_slice(), &right_fields].concat());
        for key in &merged_keys {
            right_fields.push(left_fields[key.column].clone());
        }
        Ok(Self {
            kind,
            schema: Arc::new(schema),
            keys,
            left_schema: left.clone(),
            right_schema: right.clone(),
            left_packer: Packer::new(&left_fields)?,
            right_packer: Packer::new(&right_fields)?,
            right_columns,
            merged_keys,
        })
    }

    /// Whether the result has this side's rows that match nothing.
    pub fn keeps_unmatched(&self, side: Side) -> bool {
        match side {
            Side::Left => matches!(self.kind, JoinKind::Left | JoinKind::Full | JoinKind::Anti),
            Side::Right => self.kind == JoinKind::Full,
        }
    }

    /// Whether the join only keeps or drops left rows.
    pub fn is_filter(&self) -> bool {
        matches!(self.kind, JoinKind::Semi | JoinKind::Anti)
    }

    pub fn input_schema(&self, side: Side) -> SchemaRef {
        match side {
            Side::Left => self.left_schema.clone(),
            Side::Right => self.right_schema.clone(),
        }
    }

    /// Packs a side's payload.
    pub fn packer(&self, side: Side) -> &Packer {
        match side {
            Side::Left => &self.left_packer,
            Side::Right => &self.right_packer,
        }
    }

    pub fn payload(&self, side: Side, batch: &RecordBatch) -> Result<Vec<ArrayRef>> {
        let mut columns = match side {
            Side::Left => batch.columns().to_vec(),
            Side::Right => batch.project(&self.right_columns)?.columns().to_vec(),
        };
        for key in &self.merged_keys {
            let values = self.keys.pairs[key.pair].widened(side, batch)?;
            match columns.get_mut(key.column) {
                Some(column) if side == Side::Left => *column = values,
                _ => columns.push(values),
            }
        }
        Ok(columns)
    }

    /// Puts payloads of the same length side by side.
    pub fn assemble(&self, left: Vec<ArrayRef>, mut right: Vec<ArrayRef>) -> Result<RecordBatch> {
        let mut columns = left;
        let right_keys = right.split_off(self.right_columns.len());
        for (key, right_key) in self.merged_keys.iter().zip(right_keys) {
            let left_key = &mut columns[key.column];
            if let Some(nulls) = left_key.nulls() {
                let has_left = BooleanArray::from(nulls.inner().clone());
                *left_key = zip(&has_left, left_key, &right_key)?;
            }
        }
        columns.append(&mut right);
        Ok(RecordBatch::try_new(self.schema.clone(), columns)?)
    }
}

fn nullable(field: &Field) -> FieldRef {
    Arc::new(field.clone().with_nullable(true))
}

/// Gives each left key that needs it a type that holds both sides. A member of an object gets a
/// column of its own, and so does a key that only the right side is known to have.
fn merge_keys(keys: &Keys, kind: JoinKind, left_fields: &mut Vec<FieldRef>) -> Vec<MergedKey> {
    let mut merged = Vec::new();
    for (number, pair) in keys.pairs.iter().enumerate() {
        let is_needed = match kind {
            JoinKind::Full => true,
            JoinKind::Inner | JoinKind::Left => !pair.is_known(),
            JoinKind::Semi | JoinKind::Anti => false,
        };
        let mut earlier = keys.pairs[..number].iter();
        if !is_needed || earlier.any(|other| other.common.name() == pair.common.name()) {
            continue;
        }
        let field = Arc::new(pair.common.clone());
        let column = pair.position(Side::Left).unwrap_or(left_fields.len());
        match left_fields.get_mut(column) {
            Some(own) => *own = field,
            None => left_fields.push(field),
        }
        merged.push(MergedKey {
            pair: number,
            column,
        });
    }
    merged
}

/// The positions of the right side's columns, less those that the left side stands for.
fn columns_to_add(left: &Schema, right: &Schema, keys: &Keys) -> Vec<usize> {
    let of_keys = keys.pairs.iter().map(|pair| pair.position(Side::Right));
    let mut shared: Vec<_> = of_keys.collect();
    if position_of_unknown(left.fields()).is_some() {
        shared.push(position_of_unknown(right.fields()));
    }
    let all = 0..right.fields().len();
    all.filter(|position| !shared.contains(&Some(*position)))
        .collect()
}

fn check_names(left: &[FieldRef], right: &[FieldRef]) -> Result<()> {
    for name in right.iter().map(|field| field.name()) {
        if left.iter().any(|field| field.name() == name) {
            bail!(
                "both sides of the join have a column {name:?}; \
                 add it to `using`, or leave it out of one side's `columns`"
            );
        }
    }
    Ok(())
}
