//! Measures the wall time, CPU time and peak memory of a command or a key press.

use std::fs::{self, File};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{mem, thread};

use crate::pty::Pty;

#[derive(Clone, Copy, Default)]
pub struct ResourceUsage {
    pub wall: Duration,
    /// Nearly independent of machine load, so growth ratios use it.
    pub cpu: Duration,
    /// Peak resident memory since the process started.
    pub peak_kb: u64,
}

impl ResourceUsage {
    /// Runs `command` to completion, with stdout in the file `output` in its working directory.
    pub fn measure_command(mut command: Command) -> Self {
        let directory = command.get_current_dir().unwrap().to_owned();
        let [output, errors] =
            ["output", "errors"].map(|name| File::create(directory.join(name)).unwrap());
        let start = Instant::now();
        #[expect(clippy::zombie_processes, reason = "wait4 waits for it")]
        let child = command.stdout(output).stderr(errors).spawn().unwrap();
        // SAFETY: zeroes are a valid `rusage`, and both pointers outlive the call.
        let (status, usage) = unsafe {
            let (mut status, mut usage) = (0, mem::zeroed());
            assert!(libc::wait4(child.id() as i32, &mut status, 0, &mut usage) > 0);
            (status, usage)
        };
        let (wall, errors) = (
            start.elapsed(),
            fs::read_to_string(directory.join("errors")),
        );
        assert_eq!(status, 0, "{command:?}: {}", errors.unwrap());
        let time =
            |time: libc::timeval| Duration::new(time.tv_sec as u64, 1000 * time.tv_usec as u32);
        Self {
            wall,
            cpu: time(usage.ru_utime) + time(usage.ru_stime),
            peak_kb: usage.ru_maxrss as u64,
        }
    }

    /// Measures all threads of the running process `process_id` during `action`.
    pub fn measure_process(process_id: u32, action: impl FnOnce()) -> Self {
        let (before, start) = (read_process_cpu_time(process_id), Instant::now());
        action();
        Self {
            wall: start.elapsed(),
            cpu: read_process_cpu_time(process_id) - before,
            peak_kb: read_peak_memory_kb(process_id),
        }
    }

    /// Computes the percentile of each time separately, and the maximum of `peak_kb`.
    pub fn percentile(costs: &[Self], percent: usize) -> Self {
        fn select_percentile<T: Ord + Copy>(
            costs: &[ResourceUsage],
            percent: usize,
            measure: fn(&ResourceUsage) -> T,
        ) -> T {
            let mut values: Vec<_> = costs.iter().map(measure).collect();
            values.sort();
            values[(values.len() * percent / 100).min(values.len() - 1)]
        }
        Self {
            wall: select_percentile(costs, percent, |cost| cost.wall),
            cpu: select_percentile(costs, percent, |cost| cost.cpu),
            peak_kb: select_percentile(costs, 100, |cost| cost.peak_kb),
        }
    }
}

#[cfg(not(target_os = "linux"))]
fn read_process_cpu_time(_process_id: u32) -> Duration {
    unreachable!("`main` runs no benchmark on this system")
}

#[cfg(target_os = "linux")]
fn read_process_cpu_time(process_id: u32) -> Duration {
    // SAFETY: zeroes are a valid `timespec`, and both pointers outlive their calls.
    let time = unsafe {
        let (mut clock, mut time) = (0, mem::zeroed());
        assert_eq!(libc::clock_getcpuclockid(process_id as i32, &mut clock), 0);
        assert_eq!(libc::clock_gettime(clock, &mut time), 0);
        time
    };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

fn read_main_thread_cpu_time(process_id: u32) -> Duration {
    let stats = fs::read_to_string(format!("/proc/{process_id}/schedstat")).unwrap();
    Duration::from_nanos(stats.split(' ').next().unwrap().parse().unwrap())
}

fn read_peak_memory_kb(process_id: u32) -> u64 {
    let status = fs::read_to_string(format!("/proc/{process_id}/status")).unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    peak.unwrap().trim_end_matches("kB").trim().parse().unwrap()
}

/// The editor in a pseudo-terminal. Times include rendering.
pub struct TimedEditor {
    pub pty: Pty,
    launch_time: Instant,
}

impl TimedEditor {
    pub fn launch(command: &Command) -> Self {
        Self {
            launch_time: Instant::now(),
            pty: Pty::spawn(command),
        }
    }

    pub fn measure_launch_until(
        &mut self,
        description: &str,
        predicate: impl Fn(&vt100::Screen) -> bool,
    ) -> ResourceUsage {
        let process_id = self.pty.wait_until(description, predicate).process_id();
        ResourceUsage {
            wall: self.launch_time.elapsed(),
            cpu: read_process_cpu_time(process_id),
            peak_kb: read_peak_memory_kb(process_id),
        }
    }

    pub fn measure_launch_until_text(&mut self, text: &str) -> ResourceUsage {
        self.measure_launch_until(text, |screen| screen.contents().contains(text))
    }

    pub fn measure_keys(&mut self, keys: &str, expected_text: &str) -> ResourceUsage {
        ResourceUsage::measure_process(self.pty.process_id(), || {
            self.pty.send(keys).wait_for(expected_text);
        })
    }

    /// Cycles through `keys`, waiting after each for the cursor or the row containing `row_text` to
    /// change. CPU time is the UI thread's only, since a model may be running.
    pub fn measure_default_presses(&mut self, keys: &[&str], row_text: &str) -> Vec<ResourceUsage> {
        self.measure_presses(keys, row_text, 100)
    }

    pub fn measure_presses(
        &mut self,
        keys: &[&str],
        row_text: &str,
        press_count: usize,
    ) -> Vec<ResourceUsage> {
        let capture_state = |screen: &vt100::Screen| {
            let row = screen.rows(0, 120).find(|row| row.contains(row_text));
            (row, screen.cursor_position())
        };
        let process_id = self.pty.process_id();
        let press = |key: &&str| {
            self.pty.drain_output();
            let (before, cpu, start) = (
                capture_state(self.pty.screen()),
                read_main_thread_cpu_time(process_id),
                Instant::now(),
            );
            (self.pty.send(key)).wait_until("a change", |screen| capture_state(screen) != before);
            let wall = start.elapsed();
            // A realistic delay between keys, during which the model can use the CPU.
            thread::sleep(Duration::from_millis(20));
            ResourceUsage {
                wall,
                cpu: read_main_thread_cpu_time(process_id) - cpu,
                peak_kb: read_peak_memory_kb(process_id),
            }
        };
        keys.iter().cycle().take(press_count).map(press).collect()
    }

    /// Measures 3 s without input, after waiting up to 60 s for background work to finish.
    pub fn measure_idle(&self) -> ResourceUsage {
        let process_id = self.pty.process_id();
        let measure_sleep = |seconds| {
            ResourceUsage::measure_process(process_id, || {
                thread::sleep(Duration::from_secs(seconds))
            })
        };
        let _ = (0..60).find(|_| measure_sleep(1).cpu < Duration::from_millis(5));
        measure_sleep(3)
    }
}
