//! What a column's Arrow type does not say, kept in its field's metadata.

use arrow_schema::{DECIMAL128_MAX_PRECISION, DataType, Field, Fields};

/// The type of a [`huge_integer`].
pub const HUGE_INTEGER: DataType = DataType::Decimal128(DECIMAL128_MAX_PRECISION, 0);

const UNTYPED: &str = "mapreduce.untyped";
const NUMBER: &str = "mapreduce.number";
const INTEGER: &str = "mapreduce.integer";
const EXTENSION: &str = "ARROW:extension:name";
const JSON: &str = "arrow.json";

/// A CSV or folder column that `types` does not name. It is text, but a comparison with a number
/// and a numeric aggregate read it as an exact number, and then an empty cell is null.
pub fn untyped(name: &str) -> Field {
    Field::new(name, DataType::Utf8, true).with_metadata([(UNTYPED, "true")])
}

/// Whether the field is one of [`untyped`].
pub fn is_untyped(field: &Field) -> bool {
    field.metadata().contains_key(UNTYPED)
}

/// A JSON column whose values are of several types. Each is kept as compact JSON text.
pub fn mixed(name: &str) -> Field {
    Field::new(name, DataType::Utf8, true).with_metadata([(EXTENSION, JSON)])
}

/// Whether the field is one of [`mixed`].
pub fn is_mixed(field: &Field) -> bool {
    field.extension_type_name() == Some(JSON)
}

/// A [`mixed`] column that holds only numbers, such as the sums of an [`untyped`] one. Each keeps
/// all its digits, and the column can be ordered.
pub fn number(name: &str) -> Field {
    let mut field = mixed(name);
    field.metadata_mut().insert(NUMBER, "true");
    field
}

/// Whether the field is one of [`number`].
pub fn is_number(field: &Field) -> bool {
    field.metadata().contains_key(NUMBER)
}

/// A column of integers that 64 bits cannot hold. They are kept as decimals with no places, but
/// Python gets each as an `int`.
pub fn huge_integer(name: &str) -> Field {
    Field::new(name, HUGE_INTEGER, true).with_metadata([(INTEGER, "true")])
}

/// Whether the field is one of [`huge_integer`].
pub fn is_huge_integer(field: &Field) -> bool {
    *field.data_type() == HUGE_INTEGER && field.metadata().contains_key(INTEGER)
}

/// The name of [`unknown`].
pub const UNKNOWN: &str = "_unknown_columns";

/// Stands for all columns of an input with no rows, of which nothing tells the names.
///
/// It passes through a stage as any column of nulls does. Where it is among the columns, any name
/// that the others lack means it. Users' programs and the output's rows never have it.
/// It is also what a Parquet file with no other column gets, since readers need one.
pub fn unknown() -> Field {
    Field::new(UNKNOWN, DataType::Null, true)
}

/// Whether the field is [`unknown`].
pub fn is_unknown(field: &Field) -> bool {
    field.name() == UNKNOWN && field.data_type().is_null()
}

/// Where [`unknown`] is among some fields, if it is.
pub fn position_of_unknown(fields: &Fields) -> Option<usize> {
    fields.iter().position(|field| is_unknown(field))
}

/// All fields but [`unknown`].
pub fn known(fields: &Fields) -> Fields {
    let known = fields.iter().filter(|field| !is_unknown(field));
    known.cloned().collect()
}
