//! Commands that go to another segment, or sort the list.

use crate::scan::ScanGoal;
use crate::{App, SegmentFilter, SegmentList};

/// `name` is a 1-based segment number or a segment id. The number takes precedence.
pub fn go_to_number_or_id(app: &mut App, name: &str) {
    let segment_states = app.session.segments();
    let numbered = name
        .parse::<usize>()
        .ok()
        .filter(|number| (1..=segment_states.len()).contains(number));
    match numbered.map(|number| number - 1).or_else(|| {
        segment_states
            .iter()
            .position(|segment_state| segment_state.id == name)
    }) {
        Some(index) => app.go_to_segment(index),
        None => app.status_line.show_warning(format!(
            "There is no segment \"{name}\". The last is {}.",
            segment_states.len()
        )),
    }
}

pub fn go_to_next_unconfirmed(app: &mut App) {
    let next = app
        .segment_list
        .iter_after_focus()
        .find(|&index| app.matches_filter(SegmentFilter::Unconfirmed, index));
    match next {
        Some(index) => app.go_to_segment(index),
        None => app
            .status_line
            .show_info("No other segment in the list is unconfirmed."),
    }
}

pub fn go_to_next_with_issues(app: &mut App) {
    let following = app.segment_list.iter_after_focus();
    let unconfirmed =
        following.filter(|&index| app.matches_filter(SegmentFilter::Unconfirmed, index));
    app.start_scan(ScanGoal::NextWithIssues, unconfirmed.collect());
}

pub fn toggle_sort(app: &mut App) {
    let SegmentList {
        filter,
        is_sorted_by_effort,
        ..
    } = app.segment_list;
    app.rebuild_segment_list(
        filter,
        &app.segment_list.query.clone(),
        !is_sorted_by_effort,
    );
}
