use super::*;

/// Whether correcting `old` to `new` adds an edit on `old` in another segment, in `other_language`.
fn has_recurrence_edit(language: &str, other_language: &str, old: &str, new: &str) -> bool {
    let [language, other_language] = [language, other_language].map(Language::from_tag);
    let mut corrections = CorrectionIndex::default();
    let (original, text) = (format!("xx {old}"), format!("xx {new}"));
    let corrected = create_edited_segment("source", &original, &text);
    corrections.update_segment(0, corrected, language.as_ref());
    let pair = SentencePair::new("source", &format!("yy {old}"), Tokenization::Whitespace);
    let links = [Link {
        source: SourceWord(0),
        target: TargetWord(1),
        p: 0.9,
    }];
    let mut edits = Vec::new();
    corrections.add_recurrence_edits(&pair, other_language.as_ref(), &links, &mut edits);
    !edits.is_empty()
}

#[test]
fn function_words_and_inflections_do_not_recur() {
    for (language, old, new) in [
        ("de", "wird", "werden"),
        ("", "sind", "waren"),
        ("de", "während", "solange"),
        ("de", "können", "dürfen"),
        ("de", "Ihnen", "Euch"),
        ("de", "nimmt", "nehmen"),
        ("de", "gezeigt", "zeigen"),
        ("de", "ausgeschaltet", "auszuschalten"),
        ("de", "Haus", "Häusern"),
        ("de", "Konto", "Konten"),
        ("de", "dem Drucker", "des Druckers"),
        ("de", "speichern", "Speichern"),
        ("en", "brought", "bring"),
        ("fr", "devant", "avant"),
        ("fr", "journal", "journaux"),
        ("es", "guarda", "guardaríamos"),
        ("ru", "делать", "сделать"),
        ("fi", "talo", "taloissamme"),
        ("ko", "파일을", "파일이"),
        ("is", "með", "til"),
        ("zh", "的", "地"),
        ("ja", "を", "が"),
        ("ja", "書いた", "書きます"),
    ] {
        assert!(!has_recurrence_edit(language, language, old, new), "{old}");
    }
}

#[test]
fn terms_recur_in_their_own_language_only() {
    for (language, old, new) in [
        ("de", "Knopf", "Schaltfläche"),
        ("de", "Tag", "Datum"),
        ("de", "Benutzerkonto", "Benutzerprofil"),
        ("de", "Github", "GitHub"),
        ("de", "löschen", "entfernen"),
        ("es", "ordenador", "computadora"),
        ("fr", "courriel", "message"),
        ("ru", "папка", "каталог"),
        ("zh", "软件", "程式"),
        ("ja", "印刷", "プリント"),
    ] {
        assert!(has_recurrence_edit(language, language, old, new), "{old}");
        assert!(!has_recurrence_edit(language, "nl", old, new), "{old}");
    }
}
