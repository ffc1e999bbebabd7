//! End-to-end tests of each system, and of the registry that selects it.

mod kepler;
#[path = "../../models/tests/pairs.rs"]
mod pairs;
#[path = "../../models/tests/tiny.rs"]
mod tiny;
mod transfer;
mod wei;

use std::fs;

use postedit_models::{Architecture, Recipe};

use crate::register_systems;

#[test]
fn all_shipped_recipes_parse_and_round_trip() {
    register_systems();
    let directory = concat!(env!("CARGO_MANIFEST_DIR"), "/../../config/recipes");
    for file in fs::read_dir(directory).unwrap() {
        let recipe = Recipe::read(&file.unwrap().path()).unwrap();
        let json = serde_json::to_string(&recipe).unwrap();
        assert_eq!(serde_json::from_str::<Recipe>(&json).unwrap(), recipe);
    }
}

#[test]
fn design_is_serialized_with_system_first_and_f32_precision() {
    register_systems();
    let json = r#"{"miss_cost":0.7,"system":"linear","table_bits":8}"#;
    let architecture: Architecture = serde_json::from_str(json).unwrap();
    assert_eq!(
        serde_json::to_string(&architecture).unwrap(),
        r#"{"system":"linear","table_bits":8,"miss_cost":0.7}"#
    );
}

#[test]
fn unknown_system_error_lists_known_systems() {
    register_systems();
    let error = serde_json::from_str::<Architecture>(r#"{"system":"kiwi"}"#).unwrap_err();
    assert_eq!(
        error.to_string(),
        "unknown variant `kiwi`, expected one of `one-pass`, `paper`, `tagger`, `aligner`, \
         `gap-linker`, `transfer`, `linear`, `stacked`, `nuqe`, `predest`, `ape`, `ensemble`"
    );
}
