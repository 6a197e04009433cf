//! What the lane library promises beyond its results: inactive lanes touch nothing, and its atomics hold between threads.

use crate::guard_page::{PAGE, guarded_page};
use lanesmith::Project;
use lanesmith::types::{Language, Scalar, Tier};
use lanesmith_verify::Options;
use lanesmith_verify::backend::{Backend, Engine, Program, pack, unpack};
use lanesmith_verify::subject::Subject;
use rayon::prelude::*;
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Barrier, LazyLock};

static LANES: LazyLock<Project> = LazyLock::new(|| Project::load(None, &["std:lanes".into()]).unwrap());

/// Runs a check on each chosen builtin, in the IR and in Rust, for each variant that this processor has.
fn each(globs: &[&str], check: impl Fn(&Compiled) + Sync) {
    let chosen = LANES.catalog.select(&Vec::from_iter(globs.iter().map(|glob| glob.to_string()))).unwrap();
    let subjects: Vec<_> = chosen.iter().map(|&id| Subject::new(&LANES, id)).collect();
    let backends = crate::native_variants(&LANES).flat_map(|variant| {
        [Language::Llvm, Language::Rust].map(|it| Backend::new(variant, Engine::Host(it), Tier::Precise))
    });
    Vec::from_iter(backends).par_iter().for_each(|&backend| {
        let program = Program::new(&LANES, backend, &subjects, &Options::default()).unwrap();
        subjects.iter().for_each(|subject| check(&Compiled { program: &program, subject }));
    });
}

struct Compiled<'a> {
    program: &'a Program<'a>,
    subject: &'a Subject<'a>,
}

impl Compiled<'_> {
    fn lanes(&self) -> usize {
        self.subject.inputs().iter().map(|ty| ty.lanes).max().unwrap() as usize
    }

    fn element(&self) -> Scalar {
        self.subject.inputs()[0].scalar
    }

    fn name(&self) -> String {
        format!("{} on {}", self.subject.instance.label(), self.program.backend)
    }

    /// Calls it with this memory, and with lanes that `value` gives by the parameter's name. Gives the result's lanes.
    ///
    /// # Safety
    /// What the active lanes reach must be valid.
    unsafe fn call(&self, memory: usize, value: impl Fn(&str, usize) -> u64) -> Vec<u64> {
        let params = self.subject.entry.signature.params.iter().zip(self.subject.inputs());
        let vector = |(param, ty): (&lanesmith::syntax::Param, &lanesmith::types::Type)| {
            let lanes = (0..self.lanes()).map(|lane| value(&param.name.text, lane) & ty.scalar.mask());
            pack(&Vec::from_iter(lanes), ty.scalar)
        };
        let mut buffers: Vec<_> = params.skip(1).map(vector).chain([vec![0; self.lanes()]]).collect();
        let addresses = [memory as *mut u64].into_iter().chain(buffers.iter_mut().map(|it| it.as_mut_ptr()));
        let call = self.program.calls_of(self.subject.id).next().unwrap();
        // SAFETY: passed on to the caller.
        unsafe { self.program.call_at(call, &Vec::from_iter(addresses)) }.unwrap();
        let result = self.subject.instance.results.first().map_or(Scalar::U32, |ty| ty.scalar);
        unpack(&buffers.pop().unwrap(), result, self.lanes())
    }
}

fn mask(is_active: bool) -> u64 {
    if is_active { 1 << 31 } else { i32::MAX as u64 }
}

/// The lanes before some place have their elements in the page and the others theirs in the guard after it, and then
/// the other way round. The indices of a gather are negative.
#[test]
fn slow_an_inactive_lane_touches_no_memory() {
    let calls = AtomicUsize::new(0);
    let atomics = ["lane_atomic_add", "lane_atomic_swap", "lane_atomic_compare_exchange"];
    each(&[&["lane_load*", "lane_store*", "lane_gather", "lane_scatter"][..], &atomics].concat(), |it| {
        let (page, size, key) = (guarded_page() as usize, it.element().bytes(), &it.subject.entry.key.text);
        let shift = if it.subject.entry.interface.gang.unwrap().index.is_some() { 100 } else { 0 };
        for (place, at_end) in (0..=it.lanes()).flat_map(|place| [(place, true), (place, false)]) {
            let is_packed = key.ends_with("packed");
            let is_active = |lane: usize| (lane < place) == at_end;
            let inside = (0..it.lanes()).filter(|&lane| is_active(lane)).count();
            let base = if at_end || is_packed { page + PAGE - inside * size } else { page - place * size };
            let value = |name: &str, lane: usize| match name {
                "mask" => mask(is_active(lane)),
                "index" => (lane as u64).wrapping_sub(shift),
                "expected" => 0xeeee_eeee_eeee_eeee,
                _ => 0x1111_1111_1111_1111,
            };
            // SAFETY: the elements of the active lanes are inside the page. Touching more is the fault that this test is for.
            let (result, written) = unsafe {
                (page as *mut u8).write_bytes(0xee, PAGE);
                let result = it.call(base + shift as usize * size, value);
                let bytes = std::slice::from_raw_parts(page as *const u8, PAGE);
                (result, bytes[..256].iter().chain(&bytes[PAGE - 256..]).filter(|&&byte| byte != 0xee).count())
            };
            let writes = it.subject.inputs()[0].pointer.unwrap().mutable;
            assert_eq!(written, if writes { inside * size } else { 0 }, "{}", it.name());
            if it.subject.instance.results.iter().any(|ty| ty.lanes > 1) {
                assert!((0..it.lanes()).all(|lane| (result[lane] as u8 == 0xee) == is_active(lane)), "{}", it.name());
            }
            calls.fetch_add(1, Relaxed);
        }
    });
    assert!(calls.into_inner() > 2 * 180 * 10);
}

const THREADS: u64 = 4;
const ROUNDS: u64 = 1500;

/// Each thread makes its calls on one element, and gives a number. The element starts as `start`; the last is what it ends as.
fn race(it: &Compiled, start: u64, work: impl Fn(usize, u64) -> u64 + Sync) -> (u64, u64) {
    let (narrow, wide, line) = (AtomicU32::new(start as u32), AtomicU64::new(start), Barrier::new(THREADS as usize));
    let memory = if it.element().bits() == 32 { narrow.as_ptr() as usize } else { wide.as_ptr() as usize };
    let run = |thread| {
        line.wait();
        work(memory, thread)
    };
    let total = std::thread::scope(|scope| {
        let threads = Vec::from_iter((0..THREADS).map(|thread| scope.spawn(move || run(thread))));
        threads.into_iter().map(|thread| thread.join().unwrap()).sum()
    });
    (total, if it.element().bits() == 32 { narrow.into_inner().into() } else { wide.into_inner() })
}

/// One call with all lanes on the element.
fn all_lanes(it: &Compiled, memory: usize, value: impl Fn(&str, usize) -> u64) -> Vec<u64> {
    // SAFETY: `race` keeps the element alive, and each index is 0.
    unsafe {
        it.call(memory, |name, lane| match name {
            "mask" => mask(true),
            "index" => 0,
            _ => value(name, lane),
        })
    }
}

#[test]
fn no_thread_undoes_the_step_of_another() {
    each(&["lane_atomic*(*32>? [i32; 16]*", "lane_atomic*(*u64>? [i32; 16]*"], |it| {
        let (steps, ones) = (THREADS * ROUNDS * it.lanes() as u64, it.element().mask());
        let rounds = |each: &dyn Fn(u64) -> u64| (0..ROUNDS).map(each).sum::<u64>();
        // Each value from 1 to `steps`, rising with time.
        let rising =
            |thread: u64, round: u64, lane: usize| (round * THREADS + thread) * it.lanes() as u64 + lane as u64 + 1;
        let by_ones = |memory, _| rounds(&|_| all_lanes(it, memory, |_, _| 1).iter().sum());
        let name = it.subject.instance.name.at(1);
        let (found, right) = match name.trim_start_matches("lane_atomic_") {
            "add" => (race(it, 0, by_ones), (steps * (steps - 1) / 2, steps)),
            "sub" => (race(it, steps, by_ones), (steps * (steps + 1) / 2, 0)),
            // Each value that is stored comes out once, but for the last.
            "swap" => {
                let (total, last) = race(it, 0, |memory, thread| {
                    rounds(&|round| all_lanes(it, memory, |_, lane| rising(thread, round, lane)).iter().sum())
                });
                ((total + last, 0), (steps * (steps + 1) / 2, 0))
            }
            "compare_exchange" => {
                let count_up = |memory, _| {
                    let (mut seen, mut successes) = (0, 0);
                    for _ in 0..ROUNDS {
                        let old = all_lanes(it, memory, |name, lane| seen + lane as u64 + u64::from(name == "desired"));
                        successes += (0..it.lanes()).filter(|&lane| old[lane] == seen + lane as u64).count() as u64;
                        let last = it.lanes() - 1;
                        seen = old[last] + u64::from(old[last] == seen + last as u64);
                    }
                    successes
                };
                let (successes, last) = race(it, 0, count_up);
                ((successes, u64::from(last > 0)), (last, 1))
            }
            // A thread never finds the element behind where its own last step left it.
            op @ ("min" | "max") => {
                let turn = |value: u64| if op == "max" { value } else { steps - value };
                let setbacks = |memory, thread| {
                    rounds(&|round| {
                        let old = all_lanes(it, memory, |_, lane| turn(rising(thread, round, lane)));
                        (1..it.lanes())
                            .filter(|&lane| turn(old[lane]) < rising(thread, round, lane - 1).max(turn(old[lane - 1])))
                            .count() as u64
                    })
                };
                (race(it, turn(0), setbacks), (0, turn(steps)))
            }
            // Each thread has a bit, and finds it as it left it.
            "xor" => {
                let surprises = |memory, thread: u64| {
                    rounds(&|_| {
                        all_lanes(it, memory, |_, _| 1 << thread)
                            .iter()
                            .zip(0..)
                            .filter(|&(old, lane)| old >> thread & 1 != lane % 2)
                            .count() as u64
                    })
                };
                (race(it, 0, surprises), (0, 0))
            }
            // Each lane sets or clears a bit of its own, and no bit is ever lost again.
            op => {
                let flip = if op == "or" { 0 } else { ones };
                let losses = |memory, thread: u64| {
                    rounds(&|_| {
                        let old = all_lanes(it, memory, |_, lane| flip ^ 1 << (thread * 8 + lane as u64 % 8));
                        old.windows(2).filter(|pair| (pair[0] ^ flip) & !(pair[1] ^ flip) != 0).count() as u64
                    })
                };
                (race(it, flip, losses), (0, flip ^ u64::from(u32::MAX)))
            }
        };
        assert_eq!(found, right, "{}", it.name());
    });
}

/// Each of two threads stores to its own word and then loads the other's. With the barrier between, one sees the other.
#[test]
fn the_barrier_keeps_a_load_behind_a_store() {
    each(&["lane_memory_barrier"], |it| {
        const TRIALS: usize = 200_000;
        let words = [(); 2].map(|()| Vec::from_iter((0..TRIALS).map(|_| AtomicU32::new(0))));
        let (call, line) = (it.program.calls_of(it.subject.id).next().unwrap(), Barrier::new(2));
        let side = |me: usize| {
            line.wait();
            let trial = |at: usize| {
                words[me][at].store(1, Relaxed);
                // SAFETY: it takes no memory.
                unsafe { it.program.call_at(call, &[]) }.unwrap();
                words[1 - me][at].load(Relaxed)
            };
            Vec::from_iter((0..TRIALS).map(trial))
        };
        let (first, second) = std::thread::scope(|scope| {
            let other = scope.spawn(|| side(1));
            (side(0), other.join().unwrap())
        });
        assert!(first.iter().zip(&second).all(|(a, b)| a + b > 0), "{}", it.name());
    });
}
