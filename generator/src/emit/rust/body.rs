//! Writes the code of a function as Rust.

use super::frames::{self, Run};
use super::merge::{Generic, Kind, Merged};
use super::module::plain_comment;
use super::sharing::{Choices, Meaning};
use super::syntax::{element, generic_token, ident, isa_constant, literal, number, signature, tuple};
use crate::base::Scalar;
use crate::emit::{
    Comments, comment,
    names::{Names, Nesting, param_names},
};
use crate::ir::{Block, Code, Core, Function, Inst, Op, Stmt, Value};
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use std::cell::RefCell;

/// What a merged function does in some instruction sets.
pub enum Definition<'a> {
    Code {
        isa: usize,
        function: &'a Function,
        code: &'a Code,
    },
    LaneByLane(&'a Function, TokenStream),
    /// It passes its parameters to this merged function.
    Forward(usize),
}

impl Definition<'_> {
    /// The names of its parameters, and its body.
    pub fn write(
        &self,
        merged: &Merged,
        generic: &Generic,
        comments: Comments,
        choices: &Choices,
    ) -> (Vec<Ident>, TokenStream) {
        match *self {
            Self::Code { isa, function, code } => {
                let writer = Writer::new(merged, isa, function, code, Purpose::Output(comments, choices));
                (params(merged, function), writer.body())
            }
            Self::LaneByLane(function, ref body) => (params(merged, function), body.clone()),
            Self::Forward(callee) => {
                let names = params(merged, generic.function);
                (names.clone(), call(merged, callee, names.iter().map(|name| quote!(#name)).collect()))
            }
        }
    }

    /// Two definitions with the same text are one.
    pub fn text(&self, merged: &Merged, generic: &Generic) -> String {
        let (names, body) = self.write(merged, generic, Comments::New, &Choices::new());
        format!("{} {body}", signature(generic.function, &names, generic_token))
    }

    /// What its code would compute with the tokens of an instruction set.
    pub fn meaning_in(&self, user: usize, merged: &Merged) -> Option<Meaning> {
        let Self::Code { isa, function, code } = *self else { return None };
        let floats = RefCell::default();
        let writer = Writer::new(merged, isa, function, code, Purpose::Meaning { user, floats: &floats });
        let variables =
            (0..code.values.len()).filter_map(|it| Some(variable(merged, writer.names.variable(Value(it))?)));
        let (params, body) = (params(merged, function), writer.body());
        Some(Meaning::new(quote!(#(#params)* #body), &variables.collect(), floats.take()))
    }

    pub fn callees(&self, merged: &Merged) -> Vec<usize> {
        let mut callees = Vec::new();
        match *self {
            Self::Code { isa, code, .. } => code.block.walk(&mut |stmt| match stmt {
                Stmt::Let(_, Inst { op: Op::Call(id), .. }) => callees.extend(merged.callee(isa, *id)),
                Stmt::If { .. } | Stmt::Loop { .. } | Stmt::Let(_, Inst { op: Op::Exit, .. }) => {
                    callees.extend(merged.callee(isa, merged.libraries[isa].any))
                }
                _ => {}
            }),
            Self::LaneByLane(..) => {}
            Self::Forward(callee) => callees.push(callee),
        }
        callees
    }
}

/// The operator that an operation is written as. Comparisons give vectors, so they have none.
pub fn operator(generic: &Generic) -> Option<(Core, TokenStream)> {
    let Kind::Operation { core: Some(op), .. } = generic.kind else { return None };
    Some((op, op.symbol().filter(|_| !op.compares())?.parse().ok()?))
}

/// A call of a function by name. The first argument says which token it is for, unless it takes whole vectors.
pub fn call_by_name(name: &str, function: &Function, args: &[impl ToTokens]) -> TokenStream {
    let (name, token) = (ident(name), function.traits.whole.then(|| quote!(::<S>)));
    quote!(#name #token(#(#args),*))
}

/// The first argument is in parentheses if it is the receiver of a method and needs them.
pub fn call(merged: &Merged, callee: usize, mut args: Vec<TokenStream>) -> TokenStream {
    let (Generic { name, function, kind, .. }, operation) = (&merged.functions[callee], merged.operation(callee));
    if let (Kind::Table { .. }, table) = (kind, ident(name)) {
        args.push(quote!(&#table));
    }
    let Kind::Operation { method: Some(method), .. } = &merged.functions[operation].kind else {
        return call_by_name(name, function, &args);
    };
    let (receiver, method) = (args.remove(0), ident(method));
    quote!(#receiver.#method(#(#args),*))
}

/// A variable would hide a function of its name.
fn variable(merged: &Merged, name: &str) -> Ident {
    if merged.is_kernel_name(name) { format_ident!("{name}_") } else { ident(name) }
}

fn params(merged: &Merged, function: &Function) -> Vec<Ident> {
    param_names(function).iter().map(|name| variable(merged, name)).collect()
}

/// Whether the token is of one of these instruction sets.
pub fn is_among(merged: &Merged, isas: &[usize]) -> TokenStream {
    let tests = isas.iter().map(|&isa| isa_constant(merged.libraries[isa].variant));
    quote!(#(S::#tests)||*)
}

#[derive(Clone, Copy)]
enum Purpose<'a> {
    Output(Comments, &'a Choices),
    Meaning { user: usize, floats: &'a RefCell<Vec<(Value, u64)>> },
}

struct Writer<'a> {
    merged: &'a Merged<'a>,
    isa: usize,
    code: &'a Code,
    names: Names<'a>,
    purpose: Purpose<'a>,
    is_long: bool,
    may_exit: bool,
}

impl<'a> Writer<'a> {
    fn new(merged: &'a Merged, isa: usize, function: &Function, code: &'a Code, purpose: Purpose<'a>) -> Self {
        let names = Names::new(function, code, &merged.libraries[isa].program, Nesting::Chains);
        Self { merged, isa, code, names, purpose, is_long: frames::is_long(&code.block), may_exit: function.may_exit }
    }

    fn body(&self) -> TokenStream {
        let constants = self.names.constants(self.code).into_iter().map(|(value, _)| {
            let (name, value) = (self.pattern(value), self.constant(value));
            quote!(let #name = #value;)
        });
        let block = self.block_of(&self.code.block, |last| if self.may_exit { quote!(Some(#last)) } else { last });
        quote!(#(#constants)* #block)
    }

    fn pattern(&self, value: Value) -> TokenStream {
        let name = variable(self.merged, self.names.of(value));
        if self.names.is_used(value) { quote!(#name) } else { quote!(_) }
    }

    fn tuple(&self, values: &[Value]) -> TokenStream {
        tuple(values.iter().map(|&value| self.expr(value).0).collect())
    }

    fn block(&self, block: &Block) -> TokenStream {
        self.block_of(block, |last| last)
    }

    /// A last statement that defines just what the block yields is its final expression, which goes through `finish`.
    fn block_of(&self, block: &Block, finish: impl Fn(TokenStream) -> TokenStream) -> TokenStream {
        let mut stmts = Vec::from_iter(self.shown(block));
        let last = match stmts
            .pop_if(|it| matches!(it, Stmt::Let(results, _) | Stmt::If { results, .. } if *results == block.yields))
        {
            Some(last) => self.value(last),
            None if block.yields.is_empty() => quote!(),
            None => self.tuple(&block.yields),
        };
        // `Some(f(x)?)` is `f(x)`.
        let (text, runs) = (Vec::from_iter(last.clone()), stmts.into_iter().map(|stmt| self.run(stmt)));
        let last = match &text[..] {
            [call @ .., TokenTree::Punct(it)] if it.as_char() == '?' && call.len() == 2 => quote!(#(#call)*),
            _ => finish(last),
        };
        if self.is_long { frames::divided(runs, last) } else { runs.map(|it| it.tokens).chain([last]).collect() }
    }

    fn run(&self, stmt: &Stmt) -> Run {
        let names =
            stmt.defined().iter().filter(|&&it| self.names.is_used(it)).filter_map(|&it| self.names.variable(it));
        let defined = names.map(|name| variable(self.merged, name)).collect();
        Run { tokens: self.stmt(stmt), defined, temporaries: frames::temporaries(stmt) }
    }

    fn shown<'b>(&self, block: &'b Block) -> impl Iterator<Item = &'b Stmt> {
        let has_comments = matches!(self.purpose, Purpose::Output(Comments::New, _));
        block.stmts.iter().filter(move |stmt| has_comments || !matches!(stmt, Stmt::Comment(_)))
    }

    fn stmts(&self, block: &Block) -> TokenStream {
        self.shown(block).map(|stmt| self.stmt(stmt)).collect()
    }

    /// The expression of a `Let` or an `If`.
    fn value(&self, stmt: &Stmt) -> TokenStream {
        match stmt {
            Stmt::If { condition, cold, then, otherwise, .. } => {
                let (condition, hint) = (self.receiver(*condition), cold.then(|| quote!(cold();)));
                let (then, otherwise) = (self.block(then), self.block(otherwise));
                quote!(if #condition.any() { #hint #then } else { #otherwise })
            }
            Stmt::Let(_, inst) => self.inst(inst).0,
            _ => unreachable!("no other statement has a value"),
        }
    }

    fn stmt(&self, stmt: &Stmt) -> TokenStream {
        match stmt {
            Stmt::Comment(text) => plain_comment(&comment(text)),
            Stmt::Let(_, Inst { op: Op::Exit, args }) => {
                let condition = self.receiver(args[0]);
                quote!(if #condition.any() { return None; })
            }
            Stmt::Let(results, _) if results.first().is_some_and(|value| self.names.nested[value.0].is_some()) => {
                quote!()
            }
            Stmt::Let(results, _) | Stmt::If { results, .. } => {
                let (pattern, value) = (tuple(results.iter().map(|&it| self.pattern(it)).collect()), self.value(stmt));
                if results.is_empty() { quote!(#value;) } else { quote!(let #pattern = #value;) }
            }
            Stmt::Loop { state, start, bound, test, step } => {
                let names: Vec<_> = state.iter().map(|&value| variable(self.merged, self.names.of(value))).collect();
                let starts = start.iter().map(|&value| self.expr(value).0);
                let nexts = step.yields.iter().map(|&value| self.expr(value).0);
                let header = bound.map(number).map_or(quote!(loop), |bound| quote!(for _ in 0..#bound));
                let (condition, test, step) = (self.receiver(test.yields[0]), self.stmts(test), self.stmts(step));
                quote! {
                    #(let mut #names = #starts;)*
                    #header {
                        #test
                        if !#condition.any() { break; }
                        #step
                        #(#names = #nexts;)*
                    }
                }
            }
        }
    }

    /// An expression that a method is called on.
    fn receiver(&self, value: Value) -> TokenStream {
        let (tokens, operator) = self.expr(value);
        if operator.is_some() { quote!((#tokens)) } else { tokens }
    }

    /// One lane of a value, as a plain number or `bool`.
    fn lane(&self, value: Value, lane: TokenStream) -> TokenStream {
        match (self.code[value].constant, self.receiver(value)) {
            (Some(bits), _) => self.number(value, bits),
            (None, vector) => quote!(#vector.lane(#lane)),
        }
    }

    fn constant(&self, value: Value) -> TokenStream {
        let (ty, bits) = (self.code[value].ty, self.code[value].constant.unwrap_or(0));
        splat(ty.scalar, ty.lanes, self.number(value, bits))
    }

    fn number(&self, value: Value, bits: u64) -> TokenStream {
        let ty = self.code[value].ty.scalar;
        match self.purpose {
            Purpose::Meaning { floats, .. } if ty.is_float() => {
                floats.borrow_mut().push((value, bits));
                element(ty).into_token_stream()
            }
            Purpose::Meaning { .. } => literal(ty, bits),
            Purpose::Output(_, choices) => {
                choices.iter().filter(|it| it.0.0 == value).fold(literal(ty, bits), |otherwise, (&(_, bits), isas)| {
                    let (test, chosen) = (is_among(self.merged, isas), literal(ty, bits));
                    quote!(if #test { #chosen } else { #otherwise })
                })
            }
        }
    }

    /// What only functions of whole vectors do.
    fn whole(&self, Inst { op, args }: &Inst) -> TokenStream {
        let (ty, scalar) = (self.code[args[0]].ty.scalar, |at: usize| self.lane(args[at], quote!(0)));
        let index = || match (scalar(1), self.code[args[1]].constant) {
            (index, Some(_)) => index,
            (index, None) => quote!(#index as _),
        };
        let on_pointer = |method: &str, value: Option<TokenStream>| {
            let (pointer, method, args) = (self.expr(args[0]).0, ident(method), [index()].into_iter().chain(value));
            quote!(#pointer.#method(#(#args),*))
        };
        match op {
            Op::Build => match (generic_token(args.len() as u32), element(ty), (0..args.len()).map(scalar)) {
                (token, _, lanes) if ty == Scalar::Bool => quote!(Mask::<#token>::from_fn(|lane| [#(#lanes),*][lane])),
                (token, element, lanes) => quote!(Vector::<#element, #token>::new([#(#lanes),*])),
            },
            Op::Splat(lanes) => splat(ty, *lanes, scalar(0)),
            Op::Extract => splat(ty, 1, self.lane(args[0], index())),
            Op::Offset => on_pointer("offset", None),
            Op::Load => splat(ty, 1, on_pointer("read", None)),
            Op::Store => on_pointer("write", Some(scalar(2))),
            Op::Call(_) | Op::Exit | Op::Fence | Op::Reload | Op::Coefficient => unreachable!("others write these"),
        }
    }

    /// An expression, and the operator at its top.
    fn expr(&self, value: Value) -> (TokenStream, Option<Core>) {
        match (self.names.variable(value).map(|name| variable(self.merged, name)), self.names.nested[value.0]) {
            (Some(name), _) => (quote!(#name), None),
            (_, Some(inst)) => self.inst(inst),
            _ => (self.constant(value), None),
        }
    }

    fn inst(&self, inst: &Inst) -> (TokenStream, Option<Core>) {
        let Op::Call(id) = inst.op else {
            return if inst.op.is_identity() { self.expr(inst.args[0]) } else { (self.whole(inst), None) };
        };
        let Some(callee) = self.merged.callee(self.isa, id) else {
            let to = self.merged.libraries[self.isa].program[id].results[0].scalar;
            let (value, method) = (self.receiver(inst.args[0]), format_ident!("bitcast_{}", to.to_string()));
            return (quote!(#value.#method()), None);
        };
        let callee = match self.purpose {
            Purpose::Meaning { user, .. } => *self.merged.aliases[user].get(&callee).unwrap_or(&callee),
            Purpose::Output(..) => callee,
        };
        let Some((op, symbol)) = operator(&self.merged.functions[callee]) else {
            let kind = &self.merged.functions[self.merged.operation(callee)].kind;
            let is_method = matches!(kind, Kind::Operation { method: Some(_), .. });
            let arg = |(at, &arg)| if at == 0 && is_method { self.receiver(arg) } else { self.expr(arg).0 };
            let call = call(self.merged, callee, inst.args.iter().enumerate().map(arg).collect());
            let passes_exit = self.merged.functions[callee].function.may_exit.then(|| quote!(?));
            return (quote!(#call #passes_exit), None);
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

fn splat(ty: Scalar, lanes: u32, value: TokenStream) -> TokenStream {
    let (token, name) = (generic_token(lanes), ident(&ty.to_string()));
    quote!(#token::#name(#value))
}
