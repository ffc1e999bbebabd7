//! Inter-annotator agreement: Cohen's kappa, Krippendorff's alpha and link F1.

mod display;
mod rows;
mod table;
#[cfg(test)]
mod tests;

use anyhow::{Result, ensure};
use serde::Serialize;
use serde_json::{Map, Value, json};

pub use self::rows::join_by_id;
use self::table::{ContingencyTable, TagIndex};
use crate::label_file::{self, LabelEntry};
use crate::metrics::{
    Bootstrap, LinkCounts, LinkSet, MetricReport, SufficientStatistics, collect_gap_links,
    collect_links,
};
use crate::{Alignment, AnnotationStatus, Labels};

pub struct LabelFile {
    pub name: String,
    pub entries: Vec<LabelEntry>,
}

pub struct Agreement {
    files: Vec<FileSummary>,
    /// Agreement across all files. With only two files, `pairs` is empty.
    overall: Comparison,
    pairs: Vec<Comparison>,
}

#[derive(Serialize)]
struct FileSummary {
    name: String,
    /// The provenance of the final labels.
    labels: label_file::ProvenanceSummary,
    #[serde(rename = "segments")]
    segment_count: usize,
    #[serde(rename = "counted")]
    final_count: usize,
    #[serde(rename = "skipped")]
    skipped_count: usize,
    seconds: f32,
}

struct Comparison {
    names: Vec<String>,
    report: MetricReport,
    /// Confusion matrices, empty unless exactly two files are compared. Rows are the first file's
    /// tags.
    tables: Vec<(&'static TagSet, ContingencyTable)>,
}

/// The tags of one position type: source word, target word or gap.
struct TagSet {
    name: &'static str,
    tags: &'static [&'static str],
    tag_indices: fn(&Labels) -> Option<Vec<TagIndex>>,
}

fn to_tag_indices<T: Copy>(tags: &[T], index: fn(T) -> TagIndex) -> Option<Vec<TagIndex>> {
    (!tags.is_empty()).then(|| tags.iter().copied().map(index).collect())
}

static REFINED_TAG_SETS: [TagSet; 3] = [
    TagSet {
        name: "source",
        tags: &["OK", "REP", "INS"],
        tag_indices: |labels| {
            to_tag_indices(&labels.refined.as_ref()?.source, |tag| tag as TagIndex)
        },
    },
    TagSet {
        name: "target",
        tags: &["OK", "REP", "DEL"],
        tag_indices: |labels| {
            to_tag_indices(&labels.refined.as_ref()?.target, |tag| tag as TagIndex)
        },
    },
    TagSet {
        name: "gap",
        tags: &["OK", "INS"],
        tag_indices: |labels| to_tag_indices(&labels.refined.as_ref()?.gaps, |tag| tag as TagIndex),
    },
];

/// The OK/BAD reduction of the refined tags. Files without links have only these.
static BINARY_TAG_SETS: [TagSet; 2] = [
    TagSet {
        name: "source_bad",
        tags: &["OK", "BAD"],
        tag_indices: |labels| binary_tag_indices(&REFINED_TAG_SETS[0], labels, &labels.source),
    },
    TagSet {
        name: "target_bad",
        tags: &["OK", "BAD"],
        tag_indices: |labels| binary_tag_indices(&REFINED_TAG_SETS[1], labels, &labels.target),
    },
];

fn binary_tag_indices(
    refined: &TagSet,
    labels: &Labels,
    bad: &Option<Vec<bool>>,
) -> Option<Vec<TagIndex>> {
    match (refined.tag_indices)(labels) {
        Some(refined) => to_tag_indices(&refined, |index| index.min(1)),
        None => to_tag_indices(bad.as_ref()?, TagIndex::from),
    }
}

/// One file's final labels for one segment.
struct FinalLabels {
    labels: Labels,
    blind: bool,
}

impl FinalLabels {
    fn from_entry(entry: Option<&LabelEntry>) -> Option<Self> {
        entry.filter(|entry| entry.is_final()).map(|entry| Self {
            labels: entry.labels(),
            blind: entry.item.blind,
        })
    }
}

/// One segment's labels from each file in which they are final.
type SegmentRow<'a> = Vec<&'a FinalLabels>;

impl Agreement {
    pub fn new(files: &[LabelFile], bootstrap: Bootstrap) -> Result<Self> {
        let to_final_labels = |row: Vec<_>| {
            row.into_iter()
                .map(FinalLabels::from_entry)
                .collect::<Vec<_>>()
        };
        let ratings: Vec<_> = join_by_id(files)?
            .into_iter()
            .map(to_final_labels)
            .collect();
        let compare = |selected: &[usize]| {
            let rows = ratings.iter().map(|row| {
                let selected = selected.iter().filter_map(|&file| row[file].as_ref());
                selected.collect::<SegmentRow>()
            });
            let rows: Vec<SegmentRow> = rows.filter(|row| row.len() > 1).collect();
            let names = selected.iter().map(|&file| files[file].name.clone());
            Comparison::new(names.collect(), &rows, bootstrap)
        };
        let summaries: Vec<FileSummary> = files.iter().map(FileSummary::from_file).collect();
        ensure!(
            ratings.iter().any(|row| row.iter().flatten().count() > 1),
            "no segment has final labels in two files, under one id:\n{}",
            display::format_summaries(&summaries).trim_end()
        );
        let file_indices: Vec<_> = (0..files.len()).collect();
        let pairs = unordered_pairs(&file_indices).filter(|_| files.len() > 2);
        let overall = compare(&file_indices);
        ensure!(
            !overall.report.metrics().is_empty(),
            "the files have no kind of label in common"
        );
        Ok(Self {
            files: summaries,
            overall,
            pairs: pairs.map(|(&one, &other)| compare(&[one, other])).collect(),
        })
    }

    pub fn to_json(&self) -> Value {
        let mut object = self.overall.to_json();
        object["files"] = json!(self.files);
        if !self.pairs.is_empty() {
            object["pairs"] = self.pairs.iter().map(Comparison::to_json).collect();
        }
        object
    }
}

fn unordered_pairs<T>(items: &[T]) -> impl Iterator<Item = (&T, &T)> {
    let pairs_with = move |(index, one)| items[index + 1..].iter().map(move |other| (one, other));
    items.iter().enumerate().flat_map(pairs_with)
}

impl FileSummary {
    fn from_file(LabelFile { name, entries }: &LabelFile) -> Self {
        let final_entries = entries.iter().filter(|entry| entry.is_final());
        let annotations = entries.iter().flat_map(|entry| &entry.item.annotation);
        let skipped = annotations
            .clone()
            .filter(|one| one.status == AnnotationStatus::Skipped);
        Self {
            name: name.clone(),
            labels: label_file::ProvenanceSummary::combine(
                final_entries.clone().map(LabelEntry::provenance_summary),
            ),
            segment_count: entries.len(),
            final_count: final_entries.count(),
            skipped_count: skipped.count(),
            seconds: annotations.fold(0.0, |sum, one| sum + one.seconds),
        }
    }
}

impl Comparison {
    fn new(names: Vec<String>, rows: &[SegmentRow], bootstrap: Bootstrap) -> Self {
        let mut report = MetricReport::new(bootstrap);
        report.add_count("segments", rows.len());
        let mut tables = Vec::new();
        if names.len() == 2 {
            for tag_set in &REFINED_TAG_SETS {
                let counts = tag_set.build_tables(rows, pair_confusion);
                let metrics = [
                    ("kappa", ContingencyTable::kappa as _),
                    ("same", ContingencyTable::observed_agreement as _),
                ];
                report.add_metrics(tag_set.name, &counts, &metrics);
                tables.extend(
                    (!counts.is_empty()).then(|| (tag_set, ContingencyTable::total(&counts))),
                );
            }
            for tag_set in &BINARY_TAG_SETS {
                let counts = tag_set.build_tables(rows, pair_confusion);
                report.add_metrics(tag_set.name, &counts, &[("kappa", ContingencyTable::kappa)]);
            }
            measure_anchoring_bias(&mut report, rows);
        }
        for tag_set in REFINED_TAG_SETS.iter().chain(&BINARY_TAG_SETS) {
            let counts = tag_set.build_tables(rows, ContingencyTable::from_coincidences);
            report.add_metrics(tag_set.name, &counts, &[("alpha", ContingencyTable::alpha)]);
        }
        measure_links(&mut report, "link", rows, |alignment| {
            collect_links(&alignment.links)
        });
        measure_links(&mut report, "gap_link", rows, collect_gap_links);
        Self {
            names,
            report,
            tables,
        }
    }

    fn to_json(&self) -> Value {
        let table = |(tag_set, table): &(&TagSet, ContingencyTable)| {
            let row = |(tag, counts): (&&str, &[f64; 3])| {
                let cell = |(tag, &count): (&&str, &f64)| (tag.to_string(), json!(count as u64));
                let cells: Map<_, _> = tag_set.tags.iter().zip(counts).map(cell).collect();
                (tag.to_string(), Value::from(cells))
            };
            let rows: Map<_, _> = tag_set.tags.iter().zip(&table.0).map(row).collect();
            (tag_set.name.to_owned(), Value::from(rows))
        };
        let mut object = self.report.to_json();
        object["files"] = json!(self.names);
        if !self.tables.is_empty() {
            object["confusion"] = self.tables.iter().map(table).collect::<Map<_, _>>().into();
        }
        object
    }
}

impl TagSet {
    /// One table per segment for which at least two files have this tag set.
    fn build_tables(
        &self,
        rows: &[SegmentRow],
        table: fn(&[Vec<TagIndex>]) -> ContingencyTable,
    ) -> Vec<ContingencyTable> {
        let count = |row: &SegmentRow| {
            let annotators = row.iter().filter_map(|one| (self.tag_indices)(&one.labels));
            let annotators: Vec<_> = annotators.collect();
            (annotators.len() > 1).then(|| table(&annotators))
        };
        rows.iter().filter_map(count).collect()
    }
}

fn pair_confusion(annotators: &[Vec<TagIndex>]) -> ContingencyTable {
    ContingencyTable::confusion(&annotators[0], &annotators[1])
}

/// Reports kappa separately for blind and pre-annotated segments, since a shared pre-annotation
/// inflates agreement.
fn measure_anchoring_bias(report: &mut MetricReport, rows: &[SegmentRow]) {
    let (blind, prefilled): (Vec<SegmentRow>, Vec<SegmentRow>) =
        (rows.iter().cloned()).partition(|row| row.iter().any(|one| one.blind));
    if blind.is_empty() {
        return;
    }
    report.add_count("blind_segments", blind.len());
    for (name, rows) in [("blind_target", blind), ("prefilled_target", prefilled)] {
        let counts = REFINED_TAG_SETS[1].build_tables(&rows, pair_confusion);
        report.add_metrics(name, &counts, &[("kappa", ContingencyTable::kappa)]);
    }
}

/// Sums link counts over all file pairs. F1 is symmetric, so either file can be the reference.
fn measure_links(
    report: &mut MetricReport,
    name: &str,
    rows: &[SegmentRow],
    links: fn(&Alignment) -> LinkSet,
) {
    let count = |row: &SegmentRow| {
        let alignments = row.iter().flat_map(|one| &one.labels.alignment);
        let sets: Vec<LinkSet> = alignments.map(links).collect();
        let count = |(one, other)| LinkCounts::new(one, &LinkSet::new(), other);
        let counts: Vec<_> = unordered_pairs(&sets).map(count).collect();
        (!counts.is_empty()).then(|| LinkCounts::total(&counts))
    };
    let counts: Vec<_> = rows.iter().filter_map(count).collect();
    report.add_metrics(name, &counts, &[("f1", LinkCounts::f1)]);
}
