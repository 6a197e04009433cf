//! Follows docs/tutorial.md: writes each file that it shows, runs each command, and compares what that prints.

use crate::{Sandbox, assert_has, checkout};

/// Whether `text` has the parts between the ellipses of `expected`, in order.
fn matches(expected: &str, text: &str) -> bool {
    let rest = expected.split("...").try_fold(text, |rest, part| Some(rest.split_once(part.trim())?.1));
    rest.is_some_and(|rest| rest.trim().is_empty() || expected.trim().ends_with("..."))
}

#[test]
fn the_tutorial_works() {
    let (sandbox, page) = (Sandbox::new(), std::fs::read_to_string(checkout().join("docs/tutorial.md")).unwrap());
    let (mut folder, mut statuses) = ("", Vec::new());
    for (language, block) in page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap()) {
        if language == "toml" {
            sandbox.write(&format!("{folder}/{}", &block.lines().next().unwrap()["# ".len()..]), block);
            continue;
        }
        for (command, expected) in block.split("$ ").skip(1).map(|step| step.split_once('\n').unwrap()) {
            if let Some(inner) = command.strip_prefix("cd ") {
                folder = inner;
                continue;
            }
            let ran = sandbox.run_in(folder, command.strip_prefix("lanesmith ").unwrap(), &[]);
            assert!(matches(expected, &ran.text), "{command} printed:\n{}", ran.text);
            statuses.push(ran.status);
        }
    }
    assert_eq!(statuses, [0, 1, 1, 1, 0, 1, 0, 0, 0, 0, 0]);
    for name in ["_Z7sigmoidd", "_Z8softplusf", "_Z4geluDv4_f"] {
        assert_has(&sandbox.read("activations/activations.ptx"), name);
    }
}
