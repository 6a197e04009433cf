//! Adds the inputs that a subject's own reference and code point to, and measures what of the code all inputs reach.

use super::ordinal;
use super::{Drawn, is_exhaustive};
use crate::inputs::search::code::Code;
use crate::inputs::search::formula::Formula;
use crate::inputs::search::{Case, Search};
use crate::sweep::Piece;
use crate::sweep::progress;
use anyhow::Result;
use fastrand::Rng;
use lanesmith::types::Scalar;

const SEEDS: usize = 768;
/// The other cases are traced so many at a time, until they have reached everything.
const CHUNK: usize = 1024;

pub fn add(piece: &Piece, types: &[Scalar], mut rng: Rng, drawn: &mut Drawn) -> Result<()> {
    let (subject, mut pool) = (piece.subject, Vec::new());
    for case in &drawn.cases {
        pool.extend(subject.is_in_domain(case)?.then(|| case.clone()));
    }
    rng.shuffle(&mut pool);
    let (seeds, others) = pool.split_at(pool.len().min(SEEDS * 4 / types.len().max(4)).max(pool.len().min(64)));
    let (mut search, searches) = (Search::new(types, rng), !is_exhaustive(subject));

    if let Some(mut reference) = Formula::reference(subject).filter(|_| searches) {
        progress::stage("the search in its reference", 0);
        search.start(&mut reference, seeds)?;
        search.run(&mut reference)?;
    }
    progress::stage("the search in its code", 0);
    let mut explore = |code: &mut Code| {
        search.start(code, seeds)?;
        for chunk in others.chunks(CHUNK) {
            if code.reached.is_complete() {
                break;
            }
            search.show(code, chunk)?;
        }
        if searches {
            let constants = from_constants(code, types);
            search.try_out(code, &constants)?;
            search.run(code)?;
        }
        anyhow::Ok(())
    };
    let mut has_traced_accurate = false;
    drawn.coverage = piece.for_each_code(|_, code| {
        // An accurate stage is so long that it would use up the search's steps before the rest has had any.
        let Some(mut hot) = code.without_accurate_stages().filter(|_| searches) else { return explore(code) };
        explore(&mut hot)?;
        // Its branches are the same on every target.
        if std::mem::replace(&mut has_traced_accurate, true) {
            code.reached = hot.reached;
            return Ok(());
        }
        explore(code)
    })?;
    drawn.cases.append(&mut search.found);
    Ok(())
}

/// A table of special cases, for one, is reached by its own entries and by nothing else.
fn from_constants(code: &Code, types: &[Scalar]) -> Vec<Case> {
    let (&[ty], false) = (types, code.reached.is_complete()) else { return Vec::new() };
    code.constants(ty).into_iter().flat_map(|bits| [-1, 0, 1].map(|step| vec![ordinal::step(ty, bits, step)])).collect()
}
