//! `postedit doctor`: reports the runtime, the models, the dictionaries and the directories in use.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Result, ensure};
use postedit_checks::DictionaryCatalog;
use postedit_models::{Bundle, LIBTORCH_DIRECTORY, libtorch_version};
use postedit_qe::InfillRequest;
use postedit_text::{SentencePair, Tokenization};

use super::app_directories::AppDirectories;
use super::model::{ModelArgs, locate_models_directory};
use super::status_line::StatusLine;

#[derive(clap::Args)]
pub struct Args {
    /// Download the base model now if it is missing, to work offline later
    #[arg(long)]
    fetch: bool,
    #[command(flatten)]
    model: ModelArgs,
}

pub fn run(args: &Args) -> Result<()> {
    let mut problem_count = 0;
    let mut report = |name: &str, result: Result<String>| {
        problem_count += usize::from(result.is_err());
        let result = result.unwrap_or_else(|error| format!("PROBLEM: {error:#}"));
        writeln!(io::stdout(), "{name:<12} {result}")
    };
    report("postedit", Ok(env!("CARGO_PKG_VERSION").to_owned()))?;
    report(
        "libtorch",
        Ok(format!("{} in {LIBTORCH_DIRECTORY}", libtorch_version())),
    )?;
    match args.model.runtime.create_compute_context() {
        Ok(compute) => {
            report("device", Ok(compute.to_string()))?;
            report("number type", Ok(compute.dtype_name().to_owned()))?;
        }
        Err(error) => report("device", Err(error))?,
    }
    match args.model.create_loader().open_bundle() {
        Ok(bundle) => {
            report("model", Ok(describe_bundle(&bundle)))?;
            report("base model", check_base_model(&bundle, args))?;
        }
        Err(error) => report("model", Err(error))?,
    }
    report("wordings", check_suggestion_model(args))?;
    let AppDirectories {
        config,
        data,
        cache,
    } = AppDirectories::locate()?;
    let catalog = DictionaryCatalog::discover(&config);
    report("dictionaries", Ok(describe_dictionaries(&catalog)))?;
    for (name, directory) in [
        ("settings", config),
        ("work", data),
        ("models", locate_models_directory()?),
        ("cache", cache),
    ] {
        report(name, Ok(directory.display().to_string()))?;
    }
    ensure!(
        problem_count == 0,
        "the model cannot run: see PROBLEM above"
    );
    Ok(())
}

/// One line for each directory, and one on how to install more.
fn describe_dictionaries(catalog: &DictionaryCatalog) -> String {
    let paths: Vec<&Path> = catalog.paths().collect();
    let describe_directory = |paths: &[&Path]| {
        let names = paths.iter().filter_map(|path| path.file_stem()?.to_str());
        let directory = paths[0].parent().unwrap_or(paths[0]).display();
        format!("{} in {directory}", names.collect::<Vec<_>>().join(", "))
    };
    let directories = paths.chunk_by(|left, right| left.parent() == right.parent());
    let mut lines: Vec<String> = directories.map(describe_directory).collect();
    if lines.is_empty() {
        lines.push("none, so spelling is not checked".into());
    }
    lines.push(format!(
        "to add one, {}",
        catalog.format_installation_hint()
    ));
    lines.join(&format!("\n{:12} ", ""))
}

fn describe_bundle(bundle: &Bundle) -> String {
    let card = bundle.card();
    let pairs: Vec<String> = card
        .calibration
        .pairs
        .keys()
        .map(ToString::to_string)
        .collect();
    let pairs = if pairs.is_empty() {
        "no pair".to_owned()
    } else {
        pairs.join(", ")
    };
    format!(
        "{} ({}), calibrated for {pairs}",
        card.name, card.fingerprint
    )
}

/// Scores one segment, since files that exist may still fail to load.
fn check_base_model(bundle: &Bundle, args: &Args) -> Result<String> {
    let (bases, source) = (
        bundle.base_models(),
        args.model.runtime.build_base_model_location()?,
    );
    let name = bases
        .iter()
        .map(|base| base.repository.as_str())
        .collect::<Vec<_>>()
        .join(" and ");
    if !can_run(bundle, args)? {
        return Ok(format!(
            "{name}, not here yet: first use downloads it, and so does --fetch"
        ));
    }
    let status = StatusLine::new();
    let mut model = args
        .model
        .create_loader()
        .load_estimator(&|message| status.report(message))?;
    model.estimate(&[SentencePair::new("one", "eins", Tokenization::Whitespace)])?;
    if bases.is_empty() {
        return Ok("none needed; the model was checked and run".to_owned());
    }
    let directories = bases
        .iter()
        .map(|base| base.resolve_directory(&source).display().to_string());
    let directories = Vec::from_iter(directories).join(" and ");
    Ok(format!("{name}, checked and run, in {directories}"))
}

fn check_suggestion_model(args: &Args) -> Result<String> {
    let bundle = args.model.create_loader().open_suggestion_bundle()?;
    let card = bundle.card();
    let name = format!("{} ({})", card.name, card.fingerprint);
    if !can_run(&bundle, args)? {
        return Ok(name);
    }
    let request = InfillRequest {
        pair: SentencePair::new("one", "zwei", Tokenization::Whitespace),
        target_range: 0..1,
        source_words: Vec::new(),
    };
    let status = StatusLine::new();
    let model = args
        .model
        .create_loader()
        .load_suggester(&|message| status.report(message))?;
    model.suggest(&request, &|| true)?;
    Ok(format!("{name}, checked and run"))
}

/// Whether the base models of `bundle` are on disk, or `--fetch` allows downloading them.
fn can_run(bundle: &Bundle, args: &Args) -> Result<bool> {
    let source = args.model.runtime.build_base_model_location()?;
    let are_on_disk = bundle
        .base_models()
        .iter()
        .all(|base| base.is_on_disk(&source));
    Ok(args.fetch || source.directory.is_some() || are_on_disk)
}
