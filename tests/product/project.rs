//! An annotation project from start to end, with the real binary, terminal and model.
#![cfg(feature = "embedded-model")]

use std::fs;

use serde_json::{Value, json};

use crate::home::{TempHome, build_command_with_model};
use crate::label_files::read_records;
use crate::pty::Pty;

const SAVE: &str = "\x13";
const QUIT: &str = "\x11";
const CONFIRM: &str = "\x0e";

/// All are correct, so no pre-trained model predicts this client's rule: "Fahrzeuge", never
/// "Autos".
const SEGMENTS: [[&str; 2]; 8] = [
    ["Cars need fuel.", "Autos brauchen Treibstoff."],
    ["Cars block the street.", "Autos blockieren die Straße."],
    ["Cars get cheaper.", "Autos werden günstiger."],
    ["Cars rust in winter.", "Autos rosten im Winter."],
    ["Cars make noise.", "Autos machen Krach."],
    ["Cars wait outside.", "Autos warten draußen."],
    ["Cars last for years.", "Autos halten jahrelang."],
    ["Cars have four wheels.", "Autos haben vier Räder."],
];

fn create_home_with_job(name: &str, segments: &[[&str; 2]]) -> TempHome {
    let home = TempHome::new();
    write_segments(&home, name, segments);
    home
}

fn write_segments(home: &TempHome, name: &str, segments: &[[&str; 2]]) {
    let line =
        |[source, target]: &[&str; 2]| format!("{}\n", json!({"source": source, "target": target}));
    home.write_file(name, segments.iter().map(line).collect::<String>());
}

/// Uses f32, so that results do not depend on the CPU's instruction set, and one thread, since
/// libtorch's thread pool slows sharply when other tests occupy its cores.
fn spawn_with_model(home: &TempHome, line: &str) -> Pty {
    Pty::spawn(
        build_command_with_model(home, &format!("{line} --precision f32"))
            .env("OMP_NUM_THREADS", "1"),
    )
}

#[track_caller]
fn export_and_quit(pty: &mut Pty) {
    pty.send(SAVE).wait_for("Exported to").send(QUIT);
    assert!(pty.wait_for_exit().success());
}

#[test]
fn model_adapted_on_adjudicated_labels_learns_client_terminology() {
    let home = create_home_with_job("job.jsonl", &SEGMENTS);
    let batch = "batch job.jsonl --pair en-de --annotators ana,ben --overlap 25 --out b";
    assert!(spawn_with_model(&home, batch).wait_for_exit().success());

    // Each annotator tags the first word and confirms; Ben misses it in the first shared segment.
    for (name, first) in [("ana", "r\r"), ("ben", "\r")] {
        let count = read_records(&home, &format!("b/{name}.jsonl")).len();
        let annotate = format!("annotate b/{name}.jsonl --annotator {name} --out {name}.jsonl");
        let mut pty = spawn_with_model(&home, &annotate);
        pty.wait_for(&format!("0/{count} done")).send(first);
        pty.send(&"r\r".repeat(count - 1));
        export_and_quit(pty.wait_for(&format!("{count}/{count} done")));
    }

    let report = home.run_expecting_success("agree ana.jsonl ben.jsonl --format json");
    let report: Value = serde_json::from_str(&report).unwrap();
    let ana_confusion_row = &report["confusion"]["target"]["REP"];
    assert_eq!(
        (&report["segments"], &ana_confusion_row["OK"]),
        (&json!(2), &json!(1))
    );
    assert!((0.1..0.9).contains(&report["target_kappa"].as_f64().unwrap()));

    let adjudicate = "adjudicate ana.jsonl ben.jsonl --annotator lead --out merged.jsonl";
    let mut pty = Pty::spawn(&home.command(adjudicate));
    export_and_quit(
        pty.wait_for("0/1 settled")
            .send("1")
            .wait_for("1/1 settled"),
    );
    home.run_expecting_success("convert merged.jsonl --strict --out release/job");
    let tags = fs::read_to_string(home.path().join("release/job.refined_tags")).unwrap();
    let flagged = tags.lines().filter(|line| line.starts_with("OK REP OK"));
    assert_eq!(flagged.count(), SEGMENTS.len());

    let adapt = "adapt merged.jsonl --name house --hold-out 50 --passes 16 --learning-rate 1e-3";
    let mut pty = spawn_with_model(&home, adapt);
    pty.wait_for("recalibrated").wait_for("--model house");
    assert!(pty.wait_for_exit().success());

    write_segments(
        &home,
        "next.jsonl",
        &[["Cars are fast.", "Autos sind schnell."]],
    );
    let mut pty = spawn_with_model(&home, "check next.jsonl --pair en-de --format wmt");
    assert!(
        pty.wait_for("OK OK OK OK OK OK OK OK OK")
            .wait_for_exit()
            .success()
    );
    let mut pty = spawn_with_model(&home, "next.jsonl --model house");
    pty.wait_for("REP replace").wait_for("for Cars");
    assert!(pty.send(QUIT).wait_for_exit().success());
}

#[test]
fn adapt_trains_on_confirmed_post_edits_and_discards_unimproved_model() {
    let home = create_home_with_job("job.jsonl", &SEGMENTS[..3]);
    let adapt = "adapt job.jsonl --name house --passes 1 --learning-rate 1e-12";
    assert!(
        home.run_expecting_failure(adapt, 1)
            .contains("none of its segments was confirmed")
    );

    let mut pty = Pty::spawn(&home.command("job.jsonl --no-model"));
    pty.wait_for("F1 help");
    pty.send(&format!("Elektro-{CONFIRM}").repeat(2));
    pty.send(SAVE).wait_for("Saved");
    assert!(pty.send(QUIT).wait_for_exit().success());

    let mut pty = spawn_with_model(&home, adapt);
    pty.wait_for("Trained on 1 of 2 segments")
        .wait_for("was not installed");
    assert_eq!(pty.wait_for_exit().exit_code(), 1);
    assert_eq!(
        fs::read_dir(home.data_directory().join("models"))
            .unwrap()
            .count(),
        0
    );
}
