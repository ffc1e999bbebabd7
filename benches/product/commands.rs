//! The commands that need no model.

use std::fs;

use crate::Benchmark;
use crate::home::TempHome;
use crate::report::{Measurements, get_base_segment_count, measure_growth};
use crate::resource_usage::ResourceUsage;
use crate::synthetic::{self, FORMATS, XLIFF_1, build_news_pair};

pub const BENCHMARKS: &[Benchmark] = &[
    ("agree_and_convert", agree_and_convert),
    ("documents", documents),
    ("ensemble", ensemble),
    ("eval", eval),
    ("formats", formats),
    (
        "formats_with_one_source_throughout",
        formats_with_one_source_throughout,
    ),
    ("label", label),
];

/// Opens the file and prints it; then opens it and saves it, with one edit and with all edited.
fn measure_open_and_save(home: &TempHome, input: &str, name: &str, rows: &mut Measurements) {
    let run = |line: String| ResourceUsage::measure_command(home.command(&line));
    rows.add(format!("{name}: open"), run(format!("export {input}")));
    let exported = home.path().join("exported");
    fs::rename(home.path().join("output"), &exported).unwrap();
    for (edited, count) in [("one", 1), ("all", usize::MAX)] {
        let lines = postedit_formats::LineReader::open(&exported)
            .unwrap()
            .take(count);
        synthetic::write_lines(
            home,
            "edits",
            lines.map(|line| line.unwrap().replace("alten", "neuen")),
        );
        let save_cost = run(format!(
            "apply {input} --edits edits --confirm --out {edited}"
        ));
        rows.add(format!("{name}: open, edit {edited}, save"), save_cost);
    }
}

fn formats() {
    measure_growth(get_base_segment_count(), "segments", |size, rows| {
        for format in FORMATS {
            let home = TempHome::new();
            format.write_file(&home, (0..size).map(build_news_pair));
            measure_open_and_save(&home, format.file, &format.file["job.".len()..], rows);
        }
        let home = TempHome::new();
        for (side, file) in ["en", "de"].iter().enumerate() {
            synthetic::write_lines(
                &home,
                file,
                (0..size).map(|day| build_news_pair(day)[side].clone()),
            );
        }
        measure_open_and_save(&home, "--source en --target de", "text", rows);
    });
}

fn formats_with_one_source_throughout() {
    measure_growth(get_base_segment_count(), "equal segments", |size, rows| {
        for format in [XLIFF_1, synthetic::TMX] {
            let home = TempHome::new();
            format.write_file(&home, (0..size).map(|_| build_news_pair(1)));
            measure_open_and_save(&home, format.file, &format.file["job.".len()..], rows);
        }
    });
}

/// Measures `commands` on many 20-word segments, and then on 20 long ones.
fn measure_on_corpora(commands: &[(&str, &str)]) {
    let measure = |segments, words, rows: &mut Measurements| {
        let home = TempHome::new();
        synthetic::write_corpus(&home, segments, words);
        for copy in ["a.src", "a.mt"] {
            fs::copy(
                home.path().join(copy.replace("a.", "dev.")),
                home.path().join(copy),
            )
            .unwrap();
        }
        for (name, line) in commands {
            rows.add(*name, ResourceUsage::measure_command(home.command(line)));
        }
    };
    measure_growth(get_base_segment_count() / 10, "segments", |size, rows| {
        measure(size, 20, rows)
    });
    measure_growth(200, "words in each of 20 segments", |size, rows| {
        measure(20, size, rows)
    });
}

fn label() {
    let line = "label --source dev.src --target dev.mt --post-edit dev.pe --tokenized --tags-only";
    measure_on_corpora(&[("label --tags-only", line)]);
}

fn eval() {
    measure_on_corpora(&[("eval --predicted", "eval --gold dev --predicted a")]);
}

fn agree_and_convert() {
    measure_on_corpora(&[
        ("convert to JSON Lines", "convert a --out a.jsonl"),
        ("convert to the WMT layout", "convert a.jsonl --out copy"),
        ("agree", "agree dev a.jsonl"),
    ]);
}

fn ensemble() {
    measure_on_corpora(&[
        ("ensemble", "ensemble --gold dev a b --out both"),
        (
            "ensemble --apply",
            "ensemble --apply both --text dev a b --out c",
        ),
    ]);
}

fn documents() {
    measure_growth(
        get_base_segment_count(),
        "segments in a document",
        |size, rows| {
            let home = TempHome::new();
            fs::create_dir(home.path().join("news")).unwrap();
            let lines = |name, line: &dyn Fn(usize) -> String| {
                synthetic::write_lines(&home, name, (0..size).map(line))
            };
            lines("news/source.segments", &|day| {
                build_news_pair(day)[0].clone()
            });
            lines("news/mt.segments", &|day| build_news_pair(day)[1].clone());
            lines("news/annotations.tsv", &|day| {
                format!("{day}\t9\t12\tminor")
            });
            lines("run.tsv", &|day| format!("news\t{day}\t5\t12\tmajor"));
            home.write_file("news/total_words", (22 * size).to_string());
            let run = |line| ResourceUsage::measure_command(home.command(line));
            rows.add(
                "eval --documents --predicted",
                run("eval --documents news --predicted run"),
            );
            let report = "report --source news/source.segments --target news/mt.segments --annotations news/annotations.tsv";
            rows.add("report --annotations", run(report));
        },
    );
}
