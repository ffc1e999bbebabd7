//! The environment variables of `huggingface_hub` that affect a download.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;
use std::{env, fs};

const DEFAULT_ENDPOINT: &str = "https://huggingface.co";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) struct HubConfig {
    pub cache_directory: PathBuf,
    /// Has no trailing slash.
    pub endpoint: String,
    pub is_offline: bool,
    /// `HF_TOKEN`, which takes precedence over `token_path`.
    token: Option<String>,
    token_path: PathBuf,
    is_token_disabled: bool,
    /// Limits name resolution, connecting, and each read or write. A whole download has no limit.
    pub timeout: Duration,
    /// The delay before the first retry. It doubles with each consecutive failure.
    pub initial_backoff: Duration,
    pub proxy: Option<ureq::Proxy>,
}

impl HubConfig {
    pub fn from_env() -> Self {
        Self {
            proxy: ureq::Proxy::try_from_env(),
            ..Self::from_variables(
                |name| env::var_os(name),
                env::home_dir().unwrap_or_default(),
            )
        }
    }

    /// An empty variable counts as unset.
    pub fn from_variables(lookup: impl Fn(&str) -> Option<OsString>, home: PathBuf) -> Self {
        let get_value = |name| lookup(name).filter(|value| !value.is_empty());
        let get_text =
            |name| get_value(name).map(|value| value.to_string_lossy().trim().to_owned());
        let get_path = |name| {
            let path = PathBuf::from(get_value(name)?);
            Some(
                path.strip_prefix("~")
                    .map_or(path.clone(), |rest| home.join(rest)),
            )
        };
        let is_true = |name| {
            get_text(name)
                .is_some_and(|text| matches!(&*text.to_lowercase(), "1" | "on" | "yes" | "true"))
        };
        let hf_home = get_path("HF_HOME").unwrap_or_else(|| {
            let cache = get_path("XDG_CACHE_HOME").unwrap_or_else(|| home.join(".cache"));
            cache.join("huggingface")
        });
        let endpoint = get_text("HF_ENDPOINT").unwrap_or_else(|| DEFAULT_ENDPOINT.to_owned());
        Self {
            cache_directory: get_path("HF_HUB_CACHE")
                .or_else(|| get_path("HUGGINGFACE_HUB_CACHE"))
                .unwrap_or_else(|| hf_home.join("hub")),
            endpoint: endpoint.trim_end_matches('/').to_owned(),
            is_offline: is_true("HF_HUB_OFFLINE"),
            token: get_text("HF_TOKEN"),
            token_path: get_path("HF_TOKEN_PATH").unwrap_or_else(|| hf_home.join("token")),
            is_token_disabled: is_true("HF_HUB_DISABLE_IMPLICIT_TOKEN"),
            timeout: get_text("HF_HUB_DOWNLOAD_TIMEOUT")
                .and_then(|seconds| seconds.parse::<u32>().ok())
                .filter(|&seconds| seconds > 0)
                .map_or(DEFAULT_TIMEOUT, |seconds| {
                    Duration::from_secs(seconds.into())
                }),
            initial_backoff: Duration::from_millis(250),
            proxy: None,
        }
    }

    /// The access token, which only a private or gated repository needs.
    pub fn read_token(&self) -> Option<String> {
        if self.is_token_disabled {
            return None;
        }
        let token = (self.token.clone()).or_else(|| fs::read_to_string(&self.token_path).ok())?;
        Some(token.trim().to_owned()).filter(|token| !token.is_empty())
    }
}
