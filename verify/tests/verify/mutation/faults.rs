//! Plants one fault in a loaded project, in something that a builtin's code is made from.

use fastrand::Rng;
use lanesmith::ir::{Body, Program};
use lanesmith::spec::Callee;
use lanesmith::spec::InstanceId;
use lanesmith::syntax::{BinaryOp, Expr, ExprKind};
use lanesmith::types::{Language, Scalar, Tier};
use lanesmith::{Project, Span};
use std::collections::BTreeSet;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// `<` for `<=`, and so on.
    Comparison,
    /// The last bits of a fitted constant, or a literal's last bit.
    Constant,
    /// The last bits of one entry.
    TableEntry,
    DroppedTerm,
    SwappedOperands,
    /// One of the others in a row's expansion, or two operands of its instruction swapped.
    Row,
}

impl Fault {
    pub const ALL: [Self; 6] =
        [Self::Comparison, Self::Constant, Self::TableEntry, Self::DroppedTerm, Self::SwappedOperands, Self::Row];

    /// Says what it has changed. If that is nothing, the project is as it was.
    pub fn plant(
        self,
        project: &mut Project,
        id: InstanceId,
        variant: &str,
        tier: Tier,
        rng: &mut Rng,
    ) -> Option<String> {
        let library = project.library(&[id], project.variant(variant).unwrap(), Some(Language::Llvm), &[tier]).unwrap();
        let (program, rows) = (library.program, library.rows_used);
        match self {
            Self::TableEntry => in_lock(project, numbers(&program, true), rng),
            Self::Constant if rng.bool() => in_lock(project, numbers(&program, false), rng),
            Self::Row => in_row(project, &program, &rng.choice(rows)?, rng),
            _ => self.in_bodies(bodies(project, &program), rng),
        }
    }

    fn in_bodies(self, bodies: Vec<&mut Expr>, rng: &mut Rng) -> Option<String> {
        let mut places = Vec::new();
        for body in bodies {
            let mut count = 0;
            visit(body, |part| count += usize::from(self.mutated(part, &mut Rng::with_seed(0)).is_some()));
            places.push((body, count));
        }
        let (mut left, mut description) = (rng.choice(0..places.iter().map(|it| it.1).sum::<usize>())?, None);
        for (body, _) in places {
            visit(body, |part| {
                let Some(mutant) = self.mutated(part, rng).filter(|_| description.is_none()) else { return };
                if left > 0 {
                    return left -= 1;
                }
                description = Some(format!("`{part}` became `{mutant}` at {:?}", part.span));
                *part = mutant;
            });
        }
        description
    }

    fn mutated(self, expr: &Expr, rng: &mut Rng) -> Option<Expr> {
        use BinaryOp::*;
        let kind = match (self, expr.kind.clone()) {
            (Self::Comparison, ExprKind::Binary(op, a, b)) => {
                let pairs = [(Lt, Le), (Le, Lt), (Gt, Ge), (Ge, Gt), (Eq, Le), (Ne, Gt)];
                ExprKind::Binary(pairs.into_iter().find(|it| it.0 == op)?.1, a, b)
            }
            (Self::Constant, ExprKind::Int(value)) => ExprKind::Int(value ^ 1),
            (Self::Constant, ExprKind::Float(value)) if value != 0.0 => {
                ExprKind::Float(value * (1.0 + f64::from(f32::EPSILON)))
            }
            (Self::DroppedTerm, ExprKind::Binary(Add | Or | And | BitOr, a, b)) => if rng.bool() { a } else { b }.kind,
            (Self::DroppedTerm, ExprKind::Binary(Sub, a, _)) => a.kind,
            (Self::DroppedTerm, ExprKind::Call(ref call))
                if let ("fma", [a, b, c]) = (call.name.as_str(), &call.args[..]) =>
            {
                if rng.bool() {
                    c.kind.clone()
                } else {
                    ExprKind::Binary(Mul, a.clone().into(), b.clone().into())
                }
            }
            (Self::SwappedOperands, ExprKind::Binary(op @ (Sub | Div | Rem | Shl | Shr), a, b)) => {
                ExprKind::Binary(op, b, a)
            }
            (Self::SwappedOperands, ExprKind::Call(mut call)) if call.args.len() > 1 => {
                let last = call.args.len() - 1;
                call.args.swap(last - 1, last);
                ExprKind::Call(call)
            }
            _ => return None,
        };
        Some(Expr { kind, span: expr.span.clone() })
    }
}

fn visit(body: &mut Expr, mut each: impl FnMut(&mut Expr)) {
    let visit = &mut |part: &mut Expr| {
        each(part);
        Ok(())
    };
    body.visit_mut(visit).unwrap();
}

/// Those of the builtins and the primitives in a program, and of the helpers that they name, and so on.
fn bodies<'p>(project: &'p mut Project, program: &Program) -> Vec<&'p mut Expr> {
    let catalog = &mut project.catalog;
    let entries = BTreeSet::from_iter(program.functions.iter().filter_map(|it| Some(it.code().and(it.origin)?.entry)));
    let own = entries.iter().map(|&at| &catalog.entries[at]);
    let mut pending = Vec::from_iter(own.filter_map(|it| Some((it.body.clone()?, &it.unit))));
    let mut helpers = BTreeSet::new();
    while let Some((mut body, unit)) = pending.pop() {
        visit(&mut body, |part| {
            if let ExprKind::Call(call) = &part.kind
                && let module = call.namespace.as_deref()
                && (module.is_some() || matches!(catalog.callee(call, unit), Ok(Some(Callee::Helper(_)))))
                && let Some(id) = catalog.helper(call, module, unit).unwrap().filter(|id| helpers.insert(id.0))
            {
                pending.push((catalog.helpers[id.0].function.body.clone(), &catalog.helpers[id.0].unit));
            }
        });
    }
    let own = catalog.entries.iter_mut().enumerate().filter(|it| entries.contains(&it.0));
    let helpers = catalog.helpers.iter_mut().enumerate().filter(|it| helpers.contains(&it.0));
    own.filter_map(|(_, it)| it.body.as_mut()).chain(helpers.map(|(_, it)| &mut it.function.body)).collect()
}

/// The entries of one of a program's tables, or else its constants.
fn numbers(program: &Program, of_tables: bool) -> Vec<(Scalar, u64)> {
    let of_function = |function: &lanesmith::ir::Function| match (&function.body, function.code()) {
        (Body::Table(entries), _) if of_tables => {
            entries.iter().map(|&bits| (function.results[0].scalar, bits)).collect()
        }
        (_, Some(code)) if !of_tables => {
            code.values.iter().filter_map(|it| Some((it.ty.scalar, it.constant?))).collect()
        }
        _ => Vec::new(),
    };
    program.functions.iter().flat_map(of_function).collect()
}

/// Flips one of the last eight bits of a number, wherever the lock file has it.
fn in_lock(project: &mut Project, mut numbers: Vec<(Scalar, u64)>, rng: &mut Rng) -> Option<String> {
    let fits = &mut project.catalog.locks[0].fits;
    // A short one, such as 1, may stand in the lock file by chance.
    numbers
        .retain(|&(ty, bits)| bits & 0xfff != 0 && fits.values().any(|fit| fit.ty == ty && fit.values.contains(&bits)));
    let ((ty, bits), flipped) = (rng.choice(numbers)?, 1 << rng.u32(..8));
    let values = fits.values_mut().filter(|fit| fit.ty == ty).flat_map(|fit| &mut fit.values);
    values.filter(|it| **it == bits).for_each(|it| *it ^= flipped);
    Some(format!("{} became {}", ty.show(bits), ty.show(bits ^ flipped)))
}

fn in_row(project: &mut Project, program: &Program, place: &Span, rng: &mut Rng) -> Option<String> {
    let row = project.targets.iter_mut().flat_map(|target| &mut target.rows).find(|row| row.span == *place)?;
    if let Some(body) = &mut row.expand {
        return rng
            .choice([Fault::Comparison, Fault::Constant, Fault::DroppedTerm, Fault::SwappedOperands])?
            .in_bodies(vec![body], rng);
    }
    let function = program.functions.iter().find(|it| it.forms.iter().any(|form| form.row == *place))?;
    let mut names = Vec::from_iter(function.params.iter().map(|(name, _)| name.as_str()));
    let ([.., (first, ty), (second, other)], (_, spelling)) =
        (&function.params[..], row.spellings.iter_mut().find(|it| it.0 == Language::Llvm)?)
    else {
        return None;
    };
    (ty == other).then_some(())?;
    let words = regex::Regex::new(&format!(r"([({{ ])({first}|{second})([,)}}])")).unwrap();
    let swap = |found: &regex::Captures| {
        format!("{}{}{}", &found[1], if found[2] == *first { second } else { first }, &found[3])
    };
    let mut source = spelling.source.clone();
    source.text = if source.text.contains(['(', ' ']) {
        words.replace_all(&source.text, swap).into()
    } else {
        names.swap(function.params.len() - 2, function.params.len() - 1);
        format!("{}({})", source.text, names.join(", "))
    };
    *spelling = lanesmith::syntax::Template::new(source);
    Some(format!("`{first}` and `{second}` swapped in the row at {place:?}"))
}
