//! No command loses what a user wrote, and a file that is replaced stays what it was.

use crate::{Sandbox, assert_has, contents};
use std::fs::{self, Permissions};
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt, symlink};
use std::process::Command;

const GENERATE: &str = "generate --only clz --target generic --emit clc";
const GENERATED: &str = "output/clc/generic/integer.cl";
const VERIFY: &str = "verify --only 'clz(u8)' --target generic --backend interp --report logs";

fn append(sandbox: &Sandbox, name: &str) {
    sandbox.write(name, [fs::read(sandbox.path(name)).unwrap(), b"\nmy note\n".into()].concat());
}

/// The command names the file, and changes nothing.
#[track_caller]
fn assert_refused(sandbox: &Sandbox, args: &str, name: &str) {
    let before = contents(&sandbox.path(""));
    assert_has(&sandbox.run(2, args), name);
    assert!(contents(&sandbox.path("")) == before, "`{args}` changed a file");
}

#[test]
fn generate_keeps_an_edited_file_unless_it_is_forced() {
    let sandbox = Sandbox::new();
    assert_has(&sandbox.run(0, GENERATE), "updated output: ");
    sandbox.write(GENERATED, format!("\u{feff}{}", sandbox.read(GENERATED).replace('\n', "\r\n")));
    assert_has(&sandbox.run(0, GENERATE), "output is up to date: ");
    sandbox.run(0, &GENERATE.replace("clz", "ctz"));

    append(&sandbox, GENERATED);
    assert_refused(&sandbox, GENERATE, GENERATED);
    assert_refused(&sandbox, &GENERATE.replace("clz", "fabs"), GENERATED);
    let text = sandbox.run(1, &format!("{GENERATE} --check"));
    sandbox.run(0, text.trim().rsplit_once("the edits there may be lost, run: lanesmith ").unwrap().1);
    sandbox.run(0, &format!("{GENERATE} --check"));
}

#[test]
fn a_list_of_the_first_format_still_says_which_files_are_generated() {
    let (sandbox, list) = (Sandbox::new(), "output/clc/generic/.lanesmith-files");
    sandbox.run(0, GENERATE);
    let names = String::from_iter(sandbox.read(list).split_inclusive('\n').map(|line| line.split_once(' ').unwrap().1));
    sandbox.write(list, &names).run(0, &format!("{GENERATE} --check"));
    sandbox.run(0, &GENERATE.replace("clz", "fabs"));
    assert!(!sandbox.path(GENERATED).exists());
}

#[test]
fn the_folder_of_a_removed_target_is_out_of_date() {
    let (sandbox, generate) = (Sandbox::with_root(), "generate --root . --only clz --emit clc,llvm");
    sandbox.run(0, &format!("{generate} --target spirv"));
    sandbox.run(0, generate);
    for target in ["targets/amdgcn", "targets/hip"] {
        fs::remove_dir_all(sandbox.path(target)).unwrap();
    }
    sandbox.write("output/llvm/amdgcn/notes.txt", "mine");
    assert_has(&sandbox.run(1, &format!("{generate} --check")), "no longer generated: output/clc/amdgcn/integer.cl");
    sandbox.run(0, generate);
    sandbox.run(0, &format!("{generate} --check"));
    assert!(!sandbox.path("output/clc/amdgcn").exists() && sandbox.path("output/clc/spirv/integer.cl").exists());
    assert_eq!(Vec::from_iter(contents(&sandbox.path("output/llvm/amdgcn")).into_values()), [b"mine"]);
}

#[test]
fn a_report_replaces_only_a_report_that_nobody_edited() {
    for name in ["logs/report.json", "logs/report.html", "logs/shard-1-of-1.jsonl"] {
        assert_refused(Sandbox::new().write(name, "{\"mine\": 1}"), VERIFY, name);
    }
    let sandbox = Sandbox::with("logs/report.json", include_str!("../formats/1/report.json"));
    for args in [VERIFY, VERIFY, "report logs/report.json --page page.html", "report logs/report.json --page page.html"]
    {
        sandbox.run(0, args);
    }
    assert_refused(&sandbox, "report logs/report.json --page logs/report.json", "logs/report.json");
    assert_refused(&sandbox, "record logs --record new.tsv --page new.tsv", "new.tsv");
    assert_refused(sandbox.write("notes.md", "Mine.\n"), "record logs --record new.tsv --page notes.md", "notes.md");
    assert_refused(&sandbox, "record logs --record notes.md", "notes.md");
    append(&sandbox, "page.html");
    assert_refused(&sandbox, "report logs/report.json --page page.html", "page.html was edited");
    assert_refused(sandbox.edit("logs/report.json", "quick", "brief"), VERIFY, "logs/report.json was edited");
}

#[test]
fn libclc_replaces_only_what_it_wrote() {
    let libclc = "libclc --target nvptx:sm_90 --only clz --out clc";
    let names = ["nvptx64--nvidiacl.bc", "libclc.pc", "clang.cfg"].map(|name| format!("clc/sm_90/{name}"));
    for name in &names {
        let sandbox = Sandbox::new();
        assert_refused(sandbox.write(name, "mine"), &format!("{libclc} --force"), name);
        fs::remove_file(sandbox.path(name)).unwrap();
        sandbox.run(0, libclc);
        sandbox.run(0, &libclc.replace("clz", "ctz"));
        append(&sandbox, name);
        assert_refused(&sandbox, libclc, name);
        sandbox.run(0, &format!("{libclc} --force"));
        // The first format has no list.
        fs::remove_file(sandbox.path("clc/sm_90/.lanesmith-files")).unwrap();
        sandbox.run(0, &libclc.replace("clz", "ctz"));
    }
}

#[test]
fn an_output_stays_a_link_or_a_pipe_and_keeps_its_mode() {
    let (sandbox, run) = (Sandbox::new(), "run 'index(0)' --shape 3 -o");
    sandbox.run(0, &format!("{run} plain.npy"));
    let expected = fs::read(sandbox.path("plain.npy")).unwrap();

    sandbox.write("data/secret.npy", "old");
    fs::set_permissions(sandbox.path("data/secret.npy"), Permissions::from_mode(0o600)).unwrap();
    for (link, target) in [("link.npy", "data/secret.npy"), ("dangling.npy", "data/new.npy")] {
        symlink(target, sandbox.path(link)).unwrap();
        sandbox.run(0, &format!("{run} {link}"));
        assert!(sandbox.path(link).is_symlink() && fs::read(sandbox.path(target)).unwrap() == expected);
    }
    assert_eq!(sandbox.path("data/secret.npy").metadata().unwrap().mode() & 0o777, 0o600);
    symlink("loop.npy", sandbox.path("loop.npy")).unwrap();
    assert_has(&sandbox.run(2, &format!("{run} loop.npy")), "cannot write loop.npy");

    sandbox.tool(Command::new("mkfifo"), "pipe");
    let pipe = sandbox.path("pipe");
    let reader = std::thread::spawn(move || fs::read(pipe).unwrap());
    sandbox.run(0, &format!("{run} pipe"));
    assert!(sandbox.path("pipe").metadata().unwrap().file_type().is_fifo());
    assert_eq!(reader.join().unwrap(), expected);
}

#[test]
fn fit_writes_only_a_lock_file_that_can_be_read() {
    let with_tables = |count: usize| {
        let table =
            |at| format!("let t{at}: (T, T, T, T, T, T, T, T) = split!((j + {at}) / 7, j in 0..1024, parts = 8);\n");
        let (sandbox, tables) = (Sandbox::new(), String::from_iter((0..count).map(table)));
        let entry = "[builtin.mine]\nsignature = '(x: T, j: i32) -> T'\ntypes = ['f64']";
        sandbox.write("mine.toml", format!("{entry}\nbody = '''\n{tables}x'''\n"));
        sandbox
    };
    let sandbox = with_tables(24);
    sandbox.run(0, "fit --spec mine.toml");
    assert!(sandbox.read("mine.lock").len() > 4 << 20);
    sandbox.run(0, "check --spec mine.toml --only mine --target generic");
    assert_refused(&with_tables(180), "fit --spec mine.toml", "mine.lock would have more than the 32 MiB");
}
