//! The annotator's dialogs: their choices and submit handlers.

use postedit_annotation::Contradiction;

use super::{AnnotatorEffect, AnnotatorState, Command};
use crate::form::DialogHost;
use crate::{Action, BindableAction, DialogSpec, DialogState, Key};

pub type AnnotatorDialog = DialogState<AnnotatorDialogKind>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AnnotatorDialogKind {
    Palette,
    Help,
    Details,
    GoTo,
    Comment,
    Contradictions,
    /// The contradictions, with the choice to export despite them.
    Export,
    Quit,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AnnotatorChoice {
    Command(Command),
    /// A segment index and a contradiction in that segment.
    Contradiction(usize, Contradiction),
    ExportAnyway,
    ExportAndQuit,
    QuitWithoutExport,
    KeepWorking,
}

impl DialogSpec for AnnotatorDialogKind {
    type Choice = AnnotatorChoice;

    fn field_labels(self) -> &'static [&'static str] {
        match self {
            Self::Palette => &["Command"],
            Self::GoTo => &["Number or id"],
            Self::Comment => &["Comment"],
            _ => &[],
        }
    }

    fn is_text_page(self) -> bool {
        matches!(self, Self::Help | Self::Details)
    }
}

impl AnnotatorState {
    pub(super) fn handle_dialog_key(&mut self, key: Key) {
        match (key.typed_char(), self.dialog_keymap.find_action(key)) {
            (Some(character), _) => self.type_in_dialog(&character.to_string()),
            (None, Some(action)) => self.run_dialog_action(action),
            (None, None) => {}
        }
    }

    /// Inserts `text` into the open dialog. Without one it is ignored, never run as commands.
    pub(super) fn handle_paste(&mut self, text: &str) {
        let line = text.trim().replace(char::is_control, " ");
        self.type_in_dialog(&line);
    }

    pub(super) fn run_dialog_action(&mut self, action: Action) {
        let kind = self.dialog.as_ref().map(|dialog| dialog.kind);
        let command = match action {
            Action::Save if kind == Some(AnnotatorDialogKind::Export) => {
                return self.select_choice(0);
            }
            Action::Save => Command::Export,
            Action::Quit => Command::Quit,
            Action::Redraw => Command::Redraw,
            _ => return self.update_dialog(|dialog| dialog.run_action(action)),
        };
        self.dialog = None;
        self.run_command(command, false);
    }
}

impl DialogHost for AnnotatorState {
    type Kind = AnnotatorDialogKind;

    fn dialog_mut(&mut self) -> &mut Option<AnnotatorDialog> {
        &mut self.dialog
    }

    fn fill_choices(&mut self, dialog: &mut AnnotatorDialog) {
        let contradictions = || {
            let found = self.collect_contradictions().into_iter();
            found.map(|(index, found)| AnnotatorChoice::Contradiction(index, found))
        };
        dialog.choices = match dialog.kind {
            AnnotatorDialogKind::Palette => Command::search_by_text(dialog.field_text(0))
                .into_iter()
                .map(AnnotatorChoice::Command)
                .collect(),
            AnnotatorDialogKind::Contradictions => contradictions().collect(),
            AnnotatorDialogKind::Export => [AnnotatorChoice::ExportAnyway]
                .into_iter()
                .chain(contradictions())
                .collect(),
            AnnotatorDialogKind::Quit => vec![
                AnnotatorChoice::ExportAndQuit,
                AnnotatorChoice::QuitWithoutExport,
                AnnotatorChoice::KeepWorking,
            ],
            _ => Vec::new(),
        };
        // Preselect the first contradiction, so that an accidental Enter does not export.
        dialog.row = usize::from(dialog.kind == AnnotatorDialogKind::Export);
    }

    fn submit_dialog(&mut self, dialog: AnnotatorDialog) {
        let text = dialog.field_text(0).trim();
        match (dialog.kind, dialog.choices.get(dialog.row)) {
            (_, Some(&AnnotatorChoice::Command(command))) => self.run_command(command, false),
            (_, Some(&AnnotatorChoice::Contradiction(index, found))) => {
                if let Err(position) = self.segment_indices.binary_search(&index) {
                    self.segment_indices.insert(position, index);
                }
                self.go_to_segment(index);
                self.cursor.move_to(found.position, false);
            }
            (_, Some(AnnotatorChoice::ExportAnyway)) => self.effects.push(AnnotatorEffect::Export),
            (_, Some(AnnotatorChoice::ExportAndQuit)) => self.request_export(true),
            (_, Some(AnnotatorChoice::QuitWithoutExport)) => {
                self.effects.push(AnnotatorEffect::Quit)
            }
            (AnnotatorDialogKind::GoTo, _) => self.go_to_number_or_id(text),
            (AnnotatorDialogKind::Comment, _) => {
                let is_applied = self.apply_change(|labels, _| labels.comment = text.to_owned());
                self.dialog = (!is_applied).then_some(dialog);
            }
            _ => {}
        }
    }
}
