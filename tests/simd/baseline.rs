//! The instruction set that a program is compiled for, whose functions need no `unsafe`, and the portable code.

use lanesmith_simd::portable;

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64", target_feature = "simd128"))]
#[test]
fn a_register_of_the_baseline_gives_the_bits_of_its_slices() {
    #[cfg(target_arch = "aarch64")]
    use {lanesmith_simd::neon as isa, std::arch::aarch64::float32x4_t as Register};
    #[cfg(target_arch = "wasm32")]
    use {lanesmith_simd::simd128 as isa, std::arch::wasm32::v128 as Register};
    #[cfg(target_arch = "x86_64")]
    use {lanesmith_simd::sse2 as isa, std::arch::x86_64::__m128 as Register};

    let (x, mut expected) = ([0.5, -0.0, 1e30, f32::NAN], [0.0; 4]);
    isa::precise::sin_f32(&x, &mut expected);
    // SAFETY: a register is four floats.
    let found: [f32; 4] =
        unsafe { std::mem::transmute(isa::precise::sin_f32x4(std::mem::transmute::<[f32; 4], Register>(x))) };
    assert_eq!(crate::bits(&found), crate::bits(&expected));
}

#[test]
fn the_portable_code_fuses_where_the_compilation_target_can() {
    let (near_one, mut rest) = ([1.0 + f64::EPSILON], [f64::NAN]);
    portable::precise::mad_f64(&near_one, &near_one, &[-1.0 - 2.0 * f64::EPSILON], &mut rest);
    let fuses = cfg!(any(target_feature = "fma", target_arch = "aarch64", target_arch = "riscv64"));
    assert_eq!(rest[0], if fuses { f64::EPSILON * f64::EPSILON } else { 0.0 });
}
