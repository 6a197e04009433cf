//! Marks the float arithmetic of a SPIR-V module as exact, which LLVM's back end has no way to say.
//!
//! Without a mark, Mesa simplifies `(x + c) - c` to `x`.

use anyhow::{Context, Result, ensure};

/// The two ways to say it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
pub enum Exactness {
    /// `FPFastMathMode None`, which SPIR-V defines for kernels.
    Standard,
    /// `NoContraction`. SPIR-V defines it for shaders only, but it is the one that every version of Mesa heeds.
    ForMesa,
}

/// The tool of the step that marks the product. Its argument is an [`Exactness`].
pub(crate) const STEP: &str = "mark-exact";

pub const SPIRV_MAGIC: u32 = 0x0723_0203;
const HEADER_WORDS: usize = 5;
const DECORATE: u32 = 71;
/// `OpFNegate`, `OpFAdd`, `OpFSub`, `OpFMul` and `OpFDiv`.
const ARITHMETIC: [u32; 5] = [127, 129, 131, 133, 136];
const NO_CONTRACTION: u32 = 42;
const FP_FAST_MATH_MODE: u32 = 40;

pub(crate) fn marked_exact(module: &[u8], exactness: Exactness) -> Result<Vec<u8>> {
    let words: Vec<u32> = bytemuck::pod_collect_to_vec(module);
    ensure!(words.len() > HEADER_WORDS && words[0] == SPIRV_MAGIC, "llc wrote no SPIR-V");
    let (mut at, mut annotations, mut marks) = (HEADER_WORDS, None, Vec::new());
    while at < words.len() {
        let (length, opcode) = ((words[at] >> 16) as usize, words[at] & 0xffff);
        let instruction = words.get(at..at + length).filter(|_| length > 0).context("llc wrote broken SPIR-V")?;
        if opcode == DECORATE {
            annotations.get_or_insert(at);
        } else if ARITHMETIC.contains(&opcode) {
            marks.extend(match exactness {
                Exactness::Standard => vec![4 << 16 | DECORATE, instruction[2], FP_FAST_MATH_MODE, 0],
                Exactness::ForMesa => vec![3 << 16 | DECORATE, instruction[2], NO_CONTRACTION],
            });
        }
        at += length;
    }
    let (before, after) = words.split_at(annotations.context("the SPIR-V exports nothing")?);
    Ok(bytemuck::cast_slice(&[before, &marks, after].concat()).into())
}
