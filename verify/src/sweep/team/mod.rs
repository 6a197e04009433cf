//! Judges builtins whose result depends on where a work-item is, or on the others that call with it.

mod draw;
mod geometry;

pub(crate) use geometry::Launcher;
pub use geometry::{Geometry, Group};

use crate::backend::{Program, caller::ROUNDS, interpret::Cases};
use crate::inputs::search::code::Code;
use crate::inputs::{ENOUGH, Effort};
use crate::judge::Expected;
use crate::judge::FloatMode;
use crate::judge::batch::{Batch, Expectation, Unflagged};
use crate::judge::flushing::{flushed, flushes};
use crate::report::{Failure, Outcome};
use crate::subject::{Column, Context, MEMORY_ELEMENTS, Subject, case_of, elements, value_of};
use crate::sweep::Piece;
use crate::sweep::progress;
use anyhow::Result;
use fastrand::Rng;
use lanesmith::spec::Team;
use lanesmith::types::{Scalar, Type};
use lanesmith_oracle::{Value, number};
use std::collections::HashMap;
use std::collections::hash_map::Entry;

/// A quick sweep evaluates the reference for about so many members of teams in a launch, times the size of a team.
const QUICK_WORK: usize = 8192;
/// How often the other arguments are drawn again to get inside the domain.
const TRIES: usize = 24;

/// How often the launches are made at most, until enough work-items have been judged.
const MOST_DRAWS: usize = 16;

/// One launch, with its inputs and what should come of them.
struct Trial<'s> {
    geometry: Geometry,
    homes: Vec<Option<usize>>,
    batch: Batch<'s>,
    judged: usize,
}

/// Work-items in a row that call together.
struct Members<'a> {
    geometry: &'a Geometry,
    group: &'a Group,
    /// The case of the first, and its place in the group.
    case: usize,
    item: usize,
    /// The size of a full team.
    size: usize,
    active: Vec<bool>,
}

pub(crate) fn run(piece: &Piece, team: Team) -> Result<Vec<Outcome>> {
    let (subject, mut by_shape) = (piece.subject, HashMap::new());
    let (mut outcomes, mut unflagged) = (piece.empty_outcomes(), Unflagged::default());
    for (program @ Program { backend, .. }, outcome) in piece.programs.iter().zip(&mut outcomes) {
        for (nth, call) in program.calls_of(subject.id).enumerate() {
            let launcher = Launcher::of(backend, piece.options);
            progress::stage(backend, 0);
            let trials = match by_shape.entry((launcher, backend.float_mode)) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(trials(piece, team, launcher, backend.float_mode)?),
            };
            (outcome.calls, outcome.cases) = (outcome.calls + 1, trials.iter().map(|trial| trial.judged).sum());
            for (run, trial @ Trial { geometry, batch, .. }) in (nth * trials.len()..).zip(&*trials) {
                let mut found = Outcome::default();
                match outcome.unless_crashed(program.run_teams(call, geometry, trial.cases()))? {
                    None => break,
                    Some(Ok(outputs)) => {
                        batch.judge(call, &outputs, backend, &mut found)?;
                        // The flags may choose another size of wave.
                        if piece.options.compares_flags() && !geometry::has_either_wave(backend.variant) {
                            found.merge(unflagged.hold(batch, backend, run, &outputs).as_of(call));
                        }
                    }
                    Some(Err(text)) => (found.wrong, found.failure) = (1, Some(Failure::of(text))),
                }
                found.failure.iter_mut().for_each(|failure| failure.text += &format!(", among {geometry}"));
                outcome.merge(found);
            }
        }
    }
    if piece.number == 0 {
        let coverage = piece.for_each_code(|backend, code| {
            let trials = by_shape.get(&(Launcher::of(backend, piece.options), backend.float_mode));
            trials.into_iter().flatten().try_for_each(|trial| trial.trace(code))
        });
        outcomes.iter_mut().zip(coverage?).for_each(|(outcome, coverage)| outcome.coverage = coverage);
    }
    Ok(outcomes)
}

fn trials<'s>(piece: &Piece<'s, '_>, team: Team, launcher: Launcher, float_mode: FloatMode) -> Result<Vec<Trial<'s>>> {
    let (subject, is_quick) = (piece.subject, piece.options.effort == Effort::Quick);
    let mut rng = crate::inputs::generator(subject, piece.number, piece.options.seed);
    let mut trials = Vec::new();
    for _ in 0..MOST_DRAWS {
        for geometry in Geometry::all(team, launcher) {
            trials.push(Trial::new(subject, team, geometry, float_mode, is_quick, &mut rng)?);
        }
        if trials.iter().map(|trial| trial.judged).sum::<usize>() >= ENOUGH {
            break;
        }
    }
    Ok(trials)
}

/// What the first of two work-items should get, if they are a whole launch and both have these arguments.
pub fn expected_of_a_pair(subject: &Subject, case: &[Column]) -> lanesmith::Result<Vec<Expected>> {
    let geometry = Geometry { is_stated: true, ..Geometry::plain(1, [2, 1, 1], [2, 1, 1], 32) };
    let group = &geometry.groups()[0];
    let members = Members { geometry: &geometry, group, case: 0, item: 0, size: 32, active: vec![true; 2] };
    let inputs: Vec<_> = case.iter().map(|column| column.repeat(2)).collect();
    subject.expected_of(&inputs, 0, &subject.outputs(), &members.context(subject, &inputs, 0))
}

impl<'s> Trial<'s> {
    fn new(
        subject: &'s Subject,
        team: Team,
        geometry: Geometry,
        float_mode: FloatMode,
        is_quick: bool,
        rng: &mut Rng,
    ) -> Result<Self> {
        let (cases, groups) = (ROUNDS * geometry.items(), geometry.groups());
        let mut inputs: Vec<Column> = subject.inputs().iter().map(|&ty| vec![0; cases * elements(ty)]).collect();
        let (mut homes, mut teams) = (vec![None; cases], Vec::new());
        for (round, group) in (0..ROUNDS).flat_map(|round| groups.iter().map(move |group| (round, group))) {
            let size = match team {
                Team::WorkItem => 1,
                Team::Active | Team::SubGroup => geometry.wave,
                Team::WorkGroup => group.items(),
            };
            for item in (0..group.items()).step_by(size) {
                let count = size.min(group.items() - item);
                let active = if team == Team::Active { draw::callers(count, rng) } else { vec![true; count] };
                let case = round * geometry.items() + group.first + item;
                let members = Members { geometry: &geometry, group, case, item, size, active };
                members.draw(subject, &mut inputs, float_mode, rng)?;
                let mut chosen = Vec::new();
                for (nth, me) in members.callers().enumerate() {
                    homes[members.case + me] = Some(members.case);
                    if !is_quick || nth == 0 || rng.usize(..cases * size) < QUICK_WORK {
                        chosen.push(me);
                    }
                }
                teams.push((members, chosen));
            }
        }
        let (expected, judged) = expect(subject, &teams, &inputs, cases)?;
        // Only the members' own values may be flushed, and all alike. Memory keeps its bits.
        let mut ways = Vec::new();
        if let Some(&Type { scalar, pointer: None, .. }) = subject.inputs().first()
            && float_mode != FloatMode::Strict
            && flushes(scalar)
        {
            ways.push(expected.clone());
            for way in [1, 2] {
                let mut changed = inputs.clone();
                changed[0].iter_mut().for_each(|bits| *bits = flushed(scalar, *bits)[way]);
                if changed != inputs {
                    ways.push(expect(subject, &teams, &changed, cases)?.0);
                }
            }
        }
        Ok(Self { geometry, homes, batch: Batch::new(subject, expected, inputs).flushing_as(&ways), judged })
    }

    fn cases(&self) -> Cases<'_> {
        Cases { inputs: &self.batch.inputs, first: 0, homes: &self.homes }
    }

    /// Notes what its work-items reach. In a group that has one who is judged, all count: that one may use their values.
    fn trace(&self, code: &mut Code) -> Result<()> {
        for (group, cases) in self.cases().by_group(&self.geometry.groups()) {
            let is_judged = || (cases.first..).take(group.items()).any(|case| self.batch.is_judged(case));
            if !code.reached.is_complete() && is_judged() {
                code.trace(Some((&self.geometry, group)), cases, &vec![true; group.items()])?;
            }
        }
        Ok(())
    }
}

/// What the chosen members of each team should get, and how many of them have a specified result.
fn expect(
    subject: &Subject,
    teams: &[(Members, Vec<usize>)],
    inputs: &[Column],
    cases: usize,
) -> Result<(Expectation, usize)> {
    let (outputs, mut judged) = (subject.outputs(), 0);
    let mut expected: Vec<_> = outputs.iter().map(|&ty| vec![Expected::ANY; cases * elements(ty)]).collect();
    for (members, chosen) in teams {
        for &me in chosen {
            let all =
                subject.expected_of(inputs, members.case + me, &outputs, &members.context(subject, inputs, me))?;
            judged += usize::from(all.iter().any(|it| it.bits.is_some()));
            let mut all = all.into_iter();
            for (column, &ty) in expected.iter_mut().zip(&outputs) {
                let case = members.case + if ty.pointer.is_some() { 0 } else { me };
                let places = &mut column[case * elements(ty)..][..elements(ty)];
                places.iter_mut().zip(&mut all).for_each(|(place, it)| *place = it);
            }
        }
    }
    Ok((expected, judged))
}

impl Members<'_> {
    fn callers(&self) -> impl Iterator<Item = usize> {
        (0..self.active.len()).filter(|&me| self.active[me])
    }

    /// The first argument differs from member to member. The first caller chooses the uniform ones, and the memory.
    fn draw(&self, subject: &Subject, inputs: &mut [Column], float_mode: FloatMode, rng: &mut Rng) -> Result<()> {
        let (count, types) = (self.active.len(), subject.inputs());
        let is_shared = |at: usize| subject.entry.contract.uniform.contains(&at) || types[at].pointer.is_some();
        let set = |inputs: &mut [Column], at: usize, me: usize, value: &mut dyn FnMut() -> u64| {
            let (length, who) = (elements(types[at]), if is_shared(at) { 0..count } else { me..me + 1 });
            let argument: Vec<_> = (0..length).map(|_| value()).collect();
            who.for_each(|me| inputs[at][(self.case + me) * length..][..length].copy_from_slice(&argument));
        };
        let mut others = Vec::new();
        for (at, &ty) in types.iter().enumerate() {
            if ty.pointer.is_some() {
                set(inputs, at, 0, &mut || rng.u64(..) & ty.scalar.mask());
            } else if at == 0 && !is_shared(at) {
                let lanes: Vec<_> = (0..ty.lanes).map(|_| draw::values(ty.scalar, count, float_mode, rng)).collect();
                let values = (0..count).flat_map(|me| lanes.iter().map(move |lane| lane[me]));
                inputs[0][self.case * lanes.len()..].iter_mut().zip(values).for_each(|(place, bits)| *place = bits);
            } else {
                others.push(at);
            }
        }
        for me in self.callers() {
            for tries in 0..if others.is_empty() { 0 } else { TRIES + 1 } {
                // Outside the domain a size could reach past the memory, so the last resort is zeros.
                for &at in &others {
                    let alias = subject.instance.declarators[at].alias;
                    set(inputs, at, me, &mut || {
                        if tries == TRIES { 0 } else { draw::control(types[at].scalar, alias, rng) }
                    });
                }
                if subject.is_specified(inputs, self.case + me, &self.place(me))? {
                    break;
                }
            }
            others.retain(|&at| !is_shared(at));
        }
        Ok(())
    }

    /// What a formula knows of a member's place.
    fn place(&self, me: usize) -> Context {
        let whole = |value: usize| Value::Bits(Scalar::U64, value as u64);
        let three = |values: [u32; 3]| Value::Parts(values.map(|value| whole(value as usize)).into());
        let Self { geometry, group, .. } = self;
        let mut active = rug::Integer::new();
        for me in self.callers() {
            active.set_bit(me as u32, true);
        }
        vec![
            ("me", whole(me)),
            ("count", whole(self.active.len())),
            ("active", Value::Number(number::from_integer(active))),
            ("wave", whole(geometry.wave)),
            ("rank", whole(self.item / self.size)),
            ("teams", whole(group.items().div_ceil(self.size))),
            ("memory", whole(MEMORY_ELEMENTS)),
            ("dimensions", whole(geometry.dimensions as usize)),
            ("offset", Value::Parts(geometry.offset.map(|offset| Value::Bits(Scalar::U64, offset)).into())),
            ("global_size", three(geometry.global)),
            ("enqueued_size", three(geometry.enqueued)),
            ("local_size", three(group.size)),
            ("group_id", three(group.id)),
            ("local_id", three(group.local_id(self.item + me))),
        ]
    }

    /// The same, and `all`.
    fn context(&self, subject: &Subject, inputs: &[Column], me: usize) -> Context {
        let mut context = self.place(me);
        if let Some(&ty @ Type { pointer: None, .. }) = subject.inputs().first() {
            let member = |other| match self.active.get(other) {
                Some(true) => value_of(case_of(&inputs[0], ty, self.case + other), ty),
                _ => Value::Unspecified,
            };
            context.push(("all", Value::Parts((0..self.size).map(member).collect())));
        }
        context
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Options;
    use crate::backend::{Backend, Engine};
    use lanesmith::Project;
    use lanesmith::types::Tier;

    #[test]
    fn a_team_that_flushes_meets_subnormals_and_may_only_flush_them() {
        let project = Project::load(None, &[]).unwrap();
        let subject = Subject::new(&project, project.catalog.select(&["sub_group_reduce_add(f32)".into()]).unwrap()[0]);
        let backend = Backend::new(project.variant("nvptx").unwrap(), Engine::Interpreter(None), Tier::Precise);
        let program = Program::new(&project, backend, &[subject], &Options::default()).unwrap();
        let wrong = |float_mode, sum: &dyn Fn(f32, f32) -> f32| {
            let pairs = Geometry::plain(1, [4096, 1, 1], [2, 1, 1], 32);
            let Trial { batch, .. } =
                Trial::new(&subject, Team::SubGroup, pairs, float_mode, false, &mut Rng::with_seed(1)).unwrap();
            let float = |bits: u64| f32::from_bits(bits as u32);
            let sums =
                batch.inputs[0].chunks(2).flat_map(|it| [u64::from(sum(float(it[0]), float(it[1])).to_bits()); 2]);
            let (call, mut outcome) = (program.calls_of(subject.id).next().unwrap(), Outcome::default());
            batch.judge(call, &[sums.collect()], &Backend { float_mode, ..backend }, &mut outcome).unwrap();
            outcome.wrong
        };
        let with = |size: f32| {
            let flush = move |x: f32| if x.is_subnormal() { size.copysign(x) } else { x };
            move |a, b| flush(flush(a) + flush(b))
        };
        assert_eq!(wrong(FloatMode::Flushing, &|a, b| a + b), 0);
        assert_eq!(wrong(FloatMode::Flushing, &with(0.0)), 0);
        assert!(wrong(FloatMode::Strict, &with(0.0)) > 0);
        assert!(wrong(FloatMode::Flushing, &with(f32::MIN_POSITIVE)) > 0);
    }
}
