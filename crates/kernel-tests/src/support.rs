//! Opens the device, and runs a test in a process of its own.

use std::process::Command;

pub(crate) use warpsmith_host::{Device, Error, Module, Shape};

pub(crate) type Outcome = Result<(), Error>;

const CHILD: &str = "WARPSMITH_TEST_CHILD";

/// Has the tests use the kernels as compiled at `-O0`.
pub(crate) const UNOPTIMISED: &str = "WARPSMITH_TEST_UNOPTIMISED";

pub(crate) fn open() -> (Device, Module) {
    let device = Device::from_env().unwrap_or_else(|error| panic!("{error}"));
    let ptx = match std::env::var_os(UNOPTIMISED) {
        Some(_) => warpsmith_host::include_kernels!("unoptimised"),
        None => warpsmith_host::include_kernels!(),
    };
    let module = device.load(ptx).unwrap_or_else(|error| panic!("{error}"));
    (device, module)
}

/// Runs this binary again, and gives what it printed if its tests pass.
#[track_caller]
pub(crate) fn run_self(prepare: impl FnOnce(&mut Command) -> &mut Command) -> String {
    let output = prepare(&mut Command::new(std::env::current_exe().unwrap())).output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && !text.contains("ok. 0 passed"), "the child has failed:\n{text}");
    text
}

/// Runs the calling test in a child process, where this calls `body`. The parent gets what the child printed.
#[track_caller]
pub(crate) fn alone(body: impl FnOnce() -> Outcome) -> Option<String> {
    if std::env::var_os(CHILD).is_some() {
        body().unwrap_or_else(|error| panic!("{error}"));
        return None;
    }
    let name = std::thread::current().name().expect("a test's thread has its name").to_owned();
    Some(run_self(|child| child.args([&name, "--exact", "--nocapture"]).env(CHILD, "1")))
}

/// Numbers with no pattern that a wrong index could hide in.
pub(crate) fn scrambled(len: usize) -> Vec<u32> {
    let mix = |n: u32| (n ^ n >> 15).wrapping_mul(0x2C1B_3C6D);
    (1..=len as u32).map(|n| mix(mix(n.wrapping_mul(0x9E37_79B9)))).collect()
}

/// Shapes of 1 to 3 dimensions, with whole and partial warps, and with too few and too many threads.
pub(crate) fn shapes() -> [Shape; 6] {
    [
        Shape::new(1, 1),
        Shape::new(3, 50),
        Shape::new(9, 256),
        Shape::new([2, 3], [8, 4]),
        Shape::new([2, 2, 3], [5, 3, 4]),
        Shape::new([1, 7], [32, 3]),
    ]
}

#[track_caller]
pub(crate) fn refused<T>(outcome: Result<T, Error>, words: &str) {
    match outcome {
        Err(Error::Refused(why)) => assert!(why.contains(words), "{why:?} lacks {words:?}"),
        Err(other) => panic!("expected a refusal, not {other}"),
        Ok(_) => panic!("expected a refusal with {words:?}"),
    }
}
