//! Keyboard layouts: maps a character to the key of the US layout that stands in for it.

use unicode_script::{Script, UnicodeScript};

/// The characters of a layout, and those of the same keys in the US layout.
const NON_LATIN_LAYOUTS: [(&str, &str); 5] = [
    // Russian
    (
        "йцукенгшщзхъфывапролджэячсмитьбю",
        "qwertyuiop[]asdfghjkl;'zxcvbnm,.",
    ),
    // The letters in which Ukrainian and Belarusian differ from it
    ("їієў", "]s'o"),
    // Greek
    ("ςερτυθιοπασδφγηξκλζχψωβνμ", "wertyuiopasdfghjklzxcvbnm"),
    // Hebrew
    ("קראטוןםפשדגכעיחלךזסבהנמצ", "ertyuiopasdfghjklzxcvbnm"),
    // Arabic
    ("ضصثقفغعهخحشسيبلاتنمئءؤرىة", "qwertyuiopasdfghjklzxcvnm"),
];

/// Punctuation on a letter key of the Greek, Bulgarian and Hebrew layouts, with that key's US letter.
const PUNCTUATION_ON_LETTER_KEYS: [(char, char); 4] =
    [(';', 'q'), (',', 'q'), ('/', 'q'), ('\'', 'w')];

const US_SHIFT: (&str, &str) = ("`1234567890-=[]\\;',./", "~!@#$%^&*()_+{}|:\"<>?");

/// Shift on the German and French keys that give a character of the default keymap. Where the US
/// layout has the same key, its result is in no default binding.
const EUROPEAN_SHIFT: (&str, &str) = ("0<&é\"'(à", "=>123450");

fn translate(character: char, (from, to): (&str, &str)) -> Option<char> {
    let mut pairs = from.chars().zip(to.chars());
    pairs
        .find(|&(key, _)| key == character)
        .map(|(_, result)| result)
}

pub fn to_lowercase(character: char) -> char {
    character.to_lowercase().next().unwrap_or(character)
}

/// The character that Shift most likely gives on the key of `character`.
pub fn infer_shifted(character: char) -> char {
    translate(character, EUROPEAN_SHIFT)
        .or_else(|| translate(character, US_SHIFT))
        .or_else(|| character.to_uppercase().next())
        .unwrap_or(character)
}

/// The US character that stands in for `character`. `base_layout_key` is the unshifted US character
/// of the physical key, if the terminal reported it.
///
/// Latin letters have none, so that Ctrl+Z follows the key's label on German and French keyboards.
pub fn find_us_equivalent(
    character: char,
    base_layout_key: Option<char>,
    shift: bool,
) -> Option<char> {
    let is_non_latin = !matches!(character.script(), Script::Latin | Script::Common);
    let unshifted = match base_layout_key {
        Some(base) if is_non_latin => base,
        Some(base) if PUNCTUATION_ON_LETTER_KEYS.contains(&(character, base)) => base,
        // French and Czech keyboards have other characters on the unshifted digit keys.
        Some(base) if base.is_ascii_digit() && !shift => base,
        Some(_) => return None,
        None => (NON_LATIN_LAYOUTS.iter())
            .find_map(|&layout| translate(to_lowercase(character), layout))?,
    };
    Some(
        translate(unshifted, US_SHIFT)
            .filter(|_| shift)
            .unwrap_or(unshifted),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn table_columns_have_equal_lengths() {
        for (from, to) in NON_LATIN_LAYOUTS
            .into_iter()
            .chain([US_SHIFT, EUROPEAN_SHIFT])
        {
            assert_eq!(from.chars().count(), to.chars().count(), "{from}");
        }
    }
}
