//! Finds the schema of JSON rows.

use arrow_schema::{DataType, Field, Schema};
use mapreduce_job::table::Selection;

use super::cursor::{Cursor, Token, check_row};
use super::needs::{ITEMS, Need, Needs};
use super::shape::{Members, Purpose, Shape};
use crate::cast::arrow_type;
use crate::error::Result;

/// What is nested more deeply is kept as JSON text, as readers of Arrow limit a schema's depth.
const MOST_TYPED_DEPTH: usize = 24;

/// Finds the schema of the needed columns of some rows.
pub struct Inference {
    needs: Needs,
    columns: Members,
    path: String,
}

impl Inference {
    /// It has seen no row yet.
    pub fn new(selection: &Selection) -> Self {
        Self {
            needs: Needs::new(selection),
            columns: Members::default(),
            path: String::new(),
        }
    }

    /// Looks at a row. One that is no JSON object leaves no trace, and a blank line is no row.
    pub fn add(&mut self, object: &[u8]) -> Result<()> {
        if object.trim_ascii().is_empty() {
            return Ok(());
        }
        check_row(object)?;
        let mut walk = Walk {
            needs: &self.needs,
            cursor: Cursor::inside(object)?,
            path: &mut self.path,
        };
        walk.members(&mut self.columns, self.needs.row)
    }

    /// What it has found, for [`unify`].
    pub fn finish(self) -> Schema {
        Schema::new(self.columns.to_fields(Purpose::Joining))
    }
}

/// The way through one row.
struct Walk<'a> {
    needs: &'a Needs,
    cursor: Cursor<'a>,
    /// That of the value at the cursor. Within an object it ends with a dot.
    path: &'a mut String,
}

impl Walk<'_> {
    fn members(&mut self, members: &mut Members, need: Need) -> Result<()> {
        let outer_length = self.path.len();
        let mut has_more = self.cursor.has_first(b'}');
        while has_more {
            let name = self.cursor.name()?.to_text();
            self.path.push_str(&name);
            match (
                self.needs.of(self.path, need),
                self.needs.type_of(self.path),
            ) {
                (None, _) => self.cursor.skip()?,
                (Some(Need::Whole), Some(column_type)) => {
                    *members.entry(&name) = Shape::Typed(arrow_type(column_type));
                    self.cursor.skip()?;
                }
                (Some(need), _) => self.value(members.entry(&name), need)?,
            }
            self.path.truncate(outer_length);
            has_more = self.cursor.has_next(b'}')?;
        }
        Ok(())
    }

    fn value(&mut self, shape: &mut Shape, need: Need) -> Result<()> {
        let token = self.cursor.token()?;
        let is_too_deep = self.cursor.depth() > MOST_TYPED_DEPTH;
        match token {
            Token::Object if !is_too_deep => return self.object(shape, need),
            Token::Array if !is_too_deep && need == Need::Whole => return self.list(shape),
            Token::Object => shape.join(Shape::Mixed),
            _ if need == Need::Part => {}
            Token::Array => shape.join(Shape::Mixed),
            Token::Null => {}
            Token::Boolean(_) => shape.join(Shape::Boolean),
            Token::Number(number) => shape.join(Shape::of_number(number)),
            Token::Text(_) => shape.join(Shape::Text),
        }
        self.cursor.skip_rest(token)
    }

    fn object(&mut self, shape: &mut Shape, need: Need) -> Result<()> {
        if need == Need::Whole && self.cursor.ahead().starts_with(b"}") {
            shape.join(Shape::EmptyObject);
            return self.cursor.skip_rest(Token::Object);
        }
        if !matches!(shape, Shape::Object(_) | Shape::Mixed) {
            shape.join(Shape::Object(Box::default()));
        }
        let Shape::Object(members) = shape else {
            return self.cursor.skip_rest(Token::Object);
        };
        self.path.push('.');
        self.members(members, need)?;
        self.path.pop();
        shape.limit_members();
        Ok(())
    }

    fn list(&mut self, shape: &mut Shape) -> Result<()> {
        if !matches!(shape, Shape::List(_) | Shape::Mixed) {
            shape.join(Shape::List(Box::default()));
        }
        let Shape::List(item) = shape else {
            return self.cursor.skip_rest(Token::Array);
        };
        let outer_length = self.path.len();
        self.path.push_str(ITEMS);
        let mut has_more = self.cursor.has_first(b']');
        while has_more {
            self.value(item, Need::Whole)?;
            has_more = self.cursor.has_next(b']')?;
        }
        self.path.truncate(outer_length);
        Ok(())
    }
}

/// The schema of all rows, from what each [`Inference`] has found of some of them.
pub fn unify(schemas: Vec<Schema>) -> Schema {
    let mut columns = Members::default();
    for schema in schemas {
        columns.join(Members::from_fields(schema.fields()));
    }
    Schema::new(columns.to_fields(Purpose::Decoding))
}

/// The first column that is an array of objects. It may be what `rowsAt` was meant to name.
pub fn array_of_rows(schema: &Schema) -> Option<&str> {
    let holds_objects = |field: &Field| match field.data_type() {
        DataType::List(item) => matches!(item.data_type(), DataType::Struct(_)),
        _ => false,
    };
    let field = schema.fields().iter().find(|field| holds_objects(field))?;
    Some(field.name())
}
