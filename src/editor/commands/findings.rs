//! Commands that navigate, fix and ignore the focused segment's QA findings.

use postedit_checks::{CheckKind, Finding, Fix, ProjectEntry};
use postedit_session::edit_session::{EditCommand, UndoGrouping};
use postedit_text::{Bias, Change};

use crate::form::DialogHost;
use crate::{Action, App, DialogChoice, DialogKind, Effect};

pub fn select_next_finding(app: &mut App) {
    include_typed_word(app);
    let finding_count = app.qa.findings.len();
    if finding_count == 0 {
        return report_no_finding(app, "QA finding");
    }
    let next = app.selected_finding_index().map_or(0, |index| index + 1);
    app.select_finding(next % finding_count);
}

/// Applies a certain fix, or opens the suggestions for a misspelled word.
pub fn fix_finding(app: &mut App) {
    let candidates = list_candidates(app, |finding| {
        finding.fix.is_some() || is_misspelling(finding)
    });
    let Some(&index) = candidates.first() else {
        return app.status_line.show_info("There is no certain fix here.");
    };
    let finding = app.qa.findings[index].clone();
    if let Some(fix) = &finding.fix {
        return apply_fix(app, fix, &finding.message);
    }
    app.select_finding(index);
    if let Some(pair) = app.language_pair(app.focus()) {
        let effect = Effect::RequestSpellings(pair.target.clone(), app.selected_text());
        app.effects.push(effect);
        app.open_dialog(DialogKind::Spelling, "");
    }
}

/// Fills the spelling dialog, if it is still open on `word`.
pub fn fill_spelling_dialog(app: &mut App, word: &str, spellings: Vec<String>) {
    if !app.is_dialog_open(DialogKind::Spelling) || app.selected_text() != word {
        return;
    }
    if spellings.is_empty() {
        app.dialog = None;
        let key = app.keymap.key_label(Action::AddWord);
        return app.status_line.show_info(format!(
            "The dictionary has no suggestion for \"{word}\". Type over it, or add it with {key}."
        ));
    }
    if let Some(dialog) = &mut app.dialog {
        dialog.choices = spellings.into_iter().map(DialogChoice::Spelling).collect();
    }
}

/// Replaces the selected word with `spelling`.
pub fn apply_spelling(app: &mut App, spelling: &str) {
    let description = format!("\"{}\" is now \"{spelling}\"", app.selected_text());
    let fix = Fix {
        span: app.selection(),
        replacement: spelling.to_owned(),
    };
    apply_fix(app, &fix, &description);
}

fn apply_fix(app: &mut App, fix: &Fix, description: &str) {
    if let Err(message) = app.check_edit(fix.span, &fix.replacement) {
        return app.status_line.show_warning(message);
    }
    let change = Change::replace(&app.current_segment().text, fix.span, &fix.replacement);
    let cursor = change.map_position(app.cursor(), Bias::After);
    app.execute_in_current_segment(
        vec![EditCommand::Fix(change)],
        cursor,
        UndoGrouping::NewStep,
    );
    let key = app.keymap.key_label(Action::Undo);
    app.status_line
        .show_info(format!("Fixed: {description}. {key} undoes it."));
}

pub fn add_word(app: &mut App) {
    let Some(finding) = resolve_finding(app, Action::AddWord, "misspelled word", is_misspelling)
    else {
        return;
    };
    let word = finding.target[0]
        .slice(&app.current_segment().text)
        .to_owned();
    app.status_line
        .show_info(format!("Added \"{word}\" to the project's word list."));
    app.add_project_entry(ProjectEntry::Word(word));
}

pub fn ignore_finding(app: &mut App) {
    let Some(finding) = resolve_finding(app, Action::IgnoreFinding, "QA finding", |_| true) else {
        return;
    };
    let segment_state = app.current_segment();
    let key = finding.compute_key(&segment_state.source, &segment_state.text);
    app.status_line
        .show_info(format!("Ignored in this project: {}.", finding.message));
    app.add_project_entry(ProjectEntry::IgnoredFinding(key));
}

fn is_misspelling(finding: &Finding) -> bool {
    finding.kind == CheckKind::Spelling
}

/// Ends the typing of the word at the cursor, so that its findings are listed.
fn include_typed_word(app: &mut App) {
    app.selection_state.continues_undo_step = false;
    app.refresh_findings();
}

/// The indices of the findings that satisfy `is_eligible`, restricted to the selected finding if
/// there is one, or else to a misspelling or fix at the cursor if there is one.
fn list_candidates(app: &mut App, is_eligible: fn(&Finding) -> bool) -> Vec<usize> {
    include_typed_word(app);
    let (findings, cursor) = (&app.qa.findings, app.cursor());
    let eligible = (0..findings.len()).filter(|&index| is_eligible(&findings[index]));
    let is_at_cursor = |&index: &usize| {
        let finding = &findings[index];
        let word = finding.target.first().filter(|_| is_misspelling(finding));
        let span = finding.fix.as_ref().map(|fix| &fix.span).or(word);
        span.is_some_and(|span| span.start <= cursor && cursor <= span.end)
    };
    let focused = (app.selected_finding_index()).or_else(|| eligible.clone().find(is_at_cursor));
    eligible
        .filter(|&index| focused.is_none_or(|focused| focused == index))
        .collect()
}

/// The finding to which `action` applies. Since undo does not revert `action`, an ambiguous request
/// only selects the first candidate.
fn resolve_finding(
    app: &mut App,
    action: Action,
    noun: &str,
    is_eligible: fn(&Finding) -> bool,
) -> Option<Finding> {
    match list_candidates(app, is_eligible)[..] {
        [] => report_no_finding(app, noun),
        [index] => return Some(app.qa.findings[index].clone()),
        [index, ..] => {
            app.select_finding(index);
            let [key, next_key] =
                [action, Action::NextFinding].map(|action| app.keymap.key_label(action));
            app.status_line.show_info(format!(
                "{key} again applies to the selected finding. {next_key} selects the next."
            ));
        }
    }
    None
}

fn report_no_finding(app: &mut App, noun: &str) {
    let key = app.keymap.key_label(Action::QaView);
    app.status_line.show_info(format!(
        "There is no {noun} here. {key} lists the file's findings."
    ));
}
