pub use core::hint::black_box;
use core::marker::PhantomData;
use core::mem::{MaybeUninit, size_of};
use core::ptr::copy_nonoverlapping;

/// A half-precision float, as its 16 bits.
#[derive(Clone, Copy, Debug, Default)]
#[repr(transparent)]
pub struct F16(pub u16);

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
unsafe fn bytes_as<T, R>(from: &T, offset: usize) -> R {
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
}

/// Tells the compiler that the branch that calls it is seldom taken.
#[cold]
#[inline(always)]
pub fn cold() {}

/// A slice that vectors `V` are read from, or a pair of such sources.
pub trait Source<V> {
    /// Panics if a pair's slices differ in length.
    fn length(&self) -> usize;
    /// # Safety
    /// A whole vector must follow `at`.
    unsafe fn load(&self, at: usize) -> V;
    /// The elements from `at` on. The first of them fills the other lanes, so these start no cold path.
    fn load_rest(&self, at: usize) -> V;
}

/// A slice that vectors `V` are written to, or a pair of such sinks.
pub trait Sink<V> {
    /// Panics if a pair's slices differ in length.
    fn length(&self) -> usize;
    /// # Safety
    /// A whole vector must follow `at`.
    unsafe fn store(&mut self, at: usize, vector: V);
    fn store_rest(&mut self, at: usize, vector: V);
}

#[inline(always)]
#[track_caller]
fn same_length(a: usize, b: usize) -> usize {
    assert!(a == b, "the slices differ in length: {a} and {b}");
    a
}

impl<T: Copy, const N: usize, Isa> Source<Lanes<T, N, Isa>> for &[T] {
    #[inline(always)]
    fn length(&self) -> usize {
        self.len()
    }

    #[inline(always)]
    unsafe fn load(&self, at: usize) -> Lanes<T, N, Isa> {
        // SAFETY: the caller keeps within the slice, and an array is aligned as its elements are.
        Lanes::new(unsafe { self.as_ptr().add(at).cast::<[T; N]>().read() })
    }

    #[inline(always)]
    fn load_rest(&self, at: usize) -> Lanes<T, N, Isa> {
        let mut lanes = [self[at]; N];
        lanes[..self.len() - at].copy_from_slice(&self[at..]);
        Lanes::new(lanes)
    }
}

impl<T: Copy, const N: usize, Isa> Sink<Lanes<T, N, Isa>> for &mut [T] {
    #[inline(always)]
    fn length(&self) -> usize {
        self.len()
    }

    #[inline(always)]
    unsafe fn store(&mut self, at: usize, vector: Lanes<T, N, Isa>) {
        // SAFETY: the caller keeps within the slice, and an array is aligned as its elements are.
        unsafe { self.as_mut_ptr().add(at).cast::<[T; N]>().write(vector.0) }
    }

    #[inline(always)]
    fn store_rest(&mut self, at: usize, vector: Lanes<T, N, Isa>) {
        let rest = &mut self[at..];
        rest.copy_from_slice(&vector.0[..rest.len()]);
    }
}

impl<V, W, A: Source<V>, B: Source<W>> Source<(V, W)> for (A, B) {
    #[inline(always)]
    fn length(&self) -> usize {
        same_length(self.0.length(), self.1.length())
    }

    #[inline(always)]
    unsafe fn load(&self, at: usize) -> (V, W) {
        // SAFETY: both have the pair's length.
        unsafe { (self.0.load(at), self.1.load(at)) }
    }

    #[inline(always)]
    fn load_rest(&self, at: usize) -> (V, W) {
        (self.0.load_rest(at), self.1.load_rest(at))
    }
}

impl<V, W, A: Sink<V>, B: Sink<W>> Sink<(V, W)> for (A, B) {
    #[inline(always)]
    fn length(&self) -> usize {
        same_length(self.0.length(), self.1.length())
    }

    #[inline(always)]
    unsafe fn store(&mut self, at: usize, (first, second): (V, W)) {
        // SAFETY: both have the pair's length.
        unsafe {
            self.0.store(at, first);
            self.1.store(at, second);
        }
    }

    #[inline(always)]
    fn store_rest(&mut self, at: usize, (first, second): (V, W)) {
        self.0.store_rest(at, first);
        self.1.store_rest(at, second);
    }
}

/// Applies `kernel` to all of `source`, `N` elements at a time.
///
/// # Safety
/// The vectors in `V` and `W` must have `N` lanes.
#[inline(always)]
pub unsafe fn map<const N: usize, V, W>(source: impl Source<V>, mut sink: impl Sink<W>, kernel: impl Fn(V) -> W) {
    let length = same_length(source.length(), sink.length());
    let whole = length - length % N;
    let mut at = 0;
    while at < whole {
        // SAFETY: `at + N` is at most the length of each slice.
        unsafe { sink.store(at, kernel(source.load(at))) };
        at += N;
    }
    if whole < length {
        sink.store_rest(whole, kernel(source.load_rest(whole)));
    }
}
