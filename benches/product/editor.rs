//! The editor without a model: keys, searches, QA checks, translation memory, store and report.

use crate::Benchmark;
use crate::home::TempHome;
use crate::report::{Measurements, get_base_segment_count, measure_growth};
use crate::resource_usage::{ResourceUsage, TimedEditor};
use crate::synthetic::{self, JSON_LINES, LATIN, SyntheticLanguage, TMX, XLIFF_1, build_news_pair};

pub const BENCHMARKS: &[Benchmark] = &[
    ("keys_and_searches", keys_and_searches),
    ("long_segment", long_segment),
    ("memory", memory),
    ("rules", rules),
];

pub(super) const QUIT: &str = "\x11";
const PAGE_DOWN: &str = "\x1b[6~";

impl Measurements {
    pub(super) fn add_key_percentiles(&mut self, name: &str, presses: &[ResourceUsage]) {
        self.add(
            format!("{name}, median"),
            ResourceUsage::percentile(presses, 50),
        );
        self.add(
            format!("{name}, 95th percentile"),
            ResourceUsage::percentile(presses, 95),
        );
    }

    pub(super) fn measure_common_keys(&mut self, editor: &mut TimedEditor) {
        self.add_key_percentiles(
            "type",
            &editor.measure_default_presses(&["x", "\x7f"], "Segments"),
        );
        self.add_key_percentiles(
            "next segment",
            &editor.measure_default_presses(&[PAGE_DOWN], "Segments"),
        );
        self.add_key_percentiles(
            "confirm",
            &editor.measure_default_presses(&["\x0e"], "Segments"),
        );
    }
}

pub(super) fn open_editor(
    home: &TempHome,
    options: &str,
    rows: &mut Measurements,
    name: &str,
) -> TimedEditor {
    let mut editor = TimedEditor::launch(&home.command(&format!("{options} --no-model")));
    rows.add(name, editor.measure_launch_until_text("F1 help"));
    editor
}

/// Measures a failing search, replace-all, save, report and resume.
fn measure_edit_cycle(home: &TempHome, mut editor: TimedEditor, rows: &mut Measurements) {
    editor.pty.send("\x06zebra").wait_for("zebra");
    rows.add(
        "find what is not there",
        editor.measure_keys("\r", "is in no segment"),
    );
    editor.pty.send("\x12alten\tneuen").wait_for("neuen");
    rows.add("replace throughout", editor.measure_keys("\r", "Replaced"));
    rows.add("save", editor.measure_keys("\x13", "Saved"));
    rows.add("3 seconds idle", editor.measure_idle());
    assert!(editor.pty.send(QUIT).wait_for_exit().success());
    rows.add(
        "report",
        ResourceUsage::measure_command(home.command("report job.xlf")),
    );
    let mut editor = open_editor(home, "job.xlf", rows, "resume: first frame");
    rows.add("undo the replacing", editor.measure_keys("\x1a", "alten"));
}

fn keys_and_searches() {
    measure_growth(get_base_segment_count(), "segments", |size, rows| {
        let home = TempHome::new();
        XLIFF_1.write_file(&home, (0..size).map(build_news_pair));
        let mut editor = open_editor(&home, "job.xlf", rows, "first frame");
        rows.measure_common_keys(&mut editor);
        measure_edit_cycle(&home, editor, rows);
    });
}

fn long_segment() {
    measure_growth(500, "words in one segment", |size, rows| {
        let home = TempHome::new();
        let side = |side: usize| {
            String::from_iter((0..size / 22).map(|day| build_news_pair(day)[side].clone() + " "))
        };
        XLIFF_1.write_file(&home, [[side(0), side(1)]].into_iter());
        let mut editor = open_editor(&home, "job.xlf", rows, "first frame");
        rows.add_key_percentiles(
            "type",
            &editor.measure_default_presses(&["x", "\x7f"], "Segments"),
        );
        measure_edit_cycle(&home, editor, rows);
    });
}

fn rules() {
    for (unit, days) in [("segments and terms", usize::MAX), ("repeated segments", 2)] {
        measure_growth(get_base_segment_count(), unit, |size, rows| {
            let home = TempHome::new();
            XLIFF_1.write_file(&home, (0..size).map(|day| build_news_pair(day % days)));
            let term = |seed| {
                format!(
                    "the {},der",
                    LATIN.generate_words(seed, 1 + seed % 3).concat()
                )
            };
            synthetic::write_lines(&home, "terms.csv", (0..size).map(term));
            let mut editor =
                open_editor(&home, "job.xlf --glossary terms.csv", rows, "first frame");
            rows.add(
                "all rules on all segments",
                editor.measure_keys("\x05", "No other risky"),
            );
            rows.add_key_percentiles(
                "type",
                &editor.measure_default_presses(&["x", "\x7f"], "Segments"),
            );
            rows.add(
                "confirm an edit",
                editor.measure_keys("x\x0e", &format!("1/{size} confirmed")),
            );
        });
    }
}

fn memory() {
    const LOOKUPS: usize = 20;
    let han = SyntheticLanguage {
        vocabulary_size: 4000.0,
        spell_word: |rank| char::from_u32(0x4E00 + rank).unwrap().into(),
    };
    // With so few words, most entries are candidates.
    let small_vocabulary = SyntheticLanguage {
        vocabulary_size: 20.0,
        ..LATIN
    };
    measure_growth(get_base_segment_count(), "entries", |size, rows| {
        for (name, language) in [
            ("30,000 words", LATIN),
            ("Han", han),
            ("20 words", small_vocabulary),
        ] {
            let home = TempHome::new();
            let entry = |number| {
                [
                    language.generate_sentence(number).concat(),
                    format!("[{number}]"),
                ]
            };
            TMX.write_file(&home, (0..size).map(entry));
            // Selects 40-word sentences, the longest, so that each is its own best match.
            let expected_entry = |lookup: usize| 5 + 36 * lookup;
            let build_fuzzy_query = |lookup| {
                [
                    language.generate_sentence(expected_entry(lookup))[1..].concat(),
                    "x".to_owned(),
                ]
            };
            JSON_LINES.write_file(&home, (0..=LOOKUPS).map(build_fuzzy_query));
            let format_expected_target = |lookup| format!("[{}]", expected_entry(lookup));
            let mut editor = TimedEditor::launch(
                &home.command("job.jsonl --pair en-de --memory job.tmx --no-model"),
            );
            rows.add(
                format!("{name}: first match"),
                editor.measure_launch_until_text(&format_expected_target(0)),
            );
            let matches: Vec<_> = (1..=LOOKUPS)
                .map(|lookup| editor.measure_keys(PAGE_DOWN, &format_expected_target(lookup)))
                .collect();
            rows.add(
                format!("{name}: fuzzy match"),
                ResourceUsage::percentile(&matches, 50),
            );
            let search = |lookup| {
                let phrase = language.generate_sentence(expected_entry(lookup))[..8].concat();
                let cost =
                    editor.measure_keys(&format!("\x0b\x1b[200~{phrase}\x1b[201~"), "job.tmx");
                editor
                    .pty
                    .send("\x03")
                    .wait_until("the dialog's end", |screen| {
                        !screen.contents().contains("job.tmx")
                    });
                cost
            };
            let searches: Vec<_> = (0..LOOKUPS).map(search).collect();
            rows.add(
                format!("{name}: concordance"),
                ResourceUsage::percentile(&searches, 50),
            );
        }
    });
}
