//! Shares the CPU's cores between libtorch and the thread pool of `postedit_kernels`.

use std::sync::OnceLock;

/// Sizes the thread pool to libtorch's default thread count, which it returns: the number of cores,
/// or `OMP_NUM_THREADS`. Only the first call has an effect.
pub fn init_thread_pool() -> usize {
    static THREAD_COUNT: OnceLock<usize> = OnceLock::new();
    *THREAD_COUNT.get_or_init(|| {
        let thread_count = tch::get_num_threads() as usize;
        postedit_kernels::init_thread_pool(thread_count);
        thread_count
    })
}

/// Restricts libtorch to the calling thread. Its idle threads spin, and would starve the pool.
pub fn disable_intra_op_parallelism() {
    // The first query initializes libtorch on this thread, which would overwrite the setting.
    tch::get_num_threads();
    tch::set_num_threads(1);
}
