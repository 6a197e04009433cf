//! Applies a function of slices, or one of a vector, to arrays.

use super::Isa;
use std::arch::x86_64::*;
use std::hint::black_box;
use std::mem::transmute;

/// Two inputs and an output, of which a function of one argument ignores the second. Each starts a cache line.
#[derive(Clone)]
pub struct Arrays {
    lines: Vec<Line>,
    stride: usize,
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Line([u8; 64]);

impl Arrays {
    pub fn new([a, b]: [Vec<u8>; 2]) -> Self {
        let stride = a.len().div_ceil(64);
        let mut lines = vec![Line([0; 64]); 3 * stride];
        for (lines, bytes) in lines.chunks_mut(stride).zip([a, b]) {
            lines
                .iter_mut()
                .zip(bytes.chunks(64))
                .for_each(|(line, bytes)| line.0[..bytes.len()].copy_from_slice(bytes));
        }
        Self { lines, stride }
    }

    pub fn addresses(&mut self) -> [*mut u8; 3] {
        let first = self.lines.as_mut_ptr();
        [0, 1, 2].map(|at| first.wrapping_add(at * self.stride).cast())
    }

    /// The first so many bytes of the output, which is then cleared.
    pub fn take_output(&mut self, bytes: usize) -> Vec<u8> {
        let lines = self.lines[2 * self.stride..].iter_mut();
        lines.flat_map(|line| std::mem::replace(&mut line.0, [0; 64])).take(bytes).collect()
    }
}

pub type OnSlices = unsafe extern "C" fn(*const *mut u8, usize);

#[derive(Clone, Copy)]
pub enum Code {
    Slices(*const ()),
    /// It takes the length, the inputs and the output.
    Array(*const ()),
    /// Floats and doubles travel in the same registers, so one loop serves both.
    Vector(*const (), Isa),
}

macro_rules! vector_loop {
    ($name:ident, $V:ty, $feature:literal, $and:ident, $or:ident, $zero:ident) => {
        #[target_feature(enable = $feature)]
        unsafe fn $name<const BINARY: bool, const CHAINED: bool>(code: *const (), arrays: &[*mut u8; 3], bytes: usize) {
            let ([a, b, out], mut last) = (arrays.map(<*mut u8>::cast::<$V>), $zero());
            let zero = black_box(last);
            // SAFETY: the caller vouches for the function, and the arrays are whole cache lines.
            unsafe {
                let (unary, binary) = (
                    transmute::<*const (), extern "C" fn($V) -> $V>(code),
                    transmute::<*const (), extern "C" fn($V, $V) -> $V>(code),
                );
                for at in 0..bytes.div_ceil(size_of::<$V>()) {
                    let x = if CHAINED { $or(*a.add(at), $and(last, zero)) } else { *a.add(at) };
                    last = if BINARY { binary(x, *b.add(at)) } else { unary(x) };
                    *out.add(at) = last;
                }
            }
        }
    };
}

vector_loop!(loop_128, __m128, "sse2", _mm_and_ps, _mm_or_ps, _mm_setzero_ps);
vector_loop!(loop_256, __m256, "avx2", _mm256_and_ps, _mm256_or_ps, _mm256_setzero_ps);
vector_loop!(loop_512, __m512, "avx512dq", _mm512_and_ps, _mm512_or_ps, _mm512_setzero_ps);

/// What a function is applied to.
pub struct Work {
    pub arrays: [*mut u8; 3],
    pub length: usize,
    pub element_bytes: usize,
    pub is_binary: bool,
    /// Each call of a vector waits for the one before it.
    pub is_chained: bool,
}

impl Code {
    /// A function of a vector does the last one whole, which is in its favour.
    ///
    /// # Safety
    /// The processor must have the code's instructions, and the arrays must be live and long enough.
    pub unsafe fn apply(self, work: &Work) {
        macro_rules! flavour {
            ($name:ident) => {
                match (work.is_binary, work.is_chained) {
                    (false, false) => $name::<false, false>,
                    (false, true) => $name::<false, true>,
                    (true, false) => $name::<true, false>,
                    (true, true) => $name::<true, true>,
                }
            };
        }
        // SAFETY: passed on to the caller.
        unsafe {
            match self {
                Self::Slices(code) => transmute::<*const (), OnSlices>(code)(work.arrays.as_ptr(), work.length),
                Self::Array(code) if work.is_binary => {
                    let [a, b, output] = work.arrays;
                    transmute::<*const (), extern "C" fn(usize, *mut u8, *mut u8, *mut u8)>(code)(
                        work.length,
                        a,
                        b,
                        output,
                    )
                }
                Self::Array(code) => {
                    let [input, _, output] = work.arrays;
                    transmute::<*const (), extern "C" fn(usize, *mut u8, *mut u8)>(code)(work.length, input, output)
                }
                Self::Vector(code, isa) => {
                    isa.pick([flavour!(loop_128), flavour!(loop_128), flavour!(loop_256), flavour!(loop_512)])(
                        code,
                        &work.arrays,
                        work.length * work.element_bytes,
                    )
                }
            }
        }
    }
}
