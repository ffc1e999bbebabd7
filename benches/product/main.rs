//! The benchmarks that `scripts/bench` runs. They drive the binary as a user would, on an input and
//! on one ten times as large. They read `/proc`, so they run only on Linux.

mod commands;
mod editor;
mod growth;
#[expect(dead_code, reason = "the product tests use the rest")]
#[path = "../../tests/product/home.rs"]
mod home;
mod models;
#[expect(dead_code, reason = "the product tests use the rest")]
#[path = "../../tests/product/pty.rs"]
mod pty;
mod report;
mod resource_usage;
mod synthetic;

use std::{env, panic};

use anyhow::{Result, ensure};

/// A name, and a function that panics if the benchmark fails.
type Benchmark = (&'static str, fn());

const GROUPS: [(&str, &[Benchmark]); 4] = [
    ("commands", commands::BENCHMARKS),
    ("editor", editor::BENCHMARKS),
    ("growth", growth::BENCHMARKS),
    ("models", models::BENCHMARKS),
];

/// Runs the benchmarks whose `GROUP::NAME` starts with any argument, or all if there is none.
/// `--list` prints their names instead.
fn main() -> Result<()> {
    let (flags, prefixes): (Vec<_>, Vec<_>) = env::args()
        .skip(1)
        .partition(|argument| argument.starts_with('-'));
    let has_flag = |name| flags.iter().any(|flag| flag == name);
    // `cargo test --all-targets` runs this target too, but without `--bench`.
    if !has_flag("--bench") {
        return Ok(());
    }
    let benchmarks = select_benchmarks(&prefixes);
    ensure!(
        !benchmarks.is_empty(),
        "no benchmark name starts with any of {prefixes:?}; --list shows all names"
    );
    if has_flag("--list") {
        benchmarks.iter().for_each(|(name, _)| println!("{name}"));
        return Ok(());
    }
    ensure!(
        cfg!(target_os = "linux"),
        "the benchmarks run only on Linux"
    );
    let mut failed_names = Vec::new();
    for (name, run) in benchmarks {
        println!("\n{name}");
        if panic::catch_unwind(run).is_err() {
            failed_names.push(name);
        }
    }
    ensure!(
        failed_names.is_empty(),
        "failed: {}",
        failed_names.join(", ")
    );
    Ok(())
}

fn select_benchmarks(prefixes: &[String]) -> Vec<(String, fn())> {
    let benchmarks = GROUPS.into_iter().flat_map(|(group, benchmarks)| {
        (benchmarks.iter()).map(move |&(name, run)| (format!("{group}::{name}"), run))
    });
    let is_selected =
        |name: &str| prefixes.is_empty() || prefixes.iter().any(|prefix| name.starts_with(prefix));
    benchmarks.filter(|(name, _)| is_selected(name)).collect()
}
