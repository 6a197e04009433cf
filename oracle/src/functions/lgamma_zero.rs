//! The zeros of ln|Γ| below -2, by Newton's method.

use rug::Float;
use std::collections::HashMap;
use std::sync::{LazyLock, Mutex};

const LAST: u32 = 255;
/// Enough steps to settle at the first precision from the starting point.
const FIRST_STEPS: usize = 16;
const FIRST_PRECISION: u32 = 64;
const GUARD_BITS: u32 = 32;

/// The zero between -(j + 5)/2 and -(j + 4)/2, to more than the precision of `j`. NaN unless j is a small whole number.
pub fn nth(j: &Float) -> Float {
    static KNOWN: LazyLock<Mutex<HashMap<(u32, u32), Float>>> = LazyLock::new(Mutex::default);
    let Some(index) = j.to_u32_saturating().filter(|&index| index <= LAST && *j == index) else {
        return Float::with_val(j.prec(), f64::NAN);
    };
    let (key, known) = ((index, j.prec()), || KNOWN.lock().expect("nothing panics with the lock"));
    let earlier = known().get(&key).cloned();
    let zero = earlier.unwrap_or_else(|| find(index, j.prec()));
    known().insert(key, zero.clone());
    zero
}

/// The function is convex between its poles, so the steps close in from the side of the pole, where they start.
fn find(index: u32, precision: u32) -> Float {
    let pole = index.div_ceil(2) + 2;
    let factorial = Float::with_val(FIRST_PRECISION, Float::factorial(pole));
    let spare = factorial.get_exp().unwrap_or(0).unsigned_abs() + GUARD_BITS;
    let side = if index.is_multiple_of(2) { -0.25 } else { 0.25 };
    let mut x = Float::with_val(FIRST_PRECISION + spare, side / factorial) - pole;
    let doublings = (0..).map(|times| FIRST_PRECISION << times).take_while(|&bits| bits < precision);
    for bits in [FIRST_PRECISION; FIRST_STEPS].into_iter().chain(doublings).chain([precision; 2]) {
        x.set_prec(bits + spare);
        x -= x.clone().ln_abs_gamma().0 / x.clone().digamma();
    }
    x
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_is_a_zero_in_its_own_half_of_an_interval() {
        for index in 0..40 {
            let zero = nth(&Float::with_val(300, index));
            assert!(zero > -f64::from(index + 5) / 2.0 && zero < -f64::from(index + 4) / 2.0, "{index}");
            assert!(zero.ln_abs_gamma().0.abs() < 1e-85, "{index}");
        }
        assert!([-1.0, 0.5, 1e9, f64::NAN].into_iter().all(|j| nth(&Float::with_val(53, j)).is_nan()));
    }
}
