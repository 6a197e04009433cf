//! The words that the output languages keep for themselves.

use crate::types::Scalar;

const OPENCL: &str = "asm auto break case complex const constant continue default do else enum event_t extern for \
    generic global goto if imaginary inline intptr_t kernel local main pipe private ptrdiff_t quad read_only \
    read_write register restrict return sampler_t signed sizeof static struct switch typedef typeof uintptr_t \
    uniform union unsigned vec_step void volatile while write_only true false";

/// Whether a name is a keyword or a type in OpenCL C or Rust. LLVM's names have sigils, and need no care.
pub fn is_reserved(name: &str) -> bool {
    let element = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == 'N');
    [name, element].iter().any(|it| it.parse::<Scalar>().is_ok())
        || OPENCL.split(' ').any(|it| it == name)
        || name == "gen"
        || !(name.contains('_') && crate::syntax::is_identifier(name)) && syn::parse_str::<syn::Ident>(name).is_err()
}
