//! ln |Γ(x)|. Near 1 MPFR raises its precision by as many bits as the result is small, so a Taylor series is far faster.

use super::enclosure::{LOST_BITS, by_approximation};
use rug::Float;
use rug::float::{Constant, Round::Nearest};
use std::cmp::Ordering;
use std::sync::LazyLock;

const TERMS: u32 = 48;
const PRECISION: u32 = 640;

/// ln Γ(1 + d) = γ(-d) + Σ ζ(k)(-d)ᵏ / k, for k from 2 on.
static COEFFICIENTS: LazyLock<Vec<Float>> = LazyLock::new(|| {
    let zetas = (2..=TERMS).map(|k| Float::with_val(PRECISION, Float::zeta_u(k)) / k);
    [Float::with_val(PRECISION, Constant::Euler)].into_iter().chain(zetas).collect()
});

/// How many terms give so many bits, if the table has them.
fn terms(x: &Float, bits: u32) -> Option<usize> {
    let zeros = u32::try_from(-(x.clone() - 1u8).get_exp()?).ok().filter(|&zeros| zeros > 1)?;
    Some(bits.div_ceil(zeros)).filter(|&count| count <= TERMS && bits <= PRECISION).map(|count| count as usize)
}

pub fn ln_abs_gamma(x: &mut Float) -> Ordering {
    if terms(x, x.prec() + 2 * LOST_BITS).is_none() {
        return x.ln_abs_gamma_round(Nearest).1;
    }
    by_approximation(x, |x| match terms(x, x.prec()) {
        Some(count) => {
            let negated = 1 - x.clone();
            COEFFICIENTS[..count].iter().rev().fold(Float::new(x.prec()), |sum, it| (sum + it) * &negated)
        }
        None => x.clone().ln_abs_gamma().0,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_series_rounds_as_mpfr_does() {
        for (precision, zeros) in
            [63, 127, 400].into_iter().flat_map(|it| (1..62).step_by(3).map(move |zeros| (it, zeros)))
        {
            for sign in [-1, 1] {
                let mut own = ((Float::with_val(precision, 3).ln() * sign) >> zeros) + 1u8;
                let mut theirs: Float = Float::clone(&own);
                assert_eq!(ln_abs_gamma(&mut own), theirs.ln_abs_gamma_round(Nearest).1);
                assert_eq!(own, theirs);
            }
        }
    }
}
