//! Growth within one segment. Each benchmark fails if a tenfold size costs over 15 times as much.

use crate::Benchmark;
use crate::editor::{QUIT, open_editor};
use crate::home::TempHome;
use crate::report::{MAX_GROWTH_RATIO, Measurements, measure_growth};
use crate::resource_usage::{ResourceUsage, TimedEditor};
use crate::synthetic::{self, LATIN, XLIFF_1, build_news_pair};

pub const BENCHMARKS: &[Benchmark] = &[
    ("tags", tags),
    ("term_translations", term_translations),
    ("words", words),
];

const PRESS_COUNT: usize = 10;
const WORDS_PER_SENTENCE: usize = 22;

#[track_caller]
fn assert_linear_growth(size: usize, unit: &str, measure: impl Fn(usize, &mut Measurements)) {
    let superlinear_rows = measure_growth(size, unit, measure);
    assert!(
        superlinear_rows.is_empty(),
        "CPU time or peak memory grew more than {MAX_GROWTH_RATIO} times in {superlinear_rows:?}"
    );
}

fn measure_typing(editor: &mut TimedEditor, rows: &mut Measurements, name: &str) {
    let presses = editor.measure_presses(&["x", "\x7f"], "Segments", PRESS_COUNT);
    rows.add(name, ResourceUsage::percentile(&presses, 50));
}

fn tags() {
    assert_linear_growth(1_000, "tags in one segment", |tag_count, rows| {
        let create_text = |word: &str, step: usize| -> String {
            let ids = (0..tag_count / 2).step_by(step);
            ids.map(|id| format!(r#"{word} <g id="{id}">{word}</g> "#))
                .collect()
        };
        for (name, step) in [("one key", 1), ("one key, half of the tags missing", 2)] {
            let home = TempHome::new();
            let segment = [create_text("house", 1), create_text("Haus", step)];
            XLIFF_1.write_file(&home, [segment].into_iter());
            let mut editor = open_editor(&home, "job.xlf", rows, "first frame");
            measure_typing(&mut editor, rows, name);
        }
    });
}

fn words() {
    assert_linear_growth(2_000, "words in one segment", |word_count, rows| {
        let home = TempHome::new();
        let segment = [0, 1].map(|side| {
            let sentences =
                (0..word_count / WORDS_PER_SENTENCE).map(|day| build_news_pair(day)[side].clone());
            sentences.collect::<Vec<_>>().join(" ")
        });
        XLIFF_1.write_file(&home, [segment].into_iter());
        let mut editor = open_editor(&home, "job.xlf", rows, "first frame");
        editor.pty.send("\x0f").wait_for("Changes");
        measure_typing(&mut editor, rows, "one key in the diff view");

        editor.pty.send("\x12alten\tneuen").wait_for("neuen");
        rows.add(
            "replace all, one word a sentence",
            editor.measure_keys("\r", "Replaced"),
        );
        measure_typing(&mut editor, rows, "one key in the diff view, after that");
        editor.pty.send("\x12e\tä\x1bw").wait_for("inside words:");
        rows.add(
            "replace all, in most words",
            editor.measure_keys("\r", "Replaced"),
        );
        measure_typing(&mut editor, rows, "one key in the diff view, after that");

        editor.measure_keys("\x13", "Saved");
        assert!(editor.pty.send(QUIT).wait_for_exit().success());
        rows.add(
            "report",
            ResourceUsage::measure_command(home.command("report job.xlf")),
        );
    });
}

fn term_translations() {
    assert_linear_growth(
        5_000,
        "translations of one term",
        |translation_count, rows| {
            let home = TempHome::new();
            XLIFF_1.write_file(&home, [build_news_pair(1)].into_iter());
            let create_row = |index| {
                format!(
                    "budget,{} {index}x",
                    LATIN.generate_words(index, 1).concat()
                )
            };
            synthetic::write_lines(&home, "terms.csv", (0..translation_count).map(create_row));
            let mut editor =
                open_editor(&home, "job.xlf --glossary terms.csv", rows, "first frame");
            measure_typing(&mut editor, rows, "one key");
            rows.add("suggestions", editor.measure_keys("\x1bw", "(glossary)"));
        },
    );
}
