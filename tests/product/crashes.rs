//! Checks that edits survive a killed editor, a dropped terminal connection and a full disk.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::fd::BorrowedFd;
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use portable_pty::{CommandBuilder, PtySize};
use postedit_session::edit_session::SessionRecord;
use postedit_session::store::{self, Job};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::home::TempHome;
use crate::pty::Pty;

const EDIT: &str = "edit --source en.txt --target de.txt --no-model";
const SEGMENTS: usize = 40;
const SAVE: &str = "\x13";
const UNDO: &str = "\x1a";
const REDO: &str = "\x19";
/// Typed after reopening, to reveal the restored cursor position.
const MARKER: char = '§';

fn create_job() -> TempHome {
    let home = TempHome::new();
    home.write_file(
        "en.txt",
        String::from_iter((0..SEGMENTS).map(|n| format!("Line {n}\n"))),
    );
    home.write_file("de.txt", ExpectedState::default().render_file());
    home
}

fn open_editor(home: &TempHome) -> Pty {
    let mut editor = Pty::spawn(&home.command(EDIT));
    editor.wait_for("Line ");
    editor
}

fn read_saved_file(home: &TempHome) -> String {
    fs::read_to_string(home.path().join("de.txt")).unwrap()
}

/// A reference model of the targets and the cursor after the keys so far.
#[derive(Clone, Debug)]
struct ExpectedState {
    targets: Vec<String>,
    segment: usize,
    cursor: usize,
}

impl Default for ExpectedState {
    fn default() -> Self {
        Self {
            targets: (0..SEGMENTS).map(|n| format!("Zeile {n}")).collect(),
            segment: 0,
            cursor: 0,
        }
    }
}

impl ExpectedState {
    fn render_file(&self) -> String {
        self.targets.join("\n") + "\n"
    }

    fn render_file_with_marker(&self) -> String {
        let mut marked = self.clone();
        marked.insert_char(MARKER);
        marked.render_file()
    }

    fn insert_char(&mut self, character: char) -> String {
        self.targets[self.segment].insert(self.cursor, character);
        self.cursor += character.len_utf8();
        character.into()
    }

    /// Applies a random key, and returns its terminal input sequence.
    fn press_random_key(&mut self, rng: &mut ChaCha8Rng) -> String {
        let target = &mut self.targets[self.segment];
        let before = target.floor_char_boundary(self.cursor.saturating_sub(1));
        let (key, segment, cursor) = match rng.random_range(0..20) {
            0..3 if self.segment + 1 < SEGMENTS => ("\x1b[6~", self.segment + 1, 0),
            3..5 if self.segment > 0 => ("\x1b[5~", self.segment - 1, 0),
            5..8 => ("\x1b[D", self.segment, before),
            8..11 => {
                target.replace_range(before..self.cursor, "");
                ("\x7f", self.segment, before)
            }
            11 if rng.random_ratio(1, 4) => (SAVE, self.segment, self.cursor),
            _ => return self.insert_char(['a', 'ß', '猫', ' '][rng.random_range(0..4)]),
        };
        (self.segment, self.cursor) = (segment, cursor);
        key.into()
    }
}

/// Which edits must survive a kill.
#[derive(Clone, Copy, PartialEq)]
enum Durability {
    /// Those displayed at least 1 s earlier. Holds only on a machine that is not overloaded.
    WithinOneSecond,
    /// Those that the test has observed in the store.
    ObservedInStore,
}

/// One job whose editor is killed repeatedly.
struct CrashScenario {
    home: TempHome,
    rng: ChaCha8Rng,
    /// The state after each key since the editor was opened.
    states: Vec<ExpectedState>,
    /// Total keys pressed, which makes each typed word unique.
    key_count: usize,
}

impl CrashScenario {
    /// Returns the maximum age of any edit that was displayed and then lost.
    fn run(seed: u64, kill_count: usize, durability: Durability) -> Duration {
        let mut scenario = Self {
            home: create_job(),
            rng: ChaCha8Rng::seed_from_u64(seed),
            states: vec![ExpectedState::default()],
            key_count: 0,
        };
        let mut editor = open_editor(&scenario.home);
        let mut oldest_loss = Duration::ZERO;
        for kill in 0..kill_count {
            let displayed_states = scenario.type_random_input(&mut editor, durability);
            let signal = if kill == 1 {
                libc::SIGHUP
            } else {
                libc::SIGKILL
            };
            editor.send_signal(signal);
            let kill_time = Instant::now();
            editor.wait_for_exit();
            scenario.kill_while_starting();

            editor = open_editor(&scenario.home);
            let resumed = scenario.find_resumed_state(&mut editor);
            if let Some((_, display_time)) =
                displayed_states.iter().find(|(state, _)| *state > resumed)
            {
                oldest_loss = oldest_loss.max(kill_time - *display_time);
                assert_eq!(signal, libc::SIGKILL, "seed {seed}: a hang-up lost work");
            }
            let is_kept = match durability {
                Durability::WithinOneSecond => oldest_loss < Duration::from_secs(1),
                Durability::ObservedInStore => resumed >= displayed_states[0].0,
            };
            assert!(
                is_kept,
                "seed {seed}, kill {kill}: lost work {oldest_loss:?} old"
            );
            scenario.undo_and_redo_everything(&mut editor, resumed);
        }
        oldest_loss
    }

    /// Types for a random duration, and returns with keys in flight. Returns `(state index, time)`
    /// for each state observed on screen.
    fn type_random_input(
        &mut self,
        editor: &mut Pty,
        durability: Durability,
    ) -> Vec<(usize, Instant)> {
        let max_milliseconds = if durability == Durability::WithinOneSecond {
            2000
        } else {
            200
        };
        let deadline =
            Instant::now() + Duration::from_millis(self.rng.random_range(0..max_milliseconds));
        let mut displayed_states = Vec::new();
        while displayed_states.is_empty() || Instant::now() < deadline {
            self.press_random_keys(editor);
            let word = format!(" w{}x ", self.key_count);
            for character in word.chars() {
                self.press_key(editor, |state, _| state.insert_char(character));
            }
            // The trailing space is not visible on screen.
            editor.wait_for(word.trim());
            displayed_states.push((self.states.len() - 2, Instant::now()));
            while durability == Durability::ObservedInStore
                && displayed_states.len() == 1
                && !self.is_stored(word.trim())
            {
                thread::sleep(Duration::from_millis(10));
            }
            self.sleep_randomly(150);
        }
        self.press_random_keys(editor);
        self.sleep_randomly(5);
        displayed_states
    }

    fn press_random_keys(&mut self, editor: &mut Pty) {
        for _ in 0..self.rng.random_range(1..8) {
            self.press_key(editor, ExpectedState::press_random_key);
        }
    }

    fn press_key(
        &mut self,
        editor: &mut Pty,
        key: impl FnOnce(&mut ExpectedState, &mut ChaCha8Rng) -> String,
    ) {
        let mut next = self.states.last().unwrap().clone();
        editor.send(&key(&mut next, &mut self.rng));
        self.states.push(next);
        self.key_count += 1;
    }

    /// Only randomizes the time of the kill; it synchronizes nothing.
    fn sleep_randomly(&mut self, max_milliseconds: u64) {
        thread::sleep(Duration::from_micros(
            self.rng.random_range(0..1000 * max_milliseconds),
        ));
    }

    fn read_stored_record(&self) -> SessionRecord {
        let job = Job::new(&self.home.path().join("de.txt")).unwrap();
        let record = store::find_record(&self.home.data_directory(), &job).unwrap();
        record.unwrap_or_default()
    }

    fn is_stored(&self, word: &str) -> bool {
        let mut segments = self.read_stored_record().segments.into_values();
        segments.any(|segment| segment.text.contains(word))
    }

    fn kill_while_starting(&mut self) {
        if self.rng.random_ratio(1, 4) {
            let _killed_when_dropped = Pty::spawn(&self.home.command(EDIT));
            self.sleep_randomly(500);
        }
    }

    fn find_resumed_state(&self, editor: &mut Pty) -> usize {
        editor.send(&format!("{MARKER}{SAVE}"));
        editor.wait_until("a save", |_| read_saved_file(&self.home).contains(MARKER));
        let file = read_saved_file(&self.home);
        let resumed = self
            .states
            .iter()
            .rposition(|state| state.render_file_with_marker() == file);
        resumed.unwrap_or_else(|| panic!("the texts and the cursor never were like this:\n{file}"))
    }

    fn undo_and_redo_everything(&mut self, editor: &mut Pty, resumed: usize) {
        let state = self.states.swap_remove(resumed);
        let steps = self.read_stored_record().metadata.applied_count;
        for (keys, expected) in [
            (UNDO.repeat(steps), ExpectedState::default().render_file()),
            (REDO.repeat(steps), state.render_file_with_marker()),
            ("\x7f".to_owned(), state.render_file()),
        ] {
            editor.send(&(keys + SAVE));
            editor.wait_until(&expected, |_| read_saved_file(&self.home) == expected);
        }
        self.states = vec![state];
    }
}

#[test]
fn killed_editor_restores_cursor_and_undo_history() {
    CrashScenario::run(0, 3, Durability::ObservedInStore);
}

#[test]
#[ignore = "takes minutes"]
fn two_hundred_kills_lose_nothing_older_than_a_second() {
    let ten_jobs = |group: u64| {
        let seeds = 10 * group + 1..=10 * group + 10;
        seeds
            .map(|seed| CrashScenario::run(seed, 6, Durability::WithinOneSecond))
            .max()
    };
    let groups = [0, 1, 2, 3].map(|group| thread::spawn(move || ten_jobs(group)));
    let oldest_loss = groups
        .map(|group| group.join().unwrap().unwrap())
        .into_iter()
        .max()
        .unwrap();
    println!(
        "200 kills and 40 hang-ups; the oldest work that was lost had been on screen for {oldest_loss:.0?}"
    );
}

/// Unlike a signal alone, this also makes every read and write of the terminal fail.
#[test]
fn a_dropped_connection_loses_nothing() {
    let home = create_job();
    let size = PtySize::default();
    let terminal = portable_pty::native_pty_system().openpty(size).unwrap();
    let mut command = CommandBuilder::new(env!("CARGO_BIN_EXE_postedit"));
    command.args(EDIT.split(' '));
    command.cwd(home.path());
    command.env("HOME", home.path());
    command.env_remove("XDG_DATA_HOME");
    command.env_remove("XDG_CONFIG_HOME");
    let mut editor = terminal.slave.spawn_command(command).unwrap();
    drop(terminal.slave);
    // The library's own writer would type a line break when it is dropped.
    // SAFETY: the master keeps its descriptor open for as long as it is borrowed here.
    let master = unsafe { BorrowedFd::borrow_raw(terminal.master.as_raw_fd().unwrap()) };
    let mut connection = File::from(master.try_clone_to_owned().unwrap());
    let mut screen = vt100::Parser::default();
    for (expected_text, keys) in [("Line 0", "Erste \x0eZweite "), ("Zweite Zeile 1", "")] {
        while !screen.screen().contents().contains(expected_text) {
            let mut bytes = [0; 4096];
            let count = connection.read(&mut bytes).unwrap();
            screen.process(&bytes[..count]);
        }
        connection.write_all(keys.as_bytes()).unwrap();
    }
    drop((connection, terminal.master));
    editor.wait().unwrap();

    open_editor(&home)
        .send(&format!("{MARKER}{SAVE}"))
        .wait_for("Saved");
    assert!(read_saved_file(&home).starts_with("Erste Zeile 0\nZweite §Zeile 1\n"));
    let report = home.run_expecting_success("report --source en.txt --target de.txt --format json");
    assert!(report.contains(r#""confirmed":1,"#), "{report}");
}

#[test]
fn second_editor_is_rejected_and_first_continues() {
    let home = create_job();
    let mut first = open_editor(&home);
    let mut second = Pty::spawn(&home.command(EDIT));
    assert_eq!(
        second
            .wait_for("another postedit")
            .wait_for_exit()
            .exit_code(),
        1
    );
    first.send(&format!("Erste {SAVE}")).wait_for("Saved");
    assert!(read_saved_file(&home).starts_with("Erste Zeile 0\n"));
}

#[test]
#[cfg(target_os = "linux")]
fn full_disk_is_reported_and_loses_no_edits() {
    let home = create_job();
    let plain = home.command(EDIT);
    // With its signal ignored, a limit on file size fails writes as a full disk does.
    let mut command = Command::new("sh");
    command.args(["-c", r#"trap '' XFSZ; exec "$0" "$@""#]);
    command
        .arg(plain.get_program())
        .args(plain.get_args())
        .current_dir(home.path());
    command
        .env("HOME", home.path())
        .env_remove("XDG_DATA_HOME")
        .env_remove("XDG_CONFIG_HOME");
    let mut editor = Pty::spawn(&command);
    let process = editor.wait_for("Line 0").process_id() as i32;
    let limit_files_to = |bytes| {
        let limit = libc::rlimit {
            rlim_cur: bytes,
            rlim_max: libc::RLIM_INFINITY,
        };
        // SAFETY: the limit outlives the call, and the process is our own child.
        let status =
            unsafe { libc::prlimit(process, libc::RLIMIT_FSIZE, &limit, std::ptr::null_mut()) };
        assert_eq!(status, 0);
    };

    limit_files_to(0);
    editor.send("Erste ").wait_for("not stored");
    editor.send(SAVE).wait_for("Not saved");
    assert_eq!(
        read_saved_file(&home),
        ExpectedState::default().render_file()
    );
    limit_files_to(libc::RLIM_INFINITY);
    editor.wait_for("1 unsaved");
    drop(editor);
    open_editor(&home).wait_for("Erste Zeile 0");
}
