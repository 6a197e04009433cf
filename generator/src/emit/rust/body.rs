//! Writes the code of a function as Rust.

use super::module::plain_comment;
use super::syntax::{Gang, docs, ident, number, tuple};
use crate::emit::{comment, names::Names};
use crate::ir::{Block, Code, Core, Function, Inst, Op, Program, Role, Stmt, Value};
use crate::syntax::Inlining;
use proc_macro2::TokenStream;
use quote::quote;

struct Writer<'a> {
    program: &'a Program,
    code: &'a Code,
    names: Names<'a>,
    gang: Gang<'a>,
    any: TokenStream,
}

/// The operator that an operation is written as. Comparisons give vectors, so they have none.
pub fn operator(function: &Function) -> Option<(Core, TokenStream)> {
    let crate::ir::Body::Core(op) = function.body else { return None };
    Some((op, op.symbol().filter(|_| !op.compares())?.parse().ok()?))
}

/// The name of a function in its module, and its path from the others.
pub fn path(function: &Function, width: u32) -> (proc_macro2::Ident, TokenStream) {
    let name = ident(&function.name_at(width));
    (name.clone(), if function.role == Role::Operation { quote!(op::#name) } else { quote!(#name) })
}

fn is_outlined(function: &Function) -> bool {
    matches!(function.inlining, Inlining::Never | Inlining::Cold)
}

pub fn function(program: &Program, function: &Function, code: &Code, gang: Gang, any: &Function) -> TokenStream {
    let writer =
        Writer { program, code, names: Names::new(function, code, program, true), gang, any: path(any, gang.width).1 };
    let params = function.params.iter().enumerate().map(|(index, (_, ty))| {
        let (name, ty) = (writer.pattern(Value(index)), gang.ty(ty.scalar));
        quote!(#name: #ty)
    });
    let result = tuple(function.results.iter().map(|ty| gang.ty(ty.scalar)).map(|ty| quote!(#ty)).collect());
    let constants = writer.names.constants(code).into_iter().map(|(value, bits)| {
        let (name, value) = (writer.pattern(value), gang.constant(code[value].ty.scalar, bits));
        quote!(let #name = #value;)
    });
    let features = gang.target_feature();
    let attributes = match function.inlining {
        Inlining::Cold => quote!(#[cold] #[inline(never)] #features),
        Inlining::Never => quote!(#[inline(never)] #features),
        _ => quote!(#[inline(always)]),
    };
    let (docs, name, block) = (docs(&function.doc), path(function, gang.width).0, writer.block(&code.block));
    quote!(#docs #attributes pub fn #name(#(#params),*) -> #result { #(#constants)* #block })
}

impl Writer<'_> {
    fn pattern(&self, value: Value) -> TokenStream {
        let name = ident(self.names.of(value));
        if self.names.is_used(value) { quote!(#name) } else { quote!(_) }
    }

    fn tuple(&self, values: &[Value]) -> TokenStream {
        tuple(values.iter().map(|&value| self.expr(value).0).collect())
    }

    fn block(&self, block: &Block) -> TokenStream {
        let (stmts, yields) = (self.stmts(block), self.tuple(&block.yields));
        quote!(#stmts #yields)
    }

    fn stmts(&self, block: &Block) -> TokenStream {
        block.stmts.iter().map(|stmt| self.stmt(stmt)).collect()
    }

    fn stmt(&self, stmt: &Stmt) -> TokenStream {
        let patterns = |values: &[Value]| tuple(values.iter().map(|&value| self.pattern(value)).collect());
        let any = &self.any;
        match stmt {
            Stmt::Comment(text) => plain_comment(&comment(text)),
            Stmt::Let(results, _) if self.names.nested[results[0].0].is_some() => quote!(),
            Stmt::Let(results, inst) => {
                let (pattern, value) = (patterns(results), self.inst(inst).0);
                quote!(let #pattern = #value;)
            }
            Stmt::If { results, condition, then, otherwise, .. } => {
                let (pattern, condition) = (patterns(results), self.expr(*condition).0);
                let (then, otherwise) = (self.block(then), self.block(otherwise));
                quote!(let #pattern = if #any(#condition) { cold(); #then } else { #otherwise };)
            }
            Stmt::Loop { state, start, bound, test, step } => {
                let names: Vec<_> = state.iter().map(|&value| ident(self.names.of(value))).collect();
                let starts = start.iter().map(|&value| self.expr(value).0);
                let nexts = step.yields.iter().map(|&value| self.expr(value).0);
                let (bound, condition, test, step) =
                    (number(*bound), self.expr(test.yields[0]).0, self.stmts(test), self.stmts(step));
                quote! {
                    #(let mut #names = #starts;)*
                    for _ in 0..#bound {
                        #test
                        if !#any(#condition) { break; }
                        #step
                        #(#names = #nexts;)*
                    }
                }
            }
        }
    }

    /// An expression, and the operator at its top.
    fn expr(&self, value: Value) -> (TokenStream, Option<Core>) {
        match (self.names.variable(value).map(ident), self.names.nested[value.0]) {
            (Some(name), _) => (quote!(#name), None),
            (_, Some(inst)) => self.inst(inst),
            _ => (self.gang.constant(self.code[value].ty.scalar, self.code[value].constant.unwrap_or(0)), None),
        }
    }

    fn inst(&self, inst: &Inst) -> (TokenStream, Option<Core>) {
        let Op::Call(id) = inst.op else { unreachable!("a lane-wise function has only calls") };
        let callee = &self.program[id];
        let Some((op, symbol)) = operator(callee) else {
            let (path, args) = (path(callee, self.gang.width).1, inst.args.iter().map(|&arg| self.expr(arg).0));
            if !is_outlined(callee) || self.gang.isa.features.is_empty() {
                return (quote!(#path(#(#args),*)), None);
            }
            // Vectors are passed in memory. An opaque copy keeps the original in its register on the hot path.
            // The call is sound because the module is entered only through functions that have the features.
            return (quote!(unsafe { #path(#(black_box(#args)),*) }), None);
        };
        let operand = |index: usize| match self.expr(inst.args[index]) {
            (tokens, None) => tokens,
            (tokens, Some(Core::Neg | Core::Not)) if inst.args.len() == 2 => tokens,
            (tokens, Some(Core::Mul | Core::Div)) if matches!(op, Core::Add | Core::Sub) => tokens,
            (tokens, Some(Core::Add | Core::Sub)) if matches!(op, Core::Add | Core::Sub) && index == 0 => tokens,
            (tokens, _) => quote!((#tokens)),
        };
        let (left, right) = ((inst.args.len() == 2).then(|| operand(0)), operand(inst.args.len() - 1));
        (quote!(#left #symbol #right), Some(op))
    }
}
