/// `core` has no fused multiply-add. Where `std` is linked, its inherent method is chosen over this one.
pub trait Fused {
    fn mul_add(self, b: Self, c: Self) -> Self;
}

/// Implements it by an instruction that the compilation target has.
macro_rules! fused {
    ($($Float:ty: |$a:ident, $b:ident, $c:ident| $sum:expr;)*) => {$(
        impl Fused for $Float {
            #[inline]
            fn mul_add(self, $b: Self, $c: Self) -> Self {
                let $a = self;
                // SAFETY: the whole program is compiled with the feature.
                unsafe { $sum }
            }
        }
    )*};
}

#[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
use core::arch::aarch64::*;
#[cfg(all(target_arch = "x86", target_feature = "fma"))]
use core::arch::x86::*;
#[cfg(all(target_arch = "x86_64", target_feature = "fma"))]
use core::arch::x86_64::*;

#[cfg(all(any(target_arch = "x86", target_arch = "x86_64"), target_feature = "fma"))]
fused! {
    f32: |a, b, c| _mm_cvtss_f32(_mm_fmadd_ss(_mm_set_ss(a), _mm_set_ss(b), _mm_set_ss(c)));
    f64: |a, b, c| _mm_cvtsd_f64(_mm_fmadd_sd(_mm_set_sd(a), _mm_set_sd(b), _mm_set_sd(c)));
}

#[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
fused! {
    f32: |a, b, c| vfmas_lane_f32::<0>(c, a, vdup_n_f32(b));
    f64: |a, b, c| vfmad_lane_f64::<0>(c, a, vdup_n_f64(b));
}
