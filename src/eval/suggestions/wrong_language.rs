//! Detects suggestions in the wrong language, by script and by the test set's two vocabularies.

use std::collections::{HashMap, HashSet};

use postedit_pipeline::suggestions::Suggestion;
use postedit_text::{Sentence, SentencePair, Tokenization};
use unicode_script::{Script, UnicodeScript};

use crate::MetricReport;
use crate::counts::Ratio;

pub struct WrongLanguageDetector {
    /// Case is preserved, so that names do not match lowercase words.
    source: HashSet<String>,
    /// In lower case.
    target: HashSet<String>,
    script: Option<Script>,
}

impl WrongLanguageDetector {
    /// `corrected` is more text in the target language.
    pub fn new<'a>(
        pairs: impl Iterator<Item = &'a SentencePair> + Clone,
        corrected: impl Iterator<Item = &'a Sentence>,
    ) -> Self {
        let source = pairs.clone().flat_map(|pair| pair.source.words());
        let target = pairs
            .map(|pair| &pair.target)
            .chain(corrected)
            .flat_map(Sentence::words);
        let target: Vec<&str> = target.collect();
        let mut script_counts: HashMap<Script, usize> = HashMap::new();
        for script in target.iter().filter_map(|word| detect_script(word)) {
            *script_counts.entry(script).or_default() += 1;
        }
        let dominant = script_counts
            .into_iter()
            .max_by_key(|&(script, script_counts)| (script_counts, script.short_name()));
        Self {
            source: source.map(str::to_owned).collect(),
            target: target.into_iter().map(str::to_lowercase).collect(),
            script: dominant.map(|(script, _)| script),
        }
    }

    /// The fraction of non-empty `suggestions` that contain a word in the wrong language.
    pub(super) fn wrong_language_ratio<'a>(
        &self,
        pair: &SentencePair,
        suggestions: impl IntoIterator<Item = &'a Suggestion>,
    ) -> Ratio {
        let has_wrong_language_word = |suggestion: &Suggestion| {
            let words = Sentence::new(suggestion.text.as_str(), Tokenization::Raw);
            words.words().any(|word| self.is_wrong_language(pair, word))
        };
        let non_empty = suggestions
            .into_iter()
            .filter(|suggestion| !suggestion.text.is_empty());
        let flags: Vec<bool> = non_empty.map(has_wrong_language_word).collect();
        Ratio::new(
            flags.iter().filter(|&&is_wrong| is_wrong).count(),
            flags.len(),
        )
    }

    fn is_wrong_language(&self, pair: &SentencePair, word: &str) -> bool {
        let lower = word.to_lowercase();
        let is_copied_name = word != lower && pair.source.text().contains(word);
        match detect_script(word) {
            Some(_) if is_copied_name => false,
            Some(script) if Some(script) != self.script => true,
            Some(_) => self.source.contains(&lower) && !self.target.contains(&lower),
            None => false,
        }
    }
}

pub(super) fn report_ratios(report: &mut MetricReport, ratios: &[Ratio]) {
    report.add_metrics("wording", ratios, &[("wrong_language", Ratio::value)]);
}

/// Japanese counts as one script.
fn detect_script(word: &str) -> Option<Script> {
    let mut scripts = word
        .chars()
        .filter(|character| character.is_alphabetic())
        .map(|letter| letter.script());
    match scripts.find(|script| !matches!(script, Script::Common | Script::Inherited))? {
        Script::Hiragana | Script::Katakana => Some(Script::Han),
        script => Some(script),
    }
}
