//! View model of the focused segment: space-separated words, with its labels as projected edits.

use postedit_annotation::{
    Annotation, AnnotationItem, Contradiction, Dispute, Submission, TokenPosition,
};
use postedit_qe::{Dismissal, Edit};
use postedit_text::{Gap, Sentence, SentencePair, SourceWord, Span};

use crate::projection::merge_adjacent_spans;
use crate::{ConfidenceLevel, ProjectedEdit, ProjectedEdits, TextSide};

#[derive(Default)]
pub struct SegmentView {
    /// Each gap is rendered as a space, so that word boundaries are visible in any script.
    pub pair: SentencePair,
    /// Blank if the segment has none.
    pub labels: Annotation,
    pub projection: ProjectedEdits,
    pub contradictions: Vec<Contradiction>,
    pub disputes: Vec<Dispute>,
}

impl SegmentView {
    pub(super) fn new(
        item: &AnnotationItem,
        submissions: &[Submission],
        cursor: TokenPosition,
    ) -> Self {
        let labels = (item.annotation.clone()).unwrap_or_else(|| Annotation::blank(&item.pair));
        let first_gap = TokenPosition::Gap(Gap(0));
        let shows_first_gap = cursor == first_gap || labels.tag(first_gap).is_some();
        let pair = SentencePair {
            source: Sentence::from_words(item.pair.source.words()),
            target: Sentence::from_words(item.pair.target.words())
                .with_padding(if shows_first_gap { " " } else { "" }, " "),
        };
        let (projected_edits, links) = (project_labels(&pair, &labels), labels.to_links());
        Self {
            projection: ProjectedEdits::new(&pair, projected_edits, &links, |word| {
                Some(pair.target.spans()[word.0])
            }),
            contradictions: labels.find_contradictions(),
            disputes: Dispute::find_all(submissions),
            pair,
            labels,
        }
    }

    /// The byte span of `position`. For a gap, its space, or its empty insertion point if INS.
    pub fn span_of(&self, position: TokenPosition) -> Span {
        match position {
            TokenPosition::Source(word) => self.pair.source.spans()[word.0],
            TokenPosition::Target(word) => self.pair.target.spans()[word.0],
            TokenPosition::Gap(gap) if self.labels.tag(position).is_some() => {
                insertion_point(&self.pair, gap)
            }
            TokenPosition::Gap(gap) => self.pair.target.gap_span(gap),
        }
    }

    pub(super) fn position_at_offset(
        &self,
        side: TextSide,
        offset: usize,
    ) -> Option<TokenPosition> {
        let count_started_words = |sentence: &Sentence| {
            sentence
                .spans()
                .partition_point(|word| word.start <= offset)
        };
        if side == TextSide::Source {
            return Some(TokenPosition::Source(SourceWord(
                count_started_words(&self.pair.source).checked_sub(1)?,
            )));
        }
        let started_count = count_started_words(&self.pair.target);
        let is_in_word =
            started_count > 0 && self.pair.target.spans()[started_count - 1].contains(offset);
        Some(TokenPosition::from_interleaved_index(
            2 * started_count - usize::from(is_in_word),
        ))
    }

    pub fn edit_positions(&self, edit_index: usize) -> Vec<TokenPosition> {
        self.labels
            .list_edit_positions(&self.projection.edits[edit_index].edit)
    }

    pub fn edit_index_at(&self, position: TokenPosition) -> Option<usize> {
        (0..self.projection.edits.len())
            .find(|&edit_index| self.edit_positions(edit_index).contains(&position))
    }
}

fn insertion_point(pair: &SentencePair, gap: Gap) -> Span {
    Span::empty_at(pair.target.gap_span(gap).end)
}

/// The edits in `labels`. Human-reviewed ones get the highest confidence level, and the others that
/// of the model's probability.
pub fn project_labels(pair: &SentencePair, labels: &Annotation) -> Vec<ProjectedEdit> {
    let project_edit = |(edit, number): (Edit, usize)| {
        let source = edit.source.iter().map(|word| pair.source.spans()[word.0]);
        let target = edit.target.iter().map(|word| pair.target.spans()[word.0]);
        ProjectedEdit {
            confidence: ConfidenceLevel::from_probability(edit.p),
            label: format!("{:.1}{number}", edit.op),
            source: merge_adjacent_spans(pair.source.text(), source),
            target: merge_adjacent_spans(
                pair.target.text(),
                target.chain(edit.gap.map(|gap| insertion_point(pair, gap))),
            ),
            dismissal: Dismissal::new(&edit, pair),
            edit,
        }
    };
    labels
        .edits()
        .into_iter()
        .zip(1..)
        .map(project_edit)
        .collect()
}
