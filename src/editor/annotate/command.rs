//! The annotator's bindable commands.

use crate::action::actions;
use crate::{ActionGroup, BindableAction, ClickTarget};

actions! {
    Command, keys: include_str!("../../../config/annotate-keys.toml"), has_text_input: false;
    Tags {
        TagOk "ok" "OK: nothing to change",
        TagRep "rep" "REP: mistranslated",
        TagDel "del" "DEL: should not be there",
        TagIns "ins" "INS: missing, or missing before",
        TagInsAfter "ins-after" "INS: missing after this word",
        CycleSeverity "severity" "Severity: minor, major or none",
        Clear "clear" "Clear all tags and links",
        Undo "undo" "Undo",
        Redo "redo" "Redo",
    }
    Links {
        Link "link" "Link to a word, or unlink from it",
        LinkGap "link-gap" "Link to a gap, or unlink from it",
        Unlink "unlink" "Remove all its links",
        ToggleMatrix "toggle-matrix" "Matrix of links on or off",
        ToggleAlignmentGraph "toggle-ladder" "Ladder of links on or off",
    }
    Navigation {
        Left "left" "Back one word",
        Right "right" "Forward one word",
        Up "up" "To the source",
        Down "down" "To the target",
        JumpLeft "leap-left" "Back five words",
        JumpRight "leap-right" "Forward five words",
        Start "start" "To the first word",
        End "end" "To the last word",
        Select "select" "Start or stop selecting",
        NextEdit "next-mark" "Next mark, or dispute",
        PreviousEdit "previous-mark" "Previous mark, or dispute",
    }
    Segments {
        Done "done" "Done: confirm and go to the next",
        Skip "skip" "Skip and go to the next",
        Comment "comment" "Comment",
        NextSegment "next-segment" "Next segment",
        PreviousSegment "previous-segment" "Previous segment",
        NextOpen "next-open" "Next open segment",
        GoTo "go-to" "Go to a segment by number or id",
        Details "details" "Notes in full",
        Contradictions "contradictions" "List all contradictions",
    }
    Disputes {
        UseVersion1 "take-1" "Take version 1",
        UseVersion2 "take-2" "Take version 2",
        UseVersion3 "take-3" "Take version 3",
        UseVersion4 "take-4" "Take version 4",
        UseVersion5 "take-5" "Take version 5",
    }
    Application {
        Export "export" "Export the labels",
        Palette "palette" "All commands",
        Help "help" "Help",
        Cancel "cancel" "Drop the selection, or the link",
        Redraw "redraw" "Redraw the screen",
        Quit "quit" "Quit",
    }
}

impl Command {
    pub const USE_VERSION: [Self; 5] = [
        Self::UseVersion1,
        Self::UseVersion2,
        Self::UseVersion3,
        Self::UseVersion4,
        Self::UseVersion5,
    ];
}
