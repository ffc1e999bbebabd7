//! The file that `scale` writes and `--scale` reads: a document rater, and the model it was fitted to.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use postedit_formats::{WriteMode, read_text, write_atomically};
use postedit_qe::ModelCard;
use postedit_qe::mqm::{DocumentRater, MqmRegressions, SpanAnnotator};
use postedit_text::escape_for_terminal;
use serde::{Deserialize, Serialize};

const SCALE_FILE_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct ScaleFile {
    version: u32,
    model: String,
    fingerprint: String,
    annotator: SpanAnnotator,
    regressions: Option<MqmRegressions>,
}

pub fn write_mqm_scale(
    path: &Path,
    rater: DocumentRater,
    model: &ModelCard,
    overwrite: bool,
) -> Result<()> {
    let scale = ScaleFile {
        version: SCALE_FILE_VERSION,
        model: model.name.clone(),
        fingerprint: model.fingerprint.clone(),
        annotator: rater.annotator,
        regressions: rater.regressions,
    };
    let text = serde_json::to_string_pretty(&scale)? + "\n";
    Ok(write_atomically(
        path,
        text.as_bytes(),
        WriteMode::from_overwrite(overwrite),
    )?)
}

pub fn read_mqm_scale(path: &Path, model: &ModelCard) -> Result<DocumentRater> {
    let name = path.display();
    let scale = parse_scale(&read_text(path)?).with_context(|| format!("{name} is not a scale"))?;
    // Only a warning, since the fingerprint also changes with the program version.
    if scale.fingerprint != model.fingerprint {
        eprintln!(
            "postedit: {name} was fitted to {}@{:.8}, not to {}@{:.8}; fit it again with `postedit scale`",
            escape_for_terminal(&scale.model),
            escape_for_terminal(&scale.fingerprint).to_string(),
            escape_for_terminal(&model.name),
            model.fingerprint
        );
    }
    Ok(DocumentRater {
        annotator: scale.annotator,
        regressions: scale.regressions,
    })
}

fn parse_scale(text: &str) -> Result<ScaleFile> {
    let version = serde_json::from_str::<serde_json::Value>(text)?["version"].as_u64();
    ensure!(
        version <= Some(SCALE_FILE_VERSION.into()),
        "its version needs a newer postedit"
    );
    let scale: ScaleFile = serde_json::from_str(text)?;
    ensure!(
        scale
            .regressions
            .as_ref()
            .is_none_or(MqmRegressions::has_valid_dimensions),
        "a regression has the wrong number of weights"
    );
    Ok(scale)
}
