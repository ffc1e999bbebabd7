//! Hugging Face's cache on disk, in the layout of `huggingface_hub`, with which it is shared.

use std::fs::{self, File, TryLockError};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::config::HubConfig;
use super::http::Client;
use super::progress::DownloadProgress;
use super::{BaseModel, ProgressCallback, compute_file_sha256};

pub(super) fn get_snapshot_directory(cache_directory: &Path, model: &BaseModel) -> PathBuf {
    cache_directory
        .join(get_directory_name(model))
        .join("snapshots")
        .join(&model.revision)
}

fn get_directory_name(model: &BaseModel) -> String {
    format!("models--{}", model.repository.replace('/', "--"))
}

/// Puts `file_name` into the snapshot directory of `model`. Returns `true` if this call downloaded
/// it and verified `sha256`, and `false` if its blob already existed.
pub(super) fn download_file(
    config: &HubConfig,
    model: &BaseModel,
    file_name: &str,
    sha256: &str,
    progress: ProgressCallback,
) -> Result<bool> {
    ensure!(!config.is_offline, "HF_HUB_OFFLINE is set");
    validate_path_components(model, sha256)?;
    let client = Client::new(config);
    let url = format!(
        "{}/{}/resolve/{}/{file_name}",
        config.endpoint, model.repository, model.revision
    );
    let mut download_progress = DownloadProgress::start(&model.repository, progress);
    // A blob is named by its Git object id or, for an LFS file, by its SHA-256.
    let blob_name = (client.fetch_etag(&url, &mut download_progress)?)
        .filter(|etag| is_hex_digest(etag, 40))
        .unwrap_or_else(|| sha256.to_owned());

    let directory_name = get_directory_name(model);
    let lock_directory = config.cache_directory.join(".locks").join(&directory_name);
    let blob_directory = config.cache_directory.join(&directory_name).join("blobs");
    let snapshot_directory = get_snapshot_directory(&config.cache_directory, model);
    for directory in [&lock_directory, &blob_directory, &snapshot_directory] {
        fs::create_dir_all(directory)
            .with_context(|| format!("cannot create {}", directory.display()))?;
    }
    let lock_path = lock_directory.join(format!("{blob_name}.lock"));
    let _lock = acquire_lock(&lock_path, &model.repository, progress)
        .with_context(|| format!("cannot lock {}", lock_path.display()))?;

    let blob_path = blob_directory.join(&blob_name);
    let is_missing = !blob_path.is_file();
    if is_missing {
        let partial_path = blob_directory.join(format!("{blob_name}.incomplete"));
        // Bytes from an earlier run may be corrupt, so a mismatch after those starts over once.
        let mut may_restart = partial_path.exists();
        loop {
            client.download(&url, &partial_path, &mut download_progress)?;
            progress(&format!("checking {file_name} of {}", model.repository));
            let actual = compute_file_sha256(&partial_path)?;
            if actual == sha256 {
                break;
            }
            fs::remove_file(&partial_path)?;
            ensure!(
                may_restart,
                "the downloaded {file_name} has SHA-256 {actual}, but {sha256} is expected"
            );
            may_restart = false;
        }
        fs::rename(&partial_path, &blob_path)?;
    }

    let link_path = snapshot_directory.join(file_name);
    if !link_path.is_file() {
        if link_path.is_symlink() {
            fs::remove_file(&link_path)?;
        }
        symlink(Path::new("../../blobs").join(&blob_name), &link_path)
            .with_context(|| format!("cannot create the symlink {}", link_path.display()))?;
    }
    Ok(is_missing)
}

/// These values come from a manifest or a recipe, and become parts of URLs and paths.
fn validate_path_components(model: &BaseModel, sha256: &str) -> Result<()> {
    let is_valid = |component: &str| {
        !matches!(component, "" | "." | "..")
            && (component.bytes())
                .all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
    };
    let BaseModel {
        repository,
        revision,
        ..
    } = model;
    ensure!(
        repository.splitn(2, '/').all(is_valid),
        "repository {repository:?} is not of the form OWNER/NAME"
    );
    ensure!(
        is_valid(revision),
        "revision {revision:?} is not a commit hash"
    );
    ensure!(
        is_hex_digest(sha256, 64),
        "sha256 {sha256:?} is not 64 lowercase hexadecimal digits"
    );
    Ok(())
}

fn is_hex_digest(text: &str, digit_count: usize) -> bool {
    text.len() == digit_count
        && (text.bytes()).all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

/// Blocks while another process holds the lock. Closing the file releases it, also in a crash.
fn acquire_lock(
    path: &Path,
    repository: &str,
    progress: ProgressCallback,
) -> std::io::Result<File> {
    let file = File::options().create(true).append(true).open(path)?;
    match file.try_lock() {
        Ok(()) => {}
        Err(TryLockError::WouldBlock) => {
            progress(&format!(
                "waiting for another process that is downloading {repository}"
            ));
            file.lock()?;
        }
        Err(TryLockError::Error(error)) => return Err(error),
    }
    Ok(file)
}
