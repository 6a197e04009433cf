//! Makes well-typed bodies from bytes, for the fuzzer and the property tests.
//!
//! They use only what has one result on every target: no approximation, and no look at the bits of a NaN.

use lanesmith::types::Scalar;
use strum::VariantArray;

const DEPTH: usize = 5;

/// The body of a function `(a: T, b: T, c: D) -> T`.
pub struct Body {
    pub t: Scalar,
    pub d: Scalar,
    pub text: String,
}

struct Writer<'a> {
    choices: &'a mut dyn Iterator<Item = u8>,
    variables: Vec<(String, Scalar)>,
}

impl Body {
    /// Any bytes will do. Once they have run out, each choice is the plainest.
    pub fn new(choices: &mut dyn Iterator<Item = u8>) -> Self {
        let mut writer = Writer { choices, variables: Vec::new() };
        let (t, d) = (writer.ty(), writer.ty());
        writer.variables = vec![("a".into(), t), ("b".into(), t), ("c".into(), d)];
        Self { t, d, text: writer.number(t, DEPTH) }
    }

    /// An entry of a spec.
    pub fn entry(&self, name: &str) -> String {
        let Self { t, d, text } = self;
        format!("[builtin.{name}]\nsignature = \"(a: {t}, b: {t}, c: {d}) -> {t}\"\nbody = \"{text}\"\n")
    }
}

impl Writer<'_> {
    fn below(&mut self, count: usize) -> usize {
        usize::from(self.choices.next().unwrap_or(0)) % count
    }

    fn word<'w>(&mut self, words: &'w str) -> &'w str {
        let words = Vec::from_iter(words.split(' '));
        words[self.below(words.len())]
    }

    fn ty(&mut self) -> Scalar {
        Scalar::VARIANTS[1 + self.below(Scalar::VARIANTS.len() - 1)]
    }

    fn leaf(&mut self, ty: Scalar) -> String {
        let at = self.below(self.variables.len() + 1);
        let constant = match self.variables.get(at) {
            Some((name, own)) if *own == ty => return name.clone(),
            Some((name, _)) => name.clone(),
            None if ty.is_float() => {
                self.word("0.0 -0.0 1.0 -2.5 0.1 1000.0 T::MAX T::MIN_POSITIVE T::EPSILON T::INFINITY T::NAN").into()
            }
            None => self.word("0 1 2 3 7 100 -1 T::MAX T::MIN T::BITS").into(),
        };
        format!("({} as {ty})", constant.replace("T::", &format!("{ty}::")))
    }

    fn truth(&mut self, depth: usize) -> String {
        match if depth == 0 { 0 } else { self.below(6) } {
            4 => format!("({} {} {})", self.truth(depth - 1), self.word("&& || ^"), self.truth(depth - 1)),
            5 => format!("!{}", self.truth(depth - 1)),
            _ => {
                let (ty, depth) = (self.ty(), depth.saturating_sub(1));
                self.infix("< <= > >= == !=", ty, depth)
            }
        }
    }

    fn not_nan(&mut self, ty: Scalar, depth: usize) -> String {
        format!("({{ let x = {}; if x == x {{ x }} else {{ 1.0 }} }})", self.number(ty, depth))
    }

    fn number(&mut self, ty: Scalar, depth: usize) -> String {
        let Some(depth) = depth.checked_sub(1) else { return self.leaf(ty) };
        match self.below(20) {
            0 | 1 => self.leaf(ty),
            2 | 3 => {
                let from = self.ty();
                format!("({} as {ty})", self.number(from, depth))
            }
            4 => format!("({} as {ty})", self.truth(depth)),
            choice @ (5 | 6) => {
                let (hint, test) = (if choice == 5 { "" } else { "unlikely" }, self.truth(depth));
                format!("(if {hint}({test}) {{ {} }} else {{ {} }})", self.number(ty, depth), self.number(ty, depth))
            }
            choice @ 7..=9 => self.block(choice - 7, ty, depth),
            10 => {
                let (from, saturation) = (self.ty(), if ty.is_float() { "" } else { "_sat" });
                format!("convert_{}{saturation}_{}", ty.opencl(), self.call("rte rtz rtp rtn", 1, from, depth))
            }
            choice if ty.is_float() => self.float(choice - 11, ty, depth),
            choice => self.integer(choice - 11, ty, depth),
        }
    }

    /// A variable, which a `for` or a `while` may go on to change.
    fn block(&mut self, choice: usize, ty: Scalar, depth: usize) -> String {
        let (name, first) = (format!("v{}", self.variables.len()), self.number(ty, depth));
        self.variables.push((name.clone(), ty));
        let rest = match choice {
            0 => self.number(ty, depth),
            1 => format!("for i in 0..2 {{ {name} = {}; }} {name}", self.number(ty, depth)),
            _ => format!("#[bound(3)] while {} {{ {name} = {}; }} {name}", self.truth(depth), self.number(ty, depth)),
        };
        self.variables.pop();
        format!("({{ let mut {name} = {first}; {rest} }})")
    }

    /// One of some operators, between two numbers.
    fn infix(&mut self, operators: &str, ty: Scalar, depth: usize) -> String {
        format!("({} {} {})", self.number(ty, depth), self.word(operators), self.number(ty, depth))
    }

    /// One of some functions, of so many numbers.
    fn call(&mut self, names: &str, arity: usize, ty: Scalar, depth: usize) -> String {
        format!("{}({})", self.word(names), Vec::from_iter((0..arity).map(|_| self.number(ty, depth))).join(", "))
    }

    fn float(&mut self, choice: usize, ty: Scalar, depth: usize) -> String {
        match choice {
            0..=2 => self.infix("+ - * /", ty, depth),
            3 => self.call("- fabs sqrt floor ceil trunc rint round logb", 1, ty, depth),
            4 => format!("fma({}, {}, {})", self.number(ty, depth), self.number(ty, depth), self.number(ty, depth)),
            5 => self.call("prim::min prim::max fdim nextafter", 2, ty, depth),
            6 => format!("copysign({}, {})", self.number(ty, depth), self.not_nan(ty, depth)),
            7 => format!("ldexp({}, {})", self.number(ty, depth), self.number(Scalar::I32, depth)),
            _ => format!("bitcast::<{ty}>({})", self.number(ty.signed(), depth)),
        }
    }

    fn integer(&mut self, choice: usize, ty: Scalar, depth: usize) -> String {
        match choice {
            0..=3 => self.infix("+ - * / % & | ^ << >>", ty, depth),
            4 => self.call("! clz ctz popcount", 1, ty, depth),
            5 if let Some(float) = Scalar::of(lanesmith::types::Class::Float, ty.bits()) => {
                format!("bitcast::<{ty}>({})", self.not_nan(float, depth))
            }
            _ => self.call("min max add_sat sub_sat mul_hi hadd rhadd rotate", 2, ty, depth),
        }
    }
}
