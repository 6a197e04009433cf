//! Chips that a user adds to a standard target.

use crate::{Sandbox, assert_has};

fn with_variants(variants: &str) -> Sandbox {
    Sandbox::with("amdgcn/target.toml", format!("version = 1\n[variant]\n{variants}\n"))
}

#[test]
fn an_added_chip_gets_the_rows_of_its_capabilities() {
    let sandbox = with_variants(
        "mine = { extends = 'gfx900', cpu = 'gfx906', capabilities = ['dot4'] }
         gfx803 = { cpu = 'gfx803', capabilities = ['wave64'] }",
    );
    let chosen = "--target-dir amdgcn --only dot_4x8packed_uu_uint,sub_group_ballot";
    for (chip, has_dot) in [("mine", true), ("gfx803", false), ("gfx900", false)] {
        sandbox.run(0, &format!("build {chosen} --target amdgcn:{chip} -o lib.s"));
        assert_eq!(sandbox.read("lib.s").contains("v_dot4_u32_u8"), has_dot, "{chip}");
    }
    let text = sandbox.run(0, &format!("verify {chosen} --target amdgcn:mine,amdgcn:gfx803"));
    assert_has(&text, "the code of amdgcn:gfx803, amdgcn:mine: it was only compiled, to machine code");
}

#[test]
fn a_capability_that_the_chip_lacks_does_not_pass() {
    let sandbox = with_variants("mine = { extends = 'gfx900', capabilities = ['dot4'] }");
    let text = sandbox.run(2, "verify --target-dir amdgcn --target amdgcn:mine --only dot_4x8packed_uu_uint");
    assert_has(&text, "the code for amdgcn:mine does not compile");
    assert_has(&text, "llvm.amdgcn.udot4");
}

#[test]
fn a_processor_that_llvm_lacks_does_not_pass() {
    let sandbox = with_variants("mine = { extends = 'gfx900', cpu = 'gfx9999' }");
    let text = sandbox.run(2, "verify --target-dir amdgcn --target amdgcn:mine --only clz");
    assert_has(&text, "'gfx9999' is not a recognized processor");
}

#[test]
fn a_chip_that_names_no_size_of_wave_gets_its_own() {
    let sandbox = with_variants("mine = { cpu = 'gfx906' }");
    sandbox.run(0, "build --target-dir amdgcn --target amdgcn:mine --only get_max_sub_group_size -o lib.s");
    assert_has(&sandbox.read("lib.s"), " v0, 64");
}

#[test]
fn an_added_row_comes_before_the_standard_one() {
    let sandbox = with_variants("mine = { extends = 'gfx1100', capabilities = ['reversal'] }");
    sandbox.write("amdgcn/rows.toml", "[[op.popcount]]\nneeds = 'reversal'\nllvm = 'llvm.bitreverse.{type}'\n");
    for (chip, is_used) in [("mine", true), ("gfx1100", false)] {
        sandbox.run(0, &format!("build --target-dir amdgcn --target amdgcn:{chip} --only popcount -o lib.s"));
        assert_eq!(sandbox.read("lib.s").contains("v_bfrev_b32"), is_used, "{chip}");
    }
}
