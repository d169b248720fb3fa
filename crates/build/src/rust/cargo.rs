//! Compiles a crate and its dependencies with `cargo check`, which writes IR for every crate and links nothing.

use super::cache::Cache;
use super::{Compiled, colour_flag, run, rustc_flags, rustc_version, tool, unusable};
use crate::{Error, Options};
use serde::Deserialize;
use std::fs;
use std::path::{Path, PathBuf};
use warpsmith_ir::Origin;

/// The part that we need of cargo's `compiler-artifact` message. No other message has these fields.
#[derive(Deserialize)]
struct Artifact {
    package_id: String,
    manifest_path: PathBuf,
    target: Target,
    filenames: Vec<PathBuf>,
}

#[derive(Deserialize)]
struct Target {
    name: String,
}

pub(crate) fn compile(input: &Path, options: &Options) -> Result<Compiled, Error> {
    let folder = fs::canonicalize(input).map_err(Error::reading(input))?;
    let cache = Cache::open(options)?;
    // Cargo cannot tell apart two crates of one name that share a target folder, so each gets its own.
    let target_folder = cache.entry("crate", &folder);
    cache.prune(&target_folder);
    match check(input, &folder, &target_folder, options) {
        // Cargo does not notice that an IR file is gone.
        Err(Error::File { path, .. }) if path.starts_with(&target_folder) => {
            fs::remove_dir_all(&target_folder).map_err(Error::writing(&target_folder))?;
            check(input, &folder, &target_folder, options)
        }
        outcome => outcome,
    }
}

fn check(input: &Path, folder: &Path, target_folder: &Path, options: &Options) -> Result<Compiled, Error> {
    let mut cargo = tool("cargo");
    let version = rustc_version(folder)?;
    let host = version.lines().find_map(|line| line.strip_prefix("host: "));
    let host = host.ok_or_else(|| unusable(&tool("rustc"), "it does not name its host"))?;
    let manifest = folder.join("Cargo.toml");
    // Naming the target keeps our flags away from build scripts and macros.
    cargo.args([
        "check",
        "--release",
        "--quiet",
        "--message-format=json-render-diagnostics",
        "--target",
        host,
    ]);
    cargo.arg(colour_flag(options)).arg("--target-dir").arg(target_folder).current_dir(folder);
    // Beside a library, a binary is the host's program.
    let declares_library =
        fs::read_to_string(&manifest).map_err(Error::reading(&manifest))?.contains("[lib]");
    cargo.args((declares_library || folder.join("src/lib.rs").exists()).then_some("--lib"));
    cargo
        .env("CARGO_ENCODED_RUSTFLAGS", rustc_flags(options).join("\x1f") + "\x1f--check-cfg=cfg(warpsmith)");
    cargo.args(options.features.iter().map(|feature| format!("--features={feature}")));
    cargo.args(options.no_default_features.then_some("--no-default-features"));
    // Under a build script these describe its package, and other packages' scripts would take them for their own.
    for (name, _) in std::env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("CARGO_FEATURE_")) {
            cargo.env_remove(name);
        }
    }
    cargo.env("CARGO_INCREMENTAL", "0").env("CARGO_PROFILE_RELEASE_LTO", "false");
    cargo.env("CARGO_BUILD_BUILD_DIR", target_folder).env_remove("RUSTC_WORKSPACE_WRAPPER");
    let output = run(&mut cargo, input)?;

    let mut artifacts: Vec<Artifact> = output
        .stdout
        .split(|&byte| byte == b'\n')
        .filter_map(|line| serde_json::from_slice(line).ok())
        .collect();
    // Cargo reports them as they finish.
    artifacts.sort_by(|a, b| (&a.target.name, &a.manifest_path).cmp(&(&b.target.name, &b.manifest_path)));
    let mut compiled =
        Compiled { messages: String::from_utf8_lossy(&output.stderr).into_owned(), ..Compiled::default() };
    for artifact in artifacts {
        let package = artifact.manifest_path.parent().unwrap_or(folder);
        // What comes from a registry or from git changes only with the lock file.
        if artifact.package_id.starts_with("path+") {
            let lists = artifact.filenames.iter().filter_map(|file| dependency_file(file));
            compiled.dependency_files.extend(lists.map(|list| (list, package.to_owned())));
            compiled.files.push(artifact.manifest_path.clone());
        }
        let Some(ir_path) =
            artifact.filenames.iter().find_map(|file| ir_beside(file, &target_folder.join(host)))
        else {
            continue;
        };
        let ir = fs::read(&ir_path).map_err(Error::reading(&ir_path))?;
        compiled.modules.push((ir_path.display().to_string(), ir));
        let origin = match artifact.target.name.as_str() {
            "warpsmith_device" => Origin::Library,
            _ if package == folder => Origin::User,
            _ => Origin::Dependency,
        };
        compiled.folders.push((package.to_owned(), origin));
    }
    if let Some(root) = folder.ancestors().find(|root| root.join("Cargo.lock").exists()) {
        compiled.files.extend(["Cargo.toml", "Cargo.lock"].map(|name| root.join(name)));
    }
    // In a workspace with no package of its own, the members are the user's.
    if !compiled.folders.iter().any(|(_, origin)| *origin == Origin::User) {
        compiled
            .folders
            .retain(|(package, origin)| *origin == Origin::Library || !package.starts_with(folder));
    }
    Ok(compiled)
}

/// rustc's list of what it read for a library, a macro or a build script.
fn dependency_file(product: &Path) -> Option<PathBuf> {
    let stem = product.file_stem()?.to_str()?;
    let name = if stem.starts_with("build-script-") {
        format!("{}-{}", stem.replace('-', "_"), product.parent()?.file_name()?.to_str()?.rsplit('-').next()?)
    } else {
        stem.strip_prefix("lib").unwrap_or(stem).to_owned()
    };
    Some(product.with_file_name(name + ".d"))
}

/// `name-hash.ll` for `libname-hash.rmeta`. Listing the folder would also find the IR of earlier builds.
fn ir_beside(metadata: &Path, target_folder: &Path) -> Option<PathBuf> {
    let stem = metadata.file_name()?.to_str()?.strip_prefix("lib")?.strip_suffix(".rmeta")?;
    metadata.starts_with(target_folder).then(|| metadata.with_file_name(format!("{stem}.ll")))
}
