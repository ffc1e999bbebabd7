//! The editor's timers. Time comes from the caller, never from the system clock.

use std::time::{Duration, Instant};

/// Upper bound on the interval between two inputs that counts as working time.
const MAX_IDLE_TIME: Duration = Duration::from_secs(60);

/// Measures the working time between inputs.
#[derive(Default)]
pub struct InputTimer {
    last_input: Option<Instant>,
}

impl InputTimer {
    pub fn started_at(now: Instant) -> Self {
        Self {
            last_input: Some(now),
        }
    }

    /// Returns the time since the previous input, at most `MAX_IDLE_TIME`, or zero for the first.
    pub fn record_input(&mut self, now: Instant) -> Duration {
        let previous_input = self.last_input.replace(now).unwrap_or(now);
        (now - previous_input).min(MAX_IDLE_TIME)
    }
}

pub struct EditorClock {
    /// The time of the event that is being handled, or of the last one.
    pub now: Instant,
    /// Set while the user is typing: when the focused segment is scored again.
    pub rescore_deadline: Option<Instant>,
    input_timer: InputTimer,
}

impl EditorClock {
    pub fn new(now: Instant) -> Self {
        Self {
            now,
            rescore_deadline: None,
            input_timer: InputTimer::default(),
        }
    }

    /// See [`InputTimer::record_input`].
    pub fn record_input(&mut self) -> Duration {
        self.input_timer.record_input(self.now)
    }

    pub fn is_typing(&self) -> bool {
        self.rescore_deadline.is_some()
    }

    pub fn defer_rescoring(&mut self, delay: Duration) {
        self.rescore_deadline = Some(self.now + delay);
    }
}
