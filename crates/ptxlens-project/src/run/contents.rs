//! The bytes of a run's scalars and buffers.

use std::path::Path;

use ptxlens_ir::scalar::{Convert, Scalar};
use ptxlens_parser::Type;
use ptxlens_tensor::DType;
use ptxlens_tensor::files::{FileOptions, Hint, Tensor};
use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use rayon::prelude::*;

use super::values::{Number, TensorPath};

/// Each so many bytes of a random buffer have their own generator, so any number of threads gives the same.
const CHUNK_BYTES: usize = 1 << 18;

/// `anonymous` is what numpy's one-byte type without a name is taken as.
pub(super) fn read(
    root: &Path,
    path: &TensorPath,
    anonymous: DType,
    most_bytes: u64,
) -> Result<Tensor, ptxlens_tensor::Error> {
    let words =
        |hint: Hint| if hint == Hint::Tensor { "FILE:NAME".to_owned() } else { hint.to_string() };
    let is_npy = crate::files::has_extension(&path.file, "npy");
    let options = path.name.iter().fold(FileOptions::new().vocabulary(words), FileOptions::tensor);
    Tensor::read(
        root.join(&path.file),
        &if is_npy { options.dtype(anonymous) } else { options },
        most_bytes,
    )
}

/// The bits of the nearest value of a floating-point type.
fn float_bits(dtype: DType, value: f64) -> Option<u64> {
    let to = match dtype {
        DType::F64 => return Some(value.to_bits()),
        DType::F32 => return Some((value as f32).to_bits().into()),
        DType::F16 => Type::F16,
        DType::BF16 => Type::Bf16,
        DType::F8E4M3 => Type::E4m3x2,
        DType::F8E5M2 => Type::E5m2x2,
        _ => return None,
    };
    Some(Scalar::Convert(Convert::new(to, Type::F64)).evaluate(&[value.to_bits(); 2]))
}

pub(super) fn is_float(dtype: DType) -> bool {
    float_bits(dtype, 0.0).is_some()
}

/// `None` if the type cannot hold it. Where signs are `is_open`, as in a parameter that PTX calls `.u32`, either will do.
pub(super) fn scalar(dtype: DType, number: Number, is_open: bool) -> Option<Vec<u8>> {
    let (size, is_signed) =
        (dtype.size(), matches!(dtype, DType::I8 | DType::I16 | DType::I32 | DType::I64));
    let half = 1i128 << (8 * size.min(8) - 1);
    let range = if is_signed || is_open { -half } else { 0 }..if is_signed && !is_open {
        half
    } else {
        2 * half
    };
    let bits = match number {
        _ if matches!(dtype, DType::Complex64 | DType::Complex128) => None,
        Number::Float(value) => float_bits(dtype, value),
        Number::Integer(value) => {
            float_bits(dtype, value as f64).or(range.contains(&value).then_some(value as u64))
        }
    };
    Some(bits?.to_le_bytes()[..size].to_vec())
}

/// Uniform: from -1 to 1 for floats, and over the whole range for integers.
pub(super) fn random(dtype: DType, size: usize, seed: u64) -> Vec<u8> {
    let (mut bytes, seed) = (vec![0; size], SplitMix64::seed_from_u64(seed).next_u64());
    bytes.par_chunks_mut(CHUNK_BYTES).enumerate().for_each(|(index, chunk)| {
        let mut generator = SplitMix64::seed_from_u64(
            SplitMix64::seed_from_u64(seed.wrapping_add(index as u64)).next_u64(),
        );
        generator.fill_bytes(chunk);
        let single = |bits: [u8; 4]| (i32::from_le_bytes(bits) >> 7) as f32 / (1 << 24) as f32;
        let double = |bits: u64| (bits as i64 >> 10) as f64 / (1u64 << 53) as f64;
        match dtype {
            DType::F32 | DType::Complex64 => chunk
                .as_chunks_mut()
                .0
                .iter_mut()
                .for_each(|bits| *bits = single(*bits).to_le_bytes()),
            DType::F64 | DType::Complex128 => chunk
                .as_chunks_mut()
                .0
                .iter_mut()
                .for_each(|bits| *bits = double(u64::from_le_bytes(*bits)).to_le_bytes()),
            DType::Bool => chunk.iter_mut().for_each(|byte| *byte &= 1),
            _ if is_float(dtype) => chunk.chunks_mut(dtype.size()).for_each(|element| {
                element.copy_from_slice(
                    &float_bits(dtype, double(generator.next_u64())).unwrap_or(0).to_le_bytes()
                        [..element.len()],
                );
            }),
            _ => {}
        }
    });
    bytes
}
