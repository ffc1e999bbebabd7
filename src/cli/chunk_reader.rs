//! Reads a stream on a background thread, and yields it in bounded chunks.

use std::sync::mpsc::{self, Receiver};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Error, Result};

/// The first chunk is small for low latency. Later ones grow, since sorting more segments by length
/// reduces padding.
const INITIAL_CHUNK_SIZE: usize = 8;
const CHUNK_GROWTH_FACTOR: usize = 4;
const MAX_CHUNK_SIZE: usize = 512;
const MAX_CHUNK_BYTES: usize = 1 << 20;
const READ_AHEAD: usize = 32;
/// The receive timeout is this times the chunk's length. So a producer of single records gets an
/// immediate response, and a fast producer that pauses still fills its chunk.
const TIMEOUT_PER_ITEM: Duration = Duration::from_millis(1);
const MAX_TIMEOUT: Duration = Duration::from_millis(100);

/// Yields an error only after all preceding items.
pub struct ChunkReader<T> {
    items: Receiver<Result<T>>,
    reader: Option<JoinHandle<()>>,
    count_bytes: fn(&T) -> usize,
    chunk_size: usize,
    max_chunk_size: usize,
    error: Option<Error>,
}

impl<T: Send + 'static> ChunkReader<T> {
    pub fn new(
        mut stream: impl Iterator<Item = Result<T>> + Send + 'static,
        count_bytes: fn(&T) -> usize,
    ) -> Self {
        let (sender, items) = mpsc::sync_channel(READ_AHEAD);
        let read = move || drop(stream.try_for_each(|item| sender.send(item)));
        Self {
            items,
            reader: Some(thread::spawn(read)),
            count_bytes,
            chunk_size: INITIAL_CHUNK_SIZE,
            max_chunk_size: MAX_CHUNK_SIZE,
            error: None,
        }
    }

    /// Caps the chunk size, for slow consumers whose output would otherwise be delayed.
    pub fn with_small_chunks(self) -> Self {
        Self {
            max_chunk_size: INITIAL_CHUNK_SIZE * CHUNK_GROWTH_FACTOR,
            ..self
        }
    }
}

impl<T> ChunkReader<T> {
    fn join_reader(&mut self) -> Option<Result<Vec<T>>> {
        // Propagates a reader panic, which would otherwise look like the end of the input.
        let panic = self.reader.take()?.join().err()?;
        std::panic::resume_unwind(panic)
    }
}

impl<T> Iterator for ChunkReader<T> {
    type Item = Result<Vec<T>>;

    fn next(&mut self) -> Option<Self::Item> {
        let (mut chunk, mut byte_count) = (Vec::new(), 0);
        while self.error.is_none() && chunk.len() < self.chunk_size && byte_count < MAX_CHUNK_BYTES
        {
            let timeout = if chunk.is_empty() {
                Duration::MAX
            } else {
                MAX_TIMEOUT.min(TIMEOUT_PER_ITEM * chunk.len() as u32)
            };
            match self.items.recv_timeout(timeout) {
                Ok(Ok(item)) => {
                    byte_count += (self.count_bytes)(&item);
                    chunk.push(item);
                }
                Ok(Err(error)) => self.error = Some(error),
                Err(_) => break,
            }
        }
        self.chunk_size = self
            .max_chunk_size
            .min(self.chunk_size * CHUNK_GROWTH_FACTOR);
        if chunk.is_empty() {
            return self.error.take().map(Err).or_else(|| self.join_reader());
        }
        Some(Ok(chunk))
    }
}
