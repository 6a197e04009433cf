//! Runs a subject in the interpreter, on columns of cases.

use super::Program;
use super::simulator::Simulator;
use crate::subject::{Column, MEMORY_ELEMENTS, Subject, elements, is_written};
use crate::sweep::team::{Geometry, Group};
use anyhow::{Context, Result, anyhow};
use lanesmith::Library;
use lanesmith::ir::{Interpreter, Observer, Opaque};
use lanesmith::types::Type;

/// Few enough cases that their columns stay in the cache.
pub(super) const PIECE: usize = 480;

/// For each case that makes the call, the case whose memory it uses.
pub type Homes = [Option<usize>];
/// The output columns, or the rule that the interpreter saw the work-items break.
pub type TeamRun = Result<Result<Vec<Column>, String>>;

/// The cases of some columns from `first` on, as many as there are `homes`.
#[derive(Clone, Copy)]
pub struct Cases<'c> {
    pub inputs: &'c [Column],
    pub first: usize,
    pub homes: &'c Homes,
}

/// The output columns, and the cases whose outputs mean nothing, since they need an accurate stage that was left out.
pub fn interpret(
    library: &Library,
    subject: &Subject,
    inputs: &[Column],
    cases: usize,
) -> Result<(Vec<Column>, Vec<usize>)> {
    let (mut outputs, mut cold) = (vec![Column::new(); subject.outputs().len()], Vec::new());
    for first in (0..cases).step_by(PIECE) {
        let homes = &Vec::from_iter((first..cases.min(first + PIECE)).map(Some));
        let mut simulator = Simulator::new(library, None);
        simulator.run(subject, Cases { inputs, first, homes }, None, &mut outputs)?;
        crate::sweep::progress::advance(homes.len());
        if let Some(fault) = simulator.fault {
            return Err(anyhow!("in {}: {fault}", subject.instance.label()));
        }
        cold.extend(simulator.cold.iter().map(|case| first + case));
    }
    Ok((outputs, cold))
}

impl Program<'_> {
    /// All cases of a piece compute whatever one of them needs. So those few that need an accurate stage run apart.
    pub(super) fn interpret(&self, subject: &Subject, inputs: &[Column], cases: usize) -> Result<Vec<Column>> {
        let library = self.without_accurate_stages(subject).unwrap_or(&self.library);
        let (mut outputs, cold) = interpret(library, subject, inputs, cases)?;
        let inputs = Vec::from_iter(inputs.iter().map(|all| cold.iter().map(|&case| all[case]).collect()));
        for (all, own) in outputs.iter_mut().zip(interpret(&self.library, subject, &inputs, cold.len())?.0) {
            cold.iter().zip(own).for_each(|(&case, bits)| all[case] = bits);
        }
        Ok(outputs)
    }
}

/// The work-items of a group run in step.
pub fn interpret_teams(library: &Library, subject: &Subject, geometry: &Geometry, all: Cases) -> TeamRun {
    let groups = geometry.groups();
    let mut simulators: Vec<_> = groups.iter().map(|group| Simulator::new(library, Some((geometry, group)))).collect();
    let mut outputs = vec![Column::new(); subject.outputs().len()];
    for (at, (_, cases)) in all.by_group(&groups).enumerate() {
        simulators[at % groups.len()].run(subject, cases, None, &mut outputs)?;
    }
    Ok(simulators.into_iter().find_map(|simulator| simulator.fault).map_or(Ok(outputs), Err))
}

impl Cases<'_> {
    /// Those of each group of a launch, round by round.
    pub fn by_group(self, groups: &[Group]) -> impl Iterator<Item = (&Group, Self)> {
        groups.iter().cycle().scan(0, move |next, group| {
            let first = std::mem::replace(next, *next + group.items());
            Some((group, Self { first, homes: self.homes.get(first..*next)?, ..self }))
        })
    }
}

impl Simulator<'_> {
    /// Appends to `outputs`, and gives the number of operations.
    pub fn run(
        &mut self,
        subject: &Subject,
        cases: Cases,
        observer: Option<&mut dyn Observer>,
        outputs: &mut [Column],
    ) -> Result<usize> {
        let (library, Cases { inputs, first, homes }) = (self.library, cases);
        let function = super::function_of(library, subject.id).context("the subject is not in the library")?;
        // A trace follows the code, and not its errors.
        self.perturbs &= observer.is_none();
        let mut interpreter = Interpreter::new(&library.program);
        interpreter.machine = Some(self);
        interpreter.observer = observer.map(|it| it as _);
        let mut written = Vec::new();
        let argument = |(column, &ty): (&Column, &Type)| {
            let piece = &column[first * elements(ty)..][..homes.len() * elements(ty)];
            if ty.pointer.is_none() {
                return piece.to_vec();
            }
            let start = interpreter.memory.len();
            interpreter.memory.extend(piece);
            written.extend(is_written(&ty).then_some(start..start + piece.len()));
            homes.iter().map(|home| (start + (home.unwrap_or(first) - first) * MEMORY_ELEMENTS) as u64).collect()
        };
        let arguments: Vec<Column> = inputs.iter().zip(subject.inputs()).map(argument).collect();
        let (arguments, active) =
            (Vec::from_iter(arguments.iter().map(Vec::as_slice)), homes.iter().map(Option::is_some).collect());
        let results = interpreter.run_some(function, &arguments, active).map_err(|Opaque(name)| {
            let label = subject.instance.label();
            anyhow!("{label} uses `{name}`, which the interpreter has only for an entry with a `team`, or not at all")
        })?;
        let memory = written.into_iter().map(|range| interpreter.memory[range].to_vec());
        outputs.iter_mut().zip(results.into_iter().chain(memory)).for_each(|(column, piece)| column.extend(piece));
        Ok(interpreter.operations)
    }
}
