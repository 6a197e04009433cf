//! A full disk, a folder that cannot be written, a signal and two runs at once leave only whole files.

use crate::{PROGRAM, Sandbox, assert_has, contents};
use std::process::{Child, Stdio};

const OLD: &str = "generate --target nvptx --only math --emit clc";
const NEW: &str = "generate --target nvptx --only math --emit clc --tier fast";
const VERIFY: &str = "verify --only clz --target generic --backend llvm";

fn start(sandbox: &Sandbox, args: &str) -> Child {
    let mut command = sandbox.command(PROGRAM);
    command.env("LANESMITH_CACHE", "cache").args(args.split(' ')).stdout(Stdio::null()).spawn().unwrap()
}

/// No file can grow past 8 KiB.
fn on_a_full_disk(sandbox: &Sandbox, args: &str) -> String {
    let script = format!("trap '' XFSZ; ulimit -f 8; LANESMITH_CACHE=cache exec \"$0\" {args}");
    let output = sandbox.command("bash").args(["-c", &script, PROGRAM]).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn a_full_disk_changes_no_file_and_poisons_no_cache() {
    let sandbox = Sandbox::new();
    sandbox.run(0, OLD);
    let before = contents(&sandbox.path(""));
    assert_has(&on_a_full_disk(&sandbox, NEW), "cannot write output/clc/nvptx/");
    on_a_full_disk(&sandbox, VERIFY);
    assert!(contents(&sandbox.path("")) == before);
    assert!(start(&sandbox, VERIFY).wait().unwrap().success());
}

/// Not even root can write under /proc.
#[test]
fn a_read_only_folder_is_named() {
    assert_has(&Sandbox::new().run(2, &format!("{OLD} --out /proc/self/out")), "cannot write /proc/self/out/clc/");
}

#[test]
fn a_signal_leaves_the_old_files_or_the_new() {
    let sandbox = Sandbox::new();
    let [new, old] = [NEW, OLD].map(|args| (sandbox.run(0, args), contents(&sandbox.path("output"))).1);
    let is_staged = |folder: &str| {
        std::fs::read_dir(sandbox.path(folder))
            .unwrap()
            .any(|it| it.unwrap().file_name().as_encoded_bytes().starts_with(b".tmp"))
    };
    for (signal, waits_for_writing) in [("INT", false), ("INT", true), ("INT", true), ("TERM", true), ("TERM", true)] {
        sandbox.run(0, OLD);
        let mut child = start(&sandbox, NEW);
        // The shell is ready, so the signal comes within microseconds of the end of its input.
        let mut killer = sandbox
            .command("bash")
            .args(["-c", &format!("read; kill -{signal} {} 2>&-", child.id())])
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        while waits_for_writing && !is_staged("output/clc/nvptx/math") && child.try_wait().unwrap().is_none() {}
        killer.wait().unwrap();
        child.wait().unwrap();
        assert!([&old, &new].contains(&&contents(&sandbox.path("output"))));
    }
}

#[test]
fn runs_at_once_agree() {
    let sandbox = Sandbox::new();
    for args in [OLD, VERIFY] {
        let children = [(); 3].map(|()| start(&sandbox, args));
        assert!(children.map(|mut child| child.wait().unwrap().success()) == [true; 3]);
    }
    sandbox.run(0, &format!("{OLD} --check"));
    // One program with its two objects, and a verdict on each of its signatures.
    assert_eq!(contents(&sandbox.path("cache")).len(), 3 + 8);
    assert!(start(&sandbox, VERIFY).wait().unwrap().success());
}
