//! `postedit suggest`: suggestions for given target spans. It stores no text.

mod request;
#[cfg(test)]
mod tests;

use std::io::{self, BufWriter, Write};

use anyhow::{Context, Result};
use postedit_formats::export::write_json_line;
use postedit_formats::{DocumentInput, LineReader};
use postedit_pipeline::suggestions::EditSpan;
use postedit_pipeline::{Scorer, SuggesterLoader, SuggestionRecord, SuggestionService};
use postedit_text::SentencePair;
use serde::Serialize;
use serde_json::{Map, Value};

use self::request::SpanRequest;
use super::UsageError;
use super::assist::GlossaryArgs;
use super::chunk_reader::ChunkReader;
use super::input::InputArgs;
use super::model::ModelArgs;
use super::status_line::StatusLine;

#[derive(clap::Args)]
#[command(
    mut_arg("file", |arg| arg.help("JSON Lines with source, target, start and end, or - for standard input")),
    mut_arg("source", |arg| arg.hide(true)),
    mut_arg("target", |arg| arg.hide(true))
)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    glossary: GlossaryArgs,
    #[command(flatten)]
    model: ModelArgs,
}

#[derive(Serialize)]
struct Response {
    #[serde(flatten)]
    fields: Map<String, Value>,
    suggestions: Vec<String>,
    #[serde(rename = "wordings")]
    suggestion_records: Vec<SuggestionRecord>,
}

/// Maps requested spans to words, with alignment links for those that are replaced.
struct SpanResolver<'a> {
    scorer: Scorer<'a>,
}

pub fn run(args: &Args) -> Result<()> {
    let loader = args.model.create_loader();
    let status = StatusLine::new();
    let progress = |message: &str| status.report(message);
    args.suggest(
        Scorer::new(loader.read_card()?, || loader.load_estimator(&progress)),
        &|| loader.load_suggester(&progress),
        &mut BufWriter::new(io::stdout().lock()),
    )
}

impl Args {
    fn suggest(
        &self,
        scorer: Scorer,
        load_suggester: SuggesterLoader,
        out: &mut impl Write,
    ) -> Result<()> {
        let requests = self.read_requests()?;
        let (languages, tokenization) = (self.input.pair.clone(), self.input.tokenization());
        let glossary = self.glossary.load(languages.as_ref())?;
        let suggestion_service =
            SuggestionService::new(load_suggester, &glossary, languages, tokenization);
        let mut resolver = SpanResolver { scorer };
        for chunk in ChunkReader::new(requests, |request| request.byte_count).with_small_chunks() {
            let chunk = chunk?;
            let tokenize = |request: &SpanRequest| {
                SentencePair::new(&request.source, &request.target, tokenization)
            };
            let edit_spans =
                resolver.resolve_spans(&chunk, chunk.iter().map(tokenize).collect())?;
            let records = suggestion_service.suggest(
                &edit_spans
                    .iter()
                    .map(|(pair, edit_span)| (pair, edit_span))
                    .collect::<Vec<_>>(),
            )?;
            for ((request, (_, edit_span)), records) in
                chunk.into_iter().zip(&edit_spans).zip(records)
            {
                write_json_line(&Response::new(request, edit_span, records), out)?;
            }
            out.flush()?;
        }
        Ok(())
    }

    fn read_requests(&self) -> Result<impl Iterator<Item = Result<SpanRequest>> + Send + use<>> {
        let lines = match self.input.resolve_input() {
            Ok(DocumentInput::Stdin) => {
                LineReader::from_stdin().with_encoding(self.input.encoding.as_ref())
            }
            Ok(DocumentInput::File(path))
                if !DocumentInput::is_bilingual(&path) || DocumentInput::is_json_lines(&path) =>
            {
                LineReader::open(&path)?.with_encoding(self.input.encoding.as_ref())
            }
            _ => {
                let message = "suggest reads JSON Lines with source, target, start and end, from a \
                    file or from -; `postedit check --suggest` reads the other formats";
                return Err(UsageError(message.into()).into());
            }
        };
        let name = lines.name().to_owned();
        let is_blank =
            |line: &Result<String>| line.as_deref().is_ok_and(|line| line.trim().is_empty());
        let records = lines.zip(1usize..).filter(move |(line, _)| !is_blank(line));
        Ok(records.map(move |(line, number)| {
            SpanRequest::parse(&line?).with_context(|| format!("{name}: line {number}"))
        }))
    }
}

impl SpanResolver<'_> {
    fn resolve_spans(
        &mut self,
        requests: &[SpanRequest],
        pairs: Vec<SentencePair>,
    ) -> Result<Vec<(SentencePair, EditSpan)>> {
        let resolve_without_links =
            |(request, pair): (&SpanRequest, _)| EditSpan::from_span(pair, &[], request.span);
        let mut edit_spans: Vec<_> = requests
            .iter()
            .zip(&pairs)
            .map(resolve_without_links)
            .collect();
        let replaces_words = |&index: &usize| !edit_spans[index].1.words.is_empty();
        let replacement_indices: Vec<usize> =
            (0..edit_spans.len()).filter(replaces_words).collect();
        let results = self
            .scorer
            .score(replacement_indices.iter().map(|&index| &pairs[index]))?;
        for (index, result) in replacement_indices.into_iter().zip(results) {
            let (pair, links) = (&pairs[index], result.unwrap_or_default().links);
            edit_spans[index] = EditSpan::from_span(pair, &links, requests[index].span);
        }
        Ok(edit_spans)
    }
}

impl Response {
    fn new(request: SpanRequest, edit_span: &EditSpan, records: Vec<SuggestionRecord>) -> Self {
        let fit_to_request = |record: SuggestionRecord| {
            Some((
                request.fit_suggestion(edit_span.span, &record.text)?,
                record,
            ))
        };
        let (suggestions, suggestion_records) =
            records.into_iter().filter_map(fit_to_request).unzip();
        let mut fields = request.fields;
        fields.retain(|name, _| name != "suggestions" && name != "wordings");
        Self {
            fields,
            suggestions,
            suggestion_records,
        }
    }
}
