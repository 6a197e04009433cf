//! Each function is within the error that `derive` counts on, over its whole range.

use super::{EXACT, Probe, Words, exactly, on_scaled, pair, reference, run, scaled, value};
use crate::checkout;
use fastrand::Rng;
use rug::{Float, float::Constant};

const CASES: usize = 10_000;

/// A row of functions.toml.
struct Row<'a> {
    module: &'a str,
    name: &'a str,
    keys: &'a toml::Value,
}

impl Row<'_> {
    fn number(&self, key: &str) -> Option<f64> {
        self.keys.get(key).map(|it| it.clone().try_into().unwrap())
    }

    fn is_scaled(&self) -> bool {
        self.module == "scaled_double_double"
    }

    /// Of any size, of an ordinary one, or next to a zero, a pole, the end of a piece or the end of the range.
    fn candidate(&self, rng: &mut Rng, range: [f64; 2]) -> Float {
        let digits = (exactly(rng.f64()) >> 53) + rng.f64() + 1;
        let (digits, sign): (Float, _) = (digits, if rng.bool() { 1 } else { -1 });
        let landmark = match rng.u8(..10) {
            0 if self.is_scaled() => return sign * (digits << rng.i32(-3000..3000)),
            0 | 1 => return sign * (digits << rng.i32(-900..1024)),
            2 => return sign * (digits << rng.i32(-70..45)),
            3..=5 => return sign * (digits - 1) * [0.1, 0.5, 1.1, 2.0, 8.0, 32.0, 750.0][rng.usize(..7)],
            6 => exactly([-1.0, 1.0, 2.0, range[0], range[1]][rng.usize(..5)]),
            7 => exactly(rng.i32(-64..64).into()) / 2,
            8 => Float::with_val(EXACT, Constant::Pi) / 2 * (rng.i64(..) >> rng.u32(24..62)),
            _ => Float::with_val(EXACT, Constant::Log2) / [2, 32][rng.usize(..2)] * (2 * rng.i32(-4..4) + 1),
        };
        landmark * (sign * (digits >> rng.i32(1..130)) + 1)
    }

    /// Each argument with its exact result.
    fn cases(&self) -> Vec<(Words, Float)> {
        let (mut rng, range): (_, [f64; 2]) = (Rng::with_seed(1), self.keys["range"].clone().try_into().unwrap());
        // The doubles that are nearest to a multiple of π/2: of all, and of the small ones.
        let mut listed = [6381956970095103.0 * 2f64.powi(797), 45.553093477052, 0.0, 1e-300].map(exactly).into_iter();
        let case = || {
            let u = listed.next().unwrap_or_else(|| self.candidate(&mut rng, range));
            let mut words = if self.is_scaled() { scaled(&u) } else { pair(&u) };
            let is_too_large = self.number("pairs_up_to").is_some_and(|most| u.clone().abs() > most);
            if self.module == "for_floats" || is_too_large || rng.u8(..4) == 0 {
                words[1] = 0.0;
            }
            let u = value(words);
            // Beyond this, an exponential leaves the range of MPFR.
            let is_huge = self.name.starts_with("exp") && u.clone().abs() > 1 << 29;
            let is_inside = u.is_finite() && u >= range[0] && u <= range[1] && !is_huge;
            is_inside.then(|| (words, reference(self.name, &u))).filter(|(_, exact)| exact.is_finite())
        };
        std::iter::repeat_with(case).flatten().take(CASES).collect()
    }

    fn body(&self) -> String {
        let Self { module, name, .. } = self;
        match *module {
            "for_floats" => format!("(for_floats::{name}(a0), 0.0, 0.0)"),
            "for_doubles" => format!("let y = for_doubles::{name}((a0, a1)); (y.0, y.1, 0.0)"),
            "double_double" => format!("let y = {name}((a0, a1) as DoubleDouble); (y.0, y.1, 0.0)"),
            _ => on_scaled(&format!("{name}(a)")),
        }
    }

    /// The file allows 2⁻¹⁰⁰·|u·y'| everywhere, but only the reductions that round the argument may take it.
    fn allowance(&self, argument: Words) -> Float {
        let u = value(argument);
        let rounds = match self.name {
            "sin" | "cos" => argument[1] != 0.0,
            "exp" | "expm1" => self.is_scaled(),
            name => name == "lgamma" && u < 0,
        };
        let moved = || reference(self.name, &(u.clone() + (u.clone() >> 100))) - reference(self.name, &u);
        (if rounds { moved().abs() } else { exactly(0.0) }) + if self.is_scaled() { 0.0 } else { 2f64.powi(-1020) }
    }

    fn is_well_formed(&self, argument: Words, [high, low, k]: Words) -> bool {
        let last_bits = if self.name.starts_with("exp") { 4.0 + 1.5 * argument[0].abs() } else { 4.0 };
        match self.module {
            "for_doubles" => low.abs() <= high.abs() * f64::EPSILON * last_bits,
            _ if self.is_scaled() => scaled(&value([high, low, k])) == [high, low, k],
            _ => high + low == high,
        }
    }
}

/// `--nocapture` shows the errors.
#[test]
fn each_function_errs_by_half_of_its_row_at_most() {
    let file = std::fs::read_to_string(checkout().join("search/src/derive/functions.toml")).unwrap();
    let modules: toml::Table = file.parse().unwrap();
    let rows = Vec::from_iter(modules.iter().flat_map(|(module, rows)| {
        rows.as_table().unwrap().iter().map(move |(name, keys)| Row { module, name, keys })
    }));
    let cases = Vec::from_iter(rows.iter().map(Row::cases));
    let probe = |(row, cases): (&Row, &Vec<(Words, Float)>)| Probe {
        body: row.body(),
        cases: cases.iter().map(|it| [it.0; 2]).collect(),
    };
    let results = run(&Vec::from_iter(rows.iter().zip(&cases).map(probe)));
    let mut failures = Vec::new();
    for ((row, cases), results) in rows.iter().zip(&cases).zip(results) {
        let (name, floor) = (format!("{}::{}", row.module, row.name), exactly(row.number("floor").unwrap_or(0.0)));
        let allowances = Vec::from_iter(cases.iter().map(|it| row.allowance(it.0)));
        let mut line = format!("{name:30}");
        for (backend, results) in results {
            let errors = cases.iter().zip(results).zip(&allowances).map(|(((u, exact), y), allowance)| {
                assert!(y[0].is_finite() && row.is_well_formed(*u, y), "{name}({u:?}) is {y:?} on {backend}");
                let excess = Float::with_val(64, &value(y) - exact).abs() - allowance;
                (if excess > 0 { (excess / exact.clone().abs().max(&floor)).to_f64() } else { 0.0 }, u)
            });
            let (worst, at) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
            line += &format!(" {:.1}", worst.log2());
            if worst.log2() + 1.0 > row.number("error").unwrap() {
                failures.push(format!("{name}({at:?}) errs by 2^{:.1} on {backend}", worst.log2()));
            }
        }
        println!("{line}");
    }
    assert!(failures.is_empty(), "{failures:#?}");
}
