//! In-memory screens with a fake clock and a mock model. `tests/product` includes this module too,
//! so it refers to this crate as `postedit_tui`.

pub mod annotator;
pub mod cells;
pub mod editor;
pub mod mock_model;
