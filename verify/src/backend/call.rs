//! One way to call one subject, and the buffers that the call takes.

use super::{
    caller,
    packing::{pack, unpack},
};
use crate::subject::{Column, Subject, elements, is_written};
use crate::sweep::team::Geometry;
use lanesmith::overload::Overload;
use lanesmith::types::{Scalar, Type};

/// A result that is never written must not look like a zero, or like an earlier one.
const UNWRITTEN: u64 = 0xa5a5_a5a5_a5a5_a5a5;

pub struct Call<'a> {
    pub subject: Subject<'a>,
    /// `None` in Rust and in the interpreter.
    pub overload: Option<Overload>,
    /// Tells it from the other calls of its back end: `width 4`, `slices`, `_ZGVdN8v_expf`.
    pub form: String,
    /// Several cases share a register.
    pub has_neighbours: bool,
    pub(super) symbol: String,
    pub(super) is_probe: bool,
    /// The OpenCL C of its caller.
    pub(super) text: String,
    /// The calling convention quiets a signalling NaN in each third element of the result.
    pub quiets_nans: bool,
}

impl Call<'_> {
    pub(super) fn symbols(calls: &[Self]) -> Vec<String> {
        calls.iter().map(|call| call.symbol.clone()).collect()
    }

    pub(super) fn result_types(&self) -> Vec<Type> {
        caller::result_types(&self.subject, self.overload.as_ref())
    }

    pub(super) fn pack(&self, inputs: &[Column]) -> Vec<Vec<u64>> {
        inputs.iter().zip(self.subject.inputs()).map(|(column, ty)| pack(column, ty.scalar)).collect()
    }

    /// The input columns in its buffers.
    pub(super) fn inputs(&self, buffers: &[Vec<u64>], cases: usize) -> Vec<Column> {
        buffers.iter().zip(self.subject.inputs()).map(|(it, &ty)| unpack(it, ty.scalar, cases * elements(ty))).collect()
    }

    /// The first case after the last that has a result, in the buffers of a call that was cut short.
    pub(super) fn unfinished_case(&self, buffers: &[Vec<u64>], cases: usize) -> Option<usize> {
        let ty = *self.result_types().first()?;
        let results = unpack(&buffers[self.subject.inputs().len()], ty.scalar, cases * elements(ty));
        let written = results.iter().rposition(|&bits| bits != UNWRITTEN & ty.scalar.mask()).map_or(0, |last| last + 1);
        Some(written.div_ceil(elements(ty))).filter(|&case| case < cases)
    }

    pub(super) fn result_words(&self, cases: usize) -> Vec<usize> {
        self.result_types().into_iter().map(|ty| (cases * elements(ty) * ty.scalar.bytes()).div_ceil(8)).collect()
    }

    fn threads(&self, cases: usize) -> usize {
        cases / self.overload.as_ref().map_or(1, caller::cases_per_call)
    }

    pub(super) fn scratch_words(&self, cases: usize) -> usize {
        1 + self.threads(cases) * self.overload.as_ref().map_or(0, |it| caller::scratch_bytes(&self.subject, it)) / 8
    }

    pub(super) fn launch(&self, cases: usize) -> Geometry {
        let group = caller::group_size(&self.subject);
        Geometry::plain(1, [(self.threads(cases) as u32).next_multiple_of(group), 1, 1], [group, 1, 1], 0)
    }

    /// Leaves the inputs, and after them a buffer for each result.
    pub(super) fn add_results(&self, buffers: &mut Vec<Vec<u64>>, cases: usize) {
        let (inputs, sizes) = (self.subject.inputs().len(), self.result_words(cases));
        buffers.resize(inputs + sizes.len(), Vec::new());
        for (buffer, words) in buffers[inputs..].iter_mut().zip(sizes) {
            buffer.clear();
            buffer.resize(words, UNWRITTEN);
        }
    }

    /// The output columns in the buffers of a call that has run.
    pub fn outputs(&self, buffers: &[Vec<u64>], cases: usize) -> Vec<Column> {
        let results = self.result_types().into_iter().enumerate();
        let written = self.subject.inputs().iter().copied().enumerate().filter(|(_, ty)| is_written(ty));
        let outputs = results.map(|(at, ty)| (self.subject.inputs().len() + at, ty)).chain(written);
        let mut columns: Vec<_> =
            outputs.map(|(at, ty)| unpack(&buffers[at], ty.scalar, cases * elements(ty))).collect();
        if let Some(Type { scalar, lanes, .. }) = self.overload.as_ref().and_then(|it| it.result)
            && self.subject.instance.results[0].scalar == Scalar::Bool
        {
            let truth = if lanes == 1 { 1 } else { scalar.mask() };
            columns[0].iter_mut().for_each(|bits| *bits = if *bits == truth { 1 } else { 2 * u64::from(*bits != 0) });
        }
        columns
    }
}
