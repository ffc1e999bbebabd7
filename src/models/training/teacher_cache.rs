//! A disk cache of the teacher's alignments, reused by resumed runs and later stages.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use postedit_qe::{Aligner, Link};
use postedit_text::SentencePair;
use sha2::{Digest, Sha256};

use super::recipe::TeacherConfig;
use crate::backend::ComputeContext;
use crate::bundle::write_file;
use crate::hub::{BaseModelLocation, ProgressCallback};
use crate::teacher::TeacherAligner;

/// Pairs in one file of the cache.
const PAIRS_PER_FILE: usize = 500;

pub struct CachedTeacher<'a> {
    pub recipe: Option<&'a TeacherConfig>,
    pub source: &'a BaseModelLocation,
    pub compute: &'a ComputeContext,
    pub directory: &'a Path,
    pub progress: ProgressCallback<'a>,
    /// Loaded at the first cache miss.
    pub teacher: Option<TeacherAligner>,
}

impl Aligner for CachedTeacher<'_> {
    fn align(&mut self, pairs: &[SentencePair]) -> Result<Vec<Vec<Link>>> {
        let mut links = Vec::new();
        for chunk in pairs.chunks(PAIRS_PER_FILE) {
            (self.progress)(&format!(
                "aligning: {} of {} pairs",
                links.len(),
                pairs.len()
            ));
            let file = self
                .directory
                .join(hex::encode(Sha256::digest(serde_json::to_vec(&(
                    self.recipe,
                    chunk,
                ))?)));
            let cached = fs::read(&file)
                .ok()
                .and_then(|bytes| serde_json::from_slice::<Vec<_>>(&bytes).ok());
            links.extend(match cached {
                Some(links) => links,
                None => {
                    let links = self.get_or_load_teacher()?.align(chunk)?;
                    write_file(&file, &serde_json::to_vec(&links)?)?;
                    links
                }
            });
        }
        Ok(links)
    }
}

impl CachedTeacher<'_> {
    fn get_or_load_teacher(&mut self) -> Result<&mut TeacherAligner> {
        let recipe =
            (self.recipe).context("the recipe asks for aligned rows, but has no [teacher]")?;
        let teacher = match self.teacher.take() {
            Some(teacher) => teacher,
            None => TeacherAligner::load(
                &recipe.base.fetch(self.source, self.progress)?,
                recipe.layer,
                self.compute,
            )?,
        };
        Ok(self.teacher.insert(teacher))
    }
}
