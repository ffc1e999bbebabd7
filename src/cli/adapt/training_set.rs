//! Reads fine-tuning data from label files and confirmed post-edits.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use postedit_annotation::label_file::{LabelEntry, ProvenanceSummary, is_label_file, read_entries};
use postedit_datasets::{Example, PostEditedSegment, derive_examples, find_deletable_words};
use postedit_formats::{Document, DocumentInput};
use postedit_pipeline::Scorer;
use postedit_qe::SkipReason;
use postedit_session::edit_session::SegmentState;
use postedit_session::store::{Job, StoredJob};
use postedit_text::{LanguagePair, Sentence, SentencePair, Tokenization};

use crate::app_directories::AppDirectories;
use crate::assist::load_stored_session;

/// One training segment.
pub enum Sample {
    Labeled(Box<LabeledSample>),
    /// Unlabeled: deriving its labels requires the model's alignment links.
    PostEdited(PostEditedSegment),
}

pub struct LabeledSample {
    pub example: Example,
    pub post_edit: Option<Sentence>,
}

#[derive(Default)]
pub struct TrainingSet {
    pub samples: Vec<Sample>,
    /// Every language pair that the input files declare.
    pub languages: BTreeSet<LanguagePair>,
}

impl Sample {
    pub fn pair(&self) -> &SentencePair {
        match self {
            Self::Labeled(sample) => &sample.example.pair,
            Self::PostEdited(segment) => &segment.pair,
        }
    }

    fn from_entry(entry: &LabelEntry) -> Result<Self> {
        let post_edit = entry.post_edit();
        Ok(match (Example::from_entry(entry), post_edit) {
            (Some(example), post_edit) => {
                Self::Labeled(Box::new(LabeledSample { example, post_edit }))
            }
            (None, Some(post_edit)) => Self::PostEdited(PostEditedSegment {
                pair: entry.item.pair.clone(),
                post_edit,
            }),
            (None, None) => bail!(
                "segment {:?} needs tags for source words, target words and gaps, or a post-edit",
                entry.item.id
            ),
        })
    }
}

impl TrainingSet {
    /// `path` is a label file, or a file with a stored edit session.
    pub fn add_file(
        &mut self,
        path: &Path,
        pair: Option<&LanguagePair>,
        tokenization: Tokenization,
    ) -> Result<()> {
        let entries = if is_label_file(path) {
            read_entries(path, tokenization)?
        } else {
            Vec::new()
        };
        let is_labeled = |it: &LabelEntry| it.item.annotation.is_some() || it.has_post_edit();
        let (mut samples, languages) = if entries.iter().any(is_labeled) {
            read_label_samples(&entries).with_context(|| path.display().to_string())?
        } else {
            read_post_edit_samples(path, pair, tokenization)?
        };
        samples.retain(|sample| SkipReason::from_pair(sample.pair()).is_none());
        let name = postedit_text::escape_for_terminal(&path.to_string_lossy()).into_owned();
        eprintln!("{name}: {} usable segments", samples.len());
        self.samples.extend(samples);
        self.languages.extend(languages);
        Ok(())
    }
}

type SamplesAndLanguages = (Vec<Sample>, Vec<LanguagePair>);

fn read_label_samples(entries: &[LabelEntry]) -> Result<SamplesAndLanguages> {
    // Unreviewed predictions carry no training signal.
    let is_trainable = |entry: &&LabelEntry| match entry.item.annotation {
        Some(_) => {
            entry.is_done()
                || (entry.is_final() && entry.provenance_summary() != ProvenanceSummary::Predicted)
        }
        None => entry.has_post_edit(),
    };
    let usable: Vec<&LabelEntry> = entries.iter().filter(is_trainable).collect();
    ensure!(
        !usable.is_empty(),
        "no segment is done, and labels that nobody has reviewed teach a model nothing"
    );
    let samples = usable.iter().map(|entry| Sample::from_entry(entry));
    let languages = usable.iter().filter_map(|it| it.item.languages.clone());
    Ok((samples.collect::<Result<_>>()?, languages.collect()))
}

/// Reads the original MT from the store, since a save may have overwritten it in the file.
fn read_post_edit_samples(
    path: &Path,
    pair: Option<&LanguagePair>,
    tokenization: Tokenization,
) -> Result<SamplesAndLanguages> {
    let name = path.display();
    ensure!(path.is_file(), "{name} is neither a file nor a WMT layout");
    let (segment_states, mut languages): (Vec<SegmentState>, Vec<_>) =
        if DocumentInput::is_bilingual(path) {
            let document = Document::open(&DocumentInput::File(path.into()), pair)?;
            let session = load_stored_session(&document)?.unwrap_or_default();
            let modified = session.to_full_record().segments.into_values();
            (
                modified.collect(),
                document.languages().into_iter().cloned().collect(),
            )
        } else {
            // `path` is the target of line-parallel text; only the store records its source file.
            let stored =
                StoredJob::find_by_content(&AppDirectories::locate()?.data, &Job::new(path)?)?;
            let records = stored
                .first()
                .map(|job| job.read_records(pair))
                .transpose()?;
            let records = records.into_iter().flatten();
            (
                records
                    .flat_map(|record| record.segments.into_values())
                    .collect(),
                Vec::new(),
            )
        };
    let confirmed = segment_states
        .into_iter()
        .filter(|segment_state| segment_state.status.confirmed);
    let samples: Vec<Sample> = confirmed
        .inspect(|segment_state| languages.extend(segment_state.languages.clone()))
        .map(|segment_state| PostEditedSegment {
            pair: SentencePair::new(&segment_state.source, &segment_state.original, tokenization),
            post_edit: Sentence::new(segment_state.text, tokenization),
        })
        .map(Sample::PostEdited)
        .collect();
    ensure!(
        !samples.is_empty(),
        "{name} holds no labels, and none of its segments was confirmed in the editor; \
         for annotations, name the file that `annotate` wrote"
    );
    Ok((samples, languages))
}

/// Derives labels for [`Sample::PostEdited`], and deletion labels from any post-edit.
pub fn label_samples(samples: Vec<Sample>, model: &mut Scorer) -> Result<Vec<LabeledSample>> {
    let (mut labeled, mut edited) = (Vec::new(), Vec::new());
    for sample in samples {
        match sample {
            Sample::Labeled(sample) => labeled.push(*sample),
            Sample::PostEdited(segment) => edited.push(segment),
        }
    }
    let derived = derive_examples(&edited, Some(model))?
        .into_iter()
        .zip(edited);
    labeled.extend(derived.map(|(example, segment)| LabeledSample {
        example,
        post_edit: Some(segment.post_edit),
    }));
    for LabeledSample { example, post_edit } in &mut labeled {
        let (target, bad) = (&example.pair.target, &example.tags.target);
        let derive_deletable = || Some(find_deletable_words(target, bad, post_edit.as_ref()?));
        example.deletable = example.deletable.take().or_else(derive_deletable);
    }
    Ok(labeled)
}
