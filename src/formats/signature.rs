//! Hashes of a document's segments, for comparing two versions without keeping their text.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::Hasher;

use fnv::FnvHasher;
use postedit_text::inline::{TAG_CLOSE, TAG_OPEN};
use postedit_text::sketch::TextSketch;

use super::Segment;

/// Minimum share, in percent, of the smaller version's sources that the larger one must hold
/// for one to count as an extension or an excerpt of the other.
const CONTAINMENT_PERCENT: usize = 90;
/// With fewer shared sources than this, containment counts only up to [`MAX_SIZE_RATIO`].
const SUFFICIENT_SHARED_COUNT: usize = 10;
const MAX_SIZE_RATIO: usize = 4;

/// How far an id can be trusted to denote the same segment in another version.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IdKind {
    Name,
    /// It ends in a digit, so a tool may have renumbered it.
    Number,
    /// It equals the segment's position, in a format that numbers segments which have no id.
    LineNumber,
    /// The file repeats it, so only the order tells its segments apart.
    Duplicate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SegmentKey {
    pub id: u64,
    pub id_kind: IdKind,
    pub source: u64,
    pub context: u64,
    pub target: u64,
    /// The byte length of the source or, if that is empty, of the target.
    length: u64,
    source_sketch: TextSketch,
}

/// A number of distinct sources, and their total length in bytes.
#[derive(Clone, Copy, Debug, Default)]
struct TextSize {
    count: usize,
    length: u64,
}

/// The part of one document's sources that another document shares.
#[derive(Clone, Copy, Debug, Default)]
pub struct SourceOverlap {
    shared: TextSize,
    total: TextSize,
}

impl SourceOverlap {
    /// The number of distinct sources, shared or not.
    pub fn source_count(self) -> usize {
        self.total.count
    }

    /// Whether more than half is shared by both measures. Common interface strings are many but
    /// short, and a common disclaimer is long but single.
    pub fn is_majority(self) -> bool {
        2 * self.shared.count > self.total.count && 2 * self.shared.length > self.total.length
    }
}

/// One key for each segment, in document order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DocumentSignature(pub Vec<SegmentKey>);

/// FNV-1a of `text` without its stand-ins, which tools renumber. Blank text hashes to 0.
pub fn hash_text(text: &str) -> u64 {
    let mut hasher = FnvHasher::default();
    let mut is_blank = true;
    for part in text.split(TAG_OPEN) {
        let plain = part.split_once(TAG_CLOSE).map_or(part, |(_, rest)| rest);
        is_blank &= plain.trim().is_empty();
        hasher.write(plain.as_bytes());
    }
    if is_blank { 0 } else { hasher.finish() }
}

impl IdKind {
    const ALL: [Self; 4] = [Self::Name, Self::Number, Self::LineNumber, Self::Duplicate];

    pub fn from_segment(index: usize, segment: &Segment) -> Self {
        if !segment.has_positional_id {
            Self::from_id(&segment.id)
        } else if segment.id.parse() == Ok(index + 1) {
            Self::LineNumber
        } else {
            Self::Duplicate
        }
    }

    fn from_id(id: &str) -> Self {
        if id.ends_with(|character: char| character.is_ascii_digit()) {
            Self::Number
        } else {
            Self::Name
        }
    }
}

impl SegmentKey {
    const BYTE_COUNT: usize = 64;

    pub fn new(id: &str, source: &str, context: Option<&str>, target: &str) -> Self {
        Self {
            id: hash_text(id),
            id_kind: IdKind::from_id(id),
            source: hash_text(source),
            context: context.map_or(0, hash_text),
            target: hash_text(target),
            length: if source.is_empty() {
                target.len()
            } else {
                source.len()
            } as u64,
            source_sketch: TextSketch::new(source),
        }
    }
}

impl DocumentSignature {
    pub fn from_segments(segments: &[Segment]) -> Self {
        let keys = segments.iter().enumerate().map(|(index, segment)| {
            let context = segment.context.as_deref();
            SegmentKey {
                id_kind: IdKind::from_segment(index, segment),
                ..SegmentKey::new(&segment.id, &segment.source, context, &segment.target)
            }
        });
        Self(keys.collect())
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let encode = |key: &SegmentKey| {
            let fields = [
                key.id,
                key.id_kind as u64,
                key.source,
                key.context,
                key.target,
                key.length,
            ];
            fields
                .into_iter()
                .flat_map(u64::to_le_bytes)
                .chain(key.source_sketch.0)
        };
        self.0.iter().flat_map(encode).collect()
    }

    /// `None` if `bytes` is not the output of [`Self::to_bytes`].
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (records, []) = bytes.as_chunks::<{ SegmentKey::BYTE_COUNT }>() else {
            return None;
        };
        let keys = records.iter().map(|record| {
            let field = |index: usize| u64::from_le_bytes(record.as_chunks().0[index]);
            Some(SegmentKey {
                id: field(0),
                id_kind: *IdKind::ALL.get(field(1) as usize)?,
                source: field(2),
                context: field(3),
                target: field(4),
                length: field(5),
                source_sketch: TextSketch(*record.last_chunk()?),
            })
        });
        keys.collect::<Option<_>>().map(Self)
    }

    /// A hash of the set of sources.
    pub fn hash_sources(&self) -> u64 {
        let sources: BTreeSet<u64> = self.0.iter().map(|key| key.source).collect();
        let mut hasher = FnvHasher::default();
        for source in sources {
            hasher.write(&source.to_le_bytes());
        }
        hasher.finish()
    }

    /// A source counts as shared if `other` has it, its target, or a similar source with its id.
    pub fn measure_overlap(&self, other: &Self) -> SourceOverlap {
        let sources: HashSet<u64> = other.0.iter().map(|key| key.source).collect();
        let targets: HashSet<u64> = other.0.iter().map(|key| key.target).collect();
        let sketches: HashMap<u64, &TextSketch> = other
            .0
            .iter()
            .map(|key| (key.id, &key.source_sketch))
            .collect();
        let mut entries: HashMap<u64, (bool, u64)> = HashMap::new();
        for key in self.0.iter().filter(|key| key.source | key.target != 0) {
            let has_source = key.source != 0 && sources.contains(&key.source);
            let has_target = key.target != 0 && targets.contains(&key.target);
            let has_similar_source = || {
                sketches
                    .get(&key.id)
                    .is_some_and(|sketch| sketch.is_similar_to(&key.source_sketch))
            };
            let text = if key.source == 0 {
                key.target
            } else {
                key.source
            };
            entries.entry(text).or_insert((false, key.length)).0 |=
                has_source || has_target || has_similar_source();
        }
        let mut overlap = SourceOverlap::default();
        for (is_shared, length) in entries.into_values() {
            overlap.total.count += 1;
            overlap.total.length += length;
            overlap.shared.count += usize::from(is_shared);
            overlap.shared.length += if is_shared { length } else { 0 };
        }
        overlap
    }

    /// Whether `self` is another delivery of the job that `earlier` describes. Boilerplate that
    /// two clients' files share must not be enough.
    pub fn is_version_of(&self, earlier: &Self) -> bool {
        let (old, new) = (earlier.measure_overlap(self), self.measure_overlap(earlier));
        let shared = old.shared.count.min(new.shared.count);
        let (old_count, new_count) = (old.total.count, new.total.count);
        let (smaller, larger) = (old_count.min(new_count), old_count.max(new_count));
        let is_contained = 100 * shared >= CONTAINMENT_PERCENT * smaller
            && (shared > 1 || old_count == shared)
            && (shared >= SUFFICIENT_SHARED_COUNT || larger <= MAX_SIZE_RATIO * shared);
        (old.is_majority() && new.is_majority()) || is_contained
    }

    /// Whether the two have the same sources, and more than half of the targets are equal.
    pub fn has_same_content(&self, other: &Self) -> bool {
        let pairs: HashSet<_> = other.0.iter().map(|key| (key.source, key.target)).collect();
        let is_equal = |key: &&SegmentKey| pairs.contains(&(key.source, key.target));
        self.hash_sources() == other.hash_sources()
            && 2 * self.0.iter().filter(is_equal).count() > self.0.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each character is one segment's source.
    fn build_signature(sources: &str) -> DocumentSignature {
        let build_key = |source: char| SegmentKey::new("id", &source.to_string(), None, "");
        DocumentSignature(sources.chars().map(build_key).collect())
    }

    #[test]
    fn a_version_shares_most_sources_or_contains_the_other() {
        for (earlier, later, expected) in [
            ("abcd", "abcd", true),
            ("abcd", "xyabcd", true),
            ("abc", "abx", true),
            ("a", "xa", true),
            ("abcdef", "ab", true),
            (
                "abcdefghij",
                "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ",
                true,
            ),
            ("ab", "ax", false),
            ("abcde", "abx", false),
            ("abc", "a", false),
            ("a", "atuvwxyz", false),
            ("aaaab", "aaaax", false),
        ] {
            let is_version = build_signature(later).is_version_of(&build_signature(earlier));
            assert_eq!(is_version, expected, "{earlier} to {later}");
        }
    }

    #[test]
    fn version_check_ignores_common_short_strings_and_accepts_similar_sources() {
        let from_sources = |sources: &[&str]| {
            let keys = sources.iter().zip(1..);
            DocumentSignature(
                keys.map(|(source, id): (_, u32)| {
                    SegmentKey::new(&id.to_string(), source, None, "")
                })
                .collect(),
            )
        };
        let dialog = from_sources(&["The merger is announced on Monday", "OK", "Close", "Help"]);
        let other_dialog = from_sources(&["Add salt to boiling water", "OK", "Close", "Help"]);
        assert!(!other_dialog.is_version_of(&dialog));
        let manual = from_sources(&["Cleaning", "Rinse the filter every week"]);
        assert!(from_sources(&["Cleaning", "Rinse the filter every month"]).is_version_of(&manual));
    }

    #[test]
    fn bytes_round_trip_and_a_truncated_blob_is_rejected() {
        let mut signature = build_signature("abcd");
        for (key, id_kind) in signature.0.iter_mut().zip(IdKind::ALL) {
            key.id_kind = id_kind;
        }
        let bytes = signature.to_bytes();
        assert_eq!(DocumentSignature::from_bytes(&bytes), Some(signature));
        assert_eq!(DocumentSignature::from_bytes(&bytes[1..]), None);
    }
}
