//! A piece of a long run of inputs, with room for its results, that fits in the first-level cache.

use super::calls::OnSlices;
use lanesmith::types::Scalar;
use std::mem::transmute;

const BYTES: usize = 8192;

/// The bytes of 2,048 floats or 1,024 doubles.
#[derive(Clone, PartialEq)]
#[repr(C, align(64))]
pub struct Column([u8; BYTES]);

impl Column {
    pub const fn filled(byte: u8) -> Self {
        Self([byte; BYTES])
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn get(&self, ty: Scalar, at: usize) -> f64 {
        match ty {
            Scalar::F32 => f32::from_le_bytes(self.0.as_chunks().0[at]).into(),
            _ => f64::from_le_bytes(self.0.as_chunks().0[at]),
        }
    }

    /// The value is converted to the type, which is a float, a double or an `i32`.
    pub fn set(&mut self, ty: Scalar, at: usize, value: f64) {
        match ty {
            Scalar::I32 => self.0.as_chunks_mut().0[at] = (value as i32).to_le_bytes(),
            Scalar::F32 => self.0.as_chunks_mut().0[at] = (value as f32).to_le_bytes(),
            _ => self.0.as_chunks_mut().0[at] = value.to_le_bytes(),
        }
    }
}

/// A function uses as many columns as it has arguments and results.
#[derive(Clone)]
#[repr(C)]
pub struct Piece {
    pub inputs: [Column; 2],
    pub outputs: [Column; 2],
}

impl Piece {
    pub const EMPTY: Self =
        Self { inputs: [const { Column::filled(0) }; 2], outputs: [const { Column::filled(0) }; 2] };

    /// The elements of a column.
    pub fn capacity(ty: Scalar) -> usize {
        8 * BYTES / ty.bits() as usize
    }
}

/// A function of slices of one type, ours or CORE-MATH's.
#[derive(Clone, Copy)]
pub struct SliceFunction {
    code: OnSlices,
    capacity: usize,
}

impl SliceFunction {
    /// # Safety
    /// The address must be that of an [`OnSlices`] of this type with at most two arguments and two results. It must
    /// stay loaded, and the processor must have its instructions.
    pub unsafe fn at(address: *const (), ty: Scalar) -> Self {
        // SAFETY: passed on to the caller.
        Self { code: unsafe { transmute::<*const (), OnSlices>(address) }, capacity: Piece::capacity(ty) }
    }

    pub fn apply(self, piece: &mut Piece, length: usize) {
        assert!(length <= self.capacity);
        let Piece { inputs: [a, b], outputs: [first, second] } = piece;
        let buffers = [a, b, first, second].map(|it| it.0.as_mut_ptr());
        // SAFETY: each column is long enough, and the maker of `self` vouched for the code.
        unsafe { (self.code)(buffers.as_ptr(), length) }
    }
}
