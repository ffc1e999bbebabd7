//! Measures the QA checks' false positives on finished translations, and their recall on injected
//! errors.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::{env, fs};

use postedit_checks::{CheckKind, Checker, Dictionaries, StreamingChecker};
use postedit_formats::{Document, DocumentInput, Segment};
use postedit_text::{LanguagePair, escape_for_terminal};

/// Earlier lines of the news corpus were used to tune the checks.
const HELD_OUT_START: usize = 450;
const NEWS_LANGUAGES: &str = "ar cs de es et fa fr hi id it ja ko nl pl pt ro ru sv tr uk vi zh";

fn get_directory_from_env(variable: &str) -> PathBuf {
    env::var_os(variable)
        .unwrap_or_else(|| panic!("set {variable}: see docs/benchmarks.md"))
        .into()
}

#[derive(Default)]
struct CheckCounts {
    segment_count: usize,
    flagged_count: usize,
    counts_by_check: BTreeMap<CheckKind, usize>,
    injected_count: usize,
    detected_count: usize,
}

impl CheckCounts {
    fn add(&mut self, segments: &[Segment], pair: Option<&LanguagePair>) {
        let checker = Checker::new(pair.cloned());
        let mut streaming_checker = StreamingChecker::new(checker.clone());
        for segment in segments.iter().filter(|it| !it.target.trim().is_empty()) {
            let findings = streaming_checker.check_next(segment);
            self.segment_count += 1;
            self.flagged_count += usize::from(!findings.is_empty());
            for finding in &findings {
                *self.counts_by_check.entry(finding.kind).or_default() += 1;
                if env::var_os("SHOW_FINDINGS").is_some() {
                    let [source, target] =
                        [&segment.source, &segment.target].map(|text| escape_for_terminal(text));
                    println!(
                        "{}: {}\n  {source}\n  {target}",
                        finding.kind,
                        escape_for_terminal(&finding.message)
                    );
                }
            }
            if let Some(target) = inject_digit_error(segment).filter(|_| findings.is_empty()) {
                self.injected_count += 1;
                self.detected_count += usize::from(!checker.check(segment, &target).is_empty());
            }
        }
    }

    /// Adds the files in the subdirectories `kinds` of `FILES`.
    fn add_files(&mut self, kinds: &[&str]) {
        let files = kinds
            .iter()
            .flat_map(|kind| fs::read_dir(get_directory_from_env("FILES").join(kind)).unwrap());
        for file in files {
            // Some are malformed on purpose.
            if let Ok(document) = Document::open(&DocumentInput::File(file.unwrap().path()), None) {
                self.add(document.segments(), document.languages());
            }
        }
    }

    /// Prints a table row, and asserts that at most `max_flagged_percent` of segments are flagged.
    fn print_and_assert(&self, name: &str, max_flagged_percent: f64) {
        let flagged_percent = 100.0 * self.flagged_count as f64 / self.segment_count as f64;
        let counts_by_check: Vec<_> = self
            .counts_by_check
            .iter()
            .map(|(rule, count)| format!("{rule} {count}"))
            .collect();
        println!(
            "| {name} | {} | {} ({flagged_percent:.1}%) | {} | {} of {} |",
            self.segment_count,
            self.flagged_count,
            counts_by_check.join(", "),
            self.detected_count,
            self.injected_count
        );
        assert!(
            flagged_percent <= max_flagged_percent,
            "{name}: {flagged_percent:.1}% of segments flagged, above {max_flagged_percent}%"
        );
        assert!(
            100 * self.detected_count >= 85 * self.injected_count,
            "{name}: recall on injected digit errors is below 85%"
        );
    }
}

/// The target with its last digit changed.
fn inject_digit_error(segment: &Segment) -> Option<String> {
    let offset = segment.target.rfind(|c: char| c.is_ascii_digit())?;
    let digit = (segment.target.as_bytes()[offset] - b'0' + 3) % 10;
    Some(format!(
        "{}{digit}{}",
        &segment.target[..offset],
        &segment.target[offset + 1..]
    ))
}

#[test]
#[ignore = "needs the NTREX news in the directory NEWS, and FILES"]
fn news() {
    let mut counts = [CheckCounts::default(), CheckCounts::default()];
    for language in NEWS_LANGUAGES.split(' ') {
        let pair = format!("en-{language}").parse().ok();
        let document = open_news("en", language);
        let (tuning, held_out) = document.segments().split_at(HELD_OUT_START);
        counts[0].add(tuning, pair.as_ref());
        let flagged_before = counts[1].flagged_count;
        counts[1].add(held_out, pair.as_ref());
        let flagged_count = counts[1].flagged_count - flagged_before;
        println!("{language}: {flagged_count} of {} held out", held_out.len());
    }
    counts[0].print_and_assert("News, tuned on", 2.0);
    counts[1].print_and_assert("News, held out", 3.0);
    counts[1].add_files(&["po"]);
    counts[1].print_and_assert("Held-out news and PO", 2.0);
}

fn open_news(source: &str, target: &str) -> Document {
    let [source, target] = [source, target]
        .map(|language| get_directory_from_env("NEWS").join(format!("news.{language}")));
    Document::open(&DocumentInput::Parallel { source, target }, None).unwrap()
}

/// The percentage of the held-out segments of `document` that have a finding of `kind`.
fn measure_percent(checker: &Checker, document: &Document, kind: CheckKind) -> f64 {
    let held_out = &document.segments()[HELD_OUT_START..];
    let is_flagged = |segment: &&Segment| {
        let findings = checker.check(segment, &segment.target);
        findings.iter().any(|finding| finding.kind == kind)
    };
    100.0 * held_out.iter().filter(is_flagged).count() as f64 / held_out.len() as f64
}

#[test]
#[ignore = "needs the NTREX news in the directory NEWS"]
fn wrong_languages() {
    let checker = Checker::new("en-de".parse().ok());
    for (source, target) in [("en", "fr"), ("en", "nl"), ("en", "zh"), ("de", "en")] {
        let percent = measure_percent(&checker, &open_news(source, target), CheckKind::Language);
        println!("{source}-{target} as en-de: {percent:.1}% of segments detected");
        assert!(percent >= 90.0);
    }
}

#[test]
#[ignore = "needs NEWS, and the system's Hunspell dictionaries for de, fr and pl"]
fn spelling() {
    // The Polish dictionary is in ISO 8859-2.
    for language in ["de", "fr", "pl"] {
        let pair: LanguagePair = format!("en-{language}").parse().unwrap();
        let dictionaries = Dictionaries::load(&get_directory_from_env("NEWS"), [&pair.target]);
        assert!(
            dictionaries.warnings().is_empty(),
            "{:?}",
            dictionaries.warnings()
        );
        let checker = Checker::new(Some(pair)).with_dictionaries(dictionaries);
        let percent = measure_percent(&checker, &open_news("en", language), CheckKind::Spelling);
        println!("{language}: {percent:.1}% of segments have an unknown word");
        assert!(percent > 0.0 && percent <= 40.0);
    }
}

#[test]
#[ignore = "needs directories of bilingual files in the directory FILES"]
fn files() {
    let xml = ["xliff12", "xliff2", "sdlxliff", "mqxliff", "mxliff", "tmx"];
    // Many of the XML files are unfinished, with the source copied as the target.
    for (name, kinds, max_flagged_percent) in
        [("PO", &["po"][..], 2.0), ("XLIFF and TMX", &xml, 7.5)]
    {
        let mut counts = CheckCounts::default();
        counts.add_files(kinds);
        counts.print_and_assert(name, max_flagged_percent);
    }
}
