use crossterm::event::{MouseButton, MouseEventKind};
use postedit_editor::annotate::Command;
use postedit_editor::{Action, BindableAction, Keymap};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::decoder::InputDecoder;
use super::*;

fn decode(bytes: impl AsRef<[u8]>) -> Vec<TerminalInput> {
    let mut decoder = InputDecoder::default();
    let mut inputs = decoder.decode(bytes.as_ref());
    inputs.extend(decoder.flush());
    inputs
}

fn format_keys(bytes: impl AsRef<[u8]>) -> String {
    let format_input = |input| match input {
        TerminalInput::Key(key) => key.typed_char().map_or(key.to_string(), String::from),
        other => format!("{other:?}"),
    };
    let names: Vec<String> = decode(bytes).into_iter().map(format_input).collect();
    names.join(" ")
}

#[track_caller]
fn assert_actions<A: BindableAction>(keymap: &Keymap<A>, cases: &[(&str, &str)]) {
    for &(bytes, expected) in cases {
        let [TerminalInput::Key(key)] = decode(bytes)[..] else {
            panic!("{bytes:?} is not one key");
        };
        assert_eq!(
            keymap.find_action(key).map_or("", A::name),
            expected,
            "{bytes:?}"
        );
    }
}

#[test]
fn legacy_and_kitty_encodings_decode_to_keys() {
    for (bytes, expected) in [
        ("aÄ猫@€", "a Ä 猫 @ €"),
        (
            "\r\t\x7f\x08\n\x13\0",
            "Enter Tab Backspace Ctrl+H Ctrl+J Ctrl+S Ctrl+Space",
        ),
        (
            "\x1bx\x1b\r\x1b\x7f\x1b\x13",
            "Alt+X Alt+Enter Alt+Backspace Ctrl+Alt+S",
        ),
        ("\x1b\x1b[A\x1b", "Esc Up Esc"),
        ("\x1bO", "Alt+Shift+O"),
        ("\x1b[", "Alt+["),
        (
            "\x1b[1;5D\x1b[1;2H\x1bOF\x1b[Z",
            "Ctrl+Left Shift+Home End Shift+Tab",
        ),
        (
            "\x1b[1~\x1b[4~\x1b[3;5~\x1b[6~",
            "Home End Ctrl+Delete PageDown",
        ),
        (
            "\x1bOP\x1b[Q\x1b[13~\x1b[1;2S\x1b[[E\x1b[17~\x1b[24~",
            "F1 F2 F3 Shift+F4 F5 F6 F12",
        ),
        (
            "\x1b[27u\x1b[13;5u\x1b[9;2u\x1b[127;3u",
            "Esc Ctrl+Enter Shift+Tab Alt+Backspace",
        ),
        ("\x1b[27;5;13~", "Ctrl+Enter"),
        (
            "\x1b[57414u\x1b[57400;131u\x1b[57426u\x1b[57376u",
            "Enter Alt+1 Delete F13",
        ),
        ("\x1b[1;193B\x1b[97:65;2u", "Down A"),
    ] {
        assert_eq!(format_keys(bytes), expected, "{bytes:?}");
    }
}

#[test]
fn unknown_and_malformed_sequences_type_nothing() {
    for bytes in [
        &b"\x1b[115;9u"[..], // Super+S
        b"\x1b[115;33u",     // Meta+S
        b"\x1b[115;5:3u",    // release of Ctrl+S
        b"\x1b[57453u",      // AltGr alone
        b"\x1b[?62;4c",      // device attributes
        b"\x1b[I",           // focus report
        b"\x1b[55296u",      // a surrogate
        b"\x1b[99999999999u",
        b"\x1b[<0;0;0M",
        b"\xff\xe4\xb8",
    ] {
        assert_eq!(format_keys([bytes, b"x"].concat()), "x", "{bytes:?}");
    }
    assert_eq!(format_keys("\x1b[1;\x1b[A"), "Up");
}

#[test]
fn mouse_reports_and_pastes_decode() {
    use MouseButton::{Left, Right};
    use MouseEventKind::{Down, Drag, ScrollDown, Up};
    for (bytes, expected_kind) in [
        ("\x1b[<0;3;2M", Down(Left)),
        ("\x1b[<18;3;2M", Down(Right)),
        ("\x1b[<32;3;2M", Drag(Left)),
        ("\x1b[<0;3;2m", Up(Left)),
        ("\x1b[<65;3;2M", ScrollDown),
        ("\x1b[M #\"", Down(Left)),
        ("\x1b[M##\"", Up(Left)),
    ] {
        let [TerminalInput::Mouse(mouse)] = decode(bytes)[..] else {
            panic!("{bytes:?} is not one mouse event");
        };
        assert_eq!((mouse.kind, mouse.column, mouse.row), (expected_kind, 2, 1));
    }
    assert_eq!(
        decode("\x1b[200~é\r\x11\x1b[A\x1b[201~\r"),
        [
            TerminalInput::Paste("é\r\x11\x1b[A".into()),
            TerminalInput::Key(KeySymbol::Enter.into())
        ]
    );
}

#[test]
fn non_latin_letters_run_the_action_of_their_physical_key() {
    let cases = [
        // Russian: with the base layout key, without it, with Caps Lock, and in the legacy encoding.
        ("\x1b[1099::115;5u", "save"),
        ("\x1b[1103;5u", "undo"),
        ("\x1b[1090;69u", "confirm"),
        ("\x1bс", "copy-source"),
        ("\x1bС", "copy-source"),
        ("\x1b[1102:1070:46;4u", "last-segment"),
        ("\x1b[1073;4u", "first-segment"),
        ("\x1bЮ", "last-segment"),
        ("\x1bю", "fix-finding"),
        // Ukrainian
        ("\x1b[1110;5u", "save"),
        // Serbian and Bulgarian letters are on other keys than the same Russian letters.
        ("\x1b[1089::115;5u", "save"),
        ("\x1b[1103::115;5u", "save"),
        ("\x1b[44::113;5u", "quit"),
        // Greek, Hebrew, Arabic and Thai
        ("\x1b[963;5u", "save"),
        ("\x1b[59::113;5u", "quit"),
        ("\x1bψ", "copy-source"),
        ("\x1b[1491;5u", "save"),
        ("\x1b[1587;5u", "save"),
        ("\x1b[3627::115;5u", "save"),
    ];
    assert_actions(&Keymap::<Action>::default(), &cases);
}

#[test]
fn latin_layouts_follow_their_key_labels() {
    let cases = [
        // US, with and without the shifted key
        ("\x1b[46:62;4u", "last-segment"),
        ("\x1b[44;4u", "first-segment"),
        ("\x1b[61:43;4u", "more-edits"),
        ("\x1b[48:41;4u", ""),
        ("\x1b[49;4u", ""),
        // German
        ("\x1b[122::121;5u", "undo"),
        ("\x1b[48:61;4u", "more-edits"),
        ("\x1b[48;4u", "more-edits"),
        ("\x1b[48;3u", "reset-threshold"),
        ("\x1b[60:62;4u", "last-segment"),
        ("\x1b[60;4u", "last-segment"),
        ("\x1b[46:58;4u", ""),
        ("\x1b[223::45;3u", ""),
        // French
        ("\x1b[113::97;5u", "quit"),
        ("\x1b[38:49:49;4u", "take-offer-1"),
        ("\x1b[38;4u", "take-offer-1"),
        ("\x1b[233;4u", "take-offer-2"),
        ("\x1b[233::50;3u", "take-offer-2"),
        ("\x1b[224;4u", "reset-threshold"),
        ("\x1b[45::54;3u", "fewer-edits"),
        ("\x1b[44::109;3u", ""),
        // Dvorak
        ("\x1b[59::122;5u", ""),
    ];
    assert_actions(&Keymap::<Action>::default(), &cases);
}

#[test]
fn annotator_letters_work_on_non_latin_layouts() {
    let cases = [
        ("к", "rep"),
        ("К", "rep"),
        ("щ", "ok"),
        ("δ", "del"),
        ("ö", ""),
        ("\x1b[1099;5u", "export"),
    ];
    assert_actions(&Keymap::<Command>::default(), &cases);
}

#[test]
fn user_binding_takes_precedence_over_physical_key() {
    let keymap = Keymap::<Action>::default()
        .with_overrides("help = ['ctrl+ы', 'alt+ö']")
        .unwrap();
    let cases = [
        ("\x1b[1099::115;5u", "help"),
        ("\x1bÖ", "help"),
        ("\x13", "save"),
    ];
    assert_actions(&keymap, &cases);
}

fn generate_fragment() -> impl Strategy<Value = Vec<u8>> {
    prop_oneof![
        any::<u8>().prop_map(|byte| vec![byte]),
        "\x1b(\\[[<?]?[0-9:;]{0,12}[u~MmAZ]?|O.?|.?)|\x1b\\[20[01]~".prop_map(String::into_bytes),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_bytes_leave_the_decoder_able_to_read_the_next_key(
        fragments in prop::collection::vec(generate_fragment(), 0..30),
    ) {
        // The spaces complete a cut-off mouse report, and the terminator an open paste.
        let inputs = decode([&fragments.concat()[..], b"   \x1b[201~\x11"].concat());
        prop_assert_eq!(inputs.last(), Some(&TerminalInput::Key("ctrl+q".parse().unwrap())));
    }
}
