//! Locates, downloads and verifies the public checkpoint that a model is based on.

mod cache;
mod config;
mod http;
mod progress;
#[cfg(test)]
mod tests;

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use self::config::HubConfig;
use self::progress::format_size;

/// Receives one-line, human-readable progress messages from a slow operation.
pub type ProgressCallback<'a> = &'a (dyn Fn(&str) + Sync);

/// A Hugging Face repository, pinned by revision and checksums.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BaseModel {
    pub repository: String,
    pub revision: String,
    pub sha256: CheckpointFiles<String>,
}

/// One value for each of the three files that a checkpoint needs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CheckpointFiles<T> {
    pub config: T,
    pub tokenizer: T,
    pub weights: T,
}

impl<T> CheckpointFiles<T> {
    fn try_map<U>(
        &self,
        transform: impl Fn(&'static str, &T) -> Result<U>,
    ) -> Result<CheckpointFiles<U>> {
        let [config, tokenizer, weights] = self.entries();
        Ok(CheckpointFiles {
            config: transform(config.0, config.1)?,
            tokenizer: transform(tokenizer.0, tokenizer.1)?,
            weights: transform(weights.0, weights.1)?,
        })
    }

    /// Each value with its file name.
    fn entries(&self) -> [(&'static str, &T); 3] {
        [
            ("config.json", &self.config),
            ("tokenizer.json", &self.tokenizer),
            ("model.safetensors", &self.weights),
        ]
    }
}

/// File sizes in bytes of the shipped models' bases, by repository and revision. Manifests hold none.
const KNOWN_SIZES: [(&str, &str, CheckpointFiles<u64>); 2] = [
    (
        "FacebookAI/xlm-roberta-large",
        "c23d21b0620b635a76227c604d44e43a9f0ee389",
        CheckpointFiles {
            config: 616,
            tokenizer: 9_096_718,
            weights: 2_244_817_354,
        },
    ),
    (
        "google-bert/bert-base-multilingual-cased",
        "3f076fdb1ab68d5b2880cb87a0886f315b8146f8",
        CheckpointFiles {
            config: 625,
            tokenizer: 1_961_828,
            weights: 714_290_682,
        },
    ),
];

/// Where base models are stored.
#[derive(Clone, Debug)]
pub struct BaseModelLocation {
    /// A user-specified directory. `None` selects the standard Hugging Face cache.
    pub directory: Option<PathBuf>,
    /// Holds a marker for each file that passed its checksum, so that it is not hashed again.
    pub verification_directory: PathBuf,
}

impl BaseModelLocation {
    /// Starts each of the frequent progress messages of a download.
    pub const DOWNLOAD_PROGRESS_PREFIX: &str = "downloading ";

    /// Hugging Face's standard cache directory.
    pub fn find_hub_cache() -> PathBuf {
        HubConfig::from_env().cache_directory
    }
}

impl BaseModel {
    pub fn is_on_disk(&self, source: &BaseModelLocation) -> bool {
        self.sha256
            .try_map(|name, _| Ok(fs::metadata(self.resolve_directory(source).join(name))?))
            .is_ok()
    }

    /// The repository and the size of its missing files, if [`Self::fetch`] would download any.
    /// Makes no network request.
    pub fn describe_pending_download(&self, source: &BaseModelLocation) -> Option<String> {
        if source.directory.is_some() || self.is_on_disk(source) {
            return None;
        }
        let directory = self.resolve_directory(source);
        let size = KNOWN_SIZES
            .iter()
            .find(|(repository, revision, _)| {
                *repository == self.repository && *revision == self.revision
            })
            .map_or("size unknown".to_owned(), |(_, _, sizes)| {
                let missing = sizes
                    .entries()
                    .into_iter()
                    .filter(|(name, _)| !directory.join(name).is_file());
                format_size(missing.map(|(_, size)| size).sum())
            });
        Some(format!("{} ({size})", self.repository))
    }

    /// Downloads any missing files, verifies their checksums and returns their paths.
    pub fn fetch(
        &self,
        source: &BaseModelLocation,
        progress: ProgressCallback,
    ) -> Result<CheckpointFiles<PathBuf>> {
        self.fetch_with_config(&HubConfig::from_env(), source, progress)
    }

    fn fetch_with_config(
        &self,
        config: &HubConfig,
        source: &BaseModelLocation,
        progress: ProgressCallback,
    ) -> Result<CheckpointFiles<PathBuf>> {
        let directory = self.get_directory(&config.cache_directory, source);
        self.sha256.try_map(|name, sha256| {
            let path = directory.join(name);
            let is_verified = source.directory.is_none()
                && !path.is_file()
                && cache::download_file(config, self, name, sha256, progress).with_context(|| {
                    format!(
                        "{} is not on this machine and could not be downloaded (go online once, \
                         or name a folder that holds it with --base-model)",
                        self.repository
                    )
                })?;
            let marker_path = self.get_verification_marker_path(&path, sha256, source)?;
            if !marker_path.exists() {
                if !is_verified {
                    self.verify(&path, sha256, progress)?;
                }
                // A missing marker only slows the next start.
                let _ = fs::create_dir_all(&source.verification_directory)
                    .and_then(|()| File::create(marker_path));
            }
            Ok(path)
        })
    }

    pub fn resolve_directory(&self, source: &BaseModelLocation) -> PathBuf {
        self.get_directory(&BaseModelLocation::find_hub_cache(), source)
    }

    fn get_directory(&self, cache_directory: &Path, source: &BaseModelLocation) -> PathBuf {
        (source.directory.clone())
            .unwrap_or_else(|| cache::get_snapshot_directory(cache_directory, self))
    }

    fn get_verification_marker_path(
        &self,
        path: &Path,
        sha256: &str,
        source: &BaseModelLocation,
    ) -> Result<PathBuf> {
        let identity = read_file_identity(path).with_context(|| self.format_read_error(path))?;
        Ok((source.verification_directory)
            .join(hex::encode(Sha256::digest(format!("{sha256} {identity}")))))
    }

    fn verify(&self, path: &Path, sha256: &str, progress: ProgressCallback) -> Result<()> {
        progress(&format!(
            "checking {} of {}",
            path.file_name().unwrap_or_default().display(),
            self.repository
        ));
        ensure!(
            compute_file_sha256(path).with_context(|| self.format_read_error(path))? == sha256,
            "{} is damaged, or is not that of {} at revision {}: its SHA-256 should be {sha256}. \
             Delete {} and get it again",
            path.display(),
            self.repository,
            self.revision,
            path.canonicalize()?.display()
        );
        Ok(())
    }

    fn format_read_error(&self, path: &Path) -> String {
        format!("cannot read {} of {}", path.display(), self.repository)
    }
}

/// The canonical path, size and modification time: detects changes without reading the content.
pub(super) fn read_file_identity(path: &Path) -> std::io::Result<String> {
    let metadata = fs::metadata(path)?;
    Ok(format!(
        "{:?} {} {:?}",
        path.canonicalize()?,
        metadata.len(),
        metadata.modified()?
    ))
}

pub(super) fn compute_file_sha256(path: &Path) -> std::io::Result<String> {
    let (mut file, mut hasher, mut buffer) = (File::open(path)?, Sha256::new(), vec![0; 1 << 20]);
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hex::encode(hasher.finalize())),
            byte_count => hasher.update(&buffer[..byte_count]),
        }
    }
}
