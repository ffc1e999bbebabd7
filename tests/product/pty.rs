//! Runs a program in a pseudo-terminal, and reads its screen as a terminal would.

use std::io::{Read, Write};
use std::process::Command;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, ExitStatus, MasterPty, PtySize};

/// Only a failing test reaches it. It allows for loading the model on a busy machine.
const TIMEOUT: Duration = Duration::from_secs(180);

pub struct Pty {
    child: Box<dyn Child + Send + Sync>,
    master: Box<dyn MasterPty + Send>,
    writer: Box<dyn Write + Send>,
    output: Receiver<Vec<u8>>,
    parser: vt100::Parser,
    /// The `termios` settings before the program started, formatted with `Debug`.
    initial_termios: String,
    /// All that the program has written so far.
    pub raw_output: Vec<u8>,
}

impl Pty {
    /// Starts `command`, with its working directory and environment, on a screen of 120x32.
    pub fn spawn(command: &Command) -> Self {
        let size = PtySize {
            cols: 120,
            rows: 32,
            ..PtySize::default()
        };
        let pair = portable_pty::native_pty_system().openpty(size).unwrap();
        let mut builder = CommandBuilder::new(command.get_program());
        builder.args(command.get_args());
        builder.cwd(command.get_current_dir().unwrap_or(".".as_ref()));
        builder.env_remove("NO_COLOR");
        for (name, value) in command.get_envs() {
            match value {
                Some(value) => builder.env(name, value),
                None => builder.env_remove(name),
            }
        }
        let (mut reader, (sender, output)) =
            (pair.master.try_clone_reader().unwrap(), mpsc::channel());
        thread::spawn(move || {
            let mut bytes = [0; 1 << 14];
            while let Ok(count @ 1..) = reader.read(&mut bytes) {
                sender.send(bytes[..count].to_vec()).ok();
            }
        });
        Self {
            initial_termios: format!("{:?}", pair.master.get_termios()),
            child: pair.slave.spawn_command(builder).unwrap(),
            writer: pair.master.take_writer().unwrap(),
            master: pair.master,
            output,
            parser: vt100::Parser::new(
                size.rows.try_into().unwrap(),
                size.cols.try_into().unwrap(),
                0,
            ),
            raw_output: Vec::new(),
        }
    }

    /// Sends what a keyboard would: `"\x13"` is Ctrl+S, and `"\x1b[6~"` is PageDown.
    pub fn send(&mut self, keys: &str) -> &mut Self {
        self.writer.write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn send_signal(&self, signal: i32) {
        // SAFETY: `kill` touches no memory, and the process is our own child.
        assert_eq!(unsafe { libc::kill(self.process_id() as i32, signal) }, 0);
    }

    /// Signals the foreground job of the shell that was spawned.
    pub fn signal_foreground_job(&self, signal: i32) {
        let process_group = self.master.process_group_leader().unwrap();
        // SAFETY: `killpg` touches no memory, and the group is on our own pseudo-terminal.
        assert_eq!(unsafe { libc::killpg(process_group, signal) }, 0);
    }

    pub fn wait_until_stopped(&self) {
        let mut status = 0;
        // SAFETY: `status` outlives the call, and the process is our own child.
        unsafe { libc::waitpid(self.process_id() as i32, &mut status, libc::WUNTRACED) };
        assert!(libc::WIFSTOPPED(status));
    }

    pub fn process_id(&self) -> u32 {
        self.child.process_id().unwrap()
    }

    pub fn resize(&mut self, cols: u16, rows: u16) {
        self.parser
            .screen_mut()
            .set_size(rows.try_into().unwrap(), cols.try_into().unwrap());
        self.master
            .resize(PtySize {
                cols,
                rows,
                ..PtySize::default()
            })
            .unwrap();
    }

    /// Reads all available output without blocking.
    #[allow(dead_code, reason = "only the benchmarks use it")]
    pub fn drain_output(&mut self) {
        while self.read_output(Instant::now()).is_ok() {}
    }

    pub fn screen(&self) -> &vt100::Screen {
        self.parser.screen()
    }

    #[track_caller]
    pub fn wait_for(&mut self, text: &str) -> &mut Self {
        self.wait_until(text, |screen| screen.contents().contains(text))
    }

    #[track_caller]
    pub fn wait_until(
        &mut self,
        description: &str,
        predicate: impl Fn(&vt100::Screen) -> bool,
    ) -> &mut Self {
        let deadline = Instant::now() + TIMEOUT;
        while self.is_mid_frame() || !predicate(self.screen()) {
            if let Err(cause) = self.read_output(deadline) {
                panic!(
                    "{cause} before {description:?} showed on:\n{}",
                    self.screen().contents()
                );
            }
        }
        self
    }

    /// Waits for the program to end, and reads the last of its output.
    #[track_caller]
    pub fn wait_for_exit(&mut self) -> ExitStatus {
        let deadline = Instant::now() + TIMEOUT;
        loop {
            match self.read_output(deadline) {
                Ok(()) => {}
                Err(RecvTimeoutError::Disconnected) => return self.child.wait().unwrap(),
                Err(RecvTimeoutError::Timeout) => {
                    panic!("timed out waiting for exit:\n{}", self.screen().contents())
                }
            }
        }
    }

    #[track_caller]
    pub fn assert_restored(&self) {
        let screen = self.screen();
        assert!(!screen.alternate_screen() && !screen.hide_cursor() && !screen.bracketed_paste());
        assert_eq!(screen.mouse_protocol_mode(), vt100::MouseProtocolMode::None);
        assert_eq!(
            format!("{:?}", self.master.get_termios()),
            self.initial_termios
        );
    }

    /// The editor brackets each frame as a synchronized update.
    fn is_mid_frame(&self) -> bool {
        let mut markers = self
            .raw_output
            .windows(8)
            .filter(|bytes| bytes.starts_with(b"\x1b[?2026"));
        markers
            .next_back()
            .is_some_and(|marker| marker.ends_with(b"h"))
    }

    fn read_output(&mut self, deadline: Instant) -> Result<(), RecvTimeoutError> {
        let bytes = self
            .output
            .recv_timeout(deadline.saturating_duration_since(Instant::now()))?;
        self.parser.process(&bytes);
        self.raw_output.extend(bytes);
        Ok(())
    }
}

impl Drop for Pty {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            self.send_signal(libc::SIGKILL);
            self.child.wait().ok();
        }
    }
}

/// Whether the editor's screen describes an edit.
pub fn shows_edit(screen: &vt100::Screen) -> bool {
    let contents = screen.contents();
    ["REP replace", "INS insert", "DEL delete"]
        .iter()
        .any(|edit| contents.contains(edit))
}
