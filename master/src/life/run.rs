//! A job whose master holds the claim.

use mapreduce_job::Stage;
use mapreduce_protocol::TaskId;
use mapreduce_storage::output::layout::WorkFile;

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

impl Run<'_> {
    /// The task that a replay is for, if it belongs to this stage.
    pub fn replayed_task(&self, stage: &Stage) -> Option<TaskId> {
        let replay = self.config.only?;
        if replay.stage == stage.index {
            Some(replay.task)
        } else {
            None
        }
    }

    /// The URL of the folder in which workers that drain leave their map output.
    pub fn pack_folder(&self, stage: &Stage) -> String {
        let folder = WorkFile::Packs {
            job: &self.id,
            stage: stage.index,
        };
        format!("{}/{folder}", stage.output.url.trim_end_matches('/'))
    }
}
