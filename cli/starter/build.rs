//! Generates Rust for the builtins in specs/.

fn main() -> lanesmith::Result<()> {
    lanesmith::Builder::new().spec("specs").generate()
}
