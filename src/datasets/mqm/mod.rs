//! MQM ratings: raters' error spans, merged into one example per translation.

mod json;
mod tsv;

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::path::Path;

use anyhow::{Result, bail};
use postedit_qe::{BinaryTags, Severity, Sides};
use postedit_text::{Sentence, SentencePair, Span, Tokenization};
use serde::Serialize;

use super::{Example, ExampleSource};

/// Reads a TSV file or a directory of JSON files. A word is BAD if any rater marked it as a major
/// error, or at least half of the raters as a minor one.
///
/// Raters mark omissions in the source and other errors in the target. The source of a
/// mistranslation and the gap of an omission are therefore unlabeled, and default to OK.
pub fn read_examples(path: &Path) -> Result<Vec<Example>> {
    Ok(read_ratings(path)?
        .into_iter()
        .map(SegmentRatings::into_example)
        .collect())
}

/// Reads the same files as [`read`], and keeps each rater's spans apart.
pub fn read_error_spans(path: &Path) -> Result<Vec<RatedSegment>> {
    let segments = read_ratings(path)?.into_iter();
    let to_segment = |SegmentRatings { pair, errors, .. }| RatedSegment { pair, errors };
    Ok(segments.map(to_segment).collect())
}

/// One system's translation of one segment, with the errors that its raters marked.
#[derive(Clone, Debug, Serialize)]
pub struct RatedSegment {
    pub pair: SentencePair,
    pub errors: Vec<ErrorSpan>,
}

/// Word indices of one error. An empty `target` range is the gap at that index.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ErrorSpan {
    pub source: Option<Range<usize>>,
    pub target: Option<Range<usize>>,
    pub severity: Severity,
}

fn read_ratings(path: &Path) -> Result<Vec<SegmentRatings>> {
    let rows = if path.is_dir() {
        json::read_rows(path)?
    } else {
        tsv::read_rows(path)?
    };
    let (mut segments, mut index_by_key) = (Vec::new(), HashMap::new());
    for row in rows {
        let RatingRow {
            segment_key,
            source,
            target,
            ..
        } = &row;
        let key = (
            segment_key.clone(),
            source.without_whitespace(),
            target.without_whitespace(),
        );
        let index = *index_by_key.entry(key).or_insert_with(|| {
            segments.push(SegmentRatings {
                pair: SentencePair::new(&source.text, &target.text, Tokenization::Raw),
                severities_by_rater: BTreeMap::new(),
                errors: Vec::new(),
            });
            segments.len() - 1
        });
        segments[index].add_row(row);
    }
    Ok(segments)
}

/// One rater's error span, or a no-error rating.
struct RatingRow {
    /// Unique key of one system's translation of one segment.
    segment_key: String,
    rater: String,
    source: SpannedText,
    target: SpannedText,
    severity: Option<Severity>,
}

/// Returns `None` for a no-error rating. An unknown `name` is an error, not `None`.
fn parse_severity(name: &str) -> Result<Option<Severity>> {
    Ok(match name.trim().to_lowercase().as_str() {
        "major" | "critical" => Some(Severity::Major),
        "minor" => Some(Severity::Minor),
        "neutral" | "no-error" => None,
        _ => {
            bail!("{name:?} is none of the severities Critical, Major, Minor, Neutral and No-error")
        }
    })
}

/// A text with an optional error span.
struct SpannedText {
    text: String,
    /// Offsets count non-whitespace bytes, since the rows of one segment differ in whitespace.
    span: Option<Span>,
}

impl SpannedText {
    fn without_span(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            span: None,
        }
    }

    fn new(before: &str, error_text: &str, after: &str) -> Self {
        Self {
            text: [before, error_text, after].concat(),
            span: Some(Span::new(
                non_whitespace_len(before),
                non_whitespace_len(before) + non_whitespace_len(error_text),
            )),
        }
    }

    fn without_whitespace(&self) -> String {
        self.text.split_whitespace().collect()
    }
}

fn non_whitespace_len(text: &str) -> usize {
    text.split_whitespace().map(str::len).sum()
}

/// The byte span of each word in `sentence` with all whitespace removed.
fn non_whitespace_spans(sentence: &Sentence) -> Vec<Span> {
    let (mut consumed, mut end) = (0, 0);
    let span = |word: &Span| {
        let start = end + non_whitespace_len(&sentence.text()[consumed..word.start]);
        (consumed, end) = (
            word.end,
            start + non_whitespace_len(word.slice(sentence.text())),
        );
        Span::new(start, end)
    };
    sentence.spans().iter().map(span).collect()
}

struct SegmentRatings {
    pair: SentencePair,
    severities_by_rater: BTreeMap<String, Sides<Option<Severity>>>,
    errors: Vec<ErrorSpan>,
}

impl SegmentRatings {
    fn add_row(
        &mut self,
        RatingRow {
            rater,
            source,
            target,
            severity,
            ..
        }: RatingRow,
    ) {
        let to_word_range = |sentence: &Sentence, span: Span| {
            let words = non_whitespace_spans(sentence);
            let start = words.partition_point(|word| word.end <= span.start);
            start
                ..words
                    .partition_point(|word| word.start < span.end)
                    .max(start)
        };
        let source_words = source
            .span
            .map(|span| to_word_range(&self.pair.source, span));
        let target_words = target
            .span
            .map(|span| to_word_range(&self.pair.target, span));
        if let Some(severity) = severity
            && (source_words.is_some() || target_words.is_some())
        {
            self.errors.push(ErrorSpan {
                source: source_words,
                target: target_words,
                severity,
            });
        }
        let unmarked = Sides::filled(None, self.pair.source.len(), self.pair.target.len());
        let severities = self.severities_by_rater.entry(rater).or_insert(unmarked);
        let apply_span = |severities: &mut [Option<Severity>], sentence: &Sentence, span: Span| {
            for (severities, word) in severities.iter_mut().zip(non_whitespace_spans(sentence)) {
                if word.overlaps(span) {
                    *severities = severity.max(*severities);
                }
            }
        };
        if let Some(span) = source.span {
            apply_span(&mut severities.source, &self.pair.source, span);
        }
        if let Some(span) = target.span {
            apply_span(&mut severities.target, &self.pair.target, span);
            // Raters mark a space to indicate a missing comma.
            if span.is_empty() {
                let words = non_whitespace_spans(&self.pair.target);
                let gap = words.partition_point(|word| word.end <= span.start);
                severities.gaps[gap] = severity.max(severities.gaps[gap]);
            }
        }
    }

    fn into_example(self) -> Example {
        let vote = |predicate: &dyn Fn(&[Severity]) -> bool| {
            let side = |get_side: fn(&Sides<Option<Severity>>) -> &[Option<Severity>],
                        len: usize| {
                let votes = |index: usize| -> Vec<_> {
                    self.severities_by_rater
                        .values()
                        .filter_map(|severities| get_side(severities)[index])
                        .collect()
                };
                (0..len).map(|index| predicate(&votes(index))).collect()
            };
            BinaryTags {
                source: side(|severities| &severities.source, self.pair.source.len()),
                target: side(|severities| &severities.target, self.pair.target.len()),
                gaps: side(|severities| &severities.gaps, self.pair.target.len() + 1),
            }
        };
        let is_major = |votes: &[Severity]| votes.contains(&Severity::Major);
        Example {
            tags: vote(&|votes| {
                is_major(votes) || 2 * votes.len() >= self.severities_by_rater.len()
            }),
            major: Some(vote(&is_major)),
            pair: self.pair,
            origin: ExampleSource::Mqm,
            hter: None,
            alignment: None,
            deletable: None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn raters_are_merged_by_severity_and_majority() {
        let rows = [
            "system|doc|doc_segment|segment|rater|source|target|category|severity",
            "A|d|1|1|r1|a <v>red</v> fox|der Hund lief weg|Accuracy/Omission|Major",
            "A|d|1|1|r1|a red fox|<v>der</v> Hund lief weg|Fluency/Grammar|Minor",
            "A|d|1|1|r2|a red fox|<v>der  Hund</v> lief weg|Fluency/Grammar|Minor",
            "A|d|1|1|r3|a red fox|der Hund lief<v> </v>weg|Fluency/Punctuation|Major",
            "A|d|1|1|r3|a red <v>fox</v>|der Hund lief weg|Source issue|Major",
            "B|d|1|1|r1|a red fox|ein roter Fuchs|No-error|No-error",
        ];
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, rows.join("\n").replace('|', "\t")).unwrap();
        let [with_errors, clean] = &read_examples(file.path()).unwrap()[..] else {
            panic!("two systems give two examples");
        };
        assert_eq!(with_errors.tags.source, [false, true, false]);
        assert_eq!(with_errors.tags.target, [true, false, false, false]);
        assert_eq!(with_errors.tags.gaps, [false, false, false, true, false]);
        let major = with_errors.major.as_ref().unwrap();
        assert_eq!((major.source[1], major.target[0]), (true, false));
        assert_eq!(clean.tags, BinaryTags::filled(false, 3, 3));

        let errors = &read_error_spans(file.path()).unwrap()[0].errors;
        let targets: Vec<_> = errors.iter().map(|error| error.target.clone()).collect();
        assert_eq!(targets, [None, Some(0..1), Some(0..2), Some(3..3)]);
        assert_eq!(errors[0].source, Some(1..2));
    }

    #[test]
    fn severity_is_case_insensitive_and_unknown_name_is_rejected() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let read = |severity: &str| {
            let row = format!("A|d|1|1|r1|a fox|ein <v>Hund</v>|Accuracy|{severity}");
            std::fs::write(&file, row.replace('|', "\t")).unwrap();
            read_examples(file.path())
        };
        assert_eq!(read("major ").unwrap()[0].tags.target, [false, true]);
        let error = format!("{:#}", read("Severe").unwrap_err());
        assert!(error.contains("line 1: \"Severe\" is none of"), "{error}");
    }

    #[test]
    fn json_spans_count_characters_and_include_their_end() {
        let directory = tempfile::tempdir().unwrap();
        let rated = r#"[{"source": "two big doors", "target": "zwölf große Türen",
            "DOC_ID": "d", "SEG_ID": "1", "Annotator_ID": "r", "source_errors": [],
            "target_errors": [{"startIndex": 12, "endIndex": 12, "severity": "Minor"},
                              {"startIndex": 0, "endIndex": 5, "severity": "Critical"}]}]"#;
        std::fs::write(directory.path().join("system.json"), rated).unwrap();
        let example = read_examples(directory.path()).unwrap().remove(0);
        assert_eq!(example.tags.target, [true, false, true]);
        assert_eq!(example.major.unwrap().target, [true, false, false]);
    }
}
