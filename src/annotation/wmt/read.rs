//! Reads the WMT layout, and rejects lines whose tag counts do not match their sentences.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use postedit_formats::{read_lines, read_parallel_lines, read_text, trim_trailing_blank_lines};
use postedit_qe::{RefinedTags, SkipReason};
use postedit_text::{Sentence, SentencePair, Tokenization};
use serde::Deserialize;
use serde::de::value::{Error as ValueError, StrDeserializer};

use super::{FORMAT_VERSION, SplitFile};
use crate::label_file::ProvenanceSummary;
use crate::{Alignment, Labels};

/// Sources and translations, against which every other file is checked.
pub struct WmtSplit {
    prefix: PathBuf,
    pub pairs: Vec<SentencePair>,
}

impl WmtSplit {
    pub fn open(prefix: &Path) -> Result<Self> {
        let lines = read_parallel_lines([
            &SplitFile::Source.path(prefix),
            &SplitFile::Target.path(prefix),
        ])?;
        let pair = |[source, target]: &[String; 2]| {
            SentencePair::new(source, target, Tokenization::Whitespace)
        };
        Ok(Self {
            prefix: prefix.to_owned(),
            pairs: lines.iter().map(pair).collect(),
        })
    }

    pub fn read_post_edits(&self) -> Result<Option<Vec<Sentence>>> {
        let sentence = |line| Sentence::new(line, Tokenization::Whitespace);
        let lines = self.read_optional_lines(&SplitFile::PostEdit.path(&self.prefix))?;
        Ok(lines.map(|lines| lines.into_iter().map(sentence).collect()))
    }

    /// Reads the untokenized segments from `PREFIX.raw.src` and `PREFIX.raw.mt`.
    pub fn read_raw_pairs(&self) -> Result<Vec<SentencePair>> {
        let (sources, targets) = (
            self.read_required_lines(SplitFile::RawSource)?,
            self.read_required_lines(SplitFile::RawTarget)?,
        );
        let pair = |(source, target): (&String, &String)| {
            SentencePair::new(source, target, Tokenization::Raw)
        };
        Ok(sources.iter().zip(&targets).map(pair).collect())
    }

    /// Reads all label files at `prefix` for this split's segments: gold labels or predictions.
    pub fn read_labels(&self, prefix: &Path) -> Result<Vec<Labels>> {
        read_metadata(&SplitFile::Metadata.path(prefix))?;
        let mut outputs = vec![Labels::default(); self.pairs.len()];
        let mut found = false;
        for (part, parse) in PARSERS {
            found |= self.parse_lines(&part.path(prefix), &mut outputs, parse)?;
        }
        let prefix = prefix.display();
        ensure!(
            found,
            "there are no labels at {prefix}: none of {prefix}.tags, .source_tags and .hter exists"
        );
        Ok(outputs)
    }

    /// Returns whether `path` exists. A line may be blank only if its segment has a `SkipReason`.
    pub(super) fn parse_lines<T>(
        &self,
        path: &Path,
        outputs: &mut [T],
        parse: fn(&str, &SentencePair, &mut T) -> Result<()>,
    ) -> Result<bool> {
        let Some(lines) = self.read_optional_lines(path)? else {
            return Ok(false);
        };
        for (index, (line, pair)) in lines.iter().zip(&self.pairs).enumerate() {
            if !line.trim().is_empty() || SkipReason::from_pair(pair).is_none() {
                parse(line, pair, &mut outputs[index])
                    .with_context(|| format!("{}, line {}", path.display(), index + 1))?;
            }
        }
        Ok(true)
    }

    fn read_required_lines(&self, part: SplitFile) -> Result<Vec<String>> {
        let path = part.path(&self.prefix);
        self.read_optional_lines(&path)?
            .with_context(|| format!("{} does not exist", path.display()))
    }

    /// Reads one line per segment. Returns `None` if `path` does not exist.
    pub fn read_optional_lines(&self, path: &Path) -> Result<Option<Vec<String>>> {
        if !path.exists() {
            return Ok(None);
        }
        let mut lines = read_lines(path)?;
        trim_trailing_blank_lines(&mut lines, self.pairs.len());
        ensure!(
            lines.len() == self.pairs.len(),
            "{} has {} lines, but {} has {}",
            path.display(),
            lines.len(),
            SplitFile::Source.path(&self.prefix).display(),
            self.pairs.len()
        );
        Ok(Some(lines))
    }
}

#[derive(Deserialize)]
pub(super) struct SplitMetadata {
    version: u32,
    pub labels: Option<ProvenanceSummary>,
    pub model: Option<String>,
}

pub(super) fn read_metadata(path: &Path) -> Result<Option<SplitMetadata>> {
    if !path.exists() {
        return Ok(None);
    }
    let name = path.display();
    let metadata: SplitMetadata =
        serde_json::from_str(&read_text(path)?).with_context(|| name.to_string())?;
    ensure!(
        metadata.version <= FORMAT_VERSION,
        "{name}: labels of version {} need a newer postedit",
        metadata.version
    );
    Ok(Some(metadata))
}

pub(super) type LabelParser = fn(&str, &SentencePair, &mut Labels) -> Result<()>;

pub(super) const PARSERS: [(SplitFile, LabelParser); 7] = [
    (SplitFile::Tags, |line, pair, labels| {
        let (words, gaps) = parse_words_and_gaps(line, pair.target.len(), parse_binary_tag)?;
        (labels.target, labels.gaps) = (Some(words), gaps);
        Ok(())
    }),
    (SplitFile::SourceTags, |line, pair, labels| {
        labels.source = Some(parse_tags(line, pair.source.len(), parse_binary_tag)?);
        Ok(())
    }),
    (SplitFile::Hter, |line, _, labels| {
        labels.hter = Some(parse_hter(line)?);
        Ok(())
    }),
    (SplitFile::RefinedTags, |line, pair, labels| {
        let (gaps, target) =
            parse_interleaved(line, pair.target.len(), parse_refined, parse_refined)?;
        labels.refined = Some(RefinedTags {
            source: Vec::new(),
            target,
            gaps,
        });
        Ok(())
    }),
    (SplitFile::RefinedSourceTags, |line, pair, labels| {
        labels.refined.get_or_insert_default().source =
            parse_tags(line, pair.source.len(), parse_refined)?;
        Ok(())
    }),
    (SplitFile::Links, |line, pair, labels| {
        let links = parse_links(
            line.split_whitespace(),
            '-',
            pair.source.len(),
            pair.target.len(),
        )?;
        labels.alignment = Some(Alignment::from_indices(links, []));
        Ok(())
    }),
    (SplitFile::GapLinks, |line, pair, labels| {
        let links = parse_links(
            line.split_whitespace(),
            '-',
            pair.source.len(),
            pair.target.len() + 1,
        )?;
        labels.alignment.get_or_insert_default().gap_links =
            Alignment::from_indices([], links).gap_links;
        Ok(())
    }),
];

type TagParser<T> = fn(&str) -> Result<T>;

pub(super) fn parse_hter(line: &str) -> Result<f32> {
    let hter = line.trim().parse().ok();
    (hter.filter(|hter: &f32| hter.is_finite()))
        .with_context(|| format!("{line:?} is not a number such as 0.25"))
}

/// Parses word tags and, if present, interleaved gap tags. WMT21 and later have no gap tags.
pub(super) fn parse_words_and_gaps<T>(
    line: &str,
    word_count: usize,
    parse: TagParser<T>,
) -> Result<(Vec<T>, Option<Vec<T>>)> {
    if line.split_whitespace().count() == word_count && word_count > 0 {
        return Ok((parse_tags(line, word_count, parse)?, None));
    }
    let (gaps, words) = parse_interleaved(line, word_count, parse, parse)?;
    Ok((words, Some(gaps)))
}

pub(super) fn parse_binary_tag(tag: &str) -> Result<bool> {
    match tag.to_ascii_uppercase().as_str() {
        "OK" => Ok(false),
        "BAD" => Ok(true),
        _ => bail!("{tag:?} is neither OK nor BAD"),
    }
}

pub(crate) fn parse_refined<T: for<'a> Deserialize<'a>>(tag: &str) -> Result<T> {
    T::deserialize(StrDeserializer::<ValueError>::new(
        &tag.to_ascii_uppercase(),
    ))
    .map_err(|_| anyhow!("{tag:?} is not a valid refined tag at this position"))
}

pub(super) fn parse_tags<T>(line: &str, word_count: usize, parse: TagParser<T>) -> Result<Vec<T>> {
    let found = line.split_whitespace().count();
    ensure!(found == word_count, "{found} tags for {word_count} words");
    line.split_whitespace().map(parse).collect()
}

fn parse_interleaved<G, W>(
    line: &str,
    word_count: usize,
    parse_gap: TagParser<G>,
    parse_word: TagParser<W>,
) -> Result<(Vec<G>, Vec<W>)> {
    let tags = line.split_whitespace();
    let (found, expected) = (tags.clone().count(), 2 * word_count + 1);
    ensure!(
        found == expected,
        "{found} tags, but {word_count} words and their gaps need {expected}"
    );
    let gaps = tags
        .clone()
        .step_by(2)
        .map(parse_gap)
        .collect::<Result<_>>()?;
    Ok((
        gaps,
        tags.skip(1)
            .step_by(2)
            .map(parse_word)
            .collect::<Result<_>>()?,
    ))
}

/// Parses links such as `3-4`, whose indices must be below `source_count` and `target_count`.
pub fn parse_links<'a>(
    links: impl Iterator<Item = &'a str>,
    separator: char,
    source_count: usize,
    target_count: usize,
) -> Result<Vec<(usize, usize)>> {
    let parse = |link: &str| {
        let indices = link.split_once(separator);
        let (source, target) = indices
            .and_then(|(source, target)| source.parse().ok().zip(target.parse().ok()))
            .with_context(|| format!("{link:?} is not a link such as 3{separator}4"))?;
        ensure!(
            source < source_count && target < target_count,
            "the link {link} points past the end of a sentence; indices count from 0"
        );
        Ok((source, target))
    };
    links.map(parse).collect()
}
