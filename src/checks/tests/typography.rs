//! Cases for the checks of spaces, punctuation, doubled words, accelerators and units.

use super::*;

#[test]
fn applying_a_fix_resolves_its_finding() {
    for (pair, line, expected) in [
        ("en-de", "A red car => Ein  rotes Auto", "Ein rotes Auto"),
        ("en-de", "Yes, now => Ja , jetzt", "Ja, jetzt"),
        ("en-de", "Yes, now => Ja,jetzt", "Ja, jetzt"),
        ("en-de", "Ready? => Fertig ?", "Fertig?"),
        ("en-de", "Go. Now. => Fahre.Jetzt.", "Fahre. Jetzt."),
        ("en-de", "Size (big) => Maß ( groß)", "Maß (groß)"),
        ("en-fr", "Ready? => Prêt?", "Prêt\u{202F}?"),
        ("en-fr_CA", "Name: => Nom:", "Nom\u{A0}:"),
        ("en-fr", "“Yes” => «Oui »", "«\u{A0}Oui »"),
        ("en-de", "It is open. => Es ist offen", "Es ist offen."),
        ("en-de", "Print… => Drucken", "Drucken…"),
        (
            "en-de",
            "Take the cup => Nimm die die Tasse",
            "Nimm die Tasse",
        ),
        ("de-en", "Die Tasse => The the cup", "The cup"),
        ("en-de", "Name:  => Titel:", "Titel: "),
    ] {
        let (checker, segment) = (Checker::new(pair.parse().ok()), parse_segment(line));
        let findings = checker.check(&segment, &segment.target);
        let [Finding { fix: Some(fix), .. }] = &findings[..] else {
            panic!("{line}: {findings:?}");
        };
        let mut target = segment.target.clone();
        target.replace_range(fix.span.range(), &fix.replacement);
        assert_eq!(target, expected);
        assert_eq!(checker.check(&segment, &target), []);
    }
}

#[test]
fn ambiguous_errors_have_no_fix() {
    for (pair, line, expected) in [
        ("en-de", "Ready? => Fertig.", "end-punctuation: ? / ."),
        ("en-de", "Print => Drucken.", "end-punctuation: t / ."),
        ("en-zh", "It is open. => 已打开", "end-punctuation: . / 开"),
        ("en-de", "Size (big) => Maß (groß", "brackets:  / ("),
        ("en-de", "Size [big] => Maß ]groß[", "brackets:  / ], ["),
        (
            "en-de",
            "Say \"no\" now => Sag „nein jetzt",
            "brackets:  / „",
        ),
        ("en-de", "&Print => Drucken", "accelerator: & / "),
        (
            "en-de",
            "Save _As => _Sichern _als",
            "accelerator: _ / _, _",
        ),
        ("en-de", "Print => &Drucken", "accelerator:  / &"),
        (
            "en-de",
            "Take 2.5 mg => Nimm 2,5 g",
            "units: 2.5 mg / 2,5 g",
        ),
        (
            "en-de",
            "In 3 hours => In 3 Tagen",
            "units: 3 hours / 3 Tagen",
        ),
        ("en-de", "At 8 mW => Bei 8 MW", "units: 8 mW / 8 MW"),
    ] {
        assert_findings(pair, line, expected);
        let segment = parse_segment(line);
        let findings = Checker::new(pair.parse().ok()).check(&segment, &segment.target);
        assert_eq!(findings[0].fix, None, "{line}");
    }
}

#[test]
fn conventions_of_the_language_and_of_the_source_are_accepted() {
    for (pair, line) in [
        ("en-de", "Go.  Now. => Fahre.  Jetzt."),
        ("en-de", "A ⟦1/⟧ car => Ein ⟦1/⟧ Auto"),
        ("en-de", "Yes , now . => Ja , jetzt ."),
        ("en-de", "Open .txt files... => Öffne .txt-Dateien …"),
        ("en-fr", "Note: ready? => Note\u{A0}: prêt ?"),
        ("en-fr", "At 10:30 => À 10:30"),
        ("en-fr_CA", "Ready? => Prêt?"),
        ("", "Ready? => Prêt ?"),
        ("en-de", "Say \"no\". => Sag »nein«."),
        ("en-el", "Ready? => Έτοιμοι;"),
        ("en-ja", "Ready? => いいですか。"),
        ("en-ja", "&Open... => 開く(&O)..."),
        ("en-th", "It is open. => เปิดอยู่"),
        ("en-de", "Cats and so on => Katzen usw."),
        ("en-de", "Left or right => a) links oder b) rechts"),
        ("en-de", "He said: \"Go. => Er sagte: „Geh."),
        (
            "en-de",
            "Those who see the cat => Alle, die die Katze sehen",
        ),
        ("en-de", "If you see them => Wenn Sie sie sehen"),
        ("en-fr", "You are wrong => Vous vous trompez"),
        ("en-de", "R&D && more => Forschung und mehr"),
        ("en-de", "Invalid object_type => Ungültiger Objekttyp"),
        ("en-fr", "5 MB in 5 minutes => 5 Mo en 5 min"),
        ("en-de", "It costs $5m => Es kostet 5 Mio. Dollar"),
        ("en-cs", "All 25,000 fans => Všech 25 tisíc fanoušků"),
        ("en-sv", "In the 19th century => På 1800-talet"),
        ("en-de", "About a mile => Etwa 1,6 km"),
        ("en-ja", "125 million yen => 1億2500万円"),
    ] {
        assert_findings(pair, line, "");
    }
}
