//! Parses one header cell, such as `Target (MT)`, `zh_TW` or `Portuguese (Brazil)`.

use postedit_text::{Language, LanguagePair};

use super::keywords::{HeaderKeyword, find_keyword, is_known_language_code};

const MAX_CELL_BYTES: usize = 200;
const MAX_KEYWORD_WORDS: usize = 5;
/// Added to the rank of a cell whose bracketed words were not all recognized.
pub const PARTIAL_MATCH_RANK: usize = 1000;
/// Language codes that are also common words. Alone, they count only if `--pair` names them.
const AMBIGUOUS_LANGUAGE_CODES: [&str; 12] = [
    "am", "be", "id", "is", "lo", "ml", "mt", "my", "no", "pa", "ps", "si",
];
/// Tags in which a subtag is spelled like a role.
const ROLE_LIKE_TAGS: [&str; 4] = ["es-pe", "en-mt", "mt-mt", "id-id"];

/// What a column holds. In a cell with several role words, the greatest decides: "Source
/// comment" is a note.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ColumnRole {
    /// Text in the cell's language, on whichever side that is.
    Text,
    Term,
    Source,
    Approved,
    Allowed,
    Target,
    MachineTranslation,
    /// "Final" or "Edited": a post-edit beside an MT column, but otherwise possibly a flag.
    Revised,
    PostEdit,
    Id,
    Context,
    MaxLength,
    Note,
    Fuzzy,
    Status,
    Forbidden,
}

#[derive(Clone, Debug)]
pub struct HeaderCell {
    pub role: ColumnRole,
    /// A lower rank takes precedence among columns of the same role.
    pub rank: usize,
    pub language: Option<Language>,
}

impl HeaderCell {
    pub fn from_language(language: Language) -> Self {
        Self {
            role: ColumnRole::Text,
            rank: 0,
            language: Some(language),
        }
    }

    /// `None` if `text` has an unknown word outside brackets. `pair` adds its codes to the known ones.
    pub fn parse(text: &str, pair: Option<&LanguagePair>) -> Option<Self> {
        if text.len() > MAX_CELL_BYTES || text.contains([';', '\t', '|']) {
            return None;
        }
        let text = text.trim().to_lowercase();
        let requested: Vec<&Language> = pair
            .iter()
            .flat_map(|pair| [&pair.source, &pair.target])
            .collect();
        let tag = text.replace('_', "-");
        let is_requested = |language: &&Language| language.tag().eq_ignore_ascii_case(&tag);
        if tag.contains('-')
            && (ROLE_LIKE_TAGS.contains(&&*tag) || requested.iter().any(is_requested))
        {
            return Language::from_tag(&tag).map(Self::from_language);
        }
        let words = split_words(&text);
        let bracket_index = split_words(text.split(['(', '[']).next()?).len();
        // Unknown words in brackets are dropped from the end: "Target (please fill in)".
        let cell = (bracket_index.max(1)..=words.len())
            .rev()
            .find_map(|word_count| {
                let mut cell = parse_words(&words[..word_count], bracket_index, &requested)?;
                cell.rank += usize::from(word_count < words.len()) * PARTIAL_MATCH_RANK;
                Some(cell)
            });
        cell.or_else(|| {
            Some(Self {
                role: find_annotation_role(&words)?,
                rank: 0,
                language: None,
            })
        })
    }
}

/// The role of a short cell with unknown words, such as "Reviewer's comments" or "Approval
/// status". A sentence such as "Please leave a short comment." has none.
fn find_annotation_role(words: &[&str]) -> Option<ColumnRole> {
    match words {
        [_, _, _, _, ..] => None,
        [.., "comment" | "comments" | "note" | "notes"] | ["term", "type" | "info"] => {
            Some(ColumnRole::Note)
        }
        [.., "status"] => Some(ColumnRole::Status),
        [.., "forbidden" | "prohibited" | "deprecated"] => Some(ColumnRole::Forbidden),
        _ => None,
    }
}

fn split_words(text: &str) -> Vec<&str> {
    let words = text.split(|c: char| !c.is_alphanumeric());
    words.filter(|word| !word.is_empty()).collect()
}

/// The keyword that spans the most of the first `words`, and its word count.
fn match_keyword(words: &[&str]) -> Option<(HeaderKeyword, usize)> {
    let counts = 1..=words.len().min(MAX_KEYWORD_WORDS);
    counts
        .rev()
        .find_map(|count| Some((find_keyword(&words[..count].concat())?, count)))
}

/// `words[bracket_index..]` were in brackets.
fn parse_words(
    words: &[&str],
    bracket_index: usize,
    requested: &[&Language],
) -> Option<HeaderCell> {
    let mut roles: Vec<(ColumnRole, usize)> = Vec::new();
    let mut tag = TagBuilder::default();
    let mut index = 0;
    while let Some(&word) = words.get(index) {
        let is_bracketed = index >= bracket_index;
        let is_requested = requested.iter().any(|language| language.code() == word);
        let has_region = words.get(index + 1).is_some_and(|next| next.len() == 2);
        let is_code = if AMBIGUOUS_LANGUAGE_CODES.contains(&word) {
            (is_requested && is_bracketed) || (has_region && word != "mt")
        } else {
            is_requested || is_known_language_code(word)
        };
        let (keyword, word_count) = match_keyword(&words[index..]).unzip();
        index += word_count.unwrap_or(1);
        match keyword {
            _ if is_code && word_count.is_none_or(|count| count == 1) && tag.accepts_code(word) => {
                tag.code = Some(word);
            }
            Some(HeaderKeyword::Role { role, rank }) => {
                // After a role, brackets only say which translation it is: "Target (MT)".
                let qualifies_target = roles.iter().all(|(role, _)| *role != ColumnRole::Source)
                    && (ColumnRole::MachineTranslation..=ColumnRole::PostEdit).contains(&role);
                let follows_role = roles.iter().any(|(role, _)| *role > ColumnRole::Term);
                if !is_bracketed || !follows_role || qualifies_target {
                    roles.push((role, rank));
                }
            }
            Some(HeaderKeyword::Language(name)) if tag.name.is_none_or(|known| known == name) => {
                tag.name = Some(name);
            }
            Some(HeaderKeyword::Script(script)) => tag.script = Some(script),
            Some(HeaderKeyword::Region(region)) => tag.region = Some(region),
            Some(HeaderKeyword::Filler) => {}
            None if matches!(word, "european" | "europe") => tag.is_european = true,
            None if word == "la" && tag.name.or(tag.code) == Some("es") => tag.region = Some("419"),
            // Android's resource qualifier, as in `pt-rBR`.
            None if word.len() == 3
                && word.starts_with('r')
                && tag.code.is_some()
                && !is_bracketed =>
            {
                tag.region = Some(&word[1..]);
            }
            None if word.len() == 2 && tag.region.is_none() => {
                tag.region = Some(if word == "uk" { "GB" } else { word });
            }
            _ => return None,
        }
    }
    let language = tag.build();
    if language.is_none() && (tag.region.is_some() || tag.script.is_some() || roles.is_empty()) {
        return None;
    }
    let (role, rank) = roles.iter().copied().max().unwrap_or((ColumnRole::Text, 0));
    let names_translation = |(role, _): &(ColumnRole, usize)| {
        matches!(
            role,
            ColumnRole::Text | ColumnRole::Target | ColumnRole::MachineTranslation
        )
    };
    let role = match role {
        ColumnRole::Term if language.is_some() => ColumnRole::Text,
        ColumnRole::Revised if language.is_some() || roles.iter().any(names_translation) => {
            ColumnRole::PostEdit
        }
        // "Source ID" is not the id of the row.
        ColumnRole::Id if roles.len() > 1 => return None,
        role => role,
    };
    Some(HeaderCell {
        role,
        rank,
        language,
    })
}

/// The parts of a language tag, in whichever order a cell gives them.
#[derive(Default)]
struct TagBuilder<'a> {
    /// The tag of a language that was given by name.
    name: Option<&'a str>,
    code: Option<&'a str>,
    script: Option<&'a str>,
    region: Option<&'a str>,
    is_european: bool,
}

impl TagBuilder<'_> {
    /// A code may repeat the name, as in "German (de-AT)". Any other two letters are a region.
    fn accepts_code(&self, code: &str) -> bool {
        self.code.is_none()
            && self
                .name
                .is_none_or(|name| name.split('-').next() == Some(code))
    }

    fn build(&self) -> Option<Language> {
        let base = self.name.or(self.code)?;
        if base.contains('-') {
            return Language::from_tag(base);
        }
        // In "UK English", the code before the name is a region.
        let leading_region = self.code.filter(|code| *code != base);
        let leading_region = leading_region.map(|code| if code == "uk" { "GB" } else { code });
        let home_region = (self.is_european && matches!(base, "pt" | "es" | "fr")).then_some(base);
        // "Spanish (Traditional Sort)" is not written in Han characters.
        let script = self
            .script
            .filter(|script| base == "zh" || !script.starts_with("Han"));
        let region = self.region.or(leading_region).or(home_region);
        let subtags: Vec<&str> = [Some(base), script, region].into_iter().flatten().collect();
        Language::from_tag(&subtags.join("-"))
    }
}
