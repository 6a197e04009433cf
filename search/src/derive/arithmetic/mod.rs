//! The kinds of arithmetic that a term can be computed in: their functions, their errors and their code.

mod analysis;
mod code;
mod routines;

pub use analysis::{Analysis, Fragile, Known, sum_of_sizes};
pub use code::{Kind, Names, Value, Writer, literal};
pub use routines::Routines;

use super::term::{Node, Term};
use lanesmith::syntax::BinaryOp;
use lanesmith::types::Scalar;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Arithmetic {
    /// The format itself, with the builtins.
    Native,
    /// Doubles, with functions that have a few more bits than a float.
    ForFloats,
    /// Doubles, with the builtins.
    Doubles,
    /// Double words, with functions that have a few more bits than a double.
    ForDoubles,
    DoubleDouble,
    Scaled,
    BigFloat,
}

use Arithmetic::*;

/// The bits of a significand.
pub fn precision(format: Scalar) -> f64 {
    f64::from(format.mantissa_bits() + 1)
}

impl Arithmetic {
    pub fn all_for(format: Scalar) -> &'static [Self] {
        match format {
            Scalar::F64 => &[Native, ForDoubles, DoubleDouble, Scaled, BigFloat],
            _ => &[Native, ForFloats, Doubles, DoubleDouble, Scaled, BigFloat],
        }
    }

    /// The type of its words.
    pub fn word(self, format: Scalar) -> Scalar {
        if self == Native { format } else { Scalar::F64 }
    }

    /// What an operation on its words costs, in those of the format.
    pub fn width(self, format: Scalar) -> f64 {
        f64::from(self.word(format).bits() / format.bits())
    }

    /// What bodies call its type, if that is wider than a double.
    pub fn wide_type(self) -> Option<&'static str> {
        match self {
            Native | ForFloats | Doubles => None,
            ForDoubles | DoubleDouble => Some("DoubleDouble"),
            Scaled => Some("ScaledDoubleDouble"),
            BigFloat => Some("BigFloat"),
        }
    }

    pub fn is_of_pairs(self) -> bool {
        matches!(self, ForDoubles | DoubleDouble)
    }

    /// Whether infinities and NaNs come out as in IEEE 754.
    pub fn has_special_values(self) -> bool {
        matches!(self, Native | Doubles | Scaled)
    }

    /// log₂ of the relative error of a sum, a product or a quotient.
    pub fn rounding(self, format: Scalar) -> f64 {
        match self {
            Native | ForFloats | Doubles => -precision(self.word(format)),
            ForDoubles | DoubleDouble | Scaled => -101.0,
            BigFloat => -247.0,
        }
    }

    /// log₂ of the relative error of a square root.
    pub fn rounding_of_roots(self, format: Scalar) -> f64 {
        if self.is_of_pairs() || self == Scaled { -90.0 } else { self.rounding(format) }
    }

    /// log₂ of the error that an underflow may leave, even if subnormals are flushed, and of its greatest number.
    pub fn range(self, format: Scalar) -> (f64, f64) {
        let word = self.word(format);
        match self {
            Native | ForFloats | Doubles => (word.min_exponent().into(), word.decode(word.max_bits()).log2()),
            // Without a fused multiply-add, a product splits its operands.
            ForDoubles | DoubleDouble => (-1018.0, 990.0),
            Scaled | BigFloat => (f64::NEG_INFINITY, f64::INFINITY),
        }
    }

    /// Somewhat less than what an operation and a function cost in it, in operations on its words.
    pub fn prices(self) -> (f64, f64) {
        match self {
            Native | ForFloats => (0.8, 10.0),
            Doubles => (0.8, 15.0),
            ForDoubles => (5.0, 25.0),
            DoubleDouble => (5.0, 40.0),
            Scaled => (40.0, 150.0),
            BigFloat => (500.0, 10_000.0),
        }
    }

    pub fn describe(self, format: Scalar) -> String {
        match self {
            Native => format!("in {format}"),
            ForFloats => "in f64, with short functions".into(),
            Doubles => "in f64".into(),
            ForDoubles => "in double words, with short functions".into(),
            DoubleDouble => "in double words".into(),
            Scaled => "in scaled double words".into(),
            BigFloat => "in 256 bits".into(),
        }
    }
}

/// The significant bits that a product of arguments and short numbers can have. A power of two has none.
pub fn exact_bits(term: Term, format: Scalar) -> Option<u32> {
    match *term.node() {
        Node::Variable(name) if !name.starts_with(analysis::GIVEN) => Some(format.mantissa_bits() + 1),
        Node::Number(ref number) if number.denom().is_power_of_two() => {
            let bits = number.numer().significant_bits() - number.numer().find_one(0).unwrap_or(0);
            Some(if bits == 1 { 0 } else { bits })
                .filter(|_| (1e-300..1e300).contains(&number.to_f64().abs()) || *number == 0)
        }
        Node::Neg(size) => exact_bits(size, format),
        Node::Call("abs", ref args) => exact_bits(args[0], format),
        Node::Binary(BinaryOp::Mul, a, b) => Some(exact_bits(a, format)? + exact_bits(b, format)?),
        _ => None,
    }
}

/// Whether one double holds it exactly.
pub fn is_one_double(term: Term, format: Scalar) -> bool {
    exact_bits(term, format).is_some_and(|bits| bits <= f64::MANTISSA_DIGITS)
}
