//! Runs the contestants in turns, and keeps the best time of each.

use std::time::Instant;

/// In seconds: long beside the clock's own cost, and short enough that many turns go undisturbed.
const TURN: f64 = 1e-4;

/// The seconds that one call of each contestant takes.
pub fn race(contestants: usize, turns: usize, mut call: impl FnMut(usize)) -> Vec<f64> {
    let mut best = vec![f64::INFINITY; contestants];
    for _ in 0..turns {
        for (contestant, best) in best.iter_mut().enumerate() {
            let (calls, start) = ((TURN / *best).ceil().max(1.0), Instant::now());
            (0..calls as usize).for_each(|_| call(contestant));
            *best = best.min(start.elapsed().as_secs_f64() / calls);
        }
    }
    best
}
