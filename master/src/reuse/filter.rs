//! What is left of a `where` for one file, once its folders' names have had their say.
//!
//! `dt >= ${params.since}` is another condition each night, but the same truth for most files.

use mapreduce_job::table::{Condition, FolderValues, Selection};
use mapreduce_rows::Schema;
use mapreduce_rows::select::may_match;

/// The input's `where`, with each test that the folders decide replaced by its outcome.
/// `files` is the schema of the input's files, which may give a folder's column its type.
pub(super) fn residual(
    selection: &Selection,
    files: &Schema,
    folders: &FolderValues,
) -> Option<Condition> {
    let filter = selection.filter.as_ref()?;
    Some(simplify(filter, selection, files, folders))
}

fn simplify(
    condition: &Condition,
    selection: &Selection,
    files: &Schema,
    folders: &FolderValues,
) -> Condition {
    let simplify = |inner: &Condition| simplify(inner, selection, files, folders);
    match condition {
        Condition::And(all) => Condition::And(all.iter().map(simplify).collect()),
        Condition::Or(any) => Condition::Or(any.iter().map(simplify).collect()),
        Condition::Not(inner) => Condition::Not(Box::new(simplify(inner))),
        test => match outcome(test, selection, files, folders) {
            // All of nothing holds, and none of nothing does.
            Some(true) => Condition::And(Vec::new()),
            Some(false) => Condition::Or(Vec::new()),
            None => test.clone(),
        },
    }
}

/// What a test gives for every row in these folders, if that is sure to be true or false.
fn outcome(
    test: &Condition,
    selection: &Selection,
    files: &Schema,
    folders: &FolderValues,
) -> Option<bool> {
    let is_of_folder = |column: &&str| folders.iter().any(|(name, _)| name == column);
    if !test.columns().iter().all(is_of_folder) {
        return None;
    }
    let may_hold = |filter: Condition| {
        let alone = Selection {
            filter: Some(filter),
            types: selection.types.clone(),
            ..Selection::default()
        };
        may_match(&alone, files, folders).ok()
    };
    let may_be_true = may_hold(test.clone())?;
    let may_be_false = may_hold(Condition::Not(Box::new(test.clone())))?;
    if may_be_true == may_be_false {
        return None;
    }
    Some(may_be_true)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn left_of(filter: &str) -> Option<Condition> {
        let selection = Selection {
            filter: Some(Condition::parse(filter).unwrap()),
            ..Selection::default()
        };
        residual(
            &selection,
            &Schema::empty(),
            &vec![("dt".into(), Some("2026-03-05".into()))],
        )
    }

    #[test]
    fn only_what_a_folder_decides_is_left_out() {
        let tonight = left_of("status >= 500 and dt >= '2026-03-01'");
        assert_eq!(tonight, left_of("status >= 500 and dt >= '2026-03-02'"));
        assert_ne!(tonight, left_of("status >= 400 and dt >= '2026-03-01'"));
        assert_ne!(
            left_of("status >= 500 or dt >= '2026-03-05'"),
            left_of("status >= 500 or dt >= '2026-03-06'")
        );
    }
}
