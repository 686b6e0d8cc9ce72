//! Shortens a job's figures, so that they fit in a status or a termination message.

use serde::Serialize;

use super::counters::is_program_counter;
use super::summary::Progress;

/// However long the rest is, the steps may take one in this many of the bytes.
const STEPS_SHARE: usize = 3;

impl Progress {
    /// Shortens the report until its JSON fits in `bytes`, giving up the least useful parts first.
    pub fn trimmed(mut self, bytes: usize) -> Self {
        // Each turn of the loop writes out all that is left, so what cannot fit goes beforehand.
        self.drop_program_counters_past(bytes);
        let without_steps = json_length(&self) - json_length(&self.steps);
        self.fit_steps(bytes.saturating_sub(without_steps).max(bytes / STEPS_SHARE));
        while json_length(&self) > bytes {
            if !self.shorten() {
                break;
            }
        }
        self
    }

    /// Gives up the steps' counters, and then whole steps, from the last one on.
    fn fit_steps(&mut self, bytes: usize) {
        let mut length = json_length(&self.steps);
        for step in self.steps.iter_mut().rev() {
            if length <= bytes {
                return;
            }
            length -= json_length(step);
            step.counters.clear();
            length += json_length(step);
        }
        while length > bytes
            && let Some(last) = self.steps.last()
        {
            length -= json_length(last);
            self.omit_last_step();
        }
    }

    /// Says whether there was any step left.
    fn omit_last_step(&mut self) -> bool {
        if self.steps.pop().is_none() {
            return false;
        }
        *self.omitted_steps.get_or_insert(0) += 1;
        true
    }

    fn drop_program_counters_past(&mut self, bytes: usize) {
        const LEAST_JSON_AROUND_NAME: usize = r#""":0,"#.len();
        let mut used = 0;
        self.counters.retain(|name, _| {
            used += name.len() + LEAST_JSON_AROUND_NAME;
            used <= bytes || !is_program_counter(name)
        });
    }

    /// Gives up one thing, and says whether there was any left.
    fn shorten(&mut self) -> bool {
        const LONGEST_STEP_NAME: usize = 200;
        if self.step.len() > LONGEST_STEP_NAME {
            let end = self.step.floor_char_boundary(LONGEST_STEP_NAME);
            self.step.truncate(end);
            return true;
        }
        if self.hints.pop().is_some() {
            return true;
        }
        let last_of_programs = self.counters.keys().rfind(|name| is_program_counter(name));
        if let Some(name) = last_of_programs.cloned() {
            self.counters.remove(&name);
            return true;
        }
        if self.omit_last_step() || self.notices.pop().is_some() {
            return true;
        }
        if let Some(failure) = &mut self.failure
            && failure.halve_longest_text()
        {
            return true;
        }
        self.counters.pop_last().is_some()
    }
}

fn json_length(value: &impl Serialize) -> usize {
    serde_json::to_vec(value).expect("it is plain data").len()
}
