//! Between columns, which have a word for each element, and buffers as compiled code has them.

use crate::subject::Column;
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use lanesmith::types::Scalar;

/// Elements side by side.
pub fn pack(column: &[u64], ty: Scalar) -> Vec<u64> {
    let mut words = vec![0; (column.len() * ty.bytes()).div_ceil(8)];
    match ty.bytes() {
        1 => narrow(column, &mut words, |bits| bits as u8),
        2 => narrow(column, &mut words, |bits| bits as u16),
        4 => narrow(column, &mut words, |bits| bits as u32),
        _ => words.copy_from_slice(column),
    }
    words
}

fn narrow<T: Pod>(column: &[u64], words: &mut [u64], cut: impl Fn(u64) -> T) {
    cast_slice_mut(words).iter_mut().zip(column).for_each(|(element, &bits)| *element = cut(bits));
}

pub fn unpack(words: &[u64], ty: Scalar, count: usize) -> Column {
    match ty.bytes() {
        1 => widen::<u8>(words, count),
        2 => widen::<u16>(words, count),
        4 => widen::<u32>(words, count),
        _ => words[..count].to_vec(),
    }
}

fn widen<T: Pod + Into<u64>>(words: &[u64], count: usize) -> Column {
    cast_slice::<_, T>(words)[..count].iter().map(|&element| element.into()).collect()
}
