//! A group of rows as text: its one value, or a JSON array of its values.

use crate::error::Result;
use crate::key::KeyCodec;
use crate::write::cells::Cells;

/// The name of the group whose columns, in this codec, a key of the shuffle begins with.
pub fn name_of_key(codec: &KeyCodec, key: &[u8]) -> Result<Vec<u8>> {
    let mut decoder = codec.decoder();
    decoder.push(key);
    let columns = decoder.take()?;
    let mut cells = Vec::new();
    for (field, column) in codec.fields().zip(&columns) {
        cells.push(Cells::new(field, column)?);
    }
    let mut name = Vec::new();
    write_group_name(&cells, 0, &mut name);
    Ok(name)
}

pub(crate) fn write_group_name(columns: &[Cells], row: usize, out: &mut Vec<u8>) {
    match columns {
        [] => {}
        [only] if only.is_null(row) => only.write_json(row, out),
        [only] => only.write_bare(row, out),
        [first, others @ ..] => {
            out.push(b'[');
            first.write_json(row, out);
            for column in others {
                out.push(b',');
                column.write_json(row, out);
            }
            out.push(b']');
        }
    }
}
