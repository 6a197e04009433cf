//! Chooses the inputs of a subject, in batches that depend only on the seed and their number.

pub mod bodies;
pub mod coverage;
mod domain;
pub mod edges;
mod enumeration;
mod guided;
pub mod hard;
pub mod ordinal;
mod random;
pub mod samples;
pub(crate) mod search;
mod thresholds;

use crate::subject::{Column, MEMORY_ELEMENTS, Subject, elements};
use crate::sweep::Piece;
use anyhow::Result;
use coverage::Choice;
use fastrand::Rng;
use lanesmith::declarator::Alias;
use lanesmith::types::{Scalar, Tier, Type};
use search::Case;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};
use strum::{Display, EnumString, VariantArray};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Display, EnumString, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Effort {
    #[default]
    Quick,
    Thorough,
    /// Every input of a function of one float or one integer of 32 bits, or of a `rounded` one of two floats of 16. Others as in `Thorough`.
    Exhaustive,
}

/// The number of cases in a batch is a multiple of this, which each vector width divides.
pub(crate) const GRANULE: usize = 48;
/// The cases in a row that share a distribution.
const RUN: usize = 2 * GRANULE;
const RANDOM_CASES_QUICK: usize = 48 * RUN;
pub(crate) const RANDOM_CASES_PER_BATCH: usize = 1024 * RUN;

/// The random cases of a thorough sweep.
pub(crate) const THOROUGH: usize = 10_000_000;

/// Fewer judged inputs than this give no verdict, unless the domain has no more.
pub(crate) const ENOUGH: usize = 100;

const NEIGHBOURLY_CASES: usize = 4 * RUN;
const MASKS_PER_BATCH: usize = 4096;

/// Where the lanes of a gang's mask start among the elements of a case, and how many there are.
fn mask_of(subject: &Subject) -> Option<(usize, usize)> {
    let at = subject.entry.interface.gang?.mask?;
    Some((subject.inputs()[..at].iter().map(|&ty| elements(ty)).sum(), elements(subject.inputs()[at])))
}

/// Adds a case for each of some masks: in batch 0 all that have 8 lanes or fewer, and in the later ones all in turn.
fn add_masks(subject: &Subject, types: &[Scalar], number: usize, rng: &mut Rng, cases: &mut Vec<Vec<u64>>) {
    let Some((first, lanes)) = mask_of(subject).filter(|&(_, lanes)| number > 0 || lanes <= 8) else { return };
    let (masks, start) =
        ((0..1u64 << lanes).skip(number.saturating_sub(1) * MASKS_PER_BATCH).take(MASKS_PER_BATCH), cases.len());
    random_cases(types, masks.clone().count(), false, rng, cases);
    for (case, mask) in cases[start..].iter_mut().zip(masks) {
        for (lane, (bits, ty)) in case.iter_mut().zip(types).skip(first).take(lanes).enumerate() {
            *bits = *bits & !ty.sign_mask() | (mask >> lane & 1) << (ty.bits() - 1);
        }
    }
}

pub(crate) fn input_bits(subject: &Subject) -> usize {
    subject.inputs().iter().map(|&ty| elements(ty) * ty.scalar.format_bits() as usize).sum()
}

/// Whether the first batch is every input that there is.
pub(crate) fn is_exhaustive(subject: &Subject) -> bool {
    input_bits(subject) <= 16
}

/// Whether the effort is met by a sweep of all 2³² inputs, not by batches from here.
pub fn sweeps_32_bits(subject: &Subject, effort: Effort) -> bool {
    let is_short = |ty: &Type| ty.scalar.is_float() && ty.scalar.format_bits() == 16;
    let is_of_a_pair = matches!(subject.inputs(), [a, b] if is_short(a) && a == b && subject.instance.results.first() == Some(a))
        && subject.bound(Tier::Rounded) == 0.0;
    effort == Effort::Exhaustive
        && subject.instance.is_lanewise()
        && (matches!(subject.inputs(), [one] if one.scalar.bits() == 32) || is_of_a_pair)
        && subject.entry.contract.reference.is_some()
        && subject.entry.contract.team.is_none()
}

pub(crate) fn batch_count(subject: &Subject, effort: Effort) -> usize {
    let is_slow = subject.entry.contract.reference.as_ref().is_some_and(lanesmith_oracle::is_slow);
    match effort {
        _ if sweeps_32_bits(subject, effort) => crate::sweep::exhaustive::PARTS,
        _ if effort == Effort::Quick || subject.is_only_probed() => 1,
        _ if let Some((_, lanes)) = mask_of(subject) => 1 + (1usize << lanes).div_ceil(MASKS_PER_BATCH),
        _ if subject.entry.contract.team.is_some() => 2,
        _ if is_exhaustive(subject) => 1,
        _ if !subject.instance.is_lanewise()
            || (subject.entry.interface.on_demand || subject.instance.is_opt_in)
                && !subject.entry.contract.bound.tiered =>
        {
            2
        }
        _ => 1 + usize::div_ceil(if is_slow { THOROUGH / 10 } else { THOROUGH }, RANDOM_CASES_PER_BATCH),
    }
}

/// So many cases around these, at distances from one bit pattern to a binade. The first centres get the most.
pub(crate) fn around(subject: &Subject, centres: &[Case], count: usize, rng: &mut Rng) -> Vec<Case> {
    let types = subject.element_types();
    let near = |_| {
        let mut case = centres[(rng.f64().powi(2) * centres.len() as f64) as usize].clone();
        let (only, moves_all) = (rng.usize(..types.len()), rng.bool());
        for (at, &ty) in types.iter().enumerate().filter(|&(at, _)| moves_all || at == only) {
            let reach = if ty.is_float() { ty.mantissa_bits() + 1 } else { ty.bits() / 2 };
            case[at] = if ty.is_float() || rng.bool() { ordinal::nudge(ty, case[at], reach, rng) } else { case[at] };
        }
        limited(subject, case)
    };
    (0..count).map(near).collect()
}

/// The random numbers of one batch of a subject.
pub(crate) fn generator(subject: &Subject, number: usize, seed: u64) -> Rng {
    let name = subject.instance.label().bytes().fold(seed, |hash, byte| Rng::with_seed(hash ^ u64::from(byte)).u64(..));
    Rng::with_seed(name.wrapping_add((number as u64) << 32))
}

/// The values of one of OpenCL's enumerations.
pub(crate) fn enumerators(alias: Option<Alias>) -> Option<&'static [u64]> {
    match alias? {
        Alias::MemoryOrder => Some(&[0, 2, 3, 4, 5]),
        Alias::MemoryScope => Some(&[0, 1, 2, 3, 4]),
        _ => None,
    }
}

/// The cases of one piece of a sweep.
#[derive(Default)]
pub(crate) struct Drawn {
    pub cases: Vec<Case>,
    /// So many of the first depend on no target and no code, and go into a digest.
    pub digested: usize,
    /// They include every input that the domain has.
    pub is_whole_domain: bool,
    /// For each back end, what they reach of its code.
    pub coverage: Vec<Vec<Choice>>,
}

/// Batch 0 has the edges of the types, of the formulas and of the code, and a few random cases. The others are random,
/// but where a double becomes a stored format, batch 1 also has all its ties. In the `rounded` tier each has hard cases.
pub(crate) fn batch(piece: &Piece) -> Result<Drawn> {
    let Piece { subject, number, .. } = *piece;
    let mut rng = generator(subject, number, piece.options.seed);
    let (types, lanewise) = (subject.element_types(), subject.instance.is_lanewise());

    let samples = piece.options.samples_of(subject);
    if let Some(all) = samples.filter(|_| number > 0) {
        let count = RANDOM_CASES_PER_BATCH.min(all - (number - 1) * RANDOM_CASES_PER_BATCH);
        let cases = samples::draw(subject, count, &mut rng)?;
        return Ok(Drawn { digested: cases.len(), cases, ..Default::default() });
    }
    let mut drawn = Drawn { is_whole_domain: is_exhaustive(subject), ..Default::default() };
    let cases = &mut drawn.cases;
    if drawn.is_whole_domain {
        *cases = product(&types.iter().map(|ty| (0..=ty.mask()).collect()).collect::<Vec<_>>());
    } else {
        if number == 0 {
            *cases = edge_cases(subject, &types, &mut rng);
            if lanewise
                && subject.entry.contract.reference.is_some()
                && subject.instance.results.first().is_some_and(|ty| ty.scalar.is_float())
            {
                cases.extend(thresholds::find(subject)?);
            }
        }
        if let (1, [Scalar::F64], [result]) = (number, &types[..], &subject.instance.results[..])
            && result.scalar.is_stored()
        {
            cases.extend(edges::ties_of(result.scalar).map(|bits| vec![bits]));
        }
        let count = if number == 0 || mask_of(subject).is_some() { RANDOM_CASES_QUICK } else { RANDOM_CASES_PER_BATCH };
        let count = (count / if lanewise { 1 } else { types.len().max(4) }).max(4 * GRANULE);
        random_cases(&types, count, lanewise, &mut rng, cases);
        add_masks(subject, &types, number, &mut rng, cases);
        *cases = cases.drain(..).map(|case| valid(subject, case)).collect();
        if subject.is_restricted()
            && domain::fill(subject, &types, count, &mut rng, cases)? < ENOUGH
            && let Some(all) = enumeration::all(subject, &types, RANDOM_CASES_QUICK)?
        {
            cases.extend(all);
            drawn.is_whole_domain = true;
        }
        if piece.options.tiers.contains(&Tier::Rounded) && hard::are_needed(subject) {
            cases.extend(hard::find(subject, number, piece.options.seed)?);
        }
        drawn.digested = if samples.is_some() { 0 } else { cases.len() };
    }
    if number == 0 {
        guided::add(piece, &types, rng, &mut drawn)?;
    }
    drawn.cases = drawn.cases.into_iter().map(|case| limited(subject, case)).collect();
    Ok(drawn)
}

/// Brings elements of an argument into range, if it is an enumeration or a place in memory.
fn constrain(subject: &Subject, argument: usize, elements: &mut [u64]) {
    // Just before a pointer, a `size_t` counts vectors, of which the memory has four.
    let is_offset =
        matches!(subject.inputs()[argument..], [own, next, ..] if own == Scalar::U64.into() && next.pointer.is_some());
    if let Some(values) = enumerators(subject.instance.declarators[argument].alias) {
        let others = elements.iter_mut().filter(|bits| !values.contains(bits));
        others.for_each(|bits| *bits = values[(*bits % values.len() as u64) as usize]);
    } else if subject.entry.interface.gang.is_some_and(|gang| gang.index == Some(argument)) {
        elements.iter_mut().for_each(|bits| *bits %= MEMORY_ELEMENTS as u64);
    } else if is_offset {
        elements.iter_mut().for_each(|bits| *bits %= 4);
    }
}

/// With all its arguments in range.
fn valid(subject: &Subject, mut case: Case) -> Case {
    let mut rest = &mut case[..];
    for (at, &ty) in subject.inputs().iter().enumerate() {
        constrain(subject, at, rest.split_off_mut(..elements(ty)).unwrap_or_default());
    }
    limited(subject, case)
}

/// With its integers no larger than the entry's `verified_up_to`.
fn limited(subject: &Subject, mut case: Case) -> Case {
    for &(at, most) in &subject.entry.contract.verified_up_to {
        let (ty, first) = (subject.inputs()[at], subject.inputs()[..at].iter().map(|&it| elements(it)).sum::<usize>());
        for bits in &mut case[first..][..elements(ty)] {
            *bits = ty.scalar.wrap(ty.scalar.integer(*bits) % (i128::from(most) + 1));
        }
    }
    case
}

/// Lays out cases, each with all its elements, as columns. The last is repeated up to a whole granule.
pub fn columns(subject: &Subject, cases: &[Vec<u64>]) -> Vec<Column> {
    let count = cases.len().next_multiple_of(GRANULE);
    let mut columns = Vec::from_iter(subject.inputs().iter().map(|&ty| Column::with_capacity(count * elements(ty))));
    for case in (0..count).map(|at| &cases[at.min(cases.len() - 1)]) {
        columns.iter_mut().zip(subject.split(case)).for_each(|(column, argument)| column.extend(argument));
    }
    columns.iter_mut().enumerate().for_each(|(at, column)| constrain(subject, at, column));
    columns
}

fn product(choices: &[Vec<u64>]) -> Vec<Vec<u64>> {
    let extend = |cases: Vec<Vec<u64>>, values: &Vec<u64>| {
        cases.iter().flat_map(|case| values.iter().map(move |&value| [case, &[value][..]].concat())).collect()
    };
    choices.iter().fold(vec![Vec::new()], extend)
}

/// For the elements of a subject, which may round to formats of its own.
fn all_edges(subject: &Subject, ty: Scalar) -> Arc<[u64]> {
    type Known = BTreeMap<(Scalar, Vec<Scalar>), Arc<[u64]>>;
    static KNOWN: Mutex<Known> = Mutex::new(BTreeMap::new());
    let others = Vec::from_iter(subject.scalars().filter(|it| !Scalar::VARIANTS.contains(it)));
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    known.entry((ty, others)).or_insert_with_key(|(ty, others)| edges::all(*ty, others).into()).clone()
}

fn edge_cases(subject: &Subject, types: &[Scalar], rng: &mut Rng) -> Vec<Case> {
    let (lanewise, all) =
        (subject.instance.is_lanewise(), Vec::from_iter(types.iter().map(|&ty| all_edges(subject, ty))));
    let few: Vec<_> = types.iter().map(|&ty| edges::few(ty)).collect();
    let pick = |values: &[u64], rng: &mut Rng| values[rng.usize(..values.len())];
    if let [only] = &all[..] {
        return only.iter().map(|&bits| vec![bits]).collect();
    }
    let mut cases = if lanewise && types.len() <= 3 { product(&few) } else { Vec::new() };
    for _ in 0..(RANDOM_CASES_QUICK / types.len()).max(2 * GRANULE) {
        // The same choice in each element, in all but one, or in none.
        let (shared, odd_one, kind) =
            (rng.usize(..1 << 20), rng.usize(..types.len()), rng.usize(..if lanewise { 1 } else { 4 }));
        let element = |at: usize| match kind {
            0 if rng.bool() => pick(&all[at], rng),
            2 | 3 if at != odd_one || kind == 3 => few[at][shared % few[at].len()],
            _ => pick(&few[at], rng),
        };
        cases.push((0..types.len()).map(element).collect());
    }
    if let &[ty, _, _, ..] = types
        && ty.is_float()
        && ty.format_bits() >= 16
        && types.iter().all(|&it| it == ty)
    {
        cases.extend((0..NEIGHBOURLY_CASES).map(|_| neighbours(ty, types.len(), rng)));
    }
    cases
}

/// Floats beside one that is huge, tiny or of any size, with either sign. Their products cancel in all but the last bits.
fn neighbours(ty: Scalar, count: usize, rng: &mut Rng) -> Case {
    let (end, binades) = (ty.max_bits() + 1, (ty.max_bits() + 1) / 16);
    let centre = [end - rng.u64(2..binades), end - rng.u64(2..binades), rng.u64(2..end / 3), rng.u64(2..end - 1)]
        [rng.usize(..4)];
    (0..count).map(|_| (centre - 1 + rng.u64(..3)) | ty.sign_mask() & rng.u64(..)).collect()
}

fn random_cases(types: &[Scalar], count: usize, lanewise: bool, rng: &mut Rng, cases: &mut Vec<Vec<u64>>) {
    let length = if lanewise { RUN } else { 4 };
    for run in 0..count.div_ceil(length) {
        let mixed = run / random::DISTRIBUTIONS % 2 == 1;
        let distributions: Vec<_> = types
            .iter()
            .map(|_| if mixed { rng.usize(..random::DISTRIBUTIONS) } else { run % random::DISTRIBUTIONS })
            .collect();
        for _ in 0..length {
            let mut case: Vec<u64> = Vec::with_capacity(types.len());
            for (at, &ty) in types.iter().enumerate() {
                let earlier = case.last().copied().filter(|_| types[at - 1] == ty);
                case.push(random::value(ty, distributions[at], earlier, rng));
            }
            // A third float that nearly cancels the product of the other two.
            if let ([a, b, c], &[ty, _, last], true) = (&mut case[..], types, run % 5 == 4)
                && ty.is_float()
                && last == ty
            {
                *c = (ty.encode(-ty.decode(*a) * ty.decode(*b)) ^ rng.u64(..4)) & ty.mask();
            }
            // An exponent that takes the first argument, however near 1, to anywhere in the range of its type.
            // The logarithm is not the system's, which may differ between machines.
            if let ([base, exponent], &[ty, second], true) = (&mut case[..], types, run % 5 == 4)
                && ty.is_float()
            {
                let power = (2.3 * rng.f64() - 1.25) * f64::from(ty.bias()) / libm::log2(ty.decode(*base).abs());
                *exponent = if second.is_float() {
                    second.encode(if rng.bool() { power } else { power.round() })
                } else {
                    second.wrap((power as i32).into())
                };
            }
            cases.push(case);
        }
    }
}

/// One case, in which every element is 1.
pub fn plain_case(subject: &Subject) -> Vec<Column> {
    subject.inputs().iter().map(|&ty| vec![ordinal::nearest(ty.scalar, 1.0); elements(ty)]).collect()
}
