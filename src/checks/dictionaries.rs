//! Finds and loads Hunspell dictionaries.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::{env, fmt, fs};

use anyhow::{Context, Result, anyhow, ensure};
use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use icu_locale::{Locale, LocaleExpander};
use postedit_text::Language;
use unicode_normalization::UnicodeNormalization;

const SYSTEM_DIRECTORIES: [&str; 6] = [
    "/usr/local/share/hunspell",
    "/usr/share/hunspell",
    "/usr/share/myspell",
    "/usr/share/myspell/dicts",
    "/opt/homebrew/share/hunspell",
    "/Library/Spelling",
];
/// Languages without spaces between words, which the spelling check cannot segment.
const UNSPACED_LANGUAGES: [&str; 7] = ["zh", "yue", "ja", "th", "lo", "km", "my"];
const MAX_FILE_BYTES: u64 = 128 << 20;
const MAX_CACHED_WORDS: usize = 200_000;
const MAX_CORRECTIONS: usize = 5;

/// The installed dictionaries, none of them loaded.
#[derive(Clone, Debug, Default)]
pub struct DictionaryCatalog {
    user_directory: PathBuf,
    /// The language and the `.dic` path of each dictionary, in search order.
    entries: Vec<(Language, PathBuf)>,
}

impl DictionaryCatalog {
    /// Searches `config_directory` and its `dictionaries` subdirectory, then the directories in
    /// `DICPATH` or, if that is not set, the system's.
    pub fn discover(config_directory: &Path) -> Self {
        let system_directories: Vec<PathBuf> = match env::var_os("DICPATH") {
            Some(paths) => env::split_paths(&paths).collect(),
            None => (env::home_dir().map(|home| home.join("Library/Spelling")))
                .into_iter()
                .chain(SYSTEM_DIRECTORIES.map(PathBuf::from))
                .collect(),
        };
        Self::from_directories(config_directory, &system_directories)
    }

    pub fn from_directories(config_directory: &Path, system_directories: &[PathBuf]) -> Self {
        let user_directories = [
            config_directory.join("dictionaries"),
            config_directory.into(),
        ];
        let directories = user_directories.iter().chain(system_directories);
        let entries = directories.flat_map(|it| list_dictionaries(it)).collect();
        let [user_directory, _] = user_directories;
        Self {
            user_directory,
            entries,
        }
    }

    /// The `.dic` paths, in search order.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.entries.iter().map(|(_, path)| path.as_path())
    }

    pub fn format_installation_hint(&self) -> String {
        format!(
            "install a Hunspell package (apt install hunspell-de-de), or copy a .dic and an .aff \
             file, named as in de_DE.dic, to {}",
            self.user_directory.display()
        )
    }

    /// A tag without a region prefers CLDR's likely one. A tag with a region never selects another
    /// region's dictionary, whose spelling may differ.
    fn select_path(&self, language: &Language) -> Option<&Path> {
        let parse_id = |language: &Language| Some(language.tag().parse::<Locale>().ok()?.id);
        let requested = parse_id(language)?;
        let mut likely = requested.clone();
        LocaleExpander::new_extended().maximize(&mut likely);
        let compute_rank = |candidate: &Language| {
            let id = parse_id(candidate)?;
            let has_region = id.region.or(likely.region) == likely.region;
            let is_usable = candidate.has_language_and_script_of(language)
                && (has_region
                    || requested.region.is_none()
                    || candidate.is_compatible_with(language));
            let lacks_requested_region = requested.region.is_some() && id.region.is_none();
            is_usable.then(|| {
                (
                    !has_region,
                    lacks_requested_region,
                    id.variants != requested.variants,
                )
            })
        };
        let ranked = (self.entries.iter())
            .filter_map(|(candidate, path)| Some((compute_rank(candidate)?, path.as_path())));
        Some(ranked.min_by_key(|(rank, _)| *rank)?.1)
    }
}

fn list_dictionaries(directory: &Path) -> Vec<(Language, PathBuf)> {
    let parse_entry = |entry: fs::DirEntry| {
        let path = entry.path();
        let language = Language::from_tag(path.file_name()?.to_str()?.strip_suffix(".dic")?)?;
        (path.is_file() && path.with_extension("aff").is_file()).then_some((language, path))
    };
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    let mut dictionaries: Vec<_> = entries.filter_map(parse_entry).collect();
    dictionaries.sort();
    dictionaries
}

pub(super) struct Dictionary {
    words: spellbook::Dictionary,
    /// Results of `contains`. Affix and compound analysis costs far more than a hash lookup.
    cache: Mutex<HashMap<String, bool>>,
}

impl fmt::Debug for Dictionary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Dictionary").finish_non_exhaustive()
    }
}

impl Dictionary {
    fn load(dic_path: &Path) -> Result<Self> {
        let aff_bytes = read_limited(&dic_path.with_extension("aff"))?;
        let encoding = detect_encoding(&aff_bytes)?;
        let mut aff = encoding.decode(&aff_bytes).0.into_owned();
        // A one-byte flag above 127 takes two bytes after transcoding.
        if encoding != UTF_8 && find_directive(&aff, "FLAG").is_none() {
            aff.insert_str(0, "FLAG UTF-8\n");
        }
        let words = spellbook::Dictionary::new(&aff, &encoding.decode(&read_limited(dic_path)?).0)
            .map_err(|error| anyhow!("{error}"))?;
        let cache = Mutex::default();
        Ok(Self { words, cache })
    }

    pub fn contains(&self, word: &str) -> bool {
        let mut cache = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&is_known) = cache.get(word) {
            return is_known;
        }
        let composed: String = word.nfc().collect();
        let is_known = self.words.check(&composed)
            || (composed.contains('’') && self.words.check(&composed.replace('’', "'")));
        if cache.len() >= MAX_CACHED_WORDS {
            cache.clear();
        }
        cache.insert(word.to_owned(), is_known);
        is_known
    }
}

fn read_limited(path: &Path) -> Result<Vec<u8>> {
    ensure!(
        path.metadata()?.len() <= MAX_FILE_BYTES,
        "the file exceeds the limit of {} MB",
        MAX_FILE_BYTES >> 20
    );
    Ok(fs::read(path)?)
}

fn find_directive<'a>(aff: &'a str, name: &str) -> Option<&'a str> {
    aff.trim_start_matches('\u{FEFF}').lines().find_map(|line| {
        let mut fields = line.split_whitespace();
        (fields.next()? == name).then(|| fields.next())?
    })
}

/// The encoding that `SET` declares for both files. Hunspell's default is Latin-1.
fn detect_encoding(aff_bytes: &[u8]) -> Result<&'static Encoding> {
    let aff = String::from_utf8_lossy(aff_bytes);
    let Some(name) = find_directive(&aff, "SET") else {
        return Ok(WINDOWS_1252);
    };
    let label = name.replace("microsoft-", "");
    Encoding::for_label(label.as_bytes()).with_context(|| format!("unsupported encoding {name}"))
}

/// The loaded dictionaries, by target language. Clones share them.
#[derive(Clone, Debug, Default)]
pub struct Dictionaries {
    /// `None` for a language that has no usable dictionary.
    by_language: HashMap<Language, Option<Arc<Dictionary>>>,
    warnings: Vec<String>,
}

impl Dictionaries {
    /// Takes up to a second for each language. Failures are reported by [`Self::warnings`].
    pub fn load<'a>(
        config_directory: &Path,
        languages: impl IntoIterator<Item = &'a Language>,
    ) -> Self {
        let mut dictionaries = Self::default();
        dictionaries.load_missing(&DictionaryCatalog::discover(config_directory), languages);
        dictionaries
    }

    /// Loads the dictionaries of the `languages` that no earlier call requested.
    pub fn load_missing<'a>(
        &mut self,
        catalog: &DictionaryCatalog,
        languages: impl IntoIterator<Item = &'a Language>,
    ) {
        for language in languages {
            if self.by_language.contains_key(language)
                || UNSPACED_LANGUAGES.contains(&language.code())
            {
                continue;
            }
            let dictionary = (catalog.select_path(language))
                .context("no Hunspell dictionary is installed; see `postedit doctor`")
                .and_then(|path| Dictionary::load(path).with_context(|| path.display().to_string()))
                .inspect_err(|error| {
                    let warning = format!("spelling is not checked for {language}: {error:#}");
                    self.warnings.push(warning);
                });
            self.by_language
                .insert(language.clone(), dictionary.ok().map(Arc::new));
        }
    }

    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Corrections for `word`, best first. It may take several hundred milliseconds. An accelerator
    /// marker in `word` is kept before the same letter, or else at the start.
    pub fn suggest_corrections(&self, language: &Language, word: &str) -> Vec<String> {
        let mut corrections = Vec::new();
        if let Some(dictionary) = self.get(language) {
            let plain: String = word.replace(['&', '_', '\u{AD}'], "").nfc().collect();
            dictionary.words.suggest(&plain, &mut corrections);
        }
        corrections.truncate(MAX_CORRECTIONS);
        let mut accelerator = word.chars().skip_while(|c| !matches!(c, '&' | '_'));
        if let (Some(marker), Some(letter)) = (accelerator.next(), accelerator.next()) {
            for correction in &mut corrections {
                correction.insert(correction.find(letter).unwrap_or(0), marker);
            }
        }
        corrections
    }

    pub(super) fn get(&self, language: &Language) -> Option<&Dictionary> {
        self.by_language.get(language)?.as_deref()
    }
}
