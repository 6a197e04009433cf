//! Builds a library in SPIR-V, and adds to LLVM's module what its back end cannot write.

use super::library::symbols;
use super::{Format, Passes, Recipe, Step};
use anyhow::{Context, Result, ensure};
use lanesmith::Library;
use lanesmith::emit::clc;
use lanesmith::ir::Body;
use lanesmith::target::Variant;
use lanesmith::types::Language;
use rspirv::binary::Assemble;
use rspirv::dr::{Instruction, Module, Operand};
use rspirv::spirv::{Decoration, FPFastMathMode, Op, Word};
use std::collections::{BTreeMap, HashMap};
use std::path::Path;

pub use rspirv::spirv::MAGIC_NUMBER as SPIRV_MAGIC;

/// The two ways to mark float arithmetic as exact. Without a mark, Mesa simplifies `(x + c) - c` to `x`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exactness {
    /// `FPFastMathMode None`, which SPIR-V defines for kernels.
    Standard,
    /// `NoContraction`. SPIR-V defines it for shaders only, but it is the one that Mesa 22.3 heeds too.
    ForMesa,
}

impl Exactness {
    /// A file that has libclc's name is Mesa's.
    pub fn of_file(variant: Variant, file: &Path) -> Self {
        if variant.libclc_file().is_some_and(|name| file.ends_with(name)) { Self::ForMesa } else { Self::Standard }
    }
}

/// The bits of each table's entries, by its symbol.
pub type Tables = BTreeMap<String, Vec<u64>>;

impl Recipe {
    /// A SPIR-V module that exports every overload. The driver optimises it: LLVM's passes would make
    /// integers and vectors of sizes that SPIR-V does not have.
    pub fn spirv(library: &Library, from: Language, exactness: Exactness) -> Result<Self> {
        Ok(Self::unfinished_spirv(library, from)?.finished_spirv(library, exactness))
    }

    pub(super) fn finished_spirv(self, library: &Library, exactness: Exactness) -> Self {
        self.then(Step::FinishSpirv { tables: tables(library), exactness })
    }

    /// The module as LLVM writes it.
    pub(super) fn unfinished_spirv(library: &Library, from: Language) -> Result<Self> {
        let (variant, tables) = (library.variant, tables(library));
        ensure!(variant.triple().starts_with("spirv"), "{variant} is not a SPIR-V target");
        let linked = Self::linked(library, from, &|_, _| true)?;
        // llc copies each initialiser into each function, which for the whole library takes over 20 GB.
        let linked = if tables.is_empty() { linked } else { linked.then(Step::DeclareGlobals) };
        Ok(linked
            .after(Passes::Mem2Reg, variant, &symbols(library, &|_, _| true))
            .then(Step::Codegen { machine: variant.into(), to: Format::Spirv }))
    }
}

fn tables(library: &Library) -> Tables {
    let used = library.program.reachable(library.exports.iter().map(|export| export.function));
    let table = |id| match &library.program[id].body {
        Body::Table(entries) => Some((clc::table_name(&library.program[id]), entries.clone())),
        _ => None,
    };
    used.into_iter().filter_map(table).collect()
}

/// Fills the tables of llc's module, and marks its arithmetic as exact.
pub(super) fn finish(input: &Path, output: &Path, tables: &Tables, exactness: Exactness) -> Result<()> {
    let mut module = rspirv::dr::load_bytes(std::fs::read(input)?).context("llc wrote broken SPIR-V")?;
    fill_tables(&mut module, tables)?;
    mark_exact(&mut module, exactness);
    Ok(std::fs::write(output, bytemuck::cast_slice(&module.assemble()))?)
}

/// Gives each table's variable its initialiser.
fn fill_tables(module: &mut Module, tables: &Tables) -> Result<()> {
    let named = module.debug_names.iter().filter_map(|it| match &it.operands[..] {
        [Operand::IdRef(id), Operand::LiteralString(name)] => Some((*id, tables.get(name)?)),
        _ => None,
    });
    let (variables, globals) = (HashMap::<Word, _>::from_iter(named), std::mem::take(&mut module.types_global_values));
    let by_id = HashMap::<Word, _>::from_iter(globals.iter().filter_map(|it| Some((it.result_id?, it))));
    let bound = &mut module.header.as_mut().context("the SPIR-V has no header")?.bound;
    for mut global in globals.iter().cloned() {
        if let Some((entries, pointer)) = global.result_id.and_then(|id| variables.get(&id)).zip(global.result_type) {
            let array = by_id[&pointer].operands[1].unwrap_id_ref();
            let element = by_id[&array].operands[0].unwrap_id_ref();
            let is_wide = by_id[&element].operands[0] == Operand::LiteralBit32(64);
            let literal = |bits| if is_wide { Operand::LiteralBit64(bits) } else { Operand::LiteralBit32(bits as u32) };
            let mut define = |op, ty, operands| {
                module.types_global_values.push(Instruction::new(op, Some(ty), Some(*bound), operands));
                *bound += 1;
                Operand::IdRef(*bound - 1)
            };
            let parts = entries.iter().map(|&bits| define(Op::Constant, element, vec![literal(bits)])).collect();
            global.operands.push(define(Op::ConstantComposite, array, parts));
        }
        module.types_global_values.push(global);
    }
    Ok(())
}

fn mark_exact(module: &mut Module, exactness: Exactness) {
    let (mark, also) = match exactness {
        Exactness::Standard => (vec![Decoration::FPFastMathMode.into(), FPFastMathMode::NONE.into()], &[][..]),
        // Mesa would skip the rounding of a double that becomes a float and then a double again.
        Exactness::ForMesa => (vec![Decoration::NoContraction.into()], &[Op::FNegate, Op::FConvert][..]),
    };
    let marked = [&[Op::FAdd, Op::FSub, Op::FMul, Op::FDiv], also].concat();
    let rounds = |it: &&Instruction| marked.contains(&it.class.opcode);
    let results =
        module.functions.iter().flat_map(|it| it.all_inst_iter()).filter(rounds).filter_map(|it| it.result_id);
    let decorate = |id| Instruction::new(Op::Decorate, None, None, [&[Operand::IdRef(id)], &mark[..]].concat());
    module.annotations.extend(results.map(decorate));
}
