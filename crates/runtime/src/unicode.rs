//! The tables behind the methods of `char`. A set is the sorted list of the code points where membership changes.

use core::array::IntoIter;

include!(concat!(env!("OUT_DIR"), "/unicode.rs"));

macro_rules! sets {
    ($($path:literal => $name:ident in $table:ident;)*) => {
        export! {$(
            concat!("core::unicode::", $path) => fn $name(c: char) -> bool {
                $table.partition_point(|&boundary| boundary <= c.into()) % 2 == 1
            }
        )*}
    };
}

sets! {
    "unicode_data::alphabetic::lookup_slow" => is_alphabetic in ALPHABETIC;
    "unicode_data::n::lookup_slow" => is_numeric in NUMERIC;
    // Older releases have no fast path in front of these two.
    "unicode_data::alphabetic::lookup" => is_any_alphabetic in ALPHABETIC;
    "unicode_data::n::lookup" => is_any_numeric in NUMERIC;
    "unicode_data::lowercase::lookup" => is_lowercase in LOWERCASE;
    "unicode_data::uppercase::lookup" => is_uppercase in UPPERCASE;
    // Only escaping asks this, and it treats the unprintable characters in the same way.
    "unicode_data::grapheme_extend::lookup_slow" => extends_grapheme in ESCAPED;
    "printable::is_printable" => is_printable in PRINTABLE;
}

export! {
    "core::unicode::unicode_data::cc::lookup" => fn is_control(c: char) -> bool {
        matches!(c, '\0'..='\x1f' | '\x7f'..='\u{9f}')
    }

    "core::unicode::unicode_data::conversions::to_lower" => fn to_lower(c: char) -> [char; 3] {
        if c.is_ascii() { [c.to_ascii_lowercase(), '\0', '\0'] } else { convert(c, &TO_LOWER) }
    }

    "core::unicode::unicode_data::conversions::to_upper" => fn to_upper(c: char) -> [char; 3] {
        if c.is_ascii() { [c.to_ascii_uppercase(), '\0', '\0'] } else { convert(c, &TO_UPPER) }
    }

    // By the low byte of a code point: bit 0 says whether it is white space in page 0x00, bit 1 in page 0x20.
    "core::unicode::unicode_data::white_space::WHITESPACE_MAP" => static WHITESPACE_MAP: [u8; 256] = {
        let (mut map, mut low) = ([0; 256], 0);
        while low < 256 {
            let Some(punctuation) = char::from_u32(0x2000 + low as u32) else { unreachable!() };
            map[low] = (low as u8 as char).is_whitespace() as u8 | (punctuation.is_whitespace() as u8) << 1;
            low += 1;
        }
        map
    };
}

/// `ToLowercase` and `ToUppercase` only wrap an array's iterator.
macro_rules! case_iterator {
    ($($ty:literal: $next:ident $next_back:ident $count:ident $last:ident;)*) => {
        export! {$(
            concat!("<core::char::", $ty, " as core::iter::traits::iterator::Iterator>::next") =>
            fn $next(chars: &mut IntoIter<char, 3>) -> Option<char> {
                chars.next()
            }

            concat!("<core::char::", $ty, " as core::iter::traits::double_ended::DoubleEndedIterator>::next_back") =>
            fn $next_back(chars: &mut IntoIter<char, 3>) -> Option<char> {
                chars.next_back()
            }

            concat!("<core::char::", $ty, " as core::iter::traits::iterator::Iterator>::count") =>
            fn $count(chars: IntoIter<char, 3>) -> usize {
                chars.len()
            }

            concat!("<core::char::", $ty, " as core::iter::traits::iterator::Iterator>::last") =>
            fn $last(mut chars: IntoIter<char, 3>) -> Option<char> {
                chars.next_back()
            }
        )*}
    };
}

case_iterator! {
    "ToLowercase": next_lower next_lower_back count_lower last_lower;
    "ToUppercase": next_upper next_upper_back count_upper last_upper;
}

const _: () = assert!(size_of::<core::char::ToLowercase>() == size_of::<IntoIter<char, 3>>());

fn convert(c: char, table: &[(char, [char; 3])]) -> [char; 3] {
    match table.get(table.partition_point(|row| row.0 < c)) {
        Some(&(found, mapped)) if found == c => mapped,
        _ => [c, '\0', '\0'],
    }
}

#[test]
fn every_character_is_classed_and_converted_as_on_the_host() {
    for c in '\0'..=char::MAX {
        let ours = [is_alphabetic(c), is_numeric(c), is_lowercase(c), is_uppercase(c)];
        assert_eq!(ours, [c.is_alphabetic(), c.is_numeric(), c.is_lowercase(), c.is_uppercase()], "{c:?}");
        assert_eq!(is_control(c), c.is_control());
        assert!(c == '\0' || to_lower(c).into_iter().filter(|&c| c != '\0').eq(c.to_lowercase()), "{c:?}");
        assert!(c == '\0' || to_upper(c).into_iter().filter(|&c| c != '\0').eq(c.to_uppercase()), "{c:?}");
    }
}
