//! Checks each input file in turn, with one model and one reporter for all of them.

use std::path::{Path, PathBuf};

use anyhow::Result;
use postedit_datasets::documents::read_documents;
use postedit_formats::{Segment, SegmentStream};
use postedit_pipeline::analysis::{WordCountAnalysis, WordCountAnalyzer};
use postedit_pipeline::reporters::{FileTable, ReportHeader, Reporter, Summary};
use postedit_pipeline::{Scorer, SegmentChecker, SegmentPredictor, SuggestionService};
use postedit_resources::glossary::Glossary;
use postedit_text::{LanguagePair, Tokenization};

use super::documents::{DocumentExtent, concatenate_documents};
use super::{Args, CheckContext, Format};
use crate::chunk_reader::ChunkReader;
use crate::file_set::{FileSet, ReadFailures, print_warning};
use crate::input::InputArgs;
use crate::model_loader::ModelLoader;
use crate::second_opinion::SecondOpinionContext;

struct OpenFile {
    input: InputArgs,
    name: String,
    pairs: Vec<LanguagePair>,
    segments: SegmentStream,
    /// The document boundaries, for `--format documents`.
    extents: Vec<DocumentExtent>,
}

impl OpenFile {
    fn open(input: &InputArgs) -> Result<Self> {
        let name = input.resolve_input()?.name();
        let mut pairs = input.pair.iter().cloned().collect();
        let mut extents = vec![DocumentExtent::unbounded(&name)];
        let segments = if let Some(directory) = input.directory() {
            let segments;
            (segments, extents) = concatenate_documents(read_documents(directory)?);
            into_stream(segments)
        } else if let Some(stream) = input.stream_segments()? {
            stream
        } else {
            let document = input.open_document()?;
            pairs = document.language_pairs();
            into_stream(document.into_segments())
        };
        Ok(Self {
            input: input.clone(),
            name,
            pairs,
            segments,
            extents,
        })
    }
}

fn into_stream(segments: Vec<Segment>) -> SegmentStream {
    Box::new(segments.into_iter().map(Ok))
}

/// The state that the files of one run share.
struct Runner<'a, 'context> {
    args: &'a Args,
    context: CheckContext<'context>,
    predictor: Option<SegmentPredictor<'a>>,
    suggestion_service: Option<SuggestionService<'a>>,
    /// `Some` if the output has a table by file.
    analyzer: Option<WordCountAnalyzer<'a>>,
    reporter: Box<dyn Reporter>,
    is_multi_file: bool,
    summary: Summary,
    table: FileTable,
}

pub(super) fn check_files(
    args: &Args,
    files: &FileSet,
    context: CheckContext,
    failures: &mut ReadFailures,
) -> Result<Summary> {
    // A single file is opened first, since it supplies the header and the second opinion's sources.
    let mut single_file = (!files.is_multi_file)
        .then(|| OpenFile::open(&files.inputs[0]))
        .transpose()?;
    let loader = match &mut single_file {
        Some(file) if args.second_opinion.is_given() => load_second_opinion(args, file)?,
        _ => args.model.create_loader(),
    };
    let card = (!args.no_model)
        .then(|| (context.read_card)(&loader))
        .transpose()?;
    let (load_estimator, load_suggester) = (context.load_estimator, context.load_suggester);
    let predictor = card.map(|card| {
        let scorer = Scorer::new(card, || load_estimator(&loader));
        SegmentPredictor::new(scorer, args.sensitivity, args.threshold)
    });
    let (name, pair, extents) = match &mut single_file {
        Some(file) => (
            file.name.clone(),
            file.pairs.first().cloned(),
            std::mem::take(&mut file.extents),
        ),
        None => (
            find_common_directory(files)?,
            args.input.first.pair.clone(),
            Vec::new(),
        ),
    };
    let header = ReportHeader::new(name, pair, predictor.as_ref());
    let no_glossary = Glossary::default();
    let has_table = matches!(args.format, Format::Text | Format::Html)
        && (files.is_multi_file || !args.resources.memory.is_empty());
    let mut runner = Runner {
        args,
        reporter: args.create_reporter(header, context.has_color, extents, predictor.as_ref())?,
        context,
        suggestion_service: args.suggest.then(|| {
            SuggestionService::new(load_suggester, &no_glossary, None, Tokenization::Raw)
                .with_second_opinion(loader.second_opinion.as_deref())
        }),
        analyzer: has_table.then(|| WordCountAnalyzer::new(&args.resources.memory, print_warning)),
        is_multi_file: files.is_multi_file,
        summary: Summary::new(args.fail_above, args.fail_on, predictor.is_some()),
        table: FileTable(Vec::new()),
        predictor,
    };
    for input in &files.inputs {
        match single_file.take().map_or_else(|| OpenFile::open(input), Ok) {
            Ok(file) => runner.check_file(file, failures)?,
            Err(error) => runner.context.progress.suspend(|| failures.report(error))?,
        }
    }
    runner.finish()
}

fn load_second_opinion(args: &Args, file: &mut OpenFile) -> Result<ModelLoader> {
    let segments: Vec<Segment> = file.segments.by_ref().collect::<Result<_>>()?;
    let context = SecondOpinionContext::from_segments(
        &segments,
        file.pairs.first(),
        file.input.tokenization(),
        args.suggest,
    );
    let loader = args.second_opinion.create_loader(&args.model, context)?;
    file.segments = into_stream(segments);
    Ok(loader)
}

/// The longest directory that is a prefix of every file's name, or `.` if there is none.
fn find_common_directory(files: &FileSet) -> Result<String> {
    let paths = (files.inputs.iter()).map(|it| Ok(it.resolve_input()?.name().into()));
    let paths: Vec<PathBuf> = paths.collect::<Result<_>>()?;
    let mut ancestors = paths.iter().take(1).flat_map(|it| it.ancestors().skip(1));
    let common = ancestors
        .find(|directory| paths.iter().all(|path| path.starts_with(directory)))
        .filter(|directory| !directory.as_os_str().is_empty());
    Ok(common.unwrap_or(Path::new(".")).display().to_string())
}

impl Runner<'_, '_> {
    fn check_file(&mut self, file: OpenFile, failures: &mut ReadFailures) -> Result<()> {
        let (pair, tokenization) = (file.pairs.first(), file.input.tokenization());
        let (progress, factory) = (self.context.progress, &mut self.context.checker_factory);
        let glossary = factory.load_glossary(&self.args.resources, &file.pairs)?;
        let qa_checker = progress
            .suspend(|| factory.create_checker(&file.input, &file.pairs, glossary.clone()))?;
        if pair.is_none() && self.args.no_model {
            let message = "language and spelling are not checked without --pair";
            progress.suspend(|| print_warning(&format!("{}: {message}", file.name)));
        }
        if let Some(predictor) = &self.predictor {
            let calibration = &predictor.card().calibration;
            for caveat in file
                .pairs
                .iter()
                .filter_map(|pair| calibration.describe_caveat(Some(pair)))
            {
                progress.suspend(|| print_warning(&format!("{}: {caveat}", file.name)));
            }
        }
        let suggestion_service = (self.suggestion_service.as_ref())
            .map(|service| service.for_job(&glossary, pair.cloned(), tokenization));
        let mut checker = SegmentChecker::new(
            self.predictor.as_mut(),
            pair.cloned(),
            tokenization,
            qa_checker,
            suggestion_service,
        );
        let out = &mut *self.context.out;
        if self.is_multi_file {
            self.summary.start_file(&file.name);
            progress
                .suspend(|| self.reporter.start_file(&file.name, pair, out))
                .map_err(|error| self.summary.wrap_output_error(error))?;
        }
        let (mut file_summary, mut analysis) = (Summary::default(), WordCountAnalysis::default());
        let mut chunks = ChunkReader::new(file.segments, |it| it.source.len() + it.target.len());
        if self.args.suggest {
            chunks = chunks.with_small_chunks();
        }
        for chunk in chunks {
            let checked = match chunk {
                Ok(chunk) => checker.check(chunk)?,
                Err(error) => return progress.suspend(|| failures.report(error)),
            };
            progress.inc(checked.len() as u64);
            for checked in &checked {
                self.summary.add(checked);
                file_summary.add(checked);
                if let Some(analyzer) = &mut self.analyzer {
                    analysis += analyzer.analyze_next(&checked.segment, pair, tokenization);
                }
            }
            let write_chunk = || {
                (checked.iter()).try_for_each(|it| self.reporter.write_segment(it, out))?;
                anyhow::Ok(out.flush()?)
            };
            (progress.suspend(write_chunk))
                .map_err(|error| self.summary.wrap_output_error(error))?;
        }
        self.table.0.push(file_summary.to_row(file.name, analysis));
        Ok(())
    }

    fn finish(mut self) -> Result<Summary> {
        self.context.progress.finish_and_clear();
        let out = self.context.out;
        let write_totals = || {
            if self.analyzer.is_some() {
                self.reporter.write_table(&self.table, out)?;
            }
            self.reporter.finish(&self.summary, out)?;
            anyhow::Ok(out.flush()?)
        };
        write_totals().map_err(|error| self.summary.wrap_output_error(error))?;
        Ok(self.summary)
    }
}
