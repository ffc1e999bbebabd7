//! The state and lock attributes of XLIFF 1 and of its Trados, memoQ and Phrase dialects.

use roxmltree::{Attribute, Node};

use crate::TranslationState;
use crate::file_format::Splice;
use crate::xml::{self, attribute, attribute_node};

pub const SDL_NAMESPACE: &str = "http://sdl.com/FileTypes/SdlXliff/1.0";
pub const MEMOQ_NAMESPACE: &str = "MQXliff";
const PHRASE: &str = "http://www.memsource.com/mxlf/2.0";

/// The `sdl:seg` element that Trados writes for each segment.
#[derive(Clone, Copy)]
pub struct SdlSegment<'a>(pub Node<'a, 'a>);

impl SdlSegment<'_> {
    pub fn is_locked(self) -> bool {
        attribute(self.0, "locked") == Some("true")
    }

    pub fn is_confirmed(self) -> bool {
        matches!(
            attribute(self.0, "conf"),
            Some("Translated" | "ApprovedTranslation" | "ApprovedSignOff")
        )
    }

    /// Leaves `origin` and `percent` unchanged, since billing depends on them.
    pub fn set_state(self, state: TranslationState) -> Option<Splice> {
        match state {
            TranslationState::Untranslated => xml::remove_attribute(self.0, "conf"),
            TranslationState::Draft => Some(xml::set_attribute(self.0, "conf", "Draft")),
            TranslationState::Confirmed => Some(xml::set_attribute(self.0, "conf", "Translated")),
        }
    }
}

/// The one state that all the segments of a `trans-unit` share.
pub struct UnitStatus<'a> {
    pub unit: Node<'a, 'a>,
    pub target: Option<Node<'a, 'a>>,
}

impl<'a> UnitStatus<'a> {
    fn memoq_status(&self) -> Option<Attribute<'a, 'a>> {
        self.unit.attribute_node((MEMOQ_NAMESPACE, "status"))
    }

    fn phrase_confirmed_level(&self) -> Option<Attribute<'a, 'a>> {
        self.unit.attribute_node((PHRASE, "confirmed"))
    }

    /// Phrase confirms a segment by giving it the number of the job's workflow step.
    fn phrase_workflow_level(&self) -> u32 {
        let root = self.unit.document().root_element();
        let level = root.attribute((PHRASE, "level"));
        level.and_then(|level| level.parse().ok()).unwrap_or(1)
    }

    fn target_attribute(&self, name: &str) -> Option<&'a str> {
        attribute(self.target?, name)
    }

    fn has_draft_qualifier(&self) -> bool {
        let qualifier = self.target_attribute("state-qualifier");
        qualifier.is_some_and(|it| {
            matches!(it, "mt-suggestion" | "leveraged-mt") || it.starts_with("rejected-")
        })
    }

    pub fn is_locked(&self) -> bool {
        super::is_untranslatable(self.unit)
            || self.unit.attribute((MEMOQ_NAMESPACE, "locked")) == Some("locked")
            || self.unit.attribute((PHRASE, "locked")) == Some("true")
    }

    pub fn is_confirmed(&self) -> bool {
        if let Some(status) = self.memoq_status() {
            return status.value().ends_with("Confirmed") || status.value() == "Proofread";
        }
        if let Some(step) = self.phrase_confirmed_level() {
            return step.value().parse().unwrap_or(0) >= self.phrase_workflow_level();
        }
        match (
            attribute(self.unit, "approved"),
            self.target_attribute("state"),
        ) {
            (Some("no"), _) => false,
            (_, Some("final" | "signed-off")) => true,
            (Some("yes"), None | Some("translated")) => true,
            (_, Some("translated")) => !self.has_draft_qualifier(),
            _ => false,
        }
    }

    /// Whether the unit has any attribute that declares a translation state.
    pub fn declares_state(&self) -> bool {
        self.memoq_status()
            .or(self.phrase_confirmed_level())
            .is_some()
            || attribute(self.unit, "approved").is_some()
            || self.target_attribute("state").is_some()
            || self.has_draft_qualifier()
    }

    /// The `state` attribute to write on the target. A target without one gains it only for
    /// a confirmed segment, and only if the unit has no vendor state attribute.
    pub fn target_state(&self, state: TranslationState) -> Option<&'a str> {
        let old = self.target_attribute("state");
        let has_vendor_state = self
            .memoq_status()
            .or(self.phrase_confirmed_level())
            .is_some();
        let needs_review = |old: &&str| old.starts_with("needs-") && *old != "needs-translation";
        match state {
            TranslationState::Confirmed if old.is_some() || !has_vendor_state => Some("translated"),
            _ if old.is_none() => None,
            TranslationState::Untranslated => Some("needs-translation"),
            _ => old
                .filter(needs_review)
                .or(Some("needs-review-translation")),
        }
    }

    pub fn set_state(&self, state: TranslationState, splices: &mut Vec<Splice>) {
        let is_confirmed = state == TranslationState::Confirmed;
        if let Some(status) = self.memoq_status() {
            let value = match state {
                TranslationState::Untranslated => "NotStarted",
                TranslationState::Draft => "PartiallyEdited",
                TranslationState::Confirmed => "ManuallyConfirmed",
            };
            splices.push(xml::set_attribute_value(status, value));
        }
        if let Some(step) = self.phrase_confirmed_level() {
            let level = if is_confirmed {
                self.phrase_workflow_level()
            } else {
                0
            };
            splices.push(xml::set_attribute_value(step, &level.to_string()));
        }
        if let Some(approved) = attribute_node(self.unit, "approved") {
            let value = if is_confirmed { "yes" } else { "no" };
            splices.push(xml::set_attribute_value(approved, value));
        }
        if let (Some(target), Some(value)) = (self.target, self.target_state(state)) {
            splices.push(xml::set_attribute(target, "state", value));
            if is_confirmed && self.has_draft_qualifier() {
                splices.extend(xml::remove_attribute(target, "state-qualifier"));
            }
        }
    }
}
