//! What OpenCL's declaration of a parameter says beyond its type in the IR. Only public overloads show it.

use crate::base::{Scalar, Type};
use crate::model::Bindings;
pub use crate::syntax::Qualifier;
use crate::syntax::{Expr, ExprKind};
use strum::{Display, EnumString};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Declarator {
    /// What OpenCL calls the value, or what a pointer points to.
    pub alias: Option<Alias>,
    pub qualifier: Option<Qualifier>,
    /// The lanes of the vectors that a pointer points to. A body sees their elements.
    pub lanes: Option<u32>,
}

/// A type of OpenCL that a body sees as a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Alias {
    MemoryOrder,
    MemoryScope,
    EventT,
    Void,
    /// C's `bool`, where a plain `bool` result would be OpenCL's `int`.
    CBool,
}

impl Alias {
    pub fn scalar(self) -> Scalar {
        match self {
            Self::MemoryOrder | Self::MemoryScope => Scalar::U32,
            Self::EventT => Scalar::U64,
            Self::Void => Scalar::U8,
            Self::CBool => Scalar::Bool,
        }
    }
}

impl Declarator {
    /// `ty` is a type that `bindings` have resolved already.
    pub(crate) fn of(ty: &Expr, bindings: &Bindings) -> Self {
        let alias = |ty: &Expr| ty.as_name().filter(|name| bindings.get(name).is_none())?.parse().ok();
        let ExprKind::PointerType { qualifier, element, .. } = &ty.kind else {
            return Self { alias: alias(ty), ..Self::default() };
        };
        let lanes = bindings.declared(element).ok().map(|it| it.flatten()[0].lanes).filter(|&lanes| lanes > 1);
        Self { alias: alias(element), qualifier: *qualifier, lanes }
    }

    /// The type as OpenCL C has it: `volatile global atomic_int *`.
    pub fn opencl(self, ty: Type) -> String {
        let value = match (self.alias, self.lanes.unwrap_or(ty.lanes)) {
            (None, 1) => ty.scalar.opencl().into(),
            (None, lanes) => format!("{}{lanes}", ty.scalar.opencl()),
            (Some(Alias::CBool), _) => "bool".into(),
            (Some(name @ (Alias::MemoryOrder | Alias::MemoryScope)), _) => format!("enum {name}"),
            (Some(name), _) => name.to_string(),
        };
        match (ty.pointer, self.qualifier) {
            (None, _) => value,
            (Some(pointer), Some(Qualifier::Atomic)) => format!("volatile {} atomic_{value} *", pointer.space),
            (Some(pointer), Some(Qualifier::Volatile)) => format!("volatile {} {value} *", pointer.space),
            (Some(pointer), None) => {
                format!("{}{} {value} *", if pointer.mutable { "" } else { "const " }, pointer.space)
            }
        }
    }

    /// The type as a signature has it.
    pub fn show(self, ty: Type) -> String {
        let value = Type::vector(ty.scalar, self.lanes.unwrap_or(ty.lanes));
        let value = self.alias.map_or(value.to_string(), |alias| alias.to_string());
        match (ty.pointer, self.qualifier) {
            (None, _) => value,
            (Some(pointer), Some(qualifier)) => format!("{qualifier}<{}, {value}>", pointer.space),
            (Some(pointer), None) => {
                format!("{}Ptr<{}, {value}>", if pointer.mutable { "" } else { "Const" }, pointer.space)
            }
        }
    }
}
