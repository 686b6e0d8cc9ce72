//! When a step with `untilZero` ends.

use super::types::{RoundEnd, Stage};
use crate::nearest::nearest;
use crate::progress::{Counters, counter};

impl RoundEnd {
    /// Whether the round that `stage` has just ended is the last. `counters` are that round's.
    /// An error ends the job.
    pub fn is_reached(&self, stage: &Stage, counters: &Counters) -> Result<bool, String> {
        // A reducer that got no group had no chance to report anything.
        let had_groups = counters.get(counter::REDUCE_INPUT_GROUPS) != Some(&0);
        let count = match counters.get(&self.counter) {
            Some(count) => *count,
            // A mistyped name would otherwise end the step after one round, with no error.
            None if stage.round == 0 && had_groups => return Err(self.never_reported(counters)),
            None => 0,
        };
        if count != 0 && stage.index == self.last_stage {
            return Err(format!(
                "the counter {:?} is still {count} after {} rounds; raise repeat",
                self.counter,
                stage.round + 1
            ));
        }
        Ok(count == 0)
    }

    fn never_reported(&self, counters: &Counters) -> String {
        let counter = &self.counter;
        let advice = match nearest(counter, counters.keys().map(String::as_str)) {
            Some(near) => format!("did you mean {near:?}?"),
            None => "report it even when it is 0".into(),
        };
        format!(
            "untilZero names the counter {counter:?}, which the first round never reported; \
             {advice}"
        )
    }
}
