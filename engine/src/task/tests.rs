//! Single attempts on real files, as a worker would assign them.

use mapreduce_job::Job;
use mapreduce_protocol::slot::{Assignment, Done, FetchedSegment, Greeting, Probe};
use mapreduce_protocol::{
    Batch, Fault, FileRange, JobInfo, MapOutput, Part, Piece, Product, SampleWindow, Split, Task,
    TaskId, Work,
};
use mapreduce_storage::Stores;
use serde_json::json;
use std::{cell::Cell, ops::Range, rc::Rc};
use tempfile::TempDir;

use super::attempt::Slot;
use crate::functions::Functions;

/// A job with one input file.
struct Fixture {
    folder: TempDir,
    job: Job,
    functions: Functions,
}

impl Fixture {
    fn new(data: &str, format: &str, steps: serde_json::Value) -> Self {
        let folder = TempDir::new().unwrap();
        std::fs::write(folder.path().join("in"), data).unwrap();
        let root = format!("file://{}", folder.path().display());
        let job = json!({
            "inputs": [{"url": format!("{root}/in"), "format": format}],
            "steps": steps,
            "output": {"url": format!("{root}/out")},
        });
        let job = serde_json::from_value(job).unwrap();
        Self {
            folder,
            job,
            functions: Functions::new(),
        }
    }

    fn split(&self, bytes: Option<Range<u64>>) -> Split {
        let url = self.job.inputs[0].url.as_ref().unwrap();
        let mut files = mapreduce_storage::input::pin(Stores::of_process(), url, None).unwrap();
        let mut range = FileRange::whole(files.remove(0));
        if let Some(bytes) = bytes {
            range.start = bytes.start;
            range.end = bytes.end;
        }
        Split {
            input: 0,
            pieces: [Piece::File(range)].into(),
        }
    }

    fn assignment(&self, work: Work) -> Assignment {
        let id = if work == Work::Reduce {
            TaskId::reduce(0)
        } else {
            TaskId::map(0)
        };
        Assignment {
            batch: Batch {
                maps: 1,
                reduces: self.job.steps[0].reduce.is_some().into(),
                ..Batch::default()
            },
            task: Task {
                attempt: 1,
                id,
                work,
                skip_files: Vec::new(),
                may_skip: 0,
                locate: false,
            },
            scratch: self.folder.path().join("scratch"),
            output: self.folder.path().join("runs"),
            segments: Vec::new(),
            skip: Vec::new(),
            probe: None,
        }
    }

    fn map(&self) -> Assignment {
        self.assignment(Work::Map(self.split(None)))
    }

    /// Runs the map, and returns the reduce of its output.
    fn reduce(&self) -> Assignment {
        let map = self.map();
        let mut reduce = self.assignment(Work::Reduce);
        for run in self.run(&map).runs {
            reduce.segments.push(FetchedSegment {
                output: MapOutput::default(),
                path: map.output.clone(),
                segment: run.segment(0).unwrap(),
            });
        }
        reduce
    }

    fn run(&self, assignment: &Assignment) -> Done {
        let greeting = Greeting {
            job: JobInfo {
                id: "0123abcd".into(),
                spec: String::new(),
            },
            memory: 32 << 20,
            node: String::new(),
            cache_root: None,
        };
        let slot = Slot {
            enters_folders: false,
            functions: &self.functions,
            greeting: &greeting,
            job: &self.job,
            progress: Default::default(),
            ask_peer: &|_| unreachable!("the input is local"),
        };
        slot.run(assignment)
    }

    /// The numbers of the records that a sweep finds.
    fn sweep(&self, mut assignment: Assignment, skip: &[u64], most: usize) -> Vec<u64> {
        assignment.skip = skip.to_vec();
        assignment.probe = Some(Probe::Sweep { most });
        let Product::BadRecords(found) = self.run(&assignment).result.unwrap().product else {
            panic!("a sweep gives bad records");
        };
        found.iter().map(|record| record.number).collect()
    }
}

#[test]
fn a_part_for_a_later_stage_is_in_place_when_its_task_ends() {
    let fixture = Fixture::new("a\t1\n", "Lines", json!([{}, {}]));
    let success = fixture.run(&fixture.map()).result.unwrap();
    let [Part::Intermediate(file)] = success.parts() else {
        panic!("the first of two steps writes one part for the second");
    };
    let mut text = Vec::new();
    crate::print::print_part(&file.url, file.size, &mut text).unwrap();
    assert_eq!(text, b"a\t1\n");
}

#[test]
fn only_a_cut_inside_quotes_is_bad_and_no_program_runs_to_check_it() {
    let failing_map = json!([{"map": {"function": "select", "args": {"key": "missing"}}}]);
    let fixture = Fixture::new("k,v\na,1\nb,\"x\ny\"\nc,3\n", "Csv", failing_map);
    let check = |bytes| {
        let work = Work::CheckCuts(fixture.split(Some(bytes)));
        let result = fixture.run(&fixture.assignment(work)).result;
        result
            .map(|success| success.product)
            .map_err(|error| error.fault)
    };
    assert_eq!(check(0..8), Ok(Product::CutsChecked));
    assert_eq!(check(8..20), Ok(Product::CutsChecked));
    assert_eq!(check(0..10), Err(Fault::BadCut));
}

#[test]
fn a_sweep_finds_records_that_fail_in_the_map_the_fold_or_the_order() {
    let steps = [
        json!({"reduce": {"function": "sum"}}),
        json!({"map": {"function": "select", "args": {"key": 2}}}),
        json!({
            "map": {"function": "select", "args": {"key": 2}},
            "key": {"order": [{"field": 1, "numeric": true}]},
            "reduce": {"function": "identity"},
        }),
    ];
    let inputs = [
        "a\t1\nb\tx\nc\tx\nd\t2\ne\t\n",
        "a\t1\nb\nc\nd\t2\ne\n",
        "a\t1\nb\tx\nc\nd\t2\ne\ty\n",
    ];
    for (step, data) in steps.into_iter().zip(inputs) {
        let fixture = Fixture::new(data, "Lines", json!([step]));
        assert_eq!(fixture.sweep(fixture.map(), &[], 9), [1, 2, 4]);
        assert_eq!(fixture.sweep(fixture.map(), &[0, 2], 9), [1, 4]);
        assert_eq!(fixture.sweep(fixture.map(), &[], 2), [1, 2]);
    }
}

#[test]
fn a_sweep_of_a_sample_finds_keys_that_cannot_be_ordered() {
    let step = json!({
        "key": {"order": [{"field": 1, "numeric": true}]},
        "reduce": {"function": "identity"},
        "partition": {"method": "Range"},
    });
    let fixture = Fixture::new("1\nx\n2\ny\n", "Lines", json!([step]));
    let piece = fixture.split(None).pieces[0].clone();
    let windows = vec![SampleWindow { piece, map: 0 }];
    let mut sample = fixture.assignment(Work::Sample { input: 0, windows });
    sample.batch.reduces = 0;
    assert_eq!(fixture.sweep(sample, &[], 9), [1, 3]);
}

#[test]
fn a_sweep_maps_a_good_record_once_and_a_bad_one_twice_more() {
    let mut fixture = Fixture::new(
        "a\nbad\nb\nbad\n",
        "Lines",
        json!([{"map": {"function": "f"}}]),
    );
    let calls = Rc::new(Cell::new(0));
    let counted = calls.clone();
    fixture.functions = Functions::new().map("f", move |record, _| {
        counted.set(counted.get() + 1);
        assert_ne!(record.key(), b"bad");
        Ok(())
    });
    assert_eq!(fixture.sweep(fixture.map(), &[], 9), [1, 3]);
    assert_eq!(calls.get(), 2 + 2 * 3);
}

#[test]
fn a_record_that_fails_only_after_others_is_not_bad() {
    let mut fixture = Fixture::new("a\nb\nc\n", "Lines", json!([{"map": {"function": "f"}}]));
    let mut seen = 0;
    fixture.functions = Functions::new().map("f", move |_, _| {
        seen += 1;
        anyhow::ensure!(seen < 2, "too many");
        Ok(())
    });
    assert_eq!(fixture.sweep(fixture.map(), &[], 9), [] as [u64; 0]);
}

#[test]
fn a_sweep_finds_a_reducers_bad_records_whether_it_fails_at_once_or_after_the_group() {
    let data = "a\t1\na\tx\na\tx\na\t2\nb\tx\nc\t3\nd\t4\nd\tx\n";
    for name in ["atOnce", "afterGroup"] {
        let mut fixture = Fixture::new(data, "Lines", json!([{"reduce": {"function": name}}]));
        fixture.functions = Functions::new()
            .reduce("atOnce", |key, values, out| {
                out.emit(key, values.parsed::<i64>().sum::<anyhow::Result<i64>>()?);
                Ok(())
            })
            .reduce("afterGroup", |key, values, out| {
                let all: Vec<_> = values.parsed::<i64>().collect();
                out.emit(key, all.into_iter().sum::<anyhow::Result<i64>>()?);
                Ok(())
            });
        assert_eq!(
            fixture.sweep(fixture.reduce(), &[], 9),
            [1, 2, 4, 7],
            "{name}"
        );
        assert_eq!(
            fixture.sweep(fixture.reduce(), &[0, 2, 5], 9),
            [1, 4, 7],
            "{name}"
        );
        assert_eq!(fixture.sweep(fixture.reduce(), &[], 1), [1], "{name}");
    }
}
