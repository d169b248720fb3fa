//! `warpsmith new`: writes a project that `cargo run` takes as it is.

use crate::{Failure, output};
use std::fs;
use std::path::{Path, PathBuf};

const MANIFEST: &str = include_str!("template/Cargo.toml.txt");
const FILES: [(&str, &str); 4] = [
    (".gitignore", "/target\n"),
    ("build.rs", include_str!("template/build.rs.txt")),
    ("src/kernels.rs", include_str!("template/kernels.rs.txt")),
    ("src/main.rs", include_str!("template/main.rs.txt")),
];
/// The folders in `crates/` that the manifest names.
const CRATES: [&str; 4] = ["device", "host", "build", "find-cuda-helper"];
/// Names that cargo refuses for a binary, or that would hide a crate which the project needs.
const RESERVED: [&str; 9] =
    ["build", "deps", "examples", "incremental", "test", "std", "core", "alloc", "cust"];

#[derive(clap::Args)]
pub(crate) struct New {
    /// The folder to create; its name is the package's
    folder: PathBuf,
    /// The package's name, if it is not the folder's
    #[arg(long)]
    name: Option<String>,
    /// Depend on warpsmith in this git repository
    #[arg(long, value_name = "URL", conflicts_with = "path")]
    git: Option<String>,
    /// Depend on warpsmith in this folder [default: the one that this program was built from]
    #[arg(long, value_name = "FOLDER")]
    path: Option<PathBuf>,
}

impl New {
    pub(crate) fn run(self) -> Result<(), Failure> {
        let (name, shown) = (self.package_name()?, self.folder.display());
        let manifest = self.manifest(&name)?;
        if fs::symlink_metadata(&self.folder).is_ok() {
            return Err(format!("{shown} exists already").into());
        }
        let create = || {
            // The project appears whole or not at all.
            let parent = self.folder.parent().unwrap_or(Path::new(""));
            fs::create_dir_all(parent)?;
            let scratch = tempfile::Builder::new().prefix(".warpsmith-").tempdir_in(parent)?;
            let draft = scratch.path().join("project");
            fs::create_dir_all(draft.join("src"))?;
            for (file, text) in FILES.into_iter().chain([("Cargo.toml", manifest.as_str())]) {
                fs::write(draft.join(file), text)?;
            }
            fs::rename(draft, &self.folder)
        };
        create().map_err(|error| format!("cannot create {shown}: {error}"))?;
        output::to_stderr(&format!("note: created `{name}` in {shown}; run `cargo run` there\n"));
        Ok(())
    }

    fn package_name(&self) -> Result<String, Failure> {
        let of_folder = || self.folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let name = self.name.clone().unwrap_or_else(of_folder);
        let is_word = name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_');
        if !is_word || RESERVED.contains(&name.as_str()) {
            let help = "choose one with `--name`: a letter, then letters, digits, `-` and `_`";
            return Err(format!("`{name}` cannot be the package's name\n  help: {help}").into());
        }
        Ok(name)
    }

    fn manifest(&self, name: &str) -> Result<String, Failure> {
        let source = |folder: &str| -> Result<String, Failure> {
            if let Some(url) = &self.git {
                return Ok(format!("git = {}", quoted(url)));
            }
            let root =
                self.path.as_deref().unwrap_or(Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../..")));
            let path = root.join("crates").join(folder).canonicalize().map_err(|_| {
                format!(
                    "warpsmith's source is not in {}\n  help: name it with `--git URL` or `--path FOLDER`",
                    root.display()
                )
            })?;
            Ok(format!("path = {}", quoted(path.to_str().ok_or("cargo needs warpsmith's path to be UTF-8")?)))
        };
        // In one pass, since a URL or a path may hold an `@` too.
        let fill = |part: &str| match part {
            "NAME" => Ok(name.to_owned()),
            _ if CRATES.contains(&part) => source(part),
            _ => Ok(part.to_owned()),
        };
        MANIFEST.split('@').map(fill).collect()
    }
}

/// A TOML string.
fn quoted(text: &str) -> String {
    let escaped = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_control() => format!("\\u{:04X}", c as u32),
        _ => c.to_string(),
    };
    format!("\"{}\"", text.chars().map(escaped).collect::<String>())
}
