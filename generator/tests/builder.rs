//! `Builder`, used as a build script uses it. examples/activation is built by cargo itself.

use lanesmith::Builder;
use lanesmith::types::Tier;
use std::process::Command;
use std::{env, fs};
use tempfile::TempDir;

const SPEC: &str = "[builtin.twice]\nsignature = \"(x: T) -> T\"\ntypes = [\"f32\"]\nsource = \"twice.lane\"\n";

fn with_spec(body: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("mine.toml"), SPEC).unwrap();
    fs::write(folder.path().join("twice.lane"), format!("fn twice<T>(x: T) -> T {{ {body} }}")).unwrap();
    folder
}

fn rust_of(builder: Builder) -> String {
    let folder = TempDir::new().unwrap();
    builder.out_dir(folder.path()).generate().unwrap();
    fs::read_to_string(folder.path().join("lanesmith.rs")).unwrap()
}

/// Clippy, at its strictest, has nothing to say about a library of this text.
fn assert_clean(text: &str) {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("lib.rs"), text).unwrap();
    let options =
        "lib.rs --edition 2021 --crate-type lib --emit metadata -D warnings -W missing-docs -W clippy::pedantic";
    let output = Command::new("clippy-driver").args(options.split(' ')).current_dir(&folder).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn only_what_is_asked_for_is_generated() {
    let folder = with_spec("exp(x) * 2.0");
    let text = rust_of(Builder::new().spec(folder.path().join("mine.toml")).tiers([Tier::Fast]));
    assert!(text.contains("pub fn twice<") && text.contains("pub mod fast"));
    assert!(!text.contains("pub fn exp<") && !text.contains("log_f32") && !text.contains("pub mod precise"));
}

#[test]
fn registers_of_any_size_can_be_asked_for() {
    let text = rust_of(Builder::new().only(["clz"]).registers([128]));
    assert_clean(&format!(
        "//! A library.\n{text}
        const _: unsafe fn(core::arch::x86_64::__m128i) -> core::arch::x86_64::__m128i = avx512::precise::clz_u32x4;"
    ));
    assert!(!text.contains("    clz_u32x16("));
}

#[test]
fn another_architecture_gets_portable_code_that_needs_no_std() {
    let text = rust_of(Builder::new().only(["hypot", "sin", "isnan"]).arch("riscv64").no_std());
    assert!(
        text.contains("pub mod portable")
            && ["avx2", "sse2", "neon"].iter().all(|it| !text.contains(&format!("mod {it}")))
    );
    assert_clean(&format!("//! A library.\n#![no_std]\n{text}\nconst _: fn(f32) -> f32 = precise::scalar::sin;"));
}

#[test]
fn arm_gets_neon_and_the_vectors_of_fearless_simd_are_on_request() {
    let builder = || Builder::new().only(["exp", "clz"]).arch("aarch64");
    let (plain, with_vectors) = (rust_of(builder()), rust_of(builder().fearless_simd()));
    assert!(plain.contains("exp_f32x4(x: float32x4_t)") && plain.contains("clz_u8x16(x: uint8x16_t)"));
    assert!(!plain.contains("mod avx2") && !plain.contains("fearless_simd::"));
    assert!(with_vectors.contains("pub mod simd") && with_vectors.contains("pub fn exp<S: Simd, V: SimdFloat<"));
}

/// The threads of a test meet too seldom to show that an instruction is missing, so this looks for them.
#[test]
fn the_lane_library_uses_the_instructions_and_splits_what_is_too_wide() {
    let only = ["lane_gather", "lane_load_wide", "lane_store_packed", "lane_atomic_add", "lane_memory_barrier"];
    let text = rust_of(Builder::new().spec("std:lanes").only(only));
    assert_clean(&format!("//! A library.\n{text}"));
    let expected = [
        ("avx2::precise::lane_gather_f64x16", "vgatherdpd", 4),
        ("avx512::precise::lane_gather_f64x16", "vgatherdpd", 2),
        ("avx512::precise::lane_gather_i32x4", "vpgatherdd", 1),
        ("avx512::precise::lane_load_wide_u8x4", "vmovdqu8", 1),
        ("avx512::precise::lane_store_packed_f64x16", "compress", 2),
        ("portable::precise::lane_atomic_add_u64x8", "lock", 8),
        ("portable::precise::lane_memory_barrier", "lock", 1),
    ];
    let keep = |(at, (path, ..)): (usize, &(&str, &str, usize))| {
        format!("#[unsafe(no_mangle)] pub fn keep{at}() -> *const () {{ {path} as _ }}\n")
    };
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("lib.rs"), text + &String::from_iter(expected.iter().enumerate().map(keep))).unwrap();
    let options = "lib.rs --edition 2024 --crate-type cdylib --emit asm -O";
    assert!(Command::new("rustc").args(options.split(' ')).current_dir(&folder).status().unwrap().success());
    let assembly = fs::read_to_string(folder.path().join("lib.s")).unwrap();
    for (path, instruction, count) in expected {
        let is_label = |line: &str| {
            line.ends_with(':') && path.split("::").all(|part| line.contains(&format!("{}{part}", part.len())))
        };
        let lines =
            assembly.lines().skip_while(|line| !is_label(line)).take_while(|line| !line.starts_with(".Lfunc_end"));
        assert_eq!(lines.filter(|line| line.contains(instruction)).count(), count, "{path}");
    }
}

#[test]
fn what_only_a_gpu_has_is_refused_in_rust() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("mine.toml"), "[builtin.wait]\nsignature = '()'\ngang = {}\nbody = 'barrier(1u32)'\n")
        .unwrap();
    let error = Builder::new().spec(folder.path().join("mine.toml")).out_dir(folder.path()).generate().unwrap_err();
    assert!(error.to_string().contains("has no `barrier` in Rust"), "{error}");
}

#[test]
fn a_request_that_cannot_be_met_is_refused() {
    let folder = TempDir::new().unwrap();
    for (builder, message) in [
        (Builder::new(), "no builtin is asked for"),
        (Builder::new().only(["expp"]), "did you mean `exp`?"),
        (Builder::new().only(["exp", "vload4"]), "`vload4` has no Rust form"),
        (Builder::new().only(["exp"]).registers([100]), "no instruction set has registers of 100 bits"),
        (Builder::new().only(["exp"]).llvm("nvidia"), "unknown target `nvidia`"),
        (Builder::new().only(["clz"]).llvm("nvptx:sm_70").llvm("nvptx"), "two variants would be written to llvm/nvptx"),
        (Builder::new().spec("absent.toml"), "cannot read absent.toml"),
    ] {
        let error = builder.out_dir(folder.path()).generate().unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

/// The test runs itself, with the environment that cargo gives a build script.
#[test]
fn cargo_is_followed_and_told() {
    if env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "riscv64") {
        return Builder::new().spec("mine.toml").llvm("amdgcn").generate().unwrap();
    }
    let run = |folder: &TempDir| {
        let mut script = Command::new(env::current_exe().unwrap());
        script.args(["--exact", "cargo_is_followed_and_told", "--nocapture"]).current_dir(folder);
        let output = script.env("OUT_DIR", "out").env("CARGO_CFG_TARGET_ARCH", "riscv64").output().unwrap();
        (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    };
    let folder = with_spec("x + x");
    let (succeeded, text) = run(&folder);
    let watched: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("cargo::rerun-if-changed=")).collect();
    assert_eq!((succeeded, watched), (true, vec!["mine.toml", "twice.lane"]), "{text}");
    assert!(!fs::read_to_string(folder.path().join("out/lanesmith.rs")).unwrap().contains("avx2"));
    assert!(fs::read_to_string(folder.path().join("out/llvm/amdgcn/user/twice.ll")).unwrap().contains("@_Z5twicef("));

    let tenth = with_spec("x * real!(0.1)");
    for (key, is_doubted) in [("0.1", true), ("0.1d", false)] {
        let lock = format!("[[fit]]\nrequest = 'f32: {key}'\nvalues = ['0x1.99999ap-4']\n");
        fs::write(tenth.path().join("mine.lock"), lock).unwrap();
        let (succeeded, text) = run(&tenth);
        assert_eq!((succeeded, text.contains("cargo::warning=the digits of")), (true, is_doubted), "{text}");
    }

    let (succeeded, text) = run(&with_spec("x + y"));
    assert!(!succeeded && text.contains("twice.lane:1:30") && text.contains("{ x + y }\n"), "{text}");
    assert!(text.contains(&format!("  | {}^", " ".repeat(29))), "{text}");
}
