//! The regular expression of `grep` and `extract`.

use regex_automata::meta::Regex;
use regex_syntax::{ParserBuilder, hir::Hir};

use crate::api::args::Args;
use crate::error::Result;

/// Compiles `args.pattern` as the regex crate would for bytes, and returns its syntax too.
/// That crate's inner one is used because it also has anchored searches.
pub(super) fn compile(args: &Args) -> Result<(Regex, Hir)> {
    let pattern: String = args.get("pattern")?;
    let syntax = ParserBuilder::new().utf8(false).build().parse(&pattern)?;
    let config = Regex::config().utf8_empty(false);
    let regex = Regex::builder().configure(config).build_from_hir(&syntax)?;
    Ok((regex, syntax))
}
