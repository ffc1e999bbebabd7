mod bulk_acceptance;
mod recurrence;

use postedit_qe::{Edit, Link, Scores};
use postedit_resources::glossary::Term;
use postedit_text::{SentencePair, SourceWord, TargetWord};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// A test segment is `source => target`. `|` delimits the edit span and its aligned source words.
struct Fixture {
    languages: Option<LanguagePair>,
    tokenization: Tokenization,
    glossary: Glossary,
    corrections: CorrectionIndex,
    second_opinion: Option<SecondOpinion>,
}

fn create_fixture(languages: &str) -> Fixture {
    Fixture {
        languages: languages.parse().ok(),
        tokenization: Tokenization::Raw,
        glossary: Glossary::default(),
        corrections: CorrectionIndex::default(),
        second_opinion: None,
    }
}

fn parse_span_markers(marked: &str) -> (String, Option<Span>) {
    let span = marked
        .find('|')
        .map(|start| Span::new(start, marked.rfind('|').unwrap() - 1));
    (marked.replace('|', ""), span)
}

fn create_edited_segment<'a>(
    source: &'a str,
    original: &'a str,
    text: &'a str,
) -> EditedSegment<'a> {
    EditedSegment {
        source,
        original,
        text,
    }
}

impl Fixture {
    fn resources(&self) -> SuggestionResources<'_> {
        SuggestionResources {
            languages: self.languages.as_ref(),
            tokenization: self.tokenization,
            glossary: &self.glossary,
            corrections: &self.corrections,
            second_opinion: self.second_opinion.as_ref(),
        }
    }

    /// Returns the target, the edit span and the suggestions. Candidate `n` has probability `0.6 /
    /// n²`.
    fn suggest(&self, segment: &str, candidates: &[&str]) -> (String, Span, Vec<Suggestion>) {
        let (source, target) = segment.split_once(" => ").unwrap();
        let ((source, linked), (target, span)) =
            (parse_span_markers(source), parse_span_markers(target));
        let pair = SentencePair::new(&source, &target, self.tokenization);
        let (_, mut edit_span) = EditSpan::from_span(&pair, &[], span.unwrap());
        edit_span.source_spans = pair.source.spans().to_vec();
        edit_span
            .source_spans
            .retain(|word| linked.is_some_and(|linked| linked.overlaps(*word)));
        let candidate = |(text, rank): (&&str, u8)| Candidate {
            text: text.to_string(),
            p: 0.6 / f32::from(rank * rank),
        };
        let candidates: Vec<_> = candidates.iter().zip(1..).map(candidate).collect();
        let suggestions =
            generate_suggestions(self.resources(), &source, &target, &edit_span, &candidates);
        (target, edit_span.span, suggestions)
    }

    /// Formats each suggestion as `origin: target`, with the suggestion applied to the target.
    fn apply_suggestions(&self, segment: &str, candidates: &[&str]) -> Vec<String> {
        let (target, span, suggestions) = self.suggest(segment, candidates);
        let format_suggestion = |suggestion: Suggestion| {
            let mut rewrite = TextRewriter::new(&target, self.tokenization);
            rewrite.replace_span(span, &suggestion.text);
            format!("{}: {}", suggestion.origin, rewrite.text)
        };
        suggestions.into_iter().map(format_suggestion).collect()
    }

    #[track_caller]
    fn assert_suggestions(&self, segment: &str, candidates: &[&str], expected: &[&str]) {
        assert_eq!(self.apply_suggestions(segment, candidates), expected);
    }
}

#[test]
fn deletion_is_suggested_above_deletion_probability_threshold() {
    let suggestions = |deletion_probability| {
        let pair = SentencePair::new("dogs bark", "Hunde bellen ja", Tokenization::Raw);
        let edit_span = EditSpan {
            op: Some(Operation::Rep),
            deletion_probability: Some(deletion_probability),
            ..EditSpan::new(&pair, 2..3, Vec::new())
        };
        let candidates = [Candidate {
            text: "laut".into(),
            p: 0.2,
        }];
        let (source, target) = (pair.source.text(), pair.target.text());
        let found = generate_suggestions(
            create_fixture("en-de").resources(),
            source,
            target,
            &edit_span,
            &candidates,
        );
        let texts = found.into_iter().map(|suggestion| suggestion.text);
        texts.collect::<Vec<_>>()
    };
    assert_eq!(suggestions(0.5), ["laut", ""]);
    assert_eq!(suggestions(0.1), ["laut"]);
}

#[test]
fn suggestions_are_limited_distinct_and_differ_from_current_text() {
    let suggestions = create_fixture("en-de")
        .apply_suggestions("x => x |a|", &["b", "a", "b", "c", "d", "", "f", "g"]);
    let expected = [
        "model: x b",
        "model: x c",
        "model: x d",
        "deletion: x",
        "model: x f",
    ];
    assert_eq!(suggestions, expected);
    create_fixture("en-de").assert_suggestions("x => a ||b", &[""], &[]);
}

#[test]
fn second_opinion_suggests_aligned_words() {
    let mut fixture = create_fixture("en-de");
    let pairs = [(
        "s".to_owned(),
        "Ich mag ganz weiße Katzen und Hunde.".to_owned(),
    )];
    fixture.second_opinion = Some(SecondOpinion::new(pairs, Tokenization::Raw));
    let expected = ["second opinion: Ich mag ganz weiße Katzen und Hunde."];
    fixture.assert_suggestions("s => Ich mag |schwarze| Katzen und Hunde.", &[], &expected);
    fixture.assert_suggestions("s => Ich mag ganz weiße Katzen||.", &[], &expected);
    fixture.assert_suggestions(
        "s => Ich mag |ja| ganz weiße Katzen und Hunde.",
        &[],
        &expected,
    );
    fixture.assert_suggestions("s => Ich |mag| ganz weiße Katzen.", &[], &[]);
    fixture.assert_suggestions("other => Ich mag |schwarze| Katzen.", &[], &[]);
}

#[test]
fn glossary_terms_rank_first_and_forbidden_terms_are_excluded() {
    let mut fixture = create_fixture("en-de");
    fixture.glossary.add(Term {
        source: "shore".into(),
        targets: vec!["Ufer".into()],
        forbidden: vec!["Strand".into()],
        ..Term::default()
    });
    fixture.assert_suggestions(
        "the |shore| => das |Bank|",
        &["Strand", "Land", "Ufer"],
        &["glossary: das Ufer", "model: das Land"],
    );
    fixture.assert_suggestions("the shore => |am Strand|", &[], &["glossary: am Ufer"]);
    fixture.assert_suggestions("|the| shore => |die| Bank", &[], &[]);
}

#[test]
fn a_number_is_copied_with_the_separators_of_the_target() {
    let german = create_fixture("en-de");
    german.assert_suggestions(
        "|1,250.5| km => |1.350,5| km",
        &["12"],
        &["source: 1.250,5 km", "model: 12 km"],
    );
    german.assert_suggestions("by 10 cm => um |100 cm|", &[], &["source: um 10 cm"]);
    german.assert_suggestions("|3.5| km => |3.5| km", &[], &["source: 3,5 km"]);
    german.assert_suggestions(
        "all |31| cats => alle ||Katzen",
        &[],
        &["source: alle 31 Katzen"],
    );
    german.assert_suggestions("31 cats => alle ||Katzen", &[], &["source: alle 31 Katzen"]);
    german.assert_suggestions("31 cats, 7 dogs => ||Katzen, Hunde", &[], &[]);
    german.assert_suggestions("|3| cats => |drei| Katzen", &[], &[]);
    german.assert_suggestions("v |1.2.3| => v |1.2.4|", &[], &["source: v 1.2.3"]);
    create_fixture("en-fr").assert_suggestions(
        "|1,250| km => |7| km",
        &[],
        &["source: 1\u{a0}250 km"],
    );
}

#[test]
fn names_are_copied_but_other_capitalized_words_are_not() {
    let fixture = create_fixture("en-de");
    fixture.assert_suggestions("Ask |Baker| => Frag |Bäcker|", &[], &["source: Frag Baker"]);
    fixture.assert_suggestions("on |Tuesday| => am |Montag|", &[], &[]);
    fixture.assert_suggestions("on |GitHub| => auf |Nabe|", &[], &["source: auf GitHub"]);
    fixture.assert_suggestions("|Ask| Baker => |Sag| Baker", &[], &[]);
}

#[test]
fn chinese_punctuation_is_localized_with_or_without_language_pair() {
    for fixture in [create_fixture("en-zh"), create_fixture("")] {
        fixture.assert_suggestions(
            "x => 赛季|,| 这名",
            &[",", "、"],
            &["punctuation: 赛季，这名", "model: 赛季、这名"],
        );
        fixture.assert_suggestions(
            "x => 五次|摔倒.|",
            &["达阵 ."],
            &["model: 五次达阵。", "punctuation: 五次摔倒。"],
        );
        fixture.assert_suggestions("x => 约|三|米", &["3.5"], &["model: 约3.5米"]);
        fixture.assert_suggestions("x => 他说“好|\"|", &[], &["punctuation: 他说“好”"]);
    }
    create_fixture("en-de").assert_suggestions("x => gut|,| aber", &[], &[]);
}

#[test]
fn capitalization_depends_on_sentence_position() {
    let fixture = create_fixture("en-de");
    fixture.assert_suggestions(
        "X => |Schwarze| Katzen",
        &["weiße", "Weiße", "iPhones"],
        &["model: Weiße Katzen", "model: iPhones Katzen"],
    );
    fixture.assert_suggestions(
        "X => Ich mag |eine| Katze",
        &["Die", "Nachbars"],
        &["model: Ich mag die Katze", "model: Ich mag Nachbars Katze"],
    );
    fixture.assert_suggestions("X => ||Die Katze", &["auch"], &["model: Auch die Katze"]);
    fixture.assert_suggestions("X => ||Katzen", &["weiße"], &["model: Weiße Katzen"]);
    fixture.assert_suggestions(
        "X => |Ja,| <b>das</b> geht",
        &[""],
        &["deletion: <b>Das</b> geht"],
    );
    fixture.assert_suggestions(
        "X => Am 3. |Mai| kam er",
        &["des Monats"],
        &["model: Am 3. des Monats kam er"],
    );
    fixture.assert_suggestions(
        "OPEN FILE => DATEI |AUF|",
        &["öffnen"],
        &["model: DATEI ÖFFNEN"],
    );
}

#[test]
fn suggestions_for_tokenized_text_are_tokenized() {
    let mut fixture = create_fixture("en-zh");
    fixture.tokenization = Tokenization::Whitespace;
    fixture.assert_suggestions(
        "x => 我 喜欢 |猫| 吗",
        &["我们明天,"],
        &["model: 我 喜欢 我们 明天 ， 吗"],
    );
    fixture.assert_suggestions("x => 我 |喜 欢| 猫", &["喜欢"], &[]);
    fixture.languages = "en-de".parse().ok();
    fixture.assert_suggestions(
        "x => gut |und| billig",
        &["so, aber", "am 3."],
        &["model: gut so , aber billig", "model: gut am 3. billig"],
    );
}

#[test]
fn suggestions_never_remove_split_or_add_inline_units() {
    let fixture = create_fixture("en-de");
    fixture.assert_suggestions(
        "x => ein |<b>altes</b>| Haus",
        &["neues"],
        &["model: ein <b>neues</b> Haus"],
    );
    fixture.assert_suggestions("x => |ein <b>altes|</b> Haus", &["neues", ""], &[]);
    fixture.assert_suggestions(
        "x => |%d Dateien|",
        &["Ordner", "%d Ordner"],
        &["model: %d Ordner"],
    );
    fixture.assert_suggestions("x => {na|me}| da", &["Anna"], &[]);
    fixture.assert_suggestions("x => <a href=\"||\">da</a>", &["hier"], &[]);
    fixture.assert_suggestions("x => |da|", &["%s"], &[]);
}

#[test]
fn deletion_is_suggested_for_repeated_word() {
    create_fixture("en-de").assert_suggestions(
        "x => in der |der| Stadt",
        &[],
        &["deletion: in der Stadt"],
    );
    create_fixture("en-de").assert_suggestions("x => wieder |der| Mann", &[], &[]);
}

#[test]
fn correction_is_suggested_until_reverted() {
    let mut fixture = create_fixture("en-de");
    let (source, original) = ("White cats and dogs.", "Schwarze Katzen.");
    fixture.corrections.update_segment(
        0,
        create_edited_segment(source, original, "Weiße Katzen und Hunde."),
        None,
    );
    let repeated_segment = "Two |white| mice => Zwei |schwarze| Mäuse";
    fixture.assert_suggestions(
        repeated_segment,
        &["helle"],
        &["correction: Zwei weiße Mäuse", "model: Zwei helle Mäuse"],
    );
    fixture.assert_suggestions(
        "Two |black| mice => Zwei |schwarze| Mäuse",
        &["dunkle"],
        &["model: Zwei dunkle Mäuse", "correction: Zwei weiße Mäuse"],
    );
    fixture.assert_suggestions(
        "No cats |and dogs|. => Keine Katzen||.",
        &[],
        &["correction: Keine Katzen und Hunde."],
    );
    fixture
        .corrections
        .update_segment(0, create_edited_segment(source, original, original), None);
    fixture.assert_suggestions(repeated_segment, &[], &[]);
}

#[test]
fn only_term_change_with_same_source_word_recurs_as_edit() {
    let corrections = CorrectionIndex::from_project([
        create_edited_segment("the white cat", "die schwarze Katze", "die weiße Katze"),
        create_edited_segment("the old dog", "die alte Hund", "der alte Hund"),
        create_edited_segment("an old dog", "ein alte Hund", "ein alter Hund"),
        create_edited_segment("white cats", "黑猫", "白猫"),
    ]);
    let marked = |source, target| {
        let pair = SentencePair::new(source, target, Tokenization::Whitespace);
        let link = |word| Link {
            source: SourceWord(word),
            target: TargetWord(word),
            p: 0.9,
        };
        let links: Vec<Link> = (0..pair.source.len()).map(link).collect();
        let mut edits = Vec::new();
        corrections.add_recurrence_edits(&pair, None, &links, &mut edits);
        edits
            .iter()
            .map(|edit| pair.target.word(edit.target[0].0).to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        marked("the old white mouse", "die alte schwarze Maus"),
        ["schwarze"]
    );
    assert_eq!(marked("white dogs", "黑 狗"), ["黑"]);
    assert!(marked("the black mouse", "die schwarze Maus").is_empty());
    assert!(marked("blackboard", "黑板").is_empty());
}

fn create_replacement(target: &[usize], probability: f32) -> Edit {
    Edit {
        op: Operation::Rep,
        source: vec![SourceWord(0)],
        target: target.iter().copied().map(TargetWord).collect(),
        gap: None,
        p: probability,
        is_gap_uncertain: false,
        severity: None,
    }
}

#[test]
fn edit_has_one_span_per_run_and_only_contiguous_edit_is_confident() {
    let pair = SentencePair::new("x", "hat es <b>gut</b> gemacht", Tokenization::Raw);
    let find_edit_spans = |edit: &Edit| EditSpan::from_edit(&pair, &Scores::default(), edit);
    let (discontiguous, contiguous) = (
        create_replacement(&[0, 1, 3], 0.9),
        create_replacement(&[0, 1], 0.8),
    );
    let texts = find_edit_spans(&discontiguous)
        .into_iter()
        .map(|edit_span| edit_span.span.slice(pair.target.text()));
    assert_eq!(texts.collect::<Vec<_>>(), ["hat es", "gemacht"]);
    assert_eq!(find_edit_spans(&create_replacement(&[1, 2], 0.9)).len(), 2);

    let threshold = ConfidenceThreshold(0.5);
    assert!(!threshold.is_eligible(&discontiguous, find_edit_spans(&discontiguous).len()));
    assert!(threshold.is_eligible(&contiguous, find_edit_spans(&contiguous).len()));
    let first = |probability| {
        [Suggestion::new(
            "tat es",
            SuggestionOrigin::Model,
            probability,
        )]
    };
    assert!(
        threshold
            .select_for_bulk_accept(&contiguous, &first(0.7))
            .is_some()
    );
    assert!(
        threshold
            .select_for_bulk_accept(&contiguous, &first(0.6))
            .is_none()
    );
}

#[test]
fn long_run_is_narrowed_to_most_probable_errors_and_only_those_count_as_typed() {
    let pair = SentencePair::new("x", "Er sah den sehr schwarzen Hund.", Tokenization::Raw);
    let mut scores = Scores::default();
    scores.error_probabilities.thorough.target = vec![0.0, 0.0, 0.4, 0.85, 0.9, 0.5, 0.0];
    let edit_span =
        EditSpan::from_edit(&pair, &scores, &create_replacement(&[2, 3, 4, 5], 0.9)).remove(0);
    assert_eq!(edit_span.to_infill_request(&pair).target_range, 3..5);

    let fixture = create_fixture("en-de");
    let candidate = Candidate {
        text: "weißen".into(),
        p: 0.6,
    };
    let suggestions = generate_suggestions(
        fixture.resources(),
        "x",
        pair.target.text(),
        &edit_span,
        &[candidate],
    );
    assert_eq!(suggestions[0].text, "den weißen Hund");
    let mut rewrite = TextRewriter::new(pair.target.text(), Tokenization::Raw);
    rewrite.replace_span(edit_span.span, &suggestions[0].text);
    let [(change, true)] = &rewrite.into_changes()[..] else {
        panic!("expected exactly one typed change");
    };
    assert_eq!(
        (change.removed(), change.inserted()),
        ("sehr schwarzen", "weißen")
    );
}

#[test]
fn untranslated_candidate_requires_minimum_probability() {
    let suggestions = |candidates| {
        create_fixture("en-de").apply_suggestions("an |extra| bed => ein |Sonder| Bett", candidates)
    };
    assert_eq!(suggestions(&["extra", "weiteres", "drittes"]).len(), 3);
    assert_eq!(suggestions(&["weiteres", "drittes", "extra"]).len(), 2);
}

#[test]
fn adjacent_suggestions_are_applied_together() {
    let mut rewrite = TextRewriter::new("Ja schwarze Katzen ja.", Tokenization::Raw);
    for (span, words) in [
        (19..21, ""),
        (19..19, "und Hunde"),
        (3..11, "weiße"),
        (0..2, ""),
    ] {
        rewrite.replace_span(span.into(), words);
    }
    assert_eq!(rewrite.text, "Weiße Katzen und Hunde.");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn random_suggestions_preserve_inline_units(
        parts in proptest::array::uniform4("(Die|ßa|İ| |猫|,|\\.|\"|3,5|<b>|%s|\n|\u{301}){0,4}"),
        languages in "en-de|en-zh|",
        is_tokenized: bool,
    ) {
        let [before, replaced, after, candidate] = &parts;
        let (mut fixture, original) = (create_fixture(&languages), parts[..3].concat());
        if is_tokenized {
            fixture.tokenization = Tokenization::Whitespace;
        }
        fixture.corrections.update_segment(0, create_edited_segment("Die 3.5", &original, &format!("{before}{candidate}{after}")), None);
        let units = |text: &str| inline::find_units(text).len();
        for create_suggestion in fixture.apply_suggestions(&format!("|Die 3.5| => {before}|{replaced}|{after}"), &[candidate, ""]) {
            prop_assert_eq!(units(&create_suggestion), units(&original), "{}", create_suggestion);
        }
    }
}
