//! A module's parameters as a safetensors file, named by their paths.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use burn::module::{ModuleMapper, ModuleVisitor, Param, ParamId};
use burn::prelude::*;
use burn::tensor::{DType, bf16};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

#[derive(Clone, Copy)]
pub enum StorageDtype {
    /// For bundles.
    Bf16,
    /// For a run that must resume exactly.
    F32,
}

/// Builds a module with `new`, drawing its initial parameters from `seed`.
pub fn init_with_seed<M: Module>(seed: u64, device: &Device, new: impl FnOnce() -> M) -> M {
    // The backend has one random generator for the whole process.
    static GENERATOR: Mutex<()> = Mutex::new(());
    let _guard = GENERATOR.lock().unwrap_or_else(PoisonError::into_inner);
    device.seed(seed);
    materialize_parameters(new())
}

/// Initializes every parameter now, in order, and assigns sequential ids. burn would initialize
/// them lazily with random ids, and the optimizer state is keyed by id.
pub fn materialize_parameters<M: Module>(module: M) -> M {
    struct IdAssigner(u64);
    impl ModuleMapper for IdAssigner {
        fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
            self.0 += 1;
            Param::initialized(ParamId::from(self.0), param.val())
        }
    }
    module.map(&mut IdAssigner(0))
}

pub fn to_bytes(module: &impl Module, precision: StorageDtype) -> Result<Vec<u8>> {
    let (dtype, stored_as) = match precision {
        StorageDtype::Bf16 => (DType::BF16, Dtype::BF16),
        StorageDtype::F32 => (DType::F32, Dtype::F32),
    };
    let mut collector = TensorCollector {
        path: Vec::new(),
        dtype,
        tensors: HashMap::new(),
    };
    module.visit(&mut collector);
    let views = collector.tensors.iter().map(|(name, data)| {
        Ok((
            name,
            TensorView::new(stored_as, data.shape().to_vec(), data.as_bytes())?,
        ))
    });
    Ok(safetensors::serialize(
        views.collect::<Result<Vec<_>>>()?,
        None,
    )?)
}

/// `module` with every parameter replaced by the one of the same name and shape in `bytes`.
pub fn from_bytes<M: Module>(module: M, bytes: &[u8]) -> Result<M> {
    let mut loader = TensorLoader {
        path: Vec::new(),
        file: SafeTensors::deserialize(bytes)?,
        result: Ok(()),
    };
    let module = module.map(&mut loader);
    loader.result.map(|()| module)
}

/// Returns `(1 - other_weight) * one + other_weight * other`, for two bf16 safetensors files.
pub fn average(one: &[u8], other: &[u8], other_weight: f32) -> Result<Vec<u8>> {
    let (_, index) = SafeTensors::read_metadata(other)?;
    let (header, other) = other.split_at(other.len() - index.data_len());
    let one = one
        .strip_prefix(header)
        .context("the two models have different tensors")?;
    let is_bf16 = index
        .tensors()
        .values()
        .all(|tensor| tensor.dtype == Dtype::BF16);
    ensure!(is_bf16, "only weights in BF16 can be averaged");
    let decode = |bytes: &[u8; 2]| bf16::from_le_bytes(*bytes).to_f32();
    let pairs = one.as_chunks().0.iter().zip(other.as_chunks().0);
    let averaged = pairs
        .map(|(a, b)| bf16::from_f32(decode(a) * (1.0 - other_weight) + decode(b) * other_weight));
    Ok(header
        .iter()
        .copied()
        .chain(averaged.flat_map(bf16::to_le_bytes))
        .collect())
}

struct TensorCollector {
    path: Vec<String>,
    dtype: DType,
    tensors: HashMap<String, TensorData>,
}

impl ModuleVisitor for TensorCollector {
    fn enter_module(&mut self, name: &str, _: &str) {
        self.path.push(name.to_owned());
    }

    fn exit_module(&mut self, _: &str, _: &str) {
        self.path.pop();
    }

    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
        self.tensors.insert(
            self.path.join("."),
            param.val().without_autodiff().cast(self.dtype).into_data(),
        );
    }
}

struct TensorLoader<'a> {
    path: Vec<String>,
    file: SafeTensors<'a>,
    result: Result<()>,
}

impl TensorLoader<'_> {
    fn read<const D: usize>(&self, template: &Tensor<D>) -> Result<Tensor<D>> {
        let name = self.path.join(".");
        let stored = self.file.tensor(&name)?;
        ensure!(
            stored.shape() == template.dims(),
            "{name} has shape {:?}, not {:?}",
            stored.shape(),
            template.dims()
        );
        let supported = [(Dtype::BF16, DType::BF16), (Dtype::F32, DType::F32)];
        let (_, dtype) = supported
            .into_iter()
            .find(|(stored_as, _)| *stored_as == stored.dtype())
            .with_context(|| format!("{name} is neither BF16 nor F32"))?;
        let data = TensorData::from_bytes_vec(stored.data().to_vec(), template.dims(), dtype);
        let tensor = Tensor::<D>::from_data(data, (&template.device(), dtype)).cast(DType::F32);
        Ok(if template.is_require_grad() {
            tensor.detach().require_grad()
        } else {
            tensor
        })
    }
}

impl ModuleMapper for TensorLoader<'_> {
    fn enter_module(&mut self, name: &str, _: &str) {
        self.path.push(name.to_owned());
    }

    fn exit_module(&mut self, _: &str, _: &str) {
        self.path.pop();
    }

    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        param.map(|old| {
            self.read(&old).unwrap_or_else(|error| {
                self.result = Err(error);
                old
            })
        })
    }
}
