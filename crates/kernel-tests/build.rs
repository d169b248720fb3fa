//! Compiles the kernels. No feature of the device crate may cost local memory.

fn main() {
    let mut script = warpsmith_build::Script::new("src/kernels/mod.rs");
    script.deny_local = true;
    script.run();
}
