//! Messages for the user: notes, caveats and details about the focused segment.

use postedit_pipeline::ModelStatus;

use super::{Action, App, MessageLevel, ScratchSegment, StatusMessage, describe_code};

impl App {
    /// Messages about the focused segment, in descending priority.
    pub fn collect_messages(&self) -> Vec<StatusMessage> {
        let (index, segment_state) = (self.focus(), self.current_segment());
        let mut messages = Vec::new();
        let mut add = |level, label: &str, text: String| {
            messages.push(StatusMessage::new(level, label, text))
        };
        if let Some(error) = &self.status_line.store_error {
            add(
                MessageLevel::Error,
                "Work is not being stored",
                error.clone(),
            );
        }
        if let Err(cause) = self.document.check_target(index, &segment_state.text) {
            add(MessageLevel::Error, "Cannot be saved", cause.to_string());
        }
        if let Some(conflict) = &segment_state.status.conflict {
            let key = self.keymap.key_label(Action::ResolveConflict);
            add(
                MessageLevel::Error,
                "Conflict",
                format!(
                    "the file changed here. {key} chooses. Yours was: {}",
                    conflict.user_text
                ),
            );
        }
        if let Some(ScratchSegment { title, note, .. }) = self.get_scratch_segment(index) {
            add(MessageLevel::Info, title, note.clone());
        }
        if let Some(flag) = &segment_state.flag_comment {
            add(MessageLevel::Warning, "Flag", flag.clone());
        }
        if let Some(context) = &segment_state.context {
            add(MessageLevel::Info, "Context", context.clone());
        }
        for note in &self.document.segments()[index].notes {
            add(MessageLevel::Info, "Note", note.clone());
        }
        messages
    }

    pub fn alignment_caveat(&self) -> Option<&'static str> {
        let lacks_links = self.decode_context(self.focus())?.scores.lacks_links;
        lacks_links.then(|| {
            if self.scoring.is_alignment_pending(self.focus()) {
                "finding links"
            } else {
                "model has no links"
            }
        })
    }

    /// Why the model's thresholds may not suit the focused segment.
    pub fn calibration_caveat(&self) -> Option<String> {
        self.scoring
            .card
            .calibration
            .describe_caveat(self.language_pair(self.focus()))
    }

    /// [`Self::collect_messages`], plus the full text of everything that panels may truncate.
    pub fn collect_details(&self) -> Vec<StatusMessage> {
        let segment_state = self.current_segment();
        let mut messages = self.collect_messages();
        let mut add =
            |level, label: &str, text: &str| messages.push(StatusMessage::new(level, label, text));
        for finding in &self.qa.findings {
            let text = format!(
                "{}, {}: {}",
                finding.severity, finding.kind, finding.message
            );
            add(MessageLevel::Warning, "QA check", &text);
        }
        if let Some(caveat) = self.spelling_caveat() {
            add(MessageLevel::Warning, "Spelling is not checked", &caveat);
        }
        add(MessageLevel::Info, "Segment id", &segment_state.id);
        add(MessageLevel::Info, "Source", &segment_state.source);
        add(MessageLevel::Info, "Original MT", &segment_state.original);
        for code in &self.file_segment().codes {
            if let Some(description) = describe_code(code) {
                add(MessageLevel::Info, &code.label, &description);
            }
        }
        for suggestion in &self.assistance.resource_suggestions {
            let lines = [
                &suggestion.target,
                &suggestion.source,
                &suggestion.description,
            ]
            .map(String::as_str);
            let lines: Vec<&str> = lines.into_iter().filter(|line| !line.is_empty()).collect();
            add(MessageLevel::Info, &suggestion.kind, &lines.join("\n"));
        }
        match &self.scoring.status {
            ModelStatus::Unavailable(reason) => add(MessageLevel::Warning, "No model", reason),
            _ => add(MessageLevel::Info, "Model", &self.scoring.card.name),
        }
        if let (ModelStatus::Unavailable(reason), ModelStatus::Ready) =
            (&self.suggestions.status, &self.scoring.status)
        {
            add(MessageLevel::Warning, "No wording model", reason);
        }
        for orphan in self.session.orphans() {
            add(
                MessageLevel::Warning,
                "No longer in the file",
                &format!("{}\n{}", orphan.source, orphan.text),
            );
        }
        messages
    }
}
