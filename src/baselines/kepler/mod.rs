//! The systems of Unbabel's WMT19 submission that need no pre-trained encoder of their own.

pub mod ape;
pub mod baseline;
mod lexicon;
pub mod linear;
pub mod nuqe;
pub mod predest;
pub mod stacked;
mod vocabulary;
mod word_form;
