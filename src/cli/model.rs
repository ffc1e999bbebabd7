//! The options that choose a model, shared by every command that runs one.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use postedit_models::{
    BaseModelLocation, Bundle, ComputeContext, DeviceChoice, ModelTask, Precision,
};

use super::app_directories::AppDirectories;
use super::embedded_models::open_default_bundle;
use super::model_loader::ModelLoader;

#[derive(Clone, clap::Args)]
pub struct ModelArgs {
    /// The model: `default`, `paper`, the name of a folder in your models folder, or a bundle's folder
    #[arg(long, value_name = "NAME|DIR")]
    pub model: Option<String>,
    /// The model that offers wordings, named in the same way
    #[arg(id = "wording_model", long = "wording-model", value_name = "NAME|DIR")]
    pub suggestion_model: Option<String>,
    #[command(flatten)]
    pub runtime: RuntimeArgs,
}

#[derive(Clone, clap::Args)]
pub struct RuntimeArgs {
    /// Where the model runs
    #[arg(long, value_name = "auto|cpu|cuda[:N]", default_value = "auto")]
    pub device: DeviceChoice,
    /// The number type of the model's matrix products
    #[arg(long, value_enum, default_value_t)]
    pub precision: PrecisionArg,
    /// A folder with the base model's config.json, tokenizer.json and model.safetensors, instead
    /// of Hugging Face's cache
    #[arg(long, value_name = "DIR", env = "POSTEDIT_BASE_MODEL")]
    pub base_model: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
pub enum PrecisionArg {
    /// The fastest that the hardware has
    #[default]
    Auto,
    /// For CPUs with AVX2
    Int8,
    Bf16,
    F32,
}

impl From<PrecisionArg> for Precision {
    fn from(argument: PrecisionArg) -> Self {
        match argument {
            PrecisionArg::Auto => Self::Auto,
            PrecisionArg::Int8 => Self::Int8,
            PrecisionArg::Bf16 => Self::Bf16,
            PrecisionArg::F32 => Self::F32,
        }
    }
}

impl RuntimeArgs {
    pub fn create_compute_context(&self) -> Result<ComputeContext> {
        Ok(ComputeContext::new(self.device, self.precision.into())?
            .with_cache_directory(AppDirectories::locate()?.cache.join("weights")))
    }

    pub fn build_base_model_location(&self) -> Result<BaseModelLocation> {
        Ok(BaseModelLocation {
            directory: self.base_model.clone(),
            verification_directory: AppDirectories::locate()?.cache.join("checked"),
        })
    }
}

impl ModelArgs {
    pub fn create_loader(&self) -> ModelLoader {
        ModelLoader::new(self.clone(), None)
    }
}

pub fn locate_models_directory() -> Result<PathBuf> {
    Ok(AppDirectories::locate()?.data.join("models"))
}

/// `task` selects which embedded model the name `default` denotes.
pub fn find_bundle(name: &str, task: ModelTask) -> Result<Bundle> {
    if name == Bundle::EMBEDDED_NAME {
        return open_default_bundle(task);
    }
    #[cfg(feature = "embedded-model")]
    if name == Bundle::PAPER_NAME {
        return super::embedded_models::open_paper_bundle();
    }
    let models_directory = locate_models_directory()?;
    match [Path::new(name), &models_directory.join(name)]
        .into_iter()
        .find(|directory| directory.is_dir())
    {
        Some(directory) => Bundle::open(directory),
        None => bail!(
            "there is no model {name}: it is not a folder, here or in {}",
            models_directory.display()
        ),
    }
}
