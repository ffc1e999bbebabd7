//! The QA view: a dialog that lists every open finding and major edit in the file.

use postedit_qe::Severity;
use postedit_text::Span;

use crate::form::DialogHost;
use crate::scan::ScanGoal;
use crate::{Action, App, ConfidenceLevel, Dialog, DialogChoice, DialogKind, ProjectedEdit};

/// A row of the QA view. It is a copy, so that new scores cannot change a displayed row.
#[derive(Clone, Debug, PartialEq)]
pub struct QaItem {
    pub segment_index: usize,
    /// `None` for an edit from a model that predicts no severity.
    pub severity: Option<Severity>,
    /// The name of the QA check, or the edit's operation.
    pub label: String,
    pub message: String,
    /// The first affected span of the target.
    pub span: Option<Span>,
    /// The index among the segment's items, of which the findings come first.
    ordinal: usize,
    is_edit: bool,
}

#[derive(Default)]
pub struct QaViewState {
    /// The numbers of listed findings and edits.
    pub finding_count: usize,
    pub edit_count: usize,
    /// The number of segments that had no scores when the scan started.
    pub unscored_count: usize,
    /// The filter text with which the view reopens.
    query: String,
    /// `(segment_index, ordinal)` of the last item that the user went to.
    last_position: (usize, usize),
    /// The scan has not yet reached `last_position`, where the view reopens.
    is_resuming: bool,
}

impl QaItem {
    fn matches_query(&self, lowercase_query: &str) -> bool {
        lowercase_query.split_whitespace().all(|word| {
            let severity = self.severity.map(|severity| severity.to_string());
            [&self.label, &self.message]
                .into_iter()
                .chain(&severity)
                .any(|text| text.to_lowercase().contains(word))
        })
    }
}

/// Without a predicted severity, an edit of high confidence counts as major.
fn is_major_edit(projected: &ProjectedEdit) -> bool {
    match projected.edit.severity {
        Some(severity) => severity >= Severity::Major,
        None => projected.confidence == ConfidenceLevel::High,
    }
}

impl App {
    pub(crate) fn open_qa_view(&mut self) {
        self.open_dialog(DialogKind::QaView, &self.qa.view.query.clone());
    }

    /// Starts the scan that fills the view with the items that match `query`.
    pub(crate) fn start_qa_scan(&mut self, query: &str) {
        let (view, segment_count) = (&self.qa.view, self.session.segments().len());
        self.qa.view = QaViewState {
            unscored_count: segment_count - self.scoring.scored_count(),
            last_position: if query == view.query {
                view.last_position
            } else {
                (0, 0)
            },
            query: query.to_owned(),
            is_resuming: true,
            ..QaViewState::default()
        };
        self.queue_scan(ScanGoal::QaView, (0..segment_count).collect());
    }

    /// Appends the items of the segments at `indices` to the open view.
    pub(crate) fn extend_qa_view(&mut self, indices: impl Iterator<Item = usize>) {
        let query = self.qa.view.query.to_lowercase();
        let items: Vec<QaItem> = indices
            .flat_map(|index| self.collect_qa_items(index))
            .filter(|item| item.matches_query(&query))
            .collect();
        let (Some(dialog), view) = (&mut self.dialog, &mut self.qa.view) else {
            return;
        };
        view.is_resuming &= dialog.row == 0;
        for item in items {
            if view.is_resuming && (item.segment_index, item.ordinal) >= view.last_position {
                (dialog.row, view.is_resuming) = (dialog.choices.len(), false);
            }
            view.edit_count += usize::from(item.is_edit);
            view.finding_count += usize::from(!item.is_edit);
            dialog.choices.push(DialogChoice::QaItem(item));
        }
    }

    fn collect_qa_items(&self, segment_index: usize) -> Vec<QaItem> {
        let segment_state = &self.session.segments()[segment_index];
        if segment_state.locked {
            return Vec::new();
        }
        let findings = self.run_checks(segment_index).into_iter().enumerate();
        let mut items: Vec<QaItem> = findings
            .map(|(ordinal, finding)| QaItem {
                segment_index,
                severity: Some(finding.severity),
                label: finding.kind.to_string(),
                span: finding.target.first().copied(),
                message: finding.message,
                ordinal,
                is_edit: false,
            })
            .collect();
        let edits = self.decode_edits(segment_index);
        for projected in edits.into_iter().filter(is_major_edit) {
            let span = projected.target[0];
            let target = span.slice(&segment_state.text);
            let source = (projected.source.first()).map(|span| span.slice(&segment_state.source));
            items.push(QaItem {
                segment_index,
                severity: projected.edit.severity,
                label: format!("{} edit", projected.edit.op),
                message: match source {
                    Some(source) if target.is_empty() => format!("the target omits \"{source}\""),
                    Some(source) => format!("\"{target}\" for \"{source}\""),
                    None if target.is_empty() => "the target omits words".into(),
                    None => format!("\"{target}\""),
                },
                span: Some(span),
                ordinal: items.len(),
                is_edit: true,
            });
        }
        items
    }

    pub(crate) fn go_to_qa_item(&mut self, item: &QaItem) {
        self.qa.view.last_position = (item.segment_index, item.ordinal);
        self.go_to_segment(item.segment_index);
        if !item.is_edit {
            self.refresh_findings();
            return self.select_finding(item.ordinal);
        }
        let mut edits = self.decode_edits(item.segment_index).into_iter();
        if let Some(projected) = edits.find(|projected| Some(projected.target[0]) == item.span) {
            self.select_edit(projected);
        }
    }

    /// Runs `action` on the finding in the current row, and then reopens the view.
    pub(crate) fn run_qa_view_action(&mut self, action: Action) {
        // The current row is about to change.
        if self.qa.view.is_resuming && self.scan.is_some() {
            return;
        }
        let item = match self.dialog.as_ref().and_then(Dialog::current_choice) {
            Some(DialogChoice::QaItem(item)) if !item.is_edit => item.clone(),
            _ => return self.status_line.show_info("This row is not a QA finding."),
        };
        self.dialog = None;
        self.go_to_qa_item(&item);
        self.run_action(action, false);
        if self.dialog.is_none() {
            self.open_qa_view();
        }
    }
}
