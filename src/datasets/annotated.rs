//! Converts a label file entry to a training example.

use postedit_annotation::label_file::LabelEntry;
use postedit_annotation::{Alignment, Annotation, Label};
use postedit_qe::{BinaryTags, Severity, TargetTag};

use crate::{Example, ExampleSource};

impl Example {
    /// `None` unless `entry` has tags for source words, target words and gaps.
    pub fn from_entry(entry: &LabelEntry) -> Option<Self> {
        let (labels, annotation) = (entry.labels(), entry.item.annotation.as_ref()?);
        let tags = BinaryTags {
            source: labels.source?,
            target: labels.target?,
            gaps: labels.gaps?,
        };
        let is_del = |label: &Label<TargetTag>| label.tag == TargetTag::Del;
        let is_done = entry.is_done();
        Some(Self {
            pair: entry.item.pair.clone(),
            origin: if is_done {
                ExampleSource::Annotated
            } else {
                ExampleSource::PostEdit
            },
            hter: labels.hter,
            alignment: labels
                .alignment
                .filter(|alignment| aligns_most_ok_words(alignment, &tags)),
            major: major_error_tags(annotation, &tags),
            deletable: is_done.then(|| annotation.target.iter().map(is_del).collect()),
            tags,
        })
    }
}

/// Whether at least half of the OK target words are aligned. An annotator who starts from blank
/// labels may align only the errors, which would train the model to align nothing else.
fn aligns_most_ok_words(alignment: &Alignment, bad: &BinaryTags) -> bool {
    let is_linked = |word: &usize| alignment.links.iter().any(|link| link.target.0 == *word);
    let ok_words = (0..bad.target.len()).filter(|&word| !bad.target[word]);
    2 * ok_words.clone().filter(is_linked).count() >= ok_words.count()
}

/// Flags the major errors. Returns `None` if any BAD label has no severity, since it cannot be
/// assumed to be minor.
fn major_error_tags(annotation: &Annotation, bad: &BinaryTags) -> Option<BinaryTags> {
    fn major_flags<T>(labels: &[Label<T>], bad: &[bool]) -> Option<Vec<bool>> {
        let is_major = |(label, &bad): (&Label<T>, &bool)| {
            if bad {
                Some(label.severity? == Severity::Major)
            } else {
                Some(false)
            }
        };
        labels.iter().zip(bad).map(is_major).collect()
    }
    Some(BinaryTags {
        source: major_flags(&annotation.source, &bad.source)?,
        target: major_flags(&annotation.target, &bad.target)?,
        gaps: major_flags(&annotation.gaps, &bad.gaps)?,
    })
}

#[cfg(test)]
mod tests {
    use postedit_annotation::{AnnotationItem, AnnotationStatus, LabelOrigin, LinkLabel};
    use postedit_qe::RefinedTags;
    use postedit_text::{SentencePair, SourceWord, TargetWord, Tokenization};

    use super::*;

    #[test]
    fn example_omits_incomplete_alignment_and_severities() {
        let pair = SentencePair::new(
            "white cats , dogs",
            "schwarze Katzen ,",
            Tokenization::Whitespace,
        );
        let mut bad = BinaryTags::filled(false, 4, 3);
        (bad.source[0], bad.source[3], bad.target[0]) = (true, true, true);
        let links = Alignment::from_indices([(0, 0)], []).links;
        let tags = RefinedTags::new(&bad, &links);
        let mut entry = LabelEntry::from(AnnotationItem {
            pair,
            annotation: Some(Annotation {
                status: AnnotationStatus::Done,
                ..Annotation::new(&tags, &links, &[], LabelOrigin::Manual)
            }),
            ..AnnotationItem::default()
        });
        let example = Example::from_entry(&entry).unwrap();
        assert_eq!(example.tags.source, [true, false, false, true]);
        assert_eq!((example.alignment, example.major), (None, None));

        let labels = entry.item.annotation.as_mut().unwrap();
        labels.links.push(LinkLabel::new(
            SourceWord(1),
            TargetWord(1),
            LabelOrigin::Manual,
        ));
        labels.source[0].severity = Some(Severity::Minor);
        labels.target[0].severity = Some(Severity::Minor);
        labels.source[3].severity = Some(Severity::Major);
        let example = Example::from_entry(&entry).unwrap();
        assert!(example.alignment.is_some());
        assert_eq!(example.major.unwrap().source, [false, false, false, true]);
    }
}
