//! Chooses the stages that together take all cases within a bound.

use super::stage::Taken;

/// What is known of one stage.
pub struct Row {
    pub price: f64,
    pub is_total: bool,
    /// Its numbers neither overflow nor underflow.
    pub is_unbounded: bool,
    /// For each case.
    pub taken: Vec<Option<Taken>>,
}

impl Row {
    fn is_sound(&self, bound: f64, cases: &[usize]) -> bool {
        cases.iter().all(|&case| self.taken[case].is_none_or(|it| it.ulps <= bound))
    }

    fn settles(&self, case: usize) -> bool {
        self.taken[case].is_some_and(|it| it.settles)
    }
}

/// Whether each of these stages is within the bound in the cases that reach it.
fn are_sound(rows: &[Row], chosen: &[usize], bound: f64) -> bool {
    let mut open = Vec::from_iter(0..rows[0].taken.len());
    chosen.iter().all(|&it| {
        let is_sound = rows[it].is_sound(bound, &open);
        open.retain(|&case| !rows[it].settles(case));
        is_sound
    })
}

/// The positions of the stages in their order, or else the cases at which the best last stage fails. Each stage is the one
/// with the least price for the weight of the open cases that it settles. Few cases reach a late stage, and those say
/// little, so a stage that is right wherever its tests pass is preferred.
pub fn plan(rows: &[Row], weights: &[f64], bound: f64) -> Result<Vec<usize>, Vec<usize>> {
    let (mut chosen, mut open) = (Vec::<usize>::new(), Vec::from_iter(0..weights.len()));
    let is_preferred = Vec::from_iter(rows.iter().map(|it| it.is_total || it.is_sound(bound, &open)));
    let cheapest_last = loop {
        let score = |(at, row): (usize, &Row)| {
            let settled: f64 = open.iter().filter(|&&it| row.settles(it)).map(|&it| weights[it]).sum();
            let is_of_use = (settled > 0.0 || row.is_total) && row.is_sound(bound, &open);
            is_of_use.then(|| (at, row.price / settled.max(1.0)))
        };
        let scores = rows.iter().enumerate().filter_map(score);
        let Some((best, _)) = scores.min_by(|a, b| is_preferred[b.0].cmp(&is_preferred[a.0]).then(a.1.total_cmp(&b.1)))
        else {
            let failures = |row: &Row| Vec::from_iter(open.iter().copied().filter(|&it| !row.is_sound(bound, &[it])));
            return Err(rows.iter().filter(|it| it.is_total).map(failures).min_by_key(Vec::len).unwrap_or(open));
        };
        if rows[best].is_total {
            break best;
        }
        open.retain(|&it| !rows[best].settles(it));
        chosen.push(best);
    };
    // The stages after the first are cold, so the fewest and the safest are the best.
    let is_safer = |it: &Row| !chosen.is_empty() && it.is_total && it.is_unbounded && it.is_sound(bound, &open);
    chosen.push(rows.iter().position(is_safer).unwrap_or(cheapest_last));
    for at in (1..chosen.len() - 1).rev() {
        let others = [&chosen[..at], &chosen[at + 1..]].concat();
        if are_sound(rows, &others, bound) {
            chosen = others;
        }
    }
    Ok(chosen)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A case is passed on (`-`), right (`r`), wrong (`w`), or right without its neighbours (`n`).
    fn row(price: f64, cases: &str) -> Row {
        let taken = |it| (it != '-').then_some(Taken { ulps: if it == 'w' { 9.0 } else { 0.5 }, settles: it != 'n' });
        Row { price, is_total: !cases.contains('-'), is_unbounded: false, taken: cases.chars().map(taken).collect() }
    }

    #[test]
    fn the_cheap_stage_comes_first_and_no_case_meets_a_wrong_one() {
        let rows = [row(1.0, "rw--"), row(2.0, "rrn-"), row(50.0, "--r-"), row(1.0, "wwwr"), row(500.0, "rrrr")];
        assert_eq!(plan(&rows, &[1.0; 4], 1.0), Ok(vec![1, 2, 3]));
        assert_eq!(plan(&rows[..2], &[1.0; 4], 1.0), Err(vec![2, 3]));
        assert_eq!(plan(&rows, &[1.0; 4], 10.0), Ok(vec![3]));
    }
}
