//! Writes the code of a function as Rust.

use super::item::Form;
use super::module::plain_comment;
use super::syntax::{Gang, ident, literal, number, tuple};
use crate::base::types::Scalar;
use crate::emit::{Comments, comment, names::Names};
use crate::ir::{Block, Code, Core, Function, Inst, Op, Program, Role, Stmt, Value};
use crate::syntax::Inlining;
use proc_macro2::TokenStream;
use quote::quote;

struct Writer<'a> {
    program: &'a Program,
    code: &'a Code,
    names: Names<'a>,
    gang: Gang<'a>,
    any: &'a Function,
    comments: Comments,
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

pub fn function(
    program: &Program,
    function: &Function,
    code: &Code,
    gang: Gang,
    any: &Function,
    comments: Comments,
) -> (Form, TokenStream) {
    let writer = Writer { program, code, names: Names::new(function, code, program, true), gang, any, comments };
    let params = function.params.iter().enumerate().map(|(index, (_, ty))| {
        let (name, ty) = (ident(writer.names.of(Value(index))), gang.any_ty(*ty));
        quote!(#name: #ty)
    });
    let result = tuple(function.results.iter().map(|&ty| gang.any_ty(ty)).collect());
    let constants = writer.names.constants(code).into_iter().map(|(value, bits)| {
        let (name, value) =
            (writer.pattern(value), gang.times(code[value].ty.lanes).constant(code[value].ty.scalar, bits));
        quote!(let #name = #value;)
    });
    let features = gang.target_feature();
    let (form, attributes) = match function.inlining {
        Inlining::Cold => (Form::Complete, quote!(#[cold] #[inline(never)] #features)),
        Inlining::Never => (Form::Complete, quote!(#[inline(never)] #features)),
        _ if features.is_empty() => (Form::Complete, quote!(#[inline])),
        _ => (Form::Inlined, quote!()),
    };
    // A generic function is compiled only by the crates that call it.
    let lazily = is_outlined(function).then(|| quote!(<const LAZY: bool>));
    let (name, block) = (path(function, gang.width).0, writer.block(&code.block));
    (form, quote!(#attributes pub fn #name #lazily(#(#params),*) -> #result { #(#constants)* #block }))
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

        match stmt {
            Stmt::Comment(_) if self.comments == Comments::Repeated => quote!(),
            Stmt::Comment(text) => plain_comment(&comment(text)),
            Stmt::Let(results, _) if results.first().is_some_and(|value| self.names.nested[value.0].is_some()) => {
                quote!()
            }
            Stmt::Let(results, inst) => {
                let (pattern, value) = (patterns(results), self.inst(inst).0);
                if results.is_empty() { quote!(#value;) } else { quote!(let #pattern = #value;) }
            }
            Stmt::If { results, condition, cold, then, otherwise, .. } => {
                let (pattern, condition) = (patterns(results), self.any(*condition));
                let hint = cold.then(|| quote!(cold();));
                let (then, otherwise) = (self.block(then), self.block(otherwise));
                quote!(let #pattern = if #condition { #hint #then } else { #otherwise };)
            }
            Stmt::Loop { state, start, bound, test, step } => {
                let names: Vec<_> = state.iter().map(|&value| ident(self.names.of(value))).collect();
                let starts = start.iter().map(|&value| self.expr(value).0);
                let nexts = step.yields.iter().map(|&value| self.expr(value).0);
                let (bound, condition, test, step) =
                    (number(*bound), self.any(test.yields[0]), self.stmts(test), self.stmts(step));
                quote! {
                    #(let mut #names = #starts;)*
                    for _ in 0..#bound {
                        #test
                        if !#condition { break; }
                        #step
                        #(#names = #nexts;)*
                    }
                }
            }
        }
    }

    fn gang_of(&self, value: Value) -> Gang<'_> {
        self.gang.times(self.code[value].ty.lanes)
    }

    /// Whether a condition holds in any lane.
    fn any(&self, condition: Value) -> TokenStream {
        match self.gang_of(condition).width {
            1 => self.lane(condition, quote!(0)),
            width => {
                let (any, condition) = (path(self.any, width).1, self.expr(condition).0);
                quote!(#any(#condition))
            }
        }
    }

    /// One lane of a value, as a plain number or `bool`.
    fn lane(&self, value: Value, lane: TokenStream) -> TokenStream {
        let (ty, (tokens, operator)) = (self.code[value].ty.scalar, self.expr(value));
        let tokens = if operator.is_some() { quote!((#tokens)) } else { tokens };
        match self.code[value].constant {
            Some(bits) => literal(ty, bits),
            None if ty == Scalar::Bool => quote!(#tokens.truth(#lane)),
            None => quote!(#tokens.lane(#lane)),
        }
    }

    /// What only functions of whole vectors do. The public function that takes a pointer is `unsafe`.
    fn whole(&self, Inst { op, args }: &Inst) -> TokenStream {
        let (first, scalar) = (self.code[args[0]].ty.scalar, |at: usize| self.lane(args[at], quote!(0)));
        let vector = |lanes: u32| self.gang.times(lanes).ty(first);
        let splat = |lanes, value| match (vector(lanes), first) {
            (vector, Scalar::Bool) => quote!(#vector::from_truths(|_| #value)),
            (vector, _) => quote!(#vector::splat(#value)),
        };
        let index = || match (scalar(1), self.code[args[1]].constant) {
            (index, Some(_)) => index,
            (index, None) => quote!(#index as _),
        };
        let pointer = || self.expr(args[0]).0;
        match op {
            Op::Build => {
                let (vector, lanes) = (vector(args.len() as u32), (0..args.len()).map(scalar));
                if first == Scalar::Bool {
                    quote!(#vector::from_truths(|lane| [#(#lanes),*][lane]))
                } else {
                    quote!(#vector::new([#(#lanes),*]))
                }
            }
            Op::Splat(lanes) => splat(*lanes, scalar(0)),
            Op::Extract => splat(1, self.lane(args[0], index())),
            Op::Offset => {
                let (pointer, index) = (pointer(), index());
                quote!(#pointer.wrapping_offset(#index))
            }
            Op::Load => {
                let (pointer, index) = (pointer(), index());
                splat(1, quote!(unsafe { #pointer.wrapping_add(#index).read() }))
            }
            Op::Store => {
                let (pointer, index, value) = (pointer(), index(), scalar(2));
                quote!(unsafe { #pointer.wrapping_add(#index).write(#value) })
            }
            Op::Call(_) => unreachable!("`inst` writes calls"),
        }
    }

    /// An expression, and the operator at its top.
    fn expr(&self, value: Value) -> (TokenStream, Option<Core>) {
        match (self.names.variable(value).map(ident), self.names.nested[value.0]) {
            (Some(name), _) => (quote!(#name), None),
            (_, Some(inst)) => self.inst(inst),
            _ => {
                (self.gang_of(value).constant(self.code[value].ty.scalar, self.code[value].constant.unwrap_or(0)), None)
            }
        }
    }

    fn inst(&self, inst: &Inst) -> (TokenStream, Option<Core>) {
        let Op::Call(id) = inst.op else { return (self.whole(inst), None) };
        let callee = &self.program[id];
        let Some((op, symbol)) = operator(callee) else {
            let width = self.gang.width * self.program.call_width(self.code, id, &inst.args);
            let (path, args) = (path(callee, width).1, inst.args.iter().map(|&arg| self.expr(arg).0));
            let path = if is_outlined(callee) { quote!(#path::<true>) } else { path };
            if !is_outlined(callee) || self.gang.registers.isa.features.is_empty() {
                return (quote!(#path(#(#args),*)), None);
            }
            // Vectors are passed in memory. An opaque copy keeps the original in its register on the hot path.
            return (quote!(#path(#(black_box(#args)),*)), None);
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
