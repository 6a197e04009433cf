//! How OpenCL C declares a public overload.

use super::syntax::type_name;
use crate::base::types::Type;
use crate::model::declarator::{Alias, Declarator, Qualifier};
use crate::model::overload::Overload;

/// `volatile global atomic_int *`.
pub fn declared_type(ty: Type, declarator: Declarator) -> String {
    let value = match declarator.alias {
        None => type_name(Type::vector(ty.scalar, declarator.lanes.unwrap_or(ty.lanes))),
        Some(Alias::CBool) => "bool".into(),
        Some(name @ (Alias::MemoryOrder | Alias::MemoryScope)) => format!("enum {name}"),
        Some(name) => name.to_string(),
    };
    match (ty.pointer, declarator.qualifier) {
        (None, _) => value,
        (Some(pointer), Some(Qualifier::Atomic)) => format!("volatile {} atomic_{value} *", pointer.space),
        (Some(pointer), Some(Qualifier::Volatile)) => format!("volatile {} {value} *", pointer.space),
        (Some(pointer), None) => format!("{}{} {value} *", if pointer.mutable { "" } else { "const " }, pointer.space),
    }
}

/// Its declaration, on one line.
pub fn prototype(overload: &Overload) -> String {
    let params: Vec<_> = overload
        .params
        .iter()
        .zip(&overload.declarators)
        .map(|(&ty, &declarator)| declared_type(ty, declarator))
        .collect();
    let result = overload
        .result
        .map(|ty| declared_type(ty, Declarator { alias: overload.result_alias, ..Declarator::default() }));
    format!(
        "__attribute__((overloadable)) {} {}({}){};",
        result.as_deref().unwrap_or("void"),
        overload.name,
        if params.is_empty() { "void".into() } else { params.join(", ") },
        overload.link_name.iter().map(|name| format!(" __asm__(\"{name}\")")).collect::<String>(),
    )
}
