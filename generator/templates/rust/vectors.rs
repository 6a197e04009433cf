pub use core::hint::black_box;
use core::marker::PhantomData;
use core::mem::MaybeUninit;

/// `N` values. `Isa` is private to the module of an instruction set, and picks the operators.
#[repr(transparent)]
pub struct Lanes<T, const N: usize, Isa>([T; N], PhantomData<Isa>);

impl<T: Copy, const N: usize, Isa> Copy for Lanes<T, N, Isa> {}

impl<T: Copy, const N: usize, Isa> Clone for Lanes<T, N, Isa> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

/// Two values side by side, at any address. Plain reads of these replace `copy_nonoverlapping`, whose check under debug
/// assertions keeps every vector in memory.
#[derive(Clone, Copy)]
#[repr(C, packed)]
pub struct Packed<A: Copy, B: Copy = ()>(pub A, pub B);

/// A value with a register of zeros behind it, and what those bytes are from `SKIP` on.
#[repr(C)]
pub union Bytes<T: Copy, const SKIP: usize, R: Copy> {
    pub of: Packed<T, [u64; 8]>,
    pub read: Packed<[u8; SKIP], R>,
}

/// The bytes of a value from an offset on, cut or filled up with zeros to make a register or other lanes.
/// As a function it would leave its variables in the debug information of every operation, which doubles the time to compile.
macro_rules! recast {
    ($value:expr $(, $offset:literal)? $(,)?) => {
        Bytes::<_, { 0 $(+ $offset)? }, _> { of: Packed($value, const { [0; 8] }) }.read.1
    };
}

/// Joins the first so many bytes of each register.
macro_rules! rejoin {
    ($bytes:literal, $($register:expr),+ $(,)?) => {
        recast!([$(Bytes::<_, 0, [u8; $bytes]> { of: Packed($register, const { [0; 8] }) }.read.1),+])
    };
}

pub(crate) use {recast, rejoin};

/// The bytes of `from` that start at `offset`, cut or filled up with zeros to make an `R`.
///
/// # Safety
/// Any bytes must be a valid `R`, `T` must have no padding, and `offset` must be within it.
#[inline]
pub unsafe fn bytes_as<T: Copy, R: Copy>(from: &T, offset: usize) -> R {
    let padded = Packed(*from, const { MaybeUninit::<R>::zeroed() });
    // SAFETY: the zeros are as long as an `R`.
    unsafe { (*((&raw const padded as *const u8).wrapping_add(offset) as *const Packed<R>)).0 }
}

impl<T: Copy, const N: usize, Isa> Lanes<T, N, Isa> {
    #[inline]
    pub fn new(lanes: [T; N]) -> Self {
        Self(lanes, PhantomData)
    }

    #[inline]
    pub fn splat(value: T) -> Self {
        Self([value; N], PhantomData)
    }

    #[inline(always)]
    pub fn from_fn(lane: impl Fn(usize) -> T) -> Self {
        let mut lanes = [lane(0); N];
        let mut index = 1;
        while index < N {
            lanes[index] = lane(index);
            index += 1;
        }
        Self(lanes, PhantomData)
    }

    #[inline]
    pub fn lane(&self, index: usize) -> T {
        self.0[index]
    }

    #[inline]
    pub fn array(self) -> [T; N] {
        self.0
    }
}

/// A signed integer that holds a condition: all ones, or all zeros.
pub trait Truth: Copy {
    const TRUE: Self;
    const FALSE: Self;
}

macro_rules! truths {
    ($($Int:ty),*) => {$(
        impl Truth for $Int {
            const TRUE: Self = -1;
            const FALSE: Self = 0;
        }

        impl<const N: usize, Isa> Lanes<$Int, N, Isa> {
            #[inline(always)]
            pub fn from_truths(lane: impl Fn(usize) -> bool) -> Self {
                Self::from_fn(|index| if lane(index) { -1 } else { 0 })
            }

            #[inline(always)]
            pub fn truth(&self, index: usize) -> bool {
                self.0[index] < 0
            }

            #[inline(always)]
            pub fn truths(self) -> Lanes<bool, N, Isa> {
                Lanes::from_fn(|index| self.truth(index))
            }

            /// The same conditions in integers of another size.
            #[inline(always)]
            pub fn resize<U: Truth, Other>(&self) -> Lanes<U, N, Other> {
                let (mut lanes, mut index) = ([U::FALSE; N], 0);
                while index < N {
                    lanes[index] = if self.0[index] < 0 { U::TRUE } else { U::FALSE };
                    index += 1;
                }
                Lanes(lanes, PhantomData)
            }
        }
    )*};
}

truths!(i8, i16, i32, i64);

/// `N` conditions, a bit each. The other bits are zero.
#[repr(transparent)]
pub struct Bits<const N: usize, Isa>(u64, PhantomData<Isa>);

impl<const N: usize, Isa> Copy for Bits<N, Isa> {}

impl<const N: usize, Isa> Clone for Bits<N, Isa> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<const N: usize, Isa> Bits<N, Isa> {
    #[inline(always)]
    pub fn new(bits: u64) -> Self {
        Self(bits & (u64::MAX >> (64 - N)), PhantomData)
    }

    #[inline(always)]
    pub fn bits(self) -> u64 {
        self.0
    }

    #[inline(always)]
    pub fn from_truths(lane: impl Fn(usize) -> bool) -> Self {
        Self::new((0..N).fold(0, |bits, index| bits | u64::from(lane(index)) << index))
    }

    #[inline(always)]
    pub fn truth(self, index: usize) -> bool {
        self.0 >> index & 1 != 0
    }

    #[inline(always)]
    pub fn truths(self) -> Lanes<bool, N, Isa> {
        Lanes::from_fn(|index| self.truth(index))
    }
}

/// Hides which function is called, but only from a build that does not optimise.
#[inline]
pub fn unless_optimised<F>(function: F) -> F {
    function
}

/// Tells the compiler that the branch that calls it is seldom taken.
#[cold]
#[inline(always)]
pub fn cold() {}
