//! `postedit average`: interpolates the weights of two checkpoints with a common ancestor.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use postedit_models::{Bundle, ModelTask};

use super::model::find_bundle;
use super::value_parsers::parse_fraction;

#[derive(clap::Args)]
pub struct Args {
    /// A model
    #[arg(value_name = "NAME|DIR")]
    one: String,
    /// A model that was trained on from it, or from the same first stage
    #[arg(value_name = "NAME|DIR")]
    other: String,
    /// The second model's share of each weight
    #[arg(long, default_value_t = 0.5, value_parser = parse_fraction)]
    share: f32,
    /// Where the new bundle goes
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

pub fn run(args: &Args) -> Result<()> {
    let out = args.out.display();
    ensure!(
        !Bundle::exists(&args.out),
        "{out} already holds a model: choose another --out, or delete it"
    );
    Bundle::average(
        &find_bundle(&args.one, ModelTask::Tagging)?,
        &find_bundle(&args.other, ModelTask::Tagging)?,
        args.share,
    )?
    .save(&args.out)?;
    eprintln!("Averaged. Set its thresholds with: postedit calibrate --model {out} --data FOLDER");
    Ok(())
}
