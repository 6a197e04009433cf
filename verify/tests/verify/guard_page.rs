//! A load or store touches its own elements and no others: the pages on both sides of them fault.

use crate::{PROJECT, overloads_of, select};
use lanesmith::emit::clc::{prototype, type_name};
use lanesmith::overload::Overload;
use lanesmith::types::{Language, Space, Tier};
use lanesmith_runner::{Recipe, Store, host};
use lanesmith_verify::backend::caller;

pub const PAGE: usize = 1 << 16;

/// A page between two that cannot be touched. It is never unmapped.
pub fn guarded_page() -> *mut u8 {
    // SAFETY: this maps new memory, and changes the protection of a part of it.
    unsafe {
        let all =
            libc::mmap(std::ptr::null_mut(), 3 * PAGE, libc::PROT_NONE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, -1, 0);
        assert_ne!(all, libc::MAP_FAILED);
        assert_eq!(libc::mprotect(all.byte_add(PAGE), PAGE, libc::PROT_READ | libc::PROT_WRITE), 0);
        all.byte_add(PAGE).cast()
    }
}

/// Calls the overload at offset 0 of the address in its one buffer.
fn call(index: usize, overload: &Overload) -> String {
    let argument = |&ty: &lanesmith::types::Type| match (ty.pointer, ty.lanes) {
        (Some(_), _) => format!("({})**buffers", type_name(ty)),
        (_, 1) => "0".into(),
        _ => format!("({})(1)", type_name(ty)),
    };
    let arguments: Vec<_> = overload.params.iter().map(argument).collect();
    format!(
        "{}void call_{index}(global ulong *global *buffers, ulong count) {{ {}({}); }}\n",
        prototype(overload),
        overload.name,
        arguments.join(", ")
    )
}

#[test]
fn three_lanes_touch_three_elements() {
    let (page, chosen) = (
        guarded_page(),
        select(&["vload3", "vstore3", "vload_half3", "vloada_half3", "vstore_half3*", "vstorea_half3*"]),
    );
    let is_global =
        |overload: &Overload| overload.params.iter().any(|ty| ty.pointer.is_some_and(|it| it.space == Space::Global));
    let mut calls = 0;
    for variant in crate::native_variants(&PROJECT) {
        let overloads: Vec<_> = chosen.iter().flat_map(|&id| overloads_of(id, variant)).filter(is_global).collect();
        let text = caller::prelude()
            + &overloads.iter().enumerate().map(|(index, overload)| call(index, overload)).collect::<String>();
        for from in [Language::Llvm, Language::Clc] {
            let library = PROJECT.library(&chosen, variant, Some(from), &[Tier::Precise]).unwrap();
            let recipe = Recipe::optimised(&library, from, &|_, overload| is_global(overload))
                .unwrap()
                .object_beside(variant, text.clone())
                .shared_object(false);
            // SAFETY: it was just compiled.
            let program = unsafe { host::Program::load(&Store::Cache.get(&recipe).unwrap()) }.unwrap();
            for (index, overload) in overloads.iter().enumerate() {
                let bytes = 3 * overload.params[overload.params.len() - 1].scalar.bytes();
                for start in [0, PAGE - bytes] {
                    // SAFETY: the three elements are inside the page. Touching more is the fault that this test is for.
                    let touched = unsafe {
                        page.write_bytes(0xee, PAGE);
                        program.call(&format!("call_{index}"), &mut [vec![page.add(start) as u64]], 1).unwrap();
                        std::slice::from_raw_parts(page, PAGE).iter().filter(|&&byte| byte != 0xee).count()
                    };
                    assert_eq!(
                        touched,
                        if overload.result.is_none() { bytes } else { 0 },
                        "{} on {variant} from {from}",
                        overload.name
                    );
                    calls += 1;
                }
            }
        }
    }
    assert!(calls >= 2 * 2 * 44, "{calls}");
}
