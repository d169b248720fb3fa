//! Has nvcc compile a kernel's twin in CUDA C++. That needs no GPU.

use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use warpsmith_build::Arch;

use crate::Error;

/// What `--fast-math` allows: contraction and the approximate instructions, but no flushing to zero.
const FAST_MATH: [&str; 2] = ["--use_fast_math", "-ftz=false"];

/// nvcc is `$NVCC`, or is on the `PATH`. It works in `folder`.
pub(crate) fn compile(source: &str, arch: Arch, folder: &Path) -> Result<String, Error> {
    let (input, output) = (folder.join("twin.cu"), folder.join("twin.ptx"));
    fs::write(&input, source).map_err(Error::file(&input))?;
    let program = env::var_os("NVCC").unwrap_or_else(|| "nvcc".into());
    let mut nvcc = Command::new(&program);
    nvcc.args(["-ptx", "-arch", arch.name()]).args(FAST_MATH).arg(&input).arg("-o").arg(&output);
    let ended = nvcc.stdin(Stdio::null()).output().map_err(|error| {
        Error::Nvcc(format!(
            "`{}` does not start: {error}\n  help: `pip install nvidia-cuda-nvcc` installs it, and $NVCC says where it is",
            program.display()
        ))
    })?;
    if !ended.status.success() {
        return Err(Error::Nvcc(format!(
            "{}\n{}",
            ended.status,
            String::from_utf8_lossy(&ended.stderr).trim_end()
        )));
    }
    fs::read_to_string(&output).map_err(Error::file(&output))
}
