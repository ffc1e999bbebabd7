//! Shows the progress of a training run.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use postedit_models::StepReport;

/// Time between log lines when stderr is not a terminal.
const LOG_INTERVAL: Duration = Duration::from_secs(30);
/// Weight of the latest step in the exponential moving average of the loss.
const LOSS_SMOOTHING: f32 = 0.02;

/// Shows progress and time left: as a bar on a terminal, and as lines in a log.
pub struct TrainingProgress {
    pub bar: ProgressBar,
    /// End time and number of the first step in this process.
    first_step: Option<(Instant, usize)>,
    last_log_time: Instant,
    token_count: usize,
    smoothed_loss: f32,
}

impl TrainingProgress {
    pub fn new() -> Result<Self> {
        let bar = if io::stderr().is_terminal() {
            ProgressBar::no_length()
        } else {
            ProgressBar::hidden()
        };
        bar.set_style(ProgressStyle::with_template("{bar:20} {wide_msg}")?);
        Ok(Self {
            bar,
            first_step: None,
            last_log_time: Instant::now(),
            token_count: 0,
            smoothed_loss: 0.0,
        })
    }

    pub fn update(
        &mut self,
        &StepReport {
            step,
            step_count: steps,
            token_count: tokens,
            loss,
        }: &StepReport,
    ) {
        // A multi-part model restarts the step count at 1 for each part.
        let Some((start_time, first_step)) = self.first_step.filter(|&(_, first)| first < step)
        else {
            self.token_count = 0;
            (self.first_step, self.smoothed_loss) = (Some((Instant::now(), step)), loss);
            return;
        };
        let timed_steps = step - first_step;
        self.token_count += tokens;
        self.smoothed_loss +=
            (loss - self.smoothed_loss) * LOSS_SMOOTHING.max(1.0 / (timed_steps + 1) as f32);
        let line = format!(
            "step {step} of {steps}, loss {:.3}, {:.0} tokens a second, {} left",
            self.smoothed_loss,
            self.token_count as f64 / start_time.elapsed().as_secs_f64(),
            HumanDuration(
                start_time
                    .elapsed()
                    .mul_f64((steps - step) as f64 / timed_steps as f64)
            )
        );
        if self.bar.is_hidden() && (self.last_log_time.elapsed() > LOG_INTERVAL || step == steps) {
            eprintln!("{line}");
            self.last_log_time = Instant::now();
        }
        self.bar.set_length(steps as u64);
        self.bar.set_position(step as u64);
        self.bar.set_message(line);
    }
}
