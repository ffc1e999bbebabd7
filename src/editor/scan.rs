//! Scans over all segments, run in batches so that a large file never blocks the event loop.

use std::vec;

use super::{App, DialogKind, SegmentFilter, SegmentList};

/// Number of segments evaluated between two polls for input.
const SCAN_BATCH_SIZE: usize = 500;

pub(super) enum ScanGoal {
    /// Finds the next unconfirmed segment that has an edit or a QA finding.
    NextWithIssues,
    /// Builds a list. It contains the segments that have matched its filter so far.
    BuildList(SegmentList),
    /// Fills the open QA view.
    QaView,
}

/// No segment changes while a scan runs: any input cancels it, except in the modal QA view.
pub(super) struct IncrementalScan {
    goal: ScanGoal,
    remaining: vec::IntoIter<usize>,
    candidate_count: usize,
}

impl IncrementalScan {
    pub(super) fn is_canceled_by_input(&self) -> bool {
        !matches!(self.goal, ScanGoal::QaView)
    }

    fn progress(&self) -> (usize, usize) {
        (
            self.candidate_count - self.remaining.len(),
            self.candidate_count,
        )
    }
}

impl App {
    /// `(scanned_count, candidate_count)` of the running scan.
    pub fn scan_progress(&self) -> Option<(usize, usize)> {
        self.scan.as_ref().map(IncrementalScan::progress)
    }

    pub(super) fn start_scan(&mut self, goal: ScanGoal, candidates: Vec<usize>) {
        self.queue_scan(goal, candidates);
        self.advance_scan();
    }

    /// Like [`Self::start_scan`], but leaves the first batch to the next update.
    pub(super) fn queue_scan(&mut self, goal: ScanGoal, candidates: Vec<usize>) {
        self.scan = Some(IncrementalScan {
            goal,
            candidate_count: candidates.len(),
            remaining: candidates.into_iter(),
        });
    }

    pub(super) fn advance_scan(&mut self) {
        let Some(mut scan) = self.scan.take() else {
            return;
        };
        let remaining = scan.remaining.by_ref();
        let found_index = match &mut scan.goal {
            ScanGoal::NextWithIssues => remaining.take(SCAN_BATCH_SIZE).find(|&index| {
                self.matches_filter(SegmentFilter::HasEdits, index)
                    || self.matches_filter(SegmentFilter::Findings, index)
            }),
            ScanGoal::BuildList(list) => {
                let filter = list.filter;
                let batch = remaining.take(if filter.is_expensive() {
                    SCAN_BATCH_SIZE
                } else {
                    usize::MAX
                });
                let matching = batch.filter(|&index| self.matches_filter(filter, index));
                list.segments.extend(matching);
                None
            }
            ScanGoal::QaView => {
                if self.is_dialog_open(DialogKind::QaView) {
                    let batch_size = self.limit_check_batch(remaining.as_slice(), SCAN_BATCH_SIZE);
                    self.extend_qa_view(remaining.take(batch_size));
                    self.scan = (scan.remaining.len() > 0).then_some(scan);
                }
                return;
            }
        };
        self.status_line.notice = None;
        if found_index.is_none() && scan.remaining.len() > 0 {
            let (scanned_count, candidate_count) = scan.progress();
            self.status_line.show_info(format!(
                "Looked at {scanned_count} of {candidate_count}. Any key stops."
            ));
            self.scan = Some(scan);
        } else if let ScanGoal::BuildList(list) = scan.goal {
            self.show_segment_list(list);
        } else {
            self.go_to_segment_with_issues(found_index);
        }
    }
}
