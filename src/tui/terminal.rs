//! Sets raw mode and terminal modes, and restores them on exit, suspension, panic or crash.

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Stdout, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::sync::{Mutex, OnceLock};
use std::{mem, panic, ptr, thread};

use anyhow::{Context, Result};
use crossterm::terminal::{disable_raw_mode, enable_raw_mode};
use postedit_editor::{BidiMode, Settings};
use ratatui::backend::CrosstermBackend;
use rustix::stdio;
use rustix::termios::{OptionalActions, Termios, tcgetattr, tcsetattr};

/// The escape sequences `[enable, disable]`.
type TerminalMode = [&'static str; 2];

/// The disable sequence also ends an unfinished synchronized update.
const ALTERNATE_SCREEN: TerminalMode = ["\x1b[?1049h", "\x1b[?2026l\x1b[0m\x1b[?1049l\x1b[?25h"];
const BRACKETED_PASTE: TerminalMode = ["\x1b[?2004h", "\x1b[?2004l"];
/// Flags 1 and 4 of the kitty keyboard protocol: Ctrl+Enter differs from Enter, and a key comes with
/// its shifted and US-layout characters. Other terminals ignore it.
const KITTY_KEYBOARD: TerminalMode = ["\x1b[>5u", "\x1b[<u"];
/// A grapheme that the terminal draws wider than expected must not spill into the next row.
const NO_AUTOWRAP: TerminalMode = ["\x1b[?7l", "\x1b[?7h"];
/// Clicks, drags and the wheel. crossterm's own switch also reports every bare movement.
const MOUSE_TRACKING: TerminalMode = ["\x1b[?1002h\x1b[?1006h", "\x1b[?1006l\x1b[?1002l"];
/// ECMA-48's explicit mode, in which the terminal leaves right-to-left text where it is put.
const EXPLICIT_BIDI: TerminalMode = ["\x1b[8l", "\x1b[8h"];
const BACKGROUND_COLOR_QUERY: &str = "\x1b]11;?\x1b\\";

/// Large enough for a whole frame to reach the terminal in one write.
const OUTPUT_BUFFER_BYTES: usize = 1 << 16;

/// The state to restore. It is global because the panic hook needs it too.
static SAVED_STATE: Mutex<Option<SavedTerminalState>> = Mutex::new(None);

/// The reset sequence and original `termios` for the signal handler, which must not take a lock.
static CRASH_RESTORE_STATE: OnceLock<(String, Termios)> = OnceLock::new();

struct SavedTerminalState {
    reset_sequence: String,
    stderr: Option<OwnedFd>,
}

pub type StdoutTerminal = ratatui::Terminal<CrosstermBackend<BufWriter<Stdout>>>;

/// RAII guard that restores the terminal when dropped.
pub struct TerminalGuard {
    modes: Vec<TerminalMode>,
}

impl TerminalGuard {
    pub fn enter(settings: Settings, query_background: bool) -> Result<(Self, StdoutTerminal)> {
        let mut modes = vec![ALTERNATE_SCREEN, BRACKETED_PASTE, NO_AUTOWRAP];
        modes.extend(settings.kitty_keyboard.then_some(KITTY_KEYBOARD));
        modes.extend(settings.mouse.then_some(MOUSE_TRACKING));
        modes.extend((settings.bidi == BidiMode::Editor).then_some(EXPLICIT_BIDI));

        // Other threads' panics are caught and displayed, so they must not restore the terminal.
        let (drawing_thread, previous_hook) = (thread::current().id(), panic::take_hook());
        panic::set_hook(Box::new(move |panic| {
            if thread::current().id() == drawing_thread {
                restore_terminal();
            }
            previous_hook(panic);
        }));

        let guard = Self { modes };
        install_crash_handler(&guard.get_reset_sequence());
        let mut output = BufWriter::with_capacity(OUTPUT_BUFFER_BYTES, io::stdout());
        guard.acquire(&mut output)?;
        if query_background {
            output.write_all(BACKGROUND_COLOR_QUERY.as_bytes())?;
        }
        Ok((guard, StdoutTerminal::new(CrosstermBackend::new(output))?))
    }

    /// Sets raw mode and `self.modes`. After an uncaught SIGSTOP they count as set although the shell
    /// may have changed them, so they are reset first.
    pub fn acquire(&self, output: &mut impl Write) -> Result<()> {
        restore_terminal();
        let stderr = silence_stderr()?;
        *SAVED_STATE.lock().expect("the lock is not poisoned") = Some(SavedTerminalState {
            reset_sequence: self.get_reset_sequence(),
            stderr,
        });
        enable_raw_mode().context("cannot read keys from the terminal")?;
        let sequence: String = self.modes.iter().map(|[on, _]| *on).collect();
        Ok(output.write_all(sequence.as_bytes())?)
    }

    /// Restores the terminal and stops the process. Returns after SIGCONT.
    pub fn suspend(&self) -> io::Result<()> {
        restore_terminal();
        signal_hook::low_level::raise(libc::SIGSTOP)
    }

    fn get_reset_sequence(&self) -> String {
        self.modes.iter().rev().map(|[_, off]| *off).collect()
    }
}

/// Whether job control has given the terminal to another process group.
pub fn is_in_background() -> bool {
    // SAFETY: neither call touches memory.
    let (foreground_group, own_group) =
        unsafe { (libc::tcgetpgrp(libc::STDOUT_FILENO), libc::getpgrp()) };
    foreground_group > 0 && foreground_group != own_group
}

impl Drop for TerminalGuard {
    fn drop(&mut self) {
        restore_terminal();
    }
}

/// Restores the terminal on fatal signals: a libtorch fault or failed allocation does not unwind.
fn install_crash_handler(reset_sequence: &str) {
    extern "C" fn handle_crash_signal(signal: libc::c_int) {
        // These three calls are async-signal-safe: each is one system call, without a lock.
        if let Some((reset_sequence, termios)) = CRASH_RESTORE_STATE.get() {
            rustix::io::write(stdio::stdout(), reset_sequence.as_bytes()).ok();
            tcsetattr(stdio::stdout(), OptionalActions::Now, termios).ok();
        }
        signal_hook::low_level::raise(signal).ok();
    }
    if let Ok(termios) = tcgetattr(stdio::stdout()) {
        CRASH_RESTORE_STATE.get_or_init(|| (reset_sequence.to_owned(), termios));
    }
    // SAFETY: all zeros is a valid `sigaction`, and the handler is async-signal-safe.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = handle_crash_signal as *const () as libc::sighandler_t;
        action.sa_flags = libc::SA_RESETHAND | libc::SA_ONSTACK;
        for signal in [
            libc::SIGABRT,
            libc::SIGBUS,
            libc::SIGFPE,
            libc::SIGILL,
            libc::SIGSEGV,
        ] {
            libc::sigaction(signal, &action, ptr::null_mut());
        }
    }
}

/// libtorch's warnings and other threads' panics would be printed across the screen.
fn silence_stderr() -> io::Result<Option<OwnedFd>> {
    if !io::stderr().is_terminal() {
        return Ok(None);
    }
    let original = io::stderr().as_fd().try_clone_to_owned()?;
    stdio::dup2_stderr(File::options().write(true).open("/dev/null")?)?;
    Ok(Some(original))
}

/// Errors are ignored: the terminal may be gone, and there is nowhere left to report them.
fn restore_terminal() {
    let Some(saved_state) = SAVED_STATE
        .lock()
        .ok()
        .and_then(|mut saved_state| saved_state.take())
    else {
        return;
    };
    io::stdout()
        .write_all(saved_state.reset_sequence.as_bytes())
        .and_then(|()| io::stdout().flush())
        .ok();
    disable_raw_mode().ok();
    if let Some(stderr) = saved_state.stderr {
        stdio::dup2_stderr(stderr).ok();
    }
}
