//! Reads the short texts in a job file that speak of rows. Keywords may be in either case.

use std::collections::BTreeMap;
use winnow::Parser;
use winnow::ascii::{Caseless, dec_uint, digit0, digit1, float, multispace0};
use winnow::combinator::{
    alt, cut_err, delimited, eof, not, opt, preceded, repeat, separated, terminated,
};
use winnow::error::{ContextError, ErrMode};
use winnow::token::{none_of, one_of, take_till, take_while};

use super::condition::{Comparison, Condition, Constant};
use super::operation::{Aggregate, AggregateFunction, JoinKey, OrderKey};
use super::types::ColumnType;

type Failure = ErrMode<ContextError>;
type Parsed<T> = Result<T, Failure>;

/// How deep brackets and `not` may nest in a condition.
const MOST_NESTING: usize = 64;
const MOST_DIGITS: u8 = 38;

impl Condition {
    /// Reads an input's `where`.
    pub fn parse(text: &str) -> Result<Self, String> {
        let example = "conditions on a column and constants, \
                       such as status >= 500 and dt = '2026-03-01'; \
             text and dates go in single quotes";
        whole(text, |text: &mut &str| disjunction(text, 0), example)
    }
}

impl Aggregate {
    /// Reads an entry of `aggregate`.
    pub fn parse(text: &str) -> Result<Self, String> {
        let example = "count(*), count(distinct c), quantile(c, 0.95), or count, sum, min, max, \
                       mean, first, last or collect of one column, and then as NAME; \
                       a name with a space goes in double quotes, \
                       and YAML needs quotes around an entry with a comma";
        whole(text, aggregate, example)
    }
}

impl OrderKey {
    /// Reads an entry of `orderBy`.
    pub fn parse(text: &str) -> Result<Self, String> {
        let example = "a column with an optional asc or desc, or random(SEED); \
                       a name with a space goes in double quotes";
        whole(text, order_key, example)
    }
}

impl JoinKey {
    /// Reads an entry of a join's `using`.
    pub fn parse(text: &str) -> Result<Self, String> {
        let key = (loose_name('='), opt(preceded(symbol("="), loose_name('='))));
        let key = key.map(|(left, right)| Self {
            right: right.unwrap_or_else(|| left.clone()),
            left,
        });
        whole(
            text,
            key,
            "a column of both sides, or left_column = right_column",
        )
    }
}

impl ColumnType {
    /// Reads a value of `types`.
    pub fn parse(text: &str) -> Result<Self, String> {
        let example =
            "Text, Integer, Float, Decimal(P,S) with S <= P <= 38, Boolean, Date or Timestamp";
        whole(text, column_type, example)
    }

    /// Reads the `types` of a valid job's input or output.
    pub fn parse_all(types: Option<&BTreeMap<String, String>>) -> BTreeMap<String, Self> {
        let parse = |text| Self::parse(text).expect("the job is valid");
        types
            .into_iter()
            .flatten()
            .map(|(name, text)| (name.clone(), parse(text)))
            .collect()
    }
}

/// Parses all of `text`. The error shows where that stopped, and what is `expected`.
fn whole<'a, T>(
    text: &'a str,
    parser: impl Parser<&'a str, T, Failure>,
    expected: &str,
) -> Result<T, String> {
    delimited(multispace0, parser, eof)
        .parse(text)
        .map_err(|error| match text[error.offset()..].trim() {
            "" => format!("{text:?} ends too early; it takes {expected}"),
            rest => format!("cannot read {rest:?}; it takes {expected}"),
        })
}

// Words. Each parser also takes the spaces after what it reads.

fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '.')
}

fn symbol<'a>(text: &'static str) -> impl Parser<&'a str, (), Failure> {
    (text, multispace0).void()
}

fn keyword<'a>(word: &'static str) -> impl Parser<&'a str, (), Failure> {
    (Caseless(word), not(one_of(is_word_character)), multispace0).void()
}

/// Text between two quotes, in which that quote is doubled.
fn quoted<'a>(quote: char) -> impl Parser<&'a str, String, Failure> {
    let character = alt(((quote, quote).value(quote), none_of(quote)));
    delimited(quote, repeat(0.., character), (cut_err(quote), multispace0))
}

fn name(text: &mut &str) -> Parsed<String> {
    let bare = terminated(take_while(1.., is_word_character), multispace0).map(String::from);
    alt((quoted('"'), quoted('`'), bare)).parse_next(text)
}

/// A name that needs no quotes, since only `end` can follow it.
fn loose_name<'a>(end: char) -> impl Parser<&'a str, String, Failure> {
    let bare = take_till(1.., end).map(|name: &str| name.trim().to_owned());
    alt((quoted('"'), quoted('`'), bare))
}

fn number(text: &mut &str) -> Parsed<String> {
    let digits = alt(((digit1, opt(('.', digit0))).void(), ('.', digit1).void()));
    let exponent = opt((one_of(['e', 'E']), opt(one_of(['+', '-'])), digit1));
    let number = (opt(one_of(['+', '-'])), digits, exponent).take();
    let end = (not(one_of(is_word_character)), multispace0);
    terminated(number, end).map(String::from).parse_next(text)
}

fn constant(text: &mut &str) -> Parsed<Constant> {
    alt((
        keyword("null").value(Constant::Null),
        keyword("true").value(Constant::Boolean(true)),
        keyword("false").value(Constant::Boolean(false)),
        preceded(keyword("date"), quoted('\'')).map(Constant::Date),
        preceded(keyword("timestamp"), quoted('\'')).map(Constant::Timestamp),
        quoted('\'').map(Constant::Text),
        number.map(Constant::Number),
    ))
    .parse_next(text)
}

// Conditions. `or` binds least, then `and`, then `not`.

fn disjunction(text: &mut &str, depth: usize) -> Parsed<Condition> {
    let term = cut_err(|text: &mut &str| conjunction(text, depth));
    let terms = separated(1.., term, keyword("or")).parse_next(text)?;
    Ok(join_terms(terms, Condition::Or))
}

fn conjunction(text: &mut &str, depth: usize) -> Parsed<Condition> {
    let term = cut_err(|text: &mut &str| factor(text, depth));
    let terms = separated(1.., term, keyword("and")).parse_next(text)?;
    Ok(join_terms(terms, Condition::And))
}

fn join_terms(mut terms: Vec<Condition>, join: fn(Vec<Condition>) -> Condition) -> Condition {
    if terms.len() == 1 {
        terms.remove(0)
    } else {
        join(terms)
    }
}

fn factor(text: &mut &str, depth: usize) -> Parsed<Condition> {
    if depth > MOST_NESTING {
        return Err(ErrMode::Cut(ContextError::new()));
    }
    let inner = |text: &mut &str| disjunction(text, depth + 1);
    alt((
        preceded(keyword("not"), |text: &mut &str| factor(text, depth + 1)).map(negate),
        delimited(symbol("("), inner, cut_err(symbol(")"))),
        constant_first,
        column_first,
    ))
    .parse_next(text)
}

fn negate(condition: Condition) -> Condition {
    Condition::Not(Box::new(condition))
}

fn comparison(text: &mut &str) -> Parsed<Comparison> {
    alt((
        symbol("<=").value(Comparison::LessOrEqual),
        symbol(">=").value(Comparison::GreaterOrEqual),
        alt((symbol("<>"), symbol("!="))).value(Comparison::NotEqual),
        alt((symbol("=="), symbol("="))).value(Comparison::Equal),
        symbol("<").value(Comparison::Less),
        symbol(">").value(Comparison::Greater),
    ))
    .parse_next(text)
}

/// As in `500 <= status`. In `2 = 5`, though, the first is a column of a CSV file with no header.
fn constant_first(text: &mut &str) -> Parsed<Condition> {
    let column = preceded(not(constant), name);
    let (constant, comparison, column) = (constant, comparison, column).parse_next(text)?;
    let comparison = match comparison {
        Comparison::Less => Comparison::Greater,
        Comparison::LessOrEqual => Comparison::GreaterOrEqual,
        Comparison::Greater => Comparison::Less,
        Comparison::GreaterOrEqual => Comparison::LessOrEqual,
        Comparison::Equal | Comparison::NotEqual => comparison,
    };
    Ok(Condition::Compare {
        column,
        comparison,
        constant,
    })
}

fn column_first(text: &mut &str) -> Parsed<Condition> {
    let column = name(text)?;
    let compare = |comparison, constant| Condition::Compare {
        column: column.clone(),
        comparison,
        constant,
    };
    if let Some(comparison) = opt(comparison).parse_next(text)? {
        return Ok(compare(comparison, cut_err(constant).parse_next(text)?));
    }
    let is = opt(keyword("is")).parse_next(text)?.is_some();
    let is_negated = opt(keyword("not")).parse_next(text)?.is_some();
    let condition = if is {
        cut_err(keyword("null")).parse_next(text)?;
        Condition::IsNull(column)
    } else if opt(keyword("in")).parse_next(text)?.is_some() {
        let list = delimited(
            symbol("("),
            separated(1.., constant, symbol(",")),
            symbol(")"),
        );
        Condition::In {
            column,
            constants: cut_err(list).parse_next(text)?,
        }
    } else if opt(keyword("like")).parse_next(text)?.is_some() {
        Condition::Like {
            column,
            pattern: cut_err(quoted('\'')).parse_next(text)?,
        }
    } else if opt(keyword("between")).parse_next(text)?.is_some() {
        let (low, (), high) = cut_err((constant, keyword("and"), constant)).parse_next(text)?;
        let bounds = [
            (Comparison::GreaterOrEqual, low),
            (Comparison::LessOrEqual, high),
        ];
        Condition::And(
            bounds
                .map(|(comparison, bound)| compare(comparison, bound))
                .into(),
        )
    } else if is_negated {
        return Err(ErrMode::Cut(ContextError::new()));
    } else {
        // A column of truth values is a condition by itself.
        compare(Comparison::Equal, Constant::Boolean(true))
    };
    Ok(if is_negated {
        negate(condition)
    } else {
        condition
    })
}

// Entries of lists.

fn aggregate(text: &mut &str) -> Parsed<Aggregate> {
    let mut function = alt((
        keyword("count").value(AggregateFunction::Count),
        keyword("sum").value(AggregateFunction::Sum),
        keyword("min").value(AggregateFunction::Min),
        keyword("max").value(AggregateFunction::Max),
        alt((keyword("mean"), keyword("avg"))).value(AggregateFunction::Mean),
        keyword("first").value(AggregateFunction::First),
        keyword("last").value(AggregateFunction::Last),
        keyword("collect").value(AggregateFunction::Collect),
        keyword("quantile").value(AggregateFunction::Quantile(0.0)),
    ))
    .parse_next(text)?;
    symbol("(").parse_next(text)?;
    let counts = function == AggregateFunction::Count;
    let mut column = None;
    if !counts || opt(symbol("*")).parse_next(text)?.is_none() {
        if counts && opt(keyword("distinct")).parse_next(text)?.is_some() {
            function = AggregateFunction::CountDistinct;
        }
        column = Some(name(text)?);
    }
    if let AggregateFunction::Quantile(fraction) = &mut function {
        let from_0_to_1 = float.verify(|fraction: &f64| (0.0..=1.0).contains(fraction));
        *fraction = delimited(symbol(","), from_0_to_1, multispace0).parse_next(text)?;
    }
    let name = preceded((symbol(")"), keyword("as")), name).parse_next(text)?;
    Ok(Aggregate {
        function,
        column,
        name,
    })
}

fn order_key(text: &mut &str) -> Parsed<OrderKey> {
    if opt((keyword("random"), symbol("(")))
        .parse_next(text)?
        .is_some()
    {
        let seed = terminated(dec_uint, (multispace0, symbol(")"))).parse_next(text)?;
        return Ok(OrderKey::Random(seed));
    }
    let name = terminated(loose_name(' '), multispace0).parse_next(text)?;
    let direction = alt((keyword("desc").value(true), keyword("asc").value(false)));
    let descending = opt(direction).parse_next(text)? == Some(true);
    opt((keyword("nulls"), keyword("last"))).parse_next(text)?;
    Ok(OrderKey::Column { name, descending })
}

fn column_type(text: &mut &str) -> Parsed<ColumnType> {
    let digits = || terminated(dec_uint::<_, u8, _>, multispace0);
    let sizes = (symbol("("), digits(), symbol(","), digits(), symbol(")"))
        .map(|((), precision, (), scale, ())| (precision, scale))
        .verify(|(precision, scale)| (1..=MOST_DIGITS).contains(precision) && scale <= precision)
        .map(|(precision, scale)| ColumnType::Decimal { precision, scale });
    alt((
        keyword("Text").value(ColumnType::Text),
        keyword("Integer").value(ColumnType::Integer),
        keyword("Float").value(ColumnType::Float),
        preceded(keyword("Decimal"), sizes),
        keyword("Boolean").value(ColumnType::Boolean),
        keyword("Date").value(ColumnType::Date),
        keyword("Timestamp").value(ColumnType::Timestamp),
    ))
    .parse_next(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn condition(text: &str) -> Condition {
        Condition::parse(text).unwrap()
    }

    #[test]
    fn conditions_bind_as_in_sql() {
        assert_eq!(
            condition("a=1 OR b=2 and not c=3"),
            condition("a = 1 or (b = 2 and (not c = 3))")
        );
        assert_eq!(
            condition("a not between 1 and 2"),
            condition("not (a >= 1 and a <= 2)")
        );
        assert_eq!(condition("500 < android"), condition("android > 500"));
        assert_eq!(
            condition("notes is not null"),
            negate(Condition::IsNull("notes".into()))
        );
        let expected = Condition::In {
            column: "a \"b\"".into(),
            constants: vec![
                Constant::Text("it's".into()),
                Constant::Number("-1.5e3".into()),
            ],
        };
        assert_eq!(condition(r#""a ""b""" in ('it''s', -1.5e3)"#), expected);
        assert_eq!(condition("2 = 5").columns(), ["2"]);
        assert_eq!(condition("date >= date '2026-03-01'").columns(), ["date"]);
    }

    #[test]
    fn a_mistake_is_shown_where_it_is() {
        let error = |text: &str| Condition::parse(text).unwrap_err();
        assert!(error("a = 1 and b = c").starts_with(r#"cannot read "c""#));
        assert!(error("dt = 2026-03-01").starts_with(r#"cannot read "-03-01""#));
        assert!(error("a = 'open").contains("ends too early"));
        assert!(error(&"(".repeat(100_000)).starts_with("cannot read"));
    }

    #[test]
    fn entries_of_lists_are_read() {
        let quantile = Aggregate::parse("quantile(user.ms, .95) AS p95").unwrap();
        assert_eq!(quantile.function, AggregateFunction::Quantile(0.95));
        assert_eq!(quantile.column.as_deref(), Some("user.ms"));
        assert_eq!(Aggregate::parse("count( * ) as n").unwrap().column, None);
        for bad in [
            "sum(*) as n",
            "sum(a)",
            "quantile(a, 2) as q",
            "sum(a * b) as n",
        ] {
            assert!(Aggregate::parse(bad).is_err(), "{bad}");
        }
        let by_time = OrderKey::Column {
            name: "random".into(),
            descending: true,
        };
        assert_eq!(OrderKey::parse("random desc"), Ok(by_time));
        assert_eq!(OrderKey::parse("random(7)"), Ok(OrderKey::Random(7)));
        assert_eq!(JoinKey::parse("l_key = o key").unwrap().right, "o key");
        assert!(ColumnType::parse("Decimal(15, 2)").is_ok());
        assert!(ColumnType::parse("Decimal(2,3)").is_err());
    }
}
