//! Random arrays, and what a kernel should make of them, one element at a time.

use fastrand::Rng;
use lanesmith::kernel::Reduction;
use lanesmith::kernel::plan::Order;
use lanesmith::types::{Rounding, Scalar};
use lanesmith_oracle::number;
use lanesmith_runner::fused::Array;
use lanesmith_verify::judge::Expected;
use rug::Float;

const PRECISION: u32 = 160;

pub struct Model {
    pub body: &'static str,
    pub inputs: &'static [(&'static str, Scalar)],
    /// The least number of dimensions.
    pub rank: usize,
    pub value: Scalar,
    /// From the inputs and the position, the exact value of an element.
    pub element: fn(&[Float], &[usize]) -> Float,
    pub ulp: f64,
    pub reduction: Option<Reduction>,
}

pub struct Case {
    pub arrays: Vec<Array>,
    pub shape: Vec<usize>,
    pub axis: Option<isize>,
}

fn positions(shape: &[usize]) -> Vec<Vec<usize>> {
    let extend = |all: Vec<Vec<usize>>, &extent| {
        all.iter().flat_map(|outer| (0..extent).map(move |at| [&outer[..], &[at]].concat())).collect()
    };
    shape.iter().fold(vec![Vec::new()], extend)
}

/// `rarity` is how seldom a value is a zero, an infinity or a NaN.
fn array(ty: Scalar, shape: &[usize], rarity: usize, rng: &mut Rng) -> Array {
    let mut element = || match ty {
        _ if ty.is_float() && rng.usize(..rarity) == 0 => {
            ty.encode([0.0, -0.0, f64::INFINITY, f64::NAN][rng.usize(..4)])
        }
        _ if ty.is_float() => ty.encode(8.0 * rng.f64() - 4.0),
        _ => rng.u64(..) & ty.mask(),
    };
    let bytes = Vec::from_iter(
        (0..shape.iter().product()).flat_map(|_: usize| element().to_le_bytes().into_iter().take(ty.bytes())),
    );
    Array::from_bytes(ty, shape, if rng.usize(..3) == 0 { Order::Fortran } else { Order::C }, &bytes).unwrap()
}

impl Model {
    /// Every tenth is large enough for a reduction to have parts.
    pub fn case(&self, number: usize, rng: &mut Rng) -> Case {
        let is_large = number % 10 == 9;
        let rank = rng.usize(self.rank.max(is_large.into())..=4);
        let mut shape = Vec::from_iter(
            (0..rank)
                .map(|_| if is_large { rng.usize(1..=2) } else { [0, 1, 1, 2, 2, 3, 3, 4, 5, 7][rng.usize(..10)] }),
        );
        let long = rng.usize(..rank.max(1));
        if let Some(extent) = shape.get_mut(long) {
            *extent = if is_large {
                rng.usize(70_000..90_000) / (1 << (rank / 2))
            } else {
                [1, 4, 15, 16, 17, 33, 64, 131][rng.usize(..8)]
            };
        }
        let own_shape = |at: usize, rng: &mut Rng| {
            let first = if at == 0 && is_large || rng.bool() { 0 } else { rng.usize(..=rank) };
            Vec::from_iter(
                shape[first..]
                    .iter()
                    .map(|&extent| if (at > 0 || !is_large) && rng.usize(..4) == 0 { 1 } else { extent }),
            )
        };
        let rarity = if rng.usize(..4) == 0 { 50 } else { usize::MAX };
        let arrays =
            self.inputs.iter().enumerate().map(|(at, &(_, ty))| array(ty, &own_shape(at, rng), rarity, rng)).collect();
        let has_axis = self.reduction.is_some() && rank > 0 && rng.usize(..4) > 0;
        let axis = has_axis
            .then(|| if is_large && rng.bool() { long as isize } else { rng.isize(-(rank as isize)..rank as isize) });
        Case { arrays, shape, axis }
    }

    fn value_at(&self, case: &Case, position: &[usize]) -> Float {
        let input = |array: &Array| {
            let (shape, own) = (array.shape(), &position[position.len() - array.shape().len()..]);
            let bits = array.bits_at(&Vec::from_iter(own.iter().zip(&*shape).map(|(at, extent)| at % extent)));
            Float::with_val(PRECISION, number::from_bits(array.ty(), bits))
        };
        (self.element)(&Vec::from_iter(case.arrays.iter().map(input)), position)
    }

    /// Panics unless `result` is right.
    pub fn check(&self, case: &Case, result: anyhow::Result<Array>) {
        let axis = case.axis.map(|axis| axis.rem_euclid(case.shape.len() as isize) as usize);
        let is_reduced = |at: usize| self.reduction.is_some() && axis.is_none_or(|axis| axis == at);
        let extents = |reduced: bool| {
            Vec::from_iter((0..case.shape.len()).filter(|&at| is_reduced(at) == reduced).map(|at| case.shape[at]))
        };
        let (kept, inner) = (extents(false), positions(&extents(true)));
        let layouts = Vec::from_iter(case.arrays.iter().map(|it| (it.shape().to_string(), it.order())));
        let what =
            format!("{:?} of `{}` on {layouts:?} in {:?}, along {axis:?}", self.reduction, self.body, case.shape);
        if inner.is_empty() && matches!(self.reduction, Some(Reduction::Min | Reduction::Max)) {
            return assert!(result.unwrap_err().to_string().contains("no values"), "{what}");
        }
        let result = result.unwrap_or_else(|error| panic!("{what}: {error:#}"));
        let ty =
            match self.reduction {
                Some(Reduction::Any | Reduction::All) => Scalar::Bool,
                Some(Reduction::Sum) if !self.value.is_float() => {
                    if self.value.is_integer() && !self.value.is_signed() { Scalar::U64 } else { Scalar::I64 }
                }
                _ => self.value,
            };
        assert_eq!((result.ty(), &*result.shape()), (ty, &kept[..]), "{what}");
        for outer in positions(&kept) {
            let value = |inner: &Vec<usize>| {
                let (mut inner, mut outer) = (inner.iter(), outer.iter());
                let next = |at| *if is_reduced(at) { inner.next() } else { outer.next() }.unwrap();
                self.value_at(case, &Vec::from_iter((0..case.shape.len()).map(next)))
            };
            let (got, values) = (result.bits_at(&outer), Vec::from_iter(inner.iter().map(value)));
            assert!(
                self.allows(ty, &values, got),
                "{what}: {} at {outer:?}, of {:?}",
                ty.show(got),
                &values[..values.len().min(8)]
            );
        }
    }

    fn allows(&self, ty: Scalar, values: &[Float], got: u64) -> bool {
        let sum = |terms: &[Float]| Float::with_val(PRECISION, Float::sum(terms.iter()));
        let exact = match self.reduction {
            None => values[0].clone(),
            Some(Reduction::Sum) => sum(values),
            Some(Reduction::Any) => return got == u64::from(values.iter().any(|it| !it.is_zero())),
            Some(Reduction::All) => return got == u64::from(values.iter().all(|it| !it.is_zero())),
            _ if values.iter().any(Float::is_nan) => return ty.decode(got).is_nan(),
            Some(Reduction::Min) => values.iter().cloned().min_by(Float::total_cmp).unwrap(),
            Some(Reduction::Max) => values.iter().cloned().max_by(Float::total_cmp).unwrap(),
        };
        if !ty.is_float() {
            return got == exact.to_integer().unwrap().to_u64_wrapping() & ty.mask();
        } else if self.reduction != Some(Reduction::Sum)
            || !ty.decode(number::round(ty, &exact, Rounding::Rte)).is_finite()
        {
            return Expected::real(ty, &exact, Rounding::Rte).judge(ty, got, self.ulp).1;
        }
        // A pairwise sum may err by log₂ n roundings of the sum of the sizes. This allows two, and the elements' own errors.
        let sizes = sum(&Vec::from_iter(values.iter().map(|it| it.clone().abs())));
        (exact - ty.decode(got)).abs()
            <= (sizes * (1.0 + self.ulp) + ty.decode(ty.mantissa_mask() + 1)) >> ty.mantissa_bits()
    }
}
