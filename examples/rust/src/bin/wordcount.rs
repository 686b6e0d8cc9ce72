//! A whole word count.

use mapreduce::Functions;

fn functions() -> Functions {
    Functions::new()
        .map_text("split", |text, out| {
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
    assert_eq!(
        functions()
            .test()
            .map("split")
            .reduce("add")
            .run("b a\nb")
            .unwrap()
            .lines,
        ["a\t1", "b\t2"]
    );
}
