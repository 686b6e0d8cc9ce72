//! Each built-in function on a few lines.

use crate::functions::Functions;
use crate::testing::Test;

fn lines(test: Test, input: &str) -> String {
    test.run(input).map_or_else(
        |error| format!("{error:#}"),
        |output| output.lines.join("|"),
    )
}

#[test]
fn reducers_give_what_their_names_say() {
    let input = "b\t2\na\t1.5\nb\t-7\na\t10\n";
    for (name, expected) in [
        ("identity", "a\t1.5|a\t10|b\t2|b\t-7"),
        ("sum", "a\t11.5|b\t-5"),
        ("min", "a\t1.5|b\t-7"),
        ("max", "a\t10|b\t2"),
        ("mean", "a\t5.75|b\t-2.5"),
        ("count", "a\t2|b\t2"),
        ("distinct", "a|b"),
        ("collect", "a\t1.5,10|b\t2,-7"),
    ] {
        assert_eq!(
            lines(Functions::new().test().reduce(name), input),
            expected,
            "{name}"
        );
    }
    assert_eq!(
        lines(
            Functions::new().test().reduce("first").arg("count", "3"),
            input
        ),
        "a\t1.5|a\t10|b\t2"
    );
    assert_eq!(
        lines(
            Functions::new().test().combine("max").reduce("collect"),
            input
        ),
        "a\t10|b\t2"
    );
    assert_eq!(
        lines(Functions::new().test().reduce("sum"), "a\t1\na\tone\n"),
        r#"at the key "a": "one" is not a number"#
    );
    assert!(
        lines(Functions::new().test().combine("mean").reduce("sum"), input)
            .contains("cannot combine")
    );
}

#[test]
fn a_line_keeps_its_bytes() {
    assert_eq!(
        lines(
            Functions::new().test().reduce("identity"),
            "b\t\n\na\nb\nb\tc\t\n"
        ),
        "|a|b\t|b|b\tc\t"
    );
}

#[test]
fn secondary_sort_groups_by_leading_fields() {
    let test = Functions::new().test().reduce("collect").key_fields(2, 1);
    assert_eq!(
        lines(test, "a\t2\ty\na\u{1}\t0\tw\na\t1\tx\n"),
        "a\tx,y|a\u{1}\tw"
    );
}

#[test]
fn grep_matches_within_lines_only() {
    let grep = |pattern: &str| {
        lines(
            Functions::new().test().map("grep").arg("pattern", pattern),
            "ab\r\n\nb a\nc",
        )
    };
    for (pattern, expected) in [
        ("a", "ab|b a"),
        ("b$", "ab"),
        (r"b\s", "b a"),
        (r"\Ac", "c"),
        ("x*", "ab||b a|c"),
        ("^$", ""),
        ("[^x]*c", "c"),
    ] {
        assert_eq!(grep(pattern), expected, "{pattern}");
    }
}

#[test]
fn extract_counts_lines_that_miss() {
    let extract = |value| {
        Functions::new()
            .test()
            .map("extract")
            .arg("pattern", r"(?<name>\w+)=(\d+)")
            .arg("key", "$name")
            .arg("value", value)
    };
    let output = extract("${2}s").run("a=1\nnothing\n").unwrap();
    assert_eq!(
        (output.lines, output.counters["extract.missed"]),
        (vec!["a\t1s".into()], 1)
    );
    assert!(lines(extract("$2s"), "").contains("no group"));
}

#[test]
fn extract_takes_the_leftmost_match_wherever_its_first_text_lies() {
    for (pattern, expected) in [
        (r"id=(\d+)", "1"),
        (r"\bid=(\d+)", "2"),
        (r"id=(\d)$", "3"),
        (r"(\w)id", "x"),
    ] {
        let test = Functions::new()
            .test()
            .map("extract")
            .arg("pattern", pattern)
            .arg("key", "$1");
        assert_eq!(
            lines(test, "id=? xid=1 id=2 id=3\nnone"),
            expected,
            "{pattern}"
        );
    }
}

#[test]
fn select_takes_columns_and_json_fields() {
    let select = |key, value, input| {
        lines(
            Functions::new()
                .test()
                .map("select")
                .arg("key", key)
                .arg("value", value),
            input,
        )
    };
    assert_eq!(select("3", "1", "a\tb\tc\n\n"), "c\ta");
    assert_eq!(
        select("u.id", "n", r#"{"n": 1.10, "u": {"id": "\u00e9"}}"#),
        "é\t1.10"
    );
    assert_eq!(
        select("a.b", "n", r#"{"a.b": null, "n": [1]}"#),
        "null\t[1]"
    );
    assert_eq!(
        select("é", "n", r#"{"\u00e9": "a\"b", "x": NaN, "n": "\\"}"#),
        "a\"b\t\\"
    );
    assert!(select("x", "n", r#"{"n": 1}"#).contains(r#"no field "x""#));
    assert!(select("4", "1", "a,b,c,d").contains("no column 4"));
    assert!(select("x", "n", "{").contains("not a JSON object"));
}
