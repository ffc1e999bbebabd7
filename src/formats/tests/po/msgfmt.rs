//! Saved catalogues against gettext's own `msgfmt -c`, which must be installed.

use std::fs;
use std::process::Command;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;

/// For each dialect, the pieces that sources and targets are made of, separated by `|`.
const DIALECTS: [(&str, &str); 24] = [
    ("c", "%s|%d|%i|%lu|%.2f|%1$s|%2$d|%*d|%%|%m|%<PRIu64>|%|%5%"),
    ("objc", "%@|%s|%d|%1$@|%2$d|%%|%"),
    ("python", "%s|%d|%r|%(a)s|%(a)d|%(b)s|%*d|%%|%|%1$s"),
    ("python-brace", "{a}|{b}|{0}|{}|{a.b}|{a:d}|{a!r}|{{|}}|{|}"),
    ("java", "{0}|{1}|{0,number}|{1,choice,0#a}|'|''|{|}"),
    ("java-printf", "%s|%d|%,d|%1$s|%2$d|%n|%%|%"),
    ("csharp", "{0}|{1}|{0:N}|{1,5}|{{|}}|{|}"),
    ("javascript", "%s|%d|%x|%1$s|%2$d|%%|%"),
    ("php", "%s|%d|%u|%1$s|%2$d|%05.1f|%%|%"),
    ("ruby", "%s|%d|%{a}|%<b>d|%1$s|%%|%"),
    ("perl", "%s|%d|%1$s|%2$d|%%|%"),
    ("perl-brace", "{a}|{b}|{|}"),
    ("sh", "$a|${a}|$b|$1|$"),
    ("awk", "%s|%d|%1$s|%2$d|%%|%"),
    ("tcl", "%s|%d|%1$s|%2$d|%%|%"),
    ("lua", "%s|%d|%1$s|%%|%"),
    ("elisp", "%s|%d|%1$s|%2$d|%%|%"),
    ("lisp", "~a|~d|~%|~~|~"),
    ("object-pascal", "%s|%d|%0:s|%1:d|%%|%"),
    ("boost", "%1%|%2%|%s|%d|%%|%"),
    ("gcc-internal", "%s|%d|%qs|%1$s|%2$d|%m|%%|%"),
    ("qt", "%1|%2|%L1|%10|%"),
    ("qt-plural", "%n|%Ln|%"),
    ("kde", "%1|%2|%3|%"),
];

#[track_caller]
pub fn assert_compiles(text: &str) {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("a.po"), text).unwrap();
    let mut command = Command::new("msgfmt");
    command.args(["-c", "a.po"]).current_dir(directory.path());
    let output = command.output().expect("gettext's msgfmt is installed");
    let errors = String::from_utf8_lossy(&output.stderr);
    let lines: Vec<&str> = text.lines().collect();
    let describe_error = |error: &str| {
        let line_number: usize = error.split(':').nth(1)?.parse().ok()?;
        let context = lines.get(line_number.saturating_sub(4)..line_number)?;
        Some(format!("{error}\n{}", context.join("\n")))
    };
    let errors = errors.lines().filter(|line| !line.contains("warning"));
    let descriptions: Vec<_> = errors.filter_map(describe_error).collect();
    assert!(output.status.success(), "{}", descriptions.join("\n"));
}

#[test]
#[ignore = "needs gettext's msgfmt"]
fn any_saved_format_string_compiles_and_a_copy_of_the_source_is_accepted() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let mut text = String::from(
        "msgid \"\"\nmsgstr \"Content-Type: text/plain; charset=UTF-8\\n\
         Plural-Forms: nplurals=2; plural=n!=1;\\n\"\n",
    );
    let mut targets = Vec::new();
    for (dialect, pieces) in DIALECTS {
        let pieces: Vec<&str> = pieces.split('|').collect();
        for index in 0..150 {
            let mut parts: Vec<&str> = (0..rng.random_range(1..4))
                .map(|_| *pieces.choose(&mut rng).unwrap())
                .collect();
            let source = parts.join(" ; ");
            let position = rng.random_range(0..parts.len());
            let piece = pieces.choose(&mut rng).unwrap();
            match rng.random_range(0..4) {
                0 => parts[position] = "text",
                1 => parts[position] = piece,
                2 => parts.insert(position, piece),
                _ => parts.swap(0, position),
            }
            targets.push(parts.join(" ; "));
            text += &format!("\n#, {dialect}-format\nmsgctxt \"{dialect}{index}\"\n");
            if index % 2 == 0 {
                text += &format!("msgid \"{source}\"\nmsgstr \"\"\n");
            } else {
                text += &format!("msgid \"a\"\nmsgid_plural \"{source}\"\nmsgstr[0] \"\"\n");
                targets.push(source);
            }
        }
    }
    let document = open_document("a.po", &text);
    let revisions: Vec<_> = (targets.iter().enumerate())
        .map(|(index, target)| create_revision(index, target, None))
        .collect();
    let saved = render_to_string(&document, &revisions);
    assert_compiles(&saved);
    for (index, segment) in open_document("a.po", &saved).segments().iter().enumerate() {
        if segment.plural_form.is_none() {
            assert_eq!(document.check_target(index, &segment.source), Ok(()));
            let is_accepted = document.check_target(index, &segment.target).is_ok();
            assert_eq!(segment.state == Confirmed, is_accepted, "{segment:?}");
        }
    }
}

#[test]
#[ignore = "needs gettext's msgfmt"]
fn valid_rewrites_of_placeholders_can_be_confirmed() {
    for (dialect, source, target) in [
        ("c", "%s has %d", "%2$i: %1$-10s, 100%%"),
        ("c", "%.2f", "%I.1f"),
        ("python", "%(a)s %(b)d", "%(b)d %(a)s %(a)r"),
        ("python-brace", "{} {}", "{1} {0} {{"),
        ("java", "{0} is", "c''est {0}"),
        ("php", "%s %d", "%2$d %1$s"),
        ("sh", "$a", "${a}s"),
        ("no-c", "50%s", "halb"),
    ] {
        let text = format!(
            "msgid \"\"\nmsgstr \"Content-Type: text/plain; charset=UTF-8\\n\"\n\n\
             #, {dialect}-format\nmsgid \"{source}\"\nmsgstr \"\"\n"
        );
        assert_compiles(&render_to_string(
            &open_document("a.po", &text),
            &[create_revision(0, target, Confirmed)],
        ));
    }
}

#[test]
#[ignore = "needs gettext's msgfmt"]
fn fuzzy_flag_is_added_to_line_that_msgfmt_reads() {
    for flags in ["#, no-wrap\n#, c-format", "#= fuzzy\n#, c-format"] {
        let text = format!(
            "msgid \"\"\nmsgstr \"Content-Type: text/plain; charset=UTF-8\\n\"\n\n\
             {flags}\nmsgid \"%d\"\nmsgstr \"%d\"\n"
        );
        assert_compiles(&render_to_string(
            &open_document("a.po", &text),
            &[create_revision(0, "a", None)],
        ));
    }
}
