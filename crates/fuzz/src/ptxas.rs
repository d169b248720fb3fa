//! Has NVIDIA's assembler judge the PTX.

use std::ffi::OsString;
use std::fs;
use std::process::Command;

pub(crate) struct Ptxas(OsString);

impl Ptxas {
    /// `$PTXAS`, or the one on the path. Says so if there is none.
    pub(crate) fn find() -> Option<Self> {
        let program = std::env::var_os("PTXAS").unwrap_or_else(|| "ptxas".into());
        if Command::new(&program).arg("--version").output().is_err() {
            eprintln!("skipped: ptxas is not installed, so nothing is assembled");
            return None;
        }
        Some(Self(program))
    }

    /// Its optimiser is off: that takes most of its time, and refuses nothing.
    pub(crate) fn assemble(&self, ptx: &str) -> Result<(), String> {
        let run = || {
            let folder = tempfile::tempdir()?;
            fs::write(folder.path().join("fuzz.ptx"), ptx)?;
            let mut command = Command::new(&self.0);
            command.args(["-O0", "-arch=sm_90"]).arg(folder.path().join("fuzz.ptx"));
            command.arg("-o").arg(folder.path().join("fuzz.cubin")).output()
        };
        let output = run().expect("ptxas runs");
        match output.status.success() {
            true => Ok(()),
            false => Err(format!("ptxas refuses the PTX: {}", String::from_utf8_lossy(&output.stderr))),
        }
    }
}

/// Makes one module of several whose own symbols differ, since ptxas is slow to start.
pub(crate) fn join<'a>(modules: impl Iterator<Item = &'a str>) -> String {
    let mut joined = String::from(".version 8.1\n.target sm_90\n.address_size 64\n");
    // What the compiler adds has the same name in every module.
    let rename = |(index, ptx): (usize, &str)| ptx.replace("warpsmith_", &format!("module{index}_"));
    let modules: Vec<String> = modules.enumerate().map(rename).collect();
    for line in modules.iter().flat_map(|ptx| ptx.lines()) {
        let is_preamble = [".version", ".target", ".address_size"].iter().any(|word| line.starts_with(word));
        if !is_preamble {
            joined.extend([line, "\n"]);
        }
    }
    joined
}
