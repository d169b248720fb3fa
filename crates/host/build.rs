//! Where cust is built with the real `find_cuda_helper`, it links with `-lcuda`. This crate defines
//! the driver's functions itself, so an empty linker script of that name is all that the flag needs.

use std::{env, fs, io, path::PathBuf};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let is_linux = env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux");
    if is_linux && env::var_os("CARGO_FEATURE_CUDA").is_some() {
        let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
        fs::write(folder.join("libcuda.so"), "/* */\n")?;
        println!("cargo::rustc-link-search=native={}", folder.display());
    }
    Ok(())
}
