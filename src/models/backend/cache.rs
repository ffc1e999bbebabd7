//! A disk cache of packed int8 weights, which are memory-mapped instead of quantized at each start.
//!
//! A file is named by a hash of every input to its weights, so a stale file is never read. Its
//! trailer holds the input size and a checksum, so a corrupt file is detected and rebuilt.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use flate2::Crc;
use memmap2::MmapOptions;
use postedit_kernels::{BLOCK_SIZE, Instructions, PackedWeights};
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

/// About twice the shipped models' size. Above it, the least recently used files are evicted.
const MAX_BYTES: u64 = 1500 << 20;

type Trailer = [[u8; 4]; 2];

/// The cache file of one linear layer.
pub struct CacheEntry<'a> {
    directory: &'a Path,
    name: String,
    instructions: Instructions,
}

impl<'a> CacheEntry<'a> {
    pub fn new(directory: &'a Path, identity: &str, instructions: Instructions) -> Self {
        let identity = format!("{identity} {instructions:?} {}", PackedWeights::VERSION);
        Self {
            directory,
            name: hex::encode(Sha256::digest(identity)),
            instructions,
        }
    }

    pub fn read(&self) -> Option<PackedWeights> {
        let file = File::open(self.path()).ok()?;
        let length = file
            .metadata()
            .ok()?
            .len()
            .checked_sub(size_of::<Trailer>() as u64)?;
        let mut trailer = Trailer::default();
        file.read_exact_at(trailer.as_flattened_mut(), length)
            .ok()?;
        let input_size = u32::from_le_bytes(trailer[0]) as usize;
        // SAFETY: these files are replaced or removed, and never written to.
        let bytes = unsafe {
            MmapOptions::new()
                .len(length as usize)
                .populate()
                .map(&file)
        }
        .ok()?;
        if trailer != self.compute_trailer(&bytes, input_size)
            || !input_size.is_multiple_of(BLOCK_SIZE)
        {
            return None;
        }
        let _ = file.set_modified(SystemTime::now());
        PackedWeights::from_bytes(bytes, input_size, self.instructions)
    }

    /// Unlike `postedit_formats::write_atomically`, it does not fsync, which would slow the first
    /// start. The checksum detects a partly written file.
    pub fn write(&self, packed: &PackedWeights) -> io::Result<()> {
        fs::create_dir_all(self.directory)?;
        let mut file = NamedTempFile::new_in(self.directory)?;
        file.write_all(packed.bytes())?;
        file.write_all(
            self.compute_trailer(packed.bytes(), packed.input_size)
                .as_flattened(),
        )?;
        file.persist(self.path())?;
        evict_least_recently_used(self.directory, MAX_BYTES)
    }

    fn path(&self) -> PathBuf {
        self.directory.join(&self.name)
    }

    fn compute_trailer(&self, bytes: &[u8], input_size: usize) -> Trailer {
        let (input_size, mut checksum) = ((input_size as u32).to_le_bytes(), Crc::new());
        [self.name.as_bytes(), bytes, &input_size]
            .into_iter()
            .for_each(|part| checksum.update(part));
        [input_size, checksum.sum().to_le_bytes()]
    }
}

fn evict_least_recently_used(directory: &Path, max_bytes: u64) -> io::Result<()> {
    let read_metadata = |entry: io::Result<fs::DirEntry>| {
        let entry = entry.ok()?;
        let metadata = entry.metadata().ok()?;
        Some((
            Reverse(metadata.modified().ok()?),
            metadata.len(),
            entry.path(),
        ))
    };
    let mut files: Vec<_> = fs::read_dir(directory)?.filter_map(read_metadata).collect();
    files.sort();
    let mut total = 0;
    for (_, length, path) in files {
        total += length;
        if total > max_bytes {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use tempfile::TempDir;

    use super::*;

    fn create_packed_weights() -> PackedWeights {
        let weight: Vec<f32> = (0..128 * 64).map(|index| (index as f32).sin()).collect();
        PackedWeights::new(&weight, &[0.5; 64], Instructions::detect().unwrap()).unwrap()
    }

    fn create_entry<'a>(directory: &'a TempDir, identity: &str) -> CacheEntry<'a> {
        CacheEntry::new(directory.path(), identity, Instructions::detect().unwrap())
    }

    #[test]
    fn only_intact_file_with_matching_identity_is_read() {
        let (directory, packed) = (TempDir::new().unwrap(), create_packed_weights());
        let (own, other) = (
            create_entry(&directory, "own"),
            create_entry(&directory, "other"),
        );
        own.write(&packed).unwrap();
        let read = own.read().unwrap();
        assert_eq!(
            (read.input_size, read.output_size, read.bytes()),
            (128, 64, packed.bytes())
        );
        drop(read);
        assert!(other.read().is_none());
        let intact = fs::read(own.path()).unwrap();
        fs::write(other.path(), &intact).unwrap();
        assert!(other.read().is_none());

        let mut zeroed = intact.clone();
        zeroed[4096..8192].fill(0);
        for damaged in [&[][..], &intact[..8], &intact[..intact.len() / 2], &zeroed] {
            fs::write(own.path(), damaged).unwrap();
            assert!(own.read().is_none());
            own.write(&packed).unwrap();
            assert!(own.read().is_some());
        }
    }

    #[test]
    fn least_recently_used_file_is_evicted_first() {
        let (directory, packed) = (TempDir::new().unwrap(), create_packed_weights());
        let entries = ["a", "b"].map(|identity| create_entry(&directory, identity));
        for entry in &entries {
            entry.write(&packed).unwrap();
            File::open(entry.path())
                .unwrap()
                .set_modified(SystemTime::UNIX_EPOCH)
                .unwrap();
        }
        entries[0].read().unwrap();
        evict_least_recently_used(directory.path(), packed.bytes().len() as u64 + 100).unwrap();
        assert_eq!(entries.map(|entry| entry.read().is_some()), [true, false]);
    }
}
