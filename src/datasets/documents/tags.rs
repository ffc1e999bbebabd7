//! Converts document annotations to OK/BAD tags for training, as in Kepler et al.

use postedit_qe::mqm::{CharSpan, ErrorAnnotation, compute_closed_form_mqm};
use postedit_qe::{BinaryTags, SkipReason};
use postedit_text::{Gap, SentencePair, Span, Tokenization};

use super::AnnotatedDocument;
use crate::{Example, ExampleSource};

impl AnnotatedDocument {
    /// Groups annotations by segment. A multi-segment annotation belongs to its first span's
    /// segment.
    pub fn annotations_by_segment(&self) -> Vec<Vec<&ErrorAnnotation>> {
        let mut by_segment = vec![Vec::new(); self.text.segments.len()];
        for annotation in &self.annotations {
            by_segment[annotation.spans[0].segment_index].push(annotation);
        }
        by_segment
    }

    /// One example per assessable segment, with `hter = 1 - sentence MQM / 100`.
    pub fn examples(&self) -> impl Iterator<Item = Example> {
        let mut spans = vec![Vec::new(); self.text.segments.len()];
        for span in self
            .annotations
            .iter()
            .flat_map(|annotation| &annotation.spans)
        {
            spans[span.segment_index].push(*span);
        }
        let segment_errors = spans.into_iter().zip(self.annotations_by_segment());
        let segments = self.text.segments.iter().zip(segment_errors);
        let examples = segments.map(|([source, target], (spans, annotations))| {
            let pair = SentencePair::new(source, target, Tokenization::Raw);
            Example {
                origin: ExampleSource::Mqm,
                tags: spans_to_tags(&pair, &spans),
                hter: Some(
                    1.0 - compute_closed_form_mqm(annotations, pair.target.len()) as f32 / 100.0,
                ),
                pair,
                alignment: None,
                major: None,
                deletable: None,
            }
        });
        examples.filter(|example| SkipReason::from_pair(&example.pair).is_none())
    }
}

/// A word is BAD if it has an annotated character, and a gap if a span lies wholly within it.
fn spans_to_tags(
    SentencePair { source, target }: &SentencePair,
    char_spans: &[CharSpan],
) -> BinaryTags {
    let byte_offsets = target.text().char_indices().map(|(byte, _)| byte);
    let byte_offsets: Vec<_> = byte_offsets.chain([target.text().len()]).collect();
    let span = |char_span: &CharSpan| {
        Span::new(
            byte_offsets[char_span.start],
            byte_offsets[char_span.start + char_span.length],
        )
    };
    let spans: Vec<_> = char_spans.iter().map(span).collect();
    let overlaps_span = |word: &Span| spans.iter().any(|span| span.overlaps(*word));
    let contains_span = |gap: Span| spans.iter().any(|span| gap.cover(*span) == gap);
    BinaryTags {
        source: vec![false; source.len()],
        target: target.spans().iter().map(overlaps_span).collect(),
        gaps: (0..=target.len())
            .map(|gap| contains_span(target.gap_span(Gap(gap))))
            .collect(),
    }
}
