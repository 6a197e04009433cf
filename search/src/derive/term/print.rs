//! Prints a term as a formula.

use super::{Node, Term};
use lanesmith::syntax::BinaryOp;
use rug::{Integer, Rational};
use std::fmt;

/// The most digits of a number that is printed as a decimal.
const DIGITS: usize = 24;

/// How tightly an expression holds together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Binding {
    Choice,
    Disjunction,
    Conjunction,
    Comparison,
    /// Rust binds it more tightly, but readers do not.
    Cast,
    Sum,
    Product,
    Prefix,
    Atom,
}

impl Binding {
    pub fn of(op: BinaryOp) -> Self {
        match op {
            BinaryOp::Or => Self::Disjunction,
            BinaryOp::And => Self::Conjunction,
            BinaryOp::Add | BinaryOp::Sub => Self::Sum,
            BinaryOp::Mul | BinaryOp::Div | BinaryOp::Rem => Self::Product,
            _ => Self::Comparison,
        }
    }

    /// The text of an expression that binds so tightly, in a place that needs `least`.
    pub fn enclose(self, text: &str, least: Self) -> String {
        if self < least { format!("({text})") } else { text.into() }
    }

    /// Joins two operands. Operators group to the left.
    pub fn join(op: BinaryOp, (a, of_a): (&str, Self), (b, of_b): (&str, Self)) -> (String, Self) {
        let own = Self::of(op);
        // After `as T`, a `<` would start generic arguments.
        let left = if op == BinaryOp::Lt && of_a == Self::Cast { Self::Atom } else { own };
        (format!("{} {op} {}", of_a.enclose(a, left), of_b.enclose(b, if of_b > own { own } else { Self::Atom })), own)
    }
}

/// All the digits of a number, if they are few.
pub fn decimal(number: &Rational) -> Option<String> {
    let (mut scaled, mut places) = (number.clone().abs(), 0);
    while !scaled.is_integer() && places < 400 {
        (scaled, places) = (scaled * 10, places + 1);
    }
    let (all, sign) = (scaled.numer().to_string(), if *number < 0 { "-" } else { "" });
    let digits = all.trim_end_matches('0');
    let exponent = all.len() as i32 - 1 - places as i32;
    (scaled.is_integer() && digits.len() <= DIGITS).then(|| match places {
        _ if !(-7..12).contains(&exponent) => {
            format!("{sign}{}e{exponent}", format!("{}.{}", &digits[..1], &digits[1..]).trim_end_matches('.'))
        }
        0 => format!("{sign}{all}"),
        _ => {
            let padded = format!("{all:0>width$}", width = places + 1);
            format!("{sign}{}.{}", &padded[..padded.len() - places], &padded[padded.len() - places..])
        }
    })
}

fn of_number(number: &Rational) -> (String, Binding) {
    let twos = |it: &Integer| it.find_one(0).unwrap_or(0) as i32;
    let exponent = twos(number.numer()) - twos(number.denom());
    match (decimal(number), number.clone() >> exponent) {
        (Some(text), _)
            if exponent > -12 || !number.denom().is_power_of_two() || number.numer().significant_bits() > 4 =>
        {
            (text, if *number < 0 { Binding::Prefix } else { Binding::Atom })
        }
        (_, odd) if odd.is_integer() && exponent != 0 => {
            (Term::from(odd) * Term::from(exponent).through("exp2")).text()
        }
        _ if number.is_integer() => (format!("{number}.0"), Binding::Prefix),
        _ => {
            let [above, below] = [number.numer(), number.denom()].map(|it| of_number(&it.into()));
            Binding::join(BinaryOp::Div, (&above.0, above.1), (&below.0, below.1))
        }
    }
}

impl Term {
    pub fn text(self) -> (String, Binding) {
        let prefixed = |sign: &str, inner: &Self| {
            let (text, binding) = inner.text();
            (format!("{sign}{}", binding.enclose(&text, Binding::Atom)), Binding::Prefix)
        };
        match self.node() {
            Node::Number(number) => of_number(number),
            Node::Named(number) => (number.to_string(), Binding::Atom),
            Node::Variable(name) => ((*name).into(), Binding::Atom),
            Node::Neg(size) => prefixed("-", size),
            Node::Not(inner) => prefixed("!", inner),
            Node::Binary(op, a, b) => {
                let (a, b) = (a.text(), b.text());
                Binding::join(*op, (&a.0, a.1), (&b.0, b.1))
            }
            Node::Call(name, args) => {
                (format!("{name}({})", Vec::from_iter(args.iter().map(Self::to_string)).join(", ")), Binding::Atom)
            }
            Node::If(condition, then, otherwise) => {
                (format!("if {condition} {{ {then} }} else {{ {otherwise} }}"), Binding::Choice)
            }
            Node::Macro(name, subject, variable, [start, end]) => {
                (format!("{name}!({subject}, {variable} in {start}..{end})"), Binding::Atom)
            }
        }
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text().0)
    }
}
