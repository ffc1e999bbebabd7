//! The base model's masked language model head, restricted to the subwords of one script at a time.
//! That prevents output in another script, and keeps most of the embedding table out of memory.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use burn::prelude::*;
use burn::tensor::activation::{gelu, log_softmax};
use postedit_text::is_unspaced;
use unicode_script::{Script, UnicodeScript};

use crate::attention::MASKED_LOGIT;
use crate::backend::{ComputeContext, FrozenLayerNorm, FrozenLinear};
use crate::batching::{create_float_tensor, to_vec};
use crate::checkpoint::{Checkpoint, EncoderFamily};
use crate::encoder::Encoder;
use crate::hub::CheckpointFiles;
use crate::subword_tokenizer::SubwordTokenizer;

/// The embedding table is read in shards of this many rows, so that it is never whole in f32.
const ROWS_PER_SHARD: usize = 4096;
/// A shard's row count is padded to a multiple of this, as the int8 kernels require.
const ROW_ALIGNMENT: usize = 64;

/// A text's main Unicode script. `Hiragana` represents all Japanese scripts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DominantScript(Script);

impl DominantScript {
    /// `None` for a text without letters.
    pub fn detect(text: &str) -> Option<Self> {
        let mut counts: Vec<(Script, usize)> = Vec::new();
        for letter in text.chars().filter(|letter| !is_shared(letter.script())) {
            // Chinese that is full of Latin names is still Chinese.
            let weight = if is_unspaced(letter) { 12 } else { 1 };
            match counts
                .iter_mut()
                .find(|(script, _)| *script == letter.script())
            {
                Some((_, count)) => *count += weight,
                None => counts.push((letter.script(), weight)),
            }
        }
        let has_kana = counts
            .iter()
            .any(|(script, _)| matches!(script, Script::Hiragana | Script::Katakana));
        let (script, _) = counts.into_iter().max_by_key(|(_, count)| *count)?;
        let japanese = Self(Script::Hiragana);
        Some(if has_kana && japanese.includes(script) {
            japanese
        } else {
            Self(script)
        })
    }

    fn includes(self, script: Script) -> bool {
        script == self.0
            || is_shared(script)
            || (self.0 == Script::Hiragana && matches!(script, Script::Han | Script::Katakana))
    }
}

fn is_shared(script: Script) -> bool {
    matches!(script, Script::Common | Script::Inherited)
}

pub struct ScriptVocabulary {
    /// In ascending order.
    pub ids: Vec<u32>,
    shards: Vec<FrozenLinear>,
}

impl ScriptVocabulary {
    /// Returns `[queries, at least ids.len()]`. The padding columns are masked.
    pub fn compute_log_probabilities(&self, features: Tensor<2>) -> Tensor<2> {
        let logits = self
            .shards
            .iter()
            .map(|shard| shard.forward(features.clone()));
        log_softmax(Tensor::cat(logits.collect(), 1), 1)
    }
}

pub struct MaskedLmHead {
    checkpoint: Checkpoint,
    compute: ComputeContext,
    needs_backward: bool,
    dense: FrozenLinear,
    norm: FrozenLayerNorm,
    /// The tensor name of the output bias.
    bias_name: &'static str,
    loaded: Mutex<HashMap<DominantScript, Arc<ScriptVocabulary>>>,
}

impl MaskedLmHead {
    pub fn for_inference(base: &CheckpointFiles<PathBuf>, encoder: &Encoder) -> Result<Self> {
        Self::new(
            base,
            encoder,
            encoder.compute().with_f32_activations(),
            false,
        )
    }

    /// Uses f32: a softmax's gradient has a few large values among many small ones, which int8
    /// would lose.
    pub fn for_training(base: &CheckpointFiles<PathBuf>, encoder: &Encoder) -> Result<Self> {
        Self::new(base, encoder, encoder.compute().with_f32_precision(), true)
    }

    fn new(
        base: &CheckpointFiles<PathBuf>,
        encoder: &Encoder,
        compute: ComputeContext,
        needs_backward: bool,
    ) -> Result<Self> {
        let (checkpoint, device) = (Checkpoint::open(base)?, encoder.device());
        let [dense, norm, bias] = match encoder.encoder_config().family {
            EncoderFamily::XlmRoberta => ["lm_head.dense", "lm_head.layer_norm", "lm_head.bias"],
            EncoderFamily::Bert => [
                "cls.predictions.transform.dense",
                "cls.predictions.transform.LayerNorm",
                "cls.predictions.bias",
            ],
        };
        let vector =
            |layer: &str, name: &str| checkpoint.read_tensor(&format!("{layer}.{name}"), device);
        let weight = checkpoint.read_tensor(&format!("{dense}.weight"), device)?;
        Ok(Self {
            dense: FrozenLinear::new(weight, vector(dense, "bias")?, needs_backward, &compute),
            norm: FrozenLayerNorm::new(
                vector(norm, "weight")?,
                vector(norm, "bias")?,
                encoder.encoder_config().layer_norm_eps,
            ),
            bias_name: bias,
            checkpoint,
            compute,
            needs_backward,
            loaded: Mutex::default(),
        })
    }

    /// Applies the head's dense layer, GELU and LayerNorm to the top layer's hidden states.
    pub fn transform(&self, hidden: Tensor<2>) -> Tensor<2> {
        self.norm.forward(gelu(self.dense.forward(hidden)))
    }

    /// Loads the vocabulary of `script` at its first use.
    pub fn get_or_load_vocabulary(
        &self,
        script: DominantScript,
        tokenizer: &SubwordTokenizer,
    ) -> Result<Arc<ScriptVocabulary>> {
        let mut loaded = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(vocabulary) = loaded.get(&script) {
            return Ok(vocabulary.clone());
        }
        let device = self.compute.device();
        let ids =
            tokenizer.filter_ids(|letter| script.includes(letter.script()) && !letter.is_control());
        let biases = to_vec(self.checkpoint.read_tensor::<1>(self.bias_name, device)?);
        let shard = |ids: &[u32]| {
            let (mut rows, count) = (ids.to_vec(), ids.len().next_multiple_of(ROW_ALIGNMENT));
            let mut bias: Vec<f32> = ids.iter().map(|&id| biases[id as usize]).collect();
            rows.resize(count, 0);
            bias.resize(count, MASKED_LOGIT);
            let identity = || format!("{} vocabulary {ids:?}", self.checkpoint.identity());
            FrozenLinear::load_cached(identity, self.needs_backward, &self.compute, || {
                let weight = self.checkpoint.read_rows(
                    "embeddings.word_embeddings.weight",
                    &rows,
                    device,
                )?;
                Ok((weight, create_float_tensor(bias, [count], device)))
            })
        };
        let shards = ids
            .chunks(ROWS_PER_SHARD)
            .map(shard)
            .collect::<Result<_>>()?;
        Ok(loaded
            .entry(script)
            .or_insert(Arc::new(ScriptVocabulary { ids, shards }))
            .clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dominant_script_ignores_foreign_names() {
        let scripts = [
            "Herr 李 kam gestern spät nach Hause.",
            "Martin Keller 是画家。",
            "東京都の天気",
            "31, 4!",
        ];
        assert_eq!(
            scripts.map(|text| DominantScript::detect(text).map(|script| script.0)),
            [
                Some(Script::Latin),
                Some(Script::Han),
                Some(Script::Hiragana),
                None
            ]
        );
    }
}
