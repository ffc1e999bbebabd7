//! What a unit declares about its software message: its plural form and its placeholder syntax.

use std::sync::LazyLock;

use postedit_text::Language;
use regex::Regex;
use roxmltree::Node;

use crate::PluralForm;
use crate::xml::attribute;

/// The languages whose CLDR categories `one` and `two` also cover larger numbers, such as 21 or 102.
const RECURRING_CATEGORY_LANGUAGES: [&str; 22] = [
    "be", "br", "bs", "ceb", "dsb", "fil", "gd", "gv", "hr", "hsb", "is", "kw", "lt", "lv", "mk",
    "prg", "ru", "sh", "sl", "sr", "tl", "uk",
];

/// `category` is a CLDR plural category, or an exact number.
pub fn get_plural_form(category: &str, language: Option<&Language>) -> PluralForm {
    let code = language.map_or("", Language::code);
    let may_omit_count = match category {
        "zero" => !matches!(code, "lv" | "prg"),
        "one" | "two" => !RECURRING_CATEGORY_LANGUAGES.contains(&code),
        _ => category.trim_start_matches('=').parse::<f64>().is_ok(),
    };
    PluralForm {
        may_omit_count,
        ..PluralForm::default()
    }
}

/// The plural category of an XLIFF 1 unit that Xcode or a converter from PO wrote.
pub fn find_plural_category<'a>(
    unit: Node<'a, '_>,
    language: Option<&Language>,
) -> Option<&'a str> {
    let group = unit.parent()?;
    if attribute(group, "restype") != Some("x-gettext-plurals") {
        return find_apple_plural_category(attribute(unit, "id")?);
    }
    let is_unit = |node: &Node| node.tag_name() == unit.tag_name();
    let first_categories: &[&str] = match language.map(Language::code) {
        Some("ar") => &["zero", "one", "two"],
        _ => &["one"],
    };
    let earlier_units = unit.prev_siblings().skip(1).filter(is_unit);
    let form_index = earlier_units.take(first_categories.len()).count();
    let is_last = !unit.next_siblings().skip(1).any(|node| is_unit(&node));
    let category = first_categories.get(form_index).filter(|_| !is_last);
    Some(category.unwrap_or(&"other"))
}

/// The plural category in the id that Xcode gives a variation of a string catalog
/// (`key|==|plural.one`) or an entry of a stringsdict (`/key:dict/count:dict/one:dict/:string`).
fn find_apple_plural_category(id: &str) -> Option<&str> {
    static PLURAL_ID: LazyLock<Regex> = LazyLock::new(|| {
        let category = "(zero|one|two|few|many|other)";
        let pattern =
            format!(r"\|==\|(?:.*\.)?plural\.{category}(?:\.|$)|:dict/{category}:dict/:string$");
        Regex::new(&pattern).expect("the pattern is valid")
    });
    let groups = PLURAL_ID.captures(id)?;
    Some(groups.get(1).or(groups.get(2))?.as_str())
}

/// The gettext format flags in Weblate's `weblate-flags`, or on a `#,` line of a note, as
/// converters from PO write them. `None` if there are none.
pub fn find_placeholder_dialects(unit: Node, notes: &[String]) -> Option<Vec<String>> {
    let lines = notes.iter().flat_map(|note| note.lines());
    let flag_lines = lines.filter_map(|line| line.trim_start().strip_prefix("#,"));
    let lists = flag_lines.chain(attribute(unit, "weblate-flags"));
    let dialects: Vec<_> = lists
        .flat_map(|list| list.split(','))
        .filter_map(|flag| flag.trim().strip_suffix("-format"))
        .map(str::to_owned)
        .collect();
    Some(dialects).filter(|dialects| !dialects.is_empty())
}
