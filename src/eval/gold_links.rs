//! Gold word alignments in TSV: source, target, and zero-based links.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use postedit_annotation::metrics::{LinkCounts, LinkSet, collect_links};
use postedit_annotation::wmt::parse_links;
use postedit_formats::LineReader;
use postedit_text::{SentencePair, Tokenization};
use serde::Serialize;

use super::compare::LINK_METRICS;
use super::{MetricReport, ScoredSegment};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct GoldLinks {
    pub pair: SentencePair,
    /// Written `i-j`.
    sure: LinkSet,
    /// Written `ipj`.
    possible: LinkSet,
}

impl GoldLinks {
    /// Published files have occasional out-of-range links, which count as false negatives. Fails if
    /// over 5% of the lines have one, which indicates one-based indices or swapped columns.
    pub fn read(path: &Path) -> Result<Vec<Self>> {
        let (mut alignments, mut out_of_range_lines) = (Vec::new(), Vec::new());
        for (line, line_number) in LineReader::open(path)?.zip(1..) {
            let line = line?;
            if line.trim().is_empty() {
                continue;
            }
            let gold = Self::parse(&line)
                .with_context(|| format!("{}, line {line_number}", path.display()))?;
            let (source_count, target_count) = (gold.pair.source.len(), gold.pair.target.len());
            if gold
                .sure
                .union(&gold.possible)
                .any(|link| link.0 >= source_count || link.1 >= target_count)
            {
                out_of_range_lines.push(line_number);
            }
            alignments.push(gold);
        }
        ensure!(
            out_of_range_lines.len() * 20 <= alignments.len(),
            "{}, line {}: a link points past the end of its sentence, as on {} of {} lines; indices count from 0",
            path.display(),
            out_of_range_lines[0],
            out_of_range_lines.len(),
            alignments.len(),
        );
        Ok(alignments)
    }

    fn parse(line: &str) -> Result<Self> {
        let columns: Vec<&str> = line.split('\t').collect();
        let [source, target, links, ..] = columns[..] else {
            bail!(
                "expected 3 tab-separated columns (source, target, links), but found {}",
                columns.len()
            );
        };
        ensure!(
            !source.trim().is_empty() && !target.trim().is_empty(),
            "the source or target column is empty; the file must have no title or header"
        );
        let parse_link_set = |separator, is_possible| -> Result<LinkSet> {
            let links = links
                .split_whitespace()
                .filter(|link| link.contains('p') == is_possible);
            Ok(LinkSet::from_iter(parse_links(
                links,
                separator,
                usize::MAX,
                usize::MAX,
            )?))
        };
        Ok(Self {
            pair: SentencePair::new(source, target, Tokenization::Whitespace),
            sure: parse_link_set('-', false)?,
            possible: parse_link_set('p', true)?,
        })
    }

    pub fn swap_sides(&mut self) {
        std::mem::swap(&mut self.pair.source, &mut self.pair.target);
        for links in [&mut self.sure, &mut self.possible] {
            *links = links
                .iter()
                .map(|&(source, target)| (target, source))
                .collect();
        }
    }

    pub fn measure(report: &mut MetricReport, gold: &[Self], segments: &[ScoredSegment]) {
        let count = |(gold, segment): (&Self, &ScoredSegment)| {
            let predicted = collect_links(&segment.scores.as_ref()?.links);
            Some(LinkCounts::new(&gold.sure, &gold.possible, &predicted))
        };
        let counts: Vec<_> = gold.iter().zip(segments).filter_map(count).collect();
        report.add_metrics("link", &counts, &LINK_METRICS);
    }
}
