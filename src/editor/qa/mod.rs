//! QA findings in the editor: running the checks, caching their results, and counting them.

mod view;

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::sync::Arc;

use postedit_checks::{
    CheckKind, Checker, Dictionaries, Finding, ProjectConfig, ProjectEntry, SharedTargetIndex,
};
use postedit_pipeline::create_checker;
use postedit_text::Tokenization;
pub use view::{QaItem, QaViewState};

use crate::form::DialogHost;
use crate::{Action, App, DialogKind, Effect, MessageLevel, format_count};

/// Number of uncached segments that are checked between two polls for input.
const CHECK_BATCH_SIZE: usize = 100;

#[derive(Default)]
pub struct QaState {
    /// The focused segment's findings, most severe first, except on the word that is being typed.
    pub findings: Vec<Finding>,
    /// The number of findings in the file, if it was counted since the last change.
    pub open_count: Option<usize>,
    pub view: QaViewState,
    /// Set until [`crate::Event::Dictionaries`] arrives.
    pub is_loading_dictionaries: bool,
    pub project_config: Arc<ProjectConfig>,
    dictionaries: Dictionaries,
    /// The results of the single-segment checks, by segment index.
    cache: Vec<OnceCell<Vec<Finding>>>,
    shared_targets: SharedTargetIndex,
    pending_count: Option<PendingCount>,
}

/// A count of the file's findings. Unlike a scan, it continues while the user edits.
#[derive(Clone, Copy)]
struct PendingCount {
    /// The segments before this index have been checked.
    next_index: usize,
    /// Whether the result is shown in the status line.
    is_announced: bool,
}

impl QaState {
    /// Discards all results. Every segment must then be passed to [`App::invalidate_findings`].
    pub(crate) fn reset(&mut self, segment_count: usize) {
        self.cache = vec![OnceCell::new(); segment_count];
        self.shared_targets = SharedTargetIndex::default();
        self.pending_count = None;
    }
}

impl App {
    /// The open findings of the segment at `index`, most severe first.
    pub fn run_checks(&self, index: usize) -> Vec<Finding> {
        let mut findings = self.check_segment(index).to_vec();
        findings.extend(self.check_across_segments(index));
        findings.sort_by_key(|finding| Reverse(finding.severity));
        findings
    }

    fn build_checker(&self, index: usize) -> Checker {
        let pair = self.language_pair(index).cloned();
        let disabled_checks = match self.suggestions.tokenization {
            // Tokenized text has a space before every punctuation mark.
            Tokenization::Whitespace => self
                .settings
                .disabled_checks
                .with(CheckKind::PunctuationSpacing),
            _ => self.settings.disabled_checks,
        };
        create_checker(pair, self.assistance.glossary.clone())
            .with_disabled(disabled_checks)
            .with_project(self.qa.project_config.clone())
            .with_dictionaries(self.qa.dictionaries.clone())
    }

    fn check_segment(&self, index: usize) -> &[Finding] {
        self.qa.cache[index].get_or_init(|| {
            let segment_state = &self.session.segments()[index];
            if segment_state.locked {
                return Vec::new();
            }
            self.build_checker(index)
                .check(&self.document.segments()[index], &segment_state.text)
        })
    }

    /// The number of leading `indices`, at most `max_count`, that can be checked in one batch.
    pub(crate) fn limit_check_batch(&self, indices: &[usize], max_count: usize) -> usize {
        let batch = &indices[..max_count.min(indices.len())];
        (0..batch.len())
            .filter(|&position| self.qa.cache[batch[position]].get().is_none())
            .nth(CHECK_BATCH_SIZE)
            .unwrap_or(batch.len())
    }

    /// These findings are not cached, because a change to any other segment may affect them.
    fn check_across_segments(&self, index: usize) -> impl Iterator<Item = Finding> {
        let segment_states = self.session.segments();
        let segment_state = &segment_states[index];
        let findings = [
            (self.assistance.repetitions).check(index, |other| &segment_states[other].text),
            self.qa.shared_targets.check(index),
        ];
        findings.into_iter().flatten().filter(move |finding| {
            !segment_state.locked
                && self.build_checker(index).is_finding_open(
                    finding,
                    &segment_state.source,
                    &segment_state.text,
                )
        })
    }

    /// Must be called after every change to the text at `index`.
    pub(crate) fn invalidate_findings(&mut self, index: usize) {
        self.qa.cache[index].take();
        self.qa.open_count = None;
        self.qa.shared_targets.update(
            index,
            &self.document.segments()[index],
            &self.session.segments()[index].text,
        );
    }

    pub(crate) fn refresh_findings(&mut self) {
        let (mut findings, cursor) = (self.run_checks(self.focus()), self.cursor());
        if self.selection_state.continues_undo_step {
            findings.retain(|finding| {
                let mut spans = finding.target.iter();
                !matches!(finding.kind, CheckKind::Spelling | CheckKind::DoubledWord)
                    || !spans.any(|span| span.start <= cursor && cursor <= span.end)
            });
        }
        self.qa.findings = findings;
    }

    /// The index in [`QaState::findings`] of the finding that the user navigated to.
    pub fn selected_finding_index(&self) -> Option<usize> {
        (self.selection_state.selected_finding).filter(|&index| index < self.qa.findings.len())
    }

    /// Selects a misspelled word, so that typing replaces it. Otherwise only moves the cursor.
    pub(crate) fn select_finding(&mut self, index: usize) {
        let Some(finding) = self.qa.findings.get(index).cloned() else {
            return;
        };
        match finding.target.first() {
            Some(&span) if finding.kind == CheckKind::Spelling => self.select_span(span),
            span => self.set_cursor(span.map_or(self.cursor(), |span| span.start), false),
        }
        // The move may have revealed a finding on the word that was being typed.
        self.refresh_findings();
        let mut findings = self.qa.findings.iter();
        self.selection_state.selected_finding = findings.position(|other| *other == finding);
    }

    pub(crate) fn handle_dictionaries(&mut self, dictionaries: Dictionaries) {
        self.qa.dictionaries = dictionaries;
        self.qa.is_loading_dictionaries = false;
        self.qa.cache.fill(OnceCell::new());
        (self.qa.open_count, self.selection_state.selected_finding) = (None, None);
        if self.is_dialog_open(DialogKind::QaView) {
            self.refresh_choices();
        }
    }

    /// Applies `entry` at once, and requests that it be appended to the project file.
    pub(crate) fn add_project_entry(&mut self, entry: ProjectEntry) {
        Arc::make_mut(&mut self.qa.project_config).add(entry.clone());
        // An entry can only remove findings, so an empty result stays valid.
        for cell in &mut self.qa.cache {
            if cell.get().is_some_and(|findings| !findings.is_empty()) {
                cell.take();
            }
        }
        self.qa.open_count = None;
        self.set_cursor(self.cursor(), false);
        self.effects.push(Effect::AppendProjectEntry(entry));
    }

    pub fn is_spelling_enabled(&self) -> bool {
        self.build_checker(self.focus())
            .is_enabled(CheckKind::Spelling)
    }

    /// Why the findings may omit misspelled words, unless the user disabled that check.
    pub fn spelling_caveat(&self) -> Option<String> {
        let warnings = self.qa.dictionaries.warnings();
        if !self.is_spelling_enabled() {
            None
        } else if self.qa.is_loading_dictionaries {
            Some("the dictionaries are loading".into())
        } else if self.language_pair(self.focus()).is_none() {
            Some("the target language is unknown: give --pair".into())
        } else {
            (!warnings.is_empty()).then(|| warnings.join("; "))
        }
    }

    /// Starts to compute [`QaState::open_count`] in the background.
    pub(crate) fn start_finding_count(&mut self, is_announced: bool) {
        // Typing has ended, so the last word is checked too.
        (
            self.clock.rescore_deadline,
            self.selection_state.continues_undo_step,
        ) = (None, false);
        self.qa.pending_count = Some(PendingCount {
            next_index: 0,
            is_announced,
        });
    }

    pub(crate) fn can_advance_finding_count(&self) -> bool {
        self.qa.pending_count.is_some()
            && !self.qa.is_loading_dictionaries
            && !self.clock.is_typing()
            && self.scan.is_none()
    }

    pub(crate) fn advance_finding_count(&mut self) {
        let Some(mut pending) =
            (self.qa.pending_count).filter(|_| self.can_advance_finding_count())
        else {
            return;
        };
        let segment_count = self.qa.cache.len();
        let mut uncached = (pending.next_index..segment_count)
            .filter(|&index| self.qa.cache[index].get().is_none());
        for index in uncached.by_ref().take(CHECK_BATCH_SIZE) {
            self.check_segment(index);
        }
        if let Some(next_index) = uncached.next() {
            pending.next_index = next_index;
            self.qa.pending_count = Some(pending);
            return;
        }
        let open_count = (0..segment_count)
            .map(|index| {
                self.check_segment(index).len() + self.check_across_segments(index).count()
            })
            .sum();
        (self.qa.pending_count, self.qa.open_count) = (None, Some(open_count));
        if pending.is_announced {
            self.announce_open_count(open_count);
        }
    }

    pub fn describe_open_finding_count(&self, open_count: usize) -> String {
        let count = format_count(open_count, "open QA finding");
        match open_count {
            0 => "No open QA findings.".into(),
            _ => format!("{count}: see {}.", self.keymap.key_label(Action::QaView)),
        }
    }

    /// Appends the count to the current notice, which is normally that of Save.
    fn announce_open_count(&mut self, open_count: usize) {
        let mut text = self.describe_open_finding_count(open_count);
        if self.spelling_caveat().is_some() {
            let key = self.keymap.key_label(Action::Details);
            text += &format!(" Spelling was not checked: see {key}.");
        }
        match &mut self.status_line.notice {
            Some(notice) => {
                notice.text += &format!(" {text}");
                if open_count > 0 && notice.level == MessageLevel::Success {
                    notice.level = MessageLevel::Warning;
                }
            }
            None => self.status_line.show_info(text),
        }
    }
}
