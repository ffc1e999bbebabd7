//! Evaluates a model fine-tuned on a user's labels, using held-out segments.

mod report;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use postedit_annotation::{Alignment, Labels};
use postedit_datasets::{Example, ExampleSource};
use postedit_pipeline::Scorer;
use postedit_qe::{GapLink, Link};
use postedit_text::{Sentence, SentencePair};

pub use self::report::AdaptationReport;
use super::calibrate::CalibrationSet;
use super::{ScoredSegment, fingerprint, score_pairs};

/// Target number of aligned examples, which keep the aligner from drifting while the encoder is
/// fine-tuned.
const ALIGNED_EXAMPLE_COUNT: usize = 192;
/// Minimum number of correct translations to estimate the false positive rate.
const MIN_CORRECT_SEGMENTS: usize = 50;

/// Splits `samples` into `(training, held_out)`, holding out `percent` of the distinct sources. The
/// split is by a hash of `seed` and the source, so it does not depend on file order.
pub fn split_held_out<T>(
    samples: Vec<T>,
    pair: impl Fn(&T) -> &SentencePair,
    percent: u8,
    seed: u64,
) -> Result<(Vec<T>, Vec<T>)> {
    let split_key = |sample: &T| {
        let source_text: String = pair(sample).source.words().collect();
        (fingerprint(&(seed, &source_text)), source_text)
    };
    let keys: BTreeSet<_> = samples.iter().map(split_key).collect();
    ensure!(
        keys.len() > 1,
        "adapting needs at least two segments with different sources, but found {}; a few hundred \
         are recommended",
        keys.len()
    );
    let count = (keys.len() * usize::from(percent)).div_ceil(100);
    let held_out: BTreeSet<_> = keys.into_iter().take(count).collect();
    Ok(samples
        .into_iter()
        .partition(|sample| !held_out.contains(&split_key(sample))))
}

/// Pseudo-labels unaligned `examples` with `model`'s links, until `ALIGNED_EXAMPLE_COUNT` are
/// aligned.
pub fn add_pseudo_alignments(examples: &mut [Example], model: &mut Scorer) -> Result<()> {
    let aligned_count = examples.iter().filter(|it| it.alignment.is_some()).count();
    let unaligned = examples.iter_mut().filter(|it| it.alignment.is_none());
    let unaligned: Vec<_> = unaligned
        .take(ALIGNED_EXAMPLE_COUNT.saturating_sub(aligned_count))
        .collect();
    let scored = score_pairs(model, unaligned.iter().map(|it| it.pair.clone()).collect())?;
    for (example, ScoredSegment { scores, .. }) in unaligned.into_iter().zip(scored) {
        let bad = &example.tags;
        let is_missing = |link: &GapLink| bad.source[link.source.0] && bad.gaps[link.gap.0];
        example.alignment = scores.map(|scores| Alignment {
            links: scores
                .links
                .into_iter()
                .filter(Link::is_above_threshold)
                .collect(),
            gap_links: scores.gap_links.into_iter().filter(is_missing).collect(),
        });
    }
    Ok(())
}

#[derive(Default)]
pub struct HeldOutSet {
    pairs: Vec<SentencePair>,
    gold: Vec<Labels>,
    /// The sources with their post-edits.
    correct: Vec<SentencePair>,
}

impl HeldOutSet {
    /// Each example comes with its post-edit, if it has one.
    pub fn new(samples: impl IntoIterator<Item = (Example, Option<Sentence>)>) -> Result<Self> {
        let mut held_out = Self::default();
        for (mut example, post_edit) in samples {
            // Derived links are the base model's own predictions, not gold labels.
            (example.alignment).take_if(|_| example.origin != ExampleSource::Annotated);
            held_out.gold.push(Labels::from(&example));
            held_out
                .correct
                .extend(post_edit.map(|target| SentencePair {
                    source: example.pair.source.clone(),
                    target,
                }));
            held_out.pairs.push(example.pair);
        }
        let tags = held_out
            .gold
            .iter()
            .flat_map(|it| it.target.iter().flatten());
        ensure!(
            BTreeSet::from_iter(tags).len() == 2,
            "the {} held-out segments need both OK and BAD target words to evaluate a model: \
             give more segments, or raise --hold-out",
            held_out.pairs.len()
        );
        if held_out.correct.len() < MIN_CORRECT_SEGMENTS {
            held_out.correct.clear();
        }
        Ok(held_out)
    }

    pub fn score(&self, model: &mut Scorer) -> Result<CalibrationSet> {
        CalibrationSet::score(model, &self.pairs, &self.gold, &self.correct)
    }
}
