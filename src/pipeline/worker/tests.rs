use std::sync::mpsc::{self, Receiver, Sender};

use anyhow::{Result, bail};
use postedit_qe::Scores;
use postedit_qe::{
    Candidate, EstimationTask, IncrementalEstimator, InfillRequest, ModelCard, SkipReason,
    StepOutcome,
};
use postedit_text::SentencePair;

use super::*;
use crate::PersistentCache;
use crate::{ModelStatus, RequestKey, ScoreError};

/// Sends each batch to `started`, then blocks until `proceed` receives a message.
struct GatedModel {
    card: ModelCard,
    started: Sender<Vec<String>>,
    proceed: Receiver<()>,
}

impl Estimator for GatedModel {
    fn card(&self) -> &ModelCard {
        &self.card
    }

    fn estimate(&mut self, pairs: &[SentencePair]) -> Result<Vec<Scores>> {
        let targets: Vec<String> = pairs.iter().map(|pair| pair.target.text().into()).collect();
        self.started.send(targets.clone())?;
        // Dropping the sender unblocks all later calls.
        self.proceed.recv().ok();
        assert!(
            !targets.contains(&"poison".into()),
            "out of memory\nframe #0"
        );
        Ok(vec![Scores::default(); pairs.len()])
    }
}

/// Takes three gated steps for a pair, and reports each as the target and the step's number.
struct IncrementalModel(GatedModel);

struct IncrementalTask<'a> {
    model: &'a GatedModel,
    target: String,
    step_count: usize,
}

impl Estimator for IncrementalModel {
    fn card(&self) -> &ModelCard {
        &self.0.card
    }

    fn estimate(&mut self, _: &[SentencePair]) -> Result<Vec<Scores>> {
        bail!("it cannot be interrupted this way")
    }

    fn as_incremental(&self) -> Option<&dyn IncrementalEstimator> {
        Some(self)
    }
}

impl IncrementalEstimator for IncrementalModel {
    fn start_task(&self, pair: &SentencePair) -> Box<dyn EstimationTask + '_> {
        Box::new(IncrementalTask {
            model: &self.0,
            target: pair.target.text().into(),
            step_count: 0,
        })
    }
}

impl EstimationTask for IncrementalTask<'_> {
    fn run_step(&mut self) -> Result<StepOutcome> {
        self.step_count += 1;
        self.model
            .started
            .send(vec![format!("{}{}", self.target, self.step_count)])?;
        self.model.proceed.recv().ok();
        Ok(match self.step_count {
            1 => StepOutcome::PartialScores(Scores::default()),
            2 => StepOutcome::Pending,
            _ => StepOutcome::Done(Scores::default()),
        })
    }
}

struct SingleEntryCache;

impl PersistentCache for SingleEntryCache {
    fn get(&mut self, pair: &SentencePair) -> Option<Scores> {
        (pair.target.text() == "cached").then(Scores::default)
    }

    fn put(&mut self, _: &SentencePair, _: &Scores) {}
}

fn spawn_worker(load: ModelLoader) -> (ModelWorker, Receiver<WorkerResponse>) {
    spawn_with_suggester(load, Box::new(|_| bail!("no weights")))
}

fn spawn_with_suggester(
    load: ModelLoader,
    load_suggester: SuggesterLoader,
) -> (ModelWorker, Receiver<WorkerResponse>) {
    let (sender, responses) = mpsc::channel();
    let config = WorkerConfig {
        load_estimator: load,
        load_suggester,
        lookup: ScoreLookup::with_cache(SingleEntryCache, &ModelCard::default()),
        tokenization: Tokenization::Whitespace,
    };
    (
        ModelWorker::spawn(config, move |response| drop(sender.send(response))),
        responses,
    )
}

fn create_gated_loader() -> (ModelLoader, Receiver<Vec<String>>, Sender<()>) {
    let ((started, batches), (gate, proceed)) = (mpsc::channel(), mpsc::channel());
    let model = GatedModel {
        card: ModelCard::default(),
        started,
        proceed,
    };
    (Box::new(|_| Ok(Box::new(model))), batches, gate)
}

/// A target that starts with `!` is urgent.
fn create_score_requests(targets: &[&str]) -> Vec<ScoreRequest> {
    let request = |&target: &&str| ScoreRequest {
        key: RequestKey::new("", "source", target),
        source: "source".into(),
        target: target.into(),
        tokenized_pair: None,
        is_urgent: target.starts_with('!'),
    };
    targets.iter().map(request).collect()
}

fn receive_outcomes(
    responses: &Receiver<WorkerResponse>,
    count: usize,
) -> Vec<(String, Option<ScoreError>)> {
    let outcome = |response| match response {
        WorkerResponse::FinalScores(_, scored) => Some((
            scored.pair.target.text().into(),
            scored.scores.clone().err(),
        )),
        _ => None,
    };
    responses.iter().filter_map(outcome).take(count).collect()
}

#[test]
fn a_new_list_replaces_the_last_and_nothing_is_scored_twice() {
    let (load, batches, gate) = create_gated_loader();
    let (worker, _responses) = spawn_worker(load);
    worker.set_score_requests(create_score_requests(&["!a", "b", "c"]));
    assert_eq!(batches.recv().unwrap(), ["!a"]);
    worker.set_score_requests(create_score_requests(&["d"]));
    worker.set_score_requests(create_score_requests(&["!a", "!e", "f", "f", "g"]));
    drop((gate, worker));
    assert_eq!(
        batches.iter().collect::<Vec<_>>(),
        [vec!["!e"], vec!["f", "g"]]
    );
}

#[test]
fn incremental_model_sends_tags_first_and_is_suspended_or_canceled_between_steps() {
    let ((started, steps), (gate, proceed)) = (mpsc::channel(), mpsc::channel());
    let model = IncrementalModel(GatedModel {
        card: ModelCard::default(),
        started,
        proceed,
    });
    let (worker, responses) = spawn_worker(Box::new(|_| Ok(Box::new(model))));
    worker.set_score_requests(create_score_requests(&["a"]));
    assert_eq!(steps.recv().unwrap(), ["a1"]);
    worker.set_score_requests(create_score_requests(&["!b", "a"]));
    gate.send(()).unwrap();
    assert_eq!(steps.recv().unwrap(), ["!b1"]);
    worker.set_score_requests(create_score_requests(&["cached", "a"]));
    drop((gate, worker));
    assert_eq!(steps.iter().flatten().collect::<Vec<_>>(), ["a2", "a3"]);
    let events = responses.iter().filter_map(|response| match response {
        WorkerResponse::PartialScores(_, it) => Some(format!("tags of {}", it.pair.target.text())),
        WorkerResponse::FinalScores(_, it) => Some(it.pair.target.text().to_owned()),
        _ => None,
    });
    assert_eq!(
        events.collect::<Vec<_>>(),
        ["tags of a", "tags of !b", "cached", "a"]
    );
}

#[test]
fn batches_respect_the_byte_limit() {
    let (load, batches, _) = create_gated_loader();
    let (worker, _responses) = spawn_worker(load);
    let [a, b, c] = ["a", "b", "c"].map(|letter| letter.repeat(250));
    worker.set_score_requests(create_score_requests(&[&a, &b, &c]));
    drop(worker);
    assert_eq!(
        batches.iter().map(|batch| batch.len()).collect::<Vec<_>>(),
        [2, 1]
    );
}

#[test]
fn model_panic_fails_only_its_own_segment() {
    let (load, _batches, _) = create_gated_loader();
    let (worker, responses) = spawn_worker(load);
    worker.set_score_requests(create_score_requests(&["a", "poison", "b"]));
    let failed = Some(ScoreError::Failed("out of memory".into()));
    let expected = [
        ("a".into(), None),
        ("poison".into(), failed),
        ("b".into(), None),
    ];
    assert_eq!(receive_outcomes(&responses, 3), expected);
}

#[test]
fn load_failure_is_reported_and_cache_hits_are_still_served() {
    let (worker, responses) = spawn_worker(Box::new(|progress| {
        progress("downloading");
        bail!("no network")
    }));
    worker.set_score_requests(Vec::new());
    let statuses = [
        ModelStatus::Loading("downloading".into()),
        ModelStatus::Unavailable("no network".into()),
    ];
    assert_eq!(
        responses.iter().take(2).collect::<Vec<_>>(),
        statuses.map(WorkerResponse::EstimatorStatus)
    );
    worker.set_score_requests(create_score_requests(&["new", "cached", ""]));
    let empty = Some(SkipReason::EmptyTarget.into());
    assert_eq!(
        receive_outcomes(&responses, 2),
        [("cached".into(), None), (String::new(), empty)]
    );
}

/// Runs one step, which is reported and gated like a batch.
impl Suggester for GatedModel {
    fn suggest(
        &self,
        slot: &InfillRequest,
        should_continue: &dyn Fn() -> bool,
    ) -> Result<Option<Vec<Candidate>>> {
        self.started
            .send(vec![format!("word {}", slot.pair.target.text())])?;
        self.proceed.recv().ok();
        Ok(should_continue().then(Vec::new))
    }
}

fn create_suggestion_requests(targets: &[&str]) -> Vec<SuggestionRequest> {
    let request = |&target: &&str| {
        let pair = SentencePair::new("source", target, Tokenization::Whitespace);
        SuggestionRequest {
            key: RequestKey::from_infill_parts(&pair, &(0..1), &[]),
            infill_request: InfillRequest {
                pair,
                target_range: 0..1,
                source_words: Vec::new(),
            },
            is_urgent: target.starts_with('!'),
        }
    };
    targets.iter().map(request).collect()
}

#[test]
fn suggestions_yield_to_urgent_scores_and_alternate_with_others() {
    let ((started, steps), (gate, proceed)) = (mpsc::channel(), mpsc::channel());
    let gated = |started, proceed| GatedModel {
        card: ModelCard::default(),
        started,
        proceed,
    };
    let (estimator, suggester) = (
        gated(started.clone(), mpsc::channel().1),
        gated(started, proceed),
    );
    let (worker, responses) = spawn_with_suggester(
        Box::new(|_| Ok(Box::new(estimator))),
        Box::new(|_| Ok(Box::new(suggester))),
    );
    worker.set_suggestion_requests(create_suggestion_requests(&["!x", "y", "z"]));
    assert_eq!(steps.recv().unwrap(), ["word !x"]);
    let [b, c] = ["b", "c"].map(|letter| letter.repeat(400));
    worker.set_score_requests(create_score_requests(&["!a", &b, &c]));
    drop((gate, worker));
    let order = ["!a", "word !x", &b, "word y", &c, "word z"];
    assert_eq!(steps.iter().flatten().collect::<Vec<_>>(), order);
    let candidate_responses = responses
        .iter()
        .filter(|response| matches!(response, WorkerResponse::Candidates(..)));
    assert_eq!(candidate_responses.count(), 3);
}

#[test]
fn suggester_loads_lazily_and_its_failure_does_not_stop_scoring() {
    let (load, _batches, _) = create_gated_loader();
    let (worker, responses) = spawn_worker(load);
    worker.set_score_requests(create_score_requests(&["!a"]));
    assert_eq!(
        responses.recv().unwrap(),
        WorkerResponse::EstimatorStatus(ModelStatus::Ready)
    );
    assert!(matches!(
        responses.recv().unwrap(),
        WorkerResponse::FinalScores(..)
    ));
    worker.set_suggestion_requests(create_suggestion_requests(&["!x"]));
    let failure = WorkerResponse::SuggesterStatus(ModelStatus::Unavailable("no weights".into()));
    assert_eq!(responses.recv().unwrap(), failure);
    worker.set_score_requests(create_score_requests(&["b"]));
    assert_eq!(receive_outcomes(&responses, 1), [("b".into(), None)]);
}
