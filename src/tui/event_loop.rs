//! The event loop: owns the terminal, and dispatches input, events and signals to a `Runtime`.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};
use std::{io, mem, thread};

use anyhow::{Context, Result};
use crossterm::cursor::MoveTo;
use crossterm::terminal::{BeginSynchronizedUpdate, EndSynchronizedUpdate};
use crossterm::{execute, queue};
use postedit_editor::{Settings, ThemeChoice};
use postedit_pipeline::WorkerResponse;
use postedit_pipeline::worker::{self, ModelWorker};
use postedit_session::store::WriteStatus;
use signal_hook::consts::{
    SIGALRM, SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGUSR1, SIGUSR2, SIGWINCH,
    SIGXCPU, SIGXFSZ,
};
use signal_hook::iterator::Signals;

use super::input::{InputReader, TerminalInput};
use super::repaint::{RowRepainter, repaint_row};
use super::runtime::{LoopControl, Runtime};
use super::terminal::{StdoutTerminal, TerminalGuard, is_in_background};

/// The maximum time spent draining queued messages before the next frame is drawn.
const MAX_DRAIN_DURATION: Duration = Duration::from_millis(30);

/// How long a process that was continued in the background waits for messages before it stops again.
/// A shell's `kill` sends SIGCONT after its signal.
const BACKGROUND_TIMEOUT: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, PartialEq, Eq)]
enum JobState {
    Active,
    /// The process has stopped itself, and its SIGCONT is still to be handled.
    Stopped,
    /// It is running, and has yet to acquire the terminal.
    Continued,
}

enum LoopMessage<E> {
    Input(io::Result<TerminalInput>),
    Event(E),
    /// `None` once the store has recovered.
    StoreError(Option<String>),
    Signal(i32),
}

/// The channel from other threads to the event loop. It is created first, because opening the store
/// needs its health callback.
pub struct EventChannel<E> {
    sender: Sender<LoopMessage<E>>,
    receiver: Receiver<LoopMessage<E>>,
}

impl<E> Default for EventChannel<E> {
    fn default() -> Self {
        let (sender, receiver) = mpsc::channel();
        Self { sender, receiver }
    }
}

impl<E: Send + 'static> EventChannel<E> {
    pub(super) fn create_event_sender(&self) -> impl Fn(E) + Send + Sync + use<E> {
        let sender = self.sender.clone();
        move |event| drop(sender.send(LoopMessage::Event(event)))
    }

    /// `to_event` wraps each response of the worker.
    pub(super) fn spawn_worker(
        &self,
        config: worker::WorkerConfig,
        to_event: fn(WorkerResponse) -> E,
    ) -> ModelWorker {
        let send_event = self.create_event_sender();
        ModelWorker::spawn(config, move |response| send_event(to_event(response)))
    }

    pub fn create_write_status_callback(&self) -> impl Fn(WriteStatus) + Clone + Send + use<E> {
        let sender = self.sender.clone();
        move |status| {
            let error = match status {
                WriteStatus::Failing(cause) => Some(cause),
                WriteStatus::Recovered => None,
            };
            drop(sender.send(LoopMessage::StoreError(error)));
        }
    }

    fn spawn_signal_listener(&self) -> Result<()> {
        // With SIGXFSZ caught, exceeding RLIMIT_FSIZE gives a write error that the editor reports.
        signal_hook::flag::register(SIGXFSZ, Arc::new(AtomicBool::new(false)))?;
        let mut signals = Signals::new([
            SIGALRM, SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGUSR1, SIGUSR2,
            SIGWINCH, SIGXCPU,
        ])?;
        let sender = self.sender.clone();
        thread::spawn(move || {
            signals
                .forever()
                .try_for_each(|signal| sender.send(LoopMessage::Signal(signal)).ok())
        });
        Ok(())
    }

    fn spawn_input_reader(&self) -> io::Result<()> {
        let (mut reader, sender) = (InputReader::open()?, self.sender.clone());
        thread::spawn(move || {
            let last_message = loop {
                match reader.read() {
                    Ok(Some(inputs)) => {
                        for input in inputs {
                            sender.send(LoopMessage::Input(Ok(input)))?;
                        }
                    }
                    Ok(None) => break LoopMessage::Signal(SIGHUP),
                    Err(error) => break LoopMessage::Input(Err(error)),
                }
            };
            sender.send(last_message)
        });
        Ok(())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExitReason {
    Quit,
    Signal(i32),
}

/// Runs until `runtime` quits or a signal arrives. Restores the terminal and flushes the store
/// before it returns.
pub(super) fn run<R: Runtime>(
    mut runtime: R,
    channel: &EventChannel<R::Event>,
    settings: Settings,
) -> Result<ExitReason> {
    let exit_reason = run_in_terminal(&mut runtime, channel, settings);
    runtime
        .flush_store()
        .context("the latest work was not stored")?;
    exit_reason
}

fn run_in_terminal<R: Runtime>(
    runtime: &mut R,
    channel: &EventChannel<R::Event>,
    settings: Settings,
) -> Result<ExitReason> {
    channel.spawn_signal_listener()?;
    let (guard, mut terminal) =
        TerminalGuard::enter(settings, settings.theme == ThemeChoice::Auto)?;
    channel
        .spawn_input_reader()
        .context("cannot open the terminal")?;
    let (messages, mut control) = (&channel.receiver, LoopControl::default());
    let (mut job_state, mut repainter) = (JobState::Active, RowRepainter::default());
    loop {
        control.update_runtime(runtime);
        if let Some(exit_reason) = control.exit_reason {
            return Ok(exit_reason);
        }
        if job_state == JobState::Continued && !is_in_background() {
            guard.acquire(terminal.backend_mut())?;
            (job_state, control.needs_redraw) = (JobState::Active, true);
        }
        let timeout = if job_state == JobState::Active {
            if mem::take(&mut control.needs_redraw) {
                terminal.resize(terminal.size()?.into())?;
                repainter = RowRepainter::default();
            }
            draw_frame(runtime, &mut terminal, &mut repainter)
                .context("cannot draw on the terminal")?;
            (runtime.deadline()).map(|deadline| deadline.saturating_duration_since(Instant::now()))
        } else {
            Some(BACKGROUND_TIMEOUT)
        };
        let mut next = match timeout {
            Some(timeout) => messages.recv_timeout(timeout).ok(),
            None => messages.recv().ok(),
        };
        if next.is_none() && job_state == JobState::Continued && is_in_background() {
            next = Some(LoopMessage::Signal(SIGTSTP));
        }
        let drain_start = Instant::now();
        while let Some(message) = next.take() {
            match message {
                LoopMessage::Input(input) => {
                    let input = input.context("cannot read from the terminal")?;
                    let effects = runtime.handle_input(input);
                    control.execute_effects(runtime, effects);
                }
                LoopMessage::Event(event) => runtime.handle_event(event),
                LoopMessage::StoreError(error) => runtime.set_store_error(error),
                LoopMessage::Signal(SIGTSTP) => {
                    guard.suspend()?;
                    job_state = JobState::Stopped;
                }
                LoopMessage::Signal(SIGCONT) => job_state = JobState::Continued,
                // The next key's meaning depends on the new layout, so that is drawn first.
                LoopMessage::Signal(SIGWINCH) => {
                    control.needs_redraw = true;
                    break;
                }
                LoopMessage::Signal(signal) => {
                    control.exit_reason = Some(ExitReason::Signal(signal))
                }
            }
            if control.exit_reason.is_none() && drain_start.elapsed() < MAX_DRAIN_DURATION {
                next = messages.try_recv().ok();
            }
        }
    }
}

fn draw_frame(
    runtime: &mut impl Runtime,
    terminal: &mut StdoutTerminal,
    repainter: &mut RowRepainter,
) -> io::Result<()> {
    // A synchronized update keeps the terminal from showing a partial frame.
    queue!(terminal.backend_mut(), BeginSynchronizedUpdate)?;
    let mut cursor = None;
    let frame = terminal.draw(|frame| {
        cursor = runtime.draw(frame.buffer_mut());
        if let Some(cursor) = cursor {
            frame.set_cursor_position(cursor);
        }
    })?;
    for (y, cells) in repainter.collect_rows(frame.buffer) {
        repaint_row(terminal.backend_mut(), y, &cells)?;
        if let Some(cursor) = cursor {
            queue!(terminal.backend_mut(), MoveTo(cursor.x, cursor.y))?;
        }
    }
    execute!(terminal.backend_mut(), EndSynchronizedUpdate)
}
