//! Writes the WMT layout to temporary files, which are renamed once all are complete.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use postedit_qe::Prediction;
use postedit_text::{Sentence, SentencePair};
use serde::Serialize;
use serde_json::Value;
use tempfile::{Builder, NamedTempFile};

use super::{FORMAT_VERSION, SplitFile};
use crate::Labels;

/// How a split's labels were generated. Neither variant is human annotation.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "labels", rename_all = "lowercase")]
pub enum SplitProvenance {
    /// Derived from post-edits by TER, with the alignment of `model` if it is set.
    Derived {
        model: Option<String>,
    },
    Predicted {
        model: String,
    },
}

impl SplitProvenance {
    fn parts(&self) -> Vec<SplitFile> {
        let mut parts = vec![
            SplitFile::Metadata,
            SplitFile::Source,
            SplitFile::Target,
            SplitFile::Tags,
            SplitFile::Hter,
        ];
        if matches!(self, Self::Derived { .. }) {
            parts.push(SplitFile::PostEdit);
        }
        if !matches!(self, Self::Derived { model: None }) {
            parts.extend(ALIGNMENT_DEPENDENT_FILES);
        }
        if matches!(self, Self::Predicted { .. }) {
            parts.extend([SplitFile::Probabilities, SplitFile::SourceProbabilities]);
        }
        parts
    }
}

const ALIGNMENT_DEPENDENT_FILES: [SplitFile; 5] = [
    SplitFile::SourceTags,
    SplitFile::RefinedTags,
    SplitFile::RefinedSourceTags,
    SplitFile::Links,
    SplitFile::GapLinks,
];

const PROBABILITY_FILES: [SplitFile; 3] = [
    SplitFile::Probabilities,
    SplitFile::GapProbabilities,
    SplitFile::SourceProbabilities,
];

pub struct SplitWriter {
    prefix: PathBuf,
    replaced: Vec<SplitFile>,
    /// The files with at least one known value.
    populated: BTreeSet<SplitFile>,
    files: BTreeMap<SplitFile, BufWriter<NamedTempFile>>,
}

impl SplitWriter {
    /// Fails if a file exists at `prefix`, unless `overwrite` is set.
    pub fn create(prefix: &Path, provenance: &SplitProvenance, overwrite: bool) -> Result<Self> {
        let (metadata, parts) = (serde_json::to_value(provenance)?, provenance.parts());
        let replaced = [&ALIGNMENT_DEPENDENT_FILES[..], &[SplitFile::Records]].concat();
        Self::with_parts(prefix, metadata, parts, &replaced, overwrite)
    }

    /// For tags and sentence scores that were derived from error spans.
    pub fn create_for_spans(prefix: &Path, overwrite: bool) -> Result<Self> {
        use SplitFile::*;
        let metadata = serde_json::to_value(SplitProvenance::Derived { model: None })?;
        let parts = vec![Metadata, Source, Target, Tags, SourceTags, Hter];
        let replaced = [&ALIGNMENT_DEPENDENT_FILES[..], &[Records, PostEdit]].concat();
        Self::with_parts(prefix, metadata, parts, &replaced, overwrite)
    }

    /// For predictions with the same layers as `sample`, and no links.
    pub fn create_for_predictions(
        prefix: &Path,
        model: String,
        sample: &Prediction,
        overwrite: bool,
    ) -> Result<Self> {
        let provenance = SplitProvenance::Predicted { model };
        let is_known = |part: &SplitFile| match part {
            SplitFile::Tags | SplitFile::Probabilities => sample.target.is_some(),
            SplitFile::SourceTags | SplitFile::SourceProbabilities => sample.source.is_some(),
            SplitFile::Hter => sample.hter.is_some(),
            other => !ALIGNMENT_DEPENDENT_FILES.contains(other),
        };
        let replaced = [provenance.parts(), vec![SplitFile::Records]].concat();
        let parts = provenance.parts().into_iter().filter(is_known).collect();
        let metadata = serde_json::to_value(provenance)?;
        Self::with_parts(prefix, metadata, parts, &replaced, overwrite)
    }

    /// `finish` deletes existing `replaced` files, even if they are not in `parts`.
    pub(super) fn with_parts(
        prefix: &Path,
        mut metadata: Value,
        parts: Vec<SplitFile>,
        replaced: &[SplitFile],
        overwrite: bool,
    ) -> Result<Self> {
        let replaced = [replaced, &PROBABILITY_FILES].concat();
        for path in parts.iter().chain(&replaced).map(|part| part.path(prefix)) {
            ensure!(
                overwrite || !path.exists(),
                "{} exists: choose another prefix, or replace it with --force",
                path.display()
            );
        }
        let path = std::path::absolute(SplitFile::Metadata.path(prefix))?;
        let directory = path.parent().context("the prefix names no file")?;
        // `File::create_new` applies the umask, unlike `tempfile`'s default mode of 0600.
        let create = |part| {
            fs::create_dir_all(directory)?;
            anyhow::Ok((
                part,
                BufWriter::new(Builder::new().make_in(directory, |path| File::create_new(path))?),
            ))
        };
        let files = parts.into_iter().map(create).collect::<Result<_>>();
        let mut writer = Self {
            prefix: prefix.to_owned(),
            replaced,
            populated: BTreeSet::new(),
            files: files.with_context(|| format!("cannot write in {}", directory.display()))?,
        };
        metadata["version"] = FORMAT_VERSION.into();
        writer.write_line(SplitFile::Metadata, Some(metadata.to_string()))?;
        Ok(writer)
    }

    /// Writes an empty line for each missing layer, so `Labels::default()` is an unassessed
    /// segment.
    pub fn write_segment(
        &mut self,
        pair: &SentencePair,
        post_edit: Option<&Sentence>,
        labels: &Labels,
    ) -> Result<()> {
        let format_binary_tags = |tags: &Vec<bool>| -> Vec<String> {
            let name = |&is_bad| if is_bad { "BAD" } else { "OK" }.to_owned();
            tags.iter().map(name).collect()
        };
        let tags = format_target_line(&labels.target, &labels.gaps, format_binary_tags);
        let (refined, alignment) = (labels.refined.as_ref(), labels.alignment.as_ref());
        let lines = [
            (SplitFile::Source, Some(join_tokens(&pair.source))),
            (SplitFile::Target, Some(join_tokens(&pair.target))),
            (SplitFile::PostEdit, post_edit.map(join_tokens)),
            (SplitFile::Tags, tags),
            (
                SplitFile::SourceTags,
                labels
                    .source
                    .as_ref()
                    .map(|tags| format_binary_tags(tags).join(" ")),
            ),
            (
                SplitFile::Hter,
                labels.hter.map(|hter| format!("{hter:.6}")),
            ),
            (
                SplitFile::RefinedTags,
                refined.map(|tags| interleave(format_tags(&tags.gaps), format_tags(&tags.target))),
            ),
            (
                SplitFile::RefinedSourceTags,
                refined.map(|tags| format_tags(&tags.source).join(" ")),
            ),
            (
                SplitFile::Links,
                alignment.map(|all| {
                    format_links(all.links.iter().map(|link| (link.source.0, link.target.0)))
                }),
            ),
            (
                SplitFile::GapLinks,
                alignment.map(|alignment| {
                    format_links(
                        alignment
                            .gap_links
                            .iter()
                            .map(|link| (link.source.0, link.gap.0)),
                    )
                }),
            ),
        ];
        lines
            .into_iter()
            .try_for_each(|(part, line)| self.write_line(part, line))
    }

    /// Must also be called once per segment when the labels are predictions.
    pub fn write_probabilities(&mut self, prediction: &Prediction) -> Result<()> {
        let format_probabilities =
            |probabilities: &Vec<f32>| probabilities.iter().map(f32::to_string).collect::<Vec<_>>();
        let target = format_target_line(&prediction.target, &prediction.gaps, format_probabilities);
        self.write_line(SplitFile::Probabilities, target)?;
        let source = prediction.source.as_ref();
        self.write_line(
            SplitFile::SourceProbabilities,
            source.map(|probabilities| format_probabilities(probabilities).join(" ")),
        )
    }

    pub fn finish(mut self) -> Result<()> {
        // A model that predicts no links leaves these files blank, which would be read as labels.
        if self.populated.contains(&SplitFile::Tags) {
            let is_unpopulated =
                |part| ALIGNMENT_DEPENDENT_FILES.contains(&part) && !self.populated.contains(&part);
            self.files.retain(|&part, _| !is_unpopulated(part));
        }
        for (part, file) in &mut self.files {
            file.flush()
                .with_context(|| write_error_message(*part, &self.prefix))?;
        }
        // Stale labels from an earlier run would not match these sentences.
        for &part in &self.replaced {
            if !self.files.contains_key(&part) && part.path(&self.prefix).exists() {
                fs::remove_file(part.path(&self.prefix))
                    .with_context(|| write_error_message(part, &self.prefix))?;
            }
        }
        for (part, file) in self.files {
            let (file, _) = file.into_parts();
            file.persist(part.path(&self.prefix))
                .with_context(|| write_error_message(part, &self.prefix))?;
        }
        Ok(())
    }

    pub(super) fn file_mut(&mut self, part: SplitFile) -> &mut impl Write {
        self.files
            .get_mut(&part)
            .expect("`part` was passed to the constructor")
    }

    fn write_line(&mut self, part: SplitFile, line: Option<String>) -> Result<()> {
        self.populated.extend(line.is_some().then_some(part));
        match self.files.get_mut(&part) {
            Some(file) => writeln!(file, "{}", line.unwrap_or_default())
                .with_context(|| write_error_message(part, &self.prefix)),
            None => Ok(()),
        }
    }
}

fn write_error_message(part: SplitFile, prefix: &Path) -> String {
    format!("cannot write {}", part.path(prefix).display())
}

/// Joins the words with spaces. Whitespace in a placeholder becomes `_`, so that it stays one
/// token.
pub(super) fn join_tokens(sentence: &Sentence) -> String {
    let words = sentence
        .words()
        .map(|word| word.replace(char::is_whitespace, "_"));
    words.collect::<Vec<_>>().join(" ")
}

fn format_tags(tags: &[impl Debug]) -> Vec<String> {
    tags.iter()
        .map(|tag| format!("{tag:?}").to_uppercase())
        .collect()
}

/// If `gaps` is `None`, formats only `words`, as in WMT21.
fn format_target_line<T>(
    words: &Option<T>,
    gaps: &Option<T>,
    fields: impl Fn(&T) -> Vec<String>,
) -> Option<String> {
    words.as_ref().map(|words| match gaps {
        Some(gaps) => interleave(fields(gaps), fields(words)),
        None => fields(words).join(" "),
    })
}

fn interleave(gaps: Vec<String>, words: Vec<String>) -> String {
    let mut words = words.into_iter();
    let tags = gaps.into_iter().flat_map(|gap| [Some(gap), words.next()]);
    tags.flatten().collect::<Vec<_>>().join(" ")
}

fn format_links(links: impl Iterator<Item = (usize, usize)>) -> String {
    let links = links.map(|(source, target)| format!("{source}-{target}"));
    links.collect::<Vec<_>>().join(" ")
}
