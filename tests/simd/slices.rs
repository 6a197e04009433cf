//! Slices of any length and place, and what lies beyond their ends.

use crate::bits;
use lanesmith_simd::{fast, precise};

#[cfg(unix)]
const PAGE: usize = 1 << 16;

/// Elements at the start or the end of a page whose neighbours cannot be touched. It is never unmapped.
#[cfg(unix)]
fn guarded<T: Copy>(values: &[T], at_end: bool) -> &'static mut [T] {
    // SAFETY: this maps new memory, and fills a part of it.
    unsafe {
        let all =
            libc::mmap(std::ptr::null_mut(), 3 * PAGE, libc::PROT_NONE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, -1, 0);
        assert_ne!(all, libc::MAP_FAILED);
        assert_eq!(libc::mprotect(all.byte_add(PAGE), PAGE, libc::PROT_READ | libc::PROT_WRITE), 0);
        let start = all.byte_add(if at_end { 2 * PAGE - size_of_val(values) } else { PAGE }).cast::<T>();
        start.copy_from(values.as_ptr(), values.len());
        std::slice::from_raw_parts_mut(start, values.len())
    }
}

#[cfg(unix)]
type Ldexp = unsafe fn(&[f64], &[i32], &mut [f64]);

#[cfg(unix)]
fn each_ldexp() -> Vec<Ldexp> {
    use lanesmith_simd::*;
    let all: &[(bool, Ldexp)] = &[
        (true, precise::ldexp),
        (true, portable::precise::ldexp_f64_i32),
        #[cfg(target_arch = "x86_64")]
        (true, sse2::precise::ldexp_f64_i32),
        #[cfg(target_arch = "x86_64")]
        (sse4::is_available(), sse4::precise::ldexp_f64_i32),
        #[cfg(target_arch = "x86_64")]
        (avx2::is_available(), avx2::precise::ldexp_f64_i32),
        #[cfg(target_arch = "x86_64")]
        (avx512::is_available(), avx512::precise::ldexp_f64_i32),
    ];
    all.iter().filter(|it| it.0).map(|it| it.1).collect()
}

#[cfg(unix)]
#[test]
fn nothing_past_either_end_is_touched() {
    for (length, at_end) in (0..40).flat_map(|length| [(length, false), (length, true)]) {
        let (x, n): (Vec<_>, Vec<_>) = (0..length).map(|at| (f64::from(at), at)).unzip();
        let expected: Vec<_> = n.iter().map(|&n| f64::from(n) * (1_u64 << n) as f64).collect();
        for ldexp in each_ldexp() {
            let out = guarded(&x, at_end);
            // SAFETY: the processor has the instruction set.
            unsafe { ldexp(guarded(&x, at_end), guarded(&n, at_end), out) };
            assert_eq!(out, expected);
        }
        let both = guarded(&x, at_end);
        precise::in_place::ldexp(both, guarded(&n, at_end));
        assert_eq!(both, expected);
    }
}

#[test]
fn slices_in_place_and_scalars_agree_at_any_offset() {
    let all: Vec<_> = (0..80).map(|at| at as f32 * 1.7 - 40.0).collect();
    for (start, end) in (0..17).flat_map(|start| [0, 1, 15, 16, 17, 47].map(|length| (start, start + length))) {
        let (sines, cosines): (Vec<_>, Vec<_>) = all[start..end].iter().map(|&x| fast::scalar::sincos(x)).unzip();
        let padded = |values: &[f32]| bits(&[&all[..start], values, &all[end..]].concat());

        let (mut sin, mut cos) = (all.clone(), all.clone());
        fast::sincos(&all[start..end], &mut sin[start..end], &mut cos[start..end]);
        assert_eq!((bits(&sin), bits(&cos)), (padded(&sines), padded(&cosines)));

        let (mut both, mut cos) = (all.clone(), all.clone());
        fast::in_place::sincos(&mut both[start..end], &mut cos[start..end]);
        assert_eq!((bits(&both), bits(&cos)), (padded(&sines), padded(&cosines)));
    }
}

#[test]
#[should_panic = "the slices differ in length: 3 and 2"]
fn a_short_output_is_refused() {
    precise::exp(&[0.0_f32; 3], &mut [0.0; 2]);
}

#[test]
#[should_panic = "the slices differ in length: 20 and 0"]
fn a_short_second_input_is_refused() {
    precise::in_place::pow(&mut [0.0_f64; 20], &[]);
}

#[test]
#[should_panic = "the slices differ in length: 1 and 4"]
fn a_long_second_output_is_refused() {
    precise::frexp(&[0.0_f32], &mut [0.0], &mut [0; 4]);
}
