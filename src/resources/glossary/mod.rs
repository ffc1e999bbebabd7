//! Glossaries: term recognition in a source, and matching of the translations in a target.

pub(super) mod status;
mod table;
mod tbx;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, bail};
use postedit_formats::input::{describe_unsupported_extension, lowercase_extension};
use postedit_formats::table::has_header;
use postedit_formats::{read_text, xml};
use postedit_text::tokens::{Token, TokenKind, fold_text, tokenize, tokenize_words};
use postedit_text::{Language, LanguagePair, Span};
use unicode_normalization::UnicodeNormalization;
use unicode_script::{Script, UnicodeScript};

use self::status::ApprovalStatus;
use super::bilingual;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Term {
    pub source: String,
    /// The allowed translations. The preferred one is first.
    pub targets: Vec<String>,
    pub forbidden: Vec<String>,
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TermOccurrence<'a> {
    pub term: &'a Term,
    pub span: Span,
}

#[derive(Clone, Debug, Default)]
pub struct Glossary {
    terms: Vec<Term>,
    /// Maps a term's key, from [`build_key`], to its index in `terms`.
    index_by_key: HashMap<String, usize>,
    /// Maps a word to the maximum token count of the terms that start with it.
    max_length_by_first_word: HashMap<String, usize>,
    /// The folded words of the allowed translations.
    target_words: HashSet<String>,
    source_language: Option<Language>,
    /// The job's language pairs. `terms` are for the first, or for any if there is none.
    pairs: Vec<LanguagePair>,
    /// The glossaries for `pairs[1..]`.
    other_glossaries: Vec<Glossary>,
}

impl Glossary {
    /// Reads TBX files, CSV or TSV files with a term in each row, and glossaries of OmegaT's, for
    /// each of the job's language `pairs`.
    pub fn from_files<'a>(
        paths: &[PathBuf],
        pairs: impl IntoIterator<Item = &'a LanguagePair>,
    ) -> Result<Self> {
        let pairs = bilingual::collect_distinct(pairs);
        let mut term_lists = vec![Vec::new(); pairs.len().max(1)];
        for path in paths {
            for (pair_index, terms) in read_terms(path, &pairs)? {
                term_lists[pair_index].extend(terms);
            }
        }
        let mut glossaries = term_lists
            .into_iter()
            .enumerate()
            .map(|(pair_index, terms)| {
                let mut glossary = Self {
                    source_language: pairs.get(pair_index).map(|pair| pair.source.clone()),
                    ..Self::default()
                };
                glossary.extend(terms);
                glossary
            });
        let first = glossaries.next().expect("there is at least one list");
        Ok(Self {
            other_glossaries: glossaries.collect(),
            pairs,
            ..first
        })
    }

    /// The terms for a segment in `pair`, or for the job's first pair if that is `None`.
    pub fn for_pair(&self, pair: Option<&LanguagePair>) -> &Self {
        static EMPTY: LazyLock<Glossary> = LazyLock::new(Glossary::default);
        let Some(pair) = pair.filter(|_| !self.pairs.is_empty()) else {
            return self;
        };
        match pair.find_in(&self.pairs) {
            Some(0) => self,
            Some(index) => &self.other_glossaries[index - 1],
            None => &EMPTY,
        }
    }

    pub fn add(&mut self, term: Term) {
        self.extend([term]);
    }

    /// Merges terms with the same source. A translation that any of them forbids is forbidden.
    pub fn extend(&mut self, terms: impl IntoIterator<Item = Term>) {
        let indices: HashSet<usize> = terms
            .into_iter()
            .filter_map(|term| self.insert(term))
            .collect();
        for index in indices {
            self.terms[index].remove_duplicates();
            let targets = self.terms[index].targets.iter();
            let words = targets.flat_map(|target| tokenize_words(target));
            self.target_words
                .extend(words.map(|word| fold_text(word.text).into_owned()));
        }
    }

    /// Whether `folded_word`, a result of [`fold_text`], occurs in an allowed translation.
    pub fn has_target_word(&self, folded_word: &str) -> bool {
        self.target_words.contains(folded_word)
    }

    /// Appends `term` to the one with the same source, and returns its index.
    fn insert(&mut self, term: Term) -> Option<usize> {
        let words = tokenize_term(&term.source);
        let max_length = self
            .max_length_by_first_word
            .entry(build_key(&[*words.first()?]))
            .or_default();
        *max_length = words.len().max(*max_length);
        // An acronym keeps its capitals, so that "IT" and "it" are different terms.
        let is_acronym =
            term.source.len() > 1 && term.source.bytes().all(|b| b.is_ascii_uppercase());
        let term_key = if is_acronym {
            term.source.clone()
        } else {
            build_key(&words)
        };
        let index = *self
            .index_by_key
            .entry(term_key)
            .or_insert(self.terms.len());
        if let Some(existing) = self.terms.get_mut(index) {
            existing.targets.extend(term.targets);
            existing.forbidden.extend(term.forbidden);
            existing.notes.extend(term.notes);
        } else {
            self.terms.push(term);
        }
        Some(index)
    }

    /// The terms in `source`, in order. Where two overlap, the first and longest wins.
    pub fn find_terms(&self, source: &str) -> Vec<TermOccurrence<'_>> {
        if self.terms.is_empty() {
            return Vec::new();
        }
        let words = tokenize_term(source);
        let (mut found, mut start) = (Vec::new(), 0);
        while start < words.len() {
            let max_length = self
                .max_length_by_first_word
                .get(&build_key(&words[start..=start]))
                .unwrap_or(&1);
            let ends = (start + 1..=words.len().min(start + max_length)).rev();
            let mut terms = ends.filter_map(|end| Some((end, self.find_term(&words[start..end])?)));
            let Some((end, term)) = terms.next() else {
                start += 1;
                continue;
            };
            let span = words[start].span.cover(words[end - 1].span);
            found.push(TermOccurrence { term, span });
            start = end;
        }
        found
    }

    fn find_term(&self, words: &[Token]) -> Option<&Term> {
        let surface_key = build_key(words);
        let last = build_key(&[*words.last()?]);
        let keys = self.list_base_forms(&last).into_iter();
        let mut keys =
            keys.map(|base| [&surface_key[..surface_key.len() - last.len()], &base].concat());
        let index = keys.find_map(|key| {
            let acronym =
                Some(key.to_ascii_uppercase()).filter(|acronym| words[0].text.starts_with(acronym));
            let acronym_index = acronym.and_then(|acronym| self.index_by_key.get(&acronym));
            acronym_index
                .or_else(|| self.index_by_key.get(&key))
                .copied()
        })?;
        Some(&self.terms[index])
    }

    /// `word` and its candidate uninflected forms.
    fn list_base_forms(&self, word: &str) -> Vec<String> {
        let mut forms = vec![word.to_owned()];
        let is_korean = word.starts_with(|c: char| c.script() == Script::Hangul);
        let code = self.source_language.as_ref().map(Language::code);
        if code.is_none_or(|code| code == "en") && !is_korean {
            for (plural, singular) in [("s", ""), ("es", ""), ("ies", "y")] {
                let stem = word.strip_suffix(plural).filter(|stem| stem.len() >= 3);
                forms.extend(stem.map(|stem| [stem, singular].concat()));
            }
        } else {
            let min_stem_length = if is_korean { 2 } else { 4 };
            let stem_ends: Vec<_> = word.char_indices().skip(min_stem_length).collect();
            forms.extend(
                stem_ends
                    .iter()
                    .rev()
                    .take(2)
                    .map(|&(stem_end, _)| word[..stem_end].to_owned()),
            );
        }
        forms
    }
}

impl Term {
    /// Whether `target` contains one of `self.targets`. It matches stems in any order, to allow for
    /// inflection, compounding and reordering.
    pub fn is_translated_in(&self, target: &str) -> bool {
        let target = strip_accents(target);
        let is_present = |translation: &String| {
            extract_stems(translation)
                .iter()
                .all(|s| target.contains(s))
        };
        self.targets.is_empty() || self.targets.iter().any(is_present)
    }

    /// The spans of `target` that match a forbidden translation, as whole words.
    pub fn find_forbidden(&self, target: &str) -> Vec<Span> {
        let insert_all = |index: &mut Glossary, translations: &[String]| {
            for source in translations.iter().cloned() {
                index.insert(Term {
                    source,
                    ..Term::default()
                });
            }
        };
        let mut index = Glossary::default();
        insert_all(&mut index, &self.forbidden);
        if index.find_terms(target).is_empty() {
            return Vec::new();
        }
        // A forbidden word may be part of an allowed translation, or differ from one only in case.
        insert_all(&mut index, &self.targets);
        let [forbidden, allowed]: [HashSet<&str>; 2] =
            [&self.forbidden, &self.targets].map(|list| list.iter().map(String::as_str).collect());
        let is_forbidden = |found: &TermOccurrence| {
            forbidden.contains(&*found.term.source) && !allowed.contains(found.span.slice(target))
        };
        let occurrences = index.find_terms(target).into_iter().filter(is_forbidden);
        occurrences.map(|found| found.span).collect()
    }

    /// An unconfirmed translation is neither required nor forbidden. Notes are shown beside the
    /// allowed translations, so the `notes` of any other are prefixed with it.
    fn add_translation(&mut self, text: &str, status: ApprovalStatus, mut notes: Vec<String>) {
        match status {
            _ if text.is_empty() => {}
            ApprovalStatus::Unconfirmed | ApprovalStatus::Forbidden => {
                notes = notes.iter().map(|note| format!("{text}: {note}")).collect();
                self.forbidden
                    .extend((status == ApprovalStatus::Forbidden).then(|| text.to_owned()));
            }
            _ => self.targets.push(text.to_owned()),
        }
        self.notes.extend(notes);
    }

    fn remove_duplicates(&mut self) {
        let mut translations = HashSet::new();
        self.forbidden
            .retain(|text| translations.insert(text.clone()));
        self.targets
            .retain(|text| translations.insert(text.clone()));
        let mut notes = HashSet::new();
        self.notes.retain(|text| notes.insert(text.clone()));
    }
}

/// The terms of the file at `path`, with the index in `pairs` of the pair that they are for.
fn read_terms(path: &Path, pairs: &[LanguagePair]) -> Result<Vec<(usize, Vec<Term>)>> {
    let read_table =
        || bilingual::read_for_pairs(pairs, |pair| table::read_table(path, pair, pairs));
    let terms = match &*lowercase_extension(path) {
        "tbx" | "xml" => tbx::read_tbx(&xml::read_file(path)?, pairs),
        "csv" | "tsv" | "xlsx" | "xlsm" | "docx" => read_table(),
        "txt" | "tab" | "utf8" => {
            let text = read_text(path)?;
            if has_header(&text) {
                read_table()
            } else {
                bilingual::read_for_pairs(pairs, |_| table::read_omegat(&text, pairs))
            }
        }
        name @ ("xls" | "ods" | "sdltb" | "zip") => {
            bail!(
                "{}: {}",
                path.display(),
                describe_unsupported_extension(name)
            )
        }
        _ => bail!(
            "{}: a glossary's name ends in .tbx, .csv, .tsv, .txt, .xlsx or .docx",
            path.display()
        ),
    };
    terms.with_context(|| path.display().to_string())
}

/// Tokenizes `text` without hyphens and inline units, which vary between occurrences of a term.
/// Other punctuation is kept, as in C++.
fn tokenize_term(text: &str) -> Vec<Token<'_>> {
    let mut tokens = tokenize(text);
    tokens
        .retain(|token| token.kind != TokenKind::Inline && !matches!(token.text, "-" | "‐" | "‑"));
    tokens
}

fn build_key(words: &[Token]) -> String {
    let words: Vec<_> = words.iter().map(|word| fold_text(word.text)).collect();
    words.join(" ").replace('’', "'")
}

/// The prefix of each word of `translation` that inflection is assumed to preserve.
fn extract_stems(translation: &str) -> Vec<String> {
    let words = tokenize_words(translation);
    let runs = words.chunk_by(|a, b| {
        a.kind == TokenKind::Character && a.kind == b.kind && a.span.end == b.span.start
    });
    let stem = |run: &[Token]| {
        let word = strip_accents(
            run[0]
                .span
                .cover(run[run.len() - 1].span)
                .slice(translation),
        );
        let char_count = word.chars().count();
        let suffix_length = match (run[0].kind, char_count) {
            (TokenKind::Word, 4..=5) => 1,
            (TokenKind::Word, 6..) => 2,
            (TokenKind::Character, 2..) => {
                usize::from(word.ends_with(|c: char| c.script() == Script::Hiragana))
            }
            _ => 0,
        };
        word.chars().take(char_count - suffix_length).collect()
    };
    runs.map(stem).collect()
}

/// Folds `text` and removes diacritics, since plurals may add accents and umlauts.
fn strip_accents(text: &str) -> String {
    let is_accent = |c: &char| ('\u{300}'..='\u{36F}').contains(c);
    fold_text(text)
        .nfd()
        .filter(|c| !is_accent(c))
        .nfc()
        .collect()
}
