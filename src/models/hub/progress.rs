//! Formats the progress messages of a download.

use std::time::{Duration, Instant};

use indicatif::HumanDuration;

use super::{BaseModelLocation, ProgressCallback};

const UPDATE_INTERVAL: Duration = Duration::from_millis(250);
const BAR_WIDTH: usize = 10;

pub(super) struct DownloadProgress<'a> {
    model_name: &'a str,
    sink: ProgressCallback<'a>,
    /// The time and file offset at which the current response began, for the transfer rate.
    response_start: (Instant, u64),
    last_update_time: Option<Instant>,
}

impl<'a> DownloadProgress<'a> {
    pub fn start(repository: &'a str, sink: ProgressCallback<'a>) -> Self {
        let progress = Self {
            model_name: repository.rsplit('/').next().unwrap_or(repository),
            sink,
            response_start: (Instant::now(), 0),
            last_update_time: None,
        };
        progress.report("connecting");
        progress
    }

    pub fn begin_response(&mut self, offset: u64) {
        self.response_start = (Instant::now(), offset);
        self.last_update_time = None;
    }

    pub fn update(&mut self, byte_count: u64, total_byte_count: Option<u64>) {
        if (self.last_update_time).is_some_and(|time| time.elapsed() < UPDATE_INTERVAL) {
            return;
        }
        self.last_update_time = Some(Instant::now());
        let (start_time, start_offset) = self.response_start;
        let elapsed = start_time.elapsed();
        // The first reads come from buffers, and say nothing about the connection.
        let bytes_per_second = (elapsed >= UPDATE_INTERVAL)
            .then(|| (byte_count - start_offset) as f64 / elapsed.as_secs_f64());
        self.report(&format_status(
            byte_count,
            total_byte_count,
            bytes_per_second,
        ));
    }

    pub fn report(&self, status: &str) {
        let prefix = BaseModelLocation::DOWNLOAD_PROGRESS_PREFIX;
        (self.sink)(&format!("{prefix}{}: {status}", self.model_name));
    }
}

fn format_status(
    byte_count: u64,
    total_byte_count: Option<u64>,
    bytes_per_second: Option<f64>,
) -> String {
    let Some(total) = total_byte_count.filter(|&total| total > 0 && total >= byte_count) else {
        return format_size(byte_count);
    };
    let percent = (100.0 * byte_count as f64 / total as f64) as usize;
    let filled = "#".repeat(percent * BAR_WIDTH / 100);
    let time_left = bytes_per_second
        .and_then(|rate| Duration::try_from_secs_f64((total - byte_count) as f64 / rate).ok())
        .map(|duration| format!(", {} left", HumanDuration(duration)))
        .unwrap_or_default();
    format!(
        "[{filled:.<BAR_WIDTH$}] {percent}% of {}{time_left}",
        format_size(total)
    )
}

/// In decimal units, as Hugging Face shows sizes.
pub(super) fn format_size(byte_count: u64) -> String {
    match byte_count {
        ..999_000 => format!("{} kB", byte_count.div_ceil(1000)),
        999_000..999_500_000 => format!("{:.0} MB", byte_count as f64 / 1e6),
        _ => format!("{:.1} GB", byte_count as f64 / 1e9),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn status_has_bar_size_and_time_left_when_known() {
        assert_eq!(
            format_status(1_000_000_000, Some(2_200_000_000), Some(5e6)),
            "[####......] 45% of 2.2 GB, 4 minutes left"
        );
        assert_eq!(
            format_status(0, Some(616), Some(0.0)),
            "[..........] 0% of 1 kB"
        );
        assert_eq!(format_status(9_096_718, None, Some(1.0)), "9 MB");
    }
}
