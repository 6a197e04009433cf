pub use core::hint::black_box;
use core::marker::PhantomData;
use core::mem::{MaybeUninit, size_of};
use core::ptr::copy_nonoverlapping;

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

/// The bytes of `from` that start at `offset`, cut or filled up with zeros to make an `R`.
///
/// # Safety
/// Any bytes must be a valid `R`, and `T` must have no padding.
#[inline(always)]
pub unsafe fn bytes_as<T, R>(from: &T, offset: usize) -> R {
    let mut to = MaybeUninit::<R>::zeroed();
    let count = size_of::<R>().min(size_of::<T>() - offset);
    // SAFETY: `count` keeps within both values.
    unsafe {
        copy_nonoverlapping((from as *const T).cast::<u8>().add(offset), to.as_mut_ptr().cast(), count);
        to.assume_init()
    }
}

impl<T: Copy, const N: usize, Isa> Lanes<T, N, Isa> {
    #[inline(always)]
    pub fn new(lanes: [T; N]) -> Self {
        Self(lanes, PhantomData)
    }

    #[inline(always)]
    pub fn splat(value: T) -> Self {
        Self::new([value; N])
    }

    #[inline(always)]
    pub fn from_fn(lane: impl Fn(usize) -> T) -> Self {
        let mut lanes = [lane(0); N];
        let mut index = 1;
        while index < N {
            lanes[index] = lane(index);
            index += 1;
        }
        Self::new(lanes)
    }

    #[inline(always)]
    pub fn lane(self, index: usize) -> T {
        self.0[index]
    }

    #[inline(always)]
    pub fn array(self) -> [T; N] {
        self.0
    }

    /// The lanes from `first` on, as a register or as other lanes.
    ///
    /// # Safety
    /// Any bytes must be a valid `R`.
    #[inline(always)]
    pub unsafe fn part<R>(self, first: usize) -> R {
        // SAFETY: lanes are numbers, which have no padding.
        unsafe { bytes_as(&self.0, first * size_of::<T>()) }
    }

    /// Joins the first `L` lanes of each register.
    ///
    /// # Safety
    /// Any bytes must be a valid `T`, and `R` must have no padding.
    #[inline(always)]
    pub unsafe fn join<const L: usize, const PARTS: usize>(registers: [impl Copy; PARTS]) -> Self {
        // SAFETY: passed on to the caller.
        unsafe {
            let mut parts: [[T; L]; PARTS] = [bytes_as(&registers[0], 0); PARTS];
            let mut index = 1;
            while index < PARTS {
                parts[index] = bytes_as(&registers[index], 0);
                index += 1;
            }
            Self::new(bytes_as(&parts, 0))
        }
    }
}

/// A condition held in a signed integer: all ones, or all zeros.
impl<T: Copy + From<i8> + PartialOrd, const N: usize, Isa> Lanes<T, N, Isa> {
    #[inline(always)]
    pub fn from_truths(lane: impl Fn(usize) -> bool) -> Self {
        Self::from_fn(|index| T::from(-i8::from(lane(index))))
    }

    #[inline(always)]
    pub fn truth(self, index: usize) -> bool {
        self.0[index] < T::from(0)
    }

    #[inline(always)]
    pub fn truths(self) -> Lanes<bool, N, Isa> {
        Lanes::from_fn(|index| self.truth(index))
    }

    /// The same conditions in integers of another size.
    #[inline(always)]
    pub fn resize<U: Copy + From<i8> + PartialOrd, Other>(self) -> Lanes<U, N, Other> {
        Lanes::from_truths(|index| self.truth(index))
    }
}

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

/// Tells the compiler that the branch that calls it is seldom taken.
#[cold]
#[inline(always)]
pub fn cold() {}
