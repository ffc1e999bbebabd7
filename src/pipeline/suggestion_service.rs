//! Produces suggestions for `suggest` and `check --suggest`, and their JSON records.

use std::rc::Rc;

use anyhow::Result;
use postedit_qe::{SecondOpinion, Suggester};
use postedit_resources::glossary::Glossary;
use postedit_text::{Change, LanguagePair, SentencePair, Tokenization};
use serde::Serialize;

use crate::lazy_model::LazyModel;
use crate::suggestions::{
    CorrectionIndex, EditSpan, Suggestion, SuggestionOrigin, SuggestionResources, TextRewriter,
    generate_suggestions_batch,
};

pub type SuggesterLoader<'a> = &'a dyn Fn() -> Result<Box<dyn Suggester>>;

pub struct SuggestionService<'a> {
    model: Rc<LazyModel<'a, dyn Suggester>>,
    glossary: &'a Glossary,
    languages: Option<LanguagePair>,
    tokenization: Tokenization,
    second_opinion: Option<&'a SecondOpinion>,
}

/// A suggestion, with the exact change that applies it. Offsets count code points of the target.
#[derive(Clone, Debug, Serialize)]
pub struct SuggestionRecord {
    #[serde(skip)]
    pub text: String,
    pub origin: SuggestionOrigin,
    p: f32,
    start: usize,
    end: usize,
    replacement: String,
}

impl<'a> SuggestionService<'a> {
    pub fn new(
        load: SuggesterLoader<'a>,
        glossary: &'a Glossary,
        languages: Option<LanguagePair>,
        tokenization: Tokenization,
    ) -> Self {
        Self {
            model: Rc::new(LazyModel::new(load)),
            glossary,
            languages,
            tokenization,
            second_opinion: None,
        }
    }

    /// A service for another job that shares this one's model.
    pub fn for_job<'job>(
        &'job self,
        glossary: &'job Glossary,
        languages: Option<LanguagePair>,
        tokenization: Tokenization,
    ) -> SuggestionService<'job> {
        SuggestionService {
            model: self.model.clone(),
            glossary,
            languages,
            tokenization,
            second_opinion: self.second_opinion,
        }
    }

    pub fn with_second_opinion(self, second_opinion: Option<&'a SecondOpinion>) -> Self {
        Self {
            second_opinion,
            ..self
        }
    }

    /// Returns the suggestions for each of `edit_spans`, in order.
    pub fn suggest(
        &self,
        edit_spans: &[(&SentencePair, &EditSpan)],
    ) -> Result<Vec<Vec<SuggestionRecord>>> {
        self.suggest_for_languages(None, edit_spans)
    }

    /// As [`Self::suggest`]; `languages`, if given, overrides the job's language pair.
    pub fn suggest_for_languages(
        &self,
        languages: Option<&LanguagePair>,
        edit_spans: &[(&SentencePair, &EditSpan)],
    ) -> Result<Vec<Vec<SuggestionRecord>>> {
        let languages = languages.or(self.languages.as_ref());
        let context = SuggestionResources {
            languages,
            tokenization: self.tokenization,
            glossary: self.glossary.for_pair(languages),
            corrections: &CorrectionIndex::default(),
            second_opinion: self.second_opinion,
        };
        let suggestions_by_span = generate_suggestions_batch(context, &*self.model, edit_spans)?;
        let build_span_records =
            |(&(pair, edit_span), suggestions): (&(&SentencePair, &EditSpan), Vec<Suggestion>)| {
                let build_record =
                    |suggestion| self.build_record(pair.target.text(), edit_span, suggestion);
                suggestions.into_iter().map(build_record).collect()
            };
        Ok(edit_spans
            .iter()
            .zip(suggestions_by_span)
            .map(build_span_records)
            .collect())
    }

    fn build_record(
        &self,
        target: &str,
        edit_span: &EditSpan,
        suggestion: Suggestion,
    ) -> SuggestionRecord {
        let Suggestion {
            text,
            origin,
            probability: p,
            ..
        } = suggestion;
        let mut rewrite = TextRewriter::new(target, self.tokenization);
        rewrite.replace_span(edit_span.span, &text);
        let changed = Change::between(target, &rewrite.text)
            .old_span()
            .cover(edit_span.span);
        let suffix_length = target.len() - changed.end;
        let to_char_offset = |end| target[..end].chars().count();
        SuggestionRecord {
            text,
            origin,
            p,
            start: to_char_offset(changed.start),
            end: to_char_offset(changed.end),
            replacement: rewrite.text[changed.start..rewrite.text.len() - suffix_length].to_owned(),
        }
    }
}
