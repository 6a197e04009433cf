//! Where the limit of a reference is the right result.

use super::Subject;
use super::expect::Case;
use crate::judge::Expected;
use lanesmith::types::Type;
use lanesmith_oracle::formula::NanCause;
use lanesmith_oracle::limit::{Limit, limit};
use lanesmith_oracle::number;
use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, PoisonError};

/// By a subject's meaning and the bits of its argument. Each batch meets the special arguments many times.
static KNOWN: LazyLock<Mutex<HashMap<(String, u64), Limit>>> = LazyLock::new(Mutex::default);

impl Subject<'_> {
    /// The limit that stands for a NaN, in a user's function of one float.
    pub(super) fn limit(&self, case: Case, expected: &[Expected], cause: Option<NanCause>) -> Option<Limit> {
        let (cause, [argument], [result], [expected]) = (cause?, self.inputs(), case.outputs, expected) else {
            return None;
        };
        let is_float = |ty: &Type| ty.is_scalar() && ty.scalar.is_float();
        let is_nan = |bits| result.scalar.decode(bits).is_nan();
        let gives_nan = is_float(argument) && is_float(result) && expected.bits.is_some_and(is_nan);
        let point = gives_nan.then(|| number::from_bits(argument.scalar, case.arguments[0][0]))?;
        let has_limit = (cause == NanCause::IndeterminateForm || point.is_infinite()) && !point.is_nan();
        // The accurate stage of a `rounded` entry is its reference, which gives NaN.
        if !has_limit || expected.other.is_some() || self.is_standard() || self.entry.has_rounded_types() {
            return None;
        }
        let name = &self.entry.signature.params[0].name.text;
        let (key, known) =
            ((self.meaning(), case.arguments[0][0]), || KNOWN.lock().unwrap_or_else(PoisonError::into_inner));
        if let Some(limit) = known().get(&key) {
            return Some(limit.clone());
        }
        let found = limit(self.reference().ok()?, &self.instance.bindings, result.scalar, name, &point)?;
        known().insert(key, found.clone());
        Some(found)
    }
}
