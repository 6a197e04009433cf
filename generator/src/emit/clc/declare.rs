//! How OpenCL C declares a public overload.

use super::syntax::type_name;
use crate::dress::{Alias, Dress, Qualifier};
use crate::overload::Overload;
use crate::types::Type;

/// `volatile global atomic_int *`.
pub fn dressed(ty: Type, dress: Dress) -> String {
    let value = match dress.alias {
        None => type_name(Type::vector(ty.scalar, dress.lanes.unwrap_or(ty.lanes))),
        Some(Alias::CBool) => "bool".into(),
        Some(name @ (Alias::MemoryOrder | Alias::MemoryScope)) => format!("enum {name}"),
        Some(name) => name.to_string(),
    };
    match (ty.pointer, dress.qualifier) {
        (None, _) => value,
        (Some(pointer), Some(Qualifier::Atomic)) => format!("volatile {} atomic_{value} *", pointer.space),
        (Some(pointer), Some(Qualifier::Volatile)) => format!("volatile {} {value} *", pointer.space),
        (Some(pointer), None) => format!("{}{} {value} *", if pointer.mutable { "" } else { "const " }, pointer.space),
    }
}

/// Its declaration, on one line.
pub fn prototype(overload: &Overload) -> String {
    let params: Vec<_> = overload.params.iter().zip(&overload.dress).map(|(&ty, &dress)| dressed(ty, dress)).collect();
    let result = overload.result.map(|ty| dressed(ty, Dress { alias: overload.result_alias, ..Dress::default() }));
    format!(
        "__attribute__((overloadable)) {} {}({}){};",
        result.as_deref().unwrap_or("void"),
        overload.name,
        if params.is_empty() { "void".into() } else { params.join(", ") },
        overload.link_name.iter().map(|name| format!(" __asm__(\"{name}\")")).collect::<String>(),
    )
}
