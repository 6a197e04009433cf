//! Other users' files above the project, and a limit on address space.

use crate::{PROGRAM, Sandbox, assert_has};
use std::os::unix::fs::{MetadataExt, chown, symlink};

const VERIFY: &str = "verify --only 'clz(u8)' --target aarch64-neon --backend llvm";

#[test]
fn the_file_in_force_is_named_unless_it_is_here() {
    let sandbox = Sandbox::with("lanesmith.toml", "only = ['clz']\n");
    sandbox.write("a/b/empty", "");
    assert_has(&sandbox.run_in("a/b", "list", &[]).text, "using ../../lanesmith.toml\n");
    assert!(!sandbox.run(0, "list").contains("using"));
}

#[test]
fn another_users_file_is_not_read() {
    let sandbox = Sandbox::with("theirs.toml", "runner = 'sh -c \"touch ran\"'\n");
    sandbox.write("a/b/empty", "");
    let is_root = sandbox.path("").metadata().unwrap().uid() == 0;
    if is_root {
        chown(sandbox.path("theirs.toml"), Some(54321), None).unwrap();
    }
    // Only root can give a file away. Anyone else links to one of root's, which would be an error if it were read.
    symlink(if is_root { "theirs.toml" } else { "/etc/passwd" }, sandbox.path("lanesmith.toml")).unwrap();

    let ran = sandbox.run_in("a/b", VERIFY, &[]);
    assert_has(&ran.text, "warning: ../../lanesmith.toml belongs to another user, so it is not read");
    assert!(ran.status == 0 && !sandbox.path("a/b/ran").exists());
    assert_has(&sandbox.run(2, VERIFY), "pass --config lanesmith.toml");
    sandbox.run_in("a/b", &format!("{VERIFY} --config ../../theirs.toml"), &[]);
    assert!(sandbox.path("a/b/ran").exists());
}

#[test]
fn the_commands_live_within_a_limit_on_address_space() {
    let sandbox = Sandbox::new();
    let verify = "verify --only 'exp(f32)' --target generic --tier fast";
    let on_a_cluster = ["generate", "run 'index(0)' --shape 9 --reduce sum", verify].map(|args| (2_000_000, args));
    let smaller = [400_000, 1_100_000, 2_000_000].map(|limit| (limit, "generate --only fabs"));
    for (limit, args) in on_a_cluster.into_iter().chain(smaller) {
        let script = format!("ulimit -v {limit}; RAYON_NUM_THREADS=64 exec \"$0\" {args}");
        let output = sandbox.command("bash").args(["-c", &script, PROGRAM]).output().unwrap();
        assert!(output.status.success(), "{args} in {limit} KiB: {}", String::from_utf8_lossy(&output.stderr));
    }
}
