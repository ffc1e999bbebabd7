//! Recognizes the file of a version 1 store, which has no outline and only primary language subtags.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::Path;

use postedit_formats::signature::{DocumentSignature, SegmentKey, hash_text};
use postedit_formats::{Document, read_text};
use postedit_text::{AmbiguousLanguage, Language, LanguagePair};

use super::lookup::JobDatabase;
use super::{Job, StoreError, database};

type SideAccessor = fn(&mut LanguagePair) -> &mut Language;

/// The keys of the touched segments.
fn read_touched_keys(database: &JobDatabase) -> Result<Vec<SegmentKey>, StoreError> {
    let keys = database::read_snapshot(&database.path, |_, snapshot| {
        Ok(if database.is_for_labels() {
            snapshot.read_label_keys()?
        } else {
            (snapshot
                .read_segments()?
                .values()
                .map(|segment_state| segment_state.to_key()))
            .collect()
        })
    });
    Ok(keys?.unwrap_or_default())
}

/// Whether `outline` has most of what the store knows: the touched segments and the longest source.
pub(super) fn is_continued_by(
    database: &JobDatabase,
    signature: &DocumentSignature,
) -> Result<bool, StoreError> {
    let mut keys = read_touched_keys(database)?;
    let is_untouched = keys.is_empty();
    keys.push(SegmentKey::new(
        "",
        &database.header.longest_source,
        None,
        "",
    ));
    let overlap = DocumentSignature(keys).measure_overlap(signature);
    // One shared source may be boilerplate. It suffices only if a new job would orphan edits.
    let is_sufficient = overlap.source_count() > 1
        || is_untouched
        || is_unchanged_in(database, signature)
        || database.count_unsaved()? > 0;
    Ok(overlap.source_count() == 0 || (overlap.is_majority() && is_sufficient))
}

/// Whether a file of `job` was modified after the last write to the database at `path`.
pub(super) fn is_modified_after(job: &Job, path: &Path) -> bool {
    let get_time = |path: &Path| {
        path.metadata()
            .ok()
            .filter(|it| it.len() > 0)?
            .modified()
            .ok()
    };
    let write_time = get_time(path).max(get_time(&path.with_extension("sqlite-wal")));
    let mut files = job.source_file.iter().chain([&job.file]);
    files.any(|file| get_time(file) > write_time)
}

/// Whether `outline` has the longest source, and every touched segment with its id and target.
pub(super) fn is_unchanged_in(database: &JobDatabase, signature: &DocumentSignature) -> bool {
    let longest_source_hash = hash_text(&database.header.longest_source);
    if longest_source_hash != 0
        && signature
            .0
            .iter()
            .all(|key| key.source != longest_source_hash)
    {
        return false;
    }
    let keys = read_touched_keys(database).unwrap_or_default();
    !keys.is_empty() && count_equal_segments(&keys, signature) == keys.len()
}

fn count_equal_segments(keys: &[SegmentKey], signature: &DocumentSignature) -> usize {
    let get_fields = |key: &SegmentKey| (key.id, key.source, key.target);
    let present: HashSet<_> = signature.0.iter().map(get_fields).collect();
    let is_present = |key: &&SegmentKey| present.contains(&get_fields(key));
    keys.iter().filter(is_present).count()
}

/// Whether the stored session used `selected_pair`, and not another variant in `job`'s file.
///
/// The stored texts decide. If they match several variants, version 1's rule does: the most
/// frequent variant of a TMX, and the first one of a table.
pub(super) fn is_variant_of_store(
    database: &JobDatabase,
    job: &Job,
    selected_pair: &LanguagePair,
) -> bool {
    let keys = read_touched_keys(database).unwrap_or_default();
    let text = read_text(&job.file).unwrap_or_default();
    let text = text.to_lowercase().replace('_', "-");
    let is_xml = text.trim_start().starts_with('<');
    let sides: [SideAccessor; 2] = [|pair| &mut pair.source, |pair| &mut pair.target];
    sides.into_iter().all(|get_side| {
        let open_variant = |language: &Language| {
            let mut pair = selected_pair.clone();
            *get_side(&mut pair) = language.clone();
            job.open_document(Some(&pair))
        };
        let compute_rank = |language: &Language| {
            let signature =
                DocumentSignature::from_segments(open_variant(language).ok()?.segments());
            let tag = language.tag().to_lowercase();
            let quoted_tag = format!("lang=\"{tag}\"");
            Some((
                count_equal_segments(&keys, &signature),
                is_xml.then(|| text.matches(&quoted_tag).count()),
                Reverse(text.find(if is_xml { &quoted_tag } else { &tag })),
            ))
        };
        let chosen = get_side(&mut selected_pair.clone()).clone();
        let variants = list_variants(open_variant(&chosen.to_primary()), get_side);
        let mut other_variants = variants.iter().filter(|variant| **variant != chosen);
        other_variants.all(|variant| compute_rank(variant) <= compute_rank(&chosen))
    })
}

/// The variants that a file offered when it was opened with a primary subtag.
fn list_variants(opened: anyhow::Result<Document>, get_side: SideAccessor) -> Vec<Language> {
    match opened {
        Ok(document) => {
            let has_targets = document.segments().iter().any(|it| !it.target.is_empty());
            let pair = document
                .selected_languages()
                .filter(|_| has_targets)
                .cloned();
            (pair.into_iter().map(|mut pair| get_side(&mut pair).clone())).collect()
        }
        Err(error) => (error.downcast_ref::<AmbiguousLanguage>())
            .map(|ambiguous| ambiguous.variants.clone())
            .unwrap_or_default(),
    }
}

/// The stored job's languages with their full tags, as its file declares them. `Err` if the file
/// has several variants and the session's variant is unknown.
pub(super) fn read_full_language_pair(
    job: &Job,
) -> Result<Option<LanguagePair>, AmbiguousLanguage> {
    match job.open_document(job.selected_pair.as_ref()) {
        Ok(document) => {
            let is_refinement = |pair: &&LanguagePair| Some(pair.to_primary()) == job.pair;
            let declared = document.languages().filter(is_refinement);
            Ok(declared.or(job.pair.as_ref()).cloned())
        }
        Err(error) => error.downcast().map_or_else(|_| Ok(job.pair.clone()), Err),
    }
}
