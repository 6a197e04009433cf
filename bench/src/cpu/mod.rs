//! The contests on an x86-64 processor.

mod calls;
pub mod copy;
pub mod math;
mod ours;
mod peers;
mod race;
pub mod rounded;
pub mod special;
pub mod unfused;

use anyhow::Result;
use lanesmith::Project;
use lanesmith::target::Variant;
use libloading::os::unix::{Library, RTLD_LAZY, RTLD_LOCAL};
use std::path::Path;

#[derive(Clone, Copy, PartialEq, strum::Display)]
pub enum Isa {
    #[strum(to_string = "AVX-512")]
    Avx512,
    #[strum(to_string = "AVX2")]
    Avx2,
    #[strum(to_string = "SSE4")]
    Sse4,
    #[strum(to_string = "SSE2")]
    Sse2,
}

impl Isa {
    const FUSED: [Self; 2] = [Self::Avx512, Self::Avx2];

    /// Those of them that this processor has. Each that it lacks is reported.
    fn available(project: &Project, wanted: [Self; 2]) -> Result<Vec<(Self, Variant<'_>)>> {
        let mut available = Vec::new();
        for isa in wanted {
            let variant = project.variant(&format!("x86-simd:{}", isa.pick(["sse2", "sse4", "avx2", "avx512"])))?;
            match lanesmith_runner::host::check(variant) {
                Ok(()) => available.push((isa, variant)),
                Err(reason) => println!("{isa} is not timed: {reason}"),
            }
        }
        Ok(available)
    }

    fn pick<T>(self, [sse2, sse4, avx2, avx512]: [T; 4]) -> T {
        match self {
            Self::Sse2 => sse2,
            Self::Sse4 => sse4,
            Self::Avx2 => avx2,
            Self::Avx512 => avx512,
        }
    }

    fn bytes(self) -> usize {
        self.pick([16, 16, 32, 64])
    }
}

/// A shared object of math functions.
struct Shared(Library);

impl Shared {
    fn open(path: &Path) -> Result<Self> {
        // SAFETY: these are math libraries, whose initialisers at most detect the processor.
        Ok(Self(unsafe { Library::open(Some(path), RTLD_LAZY | RTLD_LOCAL) }?))
    }

    fn address(&self, symbol: &str) -> Option<*const ()> {
        // SAFETY: the symbol is only taken as an address.
        unsafe { self.0.get::<*const ()>(symbol) }.ok().map(|it| it.into_raw().cast_const().cast())
    }
}
