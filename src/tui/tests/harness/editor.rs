//! Test harness: the editor on an in-memory screen, with a fake clock and a mock model.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crossterm::event::MouseEventKind;
use postedit_editor::{App, EditorConfig, Effect, Event, MemoryRequest};
use postedit_formats::Document;
use postedit_pipeline::{ModelStatus, ScoreRequest, ScoredPair, SuggestionRequest, WorkerResponse};
use postedit_qe::{Candidate, InfillRequest, ModelCard};
use postedit_resources::memory::TranslationMemory;
use postedit_session::edit_session::EditSession;
use postedit_text::inline::{TAG_CLOSE, TAG_OPEN};
use postedit_tui::TerminalInput;
use postedit_tui::{EditorScreen, Themes};
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};

use super::cells::{self, ScreenAssertions};
use super::mock_model;

pub const THREE_EDIT_SEGMENT: &str = "I like white cats and dogs. => Ich mag schwarze Katzen ja.";

pub struct TestEditor {
    pub screen: EditorScreen,
    pub buffer: Buffer,
    pub cursor: Option<Position>,
    pub memory: TranslationMemory,
    /// The latest score requests.
    pub score_requests: Vec<ScoreRequest>,
    pub suggestion_requests: Vec<SuggestionRequest>,
    /// The effects that the harness does not execute.
    pub effects: Vec<Effect>,
    now: Instant,
}

/// Each line is `source => target`.
pub fn create_document(lines: &[&str]) -> Document {
    let record = |line: &&str| {
        let (source, target) = line.split_once(" => ").unwrap();
        format!(
            "{}\n",
            serde_json::json!({"source": source, "target": target})
        )
    };
    Document::from_bytes(
        "job.jsonl",
        lines.iter().map(record).collect::<String>(),
        None,
    )
    .unwrap()
}

pub fn create_xliff(units: &str) -> Document {
    let file = format!(
        r#"<xliff version="1.2"><file original="app" datatype="plaintext" source-language="en" target-language="de"><body>{units}</body></file></xliff>"#
    );
    Document::from_bytes("job.xlf", file, None).unwrap()
}

/// An en-de configuration, with a model that is calibrated for that pair only.
pub fn create_config(document: Document) -> EditorConfig {
    let mut card = ModelCard {
        name: "toy".into(),
        ..ModelCard::default()
    };
    card.calibration
        .pairs
        .insert("en-de".parse().unwrap(), Default::default());
    EditorConfig {
        session: EditSession::from_document(&document),
        document,
        pair: "en-de".parse().ok(),
        tokenization: Default::default(),
        card: Ok(card),
        sensitivity: Default::default(),
        glossary: Default::default(),
        keymap: Default::default(),
        settings: Default::default(),
        scratch: None,
    }
}

impl TestEditor {
    /// An editor on `lines`, with every segment scored by the mock model.
    pub fn from_lines(lines: &[&str]) -> Self {
        Self::new_scored(create_config(create_document(lines)))
    }

    pub fn new_scored(config: EditorConfig) -> Self {
        let mut editor = Self::new_unscored(config);
        editor
            .send_event(Event::Model(WorkerResponse::EstimatorStatus(
                ModelStatus::Ready,
            )))
            .rescore();
        editor
    }

    pub fn new_unscored(config: EditorConfig) -> Self {
        let now = Instant::now();
        let mut editor = Self {
            screen: EditorScreen::new(App::new(config, now), Themes::default()),
            buffer: Buffer::empty(Rect::new(0, 0, 120, 32)),
            cursor: None,
            memory: TranslationMemory::default(),
            score_requests: Vec::new(),
            suggestion_requests: Vec::new(),
            effects: Vec::new(),
            now,
        };
        editor.advance_clock(0);
        editor
    }

    pub fn app(&self) -> &App {
        &self.screen.app
    }

    pub fn press_keys(&mut self, script: &str) -> &mut Self {
        for key in cells::parse_key_script(script) {
            let effects = self.screen.handle_event(Event::Key(key), self.now);
            self.execute_effects(effects);
        }
        self
    }

    pub fn send_input(&mut self, input: TerminalInput) -> &mut Self {
        let effects = self.screen.handle_input(input, self.now);
        self.execute_effects(effects)
    }

    #[track_caller]
    pub fn send_mouse(&mut self, kind: MouseEventKind, panel_title: &str, text: &str) -> &mut Self {
        self.send_input(cells::create_mouse_input(
            &self.buffer,
            kind,
            panel_title,
            text,
        ))
    }

    pub fn send_event(&mut self, event: Event) -> &mut Self {
        self.screen.app.handle(event, self.now);
        self.advance_clock(0)
    }

    pub fn advance_clock(&mut self, milliseconds: u64) -> &mut Self {
        self.now += Duration::from_millis(milliseconds);
        let effects = self.screen.app.update(self.now);
        self.execute_effects(effects)
    }

    pub fn send_analysis(&mut self, request: &ScoreRequest, analysis: ScoredPair) -> &mut Self {
        self.send_event(Event::Model(WorkerResponse::FinalScores(
            request.key,
            Arc::new(analysis),
        )))
    }

    /// Advances the clock past the rescoring delay, and serves every score request with `model`.
    pub fn rescore_with(
        &mut self,
        mut model: impl FnMut(&ScoreRequest) -> ScoredPair,
    ) -> &mut Self {
        self.advance_clock(1_000);
        while let Some(request) = self.score_requests.first().cloned() {
            self.send_analysis(&request, model(&request));
        }
        self
    }

    pub fn rescore(&mut self) -> &mut Self {
        self.rescore_with(mock_model::analyze_request)
    }

    /// Serves every suggestion request with `model`.
    pub fn serve_suggestions_with(
        &mut self,
        model: impl Fn(&InfillRequest) -> Vec<Candidate>,
    ) -> &mut Self {
        while let Some(request) = self.suggestion_requests.first().cloned() {
            self.send_event(Event::Model(WorkerResponse::Candidates(
                request.key,
                Ok(model(&request.infill_request)),
            )));
        }
        self
    }

    pub fn serve_suggestions(&mut self) -> &mut Self {
        self.serve_suggestions_with(mock_model::suggest_candidates)
    }

    pub fn resize(&mut self, width: u16, height: u16) -> &mut Self {
        self.buffer.resize(Rect::new(0, 0, width, height));
        self.advance_clock(0)
    }

    fn execute_effects(&mut self, effects: Vec<Effect>) -> &mut Self {
        let mut responses = Vec::new();
        for effect in effects {
            match effect {
                Effect::RequestScores(requests) => self.score_requests = requests,
                Effect::RequestSuggestions(requests) => self.suggestion_requests = requests,
                Effect::Memory(MemoryRequest::Add(entry, pair)) => {
                    self.memory.add_for_pair(entry, pair.as_ref())
                }
                Effect::Memory(MemoryRequest::Remove(segment)) => {
                    self.memory.remove_segment(segment)
                }
                Effect::Memory(MemoryRequest::Matches(source, pair)) => {
                    let matches = self.memory.find_matches(&source, pair.as_ref());
                    responses.push(Event::Matches(source, matches));
                }
                Effect::Memory(MemoryRequest::Concordance(phrase)) => {
                    responses.push(Event::Concordance(
                        phrase.clone(),
                        self.memory.search_concordance(&phrase),
                    ));
                }
                other => self.effects.push(other),
            }
        }
        responses
            .into_iter()
            .for_each(|response| self.screen.app.handle(response, self.now));
        self.buffer.reset();
        self.cursor = self.screen.draw(&mut self.buffer);
        self
    }

    /// Checks the focused target. `|` is the caret, `[...]` a selection, and `⟦...⟧` a tag.
    #[track_caller]
    pub fn assert_text(&mut self, expected: &str) -> &mut Self {
        let (mut text, selection) = (
            self.app().current_segment().text.clone(),
            self.app().selection(),
        );
        text.insert(selection.end, if selection.is_empty() { '|' } else { ']' });
        if !selection.is_empty() {
            text.insert(selection.start, '[');
        }
        assert_eq!(
            text.replace(TAG_OPEN, "⟦").replace(TAG_CLOSE, "⟧"),
            expected
        );
        self
    }

    #[track_caller]
    pub fn assert_targets(&mut self, expected: &[&str]) -> &mut Self {
        let targets: Vec<&str> = self
            .app()
            .session
            .segments()
            .iter()
            .map(|segment_state| &*segment_state.text)
            .collect();
        assert_eq!(targets, expected);
        self
    }

    /// Each edit is written as its operation and target words, or for an INS the next character.
    #[track_caller]
    pub fn assert_edits(&mut self, expected: &[&str]) -> &mut Self {
        let text = &self.app().current_segment().text;
        let edits = self
            .app()
            .projection
            .edits
            .iter()
            .map(|projected| match projected.edit.gap {
                Some(_) => format!(
                    "INS ^{}",
                    text[projected.start()..].chars().next().unwrap_or('$')
                ),
                None => format!(
                    "{} {}",
                    projected.edit.op,
                    projected
                        .target
                        .iter()
                        .map(|span| span.slice(text))
                        .collect::<Vec<_>>()
                        .join("+")
                ),
            });
        assert_eq!(edits.collect::<Vec<_>>(), expected);
        self
    }

    #[track_caller]
    pub fn assert_focused_segment(&mut self, number: usize) -> &mut Self {
        assert_eq!(self.app().focus() + 1, number);
        self
    }
}

impl ScreenAssertions for TestEditor {
    fn buffer(&self) -> &Buffer {
        &self.buffer
    }
}
