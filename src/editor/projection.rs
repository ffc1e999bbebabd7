//! Projects a segment's edits and alignment links from the scored text onto the working text.

use std::sync::Arc;

use postedit_formats::Segment;
use postedit_pipeline::ScoredPair;
use postedit_pipeline::suggestions::CorrectionIndex;
use postedit_qe::{Assessment, Dismissal, Edit, Link, Scores, Sensitivity, Thresholds};
use postedit_session::edit_session::SegmentState;
use postedit_text::{Bias, Change, Gap, Language, SentencePair, Span, TargetWord};

use super::caret::find_overlapping;
use super::codes::{create_inline_parser, find_protected_text};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TextSide {
    Source,
    #[default]
    Target,
}

/// An edit's probability, bucketed for display.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ConfidenceLevel {
    Low,
    Medium,
    High,
}

impl ConfidenceLevel {
    pub(super) fn from_probability(p: f32) -> Self {
        match p {
            0.7.. => Self::High,
            0.35.. => Self::Medium,
            _ => Self::Low,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ProjectedEdit {
    pub edit: Edit,
    pub confidence: ConfidenceLevel,
    /// Such as `R1`.
    pub label: String,
    /// Source spans, with adjacent words merged.
    pub source: Vec<Span>,
    /// Spans of the working text, with adjacent words merged and no inline unit inside. An INS has
    /// one empty span. Only in annotation can there be none, for unlinked source words.
    pub target: Vec<Span>,
    pub dismissal: Dismissal,
}

impl ProjectedEdit {
    pub fn start(&self) -> usize {
        self.target[0].start
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ProjectedWord {
    /// Empty for an insertion point.
    pub span: Span,
    pub edit_index: Option<usize>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ProjectedEdits {
    /// Sorted by target position.
    pub edits: Vec<ProjectedEdit>,
    pub source: Vec<ProjectedWord>,
    /// The scored words that remain in the working text, interleaved with insertion points.
    pub target: Vec<ProjectedWord>,
    /// For each of `target`, the indices into `source` that it is linked to, in order.
    pub links: Vec<Vec<usize>>,
    /// BAD source words that no edit covers, because the model predicts no alignment.
    pub unaligned_source_spans: Vec<Span>,
}

impl ProjectedEdits {
    /// `word_span` returns a target word's span in the working text, or `None` if it was changed.
    pub(super) fn new(
        pair: &SentencePair,
        projected_edits: Vec<ProjectedEdit>,
        links: &[Link],
        word_span: impl Fn(TargetWord) -> Option<Span>,
    ) -> Self {
        let build_word = |&span: &Span| ProjectedWord {
            span,
            edit_index: None,
        };
        let mut source: Vec<ProjectedWord> = pair.source.spans().iter().map(build_word).collect();
        // Gaps and words alternate. Slots without a span in the working text are dropped.
        let mut slots: Vec<(Option<ProjectedWord>, Vec<usize>)> =
            vec![Default::default(); 2 * pair.target.len() + 1];
        for word in 0..pair.target.len() {
            slots[2 * word + 1].0 = word_span(TargetWord(word)).as_ref().map(build_word);
        }
        for link in links {
            slots[2 * link.target.0 + 1].1.push(link.source.0);
        }
        for (index, projected) in projected_edits.iter().enumerate() {
            for word in &projected.edit.source {
                source[word.0].edit_index.get_or_insert(index);
            }
            for word in &projected.edit.target {
                slots[2 * word.0 + 1]
                    .0
                    .iter_mut()
                    .for_each(|word| word.edit_index = Some(index));
            }
            if let Some(Gap(gap)) = projected.edit.gap {
                let insertion_point = ProjectedWord {
                    span: projected.target[0],
                    edit_index: Some(index),
                };
                slots[2 * gap] = (
                    Some(insertion_point),
                    projected.edit.source.iter().map(|word| word.0).collect(),
                );
            }
        }
        let projected_words = slots.into_iter().filter_map(|(word, mut links)| {
            links.sort();
            Some((word?, links))
        });
        let (target, links) = projected_words.unzip();
        Self {
            edits: projected_edits,
            source,
            target,
            links,
            unaligned_source_spans: Vec::new(),
        }
    }

    /// The index of the target word that the caret is in or just after.
    pub fn word_index_at(&self, cursor: usize) -> Option<usize> {
        let next = self
            .target
            .partition_point(|word| word.span.start <= cursor);
        next.checked_sub(1)
            .filter(|&word| cursor <= self.target[word].span.end)
    }

    pub fn source_spans(&self, target: usize) -> impl Iterator<Item = Span> {
        self.links[target]
            .iter()
            .map(|&word| self.source[word].span)
    }
}

/// An analysis of a text, and the changes made to that text since.
#[derive(Clone, Debug)]
pub(super) struct TrackedAnalysis {
    pub analysis: Arc<ScoredPair>,
    pub changes: Vec<Change>,
}

/// The inputs that determine a segment's edits: scores, thresholds and editing state.
#[derive(Clone, Copy)]
pub struct DecodeContext<'a> {
    pub pair: &'a SentencePair,
    pub scores: &'a Scores,
    pub sensitivity: Sensitivity,
    pub thresholds: Thresholds,
    pub(super) changes: &'a [Change],
    pub(super) segment: &'a Segment,
    pub(super) segment_state: &'a SegmentState,
    /// The target language.
    pub(super) language: Option<&'a Language>,
    pub(super) corrections: &'a CorrectionIndex,
}

impl DecodeContext<'_> {
    pub(super) fn with_threshold(self, target: f32) -> Self {
        Self {
            thresholds: self.thresholds.with_target(target),
            ..self
        }
    }

    pub(super) fn decode_edits(&self) -> Vec<ProjectedEdit> {
        self.project_edits(self.assess().edits)
    }

    pub(super) fn decode_projection(&self) -> ProjectedEdits {
        let assessment = self.assess();
        let unaligned_source_spans = assessment.unlinked_bad_source_words();
        let unaligned_source_spans = unaligned_source_spans
            .filter(|_| !self.segment_state.status.is_reviewed)
            .map(|word| self.pair.source.spans()[word.0])
            .collect();
        let projected_edits = self.project_edits(assessment.edits);
        let word_span = |word| self.word_span(word);
        ProjectedEdits {
            unaligned_source_spans,
            ..ProjectedEdits::new(self.pair, projected_edits, &assessment.links, word_span)
        }
    }

    fn assess(&self) -> Assessment {
        let mut assessment =
            Assessment::new(self.pair, self.scores, self.sensitivity, self.thresholds);
        self.corrections.add_recurrence_edits(
            self.pair,
            self.language,
            &assessment.links,
            &mut assessment.edits,
        );
        assessment
    }

    /// Maps `edits` onto the working text. Omits dismissed edits, and edits that cover only typed
    /// words, inline units or protected text. A segment that the user confirmed has none.
    fn project_edits(&self, edits: Vec<Edit>) -> Vec<ProjectedEdit> {
        if self.segment_state.status.is_reviewed {
            return Vec::new();
        }
        let text = &self.segment_state.text;
        let units = create_inline_parser(self.segment).find_units(text);
        let protected_spans = find_protected_text(self.segment, text);
        let is_editable = |span: Span| {
            !self.segment_state.overlaps_typed_span(span)
                && find_overlapping(&units, span, |unit| unit.span).is_empty()
                && find_overlapping(&protected_spans, span, |protected| *protected).is_empty()
        };
        let mut projected_edits = Vec::new();
        for mut edit in edits {
            let dismissal = Dismissal::new(&edit, self.pair);
            edit.target
                .retain(|&word| self.word_span(word).is_some_and(is_editable));
            let words = edit.target.iter().filter_map(|&word| self.word_span(word));
            let insertion_point = edit
                .gap
                .map(|gap| self.gap_insertion_point(gap))
                .filter(|&insertion_point| is_editable(insertion_point));
            let target = merge_adjacent_spans(text, words.chain(insertion_point));
            if target.is_empty() || self.segment_state.status.dismissals.contains(&dismissal) {
                continue;
            }
            let source_words = edit
                .source
                .iter()
                .map(|word| self.pair.source.spans()[word.0]);
            projected_edits.push(ProjectedEdit {
                confidence: ConfidenceLevel::from_probability(edit.p),
                label: format!("{:.1}{}", edit.op, projected_edits.len() + 1),
                source: merge_adjacent_spans(self.pair.source.text(), source_words),
                target,
                dismissal,
                edit,
            });
        }
        projected_edits
    }

    fn word_span(&self, TargetWord(word): TargetWord) -> Option<Span> {
        let scored = self.pair.target.spans()[word];
        self.changes
            .iter()
            .try_fold(scored, |span, change| change.map_span(span))
    }

    /// The insertion point of `gap`: before the next word, or after the last word and before any
    /// trailing tags.
    fn gap_insertion_point(&self, gap: Gap) -> Span {
        let between = self.pair.target.gap_span(gap);
        let scored = if gap.0 == self.pair.target.len() {
            between.start
        } else {
            between.end
        };
        Span::empty_at(self.changes.iter().fold(scored, |offset, change| {
            change.map_position(offset, Bias::After)
        }))
    }
}

/// Merges consecutive `spans` that are separated only by whitespace.
pub(super) fn merge_adjacent_spans(text: &str, spans: impl Iterator<Item = Span>) -> Vec<Span> {
    let mut merged: Vec<Span> = spans.collect();
    merged.dedup_by(|next, previous| {
        let is_adjacent = text
            .get(previous.end..next.start)
            .is_none_or(|between| between.trim().is_empty());
        if is_adjacent {
            *previous = previous.cover(*next);
        }
        is_adjacent
    });
    merged
}
