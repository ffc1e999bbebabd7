//! Reads a translation memory or a glossary once for each language pair of a job.

use anyhow::{Result, ensure};
use postedit_formats::input::{MissingLanguage, ReferenceFile, join_pairs};
use postedit_text::LanguagePair;

/// `pairs` without duplicates, in their original order.
pub(super) fn collect_distinct<'a>(
    pairs: impl IntoIterator<Item = &'a LanguagePair>,
) -> Vec<LanguagePair> {
    let mut distinct = Vec::new();
    for pair in pairs {
        if !distinct.contains(pair) {
            distinct.push(pair.clone());
        }
    }
    distinct
}

/// Calls `read` for each of `pairs`, or once with `None` if there is none. Returns each result with
/// the index of its pair. The file may lack some of the pairs, but not all.
pub(super) fn read_for_pairs<T>(
    pairs: &[LanguagePair],
    read: impl Fn(Option<&LanguagePair>) -> Result<T>,
) -> Result<Vec<(usize, T)>> {
    if pairs.is_empty() {
        return Ok(vec![(0, read(None)?)]);
    }
    let (mut results, mut first_error) = (Vec::new(), None);
    for (index, pair) in pairs.iter().enumerate() {
        match read(Some(pair)) {
            Ok(result) => results.push((index, result)),
            Err(error) if error.is::<MissingLanguage>() => {
                first_error = first_error.or(Some(error))
            }
            Err(error) => return Err(error),
        }
    }
    match first_error {
        Some(error) if results.is_empty() => Err(error),
        _ => Ok(results),
    }
}

/// Fails if `reference` declares no target language and `pairs` has several.
pub(super) fn check_target_declared(
    reference: &ReferenceFile,
    pairs: &[LanguagePair],
) -> Result<()> {
    let has_one_target = pairs
        .iter()
        .all(|pair| pair.target.is_compatible_with(&pairs[0].target));
    ensure!(
        reference.declares_target_language || has_one_target,
        "it does not name its languages, and the job has several ({}); use a table with language \
         headers, such as {} and {}",
        join_pairs(pairs),
        pairs[0].source,
        pairs[0].target
    );
    Ok(())
}

/// The error for a file that has no usable `items` for `pair`.
pub(super) fn describe_empty_file(items: &str, pair: Option<&LanguagePair>) -> MissingLanguage {
    let languages = pair.map(|pair| format!(" for {pair}")).unwrap_or_default();
    MissingLanguage(format!("it has no {items}{languages}"))
}
