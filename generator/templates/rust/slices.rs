use super::vectors::Lanes;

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
}

/// What vectors `V` are written to. The caller keeps `at` and `count` within the slices.
pub trait Sink<V>: Slices {
    const LANES: usize;
    unsafe fn store(self, at: usize, vector: V);
    unsafe fn store_rest(self, at: usize, count: usize, vector: V);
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
        to.cast::<[T; RUN]>().write(ends.part(0));
        to.add(count - RUN).cast::<[T; RUN]>().write(ends.part(RUN));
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
    #[inline(always)]
    unsafe fn load(self, at: usize) -> Lanes<T, N, Isa> {
        // SAFETY: the caller keeps within the slice, and an array is aligned as its elements are.
        Lanes::new(unsafe { self.cast::<T>().add(at).cast::<[T; N]>().read() })
    }

    #[inline]
    unsafe fn load_rest(self, at: usize, count: usize) -> Lanes<T, N, Isa> {
        // SAFETY: the caller keeps within the slice.
        unsafe { with_run_length!(N, count, load_ends(self.cast::<T>().add(at), count)) }
    }
}

impl<T: Copy, const N: usize, Isa> Sink<Lanes<T, N, Isa>> for *mut [T] {
    const LANES: usize = N;

    #[inline(always)]
    unsafe fn store(self, at: usize, vector: Lanes<T, N, Isa>) {
        // SAFETY: the caller keeps within the slice, and an array is aligned as its elements are.
        unsafe { self.cast::<T>().add(at).cast::<[T; N]>().write(vector.array()) }
    }

    #[inline]
    unsafe fn store_rest(self, at: usize, count: usize, vector: Lanes<T, N, Isa>) {
        // SAFETY: the caller keeps within the slice.
        unsafe { with_run_length!(N, count, store_ends(self.cast::<T>().add(at), count, vector)) }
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
}

/// Applies `kernel` to all of `source`, a vector at a time. Each vector is read before its results are written.
///
/// # Safety
/// The slices must be valid, and all vectors in `V` and `W` must have the same number of lanes.
#[inline(always)]
pub unsafe fn map<V, W, S: Sink<W>>(source: impl Source<V>, sink: S, kernel: impl Fn(V) -> W) {
    let length = (source, sink).length();
    let (whole, rest) = (length - length % S::LANES, length % S::LANES);
    let mut at = 0;
    // SAFETY: the whole vectors and the rest add up to the length of each slice.
    unsafe {
        while at < whole {
            sink.store(at, kernel(source.load(at)));
            at += S::LANES;
        }
        if S::LANES > 1 && rest > 0 {
            sink.store_rest(whole, rest, kernel(source.load_rest(whole, rest)));
        }
    }
}
