//! Reads a transformers checkpoint of the BERT family, one tensor at a time.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use burn::prelude::*;
use safetensors::Dtype;
use safetensors::tensor::{Metadata, TensorInfo};
use serde::Deserialize;

use super::backend;
use super::hub::{CheckpointFiles, read_file_identity};

/// The byte length of the integer that precedes a safetensors header.
const HEADER_START: u64 = 8;
const MAX_HEADER_BYTES: u64 = 1 << 24;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum EncoderFamily {
    Bert,
    XlmRoberta,
}

/// The required fields of `config.json`.
#[derive(Clone, Debug, Deserialize)]
pub struct EncoderConfig {
    #[serde(rename = "model_type")]
    pub family: EncoderFamily,
    pub hidden_size: usize,
    pub intermediate_size: usize,
    pub num_attention_heads: usize,
    pub num_hidden_layers: usize,
    pub layer_norm_eps: f64,
    max_position_embeddings: usize,
}

impl EncoderConfig {
    pub fn read(files: &CheckpointFiles<PathBuf>) -> Result<Self> {
        let read = || anyhow::Ok(serde_json::from_slice(&fs::read(&files.config)?)?);
        read().with_context(|| {
            format!(
                "{} does not describe a BERT or XLM-R model",
                files.config.display()
            )
        })
    }

    /// RoBERTa's position ids start after its padding index.
    pub fn position_offset(&self) -> usize {
        match self.family {
            EncoderFamily::Bert => 0,
            EncoderFamily::XlmRoberta => 2,
        }
    }

    /// In tokens.
    pub fn max_sequence_length(&self) -> usize {
        self.max_position_embeddings - self.position_offset()
    }
}

/// The file is read, not memory-mapped: mapped pages would count as resident memory long after
/// their values were converted.
pub struct Checkpoint {
    path: PathBuf,
    identity: String,
    file: File,
    metadata: Metadata,
    data_start: u64,
}

impl Checkpoint {
    pub fn open(files: &CheckpointFiles<PathBuf>) -> Result<Self> {
        let open = || {
            let file = File::open(&files.weights)?;
            let mut length = [0; HEADER_START as usize];
            file.read_exact_at(&mut length, 0)?;
            let length = u64::from_le_bytes(length);
            ensure!(length <= MAX_HEADER_BYTES, "it is not a safetensors file");
            let mut header = vec![0; length as usize];
            file.read_exact_at(&mut header, HEADER_START)?;
            let metadata = serde_json::from_slice(&header)?;
            Ok(Self {
                path: files.weights.clone(),
                identity: read_file_identity(&files.weights)?,
                file,
                metadata,
                data_start: HEADER_START + length,
            })
        };
        open().with_context(|| format!("cannot read {}", files.weights.display()))
    }

    pub fn identity(&self) -> &str {
        &self.identity
    }

    /// Reads the tensors `names` and concatenates them along dimension 0.
    pub fn read_concatenated<const D: usize>(
        &self,
        names: &[String],
        device: &Device,
    ) -> Result<Tensor<D>> {
        let parts = names
            .iter()
            .map(|name| self.find_tensor_info(name))
            .collect::<Result<Vec<_>>>()?;
        let mut shape = parts[0].shape.clone();
        shape[0] = parts.iter().map(|part| part.shape[0]).sum();
        backend::create_tensor_from_bytes(&shape, device, |mut bytes| {
            for part in parts {
                let (start, end) = part.data_offsets;
                let (head, rest) = bytes.split_at_mut(end - start);
                self.read_bytes(head, start)?;
                bytes = rest;
            }
            Ok(())
        })
    }

    pub fn read_tensor<const D: usize>(&self, name: &str, device: &Device) -> Result<Tensor<D>> {
        self.read_concatenated(&[name.to_owned()], device)
    }

    /// Reads only `rows` of a matrix, so that the embedding table is never loaded whole.
    pub fn read_rows(&self, name: &str, rows: &[u32], device: &Device) -> Result<Tensor<2>> {
        let matrix = self.find_tensor_info(name)?;
        let row_bytes = matrix.shape[1] * size_of::<f32>();
        backend::create_tensor_from_bytes(&[rows.len(), matrix.shape[1]], device, |bytes| {
            for (&row, buffer) in rows.iter().zip(bytes.chunks_mut(row_bytes)) {
                ensure!(
                    (row as usize) < matrix.shape[0],
                    "{} has no row {row} in {name}",
                    self.path.display()
                );
                self.read_bytes(buffer, matrix.data_offsets.0 + row as usize * row_bytes)?;
            }
            Ok(())
        })
    }

    fn read_bytes(&self, buffer: &mut [u8], offset: usize) -> Result<()> {
        let read = self
            .file
            .read_exact_at(buffer, self.data_start + offset as u64);
        read.with_context(|| format!("cannot read {}", self.path.display()))
    }

    /// Checkpoints differ in their name prefix, and old ones name LayerNorm parameters `gamma` and
    /// `beta`.
    fn find_tensor_info(&self, name: &str) -> Result<&TensorInfo> {
        let old_name = name
            .replace("Norm.weight", "Norm.gamma")
            .replace("Norm.bias", "Norm.beta");
        let info = ["roberta.", "bert.", ""]
            .iter()
            .flat_map(|prefix| [format!("{prefix}{name}"), format!("{prefix}{old_name}")])
            .find_map(|name| self.metadata.info(&name))
            .with_context(|| format!("{} has no tensor {name}", self.path.display()))?;
        ensure!(
            info.dtype == Dtype::F32,
            "{name} in {} is {:?}, not F32",
            self.path.display(),
            info.dtype
        );
        Ok(info)
    }
}
