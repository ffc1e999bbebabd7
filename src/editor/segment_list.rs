//! Filtering and sorting of the segment list.

use postedit_formats::TranslationState;
use postedit_qe::Operation;

use super::App;
use super::scan::ScanGoal;
use super::search::build_search_pattern;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SegmentFilter {
    All,
    Unconfirmed,
    Untranslated,
    Confirmed,
    Edited,
    Flagged,
    HasEdits,
    HasOperation(Operation),
    Findings,
    Conflicts,
    Locked,
}

impl SegmentFilter {
    pub const CHOICES: [Self; 13] = [
        Self::All,
        Self::Unconfirmed,
        Self::Untranslated,
        Self::Confirmed,
        Self::Edited,
        Self::Flagged,
        Self::HasEdits,
        Self::HasOperation(Operation::Rep),
        Self::HasOperation(Operation::Ins),
        Self::HasOperation(Operation::Del),
        Self::Findings,
        Self::Conflicts,
        Self::Locked,
    ];

    /// Whether evaluating the filter requires decoding edits or running QA checks.
    pub(super) fn is_expensive(self) -> bool {
        matches!(
            self,
            Self::HasEdits | Self::HasOperation(_) | Self::Findings
        )
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::All => "all",
            Self::Unconfirmed => "unconfirmed",
            Self::Untranslated => "untranslated",
            Self::Confirmed => "confirmed",
            Self::Edited => "edited",
            Self::Flagged => "flagged",
            Self::HasEdits | Self::HasOperation(Operation::Bad) => "with any mark",
            Self::HasOperation(Operation::Rep) => "with a REP",
            Self::HasOperation(Operation::Ins) => "with an INS",
            Self::HasOperation(Operation::Del) => "with a DEL",
            Self::Findings => "failing a rule check",
            Self::Conflicts => "in conflict",
            Self::Locked => "locked",
        }
    }
}

/// A snapshot, rebuilt only on request, so that no row moves or disappears during editing.
#[derive(Clone, Debug)]
pub struct SegmentList {
    pub filter: SegmentFilter,
    /// The text that the segments must contain. May be empty.
    pub query: String,
    pub is_sorted_by_effort: bool,
    pub segments: Vec<usize>,
    /// The index of the focused segment in `segments`.
    pub position: usize,
}

impl SegmentList {
    pub(super) fn unfiltered(segment_count: usize) -> Self {
        let segments = (0..segment_count).collect();
        Self {
            filter: SegmentFilter::All,
            query: String::new(),
            is_sorted_by_effort: false,
            segments,
            position: 0,
        }
    }

    /// Sets `position` to `focus`, inserting it if undo or a search moved outside the filter.
    pub(super) fn sync_focus(&mut self, focus: usize) {
        if self.segments.get(self.position) == Some(&focus) {
            return;
        }
        self.position = self
            .segments
            .iter()
            .position(|&index| index == focus)
            .unwrap_or_else(|| {
                let position = if self.is_sorted_by_effort {
                    self.position
                } else {
                    self.segments.partition_point(|&index| index < focus)
                };
                self.segments.insert(position, focus);
                position
            });
    }

    /// The focus, the next `2 * radius` segments, and then the previous `radius` segments.
    pub(super) fn indices_near_focus(&self, radius: usize) -> Vec<usize> {
        let (before, following) = self.segments.split_at(self.position);
        following
            .iter()
            .take(2 * radius + 1)
            .chain(before.iter().rev().take(radius))
            .copied()
            .collect()
    }

    /// The other segments, starting after the focus and wrapping around.
    pub(super) fn iter_after_focus(&self) -> impl Iterator<Item = usize> {
        self.segments[self.position + 1..]
            .iter()
            .chain(&self.segments[..self.position])
            .copied()
    }
}

impl App {
    pub(super) fn matches_filter(&self, filter: SegmentFilter, index: usize) -> bool {
        let segment_state = &self.session.segments()[index];
        match filter {
            SegmentFilter::All => true,
            SegmentFilter::Unconfirmed => !segment_state.status.confirmed && !segment_state.locked,
            SegmentFilter::Untranslated => segment_state.state() == TranslationState::Untranslated,
            SegmentFilter::Confirmed => segment_state.status.confirmed,
            SegmentFilter::Edited => segment_state.is_edited(),
            SegmentFilter::Flagged => segment_state.flag_comment.is_some(),
            SegmentFilter::HasEdits => !self.decode_edits(index).is_empty(),
            SegmentFilter::HasOperation(op) => self
                .decode_edits(index)
                .iter()
                .any(|projected| projected.edit.op == op),
            SegmentFilter::Findings => !self.run_checks(index).is_empty(),
            SegmentFilter::Conflicts => segment_state.status.conflict.is_some(),
            SegmentFilter::Locked => segment_state.locked,
        }
    }

    pub(super) fn rebuild_segment_list(
        &mut self,
        filter: SegmentFilter,
        text: &str,
        is_sorted_by_effort: bool,
    ) {
        let (segment_states, pattern) = (self.session.segments(), build_search_pattern(text));
        let has_text = |index: usize| {
            pattern.as_ref().is_none_or(|pattern| {
                pattern.is_match(&segment_states[index].source)
                    || pattern.is_match(&segment_states[index].text)
            })
        };
        let candidates = (0..segment_states.len())
            .filter(|&index| has_text(index))
            .collect();
        let list = SegmentList {
            filter,
            query: text.to_owned(),
            is_sorted_by_effort,
            segments: Vec::new(),
            position: 0,
        };
        self.start_scan(ScanGoal::BuildList(list), candidates);
    }

    pub(super) fn show_segment_list(&mut self, mut list: SegmentList) {
        let (filter, is_sorted_by_effort) = (list.filter, list.is_sorted_by_effort);
        let segments = &mut list.segments;
        if is_sorted_by_effort {
            // Non-negative floats have the same order as their bits, and `None` goes last.
            segments.sort_by_cached_key(|&index| {
                std::cmp::Reverse(self.compute_expected_penalty(index).map(f32::to_bits))
            });
        }
        let Some(&first) = segments.first() else {
            return self.status_line.show_warning(format!(
                "No segment passes that filter.{}",
                self.format_unscored_suffix()
            ));
        };
        if is_sorted_by_effort || !segments.contains(&self.focus()) {
            self.go_to_segment(first);
        }
        if is_sorted_by_effort
            || matches!(
                filter,
                SegmentFilter::HasEdits | SegmentFilter::HasOperation(_)
            )
        {
            let order = if is_sorted_by_effort {
                ", hardest first"
            } else {
                ""
            };
            self.status_line.show_info(format!(
                "Listed {}{order}.{}",
                super::format_count(segments.len(), "segment"),
                self.format_unscored_suffix()
            ));
        }
        self.segment_list = list;
    }

    /// The expected MQM penalty of a segment's open edits. `None` if it has no scores.
    pub fn compute_expected_penalty(&self, index: usize) -> Option<f32> {
        self.scoring.get(index)?.analysis.scores.as_ref().ok()?;
        let edits = self.decode_edits(index).into_iter();
        Some(edits.fold(0.0, |sum, projected| {
            sum + projected.edit.expected_penalty()
        }))
    }

    pub(super) fn format_unscored_suffix(&self) -> String {
        match self.session.segments().len() - self.scoring.scored_count() {
            0 => String::new(),
            unscored => format!(" {unscored} not scored yet."),
        }
    }
}
