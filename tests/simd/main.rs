//! What `lanesmith-simd` promises besides accuracy, which is for `lanesmith verify` to check.

mod baseline;
mod families;
mod formats;
#[cfg(target_arch = "x86_64")]
mod registers;
#[path = "../../generator/templates/rust/root.rs"]
mod root;
mod slices;
mod values;
mod vectors;

/// The bits of each value, with all NaNs alike.
fn bits<T: Copy + Into<f64>>(values: &[T]) -> Vec<Option<u64>> {
    values.iter().map(|&value| value.into()).map(|value| (!value.is_nan()).then(|| value.to_bits())).collect()
}

/// Without `std`, the portable code takes square roots in software.
#[test]
fn the_software_square_root_is_the_processors() {
    let spread = (0..200_000_u64).map(|step| step.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let binades = (0..4096_u64).flat_map(|top| [0, 1, (1 << 52) - 1].map(|fraction| top << 52 | fraction));
    let subnormals = (0..52).flat_map(|bit| [1 << bit, (2 << bit) - 1]);
    for pattern in spread.chain(binades).chain(subnormals) {
        let (x, y) = (f64::from_bits(pattern), f32::from_bits((pattern >> 32) as u32 | pattern as u32 & 0xffff));
        assert_eq!(bits(&[root::Root::sqrt(x)]), bits(&[x.sqrt()]), "{x:e}");
        assert_eq!(bits(&[root::Root::sqrt(y)]), bits(&[y.sqrt()]), "{y:e}");
    }
}
