//! Status messages, and the status line of the editor and the annotator.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MessageLevel {
    Info,
    Success,
    Warning,
    Error,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StatusMessage {
    pub level: MessageLevel,
    /// Empty for a notice.
    pub label: String,
    pub text: String,
}

impl StatusMessage {
    pub fn new(level: MessageLevel, label: &str, text: impl Into<String>) -> Self {
        Self {
            level,
            label: label.to_owned(),
            text: text.into(),
        }
    }
}

/// Such as "1 segment" or "2 segments".
pub fn format_count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[derive(Default)]
pub struct StatusLine {
    /// Feedback on the last input, cleared by the next.
    pub notice: Option<StatusMessage>,
    /// Set while the session store fails to write.
    pub store_error: Option<String>,
}

impl StatusLine {
    pub fn show_info(&mut self, text: impl Into<String>) {
        self.notice = Some(StatusMessage::new(MessageLevel::Info, "", text));
    }

    pub(crate) fn show_success(&mut self, text: impl Into<String>) {
        self.notice = Some(StatusMessage::new(MessageLevel::Success, "", text));
    }

    pub(crate) fn show_warning(&mut self, text: impl Into<String>) {
        self.notice = Some(StatusMessage::new(MessageLevel::Warning, "", text));
    }

    pub(crate) fn show_error(&mut self, text: impl Into<String>) {
        self.notice = Some(StatusMessage::new(MessageLevel::Error, "", text));
    }
}
