//! Rebuilds the library when the data that it embeds changes.

fn main() {
    println!("cargo::rerun-if-changed=specs");
    println!("cargo::rerun-if-changed=targets");
}
