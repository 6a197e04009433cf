use super::registers::{Packed, bytes_as};
use super::vectors::{Token, Vector};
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

/// A slice, or a pair of such, that is taken a vector of the token `S` at a time.
pub trait Slices<S>: Copy {
    /// A vector of each.
    type Vectors;

    /// Panics if they differ in length.
    fn length(self) -> usize;

    /// The vectors as slices.
    ///
    /// # Safety
    /// The pointer must be valid for as long as they are used.
    unsafe fn of(vectors: *mut Self::Vectors) -> Self;
}

pub trait Source<S>: Slices<S> {
    /// # Safety
    /// The slices must have a vector from `at` on.
    unsafe fn load(self, at: usize) -> Self::Vectors;

    /// Reads into lanes of its own choice, which `store_rest` knows. Every lane gets one of the elements, so none starts a cold path.
    ///
    /// # Safety
    /// The slices must have `count` elements from `at` on, at least one and less than a vector.
    unsafe fn load_rest(self, at: usize, count: usize) -> Self::Vectors;
}

pub trait Sink<S>: Slices<S> {
    /// # Safety
    /// As for [`Source::load`].
    unsafe fn store(self, at: usize, vectors: Self::Vectors);

    /// # Safety
    /// As for [`Source::load_rest`].
    unsafe fn store_rest(self, at: usize, count: usize, vectors: Self::Vectors);
}

#[cold]
#[inline(never)]
fn lengths_differ(a: usize, b: usize) -> ! {
    panic!("the slices differ in length: {a} and {b}")
}

/// Calls the function with the greatest power of two that is not above `count`, which is less than the lanes of `S`.
macro_rules! with_run_length {
    ($count:ident, $function:ident $arguments:tt) => {
        with_run_length!($count, $function $arguments, 128 64 32 16 8 4 2)
    };
    ($count:ident, $function:ident $arguments:tt, $($run:literal)*) => {
        $(if const { S::LANES > $run } && $count >= $run { $function::<_, S, $run> $arguments } else)* {
            $function::<_, S, 1> $arguments
        }
    };
}

/// The first and the last `RUN` of `count` elements, which together cover them, over and over.
#[inline(always)]
unsafe fn load_ends<T: Copy, S: Token, const RUN: usize>(from: *const T, count: usize) -> Vector<T, S> {
    // SAFETY: `count` is at least `RUN`.
    let ends = unsafe { [from.cast::<[T; RUN]>().read(), from.add(count - RUN).cast::<[T; RUN]>().read()] };
    Vector::from_fn(|lane| ends[lane / RUN % 2][lane % RUN])
}

#[inline(always)]
unsafe fn store_ends<T: Copy, S: Token, const RUN: usize>(to: *mut T, count: usize, ends: Vector<T, S>) {
    // SAFETY: `count` is at least `RUN`, and the vector has twice as many lanes.
    unsafe {
        to.cast::<[T; RUN]>().write(bytes_as(&ends, 0));
        to.add(count - RUN).cast::<[T; RUN]>().write(bytes_as(&ends, RUN * size_of::<T>()));
    }
}

impl<T: Copy, S: Token> Slices<S> for Input<'_, T> {
    type Vectors = Vector<T, S>;

    #[inline(always)]
    fn length(self) -> usize {
        self.0.len()
    }

    #[inline]
    unsafe fn of(vector: *mut Vector<T, S>) -> Self {
        Self(slice_from_raw_parts(vector.cast(), S::LANES), PhantomData)
    }
}

impl<T: Copy, S: Token> Slices<S> for Output<'_, T> {
    type Vectors = Vector<T, S>;

    #[inline(always)]
    fn length(self) -> usize {
        self.0.len()
    }

    #[inline]
    unsafe fn of(vector: *mut Vector<T, S>) -> Self {
        Self(slice_from_raw_parts_mut(vector.cast(), S::LANES), PhantomData)
    }
}

impl<A: Slices<S>, B: Slices<S>, S> Slices<S> for (A, B) {
    type Vectors = (A::Vectors, B::Vectors);

    #[inline(always)]
    fn length(self) -> usize {
        let (a, b) = (A::length(self.0), B::length(self.1));
        if a == b { a } else { lengths_differ(a, b) }
    }

    #[inline]
    unsafe fn of(pair: *mut Self::Vectors) -> Self {
        // SAFETY: both are fields of a valid pair.
        unsafe { (A::of(&raw mut (*pair).0), B::of(&raw mut (*pair).1)) }
    }
}

impl<T: Copy, S: Token> Source<S> for Input<'_, T> {
    #[inline]
    unsafe fn load(self, at: usize) -> Vector<T, S> {
        // SAFETY: the caller keeps within the slice.
        unsafe { (*((self.0 as *const T).add(at) as *const Packed<Vector<T, S>>)).0 }
    }

    #[inline]
    unsafe fn load_rest(self, at: usize, count: usize) -> Vector<T, S> {
        // SAFETY: the caller keeps within the slice.
        unsafe { with_run_length!(count, load_ends(self.0.cast::<T>().add(at), count)) }
    }
}

impl<T: Copy, S: Token> Sink<S> for Output<'_, T> {
    #[inline]
    unsafe fn store(self, at: usize, vector: Vector<T, S>) {
        // SAFETY: the caller keeps within the slice.
        unsafe { (*((self.0 as *mut T).add(at) as *mut Packed<Vector<T, S>>)).0 = vector }
    }

    #[inline]
    unsafe fn store_rest(self, at: usize, count: usize, vector: Vector<T, S>) {
        // SAFETY: the caller keeps within the slice.
        unsafe { with_run_length!(count, store_ends(self.0.cast::<T>().add(at), count, vector)) }
    }
}

impl<A: Source<S>, B: Source<S>, S> Source<S> for (A, B) {
    #[inline(always)]
    unsafe fn load(self, at: usize) -> Self::Vectors {
        // SAFETY: both have the pair's length.
        unsafe { (self.0.load(at), self.1.load(at)) }
    }

    #[inline(always)]
    unsafe fn load_rest(self, at: usize, count: usize) -> Self::Vectors {
        // SAFETY: both have the pair's length.
        unsafe { (self.0.load_rest(at, count), self.1.load_rest(at, count)) }
    }
}

impl<A: Sink<S>, B: Sink<S>, S> Sink<S> for (A, B) {
    #[inline(always)]
    unsafe fn store(self, at: usize, (first, second): Self::Vectors) {
        // SAFETY: both have the pair's length.
        unsafe {
            self.0.store(at, first);
            self.1.store(at, second);
        }
    }

    #[inline(always)]
    unsafe fn store_rest(self, at: usize, count: usize, (first, second): Self::Vectors) {
        // SAFETY: both have the pair's length.
        unsafe {
            self.0.store_rest(at, count, first);
            self.1.store_rest(at, count, second);
        }
    }
}

/// After a block that has a rare lane, so many vectors go one at a time. Where such lanes are many, little is done twice.
const DETOUR: usize = 32;

/// Applies `kernel` from `at` on to one block of the token `S` after another, until it gives `None` or too few elements
/// are left. Gives the place of the first element that it has not done.
///
/// # Safety
/// `length` must be that of each slice.
#[inline(always)]
pub unsafe fn map_blocks<S: Token, R: Source<S>, W: Sink<S>>(
    (source, sink): (R, W),
    (mut at, length): (usize, usize),
    kernel: impl Fn(R::Vectors) -> Option<W::Vectors>,
) -> usize {
    let Some(last) = length.checked_sub(S::LANES) else { return at };
    // SAFETY: the slices have a block from `at` on.
    unsafe {
        while at <= last {
            let Some(results) = kernel(source.load(at)) else { break };
            sink.store(at, results);
            at += S::LANES;
        }
    }
    at
}

/// Applies `kernel` to all of `source`, a vector at a time. Each is read before its results are written.
/// If `HAS_BLOCKS`, `blocks` does what it can first, as [`map_blocks`] does. `again` is the function that calls this one.
///
/// # Safety
/// `blocks` must give a multiple of the lanes, up to the length. `again` must fill its second slices, and must not keep any.
#[inline(always)]
pub unsafe fn map<S: Token, const HAS_BLOCKS: bool, R: Source<S>, W: Sink<S>>(
    (source, sink): (R, W),
    blocks: impl Fn((usize, usize)) -> usize,
    kernel: impl Fn(R::Vectors) -> W::Vectors,
    again: impl Fn(R, W),
) {
    let length = Slices::<S>::length((source, sink));
    let (whole, rest) = (length - length % S::LANES, length % S::LANES);
    let mut at = 0;
    // SAFETY: the whole vectors and the rest add up to the length of each slice.
    unsafe {
        loop {
            let mut end = whole;
            if HAS_BLOCKS {
                at = blocks((at, length));
                end = whole.min(at.saturating_add(DETOUR * S::LANES));
            }
            while at < end {
                sink.store(at, kernel(source.load(at)));
                at += S::LANES;
            }
            if end == whole {
                break;
            }
        }
        if const { S::LANES > 1 } && rest > 0 {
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
