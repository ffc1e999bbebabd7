//! The worker thread that loads the spelling dictionaries and computes their suggestions.

use std::sync::mpsc::{self, Sender};
use std::thread;

use postedit_checks::Dictionaries;
use postedit_editor::Event;
use postedit_text::Language;

/// Loads the dictionaries of a file's target languages. It is slow, and runs on the worker thread.
pub type DictionaryLoader = Box<dyn FnOnce() -> Dictionaries + Send>;

/// Each request is a language and a misspelled word.
pub fn spawn(
    load_dictionaries: DictionaryLoader,
    send_event: impl Fn(Event) + Send + 'static,
) -> Sender<(Language, String)> {
    let (requests, receiver) = mpsc::channel::<(Language, String)>();
    thread::spawn(move || {
        let dictionaries = load_dictionaries();
        send_event(Event::Dictionaries(dictionaries.clone()));
        while let Ok(first) = receiver.recv() {
            let (language, word) = receiver.try_iter().last().unwrap_or(first);
            let spellings = dictionaries.suggest_corrections(&language, &word);
            send_event(Event::Spellings(word, spellings));
        }
    });
    requests
}
