//! Records a run of the interpreter, and then goes back over it to find on which steps each case's results depend.
//!
//! Both arms of most `if`s are computed for each case, so that an arm has run says nothing. It is reached only where its
//! value is selected and then used.

use super::{Decision, Observation, Observations};
use crate::inputs::coverage::{Ownership, Reached};
use lanesmith::ir::{Body, Core, Function, FunctionId, Observer, Op, Program, Role, Site, SiteKind, Step};
use lanesmith::types::Scalar;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// A call into other code is followed if that has no more operations, as `min` and `clamp` do not.
const SMALL: usize = 48;
/// It is also followed if the caller has no more operations of its own.
const THIN: usize = 8;
const MOST_TURNS: u32 = 64;
/// Past this length, no loop is followed beyond its first turn.
const MOST_STEPS: usize = 20_000;
/// The decisions in a loop are read in so many turns.
const OBSERVED_TURNS: u64 = 2;

type Column = Rc<[u64]>;
/// For each case.
type Mask = Rc<[bool]>;

enum Kind {
    Core(Core, Scalar),
    /// Each result depends on each argument.
    Pure,
    /// It matters wherever it runs.
    Effect,
    Choice(Box<Site>, FunctionId, bool),
}

struct Node {
    kind: Kind,
    /// The calls that lead to it, and its place in the last.
    path: u64,
    args: Vec<Column>,
    results: Vec<Column>,
    /// The cases that run it, unless all do.
    active: Option<Mask>,
}

pub struct Tape<'p> {
    program: &'p Program,
    ownership: Ownership,
    cases: usize,
    /// Each call in progress: its function, its path, and whether its code is the subject's own.
    stack: Vec<(FunctionId, u64, bool)>,
    nodes: Vec<Node>,
}

fn extended(path: u64, place: usize) -> u64 {
    (path ^ place as u64).wrapping_mul(crate::judge::checksum::GOLDEN_RATIO).rotate_left(29)
}

impl<'p> Tape<'p> {
    pub fn new(program: &'p Program, root: FunctionId, ownership: Ownership, cases: usize) -> Self {
        Self { program, ownership, cases, stack: vec![(root, 1, true)], nodes: Vec::new() }
    }

    fn frame(&self) -> (FunctionId, u64, bool) {
        self.stack[self.stack.len() - 1]
    }

    /// The cases of a mask in which some lane of a column is this truth.
    fn and(&self, mask: &Mask, column: &[u64], truth: bool) -> Mask {
        let lanes = column.chunks(column.len() / self.cases);
        mask.iter().zip(lanes).map(|(&holds, lanes)| holds && lanes.iter().any(|&it| (it != 0) == truth)).collect()
    }

    /// Marks what the `judged` cases reach, and gives the observations.
    pub fn finish(self, judged: &[bool], reached: &mut Reached) -> Vec<Observations> {
        let (judged, never): (Mask, Mask) = (judged.into(), vec![false; self.cases].into());
        let (mut used, mut observations) = (FxHashMap::<*const u64, Mask>::default(), Vec::new());
        let either =
            |a: Mask, b: &Mask| if Rc::ptr_eq(&a, b) { a } else { a.iter().zip(&**b).map(|(a, b)| a | b).collect() };
        for node in self.nodes.iter().rev() {
            let is_effect = matches!(node.kind, Kind::Effect) || node.results.is_empty();
            let of_results =
                node.results.iter().filter_map(|it| used.get(&it.as_ptr()).cloned()).reduce(|a, b| either(a, &b));
            let mask = match (if is_effect { Some(judged.clone()) } else { of_results }, &node.active) {
                (None, _) => never.clone(),
                (Some(mask), None) => mask,
                (Some(mask), Some(active)) => mask.iter().zip(&**active).map(|(a, b)| a & b).collect(),
            };
            let args = &node.args;
            for (at, arg) in args.iter().enumerate().filter(|_| !Rc::ptr_eq(&mask, &never)) {
                let own = match node.kind {
                    Kind::Core(Core::Select, _) if at > 0 => self.and(&mask, &args[0], at == 1),
                    // An operand is not needed where the other decides. Where both do, the first counts.
                    Kind::Core(op @ (Core::And | Core::Or), Scalar::Bool) => {
                        let alone = self.and(&mask, &args[1 - at], op == Core::And);
                        if at == 0 { either(alone, &self.and(&mask, arg, op == Core::Or)) } else { alone }
                    }
                    _ => mask.clone(),
                };
                let all = used.remove(&arg.as_ptr()).into_iter().fold(own, |a, b| either(a, &b));
                used.insert(arg.as_ptr(), all);
            }
            if let Kind::Choice(site, owner, true) = &node.kind {
                reached.mark(site, *owner, &args[0], &mask);
            }
            observations.extend(self.observations(node, &mask));
        }
        self.numbered(observations)
    }

    /// Those of the first lane.
    fn observations(&self, node: &Node, mask: &[bool]) -> Option<Observations> {
        let lanes = node.args.first()?.len() / self.cases;
        let all = |read: &dyn Fn(usize) -> Option<Observation>| {
            let runs = |case: usize| node.active.as_ref().is_none_or(|active| active[case]);
            let one =
                |case| read(case * lanes).filter(|_| runs(case)).map(|it| Observation { counts: mask[case], ..it });
            (0..self.cases).map(one).collect()
        };
        let (decision, by_case) = match (&node.kind, &node.args[..]) {
            (Kind::Core(op, ty), [a, b]) if op.compares() && ty.is_float() => {
                let compared = |a: f64, b: f64| Observation::comparison(a.partial_cmp(&b), || (a - b).abs());
                (Decision::Comparison, all(&|at| compared(ty.decode(a[at]), ty.decode(b[at]))))
            }
            (Kind::Core(op, ty), [a, b]) if op.compares() => {
                let compared =
                    |a: i128, b: i128| Observation::comparison(Some(a.cmp(&b)), || a.abs_diff(b) as u64 as f64);
                (Decision::Comparison, all(&|at| compared(ty.integer(a[at]), ty.integer(b[at]))))
            }
            (Kind::Choice(site, ..), [index]) if let SiteKind::Table(entries) = site.kind => {
                (Decision::Table(entries), all(&|at| Observation::step((index[at] % entries as u64) as f64)))
            }
            _ => return None,
        };
        Some(Observations { id: node.path, decision, by_case })
    }

    /// In the order of the run, with an id of its own for each turn of a loop.
    fn numbered(&self, backwards: Vec<Observations>) -> Vec<Observations> {
        let mut turns = FxHashMap::default();
        let number = |it: Observations| {
            let turn = *turns.entry(it.id).and_modify(|turn| *turn += 1).or_insert(0);
            (turn < OBSERVED_TURNS).then(|| Observations { id: it.id.wrapping_add(turn), ..it })
        };
        backwards.into_iter().rev().filter_map(number).collect()
    }
}

impl Observer for Tape<'_> {
    fn enter(&mut self, id: FunctionId, place: usize, in_primitive: bool) -> bool {
        let ((caller, path, is_own), callee): (_, &Function) = (self.frame(), &self.program[id]);
        let is_own = is_own && self.ownership.passes_to(callee, in_primitive, self.stack.len() == 1);
        // A row may expand a comparison, which then has no entry of its own.
        let is_plain = !in_primitive || callee.role == Role::Operation && callee.origin.is_none();
        let follows = is_own
            || is_plain && (callee.role == Role::Helper || callee.size <= SMALL)
            || self.program[caller].size.saturating_sub(callee.size) <= THIN;
        self.stack.extend(follows.then_some((id, extended(path, place), is_own)));
        follows
    }

    fn leave(&mut self) {
        self.stack.pop();
    }

    fn follows(&self, turn: u32) -> bool {
        turn == 0 || turn < MOST_TURNS && self.nodes.len() < MOST_STEPS
    }

    fn step(&mut self, step: Step, results: &[Column], active: &[bool]) {
        let (function, path, is_own) = self.frame();
        let (kind, place, args) = match step {
            Step::Op { op: Op::Call(id), place, args } => match &self.program[id] {
                Function { body: Body::Core(op), params, .. } => {
                    (Kind::Core(*op, params[params.len() - 1].1.scalar), place, args)
                }
                callee if callee.traits.effect >= lanesmith::spec::Effect::Ordered => (Kind::Effect, place, args),
                _ => (Kind::Pure, place, args),
            },
            Step::Op { args, .. } | Step::Turns(args) => (Kind::Pure, 0, args),
            Step::Merge(args) => (Kind::Core(Core::Select, Scalar::Bool), 0, &args[..]),
            Step::Return => (Kind::Effect, 0, results),
            Step::Choice { site, chooser } => {
                let is_own = is_own && self.ownership.has(site, self.stack.len() == 1);
                // The columns of one table share their index, and so its decision.
                (Kind::Choice(site.clone().into(), function, is_own), !site.chooser.0, std::slice::from_ref(chooser))
            }
        };
        let lanes = active.len() / self.cases;
        let active = active.contains(&false).then(|| active.chunks(lanes).map(|it| it.contains(&true)).collect());
        self.nodes.push(Node { kind, path: extended(path, place), args: args.into(), results: results.into(), active });
    }
}
