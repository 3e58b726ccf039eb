//! The binary embeds these folders, so a file that is added to one of them must cause a rebuild.

fn main() {
    for folder in ["backends", "litmus", "scenarios"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
