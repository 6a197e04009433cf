//! The typed IR: functions of one lane in SSA form, with structured control flow.
//!
//! Every operation is a call. What the callee *is* (a core operation, a table, code, or an
//! instruction of the target) is all that lowering changes.

mod builder;
mod core;
mod cost;
mod dump;
mod interpret;
mod library;
mod observe;
pub(crate) mod prune;
mod rewrite;

pub use self::core::Core;
pub(crate) use builder::Builder;
pub use cost::Cost;
pub use interpret::{Interpreter, Machine, Opaque};
pub use library::{Blocks, Export, Library};
pub use observe::{Observer, Site, SiteKind, Step};

use crate::base::{Scalar, Span, Tier, Type};
use crate::model::{Alternative, Effect, InstanceId, Unit};
use crate::syntax::{Inlining, Spelling};
use std::collections::BTreeSet;
use std::ops::Index;
use std::sync::Arc;

/// The name that rows and costs use for reading a table.
pub const LOOKUP: &str = "lookup";

/// Functions in an order that puts each callee before its callers.
#[derive(Clone, Debug, Default)]
pub struct Program {
    pub functions: Vec<Function>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FunctionId(pub usize);

#[derive(Clone, Debug)]
pub struct Function {
    /// Tells it from all others, together with the types of the parameters.
    pub name: String,
    /// With these after the name, the parameters are not needed for that.
    pub type_suffix: Vec<Scalar>,
    pub role: Role,
    /// The builtin or primitive that it is.
    pub origin: Option<InstanceId>,
    pub unit: Unit,
    pub doc: Vec<String>,
    pub inlining: Inlining,
    pub params: Vec<(String, Type)>,
    pub results: Vec<Type>,
    /// What it means. If there are `forms`, only the interpreter looks at this.
    pub body: Body,
    /// The target's instruction for it, narrowest first.
    pub forms: Vec<Form>,
    pub traits: Traits,
    /// What it is on newer chips, each with the test for those that the program's compiler decides. The first counts.
    pub on_newer_chips: Vec<(String, FunctionId)>,
    /// The core operation that it computes in software.
    pub emulates: Option<Core>,
    /// For each parameter, whether a public overload passes its argument through a fence. Empty in a language without fences.
    pub fenced_params: Vec<bool>,
    /// Its vector forms call the scalar one for each lane.
    pub goes_by_lane: bool,
    /// It has an [`Op::Exit`], or calls a function that may.
    pub may_exit: bool,
    /// For a table of which each lane reads its own entry: the function that has it, and perhaps more such tables.
    pub indexed_in: Option<String>,
    /// Its part in a correctly rounded builtin.
    pub stage: Option<Stage>,
    /// Its operations, once all calls are inlined.
    pub size: usize,
    /// Those of its body and of its helpers. The builtins that it calls make their own.
    pub choices: Vec<Choice>,
}

/// A place where a body may go several ways, and the way that it went.
#[derive(Clone, Debug)]
pub struct Choice {
    pub name: String,
    /// The default is the first.
    pub alternatives: Vec<Alternative>,
    pub taken: Alternative,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Builtin,
    Helper,
    Operation,
}

/// A function that approximates the results of a builtin in doubles, before they are rounded. It has the builtin's
/// parameters, and gives an integer result as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Stage {
    /// Gives four doubles for each float: high, low, error and scale. The true value over the scale is within |error| of
    /// high + low. An error that is not finite says that there is no estimate.
    Estimate,
    /// Gives the words of a [`Wide::BigFloat`](crate::types::Wide) for each float.
    Accurate,
}

/// What holds of a function or of anything that it calls.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traits {
    pub effect: Effect,
    /// It has vectors, pointers or effects of its own, and so exists at width 1 only.
    pub whole: bool,
    pub branches: bool,
    /// It would differ in another tier.
    pub reads_tier: bool,
    /// It would differ in the `rounded` tier.
    pub calls_rounded: bool,
}

#[derive(Clone, Debug)]
pub enum Body {
    Core(Core),
    /// Gives the entry at the index modulo the length, which is a power of two.
    Table(Vec<u64>),
    Code(Code),
    /// An effect that only hardware has.
    Opaque,
    /// A form that a pass is yet to derive from another.
    Declared,
}

/// An instruction at one number of lanes, spelt in the language that the program is lowered for.
#[derive(Clone, Debug)]
pub struct Form {
    /// `None` takes any width.
    pub lanes: Option<u32>,
    pub spelling: Spelling,
    /// What the file must declare for it.
    pub preamble: Option<String>,
    pub returns: Option<Scalar>,
    /// Its documented error, if it is approximate.
    pub ulp: Option<f64>,
    pub row: Span,
}

/// The first values are the parameters.
#[derive(Clone, Debug)]
pub struct Code {
    pub values: Values,
    pub block: Block,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value(pub usize);

#[derive(Clone, Debug, Default)]
pub struct Values(pub Vec<ValueInfo>);

#[derive(Clone, Debug)]
pub struct ValueInfo {
    pub ty: Type,
    /// The name that it had in the body.
    pub name: Option<String>,
    pub hint: Option<Hint>,
    /// The bits of each lane of a constant. No statement defines a constant.
    pub constant: Option<u64>,
    pub coefficient: Option<Coefficient>,
    /// The choice in the source that gives it.
    pub site: Option<Box<Site>>,
    /// It comes from a primitive that is expanded in place.
    pub in_primitive: bool,
}

/// What to call a value that had no name in the body, if it needs one.
#[derive(Clone, Debug)]
pub enum Hint {
    /// The parameter of the inlined helper that takes it.
    Argument(String),
    /// The inlined helper that gives it.
    Result(String),
}

/// Where a constant stands among the coefficients of its polynomial.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Coefficient {
    pub all: Arc<[u64]>,
    pub column: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub stmts: Vec<Stmt>,
    pub yields: Vec<Value>,
}

#[derive(Clone, Debug)]
pub enum Stmt {
    Comment(String),
    Let(Vec<Value>, Inst),
    /// Runs `then` if `condition` holds in any lane. Blending the lanes is up to that block.
    If {
        results: Vec<Value>,
        condition: Value,
        cold: bool,
        then: Block,
        otherwise: Block,
        site: Box<Site>,
    },
    /// Runs `test`, and `step` while its one value holds in any lane, at most `bound` times if there is one.
    /// `state` starts as `start`, takes what `step` yields, and stays defined after the loop.
    Loop {
        state: Vec<Value>,
        start: Vec<Value>,
        bound: Option<u32>,
        test: Block,
        step: Block,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    pub op: Op,
    pub args: Vec<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A lane-wise callee works at the width of its arguments.
    Call(FunctionId),
    /// A vector of these scalars.
    Build,
    /// A vector of so many copies of a scalar.
    Splat(u32),
    /// `vector, index`: the index is in range.
    Extract,
    /// `pointer, distance`: the pointer so many elements on, or back.
    Offset,
    /// `pointer, index`.
    Load,
    /// `pointer, index, value`.
    Store,
    /// `condition`: if that holds in any lane, the function and its callers end without results. Only Rust has it.
    Exit,
    /// Its operand, which a compiler must not see through.
    Fence,
    /// Its operand, which is a constant, read from memory as a whole vector.
    Reload,
    /// Its operand, which is a coefficient of a polynomial. It marks where that is first needed, until the passes are done.
    Coefficient,
}

impl Op {
    /// Whether it only steers a compiler, and gives its operand.
    pub fn is_identity(self) -> bool {
        matches!(self, Self::Fence | Self::Reload | Self::Coefficient)
    }
}

impl Traits {
    /// Takes on those of a callee.
    pub fn include(&mut self, callee: Self) {
        self.effect = self.effect.max(callee.effect);
        self.whole |= callee.whole;
        self.branches |= callee.branches;
        self.reads_tier |= callee.reads_tier;
        self.calls_rounded |= callee.calls_rounded;
    }

    /// Whether the function is another in this tier than in `precise`.
    pub(crate) fn differs_in(self, tier: Tier) -> bool {
        self.reads_tier || self.calls_rounded && tier == Tier::Rounded
    }
}

impl Index<FunctionId> for Program {
    type Output = Function;

    fn index(&self, id: FunctionId) -> &Function {
        &self.functions[id.0]
    }
}

impl Index<Value> for Code {
    type Output = ValueInfo;

    fn index(&self, value: Value) -> &ValueInfo {
        &self.values[value.0]
    }
}

impl Block {
    /// Visits each statement, those of inner blocks too.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Stmt)) {
        for stmt in &self.stmts {
            visit(stmt);
            if let Stmt::If { then: first, otherwise: second, .. } | Stmt::Loop { test: first, step: second, .. } = stmt
            {
                first.walk(visit);
                second.walk(visit);
            }
        }
    }
}

impl Function {
    /// The code that an emitter writes for it, if it is not an instruction.
    pub fn code(&self) -> Option<&Code> {
        match &self.body {
            Body::Code(code) if self.forms.is_empty() => Some(code),
            _ => None,
        }
    }

    /// The core operation that it is, if the language's own way of writing that is to be used.
    pub fn native(&self) -> Option<Core> {
        match self.body {
            Body::Core(op) if self.forms.is_empty() => Some(op),
            _ => None,
        }
    }

    /// The function that its code only passes its arguments to.
    pub fn forwards_to(&self) -> Option<FunctionId> {
        let Block { stmts, yields } = &self.code().filter(|_| self.on_newer_chips.is_empty())?.block;
        let [Stmt::Let(results, Inst { op: Op::Call(inner), args })] = &stmts[..] else { return None };
        (results == yields && args.iter().copied().eq((0..self.params.len()).map(Value))).then_some(*inner)
    }

    /// What a call gives, if it is of a core operation on constants. `constant` makes the value that has some bits.
    pub(crate) fn folded(
        &self,
        args: &[Value],
        values: &mut Values,
        constant: impl FnOnce(&mut Values, u64) -> Value,
    ) -> Option<Value> {
        let Body::Core(op) = self.body else { return None };
        let bits = |at: usize| values[args[at.min(args.len() - 1)].0].constant;
        if op == Core::Select {
            return bits(0).map(|condition| args[if condition == 0 { 2 } else { 1 }]);
        }
        let bits = op.apply(values[args[0].0].ty.scalar, self.results[0].scalar, [bits(0)?, bits(1)?, bits(2)?]);
        Some(constant(values, bits))
    }

    pub fn param_names(&self) -> Vec<&str> {
        self.params.iter().map(|(name, _)| name.as_str()).collect()
    }

    /// `exp_f32`.
    pub fn full_name(&self) -> String {
        self.type_suffix.iter().fold(self.name.clone(), |name, ty| format!("{name}_{ty}"))
    }

    /// `exp_f32x16`.
    pub(crate) fn name_at(&self, width: u32) -> String {
        format!("{}{}x{width}", self.full_name(), if self.type_suffix.is_empty() { "_" } else { "" })
    }
}

impl Program {
    /// What the emitted code of a function calls, and with how many lanes for each lane of its own.
    pub fn calls(&self, id: FunctionId) -> Vec<(FunctionId, u32)> {
        let mut calls = Vec::from_iter(self[id].on_newer_chips.iter().map(|it| (it.1, 1)));
        if let Some(code) = self[id].code() {
            code.block.walk(&mut |stmt| {
                if let Stmt::Let(_, Inst { op: Op::Call(callee), args }) = stmt {
                    calls.push((*callee, self.call_width(code, *callee, args)));
                }
            });
        }
        calls
    }

    pub(crate) fn call_width(&self, code: &Code, callee: FunctionId, args: &[Value]) -> u32 {
        if self[callee].traits.whole { 1 } else { code[args[0]].ty.lanes }
    }

    /// The roots and all that their emitted code needs, callees first.
    pub fn reachable(&self, roots: impl IntoIterator<Item = FunctionId>) -> BTreeSet<FunctionId> {
        let (mut found, mut pending) = (BTreeSet::new(), Vec::from_iter(roots));
        while let Some(id) = pending.pop() {
            if found.insert(id) {
                pending.extend(self.calls(id).into_iter().map(|(callee, _)| callee));
            }
        }
        found
    }
}
