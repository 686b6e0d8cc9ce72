//! Has workers turn stored copies into a stage's parts.

use mapreduce_job::Stage;
use mapreduce_protocol::{Part, PartCopy, Success, Totals, Work};

use super::state::Reusing;
use crate::halt::Halt;
use crate::output::find_lost;
use crate::plan::Planner;
use crate::scheduler::{Schedule, Stop};

impl Reusing<'_> {
    /// For each task's copies, what the task would have made, but for its counters.
    /// None where a copy is damaged or missing.
    pub(super) async fn restore(
        &mut self,
        planner: &Planner<'_>,
        stage: &Stage,
        tasks: Vec<Vec<PartCopy>>,
    ) -> Result<Vec<Option<Success>>, Halt> {
        if tasks.is_empty() {
            return Ok(Vec::new());
        }
        // A successor must know that this job may have opened uploads.
        self.run.journal.flush().await?;
        let mut batch = planner.bare_batch(stage).await?;
        batch.maps = tasks.len() as u32;
        let schedule = Schedule {
            batch,
            maps: tasks.iter().cloned().map(Work::Restore).collect(),
            ..Schedule::default()
        };
        let finished = match self.run.workers.run(schedule).await? {
            Ok(finished) => finished,
            Err(Stop::Failed { failure, .. }) => return Err(Halt::Failed(failure)),
            Err(Stop::BadCut | Stop::SchemaOutgrown) => unreachable!("a copy is not parsed"),
        };

        let parts = finished.results.iter().flatten().flat_map(Success::parts);
        let staged = parts.filter_map(Part::staged);
        let lost = find_lost(self.run.journal.client(), staged).await?;
        let mut restored = Vec::new();
        for (result, copies) in finished.results.iter().zip(tasks) {
            let result = result.as_ref().expect("no task is given up");
            let is_lost = result.staged().any(|staged| lost.contains(&staged));
            if result.parts().len() < copies.len() || is_lost {
                self.account.note_damage();
                self.wasted_uploads = true;
                restored.push(None);
                continue;
            }
            restored.push(Some(Success {
                product: result.product.clone(),
                totals: Totals {
                    copies,
                    ..Totals::default()
                },
            }));
        }
        Ok(restored)
    }
}
