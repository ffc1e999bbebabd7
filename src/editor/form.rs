//! The dialog mechanism of the editor and the annotator: text fields, choices and their lifecycle.

use postedit_text::Span;
use postedit_text::inline::InlineParser;

use super::{Action, caret};

const PAGE_ROWS: isize = 10;

/// Describes the fields and the choice type of a kind of dialog.
pub trait DialogSpec: Copy {
    type Choice;

    fn field_labels(self) -> &'static [&'static str];

    /// Whether the dialog is read-only scrollable text, without choices.
    fn is_text_page(self) -> bool;

    /// Whether a click on a choice submits the dialog, instead of only selecting the choice.
    fn submits_on_click(self) -> bool {
        true
    }
}

#[derive(Clone, Debug)]
pub struct TextField {
    pub label: &'static str,
    pub text: String,
    pub cursor: usize,
}

#[derive(Clone, Debug)]
pub struct DialogState<T: DialogSpec> {
    pub kind: T,
    pub fields: Vec<TextField>,
    /// The index of the field that has the cursor.
    pub focused_field: usize,
    pub choices: Vec<T::Choice>,
    /// There are more choices than those listed.
    pub is_truncated: bool,
    /// The index of the current choice, or of a text page's top row.
    pub row: usize,
}

/// What the dialog's owner must do after an input.
pub(super) enum DialogOutcome {
    Nothing,
    /// The first field changed, so the choices must be recomputed.
    RefreshChoices,
    Submit,
    Close,
}

/// A state that shows at most one dialog. It supplies the choices and the submit handler.
pub(super) trait DialogHost {
    type Kind: DialogSpec;

    fn dialog_mut(&mut self) -> &mut Option<DialogState<Self::Kind>>;

    /// Computes the choices of `dialog`, when it opens and when its first field changes.
    fn fill_choices(&mut self, dialog: &mut DialogState<Self::Kind>);

    /// Acts on `dialog`, which is already closed.
    fn submit_dialog(&mut self, dialog: DialogState<Self::Kind>);

    /// Opens a dialog with `initial_text` in its first field.
    fn open_dialog(&mut self, kind: Self::Kind, initial_text: &str) {
        *self.dialog_mut() = Some(DialogState::new(kind, initial_text));
        self.refresh_choices();
    }

    fn refresh_choices(&mut self) {
        self.update_dialog(|_| DialogOutcome::RefreshChoices);
    }

    fn type_in_dialog(&mut self, typed: &str) {
        self.update_dialog(|dialog| dialog.insert_text(typed));
    }

    fn select_choice(&mut self, row: usize) {
        self.update_dialog(|dialog| {
            dialog.row = row;
            if dialog.kind.submits_on_click() {
                DialogOutcome::Submit
            } else {
                DialogOutcome::Nothing
            }
        });
    }

    /// Applies `update` to the open dialog, if any, and carries out its outcome.
    fn update_dialog(
        &mut self,
        update: impl FnOnce(&mut DialogState<Self::Kind>) -> DialogOutcome,
    ) {
        let Some(mut dialog) = self.dialog_mut().take() else {
            return;
        };
        match update(&mut dialog) {
            DialogOutcome::Nothing => {}
            DialogOutcome::RefreshChoices => self.fill_choices(&mut dialog),
            DialogOutcome::Submit => return self.submit_dialog(dialog),
            DialogOutcome::Close => return,
        }
        *self.dialog_mut() = Some(dialog);
    }
}

impl<T: DialogSpec> DialogState<T> {
    /// Creates a dialog with `initial_text` in its first field.
    pub(super) fn new(kind: T, initial_text: &str) -> Self {
        let field = |(index, &label): (usize, &&'static str)| {
            let text = if index == 0 { initial_text } else { "" };
            TextField {
                label,
                text: text.to_owned(),
                cursor: text.len(),
            }
        };
        Self {
            kind,
            fields: kind.field_labels().iter().enumerate().map(field).collect(),
            focused_field: 0,
            choices: Vec::new(),
            is_truncated: false,
            row: 0,
        }
    }

    pub fn field_text(&self, field: usize) -> &str {
        self.fields.get(field).map_or("", |field| &field.text)
    }

    pub fn current_choice(&self) -> Option<&T::Choice> {
        self.choices.get(self.row)
    }

    /// Clamps a text page's scroll offset to `max_row`, which only the renderer knows.
    pub fn clamp_scroll(&mut self, max_row: usize) {
        if self.kind.is_text_page() {
            self.row = self.row.min(max_row);
        }
    }

    fn insert_text(&mut self, typed: &str) -> DialogOutcome {
        self.change_field(|field| Span::empty_at(field.cursor), typed)
    }

    pub(super) fn run_action(&mut self, action: Action) -> DialogOutcome {
        use Action::*;
        let motion_target = |field: &TextField| {
            caret::find_motion_target(action, &InlineParser::default(), &field.text, field.cursor)
                .unwrap_or(field.cursor)
        };
        match action {
            Cancel | Copy => return DialogOutcome::Close,
            Help | Details if self.kind.is_text_page() => return DialogOutcome::Close,
            NextEdit | PreviousEdit if self.fields.len() == 2 => {
                self.focused_field = 1 - self.focused_field
            }
            Accept if self.focused_field + 1 < self.fields.len() => self.focused_field += 1,
            Accept => return DialogOutcome::Submit,
            Down | NextEdit => self.move_row(1),
            Up | PreviousEdit => self.move_row(-1),
            NextSegment => self.move_row(PAGE_ROWS),
            PreviousSegment => self.move_row(-PAGE_ROWS),
            DeleteBack | DeleteForward | DeleteWordBack | DeleteWordForward => {
                return self.change_field(
                    |field| caret::span_between(field.cursor, motion_target(field)),
                    "",
                );
            }
            _ => {
                if let Some(field) = self.fields.get_mut(self.focused_field) {
                    field.cursor = motion_target(field);
                }
            }
        }
        DialogOutcome::Nothing
    }

    fn change_field(
        &mut self,
        span: impl FnOnce(&TextField) -> Span,
        typed: &str,
    ) -> DialogOutcome {
        let Some(field) = self.fields.get_mut(self.focused_field) else {
            return DialogOutcome::Nothing;
        };
        let span = span(field);
        field.text.replace_range(span.range(), typed);
        field.cursor = span.start + typed.len();
        match self.focused_field {
            0 => DialogOutcome::RefreshChoices,
            _ => DialogOutcome::Nothing,
        }
    }

    fn move_row(&mut self, delta: isize) {
        self.row = self.row.saturating_add_signed(delta);
        if !self.kind.is_text_page() {
            self.row = self.row.min(self.choices.len().saturating_sub(1));
        }
    }
}
