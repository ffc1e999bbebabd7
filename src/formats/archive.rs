//! ZIP archives, which are read in memory and never extracted to disk.

use std::collections::HashMap;
use std::io::{Read, Write};

use anyhow::{Context, Result, bail, ensure};
use flate2::Compression;
use flate2::bufread::DeflateDecoder;
use flate2::write::DeflateEncoder;
use rawzip::path::EntryPath;
use rawzip::time::UtcDateTime;
use rawzip::{
    CompressionMethod, DataDescriptorOutput, ZipArchive, ZipArchiveEntryWayfinder,
    ZipArchiveWriter, ZipFileBuilder, ZipFileHeaderRecord, ZipSliceArchive,
};

use super::encoding::DecodedText;
use super::file_format::{FileFormat, Splice};
use super::xml::{self, XmlFormat};

pub const MAX_ENTRY_COUNT: usize = 10_000;
const MAX_UNPACKED_BYTES: u64 = 1 << 30;
/// The limit for an entry that is unpacked, and for the text of all cells.
pub const MAX_PART_BYTES: usize = 256 << 20;
/// The signature of the container of `.xls` and `.doc` files, and of encrypted Office files.
const COMPOUND_FILE_SIGNATURE: &[u8] = b"\xD0\xCF\x11\xE0";
const INCOMPLETE_ARCHIVE: &str = "it is not a complete ZIP archive, which its extension requires";

pub struct Archive {
    reader: ZipSliceArchive<Vec<u8>>,
    locations: Vec<(ZipArchiveEntryWayfinder, CompressionMethod)>,
    /// The entry names, with `/` as the separator.
    names: Vec<String>,
    /// The entry indices by lower-case name.
    indices: HashMap<String, usize>,
}

/// The new content of the entry at an index. `None` removes the entry.
pub type EntryChanges = HashMap<usize, Option<Vec<u8>>>;

/// A decoded XML entry.
pub struct XmlPart {
    pub index: usize,
    pub name: String,
    pub decoded: DecodedText,
}

impl Archive {
    pub fn new(bytes: Vec<u8>) -> Result<Self> {
        ensure!(
            !bytes.starts_with(COMPOUND_FILE_SIGNATURE),
            "it is password-protected, or in the format of Office 97-2003; save it as .xlsx or \
             .docx without a password"
        );
        let reader = ZipArchive::from_slice(bytes).context(INCOMPLETE_ARCHIVE)?;
        let entries = reader.entries().take(MAX_ENTRY_COUNT + 1);
        let entries: Vec<_> = entries
            .collect::<Result<_, _>>()
            .context(INCOMPLETE_ARCHIVE)?;
        check_entries(&entries, reader.get_ref().len())?;
        let decode_name = |entry: &ZipFileHeaderRecord| {
            String::from_utf8_lossy(entry.file_path().as_ref()).replace('\\', "/")
        };
        let names: Vec<String> = entries.iter().map(decode_name).collect();
        let indices: HashMap<_, _> = names.iter().map(|it| it.to_lowercase()).zip(0..).collect();
        ensure!(
            indices.len() == names.len(),
            "two of its entries have the same name"
        );
        let locations = entries
            .iter()
            .map(|it| (it.wayfinder(), it.compression_method()))
            .collect();
        Ok(Self {
            reader,
            locations,
            names,
            indices,
        })
    }

    pub fn bytes(&self) -> &[u8] {
        self.reader.get_ref()
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn read_entry(&self, index: usize) -> Result<Vec<u8>> {
        let (location, method) = self.locations[index];
        let size = location.uncompressed_size_hint();
        ensure!(
            size <= MAX_PART_BYTES as u64,
            "it unpacks to {size} bytes, more than the limit of 256 MiB for an entry"
        );
        let entry = self.reader.get_entry(location)?;
        let decoder: Box<dyn Read> = match method {
            CompressionMethod::STORE => Box::new(entry.data()),
            CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(entry.data())),
            _ => bail!("its compression method is {method}; pack the archive again with deflate"),
        };
        let mut bytes = Vec::new();
        entry
            .verifying_reader(decoder)
            .take(size + 1)
            .read_to_end(&mut bytes)?;
        ensure!(
            bytes.len() as u64 == size,
            "it does not unpack to its declared size of {size} bytes"
        );
        Ok(bytes)
    }

    /// Reads the entry `name`, in any letter case.
    pub fn read_xml(&self, name: &str) -> Result<XmlPart> {
        let index = self.indices.get(&name.to_lowercase());
        let index = *index.with_context(|| format!("it has no entry {name}"))?;
        let decode = |bytes: Vec<u8>| {
            let charset = XmlFormat.declared_charset(&bytes);
            DecodedText::new(bytes, charset.as_deref())
        };
        let decoded = self.read_entry(index).and_then(decode);
        Ok(XmlPart {
            index,
            name: name.to_owned(),
            decoded: decoded.with_context(|| name.to_owned())?,
        })
    }

    pub fn contains(&self, name: &str) -> bool {
        self.indices.contains_key(&name.to_lowercase())
    }

    /// The archive with `changes`. The other entries keep their order, times and content.
    pub fn rewrite(&self, changes: &EntryChanges) -> Result<Vec<u8>> {
        if changes.is_empty() {
            return Ok(self.bytes().to_vec());
        }
        let mut writer = ZipArchiveWriter::new(Vec::new());
        writer.set_comment(self.reader.comment().as_bytes());
        for (index, header) in self.reader.entries().enumerate() {
            match changes.get(&index) {
                None => self.copy_entry(&header?, &mut writer)?,
                Some(None) => {}
                Some(Some(bytes)) => write_deflated(start_entry(&header?, &mut writer), bytes)?,
            }
        }
        Ok(writer.finish()?)
    }

    fn copy_entry(
        &self,
        header: &ZipFileHeaderRecord,
        writer: &mut ZipArchiveWriter<Vec<u8>>,
    ) -> Result<()> {
        if header.is_dir() {
            writer.new_dir(get_entry_path(header)).create()?;
            return Ok(());
        }
        let data = self.reader.get_entry(header.wayfinder())?.data();
        let builder = start_entry(header, writer);
        // The writer puts sizes after the data, which some readers accept only with compression.
        if header.compression_method() == CompressionMethod::STORE {
            return write_deflated(builder, data);
        }
        let (mut entry, _) = builder
            .compression_method(header.compression_method())
            .start()?;
        entry.write_all(data)?;
        entry.finish(DataDescriptorOutput::new(
            header.crc32(),
            header.uncompressed_size_hint(),
        ))?;
        Ok(())
    }
}

/// Checks the limits against the central directory, before anything is unpacked.
fn check_entries(entries: &[ZipFileHeaderRecord], archive_size: usize) -> Result<()> {
    ensure!(
        entries.len() <= MAX_ENTRY_COUNT,
        "it has more entries than the limit of {MAX_ENTRY_COUNT}"
    );
    let unpacked_size = entries
        .iter()
        .map(|it| it.uncompressed_size_hint())
        .fold(0, u64::saturating_add);
    ensure!(
        unpacked_size <= MAX_UNPACKED_BYTES,
        "it unpacks to {unpacked_size} bytes, more than the limit of 1 GiB"
    );
    let packed_size = entries
        .iter()
        .map(|it| it.compressed_size_hint())
        .fold(0, u64::saturating_add);
    ensure!(
        packed_size <= archive_size as u64,
        "its entries overlap, so it is not a valid ZIP archive"
    );
    ensure!(
        !entries.iter().any(|it| it.flags().is_encrypted()),
        "it is password-protected; pack it again without a password"
    );
    Ok(())
}

/// The name of `header`, in its original encoding.
fn get_entry_path(header: &ZipFileHeaderRecord) -> EntryPath<'static> {
    let name: Vec<u8> = header.file_path().as_ref().to_vec();
    match str::from_utf8(&name) {
        Ok(name) if header.flags().is_utf8() && !name.is_ascii() => {
            EntryPath::conformant(name.to_owned())
        }
        _ => EntryPath::verbatim(name),
    }
}

/// An entry with the name and the modification time of `header`.
fn start_entry<'a>(
    header: &ZipFileHeaderRecord,
    writer: &'a mut ZipArchiveWriter<Vec<u8>>,
) -> ZipFileBuilder<'a, 'static, Vec<u8>> {
    let (builder, time) = (
        writer.new_file(get_entry_path(header)),
        header.last_modified(),
    );
    match UtcDateTime::from_components(
        time.year(),
        time.month(),
        time.day(),
        time.hour(),
        time.minute(),
        time.second(),
        0,
    ) {
        Some(time) => builder.last_modified(time),
        None => builder,
    }
}

fn write_deflated(builder: ZipFileBuilder<Vec<u8>>, content: &[u8]) -> Result<()> {
    let (mut entry, config) = builder
        .compression_method(CompressionMethod::DEFLATE)
        .start()?;
    let mut writer = config.wrap(DeflateEncoder::new(&mut entry, Compression::default()));
    writer.write_all(content)?;
    let (encoder, descriptor) = writer.finish()?;
    encoder.finish()?;
    entry.finish(descriptor)?;
    Ok(())
}

impl XmlPart {
    pub fn parse(&self) -> Result<roxmltree::Document<'_>> {
        xml::parse(&self.decoded.text).with_context(|| self.name.clone())
    }

    /// The element of [`EntryChanges`] that applies `splices` to this entry.
    pub fn apply_splices(&self, splices: Vec<Splice>) -> Result<(usize, Option<Vec<u8>>)> {
        Ok((self.index, Some(self.decoded.apply_splices(splices)?)))
    }
}

/// A new archive of `entries`, each a name and its content. Equal entries give equal bytes.
pub fn create_archive(entries: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Result<Vec<u8>> {
    let mut writer = ZipArchiveWriter::new(Vec::new());
    for (name, content) in entries {
        write_deflated(writer.new_file(name.as_ref()), content.as_ref())?;
    }
    Ok(writer.finish()?)
}
