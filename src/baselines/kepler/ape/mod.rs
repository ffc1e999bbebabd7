//! APE-QE: an automatic post-edit is converted to tags and HTER, as `label` does with a human one.

mod rewriting;

use std::fs;

use anyhow::{Context, Result};
use postedit_datasets::{Alignment, Example, derive_example};
use postedit_models::training::{StepCallback, TrainingRun};
use postedit_models::{
    Architecture, Bundle, InfillingModel, LoadContext, LoadableSystem, ModelTask, TrainableSystem,
};
use postedit_qe::{
    ErrorProbabilities, Estimator, Link, ModelCard, Scores, SecondOpinion, SkipReason,
};
use postedit_text::{Sentence, SentencePair};
use serde::{Deserialize, Serialize};

use self::rewriting::InfillingPostEditor;
use super::lexicon::Lexicon;

pub const APE_SYSTEM: &str = "ape";

/// Pseudo-probabilities for the binary labels.
const CHANGED_PROBABILITY: f32 = 0.9;
const UNCHANGED_PROBABILITY: f32 = 0.05;

/// Names of the bundle's parts.
const ESTIMATOR_PART: &str = "marks";
const SUGGESTER_PART: &str = "wordings";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ApeConfig {
    post_editor: PostEditorConfig,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
enum PostEditorConfig {
    SecondOpinion,
    #[serde(rename = "wordings")]
    Suggestions {
        /// Log-odds penalty for each word that occurs in neither the source nor the translation.
        conservativeness: f32,
    },
}

#[derive(Default, Serialize, Deserialize)]
struct ApeResources {
    /// Aligns the source with the post-edit if the bundle has no alignment model.
    lexicon: Option<Lexicon>,
}

/// APE-QE from a second opinion, with the links of the default model.
pub fn build_second_opinion_bundle(
    open_default_bundle: &dyn Fn(ModelTask) -> Result<Bundle>,
) -> Result<Bundle> {
    let config = ApeConfig {
        post_editor: PostEditorConfig::SecondOpinion,
    };
    let mut bundle = config.build_bundle(None, open_default_bundle)?;
    bundle.name = "second-opinion".to_owned();
    Ok(bundle)
}

impl ApeConfig {
    fn build_bundle(
        &self,
        lexicon: Option<Lexicon>,
        open_default_bundle: &dyn Fn(ModelTask) -> Result<Bundle>,
    ) -> Result<Bundle> {
        let rewrites = !self.reads_second_opinion();
        let mut parts = Vec::new();
        for (name, task, is_needed) in [
            (ESTIMATOR_PART, ModelTask::Tagging, lexicon.is_none()),
            (SUGGESTER_PART, ModelTask::Infilling, rewrites),
        ] {
            if is_needed {
                let mut part = open_default_bundle(task)?;
                part.name = name.to_owned();
                parts.push(part);
            }
        }
        Bundle::new(
            None,
            Architecture::new(APE_SYSTEM, self.clone()),
            Vec::new(),
            Vec::new(),
        )
        .with_vocabulary(&ApeResources { lexicon })?
        .with_parts(parts)
    }
}

impl LoadableSystem for ApeConfig {
    fn reads_second_opinion(&self) -> bool {
        self.post_editor == PostEditorConfig::SecondOpinion
    }

    fn load(&self, bundle: &Bundle, context: &LoadContext) -> Result<Box<dyn Estimator>> {
        let ApeResources { lexicon } = bundle.vocabulary()?;
        let post_editor = match self.post_editor {
            PostEditorConfig::SecondOpinion => {
                PostEditor::SecondOpinion(context.second_opinion.cloned().with_context(|| {
                    format!(
                        "the model {} needs a second translation: give --second-opinion FILE",
                        bundle.name
                    )
                })?)
            }
            PostEditorConfig::Suggestions { conservativeness } => {
                let suggestion_bundle = bundle.part(SUGGESTER_PART)?;
                let infilling_model = InfillingModel::load(
                    suggestion_bundle,
                    &suggestion_bundle.fetch_base_files(context)?,
                    context.compute,
                )?;
                PostEditor::Model(InfillingPostEditor {
                    suggester: Box::new(infilling_model),
                    thresholds: bundle
                        .part(ESTIMATOR_PART)?
                        .manifest
                        .calibration
                        .fallback
                        .thorough,
                    conservativeness,
                })
            }
        };
        let aligner = match lexicon {
            Some(lexicon) => WordAligner::Lexicon(lexicon),
            None => WordAligner::Model(bundle.part(ESTIMATOR_PART)?.load_estimator(context)?),
        };
        let card = bundle.compute_card(context.second_opinion)?;
        Ok(Box::new(ApeEstimator {
            card,
            post_editor,
            aligner,
        }))
    }
}

impl TrainableSystem for ApeConfig {
    /// The suggestion model always uses the default model's alignment, so it needs no lexicon.
    fn uses_pretraining(&self) -> bool {
        self.reads_second_opinion()
    }

    fn needs_calibration(&self) -> bool {
        false
    }

    /// Trains no tagger. A `[[pretraining]]` corpus yields a lexicon, which avoids downloading the
    /// base model.
    fn train(&self, training: &TrainingRun, _: StepCallback) -> Result<()> {
        let (mut lexicon, mut data) = (None, Default::default());
        if !training.recipe.pretraining.is_empty() {
            let dataset = training.build_dataset()?;
            (lexicon, data) = (Some(Lexicon::train(&dataset.parallel)), dataset.hashes);
        }
        let mut bundle = self.build_bundle(lexicon, training.open_default_bundle)?;
        bundle.manifest.stages = training.create_trainer()?.build_stages(&data);
        let state_file = training.mark_unfinished()?;
        bundle.save(training.output_directory)?;
        Ok(fs::remove_file(state_file)?)
    }
}

enum PostEditor {
    SecondOpinion(SecondOpinion),
    Model(InfillingPostEditor),
}

enum WordAligner {
    Model(Box<dyn Estimator>),
    Lexicon(Lexicon),
}

impl WordAligner {
    fn align(&mut self, pairs: &[SentencePair]) -> Result<Vec<Scores>> {
        let lexicon = match self {
            Self::Model(model) => return model.estimate_decoded(pairs),
            Self::Lexicon(lexicon) => lexicon,
        };
        let align_with_lexicon = |pair| {
            let best_matches = lexicon
                .find_best_matches(pair)
                .target_matches
                .into_iter()
                .enumerate();
            let links = best_matches.filter_map(|(target, source)| Some((source?.word, target)));
            Scores {
                links: Alignment::from_indices(links, []).links,
                ..Scores::default()
            }
        };
        Ok(pairs.iter().map(align_with_lexicon).collect())
    }
}

struct ApeEstimator {
    card: ModelCard,
    post_editor: PostEditor,
    aligner: WordAligner,
}

impl Estimator for ApeEstimator {
    fn card(&self) -> &ModelCard {
        &self.card
    }

    fn estimate(&mut self, pairs: &[SentencePair]) -> Result<Vec<Scores>> {
        let mt_scores = self.aligner.align(pairs)?;
        let post_edits: Vec<Sentence> = match &self.post_editor {
            PostEditor::Model(rewriter) => rewriter.post_edit(pairs, &mt_scores)?,
            PostEditor::SecondOpinion(opinion) => {
                let given = pairs.iter().map(|pair| pair.source.text()).map(|source| {
                    let describe_missing =
                        || format!("the second opinion has no translation of {source:?}");
                    opinion
                        .get_translation(source)
                        .with_context(describe_missing)
                });
                given.collect::<Result<_>>()?
            }
        };
        let post_edit_pairs = pairs
            .iter()
            .zip(post_edits)
            .map(|(pair, target)| SentencePair {
                source: pair.source.clone(),
                target,
            });
        let post_edit_pairs = Vec::from_iter(post_edit_pairs);
        let is_changed = |&index: &usize| {
            let (old, new) = (&pairs[index], &post_edit_pairs[index]);
            SkipReason::from_pair(new).is_none() && !new.target.words().eq(old.target.words())
        };
        let new: Vec<_> = (0..pairs.len()).filter(is_changed).collect();
        let post_edit_scores = self.aligner.align(
            &new.iter()
                .map(|&index| post_edit_pairs[index].clone())
                .collect::<Vec<_>>(),
        )?;
        let extract_links = |scores: &Scores| {
            scores
                .links
                .iter()
                .copied()
                .filter(Link::is_above_threshold)
                .collect::<Vec<_>>()
        };
        let scores = |(index, pair): (usize, &SentencePair)| {
            let (post_edit, mt_links) = (
                &post_edit_pairs[index].target,
                extract_links(&mt_scores[index]),
            );
            let post_edit_links = match new.binary_search(&index) {
                Ok(position) => extract_links(&post_edit_scores[position]),
                Err(_) if SkipReason::from_pair(&post_edit_pairs[index]).is_none() => {
                    mt_links.clone()
                }
                Err(_) => Vec::new(),
            };
            self.build_scores(derive_example(pair, post_edit, &post_edit_links, &mt_links))
        };
        Ok(pairs.iter().enumerate().map(scores).collect())
    }
}

impl ApeEstimator {
    fn build_scores(&self, example: Example) -> Scores {
        let [source, target, gaps] = (example.tags.as_slices()).map(|tags| {
            tags.iter()
                .map(|&bad| {
                    if bad {
                        CHANGED_PROBABILITY
                    } else {
                        UNCHANGED_PROBABILITY
                    }
                })
                .collect()
        });
        let hter = example.hter.unwrap_or_default().min(1.0);
        let tag_scores = Scores::without_links(
            ErrorProbabilities {
                source,
                target,
                gaps,
            },
            hter,
        );
        match (&self.aligner, example.alignment) {
            (WordAligner::Model(_), Some(Alignment { links, gap_links })) => Scores {
                links,
                gap_links,
                lacks_links: false,
                ..tag_scores
            },
            _ => tag_scores,
        }
    }
}
