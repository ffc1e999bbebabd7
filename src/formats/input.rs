//! The inputs that segments are read from, and format detection by file extension.

mod directory;
mod languages;
mod recovery;
mod reference;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

pub use self::directory::list_bilingual_files;
pub(super) use self::languages::resolve_languages;
pub use self::languages::{MissingLanguage, join_pairs, reconcile_pair};
pub use self::reference::{ReferenceFile, ReferenceUnit};
use super::encoding::suggest_encoding;
use super::file_format::Format;
use super::jsonl::{self, JsonLinesFormat};
use super::lines::STDIN_NAME;
use super::office::OfficeFormat;
use super::package::PackageFormat;
use super::po::PoFormat;
use super::table::TableFormat;
use super::xml::XmlFormat;
use super::{LineReader, Segment, parallel};

const XML_EXTENSIONS: [&str; 8] = [
    "xlf", "xliff", "sdlxliff", "mqxliff", "mxliff", "txlf", "tmx", "xml",
];
const JSON_LINES_EXTENSIONS: [&str; 3] = ["jsonl", "ndjson", "json"];

pub type SegmentStream = Box<dyn Iterator<Item = Result<Segment>> + Send>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DocumentInput {
    /// One bilingual file.
    File(PathBuf),
    /// Line-parallel text.
    Parallel { source: PathBuf, target: PathBuf },
    /// JSON Lines on standard input.
    Stdin,
}

impl DocumentInput {
    /// The line-parallel files that `PREFIX`, `PREFIX.src`, `PREFIX.mt` or `PREFIX.pe` stands for.
    pub fn from_wmt_layout(path: &Path) -> Option<Self> {
        let (source, target) = match lowercase_extension(path).as_str() {
            "src" => (path.to_owned(), path.with_extension("mt")),
            "mt" | "pe" => (path.with_extension("src"), path.to_owned()),
            _ if !path.is_file() && path.with_added_extension("src").is_file() => (
                path.with_added_extension("src"),
                path.with_added_extension("mt"),
            ),
            _ => return None,
        };
        Some(Self::Parallel { source, target })
    }

    /// Whether the name of `path` is that of a bilingual file. Most `.txt` files are not tables.
    pub fn is_bilingual(path: &Path) -> bool {
        detect_format(path).is_ok() && lowercase_extension(path) != "txt"
    }

    pub fn is_json_lines(path: &Path) -> bool {
        JSON_LINES_EXTENSIONS.contains(&lowercase_extension(path).as_str())
    }

    /// Streams the segments in constant memory. `None` for a format that must be loaded whole,
    /// by [`super::Document::open`].
    pub fn stream_segments(&self) -> Result<Option<SegmentStream>> {
        let stream = match self {
            Self::Stdin => jsonl::stream_segments(LineReader::from_stdin()),
            Self::File(path) if Self::is_json_lines(path) => {
                jsonl::stream_segments(LineReader::open(path)?)
            }
            Self::File(_) => return Ok(None),
            Self::Parallel { source, target } => {
                parallel::stream_segments(source, target).map_err(suggest_encoding)?
            }
        };
        Ok(Some(Box::new(
            stream.map(|segment| segment.map_err(suggest_encoding)),
        )))
    }

    /// The file that holds the targets, as the user named it.
    pub fn name(&self) -> String {
        match self {
            Self::File(path) | Self::Parallel { target: path, .. } => path.display().to_string(),
            Self::Stdin => STDIN_NAME.into(),
        }
    }
}

/// Empty if `path` has no extension.
pub fn lowercase_extension(path: &Path) -> String {
    let extension = path.extension().unwrap_or_default();
    extension.to_string_lossy().to_ascii_lowercase()
}

pub(super) fn detect_format(path: &Path) -> Result<Format> {
    let extension = lowercase_extension(path);
    if let Some(table) = TableFormat::from_extension(&extension) {
        return Ok(Format::Text(table));
    }
    if let Some(office) = OfficeFormat::from_extension(&extension) {
        return Ok(Format::Archive(office));
    }
    Ok(match extension.as_str() {
        name if XML_EXTENSIONS.contains(&name) => Format::Text(&XmlFormat),
        "po" | "pot" => Format::Text(&PoFormat),
        name if JSON_LINES_EXTENSIONS.contains(&name) => Format::Text(&JsonLinesFormat),
        "sdlppx" => Format::Archive(&PackageFormat::TradosProject),
        "sdlrpx" => Format::Archive(&PackageFormat::TradosReturn),
        "mqxlz" => Format::Archive(&PackageFormat::Memoq),
        name => bail!(describe_unsupported_extension(name)),
    })
}

/// Says how to get a readable file from one whose name ends in `extension`.
pub fn describe_unsupported_extension(extension: &str) -> &'static str {
    match extension {
        "wsxz" => {
            "it is a WorldServer package, which is a ZIP archive; unzip it and open the .sdlxliff \
             files in it"
        }
        "mqout" | "mqback" => {
            "it is a memoQ package; open it in memoQ and export each document as a bilingual \
             .mqxliff file"
        }
        "zip" | "xlz" | "glp" => "it is a ZIP archive; unzip it and open a bilingual file in it",
        "xlsb" | "xls" | "ods" | "numbers" => {
            "it is a spreadsheet in a format that is not read; save it as .xlsx, and open that file"
        }
        "doc" | "rtf" | "odt" => {
            "it is a word processor document in a format that is not read; if it has a bilingual \
             table, save it as .docx, or else export XLIFF from a CAT tool"
        }
        "sdltm" => "it is a Trados translation memory; export it from Trados as TMX",
        "sdltb" => "it is a MultiTerm termbase; export it as TBX or CSV",
        "mo" | "gmo" => "it is a compiled gettext catalog; convert it to .po with msgunfmt",
        "tbx" => "it is a termbase; pass it with --glossary",
        _ => {
            "its name does not end in .xlf, .xliff, .sdlxliff, .mqxliff, .mxliff, .po, .tmx, \
             .csv, .tsv, .jsonl, .xlsx, .docx, .sdlppx or .mqxlz; for line-parallel text, \
             give --source and --target"
        }
    }
}
