//! Schemas: how those of several files become one, and how they are sent and shown.

mod conform;
mod names;
mod unify;

pub use conform::{conform, conform_column};
pub use names::{advise_on, column_paths, describe};
pub use unify::unify;
pub(crate) use unify::widen;

use arrow_ipc::convert::{IpcSchemaEncoder, try_fb_to_schema};
use arrow_ipc::root_as_schema;
use arrow_schema::Schema;

use crate::error::Result;

/// Encodes a schema, as Arrow does.
pub fn to_bytes(schema: &Schema) -> Vec<u8> {
    IpcSchemaEncoder::new()
        .schema_to_fb(schema)
        .finished_data()
        .to_vec()
}

/// Decodes what [`to_bytes`] gave.
pub fn from_bytes(bytes: &[u8]) -> Result<Schema> {
    let encoded = root_as_schema(bytes).map_err(|error| anyhow::anyhow!("bad schema: {error}"))?;
    Ok(try_fb_to_schema(encoded)?)
}
