//! The three builds of a kernel.

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use warpsmith_build::{Level, Options};

use crate::{Error, Kernel};

/// A way to build a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variant {
    /// `-O1 --pin-variables`: as `Textbook`, but the source's named variables stay in `.local`, where
    /// ptxas cannot promote them either. rustc's temporaries are promoted, or this would be a straw man.
    Local,
    /// `-O1`: inlining, SROA and mem2reg. Arrays that are indexed at run time stay in `.local`.
    Textbook,
    /// `-O2`.
    Best,
}

impl Variant {
    pub(crate) const ALL: [Self; 3] = [Self::Local, Self::Textbook, Self::Best];
}

impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["local", "textbook", "best"][*self as usize])
    }
}

/// The PTX of each variant of one kernel.
#[derive(Clone, Debug)]
pub struct Built {
    pub(crate) kernel: Kernel,
    ptx: Vec<String>,
    /// What the `Best` variant leaves in `.local`, for people; empty for loaded PTX.
    pub report: String,
}

fn file_error(path: &Path) -> impl Fn(std::io::Error) -> Error {
    |error| Error::File(path.to_owned(), error)
}

impl Built {
    /// Compiles the kernel, which needs rustc.
    pub fn compile(kernel: Kernel, colour: bool) -> Result<Self, Error> {
        let folder = tempfile::tempdir().map_err(file_error(&std::env::temp_dir()))?;
        let path = folder.path().join(kernel.name).with_extension("rs");
        fs::write(&path, kernel.source).map_err(file_error(&path))?;
        let mut built = Self { kernel, ptx: Vec::new(), report: String::new() };
        for variant in Variant::ALL {
            let mut options = Options::default();
            options.level = if variant == Variant::Best { Level::O2 } else { Level::O1 };
            (options.pin_variables, options.colour) = (variant == Variant::Local, colour);
            let output =
                warpsmith_build::build(&path, &options).map_err(|error| Error::Build(kernel.name, error))?;
            if variant == Variant::Best {
                // The report shows the file's place in the repository, since this copy is about to go.
                let text = warpsmith_report::Report::new(&output.kernels).human(colour);
                let text = text.replace(&*path.to_string_lossy(), &format!("kernels/src/{}.rs", kernel.name));
                built.report = format!("{}\n\n", text.trim_end());
            }
            built.ptx.push(output.ptx);
        }
        Ok(built)
    }

    /// Reads what [`Self::save`] wrote.
    pub fn load(kernel: Kernel, folder: &Path) -> Result<Self, Error> {
        let read = |path: PathBuf| fs::read_to_string(&path).map_err(file_error(&path));
        let ptx = Variant::ALL.into_iter().map(|variant| read(file(folder, kernel, variant)));
        Ok(Self { kernel, ptx: ptx.collect::<Result<_, _>>()?, report: String::new() })
    }

    /// Writes `KERNEL.VARIANT.ptx` for each variant.
    pub fn save(&self, folder: &Path) -> Result<(), Error> {
        fs::create_dir_all(folder).map_err(file_error(folder))?;
        Variant::ALL.into_iter().try_for_each(|variant| {
            let path = file(folder, self.kernel, variant);
            let write = || {
                let draft = tempfile::Builder::new().make_in(folder, |draft| fs::File::create_new(draft))?;
                fs::write(draft.path(), self.ptx(variant))?;
                Ok(draft.persist(&path).map(drop)?)
            };
            write().map_err(file_error(&path))
        })
    }

    pub(crate) fn ptx(&self, variant: Variant) -> &str {
        &self.ptx[variant as usize]
    }
}

fn file(folder: &Path, kernel: Kernel, variant: Variant) -> PathBuf {
    folder.join(format!("{}.{variant}.ptx", kernel.name))
}
