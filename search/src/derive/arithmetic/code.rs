//! Writes lowered terms as the statements of a body.

use super::{Arithmetic, Routines, exact_bits, is_one_double};
use crate::derive::term::{Binding, Node, Point, Term, decimal};
use lanesmith::syntax::BinaryOp;
use lanesmith::types::Scalar;
use rustc_hash::FxHashMap;

/// A longer expression gets a name.
const LONGEST: usize = 60;
/// Beside a wide number, a literal with more bits is taken for a rounded one.
const LITERAL_BITS: u32 = 24;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// It takes the type that it meets, and is exact in each.
    Literal,
    /// It takes the type that it meets.
    Request,
    Word,
    Wide,
    Condition,
}

#[derive(Clone)]
pub struct Value {
    pub text: String,
    pub binding: Binding,
    pub kind: Kind,
}

/// Those that are taken.
#[derive(Clone, Default)]
pub struct Names(pub Vec<String>);

pub struct Writer<'a> {
    routines: &'a Routines,
    arithmetic: Arithmetic,
    pub names: Names,
    lines: Vec<String>,
    values: FxHashMap<Term, Value>,
    uses: FxHashMap<Term, usize>,
}

/// The shortest spelling of a number of a format.
pub fn literal(format: Scalar, value: f64) -> String {
    let (sign, exponent) = (if value.is_sign_negative() { "-" } else { "" }, value.abs().log2());
    let shortest = if format == Scalar::F64 { format!("{value:?}") } else { format!("{:?}", value as f32) };
    let is_read_back = shortest.parse().is_ok_and(|it| format.encode(it) == format.encode(value));
    match value.abs() {
        _ if value.is_nan() => format!("{format}::NAN"),
        f64::INFINITY => format!("{sign}{format}::INFINITY"),
        size if size == format.decode(format.max_bits()) => format!("{sign}{format}::MAX"),
        size if exponent.abs() > 10.0 && size > 0.0 && size == lanesmith::float::pow2(exponent.round() as i32) => {
            format!("{sign}pow2({})", exponent.round())
        }
        _ if is_read_back => shortest,
        _ => format!("{value:?}"),
    }
}

impl Value {
    pub fn atom(text: impl Into<String>, kind: Kind) -> Self {
        Self { text: text.into(), binding: Binding::Atom, kind }
    }

    pub fn within(&self, least: Binding) -> String {
        self.binding.enclose(&self.text, least)
    }

    pub fn cast(&self, ty: impl std::fmt::Display, kind: Kind) -> Self {
        Self {
            text: format!(
                "{} as {ty}",
                self.within(if self.binding == Binding::Cast { Binding::Cast } else { Binding::Prefix })
            ),
            binding: Binding::Cast,
            kind,
        }
    }

    fn prefixed(&self, sign: &str) -> Self {
        match self.text.strip_prefix('-').filter(|_| sign == "-" && self.binding == Binding::Prefix) {
            Some(size) => Self::atom(size, self.kind),
            None => Self {
                text: format!("{sign}{}", self.within(Binding::Atom)),
                binding: Binding::Prefix,
                kind: self.kind,
            },
        }
    }

    pub fn join(&self, op: BinaryOp, other: &Self, kind: Kind) -> Self {
        let (text, binding) = Binding::join(op, (&self.text, self.binding), (&other.text, other.binding));
        Self { text, binding, kind }
    }
}

impl Names {
    pub fn fresh(&mut self, wanted: &str) -> String {
        let numbered = (2..).map(|number| format!("{wanted}_{number}"));
        let name = [wanted.into()].into_iter().chain(numbered).find(|it| !self.0.contains(it)).expect("one is free");
        self.0.push(name.clone());
        name
    }
}

impl<'a> Writer<'a> {
    /// For code that needs all these terms.
    pub fn new(routines: &'a Routines, arithmetic: Arithmetic, names: Names, terms: &[Term]) -> Self {
        let mut uses = FxHashMap::<Term, usize>::default();
        let all = Term::call("tuple", terms);
        all.parts().into_iter().flat_map(Term::children).for_each(|part| *uses.entry(part).or_default() += 1);
        Self { routines, arithmetic, names, lines: Vec::new(), values: FxHashMap::default(), uses }
    }

    pub fn define(&mut self, term: Term, value: Value) {
        self.values.insert(term, value);
    }

    pub fn line(&mut self, line: String) {
        self.lines.push(line);
    }

    /// Puts it in a variable, unless it is one.
    pub fn named(&mut self, value: Value, wanted: &str) -> Value {
        if self.names.0.contains(&value.text) {
            return value;
        }
        let name = self.names.fresh(wanted);
        self.line(format!("let {name} = {};", value.text));
        Value::atom(name, value.kind)
    }

    /// The same, and all later code takes the term from there.
    pub fn variable(&mut self, term: Term, wanted: &str) -> Value {
        self.uses.insert(term, 0);
        let value = self.values.get(&term).cloned().unwrap_or_else(|| self.node(term));
        let value = self.named(value, wanted);
        self.define(term, value.clone());
        value
    }

    /// All the lines, of which this is the last.
    pub fn finish(mut self, result: String) -> Vec<String> {
        self.line(result);
        self.lines
    }

    /// In the format.
    pub fn result(&mut self, term: Term) -> Value {
        let (value, format) = (self.value(term), self.routines.format);
        // A double word has no short way to a float, and rounding it twice costs 2^-29 ULP.
        let is_rounded_twice = value.kind == Kind::Wide && self.arithmetic.is_of_pairs() && format != Scalar::F64;
        let value = if is_rounded_twice { value.cast(Scalar::F64, Kind::Word) } else { value };
        let is_wider = value.kind == Kind::Word && self.arithmetic.word(format) != format;
        if is_wider || matches!(value.kind, Kind::Wide | Kind::Request) {
            value.cast(format, Kind::Word)
        } else {
            value
        }
    }

    /// Near enough to compare with a bound.
    pub fn rough(&mut self, term: Term) -> Value {
        match self.value(term) {
            value if value.kind == Kind::Wide && self.arithmetic.is_of_pairs() => {
                Value::atom(format!("{}.0", value.within(Binding::Atom)), Kind::Word)
            }
            value => value,
        }
    }

    pub fn value(&mut self, term: Term) -> Value {
        if let Some(known) = self.values.get(&term) {
            return known.clone();
        }
        let (mut value, is_shared) = (self.node(term), self.uses.get(&term).is_some_and(|&uses| uses > 1));
        let is_cheap = term.is_constant() || matches!(term.node(), Node::Neg(_));
        if is_shared && !is_cheap || value.text.len() > LONGEST && !term.is_constant() {
            let name = match *term.node() {
                Node::Variable(name) => format!("wide_{name}"),
                Node::Binary(BinaryOp::Add, ..) => "sum".into(),
                Node::Binary(BinaryOp::Sub, ..) => "difference".into(),
                Node::Binary(BinaryOp::Mul, a, b) => if a == b { "square" } else { "product" }.into(),
                Node::Binary(BinaryOp::Div, ..) => "ratio".into(),
                Node::Call("abs", _) => "size".into(),
                Node::Call("sqrt", _) => "root".into(),
                Node::Call(name, _) => format!("{name}_value"),
                _ if value.kind == Kind::Condition => "holds".into(),
                _ => "part".into(),
            };
            value = self.named(value, &name);
        }
        self.define(term, value.clone());
        value
    }

    fn widened(&self, value: Value) -> Value {
        match self.arithmetic.wide_type() {
            Some(wide) if value.kind != Kind::Wide => value.cast(wide, Kind::Wide),
            _ => value,
        }
    }

    fn constant(&self, term: Term) -> Value {
        let (word, exact) = (self.arithmetic.word(self.routines.format), Point::default().value(term).clone());
        let value = exact.to_f64();
        let term = if exact == value as f32 || value.is_nan() { value.into() } else { term };
        let bits = exact_bits(term, word).filter(|_| word.decode(word.encode(value)) == value);
        let spelt = |text: String| Value {
            binding: if value < 0.0 { Binding::Prefix } else { Binding::Atom },
            text,
            kind: Kind::Literal,
        };
        let is_wide = self.arithmetic.wide_type().is_some();
        match bits {
            _ if !exact.is_finite() => spelt(literal(word, value)),
            Some(bits) if bits <= LITERAL_BITS || !is_wide => spelt(literal(word, value)),
            Some(_) => spelt(literal(word, value)).cast(word, Kind::Word),
            None if !is_wide
                && term.number().and_then(decimal).is_some_and(|it| it.len() < 8)
                && word == Scalar::F64 =>
            {
                spelt(literal(word, value))
            }
            None => Value::atom(format!("real!({term})"), Kind::Request),
        }
    }

    fn node(&mut self, term: Term) -> Value {
        let (format, arithmetic) = (self.routines.format, self.arithmetic);
        let own = if arithmetic.wide_type().is_some() { Kind::Wide } else { Kind::Word };
        match *term.node() {
            _ if term.is_constant() => self.constant(term),
            Node::Variable(name) => match Value::atom(name, Kind::Word) {
                value if own == Kind::Wide && !arithmetic.is_of_pairs() => self.widened(value),
                value if arithmetic.word(format) != format => value.cast(Scalar::F64, Kind::Word),
                value => value,
            },
            Node::Neg(size) => self.value(size).prefixed("-"),
            Node::Not(inner) => self.value(inner).prefixed("!"),
            Node::Binary(op, a, b) if Binding::of(op) <= Binding::Comparison => {
                let [a, b] = if b.is(0) { [self.rough(a), self.value(b)] } else { self.operands([a, b]) };
                a.join(op, &b, Kind::Condition)
            }
            Node::Binary(op, a, b) => self.arithmetic_of(term, op, [a, b], own),
            Node::If(condition, then, otherwise) => {
                let condition = self.value(condition);
                let [then, otherwise] = [then, otherwise].map(|it| self.value(it));
                let are_words = then.kind == Kind::Word && otherwise.kind == Kind::Word;
                let [then, otherwise] = [then, otherwise].map(|it| if are_words { it } else { self.typed(it) });
                let text = format!("if {} {{ {} }} else {{ {} }}", condition.text, then.text, otherwise.text);
                Value { text, binding: Binding::Choice, kind: then.kind }
            }
            Node::Call(name, ref args) => {
                let args = Vec::from_iter(args.iter().map(|&it| self.value(it)));
                let own = if name == "abs" { args[0].kind } else { own };
                let spelling = match self.routines.get(arithmetic, name) {
                    _ if name == "abs" && own == Kind::Word => "fabs",
                    Some(routine) => &routine.spelling,
                    None => name,
                };
                let args = args.into_iter().map(|it| if own == Kind::Wide { self.widened(it).text } else { it.text });
                Value::atom(format!("{spelling}({})", Vec::from_iter(args).join(", ")), own)
            }
            _ => unreachable!("a lowered term has no macro"),
        }
    }

    /// Of the arithmetic's own type.
    fn typed(&self, value: Value) -> Value {
        match self.widened(value) {
            value if matches!(value.kind, Kind::Literal | Kind::Request) => {
                value.cast(self.arithmetic.word(self.routines.format), Kind::Word)
            }
            value => value,
        }
    }

    /// A request must meet a wide number to have all its digits.
    fn operands(&mut self, terms: [Term; 2]) -> [Value; 2] {
        let values = terms.map(|it| self.value(it));
        let has_request = values.iter().any(|it| it.kind == Kind::Request);
        values.map(|it| if has_request && it.kind == Kind::Word { self.widened(it) } else { it })
    }

    fn arithmetic_of(&mut self, term: Term, op: BinaryOp, terms: [Term; 2], own: Kind) -> Value {
        let [a, b] = self.operands(terms);
        let exactly = |name: &str, b: &Value| Value::atom(format!("{name}({}, {})", a.text, b.text), Kind::Word);
        let is_narrow = |it: &Value| matches!(it.kind, Kind::Word | Kind::Literal);
        match op {
            BinaryOp::Rem => exactly("fmod", &b),
            _ if !self.arithmetic.is_of_pairs() => a.join(op, &b, own),
            _ if is_one_double(term, self.routines.format) && is_narrow(&a) && is_narrow(&b) => {
                a.join(op, &b, Kind::Word)
            }
            BinaryOp::Add if is_narrow(&a) && is_narrow(&b) => self.widened(exactly("two_sum", &b)),
            BinaryOp::Sub if is_narrow(&a) && is_narrow(&b) => self.widened(exactly("two_sum", &b.prefixed("-"))),
            BinaryOp::Mul if is_narrow(&a) && is_narrow(&b) => self.widened(exactly("two_product", &b)),
            BinaryOp::Div if is_narrow(&b) => self.widened(a).join(op, &b, own),
            // A double is cheaper as the second operand.
            BinaryOp::Sub if is_narrow(&a) => b.prefixed("-").join(BinaryOp::Add, &a, own),
            _ => a.join(op, &b, own),
        }
    }
}
