//! Readers for line-parallel files.

use std::path::Path;

use anyhow::{Result, ensure};

use super::LineReader;

pub fn read_lines(path: &Path) -> Result<Vec<String>> {
    LineReader::open(path)?.collect()
}

/// Removes the trailing blank lines that text editors leave, but keeps `expected_count` lines.
pub fn trim_trailing_blank_lines(lines: &mut Vec<String>, expected_count: usize) {
    let last = lines.iter().rposition(|line| !line.trim().is_empty());
    lines.truncate(last.map_or(0, |last| last + 1).max(expected_count));
}

/// Reads `path`, which must have exactly `segment_count` lines.
pub fn read_segment_lines(path: &Path, segment_count: usize) -> Result<Vec<String>> {
    let mut lines = read_lines(path)?;
    trim_trailing_blank_lines(&mut lines, segment_count);
    ensure!(
        lines.len() == segment_count,
        "{} has {} lines, but there are {segment_count} segments; it needs a line for each",
        path.display(),
        lines.len()
    );
    Ok(lines)
}

/// Reads `paths`, which must have equal line counts, into one row per line.
pub fn read_parallel_lines<const N: usize>(paths: [&Path; N]) -> Result<Vec<[String; N]>> {
    let mut files = paths
        .into_iter()
        .map(read_lines)
        .collect::<Result<Vec<_>>>()?;
    let counts: Vec<usize> = files.iter().map(Vec::len).collect();
    let (shortest, row_count) = (0..N)
        .map(|file| (file, counts[file]))
        .min_by_key(|file| file.1)
        .unwrap_or_default();
    for (file, lines) in files.iter_mut().enumerate() {
        trim_trailing_blank_lines(lines, row_count);
        ensure!(
            lines.len() == row_count,
            "{} has {} lines but {} has {row_count}; line-parallel files must be equally long",
            paths[file].display(),
            counts[file],
            paths[shortest].display(),
        );
    }
    let row = |line: usize| std::array::from_fn(|file| std::mem::take(&mut files[file][line]));
    Ok((0..row_count).map(row).collect())
}
