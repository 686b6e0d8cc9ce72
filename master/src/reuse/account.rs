//! Tells the user what a run has reused, or why it could not.

use std::collections::BTreeSet;

use super::index::Flaw;
use super::stored_work::StoredWork;
use crate::report::Report;
use crate::stage_result::StageResult;

/// A job may have many steps, and its status has little room.
const MOST_REMARKS: usize = 5;

pub(crate) struct Account {
    report: Report,
    /// Whether the run began with no work that it could use, which explains every miss.
    began_empty: bool,
    remarks: BTreeSet<String>,
    /// Each step that has had a miss, with the first reason.
    misses: Vec<(String, &'static str)>,
    steps_with_reuse: BTreeSet<String>,
    maps: Share,
    reduces: Share,
}

#[derive(Default)]
struct Share {
    reused: u64,
    total: u64,
}

impl Account {
    pub fn open(report: &Report, stored: &StoredWork) -> Self {
        let mut account = Self {
            report: report.clone(),
            began_empty: stored.is_empty(),
            remarks: BTreeSet::new(),
            misses: Vec::new(),
            steps_with_reuse: BTreeSet::new(),
            maps: Share::default(),
            reduces: Share::default(),
        };
        if account.began_empty {
            let why = match stored.flaw {
                None => "this job has stored no work yet",
                Some(Flaw::Damaged) => "the stored work is damaged or missing",
                Some(Flaw::OtherRelease) => "the stored work is from another release",
                Some(Flaw::OtherVersion) => "reuse.version has changed",
            };
            account.remark(format!("nothing to reuse, as {why}"));
        } else if stored.flaw == Some(Flaw::Damaged) {
            account.note_damage();
        }
        account
    }

    pub fn note_damage(&mut self) {
        self.remark("some stored work is damaged or missing, and is computed again".into());
    }

    /// A stage finds no work to reuse. That is told at the end, unless another of its step does.
    pub fn note_miss(&mut self, step: &str, why: &'static str) {
        if !self.began_empty && self.misses.iter().all(|(missed, _)| missed != step) {
            self.misses.push((step.into(), why));
        }
    }

    /// The next run will have to do some of a step's work again.
    pub fn note_unstored(&mut self, step: &str, why: &str) {
        self.remark(format!("work of {step} is not stored for reuse: {why}"));
    }

    pub fn count(&mut self, step: &str, result: &StageResult) {
        if result.reused_maps > 0 {
            self.steps_with_reuse.insert(step.into());
        }
        self.maps.reused += u64::from(result.reused_maps);
        self.maps.total += u64::from(result.maps);
        self.reduces.reused += u64::from(result.reused_reduces);
        self.reduces.total += u64::from(result.reduces);
    }

    /// Sums up the stages that were counted.
    pub fn close(&mut self) {
        for (step, why) in std::mem::take(&mut self.misses) {
            if !self.steps_with_reuse.contains(&step) {
                self.remark(format!("nothing to reuse for {step}, as {why}"));
            }
        }
        let Self { maps, reduces, .. } = self;
        if maps.reused == 0 {
            return;
        }
        let mut text = format!("reused {} of {} maps", maps.reused, maps.total);
        if reduces.total > 0 {
            text += &format!(" and {} of {} reduces", reduces.reused, reduces.total);
        }
        self.report.notice(text);
    }

    fn remark(&mut self, text: String) {
        if self.remarks.len() < MOST_REMARKS && self.remarks.insert(text.clone()) {
            self.report.notice(text);
        }
    }
}
