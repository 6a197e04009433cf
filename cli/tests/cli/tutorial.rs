//! Follows docs/tutorial.md: writes each file that it shows, runs each command, and compares what that prints.

use crate::{Sandbox, assert_has, checkout};

/// Whether `text` has the parts between the ellipses of `expected`, in order.
fn matches(expected: &str, text: &str) -> bool {
    let rest = expected.split("...").try_fold(text, |rest, part| Some(rest.split_once(part.trim())?.1));
    rest.is_some_and(|rest| rest.trim().is_empty() || expected.trim().ends_with("..."))
}

/// Of the commands that are not lanesmith's, it runs those that start so.
fn follow(other: Option<&str>) {
    let (sandbox, page) = (Sandbox::new(), std::fs::read_to_string(checkout().join("docs/tutorial.md")).unwrap());
    let (mut folder, mut statuses) = ("", Vec::new());
    for (language, block) in page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap()) {
        match language {
            "console" => {}
            "rust" if !block.starts_with("// ") => {
                assert!(matches(&format!("...{block}..."), &sandbox.read("activations/specs/gelu.lane")), "{block}");
                continue;
            }
            _ => {
                sandbox.write(&format!("{folder}/{}", block.lines().next().unwrap().split_once(' ').unwrap().1), block);
                continue;
            }
        }
        for (command, expected) in block.split("$ ").skip(1).map(|step| step.split_once('\n').unwrap()) {
            if let Some(inner) = command.strip_prefix("cd ") {
                folder = inner;
            } else if let Some(args) = command.strip_prefix("lanesmith ") {
                let ran = sandbox.run_in(folder, args, &[]);
                assert!(matches(expected, &ran.text), "{command} printed:\n{}", ran.text);
                statuses.push(ran.status);
            } else if other.is_some_and(|it| command.starts_with(it)) {
                let text = sandbox.tool(sandbox.command("sh"), &format!("-c 'cd {folder} && {command}'"));
                assert!(matches(expected, &text), "{command} printed:\n{text}");
            }
        }
    }
    assert_eq!(statuses, [0, 0, 0, 1, 0, 0, 1, 0, 0, 0, 0, 0]);
    for name in ["_Z7sigmoidd", "_Z8log_coshf", "_Z4geluDv4_f"] {
        assert_has(&sandbox.read("activations/activations.ptx"), name);
    }
}

#[test]
fn slow_the_tutorial_works() {
    follow(None);
}

#[test]
#[ignore = "it builds the generator again"]
fn its_rust_program_runs() {
    follow(Some("cargo"));
}

#[test]
#[ignore = "it needs nvcc and an NVIDIA GPU"]
fn its_cuda_program_runs_on_a_gpu() {
    follow(Some("nvcc"));
}
