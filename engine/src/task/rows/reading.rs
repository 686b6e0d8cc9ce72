//! Reads that map nothing: for an input's schema, and for the side of a join that all tasks need.

use mapreduce_job::{Source, table::Selection};
use mapreduce_protocol::{FoundSchemas, Inspection, Piece, Product, Split};
use mapreduce_rows::join::Lookup;
use mapreduce_rows::stage::BoundOperation;
use mapreduce_rows::{Schema, schema};
use std::{cell::RefCell, rc::Rc};

use super::bound::KEPT_LOOKUP;
use crate::api::programs::Map;
use crate::error::{self, Result};
use crate::filter::Filter;
use crate::input::feed::Feed;
use crate::input::table::Wanted;
use crate::sink::Target;
use crate::table::inspect::Inspector;
use crate::table::operations::RowsMap;
use crate::task::reading::Reading;
use crate::task::split::SplitReader;

/// The share of a slot's memory for that side of a join, in percent.
const LOOKUP_SHARE: usize = 50;

impl<'a> SplitReader<'a> {
    /// Finds the schemas of some pieces of the input.
    pub fn inspect(
        &self,
        pieces: &'a [Piece],
        inspection: Inspection,
        reading: &mut Reading,
    ) -> Result<Product> {
        let input = &self.context.stage.inputs[self.input];
        let mut selection = input.selection.clone().expect("only rows have a schema");
        if inspection == Inspection::AllColumns {
            selection = Selection {
                types: selection.types,
                ..Selection::default()
            };
        }
        if self.context.reads_objects(self.input) {
            let mut inspector = self.context.interpreter()?.inspector(&selection);
            self.feed_inspector(&mut *inspector, selection, pieces, inspection, reading)?;
            return Ok(Product::Schemas(match inspector.schema() {
                Some(found) => FoundSchemas::Inferred {
                    schema: schema::to_bytes(&found),
                    has_pairs: false,
                },
                None => FoundSchemas::Stated(Vec::new()),
            }));
        }
        let mut inspector = Inspector::new(&selection, matches!(input.source, Source::Stage(_)));
        let stated = self.feed_inspector(&mut inspector, selection, pieces, inspection, reading)?;
        Ok(Product::Schemas(inspector.into_schemas(stated)?))
    }

    /// Returns the schemas that files have stated, with their URLs.
    fn feed_inspector(
        &self,
        inspector: &mut dyn Map,
        selection: Selection,
        pieces: &'a [Piece],
        inspection: Inspection,
        reading: &mut Reading,
    ) -> Result<Vec<(String, Schema)>> {
        let mut sink = self
            .context
            .sink(Target::Lines(Vec::new()), self.context.keys());
        let mut filter = Filter::default();
        let mut feed = Feed::new(inspector, &mut sink, &mut filter);
        feed.table.wanted = Wanted::Schema(Rc::new(selection));
        if inspection != Inspection::AllRows {
            feed.limit_to_samples();
        }
        self.read(pieces, &mut feed, reading)?;
        Ok(feed.table.schemas)
    }

    /// Reads the side of a join that every task needs, unless this slot has it from its last task.
    pub fn load_broadcast(&self, split: &'a Split, reading: &mut Reading) -> Result<()> {
        let context = self.context;
        let lookup = match KEPT_LOOKUP.with_borrow(Clone::clone) {
            Some((_, lookup)) => lookup,
            None => Rc::new(self.build_lookup(split, reading)?),
        };
        KEPT_LOOKUP.set(Some((context.batch.id, lookup.clone())));
        context.rows.lookup.get_or_init(|| lookup);
        Ok(())
    }

    fn build_lookup(&self, split: &'a Split, reading: &mut Reading) -> Result<Lookup> {
        let context = self.context;
        let operation = context.rows.stage.as_ref().map(|stage| &stage.operation);
        let (Some(BoundOperation::Join(join)), Some(input)) =
            (operation, context.bound_input(self.input))
        else {
            unreachable!("only a join has a side for every task")
        };
        let build = join.build(input.side, context.resources(LOOKUP_SHARE))?;
        let build = Rc::new(RefCell::new(build));
        let mut map = context.decoded(self.input, Box::new(RowsMap::Build(build.clone())))?;
        let mut sink = context.sink(Target::Lines(Vec::new()), context.keys());
        let mut filter = Filter::default();
        let mut feed = Feed::new(&mut *map, &mut sink, &mut filter);
        context.ask_for_rows(self.input, &mut feed);
        self.read(&split.pieces, &mut feed, reading)?;
        drop(map);
        let build = Rc::into_inner(build).expect("the map that shared it is gone");
        build.into_inner().finish().map_err(error::permanent)
    }
}
