//! The storage format of a model: trained weights and a manifest.

mod card;
mod manifest;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use postedit_formats::{WriteMode, write_atomically};
use postedit_qe::{Calibration, Estimator};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use self::manifest::FORMAT_VERSION;
pub use self::manifest::{Manifest, TrainingStage};
use super::architecture::{Architecture, LoadContext};
use super::hub::{BaseModel, CheckpointFiles};
use super::network::{ModelConfig, ModelTask};
use super::weights;

const MANIFEST_FILE: &str = "manifest.json";
const WEIGHTS_FILE: &str = "weights.safetensors";
const VOCABULARY_FILE: &str = "vocabulary.json";

#[derive(Clone)]
pub struct Bundle {
    pub name: String,
    pub manifest: Manifest,
    /// Empty, with no file on disk, if the manifest and the parts define the whole model.
    weights: Cow<'static, [u8]>,
    vocabulary: Option<Vec<u8>>,
    parts: Vec<Bundle>,
}

impl Bundle {
    /// The name of the shipped model for each task.
    pub const EMBEDDED_NAME: &str = "default";
    /// The name of the shipped bundle of Wei et al.'s three models.
    pub const PAPER_NAME: &str = "paper";

    /// A bundle that is not yet calibrated.
    pub fn new(
        base: Option<BaseModel>,
        architecture: Architecture,
        stages: Vec<TrainingStage>,
        weights: Vec<u8>,
    ) -> Self {
        let manifest = Manifest {
            format_version: FORMAT_VERSION,
            base,
            architecture,
            weights_sha256: compute_sha256(&weights),
            vocabulary_sha256: None,
            parts: Vec::new(),
            decode: None,
            calibration: Calibration::default(),
            scores: BTreeMap::new(),
            stages,
        };
        Self {
            name: "new".to_owned(),
            manifest,
            weights: weights.into(),
            vocabulary: None,
            parts: Vec::new(),
        }
    }

    /// A bundle from the contents of its files, such as those embedded in a binary.
    pub fn from_static(
        name: &str,
        manifest: &[u8],
        weights: &'static [u8],
        vocabulary: Option<&[u8]>,
    ) -> Result<Self> {
        Ok(Self {
            name: name.to_owned(),
            manifest: Manifest::parse(manifest)?,
            weights: weights.into(),
            vocabulary: vocabulary.map(<[u8]>::to_vec),
            parts: Vec::new(),
        })
    }

    /// For an architecture with its own word or feature vocabulary.
    pub fn with_vocabulary(mut self, vocabulary: &impl Serialize) -> Result<Self> {
        let bytes = serde_json::to_vec(vocabulary)?;
        self.manifest.vocabulary_sha256 = Some(compute_sha256(&bytes));
        self.vocabulary = Some(bytes);
        Ok(self)
    }

    /// Each part is saved in a subdirectory named after it.
    pub fn with_parts(mut self, parts: Vec<Self>) -> Result<Self> {
        self.manifest.parts = parts.iter().map(|part| part.name.clone()).collect();
        self.manifest.validate_part_names()?;
        self.parts = parts;
        Ok(self)
    }

    /// Averages the weights as `(1 - other_weight) * one + other_weight * other`. The result is not
    /// calibrated.
    pub fn average(one: &Self, other: &Self, other_weight: f32) -> Result<Self> {
        let (first, second) = (&one.manifest, &other.manifest);
        // Adapters from unrelated runs have different bases, so their average is noise.
        ensure!(
            second.stages.first() == first.stages.first()
                && second.architecture == first.architecture
                && second.parts == first.parts
                && second.vocabulary_sha256 == first.vocabulary_sha256,
            "the models {} and {} do not come from the same first stage",
            one.name,
            other.name
        );
        let unshared = (second.stages.iter()).filter(|stage| !first.stages.contains(stage));
        let stages = first.stages.iter().chain(unshared).cloned().collect();
        let weights = match other.weights()? {
            [] => Vec::new(),
            weights => weights::average(one.weights()?, weights, other_weight)?,
        };
        let parts = one.parts.iter().zip(&other.parts);
        let parts = parts.map(|(one, other)| Self::average(one, other, other_weight));
        Ok(Self {
            manifest: Manifest {
                weights_sha256: compute_sha256(&weights),
                calibration: Calibration::default(),
                scores: BTreeMap::new(),
                stages,
                ..second.clone()
            },
            name: other.name.clone(),
            weights: weights.into(),
            vocabulary: other.vocabulary.clone(),
            parts: parts.collect::<Result<_>>()?,
        })
    }

    pub fn exists(directory: &Path) -> bool {
        directory.join(MANIFEST_FILE).exists()
    }

    pub fn open(directory: &Path) -> Result<Self> {
        let read = |name| {
            let path = directory.join(name);
            fs::read(&path).with_context(|| {
                format!(
                    "{} is not a model: cannot read {}",
                    directory.display(),
                    path.display()
                )
            })
        };
        let manifest = Manifest::parse(&read(MANIFEST_FILE)?)
            .with_context(|| directory.join(MANIFEST_FILE).display().to_string())?;
        let name = directory
            .file_name()
            .unwrap_or(directory.as_os_str())
            .to_string_lossy()
            .into_owned();
        let weights = if manifest.weights_sha256 == compute_sha256(&[]) {
            Vec::new()
        } else {
            read(WEIGHTS_FILE)?
        };
        let vocabulary = (manifest.vocabulary_sha256.as_ref()).map(|_| read(VOCABULARY_FILE));
        let parts = (manifest.parts.iter()).map(|part| Self::open(&directory.join(part)));
        Ok(Self {
            name,
            weights: weights.into(),
            vocabulary: vocabulary.transpose()?,
            parts: parts.collect::<Result<_>>()?,
            manifest,
        })
    }

    /// Writes the manifest last, so that its presence implies a complete bundle.
    pub fn save(&self, directory: &Path) -> Result<()> {
        for part in &self.parts {
            part.save(&directory.join(&part.name))?;
        }
        if !self.weights.is_empty() {
            write_file(&directory.join(WEIGHTS_FILE), &self.weights)?;
        }
        if let Some(vocabulary) = &self.vocabulary {
            write_file(&directory.join(VOCABULARY_FILE), vocabulary)?;
        }
        let mut manifest = serde_json::to_vec_pretty(&self.manifest)?;
        manifest.push(b'\n');
        write_file(&directory.join(MANIFEST_FILE), &manifest)
    }

    /// Slow: downloads any missing base model.
    pub fn load_estimator(&self, context: &LoadContext) -> Result<Box<dyn Estimator>> {
        self.manifest.architecture.as_loadable().load(self, context)
    }

    pub fn parts(&self) -> &[Self] {
        &self.parts
    }

    pub fn part(&self, name: &str) -> Result<&Self> {
        let part = self.parts.iter().find(|part| part.name == name);
        part.with_context(|| format!("the model {} has no part {name}", self.name))
    }

    /// The base models of this bundle and of its parts, each once.
    pub fn base_models(&self) -> Vec<&BaseModel> {
        let mut bases = Vec::from_iter(&self.manifest.base);
        for base in self.parts.iter().flat_map(Self::base_models) {
            if !bases.contains(&base) {
                bases.push(base);
            }
        }
        bases
    }

    /// The files of this bundle's base model, downloaded if missing.
    pub fn fetch_base_files(&self, context: &LoadContext) -> Result<CheckpointFiles<PathBuf>> {
        match &self.manifest.base {
            Some(base) => base.fetch(context.base_source, context.progress),
            None => bail!("the model {} names no base model", self.name),
        }
    }

    /// Fails unless this is a one-pass model for `task`.
    pub fn get_config(&self, task: ModelTask) -> Result<&ModelConfig> {
        let (name, architecture) = (&self.name, &self.manifest.architecture);
        let actual_task = architecture.task();
        ensure!(
            actual_task == task,
            "the model {name} gives {actual_task}, not {task}"
        );
        (architecture.as_one_pass())
            .with_context(|| format!("the model {name} is not a one-pass model"))
    }

    pub fn vocabulary<T: DeserializeOwned>(&self) -> Result<T> {
        let (Some(bytes), Some(expected_sha256)) =
            (&self.vocabulary, &self.manifest.vocabulary_sha256)
        else {
            bail!("the model {} has no {VOCABULARY_FILE}", self.name);
        };
        let bytes = self.verify_checksum(VOCABULARY_FILE, bytes, expected_sha256)?;
        Ok(serde_json::from_slice(bytes)?)
    }

    pub fn weights(&self) -> Result<&[u8]> {
        self.verify_checksum(WEIGHTS_FILE, &self.weights, &self.manifest.weights_sha256)
    }

    fn verify_checksum<'a>(
        &self,
        file: &str,
        bytes: &'a [u8],
        expected_sha256: &str,
    ) -> Result<&'a [u8]> {
        ensure!(
            compute_sha256(bytes) == expected_sha256,
            "{file} of the model {} is damaged, or belongs to another {MANIFEST_FILE}",
            self.name
        );
        Ok(bytes)
    }
}

fn compute_sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// Atomically writes `path`, after creating its parent directory.
pub(crate) fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))
        .with_context(|| format!("cannot write {}", path.display()))?;
    Ok(write_atomically(
        path,
        bytes,
        WriteMode::Replace { permissions: 0o666 },
    )?)
}
