//! Line-parallel text: line n of one file translates line n of another.

use std::path::Path;

use anyhow::{Result, anyhow};

use super::encoding::{Charset, suggest_encoding};
use super::file_format::{
    FileFormat, FileText, InvalidTarget, ParsedDocument, RevisionSet, Splice, substring_range,
};
use super::input::SegmentStream;
use super::lines::reject_cr_line_endings;
use super::{LineReader, Segment};

/// Reads and writes the target file only. [`add_sources`] fills in the segments' sources.
pub(super) struct LineParallelFormat;

impl FileFormat for LineParallelFormat {
    fn read(&self, file: &FileText) -> Result<ParsedDocument> {
        reject_cr_line_endings(file.text)?;
        let create_segment = |(line, number): (&str, usize)| {
            Segment::new(number.to_string(), String::new(), line.to_owned())
        };
        Ok(ParsedDocument {
            segments: file.text.lines().zip(1..).map(create_segment).collect(),
            ..ParsedDocument::default()
        })
    }

    fn check_target(
        &self,
        file: &FileText,
        segment: &Segment,
        target: &str,
    ) -> Result<(), InvalidTarget> {
        let has_new_carriage_return = target.contains('\r') && !segment.target.contains('\r');
        if target.contains('\n') || target.ends_with('\r') || has_new_carriage_return {
            return Err(InvalidTarget::LineBreak);
        }
        file.check_characters(target)
    }

    fn build_splices(&self, file: &FileText, changes: &RevisionSet) -> Result<Vec<Splice>> {
        let build_splice = |(index, line)| {
            let (range, target) = (
                substring_range(file.text, line),
                changes.changed_target(index)?,
            );
            // Without a line ending, an empty last line would not be read back.
            let is_empty_last_line = target.is_empty() && range.end == file.text.len();
            let text = if is_empty_last_line {
                file.line_ending
            } else {
                target
            };
            Some(Splice::new(range, text))
        };
        Ok(file
            .text
            .lines()
            .enumerate()
            .filter_map(build_splice)
            .collect())
    }
}

pub(super) fn add_sources(
    segments: &mut [Segment],
    source: &Path,
    target: &Path,
    encoding: Option<&Charset>,
) -> Result<()> {
    let mut count = 0;
    for line in LineReader::open(source)?.with_encoding(encoding) {
        let line = line.map_err(suggest_encoding)?;
        if let Some(segment) = segments.get_mut(count) {
            segment.source = line;
        }
        count += 1;
    }
    check_line_counts([source, target], [count, segments.len()])
}

pub(super) fn stream_segments(source: &Path, target: &Path) -> Result<SegmentStream> {
    // A pipe can be read only once, so its length is known only at its end.
    if source.is_file() && target.is_file() {
        let counts = [
            count_lines(LineReader::open(source)?)?,
            count_lines(LineReader::open(target)?)?,
        ];
        check_line_counts([source, target], counts)?;
    }
    let (mut sources, mut targets) = (LineReader::open(source)?, LineReader::open(target)?);
    let (source, target) = (source.to_owned(), target.to_owned());
    let mut segment_count = 0;
    let mut read_next_segment =
        move || match (sources.next().transpose()?, targets.next().transpose()?) {
            (Some(source), Some(target)) => {
                segment_count += 1;
                Ok(Some(Segment::new(
                    segment_count.to_string(),
                    source,
                    target,
                )))
            }
            (source_line, target_line) => {
                let counts = [
                    segment_count + source_line.iter().len() + count_lines(&mut sources)?,
                    segment_count + target_line.iter().len() + count_lines(&mut targets)?,
                ];
                check_line_counts([&source, &target], counts).map(|()| None)
            }
        };
    Ok(Box::new(std::iter::from_fn(move || {
        read_next_segment().transpose()
    })))
}

fn count_lines(mut lines: impl Iterator<Item = Result<String>>) -> Result<usize> {
    lines.try_fold(0, |count, line| line.map(|_| count + 1))
}

fn check_line_counts(
    [source, target]: [&Path; 2],
    [source_count, target_count]: [usize; 2],
) -> Result<()> {
    if source_count == target_count {
        return Ok(());
    }
    let format_line_count = |count| format!("{count} line{}", if count == 1 { "" } else { "s" });
    Err(anyhow!(
        "{} has {} but {} has {}; line-parallel files must be equally long",
        source.display(),
        format_line_count(source_count),
        target.display(),
        format_line_count(target_count),
    ))
}
