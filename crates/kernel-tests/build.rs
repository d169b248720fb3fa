//! Compiles the kernels twice. Once optimised, no feature of the device crate may cost local memory.

use warpsmith_build::{Level, Script, Severity};

fn main() {
    let mut script = Script::new("src/kernels/mod.rs");
    script.local_memory = Severity::Deny;
    script.run();

    script.name = "unoptimised".to_owned();
    (script.options.level, script.local_memory) = (Level::O0, Severity::Allow);
    script.run();
}
