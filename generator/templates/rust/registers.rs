use super::vectors::{Token, Vector};
use core::mem::{MaybeUninit, size_of};

/// The type of a lane.
///
/// # Safety
/// It has no padding, and any bits are a value of it.
pub unsafe trait Number: Copy {}

// SAFETY: an array has nothing but its elements.
unsafe impl<T: Number, const N: usize> Number for [T; N] {}
// SAFETY: every token's `Array` is an array, or two side by side.
unsafe impl<T: Number, S: Token> Number for Vector<T, S> {}

/// The same bits as another type.
#[inline(always)]
pub fn reinterpret<T: Number, R: Number>(from: T) -> R {
    union Either<T: Copy, R: Copy> {
        from: T,
        to: R,
    }
    const { assert!(size_of::<T>() == size_of::<R>()) };
    // SAFETY: both are plain numbers, of one size.
    unsafe { Either { from }.to }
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

/// An address that a kernel was given.
#[derive(Clone, Copy)]
pub struct Pointer<T>(*mut T);

impl<T: Copy> Pointer<T> {
    /// # Safety
    /// Each element that the kernel reaches from it must be valid for that access, and aligned.
    #[inline(always)]
    pub unsafe fn new(address: *const T) -> Self {
        Self(address.cast_mut())
    }

    #[inline(always)]
    pub fn address(self) -> *mut T {
        self.0
    }

    #[inline(always)]
    pub fn offset(self, distance: isize) -> Self {
        Self(self.0.wrapping_offset(distance))
    }

    #[inline(always)]
    pub fn read(self, index: usize) -> T {
        // SAFETY: the caller of `new` promised it.
        unsafe { self.0.wrapping_add(index).read() }
    }

    #[inline(always)]
    pub fn write(self, index: usize, value: T) {
        // SAFETY: the caller of `new` promised it.
        unsafe { self.0.wrapping_add(index).write(value) }
    }
}
