//! Gives equal values one spelling, so that keys can be compared as bytes.

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_array::{Array, ArrayRef};
use arrow_cast::cast;
use arrow_schema::{DataType, Field};

use crate::cells::layout::canonical_float;
use crate::column::{is_mixed, is_number};
use crate::error::Result;
use crate::{json, leaves};

/// Whether two values of this column may be equal and yet be stored differently.
pub fn has_spellings(field: &Field) -> bool {
    leaves::any(field, is_float) || leaves::any(field, is_any_json)
}

/// The column with 0.0 for -0.0, one NaN for all, and JSON as [`json::canonical`] spells it.
pub fn respell(field: &Field, array: &ArrayRef) -> Result<ArrayRef> {
    let array = leaves::rewrite(field, array, is_float, respell_floats)?;
    leaves::rewrite(field, &array, is_any_json, json::canonical)
}

fn is_float(field: &Field) -> bool {
    field.data_type().is_floating()
}

/// A column of only numbers has a key of its own, which sorts.
fn is_any_json(field: &Field) -> bool {
    is_mixed(field) && !is_number(field)
}

fn respell_floats(array: &ArrayRef) -> Result<ArrayRef> {
    let floats = cast(array, &DataType::Float64)?;
    let floats = floats.as_primitive::<Float64Type>();
    let canonical = floats.unary::<_, Float64Type>(canonical_float);
    Ok(cast(&canonical, array.data_type())?)
}
