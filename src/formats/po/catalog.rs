//! A parsed PO file: its header, its plural rule, and the segments of its entries.

use anyhow::Result;
use postedit_text::Language;

use super::parse::{PoEntry, parse_entries};
use super::plural::{DEFAULT_PLURAL_RULE, PluralRule, find_language_rule};
use crate::encoding::line_number_at;
use crate::flag_note::{extract_flags, parse_flag_note};
use crate::segment::{PluralForm, hash_content_id};
use crate::{Segment, TranslationState};

/// What xgettext writes as the `Plural-Forms` of a template.
pub const TEMPLATE_PLURAL_RULE: &str = "nplurals=INTEGER; plural=EXPRESSION;";

pub struct Catalog<'a> {
    pub header: Option<PoEntry<'a>>,
    pub messages: Vec<PoEntry<'a>>,
    /// `None` if the header has no valid rule and no usual one fits the entries.
    pub plural_rule: Option<PluralRule>,
    /// The `Plural-Forms` value of `plural_rule`, if the header declares none.
    pub inferred_plural_forms: Option<&'static str>,
    pub warning: Option<String>,
}

impl<'a> Catalog<'a> {
    /// `requested_target` selects the plural rule if the header names no language.
    pub fn parse(text: &'a str, requested_target: Option<&Language>) -> Result<Self> {
        let is_header = |entry: &PoEntry| entry.singular.is_empty() && entry.context.is_none();
        let (headers, messages): (Vec<_>, _) =
            parse_entries(text)?.into_iter().partition(is_header);
        let mut catalog = Self {
            header: headers.into_iter().next(),
            messages,
            plural_rule: None,
            inferred_plural_forms: None,
            warning: None,
        };
        if catalog.messages.is_empty() {
            catalog.warning = Some("it has no messages".to_owned());
        } else if catalog.messages.iter().any(|entry| entry.plural.is_some()) {
            let language = catalog.parse_language("Language");
            catalog.read_plural_rule(text, language.as_ref().or(requested_target));
        }
        Ok(catalog)
    }

    fn read_plural_rule(&mut self, text: &str, language: Option<&Language>) {
        // gettext searches the whole header for the rule, whatever the field is called.
        let has_field = self.get_header_field("Plural-Forms").is_some();
        let has_attribute = |text: &str| text.contains("nplurals=") || text.contains("plural=");
        let header = self.header.as_ref();
        let Some(header) = header.filter(|it| has_field || has_attribute(&it.forms[0].text)) else {
            return self.infer_plural_rule(language);
        };
        match PluralRule::parse(&header.forms[0].text) {
            Ok(rule) => self.plural_rule = Some(rule),
            Err(_) if header.forms[0].text.contains(TEMPLATE_PLURAL_RULE) => {
                if language.is_some() {
                    self.infer_plural_rule(language);
                }
            }
            Err(error) => {
                let line = line_number_at(text, header.start);
                self.warning = Some(format!(
                    "line {line}: Plural-Forms is invalid: {error}; plural forms are listed as they are in the file"
                ));
            }
        }
    }

    /// Selects the language's usual rule, or else gettext's default, if the translations fit it.
    fn infer_plural_rule(&mut self, language: Option<&Language>) {
        let usual_rule = language.and_then(|language| find_language_rule(language.tag()));
        let is_translated = |entry: &&PoEntry| {
            entry.plural.is_some() && entry.forms.iter().any(|form| !form.text.is_empty())
        };
        for value in usual_rule.into_iter().chain([DEFAULT_PLURAL_RULE]) {
            let rule = PluralRule::parse(value).expect("the built-in rules are valid");
            let mut translated = self.messages.iter().filter(is_translated);
            // A template has two empty forms in any language. More show that the rule has more.
            let has_surplus = |entry: &PoEntry| entry.forms.len() > rule.form_count().max(2);
            if translated.all(|entry| entry.forms.len() == rule.form_count())
                && !self.messages.iter().any(has_surplus)
            {
                self.warning = Some(format!("the header has no Plural-Forms; assuming {value}"));
                (self.plural_rule, self.inferred_plural_forms) = (Some(rule), Some(value));
                return;
            }
        }
        self.warning = Some("the header has no Plural-Forms, which msgfmt requires".to_owned());
    }

    fn get_header_field(&self, name: &str) -> Option<&str> {
        let lines = self.header.as_ref()?.forms[0].text.lines();
        let mut fields = lines.filter_map(|line| line.split_once(':'));
        let (_, value) = fields.find(|(key, _)| key.trim().eq_ignore_ascii_case(name))?;
        Some(value.trim())
    }

    pub fn parse_language(&self, field_name: &str) -> Option<Language> {
        Language::from_tag(self.get_header_field(field_name)?)
    }

    /// The number of `msgstr` that `entry` must have in order to compile.
    pub fn count_required_forms(&self, entry: &PoEntry) -> usize {
        let rule = self.plural_rule.as_ref().filter(|_| entry.plural.is_some());
        rule.map_or(entry.forms.len(), PluralRule::form_count)
    }

    /// One segment for each required form, and for any further form that has text.
    pub fn count_segments(&self, entry: &PoEntry) -> usize {
        let last_translated = entry.forms.iter().rposition(|form| !form.text.is_empty());
        let translated_count = last_translated.map_or(0, |index| index + 1);
        self.count_required_forms(entry).max(translated_count)
    }

    pub fn build_segments(&self, entry: &PoEntry) -> Vec<Segment> {
        let id = match &entry.context {
            Some(context) => hash_content_id(&[context, &entry.singular]),
            None => hash_content_id(&[&entry.singular]),
        };
        let max_length = entry.find_flag_value("max-length:");
        let segment_count = self.count_segments(entry);
        let comments = entry.comments.iter();
        let translator_comments = comments.filter_map(|comment| comment.text.strip_prefix("# "));
        let mut translator_comments = translator_comments.map(str::to_owned).collect();
        let mut flag_comments = extract_flags(&mut translator_comments, segment_count);
        let template = Segment {
            id,
            source: entry.singular.clone(),
            locked: entry.has_flag("read-only"),
            is_explicit_draft: entry.has_flag("fuzzy"),
            context: entry.context.clone(),
            notes: collect_notes(entry, segment_count),
            max_length: max_length.and_then(|limit| limit.parse().ok()),
            placeholder_dialects: entry.parse_dialects(),
            ..Segment::default()
        };
        let is_confirmed = !entry.has_flag("fuzzy");
        let mut segments = vec![template; segment_count];
        for (index, segment) in segments.iter_mut().enumerate() {
            segment.flag_comment = flag_comments[index].take();
            if let Some(form) = entry.forms.get(index) {
                segment.target = form.text.clone();
            }
            segment.state = TranslationState::from_target(&segment.target, is_confirmed);
            if let Some(plural_source) = &entry.plural {
                self.set_plural_form(segment, entry, plural_source, index);
            }
        }
        segments
    }

    fn set_plural_form(
        &self,
        segment: &mut Segment,
        entry: &PoEntry,
        plural_source: &str,
        index: usize,
    ) {
        let has_other_forms = entry.forms.len() > 1;
        let (is_singular, may_omit_count) = match &self.plural_rule {
            Some(rule) => (
                rule.is_singular(index),
                rule.may_omit_count(index, entry.parse_range().as_ref()),
            ),
            None => (index == 0 && has_other_forms, has_other_forms),
        };
        if !is_singular {
            segment.source = plural_source.to_owned();
        }
        segment.id += &format!("[{index}]");
        let prefix = segment.context.take().map(|context| context + ", ");
        segment.context = Some(format!("{}plural form {index}", prefix.unwrap_or_default()));
        segment.plural_form = Some(PluralForm {
            may_omit_count,
            plural_source: Some(plural_source.to_owned()),
            is_unused: index >= self.count_required_forms(entry),
        });
    }
}

fn collect_notes(entry: &PoEntry, segment_count: usize) -> Vec<String> {
    let kinds = [("", "#."), ("", "# "), ("Was: ", "#|"), ("", "#:")];
    let build_note = |(label, prefix): (&str, &str)| {
        let comments = entry.comments.iter();
        let lines = comments.filter_map(|comment| comment.text.strip_prefix(prefix));
        let lines = lines.filter(|line| parse_flag_note(line, segment_count).is_none());
        let text = lines.map(str::trim).collect::<Vec<_>>().join(" ");
        (!text.is_empty()).then(|| [label, &text].concat())
    };
    kinds.into_iter().filter_map(build_note).collect()
}
