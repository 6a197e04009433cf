//! Names the values of a function, and decides which are written inside the expression that uses them.

use crate::base::{Scalar, is_reserved};
use crate::ir::{Block, Body, Code, Core, Function, Hint, Inst, Op, Program, Stmt, Value};
use crate::model::Effect;
use std::collections::HashSet;

/// The operations in one expression, at most.
const EXPRESSION_SIZE: usize = 7;

/// The keywords of C++, and the macros and variables that the compilers of the C header have.
const IN_C: &str = "alignas alignof and and_eq bitand bitor catch class compl concept const_cast constexpr decltype delete \
    explicit export friend mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public \
    requires template this throw try typeid typename using virtual wchar_t xor xor_eq errno linux unix i386 stdin stdout stderr";

/// Which of the values that are used once stand inside the expression that uses them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Nesting {
    None,
    /// Those without a name, and the entries of tables, whose names the tables have.
    Unnamed,
    /// Also a variable's value that is the first operand of its next one, since methods then read in order.
    Chains,
}

pub struct Names<'a> {
    nesting: Nesting,
    names: Vec<String>,
    /// The definition of each value that needs no variable.
    pub nested: Vec<Option<&'a Inst>>,
    uses: Vec<usize>,
}

/// A name that every language can use, and that none of the emitters' own names can equal.
fn escaped(name: &str) -> String {
    let ours = ["result", "lane", "round", "out", "each", "cold", "black_box", "in_own_frame"];
    let is_ours = ours.contains(&name.trim_end_matches(|c: char| c.is_ascii_digit()))
        || name.starts_with("clc_")
        || name.starts_with("lanesmith_");
    // Capitals could be a macro of C, or a type or a constant of Rust.
    let name = if name.starts_with(char::is_uppercase) { format!("{}_", name.to_lowercase()) } else { name.into() };
    let is_taken = is_ours || is_reserved(&name) || IN_C.split(' ').any(|it| it == name);
    if is_taken || name.starts_with("cl_") { format!("{name}_") } else { name }
}

fn unique(name: &str, taken: &mut HashSet<String>) -> String {
    let base = escaped(name);
    let mut numbered = (1..).map(|n| if n == 1 { base.clone() } else { format!("{}_{n}", base.trim_end_matches('_')) });
    numbered.find(|name| taken.insert(name.clone())).expect("the numbers do not end")
}

/// The same names that [`Names`] gives the parameters.
pub fn param_names(function: &Function) -> Vec<String> {
    let mut taken = HashSet::new();
    function.params.iter().map(|(name, _)| unique(name, &mut taken)).collect()
}

impl<'a> Names<'a> {
    pub fn new(function: &Function, code: &'a Code, program: &Program, nesting: Nesting) -> Self {
        let (count, nest) = (code.values.len(), nesting != Nesting::None);
        let mut this =
            Self { nesting, names: vec![String::new(); count], nested: vec![None; count], uses: vec![0; count] };
        let mut defined = vec![false; count];
        let mut count_uses = |values: &[Value]| values.iter().for_each(|value| this.uses[value.0] += 1);
        count_uses(&code.block.yields);
        code.block.walk(&mut |stmt| {
            count_uses(stmt.operands());
            if let Stmt::If { then: first, otherwise: second, .. } | Stmt::Loop { test: first, step: second, .. } = stmt
            {
                count_uses(&first.yields);
                count_uses(&second.yields);
            }
            stmt.defined().iter().for_each(|value| defined[value.0] = true);
        });
        if nest {
            this.nest(&code.block, true, code, program, &mut vec![0; count]);
        }

        let params = function.params.len();
        let (mut taken, descriptions) = (HashSet::new(), descriptions(code, program));
        // The body's own names come first, so that they get no number.
        let (named, others): (Vec<_>, Vec<_>) =
            code.values.iter().enumerate().partition(|(_, info)| info.name.is_some());
        for (index, info) in named.into_iter().chain(others) {
            let is_variable = if info.constant.is_some() {
                nest && info.name.is_some() && this.uses[index] > 0
            } else {
                defined[index] || index < params
            };
            if is_variable && this.nested[index].is_none() {
                this.names[index] = unique(descriptions[index].as_deref().unwrap_or("value"), &mut taken);
            }
        }
        this
    }

    fn nest(&mut self, block: &'a Block, into_yields: bool, code: &Code, program: &Program, sizes: &mut [usize]) {
        let yields = block.yields.iter().copied().filter(|_| into_yields);
        let used_here: HashSet<_> = block.stmts.iter().flat_map(Stmt::operands).copied().chain(yields).collect();
        let chained: HashSet<_> =
            block.stmts.iter().filter(|_| self.nesting == Nesting::Chains).filter_map(|it| renewed(it, code)).collect();
        for stmt in &block.stmts {
            match stmt {
                Stmt::Let(results, inst) if results.len() == 1 => {
                    let value = results[0];
                    let pure = match inst.op {
                        Op::Call(id) => program[id].traits.effect < Effect::Ordered,
                        op => op != Op::Load,
                    };
                    let is_entry = matches!(inst.op, Op::Call(id) if matches!(program[id].body, Body::Table(_)));
                    let size =
                        usize::from(!inst.op.is_identity()) + inst.args.iter().map(|arg| sizes[arg.0]).sum::<usize>();
                    if pure
                        && (code[value].name.is_none() || is_entry || chained.contains(&value))
                        && self.uses[value.0] == 1
                        && used_here.contains(&value)
                        && size < EXPRESSION_SIZE
                    {
                        self.nested[value.0] = Some(inst);
                        sizes[value.0] = size;
                    }
                }
                Stmt::If { then, otherwise, .. } => {
                    [then, otherwise].into_iter().for_each(|arm| self.nest(arm, true, code, program, sizes))
                }
                // All of a loop's next values are computed before any is assigned.
                Stmt::Loop { test, step, .. } => {
                    self.nest(test, true, code, program, sizes);
                    self.nest(step, false, code, program, sizes);
                }
                _ => {}
            }
        }
    }

    /// `None` for a value that has no variable.
    pub fn variable(&self, value: Value) -> Option<&str> {
        Some(self.names[value.0].as_str()).filter(|name| !name.is_empty())
    }

    pub fn of(&self, value: Value) -> &str {
        &self.names[value.0]
    }

    pub fn is_used(&self, value: Value) -> bool {
        self.uses[value.0] > 0
    }

    /// The constants that the body named, with their bits.
    pub fn constants(&self, code: &Code) -> Vec<(Value, u64)> {
        let values = (0..code.values.len()).map(Value).filter(|&value| self.variable(value).is_some());
        values.filter_map(|value| Some((value, code[value].constant?))).collect()
    }
}

/// The first operand of a statement, if the result has its name.
fn renewed(stmt: &Stmt, code: &Code) -> Option<Value> {
    let Stmt::Let(results, inst) = stmt else { return None };
    let (&[result], &[first, ..]) = (&results[..], &inst.args[..]) else { return None };
    (code[first].name == code[result].name).then_some(first)
}

/// What to call the values that the body does not name, after what they are.
fn descriptions(code: &Code, program: &Program) -> Vec<Option<String>> {
    let mut names = Vec::from_iter(code.values.iter().map(|info| match (&info.name, &info.hint) {
        (Some(name), _) | (_, Some(Hint::Argument(name) | Hint::Result(name))) => Some(name.clone()),
        _ => None,
    }));
    let mut call =
        |values: &[Value], name: &str| values.iter().for_each(|it| _ = names[it.0].get_or_insert_with(|| name.into()));
    code.block.walk(&mut |stmt| {
        if let Stmt::If { results, condition, cold, otherwise, .. } = stmt {
            call(&[*condition], if *cold { "is_rare" } else { "is_taken" });
            call(&otherwise.yields, if *cold { "usual" } else { "otherwise" });
            call(results, "value");
        } else if let Stmt::Loop { state, step, .. } = stmt {
            let names = state.iter().map(|&it| format!("next_{}", code[it].name.as_deref().unwrap_or_default()));
            step.yields.iter().zip(names).for_each(|(&next, name)| call(&[next], &name));
        }
    });
    code.block.walk(&mut |stmt| {
        let Stmt::Let(results, Inst { op, args }) = stmt else { return };
        let Some(&first) = results.first() else { return };
        let name = match op {
            _ if code[first].ty.scalar == Scalar::Bool => "holds",
            &Op::Call(id) => match program[id].emulates.map(Body::Core).as_ref().unwrap_or(&program[id].body) {
                Body::Core(Core::Add | Core::Fma) => "sum",
                Body::Core(Core::Sub) => "difference",
                Body::Core(Core::Mul) => "product",
                Body::Core(Core::Div) => "quotient",
                Body::Core(Core::Rem) => "remainder",
                Body::Core(Core::Neg) => "negated",
                Body::Core(Core::Sqrt) => "root",
                Body::Core(Core::Select) => "chosen",
                Body::Core(Core::Cast) => "converted",
                Body::Core(_) if code[first].ty.scalar.is_float() => "number",
                Body::Core(_) => "bits",
                Body::Table(_) => "entry",
                _ if program[id].forwards_to().is_some_and(|it| program[it].emulates.is_some()) => "sum",
                _ => &result_of(&program[id], args.first().and_then(|it| code[*it].name.as_deref())),
            },
            Op::Build | Op::Splat(_) | Op::Reload => "lanes",
            Op::Extract | Op::Load => "element",
            Op::Offset | Op::Store | Op::Exit => "address",
            Op::Fence | Op::Coefficient => "rounded",
        };
        call(results, name);
    });
    names
}

/// `dw_mul_x` for what `double_word_dw_mul` makes of `x`.
fn result_of(callee: &Function, argument: Option<&str>) -> String {
    let module = callee.unit.stem.rsplit('/').next().unwrap_or_default();
    let own = callee.name.strip_prefix(module).and_then(|it| it.strip_prefix('_'));
    let name = own.filter(|it| it.starts_with(char::is_alphabetic)).unwrap_or(&callee.name);
    argument.map_or_else(|| name.into(), |argument| format!("{name}_{argument}"))
}
