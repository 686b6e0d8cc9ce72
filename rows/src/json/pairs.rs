//! Keys and values as rows with the columns `key` and `value`.

use arrow_schema::{DataType, Field, Schema};

use super::text::write_string;
use crate::cast::bad_value;
use crate::column::is_mixed;
use crate::error::Result;
use crate::number::Number;

const KEY: &str = "key";
pub const VALUE: &str = "value";

/// Appends a JSON object. The key is text. So is the value, unless it is written as a JSON number.
pub fn pair_as_object(key: &[u8], value: Option<&[u8]>, out: &mut Vec<u8>) -> Result<()> {
    out.extend_from_slice(b"{\"key\":");
    write_text(KEY, key, out)?;
    if let Some(value) = value {
        out.extend_from_slice(b",\"value\":");
        if Number::scan(value).is_some_and(|number| number.text.len() == value.len()) {
            out.extend_from_slice(value);
        } else {
            write_text(VALUE, value, out)?;
        }
    }
    out.push(b'}');
    Ok(())
}

fn write_text(column: &str, bytes: &[u8], out: &mut Vec<u8>) -> Result<()> {
    let text = str::from_utf8(bytes).map_err(|_| bad_value(column, bytes, "UTF-8 text"))?;
    write_string(text, out);
    Ok(())
}

/// Takes the inferred schema of such objects, and makes values of several types text.
pub fn schema_of_pairs(inferred: &Schema) -> Schema {
    let mut fields = Vec::new();
    for field in inferred.fields() {
        if is_mixed(field) {
            fields.push(Field::new(field.name(), DataType::Utf8, true));
        } else {
            fields.push(Field::clone(field));
        }
    }
    Schema::new(fields)
}

/// The columns `key` and `value`, for a step that wrote no record.
pub fn schema_of_no_pairs() -> Schema {
    Schema::new(vec![
        Field::new(KEY, DataType::Utf8, true),
        Field::new(VALUE, DataType::Null, true),
    ])
}

pub fn has_text_values(schema: &Schema) -> bool {
    let value = schema.field_with_name(VALUE);
    value.is_ok_and(|field| *field.data_type() == DataType::Utf8)
}
