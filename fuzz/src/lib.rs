//! What each fuzz target does with its input. Any input may be refused; none may panic, hang or exhaust memory.
//!
//! Each function says whether its input went all the way. `crates/cli/tests/build_errors` includes this file, so the
//! workspace's tests compile and run it without libFuzzer.

use std::io::Write;
use warpsmith_build::{Level, Options, Program};
use warpsmith_sim::{Device, Launch};

/// Builds LLVM text.
pub fn ll(bytes: &[u8]) -> bool {
    build(bytes, ".ll")
}

/// Checks that `.wir` text survives printing, and builds it.
pub fn wir(bytes: &[u8]) -> bool {
    let Ok(Ok(module)) = str::from_utf8(bytes).map(str::parse::<warpsmith_ir::Module>) else { return false };
    let printed = module.to_string();
    let reread =
        printed.parse::<warpsmith_ir::Module>().unwrap_or_else(|error| panic!("{error}:\n{printed}"));
    assert_eq!(reread.to_string(), printed);
    build(bytes, ".wir")
}

/// Loads PTX, and runs its first kernels briefly with a buffer's address in every parameter.
pub fn ptx(bytes: &[u8]) -> bool {
    let Ok(module) = warpsmith_sim::Module::parse(&String::from_utf8_lossy(bytes)) else { return false };
    let mut device = Device::new();
    (device.limits_mut().max_steps, device.limits_mut().memory_bytes) = (2_000, 1 << 20);
    let Ok(loaded) = device.load(&module) else { return false };
    let Ok(address) = device.allocate("buffer", 4096).map(u64::to_le_bytes) else { return false };
    let runs = module.kernels().iter().take(4).map(|kernel| {
        let fill = |size_bytes| address.iter().copied().cycle().take(size_bytes).collect::<Vec<_>>();
        let arguments: Vec<_> = kernel.parameters().iter().map(|it| fill(it.size_bytes)).collect();
        // One whole warp and a part of another.
        let launch = Launch::new(1, kernel.max_threads().min(34));
        device.launch(&loaded, kernel.name(), &launch, &arguments).map_err(|error| error.to_string())
    });
    runs.filter(Result::is_ok).count() > 0
}

/// The input's length chooses the options, so that a finding is also a plain file to give to `warpsmith build`.
fn build(bytes: &[u8], suffix: &str) -> bool {
    let mut file = tempfile::NamedTempFile::with_suffix(suffix).expect("the temporary folder is writable");
    file.write_all(bytes).expect("the temporary folder has room");
    let mut options = Options::default();
    options.level = [Level::O2, Level::O0, Level::O2, Level::O1][bytes.len() % 4];
    options.line_info = bytes.len() % 4 == 2;
    let outcome = Program::load(file.path(), &options).and_then(|mut program| {
        program.optimise(&Default::default())?;
        warpsmith_ir::verify(&program.module).expect("the passes leave valid IR");
        program.emit()
    });
    // Wording an error must not panic either.
    outcome.map_err(|error| error.to_string()).is_ok()
}
