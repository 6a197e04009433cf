//! Between columns, which have a word for each element, and buffers as compiled code has them.

use crate::subject::Column;
use lanesmith::types::Scalar;

/// Elements side by side, as a little-endian machine has them.
pub fn pack(column: &[u64], ty: Scalar) -> Vec<u64> {
    let bits = 8 * ty.bytes();
    column
        .chunks(64 / bits)
        .map(|elements| elements.iter().enumerate().fold(0, |word, (at, element)| word | element << (at * bits)))
        .collect()
}

pub fn unpack(words: &[u64], ty: Scalar, count: usize) -> Column {
    match ty.bytes() {
        1 => words.iter().flat_map(|word| word.to_le_bytes().map(u64::from)).take(count).collect(),
        2 => words.iter().flat_map(|word| [0, 16, 32, 48].map(|at| word >> at & 0xffff)).take(count).collect(),
        4 => {
            let mut column = vec![0; 2 * words.len()];
            column
                .as_chunks_mut()
                .0
                .iter_mut()
                .zip(words)
                .for_each(|(pair, word)| *pair = [word & 0xffff_ffff, word >> 32]);
            column.truncate(count);
            column
        }
        _ => words[..count].to_vec(),
    }
}
