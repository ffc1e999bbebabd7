use postedit_qe::{EnsembleWeights, Estimator, LinearRegression, Sides};

use super::pairs::create_unequal_length_pairs;
use super::tiny::TinyFixture;
use crate::{Bundle, LoadContext};

#[test]
fn saved_ensemble_weights_members_and_requires_all_of_them() {
    let fixture = TinyFixture::new();
    let members = [("a", 16), ("b", 32)].map(|(name, examples)| {
        let directory = fixture.path(name);
        fixture
            .train(&fixture.create_recipe(examples), &directory, None)
            .unwrap();
        Bundle::open(&directory).unwrap()
    });
    let weights = EnsembleWeights {
        members: vec!["a".into(), "b".into()],
        word_weights: Sides {
            source: vec![0.0, 1.0],
            target: vec![0.25, 0.75],
            gaps: vec![1.0, 0.0],
        },
        hter_regression: Some(LinearRegression {
            intercept: 0.125,
            weights: vec![0.0, 0.0, 0.0, 0.0, 0.5, 0.0, 0.0, 0.0],
        }),
    };
    let context = LoadContext {
        base_source: &fixture.source,
        compute: &fixture.compute,
        progress: &|_| {},
        second_opinion: None,
    };
    let (directory, pairs) = (fixture.path("both"), create_unequal_length_pairs());
    let complete = Bundle::from_ensemble(weights.clone(), members.to_vec()).unwrap();
    complete.save(&directory).unwrap();
    let mut model = Bundle::open(&directory)
        .unwrap()
        .load_estimator(&context)
        .unwrap();
    let combined = model.estimate(&pairs).unwrap().remove(1);
    let [a, b] = (members.each_ref()).map(|member| {
        fixture
            .load_one_pass(member)
            .estimate(&pairs)
            .unwrap()
            .remove(1)
    });
    let [probabilities, probabilities_a, probabilities_b] =
        [&combined, &a, &b].map(|scores| &scores.error_probabilities.thorough);
    assert_ne!(probabilities_a, probabilities_b);
    assert_eq!(
        (&probabilities.source, &probabilities.gaps),
        (&probabilities_b.source, &probabilities_a.gaps)
    );
    assert_eq!(
        probabilities.target[1],
        0.25 * probabilities_a.target[1] + 0.75 * probabilities_b.target[1]
    );
    assert!((combined.hter - 0.125 - 0.5 * b.hter).abs() < 1e-6);
    assert_eq!(combined.gap_links, a.gap_links);

    let partial = Bundle::from_ensemble(weights, members[..1].to_vec()).unwrap();
    let error = partial.load_estimator(&context).err().unwrap();
    assert!(error.to_string().contains("ensemble --apply"));
}
