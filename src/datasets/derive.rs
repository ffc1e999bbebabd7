//! Derives labels from a post-edit, which TER aligns to the MT and a word aligner to the source.

use std::collections::BTreeMap;

use postedit_qe::{BinaryTags, Link};
use postedit_text::ter::{EditStep, Ter};
use postedit_text::{Sentence, SentencePair};
use unicode_normalization::UnicodeNormalization;

use super::example::{group_sources_by_target, is_punctuation, share_stem};
use super::{Alignment, Example, ExampleSource};

/// Exclusive limit on the distance, in TER steps, between a wrong word and its replacement.
const MAX_REPLACEMENT_DISTANCE: usize = 4;

/// `source_to_target`, the predicted alignment of the MT itself, may be empty. It is used only
/// where TER is ambiguous: for words that the post-editor rewrote.
pub fn derive_example(
    pair: &SentencePair,
    post_edit: &Sentence,
    source_to_post_edit: &[Link],
    source_to_target: &[Link],
) -> Example {
    let unshifted = Ter::without_shifts(&pair.target, post_edit);
    let shifted = Ter::new(&pair.target, post_edit);
    let post_edit_sources = group_sources_by_target(source_to_post_edit, post_edit.len());
    let mut builder = AlignmentBuilder {
        pair,
        post_edit,
        post_edit_sources: &post_edit_sources,
        predicted_sources: group_sources_by_target(source_to_target, pair.target.len()),
        post_edit_matches: vec![None; pair.target.len()],
        is_post_edit_matched: vec![false; post_edit.len()],
        sources: vec![Vec::new(); pair.target.len()],
        is_source_aligned: vec![false; pair.source.len()],
    };
    builder.link_kept_words(&shifted);
    builder.link_rewritten_words(&shifted);
    let links = builder.sources.iter().enumerate();
    let links = links.flat_map(|(target, sources)| sources.iter().map(move |&s| (s, target)));
    Example {
        pair: pair.clone(),
        origin: ExampleSource::PostEdit,
        tags: derive_tags(pair, post_edit, &unshifted, &post_edit_sources),
        major: None,
        deletable: None,
        hter: Some(shifted.hter()),
        alignment: Some(Alignment::from_indices(
            links,
            builder.derive_gap_links(&unshifted),
        )),
    }
}

/// Flags each `bad` word of `target` whose deletion reduces the TER edit count to `post_edit`.
pub fn find_deletable_words(
    target: &Sentence,
    bad_indices: &[bool],
    post_edit: &Sentence,
) -> Vec<bool> {
    let edits = Ter::new(target, post_edit).edit_count();
    let reduces_edits = |word: usize| {
        let rest = target
            .words()
            .take(word)
            .chain(target.words().skip(word + 1));
        Ter::new(&Sentence::from_words(rest), post_edit).edit_count() < edits
    };
    (0..target.len())
        .map(|word| bad_indices[word] && reduces_edits(word))
        .collect()
}

/// WMT-style OK/BAD tags. A change of letter case is BAD, and so are the source words of every
/// changed or inserted post-edit word.
fn derive_tags(
    pair: &SentencePair,
    post_edit: &Sentence,
    ter: &Ter,
    post_edit_sources: &[Vec<usize>],
) -> BinaryTags {
    let mut tags = BinaryTags::filled(false, pair.source.len(), pair.target.len());
    let mut gap = 0;
    for step in &ter.steps {
        let is_kept = |(old, new)| pair.target.word(old).nfc().eq(post_edit.word(new).nfc());
        let is_bad = !step.target().zip(step.post_edit()).is_some_and(is_kept);
        match step.target() {
            Some(word) => (tags.target[word], gap) = (is_bad, word + 1),
            None => tags.gaps[gap] = true,
        }
        for &source in step
            .post_edit()
            .iter()
            .flat_map(|&word| &post_edit_sources[word])
        {
            tags.source[source] |= is_bad;
        }
    }
    tags
}

/// The maximal runs of TER steps between unchanged words.
fn edit_runs(ter: &Ter) -> impl Iterator<Item = &[EditStep]> {
    ter.steps
        .split(|step| !step.is_edit())
        .filter(|run| !run.is_empty())
}

struct AlignmentBuilder<'a> {
    pair: &'a SentencePair,
    post_edit: &'a Sentence,
    /// Source word indices for each post-edit word.
    post_edit_sources: &'a [Vec<usize>],
    /// Source word indices for each target word, as predicted by the aligner.
    predicted_sources: Vec<Vec<usize>>,
    /// For each target word, the index of the matching post-edit word.
    post_edit_matches: Vec<Option<usize>>,
    is_post_edit_matched: Vec<bool>,
    /// The output: source word indices for each target word.
    sources: Vec<Vec<usize>>,
    is_source_aligned: Vec<bool>,
}

impl AlignmentBuilder<'_> {
    fn set_links(&mut self, target: usize, sources: Vec<usize>) {
        sources
            .iter()
            .for_each(|&word| self.is_source_aligned[word] = true);
        self.sources[target] = sources;
    }

    fn match_words(&mut self, target: usize, post_edit: usize) {
        (
            self.post_edit_matches[target],
            self.is_post_edit_matched[post_edit],
        ) = (Some(post_edit), true);
        self.set_links(target, self.post_edit_sources[post_edit].clone());
    }

    /// Unchanged, shifted and reinflected words inherit the links of their post-edit word.
    fn link_kept_words(&mut self, ter: &Ter) {
        for step in &ter.steps {
            if let EditStep::Keep { target, post_edit } = *step {
                self.match_words(target, post_edit);
            }
        }
        for target in 0..self.pair.target.len() {
            let word = self.pair.target.word(target);
            let is_inflection = |&other: &usize| {
                !self.is_post_edit_matched[other] && share_stem(word, self.post_edit.word(other))
            };
            if self.post_edit_matches[target].is_none()
                && let Some(inflection) = (0..self.post_edit.len())
                    .filter(is_inflection)
                    .min_by_key(|other| other.abs_diff(target))
            {
                self.match_words(target, inflection);
            }
        }
        // TER also matches unrelated articles and commas. Prefer the aligner's links if neither
        // neighbor is matched contiguously.
        for target in 0..self.pair.target.len() {
            let Some(matched) = self.post_edit_matches[target] else {
                continue;
            };
            let is_isolated = [-1, 1].into_iter().all(|offset| {
                let neighbor = target.checked_add_signed(offset);
                let neighbor_match = neighbor.and_then(|word| *self.post_edit_matches.get(word)?);
                neighbor_match.is_none() || neighbor_match != matched.checked_add_signed(offset)
            });
            if !self.predicted_sources[target].is_empty()
                && (is_isolated || self.sources[target].is_empty())
            {
                self.sources[target] = self.predicted_sources[target].clone();
            }
        }
        self.is_source_aligned.fill(false);
        for &source in self.sources.iter().flatten() {
            self.is_source_aligned[source] = true;
        }
    }

    fn link_rewritten_words(&mut self, ter: &Ter) {
        let mut is_retranslated = vec![false; self.pair.source.len()];
        for word in (0..self.post_edit.len()).filter(|&word| !self.is_post_edit_matched[word]) {
            self.post_edit_sources[word]
                .iter()
                .for_each(|&s| is_retranslated[s] = true);
        }
        for run in edit_runs(ter) {
            let is_deletion = run.iter().all(|step| step.post_edit().is_none());
            for target in run.iter().filter_map(|step| step.target()) {
                if self.post_edit_matches[target].is_none() {
                    // A deleted word keeps a link only if a new post-edit word has the same source
                    // word.
                    let mut sources = self.predicted_sources[target].clone();
                    sources.retain(|&source| !is_deletion || is_retranslated[source]);
                    self.set_links(target, sources);
                }
            }
        }
        for run in edit_runs(ter) {
            self.link_by_position(run);
        }
    }

    /// Links each unaligned word of `run` to the source words of the nearest new post-edit word.
    fn link_by_position(&mut self, run: &[EditStep]) {
        let is_unaligned = |builder: &Self, word: usize| {
            builder.post_edit_matches[word].is_none() && builder.sources[word].is_empty()
        };
        // Nearest first, so that TER's own pairs come before their neighbours.
        for distance in 0..run.len().min(MAX_REPLACEMENT_DISTANCE) {
            for (step_index, step) in run.iter().enumerate() {
                let Some(target) = step.target().filter(|&word| is_unaligned(self, word)) else {
                    continue;
                };
                let nearby_indices = [
                    step_index.checked_sub(distance),
                    Some(step_index + distance),
                ];
                let new_words = nearby_indices
                    .into_iter()
                    .filter_map(|index| run.get(index?)?.post_edit());
                let sources = new_words
                    .filter(|&word| !self.is_post_edit_matched[word])
                    .map(|word| {
                        self.filter_unaligned_sources(
                            target,
                            self.post_edit_sources[word].iter().copied(),
                        )
                    })
                    .find(|sources| !sources.is_empty());
                self.set_links(target, sources.unwrap_or_default());
            }
        }
        for step in run {
            if let EditStep::Substitute { target, .. } = *step
                && is_unaligned(self, target)
            {
                self.set_links(target, self.interpolate_source(target));
            }
        }
        // A substituted run with no link would be refined to DEL, though it may be half of a
        // discontinuous verb.
        let mut targets = run.iter().filter_map(|step| step.target());
        if targets.all(|word| self.sources[word].is_empty()) {
            for step in run {
                if let EditStep::Substitute { target, post_edit } = *step
                    && !self.is_post_edit_matched[post_edit]
                    && !is_punctuation(self.pair.target.word(target))
                {
                    self.set_links(target, self.post_edit_sources[post_edit].clone());
                }
            }
        }
    }

    /// The `sources` that are unaligned and that are punctuation exactly if `target` is.
    fn filter_unaligned_sources(
        &self,
        target: usize,
        sources: impl Iterator<Item = usize>,
    ) -> Vec<usize> {
        let is_target_punctuation = is_punctuation(self.pair.target.word(target));
        sources
            .filter(|&word| !self.is_source_aligned[word])
            .filter(|&word| is_punctuation(self.pair.source.word(word)) == is_target_punctuation)
            .collect()
    }

    /// The single source word between the sources of `target`'s two neighbors, if any.
    /// Sentence-final punctuation is aligned regardless of its neighbor.
    fn interpolate_source(&self, target: usize) -> Vec<usize> {
        if target + 1 == self.pair.target.len() && is_punctuation(self.pair.target.word(target)) {
            return self.filter_unaligned_sources(
                target,
                (0..self.pair.source.len()).next_back().into_iter(),
            );
        }
        let first = match target.checked_sub(1) {
            Some(before) => self.sources[before].iter().max().map(|word| word + 1),
            None => Some(0),
        };
        let end = match self.sources.get(target + 1) {
            Some(after) => after.iter().min().copied(),
            None => Some(self.pair.source.len()),
        };
        match first.zip(end) {
            Some((first, end)) if first + 1 == end => {
                self.filter_unaligned_sources(target, first..end)
            }
            _ => Vec::new(),
        }
    }

    /// Maps source word index to gap index. A BAD gap is linked to the unaligned source words of
    /// its edit run or, if there are none, to the sources of the inserted words.
    fn derive_gap_links(&self, unshifted: &Ter) -> BTreeMap<usize, usize> {
        let mut gap_of_word = vec![None; self.post_edit.len()];
        let mut gap = 0;
        for step in &unshifted.steps {
            match *step {
                EditStep::Insert { post_edit } => gap_of_word[post_edit] = Some(gap),
                _ => gap += 1,
            }
        }
        let mut links = BTreeMap::new();
        for run in edit_runs(unshifted) {
            let new_words: Vec<usize> = run.iter().filter_map(|step| step.post_edit()).collect();
            let Some(gap) = new_words.iter().find_map(|&word| gap_of_word[word]) else {
                continue;
            };
            let sources = new_words
                .iter()
                .flat_map(|&word| &self.post_edit_sources[word]);
            let mut unaligned: Vec<_> = sources
                .filter(|&&word| !self.is_source_aligned[word])
                .collect();
            if unaligned.is_empty() {
                let inserted = new_words
                    .iter()
                    .filter(|&&word| gap_of_word[word].is_some());
                unaligned.extend(inserted.flat_map(|&word| &self.post_edit_sources[word]));
            }
            for &source in unaligned {
                links.entry(source).or_insert(gap);
            }
        }
        links
    }
}

#[cfg(test)]
mod tests {
    use postedit_text::Tokenization::Whitespace;

    use super::*;

    type IndexPairs = Vec<(usize, usize)>;

    fn derive_from_texts(
        texts: [&str; 3],
        post_edit_sources: IndexPairs,
        predicted_links: IndexPairs,
    ) -> Example {
        derive_example(
            &SentencePair::new(texts[0], texts[1], Whitespace),
            &Sentence::new(texts[2], Whitespace),
            &Alignment::from_indices(post_edit_sources, []).links,
            &Alignment::from_indices(predicted_links, []).links,
        )
    }

    fn diagonal_links(word_count: usize) -> IndexPairs {
        (0..word_count).map(|word| (word, word)).collect()
    }

    #[test]
    fn derives_links_for_replaced_inserted_and_deleted_words() {
        let texts = [
            "white cats sleep here and dogs bark loudly .",
            "schwarze Katzen schlafen hier bellen laut ja .",
            "weiße Katzen schlafen hier und Hunde bellen laut .",
        ];
        let example = derive_from_texts(texts, diagonal_links(9), vec![]);
        let links = [(0, 0), (1, 1), (2, 2), (3, 3), (6, 4), (7, 5), (8, 7)];
        let expected = Alignment::from_indices(links, [(4, 4), (5, 4)]);
        assert_eq!(example.alignment, Some(expected));
        let bad_indices = |tags: &[bool]| (0..tags.len()).filter(|&i| tags[i]).collect::<Vec<_>>();
        assert_eq!(bad_indices(&example.tags.source), [0, 4, 5]);
        assert_eq!(bad_indices(&example.tags.target), [0, 6]);
        assert_eq!(bad_indices(&example.tags.gaps), [4]);
        assert_eq!(example.hter, Some(4.0 / 9.0));
    }

    #[test]
    fn shifted_word_is_bad_and_keeps_its_link() {
        let texts = [
            "he has seen it all",
            "er hat gesehen das alles",
            "er hat das alles gesehen",
        ];
        let example =
            derive_from_texts(texts, vec![(0, 0), (1, 1), (2, 4), (3, 2), (4, 3)], vec![]);
        assert_eq!(example.tags.target, [false, false, true, false, false]);
        assert_eq!(
            example.alignment,
            Some(Alignment::from_indices(diagonal_links(5), [(2, 5)]))
        );
        assert_eq!(example.hter, Some(0.2));
    }

    #[test]
    fn predicted_alignment_resolves_rewritten_run() {
        let texts = ["a red car", "une auto écarlate", "une rouge voiture"];
        let crossed = vec![(0, 0), (1, 2), (2, 1)];
        let example = derive_from_texts(texts, diagonal_links(3), crossed.clone());
        assert_eq!(
            example.alignment,
            Some(Alignment::from_indices(crossed, []))
        );
    }

    #[test]
    fn deleted_duplicate_word_is_unaligned_despite_predicted_link() {
        let texts = ["big dogs", "große große Hunde", "große Hunde"];
        let example = derive_from_texts(texts, diagonal_links(2), vec![(0, 0), (0, 1), (1, 2)]);
        assert_eq!(
            example.alignment,
            Some(Alignment::from_indices([(0, 1), (1, 2)], []))
        );
    }

    #[test]
    fn substituted_words_without_predicted_links_are_aligned() {
        let texts = [
            "premiered in May .",
            "Premiere fand im Mai statt hier .",
            "wurde im Mai uraufgeführt hier 。",
        ];
        let example = derive_from_texts(texts, vec![(0, 3), (1, 1), (2, 2)], vec![(0, 0)]);
        let links = [(0, 0), (0, 4), (1, 2), (2, 3), (3, 6)];
        assert_eq!(example.alignment, Some(Alignment::from_indices(links, [])));
    }

    #[test]
    fn canonically_equivalent_words_are_ok() {
        let example = derive_from_texts(
            ["door", "T\u{FC}r", "Tu\u{308}r"],
            diagonal_links(1),
            vec![],
        );
        assert_eq!(
            (example.tags.target, example.hter),
            (vec![false], Some(0.0))
        );
    }

    #[test]
    fn case_change_is_bad_with_zero_hter() {
        let example = derive_from_texts(["food", "essen", "Essen"], diagonal_links(1), vec![]);
        assert_eq!((example.tags.target, example.hter), (vec![true], Some(0.0)));
    }
}
