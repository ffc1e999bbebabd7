use std::fs;

use postedit_qe::BinaryTags;
use postedit_text::{Sentence, SentencePair, Tokenization};

use super::*;
use crate::{Alignment, Labels};

fn write_split(prefix: &Path, overwrite: bool) -> anyhow::Result<Labels> {
    let pair = SentencePair::new(
        "white cats and dogs",
        "黑   猫 吗",
        Tokenization::Whitespace,
    );
    let post_edit = Sentence::from_words(["白", "猫", "和", "狗"]);
    let tags = BinaryTags {
        source: vec![true, false, true, true],
        target: vec![true, false, true],
        gaps: vec![false, false, true, false],
    };
    let alignment = Alignment::from_indices([(0, 0), (1, 1)], [(2, 2), (3, 2)]);
    let labels = Labels::new(&tags, Some(alignment), Some(0.75));
    let model = Some("aligner".to_owned());
    let mut writer = SplitWriter::create(prefix, &SplitProvenance::Derived { model }, overwrite)?;
    writer.write_segment(&pair, Some(&post_edit), &labels)?;
    writer.finish()?;
    Ok(labels)
}

#[test]
fn labels_round_trip() {
    let directory = tempfile::tempdir().unwrap();
    let prefix = directory.path().join("dev.v2");
    let labels = write_split(&prefix, false).unwrap();
    let read_back = WmtSplit::open(&prefix)
        .unwrap()
        .read_labels(&prefix)
        .unwrap();
    assert_eq!(read_back, [labels]);
}

#[test]
fn predictions_prefer_probability_files_over_tag_files() {
    let directory = tempfile::tempdir().unwrap();
    let [gold, run] = ["dev", "run"].map(|name| directory.path().join(name));
    write_split(&gold, false).unwrap();
    let read = |part: SplitFile, text: &str| {
        fs::write(part.path(&run), text).unwrap();
        let predictions = WmtSplit::open(&gold).unwrap().read_predictions(&run);
        predictions.map(|mut predictions| predictions.remove(0))
    };
    let tags = read(SplitFile::Tags, "OK bad OK OK OK OK BAD\n").unwrap();
    assert_eq!(
        tags.sides(),
        [
            None,
            Some(&[1.0, 0.0, 0.0][..]),
            Some(&[0.0, 0.0, 0.0, 1.0])
        ]
    );
    let words = read(SplitFile::Probabilities, "\u{FEFF}0.5 1e-2 1\r\n\r\n").unwrap();
    assert_eq!(words.sides(), [None, Some(&[0.5, 0.01, 1.0][..]), None]);
    assert_eq!(
        read(SplitFile::GapProbabilities, "0 0 0 0.25")
            .unwrap()
            .gaps
            .unwrap()[3],
        0.25
    );
    for line in ["0 0 0 1.5", "0 0 NaN 0", "0 0 0"] {
        let error = format!(
            "{:#}",
            read(SplitFile::SourceProbabilities, line).unwrap_err()
        );
        assert!(error.contains("run.source_probs, line 1"), "{error}");
    }
}

#[test]
fn existing_files_require_overwrite() {
    let directory = tempfile::tempdir().unwrap();
    let prefix = directory.path().join("dev");
    fs::write(SplitFile::Tags.path(&prefix), "a corpus's own").unwrap();
    assert!(write_split(&prefix, false).is_err());
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 1);
    write_split(&prefix, true).unwrap();
}

#[test]
fn invalid_file_is_rejected_with_path_and_line() {
    for (part, text, message) in [
        (
            SplitFile::Tags,
            "OK BAD\n",
            "dev.tags, line 1: 2 tags, but 3 words and their gaps need 7",
        ),
        (
            SplitFile::SourceTags,
            "OK OK OK FINE\n",
            "dev.source_tags, line 1: \"FINE\" is neither",
        ),
        (SplitFile::Hter, "0.1\n0.2\n", "dev.hter has 2 lines, but"),
        (
            SplitFile::Hter,
            "NaN\n",
            "dev.hter, line 1: \"NaN\" is not a number",
        ),
        (
            SplitFile::Links,
            "0-3\n",
            "dev.links, line 1: the link 0-3 points past",
        ),
        (
            SplitFile::Metadata,
            "{\"version\": 2}",
            "version 2 need a newer",
        ),
    ] {
        let directory = tempfile::tempdir().unwrap();
        let prefix = directory.path().join("dev");
        write_split(&prefix, false).unwrap();
        fs::write(part.path(&prefix), text).unwrap();
        let result = WmtSplit::open(&prefix).unwrap().read_labels(&prefix);
        let error = format!("{:#}", result.unwrap_err());
        assert!(error.contains(message), "{error}");
    }
}
