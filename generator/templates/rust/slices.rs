use super::registers::{Packed, bytes_as};
use super::vectors::Lanes;
use core::marker::PhantomData;
use core::mem::{MaybeUninit, size_of};
use core::ptr::{slice_from_raw_parts, slice_from_raw_parts_mut};

/// A slice that is read. It is a pointer, because it may be an [`Output`] too.
#[derive(Clone, Copy)]
pub struct Input<'a, T>(*const [T], PhantomData<&'a T>);

/// A slice that is written.
#[derive(Clone, Copy)]
pub struct Output<'a, T>(*mut [T], PhantomData<&'a T>);

impl<'a, T> Input<'a, T> {
    #[inline(always)]
    pub fn new(slice: &'a [T]) -> Self {
        Self(slice, PhantomData)
    }
}

impl<'a, T> Output<'a, T> {
    #[inline(always)]
    pub fn new(slice: &'a mut [T]) -> Self {
        Self(slice, PhantomData)
    }

    /// One slice as both.
    #[inline(always)]
    pub fn in_place(slice: &'a mut [T]) -> (Input<'a, T>, Self) {
        let both: *mut [T] = slice;
        (Input(both, PhantomData), Self(both, PhantomData))
    }
}

/// A slice, or a pair of such, that is taken `N` elements at a time.
pub trait Slices<const N: usize>: Copy {
    /// `N` elements of each.
    type Arrays;

    /// Panics if they differ in length.
    fn length(self) -> usize;

    /// The arrays as slices.
    ///
    /// # Safety
    /// The pointer must be valid for as long as they are used.
    unsafe fn of(arrays: *mut Self::Arrays) -> Self;
}

pub trait Source<const N: usize>: Slices<N> {
    /// # Safety
    /// The slices must have `N` elements from `at` on.
    unsafe fn load(self, at: usize) -> Self::Arrays;

    /// Reads into lanes of its own choice, which `store_rest` knows. Every lane gets one of the elements, so none starts a cold path.
    ///
    /// # Safety
    /// The slices must have `count` elements from `at` on, at least one and less than `N`.
    unsafe fn load_rest(self, at: usize, count: usize) -> Self::Arrays;
}

pub trait Sink<const N: usize>: Slices<N> {
    /// # Safety
    /// As for [`Source::load`].
    unsafe fn store(self, at: usize, arrays: Self::Arrays);

    /// # Safety
    /// As for [`Source::load_rest`].
    unsafe fn store_rest(self, at: usize, count: usize, arrays: Self::Arrays);
}

#[cold]
#[inline(never)]
fn lengths_differ(a: usize, b: usize) -> ! {
    panic!("the slices differ in length: {a} and {b}")
}

/// Calls the function with the greatest power of two that is not above `count`, which is less than `N`.
macro_rules! with_run_length {
    ($N:ident, $count:ident, $function:ident $arguments:tt) => {
        with_run_length!($N, $count, $function $arguments, 128 64 32 16 8 4 2)
    };
    ($N:ident, $count:ident, $function:ident $arguments:tt, $($run:literal)*) => {
        $(if const { $N > $run } && $count >= $run { $function::<_, $N, $run> $arguments } else)* {
            $function::<_, $N, 1> $arguments
        }
    };
}

/// The first and the last `RUN` of `count` elements, which together cover them, over and over.
#[inline(always)]
unsafe fn load_ends<T: Copy, const N: usize, const RUN: usize>(from: *const T, count: usize) -> [T; N] {
    // SAFETY: `count` is at least `RUN`.
    let ends = unsafe { [from.cast::<[T; RUN]>().read(), from.add(count - RUN).cast::<[T; RUN]>().read()] };
    Lanes::from_fn(|lane| ends[lane / RUN % 2][lane % RUN])
}

#[inline(always)]
unsafe fn store_ends<T: Copy, const N: usize, const RUN: usize>(to: *mut T, count: usize, ends: [T; N]) {
    // SAFETY: `count` is at least `RUN`, and the vector has twice as many lanes.
    unsafe {
        to.cast::<[T; RUN]>().write(bytes_as(&ends, 0));
        to.add(count - RUN).cast::<[T; RUN]>().write(bytes_as(&ends, RUN * size_of::<T>()));
    }
}

impl<T: Copy, const N: usize> Slices<N> for Input<'_, T> {
    type Arrays = [T; N];

    #[inline(always)]
    fn length(self) -> usize {
        self.0.len()
    }

    #[inline]
    unsafe fn of(array: *mut [T; N]) -> Self {
        Self(slice_from_raw_parts(array.cast(), N), PhantomData)
    }
}

impl<T: Copy, const N: usize> Slices<N> for Output<'_, T> {
    type Arrays = [T; N];

    #[inline(always)]
    fn length(self) -> usize {
        self.0.len()
    }

    #[inline]
    unsafe fn of(array: *mut [T; N]) -> Self {
        Self(slice_from_raw_parts_mut(array.cast(), N), PhantomData)
    }
}

impl<A: Slices<N>, B: Slices<N>, const N: usize> Slices<N> for (A, B) {
    type Arrays = (A::Arrays, B::Arrays);

    #[inline(always)]
    fn length(self) -> usize {
        let (a, b) = (self.0.length(), self.1.length());
        if a == b { a } else { lengths_differ(a, b) }
    }

    #[inline]
    unsafe fn of(pair: *mut Self::Arrays) -> Self {
        // SAFETY: both are fields of a valid pair.
        unsafe { (A::of(&raw mut (*pair).0), B::of(&raw mut (*pair).1)) }
    }
}

impl<T: Copy, const N: usize> Source<N> for Input<'_, T> {
    #[inline]
    unsafe fn load(self, at: usize) -> [T; N] {
        // SAFETY: the caller keeps within the slice.
        unsafe { (*((self.0 as *const T).add(at) as *const Packed<[T; N]>)).0 }
    }

    #[inline]
    unsafe fn load_rest(self, at: usize, count: usize) -> [T; N] {
        // SAFETY: the caller keeps within the slice.
        unsafe { with_run_length!(N, count, load_ends(self.0.cast::<T>().add(at), count)) }
    }
}

impl<T: Copy, const N: usize> Sink<N> for Output<'_, T> {
    #[inline]
    unsafe fn store(self, at: usize, array: [T; N]) {
        // SAFETY: the caller keeps within the slice.
        unsafe { (*((self.0 as *mut T).add(at) as *mut Packed<[T; N]>)).0 = array }
    }

    #[inline]
    unsafe fn store_rest(self, at: usize, count: usize, array: [T; N]) {
        // SAFETY: the caller keeps within the slice.
        unsafe { with_run_length!(N, count, store_ends(self.0.cast::<T>().add(at), count, array)) }
    }
}

impl<A: Source<N>, B: Source<N>, const N: usize> Source<N> for (A, B) {
    #[inline(always)]
    unsafe fn load(self, at: usize) -> Self::Arrays {
        // SAFETY: both have the pair's length.
        unsafe { (self.0.load(at), self.1.load(at)) }
    }

    #[inline(always)]
    unsafe fn load_rest(self, at: usize, count: usize) -> Self::Arrays {
        // SAFETY: both have the pair's length.
        unsafe { (self.0.load_rest(at, count), self.1.load_rest(at, count)) }
    }
}

impl<A: Sink<N>, B: Sink<N>, const N: usize> Sink<N> for (A, B) {
    #[inline(always)]
    unsafe fn store(self, at: usize, (first, second): Self::Arrays) {
        // SAFETY: both have the pair's length.
        unsafe {
            self.0.store(at, first);
            self.1.store(at, second);
        }
    }

    #[inline(always)]
    unsafe fn store_rest(self, at: usize, count: usize, (first, second): Self::Arrays) {
        // SAFETY: both have the pair's length.
        unsafe {
            self.0.store_rest(at, count, first);
            self.1.store_rest(at, count, second);
        }
    }
}

/// Applies `kernel` to all of `source`, `N` elements at a time, which are read before their results are written.
/// `again` is the function that calls this one.
///
/// # Safety
/// `again` must fill its second slices, and must not keep any.
#[inline(always)]
pub unsafe fn map<const N: usize, R: Source<N>, W: Sink<N>>(
    source: R,
    sink: W,
    kernel: impl Fn(R::Arrays) -> W::Arrays,
    again: impl Fn(R, W),
) {
    let length = (source, sink).length();
    let (whole, rest) = (length - length % N, length % N);
    let mut at = 0;
    // SAFETY: the whole vectors and the rest add up to the length of each slice.
    unsafe {
        while at < whole {
            sink.store(at, kernel(source.load(at)));
            at += N;
        }
        if const { N > 1 } && rest > 0 {
            let mut last = source.load_rest(whole, rest);
            // A second copy of the kernel is faster on short slices, but its debug information is slow to compile.
            let result = if cfg!(debug_assertions) {
                let mut result = MaybeUninit::uninit();
                again(R::of(&raw mut last), W::of(result.as_mut_ptr()));
                result.assume_init()
            } else {
                kernel(last)
            };
            sink.store_rest(whole, rest, result);
        }
    }
}
