//! Maps a record's words to spans of its text, preserving the record's tokenization.

use anyhow::{Context, Result, bail, ensure};
use postedit_text::inline::{self, InlineKind};
use postedit_text::{Sentence, Span, Tokenization};
use serde::Deserialize;

/// A word's text and offsets, as stored in a record. Offsets are in code points.
#[derive(Deserialize)]
pub struct WordOffsets {
    pub text: Option<String>,
    pub start: Option<usize>,
    pub end: Option<usize>,
}

/// The byte offset of each code point, and of the end.
fn char_byte_offsets(text: &str) -> Vec<usize> {
    let starts = text.char_indices().map(|(start, _)| start);
    starts.chain([text.len()]).collect()
}

/// Builds the sentence from `text` and `words`. A hand-written record may omit the offsets, the
/// word texts or the whole word list.
pub fn build_sentence(
    text: Option<String>,
    words: &[&WordOffsets],
    fallback: Tokenization,
) -> Result<Sentence> {
    let Some(text) = text else {
        let words: Option<Vec<&str>> = words.iter().map(|word| word.text.as_deref()).collect();
        let words = words.context("neither the sentence nor its words have a text")?;
        ensure!(!words.contains(&""), "a word is empty");
        return Ok(Sentence::from_words(words));
    };
    if words.is_empty() {
        return Ok(Sentence::new(text, fallback));
    }
    if (words.iter()).all(|word| word.text.is_none() && word.start.is_none()) {
        let tokenized = [fallback, Tokenization::Whitespace]
            .map(|tokenization| Sentence::new(&text, tokenization));
        let count = tokenized[0].len();
        let matching = tokenized
            .into_iter()
            .find(|tokenized| tokenized.len() == words.len());
        return matching.with_context(|| format!("{} tags for {count} words", words.len()));
    }
    let offsets = char_byte_offsets(&text);
    let mut spans: Vec<Span> = Vec::new();
    for (index, word) in words.iter().enumerate() {
        let search_start = spans.last().map_or(0, |last| last.end);
        let span = locate_word(word, &text, &offsets, search_start);
        spans.push(span.with_context(|| format!("word {index}, counting from 0"))?);
    }
    let plain_text = mask_markup(&text);
    let sentence = Sentence::with_words(text, spans);
    // A word missing from the list would shift the indices of all later links.
    for gap in 0..=sentence.len() {
        let between = sentence
            .gap_span(postedit_text::Gap(gap))
            .slice(&plain_text);
        if between.chars().any(char::is_alphanumeric) {
            bail!("no word is listed for {:?}", between.trim());
        }
    }
    Ok(sentence)
}

/// Replaces tags, markup and ICU syntax with spaces, and keeps every offset. Markup inside a
/// placeholder counts too: version 1 files list `%<PRIu64>` as the word `%` and a tag.
fn mask_markup(text: &str) -> String {
    let mut bytes = text.as_bytes().to_vec();
    for unit in inline::find_units(text)
        .into_iter()
        .chain(inline::find_markup(text))
    {
        if unit.kind != InlineKind::Placeholder {
            bytes[unit.span.range()].fill(b' ');
        }
    }
    String::from_utf8(bytes).expect("inline spans end on character boundaries")
}

fn locate_word(
    word: &WordOffsets,
    text: &str,
    offsets: &[usize],
    search_start: usize,
) -> Result<Span> {
    let offset = |position: Option<usize>| offsets.get(position?).copied();
    let declared_span = (offset(word.start).zip(offset(word.end)))
        .filter(|&(start, end)| search_start <= start && start < end)
        .map(|(start, end)| Span::new(start, end));
    match (declared_span, word.text.as_deref()) {
        (Some(span), None) => Ok(span),
        (Some(span), Some(expected)) if span.slice(text) == expected => Ok(span),
        (_, Some("")) => bail!("\"text\" is empty"),
        (_, Some(expected)) => {
            let position = text[search_start..].find(expected);
            let position = position
                .with_context(|| format!("{expected:?} does not come next in the sentence"))?;
            Ok(Span::new(
                search_start + position,
                search_start + position + expected.len(),
            ))
        }
        (None, None) => bail!("\"start\" and \"end\" are not a valid span after the previous word"),
    }
}
