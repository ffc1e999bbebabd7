//! Presents a segment's edits as highlighted text runs and one-line descriptions.

use std::fmt;
use std::num::NonZero;

use postedit_formats::TranslationState;
use postedit_qe::{Edit, Operation};
use postedit_text::{Gap, Sentence, Span};

use crate::CheckedSegment;
use crate::suggestion_service::SuggestionRecord;

/// An edit's name within its segment, such as `R1`.
#[derive(Clone, Copy, PartialEq)]
pub struct EditLabel {
    pub op: Operation,
    /// 1-based. 0, which is not displayed, denotes a BAD source word that belongs to no edit.
    pub number: usize,
    pub p: f32,
}

impl EditLabel {
    pub fn format_number(self) -> String {
        NonZero::new(self.number).map_or(String::new(), |number| number.to_string())
    }
}

impl fmt::Display for EditLabel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{:.1}{}", self.op, self.format_number()))
    }
}

#[derive(Clone, Copy)]
pub enum TextRun<'a> {
    Plain(&'a str),
    Highlighted(&'a str, EditLabel),
    /// An insertion point.
    Caret(EditLabel),
}

/// One side of a segment, with the edit that each word and gap belongs to.
pub struct LabeledSentence<'a> {
    pub sentence: &'a Sentence,
    pub words: Vec<Option<EditLabel>>,
    pub gaps: Vec<Option<EditLabel>>,
}

pub fn label_edits(checked: &CheckedSegment) -> impl Iterator<Item = (EditLabel, &Edit)> {
    checked.edits().iter().zip(1..).map(|(edit, number)| {
        let (op, p) = (edit.op, edit.p);
        (EditLabel { op, number, p }, edit)
    })
}

/// Returns `[source, target]`.
pub fn label_sentences(checked: &CheckedSegment) -> [LabeledSentence<'_>; 2] {
    let [mut source, mut target] =
        [&checked.pair.source, &checked.pair.target].map(|sentence| LabeledSentence {
            sentence,
            words: vec![None; sentence.len()],
            gaps: vec![None; sentence.len() + 1],
        });
    if let Ok(prediction) = &checked.prediction {
        for word in prediction.assessment.unlinked_bad_source_words() {
            let (op, p) = (Operation::Bad, prediction.probabilities.source[word.0]);
            source.words[word.0] = Some(EditLabel { op, number: 0, p });
        }
    }
    for (label, edit) in label_edits(checked) {
        for word in &edit.source {
            // REP takes precedence for a source word that also belongs to an INS.
            if label.op == Operation::Rep || source.words[word.0].is_none() {
                source.words[word.0] = Some(label);
            }
        }
        edit.target
            .iter()
            .for_each(|word| target.words[word.0] = Some(label));
        edit.gap
            .iter()
            .for_each(|gap| target.gaps[gap.0] = Some(label));
    }
    [source, target]
}

impl<'a> LabeledSentence<'a> {
    /// Partitions the text. Adjacent words of one edit form one run.
    pub fn split_runs(&self) -> Vec<TextRun<'a>> {
        let (text, spans) = (self.sentence.text(), self.sentence.spans());
        let mut highlights: Vec<(Span, EditLabel)> = Vec::new();
        for (index, caret) in self.gaps.iter().enumerate() {
            let gap = self.sentence.gap_span(Gap(index));
            let caret_span = Span::empty_at(if index == 0 { gap.end } else { gap.start });
            highlights.extend(caret.map(|label| (caret_span, label)));
            let Some(&Some(label)) = self.words.get(index) else {
                continue;
            };
            match highlights.last_mut() {
                Some((span, last)) if *last == label && span.end == gap.start => {
                    span.end = spans[index].end
                }
                _ => highlights.push((spans[index], label)),
            }
        }
        let (mut runs, mut offset) = (Vec::new(), 0);
        for (span, label) in highlights {
            runs.push(TextRun::Plain(&text[offset..span.start]));
            runs.push(match span.slice(text) {
                "" => TextRun::Caret(label),
                words => TextRun::Highlighted(words, label),
            });
            offset = span.end;
        }
        runs.push(TextRun::Plain(&text[offset..]));
        runs
    }
}

/// For example, `major: replace “黑” (source: “white”)`.
pub fn describe_edit(checked: &CheckedSegment, edit: &Edit) -> String {
    let source = quote_words(&checked.pair.source, edit.source.iter().map(|word| word.0));
    let sentence = &checked.pair.target;
    let target = quote_words(sentence, edit.target.iter().map(|word| word.0));
    let action = match (edit.op, edit.gap) {
        (Operation::Del, _) => format!("delete {target}"),
        (Operation::Bad, None) => format!("mend {target}"),
        (_, None) => format!("replace {target}"),
        (_, Some(Gap(gap))) => {
            let qualifier = if edit.is_gap_uncertain {
                ", perhaps"
            } else {
                ""
            };
            match gap.checked_sub(1) {
                Some(before) => format!(
                    "insert{qualifier} after {}",
                    quote_words(sentence, [before])
                ),
                None => format!("insert{qualifier} at the start"),
            }
        }
    };
    let description = if edit.source.is_empty() {
        action
    } else {
        format!("{action} (source: {source})")
    };
    match edit.severity {
        Some(severity) => format!("{severity}: {description}"),
        None => description,
    }
}

/// For example, `“白” (model), nothing (deletion)`. `None` if there is no suggestion, or if a DEL
/// has only the empty one.
pub fn format_suggestions(checked: &CheckedSegment, label: EditLabel) -> Option<String> {
    let suggestions = checked.suggestions.get(label.number - 1)?;
    let is_informative =
        |suggestion: &SuggestionRecord| label.op != Operation::Del || !suggestion.text.is_empty();
    let format_suggestion = |suggestion: &SuggestionRecord| match suggestion.text.as_str() {
        "" => format!("nothing ({})", suggestion.origin),
        text => format!("“{text}” ({})", suggestion.origin),
    };
    suggestions.iter().any(is_informative).then(|| {
        suggestions
            .iter()
            .map(format_suggestion)
            .collect::<Vec<_>>()
            .join(", ")
    })
}

fn quote_words(sentence: &Sentence, words: impl IntoIterator<Item = usize>) -> String {
    let words: Vec<usize> = words.into_iter().collect();
    let phrase = |run: &[usize]| {
        let span = sentence.spans()[run[0]].cover(sentence.spans()[run[run.len() - 1]]);
        span.slice(sentence.text())
    };
    let phrases: Vec<_> = words.chunk_by(|a, b| a + 1 == *b).map(phrase).collect();
    format!("“{}”", phrases.join(" … "))
}

/// The details shown after a segment's number: its id if that differs, its context and its lock.
pub fn build_caption(checked: &CheckedSegment) -> Vec<String> {
    let segment = &checked.segment;
    let id = (segment.id != checked.number.to_string()).then(|| format!("id {}", segment.id));
    let lock = segment.locked.then(|| "locked".to_owned());
    // Explains why `--fail-on` disregards the edits.
    let is_confirmed = segment.state == TranslationState::Confirmed && !checked.edits().is_empty();
    let state = is_confirmed.then(|| "confirmed".to_owned());
    [id, segment.context.clone(), lock.or(state)]
        .into_iter()
        .flatten()
        .collect()
}
