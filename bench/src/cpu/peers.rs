//! Loads the other libraries, and finds a function in each.

use super::calls::Code;
use super::piece::SliceFunction;
use super::{Isa, Shared};
use crate::set::{Function, Signature};
use anyhow::{Context, Result};
use lanesmith::types::{Scalar, Tier};
use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LAZY};
use std::path::Path;

#[derive(Clone, Copy, PartialEq, strum::Display)]
pub enum Peer {
    #[strum(to_string = "SVML")]
    Svml,
    #[strum(to_string = "SLEEF")]
    Sleef,
    #[strum(to_string = "libmvec")]
    Libmvec,
    #[strum(to_string = "wide")]
    Wide,
    #[strum(to_string = "std")]
    Std,
    /// For the functions that `std` does not pass on from it.
    #[strum(to_string = "glibc")]
    Glibc,
    #[strum(to_string = "MKL")]
    Mkl,
}

/// The functions whose name in MKL VM is not ours with a capital.
const IN_MKL: [(&str, &str); 8] = [
    ("log", "Ln"),
    ("tgamma", "TGamma"),
    ("lgamma", "LGamma"),
    ("erfinv", "ErfInv"),
    ("erfcinv", "ErfcInv"),
    ("normcdf", "CdfNorm"),
    ("normcdfinv", "CdfNormInv"),
    ("rcbrt", "InvCbrt"),
];
/// The libraries whose symbols SVML and MKL need.
const RUNTIMES: [&str; 4] = ["libintlc.so.5", "libmkl_core.so", "libmkl_sequential.so", "libmkl_intel_lp64.so"];

const CRATES: &str = "liblanesmith_bench_crates.so";
const FILES: [(Peer, &str); 8] = [
    (Peer::Svml, "libsvml.so"),
    (Peer::Sleef, "libsleef.so.3"),
    (Peer::Libmvec, "libmvec.so.1"),
    (Peer::Wide, CRATES),
    (Peer::Std, CRATES),
    (Peer::Glibc, CRATES),
    (Peer::Mkl, "libmkl_vml_avx2.so"),
    (Peer::Mkl, "libmkl_vml_avx512.so"),
];

/// Whether MKL has one kernel for all accuracies and instruction sets. All but that of a float's `j0` are scalar.
pub fn has_one_mkl_kernel(name: &str) -> bool {
    ["erfcx", "i0", "i1", "j0", "j1", "y0", "y1"].contains(&name)
}

/// A function of one type on one instruction set.
#[derive(Clone, Copy)]
pub struct Kernel<'a> {
    pub function: &'a Function,
    pub ty: Scalar,
    pub isa: Isa,
}

impl Kernel<'_> {
    fn lanes(&self) -> usize {
        8 * self.isa.bytes() / self.ty.bits() as usize
    }

    fn letter(&self, of_double: &'static str) -> &'static str {
        if self.ty == Scalar::F32 { "f" } else { of_double }
    }

    /// Its name in the vector function ABI.
    pub fn vector_symbol(&self) -> String {
        let (class, arguments) = (self.isa.pick(["b", "b", "d", "e"]), "v".repeat(self.function.arguments.len()));
        format!("_ZGV{class}N{}{arguments}_{}{}", self.lanes(), self.function.name, self.letter(""))
    }

    /// The symbols that a peer may have for it, each with the tier whose bound it claims.
    fn symbols(&self, peer: Peer) -> Vec<(String, Tier)> {
        let (name, lanes, isa) = (self.function.name, self.lanes(), self.isa);
        // These are SVML's kernels themselves, without the dispatcher in front.
        let svml =
            |grade| format!("__svml_{name}{}{lanes}{grade}_{}", self.letter(""), isa.pick(["ex", "h8", "l9", "z0"]));
        let sleef = |grade| {
            format!("Sleef_{name}{}{lanes}_{grade}{}", self.letter("d"), isa.pick(["sse2", "sse4", "avx2", "avx512f"]))
        };
        match peer {
            Peer::Svml => vec![(svml("_ha"), Tier::Precise), (svml(""), Tier::Fast)],
            Peer::Sleef => {
                let precise = ["", "u05", "u10"].map(|grade| (sleef(grade), Tier::Precise));
                precise.into_iter().chain(["u15", "u35"].map(|grade| (sleef(grade), Tier::Fast))).collect()
            }
            Peer::Libmvec => vec![(self.vector_symbol(), Tier::Fast)],
            Peer::Wide | Peer::Std | Peer::Glibc if isa != Isa::Avx512 => {
                vec![(format!("{peer}_{name}_{}", self.ty), Tier::Fast)]
            }
            // Its dispatcher slows other makers' processors, so these too are the kernels themselves.
            // Some exist only for an older instruction set. `Jn` and `Yn` take one order for a whole array.
            Peer::Mkl if !self.function.takes_order() => {
                let renamed = IN_MKL.iter().find(|it| it.0 == name).map(|it| it.1.to_owned());
                let own = renamed.unwrap_or_else(|| name[..1].to_uppercase() + &name[1..]);
                let (ty, isas) = (if self.ty == Scalar::F32 { 's' } else { 'd' }, &["EX", "H8", "L9", "Z0"]);
                let kernels = |isa| {
                    let grades = [("HA", Tier::Precise), ("LA", Tier::Fast)];
                    grades.map(|(grade, tier)| (format!("mkl_vml_kernel_{ty}{own}_{isa}{grade}ynn"), tier))
                };
                isas[..isa.pick([1, 2, 3, 4])].iter().flat_map(kernels).collect()
            }
            Peer::Wide | Peer::Std | Peer::Glibc | Peer::Mkl => Vec::new(),
        }
    }
}

pub struct Peers(Vec<(Peer, Shared)>);

impl Peers {
    /// Those in the folder, or else on the system. Each that is in neither is reported.
    pub fn load(folder: &Path) -> Self {
        for file in RUNTIMES {
            // SAFETY: its initialiser only detects the processor. Its symbols are needed for good.
            std::mem::forget(unsafe { Library::open(Some(folder.join(file)), RTLD_LAZY | RTLD_GLOBAL) });
        }
        let load = |(peer, file): (Peer, &str)| {
            let library = Shared::open(&folder.join(file)).or_else(|_| Shared::open(Path::new(file)));
            Some((peer, library.inspect_err(|_| println!("{peer} is absent: there is no {file}")).ok()?))
        };
        Self(FILES.into_iter().filter_map(load).collect())
    }

    pub fn find(&self, kernel: Kernel) -> Vec<(Peer, Tier, Code)> {
        let mut found = Vec::new();
        for &(peer, ref library) in &self.0 {
            let code = |it| match peer {
                Peer::Wide | Peer::Std | Peer::Glibc => Code::Slices(it),
                Peer::Mkl => Code::Array(it),
                Peer::Svml | Peer::Sleef | Peer::Libmvec => Code::Vector(it, kernel.isa),
            };
            let symbols = kernel.symbols(peer).into_iter();
            found.extend(symbols.filter_map(|(symbol, tier)| Some((peer, tier, code(library.address(&symbol)?)))));
        }
        found
    }
}

/// Loops over CORE-MATH's scalar functions.
pub struct CoreMath(Shared);

impl CoreMath {
    pub fn load(folder: &Path) -> Result<Self> {
        let absent = || format!("CORE-MATH is absent, and `scripts/crates.sh {}` builds it", folder.display());
        Shared::open(&std::path::absolute(folder)?.join(CRATES)).map(Self).with_context(absent)
    }

    /// # Safety
    /// The result must not outlive the library, which must have been built for this processor.
    pub unsafe fn find(&self, Signature { function, ty }: Signature) -> Option<SliceFunction> {
        let address = self.0.address(&format!("core_math_{}_{ty}", function.name))?;
        // SAFETY: the symbol has the type in its name; the rest is passed on to the caller.
        Some(unsafe { SliceFunction::at(address, ty) })
    }
}
