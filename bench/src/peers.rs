//! Loads the other libraries, and calls them once for each vector.

use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LAZY};
use std::arch::x86_64::{__m256, __m512};
use std::path::Path;

#[derive(Clone, Copy, PartialEq)]
pub enum Isa {
    Avx2,
    Avx512,
}

/// A function of one vector, as the peers name it.
pub struct Kernel {
    pub name: &'static str,
    pub isa: Isa,
    pub element_bytes: usize,
    /// Within 1 ULP, or else within 4.
    pub precise: bool,
}

pub struct Peer {
    pub name: &'static str,
    library: Library,
    /// The symbols that could be it, best first.
    symbols: fn(&Kernel) -> Vec<String>,
    /// Whether it has functions within 1 ULP.
    pub has_precise: bool,
}

impl Kernel {
    fn lanes(&self) -> usize {
        (if self.isa == Isa::Avx2 { 32 } else { 64 }) / self.element_bytes
    }

    fn letter(&self, double: &'static str) -> &'static str {
        if self.element_bytes == 4 { "f" } else { double }
    }

    fn by_isa(&self, avx2: &'static str, avx512: &'static str) -> &'static str {
        if self.isa == Isa::Avx2 { avx2 } else { avx512 }
    }
}

/// The kernels themselves, without the dispatcher in front.
fn svml(it: &Kernel) -> Vec<String> {
    vec![format!(
        "__svml_{}{}{}{}_{}",
        it.name,
        it.letter(""),
        it.lanes(),
        if it.precise { "_ha" } else { "" },
        it.by_isa("l9", "z0")
    )]
}

fn sleef(it: &Kernel) -> Vec<String> {
    let symbol =
        |bound| format!("Sleef_{}{}{}_{bound}{}", it.name, it.letter("d"), it.lanes(), it.by_isa("avx2", "avx512f"));
    ["u35", "u10"].into_iter().skip(it.precise.into()).map(symbol).collect()
}

fn libmvec(it: &Kernel) -> Vec<String> {
    vec![format!("_ZGV{}N{}v_{}{}", it.by_isa("d", "e"), it.lanes(), it.name, it.letter(""))]
}

/// Those that are there. Each that is not is reported.
pub fn load(folder: &Path) -> Vec<Peer> {
    // SAFETY: these are math libraries, whose initialisers only detect the processor.
    let open = |file: &Path| unsafe { Library::open(Some(file), RTLD_LAZY | RTLD_GLOBAL) };
    let find = |file: &str| open(&folder.join(file)).or_else(|_| open(Path::new(file)));
    // SVML needs this one loaded, and for good.
    std::mem::forget(find("libintlc.so.5"));
    let peer = |name, file, symbols, has_precise| match find(file) {
        Ok(library) => Some(Peer { name, library, symbols, has_precise }),
        Err(_) => {
            println!("{name} is absent: there is no {file}");
            None
        }
    };
    let all = [
        peer("SVML", "libsvml.so", svml as fn(&Kernel) -> _, true),
        peer("SLEEF", "libsleef.so.3", sleef, true),
        peer("libmvec", "libmvec.so.1", libmvec, false),
    ];
    all.into_iter().flatten().collect()
}

/// Floats and doubles travel in the same registers, so one loop serves both.
macro_rules! vector_loop {
    ($name:ident, $register:ty, $feature:literal) => {
        /// # Safety
        /// `function` takes and gives one such register.
        #[target_feature(enable = $feature)]
        unsafe fn $name<T>(function: *const (), input: &[T], output: &mut [T]) {
            let vectors = size_of_val(input).min(size_of_val(output)) / size_of::<$register>();
            // SAFETY: the caller vouches for the function, and `vectors` keeps within both slices.
            unsafe {
                let function: extern "C" fn($register) -> $register = std::mem::transmute(function);
                for at in 0..vectors {
                    output
                        .as_mut_ptr()
                        .cast::<$register>()
                        .add(at)
                        .write_unaligned(function(input.as_ptr().cast::<$register>().add(at).read_unaligned()));
                }
            }
        }
    };
}

vector_loop!(loop_256, __m256, "avx2");
vector_loop!(loop_512, __m512, "avx512f");

impl Peer {
    /// # Safety
    /// The processor must have the kernel's instruction set when the result is called.
    pub unsafe fn slices<T>(&self, kernel: &Kernel) -> Option<impl Fn(&[T], &mut [T]) + use<T>> {
        let address = |symbol: String| {
            // SAFETY: the symbol is only taken as an address.
            unsafe { self.library.get::<*const ()>(&symbol) }.ok().map(|it| it.into_raw().cast_const().cast::<()>())
        };
        let (function, isa) = ((self.symbols)(kernel).into_iter().find_map(address)?, kernel.isa);
        // SAFETY: the symbol's name says which register it takes.
        Some(move |input: &[T], output: &mut [T]| unsafe {
            if isa == Isa::Avx2 { loop_256(function, input, output) } else { loop_512(function, input, output) }
        })
    }
}
