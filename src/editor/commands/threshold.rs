//! Commands that adjust the threshold and the sensitivity.

use postedit_qe::{Sensitivity, StepDirection, find_next_threshold};
use postedit_session::edit_session::ThresholdSettings;

use crate::{App, ThresholdScope, set_file_threshold_settings};

pub fn step_threshold(app: &mut App, step: StepDirection) {
    let Some(context) = app.decode_context(app.focus()) else {
        return app.status_line.show_info(app.explain_missing_edits());
    };
    let edits_at = |threshold| {
        let projected_edits = context.with_threshold(threshold).decode_edits();
        projected_edits
            .into_iter()
            .map(|projected| projected.edit)
            .collect()
    };
    let probabilities = context.scores.error_probabilities.get(context.sensitivity);
    match (
        find_next_threshold(step, probabilities, context.thresholds, edits_at),
        step,
    ) {
        (Some(threshold), _) => app.set_threshold(Some(threshold)),
        (None, StepDirection::MoreEdits) => app
            .status_line
            .show_info("No lower threshold brings in another edit."),
        (None, StepDirection::FewerEdits) => app.status_line.show_info("There is no edit to drop."),
    }
}

/// Clears the segment's threshold override, or else the file's.
pub fn reset_threshold(app: &mut App) {
    match app.threshold_scope() {
        ThresholdScope::Segment => app.set_threshold(None),
        ThresholdScope::File => {
            app.session.set_threshold_settings(ThresholdSettings {
                threshold: None,
                ..app.session.threshold_settings()
            });
            app.status_line
                .show_info("The whole file is back at the model's threshold.");
        }
        ThresholdScope::Model => app
            .status_line
            .show_info("This is already the model's threshold."),
    }
}

pub fn apply_threshold_to_file(app: &mut App) {
    let Some(threshold) = app.current_segment().threshold else {
        return app
            .status_line
            .show_info("Move this segment's threshold first.");
    };
    let settings = ThresholdSettings {
        threshold: Some(threshold),
        ..app.session.threshold_settings()
    };
    set_file_threshold_settings(&mut app.session, settings);
    app.status_line
        .show_info("The whole file now has this threshold.");
}

/// Also clears threshold overrides, because each sensitivity has its own probabilities.
pub fn switch_sensitivity(app: &mut App) {
    let (sensitivity, description) = match app.sensitivity() {
        Sensitivity::Focused => (
            Sensitivity::Thorough,
            "Thorough: marks all that a post-editor might change.",
        ),
        Sensitivity::Thorough => (
            Sensitivity::Focused,
            "Focused: marks real errors, and stays quiet on good text.",
        ),
    };
    set_file_threshold_settings(
        &mut app.session,
        ThresholdSettings {
            threshold: None,
            sensitivity: Some(sensitivity),
        },
    );
    app.status_line.show_info(description);
}
