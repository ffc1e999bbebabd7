//! Reads a recipe's corpora and builds the training dataset of one run.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::path::Path;

use anyhow::{Result, ensure};
use postedit_datasets::injection::AlignedReference;
use postedit_datasets::wets::{self, LabeledInfillRequest};
use postedit_datasets::{self as datasets, Example, infilling, wmt};
use postedit_qe::{Aligner, BinaryTags, SkipReason};
use postedit_text::{Sentence, SentencePair, Tokenization};
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::recipe::{
    Fold, LexiconCorpus, MqmCorpus, ParallelCorpus, PostEditCorpus, Recipe, TranslationCorpus,
    WetsCorpus,
};
use super::synthetic::synthesize_examples;
use crate::infilling::{Lexicons, TARGET_CONTEXT_WORDS};
use crate::network::ModelTask;

const SOURCE_LINK_DROPOUT: f64 = 0.3;

#[derive(Clone, Debug)]
pub struct TrainingExample {
    pub example: Example,
    /// Another post-editor's tags for the same words.
    pub second_annotation: Option<BinaryTags>,
    pub logit_adjustment: LogitAdjustment,
}

/// Corrects for one corpus's annotators. The loss is computed on `scale * logit + bias`, so that
/// the model does not learn their bias.
#[derive(Clone, Copy, Debug)]
pub struct LogitAdjustment {
    pub scale: f32,
    pub bias: f32,
}

impl LogitAdjustment {
    pub const IDENTITY: Self = Self {
        scale: 1.0,
        bias: 0.0,
    };
}

impl From<Example> for TrainingExample {
    fn from(example: Example) -> Self {
        Self {
            example,
            second_annotation: None,
            logit_adjustment: LogitAdjustment::IDENTITY,
        }
    }
}

/// An infilling example, and extra spans of its target to reconstruct in the same forward pass.
pub struct InfillingExample {
    pub item: LabeledInfillRequest,
    pub extra_spans: Vec<Range<usize>>,
}

#[derive(Default)]
pub struct TrainingDataset {
    /// In random order.
    pub examples: Vec<TrainingExample>,
    /// Used instead of `examples` for an infilling model.
    pub infilling_examples: Vec<InfillingExample>,
    pub lexicons: Lexicons,
    /// Correct translations, for pre-training.
    pub parallel: Vec<SentencePair>,
    /// The SHA-256 of each corpus as it was read.
    pub hashes: BTreeMap<String, String>,
}

struct DatasetBuilder<'a> {
    data_directory: &'a Path,
    teacher: &'a mut dyn Aligner,
    held_out: HashSet<String>,
    excluded_fold: Option<Fold>,
    /// Deletion labels are slow to compute, and only the one-pass architecture uses them.
    needs_deletion_labels: bool,
    rng: ChaCha8Rng,
    dataset: TrainingDataset,
}

impl TrainingDataset {
    pub fn new(recipe: &Recipe, data_directory: &Path, teacher: &mut dyn Aligner) -> Result<Self> {
        let mut held_out = HashSet::new();
        for split in &recipe.held_out {
            held_out.extend(
                wmt::read_rows(&data_directory.join(split))?
                    .iter()
                    .map(|row| concatenate_words(&row.example.pair.source)),
            );
        }
        let mut builder = DatasetBuilder {
            data_directory,
            teacher,
            held_out,
            excluded_fold: recipe.excluded_fold,
            needs_deletion_labels: recipe.architecture.as_one_pass().is_some(),
            rng: ChaCha8Rng::seed_from_u64(recipe.seed),
            dataset: Self::default(),
        };
        recipe
            .post_edits
            .iter()
            .try_for_each(|corpus| match recipe.architecture.task() {
                ModelTask::Tagging if recipe.architecture.is_alignment_only() => {
                    builder.add_alignment_examples(corpus)
                }
                ModelTask::Tagging => builder.add_post_edits(corpus),
                ModelTask::Infilling => builder.add_post_edit_infills(corpus),
            })?;
        recipe
            .wets
            .iter()
            .try_for_each(|corpus| builder.add_wets(corpus))?;
        recipe
            .mqm
            .iter()
            .try_for_each(|corpus| builder.add_mqm(corpus))?;
        (recipe.translations.iter()).try_for_each(|corpus| builder.add_translations(corpus))?;
        (recipe.lexicons.iter()).try_for_each(|corpus| builder.add_to_lexicon(corpus))?;
        (recipe.pretraining.iter()).try_for_each(|corpus| builder.add_parallel(corpus))?;
        let TrainingDataset {
            examples,
            infilling_examples: items,
            parallel,
            ..
        } = &builder.dataset;
        ensure!(
            examples.len() + items.len() + parallel.len() > 0,
            "the recipe gives no examples to train on"
        );
        builder.dataset.examples.shuffle(&mut builder.rng);
        Ok(builder.dataset)
    }
}

impl DatasetBuilder<'_> {
    fn add_post_edits(&mut self, corpus: &PostEditCorpus) -> Result<()> {
        let mut rows = self.read_split(&corpus.path)?;
        let references = self.align_rows(&mut rows, corpus.aligned_count)?;
        let mut second_annotations = HashMap::new();
        if let Some(path) = &corpus.second_annotation {
            second_annotations.extend(
                self.read_split(path)?
                    .into_iter()
                    .map(|row| (normalize_whitespace(&row.example.pair), row.example.tags)),
            );
        }
        for mut row in self.sample(rows, corpus.example_count) {
            let Example { pair, tags, .. } = &row.example;
            let label_deletable =
                |post_edit| datasets::find_deletable_words(&pair.target, &tags.target, post_edit);
            row.example.deletable = (row.post_edit.as_ref())
                .filter(|_| self.needs_deletion_labels)
                .map(label_deletable);
            self.dataset.examples.push(TrainingExample {
                second_annotation: second_annotations
                    .get(&normalize_whitespace(&row.example.pair))
                    .cloned(),
                logit_adjustment: LogitAdjustment {
                    scale: corpus
                        .logit_scale
                        .unwrap_or(LogitAdjustment::IDENTITY.scale),
                    bias: corpus.logit_bias,
                },
                example: row.example,
            });
        }
        let synthetic =
            synthesize_examples(&references, &corpus.pair, corpus.synthetic, &mut self.rng);
        self.dataset
            .examples
            .extend(synthetic.into_iter().map(TrainingExample::from));
        Ok(())
    }

    /// `example_count` counts only aligned rows here, since the others have no labels.
    fn add_alignment_examples(&mut self, corpus: &PostEditCorpus) -> Result<()> {
        let mut rows = self.read_split(&corpus.path)?;
        let references = self.align_rows(&mut rows, corpus.aligned_count)?;
        let aligned = rows
            .into_iter()
            .map(|row| row.example)
            .filter(|it| it.alignment.is_some());
        let mut examples = self.sample(aligned.collect(), corpus.example_count);
        for reference in self.sample(references.iter().collect(), corpus.dropped_count) {
            examples.extend(reference.with_words_dropped(&mut self.rng));
        }
        examples.extend(synthesize_examples(
            &references,
            &corpus.pair,
            corpus.synthetic,
            &mut self.rng,
        ));
        self.dataset
            .examples
            .extend(examples.into_iter().map(TrainingExample::from));
        Ok(())
    }

    fn add_parallel(&mut self, corpus: &ParallelCorpus) -> Result<()> {
        let tokenization = if corpus.tokenized {
            Tokenization::Whitespace
        } else {
            Tokenization::Raw
        };
        let pairs = self.read_parallel_text(&corpus.source, &corpus.target, tokenization)?;
        let pairs = self.sample(pairs, corpus.example_count);
        self.dataset.parallel.extend(pairs);
        Ok(())
    }

    fn add_translations(&mut self, corpus: &TranslationCorpus) -> Result<()> {
        let mut pairs =
            self.read_parallel_text(&corpus.source, &corpus.target, Tokenization::Raw)?;
        pairs.truncate(corpus.aligned_count);
        let references = self.align_references(pairs)?;
        let examples =
            synthesize_examples(&references, &corpus.pair, corpus.synthetic, &mut self.rng);
        self.dataset
            .examples
            .extend(examples.into_iter().map(TrainingExample::from));
        Ok(())
    }

    /// Reads the pairs that may be trained on, and records the corpus's hash.
    fn read_parallel_text(
        &mut self,
        source: &Path,
        target: &Path,
        tokenization: Tokenization,
    ) -> Result<Vec<SentencePair>> {
        let lines = postedit_formats::read_parallel_lines([
            &self.data_directory.join(source),
            &self.data_directory.join(target),
        ])?;
        self.record_hash(target, &lines)?;
        let pairs =
            (lines.iter()).map(|[source, target]| SentencePair::new(source, target, tokenization));
        Ok(pairs.filter(|pair| self.is_usable(pair)).collect())
    }

    fn align_references(&mut self, pairs: Vec<SentencePair>) -> Result<Vec<AlignedReference>> {
        let links = self.teacher.align(&pairs)?;
        let aligned = pairs.into_iter().zip(links);
        Ok(aligned
            .map(|(pair, links)| AlignedReference { pair, links })
            .collect())
    }

    fn add_to_lexicon(&mut self, corpus: &LexiconCorpus) -> Result<()> {
        let [text, other_side] =
            [&corpus.text, &corpus.parallel_text].map(|path| self.data_directory.join(path));
        let lines = postedit_formats::read_parallel_lines([&text, &other_side])?;
        for [text, other_side] in &lines {
            self.dataset
                .lexicons
                .add_text(&corpus.language, text, other_side);
        }
        self.record_hash(&corpus.text, &lines)
    }

    fn add_mqm(&mut self, corpus: &MqmCorpus) -> Result<()> {
        let mut examples = datasets::mqm::read_examples(&self.data_directory.join(&corpus.path))?;
        self.record_hash(&corpus.path, &examples)?;
        examples.retain(|example| {
            let pair = &example.pair;
            self.is_usable(pair) && pair.source.len().max(pair.target.len()) <= corpus.max_words
        });

        // Many systems translated each source. One translation without annotated errors is kept per
        // source.
        let is_error_free = |example: &Example| {
            !example
                .tags
                .source
                .iter()
                .chain(&example.tags.target)
                .any(|&bad| bad)
        };
        let erroneous: HashSet<_> = examples
            .iter()
            .filter(|e| !is_error_free(e))
            .map(|e| &e.pair)
            .collect();
        let mut sources = HashSet::new();
        let correct = examples
            .iter()
            .map(|example| &example.pair)
            .filter(|pair| !erroneous.contains(pair));
        let mut correct: Vec<_> = correct
            .filter(|pair| sources.insert(&pair.source))
            .take(corpus.aligned_count)
            .cloned()
            .collect();
        let mut languages = corpus.pair.clone();
        if corpus.reversed {
            correct
                .iter_mut()
                .for_each(|pair| std::mem::swap(&mut pair.source, &mut pair.target));
            std::mem::swap(&mut languages.source, &mut languages.target);
        }
        let references = self.align_references(correct)?;

        let mut examples = self.sample(examples, corpus.example_count);
        examples.extend(synthesize_examples(
            &references,
            &languages,
            corpus.synthetic,
            &mut self.rng,
        ));
        self.dataset
            .examples
            .extend(examples.into_iter().map(TrainingExample::from));
        Ok(())
    }

    fn add_post_edit_infills(&mut self, corpus: &PostEditCorpus) -> Result<()> {
        let mut rows = self.read_split(&corpus.path)?;
        let references = self.align_rows(&mut rows, corpus.aligned_count)?;
        let aligned = rows.iter().filter(|row| row.example.alignment.is_some());
        let changes = aligned.filter_map(|row| {
            Some(infilling::extract_edit_examples(
                &row.example,
                row.post_edit.as_ref()?,
            ))
        });
        let mut items = self.sample(changes.flatten().collect(), corpus.example_count);
        let chosen = self.sample(references.iter().collect(), corpus.masked_count + 1);
        for pair in chosen.windows(2) {
            items.extend(infilling::mask_random_span(
                pair[0],
                &pair[1].pair.target,
                &mut self.rng,
            ));
        }
        // A user may request suggestions for unaligned words.
        for mut item in items {
            if self.rng.random_bool(SOURCE_LINK_DROPOUT) {
                item.request.source_words.clear();
            }
            let extra_spans = Vec::new();
            self.dataset
                .infilling_examples
                .push(InfillingExample { item, extra_spans });
        }
        Ok(())
    }

    fn add_wets(&mut self, corpus: &WetsCorpus) -> Result<()> {
        let mut items = wets::read_examples(&self.data_directory.join(&corpus.path))?;
        self.record_hash(&corpus.path, &items)?;
        if corpus.reversed {
            let reversed = items
                .iter()
                .filter_map(|item| infilling::mask_source_span(item, &mut self.rng));
            items = reversed.collect();
        }
        items.retain(
            |LabeledInfillRequest {
                 request,
                 expected: answer,
             }| {
                self.is_usable(&request.pair)
                    && request.pair.source.len() <= corpus.max_words
                    && answer.len() <= corpus.max_answer_words
            },
        );
        for item in self.sample(items, corpus.example_count) {
            let extra_spans = infilling::sample_additional_spans(
                &item.request,
                corpus.extra_span_count,
                TARGET_CONTEXT_WORDS,
                &mut self.rng,
            );
            self.dataset
                .infilling_examples
                .push(InfillingExample { item, extra_spans });
        }
        Ok(())
    }

    fn read_split(&mut self, path: &Path) -> Result<Vec<wmt::SplitRow>> {
        let mut rows = wmt::read_rows(&self.data_directory.join(path))?;
        self.record_hash(
            path,
            &rows
                .iter()
                .map(|row| (&row.example, &row.post_edit))
                .collect::<Vec<_>>(),
        )?;
        rows.retain(|row| self.is_usable(&row.example.pair));
        Ok(rows)
    }

    /// Aligns the first `count` rows that have a post-edit, and returns those post-edits. The rows
    /// keep the corpus's own tags.
    fn align_rows(
        &mut self,
        rows: &mut [wmt::SplitRow],
        count: usize,
    ) -> Result<Vec<AlignedReference>> {
        let (mut examples, mut pairs) = (Vec::new(), Vec::new());
        let edited = rows
            .iter_mut()
            .filter_map(|row| Some((&mut row.example, row.post_edit.as_ref()?)));
        for (example, post_edit) in edited
            .filter(|(_, post_edit)| !post_edit.is_empty())
            .take(count)
        {
            pairs.push(SentencePair {
                source: example.pair.source.clone(),
                target: post_edit.clone(),
            });
            pairs.push(example.pair.clone());
            examples.push(example);
        }
        let links = self.teacher.align(&pairs)?;
        let reference =
            |(example, (pairs, links)): (&mut Example, (&[SentencePair], &[Vec<_>]))| {
                example.alignment =
                    datasets::derive_example(&example.pair, &pairs[0].target, &links[0], &links[1])
                        .alignment;
                AlignedReference {
                    pair: pairs[0].clone(),
                    links: links[0].clone(),
                }
            };
        Ok(examples
            .into_iter()
            .zip(pairs.chunks(2).zip(links.chunks(2)))
            .map(reference)
            .collect())
    }

    fn sample<T: Clone>(&mut self, mut items: Vec<T>, count: impl Into<Option<usize>>) -> Vec<T> {
        items.shuffle(&mut self.rng);
        let count = count.into().unwrap_or(items.len());
        items.into_iter().cycle().take(count).collect()
    }

    fn is_usable(&self, pair: &SentencePair) -> bool {
        SkipReason::from_pair(pair).is_none()
            && !self.held_out.contains(&concatenate_words(&pair.source))
            && !self.excluded_fold.is_some_and(|fold| fold.contains(pair))
    }

    fn record_hash(&mut self, path: &Path, content: &impl Serialize) -> Result<()> {
        self.dataset.hashes.insert(
            path.display().to_string(),
            hex::encode(Sha256::digest(serde_json::to_vec(content)?)),
        );
        Ok(())
    }
}

/// A key for a sentence that does not depend on its tokenization.
fn concatenate_words(sentence: &Sentence) -> String {
    sentence.words().collect()
}

/// A key that is equal for pairs that differ only in whitespace runs.
fn normalize_whitespace(pair: &SentencePair) -> SentencePair {
    SentencePair {
        source: Sentence::from_words(pair.source.words()),
        target: Sentence::from_words(pair.target.words()),
    }
}
