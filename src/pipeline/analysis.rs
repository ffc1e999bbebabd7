//! The word counts of a quote: locked text, repetitions and fuzzy-match bands.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::ops::AddAssign;
use std::path::PathBuf;

use postedit_formats::Segment;
use postedit_resources::memory::{EntryOrigin, MIN_MATCH_PERCENT, MemoryEntry, TranslationMemory};
use postedit_text::{LanguagePair, Sentence, Tokenization};
use serde::Serialize;

/// The minimum match percentage of each band.
const BAND_MINIMUMS: [u8; 5] = [100, 95, 85, 75, MIN_MATCH_PERCENT];
/// Maximum number of a job's own sources that later ones are matched against, for each language
/// pair. A query takes time linear in it.
const MAX_INTERNAL_ENTRIES: usize = 20_000;

/// Counts the words of `text`, without punctuation and tags.
pub fn count_words(text: &str, tokenization: Tokenization) -> usize {
    let sentence = Sentence::new(text, tokenization);
    let words = sentence.words();
    words
        .filter(|it| it.contains(char::is_alphanumeric))
        .count()
}

/// Source words by category. The categories are disjoint, and their sum is `total`.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct WordCountAnalysis {
    pub total: usize,
    pub locked: usize,
    pub repeated: usize,
    /// By `BAND_MINIMUMS`.
    #[serde(flatten, serialize_with = "serialize_bands")]
    pub bands: [usize; BAND_MINIMUMS.len()],
    pub new: usize,
}

impl WordCountAnalysis {
    pub const BAND_NAMES: [&str; BAND_MINIMUMS.len()] = ["100", "95-99", "85-94", "75-84", "60-74"];
}

fn serialize_bands<S: serde::Serializer>(
    bands: &[usize; BAND_MINIMUMS.len()],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(WordCountAnalysis::BAND_NAMES.iter().zip(bands))
}

impl AddAssign for WordCountAnalysis {
    fn add_assign(&mut self, other: Self) {
        self.total += other.total;
        self.locked += other.locked;
        self.repeated += other.repeated;
        self.new += other.new;
        for (count, other_count) in self.bands.iter_mut().zip(other.bands) {
            *count += other_count;
        }
    }
}

/// Compares each source with the memory files and with the earlier sources of its language pair.
pub struct WordCountAnalyzer<'a> {
    memory_paths: &'a [PathBuf],
    report_warning: fn(&str),
    hasher: RandomState,
    by_pair: HashMap<Option<LanguagePair>, KnownSources>,
}

struct KnownSources {
    memory: TranslationMemory,
    /// Hashes of the source and context of each earlier segment.
    hashes: HashSet<u64>,
}

impl<'a> WordCountAnalyzer<'a> {
    /// `report_warning` is called for a memory that cannot be read.
    pub fn new(memory_paths: &'a [PathBuf], report_warning: fn(&str)) -> Self {
        Self {
            memory_paths,
            report_warning,
            hasher: RandomState::new(),
            by_pair: HashMap::new(),
        }
    }

    /// `file_pair` applies if `segment` has no languages of its own.
    pub fn analyze_next(
        &mut self,
        segment: &Segment,
        file_pair: Option<&LanguagePair>,
        tokenization: Tokenization,
    ) -> WordCountAnalysis {
        let mut analysis = WordCountAnalysis {
            total: count_words(&segment.source, tokenization),
            ..WordCountAnalysis::default()
        };
        let pair = segment.languages.as_ref().or(file_pair);
        let known = self.by_pair.entry(pair.cloned()).or_insert_with(|| {
            let mut memory = TranslationMemory::from_files(self.memory_paths, pair);
            if let Some(warning) = memory.take_warnings() {
                (self.report_warning)(&warning);
            }
            let hashes = HashSet::new();
            KnownSources { memory, hashes }
        });
        let hash = self.hasher.hash_one((&segment.source, &segment.context));
        let category = if segment.locked {
            &mut analysis.locked
        } else if !known.hashes.insert(hash) {
            &mut analysis.repeated
        } else {
            let percent = known.memory.find_best_percent(&segment.source);
            if known.hashes.len() <= MAX_INTERNAL_ENTRIES {
                // Only the source is matched, but the memory skips an entry without a target.
                let entry = MemoryEntry {
                    source: segment.source.clone(),
                    target: "-".into(),
                    origin: EntryOrigin::Segment(known.hashes.len()),
                };
                known.memory.add_for_pair(entry, pair);
            }
            match BAND_MINIMUMS.iter().position(|&minimum| percent >= minimum) {
                Some(band) => &mut analysis.bands[band],
                None => &mut analysis.new,
            }
        };
        *category = analysis.total;
        analysis
    }
}
