//! The flag lines of an entry: reading them, and adding and removing `fuzzy`.

use std::ops::RangeInclusive;

use super::parse::{PoComment, PoEntry};
use crate::file_format::Splice;

/// `#=` is the newer spelling, which gettext 0.21 takes for a plain comment.
const FLAG_PREFIXES: [&str; 2] = ["#,", "#="];

impl PoEntry<'_> {
    fn flags(&self) -> impl Iterator<Item = &str> {
        self.comments.iter().flat_map(PoComment::flags)
    }

    pub fn has_flag(&self, name: &str) -> bool {
        self.flags().any(|flag| flag == name)
    }

    /// The value of `name:value` or `name: value`. `prefix` includes the colon.
    pub fn find_flag_value(&self, prefix: &str) -> Option<&str> {
        let mut flags = self.flags();
        let value = flags.find_map(|flag| flag.strip_prefix(prefix))?;
        if value.is_empty() {
            flags.next()
        } else {
            Some(value)
        }
    }

    /// The numbers that `range: 1..12` restricts a plural to.
    pub fn parse_range(&self) -> Option<RangeInclusive<usize>> {
        let (min, max) = self.find_flag_value("range:")?.split_once("..")?;
        Some(min.parse().ok()?..=max.parse().ok()?).filter(|range| !range.is_empty())
    }

    /// `c` for `c-format` and `no-c` for `no-c-format`, or `None` without any such flag.
    pub fn parse_dialects(&self) -> Option<Vec<String>> {
        let names = self.flags().filter_map(|flag| flag.strip_suffix("-format"));
        let normalize = |name: &str| match name.strip_prefix("impossible-") {
            Some(name) => format!("no-{name}"),
            None => name.trim_start_matches("possible-").to_owned(),
        };
        let mut dialects: Vec<String> = names.map(normalize).collect();
        dialects.sort();
        dialects.dedup();
        (!dialects.is_empty()).then_some(dialects)
    }

    /// Returns `None` if every version of gettext already reads the entry as fuzzy. Version 0.21
    /// reads only the last `#,` line.
    pub fn add_fuzzy(&self, line_ending: &str) -> Option<Splice> {
        let comments = || self.comments.iter();
        match comments().rfind(|comment| comment.text.starts_with("#,")) {
            Some(line) if line.flags().any(|flag| flag == "fuzzy") => None,
            Some(line) => Some(Splice::insert(
                line.line_range.start + "#,".len(),
                " fuzzy,",
            )),
            None => {
                let previous_source = comments().find(|comment| comment.text.starts_with("#|"));
                let offset = previous_source.map_or(self.start, |comment| comment.line_range.start);
                Some(Splice::insert(offset, ["#, fuzzy", line_ending].concat()))
            }
        }
    }

    /// The previous source, `#|`, belongs to a fuzzy entry only, and goes with the flag.
    pub fn remove_fuzzy(&self) -> impl Iterator<Item = Splice> {
        self.comments.iter().filter_map(PoComment::remove_fuzzy)
    }
}

impl PoComment<'_> {
    /// The prefix of a flag line, and the text after it.
    fn split_flag_line(&self) -> Option<(&str, &str)> {
        let parts = self.text.split_at_checked("#,".len());
        parts.filter(|(prefix, _)| FLAG_PREFIXES.contains(prefix))
    }

    /// gettext separates flags by commas and by whitespace.
    fn flags(&self) -> impl Iterator<Item = &str> {
        let (_, list) = self.split_flag_line().unwrap_or_default();
        list.split(',').flat_map(str::split_whitespace)
    }

    fn remove_fuzzy(&self) -> Option<Splice> {
        let remove_line = || Splice::new(self.line_range.clone(), "");
        if self.text.starts_with("#|") {
            return Some(remove_line());
        }
        let (prefix, list) = self.split_flag_line()?;
        self.flags().find(|&flag| flag == "fuzzy")?;
        let filter_item = |item: &str| {
            let words = item.split_inclusive(char::is_whitespace);
            let kept: String = words.filter(|word| word.trim() != "fuzzy").collect();
            (!kept.trim().is_empty()).then(|| kept.trim().to_owned())
        };
        let others: Vec<String> = list.split(',').filter_map(filter_item).collect();
        if others.is_empty() {
            return Some(remove_line());
        }
        let range = self.line_range.start..self.line_range.start + self.text.len();
        Some(Splice::new(
            range,
            format!("{prefix} {}", others.join(", ")),
        ))
    }
}
