//! The reducer that calls a Python function for each key.

use anyhow::Result;
use mapreduce::embedding::{Emitting, ReduceInput};
use mapreduce::{Emitter, Reduce, Values};
use pyo3::prelude::*;

use super::calls::{Calls, KEY};
use super::map::in_python;
use super::values;
use super::writer::Writer;
use crate::objects::unpack::{self, Unpacker};
use crate::packed::key::KeyDecoder;
use crate::packed::value::Value;

pub struct Reducer {
    calls: Calls,
    input: ReduceInput,
    writer: Writer,
    keys: KeyDecoder,
    packed_key: Vec<u8>,
    unpacker: Unpacker,
}

impl Reducer {
    pub fn new(calls: Calls, input: ReduceInput, emitting: Emitting) -> Self {
        Self {
            calls,
            input,
            writer: Writer::new(emitting),
            keys: KeyDecoder::default(),
            packed_key: Vec::new(),
            unpacker: Unpacker::default(),
        }
    }

    fn key<'py>(&mut self, py: Python<'py>, key: &[u8]) -> PyResult<Bound<'py, PyAny>> {
        let packed = match self.input {
            ReduceInput::Text => return unpack::line(py, key),
            ReduceInput::Groups => key,
            ReduceInput::Objects => {
                self.packed_key.clear();
                self.keys.decode(key, &mut self.packed_key);
                &self.packed_key
            }
        };
        self.unpacker.unpack(py, Value::read(packed))
    }

    fn reduce_group(
        &mut self,
        py: Python,
        key: &[u8],
        values: &mut Values,
        out: &mut Emitter,
    ) -> Result<()> {
        out.tick();
        let key = self.key(py, key)?;
        let subject = (KEY, &key);
        let call = &self.calls.load(py)?[0];
        let unpacker = match self.input {
            ReduceInput::Text => None,
            ReduceInput::Objects | ReduceInput::Groups => Some(&mut self.unpacker),
        };
        values::lend(py, values, unpacker, |values| {
            let returned = call.call(subject, Some(values))?;
            call.each_record(returned, subject, |made| {
                let written = self.writer.write(made, out);
                written.map_err(|cause| call.blame(made, subject, cause))
            })
        })
    }
}

impl Reduce for Reducer {
    fn reduce(&mut self, key: &[u8], values: &mut Values, out: &mut Emitter) -> Result<()> {
        in_python(out, |py, out| self.reduce_group(py, key, values, out))
    }

    fn reduce_all(&mut self, values: &mut Values, out: &mut Emitter) -> Result<()> {
        in_python(out, |py, out| {
            // A class that cannot be made fails here, so that no record is blamed for it.
            self.calls.load(py)?;
            let mut key = Vec::new();
            while !out.has_failed() && values.next_group(&mut key) {
                self.reduce_group(py, &key, values, out)?;
            }
            Ok(())
        })
    }
}
