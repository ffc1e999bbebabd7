//! The span-infilling model: a second LoRA adapter on the same base model, which generates a
//! replacement for a span of the target.
//!
//! The context is encoded once and does not attend to generated tokens. Each generated subword
//! attends to the context and to the subwords before it. So training scores a whole answer in one
//! forward pass, and a beam search step encodes only its new tokens.

mod beam;
mod lexicon;
mod network;
mod prompt;
mod vocabulary;

use std::mem;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use postedit_qe::{Candidate, InfillRequest, Suggester};

pub(super) use self::lexicon::Lexicons;
pub(super) use self::network::InfillingNetwork;
pub(super) use self::prompt::{MAX_GENERATED_SUBWORDS, Prompt, TARGET_CONTEXT_WORDS};
pub use self::vocabulary::{DominantScript, MaskedLmHead, ScriptVocabulary};
use super::backend::{ComputeContext, catch_panics};
use super::bundle::Bundle;
use super::encoder::Encoder;
use super::hub::CheckpointFiles;
use super::loading::{self, LoadedModel};
use super::network::{ModelConfig, ModelTask};
use super::subword_tokenizer::SubwordTokenizer;

pub struct InfillingModel {
    config: ModelConfig,
    tokenizer: Arc<SubwordTokenizer>,
    encoder: Encoder,
    network: InfillingNetwork,
    lm_head: MaskedLmHead,
    lexicons: Lexicons,
}

impl InfillingModel {
    pub fn load(
        bundle: &Bundle,
        base: &CheckpointFiles<PathBuf>,
        compute: &ComputeContext,
    ) -> Result<Self> {
        let config = bundle.get_config(ModelTask::Infilling)?;
        let LoadedModel {
            tokenizer,
            encoder,
            network,
        } = loading::load_model(
            bundle,
            config.layer_count,
            base,
            compute,
            |encoder_config, device| InfillingNetwork::new(config, encoder_config, 0, device),
            |network| mem::take(&mut network.adapters),
        )?;
        Ok(Self {
            config: config.clone(),
            lexicons: match bundle.manifest.vocabulary_sha256 {
                Some(_) => bundle.vocabulary()?,
                None => Lexicons::default(),
            },
            lm_head: catch_panics(|| MaskedLmHead::for_inference(base, &encoder))?,
            tokenizer,
            encoder,
            network,
        })
    }
}

impl Suggester for InfillingModel {
    fn suggest(
        &self,
        request: &InfillRequest,
        should_continue: &dyn Fn() -> bool,
    ) -> Result<Option<Vec<Candidate>>> {
        catch_panics(|| beam::run_beam_search(self, request, should_continue))
    }

    fn suggest_batch(&self, requests: &[InfillRequest]) -> Result<Vec<Vec<Candidate>>> {
        let suggest = |request: &InfillRequest| {
            Ok(beam::run_beam_search(self, request, &|| true)?.unwrap_or_default())
        };
        self.encoder.compute().map_in_parallel(requests, suggest)
    }
}
