//! Runs compiled code on this machine's processor.

use anyhow::{Context, Result, bail, ensure};
use lanesmith::target::{Device, Variant};
use std::path::Path;

/// Says why this machine cannot run a variant's code, if it cannot.
pub fn check(variant: Variant) -> Result<()> {
    let file = &variant.target.file;
    ensure!(file.runs_on == Some(Device::Host), "{variant} does not run on a processor like this one");
    ensure!(
        file.triple.starts_with(std::env::consts::ARCH),
        "{variant} is for {}, and this is {}",
        file.triple,
        std::env::consts::ARCH
    );
    let features = features();
    for feature in variant.table.rust.iter().flat_map(|rust| &rust.features) {
        match features.iter().find(|it| it.0 == feature) {
            Some((_, true)) => {}
            Some(_) => bail!("this processor lacks {feature}"),
            None => bail!("cannot tell whether this processor has {feature}"),
        }
    }
    let mut asked = variant.table.llvm_features.iter().filter_map(|it| it.strip_prefix('+'));
    asked.find(|&it| features.contains(&(it, false))).map_or(Ok(()), |it| bail!("this processor lacks {it}"))
}

/// Whether this processor is known to have a feature.
pub fn has(feature: &str) -> bool {
    features().contains(&(feature, true))
}

/// The features that can be tested for, and whether this processor has each.
#[cfg(target_arch = "x86_64")]
pub(crate) fn features() -> Vec<(&'static str, bool)> {
    macro_rules! among {
        ($($name:tt)*) => {
            vec![$(($name, is_x86_feature_detected!($name)),)*]
        };
    }
    among!("sse2" "sse3" "ssse3" "sse4.1" "sse4.2" "avx" "avx2" "bmi1" "bmi2" "f16c" "fma" "gfni" "lzcnt" "movbe" "popcnt" "avx512f" "avx512bw"
        "avx512cd" "avx512dq" "avx512vl" "avx512vbmi" "avx512vbmi2" "avx512ifma" "avx512bitalg" "avx512vpopcntdq" "avx512fp16")
}

#[cfg(target_arch = "aarch64")]
pub(crate) fn features() -> Vec<(&'static str, bool)> {
    use std::arch::is_aarch64_feature_detected as has;
    vec![("neon", has!("neon")), ("fullfp16", has!("fp16")), ("lse", has!("lse"))]
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
pub(crate) fn features() -> Vec<(&'static str, bool)> {
    Vec::new()
}

/// Tells this model of processor from others, whose approximate instructions may give other bits.
pub fn model() -> String {
    #[cfg(target_arch = "x86_64")]
    return format!("{:?} {:x}", std::arch::x86_64::__cpuid(0), std::arch::x86_64::__cpuid(1).eax);
    #[cfg(not(target_arch = "x86_64"))]
    std::env::consts::ARCH.into()
}

pub type Function = unsafe extern "C" fn(*const *mut u64, u64);

/// A loaded shared object whose functions take an array of buffers and a count.
pub struct Program(libloading::Library);

impl Program {
    /// # Safety
    /// Loading runs the object's initialisers: it must be one that lanesmith compiled.
    pub unsafe fn load(path: &Path) -> Result<Self> {
        // SAFETY: passed on to the caller.
        unsafe { libloading::Library::new(path) }.map(Self).with_context(|| format!("cannot load {}", path.display()))
    }

    /// It must not be called once the program is dropped.
    pub fn function(&self, name: &str) -> Result<Function> {
        // SAFETY: all functions of such an object have this signature.
        Ok(*unsafe { self.0.get(name) }?)
    }

    /// # Safety
    /// The function must keep within the buffers for this count, and the processor must have its instructions.
    pub unsafe fn call(&self, name: &str, buffers: &mut [Vec<u64>], count: usize) -> Result<()> {
        let addresses: Vec<_> = buffers.iter_mut().map(|buffer| buffer.as_mut_ptr()).collect();
        // SAFETY: passed on to the caller.
        unsafe { self.call_at(name, &addresses, count) }
    }

    /// The same, on buffers that may be anywhere.
    ///
    /// # Safety
    /// As for [`Program::call`].
    pub unsafe fn call_at(&self, name: &str, addresses: &[*mut u64], count: usize) -> Result<()> {
        // SAFETY: passed on to the caller.
        unsafe { self.function(name)?(addresses.as_ptr(), count as u64) };
        Ok(())
    }

    /// The same in a process of its own, whose end is a [`crate::Crash`] unless the function returns.
    ///
    /// # Safety
    /// The function must take no lock and allocate nothing.
    pub unsafe fn call_in_subprocess(&self, name: &str, buffers: &mut [Vec<u64>], count: usize) -> Result<()> {
        let function = self.function(name)?;
        // SAFETY: passed on to the caller.
        unsafe { super::subprocess::run(buffers, |addresses| function(addresses.as_ptr(), count as u64)) }
    }
}
