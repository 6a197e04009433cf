/// A float, or a register of them, whose value can be kept from the compiler. On Arm, LLVM would turn
/// `if x > 0.0 { x } else { 0.0 }` into a maximum that gives NaN for a signalling NaN.
pub trait Unseen: Copy {
    #[inline(always)]
    fn unseen(self) -> Self {
        self
    }
}

macro_rules! unseen {
    ($($Value:ty),*) => {$(
        impl Unseen for $Value {
            #[cfg(all(target_arch = "aarch64", target_feature = "neon", not(miri)))]
            #[inline(always)]
            fn unseen(mut self) -> Self {
                // SAFETY: it has no instruction.
                unsafe { core::arch::asm!("// {:v}", inout(vreg) self, options(pure, nomem, nostack, preserves_flags)) };
                self
            }
        }
    )*};
}

unseen!(f32, f64);
#[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
unseen!(core::arch::aarch64::float32x4_t, core::arch::aarch64::float64x2_t);
