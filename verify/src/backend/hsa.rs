//! The bytes by which an HSA runtime describes a launch, for the interpreter.

use crate::sweep::team::Geometry;

/// A kernel's hidden arguments take so many bytes in a code object of version 4.
const HIDDEN_BYTES_BEFORE_5: usize = 56;

fn fields<const SIZE: usize>(values: impl IntoIterator<Item = impl Into<u64>>) -> Vec<u8> {
    values.into_iter().flat_map(|value| value.into().to_le_bytes().into_iter().take(SIZE)).collect()
}

/// The start of the kernel dispatch packet: a header, the dimensions, the size of a group and that of the grid.
pub fn packet(geometry: &Geometry) -> Vec<u8> {
    let [x, y, z] = geometry.enqueued;
    [fields::<2>([0x1502, geometry.dimensions, x, y, z, 0]), fields::<4>(geometry.global)].concat()
}

pub fn hidden(geometry: &Geometry) -> Vec<u8> {
    let mut offsets = fields::<8>(geometry.offset);
    if geometry.code_object_version < 5 {
        offsets.resize(HIDDEN_BYTES_BEFORE_5, 0xa5);
        return offsets;
    }
    let remainders = [0, 1, 2].map(|axis| geometry.global[axis] % geometry.enqueued[axis]);
    let (sizes, reserved) = (fields::<2>(geometry.enqueued.into_iter().chain(remainders)), vec![0xa5; 16]);
    [fields::<4>(geometry.full_groups()), sizes, reserved, offsets, fields::<2>([geometry.dimensions])].concat()
}
