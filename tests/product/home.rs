//! Runs the real binary with a temporary home directory.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tempfile::TempDir;

pub struct TempHome(TempDir);

impl TempHome {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn data_directory(&self) -> PathBuf {
        self.path().join(if cfg!(target_os = "macos") {
            "Library/Application Support/postedit"
        } else {
            ".local/share/postedit"
        })
    }

    pub fn write_file(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        fs::write(&path, contents).unwrap();
        path
    }

    /// `arguments` is split at whitespace. `POSTEDIT_BINARY` names another build to run.
    pub fn command(&self, arguments: &str) -> Command {
        let binary = std::env::var_os("POSTEDIT_BINARY");
        let mut command = Command::new(binary.unwrap_or(env!("CARGO_BIN_EXE_postedit").into()));
        command
            .args(arguments.split_whitespace())
            .current_dir(self.path())
            .env("HOME", self.path());
        // An empty `DICPATH` hides the machine's Hunspell dictionaries.
        command.env("HF_HUB_OFFLINE", "1").env("DICPATH", "");
        for variable in [
            "XDG_CONFIG_HOME",
            "XDG_DATA_HOME",
            "XDG_CACHE_HOME",
            "HF_HOME",
            "HF_HUB_CACHE",
            "HUGGINGFACE_HUB_CACHE",
            "HF_TOKEN",
            "HF_ENDPOINT",
        ] {
            command.env_remove(variable);
        }
        command
    }

    /// Returns standard output.
    #[track_caller]
    pub fn run_expecting_success(&self, arguments: &str) -> String {
        String::from_utf8(self.run_expecting_status(arguments, 0).stdout).unwrap()
    }

    /// Returns standard error.
    #[track_caller]
    pub fn run_expecting_failure(&self, arguments: &str, expected_status: i32) -> String {
        String::from_utf8(self.run_expecting_status(arguments, expected_status).stderr).unwrap()
    }

    #[track_caller]
    fn run_expecting_status(&self, arguments: &str, expected_status: i32) -> Output {
        let output = self.command(arguments).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert_eq!(
            output.status.code(),
            Some(expected_status),
            "postedit {arguments}: {stderr}"
        );
        output
    }
}

/// A command for the binary in `home` that uses this machine's Hugging Face cache.
pub fn build_command_with_model(home: &TempHome, arguments: &str) -> Command {
    let mut command = home.command(arguments);
    command.env(
        "HF_HUB_CACHE",
        postedit_models::BaseModelLocation::find_hub_cache(),
    );
    command.env_remove("HF_HUB_OFFLINE");
    command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
    command
}
