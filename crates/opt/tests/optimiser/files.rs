//! Each `passes/NAME.wir` says in a comment which passes to run, and `NAME.out` holds what they must give. The code
//! must also compute the same before and after. `UPDATE_EXPECT=1` rewrites the expectations; read the diff.

use std::fs;
use std::path::Path;

use warpsmith_ir::Module;
use warpsmith_opt::{Options, Pass, run_passes};

use crate::run::outcomes;

#[test]
fn passes_give_what_is_expected() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/optimiser/passes");
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let inputs: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|extension| extension == "wir")).collect();
    assert!(!inputs.is_empty());
    for path in inputs {
        let text = fs::read_to_string(&path).unwrap();
        let names = text.lines().find_map(|line| line.strip_prefix("; passes: ")).unwrap();
        let passes: Vec<Pass> = names.split(',').map(|name| name.parse().unwrap()).collect();
        let original: Module = text.parse().unwrap_or_else(|error| panic!("{}:{error}", path.display()));
        let (mut module, mut options) = (original.clone(), Options::default());
        (options.verify_each, options.compute_capability, options.trace_sroa) =
            (true, 90, text.contains("; trace: sroa"));
        let log = run_passes(&mut module, &passes, &options);
        for seed in 0..20 {
            assert_eq!(outcomes(&module, seed), outcomes(&original, seed), "{}", path.display());
        }
        let decisions: String =
            log.decisions.iter().map(|made| format!("; {:?}: {}\n", made.placement, made.reason)).collect();
        let (output, expected) = (format!("{}{decisions}{module}", log.text), path.with_extension("out"));
        if std::env::var_os("UPDATE_EXPECT").is_some() {
            fs::write(&expected, &output).unwrap();
        }
        assert_eq!(output, fs::read_to_string(&expected).unwrap(), "{}", path.display());
    }
}
