//! Which members of a row a job needs.
//!
//! A member is known by its path, such as `user.id`. So a name with a dot in it is found both as a
//! member of just that name and within an object.

use foldhash::HashMap;
use mapreduce_job::table::{ColumnType, Selection};

use crate::select::needed_columns;

/// What is added to a list's path for its items. No name that a job can use reaches them.
pub const ITEMS: &str = "\0";

/// How much of a value is needed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    Whole,
    /// Only some members. A value that is no object has none of them, and so counts as null.
    Part,
}

pub struct Needs {
    /// How much of a row is needed.
    pub row: Need,
    paths: HashMap<String, Need>,
    types: HashMap<String, ColumnType>,
}

impl Needs {
    pub fn new(selection: &Selection) -> Self {
        let needed = needed_columns(selection);
        let mut paths = HashMap::default();
        for name in needed.iter().flatten() {
            for (dot, _) in name.match_indices('.') {
                paths.entry(name[..dot].to_owned()).or_insert(Need::Part);
            }
            paths.insert(name.clone(), Need::Whole);
        }
        Self {
            row: if needed.is_some() {
                Need::Part
            } else {
                Need::Whole
            },
            paths,
            types: selection.types.clone().into_iter().collect(),
        }
    }

    /// `outer` is the need for the object that has the member.
    pub fn of(&self, path: &str, outer: Need) -> Option<Need> {
        match outer {
            Need::Whole => Some(Need::Whole),
            Need::Part => self.paths.get(path).copied(),
        }
    }

    /// What `types` says of a member.
    pub fn type_of(&self, path: &str) -> Option<ColumnType> {
        self.types.get(path).copied()
    }
}
