//! Makes the programs that the engine asks for.

use anyhow::Result;
use mapreduce::Map;
use mapreduce::embedding::{
    AnyReducer, AttemptFacts, Decoding, Emitting, Inspect, Interpreter, MapInput, ReduceInput,
    Spelling,
};
use mapreduce_job::{Arg, Program, table::Selection};
use mapreduce_rows::{grouped::GroupedRows, stage::BoundInput};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use std::rc::Rc;

use crate::attempt;
use crate::programs::calls::{Calls, explain, runtime};
use crate::programs::lines::ObjectsAsLines;
use crate::programs::spelling::SPELLING;
use crate::programs::{batches::BatchMap, folds, map::RecordMap, reduce::Reducer};
use crate::rows::{decode::ObjectsAsRows, group::GroupMap, infer::Inference};

/// The interpreter that has loaded this extension.
pub struct Python3 {
    /// Takes a program's name, its `args` and its role, and gives a `mapreduce._program.Program`.
    pub resolve: Py<PyAny>,
}

impl Python3 {
    fn resolve<'py>(
        &self,
        py: Python<'py>,
        program: &Program,
        role: &str,
    ) -> Result<Bound<'py, PyAny>> {
        let name = program.python.as_deref().expect("the program is Python's");
        let args = PyDict::new(py);
        for (key, arg) in program.args.iter().flatten() {
            match arg {
                Arg::Number(number) => args.set_item(key, number)?,
                Arg::Text(text) => args.set_item(key, text)?,
            }
        }
        let resolved = self.resolve.bind(py).call1((name, args, role));
        resolved.map_err(|error| explain(py, error, &format!("importing {name}"), None))
    }
}

impl Interpreter for Python3 {
    fn begin_attempt(&self, facts: AttemptFacts) -> Result<()> {
        Python::attach(|py| {
            let arguments = (facts.variables, facts.is_replay);
            runtime(py)?.call_method1("begin_attempt", arguments)?;
            attempt::begin(facts.pulse);
            Ok(())
        })
    }

    fn end_attempt(&self) {
        attempt::end();
        Python::attach(|py| {
            if let Err(error) = runtime(py).and_then(|module| module.call_method0("end_attempt")) {
                error.write_unraisable(py, None);
            }
        });
    }

    fn map(
        &self,
        program: Option<&Program>,
        input: MapInput,
        emitting: Emitting,
    ) -> Result<Box<dyn Map>> {
        let Some(program) = program else {
            return Ok(Box::new(RecordMap::new(Calls::none(), input, emitting)));
        };
        Python::attach(|py| -> Result<Box<dyn Map>> {
            let resolved = self.resolve(py, program, "map")?;
            let calls = Calls::of(resolved.getattr("calls")?);
            let records = RecordMap::new(calls, input, emitting);
            let batch_calls = resolved.getattr("batch_calls")?;
            if batch_calls.is_empty()? {
                return Ok(Box::new(records));
            }
            Ok(Box::new(BatchMap::new(Calls::of(batch_calls), records)))
        })
    }

    fn reducer(
        &self,
        program: &Program,
        input: ReduceInput,
        emitting: Emitting,
    ) -> Result<AnyReducer> {
        Python::attach(|py| {
            let resolved = self.resolve(py, program, "reduce")?;
            if let Some(fold) = resolved.getattr("fold")?.extract::<Option<String>>()? {
                return folds::named(&fold, input, emitting);
            }
            let calls = Calls::of(resolved.getattr("calls")?);
            Ok(AnyReducer::plain(Reducer::new(calls, input, emitting)))
        })
    }

    fn spelling(&self) -> Spelling {
        SPELLING
    }

    fn objects_as_lines(&self, map: Box<dyn Map>) -> Box<dyn Map> {
        Box::new(ObjectsAsLines::new(map))
    }

    fn objects_as_rows(&self, input: Rc<BoundInput>, map: Box<dyn Map>) -> Box<dyn Map> {
        let decoder = ObjectsAsRows::new(input.clone());
        Box::new(Decoding::with_decoder(decoder, input, map))
    }

    fn inspector(&self, selection: &Selection) -> Box<dyn Inspect> {
        Box::new(Inference::new(selection))
    }

    fn group_map(&self, rows: GroupedRows) -> Box<dyn Map> {
        Box::new(GroupMap(rows))
    }
}
