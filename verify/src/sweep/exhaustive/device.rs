//! Prefilters on the GPU that computes the results, with the doubles of NVIDIA's own library.

use super::{ENOUGH_WRONG, PARTS, TRUST, arguments, audit, limit};
use crate::backend::{Call, Program};
use crate::inputs::{self, GRANULE};
use crate::judge::batch::Batch;
use crate::judge::checksum::GOLDEN_RATIO;
use crate::report::Outcome;
use crate::subject::Subject;
use crate::sweep::Piece;
use anyhow::{Result, anyhow};
use lanesmith::types::{Scalar, Tier};
use lanesmith_oracle::prefilter::UNSPECIFIED;
use lanesmith_oracle::prefilter::cuda::UNDECIDED;
use lanesmith_oracle::prefilter::cuda::Writer;
use lanesmith_runner::cuda::{self, Buffer, Gpu, Launch};
use rayon::prelude::*;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::{Arc, LazyLock, Mutex};

/// Consecutive floats that one launch takes.
pub(super) const CHUNK: usize = 1 << 24;
pub(super) const CASES: usize = CHUNK.next_multiple_of(GRANULE);
const AUDITS_PER_CHUNK: usize = 256;
/// The doubtful inputs that one thread judges at a time.
const BATCH: usize = 256 * GRANULE;
/// Each kernel strides over its work.
pub(super) const LAUNCH: Launch = Launch { groups: (2048, 1, 1), group: (256, 1, 1) };

/// The CUDA C of the kernels in prefilter.cu, for this subject. `None` if doubles cannot do its formulas.
pub fn cuda_prefilter(subject: &Subject) -> Option<String> {
    let (entry, instance) = (subject.entry, subject.instance);
    // The kernels know one narrow format, of 16 bits.
    let narrow = subject.scalars().find(|ty| ty.is_narrow()).unwrap_or(Scalar::F16);
    let is_known =
        subject.scalars().all(|ty| !ty.is_narrow() || ty == narrow && ty.is_ieee() && ty.format_bits() == 16);
    instance.params.first().filter(|ty| is_known && ty.scalar.is_float())?;
    let mut writer = Writer::new(&instance.bindings, instance.results.first()?.scalar);
    let values: &[_] = if instance.params.len() == 1 { &["x"] } else { &["half_of(bits >> 16)", "half_of(bits)"] };
    entry.signature.params.iter().zip(values).for_each(|(param, value)| writer.define(&param.name.text, value));
    let exact =
        writer.expr(entry.contract.reference.as_ref()?).filter(|parts| parts.len() == instance.results.len())?;
    let inside = entry.contract.domain.as_ref().map_or(Some("1".into()), |domain| writer.number(domain))?;
    writer.define("ULP", "PRECISE_BOUND");
    let absolute =
        entry.contract.bound.absolute(&instance.bindings).map_or(Some("0".into()), |it| writer.number(it))?;
    let results = || instance.results.iter().map(|ty| ty.scalar).enumerate();
    let store = |(at, value)| format!("exact[{at}] = {inside} ? {value} : UNSPECIFIED;\n");
    let param = |(at, ty): (usize, Scalar)| match ty {
        Scalar::Bool => format!("const i32 *got{at}, "),
        _ if ty.is_narrow() => format!("const Half *got{at}, "),
        _ => format!("const {ty} *got{at}, "),
    };
    let (stores, params) =
        (String::from_iter(exact.iter().enumerate().map(store)), String::from_iter(results().map(param)));
    let error = |(at, ty): (usize, Scalar)| match ty {
        // A double does not tell the bits of a float's NaN.
        _ if entry.contract.bound.keeps_nans => {
            format!("(isnan(exact[{at}]) ? INFINITE : error_of(exact[{at}], got{at}[i], 0))")
        }
        Scalar::Bool => format!("error_of(exact[{at}] * truth, got{at}[i], 0)"),
        _ => format!("error_of(exact[{at}], got{at}[i], {})", if at == 0 { "absolute" } else { "0" }),
    };
    let errors = results().map(error).reduce(|a, b| format!("fmax({a}, {b})"))?;
    let digest =
        Vec::from_iter(results().map(|(at, _)| format!("digest_of(floats[i], {at}, got{at}[i], one_nan)"))).join(" + ");
    let bound = Some(subject.bound(Tier::Precise)).filter(|bound| bound.is_finite())?;
    Some(format!(
        "#define CHUNK {CHUNK}u\n#define CASES {CASES}u\n#define TRUST {TRUST:e}\n#define UNSPECIFIED_BITS {UNSPECIFIED}LL
#define UNDECIDED_BITS {UNDECIDED}LL
#define PRECISE_BOUND {bound:?}\n#define ROUNDING {}\n#define RESULTS {}\n#define GOT {params}\n#define ERROR {errors}
#define GOLDEN_RATIO {GOLDEN_RATIO}ULL\n#define DIGEST {digest}\n#define HALF_MANTISSA {}\n#define HALF_BIAS {}
{}__device__ double reference(u32 bits, double *exact) {{\ndouble x = __uint_as_float(bits);\n{}{stores}return {absolute};\n}}\n",
        subject.rounding(),
        exact.len(),
        narrow.mantissa_bits(),
        narrow.bias(),
        include_str!("prefilter.cu"),
        writer.text,
    ))
}

/// The pieces of a subject share one compilation.
pub(super) fn compiled(source: String) -> Result<Arc<cuda::Program>> {
    static KNOWN: LazyLock<Mutex<HashMap<String, Arc<cuda::Program>>>> = LazyLock::new(Mutex::default);
    let mut known = KNOWN.lock().map_err(|_| anyhow!("an earlier compilation panicked"))?;
    if let Some(program) = known.get(&source) {
        return Ok(program.clone());
    }
    let program = Arc::new(Gpu::find()?.compile(&source)?);
    known.insert(source, program.clone());
    Ok(program)
}

pub fn run(piece: &Piece, source: String) -> Result<Vec<Outcome>> {
    let (subject, gpu, prefilter) = (piece.subject, Gpu::find()?, compiled(source)?);
    let (floats, doubtful) = (gpu.zeros(CASES / 2)?, gpu.zeros(CHUNK / 2)?);
    let halves = [gpu.zeros(CASES / 4)?, gpu.zeros(CASES / 4)?];
    let inputs = if subject.inputs().len() == 1 { vec![&floats] } else { halves.iter().collect() };
    let mut outcomes = piece.empty_outcomes();
    for first in (piece.number..(1 << 32) / CHUNK).step_by(PARTS).map(|chunk| (chunk * CHUNK) as u64) {
        audit_chunk(subject, &prefilter, first)?;
        // SAFETY: `fill` writes CASES floats, and as many of both halves.
        unsafe { prefilter.start("fill", LAUNCH, &[&floats, &halves[0], &halves[1]], first) }?;
        let inside = if subject.is_restricted() { count_inside(&prefilter, first)? } else { CHUNK };
        // Back ends mostly agree to the bit, and are then judged once.
        let mut judged: HashMap<_, Outcome> = HashMap::new();
        for (program @ Program { backend, .. }, outcome) in piece.programs.iter().zip(&mut outcomes) {
            let calls = Vec::from_iter(program.calls_of(subject.id));
            outcome.count_block(calls.len(), CHUNK, inside);
            for (nth, call) in calls.into_iter().enumerate() {
                let (results, sums) = (program.start_on_gpu(call, &inputs, CASES)?, gpu.zeros(2)?);
                let buffers = Vec::from_iter([&floats].into_iter().chain(&results));
                // SAFETY: these are the parameters of `digest`.
                unsafe { prefilter.start("digest", LAUNCH, &[&buffers[..], &[&sums]].concat(), 0) }?;
                let digests = sums.download(2)?;
                if super::has_digest(subject, backend.tier) && nth == 0 {
                    outcome.add_results(digests[0]);
                }
                if piece.options.compares_flags() {
                    outcome.add_bits(digests[1]);
                }
                let is_vector = call.overload.as_ref().is_some_and(|it| it.width > 1);
                let found = match judged.entry((backend.tier, is_vector, digests[0])) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(_) if outcome.wrong > ENOUGH_WRONG => continue,
                    Entry::Vacant(new) => {
                        let inputs =
                            doubtful_inputs(&prefilter, subject, backend.tier, is_vector, &buffers, &doubtful)?;
                        new.insert(judge(program, call, &inputs)?)
                    }
                };
                outcome.merge(found.as_of(call));
            }
        }
    }
    Ok(outcomes)
}

/// How many inputs of a chunk are in the domain.
fn count_inside(prefilter: &cuda::Program, first: u64) -> Result<usize> {
    let count = Gpu::find()?.zeros(1)?;
    // SAFETY: these are the parameters of `count_inside`.
    unsafe { prefilter.start("count_inside", LAUNCH, &[&count], first) }?;
    Ok(count.download(1)?[0] as usize)
}

/// The cases that the doubles do not clear, and the worst of the others. `buffers` has the floats and their results.
fn doubtful_inputs(
    prefilter: &cuda::Program,
    subject: &Subject,
    tier: Tier,
    is_vector: bool,
    buffers: &[&Buffer],
    doubtful: &Buffer,
) -> Result<Vec<Vec<u64>>> {
    let truth = if is_vector { -1f64 } else { 1.0 };
    let tally = Gpu::find()?.upload(&[0, 0, truth.to_bits(), subject.is_rounded(tier).into()])?;
    let limit = limit(subject, subject.bound(tier)).to_bits();
    // SAFETY: these are the parameters of `prefilter`, which lists CHUNK floats at most.
    unsafe { prefilter.start("prefilter", LAUNCH, &[buffers, &[doubtful, &tally]].concat(), limit) }?;
    let tally = tally.download(2)?;
    let (count, worst) = (tally[0] as usize, tally[1] & 0xffff_ffff);
    let listed = doubtful.download(count / 2 + 1)?.into_iter().flat_map(|pair| [pair & 0xffff_ffff, pair >> 32]);
    Ok(listed.take(count).chain([worst]).map(|bits| arguments(subject, bits as u32)).collect())
}

/// Makes these calls again, for MPFR. All threads share them, since one chunk can have millions: a function that is
/// x/2 near zero is almost a tie at every odd subnormal.
fn judge(program: &Program, call: &Call, cases: &[Vec<u64>]) -> Result<Outcome> {
    let (subject, mut found) = (&call.subject, Outcome::default());
    let of_batch = |cases: &[Vec<u64>]| {
        let (mut inputs, mut found) = (inputs::columns(subject, cases), Outcome::default());
        let mut outputs = program.run(call, &inputs)?;
        inputs.iter_mut().chain(&mut outputs).for_each(|column| column.truncate(cases.len()));
        Batch::new(subject, subject.expected(&inputs)?, inputs).judge(call, &outputs, &program.backend, &mut found)?;
        Ok(found)
    };
    for round in cases.chunks(BATCH * rayon::current_num_threads()) {
        if found.wrong > ENOUGH_WRONG {
            break;
        }
        let batches = round.par_chunks(BATCH).map(of_batch).collect::<Result<Vec<_>>>()?;
        batches.into_iter().for_each(|batch| found.merge(batch));
    }
    Ok(found)
}

fn audit_chunk(subject: &Subject, prefilter: &cuda::Program, first: u64) -> Result<()> {
    let (mut rng, results) = (fastrand::Rng::with_seed(first), subject.instance.results.len());
    let inputs = (0..AUDITS_PER_CHUNK).map(|_| first + rng.u64(..CHUNK as u64)).collect();
    let mut buffers = [inputs, vec![0; AUDITS_PER_CHUNK * results]];
    // SAFETY: `evaluate` writes each result of each input.
    unsafe { prefilter.launch("evaluate", LAUNCH, &mut buffers, 1, AUDITS_PER_CHUNK) }?;
    let mut cases = buffers[0].iter().zip(buffers[1].chunks(results)).filter(|it| !it.1.contains(&UNDECIDED));
    cases.try_for_each(|(&input, doubles)| audit(subject, input as u32, doubles.iter().copied().map(f64::from_bits)))
}
