//! Converts the annotator's focused segment to the view model that the shared panels draw.

use postedit_annotation::{AnnotationStatus, TokenPosition};
use postedit_editor::TextSide;
use postedit_editor::annotate::AnnotatorState;
use postedit_text::Span;

use crate::panels::view_model::{PaneState, SegmentViewModel};
use crate::theme::StyleRole;

pub fn create_view_model(state: &AnnotatorState) -> SegmentViewModel<'_> {
    let (segment_view, cursor_position) = (&state.segment_view, state.cursor.position());
    // While a link is pending, its first endpoint is selected too, and its links are highlighted.
    let pending_endpoints = state
        .pending_link
        .iter()
        .flat_map(|linking| &linking.anchors)
        .copied();
    let linked: Vec<TokenPosition> = segment_view
        .labels
        .linked_positions(pending_endpoints.clone().next().unwrap_or(cursor_position))
        .collect();
    let selected: Vec<TokenPosition> = pending_endpoints.chain(state.selection()).collect();
    let disputed = state
        .current_dispute()
        .into_iter()
        .flat_map(|dispute| &dispute.positions);
    let disputed: Vec<TokenPosition> = disputed.copied().collect();

    let create_pane = |side, text| {
        let collect_spans = |positions: &[TokenPosition]| {
            let on_side = positions
                .iter()
                .filter(|&&position| TextSide::from_position(position) == side);
            let mut spans: Vec<Span> = on_side
                .map(|&position| segment_view.span_of(position))
                .collect();
            spans.sort();
            spans
        };
        let visible_spans = [&[cursor_position][..], &selected, &linked]
            .map(collect_spans)
            .concat();
        // A selected edit keeps its highlight instead of taking the selection style.
        let is_edit_selected = state.is_edit_selected()
            && !state.is_adjudicating()
            && segment_view.edit_index_at(cursor_position).is_some();
        PaneState {
            text,
            cursor: visible_spans
                .first()
                .map_or_else(|| find_scroll_anchor(state, side), |span| span.start),
            selected: if is_edit_selected {
                Vec::new()
            } else {
                collect_spans(&selected)
            },
            linked: collect_spans(&linked),
            flagged: collect_spans(&disputed),
            status_labels: if side == TextSide::Target {
                collect_status_labels(state)
            } else {
                Vec::new()
            },
        }
    };
    SegmentViewModel {
        segment_number: state.focus() + 1,
        segment: None,
        source: create_pane(TextSide::Source, segment_view.pair.source.text()),
        target: create_pane(TextSide::Target, segment_view.pair.target.text()),
        projected_edits: &segment_view.projection,
        focused_edit: segment_view.edit_index_at(cursor_position),
        shows_edits: true,
        preview: None,
        is_editable: false,
    }
}

/// The byte offset to keep visible on the `side` without the cursor, if no link leads there.
fn find_scroll_anchor(state: &AnnotatorState, side: TextSide) -> usize {
    let nearest = state.find_counterpart(state.cursor.position());
    let nearest = nearest.filter(|&position| TextSide::from_position(position) == side);
    nearest.map_or(0, |position| state.segment_view.span_of(position).start)
}

fn collect_status_labels(state: &AnnotatorState) -> Vec<(StyleRole, String)> {
    let status = match state.segment_view.labels.status {
        AnnotationStatus::Done => Some((StyleRole::Success, "done".into())),
        AnnotationStatus::Skipped => Some((StyleRole::Warning, "skipped".into())),
        AnnotationStatus::Open => None,
    };
    let blind = state
        .current_item()
        .blind
        .then(|| (StyleRole::Accent, "blind".into()));
    status.into_iter().chain(blind).collect()
}
