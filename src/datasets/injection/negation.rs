//! Injects negation errors: a negation removed from or added to the translation.

use postedit_qe::Operation;
use postedit_text::{Language, Sentence};
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};

use super::ErrorInjector;
use super::draft::{ExampleDraft, capitalize};
use super::statistics::adjacent_words;
use crate::example::is_punctuation;

struct NegationLexicon {
    /// Negation particles, whose removal makes the sentence affirmative.
    particles: &'static [&'static str],
    /// `(negative, affirmative)` word pairs.
    opposites: &'static [(&'static str, &'static str)],
}

#[rustfmt::skip]
fn negation_lexicon(language: &Language) -> NegationLexicon {
    let (particles, opposites): (&[_], &[_]) = match language.code() {
        "en" => (&["not", "never"], &[
            ("cannot", "can"), ("without", "with"), ("no", "some"), ("nothing", "something"),
            ("nobody", "somebody"), ("never", "always"), ("unable", "able"), ("don't", "do"),
            ("doesn't", "does"), ("didn't", "did"), ("isn't", "is"), ("wasn't", "was"),
        ]),
        "de" => (&["nicht", "nie", "niemals"], &[
            ("kein", "ein"), ("keine", "eine"), ("keinen", "einen"), ("keinem", "einem"),
            ("keiner", "einer"), ("ohne", "mit"), ("nichts", "etwas"), ("niemand", "jemand"),
            ("nie", "immer"),
        ]),
        "zh" => (&["不", "没有", "没", "未", "并未", "从未", "并不"], &[
            ("没有", "有"), ("不是", "是"), ("不能", "能"), ("不会", "会"), ("不要", "要"),
            ("无法", "可以"), ("不再", "仍然"), ("未能", "得以"), ("尚未", "已经"), ("并非", "正是"),
        ]),
        "fr" => (&["pas", "jamais"], &[("sans", "avec"), ("aucun", "un"), ("aucune", "une")]),
        "ru" => (&["не"], &[("нельзя", "можно"), ("нет", "есть"), ("невозможно", "возможно")]),
        "es" => (&["no", "nunca"], &[("sin", "con")]),
        "it" => (&["non"], &[("senza", "con")]),
        "pt" => (&["não", "nunca"], &[("sem", "com")]),
        "nl" => (&["niet", "nooit"], &[("geen", "een"), ("zonder", "met")]),
        "ro" => (&["nu"], &[("fără", "cu")]),
        "et" => (&["ei", "mitte"], &[("pole", "on")]),
        _ => (&[], &[]),
    };
    NegationLexicon { particles, opposites }
}

impl NegationLexicon {
    fn is_particle(&self, word: &str) -> bool {
        self.particles.contains(&word.to_lowercase().as_str())
    }

    fn find_opposite(&self, word: &str) -> Option<String> {
        let lower = word.to_lowercase();
        let &(_, opposite) = self
            .opposites
            .iter()
            .find(|(negative, _)| *negative == lower)?;
        Some(if word == lower {
            opposite.to_owned()
        } else {
            capitalize(opposite)
        })
    }

    fn is_negative(&self, word: &str) -> bool {
        self.is_particle(word) || self.find_opposite(word).is_some()
    }
}

impl ErrorInjector {
    pub(super) fn inject_negation(
        &self,
        draft: &mut ExampleDraft,
        rng: &mut impl Rng,
    ) -> Option<Operation> {
        let source_lexicon = negation_lexicon(&self.languages.source);
        let target_lexicon = negation_lexicon(&self.languages.target);
        let reference = draft.reference;
        let (source, target) = (&reference.pair.source, &reference.pair.target);
        let negated: Vec<_> = (reference.link_indices())
            .filter(|&(_, word)| target_lexicon.is_negative(target.word(word)))
            .collect();
        let Some(&(source_index, word)) = negated.choose(rng) else {
            let is_positive = !source.words().any(|word| source_lexicon.is_negative(word))
                && !target.words().any(|word| target_lexicon.is_negative(word));
            return is_positive.then(|| self.insert_negation(draft, &target_lexicon, rng))?;
        };
        let is_one_to_one = reference
            .link_indices()
            .all(|link| (link.0 == source_index) == (link.1 == word));
        let opposite = target_lexicon.find_opposite(target.word(word));
        let is_particle = target_lexicon.is_particle(target.word(word));
        if let Some(opposite) = opposite.filter(|_| !is_particle || rng.random_bool(0.3)) {
            draft.target.replace_with_error(word, &opposite);
            return Some(Operation::Rep);
        }
        if is_one_to_one
            && source_lexicon.is_particle(source.word(source_index))
            && rng.random_bool(0.25)
        {
            draft.drop_source_words(word..word + 1, source_index..source_index + 1);
            return Some(Operation::Del);
        }
        draft.target.drop_words(word..word + 1);
        if self.languages.target.code() == "fr" {
            drop_french_ne(draft, target, word);
        }
        Some(Operation::Ins)
    }

    /// Inserts a particle at a gap where both resulting bigrams occur in the corpus.
    fn insert_negation(
        &self,
        draft: &mut ExampleDraft,
        lexicon: &NegationLexicon,
        rng: &mut impl Rng,
    ) -> Option<Operation> {
        let target = &draft.reference.pair.target;
        let is_attested = |&(gap, particle): &(usize, &str)| {
            let (before, after) = adjacent_words(target, gap, gap);
            !is_punctuation(before)
                && self.target_statistics.has_bigram(before, particle)
                && self.target_statistics.has_bigram(particle, after)
        };
        let candidates: Vec<(usize, &str)> = (1..target.len())
            .flat_map(|gap| {
                lexicon
                    .particles
                    .iter()
                    .map(move |&particle| (gap, particle))
            })
            .filter(is_attested)
            .collect();
        let &(gap, particle) = candidates.choose(rng)?;
        draft.target.insert_words(gap, &[particle.to_owned()]);
        Some(Operation::Del)
    }
}

/// Drops the `ne` before the word at index `second`, since it would reveal the dropped negation.
fn drop_french_ne(draft: &mut ExampleDraft, target: &Sentence, second: usize) {
    for index in (second.saturating_sub(4)..second).rev() {
        let word = target.word(index);
        match word.strip_prefix("n'").or(word.strip_prefix("n’")) {
            Some("") => return draft.target.drop_words(index..index + 1),
            Some(verb) => return draft.target.set_word(index, verb),
            None if word == "ne" => return draft.target.drop_words(index..index + 1),
            None => {}
        }
    }
}
