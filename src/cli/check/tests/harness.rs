//! Runs `check` with fake models.

use std::cell::RefCell;
use std::fs;
use std::path::Path;
use std::rc::Rc;

use clap::Parser;
use postedit_qe::{
    BySensitivity, Candidate, ErrorProbabilities, GapLink, InfillRequest, Link, Scores, Suggester,
};
use postedit_text::{Gap, SentencePair, SourceWord, TargetWord};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::check::*;

/// Aligns words by position. `wrong` is a mistranslation, `extra` an addition, `lost` an omission.
struct FakeEstimator {
    card: ModelCard,
    batch_sizes: Rc<RefCell<Vec<usize>>>,
}

pub fn build_fake_scores(pair: &SentencePair) -> Scores {
    let (source, target) = (&pair.source, &pair.target);
    let mut probabilities = ErrorProbabilities::filled(0.01, source.len(), target.len());
    let mut scores = Scores::default();
    for (index, word) in target.words().enumerate() {
        if word.starts_with("wrong") || word == "extra" {
            probabilities.target[index] = 0.8;
            scores.hter += 0.25;
        }
        if index < source.len() && word != "extra" && source.word(index) != "lost" {
            let (source, target) = (SourceWord(index), TargetWord(index));
            scores.links.push(Link {
                source,
                target,
                p: 0.9,
            });
        }
    }
    if let Some(index) = source.words().position(|word| word == "lost") {
        (probabilities.source[index], probabilities.gaps[index]) = (0.7, 0.6);
        let (source, gap) = (SourceWord(index), Gap(index));
        scores.gap_links.push(GapLink {
            source,
            gap,
            p: 0.75,
        });
    }
    if source.word(0) == "unlinked" {
        return Scores::without_links(probabilities, scores.hter);
    }
    scores.error_probabilities = BySensitivity {
        focused: probabilities,
        thorough: ErrorProbabilities::filled(0.9, source.len(), target.len()),
    };
    scores
}

impl Estimator for FakeEstimator {
    fn card(&self) -> &ModelCard {
        &self.card
    }

    fn estimate(&mut self, pairs: &[SentencePair]) -> Result<Vec<Scores>> {
        self.batch_sizes.borrow_mut().push(pairs.len());
        Ok(pairs.iter().map(build_fake_scores).collect())
    }
}

/// Suggests each source word of the request, prefixed with `right&`.
struct FakeSuggester;

impl Suggester for FakeSuggester {
    fn suggest(
        &self,
        request: &InfillRequest,
        _: &dyn Fn() -> bool,
    ) -> Result<Option<Vec<Candidate>>> {
        let candidate = |word: &SourceWord| Candidate {
            text: format!("right&{}", request.pair.source.word(word.0)),
            p: 0.5,
        };
        Ok(Some(request.source_words.iter().map(candidate).collect()))
    }
}

#[derive(Parser)]
pub struct TestCli {
    #[command(flatten)]
    args: Args,
}

pub struct CheckOutput {
    pub out: String,
    pub summary: Result<Summary>,
    pub batch_sizes: Vec<usize>,
}

pub fn check_text(input: &str, options: &[&str], has_color: bool) -> CheckOutput {
    let directory = TempDir::new().unwrap();
    let path = directory.path().join("job.jsonl");
    fs::write(&path, input).unwrap();
    check_path(&path, options, has_color)
}

pub fn check_path(path: &Path, options: &[&str], has_color: bool) -> CheckOutput {
    let cli = TestCli::parse_from([&["check", path.to_str().unwrap()], options].concat());
    let (mut out, batch_sizes) = (Vec::new(), Rc::new(RefCell::new(Vec::new())));
    let mut card = ModelCard {
        name: "fake".into(),
        ..ModelCard::default()
    };
    let french = card.calibration.pairs.entry("en-fr".parse().unwrap());
    french.or_default().focused.target = 0.9;
    let load = |_: &crate::model_loader::ModelLoader| {
        let (card, batch_sizes) = (card.clone(), batch_sizes.clone());
        Ok(Box::new(FakeEstimator { card, batch_sizes }) as Box<dyn Estimator>)
    };
    let summary = cli.args.check(CheckContext {
        read_card: &|_| Ok(card.clone()),
        load_estimator: &load,
        load_suggester: &|| Ok(Box::new(FakeSuggester)),
        checker_factory: CheckerFactory::default(),
        out: &mut out,
        has_color,
        progress: &ProgressBar::hidden(),
    });
    CheckOutput {
        out: String::from_utf8(out).unwrap(),
        summary,
        batch_sizes: batch_sizes.take(),
    }
}

pub fn format_jsonl(pairs: &[(&str, &str)]) -> String {
    let line =
        |(source, target): &(_, _)| json!({"source": source, "target": target}).to_string() + "\n";
    pairs.iter().map(line).collect()
}

pub fn check_pairs(pairs: &[(&str, &str)], options: &[&str]) -> CheckOutput {
    check_text(&format_jsonl(pairs), options, false)
}

pub fn check_to_records(pairs: &[(&str, &str)], options: &[&str]) -> Vec<Value> {
    let run = check_pairs(pairs, &[&["--format", "jsonl"], options].concat());
    run.out
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}
