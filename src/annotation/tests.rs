use postedit_qe::Operation::{self, Del, Ins, Rep};
use postedit_qe::Severity;
use postedit_text::{SourceWord, Tokenization};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn create_pair() -> SentencePair {
    SentencePair::new(
        "white cats and dogs",
        "schwarze Katzen ja",
        Tokenization::Whitespace,
    )
}

/// A word of [`create_pair`], or a gap as `^2`.
fn parse_position(name: &str) -> TokenPosition {
    let pair = create_pair();
    let source = pair.source.words().position(|word| word == name);
    let target = pair.target.words().position(|word| word == name);
    (source.map(|word| TokenPosition::Source(SourceWord(word))))
        .or(target.map(|word| TokenPosition::Target(TargetWord(word))))
        .unwrap_or_else(|| TokenPosition::Gap(Gap(name[1..].parse().unwrap())))
}

fn parse_edges(notation: &str) -> Vec<AlignmentEdge> {
    let ends = notation
        .split_whitespace()
        .filter_map(|edge| edge.split_once('='));
    ends.filter_map(|(source, target)| {
        AlignmentEdge::between(parse_position(source), parse_position(target))
    })
    .collect()
}

fn create_sign_off(name: &str) -> SignOff {
    SignOff {
        annotator: AnnotatorName(name.into()),
        seconds: 2.0,
    }
}

/// Parses model links and tags, without propagation: `white=schwarze ja:DEL`.
fn parse_annotation(notation: &str) -> Annotation {
    let mut labels = Annotation::blank(&create_pair());
    for edge in parse_edges(notation) {
        labels.set_edge(edge, Some(LabelOrigin::Model.into()));
    }
    for (position, tag) in notation
        .split_whitespace()
        .filter_map(|tag| tag.split_once(':'))
    {
        let op: Operation = serde_json::from_value(tag.into()).unwrap();
        labels.set_label(
            parse_position(position),
            Label::new(Some(op), LabelOrigin::Model),
        );
    }
    labels
}

#[track_caller]
fn assert_change(start: &str, change: impl FnOnce(&mut Annotation, &SignOff), expected: &str) {
    let (mut changed, expected) = (parse_annotation(start), parse_annotation(expected));
    change(&mut changed, &create_sign_off("ann"));
    assert_eq!(changed.tags(), expected.tags());
    assert_eq!(
        changed.edges().collect::<Vec<_>>(),
        expected.edges().collect::<Vec<_>>()
    );
}

#[test]
fn rep_and_ok_propagate_to_all_linked_words() {
    let links = "white=schwarze white=Katzen cats=Katzen and=ja";
    let tagged = format!("{links} white:REP cats:REP schwarze:REP Katzen:REP");
    assert_change(
        links,
        |labels, sign_off| labels.set_tag(&[parse_position("schwarze")], Some(Rep), sign_off),
        &tagged,
    );
    assert_change(
        &tagged,
        |labels, sign_off| labels.set_tag(&[parse_position("cats")], None, sign_off),
        links,
    );
}

#[test]
fn linking_ins_to_del_gives_rep_and_unlinking_reverts_it() {
    let replaced = "dogs=ja dogs:REP ja:REP";
    assert_change(
        "dogs=^2 dogs:INS ^2:INS ja:DEL",
        |labels, sign_off| labels.add_links(&parse_edges("dogs=ja"), sign_off),
        replaced,
    );
    assert_change(
        replaced,
        |labels, _| labels.remove_links(&parse_edges("dogs=ja")),
        "dogs:INS ja:DEL",
    );
}

#[test]
fn gap_link_tags_its_gap_and_an_unaligned_source_word_as_ins() {
    assert_change(
        "cats=Katzen",
        |labels, sign_off| labels.add_links(&parse_edges("cats=^2 dogs=^2"), sign_off),
        "cats=Katzen cats=^2 dogs=^2 dogs:INS ^2:INS",
    );
}

#[test]
fn clearing_the_gap_or_the_last_source_word_removes_an_insertion() {
    let missing = "and=^2 dogs=^2 and:INS dogs:INS ^2:INS";
    let one_left = "dogs=^2 dogs:INS ^2:INS";
    assert_change(
        missing,
        |labels, sign_off| labels.set_tag(&[parse_position("^2")], None, sign_off),
        "",
    );
    assert_change(
        missing,
        |labels, sign_off| labels.set_tag(&[parse_position("and")], None, sign_off),
        one_left,
    );
    assert_change(
        one_left,
        |labels, sign_off| labels.set_tag(&[parse_position("dogs")], None, sign_off),
        "",
    );
}

#[test]
fn each_contradiction_names_its_words() {
    for (notation, expected) in [
        ("and=ja ja:DEL", r#""ja" is DEL, but linked to "and""#),
        ("and=ja and:INS", r#""and" is INS, but linked to "ja""#),
        (
            "and=ja ja:REP",
            r#""ja" is REP, but linked to "and", which is OK"#,
        ),
        (
            "and=^2 dogs=^2",
            r#"the gap after "Katzen" is OK, but linked to "and""#,
        ),
        ("and:REP ja:REP", r#""and" is REP, but has no link"#),
        ("dogs:INS", r#""dogs" is INS, but has no gap"#),
    ] {
        let found = parse_annotation(notation).find_contradictions();
        assert_eq!(
            found
                .iter()
                .map(|one| one.describe(&create_pair()))
                .collect::<Vec<_>>(),
            [expected]
        );
    }
}

#[test]
fn only_edited_labels_are_reviewed_until_the_segment_is_done() {
    let mut labels = parse_annotation("white=schwarze ja:DEL");
    labels.set_tag(
        &[parse_position("white")],
        Some(Rep),
        &create_sign_off("ann"),
    );
    labels.set_tag(&[parse_position("ja")], Some(Del), &create_sign_off("ann"));
    let get_origin_and_reviewer = |labels: &Annotation, name| {
        let LabelProvenance { origin, sign_off } = labels.label(parse_position(name)).provenance;
        (
            origin,
            sign_off
                .map(|sign_off| sign_off.annotator.0)
                .unwrap_or_default(),
        )
    };
    assert_eq!(
        get_origin_and_reviewer(&labels, "white"),
        (LabelOrigin::Manual, "ann".into())
    );
    assert_eq!(
        get_origin_and_reviewer(&labels, "ja"),
        (LabelOrigin::Model, "ann".into())
    );
    assert_eq!(
        get_origin_and_reviewer(&labels, "schwarze"),
        (LabelOrigin::Propagated, String::new())
    );
    assert_eq!(
        labels.provenances().filter(|one| one.is_reviewed()).count(),
        2
    );

    labels.mark_done(&create_sign_off("ben"));
    assert!(labels.is_reviewed());
    assert_eq!(
        get_origin_and_reviewer(&labels, "white"),
        (LabelOrigin::Manual, "ann".into())
    );
    assert_eq!(
        get_origin_and_reviewer(&labels, "schwarze"),
        (LabelOrigin::Propagated, "ben".into())
    );
}

#[test]
fn edits_group_positions_by_tag() {
    let labels = parse_annotation(
        "white=schwarze white:REP schwarze:REP white=^3 ^3:INS Katzen:DEL ja:DEL and:INS dogs:INS",
    );
    let edits = labels.edits();
    let found = edits
        .iter()
        .map(|edit| (edit.op, labels.list_edit_positions(edit)));
    assert_eq!(
        found.collect::<Vec<_>>(),
        [
            (
                Rep,
                vec![parse_position("white"), parse_position("schwarze")]
            ),
            (Del, vec![parse_position("Katzen"), parse_position("ja")]),
            (Ins, vec![parse_position("^3")]),
            (Ins, vec![parse_position("and"), parse_position("dogs")]),
        ]
    );
    assert_eq!(edits[2].source, [SourceWord(0)]);
}

fn parse_submissions(notation: &[&str]) -> Vec<Submission> {
    let submission = |notation: &&str| {
        let mut annotation = parse_annotation(notation);
        annotation.mark_done(&create_sign_off("ann"));
        Submission {
            annotator_name: "ann".into(),
            annotation,
        }
    };
    notation.iter().map(submission).collect()
}

#[test]
fn connected_differences_form_one_dispute_and_merge_takes_the_majority() {
    let majority =
        "white=schwarze white:REP schwarze:REP and=^2 dogs=^2 and:INS dogs:INS ^2:INS ja:DEL";
    let submissions = parse_submissions(&["white=schwarze ja:DEL", majority, majority]);
    let disputes = Dispute::find_all(&submissions);
    let positions = disputes
        .iter()
        .map(|dispute| dispute.positions.iter().copied().collect::<Vec<_>>());
    assert_eq!(
        positions.collect::<Vec<_>>(),
        [
            vec![parse_position("white"), parse_position("schwarze")],
            vec![
                parse_position("and"),
                parse_position("dogs"),
                parse_position("^2")
            ]
        ]
    );
    let mut merged = merge_submissions(&submissions).unwrap();
    assert_eq!(
        (merged.tags(), merged.status),
        (parse_annotation(majority).tags(), AnnotationStatus::Open)
    );

    disputes[1].resolve_with(
        &mut merged,
        &submissions[0].annotation,
        &create_sign_off("lead"),
    );
    assert!(merged.gap_links.is_empty());
    assert!(!disputes[0].is_resolved_in(&merged) && disputes[1].is_resolved_in(&merged));
}

#[test]
fn severities_are_disputed_only_where_two_are_given() {
    let mut submissions = parse_submissions(&["ja:DEL"; 2]);
    submissions[1].annotation.target[2].severity = Some(Severity::Major);
    assert!(Dispute::find_all(&submissions).is_empty());
    assert_eq!(
        merge_submissions(&submissions).unwrap().target[2].severity,
        Some(Severity::Major)
    );
    submissions[0].annotation.target[2].severity = Some(Severity::Minor);
    assert_eq!(Dispute::find_all(&submissions).len(), 1);
}

#[test]
fn blind_sample_matches_the_fraction_and_depends_on_the_seed() {
    let blind = |seed, fraction| {
        (0..2000)
            .filter(|id| is_blind(seed, &id.to_string(), fraction))
            .collect::<Vec<_>>()
    };
    assert!((160..240).contains(&blind(1, 0.1).len()));
    assert_ne!(blind(1, 0.1), blind(2, 0.1));
    assert_eq!((blind(1, 0.0).len(), blind(1, 1.0).len()), (0, 2000));
}

/// Each step toggles a link, or sets REP or OK at one of its ends.
fn replay_steps(steps: &[(usize, usize, u8)]) -> Annotation {
    let (mut labels, sign_off) = (Annotation::blank(&create_pair()), create_sign_off("ann"));
    for &(source, interleaved_index, kind) in steps {
        let ends = [
            TokenPosition::Source(SourceWord(source)),
            TokenPosition::from_interleaved_index(interleaved_index),
        ];
        let edge = AlignmentEdge::between(ends[0], ends[1]).unwrap();
        match kind {
            0 => labels.set_tag(&ends[..1], Some(Rep), &sign_off),
            1 => labels.set_tag(&ends[1..], None, &sign_off),
            _ if labels.edge_provenance(edge).is_some() => labels.remove_links(&[edge]),
            _ => labels.add_links(&[edge], &sign_off),
        }
    }
    labels
}

fn generate_steps() -> impl Strategy<Value = Vec<(usize, usize, u8)>> {
    prop::collection::vec((0..4usize, 0..7usize, 0..5u8), 0..16)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn propagation_leaves_no_contradictory_link(steps in generate_steps()) {
        for found in replay_steps(&steps).find_contradictions() {
            prop_assert!(matches!(found.kind, ContradictionKind::UnlinkedRep | ContradictionKind::InsWithoutGap), "{found:?}");
        }
    }

    #[test]
    fn resolving_every_dispute_with_one_submission_reproduces_it(one in generate_steps(), other in generate_steps()) {
        let submissions = [&one, &other].map(|steps| Submission { annotator_name: String::new(), annotation: replay_steps(steps) });
        let (mut merged, chosen) = (merge_submissions(&submissions).unwrap(), &submissions[1].annotation);
        for dispute in Dispute::find_all(&submissions) {
            dispute.resolve_with(&mut merged, chosen, &create_sign_off("lead"));
        }
        prop_assert_eq!(merged.tags(), chosen.tags());
        prop_assert!(merged.edges().eq(chosen.edges()));
    }
}
