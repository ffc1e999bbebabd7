//! The status of a term or of a translation, as termbases and spreadsheets spell it.

/// Ordered from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ApprovalStatus {
    Preferred,
    Approved,
    /// The default status of a term in several CAT tools. For a segment, it means untranslated.
    New,
    Unconfirmed,
    Forbidden,
}

// In lower case, without spaces or punctuation.
const NAMES: [(ApprovalStatus, &str); 5] = [
    (
        ApprovalStatus::Preferred,
        "preferred recommended standard standardized mandatory required bevorzugt vorzugsbenennung \
         préféré privilégié preferido preferito 首选 推奨",
    ),
    (
        ApprovalStatus::Approved,
        "approved admitted allowed accepted acceptable permitted valid validated verified active \
         current ok yes true confirmed translated reviewed proofread final finalized signedoff done \
         complete completed published legal regulated official synonym alternative variant \
         restricted donottranslate dnt consolidatedelement importedelement erlaubt zugelassen \
         zulässig freigegeben genehmigt admis accepté approuvé validé autorisé admitido aprobado \
         permitido",
    ),
    (
        ApprovalStatus::New,
        "new neu unprocessed provisionallyprocessed starterelement workingelement",
    ),
    (
        ApprovalStatus::Unconfirmed,
        "draft fuzzy proposed suggested candidate pending pendingapproval pendingreview \
         provisional tentative unapproved notapproved unconfirmed unverified untranslated \
         nottranslated initial todo inprogress inreview underreview review needsreview \
         needstranslation needsediting mt inactive false entwurf vorschlag vorgeschlagen proposé \
         brouillon propuesto borrador",
    ),
    (
        ApprovalStatus::Forbidden,
        "forbidden deprecated superseded notrecommended obsolete outdated prohibited banned \
         rejected blocked blacklist blacklisted disallowed notallowed donotuse dontuse nottobeused \
         avoid taboo no nonterm incorrect wrong verboten abgelehnt veraltet unzulässig \
         nichtzulässig nichterlaubt nichtverwenden interdit déconseillé obsolète rejeté àéviter \
         prohibido obsoleto rechazado proibido vietato verboden 禁用 禁止 使用禁止 запрещено",
    ),
];

impl ApprovalStatus {
    /// `None` for an unknown status. TBX's suffixes, as in `deprecatedTerm-admn-sts`, and a remark
    /// in brackets are ignored.
    pub fn parse(text: &str) -> Option<Self> {
        let name = normalize_name(text.split('(').next()?);
        let name = name.trim_end_matches("admnsts");
        let names = [name, name.trim_end_matches("term")];
        let is_listed = |list: &str| list.split_whitespace().any(|known| names.contains(&known));
        NAMES
            .iter()
            .find(|(_, list)| is_listed(list))
            .map(|(status, _)| *status)
    }

    /// Returns the worst of `statuses` if it is `Unconfirmed` or `Forbidden`, and otherwise the
    /// best.
    pub fn combine(statuses: Vec<Self>) -> Option<Self> {
        let worst = statuses.iter().copied().max()?;
        if worst >= Self::Unconfirmed {
            Some(worst)
        } else {
            statuses.into_iter().min()
        }
    }
}

/// Whether `note`, or one of its parts between semicolons, says only that a term must not be used.
/// Other words for that, such as "blocked", may be a definition.
pub(super) fn is_prohibition_note(note: &str) -> bool {
    const NAMES: &str = "forbidden donotuse deprecated prohibited notrecommended obsolete superseded nonterm verboten";
    let mut parts = note.split(';').map(normalize_name);
    parts.any(|part| NAMES.split(' ').any(|name| name == part))
}

/// `text` in lower case, without spaces or punctuation.
pub(super) fn normalize_name(text: &str) -> String {
    let characters = text.chars().filter(|c| c.is_alphanumeric());
    characters.flat_map(char::to_lowercase).collect()
}
