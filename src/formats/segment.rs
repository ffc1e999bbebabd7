//! One unit of a bilingual file, independent of its format.

use std::sync::LazyLock;

use postedit_text::code::InlineCode;
use postedit_text::{LanguagePair, Span};
use regex::Regex;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TranslationState {
    /// There is no target yet.
    Untranslated,
    /// There is a target that nobody has confirmed.
    #[default]
    Draft,
    Confirmed,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Segment {
    /// Unique in the file.
    pub id: String,
    /// True if `id` depends on the segment's position, as a line number does.
    pub has_positional_id: bool,
    /// Inline XML elements appear as the stand-ins of [`postedit_text::inline`].
    pub source: String,
    pub target: String,
    pub state: TranslationState,
    pub locked: bool,
    /// Disambiguates equal sources, such as `msgctxt` or a plural form.
    pub context: Option<String>,
    pub notes: Vec<String>,
    /// The comment of the flag that an earlier save wrote into the file. It may be empty.
    pub flag_comment: Option<String>,
    /// The maximum length of the target, in characters.
    pub max_length: Option<usize>,
    /// Other translations of this source in the file, such as `alt-trans`.
    pub alternatives: Vec<String>,
    /// Translations of similar sources that the file attaches to this segment.
    pub fuzzy_matches: Vec<FuzzyMatch>,
    /// True if the file itself says that the target is not approved. A draft in a file that only
    /// says nothing is not explicit.
    pub is_explicit_draft: bool,
    /// True if line breaks and the whitespace around them are the file's layout, and not text.
    pub is_indented: bool,
    /// The segment's own languages, in a file whose parts may differ in them.
    pub languages: Option<LanguagePair>,
    /// The original MT, in a file that holds it apart from the post-edit in `target`.
    pub machine_translation: Option<String>,
    /// True if the file's post-edit is empty and `target` shows `machine_translation`. Confirming
    /// the segment writes it.
    pub shows_machine_translation: bool,
    /// The inline codes whose stand-ins `source` and `target` hold.
    pub codes: Vec<InlineCode>,
    /// The placeholder syntaxes that the file declares, by gettext's names: `c`, `python-brace`.
    /// `no-c` rules a dialect out. `None` if it declares nothing.
    pub placeholder_dialects: Option<Vec<String>>,
    pub plural_form: Option<PluralForm>,
}

/// An `alt-trans` or `mtc:match` that does not translate the segment's own source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FuzzyMatch {
    /// Empty if the file gives only the score.
    pub source: String,
    pub target: String,
    pub percent: Option<u8>,
}

/// One form of a message that has plural forms.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PluralForm {
    /// True if the form serves so few numbers that it may spell the count out.
    pub may_omit_count: bool,
    /// gettext's `msgid_plural`, which `msgfmt` compares every form's placeholders with.
    pub plural_source: Option<String>,
    /// True for a form beyond the number that the file's plural rule declares.
    pub is_unused: bool,
}

impl TranslationState {
    /// An empty `target` is untranslated, regardless of `confirmed`.
    pub(super) fn from_target(target: &str, confirmed: bool) -> Self {
        match (target.is_empty(), confirmed) {
            (true, _) => Self::Untranslated,
            (false, true) => Self::Confirmed,
            (false, false) => Self::Draft,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Untranslated => "untranslated",
            Self::Draft => "draft",
            Self::Confirmed => "confirmed",
        }
    }
}

impl Segment {
    /// A segment of a file that has no states, locks or notes.
    pub fn new(id: String, source: String, target: String) -> Self {
        Self {
            id,
            source,
            state: TranslationState::from_target(&target, false),
            target,
            ..Self::default()
        }
    }

    /// The spans of `text` that are layout under [`Self::is_indented`], in order. Of a run of
    /// whitespace inside the text, the first character is left out: it counts as a space.
    pub fn find_indentation(&self, text: &str) -> Vec<Span> {
        static LINE_BREAK: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"[ \t]*\n[ \t\n]*").expect("the pattern is valid"));
        if !self.is_indented {
            return Vec::new();
        }
        let spans = LINE_BREAK.find_iter(text).map(|run| {
            let is_inside = run.start() > 0 && run.end() < text.len();
            Span::new(run.start() + usize::from(is_inside), run.end())
        });
        spans.filter(|span| !span.is_empty()).collect()
    }
}

/// The target, state and flag to write for one segment.
#[derive(Clone, Debug, PartialEq)]
pub struct SegmentRevision {
    /// The segment's index in the document.
    pub index: usize,
    pub target: String,
    /// `None` makes a new target a draft, except where that would touch other segments or take
    /// the translation out of use, as PO's `fuzzy` does.
    pub state: Option<TranslationState>,
    /// The comment of the flag to write, in a format that supports flags. `None` removes the flag.
    pub flag_comment: Option<String>,
}

/// A 12-digit hash of `parts`, for a segment without an id. Stable when other segments change.
pub(super) fn hash_content_id(parts: &[&str]) -> String {
    let mut id = super::disk::fingerprint_bytes(parts.join("\u{4}").as_bytes());
    id.truncate(12);
    id
}
