//! A mutable copy of a reference for error injection. Labels are derived from the mutations.

use std::collections::BTreeMap;
use std::ops::Range;

use postedit_qe::BinaryTags;
use postedit_text::{Gap, Sentence, SentencePair, Tokenization, is_unspaced};
use unicode_script::{Script, UnicodeScript};

use super::AlignedReference;
use crate::{Alignment, Example, ExampleSource};

/// Two injected errors must be more than this many words apart, so that each keeps its operation.
const MIN_ERROR_DISTANCE: usize = 3;

#[derive(Clone)]
pub struct ExampleDraft<'a> {
    pub reference: &'a AlignedReference,
    pub source: SentenceDraft<'a>,
    pub target: SentenceDraft<'a>,
}

/// The mutations of one sentence. Word indices always refer to `original`.
#[derive(Clone)]
pub struct SentenceDraft<'a> {
    original: &'a Sentence,
    /// `None` for a word that was dropped.
    words: Vec<Option<String>>,
    is_error: Vec<bool>,
    insertions: BTreeMap<usize, Vec<String>>,
}

impl<'a> SentenceDraft<'a> {
    fn new(original: &'a Sentence) -> Self {
        Self {
            original,
            words: original.words().map(|word| Some(word.to_owned())).collect(),
            is_error: vec![false; original.len()],
            insertions: BTreeMap::new(),
        }
    }

    pub fn drop_words(&mut self, words: Range<usize>) {
        // A lowercase first word would reveal the omission.
        if words.start == 0
            && self.original.word(0).starts_with(char::is_uppercase)
            && let Some(Some(next)) = self.words.get_mut(words.end)
        {
            *next = capitalize(next);
        }
        self.words[words].fill(None);
    }

    pub fn replace_with_error(&mut self, word: usize, replacement: &str) {
        self.set_word(word, replacement);
        self.is_error[word] = true;
    }

    /// Changes a word without making it BAD.
    pub fn set_word(&mut self, word: usize, text: &str) {
        self.words[word] = Some(text.to_owned());
    }

    pub fn insert_words(&mut self, gap: usize, words: &[String]) {
        self.insertions.insert(gap, words.to_vec());
    }

    fn changed_indices(&self) -> impl Iterator<Item = usize> {
        let is_changed = |&word: &usize| {
            self.is_error[word] || self.words[word].as_deref() != Some(self.original.word(word))
        };
        (0..self.words.len())
            .filter(is_changed)
            .chain(self.insertions.keys().copied())
    }

    /// Merges the changes of `other`. Returns `None` if one is within `MIN_ERROR_DISTANCE` of a
    /// change in `self`.
    fn merge(mut self, other: &Self) -> Option<Self> {
        if self.changed_indices().any(|own| {
            other
                .changed_indices()
                .any(|position| own.abs_diff(position) <= MIN_ERROR_DISTANCE)
        }) {
            return None;
        }
        for word in other
            .changed_indices()
            .filter(|&word| word < other.words.len())
        {
            self.words[word].clone_from(&other.words[word]);
            self.is_error[word] = other.is_error[word];
        }
        self.insertions.extend(other.insertions.clone());
        Some(self)
    }

    /// For each original word, its new index or, if it was dropped, the index of its gap.
    fn new_indices(&self) -> Vec<usize> {
        let mut next = 0;
        let position = |(index, word): (usize, &Option<String>)| {
            let position = next + self.insertions.get(&index).map_or(0, Vec::len);
            next = position + usize::from(word.is_some());
            position
        };
        self.words.iter().enumerate().map(position).collect()
    }

    /// Builds the mutated sentence with the original spacing. Returns `None` if it would be
    /// tokenized into different words.
    fn build_sentence(&self) -> Option<Sentence> {
        let original = self.original;
        let space = |gap| original.gap_span(Gap(gap)).slice(original.text());
        let is_tokenized =
            original.words().eq(original.text().split_whitespace()) && original.len() > 1;
        let mut text = space(0).to_owned();
        let mut words: Vec<&str> = Vec::new();
        let mut previous = None;
        for gap in 0..=original.len() {
            let inserted = self.insertions.get(&gap).into_iter().flatten();
            let kept = self.words.get(gap).and_then(Option::as_ref);
            for (index, word) in inserted
                .map(|word| (None, word))
                .chain(kept.map(|w| (Some(gap), w)))
            {
                text.push_str(match (words.last(), previous.zip(index)) {
                    (None, _) => "",
                    (_, Some((before, index))) => {
                        std::cmp::min_by_key(space(before + 1), space(index), |text| text.len())
                    }
                    (Some(last), _) if is_tokenized || needs_space(last, word) => " ",
                    _ => "",
                });
                text.push_str(word);
                words.push(word);
                previous = index;
            }
        }
        text.push_str(space(original.len()));
        if text == original.text() {
            return Some(original.clone());
        }
        [Tokenization::Whitespace, Tokenization::Raw]
            .into_iter()
            .map(|tokenization| Sentence::new(text.as_str(), tokenization))
            .find(|sentence| !sentence.is_empty() && sentence.words().eq(words.iter().copied()))
    }
}

impl<'a> ExampleDraft<'a> {
    pub fn new(reference: &'a AlignedReference) -> Self {
        Self {
            reference,
            source: SentenceDraft::new(&reference.pair.source),
            target: SentenceDraft::new(&reference.pair.target),
        }
    }

    /// Merges the errors of both drafts. Returns `None` if two of them are too close.
    pub fn merge(self, other: &Self) -> Option<Self> {
        Some(Self {
            source: self.source.merge(&other.source)?,
            target: self.target.merge(&other.target)?,
            ..self
        })
    }

    pub fn build_example(&self) -> Option<Example> {
        let pair = SentencePair {
            source: self.source.build_sentence()?,
            target: self.target.build_sentence()?,
        };
        let (sources, targets) = (self.source.new_indices(), self.target.new_indices());
        let mut tags = BinaryTags::filled(false, pair.source.len(), pair.target.len());
        // Inserted words stay BAD; the loop overwrites the tags of the original words.
        tags.target.fill(true);
        let mut dropped_count = 0;
        for (word, &position) in targets.iter().enumerate() {
            if self.target.words[word].is_some() {
                tags.target[position] = self.target.is_error[word];
            } else {
                tags.gaps[position] = true;
                dropped_count += 1;
            }
        }
        let (mut links, mut gap_links) = (Vec::new(), BTreeMap::new());
        for (source, target) in self.reference.link_indices() {
            let is_kept = (
                self.source.words[source].is_some(),
                self.target.words[target].is_some(),
            );
            let (is_error, source, target) = (
                self.source.is_error[source] || self.target.is_error[target],
                sources[source],
                targets[target],
            );
            match is_kept {
                (true, true) => {
                    tags.source[source] |= is_error;
                    tags.target[target] |= is_error;
                    links.push((source, target));
                }
                (true, false) => {
                    tags.source[source] = true;
                    gap_links.insert(source, target);
                }
                (false, _) => {}
            }
        }
        let edit_count = dropped_count + tags.target.iter().filter(|&&is_bad| is_bad).count();
        let deletable = (0..targets.len()).filter(|&word| {
            self.target.is_error[word] && !links.iter().any(|link| link.1 == targets[word])
        });
        let reference_length = targets.len() - deletable.count();
        let is_unlinked = |word: usize| !links.iter().any(|link| link.1 == word);
        let is_deletable = |word: usize| tags.target[word] && is_unlinked(word);
        Some(Example {
            deletable: Some((0..pair.target.len()).map(is_deletable).collect()),
            major: Some(tags.clone()),
            pair,
            origin: ExampleSource::Synthetic,
            tags,
            hter: Some((edit_count as f32 / reference_length.max(1) as f32).min(1.0)),
            alignment: Some(Alignment::from_indices(links, gap_links)),
        })
    }

    /// Drops `sources`, which makes their translation `targets` a DEL error.
    pub fn drop_source_words(&mut self, targets: Range<usize>, sources: Range<usize>) {
        self.source.drop_words(sources);
        self.target.is_error[targets].fill(true);
    }
}

pub fn capitalize(word: &str) -> String {
    let mut letters = word.chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).collect()
}

pub fn first_char_script(word: &str) -> Option<Script> {
    word.chars().next().map(|first| first.script())
}

fn needs_space(before: &str, after: &str) -> bool {
    !before.ends_with(is_unspaced)
        && !after.starts_with(is_unspaced)
        && !after.starts_with(is_closing_punctuation)
}

fn is_closing_punctuation(character: char) -> bool {
    ",.;:!?)，。；：！？）、".contains(character)
}
