//! The files in `tests/cases`. Comment lines say what must hold of each:
//!
//! - `; has: TEXT` and `; lacks: TEXT`: the PTX has, or lacks, the text;
//! - `; error: TEXT`: the module is refused with a message that has the text.
//!
//! ptxas must accept the PTX, and a kernel named `test` must compute what the interpreter does, as 32 threads on
//! 2 KiB of random input and 2 KiB of output.

use warpsmith_ir::Module;
use warpsmith_ptx::{Options, emit};

use crate::harness::{assemble, compile, run_both};

fn check(name: &str, text: &str) {
    let directives =
        |word: &'static str| text.lines().filter_map(move |line| line.trim_start().strip_prefix(word));
    let module: Module = text.parse().unwrap_or_else(|error| panic!("{name}:{error}"));
    if let Some(expected) = directives("; error: ").next() {
        warpsmith_ir::verify(&module).unwrap_or_else(|error| panic!("{name}: {error}"));
        let message = emit(&module, &Options::default()).expect_err(name).to_string();
        return assert!(message.contains(expected), "{name}: {message}");
    }
    let ptx = compile(&module);
    assert!(directives("; has: ").next().is_some(), "{name} expects nothing");
    directives("; has: ").for_each(|wanted| assert!(ptx.contains(wanted), "{ptx}\n{name} lacks `{wanted}`"));
    directives("; lacks: ").for_each(|banned| assert!(!ptx.contains(banned), "{ptx}\n{name} has `{banned}`"));
    assemble(&ptx, if text.contains("import func") { &["--compile-only"] } else { &[] });
    if module.find_function("test").is_some() {
        let mut rng = fastrand::Rng::with_seed(1);
        let input: Vec<u8> = std::iter::repeat_with(|| rng.u8(..)).take(2048).collect();
        let (_, output) = run_both(&module, 32, &input, 2048, name);
        assert!(output.iter().any(|&byte| byte != 0), "{name} writes nothing");
    }
}

#[test]
fn every_case_does_what_it_says() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases")).unwrap();
    let paths: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    let fails = |path: &&std::path::PathBuf| {
        std::panic::catch_unwind(|| check(&path.to_string_lossy(), &std::fs::read_to_string(path).unwrap()))
            .is_err()
    };
    let failed: Vec<_> = paths.iter().filter(fails).collect();
    assert!(failed.is_empty() && !paths.is_empty(), "{failed:#?}");
}
