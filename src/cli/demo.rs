//! `postedit demo`: the editor on the cases of Wei et al.'s Figures 1 and 7. Nothing is stored.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, bail};
use flate2::read::GzDecoder;
use postedit_editor::{
    Action, App, BindableAction, EditorConfig, Keymap, ScratchMetadata, ScratchSegment,
};
use postedit_formats::Document;
use postedit_models::Bundle;
use postedit_qe::Sensitivity;
use postedit_session::edit_session::EditSession;
use postedit_text::{LanguagePair, Tokenization};
use postedit_tui::{EditorScreen, EditorServices, EventChannel};
use serde::Deserialize;

use super::app_directories::AppDirectories;
use super::model::ModelArgs;
use super::model_loader::ModelLoader;
use super::tui_setup::{
    UserConfig, build_worker_config, ensure_terminal, read_model_card, run_editor,
};
use crate::value_parsers::build_sensitivity_parser;

#[derive(clap::Args)]
pub struct Args {
    /// Show the paper's own four sentences, from this clone of github.com/sheffieldnlp/mlqe-pe
    #[arg(long, value_name = "DIR")]
    corpus: Option<PathBuf>,

    /// Which thresholds to use
    #[arg(long, value_parser = build_sensitivity_parser(), default_value_t = Sensitivity::Thorough)]
    sensitivity: Sensitivity,

    #[command(flatten)]
    model: ModelArgs,
}

#[derive(Deserialize)]
struct DemoFile {
    case: Vec<CaseConfig>,
}

#[derive(Deserialize)]
struct CaseConfig {
    title: String,
    pair: LanguagePair,
    source: String,
    target: String,
    note: String,
    corpus: Option<CorpusReference>,
}

/// Locates the paper's original sentence for a case.
#[derive(Deserialize)]
struct CorpusReference {
    /// 1-based line number in the dev split.
    line: usize,
    note: String,
}

pub fn run(args: &Args) -> Result<()> {
    let config = UserConfig::read(&AppDirectories::locate()?.config)?;
    let DemoFile { case: mut cases } = toml::from_str(include_str!("../../assets/demo.toml"))?;
    let mut tokenization = Tokenization::Raw;
    if let Some(corpus_directory) = &args.corpus {
        cases = cases
            .into_iter()
            .filter_map(|case| read_corpus_case(case, corpus_directory).transpose())
            .collect::<Result<_>>()?;
        tokenization = Tokenization::Whitespace;
    }
    let mut loader = args.model.create_loader();
    let card = read_model_card(&mut loader)?;
    ensure_terminal()?;

    let record = |case: &CaseConfig| {
        format!(
            "{}\n",
            serde_json::json!({"source": case.source, "target": case.target})
        )
    };
    let document = Document::from_bytes(
        "demo.jsonl",
        cases.iter().map(record).collect::<String>(),
        None,
    )?;
    let build_segment = |case: CaseConfig| ScratchSegment {
        note: substitute_key_labels(case.note, &config.keymap),
        title: case.title,
        pair: case.pair,
    };
    let scratch = ScratchMetadata {
        name: "postedit demo".into(),
        segments: cases.into_iter().map(build_segment).collect(),
    };
    let alternate_loader = build_alternate_loader(&loader);
    let alternate_card = alternate_loader.read_card().ok();
    let services = EditorServices {
        channel: EventChannel::default(),
        model: card
            .is_ok()
            .then(|| build_worker_config(&loader, tokenization)),
        secondary_model: alternate_card
            .is_some()
            .then(|| build_worker_config(&alternate_loader, tokenization)),
        file: Default::default(),
        project: None,
    };
    let setup = EditorConfig {
        session: EditSession::new(document.segments(), false),
        document,
        pair: None,
        tokenization,
        card,
        sensitivity: args.sensitivity,
        glossary: Default::default(),
        keymap: config.keymap,
        settings: config.settings,
        scratch: Some(scratch),
    };
    let mut app = App::new(setup, Instant::now());
    if let Some(card) = alternate_card {
        app.add_secondary_model(card, alternate_loader.describe_pending_download()?);
    }
    run_editor(EditorScreen::new(app, config.themes), services)
}

/// Replaces each `{action-name}` in `note` by the label of that action's key.
fn substitute_key_labels(note: String, keymap: &Keymap) -> String {
    Action::ALL.iter().fold(note, |note, &action| {
        note.replace(&format!("{{{}}}", action.name()), &keymap.key_label(action))
    })
}

/// Selects the paper's model, or the default if `primary_loader` already selects the paper's.
fn build_alternate_loader(primary_loader: &ModelLoader) -> ModelLoader {
    let name = match primary_loader.args.model.as_deref() {
        Some(Bundle::PAPER_NAME) => Bundle::EMBEDDED_NAME,
        _ => Bundle::PAPER_NAME,
    };
    let mut alternate_loader = primary_loader.clone();
    // The alternate model needs a different base model than `--base-model` provides.
    (
        alternate_loader.args.model,
        alternate_loader.args.runtime.base_model,
    ) = (Some(name.to_owned()), None);
    alternate_loader
}

/// `None` for a case that the paper did not take from the corpus.
fn read_corpus_case(case: CaseConfig, corpus_directory: &Path) -> Result<Option<CaseConfig>> {
    let Some(CorpusReference { line, note }) = case.corpus else {
        return Ok(None);
    };
    let archive = corpus_directory.join(format!("data/post-editing/dev/{}-dev.tar.gz", case.pair));
    let read = |name| {
        let describe_error = || {
            format!(
                "cannot read line {line} of {name} in {}; --corpus takes a clone of MLQE-PE",
                archive.display()
            )
        };
        read_line(&archive, name, line).with_context(describe_error)
    };
    Ok(Some(CaseConfig {
        source: read("dev.src")?,
        target: read("dev.mt")?,
        note,
        corpus: None,
        ..case
    }))
}

fn read_line(archive: &Path, name: &str, line_number: usize) -> Result<String> {
    for entry in tar::Archive::new(GzDecoder::new(File::open(archive)?)).entries()? {
        let entry = entry?;
        if entry.path()?.ends_with(name) {
            let line = BufReader::new(entry)
                .lines()
                .nth(line_number - 1)
                .context("the file is shorter")??;
            // The corpus separates some words by several spaces.
            return Ok(line.split_whitespace().collect::<Vec<_>>().join(" "));
        }
    }
    bail!("the archive has no such file")
}
