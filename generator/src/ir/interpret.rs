//! Runs the IR on many cases at once. A column holds a value's bits, case by case and lane by lane.

use super::{Block, Body, Code, Function, FunctionId, Inst, Observer, Op, Program, Site, Step, Stmt, Value};
use std::rc::Rc;

type Column = Rc<[u64]>;

/// The named operation is an effect that only hardware has.
#[derive(Debug)]
pub struct Opaque(pub String);

/// Stands in for hardware. The cases are then work-items that run in step.
pub trait Machine {
    /// Does what a primitive without a body does, and gives its results. `None` if it does not know the primitive.
    fn perform(&mut self, _: &Function, _args: &[Column], _active: &[bool]) -> Option<Vec<Column>> {
        None
    }

    /// May change what an instruction gives from what its primitive's body has computed.
    fn perturb(&mut self, _: &Function, _args: &[Column], _results: &mut [Column]) {}
}

pub struct Interpreter<'a> {
    program: &'a Program,
    /// One element to a word. A pointer is an index into it.
    pub memory: Vec<u64>,
    pub machine: Option<&'a mut dyn Machine>,
    pub observer: Option<&'a mut dyn Observer>,
    /// The operations so far, each on all cases.
    pub operations: usize,
}

struct Frame<'a> {
    code: &'a Code,
    columns: Vec<Option<Column>>,
    /// The cases that the current branch is taken for. All compute, but only these touch memory.
    active: Vec<bool>,
}

impl Frame<'_> {
    fn get(&mut self, value: Value) -> Column {
        let (info, cases) = (&self.code[value], self.active.len());
        let constant = || std::iter::repeat_n(info.constant.unwrap_or(0), cases * info.ty.lanes as usize).collect();
        self.columns[value.0].get_or_insert_with(constant).clone()
    }

    fn all(&mut self, values: &[Value]) -> Vec<Column> {
        values.iter().map(|&value| self.get(value)).collect()
    }

    fn set(&mut self, values: &[Value], columns: Vec<Column>) {
        values.iter().zip(columns).for_each(|(value, column)| self.columns[value.0] = Some(column));
    }

    /// The active cases in which a condition holds in some lane.
    fn taken(&self, condition: &[u64]) -> Vec<bool> {
        let lanes = condition.len() / self.active.len();
        condition.chunks(lanes).zip(&self.active).map(|(lanes, &active)| active && lanes.contains(&1)).collect()
    }
}

impl<'a> Interpreter<'a> {
    pub fn new(program: &'a Program) -> Self {
        Self { program, memory: Vec::new(), machine: None, observer: None, operations: 0 }
    }

    /// Runs a function on one or more cases.
    pub fn run(&mut self, id: FunctionId, args: &[&[u64]], cases: usize) -> Result<Vec<Vec<u64>>, Opaque> {
        self.run_some(id, args, vec![true; cases])
    }

    /// The same, where only the `active` cases make the call.
    pub fn run_some(&mut self, id: FunctionId, args: &[&[u64]], active: Vec<bool>) -> Result<Vec<Vec<u64>>, Opaque> {
        let results = self.call(id, args.iter().map(|&arg| arg.into()).collect(), active.clone())?;
        if let Some(observer) = &mut self.observer {
            observer.step(Step::Return, &results, &active);
        }
        Ok(results.iter().map(|column| column.to_vec()).collect())
    }

    fn call(&mut self, id: FunctionId, args: Vec<Column>, active: Vec<bool>) -> Result<Vec<Column>, Opaque> {
        let function = &self.program[id];
        match &function.body {
            Body::Core(op) => {
                let (ty, to) = (function.params[args.len() - 1].1.scalar, function.results[0].scalar);
                let operands = [0, 1, 2].map(|at| &args[at.min(args.len() - 1)][..]);
                let mut results = Column::from(operands[0]);
                op.apply_to_all(ty, to, operands, Rc::make_mut(&mut results));
                Ok(vec![results])
            }
            Body::Table(entries) => {
                Ok(vec![args[0].iter().map(|&index| entries[index as usize % entries.len()]).collect()])
            }
            Body::Opaque | Body::Declared => {
                let machine = self.machine.as_mut();
                machine.and_then(|it| it.perform(function, &args, &active)).ok_or_else(|| Opaque(function.name.clone()))
            }
            Body::Code(code) => {
                let mut columns: Vec<_> = args.iter().cloned().map(Some).collect();
                columns.resize(code.values.len(), None);
                let mut results = self.block(&code.block, &mut Frame { code, columns, active })?;
                if let Some(machine) = self.machine.as_mut().filter(|_| !function.forms.is_empty()) {
                    machine.perturb(function, &args, &mut results);
                }
                Ok(results)
            }
        }
    }

    fn block(&mut self, block: &Block, frame: &mut Frame) -> Result<Vec<Column>, Opaque> {
        for stmt in &block.stmts {
            match stmt {
                Stmt::Comment(_) => {}
                Stmt::Let(results, inst) if inst.op.is_identity() => {
                    let columns = frame.all(&inst.args);
                    frame.set(results, columns);
                }
                Stmt::Let(results, inst) => {
                    self.operations += 1;
                    let columns = match self.observer {
                        Some(_) => self.observed(inst, results, frame)?,
                        None => self.inst(inst, frame)?,
                    };
                    frame.set(results, columns);
                }
                Stmt::If { results, condition, cold, then, otherwise, site } => {
                    let condition = frame.get(*condition);
                    let taken = frame.taken(&condition);
                    let others = frame.active.iter().zip(&taken).map(|(active, taken)| active & !taken).collect();
                    let mut columns = self.branch(otherwise, frame, others)?;
                    if taken.contains(&true) {
                        let paths = [self.branch(then, frame, taken.clone())?, columns];
                        columns = blend(&taken, &paths[0], &paths[1]);
                        for ((then, otherwise), result) in paths[0].iter().zip(&paths[1]).zip(columns.chunks(1)) {
                            self.tell(Step::Merge(&[&condition, then, otherwise].map(Rc::clone)), result, frame);
                        }
                    }
                    self.tell_of(site, if *cold { &columns } else { &[] }, frame);
                    frame.set(results, columns);
                }
                Stmt::Loop { state, start, bound, test, step } => {
                    let columns = frame.all(start);
                    frame.set(state, columns);
                    let mut paused = None;
                    for turn in 0..bound.unwrap_or(crate::base::limits::LOOP_BOUND as u32) {
                        if let Some(observer) = self.observer.take_if(|it| !it.follows(turn)) {
                            paused = Some((observer, frame.all(state)));
                        }
                        let condition = self.block(test, frame)?;
                        let taken = frame.taken(&condition[0]);
                        if !taken.contains(&true) {
                            break;
                        }
                        let columns = self.branch(step, frame, taken)?;
                        frame.set(state, columns);
                    }
                    if let Some((observer, before)) = paused {
                        observer.step(Step::Turns(&before), &frame.all(state), &frame.active);
                        self.observer = Some(observer);
                    }
                }
            }
        }
        Ok(frame.all(&block.yields))
    }

    fn tell(&mut self, step: Step, results: &[Column], frame: &Frame) {
        if let Some(observer) = &mut self.observer {
            observer.step(step, results, &frame.active);
        }
    }

    fn tell_of(&mut self, site: &Site, results: &[Column], frame: &mut Frame) {
        let chooser = &frame.get(site.chooser);
        self.tell(Step::Choice { site, chooser }, results, frame);
    }

    fn observed(&mut self, inst: &Inst, results: &[Value], frame: &mut Frame) -> Result<Vec<Column>, Opaque> {
        let (code, place) = (frame.code, results.first().map_or(0, |value| value.0));
        let in_primitive = results.first().is_some_and(|&value| code[value].in_primitive);
        let outside = self.observer.take_if(|observer| match inst.op {
            Op::Call(id) if matches!(self.program[id].body, Body::Code(_)) => !observer.enter(id, place, in_primitive),
            _ => true,
        });
        let columns = self.inst(inst, frame)?;
        match (outside, &mut self.observer) {
            (Some(observer), _) => {
                observer.step(Step::Op { op: inst.op, place, args: &frame.all(&inst.args) }, &columns, &frame.active);
                self.observer = Some(observer);
            }
            (_, inside) => inside.iter_mut().for_each(|observer| observer.leave()),
        }
        if let Some(site) = results.first().and_then(|&value| code[value].site.as_ref()) {
            self.tell_of(site, &columns, frame);
        }
        Ok(columns)
    }

    fn branch(&mut self, block: &Block, frame: &mut Frame, active: Vec<bool>) -> Result<Vec<Column>, Opaque> {
        let outer = std::mem::replace(&mut frame.active, active);
        let columns = self.block(block, frame);
        frame.active = outer;
        columns
    }

    fn inst(&mut self, inst: &Inst, frame: &mut Frame) -> Result<Vec<Column>, Opaque> {
        let args = frame.all(&inst.args);
        let cases = 0..frame.active.len();
        let address = |case: usize| args[0][case].wrapping_add(args[1][case]) as usize;
        Ok(vec![match inst.op {
            Op::Call(id) => {
                let active = match (&self.program[id].body, self.program.call_width(frame.code, id, &inst.args)) {
                    (Body::Code(_) | Body::Opaque, 1) => frame.active.clone(),
                    (Body::Code(_), _) => vec![true; args[0].len()],
                    _ => Vec::new(),
                };
                return self.call(id, args, active);
            }
            Op::Fence | Op::Reload | Op::Coefficient => return Ok(args),
            Op::Build => cases.flat_map(|case| args.iter().map(move |arg| arg[case])).collect(),
            Op::Splat(lanes) => args[0].iter().flat_map(|&bits| std::iter::repeat_n(bits, lanes as usize)).collect(),
            Op::Extract => args[0]
                .chunks(args[0].len() / cases.len())
                .zip(&*args[1])
                .map(|(lanes, &at)| lanes[at as usize])
                .collect(),
            Op::Offset => cases.map(|case| address(case) as u64).collect(),
            Op::Load => cases.map(|case| self.memory.get(address(case)).copied().unwrap_or(0)).collect(),
            // An observer sees which cases would leave. All go on.
            Op::Exit => return Ok(Vec::new()),
            Op::Store => {
                for case in cases.filter(|&case| frame.active[case]) {
                    self.memory.get_mut(address(case)).into_iter().for_each(|word| *word = args[2][case]);
                }
                return Ok(Vec::new());
            }
        }])
    }
}

fn blend(taken: &[bool], then: &[Column], otherwise: &[Column]) -> Vec<Column> {
    let pair = |(then, otherwise): (&Column, &Column)| {
        let lanes = then.len() / taken.len();
        (0..then.len()).map(|at| if taken[at / lanes] { then[at] } else { otherwise[at] }).collect()
    };
    then.iter().zip(otherwise).map(pair).collect()
}
