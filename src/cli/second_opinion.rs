//! `--second-opinion`: reads a second translation of the sources, as an input of the models.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use postedit_formats::{Document, DocumentInput, Segment, read_segment_lines};
use postedit_qe::SecondOpinion;
use postedit_text::{LanguagePair, Tokenization};

use super::UsageError;
use super::model::ModelArgs;
use super::model_loader::ModelLoader;

#[derive(Clone, Default, clap::Args)]
pub struct SecondOpinionArgs {
    /// Another translation of the same sources: a bilingual file, or a line for each segment. It
    /// gives wordings, and also the marks unless --model names another model
    #[arg(long = "second-opinion", value_name = "FILE")]
    opinion_file: Option<PathBuf>,
}

/// The job for which a second translation is read.
pub struct SecondOpinionContext<'a> {
    pub sources: Vec<&'a str>,
    pub languages: Option<&'a LanguagePair>,
    pub tokenization: Tokenization,
    /// Whether the command shows suggestions.
    pub shows_suggestions: bool,
}

impl<'a> SecondOpinionContext<'a> {
    pub fn from_segments(
        segments: &'a [Segment],
        languages: Option<&'a LanguagePair>,
        tokenization: Tokenization,
        shows_suggestions: bool,
    ) -> Self {
        let sources = segments.iter().map(|segment| &*segment.source);
        Self {
            sources: sources.collect(),
            languages,
            tokenization,
            shows_suggestions,
        }
    }
}

impl SecondOpinionArgs {
    pub fn is_given(&self) -> bool {
        self.opinion_file.is_some()
    }

    /// A loader of the models that `model` selects, with the second translation as their input.
    pub fn create_loader(
        &self,
        model: &ModelArgs,
        context: SecondOpinionContext,
    ) -> Result<ModelLoader> {
        let Some(path) = &self.opinion_file else {
            return Ok(model.create_loader());
        };
        let opinion = SecondOpinion::new(read_translations(path, &context)?, context.tokenization);
        ensure!(
            context
                .sources
                .iter()
                .any(|source| opinion.contains_source(source)),
            "{} translates none of these sources",
            path.display()
        );
        let loader = ModelLoader::new(model.clone(), Some(opinion));
        let message = "this --model reads no second opinion, and no wordings were asked for";
        ensure!(
            context.shows_suggestions || loader.open_bundle()?.requires_second_opinion(),
            UsageError(message.into())
        );
        Ok(loader)
    }
}

fn read_translations(path: &Path, context: &SecondOpinionContext) -> Result<Vec<(String, String)>> {
    if DocumentInput::is_bilingual(path) {
        let document = Document::open(&DocumentInput::File(path.to_owned()), context.languages)?;
        let segments = document.into_segments().into_iter();
        return Ok(segments
            .map(|segment| (segment.source, segment.target))
            .collect());
    }
    let sources = context.sources.iter().map(|&source| source.to_owned());
    Ok(sources
        .zip(read_segment_lines(path, context.sources.len())?)
        .collect())
}
