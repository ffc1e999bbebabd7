//! `postedit forget`: lists stored jobs, or deletes all their data.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::ArgGroup;
use postedit_formats::remove_stale_temporary_files;
use postedit_session::store::{FileStatus, Job, StoredJob};
use postedit_text::escape_for_terminal;

use super::app_directories::AppDirectories;
use super::assist::{find_stored_job, resolve_job_file};

#[derive(clap::Args)]
#[command(group = ArgGroup::new("jobs").required(true).multiple(true))]
pub struct Args {
    /// The jobs' files (of line-parallel text, the target). They need not exist, and are not touched
    #[arg(value_name = "FILE", group = "jobs", conflicts_with_all = ["project", "gone", "all"])]
    files: Vec<PathBuf>,

    /// The job with this id, as --list shows it where a path has had several jobs
    #[arg(long, value_name = "JOB", group = "jobs", conflicts_with_all = ["files", "project", "gone", "all"])]
    job: Option<PathBuf>,

    /// Every job of this project
    #[arg(long, value_name = "NAME", group = "jobs")]
    project: Option<String>,

    /// Every job whose file is gone, or replaced by another job's
    #[arg(long, group = "jobs")]
    gone: bool,

    /// Every job
    #[arg(long, group = "jobs", conflicts_with_all = ["project", "gone"])]
    all: bool,

    /// Only list the jobs; alone, it lists them all
    #[arg(long, group = "jobs")]
    list: bool,

    /// With --project, --gone or --all, also forget work that was never saved to its file
    #[arg(long)]
    force: bool,
}

pub fn run(args: Args) -> Result<()> {
    let jobs = args.select_jobs(&AppDirectories::locate()?.data)?;
    let mut name_counts: HashMap<&Path, usize> = HashMap::new();
    for selected in &jobs {
        *name_counts.entry(selected.job.name()).or_default() += 1;
    }
    if jobs.is_empty() {
        ensure!(
            args.list || args.project.is_none(),
            "no stored job is in that project: see --list"
        );
        eprintln!("postedit: no such job is stored");
    }
    let (mut failure_count, mut lines) = (0, String::new());
    for selected in &jobs {
        let description = describe_job(&selected.job, name_counts[selected.job.name()] > 1);
        let outcome = if args.list {
            Ok("")
        } else {
            args.delete_job(selected, &description).map(|()| "forgot ")
        };
        match outcome {
            Ok(verb) => lines += &format!("{verb}{description}\n"),
            Err(error) => {
                eprintln!("postedit: {}", escape_for_terminal(&error.to_string()));
                failure_count += 1;
            }
        }
    }
    // Printing comes last, so that a broken pipe cannot interrupt the deletions.
    let write_result = io::stdout().write_all(lines.as_bytes());
    ensure!(
        failure_count == 0,
        "{failure_count} of {} jobs could not be forgotten",
        jobs.len()
    );
    Ok(write_result?)
}

struct SelectedJob {
    job: StoredJob,
    /// The arguments denote this job and no other, so its unsaved work is forgotten too.
    is_named: bool,
}

impl Args {
    fn select_jobs(&self, data_directory: &Path) -> Result<Vec<SelectedJob>> {
        if let Some(name) = &self.job {
            let job = find_stored_job(data_directory, name)?;
            return Ok(vec![SelectedJob {
                job,
                is_named: true,
            }]);
        }
        if !self.files.is_empty() {
            let jobs = self
                .files
                .iter()
                .map(|file| find_jobs_for_file(data_directory, file));
            return Ok(jobs
                .collect::<Result<Vec<_>>>()?
                .into_iter()
                .flatten()
                .collect());
        }
        let mut jobs = StoredJob::list_all(data_directory)?;
        jobs.retain(|job| {
            let is_in_project = self
                .project
                .as_deref()
                .is_none_or(|name| job.projects().contains(name));
            is_in_project && (!self.gone || !job.has_file())
        });
        let is_named = false;
        Ok((jobs.into_iter().map(|job| SelectedJob { job, is_named })).collect())
    }

    fn delete_job(
        &self,
        SelectedJob { job, is_named }: &SelectedJob,
        description: &str,
    ) -> Result<()> {
        ensure!(
            (*is_named && (self.job.is_some() || !job.has_several_files()))
                || self.force
                || matches!(job.count_unsaved(), Ok(0)),
            "kept {description}: name it with --job {}, or add --force",
            job.short_id()
        );
        job.delete()?;
        remove_stale_temporary_files(job.name());
        Ok(())
    }
}

/// Returns the job that matches the contents of `file` or else those stored under its path.
fn find_jobs_for_file(data_directory: &Path, file: &Path) -> Result<Vec<SelectedJob>> {
    let file = resolve_job_file(file);
    let mut jobs = StoredJob::find_by_content(data_directory, &Job::new(&file)?)?;
    let mut is_named = true;
    if jobs.is_empty() {
        jobs = StoredJob::find_by_name(data_directory, &file)?;
        is_named = matches!(&jobs[..], [job] if job.read_file_status() != FileStatus::Replaced);
    }
    ensure!(
        !jobs.is_empty(),
        "nothing is stored for {}: see `postedit forget --list`",
        file.display()
    );
    Ok((jobs.into_iter().map(|job| SelectedJob { job, is_named })).collect())
}

/// The id is shown where the path does not identify the job.
fn describe_job(job: &StoredJob, has_shared_name: bool) -> String {
    let mut details: Vec<String> = job
        .projects()
        .iter()
        .map(|name| format!("project {name}"))
        .collect();
    let status = job.read_file_status();
    if has_shared_name || status == FileStatus::Replaced {
        details.insert(0, format!("job {}", job.short_id()));
    }
    match status {
        FileStatus::Present => {}
        FileStatus::Replaced => details.push("another file has its path".to_owned()),
        FileStatus::Gone => details.push("its file is gone".to_owned()),
    }
    match job.count_unsaved() {
        Ok(0) => {}
        Ok(1) => details.push("1 unsaved segment".to_owned()),
        Ok(count) => details.push(format!("{count} unsaved segments")),
        Err(error) => details.push(error.to_string()),
    }
    let mut line = job.name().display().to_string();
    if !details.is_empty() {
        line += &format!(" ({})", details.join(", "));
    }
    escape_for_terminal(&line).into_owned()
}
