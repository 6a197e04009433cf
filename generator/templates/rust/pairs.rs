use super::registers::Packed;
use super::vectors::{Lanes, Mask, Token, Vector};
use core::mem::size_of;

/// The token of the vectors that are one of `A` and one of `B`. Each operation takes the first and then the second, so
/// two chains of operations overlap. If `IN_STEP`, the compiler must keep that order for the products.
#[derive(Clone, Copy)]
pub struct Pair<A, B, const IN_STEP: bool>(A, B);

// SAFETY: it is made of two tokens.
unsafe impl<A: Token, B: Token, const IN_STEP: bool> Token for Pair<A, B, IN_STEP> {
    const LANES: usize = A::LANES + B::LANES;
    const INLINES_KERNELS: bool = A::INLINES_KERNELS;
    const IS_PAIR: bool = true;
    const IS_IN_STEP: bool = IN_STEP;
    type Array<T: Copy> = Both<A::Array<T>, B::Array<T>>;
    type Conditions = Both<A::Conditions, B::Conditions>;

    #[inline(always)]
    fn call<R>(code: impl Fn() -> R) -> R {
        A::call(code)
    }

    #[inline(always)]
    fn call_cold<R>(code: impl Fn() -> R) -> R {
        A::call_cold(code)
    }
}

/// The lanes of a pair. Both halves have the same alignment, so nothing lies between them.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Both<A, B>(A, B);

impl<T, A: Lanes<T>, B: Lanes<T>> Lanes<T> for Both<A, B>
where
    T: Copy,
{
    const COUNT: usize = A::COUNT + B::COUNT;

    #[inline(always)]
    fn splat(value: T) -> Self {
        Self(A::splat(value), B::splat(value))
    }

    #[inline(always)]
    fn from_fn(lane: impl Fn(usize) -> T) -> Self {
        Self(A::from_fn(&lane), B::from_fn(|index| lane(A::COUNT + index)))
    }

    #[inline(always)]
    fn lane(&self, index: usize) -> T {
        if index < A::COUNT { self.0.lane(index) } else { self.1.lane(index - A::COUNT) }
    }
}

/// The token of a block of `REGISTERS` vectors.
pub trait Times<const REGISTERS: usize> {
    type Block<const IN_STEP: bool>;
}

macro_rules! times {
    ($($registers:literal = $First:ty, $Second:ty;)*) => {$(
        impl<S> Times<$registers> for S {
            type Block<const IN_STEP: bool> = Pair<$First, $Second, IN_STEP>;
        }
    )*};
}

type Two<S, const IN_STEP: bool> = Pair<S, S, IN_STEP>;

times! {
    2 = S, S;
    3 = Two<S, IN_STEP>, S;
    4 = Two<S, IN_STEP>, Two<S, IN_STEP>;
    6 = Two<Two<S, IN_STEP>, IN_STEP>, Two<S, IN_STEP>;
}

/// An operand or a result of an operation of `Pair<A, B>`, and what it is to the same operation of `A` and of `B`.
pub trait Halves<A, B> {
    type First;
    type Second;

    fn halves(self) -> (Self::First, Self::Second);
    fn of_halves(first: Self::First, second: Self::Second) -> Self;
}

/// The same bytes as another type.
///
/// # Safety
/// They must be a valid `R`.
#[inline(always)]
unsafe fn same_bytes<T: Copy, R: Copy>(from: T) -> R {
    union Either<T: Copy, R: Copy> {
        from: T,
        to: R,
    }
    assert!(size_of::<T>() == size_of::<R>());
    // SAFETY: passed on to the caller.
    unsafe { Either { from }.to }
}

macro_rules! halves {
    ($($Whole:ident$(<$T:ident>)?),*) => {$(
        impl<$($T: Copy,)? S: Token, A: Token, B: Token> Halves<A, B> for $Whole<$($T,)? S> {
            type First = $Whole<$($T,)? A>;
            type Second = $Whole<$($T,)? B>;

            #[inline(always)]
            fn halves(self) -> (Self::First, Self::Second) {
                // SAFETY: `by_halves` gives the halves of a pair, whose lanes lie side by side.
                let Packed(first, second) = unsafe { same_bytes(self) };
                (first, second)
            }

            #[inline(always)]
            fn of_halves(first: Self::First, second: Self::Second) -> Self {
                // SAFETY: as above.
                unsafe { same_bytes(Packed(first, second)) }
            }
        }
    )*};
}

halves!(Vector<T>, Mask);

/// A table serves both halves.
impl<T, const N: usize, A, B> Halves<A, B> for &[T; N] {
    type First = Self;
    type Second = Self;

    #[inline(always)]
    fn halves(self) -> (Self, Self) {
        (self, self)
    }

    #[inline(always)]
    fn of_halves(first: Self, _: Self) -> Self {
        first
    }
}

/// Whether a condition holds in any lane.
impl<A, B> Halves<A, B> for bool {
    type First = bool;
    type Second = bool;

    #[inline(always)]
    fn halves(self) -> (bool, bool) {
        (self, self)
    }

    #[inline(always)]
    fn of_halves(first: bool, second: bool) -> bool {
        first | second
    }
}

/// Has a pair return the operation on each of its halves. `in_step` marks a product.
macro_rules! by_halves {
    ($name:ident($($arg:ident),*) $(, $in_step:ident)?) => {
        if const { S::IS_PAIR } {
            $(let $arg = Halves::<S::First, S::Second>::halves($arg);)*
            let first = operation!(S::First, $name($($arg.0),*));
            $(if const { S::IS_IN_STEP } { <S::First as Token>::$in_step(first) })?
            let second = operation!(S::Second, $name($($arg.1),*));
            $(if const { S::IS_IN_STEP } { <S::Second as Token>::$in_step(second) })?
            return Halves::<S::First, S::Second>::of_halves(first, second);
        }
    };
}

pub(crate) use by_halves;
