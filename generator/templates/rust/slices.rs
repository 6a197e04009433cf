use super::vectors::{Lanes, Packed, bytes_as};
use core::mem::{MaybeUninit, size_of};
use core::ptr::{slice_from_raw_parts, slice_from_raw_parts_mut};

/// A slice, or a pair of such. They are pointers, because an input may be an output too.
pub trait Slices: Copy {
    /// Panics if they differ in length.
    fn length(self) -> usize;
}

/// What vectors `V` are read from. The caller keeps `at` and `count` within the slices.
pub trait Source<V>: Slices {
    unsafe fn load(self, at: usize) -> V;
    /// Reads at least one element and less than a vector, into lanes of its own choice that `store_rest` knows.
    /// Every lane gets one of the elements, so none starts a cold path.
    unsafe fn load_rest(self, at: usize, count: usize) -> V;
    /// The lanes of a vector as slices.
    fn of(vector: &V) -> Self;
}

/// What vectors `V` are written to. The caller keeps `at` and `count` within the slices.
pub trait Sink<V>: Slices {
    const LANES: usize;
    unsafe fn store(self, at: usize, vector: V);
    unsafe fn store_rest(self, at: usize, count: usize, vector: V);
    /// The lanes of a vector as slices. The pointer must be valid.
    unsafe fn of(vector: *mut V) -> Self;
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
        $(if const { $N > $run } && $count >= $run { $function::<_, $N, $run, _> $arguments } else)* {
            $function::<_, $N, 1, _> $arguments
        }
    };
}

/// The first and the last `RUN` of `count` elements, which together cover them, over and over.
#[inline(always)]
unsafe fn load_ends<T: Copy, const N: usize, const RUN: usize, Isa>(from: *const T, count: usize) -> Lanes<T, N, Isa> {
    // SAFETY: `count` is at least `RUN`.
    let ends = unsafe { [from.cast::<[T; RUN]>().read(), from.add(count - RUN).cast::<[T; RUN]>().read()] };
    Lanes::from_fn(|lane| ends[lane / RUN % 2][lane % RUN])
}

#[inline(always)]
unsafe fn store_ends<T: Copy, const N: usize, const RUN: usize, Isa>(to: *mut T, count: usize, ends: Lanes<T, N, Isa>) {
    // SAFETY: `count` is at least `RUN`, and the vector has twice as many lanes.
    unsafe {
        to.cast::<[T; RUN]>().write(bytes_as(&ends, 0));
        to.add(count - RUN).cast::<[T; RUN]>().write(bytes_as(&ends, RUN * size_of::<T>()));
    }
}

impl<T> Slices for *const [T] {
    #[inline(always)]
    fn length(self) -> usize {
        self.len()
    }
}

impl<T> Slices for *mut [T] {
    #[inline(always)]
    fn length(self) -> usize {
        self.len()
    }
}

impl<A: Slices, B: Slices> Slices for (A, B) {
    #[inline(always)]
    fn length(self) -> usize {
        let (a, b) = (self.0.length(), self.1.length());
        if a == b { a } else { lengths_differ(a, b) }
    }
}

impl<T: Copy, const N: usize, Isa> Source<Lanes<T, N, Isa>> for *const [T] {
    #[inline]
    unsafe fn load(self, at: usize) -> Lanes<T, N, Isa> {
        // SAFETY: the caller keeps within the slice.
        unsafe { (*((self as *const T).add(at) as *const Packed<Lanes<T, N, Isa>>)).0 }
    }

    #[inline]
    unsafe fn load_rest(self, at: usize, count: usize) -> Lanes<T, N, Isa> {
        // SAFETY: the caller keeps within the slice.
        unsafe { with_run_length!(N, count, load_ends(self.cast::<T>().add(at), count)) }
    }

    #[inline]
    fn of(vector: &Lanes<T, N, Isa>) -> Self {
        slice_from_raw_parts((&raw const *vector).cast(), N)
    }
}

impl<T: Copy, const N: usize, Isa> Sink<Lanes<T, N, Isa>> for *mut [T] {
    const LANES: usize = N;

    #[inline]
    unsafe fn store(self, at: usize, vector: Lanes<T, N, Isa>) {
        // SAFETY: the caller keeps within the slice.
        unsafe { (*((self as *mut T).add(at) as *mut Packed<Lanes<T, N, Isa>>)).0 = vector }
    }

    #[inline]
    unsafe fn store_rest(self, at: usize, count: usize, vector: Lanes<T, N, Isa>) {
        // SAFETY: the caller keeps within the slice.
        unsafe { with_run_length!(N, count, store_ends(self.cast::<T>().add(at), count, vector)) }
    }

    #[inline]
    unsafe fn of(vector: *mut Lanes<T, N, Isa>) -> Self {
        slice_from_raw_parts_mut(vector.cast(), N)
    }
}

impl<V, W, A: Source<V>, B: Source<W>> Source<(V, W)> for (A, B) {
    #[inline(always)]
    unsafe fn load(self, at: usize) -> (V, W) {
        // SAFETY: both have the pair's length.
        unsafe { (self.0.load(at), self.1.load(at)) }
    }

    #[inline(always)]
    unsafe fn load_rest(self, at: usize, count: usize) -> (V, W) {
        // SAFETY: both have the pair's length.
        unsafe { (self.0.load_rest(at, count), self.1.load_rest(at, count)) }
    }

    #[inline]
    fn of((first, second): &(V, W)) -> Self {
        (A::of(first), B::of(second))
    }
}

impl<V, W, A: Sink<V>, B: Sink<W>> Sink<(V, W)> for (A, B) {
    const LANES: usize = A::LANES;

    #[inline(always)]
    unsafe fn store(self, at: usize, (first, second): (V, W)) {
        // SAFETY: both have the pair's length.
        unsafe {
            self.0.store(at, first);
            self.1.store(at, second);
        }
    }

    #[inline(always)]
    unsafe fn store_rest(self, at: usize, count: usize, (first, second): (V, W)) {
        // SAFETY: both have the pair's length.
        unsafe {
            self.0.store_rest(at, count, first);
            self.1.store_rest(at, count, second);
        }
    }

    #[inline]
    unsafe fn of(pair: *mut (V, W)) -> Self {
        // SAFETY: both are fields of a valid pair.
        unsafe { (A::of(&raw mut (*pair).0), B::of(&raw mut (*pair).1)) }
    }
}

/// Applies `kernel` to all of `source`, a vector at a time. Each vector is read before its results are written.
/// `again` is the function that calls this one.
///
/// # Safety
/// The slices must be valid, and all vectors in `V` and `W` must have the same number of lanes.
#[inline(always)]
pub unsafe fn map<V, W, R: Source<V>, S: Sink<W>>(source: R, sink: S, kernel: impl Fn(V) -> W, again: impl Fn(R, S)) {
    let length = (source, sink).length();
    let (whole, rest) = (length - length % S::LANES, length % S::LANES);
    let mut at = 0;
    // SAFETY: the whole vectors and the rest add up to the length of each slice.
    unsafe {
        while at < whole {
            sink.store(at, kernel(source.load(at)));
            at += S::LANES;
        }
        if const { S::LANES > 1 } && rest > 0 {
            let last = source.load_rest(whole, rest);
            // A second copy of the kernel is faster on short slices, but its debug information is slow to compile.
            let result = if cfg!(debug_assertions) {
                let mut result = MaybeUninit::uninit();
                again(R::of(&last), S::of(result.as_mut_ptr()));
                result.assume_init()
            } else {
                kernel(last)
            };
            sink.store_rest(whole, rest, result);
        }
    }
}
