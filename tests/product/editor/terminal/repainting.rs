//! Graphemes that a terminal draws as several cells.

use super::open_editor;
use crate::home::TempHome;

#[test]
fn next_segment_shows_no_residue_of_multi_cell_graphemes() {
    for first_target in [
        "ﾊﾟﾊﾟﾊﾟﾊﾟ",
        "किकिकिकि",
        "ทำทำทำทำ",
        "🇩🇪🇫🇷🇯🇵🇧🇷",
        "👩\u{200d}💻👩\u{200d}💻",
    ] {
        let home = TempHome::new();
        let records = [first_target, "a b 漢 c"]
            .map(|target| format!("{{\"source\": \"x\", \"target\": \"{target}\"}}\n"));
        home.write_file("job.jsonl", records.concat());
        let mut pty = open_editor(&home);
        // The digit shows that PageDown has been drawn.
        pty.send("\x1b[6~\x1b[F7").wait_for("c7");
        let (cursor_row, _) = pty.screen().cursor_position();
        let row = pty.screen().rows(0, 120).nth(cursor_row.into()).unwrap();
        assert!(row.trim_end().ends_with(" a b 漢 c7"), "{row}");
    }
}
