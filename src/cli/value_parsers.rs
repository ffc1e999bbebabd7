//! Parsers and validators of the argument values that several commands take.

use std::path::Path;

use anyhow::{Result, ensure};

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use postedit_qe::Sensitivity;

pub fn parse_fraction(text: &str) -> Result<f32, &'static str> {
    let number = text.parse().ok().filter(|p| (0.0..=1.0).contains(p));
    number.ok_or("give a number from 0 to 1, such as 0.3")
}

pub fn build_percent_parser() -> impl TypedValueParser<Value = u8> {
    clap::value_parser!(u8).range(..=100)
}

pub fn parse_file_name(name: &str) -> Result<String, &'static str> {
    let name = name.trim();
    let is_allowed = |c: char| c.is_alphanumeric() || " ._-".contains(c);
    if name.starts_with(char::is_alphanumeric) && name.chars().all(is_allowed) {
        Ok(name.to_owned())
    } else {
        Err("use letters and digits; spaces, dots, - and _ may follow")
    }
}

/// Fails if `path` has no parent directory, or exists without `force`. Call it before a long run.
pub fn check_output_path(path: &Path, force: bool) -> Result<()> {
    let (name, directory) = (
        path.display(),
        std::path::absolute(path)?.with_file_name(""),
    );
    ensure!(
        directory.is_dir(),
        "cannot write {name}: its folder does not exist"
    );
    ensure!(
        force || !path.exists(),
        "{name} exists: choose another --out, or replace it with --force"
    );
    Ok(())
}

pub fn build_sensitivity_parser() -> impl TypedValueParser<Value = Sensitivity> {
    PossibleValuesParser::new([
        PossibleValue::new("focused").help("Marks real errors and stays quiet on good text"),
        PossibleValue::new("thorough").help("Marks everything that a post-editor might change"),
    ])
    .map(|name| match name.as_str() {
        "focused" => Sensitivity::Focused,
        _ => Sensitivity::Thorough,
    })
}
