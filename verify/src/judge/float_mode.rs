//! What a caller's compiler flags allow of a builtin's results.

/// Each allows what those before it do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FloatMode {
    /// The results have the bits that they have without the flags.
    Strict,
    /// Any subnormal argument may count as a zero, and a subnormal result may be a zero.
    Flushing,
    /// Only finite results of finite arguments are specified. A zero has either sign, and a subnormal counts as one.
    Relaxed,
}

/// clang's and OpenCL's flags that give up subnormals, and those that give up more.
const FLUSHING: [&str; 3] = ["-cl-denorms-are-zero", "-fdenormal-fp-math", "-fgpu-flush-denormals-to-zero"];
const RELAXED: [&str; 16] = [
    "-cl-fast-relaxed-math",
    "-cl-finite-math-only",
    "-cl-no-signed-zeros",
    "-cl-unsafe-math-optimizations",
    "-fapprox-func",
    "-fassociative-math",
    "-ffast-math",
    "-ffinite-math-only",
    "-ffp-model=aggressive",
    "-ffp-model=fast",
    "-fno-honor-infinities",
    "-fno-honor-nans",
    "-fno-signed-zeros",
    "-freciprocal-math",
    "-funsafe-math-optimizations",
    "-Ofast",
];

impl FloatMode {
    pub fn of_flags(flags: &[String]) -> Self {
        let of_flag = |flag: &String| match flag {
            _ if RELAXED.contains(&flag.as_str()) => Self::Relaxed,
            _ if FLUSHING.iter().any(|start| flag.starts_with(start)) && !flag.ends_with("=ieee") => Self::Flushing,
            _ => Self::Strict,
        };
        flags.iter().map(of_flag).max().unwrap_or(Self::Strict)
    }
}
