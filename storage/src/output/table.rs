//! What `_SUCCESS` says of an output that holds rows.

use mapreduce_job::OutputFormat;
use serde::{Deserialize, Serialize};

/// How an output's rows are stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Table {
    /// The format of all parts.
    pub format: OutputFormat,
    /// The columns that name the folders, outermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub partition_by: Vec<String>,
    /// All columns, those of the folders too.
    pub columns: Vec<Column>,
    /// With `partition_by`: their Arrow schema in base64, for a run that adds folders.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub arrow_schema: Option<String>,
}

/// A column of a [`Table`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    /// Its name.
    pub name: String,
    /// Its type, as `types` spells it where it can.
    #[serde(rename = "type")]
    pub type_name: String,
}

impl Table {
    /// The column of a name.
    pub fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|column| column.name == name)
    }
}
