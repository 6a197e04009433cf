//! The cache only saves time: a damaged entry is rebuilt, and the commands work without one.

use crate::{Sandbox, assert_has, contents};

const RUN: &str = "run 'index(0) * index(0)' --shape 100 --reduce sum";
const VERIFY: &str = "verify --only 'clz(u8)' --target generic --backend llvm";

type Damage = fn(&mut Vec<u8>);

#[test]
fn a_damaged_entry_is_rebuilt() {
    let (sandbox, cache) = (Sandbox::new(), [("LANESMITH_CACHE", "cache")]);
    let damages: [Damage; 4] = [
        |it| it.truncate(it.len() / 2),
        Vec::clear,
        |it| it.fill(0),
        |it| {
            let lanes = it.windows(8).position(|word| word == b"\"lanes\":");
            lanes.into_iter().for_each(|at| it[at + 8] = b'3');
        },
    ];
    assert_eq!(sandbox.run_with(RUN, &cache).text, "328350\n");
    let whole = contents(&sandbox.path("cache"));
    for (damage, extension) in damages.into_iter().flat_map(|it| [(it, "so"), (it, "json")]) {
        for (path, mut bytes) in whole.clone().into_iter().filter(|it| it.0.extension().unwrap() == extension) {
            damage(&mut bytes);
            std::fs::write(path, bytes).unwrap();
        }
        assert_eq!(sandbox.run_with(RUN, &cache).text, "328350\n");
        assert!(contents(&sandbox.path("cache")) == whole);
    }
}

#[test]
fn a_damaged_file_that_was_saved_is_named() {
    let sandbox = Sandbox::new();
    sandbox.run(0, &format!("{VERIFY} --save saved"));
    sandbox.run(0, &format!("{VERIFY} --load saved"));
    contents(&sandbox.path("saved"))
        .into_iter()
        .for_each(|(path, bytes)| std::fs::write(path, &bytes[..bytes.len() / 2]).unwrap());
    assert_has(&sandbox.run(2, &format!("{VERIFY} --load saved")), "is missing or damaged");
}

#[test]
fn without_a_cache_the_commands_work_and_leave_nothing() {
    let sandbox = Sandbox::with("file", "no folder");
    std::fs::create_dir(sandbox.path("tmp")).unwrap();
    let tmp = sandbox.path("tmp");
    let environment = [("LANESMITH_CACHE", "file/cache"), ("TMPDIR", tmp.to_str().unwrap())];
    assert_eq!(sandbox.run_with(RUN, &environment).text, "328350\n");
    for args in [VERIFY.into(), VERIFY.replace("generic", "aarch64-neon")] {
        assert_has(&sandbox.run_with(&args, &environment).text, "1 passed, 0 failed");
    }
    assert_eq!(std::fs::read_dir(tmp).unwrap().count(), 0);
}
