//! The options of metrics and of fitting, and their conversion to the library's types.

use postedit_eval::ensemble::EnsembleFitConfig;
use postedit_eval::{Bootstrap, Folds, TagMetric, TagObjective};

#[derive(Clone, Copy, clap::Args)]
pub struct BootstrapArgs {
    /// How often the segments are resampled for the 95% intervals; 0 gives none
    #[arg(long, value_name = "N", default_value_t = 1000)]
    resamples: usize,

    /// Seeds all that is drawn at random
    #[arg(long, default_value_t = 1)]
    pub seed: u64,
}

impl From<BootstrapArgs> for Bootstrap {
    fn from(BootstrapArgs { resamples, seed }: BootstrapArgs) -> Self {
        Self { resamples, seed }
    }
}

#[derive(Clone, Copy, clap::Args)]
pub struct FoldsArgs {
    /// The number of folds for cross-validation
    #[arg(long = "folds", value_name = "K", default_value_t = 10, value_parser = clap::value_parser!(u16).range(2..))]
    count: u16,
}

impl From<FoldsArgs> for Folds {
    fn from(args: FoldsArgs) -> Self {
        Self::new(args.count)
    }
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum MetricName {
    /// Matthews correlation
    #[default]
    Mcc,
    /// The F1 of BAD times the F1 of OK
    F1Mult,
}

#[derive(Clone, Copy, clap::Args)]
pub struct ObjectiveArgs {
    /// What the tags are fitted to
    #[arg(long, value_enum, default_value_t)]
    metric: MetricName,

    /// Score target words and gaps together, as WMT19 and WMT20 do
    #[arg(long)]
    pooled: bool,
}

impl From<ObjectiveArgs> for TagObjective {
    fn from(ObjectiveArgs { metric, pooled }: ObjectiveArgs) -> Self {
        let metric = match metric {
            MetricName::Mcc => TagMetric::Mcc,
            MetricName::F1Mult => TagMetric::F1Mult,
        };
        Self { metric, pooled }
    }
}

#[derive(Clone, Copy, clap::Args)]
pub struct EnsembleFitArgs {
    #[command(flatten)]
    objective: ObjectiveArgs,

    #[command(flatten)]
    folds: FoldsArgs,
}

impl From<EnsembleFitArgs> for EnsembleFitConfig {
    fn from(EnsembleFitArgs { objective, folds }: EnsembleFitArgs) -> Self {
        Self {
            objective: objective.into(),
            folds: folds.into(),
        }
    }
}
