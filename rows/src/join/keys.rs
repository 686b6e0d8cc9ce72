//! The columns that `using` names, brought to one type so that equal values have equal bytes.

use anyhow::Context;
use arrow_array::builder::BinaryBuilder;
use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BinaryArray, Int64Array, RecordBatch};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_cast::cast;
use arrow_ord::cmp::distinct;
use arrow_schema::{DataType, Field, Schema};
use arrow_select::nullif::nullif;
use mapreduce_job::table::JoinKey;
use mapreduce_number::Digits;
use std::sync::Arc;

use crate::cells::ByteRows;
use crate::cells::layout::{Kind, Layout, Values};
use crate::column::is_number;
use crate::error::Result;
use crate::key::KeyCodec;
use crate::schema::{conform_column, describe, unify};
use crate::select::Path;
use crate::shuffled::Side;

/// One entry of `using`.
pub(super) struct KeyPair {
    left: Path,
    right: Path,
    /// Holds the values of both sides, under the left name.
    pub common: Field,
}

impl KeyPair {
    fn bind(left: &Schema, right: &Schema, key: &JoinKey) -> Result<Self> {
        let left = Path::require(left, &key.left).context("on the left side of the join")?;
        let right = Path::require(right, &key.right).context("on the right side of the join")?;
        let common = common_field(&left.field, &right.field).with_context(|| {
            format!(
                "cannot join {:?}, which is {}, to {:?}, which is {}; \
                 give both the same type with the inputs' `types`",
                key.left,
                describe(&left.field),
                key.right,
                describe(&right.field)
            )
        })?;
        Ok(Self {
            left,
            right,
            common: common.with_name(&key.left).with_nullable(true),
        })
    }

    fn path(&self, side: Side) -> &Path {
        match side {
            Side::Left => &self.left,
            Side::Right => &self.right,
        }
    }

    /// Its position among a side's columns. None if it is a member of an object, or unknown.
    pub fn position(&self, side: Side) -> Option<usize> {
        let path = self.path(side);
        match (path.positions.as_slice(), &path.in_json) {
            ([position], None) if path.is_known => Some(*position),
            _ => None,
        }
    }

    /// Whether the left side is known to have the key.
    pub fn is_known(&self) -> bool {
        self.left.is_known
    }

    /// A side's values in the common type.
    pub fn widened(&self, side: Side, batch: &RecordBatch) -> Result<ArrayRef> {
        conform_column(&self.path(side).follow(batch)?, &self.common)
    }

    fn compared_field(&self) -> Field {
        if is_number(&self.common) {
            return Field::new(self.common.name(), DataType::Binary, true);
        }
        self.common.clone()
    }

    /// A side's values as they are compared. One that the other side cannot equal may be null.
    fn compared(&self, side: Side, batch: &RecordBatch) -> Result<ArrayRef> {
        let values = self.path(side).follow(batch)?;
        match self.common.data_type() {
            _ if is_number(&self.common) => plain_digits(&conform_column(&values, &self.common)?),
            decimal @ DataType::Decimal128(..) => Ok(cast(&values, decimal)?),
            DataType::Float64 if values.data_type().is_integer() => exact_floats(&values),
            _ => conform_column(&values, &self.common),
        }
    }
}

fn common_field(left: &Field, right: &Field) -> Option<Field> {
    for (one, other) in [(left, right), (right, left)] {
        if is_number(one) && other.data_type().is_floating() {
            return Some(Field::new("", DataType::Float64, true));
        }
        if is_number(one) && other.data_type().is_numeric() {
            return Some(one.clone());
        }
    }
    let alone = |field: &Field| {
        (
            String::new(),
            Schema::new(vec![field.clone().with_name("")]),
        )
    };
    let united = unify(vec![alone(left), alone(right)]).ok()?;
    Some(united.field(0).clone())
}

/// Makes 1.50 and 1.5 the same bytes.
fn plain_digits(numbers: &ArrayRef) -> Result<ArrayRef> {
    let mut plain = BinaryBuilder::new();
    let mut bytes = Vec::new();
    for number in numbers.as_string::<i32>() {
        let Some(text) = number else {
            plain.append_null();
            continue;
        };
        bytes.clear();
        Digits::parse(text.as_bytes())?.write_sortable(&mut bytes);
        plain.append_value(&bytes);
    }
    Ok(Arc::new(plain.finish()))
}

/// An integer that no float holds becomes null. Rounded, it would match its neighbour's rows.
fn exact_floats(integers: &ArrayRef) -> Result<ArrayRef> {
    let floats = cast(integers, &DataType::Float64)?;
    let is_rounded = distinct(integers, &cast(&floats, integers.data_type())?)?;
    Ok(nullif(&floats, &is_rounded)?)
}

/// All entries of `using`.
pub(super) struct Keys {
    pub pairs: Vec<KeyPair>,
    pub codec: KeyCodec,
    /// Set if there is one key, whose cells can be hashed with no encoding.
    plain: Option<Layout>,
}

impl Keys {
    pub fn bind(left: &Schema, right: &Schema, keys: &[JoinKey]) -> Result<Self> {
        let pairs = keys.iter().map(|key| KeyPair::bind(left, right, key));
        let pairs = pairs.collect::<Result<Vec<_>>>()?;
        let fields = pairs.iter().map(|pair| Arc::new(pair.compared_field()));
        let fields: Vec<_> = fields.collect();
        let plain = match fields.as_slice() {
            [only] if KeyCodec::keeps(only) => Some(Layout::of(only)?),
            _ => None,
        };
        Ok(Self {
            pairs,
            codec: KeyCodec::new(&fields)?,
            plain: plain.filter(|layout| layout.kind != Kind::Wide),
        })
    }

    /// Makes each row's key for the shuffle. Returns which keys have a null, and so match nothing.
    pub fn encode(
        &self,
        side: Side,
        batch: &RecordBatch,
        out: &mut ByteRows,
    ) -> Result<Option<NullBuffer>> {
        let mut columns = Vec::new();
        let mut nulls = None;
        for pair in &self.pairs {
            let column = pair.compared(side, batch)?;
            nulls = NullBuffer::union(nulls.as_ref(), column.logical_nulls().as_ref());
            columns.push(column);
        }
        self.codec.encode(&columns, batch.num_rows(), out)?;
        Ok(nulls)
    }

    /// Each row's key for a hash table, as one column of `Int64` or of `Binary`.
    pub fn hashable(
        &self,
        side: Side,
        batch: &RecordBatch,
        scratch: &mut ByteRows,
    ) -> Result<ArrayRef> {
        let Some(layout) = &self.plain else {
            let nulls = self.encode(side, batch, scratch)?;
            let offsets = OffsetBuffer::from_lengths(scratch.iter().map(<[u8]>::len));
            let mut bytes = Vec::with_capacity(offsets[scratch.len()] as usize);
            for key in scratch.iter() {
                bytes.extend_from_slice(key);
            }
            return Ok(Arc::new(BinaryArray::new(offsets, bytes.into(), nulls)));
        };
        let cells = layout.cells(&self.pairs[0].compared(side, batch)?)?;
        Ok(match cells.values {
            Values::Narrow(integers) => Arc::new(Int64Array::new(integers, cells.nulls)),
            Values::Bytes(strings) => {
                let bytes = strings.data.into_inner();
                Arc::new(BinaryArray::new(strings.offsets, bytes, cells.nulls))
            }
            Values::Wide(_) => unreachable!("wide integers are encoded"),
        })
    }
}
