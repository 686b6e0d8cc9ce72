//! A column of any type as integers or as bytes, and back.

use anyhow::Context;
use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_array::*;
use arrow_buffer::{ArrowNativeType, NullBuffer, OffsetBuffer, ScalarBuffer};
use arrow_cast::cast;
use arrow_row::{RowConverter, SortField};
use arrow_schema::{DataType, Field, FieldRef, SortOptions};
use std::sync::Arc;

use crate::error::Result;

/// What stands for a column's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// An `i64` that sorts as the value does. It serves for dates, times and booleans too.
    Narrow,
    /// An `i128` that does.
    Wide,
    /// The bits of an `f64`.
    Float,
    /// UTF-8.
    Text,
    /// Any bytes. In a [`Layout::of`] they sort as the value does.
    Binary,
}

/// A column's values.
#[derive(Clone)]
pub(crate) enum Values {
    Narrow(ScalarBuffer<i64>),
    Wide(ScalarBuffer<i128>),
    Bytes(Strings),
}

/// Strings of bytes, back to back.
#[derive(Clone)]
pub(crate) struct Strings {
    pub offsets: OffsetBuffer<i32>,
    pub data: ScalarBuffer<u8>,
}

impl Strings {
    #[inline(always)]
    pub fn get(&self, row: usize) -> &[u8] {
        &self.data[self.offsets[row] as usize..self.offsets[row + 1] as usize]
    }

    /// All bytes from the row's string on, and that string's length.
    #[inline(always)]
    pub fn get_with_rest(&self, row: usize) -> (&[u8], usize) {
        let start = self.offsets[row] as usize;
        (&self.data[start..], self.offsets[row + 1] as usize - start)
    }

    fn of<T: types::ByteArrayType<Offset = i32>>(array: &GenericByteArray<T>) -> Self {
        Self {
            offsets: array.offsets().clone(),
            data: array.values().clone().into(),
        }
    }
}

/// A column's values and nulls.
#[derive(Clone)]
pub(crate) struct Cells {
    pub values: Values,
    /// None if there are no nulls.
    pub nulls: Option<NullBuffer>,
}

impl Cells {
    pub fn new(values: Values, nulls: Option<NullBuffer>) -> Self {
        let nulls = nulls.filter(|nulls| nulls.null_count() > 0);
        Self { values, nulls }
    }

    #[inline(always)]
    pub fn is_valid(&self, row: usize) -> bool {
        self.nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row))
    }

    /// Visits the rows that are not null, in a column of any kind but text and binary.
    #[inline(always)]
    pub fn each_integer<T>(&self, beside: &[T], mut visit: impl FnMut(&T, i128)) {
        match &self.values {
            Values::Narrow(values) => {
                self.each(values, beside, |other, value| visit(other, value.into()))
            }
            Values::Wide(values) => self.each(values, beside, visit),
            Values::Bytes(_) => unreachable!("the column holds integers"),
        }
    }

    #[inline(always)]
    fn each<V: Copy, T>(&self, values: &[V], beside: &[T], mut visit: impl FnMut(&T, V)) {
        match &self.nulls {
            None => {
                for (other, value) in beside.iter().zip(values) {
                    visit(other, *value);
                }
            }
            Some(nulls) => {
                for row in nulls.valid_indices() {
                    visit(&beside[row], values[row]);
                }
            }
        }
    }

    /// The values of a column of text or binary.
    pub fn strings(&self) -> &Strings {
        match &self.values {
            Values::Bytes(strings) => strings,
            _ => unreachable!("the column holds bytes"),
        }
    }
}

/// Turns each value of a column into bytes, and back.
pub(crate) trait Converter: Send + Sync {
    /// What a null's bytes are does not matter.
    fn encode(&self, array: &ArrayRef) -> Result<Strings>;
    fn decode(&self, bytes: &BinaryArray) -> Result<ArrayRef>;
}

/// Arrow's row format, whose bytes sort as their values do.
struct Sortable {
    data_type: DataType,
    converter: RowConverter,
}

impl Sortable {
    fn new(field: &Field) -> Result<Self> {
        let data_type = field.data_type().clone();
        let options = SortOptions::default().nulls_last();
        let sort_field = SortField::new_with_options(data_type.clone(), options);
        let converter = RowConverter::new(vec![sort_field])
            .with_context(|| format!("the column {:?} cannot be sorted", field.name()))?;
        Ok(Self {
            data_type,
            converter,
        })
    }
}

impl Converter for Sortable {
    fn encode(&self, array: &ArrayRef) -> Result<Strings> {
        let columns = std::slice::from_ref(array);
        let rows = self.converter.convert_columns(columns)?;
        Ok(Strings::of(&rows.try_into_binary()?))
    }

    fn decode(&self, bytes: &BinaryArray) -> Result<ArrayRef> {
        let null = new_null_array(&self.data_type, 1);
        let null = self.converter.convert_columns(&[null])?;
        let parser = self.converter.parser();
        let rows = bytes
            .iter()
            .map(|bytes| bytes.map_or(null.row(0), |bytes| parser.parse(bytes)));
        Ok(self.converter.convert_rows(rows)?.remove(0))
    }
}

/// How a column's type becomes [`Cells`].
#[derive(Clone)]
pub(crate) struct Layout {
    pub kind: Kind,
    data_type: DataType,
    /// For lists, objects and the rarer types.
    converter: Option<Arc<dyn Converter>>,
}

impl Layout {
    /// Its cells sort as the column's values do.
    pub fn of(field: &Field) -> Result<Self> {
        use DataType::*;
        let data_type = field.data_type().clone();
        let kind = match data_type {
            Null | Boolean | Int8 | Int16 | Int32 | Int64 | UInt8 | UInt16 | UInt32 => Kind::Narrow,
            Date32 | Date64 | Time32(_) | Time64(_) | Timestamp(..) | Duration(_) => Kind::Narrow,
            Decimal32(..) | Decimal64(..) => Kind::Narrow,
            UInt64 | Decimal128(..) => Kind::Wide,
            Float16 | Float32 | Float64 => Kind::Float,
            Utf8 => Kind::Text,
            Binary => Kind::Binary,
            _ => return Ok(Self::converted(field, Sortable::new(field)?)),
        };
        Ok(Self {
            kind,
            data_type,
            converter: None,
        })
    }

    /// Its cells are the converter's bytes.
    pub fn converted(field: &Field, converter: impl Converter + 'static) -> Self {
        Self {
            kind: Kind::Binary,
            data_type: field.data_type().clone(),
            converter: Some(Arc::new(converter)),
        }
    }

    /// About what a value takes in a column, beside its text and its items. A null takes as much.
    pub fn least_bytes(&self) -> usize {
        least_bytes(&self.data_type)
    }

    pub fn cells(&self, array: &ArrayRef) -> Result<Cells> {
        use DataType::*;
        let values = match (&self.data_type, &self.converter) {
            (_, Some(converter)) => Values::Bytes(converter.encode(array)?),
            (Utf8, _) => bytes_of(array.as_string::<i32>()),
            (Binary, _) => bytes_of(array.as_binary::<i32>()),
            (Decimal128(..), _) => Values::Wide(buffer_of(array)),
            (UInt64, _) => Values::Wide(widened::<u64, _>(array)),
            (Int32 | Date32 | Time32(_) | Decimal32(..), _) => {
                Values::Narrow(widened::<i32, _>(array))
            }
            (Float16 | Float32, _) => Values::Narrow(buffer_of(&cast(array, &Float64)?)),
            (Null | Boolean | Int8 | Int16 | UInt8 | UInt16 | UInt32, _) => {
                Values::Narrow(buffer_of(&cast(array, &Int64)?))
            }
            _ => Values::Narrow(buffer_of(array)),
        };
        Ok(Cells::new(values, array.logical_nulls()))
    }

    /// The column that [`Self::cells`] came from.
    pub fn array(&self, cells: Cells) -> Result<ArrayRef> {
        use DataType::*;
        let nulls = cells.nulls;
        Ok(match (cells.values, &self.data_type) {
            (Values::Bytes(Strings { offsets, data }), Utf8) => {
                Arc::new(StringArray::try_new(offsets, data.into_inner(), nulls)?)
            }
            (Values::Bytes(Strings { offsets, data }), _) => {
                self.converted_back(BinaryArray::try_new(offsets, data.into_inner(), nulls)?)?
            }
            (Values::Wide(values), UInt64) => {
                let values = values.iter().map(|value| *value as u64).collect();
                Arc::new(UInt64Array::new(values, nulls))
            }
            (Values::Wide(values), _) => self.retyped(Decimal128Array::new(values, nulls))?,
            (Values::Narrow(values), Null) => Arc::new(NullArray::new(values.len())),
            (Values::Narrow(values), Int32 | Date32 | Time32(_) | Decimal32(..)) => {
                let values = values.iter().map(|value| *value as i32).collect();
                self.retyped(Int32Array::new(values, nulls))?
            }
            (Values::Narrow(bits), Float16 | Float32) => {
                let floats = PrimitiveArray::<Float64Type>::new(bits.into_inner().into(), nulls);
                cast(&floats, &self.data_type)?
            }
            (Values::Narrow(values), Boolean | Int8 | Int16 | UInt8 | UInt16 | UInt32) => {
                cast(&Int64Array::new(values, nulls), &self.data_type)?
            }
            (Values::Narrow(values), _) => self.retyped(Int64Array::new(values, nulls))?,
        })
    }

    /// The same bits, as the column's type.
    fn retyped(&self, array: impl Array) -> Result<ArrayRef> {
        let builder = array.into_data().into_builder();
        Ok(make_array(
            builder.data_type(self.data_type.clone()).build()?,
        ))
    }

    fn converted_back(&self, array: BinaryArray) -> Result<ArrayRef> {
        match &self.converter {
            Some(converter) => converter.decode(&array),
            None => Ok(Arc::new(array)),
        }
    }
}

fn least_bytes(data_type: &DataType) -> usize {
    let of_field = |field: &FieldRef| least_bytes(field.data_type());
    let bytes = match data_type {
        DataType::Struct(members) => members.iter().map(of_field).sum(),
        DataType::FixedSizeList(item, count) => of_field(item) * *count as usize,
        DataType::FixedSizeBinary(width) => *width as usize,
        other => other.primitive_width().unwrap_or(0),
    };
    bytes.max(size_of::<i64>())
}

pub(crate) fn bytes_of<T: types::ByteArrayType<Offset = i32>>(
    array: &GenericByteArray<T>,
) -> Values {
    Values::Bytes(Strings::of(array))
}

/// The values of an array whose type is as wide as `T`.
fn buffer_of<T: ArrowNativeType>(array: &ArrayRef) -> ScalarBuffer<T> {
    let data = array.to_data();
    ScalarBuffer::new(data.buffers()[0].clone(), data.offset(), data.len())
}

fn widened<T: ArrowNativeType, W: ArrowNativeType + From<T>>(array: &ArrayRef) -> ScalarBuffer<W> {
    let values = buffer_of::<T>(array);
    values.iter().map(|value| W::from(*value)).collect()
}

/// An integer that sorts as the float with these bits does. All NaNs are one greatest value, and
/// both zeros are equal.
#[inline(always)]
pub(crate) fn float_rank(bits: i64) -> i64 {
    let float = canonical_float(f64::from_bits(bits as u64));
    flip_negative(float.to_bits() as i64)
}

/// The one float that stands for all that are equal to this one.
#[inline(always)]
pub(crate) fn canonical_float(float: f64) -> f64 {
    // Adding zero turns -0.0 into 0.0.
    if float.is_nan() {
        f64::NAN
    } else {
        float + 0.0
    }
}

/// Negative floats sort in the reverse order of their bits. This undoes itself.
#[inline(always)]
pub(crate) fn flip_negative(bits: i64) -> i64 {
    bits ^ ((bits >> 63) & i64::MAX)
}
