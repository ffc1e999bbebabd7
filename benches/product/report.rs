//! Measures a benchmark at two input sizes, and prints the table of both.

use std::env;

use crate::resource_usage::ResourceUsage;

/// Maximum cost ratio for a tenfold input: 10, plus a tolerance.
pub const MAX_GROWTH_RATIO: f64 = 15.0;

#[derive(Default)]
pub struct Measurements(Vec<(String, ResourceUsage)>);

impl Measurements {
    pub fn add(&mut self, name: impl Into<String>, cost: ResourceUsage) {
        self.0.push((name.into(), cost));
    }
}

/// The segment count of the small input.
pub fn get_base_segment_count() -> usize {
    env::var("POSTEDIT_BENCH_SEGMENTS").map_or(10_000, |count| count.parse().unwrap())
}

/// Runs `measure` at sizes `small` and `10 * small`, and prints both results. Returns the names of
/// the rows whose CPU time or peak memory ratio exceeds [`MAX_GROWTH_RATIO`].
pub fn measure_growth(
    small: usize,
    unit: &str,
    measure: impl Fn(usize, &mut Measurements),
) -> Vec<String> {
    let mut superlinear_rows = Vec::new();
    let [before, after] = [small, 10 * small].map(|size| {
        let mut rows = Measurements::default();
        measure(size, &mut rows);
        rows.0
    });
    let sizes = format!("{small} and {} {unit}", 10 * small);
    println!(
        "\n{sizes:44}{:>20}{:>20}{:>9}{:>16}",
        "wall ms", "CPU ms", "growth", "peak MB"
    );
    for ((name, small), (_, large)) in before.iter().zip(&after) {
        let [wall, cpu] = [[small.wall, large.wall], [small.cpu, large.cpu]]
            .map(|times| times.map(|time| 1e3 * time.as_secs_f64()));
        let growth = cpu[1] / cpu[0];
        let memory_growth = large.peak_kb as f64 / small.peak_kb as f64;
        let is_superlinear = [growth, memory_growth]
            .iter()
            .any(|ratio| ratio.is_finite() && *ratio > MAX_GROWTH_RATIO);
        superlinear_rows.extend(is_superlinear.then(|| name.clone()));
        println!(
            "  {name:42}{:10.1}{:10.1}{:10.1}{:10.1}{:>8}{}{:8}{:8}",
            wall[0],
            wall[1],
            cpu[0],
            cpu[1],
            if growth.is_finite() {
                format!("{growth:.1}")
            } else {
                "-".into()
            },
            if is_superlinear { '!' } else { ' ' },
            small.peak_kb / 1024,
            large.peak_kb / 1024,
        );
    }
    superlinear_rows
}
