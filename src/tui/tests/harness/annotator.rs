//! Test harness for the annotation screen, with an in-memory buffer, a fake clock and a mock model.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crossterm::event::MouseEventKind;
use postedit_annotation::{
    AlignmentEdge, Annotation, AnnotationItem, AnnotatorName, TokenPosition,
};
use postedit_editor::annotate::{AnnotatorConfig, AnnotatorEffect, AnnotatorEvent, AnnotatorState};
use postedit_editor::{ClickTarget, Settings};
use postedit_pipeline::{ScoreRequest, WorkerResponse};
use postedit_qe::ModelCard;
use postedit_session::annotation_session::{AnnotationSession, InitialLabels};
use postedit_text::{SentencePair, Tokenization};
use postedit_tui::Themes;
use postedit_tui::annotate::AnnotatorScreen;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::cells::{self, ScreenAssertions};
use super::mock_model;

pub const CATS: &str = "I like white cats and dogs. => Ich mag schwarze Katzen ja.";
pub const PLAN: &str = "We have approved the plan. => Wir haben den Plan genehmigt.";

/// The tags and links that the mock model predicts for [`CATS`].
pub const CATS_TAGS: &str = "white:REP and:INS dogs:INS schwarze:REP ^4:INS ja:DEL";
pub const CATS_LINKS: &str = "I=Ich like=mag white=schwarze cats=Katzen .=. and=^4 dogs=^4";

pub struct AnnotatorHarness {
    pub screen: AnnotatorScreen,
    pub buffer: Buffer,
    /// The most recent score requests.
    pub requests: Vec<ScoreRequest>,
    /// The effects that the harness does not execute.
    pub effects: Vec<AnnotatorEffect>,
    now: Instant,
}

/// Each line is `source => target`.
pub fn create_items(lines: &[&str]) -> Vec<AnnotationItem> {
    let create_item = |(line, segment_number): (&&str, usize)| {
        let (source, target) = line.split_once(" => ").unwrap();
        AnnotationItem {
            id: format!("s{segment_number}"),
            pair: SentencePair::new(source, target, Tokenization::Raw),
            languages: "en-de".parse().ok(),
            ..AnnotationItem::default()
        }
    };
    lines.iter().zip(1..).map(create_item).collect()
}

pub fn create_config(session: AnnotationSession) -> AnnotatorConfig {
    AnnotatorConfig {
        batch_name: "batch.jsonl".into(),
        output_name: "out.jsonl".into(),
        session,
        annotator: AnnotatorName("ann".into()),
        submissions: Vec::new(),
        card: Ok(ModelCard {
            name: "toy".into(),
            ..ModelCard::default()
        }),
        sensitivity: Default::default(),
        keymap: Default::default(),
        dialog_keymap: Default::default(),
    }
}

impl AnnotatorHarness {
    /// Starts with the mock model's labels on every segment.
    pub fn with_predictions(lines: &[&str]) -> Self {
        let mut harness = Self::new(
            create_config(AnnotationSession::new(create_items(lines))),
            "",
        );
        harness.respond_to_requests();
        harness
    }

    pub fn without_labels(lines: &[&str]) -> Self {
        let mut session = AnnotationSession::new(create_items(lines));
        session.apply_initial_labels(Some(InitialLabels::Blank), None);
        Self::new(create_config(session), "")
    }

    pub fn new(config: AnnotatorConfig, settings: &str) -> Self {
        let (now, settings) = (
            Instant::now(),
            Settings::default().merged(settings).unwrap(),
        );
        let mut harness = Self {
            screen: AnnotatorScreen::new(
                AnnotatorState::new(config, now),
                Themes::default(),
                settings,
            ),
            buffer: Buffer::empty(Rect::new(0, 0, 120, 32)),
            requests: Vec::new(),
            effects: Vec::new(),
            now,
        };
        harness.update_and_draw();
        harness
    }

    pub fn state(&self) -> &AnnotatorState {
        &self.screen.state
    }

    pub fn labels(&self, segment_number: usize) -> Option<&Annotation> {
        self.state().session.items()[segment_number - 1]
            .annotation
            .as_ref()
    }

    /// Responds to every pending request with the mock model.
    pub fn respond_to_requests(&mut self) -> &mut Self {
        while let Some(request) = self.requests.first() {
            self.send_event(AnnotatorEvent::Model(WorkerResponse::FinalScores(
                request.key,
                Arc::new(mock_model::analyze_request(request)),
            )));
        }
        self
    }

    pub fn press_keys(&mut self, script: &str) -> &mut Self {
        for key in cells::parse_key_script(script) {
            self.send_event(AnnotatorEvent::Key(key));
        }
        self
    }

    #[track_caller]
    pub fn send_mouse(&mut self, kind: MouseEventKind, anchor: &str, text: &str) -> &mut Self {
        let input = cells::create_mouse_input(&self.buffer, kind, anchor, text);
        let effects = self.screen.handle_input(input, self.now);
        self.execute_effects(effects)
    }

    pub fn send_event(&mut self, event: AnnotatorEvent) -> &mut Self {
        self.screen.state.handle(event, self.now);
        self.update_and_draw()
    }

    pub fn advance_clock(&mut self, seconds: u64) -> &mut Self {
        self.now += Duration::from_secs(seconds);
        self
    }

    pub fn resize(&mut self, width: u16, height: u16) -> &mut Self {
        self.buffer.resize(Rect::new(0, 0, width, height));
        self.update_and_draw()
    }

    fn update_and_draw(&mut self) -> &mut Self {
        let effects = self.screen.state.update();
        self.execute_effects(effects)
    }

    fn execute_effects(&mut self, effects: Vec<AnnotatorEffect>) -> &mut Self {
        for effect in effects {
            match effect {
                AnnotatorEffect::RequestScores(requests) => self.requests = requests,
                other => self.effects.push(other),
            }
        }
        self.buffer.reset();
        self.screen.draw(&mut self.buffer);
        self
    }

    /// Clicks each link, written as `white=schwarze`, and returns to the target's first word.
    pub fn click_links(&mut self, links: &str) -> &mut Self {
        for expected_link in links.split_whitespace() {
            let iter_positions = || self.state().segment_view.labels.positions();
            let mut edges = iter_positions().flat_map(|first| {
                iter_positions().filter_map(move |other| AlignmentEdge::between(first, other))
            });
            let edge = edges
                .find(|&edge| self.format_link(edge) == expected_link)
                .unwrap();
            self.send_event(AnnotatorEvent::Click(ClickTarget::AlignmentEdge(edge)));
        }
        self.press_keys("home")
    }

    fn format_link(&self, edge: AlignmentEdge) -> String {
        edge.ends().map(|end| self.format_position(end)).join("=")
    }

    /// A word, or a gap as `^2`.
    fn format_position(&self, position: TokenPosition) -> String {
        let pair = &self.state().current_item().pair;
        match position {
            TokenPosition::Source(word) => pair.source.word(word.0).into(),
            TokenPosition::Target(word) => pair.target.word(word.0).into(),
            TokenPosition::Gap(gap) => format!("^{}", gap.0),
        }
    }

    /// Asserts the focused segment's tags that are not OK: the source's, then the target's.
    #[track_caller]
    pub fn assert_tags(&mut self, expected: &str) -> &mut Self {
        let labels = &self.state().segment_view.labels;
        let format_tag = |position| {
            Some(format!(
                "{}:{}",
                self.format_position(position),
                labels.tag(position)?
            ))
        };
        let actual: Vec<String> = labels.positions().filter_map(format_tag).collect();
        assert_eq!(actual.join(" "), expected);
        self
    }

    #[track_caller]
    pub fn assert_links(&mut self, expected: &str) -> &mut Self {
        let format_link = |edge| self.format_link(edge);
        let actual: Vec<String> = self
            .state()
            .segment_view
            .labels
            .edges()
            .map(format_link)
            .collect();
        assert_eq!(actual.join(" "), expected);
        self
    }

    #[track_caller]
    pub fn assert_cursor_on(&mut self, expected: &str) -> &mut Self {
        assert_eq!(
            self.format_position(self.state().cursor.position()),
            expected
        );
        self
    }

    #[track_caller]
    pub fn assert_segment(&mut self, segment_number: usize) -> &mut Self {
        assert_eq!(self.state().focus() + 1, segment_number);
        self
    }
}

impl ScreenAssertions for AnnotatorHarness {
    fn buffer(&self) -> &Buffer {
        &self.buffer
    }
}
