//! Rebasing between versions of a file that has repeated sources.

use postedit_formats::Segment;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::edit_session::tests::{
    confirm_segment, create_session, list_texts, parse_segments, replace_text,
};
use crate::edit_session::{EditSession, SegmentState};

/// Builds a file with real ids from `id:source=target` lines.
fn build_session_with_ids(lines: &[&str]) -> EditSession {
    let (ids, lines): (Vec<&str>, Vec<&str>) =
        lines.iter().map(|it| it.split_once(':').unwrap()).unzip();
    let mut segments = parse_segments(&lines);
    for (segment, id) in segments.iter_mut().zip(ids) {
        (segment.id, segment.has_positional_id) = (id.to_owned(), false);
    }
    EditSession::new(&segments, true)
}

fn get_conflict_text(segment: &SegmentState) -> Option<&str> {
    Some(&segment.status.conflict.as_ref()?.user_text)
}

fn list_conflicts(session: &EditSession) -> Vec<Option<&str>> {
    session.segments().iter().map(get_conflict_text).collect()
}

#[test]
fn new_mt_on_a_repetition_is_a_conflict_on_that_segment() {
    for build_session in [build_session_with_ids, create_session] {
        let mut session = build_session(&["a:Stop=Halt", "b:Stop=Halt"]);
        replace_text(&mut session, 1, "Stopp");
        session.reload(build_session(&["a:Stop=Halt", "b:Stop=Ende"]));
        assert_eq!(list_texts(&session), ["Halt", "Ende"]);
        assert_eq!(list_conflicts(&session), [None, Some("Stopp")]);
    }
}

#[test]
fn renumbered_ids_do_not_move_an_edit_to_another_repetition() {
    let mut session = build_session_with_ids(&["1:Go=Los", "2:Stop=Halt", "3:Stop=Halt"]);
    replace_text(&mut session, 2, "Stopp");
    let renumbered = ["1:New=Neu", "2:Go=Los", "3:Stop=Halt", "4:Stop=Halt"];
    assert_eq!(
        session
            .reload(build_session_with_ids(&renumbered))
            .conflict_count,
        0
    );
    assert_eq!(list_texts(&session), ["Neu", "Los", "Halt", "Stopp"]);
}

#[test]
fn an_added_repetition_makes_its_neighbor_ambiguous() {
    let mut session = create_session(&["Go=Los", "Stop=Halt", "End=Ende"]);
    replace_text(&mut session, 1, "Stopp");
    session.reload(create_session(&[
        "Go=Los",
        "Stop=Halt",
        "Stop=Halt",
        "End=Ende",
    ]));
    assert_eq!(session.unsaved_indices().len(), 0);
    assert_eq!(list_conflicts(&session), [None, Some("Stopp"), None, None]);
}

#[test]
fn orphan_does_not_match_a_preexisting_repetition() {
    let mut session = create_session(&["Stop=Halt", "Go=Los", "Stop=Halt"]);
    replace_text(&mut session, 2, "Stopp");
    for _ in 0..2 {
        let summary = session.reload(create_session(&["Stop=Halt", "Go=Los"]));
        assert_eq!((summary.orphan_count, summary.conflict_count), (1, 0));
        assert_eq!(list_texts(&session), ["Halt", "Los"]);
    }
}

#[test]
fn version_1_edit_of_a_repeated_line_conflicts_if_the_file_is_newer() {
    let mut session = create_session(&["Go=Los", "Stop=Halt", "End=Ende", "Stop=Halt"]);
    replace_text(&mut session, 3, "Stopp");
    let shifted = ["Go=Los", "A=a", "B=b", "Stop=Halt", "End=Ende", "Stop=Halt"];
    let mut record = session.to_full_record();
    (record.signature, record.is_file_newer) = (None, true);
    let mut resumed = create_session(&shifted);
    assert_eq!(resumed.resume(record).conflict_count, 1);
    assert_eq!(resumed.unsaved_indices().len(), 0);
}

#[test]
fn version_1_edit_stays_on_its_plural_form_when_the_singular_moves() {
    let build_session = |lines: &[&str]| {
        let mut session = build_session_with_ids(lines);
        session
            .segments
            .iter_mut()
            .for_each(|form| form.context = Some(format!("plural form {}", form.id)));
        session
    };
    let mut session = build_session(&["e[0]:A day=a", "e[1]:Days=b", "e[2]:Days=c"]);
    replace_text(&mut session, 0, "x");
    replace_text(&mut session, 1, "y");
    let mut record = session.to_full_record();
    record.signature = None;
    let mut resumed = build_session(&["e[0]:Days=a", "e[1]:A day=b", "e[2]:Days=c"]);
    assert_eq!(resumed.resume(record).conflict_count, 0);
    assert_eq!(list_texts(&resumed), ["x", "y", "c"]);
}

#[test]
fn a_separate_mt_is_the_original_and_a_delivered_post_edit_is_not_the_users() {
    let build_session = |line| {
        let mut segments = parse_segments(&[line]);
        segments[0].machine_translation = Some("Kater".to_owned());
        EditSession::new(&segments, false)
    };
    let mut session = build_session("cat=Katze");
    session.set_threshold(0, Some(0.5));
    assert_eq!(session.reload(build_session("cat=Mieze")).conflict_count, 0);
    let segment = &session.segments()[0];
    assert_eq!([&segment.original, &segment.text], ["Kater", "Mieze"]);
}

#[test]
fn version_1_edit_of_a_target_column_gets_the_mt_as_its_original() {
    for (old_line, new_line) in [("cat=", "cat=Kater"), ("cat=Mieze", "cat=Mieze")] {
        let mut old = create_session(&[old_line]);
        replace_text(&mut old, 0, "Katze");
        let mut record = old.to_full_record();
        record.signature = None;
        let mut segments = parse_segments(&[new_line]);
        segments[0].machine_translation = Some("Kater".to_owned());
        segments[0].shows_machine_translation = old_line != new_line;
        let mut session = EditSession::new(&segments, false);
        assert_eq!(session.resume(record).conflict_count, 0);
        let segment = &session.segments()[0];
        assert_eq!([&segment.original, &segment.text], ["Kater", "Katze"]);
        assert!(session.try_undo().unwrap().is_some());
    }
}

#[test]
fn confirming_the_mt_of_an_empty_post_edit_cell_is_unsaved() {
    let mut segments = parse_segments(&["cat=Katze"]);
    segments[0].shows_machine_translation = true;
    let mut session = EditSession::new(&segments, false);
    confirm_segment(&mut session, 0);
    assert_eq!(session.unsaved_indices().len(), 1);
    session.mark_saved();
    assert_eq!(session.unsaved_indices().len(), 0);
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mutation {
    Insert,
    Delete,
    Shuffle,
}

#[derive(Clone, Copy, Debug)]
struct Scenario<'a> {
    mutations: &'a [Mutation],
    has_real_ids: bool,
    /// Each repetition has its own MT.
    has_distinct_targets: bool,
}

/// A segment's true identity, and its source.
type Line = (usize, String);

impl Scenario<'_> {
    fn build_session(self, lines: &[Line]) -> EditSession {
        let segments = lines.iter().zip(1..).map(|((identity, source), number)| {
            let id = if self.has_real_ids {
                format!("u{identity}")
            } else {
                format!("{number}")
            };
            let suffix = if self.has_distinct_targets {
                *identity
            } else {
                0
            };
            Segment {
                has_positional_id: !self.has_real_ids,
                ..Segment::new(id, source.clone(), format!("mt {source} {suffix}"))
            }
        });
        EditSession::new(&segments.collect::<Vec<_>>(), true)
    }

    /// Edits a random file, mutates it and rebases the session. Asserts that no edit is lost or
    /// applied to another source, and calls `check` with the identities of each applied edit and of
    /// its segment. Returns the number of surviving edits that were not applied.
    fn run(self, seed: u64, mut check: impl FnMut(usize, usize)) -> usize {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let create_line = |identity: usize, rng: &mut ChaCha8Rng| {
            let repeated = ["Open", "Close", "Save"].get(rng.random_range(0..5));
            (
                identity,
                repeated.map_or(format!("unique{identity}"), |it| (*it).to_owned()),
            )
        };
        let old: Vec<Line> = (0..12).map(|it| create_line(it, &mut rng)).collect();
        let mut session = self.build_session(&old);
        let edited: Vec<usize> = (0..old.len()).filter(|_| rng.random_bool(0.5)).collect();
        for &index in &edited {
            replace_text(&mut session, index, &format!("edit {index}"));
        }
        let mut new = old.clone();
        for (mutation, identity) in self.mutations.iter().zip(old.len()..) {
            let index = rng.random_range(0..new.len());
            match mutation {
                Mutation::Insert => new.insert(index, create_line(identity, &mut rng)),
                Mutation::Delete => drop(new.remove(index)),
                Mutation::Shuffle => new.shuffle(&mut rng),
            }
        }
        session.reload(self.build_session(&new));

        let mut unapplied_count = 0;
        for identity in edited {
            let text = format!("edit {identity}");
            let all = session.segments().iter().chain(session.orphans());
            let holders = all.filter(|it| it.text == text || get_conflict_text(it) == Some(&text));
            assert_eq!(holders.count(), 1, "{self:?}, seed {seed}: {text}");
            match session.segments().iter().position(|it| it.text == text) {
                Some(index) => {
                    assert_eq!(new[index].1, old[identity].1, "{self:?}, seed {seed}");
                    check(identity, new[index].0);
                }
                None => unapplied_count += usize::from(new.contains(&old[identity])),
            }
        }
        while session.try_undo().unwrap().is_some() {}
        assert_eq!(session.unsaved_indices().len(), 0, "{self:?}, seed {seed}");
        unapplied_count
    }

    /// Asserts that no edit is applied to another segment, and sums the results of [`Self::run`].
    fn assert_no_misplaced_edit(self) -> usize {
        let run_seed = |seed| {
            self.run(seed, |expected, actual| {
                assert_eq!(actual, expected, "{self:?}, seed {seed}")
            })
        };
        (0..SEED_COUNT).map(run_seed).sum()
    }
}

const SEED_COUNT: u64 = 200;
const MIXED: &[Mutation] = &[
    Mutation::Insert,
    Mutation::Delete,
    Mutation::Insert,
    Mutation::Delete,
];
const SHUFFLED: &[Mutation] = &[Mutation::Insert, Mutation::Delete, Mutation::Shuffle];

#[test]
fn real_ids_keep_every_surviving_edit_on_its_segment() {
    for mutations in [MIXED, SHUFFLED] {
        let scenario = Scenario {
            mutations,
            has_real_ids: true,
            has_distinct_targets: true,
        };
        assert_eq!(scenario.assert_no_misplaced_edit(), 0);
    }
    for mutation in [Mutation::Insert, Mutation::Delete] {
        let mutations = &[mutation, mutation, Mutation::Shuffle];
        let scenario = Scenario {
            mutations,
            has_real_ids: true,
            has_distinct_targets: false,
        };
        assert_eq!(scenario.assert_no_misplaced_edit(), 0);
    }
}

#[test]
fn insertions_or_deletions_among_identical_lines_never_misplace_an_edit() {
    for mutation in [Mutation::Insert, Mutation::Delete] {
        let mutations = &[mutation; 3];
        let scenario = Scenario {
            mutations,
            has_real_ids: false,
            has_distinct_targets: false,
        };
        // Each run has about six edits, and most of them must not end as conflicts.
        assert!(scenario.assert_no_misplaced_edit() < 2 * SEED_COUNT as usize);
    }
}

#[test]
fn shuffled_lines_that_differ_in_their_mt_never_misplace_an_edit() {
    for mutations in [MIXED, SHUFFLED] {
        Scenario {
            mutations,
            has_real_ids: false,
            has_distinct_targets: true,
        }
        .assert_no_misplaced_edit();
    }
}

/// Swapping two identical lines is undetectable, so only the assertions of `run` hold here.
#[test]
fn shuffled_identical_lines_lose_no_edit_and_keep_it_under_its_source() {
    for mutations in [MIXED, SHUFFLED] {
        let scenario = Scenario {
            mutations,
            has_real_ids: false,
            has_distinct_targets: false,
        };
        let unapplied_count: usize = (0..SEED_COUNT)
            .map(|seed| scenario.run(seed, |_, _| {}))
            .sum();
        assert!(unapplied_count > 0);
    }
}
