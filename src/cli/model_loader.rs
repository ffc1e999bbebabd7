//! Opens and loads the models that [`ModelArgs`] selects, and confirms their downloads.

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal, Write};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use postedit_baselines::build_second_opinion_bundle;
use postedit_models::{Bundle, InfillingModel, LoadContext, ModelTask, ProgressCallback};
use postedit_qe::{Estimator, ModelCard, SecondOpinion, Suggester};

use super::embedded_models::open_default_bundle;
use super::model::{ModelArgs, find_bundle};

#[derive(Clone)]
pub struct ModelLoader {
    pub args: ModelArgs,
    /// An input of the estimator. Without `--model`, it also selects the APE-QE model.
    pub second_opinion: Option<Arc<SecondOpinion>>,
    /// The bundles whose download the user declined in [`Self::confirm_downloads`].
    declined_fingerprints: Vec<String>,
}

impl ModelLoader {
    pub fn new(args: ModelArgs, second_opinion: Option<SecondOpinion>) -> Self {
        Self {
            args,
            second_opinion: second_opinion.map(Arc::new),
            declined_fingerprints: Vec::new(),
        }
    }

    pub fn open_bundle(&self) -> Result<Bundle> {
        match self.args.model.as_deref() {
            None if self.second_opinion.is_some() => {
                build_second_opinion_bundle(&open_default_bundle)
            }
            name => find_bundle(name.unwrap_or(Bundle::EMBEDDED_NAME), ModelTask::Tagging),
        }
    }

    pub fn open_suggestion_bundle(&self) -> Result<Bundle> {
        find_bundle(
            self.args
                .suggestion_model
                .as_deref()
                .unwrap_or(Bundle::EMBEDDED_NAME),
            ModelTask::Infilling,
        )
    }

    /// Reads only the bundle: needs neither the base model nor a device.
    pub fn read_card(&self) -> Result<ModelCard> {
        self.open_bundle()?
            .compute_card(self.second_opinion.as_deref())
    }

    /// Slow: downloads the base model if it is missing, and reports each stage to `progress`.
    pub fn load_estimator(&self, progress: ProgressCallback) -> Result<Box<dyn Estimator>> {
        let bundle = self.open_bundle()?;
        self.ensure_not_declined(&bundle)?;
        self.with_load_context(progress, |context| bundle.load_estimator(context))
    }

    fn with_load_context<T>(
        &self,
        progress: ProgressCallback,
        load: impl FnOnce(&LoadContext) -> Result<T>,
    ) -> Result<T> {
        load(&LoadContext {
            compute: &self.args.runtime.create_compute_context()?,
            base_source: &self.args.runtime.build_base_model_location()?,
            progress,
            second_opinion: self.second_opinion.as_deref(),
        })
    }

    /// The base models that [`Self::load_estimator`] would download, with their sizes. Makes no network request.
    pub fn describe_pending_download(&self) -> Result<Option<String>> {
        self.describe_missing_bases(&self.open_bundle()?)
    }

    /// Asks on the terminal before each download that `--model` or `--wording-model` would cause,
    /// except the default model's. A declined model then fails to load.
    pub fn confirm_downloads(&mut self) -> Result<()> {
        if !io::stdout().is_terminal() {
            return Ok(());
        }
        let mut bundles = Vec::new();
        if self
            .args
            .model
            .as_ref()
            .is_some_and(|name| name != Bundle::EMBEDDED_NAME)
        {
            bundles.push(self.open_bundle()?);
        }
        if self.args.suggestion_model.is_some() && !self.suggester_shares_bases() {
            bundles.push(self.open_suggestion_bundle()?);
        }
        let mut declined = Vec::new();
        for bundle in bundles {
            let ModelCard {
                name, fingerprint, ..
            } = bundle.card();
            if let Some(download) = self.describe_missing_bases(&bundle)?
                && !ask_yes_or_no(&format!("The model {name} needs {download}. Download it?"))?
            {
                declined.push(fingerprint);
            }
        }
        if !declined.is_empty() && self.suggester_shares_bases() {
            declined.push(self.open_suggestion_bundle()?.card().fingerprint);
        }
        self.declined_fingerprints = declined;
        Ok(())
    }

    /// Whether the default suggestion model would fetch a base model that the chosen `--model` does not use.
    pub fn suggester_needs_unconfirmed_download(&self) -> Result<bool> {
        if self.args.suggestion_model.is_some() || self.suggester_shares_bases() {
            return Ok(false);
        }
        let (suggestion_bundle, source) = (
            self.open_suggestion_bundle()?,
            self.args.runtime.build_base_model_location()?,
        );
        Ok(!suggestion_bundle
            .base_models()
            .iter()
            .all(|base| base.is_on_disk(&source)))
    }

    /// Whether loading the QE model also fetches every base model of the suggestion model.
    fn suggester_shares_bases(&self) -> bool {
        // A binary without embedded models has neither default.
        let (Ok(estimator), Ok(suggester)) = (self.open_bundle(), self.open_suggestion_bundle())
        else {
            return false;
        };
        let bases = estimator.base_models();
        suggester
            .base_models()
            .iter()
            .all(|base| bases.contains(base))
    }

    fn describe_missing_bases(&self, bundle: &Bundle) -> Result<Option<String>> {
        let source = self.args.runtime.build_base_model_location()?;
        let downloads: Vec<String> = (bundle.base_models().iter())
            .filter_map(|base| base.describe_pending_download(&source))
            .collect();
        Ok((!downloads.is_empty()).then(|| downloads.join(" and ")))
    }

    fn ensure_not_declined(&self, bundle: &Bundle) -> Result<()> {
        let ModelCard {
            name, fingerprint, ..
        } = bundle.card();
        ensure!(
            !self.declined_fingerprints.contains(&fingerprint),
            "the download for the model {name} was declined"
        );
        Ok(())
    }

    /// As slow as [`Self::load_estimator`].
    pub fn load_suggester(&self, progress: ProgressCallback) -> Result<Box<dyn Suggester>> {
        let bundle = self.open_suggestion_bundle()?;
        bundle.get_config(ModelTask::Infilling)?;
        self.ensure_not_declined(&bundle)?;
        let infilling_model = self.with_load_context(progress, |context| {
            let base = bundle.fetch_base_files(context)?;
            progress("loading the wording model");
            InfillingModel::load(&bundle, &base, context.compute)
        })?;
        Ok(Box::new(infilling_model))
    }
}

/// Uses the controlling terminal, as the editor does, since stdin and stderr may be redirected.
fn ask_yes_or_no(question: &str) -> Result<bool> {
    let mut terminal = (File::options().read(true).write(true).open("/dev/tty"))
        .context("cannot open /dev/tty to confirm a download")?;
    // Names come from a manifest, and may hold control characters.
    write!(
        terminal,
        "{} [y/N] ",
        question.replace(char::is_control, " ")
    )?;
    let mut response = String::new();
    BufReader::new(terminal).read_line(&mut response)?;
    Ok(matches!(
        response.trim().to_lowercase().as_str(),
        "y" | "yes"
    ))
}
