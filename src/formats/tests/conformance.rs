//! Tests shared by all formats. Each fixture has the same three segments, the second untranslated.

use std::fs;
use std::path::PathBuf;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use tempfile::TempDir;

use super::archives::*;
use super::*;
use crate::DocumentInput;
use crate::archive::create_archive;

const SEGMENTS: [(&str, &str); 3] = [
    ("Salt & pepper", "Salz & Pfeffer"),
    ("Bread", ""),
    ("Cheese", "Käse"),
];

struct Fixture {
    name: &'static str,
    /// The file or, for an archive, the entry that holds the segments.
    text: &'static str,
    /// The lines of the first segment, in a format that has ids.
    first_segment: Option<std::ops::Range<usize>>,
}

macro_rules! conform {
    ($($format:ident: $name:literal $(in $archive:literal)?, $first_segment:expr;)*) => {$(
        mod $format {
            const FIXTURE: super::Fixture = super::Fixture {
                name: [$($archive,)? $name][0],
                text: include_str!(concat!("../../../tests/files/", $name)),
                first_segment: $first_segment,
            };
            conform!(@tests
                unedited_file_is_byte_identical_in_every_encoding,
                edit_changes_one_segment_and_preserves_encoding_and_line_endings,
                states_round_trip_if_supported,
                flags_round_trip_without_duplicates_if_supported,
                ids_are_stable_when_another_segment_is_removed,
                any_target_round_trips_or_is_rejected,
                truncated_file_never_panics
            );
        }
    )*};
    (@tests $($test:ident),*) => {$(
        #[test]
        fn $test() {
            FIXTURE.$test();
        }
    )*};
}

conform! {
    xliff_1: "groceries.xlf", Some(4..9);
    trados: "groceries.sdlxliff", Some(3..9);
    memoq: "groceries.mqxliff", Some(3..7);
    phrase: "groceries.mxliff", Some(3..7);
    xliff_2: "groceries.xliff", Some(3..9);
    po: "groceries.po", Some(5..9);
    tmx: "groceries.tmx", Some(5..9);
    csv: "groceries.csv", Some(1..2);
    tsv: "groceries.tsv", None;
    jsonl: "groceries.jsonl", Some(0..1);
    line_parallel: "groceries.txt", None;
    wmt_layout: "groceries.mt", None;
    excel: "groceries.sheet.xml" in "groceries.xlsx", Some(3..4);
    word: "groceries.document.xml" in "groceries.docx", Some(2..3);
    trados_package: "groceries.sdlxliff" in "groceries.sdlppx", Some(3..9);
    memoq_package: "groceries.mqxliff" in "groceries.mqxlz", Some(3..7);
}

type EncodeFn = fn(&str) -> Vec<u8>;

const ENCODERS: [EncodeFn; 5] = [
    |text| text.into(),
    |text| text.replace('\n', "\r\n").into(),
    |text| format!("\u{FEFF}{text}").into(),
    |text| encode_utf16(&text.replace('\n', "\r\n"), u16::to_le_bytes),
    |text| encode_utf16(text, u16::to_be_bytes),
];

fn encode_utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{FEFF}{text}")
        .encode_utf16()
        .flat_map(order)
        .collect()
}

impl Fixture {
    /// The file that holds `content` in place of [`Self::text`].
    fn pack(&self, content: &[u8]) -> Vec<u8> {
        let shared_strings = "<si><t>Salz &amp; Pfeffer</t></si>";
        match self.name {
            "groceries.xlsx" => create_workbook(&[(r#"name="List""#, content)], shared_strings),
            "groceries.docx" => create_word_file(content),
            "groceries.sdlppx" => create_archive(&[("de-DE/list.sdlxliff", content)]).unwrap(),
            "groceries.mqxlz" => {
                create_archive(&[("document.mqxliff", content), ("skeleton.xml", b"<a/>")]).unwrap()
            }
            _ => content.to_vec(),
        }
    }

    /// The content of the revised `document`. The other entries of an archive must be unchanged.
    fn render(&self, document: &Document, revisions: &[SegmentRevision]) -> Vec<u8> {
        let (bytes, template) = (document.render(revisions).unwrap(), self.pack(b""));
        if template.is_empty() {
            return bytes;
        }
        let entries = list_entries(&bytes);
        let index = list_entries(&template)
            .iter()
            .position(|(_, it)| it.is_empty());
        let content = entries[index.unwrap()].1.clone();
        assert_eq!(entries, list_entries(&self.pack(&content)));
        content
    }

    fn try_open(&self, bytes: &[u8]) -> anyhow::Result<Document> {
        if !self.name.ends_with(".txt") && !self.name.ends_with(".mt") {
            return Document::from_bytes(self.name, bytes, None);
        }
        let directory = TempDir::new().unwrap();
        let target: PathBuf = directory.path().join(self.name);
        let source = target.with_extension("src");
        fs::write(&source, include_str!("../../../tests/files/groceries.src")).unwrap();
        fs::write(&target, bytes).unwrap();
        let input = DocumentInput::from_wmt_layout(&target)
            .unwrap_or(DocumentInput::Parallel { source, target });
        Document::open(&input, None)
    }

    fn open(&self, bytes: impl AsRef<[u8]>) -> Document {
        self.try_open(&self.pack(bytes.as_ref())).unwrap()
    }

    fn apply_revisions(&self, revisions: &[SegmentRevision]) -> Document {
        self.open(self.render(&self.open(self.text), revisions))
    }

    fn unedited_file_is_byte_identical_in_every_encoding(&self) {
        let original = self.open(self.text);
        assert_eq!(list_text_pairs(&original), SEGMENTS);
        let create_noop_revision = |(index, segment): (usize, &Segment)| {
            create_revision(index, &segment.target, segment.state)
        };
        let unchanged: Vec<_> = original
            .segments()
            .iter()
            .enumerate()
            .map(create_noop_revision)
            .collect();
        for bytes in ENCODERS.map(|encode| encode(self.text)) {
            let document = self.open(&bytes);
            assert_eq!(document.segments(), original.segments());
            assert_eq!(document.render(&unchanged).unwrap(), self.pack(&bytes));
        }
    }

    fn edit_changes_one_segment_and_preserves_encoding_and_line_endings(&self) {
        const TARGET: &str = "<Süß> & \"sauer\", 😀";
        let original = self.open(self.text);
        for index in 0..SEGMENTS.len() {
            let edit = [create_revision(index, TARGET, TranslationState::Draft)];
            let mut expected = original.segments().to_vec();
            (expected[index].target, expected[index].state) =
                (TARGET.into(), TranslationState::Draft);
            let revised = self.apply_revisions(&edit);
            expected[index].is_explicit_draft = revised.segments()[index].is_explicit_draft;
            assert_eq!(revised.segments(), expected);
            for encode in ENCODERS {
                let bytes = self.render(&self.open(encode(self.text)), &edit);
                assert_eq!(
                    bytes,
                    encode(str::from_utf8(&self.render(&original, &edit)).unwrap())
                );
            }
        }
    }

    fn states_round_trip_if_supported(&self) {
        let supports_states = self.open(self.text).supports_states();
        for (target, state) in [
            ("Käse", TranslationState::Confirmed),
            ("Käse", TranslationState::Draft),
            ("", TranslationState::Untranslated),
        ] {
            let all = [0, 1, 2].map(|index| create_revision(index, target, state));
            let expected_state = if supports_states {
                state
            } else {
                TranslationState::from_target(target, false)
            };
            assert_eq!(
                map_segments(&self.apply_revisions(&all), |segment| segment.state),
                [expected_state; 3]
            );
        }
    }

    fn flags_round_trip_without_duplicates_if_supported(&self) {
        let original = self.open(self.text);
        let set_flags = |document: &Document, comments: [Option<&str>; 3]| {
            let revisions = [0, 1, 2].map(|index| SegmentRevision {
                flag_comment: comments[index].map(str::to_owned),
                ..create_revision(index, SEGMENTS[index].1, None)
            });
            self.render(document, &revisions)
        };
        let mut bytes = self.text.as_bytes().to_vec();
        for comments in [
            [Some("<Süß> & \"sauer\"?\n\n#, c-format"), Some(""), None],
            [Some("Changed"), Some(""), Some("Added")],
            [None; 3],
        ] {
            bytes = set_flags(&self.open(&bytes), comments);
            let mut expected = original.segments().to_vec();
            for (segment, comment) in expected.iter_mut().zip(comments) {
                let comment = comment.filter(|_| original.supports_flags());
                segment.flag_comment = comment.map(str::to_owned);
            }
            assert_eq!(self.open(&bytes).segments(), expected);
            assert_eq!(set_flags(&self.open(&bytes), comments), bytes);
        }
        assert_eq!(bytes, self.text.as_bytes());
    }

    fn ids_are_stable_when_another_segment_is_removed(&self) {
        let ids = |text: &str| map_segments(&self.open(text), |segment| segment.id.clone());
        let Some(first_segment) = self.first_segment.clone() else {
            return assert_eq!(ids(self.text), ["1", "2", "3"]);
        };
        let mut lines: Vec<_> = self.text.lines().collect();
        lines.drain(first_segment);
        assert_eq!(ids(&lines.join("\n")), ids(self.text)[1..]);
    }

    fn any_target_round_trips_or_is_rejected(&self) {
        let mut runner = TestRunner::new(Config {
            cases: 64,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Config::default()
        });
        let document = self.open(self.text);
        let target = r#"([a ä猫😀"'\\<>&,;#%\t\n]|\]\]>|&amp;| {40}){0,8}[\x00\x1b\r\x{FFFE}]?"#;
        let result = runner.run(&(0..3usize, target), |(index, target)| {
            match document.render(&[create_revision(index, &target, None)]) {
                Ok(bytes) => {
                    let mut expected = SEGMENTS;
                    expected[index].1 = &target;
                    let reopened = self.try_open(&bytes).unwrap();
                    prop_assert_eq!(list_text_pairs(&reopened), expected);
                }
                Err(_) => {
                    prop_assert!(document.check_target(index, &target).is_err());
                    prop_assert!(target.contains(|c: char| c.is_control() || c == TAG_OPEN));
                }
            }
            Ok(())
        });
        result.unwrap();
    }

    fn truncated_file_never_panics(&self) {
        let bytes = self.pack(self.text.as_bytes());
        for length in 0..bytes.len() {
            if let Err(error) = self.try_open(&bytes[..length]) {
                assert!(format!("{error:#}").contains(self.name), "{error:#}");
            }
        }
    }
}
