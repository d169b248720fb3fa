//! Searching, counting and validating bytes and strings.
//!
//! Some results have private fields. A struct with the same fields in the same order gets the same layout, and an
//! assertion or a test holds each such twin against the real type.

use core::ffi::{CStr, FromBytesUntilNulError, FromBytesWithNulError};
use core::mem::transmute;
use core::str::{Utf8Error, from_utf8_unchecked, from_utf8_unchecked_mut};

export! {
    "core::slice::memchr::memchr_aligned" => fn find_byte(wanted: u8, bytes: &[u8]) -> Option<usize> {
        bytes.iter().position(|&byte| byte == wanted)
    }

    "core::slice::memchr::memrchr" => fn find_last_byte(wanted: u8, bytes: &[u8]) -> Option<usize> {
        bytes.iter().rposition(|&byte| byte == wanted)
    }

    "core::str::count::char_count_general_case" => fn count_leading_bytes(bytes: &[u8]) -> usize {
        bytes.iter().filter(|&&byte| !is_continuation(byte)).count()
    }

    "core::str::count::do_count_chars" => fn count_chars(text: &str) -> usize {
        count_leading_bytes(text.as_bytes())
    }

    "core::str::converts::from_utf8" => fn from_utf8(bytes: &[u8]) -> Result<&str, Utf8Error> {
        // SAFETY: the bytes have just been checked.
        validate(bytes).map(|()| unsafe { from_utf8_unchecked(bytes) })
    }

    "core::str::converts::from_utf8_mut" => fn from_utf8_mut(bytes: &mut [u8]) -> Result<&mut str, Utf8Error> {
        // SAFETY: the bytes have just been checked.
        validate(bytes).map(|()| unsafe { from_utf8_unchecked_mut(bytes) })
    }

    "<str>::from_utf8" => fn str_from_utf8(bytes: &[u8]) -> Result<&str, Utf8Error> {
        from_utf8(bytes)
    }

    "<str>::from_utf8_mut" => fn str_from_utf8_mut(bytes: &mut [u8]) -> Result<&mut str, Utf8Error> {
        from_utf8_mut(bytes)
    }

    "<str>::split_at_mut_unchecked" => unsafe fn split_text(text: &mut str, middle: usize) -> (&mut str, &mut str) {
        // SAFETY: the caller passes the index of a boundary between characters.
        unsafe {
            let (first, second) = text.as_bytes_mut().split_at_mut_unchecked(middle);
            (from_utf8_unchecked_mut(first), from_utf8_unchecked_mut(second))
        }
    }

    "<core::ffi::c_str::CStr>::to_str" => fn c_string_to_str(string: &CStr) -> Result<&str, Utf8Error> {
        from_utf8(string.to_bytes())
    }

    "<core::ffi::c_str::CStr>::from_bytes_until_nul" =>
    fn c_string_until_nul(bytes: &[u8]) -> Result<&CStr, FromBytesUntilNulError> {
        let Some(nul) = find_byte(0, bytes) else { return const { CStr::from_bytes_until_nul(b"") } };
        // SAFETY: the first zero is the last byte.
        Ok(unsafe { CStr::from_bytes_with_nul_unchecked(&bytes[..=nul]) })
    }

    "<core::ffi::c_str::CStr>::from_bytes_with_nul" =>
    fn c_string_with_nul(bytes: &[u8]) -> Result<&CStr, FromBytesWithNulError> {
        match find_byte(0, bytes) {
            None => Err(FromBytesWithNulError::NotNulTerminated),
            Some(position) if position + 1 < bytes.len() => Err(FromBytesWithNulError::InteriorNul { position }),
            // SAFETY: the first zero is the last byte.
            Some(_) => Ok(unsafe { CStr::from_bytes_with_nul_unchecked(bytes) }),
        }
    }
}

#[inline(always)]
fn is_continuation(byte: u8) -> bool {
    byte & 0xC0 == 0x80
}

const fn utf8_error(valid_up_to: usize, error_len: Option<u8>) -> Utf8Error {
    #[allow(dead_code)]
    struct Twin {
        valid_up_to: usize,
        error_len: Option<u8>,
    }
    // SAFETY: the assertion below shows that the layouts agree.
    unsafe { transmute(Twin { valid_up_to, error_len }) }
}

const _: () = {
    let error = utf8_error(5, Some(2));
    assert!(
        error.valid_up_to() == 5
            && matches!(error.error_len(), Some(2))
            && utf8_error(5, None).error_len().is_none()
    );
};

#[inline(always)]
fn validate(bytes: &[u8]) -> Result<(), Utf8Error> {
    let mut start = 0;
    while let Some(&first) = bytes.get(start) {
        // The second byte's range rules out overlong forms, surrogates and what is beyond U+10FFFF.
        let (length, mut least, mut greatest) = match first {
            0x00..=0x7F => (1, 0, 0),
            0xC2..=0xDF => (2, 0x80, 0xBF),
            0xE0..=0xEF => {
                (3, if first == 0xE0 { 0xA0 } else { 0x80 }, if first == 0xED { 0x9F } else { 0xBF })
            }
            0xF0..=0xF4 => {
                (4, if first == 0xF0 { 0x90 } else { 0x80 }, if first == 0xF4 { 0x8F } else { 0xBF })
            }
            _ => return Err(utf8_error(start, Some(1))),
        };
        for seen in 1..length {
            match bytes.get(start + usize::from(seen)) {
                Some(&byte) if least <= byte && byte <= greatest => (least, greatest) = (0x80, 0xBF),
                found => return Err(utf8_error(start, found.map(|_| seen))),
            }
        }
        start += usize::from(length);
    }
    Ok(())
}

#[test]
fn agrees_with_the_host() {
    let mut rng = fastrand::Rng::with_seed(5);
    let edges = [
        0, b'a', 0x7F, 0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF, 0xC1, 0xC2, 0xDF, 0xE0, 0xE1, 0xED, 0xF0, 0xF4,
        0xF5,
    ];
    for _ in 0..300_000 {
        let bytes: Vec<u8> = (0..rng.usize(..6)).map(|_| edges[rng.usize(..edges.len())]).collect();
        assert_eq!(from_utf8(&bytes), str::from_utf8(&bytes), "{bytes:x?}");
        assert_eq!(
            from_utf8(&bytes).map(count_chars),
            str::from_utf8(&bytes).map(|text| text.chars().count())
        );
        assert_eq!(c_string_with_nul(&bytes), CStr::from_bytes_with_nul(&bytes));
        assert_eq!(c_string_until_nul(&bytes), CStr::from_bytes_until_nul(&bytes));
    }
}
