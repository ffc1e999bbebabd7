//! Editor actions, with the names and descriptions used by help, hints and the command palette.

use std::fmt::Debug;

use serde::de::DeserializeOwned;

use super::ClickTarget;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ActionGroup {
    Edits,
    Threshold,
    Segments,
    Checks,
    Search,
    Editing,
    Caret,
    Tags,
    Links,
    Navigation,
    Disputes,
    Application,
}

impl ActionGroup {
    pub fn title(self) -> &'static str {
        match self {
            Self::Edits => "Marks",
            Self::Threshold => "Threshold",
            Self::Segments => "Segments",
            Self::Checks => "QA checks",
            Self::Search => "Finding",
            Self::Editing => "Editing",
            Self::Caret => "Caret",
            Self::Tags => "Tags",
            Self::Links => "Links",
            Self::Navigation => "Moving",
            Self::Disputes => "Disputes",
            Self::Application => "Program",
        }
    }
}

/// An action type that a keymap can bind. The editor and the annotator each have one.
pub trait BindableAction:
    Copy + Debug + Ord + DeserializeOwned + Into<ClickTarget> + 'static
{
    const DEFAULT_KEYS: &'static str;
    /// Whether unmodified character keys insert text, and therefore cannot be bound.
    const HAS_TEXT_INPUT: bool;
    const ALL: &'static [Self];

    /// The action's name in keymap files. It is a released spelling, independent of the variant.
    fn name(self) -> &'static str;
    fn description(self) -> &'static str;
    fn group(self) -> ActionGroup;

    /// Every action, in the sections that help and the manual show.
    fn by_group() -> impl Iterator<Item = (ActionGroup, &'static [Self])> {
        let sections = Self::ALL.chunk_by(|a, b| a.group() == b.group());
        sections.map(|actions| (actions[0].group(), actions))
    }

    /// The actions whose description, name or group title contains every word of `query`. Those
    /// whose description starts with `query` come first.
    fn search_by_text(query: &str) -> Vec<Self> {
        let query = query.trim().to_lowercase();
        let mut actions = Self::ALL.to_vec();
        actions.retain(|action| {
            let words = [action.description(), action.name(), action.group().title()];
            let words = words.join(" ").to_lowercase();
            query.split_whitespace().all(|word| words.contains(word))
        });
        actions.sort_by_key(|action| !action.description().to_lowercase().starts_with(&query));
        actions
    }
}

macro_rules! actions {
    (
        $set:ident, keys: $keys:expr, has_text_input: $has_text_input:literal;
        $($group:ident { $($action:ident $name:literal $description:literal,)* })*
    ) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Deserialize)]
        #[serde(try_from = "String")]
        pub enum $set { $($($action,)*)* }

        impl BindableAction for $set {
            const DEFAULT_KEYS: &'static str = $keys;
            const HAS_TEXT_INPUT: bool = $has_text_input;
            const ALL: &'static [Self] = &[$($(Self::$action,)*)*];

            fn name(self) -> &'static str {
                match self { $($(Self::$action => $name,)*)* }
            }

            fn description(self) -> &'static str {
                match self { $($(Self::$action => $description,)*)* }
            }

            fn group(self) -> ActionGroup {
                match self { $($(Self::$action => ActionGroup::$group,)*)* }
            }
        }

        impl TryFrom<String> for $set {
            type Error = String;

            fn try_from(name: String) -> Result<Self, String> {
                let known = Self::ALL.iter().copied().find(|action| action.name() == name);
                known.ok_or_else(|| format!("there is no action {name:?}; docs/keys.md lists them"))
            }
        }

        impl From<$set> for ClickTarget {
            fn from(action: $set) -> Self {
                Self::$set(action)
            }
        }
    };
}
pub(super) use actions;

actions! {
    Action, keys: include_str!("../../config/keys.toml"), has_text_input: true;
    Edits {
        NextEdit "next-mark" "Next mark",
        PreviousEdit "previous-mark" "Previous mark",
        Accept "accept" "Accept the mark, with its wording",
        AcceptConfident "accept-confident" "Preview and accept confident edits",
        Alternatives "alternatives" "Wordings for the selected words",
        Dismiss "dismiss" "Dismiss the mark",
        RestoreEdits "mark-again" "Mark dismissed and typed words again",
        ToggleHighlights "toggle-marks" "Marks on or off",
        ToggleAlignmentGraph "toggle-ladder" "Ladder of links on or off",
        SwitchModel "switch-model" "Switch between the demo's models",
    }
    Threshold {
        MoreEdits "more-edits" "Bring in the next edit",
        FewerEdits "fewer-edits" "Drop the weakest edit",
        TypeThreshold "type-threshold" "Type an exact threshold",
        ResetThreshold "reset-threshold" "Reset the threshold",
        ThresholdForFile "threshold-for-file" "Apply it to the whole file",
        SwitchSensitivity "switch-sensitivity" "Switch focused and thorough",
    }
    Segments {
        Confirm "confirm" "Confirm and go to the next",
        Unconfirm "unconfirm" "Unconfirm",
        NextSegment "next-segment" "Next segment",
        PreviousSegment "previous-segment" "Previous segment",
        NextUnconfirmed "next-unconfirmed" "Next unconfirmed segment",
        NextWithIssues "next-risky" "Next risky segment",
        FirstSegment "first-segment" "First segment",
        LastSegment "last-segment" "Last segment",
        GoTo "go-to" "Go to a segment by number or id",
        Flag "flag" "Flag with a comment",
        Details "details" "Notes and messages in full",
        ResolveConflict "resolve-conflict" "Resolve a conflict",
    }
    Checks {
        QaView "qa-view" "QA view: all findings and major edits",
        NextFinding "next-finding" "Next finding in the segment",
        FixFinding "fix-finding" "Fix the finding, or suggest spellings",
        AddWord "add-word" "Add the word to the project's list",
        IgnoreFinding "ignore-finding" "Ignore the finding in this project",
    }
    Search {
        Find "find" "Find",
        FindNext "find-next" "Find again",
        Replace "replace" "Replace across the file",
        Filter "filter" "Filter by state, mark or text",
        SortByEffort "sort-by-effort" "Sort by predicted effort, or not",
        Concordance "concordance" "Search the translation memory",
    }
    Editing {
        Undo "undo" "Undo",
        Redo "redo" "Redo",
        InsertTag "insert-tag" "Insert the next missing tag",
        ApplySuggestion1 "take-offer-1" "Take wording, match or term 1",
        ApplySuggestion2 "take-offer-2" "Take wording, match or term 2",
        ApplySuggestion3 "take-offer-3" "Take wording, match or term 3",
        ApplySuggestion4 "take-offer-4" "Take wording, match or term 4",
        ApplySuggestion5 "take-offer-5" "Take wording, match or term 5",
        CopySource "copy-source" "Copy the source to the target",
        RestoreOriginal "restore-original" "Restore the original MT",
        ToggleDiff "toggle-diff" "Show changes against the MT",
        NewLine "new-line" "Insert a line break",
        DeleteBack "delete-back" "Delete backwards",
        DeleteForward "delete-forward" "Delete forwards",
        DeleteWordBack "delete-word-back" "Delete a word backwards",
        DeleteWordForward "delete-word-forward" "Delete a word forwards",
        Cut "cut" "Cut",
        Copy "copy" "Copy",
        Paste "paste" "Paste what was cut or copied",
    }
    Caret {
        Left "left" "Back one character",
        Right "right" "Forward one character",
        Up "up" "Up a line, or a segment",
        Down "down" "Down a line, or a segment",
        WordLeft "word-left" "Back one word",
        WordRight "word-right" "Forward one word",
        Start "start" "To the start",
        End "end" "To the end",
        Select "select" "Start or stop selecting",
        SelectAll "select-all" "Select all",
    }
    Application {
        Save "save" "Save the file",
        SaveAs "save-as" "Save under another name",
        OpenFile "open-file" "Open another file of the project",
        Palette "palette" "All commands",
        Help "help" "Help",
        Cancel "cancel" "Close, or drop the selection",
        Redraw "redraw" "Redraw the screen",
        Quit "quit" "Quit",
    }
}

impl Action {
    pub const APPLY_SUGGESTION: [Self; 5] = [
        Self::ApplySuggestion1,
        Self::ApplySuggestion2,
        Self::ApplySuggestion3,
        Self::ApplySuggestion4,
        Self::ApplySuggestion5,
    ];
}
