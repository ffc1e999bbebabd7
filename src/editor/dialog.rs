//! The editor's dialogs: their choices and submit handlers.

use std::mem;

use postedit_resources::memory::ConcordanceHit;
use postedit_text::Span;

use super::form::DialogHost;
use super::{
    Action, App, BindableAction, ConfidentEdit, DialogSpec, DialogState, Effect, MemoryRequest,
    QaItem, SegmentFilter,
};
use crate::commands::{conflicts, file, findings, models, navigation, search};

/// Maximum number of rows listed. Replace still changes every matching segment.
const MAX_CHOICE_COUNT: usize = 200;

pub type Dialog = DialogState<DialogKind>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DialogKind {
    Palette,
    Help,
    Details,
    Threshold,
    GoTo,
    Flag,
    Find,
    Replace,
    Filter,
    Concordance,
    Conflict,
    ConfidentEdits,
    QaView,
    Spelling,
    Download,
    SaveAs,
    FilePicker,
    Quit,
}

impl DialogSpec for DialogKind {
    type Choice = DialogChoice;

    fn field_labels(self) -> &'static [&'static str] {
        match self {
            Self::Palette => &["Command"],
            Self::Threshold => &["Between 0 and 1"],
            Self::GoTo => &["Number or id"],
            Self::Flag => &["Comment"],
            Self::Find | Self::Concordance => &["Text"],
            Self::Replace => &["Replace", "With"],
            Self::Filter | Self::QaView => &["Containing"],
            Self::FilePicker => &["Name"],
            Self::SaveAs => &["Path"],
            Self::Help
            | Self::Details
            | Self::Conflict
            | Self::ConfidentEdits
            | Self::Spelling
            | Self::Download
            | Self::Quit => &[],
        }
    }

    fn is_text_page(self) -> bool {
        matches!(self, Self::Help | Self::Details)
    }

    fn submits_on_click(self) -> bool {
        !matches!(self, Self::Replace | Self::ConfidentEdits)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum DialogChoice {
    Action(Action),
    Filter(SegmentFilter),
    ConcordanceHit(ConcordanceHit),
    /// The index of a segment that Replace would change, and the spans of its matches.
    ReplacePreview(usize, Vec<Span>),
    ConfidentEdit(ConfidentEdit),
    QaItem(QaItem),
    /// A suggestion for the selected, misspelled word.
    Spelling(String),
    /// An index into the file list.
    File(usize),
    SetFlag,
    RemoveFlag,
    KeepTheirs,
    TakeMine,
    DeclineDownload,
    ApproveDownload,
    ResolveConflicts,
    SaveAndQuit,
    QuitWithoutSaving,
    KeepEditing,
}

impl DialogChoice {
    /// The confident edit in this row, if accepting the dialog applies it.
    pub fn as_applied_edit(&self) -> Option<&ConfidentEdit> {
        match self {
            Self::ConfidentEdit(edit) if edit.is_applied() => Some(edit),
            _ => None,
        }
    }
}

impl App {
    pub(super) fn is_dialog_open(&self, kind: DialogKind) -> bool {
        (self.dialog.as_ref()).is_some_and(|dialog| dialog.kind == kind)
    }

    pub(super) fn handle_concordance_hits(&mut self, phrase: &str, hits: Vec<ConcordanceHit>) {
        if let Some(dialog) = &mut self.dialog
            && dialog.kind == DialogKind::Concordance
            && dialog.field_text(0) == phrase
        {
            dialog.choices = hits.into_iter().map(DialogChoice::ConcordanceHit).collect();
            dialog.row = 0;
        }
    }

    pub(super) fn run_dialog_action(&mut self, action: Action) {
        use Action::*;
        let kind = self.dialog.as_ref().map(|dialog| dialog.kind);
        let is_text_page = kind.is_some_and(DialogKind::is_text_page);
        match action {
            Palette if !is_text_page => {}
            Palette | Save | SaveAs | Quit | Redraw => {
                self.dialog = None;
                self.run_action(action, false);
            }
            Alternatives if kind == Some(DialogKind::Replace) => {
                self.search.replaces_substrings = !self.search.replaces_substrings;
                self.refresh_choices();
            }
            QaView if kind == Some(DialogKind::QaView) => self.dialog = None,
            FixFinding | AddWord | IgnoreFinding if kind == Some(DialogKind::QaView) => {
                self.run_qa_view_action(action)
            }
            AddWord | IgnoreFinding if kind == Some(DialogKind::Spelling) => {
                self.dialog = None;
                self.run_action(action, false);
            }
            QaView if kind == Some(DialogKind::Quit) => self.open_qa_view(),
            OpenFile if kind == Some(DialogKind::Quit) => self.open_file_picker(),
            Paste => self.type_in_dialog(&self.clipboard.clone()),
            _ => self.update_dialog(|dialog| dialog.run_action(action)),
        }
    }
}

impl DialogHost for App {
    type Kind = DialogKind;

    fn dialog_mut(&mut self) -> &mut Option<Dialog> {
        &mut self.dialog
    }

    fn fill_choices(&mut self, dialog: &mut Dialog) {
        let query = dialog.field_text(0);
        dialog.choices = match dialog.kind {
            DialogKind::Palette => Action::search_by_text(query)
                .into_iter()
                .map(DialogChoice::Action)
                .collect(),
            DialogKind::Filter => SegmentFilter::CHOICES.map(DialogChoice::Filter).into(),
            DialogKind::Flag if self.current_segment().flag_comment.is_some() => {
                vec![DialogChoice::SetFlag, DialogChoice::RemoveFlag]
            }
            DialogKind::Conflict => vec![DialogChoice::KeepTheirs, DialogChoice::TakeMine],
            DialogKind::Download => {
                vec![DialogChoice::DeclineDownload, DialogChoice::ApproveDownload]
            }
            DialogKind::Quit => {
                let has_conflicts = !self.conflict_indices().is_empty();
                let mut choices = vec![
                    DialogChoice::SaveAndQuit,
                    DialogChoice::QuitWithoutSaving,
                    DialogChoice::KeepEditing,
                ];
                if has_conflicts {
                    choices.insert(0, DialogChoice::ResolveConflicts);
                }
                choices
            }
            DialogKind::Replace => {
                let previews = self.find_replace_matches(query).take(MAX_CHOICE_COUNT + 1);
                previews
                    .map(|(index, hits)| DialogChoice::ReplacePreview(index, hits))
                    .collect()
            }
            DialogKind::Concordance if !query.trim().is_empty() => {
                self.send_memory_request(MemoryRequest::Concordance(query.to_owned()));
                mem::take(&mut dialog.choices)
            }
            DialogKind::QaView => {
                self.start_qa_scan(query);
                Vec::new()
            }
            DialogKind::FilePicker => self.list_file_choices(query),
            _ => Vec::new(),
        };
        if dialog.kind != DialogKind::FilePicker {
            dialog.is_truncated = dialog.choices.len() > MAX_CHOICE_COUNT;
            dialog.choices.truncate(MAX_CHOICE_COUNT);
        }
        if !matches!(dialog.kind, DialogKind::Filter | DialogKind::Flag) {
            dialog.row = 0;
        }
    }

    fn submit_dialog(&mut self, dialog: Dialog) {
        let text = dialog.field_text(0);
        match (dialog.kind, dialog.current_choice()) {
            (_, Some(DialogChoice::Action(action))) => self.run_action(*action, false),
            (_, Some(DialogChoice::Filter(filter))) => {
                self.rebuild_segment_list(*filter, text, self.segment_list.is_sorted_by_effort)
            }
            (_, Some(DialogChoice::ConcordanceHit(hit))) => self.insert_words(&hit.entry.target),
            (_, Some(DialogChoice::QaItem(item))) => self.go_to_qa_item(item),
            (_, Some(DialogChoice::Spelling(spelling))) => findings::apply_spelling(self, spelling),
            // The suggestions are still pending.
            (DialogKind::Spelling, None) => self.dialog = Some(dialog),
            (_, Some(DialogChoice::File(index))) => self.request_file(*index),
            (_, Some(DialogChoice::RemoveFlag)) => self.session.set_flag(self.focus(), None),
            (_, Some(DialogChoice::KeepTheirs)) => conflicts::resolve_conflict(self, false),
            (_, Some(DialogChoice::TakeMine)) => conflicts::resolve_conflict(self, true),
            (_, Some(DialogChoice::ApproveDownload)) => models::approve_download(self),
            (_, Some(DialogChoice::ResolveConflicts)) => conflicts::open_conflict_dialog(self),
            (_, Some(DialogChoice::QuitWithoutSaving)) => self.effects.push(Effect::Quit),
            (_, Some(DialogChoice::SaveAndQuit)) => self.save_all_and_quit(),
            (DialogKind::Flag, _) => self
                .session
                .set_flag(self.focus(), Some(text.trim().to_owned())),
            (DialogKind::ConfidentEdits, _) => self.accept_confident_edits(&dialog.choices),
            (DialogKind::SaveAs, _) => file::submit_save_as(self, text),
            (DialogKind::GoTo, _) => navigation::go_to_number_or_id(self, text.trim()),
            (DialogKind::Replace, _) => search::replace_all(self, text, dialog.field_text(1)),
            (DialogKind::Find, _) => {
                if !text.is_empty() {
                    self.search.last_query = text.to_owned();
                }
                self.set_cursor(self.cursor(), false);
                search::find_next(self);
            }
            (DialogKind::Threshold, _) => match text.trim().replace(',', ".").parse::<f32>() {
                Ok(threshold) if 0.0 < threshold && threshold < 1.0 => {
                    self.set_threshold(Some(threshold))
                }
                _ => {
                    self.status_line
                        .show_warning("A threshold is a number between 0 and 1, such as 0.05.");
                    self.dialog = Some(dialog);
                }
            },
            _ => {}
        }
    }
}
