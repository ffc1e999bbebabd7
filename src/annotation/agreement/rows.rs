//! Matches the segments of several files by id.

use std::collections::HashMap;

use anyhow::{Result, ensure};

use super::{LabelFile, unordered_pairs};
use crate::label_file::{AnnotationLayer, LabelEntry};

/// Returns one row per segment id, in order of first appearance, with one column per file. Fails if
/// two final entries with the same id have different words.
pub fn join_by_id(files: &[LabelFile]) -> Result<Vec<Vec<Option<&LabelEntry>>>> {
    let (mut rows, mut row_by_id) = (Vec::new(), HashMap::new());
    for (column, file) in files.iter().enumerate() {
        for entry in &file.entries {
            let row = *row_by_id.entry(&entry.item.id).or_insert_with(|| {
                rows.push(vec![None; files.len()]);
                rows.len() - 1
            });
            rows[row][column] = Some(entry);
        }
    }
    for row in &rows {
        let named = row.iter().zip(files);
        let named = named.filter_map(|(entry, file)| Some(((*entry)?, &file.name)));
        let final_entries: Vec<_> = named.filter(|(entry, _)| entry.is_final()).collect();
        for ((one, name), (other, other_name)) in unordered_pairs(&final_entries) {
            ensure!(
                have_same_words(one, other),
                "segment {:?} has other words in {other_name} than in {name}; labels compare only \
                 on the same text, split in the same way",
                one.item.id,
            );
        }
    }
    Ok(rows)
}

fn have_same_words(one: &LabelEntry, other: &LabelEntry) -> bool {
    // A file that labels only the target need not tokenize the source.
    let uses_source = |entry: &LabelEntry| {
        !entry.item.pair.source.is_empty()
            && (entry.has_layer(AnnotationLayer::Source) || entry.has_layer(AnnotationLayer::Links))
    };
    let (left, right) = (&one.item.pair, &other.item.pair);
    left.target.words().eq(right.target.words())
        && (!(uses_source(one) && uses_source(other))
            || left.source.words().eq(right.source.words()))
}
