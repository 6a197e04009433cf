//! Assembles the code of one function, and computes each pure value once.

use super::{Block, Code, Coefficient, Function, Inst, Op, Program, Site, SiteKind, Stmt, Value, Values, prune};
use crate::base::{Span, Type};
use std::collections::HashMap;

/// A block under construction.
#[derive(Default)]
pub struct Open {
    stmts: Vec<Stmt>,
    known: HashMap<Inst, Vec<Value>>,
    /// It holds something that must not run unless its branch is taken.
    pub ordered: bool,
}

impl Open {
    pub fn finish(self, yields: Vec<Value>) -> Block {
        Block { stmts: self.stmts, yields }
    }
}

#[derive(Default)]
pub struct Builder {
    pub values: Values,
    /// A primitive is being expanded in place.
    pub in_primitive: bool,
    constants: HashMap<(Type, u64, Option<String>, Option<Coefficient>), Value>,
    current: Open,
    outer: Vec<Open>,
}

impl Builder {
    pub fn value(&mut self, ty: Type, name: Option<String>) -> Value {
        let value = self.values.add(ty);
        (self.values[value.0].name, self.values[value.0].in_primitive) = (name, self.in_primitive);
        value
    }

    pub fn constant(&mut self, ty: Type, bits: u64, name: Option<String>) -> Value {
        self.interned(ty, bits, name, None)
    }

    /// A constant of a polynomial, which a pass may choose to read from memory here.
    pub fn coefficient(&mut self, ty: Type, bits: u64, name: Option<String>, place: Coefficient) -> Value {
        let args = vec![self.interned(ty, bits, name, Some(place))];
        self.emit(Inst { op: Op::Coefficient, args }, &[ty], false)[0]
    }

    fn interned(&mut self, ty: Type, bits: u64, name: Option<String>, place: Option<Coefficient>) -> Value {
        *self.constants.entry((ty, bits, name, place)).or_insert_with_key(|(.., name, place)| {
            let value = self.values.add_constant(ty, bits);
            (self.values[value.0].name, self.values[value.0].coefficient) = (name.clone(), place.clone());
            value
        })
    }

    /// See [`Function::folded`].
    pub fn folded(&mut self, callee: &Function, args: &[Value], results: &[Type]) -> Option<Value> {
        callee.folded(args, &mut self.values, |values, bits| {
            *self
                .constants
                .entry((results[0], bits, None, None))
                .or_insert_with(|| values.add_constant(results[0], bits))
        })
    }

    pub fn site(&self, kind: SiteKind, chooser: Value, at: &Span) -> Box<Site> {
        Site { kind, chooser, span: at.clone(), in_primitive: self.in_primitive }.into()
    }

    /// Says that these values come of a choice, but for the first `known` of the function, which came of something else.
    pub fn mark(&mut self, values: &[Value], known: usize, kind: SiteKind, chooser: Value, at: &Span) {
        for value in values.iter().filter(|value| value.0 >= known) {
            self.values[value.0].site = Some(self.site(kind, chooser, at));
        }
    }

    pub fn push(&mut self, stmt: Stmt) {
        self.current.stmts.push(stmt);
    }

    pub fn emit(&mut self, inst: Inst, results: &[Type], ordered: bool) -> Vec<Value> {
        if let Some(known) = self.outer.iter().chain([&self.current]).find_map(|block| block.known.get(&inst)) {
            return known.clone();
        }
        let results: Vec<_> = results.iter().map(|&ty| self.value(ty, None)).collect();
        if ordered {
            self.current.ordered = true;
        } else {
            self.current.known.insert(inst.clone(), results.clone());
        }
        self.push(Stmt::Let(results.clone(), inst));
        results
    }

    /// Goes on in `block`, inside the current one.
    pub(crate) fn enter(&mut self, block: Open) {
        self.outer.push(std::mem::replace(&mut self.current, block));
    }

    pub fn leave(&mut self) -> Open {
        let inner = std::mem::replace(&mut self.current, self.outer.pop().expect("a block was entered"));
        self.current.ordered |= inner.ordered;
        inner
    }

    /// Makes a block's statements part of the current one.
    pub(crate) fn splice(&mut self, block: Open) {
        self.current.stmts.extend(block.stmts);
        self.current.known.extend(block.known);
    }

    pub fn finish(self, yields: Vec<Value>, program: &Program) -> Code {
        let mut code = Code { values: self.values, block: self.current.finish(yields) };
        prune::unused(&mut code, program);
        code
    }
}
