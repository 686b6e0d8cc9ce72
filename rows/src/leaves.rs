//! Reaches the plain values of a column, however deeply lists and objects hold them.

use arrow_array::{Array, ArrayRef, make_array};
use arrow_schema::{DataType, Field, FieldRef};

use crate::error::Result;

/// The fields that a nested type holds, in the order of its arrays.
fn children(data_type: &DataType) -> &[FieldRef] {
    match data_type {
        DataType::Struct(members) => members,
        DataType::List(item)
        | DataType::LargeList(item)
        | DataType::FixedSizeList(item, _)
        | DataType::Map(item, _) => std::slice::from_ref(item),
        _ => &[],
    }
}

/// Whether the field, or any within it, is wanted.
pub fn any(field: &Field, is_wanted: fn(&Field) -> bool) -> bool {
    let mut children = children(field.data_type()).iter();
    is_wanted(field) || children.any(|child| any(child, is_wanted))
}

/// Replaces the values of each wanted field. `change` must keep their type and their number.
pub fn rewrite(
    field: &Field,
    array: &ArrayRef,
    is_wanted: fn(&Field) -> bool,
    change: fn(&ArrayRef) -> Result<ArrayRef>,
) -> Result<ArrayRef> {
    if is_wanted(field) {
        return change(array);
    }
    if !any(field, is_wanted) {
        return Ok(array.clone());
    }
    let data = array.to_data();
    let mut changed = Vec::new();
    for (child, values) in children(field.data_type()).iter().zip(data.child_data()) {
        let values = make_array(values.clone());
        changed.push(rewrite(child, &values, is_wanted, change)?.to_data());
    }
    Ok(make_array(data.into_builder().child_data(changed).build()?))
}
