//! The bundles of `assets/`. They are embedded here so that changing one recompiles only the binary.

use anyhow::Result;
use postedit_models::{Bundle, ModelTask};

#[cfg(feature = "embedded-model")]
macro_rules! include_asset {
    ($directory:literal, $file:literal) => {{
        static BYTES: &[u8] = include_bytes!(concat!("../../assets/", $directory, "/", $file));
        BYTES
    }};
}

#[cfg(feature = "embedded-model")]
macro_rules! include_bundle {
    ($name:expr, $directory:literal, $vocabulary:expr) => {
        Bundle::from_static(
            $name,
            include_asset!($directory, "manifest.json"),
            include_asset!($directory, "weights.safetensors"),
            $vocabulary,
        )
    };
}

#[cfg(feature = "embedded-model")]
pub fn open_default_bundle(task: ModelTask) -> Result<Bundle> {
    match task {
        ModelTask::Tagging => include_bundle!(Bundle::EMBEDDED_NAME, "default", None),
        ModelTask::Infilling => {
            let vocabulary = include_asset!("wordings", "vocabulary.json");
            include_bundle!(Bundle::EMBEDDED_NAME, "wordings", Some(vocabulary))
        }
    }
}

#[cfg(feature = "embedded-model")]
pub fn open_paper_bundle() -> Result<Bundle> {
    let manifest = include_asset!("paper", "manifest.json");
    Bundle::from_static(Bundle::PAPER_NAME, manifest, &[], None)?.with_parts(vec![
        include_bundle!("tagger", "paper/tagger", None)?,
        include_bundle!("aligner", "paper/aligner", None)?,
        include_bundle!("gap-linker", "paper/gap-linker", None)?,
    ])
}

#[cfg(not(feature = "embedded-model"))]
pub fn open_default_bundle(task: ModelTask) -> Result<Bundle> {
    let option = match task {
        ModelTask::Tagging => "--model",
        ModelTask::Infilling => "--wording-model",
    };
    anyhow::bail!("this build has no model of its own for {task}: name one with {option}")
}
