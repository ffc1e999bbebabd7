//! Translation memories and glossaries.

mod bilingual;
pub mod glossary;
pub mod memory;
