//! Draws the ordinary arguments that a builtin is timed on: those that take no cold path, and give no special result.

use super::Place;
use anyhow::{Result, anyhow};
use lanesmith::Project;
use lanesmith::ir::{FunctionId, Interpreter, Observer, Op, Step};
use lanesmith::spec::{InFlight, InstanceId, Tuned};
use lanesmith::types::{Language, Scalar};
use std::rc::Rc;

const DRAWN: usize = 4096;
/// A float's size is at first within so many binades of 1. Where too few of those are ordinary, it is within the next.
const BINADES: [f64; 3] = [3.0, 12.0, 100.0];
const ENOUGH: usize = 16;

/// Whether each case takes an exit.
struct Exits(Vec<bool>);

impl Observer for Exits {
    fn enter(&mut self, _: FunctionId, _: usize, in_primitive: bool) -> bool {
        !in_primitive
    }

    fn leave(&mut self) {}

    fn follows(&self, _: u32) -> bool {
        false
    }

    fn step(&mut self, step: Step, _: &[Rc<[u64]>], _: &[bool]) {
        if let Step::Op { op: Op::Exit, args: [condition], .. } = step {
            self.0.iter_mut().zip(condition.iter()).for_each(|(exits, &holds)| *exits |= holds != 0);
        }
    }
}

fn draw(ty: Scalar, binades: f64, rng: &mut fastrand::Rng) -> u64 {
    match ty {
        Scalar::Bool => rng.u64(..2),
        _ if ty.is_float() => {
            ty.encode((binades * (2.0 * rng.f64() - 1.0)).exp2() * if rng.bool() { 1.0 } else { -1.0 })
        }
        _ if rng.bool() => rng.u64(1..10),
        _ => rng.u64(..) & ty.mask(),
    }
}

/// The bits of each argument, for so many cases. If no case is ordinary, any will do.
pub fn ordinary(project: &mut Project, id: InstanceId, place: Place, cases: usize) -> Result<Vec<Vec<u64>>> {
    // The code of blocks has an exit for each cold path.
    place.set(
        project,
        id,
        &Tuned { in_flight: Some(InFlight { registers: 2, in_step: false }), ..Tuned::default() },
    )?;
    let library = project.library(&[id], project.variant(place.target)?, Some(Language::Rust), &[place.tier])?;
    let (instance, function) = (project.catalog.get(id).1, library.blocks[&(id, place.tier)].function);
    let (mut rng, mut found) = (fastrand::Rng::with_seed(1), None);
    for binades in BINADES {
        let column = |ty: Scalar| Vec::from_iter((0..DRAWN).map(|_| draw(ty, binades, &mut rng)));
        let columns = Vec::from_iter(instance.params.iter().map(|it| it.scalar).map(column));
        let args = Vec::from_iter(columns.iter().map(Vec::as_slice));
        let (mut exits, mut interpreter) = (Exits(vec![false; DRAWN]), Interpreter::new(&library.program));
        interpreter.observer = Some(&mut exits);
        let results = interpreter.run(function, &args, DRAWN);
        let results = results.map_err(|it| anyhow!("`{}` cannot be interpreted", it.0))?;
        let is_plain = |ty: Scalar, bits: u64| {
            let size = || ty.decode(bits).abs();
            !ty.is_float() || size() == 0.0 || size().is_finite() && size().log2() >= f64::from(ty.min_exponent())
        };
        let is_ordinary = |&case: &usize| {
            !exits.0[case]
                && instance.results.iter().zip(&results).all(|(ty, column)| is_plain(ty.scalar, column[case]))
        };
        let kept = Vec::from_iter((0..DRAWN).filter(is_ordinary));
        if kept.len() >= ENOUGH {
            found = Some((columns, kept));
            break;
        }
        found.get_or_insert((columns, (0..DRAWN).collect()));
    }
    let (columns, kept) = found.expect("one size was tried");
    place.set(project, id, &Tuned::default())?;
    Ok(columns.iter().map(|column| kept.iter().cycle().take(cases).map(|&case| column[case]).collect()).collect())
}
