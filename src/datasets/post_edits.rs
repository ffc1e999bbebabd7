//! Labels post-edited segments, with a model's alignment if there is one.

use anyhow::{Result, ensure};
use postedit_pipeline::{ScoreResult, Scorer};
use postedit_qe::Link;
use postedit_text::{Sentence, SentencePair};

use crate::{Example, derive_example};

pub struct PostEditedSegment {
    pub pair: SentencePair,
    pub post_edit: Sentence,
}

/// `scorer` aligns each source with its post-edit and with its MT. If it is `None`, the examples
/// have no links.
pub fn derive_examples(
    segments: &[PostEditedSegment],
    scorer: Option<&mut Scorer>,
) -> Result<Vec<Example>> {
    let build_alignment_inputs = |PostEditedSegment { pair, post_edit }: &PostEditedSegment| {
        let post_edit_pair = SentencePair {
            source: pair.source.clone(),
            target: post_edit.clone(),
        };
        [post_edit_pair, pair.clone()]
    };
    let links: Vec<Vec<Link>> = match scorer {
        Some(scorer) => {
            let pairs: Vec<_> = segments.iter().flat_map(build_alignment_inputs).collect();
            let results = scorer.score(&pairs)?;
            results
                .into_iter()
                .map(extract_links)
                .collect::<Result<_>>()?
        }
        None => vec![Vec::new(); 2 * segments.len()],
    };
    let derive = |(segment, links): (&PostEditedSegment, &[Vec<Link>])| {
        derive_example(&segment.pair, &segment.post_edit, &links[0], &links[1])
    };
    Ok(segments.iter().zip(links.chunks(2)).map(derive).collect())
}

/// A skipped pair has no links.
fn extract_links(result: ScoreResult) -> Result<Vec<Link>> {
    let scores = result.unwrap_or_default();
    ensure!(
        !scores.lacks_links,
        "this model has no links, and labels need them: choose another --model"
    );
    Ok(scores
        .links
        .into_iter()
        .filter(Link::is_above_threshold)
        .collect())
}
