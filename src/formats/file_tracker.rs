//! Follows an open document's files when they are renamed or moved.

use std::fs::File;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use super::DocumentInput;

/// Open descriptors of the files of an [`Input`]. The system knows their current paths.
pub struct FileTracker {
    source: Option<File>,
    target: Option<File>,
}

impl FileTracker {
    pub fn new(input: &DocumentInput) -> Self {
        // Opening a named pipe would block.
        let open = |path: &Path| path.is_file().then(|| File::open(path).ok())?;
        let (source, target) = match input {
            DocumentInput::File(path) => (None, open(path)),
            DocumentInput::Parallel { source, target } => (open(source), open(target)),
            DocumentInput::Stdin => (None, None),
        };
        Self { source, target }
    }

    /// `input` under the current paths of its files. `None` if the target file was deleted, moved
    /// to another file system or put in the trash.
    pub fn find_current_input(&self, input: &DocumentInput) -> Option<DocumentInput> {
        let target = find_current_path(self.target.as_ref()?)?;
        Some(match input {
            DocumentInput::Parallel { source, .. } => {
                let moved = self.source.as_ref().and_then(find_current_path);
                let source = moved.unwrap_or_else(|| source.clone());
                DocumentInput::Parallel { source, target }
            }
            _ => DocumentInput::File(target),
        })
    }
}

fn find_current_path(file: &File) -> Option<PathBuf> {
    let is_trash = |name: &str| name == "Trash" || name.starts_with(".Trash");
    read_descriptor_path(file).filter(|path| {
        path.is_file() && !path.iter().any(|name| name.to_str().is_some_and(is_trash))
    })
}

#[cfg(not(target_os = "macos"))]
fn read_descriptor_path(file: &File) -> Option<PathBuf> {
    std::fs::read_link(format!("/proc/self/fd/{}", file.as_raw_fd())).ok()
}

#[cfg(target_os = "macos")]
fn read_descriptor_path(file: &File) -> Option<PathBuf> {
    use std::os::unix::ffi::OsStringExt;

    let path = rustix::fs::getpath(file).ok()?;
    Some(std::ffi::OsString::from_vec(path.into_bytes()).into())
}
