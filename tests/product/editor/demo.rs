//! Checks each demo note against the shipped model. `assets/demo.toml` explains the format.
#![cfg(feature = "embedded-model")]

use std::cell::LazyCell;
use std::path::PathBuf;

use postedit_editor::{Action, App, ClickTarget, EditorConfig, Event, ProjectedEdit};
use postedit_models::{
    BaseModelLocation, Bundle, CheckpointFiles, ComputeContext, InfillingModel, ModelTask,
    OnePassEstimator,
};
use postedit_pipeline::{ScoreRequest, ScoredPair};
use postedit_qe::{Estimator, InfillRequest, Operation, Sensitivity, Suggester};
use postedit_text::{LanguagePair, SentencePair, Span, Tokenization};
use serde::Deserialize;

use crate::harness::cells::ScreenAssertions;
use crate::harness::editor::{TestEditor, create_config, create_document};

#[derive(Deserialize)]
struct Cases {
    case: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    title: String,
    pair: LanguagePair,
    source: String,
    target: String,
    expect: Vec<Expectation>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Expectation {
    #[serde(rename = "press")]
    actions: Vec<Action>,
    #[serde(rename = "marked")]
    edits: Vec<ExpectedEdit>,
    #[serde(rename = "unmarked")]
    unhighlighted_texts: Vec<String>,
    #[serde(rename = "linked")]
    links: Vec<[String; 2]>,
    #[serde(rename = "edits")]
    edit_count: Option<usize>,
    text: Option<String>,
    #[serde(rename = "wording")]
    top_suggestion: Option<String>,
    #[serde(rename = "offered")]
    suggestions: Vec<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct ExpectedEdit {
    op: Operation,
    source: Option<String>,
    target: Option<String>,
    before: Option<String>,
}

impl Expectation {
    fn needs_suggestions(&self) -> bool {
        let applies_suggestion =
            |action: &Action| matches!(action, Action::Accept | Action::AcceptConfident);
        self.top_suggestion.is_some()
            || !self.suggestions.is_empty()
            || self.actions.iter().any(applies_suggestion)
    }

    /// A message for each expectation that `app` does not meet.
    fn find_failures(&self, app: &App) -> Vec<String> {
        let (projection, source, text) = (
            &app.projection,
            &app.current_segment().source,
            &app.current_segment().text,
        );
        let contains_text = |spans: &[Span], text: &str, part: &Option<String>| {
            part.as_ref()
                .is_none_or(|part| spans.iter().any(|span| span.slice(text).contains(part)))
        };
        let matches_edit = |projected: &ProjectedEdit, expected: &ExpectedEdit| {
            projected.edit.op == expected.op
                && contains_text(&projected.source, source, &expected.source)
                && contains_text(&projected.target, text, &expected.target)
                && expected
                    .before
                    .as_ref()
                    .is_none_or(|before| text[projected.start()..].starts_with(before))
        };
        let is_highlighted = |part: &&String| {
            let start = text
                .find(*part)
                .expect("each `unmarked` string occurs in the target");
            let mut spans = projection
                .edits
                .iter()
                .flat_map(|projected| &projected.target);
            spans.any(|span| span.overlaps(Span::new(start, start + part.len())))
        };
        let is_linked = |[from, to]: &[String; 2]| {
            let mut words = (0..projection.target.len())
                .filter(|&word| projection.target[word].span.slice(text) == to);
            words.any(|word| {
                projection
                    .source_spans(word)
                    .any(|span| span.slice(source) == from)
            })
        };
        let missing = self.edits.iter().filter(|expected| {
            !projection
                .edits
                .iter()
                .any(|projected| matches_edit(projected, expected))
        });
        let mut failures: Vec<String> =
            missing.map(|expected| format!("no {expected:?}")).collect();
        failures.extend(
            self.unhighlighted_texts
                .iter()
                .filter(is_highlighted)
                .map(|part| format!("{part} is highlighted")),
        );
        failures.extend(
            self.links
                .iter()
                .filter(|link| !is_linked(link))
                .map(|link| format!("no link {link:?}")),
        );
        failures.extend(
            self.edit_count
                .filter(|&edit_count| edit_count != projection.edits.len())
                .map(|edit_count| format!("not {edit_count} edits")),
        );
        failures.extend(
            self.text
                .iter()
                .filter(|expected| *expected != text)
                .map(|expected| format!("not {expected}")),
        );
        let listed = app
            .suggestions
            .list
            .iter()
            .flat_map(|listed| &listed.suggestions);
        let listed: Vec<&String> = listed.map(|suggestion| &suggestion.text).collect();
        let not_first = self
            .top_suggestion
            .iter()
            .filter(|expected| listed.first() != Some(expected));
        failures.extend(not_first.map(|expected| format!("{expected} is not first")));
        let not_suggested = self
            .suggestions
            .iter()
            .filter(|expected| !listed.contains(expected));
        failures.extend(not_suggested.map(|expected| format!("{expected} is not suggested")));
        failures
    }
}

fn load_shipped_model<M>(
    task: ModelTask,
    load: fn(&Bundle, &CheckpointFiles<PathBuf>, &ComputeContext) -> anyhow::Result<M>,
) -> M {
    let directory = match task {
        ModelTask::Tagging => concat!(env!("CARGO_MANIFEST_DIR"), "/assets/default"),
        ModelTask::Infilling => concat!(env!("CARGO_MANIFEST_DIR"), "/assets/wordings"),
    };
    let bundle = Bundle::open(directory.as_ref()).unwrap();
    let source = BaseModelLocation {
        directory: None,
        verification_directory: concat!(env!("CARGO_TARGET_TMPDIR"), "/postedit/checked").into(),
    };
    let base = bundle.base_models()[0].fetch(&source, &|_| {}).unwrap();
    load(
        &bundle,
        &base,
        &ComputeContext::new("auto".parse().unwrap(), Default::default()).unwrap(),
    )
    .unwrap()
}

#[test]
fn shipped_model_meets_demo_expectations() {
    // Read at run time, so that changing a sentence needs no rebuild.
    let cases = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/assets/demo.toml"));
    let Cases { case: cases } = toml::from_str(&cases.unwrap()).unwrap();
    let mut model = load_shipped_model(ModelTask::Tagging, OnePassEstimator::load);
    let infilling_model =
        LazyCell::new(|| load_shipped_model(ModelTask::Infilling, InfillingModel::load));
    let suggest =
        |request: &InfillRequest| infilling_model.suggest(request, &|| true).unwrap().unwrap();
    let card = model.card().clone();
    let mut analyze = |request: &ScoreRequest| {
        let pair = SentencePair::new(&request.source, &request.target, Tokenization::Raw);
        let scores = Ok((&mut model as &mut dyn Estimator)
            .estimate_decoded(std::slice::from_ref(&pair))
            .unwrap()
            .remove(0));
        ScoredPair { pair, scores }
    };
    let mut report = String::new();
    for case in cases {
        let mut editor = TestEditor::new_unscored(EditorConfig {
            pair: Some(case.pair),
            card: Ok(card.clone()),
            sensitivity: Sensitivity::Thorough,
            ..create_config(create_document(&[&format!(
                "{} => {}",
                case.source, case.target
            )]))
        });
        let needs_suggestions = case.expect.iter().any(Expectation::needs_suggestions);
        let mut serve_requests = |editor: &mut TestEditor| {
            editor.rescore_with(&mut analyze);
            if needs_suggestions {
                editor.serve_suggestions_with(suggest);
            }
        };
        serve_requests(&mut editor);
        for (number, expectation) in (1..).zip(&case.expect) {
            for &action in &expectation.actions {
                serve_requests(editor.send_event(Event::Click(ClickTarget::Action(action))));
            }
            let failures = expectation.find_failures(editor.app());
            if !failures.is_empty() {
                report += &format!(
                    "\n{}, expectation {number}: {}\n{}\n",
                    case.title,
                    failures.join("; "),
                    editor.screen_text()
                );
            }
        }
    }
    assert!(report.is_empty(), "{report}");
}
