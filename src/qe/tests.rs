//! Refinement and edits, on the cases that Wei et al. describe.

use postedit_text::{Gap, SentencePair, SourceWord, TargetWord, Tokenization};

use super::*;

/// In `source` and `target`, a `*` follows each BAD word, and `^` stands in each BAD gap.
struct Case {
    source: &'static str,
    target: &'static str,
    links: &'static [(usize, usize, f32)],
    gap_links: &'static [(usize, usize, f32)],
}

impl Case {
    fn assess(&self) -> (SentencePair, Assessment) {
        self.assess_with(Scores::default())
    }

    fn assess_with(&self, base_scores: Scores) -> (SentencePair, Assessment) {
        let strip_markers = |text: &str| text.replace(['*', '^'], "");
        let pair = SentencePair::new(
            &strip_markers(self.source),
            &strip_markers(self.target),
            Tokenization::Whitespace,
        );
        let get_probability = |bad: bool| if bad { 0.9 } else { 0.1 };
        let words = |text: &str| {
            text.split(' ')
                .map(|word| get_probability(word.ends_with('*')))
                .collect()
        };
        let gaps = self
            .target
            .split(' ')
            .map(|word| get_probability(word.starts_with('^')))
            .chain([0.1])
            .collect();
        let probabilities = ErrorProbabilities {
            source: words(self.source),
            target: words(self.target),
            gaps,
        };
        let link = |&(source, target, p)| Link {
            source: SourceWord(source),
            target: TargetWord(target),
            p,
        };
        let gap_link = |&(source, gap, p)| GapLink {
            source: SourceWord(source),
            gap: Gap(gap),
            p,
        };
        let scores = Scores {
            error_probabilities: BySensitivity {
                focused: probabilities.clone(),
                thorough: probabilities,
            },
            links: self.links.iter().map(link).collect(),
            gap_links: self.gap_links.iter().map(gap_link).collect(),
            ..base_scores
        };
        let assessment =
            Assessment::new(&pair, &scores, Sensitivity::Thorough, Thresholds::default());
        (pair, assessment)
    }

    /// Each edit is written as operation, source words, then target words or gap.
    #[track_caller]
    fn assert_edits(&self, expected: &[&str]) -> Assessment {
        let (pair, assessment) = self.assess();
        let describe = |edit: &Edit| {
            let source: Vec<_> = edit
                .source
                .iter()
                .map(|word| pair.source.word(word.0))
                .collect();
            let target: Vec<_> = edit
                .target
                .iter()
                .map(|word| pair.target.word(word.0))
                .collect();
            let position = edit
                .gap
                .map_or(target.join(" "), |Gap(gap)| format!("gap {gap}"));
            format!(
                "{} {} > {position}{}",
                edit.op,
                source.join(" "),
                if edit.is_gap_uncertain { "?" } else { "" }
            )
        };
        assert_eq!(
            assessment.edits.iter().map(describe).collect::<Vec<_>>(),
            expected
        );
        assessment
    }
}

#[test]
fn figure_1_has_a_replacement_an_insertion_and_a_deletion() {
    let case = Case {
        source: "white* cats and* dogs*",
        target: "黑* 猫 ^吗*",
        links: &[(0, 0, 0.9), (1, 1, 0.9)],
        gap_links: &[(0, 0, 0.01), (1, 2, 0.01), (2, 2, 0.8), (3, 2, 0.8)],
    };
    let tags = case
        .assert_edits(&["REP white > 黑", "INS and dogs > gap 2", "DEL  > 吗"])
        .tags;
    assert_eq!(
        tags.source,
        [
            SourceTag::Rep,
            SourceTag::Ok,
            SourceTag::Ins,
            SourceTag::Ins
        ]
    );
    assert_eq!(tags.target, [TargetTag::Rep, TargetTag::Ok, TargetTag::Del]);
    assert_eq!(tags.gaps, [GapTag::Ok, GapTag::Ok, GapTag::Ins, GapTag::Ok]);
}

#[test]
fn rep_propagates_across_one_link_only() {
    let case = Case {
        source: "a* b",
        target: "x y",
        links: &[(0, 0, 0.9), (1, 0, 0.9), (1, 1, 0.9)],
        gap_links: &[],
    };
    let assessment = case.assert_edits(&["REP a > x"]);
    assert_eq!(assessment.tags.source, [SourceTag::Rep, SourceTag::Ok]);
    assert_eq!(assessment.binary_tags.target, [false, false]);
}

#[test]
fn link_at_the_threshold_is_rejected() {
    let case = Case {
        source: "a",
        target: "x*",
        links: &[(0, 0, 0.4)],
        gap_links: &[],
    };
    assert!(case.assert_edits(&["DEL  > x"]).links.is_empty());
}

#[test]
fn figure_7c_links_a_replaced_word_to_a_gap_and_leaves_its_tag() {
    let case = Case {
        source: "They drafted* him .",
        target: "Sie entwarfen* ihn ^.",
        links: &[(0, 0, 0.9), (1, 1, 0.9), (2, 2, 0.9), (3, 3, 0.9)],
        gap_links: &[(1, 3, 0.7), (2, 3, 0.02)],
    };
    assert_eq!(
        case.assert_edits(&["REP drafted > entwarfen", "INS drafted > gap 3"])
            .tags
            .source[1],
        SourceTag::Rep
    );
}

#[test]
fn insertion_without_a_bad_gap_has_an_uncertain_gap() {
    let case = Case {
        source: "a b*",
        target: "x",
        links: &[(0, 0, 0.9)],
        gap_links: &[(1, 1, 0.05)],
    };
    let assessment = case.assert_edits(&["INS b > gap 1?"]);
    assert_eq!(
        (assessment.tags.gaps[1], assessment.gap_links.len()),
        (GapTag::Ok, 0)
    );
}

#[test]
fn replacement_merges_adjacent_bad_words_and_a_discontinuous_translation() {
    let case = Case {
        source: "he gave* up",
        target: "er doch* gab es auf",
        links: &[(0, 0, 0.9), (1, 2, 0.9), (1, 4, 0.9)],
        gap_links: &[],
    };
    case.assert_edits(&["REP gave > doch gab auf"]);
}

#[test]
fn no_edit_touches_a_placeholder() {
    let case = Case {
        source: "open* {name}*",
        target: "zu* {name}*",
        links: &[(0, 0, 0.9), (0, 1, 0.9)],
        gap_links: &[(1, 2, 0.9)],
    };
    case.assert_edits(&["REP open > zu"]);
}

#[test]
fn unlinked_word_with_low_deletion_probability_is_rep() {
    let case = Case {
        source: "dogs bark",
        target: "der* Hunde bellen ja* eben*",
        links: &[(0, 1, 0.9), (1, 2, 0.9)],
        gap_links: &[],
    };
    let (_, assessment) = case.assess_with(Scores {
        deletion_probabilities: Some(vec![0.1, 0.9, 0.0, 0.2, 0.95]),
        ..Scores::default()
    });
    let edits = assessment
        .edits
        .iter()
        .map(|edit| (edit.op, edit.target.len()));
    assert_eq!(
        edits.collect::<Vec<_>>(),
        [(Operation::Rep, 1), (Operation::Del, 2)]
    );
    assert_eq!(assessment.tags.target[..2], [TargetTag::Rep, TargetTag::Ok]);
}

#[test]
fn deletion_next_to_a_rep_is_separate_only_above_the_threshold() {
    let edits = |deletion_probability| {
        let case = Case {
            source: "cats*",
            target: "ja* Hunde*",
            links: &[(0, 1, 0.9)],
            gap_links: &[],
        };
        let (_, assessment) = case.assess_with(Scores {
            deletion_probabilities: Some(vec![deletion_probability, 0.0]),
            ..Scores::default()
        });
        Vec::from_iter(
            assessment
                .edits
                .iter()
                .map(|edit| (edit.op, edit.target.len())),
        )
    };
    assert_eq!(edits(0.9), [(Operation::Del, 1), (Operation::Rep, 1)]);
    assert_eq!(edits(0.3), [(Operation::Rep, 2)]);
}

#[test]
fn deletable_word_with_low_error_probability_is_not_deleted() {
    let pair = SentencePair::new("x", "a b c", Tokenization::Whitespace);
    let mut probabilities = ErrorProbabilities::filled(0.0, 1, 3);
    probabilities.target = vec![0.9, 0.0, 0.3];
    let scores = Scores {
        deletion_probabilities: Some(vec![0.6; 3]),
        ..Scores::without_links(probabilities, 0.1)
    };
    let thresholds = Thresholds::from_word_threshold(0.25);
    let tags = Assessment::new(&pair, &scores, Sensitivity::Focused, thresholds).tags;
    assert_eq!(tags.target, [TargetTag::Del, TargetTag::Ok, TargetTag::Rep]);
}

#[test]
fn edit_severity_depends_only_on_its_own_words() {
    let case = Case {
        source: "white* cats sleep*",
        target: "schwarze* ^Katzen",
        links: &[(0, 0, 0.9), (1, 1, 0.9)],
        gap_links: &[(2, 1, 0.9)],
    };
    let mut major = Sides::filled(0.2, 3, 2);
    major.target[0] = 0.7;
    let severities = |major| {
        let edits = case
            .assess_with(Scores {
                major_probabilities: major,
                ..Scores::default()
            })
            .1
            .edits;
        edits.iter().map(|edit| edit.severity).collect::<Vec<_>>()
    };
    assert_eq!(
        severities(Some(major)),
        [Some(Severity::Major), Some(Severity::Minor)]
    );
    assert_eq!(severities(None), [None, None]);
}

#[test]
fn edits_are_bad_without_links() {
    let case = Case {
        source: "white* cats and dogs",
        target: "ganz* schwarze* Katzen ^Hunde",
        links: &[],
        gap_links: &[],
    };
    let (_, assessment) =
        case.assess_with(Scores::without_links(ErrorProbabilities::default(), 0.0));
    let edits = assessment.edits.iter();
    assert!(
        edits
            .map(|edit| (edit.op, edit.target.len(), edit.gap))
            .eq([(Operation::Bad, 2, None), (Operation::Bad, 0, Some(Gap(3)))])
    );
    assert!(assessment.unlinked_bad_source_words().eq([SourceWord(0)]));
}
