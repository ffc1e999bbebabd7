//! Connects a glossary to the QA checks.

use std::sync::Arc;

use postedit_checks::{Checker, TermQuery, TermUsage, Termbase};
use postedit_resources::glossary::{Glossary, TermOccurrence};
use postedit_text::LanguagePair;

/// Creates a checker that runs every QA check, including that of the terms in `glossary`.
pub fn create_checker(pair: Option<LanguagePair>, glossary: Arc<Glossary>) -> Checker {
    Checker::new(pair).with_termbase(GlossaryTermbase(glossary))
}

#[derive(Debug)]
struct GlossaryTermbase(Arc<Glossary>);

impl Termbase for GlossaryTermbase {
    fn find_usages<'a>(&'a self, query: &TermQuery) -> Vec<TermUsage<'a>> {
        let mut occurrences = self.0.for_pair(query.pair).find_terms(query.masked_source);
        occurrences.sort_by_key(|occurrence| &occurrence.term.source);
        let create_usage = |group: &[TermOccurrence<'a>]| {
            let term = group[0].term;
            TermUsage {
                term: &term.source,
                allowed_translations: &term.targets,
                source_spans: group.iter().map(|occurrence| occurrence.span).collect(),
                forbidden_spans: term.find_forbidden(query.masked_target),
                is_translated: term.is_translated_in(query.target),
            }
        };
        let groups = occurrences.chunk_by(|a, b| a.term.source == b.term.source);
        groups.map(create_usage).collect()
    }

    fn has_target_word(&self, pair: Option<&LanguagePair>, folded_word: &str) -> bool {
        self.0.for_pair(pair).has_target_word(folded_word)
    }
}

#[cfg(test)]
mod tests {
    use postedit_checks::{CheckKind, Finding};
    use postedit_formats::Segment;
    use postedit_resources::glossary::Term;
    use postedit_text::Span;
    use proptest::prelude::*;

    use super::*;

    /// Up to 11 fragments that are hard to tokenize, fold or mask.
    const TEXT_PATTERN: &str = "(1|٣|𝟗|[., \u{A0}]|万|九|pm|%|s|<b>|</b>|[{}]|\u{FFFE}|\u{FFFF}|http://|é|\u{301}|@|\n|İ|-){0,11}";

    /// Each of `terms` is a source, its allowed translation and its forbidden one.
    fn run_checks(pair: &str, terms: &[[String; 3]], source: &str, target: &str) -> Vec<Finding> {
        let mut glossary = Glossary::default();
        glossary.extend(
            terms
                .iter()
                .cloned()
                .map(|[source, allowed, forbidden]| Term {
                    source,
                    targets: vec![allowed],
                    forbidden: vec![forbidden],
                    notes: Vec::new(),
                }),
        );
        let segment = Segment::new("1".into(), source.into(), target.into());
        create_checker(pair.parse().ok(), Arc::new(glossary)).check(&segment, target)
    }

    #[test]
    fn glossary_terms_are_used_and_forbidden_ones_are_not() {
        let terms = [["printer", "Drucker", "Printer"].map(String::from)];
        let describe_findings = |source: &str, target: &str| -> Vec<String> {
            let join = |spans: &[Span], text| {
                spans
                    .iter()
                    .map(|span| span.slice(text))
                    .collect::<String>()
            };
            let describe = |finding: &Finding| {
                assert_eq!(finding.kind, CheckKind::Glossary);
                format!(
                    "{} / {}",
                    join(&finding.source, source),
                    join(&finding.target, target)
                )
            };
            run_checks("", &terms, source, target)
                .iter()
                .map(describe)
                .collect()
        };
        assert!(describe_findings("With printers", "Mit Laserdruckern").is_empty());
        assert_eq!(
            describe_findings("The printer", "Das Gerät"),
            ["printer / "]
        );
        assert_eq!(
            describe_findings("The printer", "Der Drucker oder Printer"),
            ["printer / Printer"]
        );
    }

    proptest! {
        #[test]
        fn spans_lie_on_character_boundaries(
            terms in prop::collection::vec([TEXT_PATTERN; 3], 30),
            source in TEXT_PATTERN,
            target in TEXT_PATTERN,
        ) {
            for finding in run_checks("en-zh", &terms, &source, &target) {
                prop_assert!(finding.source.iter().all(|span| source.get(span.range()).is_some()));
                prop_assert!(finding.target.iter().all(|span| target.get(span.range()).is_some()));
            }
        }
    }
}
