//! Benchmarks that run the real models.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::json;

use crate::Benchmark;
use crate::home::{TempHome, build_command_with_model};
use crate::pty::shows_edit;
use crate::report::{get_base_segment_count, measure_growth};
use crate::resource_usage::{ResourceUsage, TimedEditor};
use crate::synthetic::{self, JSON_LINES, XLIFF_1, build_news_pair};

pub const BENCHMARKS: &[Benchmark] = &[
    ("check_and_report", check_and_report),
    ("idle_once_scored", idle_once_scored),
    ("keys_while_scoring", keys_while_scoring),
    ("label_and_eval", label_and_eval),
    (
        "single_segments_and_suggestions",
        single_segments_and_suggestions,
    ),
];

/// The first run on a machine has to checksum the base model, and may fill its caches.
fn create_warm_home() -> TempHome {
    let home = TempHome::new();
    ResourceUsage::measure_command(build_command_with_model(&home, "doctor"));
    home
}

fn launch_editor(home: &TempHome, size: usize) -> TimedEditor {
    XLIFF_1.write_file(home, (0..size).map(build_news_pair));
    TimedEditor::launch(&build_command_with_model(
        home,
        "job.xlf --sensitivity thorough",
    ))
}

fn keys_while_scoring() {
    create_warm_home();
    measure_growth(get_base_segment_count(), "segments", |size, rows| {
        let home = TempHome::new();
        let mut editor = launch_editor(&home, size);
        rows.add("first frame", editor.measure_launch_until_text("F1 help"));
        rows.add(
            "first marks",
            editor.measure_launch_until("a mark", shows_edit),
        );
        rows.add("first wording, from launch", {
            editor.pty.send("\t");
            editor.measure_launch_until_text("(model)")
        });
        let (lower, reset) = ("\x1b[17~", "\x1b[19~");
        rows.add_key_percentiles(
            "move the threshold",
            &editor.measure_default_presses(&[lower, reset], "Threshold"),
        );
        rows.measure_common_keys(&mut editor);
    });
}

fn idle_once_scored() {
    create_warm_home();
    measure_growth(4, "segments", |size, rows| {
        let home = TempHome::new();
        let mut editor = launch_editor(&home, size);
        rows.add("all scored", editor.measure_launch_until_text("all scored"));
        rows.add("3 seconds idle", editor.measure_idle());
    });
}

fn check_and_report() {
    create_warm_home();
    measure_growth(10, "segments", |size, rows| {
        let home = TempHome::new();
        JSON_LINES.write_file(&home, (0..size).map(build_news_pair));
        for line in ["check job.jsonl --format html", "report job.jsonl --mqm"] {
            rows.add(
                line,
                ResourceUsage::measure_command(build_command_with_model(&home, line)),
            );
        }
    });
}

/// The first response includes the time to load the model.
fn measure_responses(
    home: &TempHome,
    line: &str,
    records: impl Iterator<Item = serde_json::Value>,
) -> Vec<ResourceUsage> {
    let mut command = build_command_with_model(home, line);
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let mut child = command.spawn().unwrap();
    let (mut input, mut output) = (
        child.stdin.take().unwrap(),
        BufReader::new(child.stdout.take().unwrap()),
    );
    let measure_request = |record: serde_json::Value| {
        ResourceUsage::measure_process(child.id(), || {
            input.write_all(format!("{record}\n").as_bytes()).unwrap();
            assert!(output.read_line(&mut String::new()).unwrap() > 0);
        })
    };
    let costs = records.map(measure_request).collect();
    drop(input);
    assert!(child.wait().unwrap().success());
    costs
}

fn single_segments_and_suggestions() {
    let home = create_warm_home();
    measure_growth(1, "sentences in a segment", |size, rows| {
        let record = |first: usize| {
            let side = |side: usize| {
                (first..first + size)
                    .map(|day| build_news_pair(day)[side].clone())
                    .collect::<Vec<_>>()
                    .join(" ")
            };
            let start = side(1).find("alten").unwrap();
            json!({"source": side(0), "target": side(1), "start": start, "end": start + 5})
        };
        for (name, line) in [
            ("check", "check - --format jsonl"),
            ("suggest", "suggest -"),
        ] {
            let costs =
                measure_responses(&home, &format!("{line} --pair en-de"), (0..4).map(record));
            rows.add(format!("{name} on a pipe: first answer"), costs[0]);
            rows.add(
                format!("{name} on a pipe: later ones"),
                ResourceUsage::percentile(&costs[1..], 50),
            );
        }
    });
}

fn label_and_eval() {
    create_warm_home();
    measure_growth(4, "segments", |size, rows| {
        let home = TempHome::new();
        synthetic::write_corpus(&home, size, 20);
        let label = "label --source dev.src --target dev.mt --post-edit dev.pe --tokenized";
        for (name, line) in [("label", label), ("eval", "eval --gold dev")] {
            rows.add(
                name,
                ResourceUsage::measure_command(build_command_with_model(&home, line)),
            );
        }
    });
}
