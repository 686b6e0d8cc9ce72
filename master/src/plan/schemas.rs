//! Finds the schema of an input that is read as rows.

use mapreduce_job::table::{InputSchema, Selection};
use mapreduce_job::{InputFormat, Source, StageInput};
use mapreduce_protocol::{FileRange, Inspection, Piece, Split};
use mapreduce_rows::select::{NoSuchColumn, needed_columns};
use mapreduce_rows::shuffled::Side;
use mapreduce_rows::stage::bind_input;
use mapreduce_rows::{Schema, input_schema, json, schema};

use super::questions::Questions;
use crate::assumptions::{Assumptions, Setback};
use crate::halt::Halt;

/// How many footers or headers one task reads.
const FILES_PER_TASK: usize = 64;
/// How many files' first rows are looked at.
const SAMPLED_FILES: usize = 4;
/// How much of a CSV file is requested for its header. A longer header is still read whole.
const HEADER_BYTES: u64 = 16 << 10;

/// An input whose schema is sought.
pub(super) struct Table<'a> {
    pub questions: &'a Questions<'a>,
    /// Its position among the stage's inputs.
    pub index: usize,
    pub input: &'a StageInput,
    pub selection: &'a Selection,
    /// Each map's pieces of it.
    pub maps: &'a [Vec<Piece>],
    /// The columns that its folders give, also those of the files that `where` has dropped.
    pub folder_columns: Vec<String>,
}

impl Table<'_> {
    /// It fails if the input lacks a column that the job names, or if its files' schemas clash.
    pub async fn schema(&self, assumptions: Assumptions) -> Result<InputSchema, Setback> {
        let inspection = if assumptions.first_rows_tell_schema {
            Inspection::FirstRows
        } else {
            Inspection::AllRows
        };
        let found = match self.inspect(inspection).await {
            Err(Setback::Halt(Halt::Failed(mut failure))) => {
                if let Some(advice) = self.advise_on_format() {
                    failure.message += &advice;
                }
                return Err(Halt::Failed(failure).into());
            }
            other => other?,
        };
        let Err(error) = bind_input(self.selection, &found, Side::Left) else {
            self.check_case_of_types(&found).await?;
            return Ok(found);
        };
        if found.is_from_first_rows {
            return Err(Setback::SchemaOutgrown);
        }
        match error.downcast_ref::<NoSuchColumn>() {
            Some(missing) => Err(self.explain_missing(&missing.name).await?.into()),
            None => Err(failed(error).into()),
        }
    }

    /// A column that only `types` names is null. That is not what is meant if the files have it in
    /// another case, as a spreadsheet's header may.
    async fn check_case_of_types(&self, found: &InputSchema) -> Result<(), Setback> {
        // The other formats would need a further pass over all rows.
        if !self.is_stated() {
            return Ok(());
        }
        let needed = needed_columns(self.selection);
        let present = names_in(found)?;
        let mut absent: Vec<_> = self.selection.types.keys().collect();
        absent.retain(|name| !present.contains(name));
        absent.retain(|name| needed.as_ref().is_none_or(|needed| needed.contains(name)));
        if absent.is_empty() {
            return Ok(());
        }
        let known = names_in(&self.inspect(Inspection::AllColumns).await?)?;
        for name in absent {
            let is_alike = |other: &&String| other.to_lowercase() == name.to_lowercase();
            if let Some(other) = known.iter().find(is_alike) {
                let input = self.name();
                let message = format!(
                    "types names the column {name:?}, which {input} lacks; did you mean {other:?}?"
                );
                return Err(Halt::failed(message).into());
            }
        }
        Ok(())
    }

    /// What a message calls the input.
    fn name(&self) -> &str {
        match &self.input.source {
            Source::Files { url, .. } | Source::NodeFiles { url, .. } => url,
            Source::Stage(_) | Source::Range(_) | Source::Custom => "the step's input",
        }
    }

    /// For files that are read as lines, though their names point to another format.
    fn advise_on_format(&self) -> Option<String> {
        if self.input.settings.format.is_some() {
            return None;
        }
        let mut ranges = self.maps.iter().flatten().filter_map(Piece::file_range);
        let format = ranges.find_map(|range| InputFormat::by_suffix(&range.file.url))?;
        let path = self.input.path.as_ref()?;
        Some(format!(
            "; {path} is read as lines, so give it format: {format:?}"
        ))
    }

    /// Whether each file states its schema.
    fn is_stated(&self) -> bool {
        matches!(
            self.input.settings.format(),
            InputFormat::Parquet | InputFormat::Csv
        )
    }

    async fn inspect(&self, inspection: Inspection) -> Result<InputSchema, Setback> {
        let split = |pieces: Vec<Piece>| Split {
            input: self.index,
            pieces: pieces.into(),
        };
        let splits = self
            .pieces_to_inspect(inspection)
            .into_iter()
            .map(split)
            .collect();
        let answers = self.questions.schemas(splits, inspection).await?;
        let folder_columns = self.folder_columns.clone();
        let is_from_first_rows = !self.is_stated() && inspection != Inspection::AllRows;
        let found = input_schema::of_input(self.input, answers, folder_columns, is_from_first_rows);
        Ok(found.map_err(failed)?)
    }

    fn is_earlier_step(&self) -> bool {
        matches!(self.input.source, Source::Stage(_))
    }

    /// Each task's pieces.
    fn pieces_to_inspect(&self, inspection: Inspection) -> Vec<Vec<Piece>> {
        if !self.is_stated() && inspection == Inspection::AllRows {
            return self.maps.to_vec();
        }
        let is_start = |piece: &&Piece| piece.file_range().is_none_or(|range| range.start == 0);
        let starts: Vec<_> = self.maps.iter().flatten().filter(is_start).collect();
        if self.is_stated() {
            let heads = |pieces: &[&Piece]| pieces.iter().map(|piece| self.head(piece)).collect();
            return starts.chunks(FILES_PER_TASK).map(heads).collect();
        }
        let step = starts.len().div_ceil(SAMPLED_FILES).max(1);
        vec![starts.into_iter().step_by(step).cloned().collect()]
    }

    /// As little of a file's first piece as its header needs.
    fn head(&self, piece: &Piece) -> Piece {
        match piece {
            Piece::File(range) if self.input.settings.can_split(&range.file.url) => {
                Piece::File(FileRange {
                    end: range.end.min(HEADER_BYTES),
                    ..range.clone()
                })
            }
            whole => whole.clone(),
        }
    }

    async fn explain_missing(&self, name: &str) -> Result<Halt, Setback> {
        let all = self.inspect(Inspection::AllColumns).await?;
        let files: Schema = schema::from_bytes(&all.files).map_err(failed)?;
        let mut known = names_in(&all)?;
        if let Some(listed) = &self.selection.listed
            && !listed.iter().any(|column| column == name)
        {
            known.clone_from(listed);
        }
        let input = self.name();
        // An earlier step keeps only the columns that later ones use.
        let opening = if self.is_earlier_step() {
            "among its columns are"
        } else {
            "it has"
        };
        let mut advice = schema::advise_on(name, &known, opening);
        if let Some(of_format) = self.advise_on_format() {
            advice += &of_format;
        }
        let settings = &self.input.settings;
        if settings.format() == InputFormat::Json
            && settings.rows_at.is_none()
            && let Some(array) = json::array_of_rows(&files)
        {
            advice += &format!("; if the rows are in the array {array:?}, set rowsAt: {array}");
        }
        Ok(Halt::failed(format!(
            "{input} has no column {name:?}; {advice}"
        )))
    }
}

/// Every name that means a column of an input.
fn names_in(found: &InputSchema) -> Result<Vec<String>, Halt> {
    let files = schema::from_bytes(&found.files).map_err(failed)?;
    Ok([schema::column_paths(&files), found.folder_columns.clone()].concat())
}

/// A mistake in the job, or in its data.
pub(super) fn failed(error: anyhow::Error) -> Halt {
    Halt::failed(format!("{error:#}"))
}
