//! The contests on an x86-64 processor.

mod calls;
pub mod compare;
pub mod copy;
pub mod derived;
mod exponents;
pub mod limits;
pub mod math;
mod ours;
mod peers;
mod piece;
mod race;
pub mod rounded;
pub mod special;
pub mod unfused;

use anyhow::{Result, ensure};
use lanesmith::Project;
use lanesmith::target::Variant;
use libloading::os::unix::{Library, RTLD_LAZY, RTLD_LOCAL};
use std::path::Path;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum, strum::Display)]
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
            let variant = isa.variant(project)?;
            match lanesmith_runner::host::check(variant) {
                Ok(()) => available.push((isa, variant)),
                Err(reason) => println!("{isa} is not run: {reason}"),
            }
        }
        Ok(available)
    }

    /// Those that were asked for, which this processor must have. If none was, those with FMA that it has.
    fn chosen<'p>(project: &'p Project, asked: &[Self]) -> Result<Vec<(Self, Variant<'p>)>> {
        if asked.is_empty() {
            let available = Self::available(project, Self::FUSED)?;
            ensure!(!available.is_empty(), "this processor has neither AVX-512 nor AVX2: choose another with `--isa`");
            return Ok(available);
        }
        let checked = |&isa: &Self| {
            let variant = isa.variant(project)?;
            lanesmith_runner::host::check(variant).map(|()| (isa, variant))
        };
        asked.iter().map(checked).collect()
    }

    fn variant(self, project: &Project) -> Result<Variant<'_>> {
        Ok(project.variant(&format!("x86-simd:{}", self.pick(["sse2", "sse4", "avx2", "avx512"])))?)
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
