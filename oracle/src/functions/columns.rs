//! Applies a function to a column of doubles. Those of a sweep lie close together, which spares most of the calls.

use std::f64::consts::PI;
use std::hint::select_unpredictable;
use std::sync::LazyLock;

/// Chebyshev's nodes, with both ends. The last two coefficients are not used: they show whether the others suffice.
const NODES: usize = 8;
const TERMS: usize = NODES - 2;
/// The relative size of a coefficient that may be left out: a sixteenth of what a sweep trusts the doubles to.
const NEGLIGIBLE: f64 = 1.0 / (1u64 << 44) as f64;
/// The greatest width of an interpolated interval, relative to its ends.
const NARROW: f64 = 1.0 / 256.0;
/// A shorter column is not worth the calls at the nodes.
const SHORTEST: usize = 256;

/// Tₖ at each node.
static CHEBYSHEV: LazyLock<[[f64; NODES]; NODES]> = LazyLock::new(|| {
    std::array::from_fn(|k| std::array::from_fn(|node| (PI * (k * node) as f64 / (NODES - 1) as f64).cos()))
});

/// Runs loops that are compiled for the widest vectors of this processor. They own what they use: what they borrowed
/// could be part of a column, for all that the vectoriser knows.
#[macro_export]
macro_rules! vectorized {
    ($loops:expr) => {
        $crate::prefilter::with_widest_vectors(
            #[inline(always)]
            move || $loops,
        )
    };
}

#[inline(always)]
pub fn with_widest_vectors<R>(loops: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx512dq,avx512vl")]
        fn avx512<R>(loops: impl FnOnce() -> R) -> R {
            loops()
        }
        #[target_feature(enable = "avx2")]
        fn avx2<R>(loops: impl FnOnce() -> R) -> R {
            loops()
        }
        if is_x86_feature_detected!("avx512dq") && is_x86_feature_detected!("avx512vl") {
            // SAFETY: the processor has the features.
            return unsafe { avx512(loops) };
        } else if is_x86_feature_detected!("avx2") {
            // SAFETY: the processor has the feature.
            return unsafe { avx2(loops) };
        }
    }
    loops()
}

pub fn each<F: Fn(f64) -> f64>(column: &mut [f64], function: F) {
    vectorized!({
        for x in column {
            *x = function(*x);
        }
    })
}

pub fn each_pair<F: Fn(f64, f64) -> f64>(column: &mut [f64], other: &[f64], function: F) {
    vectorized!({
        for (x, y) in column.iter_mut().zip(other) {
            *x = function(*x, *y);
        }
    })
}

/// The ends of the interval that holds the column, if that is narrow. It then has no zero and no NaN.
fn narrow_range(column: &[f64]) -> Option<[f64; 2]> {
    vectorized!({
        let (mut least, mut greatest) = (i64::MAX, i64::MIN);
        for x in column {
            (least, greatest) = (least.min(x.to_bits().cast_signed()), greatest.max(x.to_bits().cast_signed()));
        }
        let [near, far] = [least, greatest].map(|bits| f64::from_bits(bits.cast_unsigned()));
        ((far - near).abs() < near.abs() * NARROW).then_some([near, far])
    })
}

/// For a function that is monotone on each side of 0, and so is constant between two equal values.
pub fn monotone(column: &mut [f64], function: impl Fn(f64) -> f64 + Copy) {
    match narrow_range(column).map(|ends| ends.map(function)) {
        // The domain of each is one interval that reaches further than a narrow one.
        Some([first, last]) if first.to_bits() == last.to_bits() => column.fill(first),
        _ => analytic(column, function),
    }
}

/// With one exponent for all, it is a monotone function of the base.
pub fn power(bases: &mut [f64], exponents: &[f64]) {
    match exponents.first() {
        Some(&exponent) if is_constant(exponents) => monotone(bases, move |base| base.powf(exponent)),
        _ => each_pair(bases, exponents, f64::powf),
    }
}

/// Of a column that is not empty.
fn is_constant(column: &[f64]) -> bool {
    let first = column[0].to_bits();
    first == column[column.len() - 1].to_bits()
        && vectorized!(column.iter().fold(true, |all, x| all & (x.to_bits() == first)))
}

/// For a function that is analytic but for its poles: interpolates wherever the Chebyshev series has died away.
pub fn analytic(column: &mut [f64], function: impl Fn(f64) -> f64 + Copy) {
    if column.len() < SHORTEST {
        return each(column, function);
    } else if is_constant(column) {
        return column.fill(function(column[0]));
    }
    let Some(series) = narrow_range(column).and_then(|ends| Series::new(ends, &function)) else {
        let (first, second) = column.split_at_mut(column.len() / 2);
        analytic(first, function);
        return analytic(second, function);
    };
    each(column, move |x| series.at(x));
}

struct Series {
    /// Each end with its value, which is kept as it is: the logarithm of a power of two stays an integer.
    ends: [(f64, f64); 2],
    centre: f64,
    inverse_radius: f64,
    coefficients: [f64; TERMS],
}

impl Series {
    fn new([near, far]: [f64; 2], function: &dyn Fn(f64) -> f64) -> Option<Self> {
        let (centre, radius) = ((near + far) / 2.0, (far - near) / 2.0);
        let mut nodes = CHEBYSHEV[1].map(|t| centre + radius * t);
        (nodes[0], nodes[NODES - 1]) = (far, near);
        let values = nodes.map(function);
        let first = values[0];
        // The discrete cosine transform, in which the ends count half, of what the values add to the first.
        let weight = |at: usize| if at == 0 || at == NODES - 1 { 0.5 } else { 1.0 };
        let mut all: [f64; NODES] = std::array::from_fn(|k| {
            let sum: f64 = (0..NODES).map(|at| weight(at) * (values[at] - first) * CHEBYSHEV[k][at]).sum();
            weight(k) * sum * 2.0 / (NODES - 1) as f64
        });
        all[0] += first;
        let is_level = values.iter().all(|value| value.is_normal() && (0.5..=2.0).contains(&(value / first)));
        let has_died = all[TERMS..].iter().all(|it| it.abs() <= NEGLIGIBLE * first.abs());
        // Near a zero or a pole, rounding a node moves its value too far.
        let is_calm = (all[1] * centre).abs() * f64::EPSILON <= (NEGLIGIBLE * first * radius).abs();
        (is_level && has_died && is_calm).then(|| Self {
            ends: [(far, first), (near, values[NODES - 1])],
            centre,
            inverse_radius: 1.0 / radius,
            coefficients: std::array::from_fn(|k| all[k]),
        })
    }

    /// By Clenshaw's recurrence.
    #[inline(always)]
    fn at(&self, x: f64) -> f64 {
        let ([c0, c1, c2, c3, c4, c5], [far, near]) = (self.coefficients, self.ends);
        let t = (x - self.centre) * self.inverse_radius;
        let b4 = c4 + 2.0 * t * c5;
        let b3 = c3 + 2.0 * t * b4 - c5;
        let b2 = c2 + 2.0 * t * b3 - b4;
        let b1 = c1 + 2.0 * t * b2 - b3;
        let inside = c0 + (t * b1 - b2);
        select_unpredictable(x == near.0, near.1, select_unpredictable(x == far.0, far.1, inside))
    }
}

/// For `function`, which `combine` makes of the sine and the cosine.
pub fn periodic(column: &mut [f64], function: fn(f64) -> f64, combine: impl Fn(f64, f64) -> f64) {
    /// A turned sine errs by 2⁻⁵¹, which is too much of one that is smaller than this.
    const SMALL: f64 = 1.0 / 128.0;
    let unless_small = |_, sine: f64, cosine: f64| match (sine.abs() >= SMALL) & (cosine.abs() >= SMALL) {
        true => combine(sine, cosine),
        false => f64::NAN,
    };
    turning(column, function, unless_small);
}

/// For `function`, which `combine` makes of x, its sine and its cosine, unless it gives NaN. Large arguments are too far
/// apart to interpolate, but they come at equal steps: a row of them is its first angle, turned by the same offsets as
/// each other row.
pub fn turning(column: &mut [f64], function: impl Fn(f64) -> f64 + Copy, combine: impl Fn(f64, f64, f64) -> f64) {
    const ROW: usize = 128;
    if column.len() < SHORTEST || narrow_range(column).is_none_or(|[near, _]| near.abs() < 16.0) {
        return analytic(column, function);
    }
    // Differences within a narrow range are exact.
    let offsets: [f64; ROW] = std::array::from_fn(|at| column[at] - column[0]);
    let turns = offsets.map(f64::sin_cos);
    for row in column.chunks_mut(ROW) {
        let (first, (sine, cosine)) = (row[0], row[0].sin_cos());
        let mut values = [0.0; ROW];
        for ((value, x), turn) in values.iter_mut().zip(&*row).zip(&turns) {
            *value = combine(*x, sine * turn.1 + cosine * turn.0, cosine * turn.1 - sine * turn.0);
        }
        for ((x, offset), value) in row.iter_mut().zip(&offsets).zip(values) {
            *x = if (*x - first == *offset) & !value.is_nan() { value } else { function(*x) };
        }
    }
}
