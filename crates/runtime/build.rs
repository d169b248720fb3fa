//! Derives the Unicode tables from the standard library that builds this crate, so that the two always agree.

use std::fmt::Write;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is_escaped = |c: char| c.escape_debug().len() > 2;
    // After the start of a string, only what is not printable is escaped.
    let is_printable =
        |c: char| !is_escaped(c) || String::from_iter(['a', c]).escape_debug().nth(2).is_none();
    let sets: [(&str, &dyn Fn(char) -> bool); 6] = [
        ("ALPHABETIC", &char::is_alphabetic),
        ("NUMERIC", &char::is_numeric),
        ("LOWERCASE", &char::is_lowercase),
        ("UPPERCASE", &char::is_uppercase),
        ("ESCAPED", &is_escaped),
        ("PRINTABLE", &is_printable),
    ];
    let mut text = String::new();
    for (name, contains) in sets {
        let mut is_inside = false;
        let changes = |&c: &char| {
            let now = contains(c);
            std::mem::replace(&mut is_inside, now) != now
        };
        let boundaries: Vec<u32> = ('\0'..=char::MAX).filter(changes).map(u32::from).collect();
        writeln!(text, "static {name}: [u32; {}] = {boundaries:?};", boundaries.len())
            .expect("a string takes any text");
    }
    write_mapping(&mut text, "TO_LOWER", char::to_lowercase);
    write_mapping(&mut text, "TO_UPPER", char::to_uppercase);
    let folder = std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    std::fs::write(std::path::Path::new(&folder).join("unicode.rs"), text).expect("OUT_DIR is writable");
}

/// A row for each character that changes: itself, then up to three others.
fn write_mapping<Mapped: Iterator<Item = char>>(text: &mut String, name: &str, map: fn(char) -> Mapped) {
    let row = |c| {
        let mut mapped = map(c);
        (c, [(); 3].map(|()| mapped.next().unwrap_or('\0')))
    };
    let rows: Vec<_> = ('\0'..=char::MAX).map(row).filter(|&(c, mapped)| mapped != [c, '\0', '\0']).collect();
    let rows: Vec<_> = rows
        .iter()
        .map(|(c, m)| [*c, m[0], m[1], m[2]].map(|c| format!("'{}'", c.escape_unicode())))
        .collect();
    let rows: Vec<_> =
        rows.iter().map(|[c, mapped @ ..]| format!("({c}, [{}])", mapped.join(", "))).collect();
    writeln!(text, "static {name}: [(char, [char; 3]); {}] = [{}];", rows.len(), rows.join(", "))
        .expect("a string takes any text");
}
