//! The GPU architectures that PTX can be written for.

use std::fmt;
use std::str::FromStr;

/// A GPU architecture such as `sm_90`. PTX for one also loads on later cards, unless its name ends in `a`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arch {
    name: &'static str,
    /// The least PTX ISA version that knows the architecture.
    version: &'static str,
}

const fn arch(name: &'static str, version: &'static str) -> Arch {
    Arch { name, version }
}

impl Arch {
    /// Every architecture, oldest first.
    pub const ALL: &[Self] = &[
        arch("sm_70", "6.0"),
        arch("sm_72", "6.1"),
        arch("sm_75", "6.3"),
        arch("sm_80", "7.0"),
        arch("sm_86", "7.1"),
        arch("sm_87", "7.4"),
        arch("sm_89", "7.8"),
        arch("sm_90", "7.8"),
        arch("sm_90a", "8.0"),
        arch("sm_100", "8.6"),
        arch("sm_101", "8.6"),
        arch("sm_103", "8.8"),
        arch("sm_110", "9.0"),
        arch("sm_120", "8.7"),
        arch("sm_121", "8.8"),
    ];

    /// The name that `.target` and ptxas use.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// The compute capability, such as 90.
    pub(crate) fn capability(self) -> u32 {
        self.name.bytes().filter(u8::is_ascii_digit).fold(0, |sum, digit| 10 * sum + u32::from(digit - b'0'))
    }

    pub(crate) fn least_version(self) -> &'static str {
        self.version
    }
}

/// `sm_75`, the oldest that CUDA 13 supports.
impl Default for Arch {
    fn default() -> Self {
        Self::ALL[2]
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name)
    }
}

/// A name that is not in [`Arch::ALL`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown architecture `{0}`; choose one of {all}", all = all_names())]
pub struct UnknownArch(String);

fn all_names() -> String {
    Arch::ALL.iter().map(|arch| arch.name).collect::<Vec<_>>().join(", ")
}

impl FromStr for Arch {
    type Err = UnknownArch;

    fn from_str(name: &str) -> Result<Self, UnknownArch> {
        Self::ALL.iter().copied().find(|arch| arch.name == name).ok_or_else(|| UnknownArch(name.into()))
    }
}
