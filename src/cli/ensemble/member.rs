//! One member of an ensemble, as the command line names it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use postedit_annotation::wmt;
use postedit_eval::{self as eval, ScoredSegment};
use postedit_models::{Bundle, ModelTask};
use postedit_qe::{Prediction, Sensitivity};

use crate::cache::CacheArgs;
use crate::model::{ModelArgs, RuntimeArgs, find_bundle};

pub struct Member {
    /// Its 1-based position and its name, such as `2-linear`.
    pub name: String,
    pub bundle: Option<Bundle>,
    pub source: MemberSource,
}

pub enum MemberSource {
    Files(PathBuf),
    Model(String),
}

impl Member {
    /// `specifier` is a prefix of prediction files, a model, or both as `MODEL=PREFIX`.
    pub fn resolve(specifier: &str, number: usize) -> Result<Self> {
        let (model, source) = match specifier.split_once('=') {
            _ if wmt::has_predictions(Path::new(specifier)) => {
                (None, MemberSource::Files(specifier.into()))
            }
            Some((model, prefix)) if !Path::new(specifier).is_dir() => {
                (Some(model), MemberSource::Files(prefix.into()))
            }
            _ => (Some(specifier), MemberSource::Model(specifier.into())),
        };
        let bundle = model
            .map(|name| find_bundle(name, ModelTask::Tagging))
            .transpose();
        let mut bundle =
            bundle.with_context(|| format!("there is no {specifier}.probs, .tags or .hter"))?;
        if let (Some(bundle), MemberSource::Files(prefix)) = (&bundle, &source)
            && let Some(recorded_model) = wmt::read_model_name(prefix)?
        {
            let (files, model) = (prefix.display(), &bundle.name);
            ensure!(
                recorded_model == *model,
                "the files at {files} are from the model {recorded_model}, not {model}"
            );
        }
        let extract_file_name = || {
            Path::new(specifier)
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned()
        };
        let name = format!(
            "{number}-{}",
            bundle
                .as_ref()
                .map_or_else(extract_file_name, |one| one.name.clone())
        );
        if let Some(bundle) = &mut bundle {
            let task = bundle.manifest.architecture.task();
            ensure!(
                task == ModelTask::Tagging,
                "the model {} gives {task}, not marks",
                bundle.name
            );
            bundle.name.clone_from(&name);
        }
        Ok(Self {
            name,
            bundle,
            source,
        })
    }

    /// Returns predictions for the first `segment_count` segments of `split`.
    pub fn predict(
        &self,
        split: &wmt::WmtSplit,
        segment_count: usize,
        runtime: &RuntimeArgs,
        cache: &CacheArgs,
    ) -> Result<Vec<Prediction>> {
        match &self.source {
            MemberSource::Files(prefix) => Ok(split
                .read_predictions(prefix)?
                .into_iter()
                .take(segment_count)
                .collect()),
            MemberSource::Model(name) => {
                let args = ModelArgs {
                    model: Some(name.clone()),
                    suggestion_model: None,
                    runtime: runtime.clone(),
                };
                let mut model = cache.load_scorer(&args.create_loader())?;
                let predicted = |segment: &ScoredSegment| {
                    Some(Prediction::from_scores(
                        segment.scores.as_ref()?,
                        Sensitivity::Thorough,
                    ))
                };
                let segments =
                    eval::score_pairs(&mut model, split.pairs[..segment_count].to_vec())?;
                Ok(segments
                    .iter()
                    .map(|one| predicted(one).unwrap_or_default())
                    .collect())
            }
        }
    }
}
