//! `postedit scale`: fits annotation thresholds and the document MQM regression to gold
//! annotations.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use postedit_datasets::documents::read_annotated_documents;
use postedit_eval::{self as eval, Folds, fingerprint};

use super::evaluation::EvaluationArgs;
use super::metric_args::FoldsArgs;
use super::model::ModelArgs;
use super::scale_file::write_mqm_scale;
use super::value_parsers::check_output_path;

#[derive(clap::Args)]
pub struct Args {
    /// Folders of annotated documents in WMT19's layout
    #[arg(value_name = "DIR", required = true)]
    documents: Vec<PathBuf>,

    /// Where the scale goes
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,

    /// Replace the file at --out
    #[arg(long, requires = "out")]
    force: bool,

    /// Use only the first N documents of each folder
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,

    #[command(flatten)]
    folds: FoldsArgs,

    #[command(flatten)]
    evaluation: EvaluationArgs,

    #[command(flatten)]
    model: ModelArgs,
}

pub fn run(args: &Args) -> Result<()> {
    (args.out.iter()).try_for_each(|out| check_output_path(out, args.force))?;
    let limit = args.limit.map_or(usize::MAX, NonZeroUsize::get);
    let folds = Folds::from(args.folds);
    let mut gold = Vec::new();
    for directory in &args.documents {
        gold.extend(read_annotated_documents(directory)?.into_iter().take(limit));
    }
    folds.check_item_count(gold.len(), "documents")?;
    let (mut report, mut model) = (
        args.evaluation.create_report(),
        args.evaluation
            .cache
            .load_scorer(&args.model.create_loader())?,
    );
    report.add_signature_field("gold", fingerprint(&gold));
    report.add_model_signature(model.card());
    report.add_signature_field("folds", folds.count());
    report.add_count("documents", gold.len());
    let scored_documents = eval::documents::score_documents(&mut report, &mut model, gold)?;
    let rater = eval::documents::fit_rater(&mut report, &scored_documents, folds)?;
    if let Some(out) = &args.out {
        write_mqm_scale(out, rater, model.card(), args.force)?;
        eprintln!("Wrote the scale to {}: use it with --scale", out.display());
    }
    Ok(args.evaluation.format.print(&report)?)
}
