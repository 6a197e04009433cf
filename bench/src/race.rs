//! Runs each function of each library on the same arrays, in turns, and keeps the best time of each.

use crate::peers::{self, Isa, Kernel, Peer};
use comfy_table::{Table, presets};
use lanesmith_simd::{avx2, avx512};
use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

/// Input and output fit in the first-level cache together.
const ELEMENTS: usize = 2048;
const CALLS_PER_TURN: usize = 50;
const TURNS: usize = 400;

#[repr(align(64))]
struct Aligned<T>([T; ELEMENTS]);

type Contestant<'a, T> = Box<dyn Fn(&[T], &mut [T]) + 'a>;

trait Element: Copy + Into<f64> + 'static {
    fn new(value: f64) -> Self;
}

impl Element for f32 {
    fn new(value: f64) -> Self {
        value as f32
    }
}

impl Element for f64 {
    fn new(value: f64) -> Self {
        value
    }
}

fn is_available(isa: Isa) -> bool {
    let v3 = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") && is_x86_feature_detected!("bmi2");
    v3 && (isa == Isa::Avx2 || is_x86_feature_detected!("avx512vl") && is_x86_feature_detected!("avx512dq"))
}

/// One row of the table: nanoseconds for each element, and the ratio of the best peer of the same accuracy to us.
fn race<T: Element>(
    kernel: Kernel,
    ours: unsafe fn(&[T], &mut [T]),
    input: fn(f64) -> f64,
    peers: &[Peer],
) -> Option<Vec<String>> {
    if !is_available(kernel.isa) {
        return None;
    }
    // SAFETY: the processor has the instruction set.
    let mut contestants: Vec<Option<Contestant<T>>> =
        vec![Some(Box::new(move |input, output| unsafe { ours(input, output) }))];
    // SAFETY: as above.
    contestants
        .extend(peers.iter().map(|peer| unsafe { peer.slices(&kernel) }.map(|it| Box::new(it) as Contestant<T>)));

    let mut rng = fastrand::Rng::with_seed(1);
    let input = Aligned([(); ELEMENTS].map(|()| T::new(input(rng.f64()))));
    let (mut output, mut expected) = (Aligned(input.0), Aligned(input.0));
    contestants[0].as_ref()?(&input.0, &mut expected.0);
    let mut best = vec![f64::INFINITY; contestants.len()];
    for _ in 0..TURNS {
        for (contestant, best) in contestants.iter().zip(&mut best).filter_map(|(it, best)| Some((it.as_ref()?, best)))
        {
            output.0 = input.0;
            let start = Instant::now();
            (0..CALLS_PER_TURN).for_each(|_| contestant(black_box(&input.0), black_box(&mut output.0)));
            *best = best.min(start.elapsed().as_secs_f64() * 1e9 / (CALLS_PER_TURN * ELEMENTS) as f64);
            let agree = |(&a, &b): (&T, &T)| (a.into() - b.into()).abs() <= 1e-5 * b.into().abs();
            assert!(
                output.0.iter().zip(&expected.0).all(agree),
                "the libraries do not compute the same {}",
                kernel.name
            );
        }
    }

    let rival = peers
        .iter()
        .zip(&best[1..])
        .filter(|(peer, _)| peer.has_precise || !kernel.precise)
        .map(|(_, &time)| time)
        .fold(f64::INFINITY, f64::min);
    let show = |value: f64, digits| if value.is_finite() { format!("{value:.digits$}") } else { "-".into() };
    let (isa, tier) =
        (if kernel.isa == Isa::Avx2 { "AVX2" } else { "AVX-512" }, if kernel.precise { "precise" } else { "fast" });
    let labels = [format!("{} f{}", kernel.name, 8 * kernel.element_bytes), isa.into(), tier.into()];
    Some(labels.into_iter().chain(best.iter().map(|&time| show(time, 3))).chain([show(rival / best[0], 2)]).collect())
}

pub fn run(folder: &Path) {
    let peers = peers::load(folder);
    let mut table = Table::new();
    let header =
        ["function", "ISA", "tier", "lanesmith"].into_iter().chain(peers.iter().map(|peer| peer.name)).chain(["ratio"]);
    table.load_style(presets::ASCII_MARKDOWN).set_header(header);
    macro_rules! rows {
        ($tier:ident, $precise:literal: $($name:literal $float:ident $double:ident $input:expr;)*) => {$(
            let kernel = |isa, element_bytes| Kernel { name: $name, isa, element_bytes, precise: $precise };
            table.add_rows(race(kernel(Isa::Avx512, 4), avx512::$tier::$float, $input, &peers));
            table.add_rows(race(kernel(Isa::Avx512, 8), avx512::$tier::$double, $input, &peers));
            table.add_rows(race(kernel(Isa::Avx2, 4), avx2::$tier::$float, $input, &peers));
            table.add_rows(race(kernel(Isa::Avx2, 8), avx2::$tier::$double, $input, &peers));
        )*};
    }
    macro_rules! functions {
        ($tier:ident, $precise:literal) => {
            rows! { $tier, $precise:
                "exp" exp_f32 exp_f64 |u| 100.0 * u - 50.0;
                "log" log_f32 log_f64 |u| (100.0 * u - 50.0).exp();
                "sin" sin_f32 sin_f64 |u| 100.0 * u - 50.0;
                "cos" cos_f32 cos_f64 |u| 100.0 * u - 50.0;
            }
        };
    }
    functions!(precise, true);
    functions!(fast, false);
    println!(
        "{table}\n\nNanoseconds for each element. The ratio is the time of the fastest peer of the tier's accuracy over ours."
    );
    println!("libmvec is within 4 ULP, so it does not count against `precise`.");
}
