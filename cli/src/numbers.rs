//! Numbers as people read them.

use lanesmith::types::Scalar;

/// The shortest decimal that tells a float from its neighbours. A half is shown as the float that it is.
pub fn decimal(ty: Scalar, bits: u64) -> String {
    match ty {
        Scalar::F16 | Scalar::F32 => format!("{:?}", ty.decode(bits) as f32),
        Scalar::F64 => format!("{:?}", ty.decode(bits)),
        _ => ty.show(bits),
    }
}
