//! How passes add values and statements to code.

use super::{Block, Body, Function, Program, Stmt, Value, ValueInfo, Values};
use crate::base::{Result, Type};
use std::collections::HashMap;
use std::ops::{Deref, DerefMut};

impl Deref for Values {
    type Target = [ValueInfo];

    fn deref(&self) -> &[ValueInfo] {
        &self.0
    }
}

impl DerefMut for Values {
    fn deref_mut(&mut self) -> &mut [ValueInfo] {
        &mut self.0
    }
}

impl Values {
    pub fn add(&mut self, ty: Type) -> Value {
        let (name, hint, constant, coefficient, site, in_primitive) = Default::default();
        self.0.push(ValueInfo { ty, name, hint, constant, coefficient, site, in_primitive });
        Value(self.len() - 1)
    }

    pub fn add_constant(&mut self, ty: Type, bits: u64) -> Value {
        let value = self.add(ty);
        self[value.0].constant = Some(bits);
        value
    }
}

impl Stmt {
    /// The values that later statements can read.
    pub fn defined(&self) -> &[Value] {
        match self {
            Self::Comment(_) => &[],
            Self::Let(values, _) | Self::If { results: values, .. } | Self::Loop { state: values, .. } => values,
        }
    }

    /// The values that it reads, but for those that its blocks read.
    pub fn operands(&self) -> &[Value] {
        match self {
            Self::Comment(_) => &[],
            Self::Let(_, inst) => &inst.args,
            Self::If { condition, .. } => std::slice::from_ref(condition),
            Self::Loop { start, .. } => start,
        }
    }

    fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Block> {
        match self {
            Self::If { then: first, otherwise: second, .. } | Self::Loop { test: first, step: second, .. } => {
                Some([first, second])
            }
            _ => None,
        }
        .into_iter()
        .flatten()
    }
}

impl Block {
    pub fn try_walk_mut(&mut self, visit: &mut impl FnMut(&mut Stmt) -> Result<()>) -> Result<()> {
        self.stmts.iter_mut().try_for_each(|stmt| {
            visit(stmt)?;
            stmt.blocks_mut().try_for_each(|block| block.try_walk_mut(visit))
        })
    }

    /// Reads each of these values in place of its key.
    pub fn replace(&mut self, replacements: &HashMap<Value, Value>) {
        let replace = |values: &mut [Value]| values.iter_mut().for_each(|it| *it = *replacements.get(it).unwrap_or(it));
        for stmt in &mut self.stmts {
            match stmt {
                Stmt::Comment(_) => {}
                Stmt::Let(_, inst) => replace(&mut inst.args),
                Stmt::If { condition, .. } => replace(std::slice::from_mut(condition)),
                Stmt::Loop { start, .. } => replace(start),
            }
            stmt.blocks_mut().for_each(|block| block.replace(replacements));
        }
        replace(&mut self.yields);
    }

    /// Replaces each statement by those that `rewrite` pushes.
    pub fn rewrite(&mut self, rewrite: &mut impl FnMut(Stmt, &mut Vec<Stmt>)) {
        for mut stmt in std::mem::take(&mut self.stmts) {
            stmt.blocks_mut().for_each(|block| block.rewrite(rewrite));
            rewrite(stmt, &mut self.stmts);
        }
    }
}

impl Program {
    /// The same for all the code that is emitted. `rewrite` sees the functions that can be called.
    pub fn rewrite(&mut self, mut rewrite: impl FnMut(&[Function], &mut Values, Stmt, &mut Vec<Stmt>)) {
        for at in 0..self.functions.len() {
            if let (callees, [Function { body: Body::Code(code), forms, .. }, ..]) = self.functions.split_at_mut(at)
                && forms.is_empty()
            {
                code.block.rewrite(&mut |stmt, stmts| rewrite(callees, &mut code.values, stmt, stmts));
            }
        }
    }
}
