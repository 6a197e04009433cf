//! Writes the code of a function as statements of OpenCL C or of C.

use super::definition::callee;
use super::syntax::Style;
use crate::base::{Class, Scalar, Type};
use crate::emit::{
    comment,
    names::{Names, Nesting},
};
use crate::ir::{Block, Code, Core, Function, Inst, Library, Op, Stmt, Value};
use std::collections::HashMap;

/// How tightly an expression binds. Below sums, all operands get brackets.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Rank {
    Loose,
    Sum,
    Product,
    Unary,
    Atom,
}

/// Compilers warn of `!a & b`.
const LOGICAL_NOT: Rank = Rank::Loose;

struct Expr {
    text: String,
    rank: Rank,
    /// Its type in C. A comparison gives integers of the size of its operands.
    held_as: Scalar,
}

impl Expr {
    fn at(&self, rank: Rank) -> String {
        if self.rank < rank { format!("({})", self.text) } else { self.text.clone() }
    }
}

struct Writer<'a> {
    library: &'a Library<'a>,
    code: &'a Code,
    names: Names<'a>,
    style: Style,
    /// The variables of type `bool` that are not held as `int`.
    masks: HashMap<Value, Scalar>,
    lines: Vec<String>,
    depth: usize,
}

pub fn lines(library: &Library, function: &Function, code: &Code, style: Style) -> Vec<String> {
    let names = Names::new(function, code, &library.program, Nesting::Unnamed);
    let mut writer = Writer { library, code, names, style, masks: HashMap::new(), lines: Vec::new(), depth: 1 };
    writer.discard((0..function.params.len()).map(Value));
    for (value, bits) in writer.names.constants(code) {
        writer.line(format!("const {} = {};", writer.declare(value), style.literal(code[value].ty.scalar, bits)));
    }
    writer.stmts(&code.block);
    for (index, &value) in code.block.yields.iter().enumerate().skip(1) {
        writer.line(format!("*out{index} = {};", writer.plain(value)));
    }
    if let Some(&value) = code.block.yields.first() {
        writer.line(format!("return {};", writer.plain(value)));
    }
    writer.lines
}

fn storage(ty: Scalar) -> Scalar {
    if ty == Scalar::Bool { Scalar::I32 } else { ty }
}

impl Writer<'_> {
    fn line(&mut self, text: String) {
        self.lines.push(format!("{}{text}", "  ".repeat(self.depth)).trim_end().into());
    }

    fn declare(&self, value: Value) -> String {
        let ty = self.code[value].ty;
        self.style.declare(Type { scalar: *self.masks.get(&value).unwrap_or(&ty.scalar), ..ty }, self.names.of(value))
    }

    /// Keeps the compilers of C from warning of the variables that nothing reads.
    fn discard(&mut self, values: impl Iterator<Item = Value>) {
        for value in values.filter(|&it| self.style == Style::Plain && !self.names.is_used(it)).collect::<Vec<_>>() {
            self.line(format!("(void){};", self.names.of(value)));
        }
    }

    fn stmts(&mut self, block: &Block) {
        for stmt in &block.stmts {
            match stmt {
                Stmt::Comment(text) => self.line(format!("// {}", comment(text))),
                Stmt::Let(results, inst) => self.define(results, inst),
                Stmt::If { results, condition, cold, then, otherwise, .. } => {
                    let (test, plain_else) = (self.any(*condition), otherwise.stmts.is_empty());
                    for (&result, &usual) in results.iter().zip(&otherwise.yields) {
                        let start = if plain_else { format!(" = {}", self.plain(usual)) } else { String::new() };
                        self.line(format!("{}{start};", self.declare(result)));
                    }
                    let hint = if self.style == Style::Plain { "LANESMITH_UNLIKELY" } else { "CLC_UNLIKELY" };
                    self.line(if *cold { format!("if ({hint}({test})) {{") } else { format!("if ({test}) {{") });
                    self.arm(then, results);
                    if !plain_else {
                        self.line("} else {".into());
                        self.arm(otherwise, results);
                    }
                    self.line("}".into());
                    self.discard(results.iter().copied());
                }
                Stmt::Loop { state, start, bound, test, step } => {
                    for (&variable, &start) in state.iter().zip(start) {
                        self.line(format!("{} = {};", self.declare(variable), self.plain(start)));
                    }
                    self.line(if self.style == Style::Plain { "LANESMITH_ROLLED" } else { "#pragma nounroll" }.into());
                    let header = bound.map_or(";;".into(), |bound| format!("int round = 0; round < {bound}; ++round"));
                    self.line(format!("for ({header}) {{"));
                    self.arm(test, &[]);
                    self.line(format!("  if (!({})) break;", self.any(test.yields[0])));
                    self.arm(step, state);
                    self.line("}".into());
                    self.discard(state.iter().copied());
                }
            }
        }
    }

    fn arm(&mut self, block: &Block, targets: &[Value]) {
        self.depth += 1;
        self.stmts(block);
        for (&target, &value) in targets.iter().zip(&block.yields).filter(|(target, value)| target != value) {
            self.line(format!("{} = {};", self.names.of(target), self.plain(value)));
        }
        self.depth -= 1;
    }

    fn define(&mut self, results: &[Value], inst: &Inst) {
        if results.first().is_some_and(|value| self.names.nested[value.0].is_some()) {
            return;
        }
        for &other in results.iter().skip(1) {
            self.line(format!("{};", self.declare(other)));
        }
        let expr = self.inst(inst, results);
        match results.first().filter(|&&first| self.names.is_used(first)) {
            Some(&first) => {
                self.masks.insert(first, expr.held_as);
                self.line(format!("{} = {};", self.declare(first), expr.text));
            }
            None if self.style == Style::Plain => self.line(format!("(void)({});", expr.text)),
            None => self.line(format!("{};", expr.text)),
        }
    }

    fn any(&self, condition: Value) -> String {
        let mask = self.expr(condition);
        match (self.style, self.code[condition].ty.lanes) {
            (Style::Stamped, _) => format!("CLC_ANY({})", mask.text),
            (_, 1) => mask.text,
            _ => format!("__builtin_reduce_or({}) < 0", mask.text),
        }
    }

    /// A value as variables and parameters of its type hold it.
    fn plain(&self, value: Value) -> String {
        self.held_as(value, storage(self.code[value].ty.scalar)).text
    }

    fn held_as(&self, value: Value, scalar: Scalar) -> Expr {
        let expr = self.expr(value);
        if expr.held_as == scalar {
            return expr;
        }
        Expr {
            text: self.style.convert(&expr.text, Type { scalar, ..self.code[value].ty }),
            rank: Rank::Atom,
            held_as: scalar,
        }
    }

    fn expr(&self, value: Value) -> Expr {
        let ty = self.code[value].ty;
        let held_as = self.masks.get(&value).copied().unwrap_or(storage(ty.scalar));
        let is_single = self.style == Style::Fixed && ty.lanes == 1;
        let (text, rank) = match (self.names.variable(value), self.names.nested[value.0], self.code[value].constant) {
            (Some(name), ..) => (name.into(), Rank::Atom),
            (_, Some(inst), _) => return self.inst(inst, &[value]),
            (_, _, Some(1)) if ty.scalar == Scalar::Bool => (format!("!({})0", self.style.ty(ty)), LOGICAL_NOT),
            _ if ty.scalar == Scalar::Bool => (format!("({})0", self.style.ty(ty)), Rank::Unary),
            (_, _, bits) if self.style == Style::Plain || is_single && ty.scalar != Scalar::F64 => {
                (self.style.literal(ty.scalar, bits.unwrap_or(0)), Rank::Unary)
            }
            (_, _, bits) => {
                (format!("({})({})", self.style.ty(ty), self.style.literal(ty.scalar, bits.unwrap_or(0))), Rank::Unary)
            }
        };
        Expr { text, rank, held_as }
    }

    /// The operands of an operator, where a constant beside a vector needs no cast.
    fn operand(&self, value: Value) -> Expr {
        match self.code[value]
            .constant
            .filter(|_| self.names.variable(value).is_none() && self.code[value].ty.scalar != Scalar::Bool)
        {
            Some(bits) => Expr {
                text: self.style.literal(self.code[value].ty.scalar, bits),
                rank: Rank::Unary,
                held_as: self.code[value].ty.scalar,
            },
            None => self.expr(value),
        }
    }

    fn inst(&self, inst: &Inst, results: &[Value]) -> Expr {
        let (args, ty) = (&inst.args, results.first().map_or(Scalar::Bool.into(), |&value| self.code[value].ty));
        let is_bool = ty.scalar == Scalar::Bool;
        let lane = |&arg: &Value| if is_bool { format!("-({})", self.plain(arg)) } else { self.plain(arg) };
        let element = || {
            let (base, index, of) = (self.expr(args[0]).at(Rank::Atom), self.plain(args[1]), self.code[args[0]].ty);
            match of.pointer.filter(|_| of.scalar.is_narrow()) {
                Some(pointer) => format!("(({} clc_stored_half *){base})[{index}]", pointer.space),
                None => format!("{base}[{index}]"),
            }
        };
        let (text, rank) = match inst.op {
            Op::Fence => {
                let operand = self.expr(args[0]);
                return Expr { text: self.style.fence(&operand.text, ty.scalar), rank: Rank::Atom, ..operand };
            }
            Op::Exit => unreachable!("only Rust has blocks"),
            Op::Reload | Op::Coefficient => return self.expr(args[0]),
            Op::Call(id) => {
                match self.library.program[id].native().filter(|_| !self.style.defines(&self.library.program[id])) {
                    Some(op) => return self.core(op, args, ty),
                    None => {
                        let outputs = results.iter().skip(1).map(|&value| format!("&{}", self.names.of(value)));
                        let args: Vec<_> = args.iter().map(|&arg| self.plain(arg)).chain(outputs).collect();
                        (
                            format!(
                                "{}({})",
                                self.style
                                    .symbol(self.library, &self.library.program[callee(&self.library.program, id)]),
                                args.join(", ")
                            ),
                            Rank::Atom,
                        )
                    }
                }
            }
            Op::Build | Op::Splat(_) => (
                format!("({})({})", self.style.ty(ty), args.iter().map(lane).collect::<Vec<_>>().join(", ")),
                Rank::Unary,
            ),
            Op::Offset => {
                (format!("{} + {}", self.expr(args[0]).at(Rank::Atom), self.expr(args[1]).at(Rank::Unary)), Rank::Sum)
            }
            Op::Extract if is_bool => (format!("{} != 0", element()), Rank::Loose),
            Op::Extract | Op::Load => (element(), Rank::Atom),
            Op::Store => (format!("{} = {}", element(), self.plain(args[2])), Rank::Loose),
        };
        Expr { text, rank, held_as: storage(ty.scalar) }
    }

    fn core(&self, op: Core, args: &[Value], result: Type) -> Expr {
        let ty = self.code[args[args.len() - 1]].ty;
        let (symbol, is_bool) = (op.symbol().unwrap_or_default(), ty.scalar == Scalar::Bool);
        let call =
            |name: &str| format!("{name}({})", args.iter().map(|&arg| self.plain(arg)).collect::<Vec<_>>().join(", "));
        // Signed overflow is undefined in C, and narrow operands become signed.
        let may_overflow = ty.scalar.class() == Class::Signed || ty.scalar == Scalar::U16 && op == Core::Mul;
        let mut held_as = if op.compares() { self.mask_for(ty.scalar) } else { storage(result.scalar) };

        let (text, rank) = match op {
            Core::Add | Core::Sub | Core::Mul | Core::Neg if may_overflow => return self.wrapping(symbol, args, ty),
            // C does not define it for a negative number.
            Core::Shl if may_overflow && self.style == Style::Plain => return self.wrapping(symbol, args, ty),
            Core::Sqrt => (call("__builtin_elementwise_sqrt"), Rank::Atom),
            Core::Cast => {
                return Expr { text: self.style.convert(&self.plain(args[0]), result), rank: Rank::Atom, held_as };
            }
            Core::Bitcast => {
                return Expr {
                    text: self.style.bitcast(&self.plain(args[0]), ty.scalar, result),
                    rank: if self.style == Style::Plain && ty == result { Rank::Loose } else { Rank::Atom },
                    held_as,
                };
            }
            Core::Neg | Core::Not => {
                let operand = self.expr(args[0]);
                held_as = operand.held_as;
                (
                    format!("{}{}", if op == Core::Not && !is_bool { "~" } else { symbol }, operand.at(Rank::Atom)),
                    if is_bool { LOGICAL_NOT } else { Rank::Unary },
                )
            }
            Core::Select => {
                let (mask, then, otherwise) =
                    (self.held_as(args[0], self.mask_for(ty.scalar)), self.expr(args[1]), self.expr(args[2]));
                if self.style != Style::Plain && ty.scalar.is_float() && self.library.variant.has_arithmetic(ty.scalar)
                {
                    let text = format!("CLC_SELECT({}, {}, {})", mask.text, then.text, otherwise.text);
                    return Expr { text, rank: Rank::Atom, held_as };
                }
                (format!("{} ? {} : {}", mask.at(Rank::Sum), then.at(Rank::Sum), otherwise.at(Rank::Sum)), Rank::Loose)
            }
            _ => {
                let a = if matches!(op, Core::Shl | Core::Shr) { self.expr(args[0]) } else { self.operand(args[0]) };
                let b = if is_bool { self.held_as(args[1], a.held_as) } else { self.operand(args[1]) };
                held_as = if is_bool { a.held_as } else { held_as };
                let (rank, left, right) = match op {
                    Core::Add | Core::Sub => (Rank::Sum, Rank::Sum, Rank::Product),
                    Core::Mul | Core::Div | Core::Rem => (Rank::Product, Rank::Product, Rank::Unary),
                    _ if op.compares() => (Rank::Loose, Rank::Sum, Rank::Sum),
                    _ => (Rank::Loose, Rank::Unary, Rank::Unary),
                };
                // clang warns of `&` between two comparisons.
                let cast = if is_bool && self.style == Style::Plain { "(int)" } else { "" };
                (format!("{cast}{} {symbol} {}", a.at(left), b.at(right)), rank)
            }
        };
        // C widens narrow scalars to `int`.
        if result.scalar.is_integer() && result.scalar.bits() < 32 {
            return Expr { text: format!("({})({text})", self.style.ty(result)), rank: Rank::Unary, held_as };
        }
        Expr { text, rank, held_as }
    }

    /// The type of the result of comparing values of this one.
    fn mask_for(&self, ty: Scalar) -> Scalar {
        if self.style == Style::Plain { Scalar::I32 } else { ty.signed() }
    }

    fn wrapping(&self, symbol: &str, args: &[Value], ty: Type) -> Expr {
        let unsigned = Type { scalar: if ty.scalar.bits() > 32 { Scalar::U64 } else { Scalar::U32 }, ..ty };
        let (a, b) = match args {
            [a, b] => (self.plain(*a), self.plain(*b)),
            _ => (format!("({})0", self.style.ty(ty)), self.plain(args[0])),
        };
        let text = match self.style {
            Style::Stamped => format!("CLC_WRAP{}({a}, {symbol}, {b}, {})", unsigned.scalar.bits(), self.style.ty(ty)),
            Style::Fixed | Style::Plain => self.style.convert(
                &format!("{} {symbol} {}", self.style.convert(&a, unsigned), self.style.convert(&b, unsigned)),
                ty,
            ),
        };
        Expr { text, rank: Rank::Atom, held_as: ty.scalar }
    }
}
