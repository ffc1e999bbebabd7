//! Shows a model's loading messages on stderr. Download progress is one updating line on a
//! terminal, and a few lines in a log.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use postedit_models::BaseModelLocation;

/// Time between the first two download lines of a log. It doubles after each line.
const INITIAL_LOG_INTERVAL: Duration = Duration::from_secs(15);

pub struct StatusLine {
    /// The command's own bar, which displays all other messages. If it is hidden, they are printed.
    command_bar: ProgressBar,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    download_bar: Option<ProgressBar>,
    /// The style to restore to `command_bar` while it serves as `download_bar`.
    command_style: Option<ProgressStyle>,
    throttle: LogThrottle,
}

impl StatusLine {
    pub fn new() -> Self {
        Self::with_bar(ProgressBar::hidden())
    }

    pub fn with_bar(command_bar: ProgressBar) -> Self {
        Self {
            command_bar,
            state: Mutex::default(),
        }
    }

    pub fn report(&self, message: &str) {
        let mut state = self.state.lock().expect("no holder panics");
        if message.starts_with(BaseModelLocation::DOWNLOAD_PROGRESS_PREFIX) {
            return self.report_download(&mut state, message);
        }
        state.download_bar = None;
        if let Some(style) = state.command_style.take() {
            self.command_bar.set_style(style);
        }
        if self.command_bar.is_hidden() {
            eprintln!("{message}");
        } else {
            self.command_bar.set_message(message.to_owned());
        }
    }

    fn report_download(&self, state: &mut State, message: &str) {
        let bar = state.download_bar.get_or_insert_with(|| {
            let bar = if self.command_bar.is_hidden() {
                ProgressBar::no_length().with_finish(ProgressFinish::AndClear)
            } else {
                state.command_style = Some(self.command_bar.style());
                self.command_bar.clone()
            };
            bar.with_style(ProgressStyle::with_template("{wide_msg}").expect("a valid template"))
        });
        if !bar.is_hidden() {
            bar.set_message(message.to_owned());
        } else if state.throttle.try_acquire(Instant::now()) {
            eprintln!("{message}");
        }
    }
}

/// Allows lines at exponentially growing intervals.
#[derive(Default)]
struct LogThrottle {
    next_line_time: Option<Instant>,
    line_count: u32,
}

impl LogThrottle {
    fn try_acquire(&mut self, now: Instant) -> bool {
        let is_due = self.next_line_time.is_none_or(|time| now >= time);
        if is_due {
            self.next_line_time = Some(now + INITIAL_LOG_INTERVAL * 2u32.pow(self.line_count));
            self.line_count += 1;
        }
        is_due
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_hour_download_logs_eight_lines() {
        let (start, mut throttle) = (Instant::now(), LogThrottle::default());
        let logged_seconds: Vec<u64> = (0..3600)
            .filter(|&second| throttle.try_acquire(start + Duration::from_secs(second)))
            .collect();
        assert_eq!(logged_seconds, [0, 15, 45, 105, 225, 465, 945, 1905]);
    }
}
