//! Arrays in NumPy's .npy files.

use super::array::{Array, Element, checked};
use crate::write_atomically;
use anyhow::{Context, Result, ensure};
use lanesmith::kernel::plan::{Layout, Order};
use lanesmith::types::{Class, Scalar};
use npyz::{AutoSerialize, DType, Endianness, NpyHeader, TypeChar, WriteOptions, WriterBuilder};
use std::path::Path;

/// The element type, and whether its bytes are in the other order than this machine's.
fn element(dtype: &DType) -> Option<(Scalar, bool)> {
    let DType::Plain(plain) = dtype else { return None };
    let bits = u32::try_from(plain.size_field()).ok()?.checked_mul(8)?;
    let ty = match plain.type_char() {
        TypeChar::Bool => Some(Scalar::Bool),
        TypeChar::Int => Scalar::of(Class::Signed, bits),
        TypeChar::Uint => Scalar::of(Class::Unsigned, bits),
        TypeChar::Float => Scalar::of(Class::Float, bits),
        _ => None,
    };
    Some((ty?, plain.endianness() != Endianness::of_machine()))
}

impl Array {
    pub fn read_npy(path: &Path) -> Result<Self> {
        let array = std::fs::read(path).map_err(Into::into).and_then(|bytes| Self::from_npy(&bytes));
        array.with_context(|| format!("cannot read {}", path.display()))
    }

    fn from_npy(mut bytes: &[u8]) -> Result<Self> {
        let header = NpyHeader::from_reader(&mut bytes).context("it does not start with the header of a .npy file")?;
        let (ty, is_swapped) = element(&header.dtype()).with_context(|| {
            format!(
                "its elements are {}; kernels take bool, integers of 8 to 64 bits, and floats of 16 to 64",
                header.dtype().descr()
            )
        })?;
        let shape = checked(&Vec::from_iter(header.shape().iter().map(|&extent| extent as usize)))?;
        let needed = shape.elements().saturating_mul(ty.bytes());
        ensure!(
            bytes.len() >= needed,
            "it is cut short: {shape} elements of {ty} take {needed} bytes, and it has {}",
            bytes.len()
        );
        let order = if header.order() == npyz::Order::Fortran { Order::Fortran } else { Order::C };
        let mut array = Self::zeros(ty, Layout { shape, order })?;
        array.bytes_mut().copy_from_slice(&bytes[..needed]);
        if is_swapped {
            array.bytes_mut().chunks_exact_mut(ty.bytes()).for_each(<[u8]>::reverse);
        }
        Ok(array)
    }

    /// Replaces the file whole, or leaves it as it was.
    pub fn write_npy(&self, path: &Path) -> Result<()> {
        write_atomically(path, &self.to_npy()?)
    }

    pub(super) fn to_npy_of<T: Element + AutoSerialize>(&self) -> Result<Vec<u8>> {
        let (shape, mut bytes) = (Vec::from_iter(self.shape().iter().map(|&extent| extent as u64)), Vec::new());
        let order = if self.order() == Order::Fortran { npyz::Order::Fortran } else { npyz::Order::C };
        let mut writer =
            WriteOptions::<T>::new().default_dtype().shape(&shape).order(order).writer(&mut bytes).begin_nd()?;
        writer.extend(self.elements::<T>()?.iter().copied())?;
        writer.finish()?;
        Ok(bytes)
    }
}
