//! A job whose master holds the claim.

use crate::config::Config;
use crate::journal::Journal;
use crate::output::Replacing;
use crate::workers::Workers;

pub(super) struct Run<'a> {
    pub config: &'a Config,
    /// The id under which the job is journaled. A run that resumes another has that one's.
    pub id: String,
    pub journal: Journal,
    pub workers: &'a Workers,
    /// Whether an earlier master has worked on the journal.
    pub is_resumed: bool,
    pub replacing: Replacing,
}
