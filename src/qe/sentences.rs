//! Joins the scores of a segment's sentences.

use postedit_text::AlignedSentences;

use super::{Scores, Sides};

/// One separately scored part of a segment.
#[derive(Clone, Debug, PartialEq)]
pub struct ScoredSentence {
    pub words: AlignedSentences,
    pub hter: f32,
}

impl Sides<f32> {
    /// The gap between two sentences gets the higher of its two values.
    fn append(&mut self, next: &Self) {
        self.source.extend(&next.source);
        self.target.extend(&next.target);
        let shared_gap = self.gaps.pop().unwrap_or(0.0).max(next.gaps[0]);
        self.gaps.push(shared_gap);
        self.gaps.extend(&next.gaps[1..]);
    }
}

impl Scores {
    /// Appends the decoded scores of the segment's next sentence, from the same model.
    pub fn append_sentence(&mut self, next: Self) {
        if self.sentences.is_empty() {
            self.sentences.push(self.find_sentence(0));
        }
        let (probabilities, next_probabilities) = (
            &self.error_probabilities.focused,
            &next.error_probabilities.focused,
        );
        let (source_offset, target_offset) =
            (probabilities.source.len(), probabilities.target.len());
        let words = AlignedSentences {
            source: source_offset..source_offset + next_probabilities.source.len(),
            target: target_offset..target_offset + next_probabilities.target.len(),
        };
        self.hter += (next.hter - self.hter) * words.target.len() as f32 / words.target.end as f32;
        self.sentences.push(ScoredSentence {
            words,
            hter: next.hter,
        });

        self.error_probabilities
            .focused
            .append(&next.error_probabilities.focused);
        self.error_probabilities
            .thorough
            .append(&next.error_probabilities.thorough);
        for (sides, next_sides) in [
            (&mut self.major_probabilities, &next.major_probabilities),
            (
                &mut self.unclassified_probabilities,
                &next.unclassified_probabilities,
            ),
        ] {
            if let (Some(sides), Some(next_sides)) = (sides, next_sides) {
                sides.append(next_sides);
            }
        }
        if let Some(deletion_probabilities) = &mut self.deletion_probabilities {
            deletion_probabilities.extend(next.deletion_probabilities.into_iter().flatten());
        }
        self.links.extend(next.links.into_iter().map(|mut link| {
            link.source.0 += source_offset;
            link.target.0 += target_offset;
            link
        }));
        self.gap_links
            .extend(next.gap_links.into_iter().map(|mut link| {
                link.source.0 += source_offset;
                link.gap.0 += target_offset;
                link
            }));
    }

    /// The sentence that contains target word `target_index`, or the last if none does. A segment
    /// that was not split is one sentence.
    pub(crate) fn find_sentence(&self, target_index: usize) -> ScoredSentence {
        let starts_at_or_before =
            |sentence: &ScoredSentence| sentence.words.target.start <= target_index;
        match self.sentences.partition_point(starts_at_or_before) {
            0 => ScoredSentence {
                words: AlignedSentences {
                    source: 0..self.error_probabilities.focused.source.len(),
                    target: 0..self.error_probabilities.focused.target.len(),
                },
                hter: self.hter,
            },
            count => self.sentences[count - 1].clone(),
        }
    }
}
