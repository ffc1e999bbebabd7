//! The worker thread that owns the translation memory, so that searches never block input.

use std::sync::mpsc::{self, Sender};
use std::thread;

use postedit_editor::{Event, MemoryRequest};
use postedit_resources::memory::TranslationMemory;

/// Loads the initial translation memory. It may be slow, and runs on the worker thread.
pub type MemoryLoader = Box<dyn FnOnce() -> anyhow::Result<TranslationMemory> + Send>;

pub fn spawn(
    load_memory: MemoryLoader,
    send_event: impl Fn(Event) + Send + 'static,
) -> Sender<MemoryRequest> {
    let (requests, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut memory = load_memory().unwrap_or_else(|error| {
            send_event(Event::Warning(format!(
                "The translation memory was not read: {error:#}"
            )));
            TranslationMemory::default()
        });
        if let Some(warning) = memory.take_warnings() {
            send_event(Event::Warning(warning));
        }
        while let Ok(first) = receiver.recv() {
            // Of the queued searches, only the newest of each kind is run.
            let (mut query, mut phrase) = (None, None);
            for request in [first].into_iter().chain(receiver.try_iter()) {
                match request {
                    MemoryRequest::Add(entry, pair) => memory.add_for_pair(entry, pair.as_ref()),
                    MemoryRequest::Remove(segment) => memory.remove_segment(segment),
                    MemoryRequest::Matches(source, pair) => query = Some((source, pair)),
                    MemoryRequest::Concordance(requested_phrase) => phrase = Some(requested_phrase),
                }
            }
            if let Some((source, pair)) = query {
                let matches = memory.find_matches(&source, pair.as_ref());
                send_event(Event::Matches(source, matches));
            }
            if let Some(phrase) = phrase {
                let hits = memory.search_concordance(&phrase);
                send_event(Event::Concordance(phrase, hits));
            }
        }
    });
    requests
}
