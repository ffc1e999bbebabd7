//! Runs the enabled QA checks, and removes the findings that the project ignores.

use std::sync::Arc;

use postedit_formats::Segment;
use postedit_text::LanguagePair;
use postedit_text::inline::InlineParser;

use super::repetitions::StreamingRepetitionChecker;
use super::spelling::SpellingContext;
use super::{
    CheckInput, CheckKind, CheckSet, Dictionaries, Finding, ProjectConfig, SharedTargetIndex,
    Termbase, accelerators, addresses, brackets, doubled_words, end_punctuation, inline_units,
    language, layout, mask_non_prose, measurement_units, numbers, placeholders, spacing, spelling,
    terms, untranslated,
};

/// Maximum number of entries in each index of a [`StreamingChecker`].
pub(super) const MAX_TRACKED_SEGMENTS: usize = 200_000;

#[derive(Clone, Debug, Default)]
pub struct Checker {
    pair: Option<LanguagePair>,
    termbase: Option<Arc<dyn Termbase>>,
    disabled_checks: CheckSet,
    project: Arc<ProjectConfig>,
    dictionaries: Dictionaries,
}

impl Checker {
    pub fn new(pair: Option<LanguagePair>) -> Self {
        Self {
            pair,
            ..Self::default()
        }
    }

    /// Enables the glossary check.
    pub fn with_termbase(self, termbase: impl Termbase + 'static) -> Self {
        Self {
            termbase: Some(Arc::new(termbase)),
            ..self
        }
    }

    /// Disables checks in addition to those that the project disables.
    pub fn with_disabled(self, disabled_checks: CheckSet) -> Self {
        Self {
            disabled_checks,
            ..self
        }
    }

    pub fn with_project(self, project: Arc<ProjectConfig>) -> Self {
        Self { project, ..self }
    }

    /// Enables the spelling check for the languages of `dictionaries`.
    pub fn with_dictionaries(self, dictionaries: Dictionaries) -> Self {
        Self {
            dictionaries,
            ..self
        }
    }

    pub fn is_enabled(&self, kind: CheckKind) -> bool {
        !self.disabled_checks.contains(kind) && !self.project.disabled_checks.contains(kind)
    }

    /// Whether the check of `finding` is enabled, and the project does not ignore it.
    pub fn is_finding_open(&self, finding: &Finding, source: &str, target: &str) -> bool {
        let ignored = &self.project.ignored_findings;
        self.is_enabled(finding.kind)
            && (ignored.is_empty() || !ignored.contains(&finding.compute_key(source, target)))
    }

    /// Returns the open findings of the single-segment checks for `target` as a translation of
    /// `segment`. The segment's own languages take precedence over `self.pair`.
    pub fn check(&self, segment: &Segment, target: &str) -> Vec<Finding> {
        let mut findings = self.run_checks(segment, target);
        findings.retain(|finding| self.is_finding_open(finding, &segment.source, target));
        findings
    }

    fn run_checks(&self, segment: &Segment, target: &str) -> Vec<Finding> {
        let source = &*segment.source;
        if target.trim().is_empty() {
            let empty = Finding::new(CheckKind::Untranslated, "the target is empty");
            return (!source.trim().is_empty())
                .then_some(empty)
                .into_iter()
                .collect();
        }
        let parser = InlineParser::new(source, segment.placeholder_dialects.as_deref());
        let input = CheckInput {
            source,
            target,
            masked_source: mask_non_prose(source, &parser),
            masked_target: mask_non_prose(target, &parser),
            pair: segment.languages.as_ref().or(self.pair.as_ref()),
            has_icu_syntax_error: (parser.parse_icu_message(target))
                .is_some_and(|message| !message.errors.is_empty()),
            parser,
        };
        let mut findings: Vec<Finding> = numbers::check_numbers(&input).into_iter().collect();
        findings.extend(measurement_units::check_units(&input));
        findings.extend(inline_units::check_tags(&input, segment));
        findings.extend(placeholders::check_placeholders(&input, segment));
        findings.extend(addresses::check_addresses(&input));
        findings.extend(untranslated::check_untranslated(&input));
        if self.is_enabled(CheckKind::Language) {
            findings.extend(language::check_language(&input));
        }
        findings.extend(layout::check_whitespace(&input, segment.is_indented));
        findings.extend(layout::check_length(target, segment));
        if let Some(termbase) = &self.termbase {
            findings.extend(terms::check_terms(&input, &**termbase));
        }
        findings.extend(spacing::check_double_spaces(&input));
        findings.extend(spacing::check_punctuation_spacing(&input));
        findings.extend(end_punctuation::check_end_punctuation(&input));
        findings.extend(brackets::check_brackets(&input));
        findings.extend(brackets::check_quotation_marks(&input));
        findings.extend(doubled_words::check_doubled_words(&input));
        findings.extend(accelerators::check_accelerator(&input));
        findings.extend(self.check_spelling(&input, &findings));
        findings
    }

    /// Skips the text that `findings` already report as untranslated or in another language.
    fn check_spelling(&self, input: &CheckInput, findings: &[Finding]) -> Vec<Finding> {
        let dictionary = (input.pair)
            .filter(|_| self.is_enabled(CheckKind::Spelling) && !input.has_icu_syntax_error)
            .and_then(|pair| self.dictionaries.get(&pair.target));
        let Some(dictionary) = dictionary else {
            return Vec::new();
        };
        let foreign_spans = findings
            .iter()
            .filter(|finding| matches!(finding.kind, CheckKind::Untranslated | CheckKind::Language))
            .flat_map(|finding| finding.target.iter().copied());
        let context = SpellingContext {
            dictionary,
            project: &self.project,
            termbase: self.termbase.as_deref(),
        };
        spelling::check_spelling(input, &context, foreign_spans)
    }
}

/// Checks a file's segments in order, and compares each with the preceding ones by hash.
#[derive(Debug)]
pub struct StreamingChecker {
    checker: Checker,
    repetitions: StreamingRepetitionChecker,
    shared_targets: SharedTargetIndex,
    next_index: usize,
}

impl StreamingChecker {
    pub fn new(checker: Checker) -> Self {
        Self {
            checker,
            repetitions: StreamingRepetitionChecker::default(),
            shared_targets: SharedTargetIndex::default(),
            next_index: 0,
        }
    }

    pub fn check_next(&mut self, segment: &Segment) -> Vec<Finding> {
        let (source, target) = (&segment.source, &segment.target);
        let repetition = self.repetitions.check(self.next_index, segment);
        // Segments past the limit share one slot, so they are still compared with the tracked ones.
        let slot = self.next_index.min(MAX_TRACKED_SEGMENTS);
        self.shared_targets.update(slot, segment, target);
        self.next_index += 1;
        let mut findings = self.checker.check(segment, target);
        let inconsistencies = repetition
            .into_iter()
            .chain(self.shared_targets.check(slot));
        findings
            .extend(inconsistencies.filter(|it| self.checker.is_finding_open(it, source, target)));
        findings
    }
}
