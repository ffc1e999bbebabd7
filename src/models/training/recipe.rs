//! The TOML schema of a training run. Its paths are relative to the corpus root directory.

use std::collections::BTreeMap;
use std::hash::Hasher;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use fnv::FnvHasher;
use postedit_formats::read_text;
use postedit_text::{LanguagePair, SentencePair};
use serde::{Deserialize, Serialize};

use crate::architecture::{Architecture, TrainableSystem};
use crate::hub::BaseModel;
use crate::network::ModelTask;

/// Keys that a part's recipe inherits from its parent, unless it sets them.
const INHERITED_KEYS: [&str; 8] = [
    "seed",
    "learning_rate",
    "warmup_steps",
    "batch_tokens",
    "passes",
    "held_out",
    "base",
    "teacher",
];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    pub seed: u64,
    /// The peak learning rate: linear warmup over `warmup_steps`, then linear decay to zero.
    #[serde(default = "default_learning_rate")]
    pub learning_rate: f64,
    #[serde(default)]
    pub warmup_steps: usize,
    #[serde(default = "default_batch_tokens")]
    pub batch_tokens: usize,
    /// The number of passes over the examples.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(rename = "passes")]
    pub epochs: Option<NonZeroUsize>,
    /// WMT-layout splits whose sources must not be trained on.
    #[serde(default)]
    pub held_out: Vec<PathBuf>,
    /// A fold that is also excluded from training, for jackknifing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(rename = "left_out")]
    pub excluded_fold: Option<Fold>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base: Option<BaseModel>,
    #[serde(rename = "design")]
    pub architecture: Architecture,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub teacher: Option<TeacherConfig>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pretraining: Vec<ParallelCorpus>,
    #[serde(default)]
    pub post_edits: Vec<PostEditCorpus>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub translations: Vec<TranslationCorpus>,
    #[serde(default)]
    pub mqm: Vec<MqmCorpus>,
    #[serde(default)]
    pub wets: Vec<WetsCorpus>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lexicons: Vec<LexiconCorpus>,
    /// The recipes of a composite architecture's separately trained sub-models.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub parts: BTreeMap<String, Recipe>,
}

/// The model whose links become labels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TeacherConfig {
    pub layer: usize,
    pub base: BaseModel,
}

/// One of `count` folds. A source sentence is in the same fold in every corpus.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fold {
    pub index: u32,
    #[serde(rename = "of")]
    pub count: u32,
}

impl Fold {
    pub fn contains(self, pair: &SentencePair) -> bool {
        let mut hasher = FnvHasher::default();
        pair.source
            .words()
            .for_each(|word| hasher.write(word.as_bytes()));
        (hasher.finish() >> 16).checked_rem(self.count.into()) == Some(self.index.into())
    }
}

/// Line-parallel text whose translations are correct.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ParallelCorpus {
    pub source: PathBuf,
    pub target: PathBuf,
    /// Whether words are exactly the runs between whitespace.
    #[serde(default)]
    pub tokenized: bool,
    /// `None` selects all.
    #[serde(rename = "examples")]
    pub example_count: Option<usize>,
}

/// Text from which the infilling model's lexicon of valid words is built.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LexiconCorpus {
    pub language: String,
    pub text: PathBuf,
    /// The same lines in another language.
    #[serde(rename = "other_side")]
    pub parallel_text: PathBuf,
}

/// A WMT-layout split with tags and post-edits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PostEditCorpus {
    pub path: PathBuf,
    pub pair: LanguagePair,
    /// The number of segments to train on or, for infilling, of edits. A number above the corpus
    /// size repeats examples, and `None` selects all.
    #[serde(rename = "examples")]
    pub example_count: Option<usize>,
    /// The number of rows, from the top of the file, to align. `synthetic` uses only these.
    #[serde(default)]
    #[serde(rename = "aligned")]
    pub aligned_count: usize,
    /// A split with other tags for the same translations.
    #[serde(rename = "second_opinion")]
    pub second_annotation: Option<PathBuf>,
    /// The logit bias of this split: how much more its post-editors changed than the model should
    /// predict.
    #[serde(default)]
    #[serde(rename = "excess")]
    pub logit_bias: f32,
    /// The logit scale of this split: how much more predictable its post-editors are than average.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(rename = "sharpness")]
    pub logit_scale: Option<f32>,
    /// For infilling: the number of spans to mask in the aligned post-edits.
    #[serde(default)]
    #[serde(rename = "masked")]
    pub masked_count: usize,
    /// For an aligner or a gap linker: how many aligned post-edits to drop words from.
    #[serde(default, skip_serializing_if = "is_zero")]
    #[serde(rename = "dropped")]
    pub dropped_count: usize,
    #[serde(default)]
    #[serde(rename = "made")]
    pub synthetic: SyntheticDataConfig,
}

/// Untokenized line-parallel text with correct translations, from which examples are synthesized.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TranslationCorpus {
    pub source: PathBuf,
    pub target: PathBuf,
    pub pair: LanguagePair,
    /// The number of lines, from the top of the files, that are aligned and used.
    #[serde(rename = "aligned")]
    pub aligned_count: usize,
    #[serde(rename = "made")]
    pub synthetic: SyntheticDataConfig,
}

/// MQM error spans: a table, or a directory of JSON files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MqmCorpus {
    pub path: PathBuf,
    pub pair: LanguagePair,
    #[serde(rename = "examples")]
    pub example_count: usize,
    /// Segments with more words than this on either side are skipped.
    pub max_words: usize,
    /// The number of error-free translations to align and use for `synthetic`.
    #[serde(default)]
    #[serde(rename = "aligned")]
    pub aligned_count: usize,
    /// Whether `synthetic` swaps source and target, so that its targets are not translationese.
    #[serde(default)]
    pub reversed: bool,
    #[serde(default)]
    #[serde(rename = "made")]
    pub synthetic: SyntheticDataConfig,
}

/// A split of WeTS, for infilling.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WetsCorpus {
    pub path: PathBuf,
    #[serde(rename = "examples")]
    pub example_count: usize,
    /// Items whose source has more words than this are skipped.
    pub max_words: usize,
    /// Items whose answer has more words than this are skipped.
    pub max_answer_words: usize,
    /// Whether to mask spans of the sources instead, and swap source and target.
    #[serde(default)]
    pub reversed: bool,
    /// The number of extra spans of each translation to mask and predict in the same forward pass.
    #[serde(default)]
    #[serde(rename = "further")]
    pub extra_span_count: usize,
}

/// The numbers of synthetic examples to generate from a corpus's correct translations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct SyntheticDataConfig {
    pub clean: usize,
    /// Sentences with up to four injected errors each.
    #[serde(rename = "planted")]
    pub injected: usize,
    /// Phrases as short as interface strings. Half have an injected error.
    pub phrases: usize,
    /// Sentences used twice: with injected errors, and unchanged.
    #[serde(skip_serializing_if = "is_zero")]
    pub minimal_pairs: usize,
}

fn default_learning_rate() -> f64 {
    1e-3
}

fn default_batch_tokens() -> usize {
    1000
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl Recipe {
    /// The corpus directory of the first split, whose path is `CORPUS/PAIR/SPLIT`.
    pub fn corpus_directory(&self) -> Option<&Path> {
        let own = self
            .post_edits
            .first()
            .and_then(|split| split.path.ancestors().nth(2));
        own.or_else(|| self.parts.values().find_map(Self::corpus_directory))
    }

    pub fn read(path: &Path) -> Result<Self> {
        let read = || {
            let recipe = Self::parse(&read_text(path)?)?;
            recipe.validate()?;
            anyhow::Ok(recipe)
        };
        read().with_context(|| format!("cannot use the recipe {}", path.display()))
    }

    fn parse(text: &str) -> Result<Self> {
        let mut table: toml::Table = text.parse()?;
        let shared = table.clone();
        let Some(toml::Value::Table(parts)) = table.get_mut("parts") else {
            // Deserializing from the text gives errors a line number.
            return Ok(toml::from_str(text)?);
        };
        for part in parts.iter_mut().filter_map(|(_, part)| part.as_table_mut()) {
            for (key, value) in shared
                .iter()
                .filter(|(key, _)| INHERITED_KEYS.contains(&key.as_str()))
            {
                part.entry(key).or_insert(value.clone());
            }
        }
        table.remove("base");
        Ok(table.try_into()?)
    }

    pub fn validate(&self) -> Result<()> {
        self.architecture.as_loadable().validate()?;
        let system = self.architecture.as_trainable();
        ensure!(
            self.learning_rate > 0.0,
            "learning_rate must be above 0, but is {}",
            self.learning_rate
        );
        ensure!(self.batch_tokens > 0, "batch_tokens must be above 0");
        let (is_unsupported, table) = match self.architecture.task() {
            ModelTask::Tagging if self.wets.is_empty() => (!self.lexicons.is_empty(), "lexicons"),
            ModelTask::Tagging => (true, "wets"),
            ModelTask::Infilling if self.mqm.is_empty() => {
                (!self.translations.is_empty(), "translations")
            }
            ModelTask::Infilling => (true, "mqm"),
        };
        ensure!(
            !is_unsupported,
            "recipe table [[{table}]] is not supported when design.job = \"{}\"",
            self.architecture.task()
        );
        ensure!(
            self.pretraining.is_empty() || system.is_some_and(TrainableSystem::uses_pretraining),
            "this design has nothing to pre-train: remove [[pretraining]]"
        );
        let drops_words = self
            .post_edits
            .iter()
            .any(|corpus| corpus.dropped_count > 0);
        ensure!(
            !drops_words || self.architecture.is_alignment_only(),
            "`dropped` is only for an aligner or a gap linker"
        );
        let names = self.architecture.part_names();
        ensure!(
            names.is_empty()
                || self.post_edits.is_empty()
                    && self.mqm.is_empty()
                    && self.translations.is_empty(),
            "each part names its own corpora, as [[parts.NAME.post_edits]]"
        );
        for (name, part) in &self.parts {
            ensure!(
                names.contains(&name.as_str()),
                "this system has no part {name}"
            );
            ensure!(
                part.architecture.system() == name,
                "[parts.{name}] must have system = {name:?}"
            );
            part.validate()
                .with_context(|| format!("in [parts.{name}]"))?;
        }
        Ok(())
    }
}
