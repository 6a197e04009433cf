//! Compares the `rounded` tier's slices of doubles and of two floats with CORE-MATH, bit for bit, on random inputs.
//!
//! Functions of one float are left out, since `verify` judges all their inputs.

use super::exponents::{self, Arguments, Draw};
use super::peers::CoreMath;
use super::piece::{Column, Piece, SliceFunction};
use super::{Isa, Shared, ours};
use crate::set::{self, Function, Signature};
use anyhow::{Context, Result, ensure};
use lanesmith::Project;
use lanesmith::float::hex;
use lanesmith::types::{Scalar, Tier};
use lanesmith_runner::{Recipe, Store};
use rayon::prelude::*;
use std::path::PathBuf;
use std::time::Instant;

#[derive(clap::Args)]
pub struct Options {
    /// The folder of the peers' libraries
    #[arg(long, default_value = "target/peers/lib", value_name = "DIR")]
    peers: PathBuf,
    /// The instruction sets [default: avx512 and avx2, if this processor has them]
    #[arg(long, value_enum, value_delimiter = ',')]
    isa: Vec<Isa>,
    /// The inputs of each function
    #[arg(long, default_value_t = 1_000_000_000, value_parser = clap::value_parser!(u64).range(1..1 << 40))]
    count: u64,
    /// Another seed gives other inputs
    #[arg(long, default_value_t = 0)]
    seed: u32,
    /// Compile all functions into this folder, and run nothing
    #[arg(long, value_name = "DIR", conflicts_with = "load")]
    save: Option<PathBuf>,
    /// Run what `--save` left there, which needs no compiler
    #[arg(long, value_name = "DIR")]
    load: Option<PathBuf>,
}

/// The differences that are printed, for each function and instruction set.
const SHOWN: usize = 10;
/// Fills the outputs before each call, so that a result that is not written differs.
const UNWRITTEN: Column = Column::filled(0x5a);

#[derive(Clone, Default)]
struct Differences {
    count: u64,
    first: Vec<String>,
}

impl Differences {
    fn add(&mut self, describe: impl FnOnce() -> String) {
        self.count += 1;
        self.first.extend((self.first.len() < SHOWN).then(describe));
    }

    fn then(self, later: Self) -> Self {
        Self { count: self.count + later.count, first: self.first.into_iter().chain(later.first).take(SHOWN).collect() }
    }
}

struct Comparison {
    signature: Signature,
    over_exponents: Arguments,
    reference: SliceFunction,
    /// One for each instruction set.
    ours: Vec<SliceFunction>,
}

impl Comparison {
    /// Every second piece has ordinary inputs, so that whole vectors take the hot path. The others range over the
    /// exponents, and one in 16 of those has any bits, which brings in the trivial results and the NaNs.
    fn fill(&self, piece: &mut Piece, seed: u32, index: u64, length: usize) {
        let Signature { function, ty } = self.signature;
        let mut draw = Draw::new(ty, u64::from(seed) << 32 | index);
        for at in 0..length {
            let arguments = match index % 32 {
                31 => [draw.bits(), draw.bits()],
                turn if turn % 2 == 1 => (self.over_exponents)(&mut draw),
                _ => [0, 1].map(|argument| {
                    let value = function.arguments.get(argument).map(|it| it.draw(&mut draw.rng));
                    value.map_or(0.0, |it| draw.jitter(it))
                }),
            };
            piece.inputs.iter_mut().zip(arguments).for_each(|(column, value)| column.set(ty, at, value));
        }
    }

    fn compare(&self, piece: &mut Piece, length: usize, found: &mut [Differences]) {
        let Signature { function, ty } = self.signature;
        piece.outputs.fill(UNWRITTEN);
        self.reference.apply(piece, length);
        let expected = piece.outputs.clone();
        for (code, found) in self.ours.iter().zip(found) {
            piece.outputs.fill(UNWRITTEN);
            code.apply(piece, length);
            let unequal = piece.outputs.iter().zip(&expected).filter(|(ours, theirs)| ours != theirs);
            for ((ours, theirs), at) in unequal.flat_map(|it| (0..length).map(move |at| (it, at))) {
                let (ours, theirs) = (ours.get(ty, at), theirs.get(ty, at));
                if ours.to_bits() != theirs.to_bits() && !(ours.is_nan() && theirs.is_nan()) {
                    found.add(|| {
                        let inputs = piece.inputs[..function.arguments.len()].iter().map(|it| hex(it.get(ty, at)));
                        let call = format!("{}({})", function.name, Vec::from_iter(inputs).join(", "));
                        format!("{call} is {}, and {} in CORE-MATH", hex(ours), hex(theirs))
                    });
                }
            }
        }
    }

    /// For each instruction set. The outcome does not depend on the number of threads.
    fn run(&self, count: u64, seed: u32) -> Vec<Differences> {
        let capacity = Piece::capacity(self.signature.ty) as u64;
        let none = || vec![Differences::default(); self.ours.len()];
        let of_piece = |piece: &mut Box<Piece>, index: u64| {
            let (length, mut found) = (capacity.min(count - index * capacity) as usize, none());
            self.fill(piece, seed, index, length);
            self.compare(piece, length, &mut found);
            found
        };
        let pieces = (0..count.div_ceil(capacity)).into_par_iter().map_init(|| Box::new(Piece::EMPTY), of_piece);
        pieces.reduce(none, |earlier, later| earlier.into_iter().zip(later).map(|(a, b)| a.then(b)).collect())
    }
}

/// Those that CORE-MATH has too.
fn compared(functions: &[&'static Function]) -> Vec<Signature> {
    let mut signatures = set::signatures(functions);
    signatures.retain(|it| it.ty == Scalar::F64 || it.function.arguments.len() == 2);
    signatures.retain(|it| it.function.name != "powr" && !it.function.takes_integer());
    signatures
}

pub fn run(project: &Project, functions: &[&'static Function], options: &Options) -> Result<()> {
    let signatures = compared(functions);
    ensure!(!signatures.is_empty(), "none of these functions is compared with CORE-MATH");
    let store = options.save.clone().map(Store::Save).or(options.load.clone().map(Store::Load)).unwrap_or(Store::Cache);
    // Saved code has all functions, so that a run can choose among them.
    let built = if matches!(store, Store::Cache) { &signatures } else { &compared(&set::rounded(&[])?) };
    let chosen = set::select(project, built)?;
    let compile =
        |isa: &Isa| store.get(&Recipe::slice_functions(project, &chosen, isa.variant(project)?, Tier::Rounded)?);
    if options.save.is_some() {
        let isas = if options.isa.is_empty() { &Isa::FUSED[..] } else { &options.isa };
        return isas.par_iter().try_for_each(|isa| compile(isa).map(drop));
    }

    let core_math = CoreMath::load(&options.peers)?;
    let isas = Vec::from_iter(Isa::chosen(project, &options.isa)?.into_iter().map(|it| it.0));
    let builds = isas.par_iter().map(|isa| Shared::open(&compile(isa)?)).collect::<Result<Vec<_>>>()?;
    let (names, mut failed) = (Vec::from_iter(isas.iter().map(Isa::to_string)).join(", "), Vec::new());
    for &signature in &signatures {
        let over_exponents =
            exponents::arguments(signature.function.name).with_context(|| format!("{signature} has no inputs"))?;
        // SAFETY: the processor has the instruction sets, and the libraries outlive the comparison.
        let (reference, ours) = unsafe {
            (core_math.find(signature), builds.iter().map(|it| ours::find(it, signature)).collect::<Result<_>>()?)
        };
        let reference =
            reference.with_context(|| format!("CORE-MATH lacks {signature}: run scripts/crates.sh again"))?;
        let start = Instant::now();
        let found = Comparison { signature, over_exponents, reference, ours }.run(options.count, options.seed);
        let counts = Vec::from_iter(isas.iter().zip(&found).map(|(isa, it)| format!("{} with {isa}", it.count)));
        println!("{signature}: results that differ: {} ({:.1?})", counts.join(", "), start.elapsed());
        for (isa, found) in isas.iter().zip(&found) {
            found.first.iter().for_each(|it| println!("  {isa}: {it}"));
        }
        failed.extend(found.iter().any(|it| it.count > 0).then(|| signature.to_string()));
    }
    ensure!(failed.is_empty(), "these differ from CORE-MATH: {}", failed.join(", "));
    println!("Equal to CORE-MATH with {names}: {} signatures, on {} inputs each.", signatures.len(), options.count);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A slice function that gives these results, and leaves the rest unwritten.
    macro_rules! giving {
        ($($result:expr),*) => {{
            unsafe extern "C" fn code(buffers: *const *mut u8, _: usize) {
                let results: &[f64] = &[$($result),*];
                // SAFETY: the third buffer is an aligned column.
                unsafe { (*buffers.add(2)).cast::<f64>().copy_from(results.as_ptr(), results.len()) }
            }
            // SAFETY: it has that signature, and keeps within a column.
            unsafe { SliceFunction::at(code as *const (), Scalar::F64) }
        }};
    }

    #[test]
    fn only_nans_may_have_other_bits() {
        let comparison = Comparison {
            signature: compared(&set::rounded(&["exp".into()]).unwrap())[0],
            over_exponents: exponents::arguments("exp").unwrap(),
            reference: giving!(1.0, 0.0, f64::NAN),
            ours: vec![
                giving!(1.0, 0.0, -f64::NAN),
                giving!(1f64.next_up(), 0.0, f64::NAN),
                giving!(1.0, -0.0, f64::INFINITY),
                giving!(1.0, 0.0),
            ],
        };
        // The last of these eight pieces has one input.
        let found = comparison.run(7 * 1024 + 1, 0);
        assert_eq!(
            Vec::from_iter(found.iter().map(|it| (it.count, it.first.len()))),
            [(0, 0), (8, 8), (14, 10), (7, 7)]
        );
        assert!(found[1].first[0].ends_with(") is 0x1.0000000000001p+0, and 0x1p+0 in CORE-MATH"));
    }

    #[test]
    fn each_compared_function_has_inputs() {
        let signatures = compared(&set::rounded(&[]).unwrap());
        assert_eq!(signatures.len(), 41);
        signatures.iter().for_each(|it| assert!(exponents::arguments(it.function.name).is_some(), "{it}"));
    }
}
