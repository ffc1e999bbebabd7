//! Editing a session, and rebasing it after its file changes.

use postedit_formats::TranslationState;
use postedit_text::{Change, Span};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;

/// A file whose ids are line numbers, from `source=target` lines.
pub(crate) fn parse_segments(lines: &[&str]) -> Vec<Segment> {
    let segment = |(index, line): (usize, &&str)| {
        let (source, target) = line.split_once('=').unwrap();
        Segment {
            id: (index + 1).to_string(),
            has_positional_id: true,
            source: source.to_owned(),
            target: target.to_owned(),
            ..Segment::default()
        }
    };
    lines.iter().enumerate().map(segment).collect()
}

pub(crate) fn create_session(lines: &[&str]) -> EditSession {
    EditSession::new(&parse_segments(lines), true)
}

pub(crate) fn replace_text(session: &mut EditSession, index: usize, text: &str) {
    let change = Change::between(&session.segments()[index].text, text);
    let to = CursorPosition {
        segment_index: index,
        byte_offset: change.new_span().end,
    };
    session.apply_commands(
        [(index, EditCommand::Type(change))],
        to,
        UndoGrouping::NewStep,
    );
}

pub(crate) fn confirm_segment(session: &mut EditSession, index: usize) {
    let to = CursorPosition::at_segment_start(index);
    session.apply_commands(
        [(index, EditCommand::Confirm(true))],
        to,
        UndoGrouping::NewStep,
    );
}

pub(crate) fn list_texts(session: &EditSession) -> Vec<&str> {
    session
        .segments()
        .iter()
        .map(|segment| &*segment.text)
        .collect()
}

/// Applies one random edit, undo, redo, confirmation or threshold change.
pub(crate) fn apply_random_command(session: &mut EditSession, rng: &mut ChaCha8Rng) {
    let index = rng.random_range(0..session.segments().len());
    let text = session.segments()[index].text.clone();
    let start = text.floor_char_boundary(rng.random_range(0..=text.len()));
    let end = text.ceil_char_boundary((start + rng.random_range(0..3)).min(text.len()));
    let inserted = ["", "a", "猫 "][rng.random_range(0..3)];
    let change = Change::replace(&text, Span::new(start, end), inserted);
    let to = CursorPosition {
        segment_index: index,
        byte_offset: change.new_span().end,
    };
    match rng.random_range(0..10) {
        0 | 1 => drop(session.try_undo().unwrap()),
        2 => drop(session.try_redo().unwrap()),
        3 => confirm_segment(session, index),
        4 => session.set_threshold(index, Some(rng.random())),
        5 | 6 => drop(session.apply_commands(
            [(index, EditCommand::Type(change))],
            to,
            UndoGrouping::MergeWithPrevious,
        )),
        _ => drop(session.apply_commands(
            [(index, EditCommand::Type(change))],
            to,
            UndoGrouping::NewStep,
        )),
    }
}

fn get_conflict_text(session: &EditSession, index: usize) -> Option<&str> {
    Some(
        &session.segments()[index]
            .status
            .conflict
            .as_ref()?
            .user_text,
    )
}

#[test]
fn full_undo_and_redo_round_trip() {
    let contents = |session: &EditSession| -> Vec<_> {
        let segments = session.segments().iter();
        segments
            .map(|s| (s.text.clone(), s.status.clone()))
            .collect()
    };
    for seed in 0..50 {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let mut session = create_session(&["cat=Katze", "dog=Hund"]);
        let start = contents(&session);
        (0..60).for_each(|_| apply_random_command(&mut session, &mut rng));
        while session.try_redo().unwrap().is_some() {}
        let end = contents(&session);
        while session.try_undo().unwrap().is_some() {}
        assert_eq!(
            (contents(&session), session.unsaved_indices().len()),
            (start, 0)
        );
        while session.try_redo().unwrap().is_some() {}
        assert_eq!(contents(&session), end);
    }
}

#[test]
fn one_step_changes_several_segments_and_skips_locked_ones() {
    let mut segments = parse_segments(&["a=x", "b=x", "c=x"]);
    segments[1].locked = true;
    let mut session = EditSession::new(&segments, true);
    let commands = (0..3).map(|index| (index, EditCommand::Change(Change::between("x", "y"))));
    session.apply_commands(
        commands,
        CursorPosition::at_segment_start(2),
        UndoGrouping::NewStep,
    );
    assert_eq!(list_texts(&session), ["y", "x", "y"]);
    session.try_undo().unwrap();
    assert_eq!(
        (list_texts(&session), session.position().segment_index),
        (vec!["x"; 3], 0)
    );
}

#[test]
fn editing_unconfirms_and_undo_confirms_again() {
    let mut session = create_session(&["cat=Hund"]);
    confirm_segment(&mut session, 0);
    replace_text(&mut session, 0, "Katze");
    assert_eq!(session.segments()[0].state(), TranslationState::Draft);
    session.try_undo().unwrap();
    assert_eq!(session.segments()[0].state(), TranslationState::Confirmed);
}

#[test]
fn typed_spans_are_mapped_through_later_changes() {
    let mut session = create_session(&["the cat=die Maus"]);
    replace_text(&mut session, 0, "die Katze");
    let prefix = EditCommand::Change(Change::between("die Katze", "nur die Katze"));
    session.apply_commands(
        [(0, prefix)],
        CursorPosition::default(),
        UndoGrouping::NewStep,
    );
    assert_eq!(session.segments()[0].status.typed_spans, [Span::new(8, 13)]);
}

#[test]
fn a_batch_of_changes_marks_exactly_the_inserted_bytes_as_typed() {
    let mut rng = ChaCha8Rng::seed_from_u64(2);
    for _ in 0..300 {
        let mut text = "one two three four".to_owned();
        let mut session = create_session(&[&format!("source={text}")]);
        let commands = (0..5).map(|_| {
            let start = rng.random_range(0..=text.len());
            let span = Span::new(start, text.len().min(start + rng.random_range(0..3)));
            let change = Change::replace(&text, span, "XY");
            change.apply(&mut text);
            (0, EditCommand::Type(change))
        });
        let commands: Vec<_> = commands.collect();
        session.apply_commands(commands, CursorPosition::default(), UndoGrouping::NewStep);
        let segment = &session.segments()[0];
        assert_eq!(segment.text, text);
        for (index, byte) in text.bytes().enumerate() {
            let expected = byte.is_ascii_uppercase();
            assert_eq!(
                segment.overlaps_typed_span(Span::new(index, index + 1)),
                expected
            );
        }
    }
}

#[test]
fn confirmation_is_unsaved_only_if_the_format_stores_states() {
    for format_stores_states in [true, false] {
        let mut session = EditSession::new(&parse_segments(&["cat=Katze"]), format_stores_states);
        confirm_segment(&mut session, 0);
        assert_eq!(
            session.unsaved_indices().len(),
            usize::from(format_stores_states)
        );
    }
}

#[test]
fn a_record_holds_only_what_changed_and_history_is_bounded() {
    let mut session = create_session(&["cat=Katze", "dog=Hund"]);
    (0..MAX_UNDO_STEPS + 5).for_each(|step| replace_text(&mut session, 0, &step.to_string()));
    assert_eq!(session.take_record().unwrap().steps.len(), MAX_UNDO_STEPS);
    assert_eq!(session.take_record(), None);
    replace_text(&mut session, 1, "Köter");
    let record = session.take_record().unwrap();
    assert_eq!((record.segments.len(), record.steps.len()), (1, 1));
}

#[test]
fn rebase_tracks_segments_when_lines_shift() {
    let mut session = create_session(&["cat=Kater", "dog=Hunt", "cow=Kuh"]);
    replace_text(&mut session, 1, "Hund");
    session.set_position(CursorPosition::at_segment_start(2));
    let summary = session.reload(create_session(&[
        "new=neu",
        "cat=Kater",
        "dog=Hunt",
        "cow=Kuh",
    ]));
    assert_eq!((summary.conflict_count, summary.orphan_count), (0, 0));
    assert_eq!(list_texts(&session), ["neu", "Kater", "Hund", "Kuh"]);
    assert_eq!(session.position().segment_index, 3);
    session.try_undo().unwrap();
    assert_eq!(list_texts(&session), ["neu", "Kater", "Hunt", "Kuh"]);
}

#[test]
fn concurrent_changes_conflict_and_keep_both_texts() {
    let mut session = create_session(&["cat=Kater", "dog=Hunt"]);
    replace_text(&mut session, 0, "Katze");
    confirm_segment(&mut session, 1);
    let summary = session.reload(create_session(&["cat=Mieze", "dog=Hund"]));
    assert_eq!(
        (list_texts(&session), summary.conflict_count),
        (vec!["Mieze", "Hund"], 1)
    );
    assert_eq!(
        (
            get_conflict_text(&session, 0),
            session.unsaved_indices().len()
        ),
        (Some("Katze"), 0)
    );
    assert_eq!(session.segments()[1].state(), TranslationState::Draft);
    assert!(session.try_undo().unwrap().is_none());

    session.reload(create_session(&["cat=Kätzchen", "dog=Hund"]));
    assert_eq!(get_conflict_text(&session, 0), Some("Mieze"));
    assert_eq!(
        session.orphans()[0]
            .status
            .conflict
            .as_ref()
            .unwrap()
            .user_text,
        "Katze"
    );
}

#[test]
fn saved_edit_becomes_a_conflict_when_the_file_is_reverted() {
    let mut session = create_session(&["cat=Kater"]);
    replace_text(&mut session, 0, "Katze");
    session.mark_saved();
    session.reload(create_session(&["cat=Kater"]));
    assert_eq!(get_conflict_text(&session, 0), Some("Katze"));
}

#[test]
fn changed_source_or_new_lock_is_a_conflict() {
    let mut session = create_session(&["Feed the cat daily=Kater", "dog=Hunt"]);
    replace_text(&mut session, 0, "Katze");
    replace_text(&mut session, 1, "Hund");
    let mut changed = parse_segments(&["Feed the cat weekly=Kater", "dog=Hunt"]);
    changed[1].locked = true;
    session.reload(EditSession::new(&changed, true));
    let conflict = session.segments()[0].status.conflict.as_ref().unwrap();
    assert_eq!(conflict.old_source.as_deref(), Some("Feed the cat daily"));
    assert_eq!(
        (list_texts(&session), get_conflict_text(&session, 1)),
        (vec!["Kater", "Hunt"], Some("Hund"))
    );
}

#[test]
fn orphan_is_restored_when_its_segment_reappears() {
    let mut session = create_session(&["cat=Kater", "dog=Hund"]);
    replace_text(&mut session, 0, "Katze");
    assert_eq!(
        session.reload(create_session(&["dog=Hund"])).orphan_count,
        1
    );
    assert_eq!(
        (list_texts(&session), &*session.orphans()[0].text),
        (vec!["Hund"], "Katze")
    );
    assert_eq!(
        session
            .reload(create_session(&["dog=Hund", "cat=Kater"]))
            .orphan_count,
        0
    );
    assert_eq!(list_texts(&session), ["Hund", "Katze"]);
}
