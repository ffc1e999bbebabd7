//! The infilling model on the tiny base model: teacher-forced training, then incremental decoding.

use std::cell::Cell;
use std::fs;

use postedit_datasets::wets;
use postedit_qe::{InfillRequest, Suggester};
use postedit_text::{SentencePair, Tokenization};
use serde_json::json;

use super::tiny::TinyFixture;
use crate::checkpoint::EncoderFamily;
use crate::infilling::{Lexicons, Prompt};
use crate::subword_tokenizer::SubwordTokenizer;
use crate::{Bundle, InfillingModel, OnePassEstimator};

const ITEMS: [(&str, &str); 3] = [
    (
        "src",
        "red cat eats\nbig old dog eats\nold dog eats fish now\ncat eats\n",
    ),
    (
        "mask",
        "<MASK_REP> katze isst\n<MASK_REP> isst\nalt hund isst <MASK_REP>\nkatze <MASK_REP> isst\n",
    ),
    ("tgt", "rot\ngross alt hund\nfisch jetzt\n<NULL_REP>\n"),
];

fn train_infilling_bundle(fixture: &TinyFixture, examples: usize) -> Bundle {
    for (part, lines) in ITEMS {
        fs::write(fixture.path(&format!("slots.{part}")), lines).unwrap();
    }
    let mut recipe = serde_json::to_value(fixture.create_recipe(0)).unwrap();
    recipe["design"] = json!({"job": "wordings", "layers": 2, "adapted_layers": 2, "rank": 8});
    recipe["post_edits"] = json!([]);
    recipe["wets"] =
        json!([{"path": "slots", "examples": examples, "max_words": 9, "max_answer_words": 9}]);
    recipe["lexicons"] =
        json!([{"language": "de", "text": "slots.mask", "other_side": "slots.src"}]);
    let output_directory = fixture.path("wordings");
    fixture
        .train(
            &serde_json::from_value(recipe).unwrap(),
            &output_directory,
            None,
        )
        .unwrap();
    Bundle::open(&output_directory).unwrap()
}

#[test]
fn model_generates_training_answers_but_never_the_replaced_text() {
    let fixture = TinyFixture::new();
    let model = InfillingModel::load(
        &train_infilling_bundle(&fixture, 1600),
        &fixture.files,
        &fixture.compute,
    )
    .unwrap();
    let items = wets::read_examples(&fixture.path("slots")).unwrap();
    let requests: Vec<InfillRequest> = items.iter().map(|item| item.request.clone()).collect();
    let candidates = model.suggest_batch(&requests).unwrap();
    for (item, candidates) in items.iter().zip(&candidates).take(3) {
        assert_eq!(candidates[0].text, item.expected.text());
        assert!(candidates.iter().map(|candidate| candidate.p).sum::<f32>() <= 1.001);
    }
    assert!(
        candidates[3]
            .iter()
            .all(|candidate| !candidate.text.is_empty()),
        "a gap is already empty"
    );

    let steps = Cell::new(0);
    let should_continue = || steps.replace(steps.get() + 1) < 2;
    assert_eq!(model.suggest(&requests[1], &should_continue).unwrap(), None);
}

#[test]
fn bundle_stores_lexicon_from_recipe() {
    let bundle = train_infilling_bundle(&TinyFixture::new(), 4);
    let mut without = bundle.clone();
    without.manifest.vocabulary_sha256 = None;
    assert_ne!(bundle.card().fingerprint, without.card().fingerprint);

    let lexicons: Lexicons = bundle.vocabulary().unwrap();
    let word_filter =
        lexicons.create_word_filter(&SentencePair::new("", "alt hund isst", Tokenization::Raw));
    assert!(word_filter.accepts("katze") && !word_filter.accepts("cat"));
}

#[test]
fn bundle_for_other_task_is_rejected() {
    let fixture = TinyFixture::new();
    let error = OnePassEstimator::load(
        &train_infilling_bundle(&fixture, 4),
        &fixture.files,
        &fixture.compute,
    )
    .err()
    .unwrap();
    assert_eq!(
        error.to_string(),
        "the model wordings gives wordings, not marks"
    );
}

#[test]
fn extra_span_is_masked_and_answers_do_not_attend_to_each_other() {
    let fixture = TinyFixture::new();
    let tokenizer = SubwordTokenizer::load(&fixture.files, EncoderFamily::Bert).unwrap();
    let request = InfillRequest {
        pair: SentencePair::new("dog", "alt hund isst fisch", Tokenization::Whitespace),
        target_range: 0..0,
        source_words: Vec::new(),
    };
    let mut prompt = Prompt::new(&request, &[2..3, 3..5], &tokenizer).unwrap();
    let [masked_span] = prompt.extra_spans.clone().try_into().unwrap();
    assert_eq!(
        masked_span.ids,
        tokenizer
            .encode_words(["isst"].into_iter())
            .unwrap()
            .concat()
    );
    let count = |prompt: &Prompt| {
        prompt
            .tokens
            .iter()
            .filter(|it| it.id == masked_span.ids[0])
            .count()
    };
    assert_eq!(
        count(&prompt) + 1,
        count(&Prompt::new(&request, &[], &tokenizer).unwrap())
    );

    let [own, other] = [prompt.first_query, masked_span.first_query]
        .map(|index| prompt.append_generated(index, masked_span.ids[0]));
    assert!(prompt.can_attend(other, other - 1) && !prompt.can_attend(own, other - 1));
    assert!(!prompt.can_attend(masked_span.first_query, other - 1));
}
