//! Statistics of a job, for planning and billing.

use std::collections::HashSet;
use std::fmt;

use postedit_formats::TranslationState;
use postedit_pipeline::analysis::count_words;
use postedit_text::ter::Ter;
use postedit_text::{Sentence, Tokenization, escape_for_terminal};
use serde::Serialize;

use crate::edit_session::{EditSession, SegmentState};

/// Increment when a JSON field changes its meaning or is removed.
const SCHEMA_VERSION: u32 = 1;

#[derive(Debug, Default, Serialize)]
pub struct JobReport {
    version: u32,
    segments: StatusCounts,
    /// Words of the source.
    words: StatusCounts,
    seconds: f64,
    keystrokes: u64,
    /// Over the post-edited segments that had a translation to start from.
    pub hter: Option<f64>,
    #[serde(rename = "marks_accepted")]
    accepted_edit_count: u64,
    #[serde(rename = "marks_dismissed")]
    dismissed_edit_count: u64,
    flags: Vec<FlaggedSegment>,
    conflicts: Vec<ConflictingTexts>,
    orphans: Vec<Orphan>,
    post_edits: Vec<PostEdit>,
}

#[derive(Debug, Default, Serialize)]
struct StatusCounts {
    total: usize,
    locked: usize,
    repeated: usize,
    untranslated: usize,
    confirmed: usize,
    /// Changed, or visited and confirmed.
    post_edited: usize,
    changed: usize,
    unsaved: usize,
}

#[derive(Debug, Serialize)]
struct FlaggedSegment {
    id: String,
    source: String,
    note: String,
}

#[derive(Debug, Serialize)]
struct ConflictingTexts {
    id: String,
    #[serde(rename = "in_file")]
    file_text: String,
    #[serde(rename = "mine")]
    user_text: String,
}

#[derive(Debug, Serialize)]
struct Orphan {
    source: String,
    target: String,
    /// The user's text, if the segment was in conflict.
    #[serde(rename = "mine")]
    user_text: Option<String>,
    note: Option<String>,
}

#[derive(Debug, Serialize)]
struct PostEdit {
    id: String,
    #[serde(rename = "words")]
    word_count: usize,
    seconds: f64,
    keystrokes: u64,
    hter: Option<f32>,
}

impl JobReport {
    pub fn new(session: &EditSession, tokenization: Tokenization) -> Self {
        let mut report = Self {
            version: SCHEMA_VERSION,
            orphans: session.orphans().iter().map(Orphan::new).collect(),
            ..Self::default()
        };
        let unsaved: HashSet<usize> = session.unsaved_indices().collect();
        let mut seen = HashSet::new();
        let (mut edit_count, mut post_edit_word_count) = (0, 0);
        for (index, segment) in session.segments().iter().enumerate() {
            let word_count = count_words(&segment.source, tokenization);
            let is_repeated = !seen.insert((&segment.source, &segment.context));
            for (counts, amount) in [(&mut report.segments, 1), (&mut report.words, word_count)] {
                counts.add(segment, amount);
                counts.repeated += amount * usize::from(is_repeated);
                counts.unsaved += amount * usize::from(unsaved.contains(&index));
            }
            report.add_effort_flag_and_conflict(segment);
            if !is_post_edited(segment) {
                continue;
            }
            let [mt, post_edit] =
                [&segment.original, &segment.text].map(|text| Sentence::new(&**text, tokenization));
            let ter = (!mt.is_empty()).then(|| Ter::new(&mt, &post_edit));
            if let Some(ter) = &ter {
                edit_count += ter.edit_count();
                post_edit_word_count += post_edit.len();
            }
            report.post_edits.push(PostEdit {
                id: segment.id.clone(),
                word_count,
                seconds: segment.effort.time.as_secs_f64(),
                keystrokes: segment.effort.keystroke_count,
                hter: ter.as_ref().map(Ter::hter),
            });
        }
        report.hter =
            (post_edit_word_count > 0).then(|| edit_count as f64 / post_edit_word_count as f64);
        report
    }

    fn add_effort_flag_and_conflict(&mut self, segment: &SegmentState) {
        self.seconds += segment.effort.time.as_secs_f64();
        self.keystrokes += segment.effort.keystroke_count;
        self.accepted_edit_count += segment.effort.accepted_count;
        self.dismissed_edit_count += segment.effort.dismissed_count;
        self.flags
            .extend(segment.flag_comment.as_ref().map(|note| FlaggedSegment {
                id: segment.id.clone(),
                source: segment.source.clone(),
                note: note.clone(),
            }));
        let conflict = segment.status.conflict.as_ref();
        self.conflicts
            .extend(conflict.map(|conflict| ConflictingTexts {
                id: segment.id.clone(),
                file_text: segment.file_state.text.clone(),
                user_text: conflict.user_text.clone(),
            }));
    }
}

/// Excludes segments that were delivered confirmed and never visited, which would dilute HTER.
fn is_post_edited(segment: &SegmentState) -> bool {
    let was_visited = segment.effort != Default::default() || !segment.file_state.confirmed;
    segment.is_edited() || (segment.status.confirmed && !segment.locked && was_visited)
}

impl StatusCounts {
    fn add(&mut self, segment: &SegmentState, amount: usize) {
        let amount_if = |condition: bool| amount * usize::from(condition);
        self.total += amount;
        self.locked += amount_if(segment.locked);
        self.untranslated += amount_if(segment.state() == TranslationState::Untranslated);
        self.confirmed += amount_if(segment.status.confirmed);
        self.post_edited += amount_if(is_post_edited(segment));
        self.changed += amount_if(segment.is_edited());
    }

    fn rows(&self) -> [(&str, usize); 8] {
        [
            ("In all", self.total),
            ("Locked", self.locked),
            ("Repeated", self.repeated),
            ("Untranslated", self.untranslated),
            ("Confirmed", self.confirmed),
            ("Post-edited", self.post_edited),
            ("Changed", self.changed),
            ("Not yet saved", self.unsaved),
        ]
    }
}

impl Orphan {
    fn new(session: &SegmentState) -> Self {
        Self {
            source: session.source.clone(),
            target: session.text.clone(),
            user_text: session
                .status
                .conflict
                .as_ref()
                .map(|conflict| conflict.user_text.clone()),
            note: session.flag_comment.clone(),
        }
    }
}

impl fmt::Display for JobReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{:16}{:>9}{:>14}", "", "Segments", "Source words")?;
        for ((name, segments), (_, word_count)) in
            self.segments.rows().into_iter().zip(self.words.rows())
        {
            writeln!(f, "{name:16}{segments:>9}{word_count:>14}")?;
        }
        writeln!(f)?;

        let seconds = self.seconds.round() as u64;
        let time = format!(
            "{}:{:02}:{:02}",
            seconds / 3600,
            seconds / 60 % 60,
            seconds % 60
        );
        let words_per_hour = (seconds > 0).then(|| 3600 * self.words.post_edited as u64 / seconds);
        let statistics = [
            ("Time", Some(time)),
            (
                "Words an hour",
                words_per_hour.map(|words_per_hour| words_per_hour.to_string()),
            ),
            ("Keystrokes", Some(self.keystrokes.to_string())),
            ("HTER", self.hter.map(|hter| format!("{hter:.3}"))),
            ("Marks accepted", Some(self.accepted_edit_count.to_string())),
            (
                "Marks dismissed",
                Some(self.dismissed_edit_count.to_string()),
            ),
        ];
        for (name, value) in statistics {
            writeln!(f, "{name:16}{:>9}", value.as_deref().unwrap_or("-"))?;
        }

        for FlaggedSegment { id, source, note } in &self.flags {
            write_section(
                f,
                &format!("Flag on {id}"),
                [("source", source), ("note", note)],
            )?;
        }
        for ConflictingTexts {
            id,
            file_text,
            user_text,
        } in &self.conflicts
        {
            write_section(
                f,
                &format!("Conflict on {id}"),
                [("file", file_text), ("yours", user_text)],
            )?;
        }
        for orphan in &self.orphans {
            let texts = [("source", &orphan.source), ("target", &orphan.target)];
            let optional_texts = [("yours", &orphan.user_text), ("note", &orphan.note)];
            let optional_texts = optional_texts
                .into_iter()
                .filter_map(|(name, text)| Some((name, text.as_ref()?)));
            write_section(
                f,
                "No longer in the file",
                texts.into_iter().chain(optional_texts),
            )?;
        }
        Ok(())
    }
}

fn write_section<'a>(
    f: &mut fmt::Formatter<'_>,
    title: &str,
    lines: impl IntoIterator<Item = (&'a str, &'a String)>,
) -> fmt::Result {
    writeln!(f, "\n{}", escape_for_terminal(title))?;
    for (name, text) in lines.into_iter().filter(|(_, text)| !text.is_empty()) {
        writeln!(f, "  {name:8}{}", escape_for_terminal(text))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::edit_session::tests::{confirm_segment, parse_segments, replace_text};

    #[test]
    fn hter_covers_only_post_edited_machine_translation() {
        let mut segments = parse_segments(&[
            "a b c=w x y z",
            "d=u v",
            "e=",
            "f g=came confirmed",
            "d=not read",
        ]);
        segments[3].state = TranslationState::Confirmed;
        let mut session = EditSession::new(&segments, true);
        replace_text(&mut session, 0, "w x q z");
        confirm_segment(&mut session, 1);
        replace_text(&mut session, 2, "from scratch");
        session.mark_saved();
        session.add_effort(
            1,
            crate::edit_session::Effort {
                keystroke_count: 1,
                ..Default::default()
            },
        );

        let report = JobReport::new(&session, Tokenization::Whitespace);
        assert_eq!(report.hter, Some(1.0 / 6.0));
        assert_eq!(
            report.segments.rows().map(|(_, count)| count),
            [5, 0, 1, 0, 2, 3, 2, 0]
        );
        assert_eq!(
            report.words.rows().map(|(_, count)| count),
            [8, 0, 1, 0, 3, 5, 4, 0]
        );
    }
}
