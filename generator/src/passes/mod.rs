//! Transforms the IR, with a file for each pass. The driver says in which order they run.
//!
//! A [`FunctionPass`] may give a function another body, and has the checker build that. The functions which the new
//! body calls then go through the passes in their turn. The other passes take a whole [`Library`].

pub mod blocks;
pub mod cold_calls;
pub mod fences;
pub mod import;
mod link_time;
pub mod lower;
pub mod names;
mod parts;
pub mod pool;
pub mod promote;
pub mod round;
mod simplify;
pub mod storage;
pub mod whole_constants;
pub mod widen;

use crate::base::{Errors, Language, Result, Scalar, Span, limits};
use crate::check::{Checker, Declaration, Specialiser, Val, check_call_depth, too_large};
use crate::ir::{Body, Core, Export, Form, Function, FunctionId, Inst, Library, Op, Program, Stmt, Traits};
use crate::syntax::Inlining;
use std::collections::HashMap;

pub type FunctionPass = fn(&mut Context, &mut Function) -> Result<()>;

/// Which rows apply.
#[derive(Clone, Copy)]
pub struct Lowering {
    /// With `None`, every operation has its generic meaning.
    pub language: Option<Language>,
    /// A row is passed over unless this accepts its forms.
    pub accepts: fn(&Form) -> bool,
    /// The version of the program's chip, for one arm of an operation whose row is chosen at link time.
    pub version: Option<u32>,
}

/// What a pass has besides its function.
pub struct Context<'c, 'a> {
    specialiser: &'c mut Specialiser<'a>,
    declaration: &'c Declaration<'a>,
    /// That of the function, and after the passes that of its callees.
    lowering: Lowering,
    rows_used: &'c mut Vec<Span>,
}

impl<'a> Context<'_, 'a> {
    /// Gives the function another body, whose value `body` gives with the place to blame for it.
    fn redefine(
        &mut self,
        function: &mut Function,
        body: impl FnOnce(&mut Checker<'_, 'a>) -> Result<(Val, Span)>,
    ) -> Result<()> {
        let defined = self.specialiser.define(&self.declaration.header, body)?;
        function.body = defined.body;
        function.traits.include(defined.traits);
        Ok(())
    }
}

/// Copies functions from the checker's program into a new one, through the passes and with callees first.
struct Runner<'r, 'a> {
    specialiser: &'r mut Specialiser<'a>,
    passes: &'r [FunctionPass],
    program: Program,
    rows_used: Vec<Span>,
    /// The meaning of an instruction is not lowered, so a function may be copied twice.
    copies: HashMap<CopyKey, FunctionId>,
    callers: Vec<CopyKey>,
    /// The operations of each copy, with those of the functions that a compiler may inline into it.
    inlined_sizes: HashMap<FunctionId, usize>,
}

type CopyKey = (FunctionId, Option<Language>, Option<u32>);

/// The library of the checked exports, and of all that they call.
pub fn run<'a>(
    passes: &[FunctionPass],
    specialiser: &mut Specialiser<'a>,
    exports: &[Export],
    lowering: Lowering,
) -> Result<Library<'a>> {
    let (project, variant) = (specialiser.project, specialiser.variant);
    let any = specialiser.core(Core::Any, Scalar::Bool, Scalar::Bool, &project.catalog.entries[0].key.span)?;
    let (program, rows_used, copies, callers, inlined_sizes) = Default::default();
    let mut runner = Runner { specialiser, passes, program, rows_used, copies, callers, inlined_sizes };
    let exports = Errors::collect(exports.iter().map(|export| {
        let (entry, function) = (&project.catalog.entries[export.id.entry], runner.copy(export.function, lowering)?);
        if runner.program[function].traits.whole && entry.interface.widths != [1] && !entry.kind.is_primitive() {
            let error = entry.key.span.error("this body has effects or vectors, so it does not describe one lane");
            return Err(error.help("set `widths = [1]`"));
        }
        Ok(Export { function, ..*export })
    }))?;
    let any = runner.copy(any, lowering)?;
    let Runner { program, rows_used, .. } = runner;
    Ok(Library {
        project,
        variant,
        language: lowering.language,
        program,
        exports,
        any,
        rows_used,
        blocks: Default::default(),
    })
}

impl Runner<'_, '_> {
    fn copy(&mut self, id: FunctionId, lowering: Lowering) -> Result<FunctionId> {
        let key = (id, lowering.language, lowering.version);
        if let Some(&copy) = self.copies.get(&key) {
            return Ok(copy);
        }
        let (declaration, mut function) =
            (self.specialiser.declarations[id.0].clone(), self.specialiser.program[id].clone());
        check_call_depth(&self.callers, &key, &declaration.at)?;
        self.callers.push(key);
        let done = match self.choice(id, &declaration, lowering).transpose() {
            Some(choice) => choice.map(|choice| function = choice),
            None => self.transform(&declaration, &mut function, lowering),
        };
        self.callers.pop();
        done.map_err(|error| {
            function.origin.into_iter().fold(error, |error, id| self.specialiser.in_entry(error, id))
        })?;
        let copy = FunctionId(self.program.functions.len());
        self.program.functions.push(function);
        let callees = Vec::from_iter(self.program.calls(copy).into_iter().map(|it| it.0));
        let stays_a_call = |id: FunctionId| matches!(self.program[id].inlining, Inlining::Never | Inlining::Cold);
        let inlined_size = |id: &FunctionId| self.inlined_sizes.get(id).filter(|_| !stays_a_call(*id)).unwrap_or(&1);
        let inlined = callees.iter().map(inlined_size).sum::<usize>().max(1);
        let size = callees.iter().map(|&it| self.program[it].size).sum::<usize>().max(1);
        self.inlined_sizes.insert(copy, inlined);
        if size > limits::STEPS_WITH_CALLS {
            let most = limits::STEPS_WITH_CALLS;
            let message = format!("with all that it calls, a function may have {most} expressions at most");
            return Err(declaration.at.error(message).ending_the_run());
        } else if inlined > limits::STEPS_PER_FUNCTION {
            return Err(too_large(&declaration.at));
        }
        self.program.functions[copy.0].size = size;
        self.copies.insert(key, copy);
        Ok(copy)
    }
}

impl<'a> Runner<'_, 'a> {
    fn transform(&mut self, declaration: &Declaration<'a>, function: &mut Function, lowering: Lowering) -> Result<()> {
        let mut context =
            Context { specialiser: self.specialiser, declaration, lowering, rows_used: &mut self.rows_used };
        self.passes.iter().try_for_each(|pass| pass(&mut context, function))?;
        let lowering = Lowering { version: None, ..context.lowering };
        let Body::Code(code) = &mut function.body else { return Ok(()) };
        let mut may_simplify = code.values.iter().any(|it| it.coefficient.is_some());
        code.block.try_walk_mut(&mut |stmt| {
            match stmt {
                Stmt::Let(_, Inst { op: Op::Call(callee), args }) => {
                    *callee = self.copy(*callee, lowering)?;
                    let callee = &self.program[*callee];
                    may_simplify |= callee.forwards_to().is_some();
                    // An emulation keeps its branches to itself, as the instruction that it stands for has none.
                    let branches = callee.traits.branches && callee.emulates.is_none();
                    function.traits.include(Traits { branches, ..callee.traits });
                    let mut widths =
                        args.iter().zip(&callee.params).map(|(arg, it)| (code.values[arg.0].ty.lanes, it.1.lanes));
                    if callee.traits.whole && widths.any(|(given, taken)| given != taken) {
                        let why =
                            format!("on this target `{}` takes one lane, and this gives it a vector", callee.name);
                        return Err(declaration.at.error(why).help("call it for each lane, in `vector!`"));
                    }
                }
                Stmt::If { .. } | Stmt::Loop { .. } => function.traits.branches = true,
                _ => {}
            }
            Ok(())
        })?;
        if may_simplify {
            simplify::run(code, &self.program, lowering.language);
        }
        function.traits.branches &= function.forms.is_empty();
        Ok(())
    }
}
