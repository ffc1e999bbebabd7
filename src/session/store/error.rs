//! Store errors and their user-facing messages.

use std::io;
use std::path::{Path, PathBuf};

use rusqlite::ErrorCode;

use super::SCHEMA_VERSION;

#[derive(Clone, Debug, thiserror::Error)]
pub enum StoreError {
    #[error("{0} is open in another postedit: close that one first")]
    InUse(PathBuf),
    #[error(
        "{path} was written by a newer postedit (store version {found_version}; this one reads \
         {SCHEMA_VERSION}): upgrade postedit"
    )]
    NewerVersion { path: PathBuf, found_version: i64 },
    #[error(
        "the work in {path} is damaged ({cause}): move its folder away to start again from your \
         saved file"
    )]
    Corrupt { path: PathBuf, cause: String },
    #[error("cannot keep your work in {path}: {cause}")]
    Unusable { path: PathBuf, cause: String },
}

/// An error without a path. [`Self::with_path`] converts it to a [`StoreError`].
#[derive(Debug, thiserror::Error)]
pub(super) enum DatabaseError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Sql(#[from] rusqlite::Error),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error("it has been deleted; save your file")]
    Deleted,
    #[error("{0}")]
    Corrupt(&'static str),
    #[error("version {0}")]
    NewerVersion(i64),
}

impl DatabaseError {
    pub fn is_corruption(&self) -> bool {
        matches!(self, Self::Json(_) | Self::Corrupt(_))
            || matches!(
                self.sqlite_code(),
                Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)
            )
    }

    pub fn with_path(self, path: &Path) -> StoreError {
        let path = path.to_owned();
        let cause = match self.sqlite_code() {
            Some(ErrorCode::DiskFull) => "the disk is full".to_owned(),
            Some(ErrorCode::ReadOnly) => "it is read-only".to_owned(),
            Some(ErrorCode::SystemIoFailure) => {
                "the disk refused, and may be full or over its quota".to_owned()
            }
            _ => self.to_string(),
        };
        match self {
            Self::NewerVersion(found_version) => StoreError::NewerVersion {
                path,
                found_version,
            },
            _ if self.is_corruption() => StoreError::Corrupt { path, cause },
            _ => StoreError::Unusable { path, cause },
        }
    }

    fn sqlite_code(&self) -> Option<ErrorCode> {
        match self {
            Self::Sql(error) => error.sqlite_error_code(),
            _ => None,
        }
    }
}
