//! Writes the code of a function as LLVM instructions, at one width.

use super::instruction;
use super::syntax::{Operand, Writer, suffix};
use crate::base::{Class, Scalar, Type};
use crate::emit::{
    Comments, comment,
    names::{Names, Nesting},
};
use crate::ir::{Block, Code, Core, Function, Inst, Op, Stmt, Value};

struct Body<'w, 'a> {
    out: &'w mut Writer<'a>,
    code: &'w Code,
    names: Names<'w>,
    width: u32,
    comments: Comments,
    operands: Vec<Option<Operand>>,
}

/// Gives the results.
pub fn write(out: &mut Writer, function: &Function, code: &Code, width: u32, comments: Comments) -> Vec<Operand> {
    let names = Names::new(function, code, &out.library.program, Nesting::None);
    Body { out, code, names, width, comments, operands: vec![None; code.values.len()] }.block(&code.block)
}

impl Body<'_, '_> {
    fn operand(&self, value: Value) -> Operand {
        let ty = self.code[value].ty.widen(self.width);
        match (&self.operands[value.0], self.code[value].constant) {
            (Some(known), _) => known.clone(),
            (_, Some(bits)) => self.out.constant(ty, bits),
            _ => Operand::new(ty, format!("%{}", self.names.of(value))),
        }
    }

    fn block(&mut self, block: &Block) -> Vec<Operand> {
        for stmt in &block.stmts {
            match stmt {
                Stmt::Comment(_) if self.comments == Comments::Repeated => {}
                Stmt::Comment(text) => self.out.line(format!("; {}", comment(text))),
                Stmt::Let(results, inst) => {
                    let since = self.out.lines.len();
                    let ty = results.first().map(|&value| self.operand(value).ty);
                    for (&value, operand) in results.iter().zip(self.inst(inst, ty)) {
                        self.operands[value.0] = Some(self.out.rename(operand, self.names.of(value), since));
                    }
                }
                Stmt::If { results, condition, cold, then, otherwise, .. } => {
                    self.branch(results, *condition, *cold, [then, otherwise])
                }
                Stmt::Loop { state, start, bound, test, step } => self.repeat(state, start, *bound, test, step),
            }
        }
        block.yields.iter().map(|&value| self.operand(value)).collect()
    }

    fn any(&mut self, condition: Operand) -> String {
        if condition.ty.lanes == 1 {
            return condition.text;
        }
        let (name, arg) =
            (format!("llvm.vector.reduce.or.{}", suffix(condition.ty)), (self.out.ty(condition.ty), condition.text));
        self.out.call_external(Some(Scalar::Bool.into()), &name, &[arg]).map(|any| any.text).unwrap_or_default()
    }

    fn phi(&self, value: Value, incoming: [(&Operand, &str); 2]) -> String {
        let [(a, from_a), (b, from_b)] = incoming;
        let phi = self.operand(value);
        format!("{} = phi {} [ {}, %{from_a} ], [ {}, %{from_b} ]", phi.text, self.out.ty(phi.ty), a.text, b.text)
    }

    fn branch(&mut self, results: &[Value], condition: Value, cold: bool, arms: [&Block; 2]) {
        let any = self.any(self.operand(condition));
        let [then, otherwise, end] =
            [if cold { "cold" } else { "then" }, "else", "end"].map(|stem| self.out.fresh(stem));
        self.out
            .line(format!("br i1 {any}, label %{then}, label %{otherwise}{}", if cold { ", !prof !0" } else { "" }));
        let [(a, from_a), (b, from_b)] = [(then, arms[0]), (otherwise, arms[1])].map(|(label, arm)| {
            self.out.label(&label);
            let yields = self.block(arm);
            self.out.line(format!("br label %{end}"));
            (yields, self.out.block.clone())
        });
        self.out.label(&end);
        for (index, &result) in results.iter().enumerate() {
            self.out.line(self.phi(result, [(&a[index], &from_a), (&b[index], &from_b)]));
        }
    }

    fn repeat(&mut self, state: &[Value], start: &[Value], bound: Option<u32>, test: &Block, step: &Block) {
        let [head, body, end, round, next] = ["loop", "step", "end", "round", "round"].map(|stem| self.out.fresh(stem));
        let before = self.out.block.clone();
        self.out.line(format!("br label %{head}"));
        self.out.label(&head);
        let phis_at = self.out.lines.len();
        let condition = self.block(test).swap_remove(0);
        let any = self.any(condition);
        let go_on = bound.into_iter().fold(any, |any, bound| {
            let within = self.out.emit(Scalar::Bool.into(), format!("icmp ult i32 %{round}, {bound}"));
            self.out.emit(Scalar::Bool.into(), format!("and i1 {any}, {}", within.text)).text
        });
        self.out.line(format!("br i1 {go_on}, label %{body}, label %{end}"));
        self.out.label(&body);
        let yields = self.block(step);
        self.out.line(format!("%{next} = add i32 %{round}, 1"));
        self.out.line(format!("br label %{head}"));

        let latch = self.out.block.clone();
        let mut phis = vec![format!("%{round} = phi i32 [ 0, %{before} ], [ %{next}, %{latch} ]")];
        phis.extend(
            (0..state.len())
                .map(|at| self.phi(state[at], [(&self.operand(start[at]), &before), (&yields[at], &latch)])),
        );
        self.out.lines.splice(phis_at..phis_at, phis.into_iter().map(|phi| format!("  {phi}")));
        self.out.label(&end);
    }

    fn inst(&mut self, inst: &Inst, ty: Option<Type>) -> Vec<Operand> {
        let args: Vec<_> = inst.args.iter().map(|&arg| self.operand(arg)).collect();
        let (program, out) = (&self.out.library.program, &mut *self.out);
        let address = |out: &mut Writer| {
            let element = out.ty(args[0].ty.scalar.into());
            let address = out.emit(args[0].ty, format!("getelementptr {element}, {}", out.list(&args[..2])));
            format!("{}, align {}", out.typed(&address), args[0].ty.scalar.bytes())
        };
        let instruction = match (inst.op, ty) {
            (Op::Call(id), _) => {
                let (callee, width) = (&program[id], self.width * program.call_width(self.code, id, &inst.args));
                return match callee.native().zip(ty) {
                    Some((op, ty)) => vec![core(out, op, &args, ty)],
                    None if callee.forms.is_empty() => out.call(callee, width, &args),
                    None => instruction::apply(out, callee, width, &args).into_iter().collect(),
                };
            }
            (Op::Exit, _) => unreachable!("only Rust has blocks"),
            (Op::Coefficient, _) => return args,
            (Op::Fence, _) => return vec![out.fence(&args[0])],
            (Op::Reload, _) => return vec![out.reload(&args[0], self.code[inst.args[0]].constant.unwrap_or(0))],
            (Op::Build, _) => return vec![out.join(&args, args.len() as u32)],
            (Op::Splat(lanes), _) => return vec![out.lanes(&args[0], &vec![0; lanes as usize])],
            (Op::Extract, _) => format!("extractelement {}", out.list(&args)),
            (Op::Offset, _) => format!("getelementptr {}, {}", out.ty(args[0].ty.scalar.into()), out.list(&args)),
            (Op::Load, _) => format!("load {}, {}", out.ty(args[0].ty.scalar.into()), address(out)),
            (Op::Store, _) => format!("store {}, {}", out.typed(&args[2]), address(out)),
        };
        out.perform(ty, instruction).into_iter().collect()
    }
}

fn core(out: &mut Writer, op: Core, args: &[Operand], result: Type) -> Operand {
    let (ty, to) = (args[args.len() - 1].ty, result.scalar);
    let by_class = |float: &'static str, signed: &'static str, unsigned: &'static str| match ty.scalar.class() {
        Class::Float => float,
        Class::Signed => signed,
        Class::Unsigned | Class::Bool => unsigned,
    };
    let name = match op {
        Core::Add | Core::Sub | Core::Mul => format!("{}{op}", by_class("f", "", "")),
        Core::Div | Core::Rem => format!("{}{op}", by_class("f", "s", "u")),
        Core::And | Core::Or | Core::Xor | Core::Shl => op.to_string(),
        Core::Shr => by_class("", "ashr", "lshr").into(),
        Core::Eq => by_class("fcmp oeq", "icmp eq", "icmp eq").into(),
        Core::Ne => by_class("fcmp une", "icmp ne", "icmp ne").into(),
        Core::Lt | Core::Le | Core::Gt | Core::Ge => format!("{}{op}", by_class("fcmp o", "icmp s", "icmp u")),
        Core::Neg if to.is_float() => return out.emit(result, format!("fneg {}", out.typed(&args[0]))),
        Core::Neg => return core(out, Core::Sub, &[out.constant(ty, 0), args[0].clone()], result),
        Core::Not => return core(out, Core::Xor, &[args[0].clone(), out.constant(ty, to.mask())], result),
        Core::Select => return out.emit(result, format!("select {}", out.list(args))),
        Core::Fma | Core::Sqrt => {
            let args: Vec<_> = args.iter().map(|arg| (out.ty(arg.ty), arg.text.clone())).collect();
            return out
                .call_external(Some(result), &format!("llvm.{op}.{}", suffix(ty)), &args)
                .expect("it has a result");
        }
        Core::Cast | Core::Bitcast if ty.scalar.is_integer() && to.is_integer() => {
            return out.resize(&args[0], to, ty.scalar.is_signed());
        }
        Core::Bitcast => return out.cast("bitcast", &args[0], to),
        Core::Cast => {
            let from_float = match to.class() {
                Class::Float if to.bits() > ty.scalar.bits() => "fpext",
                Class::Float => "fptrunc",
                Class::Signed => "fptosi",
                _ => "fptoui",
            };
            return out.cast(by_class(from_float, "sitofp", "uitofp"), &args[0], to);
        }
        Core::Any => unreachable!("bodies cannot call it"),
    };
    out.emit(result, format!("{name} {}, {}", out.typed(&args[0]), args[1].text))
}

/// Calls the function of one lane from a loop, so that a driver which inlines everything gets one copy of it.
pub fn loop_over_lanes(writer: &mut Writer, function: &Function, args: &[Operand]) -> Vec<Operand> {
    let width = args[0].ty.lanes;
    let [before, each, after, lane, next] = ["before", "each", "after", "lane", "next"].map(|it| writer.fresh(it));
    writer.line(format!("br label %{before}"));
    writer.label(&before);
    writer.line(format!("br label %{each}"));
    writer.label(&each);
    writer.line(format!("%{lane} = phi i32 [0, %{before}], [%{next}, %{each}]"));
    let (mut partial, mut results) = (Vec::new(), Vec::new());
    for ty in function.results.iter().map(|ty| ty.widen(width)) {
        let result = Operand::new(ty, format!("%{}", writer.fresh("lanes")));
        let phi = format!("phi {} [zeroinitializer, %{before}], [{}, %{each}]", writer.ty(ty), result.text);
        partial.push(writer.emit(ty, phi));
        results.push(result);
    }
    let own =
        |it: &Operand| writer.emit(it.ty.scalar.into(), format!("extractelement {}, i32 %{lane}", writer.typed(it)));
    let own = Vec::from_iter(args.iter().map(own));
    for ((value, partial), result) in writer.call(function, 1, &own).iter().zip(&partial).zip(&results) {
        let (partial, value) = (writer.typed(partial), writer.typed(value));
        writer.line(format!("{} = insertelement {partial}, {value}, i32 %{lane}", result.text));
    }
    writer.line(format!("%{next} = add i32 %{lane}, 1"));
    let goes_on = writer.emit(Scalar::Bool.into(), format!("icmp ult i32 %{next}, {width}"));
    writer.line(format!("br i1 {}, label %{each}, label %{after}", goes_on.text));
    writer.label(&after);
    results
}
