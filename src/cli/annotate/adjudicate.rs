//! `postedit adjudicate`: resolves disagreements between label files, and writes the merged file.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use postedit_annotation::agreement::{LabelFile, join_by_id};
use postedit_annotation::label_file::{AnnotationLayer, LabelEntry};
use postedit_annotation::{Annotation, AnnotationItem, Dispute, Submission, merge_submissions};
use postedit_editor::format_count;
use postedit_session::annotation_session::AnnotationSession;
use postedit_session::store::Job;
use postedit_text::escape_for_terminal;

use super::export_file::ExportFile;
use super::launcher::{AnnotatorArgs, AnnotatorLauncher};
use crate::assist::resolve_job_file;
use crate::input::read_label_files;

#[derive(clap::Args)]
pub struct Args {
    /// Two or more label files: JSON Lines, or prefixes of the WMT layout
    #[arg(value_name = "FILE", num_args = 2.., required = true)]
    files: Vec<PathBuf>,

    #[command(flatten)]
    annotator_args: AnnotatorArgs,

    /// The merged file, as JSON Lines
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

pub fn run(args: &Args) -> Result<()> {
    let files = read_label_files(&args.files)?;
    files.iter().try_for_each(check_required_layers)?;
    let rows = join_by_id(&files)?;
    for row in &rows {
        let finished = row.iter().flatten().filter(|entry| entry.is_final());
        let finished: Vec<_> = finished.map(|entry| &entry.item).collect();
        let lacks_source = |item: &&AnnotationItem| item.pair.source.is_empty();
        ensure!(
            finished.iter().all(lacks_source) || !finished.iter().any(lacks_source),
            "segment {:?} has a source in some of the files only",
            finished[0].id
        );
    }
    let (items, submissions): (Vec<AnnotationItem>, Vec<Vec<Submission>>) = rows
        .iter()
        .filter_map(|row| merge_row(row, &args.files))
        .unzip();
    ensure!(!items.is_empty(), "the files have no segments");
    let mut session = AnnotationSession::for_adjudication(items, &submissions);

    if submissions
        .iter()
        .all(|segment_submissions| Dispute::find_all(segment_submissions).is_empty())
    {
        ExportFile::new(args.out.clone(), args.annotator_args.force)?.export(&mut session)?;
        let compared_count = format_count(
            submissions
                .iter()
                .filter(|segment_submissions| segment_submissions.len() > 1)
                .count(),
            "segment",
        );
        let (merged_count, out) = (
            format_count(submissions.len(), "segment"),
            args.out.display().to_string(),
        );
        eprintln!(
            "postedit: no disputes in the {compared_count} finished twice; wrote {merged_count} to {}",
            escape_for_terminal(&out)
        );
        return Ok(());
    }
    let (job, legacy_owner) = args.resolve_job_and_legacy_owner()?;
    // The owner key uses annotator names, which stay the same when the files move.
    let annotators = submissions
        .iter()
        .flatten()
        .filter_map(|it| it.annotation.annotator.as_ref());
    let annotators: BTreeSet<String> = annotators.map(ToString::to_string).collect();
    let owner = format!("{}\n{annotators:?}", args.annotator_args.annotator);
    let owners = [&*owner, &legacy_owner];
    AnnotatorLauncher::new(
        &args.annotator_args,
        &job,
        owners,
        args.out.clone(),
        session,
    )?
    .adjudicate(submissions)
}

impl Args {
    /// Returns the first file's job, which stores the session, and the session's owner key in a
    /// version 1 store.
    fn resolve_job_and_legacy_owner(&self) -> Result<(Job, String)> {
        let jobs = self
            .files
            .iter()
            .map(|file| Job::new(&resolve_job_file(file)));
        let jobs: Vec<Job> = jobs.collect::<Result<_, _>>()?;
        let files: Vec<_> = jobs
            .iter()
            .map(|job| job.file().display().to_string())
            .collect();
        let owner = format!("{}\n{}", self.annotator_args.annotator, files.join("\n"));
        Ok((jobs[0].clone(), owner))
    }
}

/// A missing label layer must not be interpreted as OK tags.
fn check_required_layers(file: &LabelFile) -> Result<()> {
    let required_layers = [
        AnnotationLayer::RefinedSource,
        AnnotationLayer::RefinedTarget,
        AnnotationLayer::Gaps,
    ];
    for entry in file.entries.iter().filter(|entry| entry.is_final()) {
        ensure!(
            required_layers.iter().all(|&layer| entry.has_layer(layer)),
            "{}, segment {:?}: adjudication needs refined tags for source words, target words and \
             gaps; `postedit annotate` can complete them",
            file.name,
            entry.item.id
        );
    }
    Ok(())
}

/// Returns one segment's merged labels and each annotator's finished annotation. If none is
/// finished, the item comes unchanged from the first file that modified it.
fn merge_row(
    row: &[Option<&LabelEntry>],
    paths: &[PathBuf],
) -> Option<(AnnotationItem, Vec<Submission>)> {
    let present = || {
        row.iter()
            .zip(paths)
            .filter_map(|(entry, path)| Some(((*entry)?, path)))
    };
    let finished = || present().filter(|(entry, _)| entry.is_final());
    let submissions: Vec<Submission> = finished()
        .filter_map(|(entry, path)| build_submission(entry, path))
        .collect();
    let first_modified = present().find(|(entry, _)| {
        entry
            .item
            .annotation
            .as_ref()
            .is_some_and(Annotation::is_touched)
    });
    let mut item = finished()
        .next()
        .or(first_modified)
        .or(present().next())?
        .0
        .item
        .clone();
    item.annotation = merge_submissions(&submissions).or(item.annotation);
    item.blind &= finished().all(|(entry, _)| entry.item.blind);
    Some((item, submissions))
}

fn build_submission(entry: &LabelEntry, path: &Path) -> Option<Submission> {
    let annotation = entry.item.annotation.clone()?;
    let name = match &annotation.annotator {
        Some(annotator) => annotator.to_string(),
        None => path.file_stem().unwrap_or_default().display().to_string(),
    };
    Some(Submission {
        annotator_name: name,
        annotation,
    })
}
