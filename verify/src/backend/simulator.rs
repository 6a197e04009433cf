//! Stands in for a GPU under the interpreter: one group in step, and instructions that are as wrong as they may be.

use super::hsa;
use crate::judge::Expected;
use crate::subject::{Column, Subject};
use crate::sweep::team::{Geometry, Group};
use lanesmith::Library;
use lanesmith::float::pow2;
use lanesmith::ir::{Function, Machine};
use lanesmith::target::Variant;
use lanesmith::types::{Scalar, Tier};
use std::collections::BTreeSet;
use std::rc::Rc;

/// What comes from a lane that does not call, or from memory that was never written.
const GARBAGE: u64 = 0x5a5a_5a5a_5a5a_5a5a;
/// The lanes between which DPP moves a word.
const ROW: usize = 16;
const SCRATCH_WORDS: usize = 32;

/// The capabilities that change what it does.
pub const CAPABILITIES: [&str; 2] = ["ordering_barriers", "half_wave_permutes"];

/// A launch, and one of its groups.
pub type Place<'a> = (&'a Geometry, &'a Group);

pub struct Simulator<'a> {
    pub library: &'a Library<'a>,
    place: Option<Place<'a>>,
    scratch: [u64; SCRATCH_WORDS],
    /// Each access since the group last synchronised: the slot, the work-item, and whether it wrote.
    accesses: Vec<(usize, usize, bool)>,
    stage: Stage,
    /// Approximate instructions err.
    pub perturbs: bool,
    /// The first rule that the code broke.
    pub fault: Option<String>,
    /// The cases that have called an accurate stage which the library leaves out.
    pub cold: BTreeSet<usize>,
}

/// How far the group is through release, barrier, acquire.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Running,
    Released,
    Arrived,
}

/// Whether no hardware will tell how its approximate instructions err.
pub fn perturbs(variant: Variant) -> bool {
    variant.target.file.runs_on.is_none()
}

impl<'a> Simulator<'a> {
    pub fn new(library: &'a Library<'a>, place: Option<Place<'a>>) -> Self {
        Self {
            library,
            place,
            scratch: [GARBAGE; SCRATCH_WORDS],
            accesses: Vec::new(),
            stage: Stage::Running,
            perturbs: perturbs(library.variant),
            fault: None,
            cold: BTreeSet::new(),
        }
    }

    fn require(&mut self, holds: bool, otherwise: &str) {
        if !holds {
            self.fault.get_or_insert_with(|| otherwise.into());
        }
    }

    fn access(&mut self, slot: u64, item: usize, word: Option<u64>) -> u64 {
        self.require(slot < SCRATCH_WORDS as u64, "it goes past the end of the scratch memory");
        let slot = slot as usize % SCRATCH_WORDS;
        // Reads cannot clash with each other, and the writes come first in the list.
        let others = self.accesses.iter().take_while(|it| word.is_some() || it.2);
        let clashes = others.into_iter().any(|it| it.0 == slot && it.1 != item);
        self.require(!clashes, "two work-items use a scratch word with no barrier and fences between them");
        self.accesses.insert(if word.is_some() { 0 } else { self.accesses.len() }, (slot, item, word.is_some()));
        (self.stage, self.scratch[slot]) = (Stage::Running, word.unwrap_or(self.scratch[slot]));
        self.scratch[slot]
    }

    fn fence(&mut self, order: &str) {
        if self.stage == Stage::Arrived && order != "release" {
            self.accesses.clear();
        }
        if order != "acquire" {
            self.stage = Stage::Released;
        }
    }

    fn barrier(&mut self, active: &[bool]) {
        self.require(!active.contains(&false), "only some work-items of a group reach its barrier");
        if self.library.variant.has("ordering_barriers") {
            self.accesses.clear();
        } else if self.stage == Stage::Released {
            self.stage = Stage::Arrived;
        }
    }
}

impl Machine for Simulator<'_> {
    fn perform(&mut self, function: &Function, args: &[Rc<[u64]>], active: &[bool]) -> Option<Vec<Rc<[u64]>>> {
        if function.stage.is_some() {
            self.cold.extend((0..active.len()).filter(|&case| active[case]));
            return Some(function.results.iter().map(|_| vec![0; active.len()].into()).collect());
        }
        let (entry, instance) = self.library.project.catalog.get(function.origin?);
        let word = |name| instance.bindings.get(name).map(|word| word.to_string()).unwrap_or_default();
        let (name, items) = (entry.key.text.as_str(), || (0..active.len()).filter(|&item| active[item]));
        if name == "fence" {
            if word("SCOPE") != "sub_group" && !active.contains(&false) {
                self.fence(&word("ORDER"));
            }
            return Some(Vec::new());
        }
        let (geometry, group) = self.place?;
        let wave = geometry.wave;
        let axis = ["x", "y", "z"].iter().position(|&axis| axis == word("AXIS")).unwrap_or(0);
        let lanes = |item: usize, holds: &dyn Fn(usize) -> bool| {
            let own = item - item % wave..active.len().min(item - item % wave + wave);
            own.filter(|&other| active[other] && holds(other)).fold(0u64, |set, other| set | 1 << (other % wave))
        };
        // An instruction that is not told the members takes those that are there.
        let is_told = function.forms.iter().all(|form| form.spelling.contains("members"));
        if is_told && function.params.first().is_some_and(|(name, _)| name == "members") {
            let agree = items().all(|item| args[0][item] == lanes(item, &|_| true));
            self.require(agree, &format!("`{name}` is told of other members than those that call it"));
        }
        let read = |words: &[u64], item: usize, source: u64, reach: usize| {
            let source = item - item % reach + source as usize % reach;
            if active.get(source) == Some(&true) { words[source] } else { GARBAGE >> 32 }
        };
        let each = |value: &mut dyn FnMut(usize) -> u64| Some(vec![(0..active.len()).map(value).collect()]);
        match name {
            "local_id" => each(&mut |item| group.local_id(item)[axis].into()),
            "group_id" => each(&mut |_| group.id[axis].into()),
            "group_size" => each(&mut |_| geometry.enqueued[axis].into()),
            "full_groups" => each(&mut |_| geometry.full_groups()[axis].into()),
            "partial_group" => each(&mut |_| (geometry.global[axis] % geometry.enqueued[axis]).into()),
            "global_offset" => each(&mut |_| geometry.offset[axis]),
            "stated_dimensions" => each(&mut |_| geometry.stated_dimensions().into()),
            "lane_id" => each(&mut |item| (item % wave) as u64),
            "active_lanes" => each(&mut |item| lanes(item, &|_| true)),
            "ballot" => each(&mut |item| lanes(item, &|other| args[1][other] != 0)),
            "wave_lanes" => each(&mut |_| wave as u64),
            "read_lane" => each(&mut |item| read(&args[1], item, args[2][item], wave)),
            "read_near_lane" => {
                let reach = if self.library.variant.has("half_wave_permutes") { 32 } else { wave };
                each(&mut |item| read(&args[0], item, args[1][item], reach))
            }
            "read_one_lane" => {
                let agree = items().all(|item| lanes(item, &|other| args[1][other] != args[1][item]) == 0);
                self.require(agree, "the lanes that call `read_one_lane` name different sources");
                each(&mut |item| read(&args[0], item, args[1][item], wave))
            }
            "read_back_in_row" => {
                let distance = word("DISTANCE").parse().ok()?;
                let back = |item: usize| read(&args[1], item, (item % ROW).wrapping_sub(distance) as u64, ROW);
                each(&mut |item| if item % ROW < distance { args[0][item] } else { back(item) })
            }
            "read_other_row" => {
                each(&mut |item| read(&args[0], item, (item as u64 ^ ROW as u64) | (ROW as u64 - 1), 2 * ROW))
            }
            "in_odd_rows" => each(&mut |item| args[item / ROW % 2][item]),
            "read_row_before" => each(&mut |item| {
                if (item / ROW).is_multiple_of(2) {
                    args[0][item]
                } else {
                    read(&args[1], item, ROW as u64 - 1, 2 * ROW)
                }
            }),
            "hidden_argument" | "dispatch_field" => {
                let bytes = if name == "dispatch_field" { hsa::packet(geometry) } else { hsa::hidden(geometry) };
                let size = function.results[0].scalar.bytes();
                let field = |item: usize| bytes.get(args[0][item] as usize..)?.get(..size);
                self.require(items().all(|item| field(item).is_some()), "it reads past what the runtime has written");
                each(&mut |item| field(item).into_iter().flatten().rfold(0, |word, &byte| word << 8 | u64::from(byte)))
            }
            "scratch_read" => {
                each(&mut |item| if active[item] { self.access(args[0][item], item, None) } else { GARBAGE })
            }
            "scratch_write" => {
                for item in items() {
                    self.access(args[0][item], item, Some(args[1][item]));
                }
                Some(Vec::new())
            }
            "wait_for_group" => {
                if active.contains(&true) {
                    self.barrier(active);
                }
                Some(Vec::new())
            }
            "wait_for_lanes" => Some(Vec::new()),
            _ => None,
        }
    }

    /// An approximate instruction errs as far as its row, or else its primitive, allows.
    fn perturb(&mut self, function: &Function, args: &[Rc<[u64]>], results: &mut [Rc<[u64]>]) {
        let subject = function.origin.map(|id| Subject::new(self.library.project, id));
        let Some(subject) = subject.filter(|it| it.entry.contract.reference.is_some() && self.perturbs) else {
            return;
        };
        let (ty, bound) = (function.results[0].scalar, subject.bound(Tier::Precise));
        match subject.expected(&Vec::from_iter(args.iter().map(|arg| Column::from(&arg[..])))) {
            Ok(expected) => {
                let push = |((&plain, expected), &input): ((&u64, &Expected), &u64)| {
                    let is_up = fastrand::Rng::with_seed(input).bool();
                    // The manuals list the exact results of zeros, such as 2^0 = 1.
                    let is_listed = input & !function.params[0].1.scalar.sign_mask() == 0;
                    pushed(ty, expected, bound, function.forms[0].ulp, is_up).filter(|_| !is_listed).unwrap_or(plain)
                };
                results[0] = results[0].iter().zip(&expected[0]).zip(&args[0][..]).map(push).collect();
            }
            Err(error) => self.require(false, &error.to_string()),
        }
    }
}

/// The float farthest from the exact value, on one side, that the error allows. Special values stay.
fn pushed(ty: Scalar, expected: &Expected, bound: f64, own_ulp: Option<f64>, is_up: bool) -> Option<u64> {
    let bits = expected.bits.filter(|&bits| ty.is_float() && ty.decode(bits).is_normal())?;
    let exact = ty.decode(bits) + expected.offset * expected.unit;
    let exponent = (exact.abs().log2().floor() as i32).max(1 - ty.bias());
    let allowed = expected.unit * if expected.absolute { bound.max(1.0) } else { bound };
    // The margin is for the rounding of `exact`.
    let reach = own_ulp.map_or(allowed, |ulp| ulp * pow2(exponent - ty.mantissa_bits() as i32)) * (1.0 - pow2(-20));
    let far = ty.encode(if is_up { exact + reach } else { exact - reach });
    let is_near = |bits: &u64| (ty.decode(*bits) - exact).abs() <= reach;
    [far, far.wrapping_sub(1), far + 1].into_iter().find(is_near)
}
