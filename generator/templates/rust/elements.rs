use super::inlining::unless_optimised;
use super::registers::{Number, reinterpret};
use super::vectors::{Lanes, Mask, Token, Vector};

/// Defines a float format that Rust lacks, which is only stored.
macro_rules! stored_float {
    ($Float:ident($Bits:ty), $name:literal) => {
        #[doc = concat!("A float of the format `", $name, "`, as its bits.")]
        #[derive(Clone, Copy, Debug, Default)]
        #[repr(transparent)]
        pub struct $Float($Bits);

        impl $Float {
            /// The value that has these bits.
            #[inline(always)]
            pub const fn from_bits(bits: $Bits) -> Self {
                Self(bits)
            }

            /// Its bits.
            #[inline(always)]
            pub const fn to_bits(self) -> $Bits {
                self.0
            }
        }
    };
}

/// Gives each type of lane the name of its vector, its constants and the bit cast to it.
macro_rules! elements {
    ($($Vector:ident = $Element:ty, $splat:ident, $bitcast:ident;)*) => {
        $(
            pub type $Vector<S> = Vector<$Element, S>;

            // SAFETY: it is an integer, a float, or the bits of a float.
            unsafe impl Number for $Element {}
        )*

        /// `S::f32(0.5)` has that value in each lane.
        pub trait Splat: Token {
            #[inline(always)]
            fn bool(value: bool) -> Mask<Self> {
                Mask(Lanes::splat(value))
            }
            $(
                #[inline(always)]
                fn $splat(value: $Element) -> $Vector<Self> {
                    unless_optimised::<fn(_) -> _>(Vector::splat)(value)
                }
            )*
        }

        impl<S: Token> Splat for S {}

        impl<T: Number, S: Token> Vector<T, S> {$(
            #[inline]
            pub fn $bitcast(self) -> $Vector<S> {
                reinterpret(self)
            }
        )*}
    };
}
