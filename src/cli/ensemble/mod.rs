//! `postedit ensemble`: combines models, or any tools' files of predictions, into one model.

mod apply;
mod member;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::ArgGroup;
use postedit_annotation::wmt;
use postedit_eval::ensemble::{self, EnsembleFitConfig, EnsembleSegment, FittedEnsemble};
use postedit_eval::fingerprint;
use postedit_models::Bundle;
use postedit_qe::{BySensitivity, Calibration, Prediction, Sensitivity, SkipReason};
use postedit_text::{LanguagePair, escape_for_terminal};

use self::member::{Member, MemberSource};
use super::evaluation::EvaluationArgs;
use super::metric_args::EnsembleFitArgs;
use super::model::RuntimeArgs;
use crate::input::parse_language_pair;

#[derive(clap::Args)]
#[command(group = ArgGroup::new("task").required(true))]
pub struct Args {
    /// A model, a prefix of files such as PREFIX.probs, or MODEL=PREFIX for a model whose files exist
    #[arg(value_name = "MEMBER", num_args = 2.., required = true)]
    members: Vec<String>,

    /// Fit on these labels in the WMT layout, which no member was trained on
    #[arg(long, value_name = "PREFIX", group = "task")]
    gold: Option<PathBuf>,

    /// Fit nothing: combine the members' predictions for --text as this ensemble does
    #[arg(long, value_name = "NAME|DIR", group = "task", requires_all = ["text", "out"], conflicts_with_all = ["metric", "pooled", "limit"])]
    apply: Option<String>,

    /// With --apply, the segments: PREFIX.src and PREFIX.mt
    #[arg(long, value_name = "PREFIX", conflicts_with = "gold")]
    text: Option<PathBuf>,

    /// The folder for the new model; with --apply, the prefix of the new files
    #[arg(long, short, value_name = "DIR|PREFIX")]
    out: Option<PathBuf>,

    /// With --apply, replace the files at --out
    #[arg(long, conflicts_with = "gold")]
    force: bool,

    /// The languages, such as en-de [default: the name of the text's folder, if it is a pair]
    #[arg(long, value_name = "SRC-TGT", value_parser = parse_language_pair)]
    pair: Option<LanguagePair>,

    /// Fit on only the first N segments
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,

    #[command(flatten)]
    goal: EnsembleFitArgs,

    #[command(flatten)]
    evaluation: EvaluationArgs,

    #[command(flatten)]
    runtime: RuntimeArgs,
}

pub fn run(args: &Args) -> Result<()> {
    let members = args.members.iter().zip(1..);
    let members = members.map(|(text, number)| Member::resolve(text, number));
    let members: Vec<_> = members.collect::<Result<_>>()?;
    match (&args.gold, &args.apply, &args.text, &args.out) {
        (Some(gold), ..) => args.fit(members, gold),
        (_, Some(name), Some(text), Some(out)) => args.apply(name, &members, text, out),
        _ => unreachable!("clap requires one of the two"),
    }
}

impl Args {
    fn resolve_language_pair(&self, prefix: &Path) -> Option<LanguagePair> {
        self.pair.clone().or_else(|| wmt::infer_languages(prefix))
    }

    /// Returns predictions indexed `[segment][member]`.
    fn collect_predictions(
        &self,
        members: &[Member],
        split: &wmt::WmtSplit,
    ) -> Result<Vec<Vec<Prediction>>> {
        let segment_count =
            (split.pairs.len()).min(self.limit.map_or(usize::MAX, NonZeroUsize::get));
        let mut by_segment = vec![vec![Prediction::default(); members.len()]; segment_count];
        // Files come first, so that a bad one fails before any model runs.
        let mut order: Vec<_> = members.iter().enumerate().collect();
        order.sort_by_key(|(_, member)| matches!(member.source, MemberSource::Model(_)));
        for (index, member) in order {
            let predictions =
                member.predict(split, segment_count, &self.runtime, &self.evaluation.cache)?;
            for (segment, prediction) in by_segment.iter_mut().zip(predictions) {
                segment[index] = prediction;
            }
        }
        Ok(by_segment)
    }

    fn fit(&self, members: Vec<Member>, prefix: &Path) -> Result<()> {
        if let Some(out) = &self.out {
            let name = out.display();
            ensure!(
                !Bundle::exists(out),
                "{name} already holds a model: choose another --out, or delete it"
            );
        }
        let split = wmt::WmtSplit::open(prefix)?;
        let (gold, predictions) = (
            split.read_labels(prefix)?,
            self.collect_predictions(&members, &split)?,
        );
        let (mut report, segment_count) = (self.evaluation.create_report(), predictions.len());
        report.add_signature_field(
            "gold",
            fingerprint(&(&split.pairs[..segment_count], &gold[..segment_count])),
        );
        report.add_signature_field("predicted", fingerprint(&predictions));
        let config = EnsembleFitConfig::from(self.goal);
        report.add_signature_field("folds", config.folds.count());
        let rows = split.pairs.iter().zip(gold.into_iter().zip(predictions));
        let assessed = rows.filter(|(pair, _)| SkipReason::from_pair(pair).is_none());
        let segments: Vec<_> = assessed
            .map(|(_, (gold, members))| EnsembleSegment { gold, members })
            .collect();
        report.add_segment_counts(segment_count, segment_count - segments.len());
        let names: Vec<_> = members
            .iter()
            .map(|one| escape_for_terminal(&one.name).to_string())
            .collect();
        let fitted = ensemble::fit_ensemble(&mut report, &names, &segments, config)?;
        let calibration = build_calibration(&fitted, &members, self.resolve_language_pair(prefix));
        print_weights(&fitted, &calibration);
        if let Some(out) = &self.out {
            let models: Vec<_> = members
                .into_iter()
                .filter_map(|member| member.bundle)
                .collect();
            let hint = if models.len() == names.len() {
                "use it with --model"
            } else {
                "some members are only files, so use it with `postedit ensemble --apply`"
            };
            let mut bundle = Bundle::from_ensemble(fitted.weights, models)?;
            bundle.manifest.calibration = calibration;
            let scores = report
                .finite_values()
                .map(|(name, value)| (name.to_owned(), value));
            bundle.manifest.scores = scores.collect();
            bundle.save(out)?;
            eprintln!("Wrote the ensemble to {}: {hint}", out.display());
        }
        Ok(self.evaluation.format.print(&report)?)
    }
}

/// `thorough` thresholds are fitted. `focused` ones are the weighted mean of the members'.
fn build_calibration(
    fitted: &FittedEnsemble,
    members: &[Member],
    pair: Option<LanguagePair>,
) -> Calibration {
    let build_pair_thresholds = |pair: Option<&LanguagePair>| {
        let average_thresholds = |sensitivity| {
            let get_member_thresholds = |member: &Member| {
                let calibration = member.bundle.as_ref().map(|one| &one.manifest.calibration);
                calibration.map_or_else(Default::default, |by_segment| {
                    by_segment.thresholds(pair, sensitivity)
                })
            };
            fitted.weights.combine_thresholds(
                &members
                    .iter()
                    .map(get_member_thresholds)
                    .collect::<Vec<_>>(),
            )
        };
        BySensitivity {
            focused: average_thresholds(Sensitivity::Focused),
            thorough: fitted.thresholds(average_thresholds(Sensitivity::Thorough)),
        }
    };
    Calibration {
        pairs: (pair
            .iter()
            .map(|pair| (pair.clone(), build_pair_thresholds(Some(pair)))))
        .collect(),
        fallback: build_pair_thresholds(None),
    }
}

fn print_weights(
    FittedEnsemble {
        weights,
        ridge_penalty: ridge_constant,
        ..
    }: &FittedEnsemble,
    calibration: &Calibration,
) {
    let print_row = |[source, target, gaps]: [f32; 3], name: &str| {
        eprintln!("{source:6.3} {target:6.3} {gaps:6.3}  {name}")
    };
    eprintln!("source target   gaps");
    for (index, name) in weights.members.iter().enumerate() {
        print_row(
            weights
                .word_weights
                .as_slices()
                .map(|member_weights| member_weights[index]),
            name,
        );
    }
    let thresholds = calibration.fallback.thorough;
    print_row(
        [thresholds.source, thresholds.target, thresholds.gap],
        "threshold",
    );
    if let Some(constant) = ridge_constant {
        eprintln!("The ridge constant for sentences is {constant:.2}");
    }
}
