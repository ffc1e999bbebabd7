//! Tests of translation memory lookup and loading.

use postedit_text::similarity::compute_similarity;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;

fn create_entry(source: &str, target: &str, origin: EntryOrigin) -> MemoryEntry {
    MemoryEntry {
        source: source.to_owned(),
        target: target.to_owned(),
        origin,
    }
}

fn create_memory(entries: &[(&str, &str)]) -> TranslationMemory {
    let mut memory = TranslationMemory::default();
    for (source, target) in entries {
        memory.add_for_pair(
            create_entry(source, target, EntryOrigin::File("tm".into())),
            None,
        );
    }
    memory
}

/// Each match as `percent target`.
fn list_matches(memory: &TranslationMemory, source: &str) -> Vec<String> {
    let matches = memory.find_matches(source, None).into_iter();
    matches
        .map(|found| format!("{} {}", found.percent, found.entry.target))
        .collect()
}

#[test]
fn matches_are_sorted_by_score_and_only_identical_source_scores_100() {
    let memory = create_memory(&[
        ("Open the red door", "old"),
        ("Open the red door", "new"),
        ("Open the red door", "new"),
        ("open the red door", "case"),
        ("Open the blue door", "blue"),
        ("Shut a red door", "far"),
    ]);
    let expected = ["100 new", "100 old", "99 case", "75 blue"];
    assert_eq!(list_matches(&memory, "Open the red door"), expected);
    assert!(list_matches(&memory, "").is_empty());
}

#[test]
fn scripts_without_spaces_match_too() {
    let memory = create_memory(&[("请打开红色的门", "zh"), ("กรุณาเปิดประตูสีแดง", "th")]);
    assert_eq!(list_matches(&memory, "请打开蓝色的门"), ["85 zh"]);
    assert_eq!(list_matches(&memory, "กรุณาเปิดประตูสีดำ"), ["86 th"]);
}

#[test]
fn indexed_search_equals_exhaustive_search() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let mut generate_sentence = || {
        let words = ["a", "b", "file", "files", "1", "2"];
        let length = rng.random_range(3..8);
        let chosen: Vec<_> = (0..length).map(|_| words[rng.random_range(0..6)]).collect();
        chosen.join(" ")
    };
    let sources: Vec<(String, String)> = (0..200)
        .map(|n| (generate_sentence(), n.to_string()))
        .collect();
    let entries: Vec<(&str, &str)> = sources.iter().map(|(a, b)| (&**a, &**b)).collect();
    let memory = create_memory(&entries);
    for query in (0..30).map(|_| generate_sentence()) {
        let scored = sources
            .iter()
            .rev()
            .map(|(source, n)| (compute_similarity(&query, source), n));
        let mut all: Vec<_> = scored
            .filter(|(percent, _)| *percent >= MIN_MATCH_PERCENT)
            .collect();
        all.sort_by_key(|(percent, _)| Reverse(*percent));
        let best = all
            .iter()
            .take(MAX_MATCHES)
            .map(|(percent, n)| format!("{percent} {n}"));
        assert_eq!(list_matches(&memory, &query), best.collect::<Vec<_>>());
    }
}

#[test]
fn segment_entry_holds_only_latest_confirmed_text() {
    let mut memory = TranslationMemory::default();
    memory.add_for_pair(create_entry("cat", "Kater", EntryOrigin::Segment(3)), None);
    memory.add_for_pair(create_entry("cat", "Katze", EntryOrigin::Segment(3)), None);
    assert_eq!(list_matches(&memory, "cat"), ["100 Katze"]);
    memory.remove_segment(3);
    assert!(list_matches(&memory, "cat").is_empty() && memory.search_concordance("cat").is_empty());
}

fn replace_delimiters(text: &str) -> String {
    text.replace('[', &TAG_OPEN.to_string())
        .replace(']', &TAG_CLOSE.to_string())
}

#[test]
fn match_uses_tags_of_query() {
    let memory = create_memory(&[(
        &replace_delimiters("Now go and press [1]OK[/1]"),
        &replace_delimiters("[1]OK[/1] drücken"),
    )]);
    let target = |source: &str| {
        memory
            .find_matches(&replace_delimiters(source), None)
            .remove(0)
            .entry
            .target
    };
    assert_eq!(
        target("Now go and press [b]OK[/b]"),
        replace_delimiters("[b]OK[/b] drücken")
    );
    assert_eq!(target("Now go and press OK"), "OK drücken");
}

#[test]
fn concordance_searches_both_sides_ignoring_case_and_tags() {
    let source = replace_delimiters("The [bold]Hard[/bold] disk (C:)");
    let memory = create_memory(&[(&source, "Die Festplatte"), ("硬盘已满", "PLATTE voll")]);
    let hit = memory.search_concordance("hard  DISK").remove(0);
    assert_eq!(
        hit.source[0].slice(&source),
        replace_delimiters("Hard[/bold] disk")
    );
    assert_eq!(memory.search_concordance("platte").len(), 2);
    for (phrase, expected_count) in [("硬盘", 1), ("(c:", 1), (".*", 0), ("bold", 0), (" ", 0)] {
        assert_eq!(
            memory.search_concordance(phrase).len(),
            expected_count,
            "{phrase}"
        );
    }
}

fn load_files(files: &[(&str, &str)], pairs: &str) -> TranslationMemory {
    let directory = tempfile::tempdir().unwrap();
    let write_file = |(name, text): &(&str, &str)| {
        let path = directory.path().join(name);
        std::fs::write(&path, text).unwrap();
        path
    };
    let paths: Vec<_> = files.iter().map(write_file).collect();
    let pairs: Vec<LanguagePair> = pairs.split_whitespace().flat_map(str::parse).collect();
    TranslationMemory::from_files(&paths, &pairs)
}

fn list_targets(memory: &TranslationMemory) -> Vec<&str> {
    memory
        .entries
        .iter()
        .flatten()
        .map(|entry| &*entry.target)
        .collect()
}

fn build_tmx(units: &[&[(&str, &str)]]) -> String {
    let to_variant =
        |(tag, text): &(&str, &str)| format!("<tuv xml:lang='{tag}'><seg>{text}</seg></tuv>");
    let to_unit = |variants: &&[(&str, &str)]| {
        format!(
            "<tu>{}</tu>\n",
            variants.iter().map(to_variant).collect::<String>()
        )
    };
    let units: String = units.iter().map(to_unit).collect();
    format!("<tmx version='1.4'><header srclang='en-US'/><body>\n{units}</body></tmx>")
}

/// One `file` with one unit for each target language and `target` element.
fn build_xliff(files: &[(&str, &str)]) -> String {
    let to_file = |(tag, target): &(&str, &str)| {
        format!(
            "<file original='{tag}' source-language='en-US' target-language='{tag}'><body>\
             <trans-unit id='1'><source>Bus</source>{target}</trans-unit></body></file>"
        )
    };
    format!(
        "<xliff version='1.2'>{}</xliff>",
        files.iter().map(to_file).collect::<String>()
    )
}

#[test]
fn memory_applies_only_to_its_target_variant() {
    let tmx = build_tmx(&[&[("en-US", "Bus"), ("pt-BR", "Ônibus")]]);
    let xliff = build_xliff(&[("pt-BR", "<target>Ônibus</target>")]);
    let po = "msgid \"\"\nmsgstr \"Language: pt_BR\\n\"\n\nmsgid \"Bus\"\nmsgstr \"Ônibus\"\n";
    let table = "en-US,pt-BR\nBus,Ônibus\n";
    for file in [
        ("a.tmx", &*tmx),
        ("a.xlf", &xliff),
        ("a.po", po),
        ("a.csv", table),
    ] {
        let mut memory = load_files(&[file], "en_GB-pt_BR");
        assert_eq!(memory.take_warnings(), None);
        assert_eq!(list_targets(&memory), ["Ônibus"]);
        let mut memory = load_files(&[file], "en-pt_PT");
        assert!(memory.take_warnings().unwrap().contains(file.0));
        assert!(list_targets(&memory).is_empty());
    }
    assert!(list_targets(&load_files(&[("a.xlf", &xliff)], "fr-pt_BR")).is_empty());
}

#[test]
fn each_pair_of_a_multilingual_job_has_its_own_matches() {
    let xliff = build_xliff(&[
        ("es", "<target>Autobús</target>"),
        ("fi", "<target>Bussi</target>"),
    ]);
    let tmx = build_tmx(&[&[("en-US", "Bus"), ("es", "Autobús"), ("fi", "Bussi")]]);
    for file in [("a.xlf", &*xliff), ("a.tmx", &tmx)] {
        let mut memory = load_files(&[file], "en-fi en-es en-ja");
        assert_eq!(memory.take_warnings(), None);
        for (pair, expected) in [("en-fi", "Bussi"), ("en-es", "Autobús"), ("en-ja", "")] {
            let matches = memory.find_matches("Bus", pair.parse().ok().as_ref());
            let targets: String = matches
                .into_iter()
                .map(|found| found.entry.target)
                .collect();
            assert_eq!(targets, expected, "{pair}");
        }
    }
}

#[test]
fn drafts_and_raw_mt_are_not_memory_entries() {
    let xliff = build_xliff(&[
        ("de", "<target state='new'>raw</target>"),
        ("de", "<target state='final'>good</target>"),
    ]);
    for file in [
        ("a.xlf", &*xliff),
        ("a.csv", "Source,MT,Post-edit\na,raw,\nb,raw,good\n"),
        ("a.csv", "source,target,fuzzy\na,raw,True\nb,good,False\n"),
        (
            "a.csv",
            "source,target,state\na,raw,draft\nb,good,confirmed\n",
        ),
        (
            "a.jsonl",
            "{\"source\":\"a\",\"target\":\"raw\",\"state\":\"draft\"}\n{\"source\":\"b\",\"target\":\"good\"}",
        ),
    ] {
        assert_eq!(
            list_targets(&load_files(&[file], "en-de")),
            ["good"],
            "{file:?}"
        );
    }
    let drafts = build_xliff(&[(
        "de",
        "<target state='needs-review-translation'>raw</target>",
    )]);
    let warning = load_files(&[("a.xlf", &drafts)], "en-de").take_warnings();
    assert!(warning.unwrap().contains("no finished translations"));
}

#[test]
fn unreadable_units_and_files_do_not_disable_the_others() {
    let tmx = build_tmx(&[
        &[("en-US", "R & D"), ("de", "F & E")],
        &[("en-US", "Tea"), ("de", "Tee")],
        &[("en-US", "Bold"), ("de", "<hi>Fett")],
    ]);
    let mut memory = load_files(
        &[
            ("broken.tmx", "<tmx"),
            ("a.tmx", &tmx),
            ("b.csv", "en,de\nYes, please,Ja\nMilk,Milch\n"),
            (
                "c.jsonl",
                "{\"source\":\n{\"source\":\"Salt\",\"target\":\"Salz\"}",
            ),
        ],
        "en-de",
    );
    assert_eq!(list_targets(&memory), ["Tee", "Milch", "Salz"]);
    let warning = memory.take_warnings().unwrap();
    for expected in [
        "broken.tmx was not read",
        "a.tmx was read in part: line 2: the unit is not well-formed XML (and 1 more)",
        "b.csv was read in part: line 2",
        "c.jsonl was read in part: line 1",
    ] {
        assert!(warning.contains(expected), "{warning}");
    }
}
