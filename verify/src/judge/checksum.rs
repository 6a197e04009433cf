//! A digest of a function's results, which two machines share only if they gave the same bits for each input.
//!
//! It is a sum over the inputs, so the pieces of a sweep can come in any order. prefilter.cu computes the same.

use crate::subject::{Column, Subject};
use lanesmith::types::Type;
use lanesmith_oracle::vectorized;
use serde::{Deserialize, Serialize};
use std::fmt;

/// 2⁶⁴ over the golden ratio.
pub const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;

/// One to one in the input and the result, so a single wrong result always shows.
#[inline(always)]
fn of_one(input: u32, column: usize, result: u32) -> u64 {
    let mixed = ((u64::from(input) << 32 | u64::from(result)) ^ column as u64).wrapping_mul(GOLDEN_RATIO);
    (mixed ^ mixed >> 32).wrapping_mul(GOLDEN_RATIO)
}

/// For one column's results at consecutive inputs.
pub fn of_run<T: Copy + Into<u32>>(first: u32, column: usize, results: &[T]) -> u64 {
    vectorized!({
        let terms =
            results.iter().enumerate().map(|(at, &it)| of_one(first.wrapping_add(at as u32), column, it.into()));
        terms.fold(0, u64::wrapping_add)
    })
}

/// For the results at the inputs from 0 to `count`.
pub fn of_columns(outputs: &[Column], count: usize) -> u64 {
    let narrow = |column: &Column| Vec::from_iter(column[..count].iter().map(|&bits| bits as u32));
    outputs.iter().enumerate().map(|(at, column)| of_run(0, at, &narrow(column))).fold(0, u64::wrapping_add)
}

/// For results of any type at the inputs from `first` on. Each NaN counts as the positive quiet one.
pub fn of_values(first: u32, outputs: &[Column], subject: &Subject) -> u64 {
    let column = |(at, (column, ty)): (usize, (&Column, Type))| {
        let (ty, folded) = (ty.scalar, |bits: u64| (bits ^ bits >> 32) as u32);
        let is_nan = |bits: u64| ty.is_float() && ty.decode(bits).is_nan();
        let words = column.iter().map(|&it| folded(if is_nan(it) { ty.encode(f64::NAN) } else { it }));
        of_run(first, at, &Vec::from_iter(words))
    };
    outputs.iter().zip(subject.outputs()).enumerate().map(column).fold(0, u64::wrapping_add)
}

/// The digest of the results at some inputs. It can be compared only with one that has the same digest of the inputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sample {
    pub inputs: u32,
    pub results: u64,
}

impl Sample {
    /// With those of another piece.
    pub fn plus(self, other: Self) -> Self {
        Self { inputs: self.inputs.wrapping_add(other.inputs), results: self.results.wrapping_add(other.results) }
    }

    /// The inverse of `to_string`. `None` for the digest of all inputs, which has no first part.
    pub fn parse(text: &str) -> Option<Self> {
        let (inputs, results) = text.split_once(':')?;
        Some(Self { inputs: u32::from_str_radix(inputs, 16).ok()?, results: u64::from_str_radix(results, 16).ok()? })
    }
}

impl fmt::Display for Sample {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:08x}:{:016x}", self.inputs, self.results)
    }
}

/// Makes the digests of some cases, from a hash of each.
pub struct Sampler {
    hashes: Vec<u64>,
    /// Those that the columns have.
    cases: usize,
}

/// Adds each case's elements to its hash. It is one to one in each, so a single wrong result always shows.
fn absorb(hashes: &mut [u64], columns: &[Column], cases: usize) {
    for column in columns.iter().filter(|_| cases > 0) {
        for (hash, elements) in hashes.iter_mut().zip(column.chunks(column.len() / cases)) {
            for element in elements {
                let mixed = (*hash ^ element).wrapping_mul(GOLDEN_RATIO);
                let mixed = (mixed ^ mixed >> 32).wrapping_mul(GOLDEN_RATIO);
                *hash = mixed ^ mixed >> 32;
            }
        }
    }
}

impl Sampler {
    /// Of the first `count` among all `cases` of these columns.
    pub fn new(inputs: &[Column], cases: usize, count: usize) -> Self {
        let mut hashes = vec![GOLDEN_RATIO; count];
        absorb(&mut hashes, inputs, cases);
        Self { hashes, cases }
    }

    pub fn digest(&self, outputs: &[Column]) -> Sample {
        let (mut hashes, sum) = (self.hashes.clone(), |all: &[u64]| all.iter().copied().fold(0, u64::wrapping_add));
        absorb(&mut hashes, outputs, self.cases);
        Sample { inputs: sum(&self.hashes) as u32, results: sum(&hashes) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_adds_up_and_tells_inputs_from_results() {
        let of = |inputs: &[u64], results: &[u64], count| {
            Sampler::new(&[inputs.into()], inputs.len(), count).digest(&[results.into()])
        };
        let whole = of(&[1, 2, 3], &[5, 6, 7], 3);
        assert_eq!(of(&[3, 9], &[7, 9], 1).plus(of(&[2, 1], &[6, 5], 2)), whole);
        for results in [[6, 5, 7], [5, 6, 7 | 1 << 63], [5 | 1 << 63, 6 | 1 << 63, 7]] {
            let other = of(&[1, 2, 3], &results, 3);
            assert!(other.inputs == whole.inputs && other.results != whole.results);
        }
        assert_ne!(of(&[1, 2, 4], &[5, 6, 7], 3).inputs, whole.inputs);
        assert_eq!(Sample::parse(&whole.to_string()), Some(whole));
    }

    #[test]
    fn pieces_add_up_and_a_result_counts_at_its_own_input() {
        let whole = of_run(0, 0, &[5u32, 6, 7]);
        assert_eq!(of_run(2, 0, &[7u16]).wrapping_add(of_run(0, 0, &[5u16, 6])), whole);
        assert_eq!(of_columns(&[vec![5, 6, 7, 7]], 3), whole);
        for other in [[6u32, 5, 7], [5, 6, 6], [4, 6, 8]] {
            assert_ne!(of_run(0, 0, &other), whole);
        }
    }
}
