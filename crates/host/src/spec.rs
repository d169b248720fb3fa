//! Arguments as a command line writes them.

use std::path::PathBuf;
use std::str::FromStr;

/// A kernel's argument in text: `u32:5`, `f32:1.5`, `bytes:0aff`, `in:FILE`, `out:FILE:BYTES` or
/// `inout:FILE`. [`Device::run_with_files`](crate::Device::run_with_files) takes these.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ArgumentSpec(pub(crate) Spec);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Spec {
    Value(Vec<u8>),
    In(PathBuf),
    Out(PathBuf, usize),
    InOut(PathBuf),
}

const FORMS: &str = "write TYPE:VALUE (u8 to u128, i8 to i128, usize, isize, f32, f64, bool), bytes:HEX, in:FILE, \
                     out:FILE:BYTES or inout:FILE";

impl FromStr for ArgumentSpec {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (kind, rest) = text.split_once(':').ok_or(FORMS)?;
        let path = |path: &str| {
            if path.is_empty() { Err("the file's name is missing") } else { Ok(PathBuf::from(path)) }
        };
        Ok(Self(match kind {
            "in" => Spec::In(path(rest)?),
            "inout" => Spec::InOut(path(rest)?),
            "out" => {
                let (file, size) =
                    rest.rsplit_once(':').ok_or("write out:FILE:BYTES, with the buffer's size")?;
                Spec::Out(
                    path(file)?,
                    size.parse().map_err(|_| format!("`{size}` is not a number of bytes"))?,
                )
            }
            _ => Spec::Value(value(kind, rest)?),
        }))
    }
}

fn value(kind: &str, text: &str) -> Result<Vec<u8>, String> {
    macro_rules! integer {
        ($ty:ty) => {{
            let number = match text.split_once("0x") {
                Some((sign @ ("" | "-"), digits)) => <$ty>::from_str_radix(&format!("{sign}{digits}"), 16),
                _ => text.parse(),
            };
            let expected = || format!("an integer from {} to {}", <$ty>::MIN, <$ty>::MAX);
            number.map(|number| number.to_le_bytes().to_vec()).map_err(|_| expected())
        }};
    }
    let bytes = match kind {
        "u8" => integer!(u8),
        "u16" => integer!(u16),
        "u32" => integer!(u32),
        "u64" | "usize" => integer!(u64),
        "u128" => integer!(u128),
        "i8" => integer!(i8),
        "i16" => integer!(i16),
        "i32" => integer!(i32),
        "i64" | "isize" => integer!(i64),
        "i128" => integer!(i128),
        "f32" => text.parse().map(|it: f32| it.to_le_bytes().to_vec()).map_err(|_| "a number".to_owned()),
        "f64" => text.parse().map(|it: f64| it.to_le_bytes().to_vec()).map_err(|_| "a number".to_owned()),
        "bool" => text.parse().map(|it: bool| vec![it.into()]).map_err(|_| "`true` or `false`".to_owned()),
        "bytes" => hex_bytes(text).ok_or_else(|| "pairs of hexadecimal digits".to_owned()),
        _ => return Err(FORMS.to_owned()),
    };
    bytes.map_err(|expected| format!("`{text}` is not {expected}"))
}

fn hex_bytes(text: &str) -> Option<Vec<u8>> {
    let digit = |byte: u8| char::from(byte).to_digit(16);
    let (pairs, []) = text.as_bytes().as_chunks() else { return None };
    pairs.iter().map(|&[high, low]| Some((digit(high)? << 4 | digit(low)?) as u8)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Spec, String> {
        text.parse().map(|ArgumentSpec(spec)| spec)
    }

    #[test]
    fn values_are_little_endian_bytes() {
        let cases: [(&str, &[u8]); 7] = [
            ("u16:258", &[2, 1]),
            ("i8:-0x80", &[0x80]),
            ("u32:0xff00", &[0, 0xFF, 0, 0]),
            ("isize:-1", &[0xFF; 8]),
            ("f32:1.5", &[0, 0, 0xC0, 0x3F]),
            ("bool:true", &[1]),
            ("bytes:0aFf00", &[10, 255, 0]),
        ];
        for (text, bytes) in cases {
            assert_eq!(parse(text), Ok(Spec::Value(bytes.to_vec())), "{text}");
        }
    }

    #[test]
    fn a_path_may_hold_colons() {
        assert_eq!(parse("out:C:\\a b.bin:16"), Ok(Spec::Out("C:\\a b.bin".into(), 16)));
        assert_eq!(parse("in:a:1"), Ok(Spec::In("a:1".into())));
    }

    #[test]
    fn nothing_is_cut_to_fit() {
        assert_eq!(parse("u8:256"), Err("`256` is not an integer from 0 to 255".to_owned()));
        for text in
            ["5", "u32:-1", "u32:", "u24:1", "f32:x", "bytes:abc", "bytes:é", "in:", "out:a", "out:a:-1"]
        {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
