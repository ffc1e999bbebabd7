//! `--cache`: persists a model's scores, so that a long run can be resumed or repeated with other
//! options.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result};
use postedit_pipeline::{PersistentCache, ScoreLookup, Scorer};
use postedit_qe::{ModelCard, Scores};
use postedit_session::store::ScoreCache;
use postedit_text::SentencePair;

use super::evaluation::{add_progress_bar, load_scorer, load_with_status_line};
use super::model::ModelArgs;
use super::model_loader::ModelLoader;

const CACHE_CAPACITY: usize = 10_000_000;

#[derive(Clone, clap::Args)]
pub struct CacheArgs {
    /// Keep the model's scores in this folder, and run it only on segments that are not there
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
}

impl CacheArgs {
    /// With a cache, the model is loaded only on the first miss.
    pub fn load_scorer(&self, model: &ModelLoader) -> Result<Scorer<'static>> {
        let Some(directory) = &self.cache else {
            return load_scorer(model);
        };
        fs::create_dir_all(directory)
            .with_context(|| format!("cannot make {}", directory.display()))?;
        let card = model.read_card()?;
        let cache = ScoreCache::new(directory.join("postedit-scores.sqlite"), CACHE_CAPACITY);
        let lookup = create_score_lookup(cache, &card, &model.args)?;
        let model = model.clone();
        let scorer = Scorer::new(card, move || load_with_status_line(&model));
        add_progress_bar(scorer.with_lookup(lookup))
    }
}

/// Keys `cache` by everything that raw scores depend on besides the text: the model, the precision,
/// the device and this executable, whose tokenization and kernels are compiled in.
pub fn create_score_lookup(
    cache: ScoreCache,
    card: &ModelCard,
    model: &ModelArgs,
) -> Result<ScoreLookup> {
    let executable = env::current_exe()
        .and_then(fs::metadata)
        .context("cannot read the metadata of the running executable")?;
    let runtime = &model.runtime;
    let key = format!(
        "{} {:?} {:?} {} {:?}",
        card.fingerprint,
        runtime.precision,
        runtime.device,
        executable.len(),
        executable.modified()?
    );
    Ok(ScoreLookup::with_cache(KeyedCache { cache, key }, card))
}

struct KeyedCache {
    cache: ScoreCache,
    key: String,
}

impl PersistentCache for KeyedCache {
    fn get(&mut self, pair: &SentencePair) -> Option<Scores> {
        self.cache.get(&self.key, pair)
    }

    fn put(&mut self, pair: &SentencePair, raw_scores: &Scores) {
        self.cache.put(&self.key, pair, raw_scores);
    }
}
