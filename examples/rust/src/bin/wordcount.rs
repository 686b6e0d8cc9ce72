//! A whole word count.

use mapreduce::Functions;

fn functions() -> Functions {
    Functions::new()
        .map_text("split", |text, out| {
            // `for_each` goes through words faster than a `for` loop does.
            text.words().for_each(|word| out.emit(word, 1));
            Ok(())
        })
        .fold("add", |total: &mut i64, count| *total += count)
}

fn main() -> std::process::ExitCode {
    functions().main()
}

#[test]
fn counts_words() {
    let step = functions().test().map("split").reduce("add");
    let output = step.run("b a\nb").unwrap();
    assert_eq!(output.lines, ["a\t1", "b\t2"]);
}
