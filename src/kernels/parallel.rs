//! Intra-op and inter-op parallelism, both on rayon's global thread pool.

use std::iter;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

/// The number of [`map_on_thread_pool`] calls in progress.
static ACTIVE_MAP_COUNT: AtomicUsize = AtomicUsize::new(0);

struct ActiveMapGuard;

impl ActiveMapGuard {
    fn new() -> Self {
        ACTIVE_MAP_COUNT.fetch_add(1, Ordering::Relaxed);
        Self
    }
}

impl Drop for ActiveMapGuard {
    fn drop(&mut self) {
        ACTIVE_MAP_COUNT.fetch_sub(1, Ordering::Relaxed);
    }
}

/// Starts the pool with `thread_count` threads. Has no effect if the pool is already running.
pub fn init_thread_pool(thread_count: usize) {
    let _ = ThreadPoolBuilder::new()
        .num_threads(thread_count)
        .build_global();
}

/// The number of threads that one operation may use. It is 1 while [`map_on_thread_pool`] occupies
/// the pool, so that a kernel called from another thread is not queued behind those jobs.
pub fn count_available_threads() -> usize {
    if ACTIVE_MAP_COUNT.load(Ordering::Relaxed) > 0 {
        1
    } else {
        rayon::current_num_threads()
    }
}

/// Inter-op parallelism: starts `jobs` in order, one per thread at a time, and returns their results
/// in order. `init_thread` runs on a thread before its first job.
pub fn map_on_thread_pool<J: Sync, R: Send>(
    jobs: &[J],
    init_thread: impl Fn() + Send + Sync,
    process: impl Fn(&J) -> R + Sync,
) -> Vec<R> {
    let _guard = ActiveMapGuard::new();
    let mut results: Vec<_> = (jobs.iter().enumerate().par_bridge())
        .map_init(init_thread, |(), (index, job)| (index, process(job)))
        .collect();
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Intra-op parallelism: calls `process` on each job. Unlike a parallel iterator, it also uses the
/// calling thread, which starts without waiting for another thread to wake.
pub(crate) fn for_each_parallel<J: Send>(
    jobs: impl ExactSizeIterator<Item = J> + Send,
    process: impl Fn(J) + Sync,
) {
    let extra_thread_count = count_available_threads().min(jobs.len()).saturating_sub(1);
    if extra_thread_count == 0 {
        return jobs.for_each(process);
    }
    let jobs = Mutex::new(jobs);
    let next = || jobs.lock().unwrap_or_else(PoisonError::into_inner).next();
    let run_jobs = || iter::from_fn(next).for_each(&process);
    rayon::in_place_scope(|scope| {
        (0..extra_thread_count).for_each(|_| scope.spawn(|_| run_jobs()));
        run_jobs();
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mapped_jobs_keep_their_order_and_run_single_threaded_kernels() {
        let jobs: Vec<usize> = (0..100).collect();
        let results = map_on_thread_pool(&jobs, || (), |&job| (job, count_available_threads()));
        assert!(results.into_iter().eq(jobs.iter().map(|&job| (job, 1))));
    }
}
