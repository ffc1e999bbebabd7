//! Evaluates suggestions by exact match on WeTS and by simulated post-editing.

mod simulation;
#[cfg(test)]
mod tests;
mod wrong_language;

use anyhow::Result;
use postedit_datasets::wets::LabeledInfillRequest;
use postedit_pipeline::suggestions::{
    EditSpan, Suggestion, SuggestionResources, generate_suggestions_batch,
};
use postedit_qe::Suggester;
use postedit_text::is_unspaced;
pub use simulation::PostEditSimulation;
pub use wrong_language::WrongLanguageDetector;

use super::MetricReport;
use super::counts::Ratio;

const MAX_WORDS: usize = 2;
const MAX_CHARACTERS: usize = 4;

/// Reports exact-match accuracy on the first `limit` short `items`. Deletions are excluded, since
/// WeTS omits the deleted words.
pub fn measure_exact_match(
    report: &mut MetricReport,
    job: SuggestionResources,
    suggester: &dyn Suggester,
    items: &[LabeledInfillRequest],
    limit: usize,
) -> Result<()> {
    let short: Vec<&LabeledInfillRequest> = items
        .iter()
        .filter(|item| is_short(item))
        .take(limit)
        .collect();
    report.add_count("items", items.len());
    report.add_count("short_items", short.len());
    let span = |item: &&LabeledInfillRequest| {
        EditSpan::new(
            &item.request.pair,
            item.request.target_range.clone(),
            item.request.source_words.clone(),
        )
    };
    let spans: Vec<EditSpan> = short.iter().map(span).collect();
    let spans: Vec<_> = short
        .iter()
        .map(|item| &item.request.pair)
        .zip(&spans)
        .collect();
    let suggestions = generate_suggestions_batch(job, suggester, &spans)?;

    let mut measure = |name, predicate: &dyn Fn(&LabeledInfillRequest, &[Suggestion]) -> bool| {
        let ratios = short
            .iter()
            .zip(&suggestions)
            .map(|(item, suggestions)| Ratio::from_bool(predicate(item, suggestions)));
        report.add_metrics(
            "wording",
            &ratios.collect::<Vec<_>>(),
            &[(name, Ratio::value)],
        );
    };
    let is_match = |item: &LabeledInfillRequest, suggestion: &Suggestion| {
        suggestion
            .text
            .split_whitespace()
            .eq(item.expected.text().split_whitespace())
    };
    measure("top1", &|item, suggestions| {
        suggestions
            .first()
            .is_some_and(|first| is_match(item, first))
    });
    measure("top5", &|item, suggestions| {
        suggestions
            .iter()
            .any(|suggestion| is_match(item, suggestion))
    });
    measure("offered", &|_, suggestions| !suggestions.is_empty());

    let pairs = items.iter().map(|item| &item.request.pair);
    let detector = WrongLanguageDetector::new(pairs, items.iter().map(|item| &item.expected));
    let wrong_language_ratios = spans
        .iter()
        .zip(&suggestions)
        .map(|((pair, _), suggestions)| detector.wrong_language_ratio(pair, suggestions));
    wrong_language::report_ratios(report, &wrong_language_ratios.collect::<Vec<_>>());
    Ok(())
}

fn is_short(LabeledInfillRequest { request, expected }: &LabeledInfillRequest) -> bool {
    let words = expected.text().split_whitespace();
    let is_chinese = request.pair.target.text().contains(is_unspaced)
        && !request.pair.source.text().contains(is_unspaced);
    if is_chinese {
        (1..=MAX_CHARACTERS).contains(&words.flat_map(str::chars).count())
    } else {
        (1..=MAX_WORDS).contains(&words.count())
    }
}
