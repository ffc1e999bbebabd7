use super::*;

#[track_caller]
fn assert_reasons(expected: Option<ManualReviewReason>, cases: &[(&str, &str, &str)]) {
    for &(languages, segment, candidate) in cases {
        let (.., suggestions) = create_fixture(languages).suggest(segment, &[candidate]);
        let suggestion = (suggestions.iter())
            .find(|suggestion| suggestion.text == candidate)
            .unwrap_or_else(|| panic!("{candidate:?} is not among {suggestions:?}"));
        assert_eq!(suggestion.review_reason, expected, "{segment}");
    }
}

#[test]
fn deletion_or_fewer_words_needs_review() {
    assert_reasons(
        Some(ManualReviewReason::DeletesWords),
        &[
            ("en-de", "x => ein |sehr| altes Haus", ""),
            ("en-de", "x => ein |sehr altes| Haus", "altes"),
            ("en-de", "x => gut|,| aber", ""),
            ("en-zh", "x => 我爱|黑猫|", "猫"),
        ],
    );
}

#[test]
fn changed_number_needs_review() {
    assert_reasons(
        Some(ManualReviewReason::ChangesNumber),
        &[
            (
                "en-de",
                "a width of |2.75| => eine Breite von |2,75|",
                "2.75",
            ),
            ("en-de", "x => bei |-|5 Grad", "+"),
            ("en-de", "x => nach 5 |Minuten|", "Sekunden"),
            ("en-de", "x => alle ||Katzen", "12"),
            ("en-de", "x => nur |einundzwanzig| Katzen", "viele"),
            ("en-fr", "x => les |trois| chats", "quatre"),
            ("en-ru", "x => через |пять| минут", "шесть"),
            ("en-zh", "x => 有|三|只猫", "四"),
            ("en-tr", "x => tam |40| gün", "14"),
        ],
    );
}

#[test]
fn changed_negation_needs_review() {
    assert_reasons(
        Some(ManualReviewReason::ChangesNegation),
        &[
            ("en-de", "x => das geht |nicht|", "auch"),
            ("en-de", "x => das geht ||gut", "nicht"),
            ("en-de", "x => ich habe |keine| Zeit", "eine"),
            ("en-de", "x => es ist |möglich|", "unmöglich"),
            ("en-de", "x => bitte |deaktivieren|", "aktivieren"),
            ("en-de", "x => es ist |sinnvoll|", "sinnlos"),
            ("en-de", "it is |not| valid => es ist |ungültig|", "richtig"),
            ("de-en", "x => it |can| go", "can't"),
            ("en-cs", "x => to |funguje|", "nefunguje"),
            ("en-es", "x => café |con| leche", "sin"),
            ("en-zh", "x => 我|不要|猫", "想要"),
            ("en-ja", "x => 保存し|ます|", "ません"),
        ],
    );
}

#[test]
fn model_suggestion_in_an_unsupported_language_needs_review() {
    assert_reasons(
        Some(ManualReviewReason::UnsupportedLanguage),
        &[
            ("en-tr", "x => o |geldi|", "gelmedi"),
            ("", "x => zwei |schwarze| Katzen", "weiße"),
        ],
    );
}

#[test]
fn other_words_and_numbers_from_the_source_need_no_review() {
    assert_reasons(
        None,
        &[
            ("en-de", "x => nicht |schwarze| Katzen", "weiße"),
            ("en-de", "x => Katzen ||5 Tage lang", "und Hunde"),
            ("en-de", "x => |nicht schwarze| Katzen", "nicht weiße"),
            ("en-de", "|40| days => |14| Tage", "40"),
            ("en-tr", "|40| days => |14| gün", "40"),
            ("en-zh", "x => 我爱|黑|猫", "白"),
        ],
    );
}
