//! Rust programs give the native result at every level on the simulator, and ptxas accepts their PTX.
//!
//! With `WARPSMITH_PACK=FOLDER`, each also leaves there what `ci/gpu` needs to check it on a GPU.

mod build_support;
mod run_support;

use std::fs;
use std::path::Path;

use build_support::{HARNESS, Project};
use run_support::assemble;

/// `ci/gpu` launches the same way.
const LAUNCH: &str = "--kernel entry --grid 4 --block 64 --device sim in:input.bin out:out.bin:16384";

/// A project with the program's PTX at each level, and each thread's input.
fn build(source: &str) -> (Project, Vec<[u32; 16]>) {
    let project = Project::new(&[("kernel.rs", HARNESS), ("program.rs", source)]);
    let mut rng = fastrand::Rng::with_seed(3);
    let mut inputs: Vec<[u32; 16]> = (0..256).map(|_| std::array::from_fn(|_| rng.u32(..))).collect();
    (inputs[0], inputs[1]) = ([0; 16], [u32::MAX; 16]);
    project.write("input.bin", bytes(&inputs));
    for level in 0..=2 {
        project.succeeds(&format!("build kernel.rs -O{level} --verify-each -o O{level}.ptx"));
        assemble(&project.path(&format!("O{level}.ptx")));
    }
    (project, inputs)
}

fn bytes(threads: &[[u32; 16]]) -> Vec<u8> {
    threads.as_flattened().iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn pack(project: &Project, name: &str, expected_file: &str) {
    let Some(folder) = std::env::var_os("WARPSMITH_PACK") else { return };
    let folder = Path::new(&folder).join(name);
    fs::create_dir_all(&folder).unwrap();
    for file in ["O0.ptx", "O1.ptx", "O2.ptx", "input.bin", expected_file] {
        fs::copy(project.path(file), folder.join(file)).unwrap();
    }
}

fn check(name: &str, source: &str, native: fn(&[u32; 16], &mut [u32; 16])) {
    let (project, inputs) = build(source);
    let mut expected = vec![[0; 16]; inputs.len()];
    inputs.iter().zip(&mut expected).for_each(|(input, out)| native(input, out));
    for level in 0..=2 {
        project.succeeds(&format!("run O{level}.ptx {LAUNCH}"));
        for (thread, (got, expected)) in project.words("out.bin").chunks(16).zip(&expected).enumerate() {
            assert!(
                got == expected,
                "-O{level}, thread {thread}:\n     got {got:x?}\nexpected {expected:x?}"
            );
        }
    }
    project.write("expected.bin", bytes(&expected));
    pack(&project, name, "expected.bin");
}

macro_rules! programs {
    ($($name:ident)*) => {
        #[allow(unreachable_pub)]
        mod programs {
            $(pub(crate) mod $name;)*
        }
        $(#[test]
        fn $name() {
            check(stringify!($name), include_str!(concat!("programs/", stringify!($name), ".rs")), programs::$name::run);
        })*
    };
}

programs!(arrays closures dispatch enums floats recursion statics wide);

#[test]
fn a_panic_reaches_the_host_with_its_place() {
    let source = "pub fn run(_: &[u32; 16], out: &mut [u32; 16]) {
    out[if warpsmith_device::thread::global_index() == 133 { 16 } else { out[0] as usize }] = 1;
}";
    let (project, _) = build(source);
    let lines = ["program.rs:2:5: index out of bounds", "in block (2, 0, 0), thread (5, 0, 0)"];
    for level in 0..=2 {
        project.fails(&format!("run O{level}.ptx {LAUNCH}"), &lines);
    }
    project.write("error.txt", lines.join("\n") + "\n");
    pack(&project, "panic", "error.txt");
}
