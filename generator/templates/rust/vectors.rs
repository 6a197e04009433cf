use super::registers::{Number, reinterpret};

/// A token: it stands for one instruction set, one size of register and one number of lanes.
///
/// # Safety
/// The type is the proof that the processor has the instruction set. So it is private to the generated code, which
/// names it only in functions that have its features, or after a test for them.
pub unsafe trait Token: Copy {
    const LANES: usize;
    /// Whether kernels must be part of their callers, to get their features and keep their vectors in registers.
    const INLINES_KERNELS: bool;
    const IS_PAIR: bool = false;
    const IS_IN_STEP: bool = false;
    type Array<T: Copy>: Lanes<T>;
    /// How the instruction set holds a condition for each lane.
    type Conditions: Lanes<bool>;

    /// Hides which function is called until the token is known. Until then rustc would inline one that only passes
    /// its arguments on, and so take from LLVM the choice of whether to inline what that one calls.
    #[inline]
    fn once_known<F>(function: F) -> F {
        function
    }

    /// Makes the compiler compute a vector at this point. It would otherwise finish one half of a pair before it starts
    /// the other, to save registers.
    #[inline(always)]
    fn in_step<T: Copy>(_: Vector<T, Self>) {}

    /// Runs the code in a function of its own, which has the features.
    fn call<R>(code: impl Fn() -> R) -> R;
    /// The same, for code that seldom runs.
    fn call_cold<R>(code: impl Fn() -> R) -> R;
}

/// Defines a token, in the module of its instruction set.
macro_rules! token {
    ($Token:ident, $lanes:literal, $Conditions:ty $(, $class:ident($Register:ty))?) => {
        #[derive(Clone, Copy)]
        #[allow(dead_code, reason = "some serve only the builtins of a cargo feature")]
        pub struct $Token;

        #[allow(unsafe_code)]
        // SAFETY: only the generated code can name it, and does so where the processor has the features.
        unsafe impl Token for $Token {
            const LANES: usize = $lanes;
            const INLINES_KERNELS: bool = super::INLINES_KERNELS;
            type Array<T: Copy> = [T; $lanes];
            type Conditions = $Conditions;

            $(token!(@in_step $class $Register);)?
            token!(@call call #[inline(never)]);
            token!(@call call_cold #[inline(never)] #[cold]);
        }
    };
    (@in_step $class:ident $Register:ty) => {
        #[inline(always)]
        fn in_step<T: Copy>(vector: Vector<T, Self>) {
            with_features! {
                #[inline]
                unsafe fn read(register: $Register) {
                    // SAFETY: it has no instruction.
                    unsafe { core::arch::asm!("/* {0} */", in($class) register, options(nomem, nostack, preserves_flags)) }
                }
            }
            if const { size_of::<Vector<T, Self>>() >= size_of::<$Register>() } {
                // SAFETY: the token proves that the processor has the features, and any bits are a register.
                unsafe { read(bytes_as(&vector, 0)) }
            }
        }
    };
    (@call $name:ident $(#[$attribute:meta])*) => {
        #[inline(always)]
        fn $name<R>(code: impl Fn() -> R) -> R {
            with_features! {
                $(#[$attribute])*
                unsafe fn call<R>(code: impl Fn() -> R) -> R {
                    code()
                }
            }
            // SAFETY: the token proves that the processor has the features.
            unsafe { call(code) }
        }
    };
}

pub(crate) use token;

/// What holds a `T` for each lane.
pub trait Lanes<T>: Copy {
    const COUNT: usize;

    fn splat(value: T) -> Self;
    fn from_fn(lane: impl Fn(usize) -> T) -> Self;
    fn lane(&self, index: usize) -> T;
}

impl<T: Copy, const N: usize> Lanes<T> for [T; N] {
    const COUNT: usize = N;

    #[inline(always)]
    fn splat(value: T) -> Self {
        [value; N]
    }

    #[inline(always)]
    fn from_fn(lane: impl Fn(usize) -> T) -> Self {
        let (mut lanes, mut index) = ([lane(0); N], 1);
        while index < N {
            lanes[index] = lane(index);
            index += 1;
        }
        lanes
    }

    #[inline(always)]
    fn lane(&self, index: usize) -> T {
        self[index]
    }
}

/// A number for each lane of `S`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Vector<T: Copy, S: Token>(pub S::Array<T>);

impl<T: Copy, S: Token> Vector<T, S> {
    #[inline]
    pub fn new<const N: usize>(lanes: [T; N]) -> Self
    where
        T: Number,
    {
        reinterpret(lanes)
    }

    #[inline(always)]
    pub fn splat(value: T) -> Self {
        Self(Lanes::splat(value))
    }

    #[inline(always)]
    pub fn from_fn(lane: impl Fn(usize) -> T) -> Self {
        Self(Lanes::from_fn(lane))
    }

    #[inline(always)]
    pub fn lane(&self, index: usize) -> T {
        self.0.lane(index)
    }

    /// What goes into memory.
    #[inline(always)]
    pub fn stored(self) -> Self {
        self
    }
}

/// A condition for each lane of `S`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Mask<S: Token>(pub S::Conditions);

impl<S: Token> Mask<S> {
    #[inline(always)]
    pub fn from_fn(lane: impl Fn(usize) -> bool) -> Self {
        Self(Lanes::from_fn(lane))
    }

    #[inline(always)]
    pub fn lane(&self, index: usize) -> bool {
        self.0.lane(index)
    }

    /// What goes into memory.
    #[inline(always)]
    pub fn stored(self) -> Vector<bool, S> {
        Vector::from_fn(|index| self.lane(index))
    }
}

/// `N` conditions, each a signed integer that is all ones or all zeros.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct LaneMask<T, const N: usize>([T; N]);

impl<T: Copy + From<i8> + Into<i64>, const N: usize> Lanes<bool> for LaneMask<T, N> {
    const COUNT: usize = N;

    #[inline(always)]
    fn splat(value: bool) -> Self {
        Self::from_fn(|_| value)
    }

    #[inline(always)]
    fn from_fn(lane: impl Fn(usize) -> bool) -> Self {
        Self(Lanes::from_fn(|index| T::from(if lane(index) { -1 } else { 0 })))
    }

    #[inline(always)]
    fn lane(&self, index: usize) -> bool {
        self.0[index].into() < 0
    }
}

impl<T: Copy + From<i8> + Into<i64>, const N: usize> LaneMask<T, N> {
    /// The same conditions in integers of another size.
    #[inline(always)]
    pub fn resize<U: Copy + From<i8>>(&self) -> LaneMask<U, N> {
        let (mut lanes, mut index) = ([U::from(0); N], 0);
        while index < N {
            lanes[index] = U::from(if self.lane(index) { -1 } else { 0 });
            index += 1;
        }
        LaneMask(lanes)
    }
}

/// `N` conditions, a bit each. The other bits are zero.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct BitMask<const N: usize>(pub u64);

impl<const N: usize> BitMask<N> {
    #[inline(always)]
    pub fn new(bits: u64) -> Self {
        Self(bits & (u64::MAX >> (64 - N)))
    }
}

impl<const N: usize> Lanes<bool> for BitMask<N> {
    const COUNT: usize = N;

    #[inline(always)]
    fn splat(value: bool) -> Self {
        Self::new(if value { u64::MAX } else { 0 })
    }

    #[inline(always)]
    fn from_fn(lane: impl Fn(usize) -> bool) -> Self {
        Self::new((0..N).fold(0, |bits, index| bits | u64::from(lane(index)) << index))
    }

    #[inline(always)]
    fn lane(&self, index: usize) -> bool {
        self.0 >> index & 1 != 0
    }
}
