//! Guesses how far an expression reaches in a line of source. Debug information has only one column of it.

use std::ops::Range;

/// What leaves an expression unfinished at the blank that follows it.
const CONTINUING_WORDS: [&str; 7] = ["&mut", "&raw", "&raw const", "&raw mut", "unsafe", "move", " as"];

pub(crate) fn is_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// The path, with its calls, fields, indices and casts, that starts at byte `at`. clang points at the operator of an
/// assignment, and then this is its left side.
pub(crate) fn extent(line: &str, at: usize) -> Range<usize> {
    let operator = line[at..].trim_start_matches(['+', '-', '*', '/', '%', '&', '|', '^', '<', '>']);
    let left = line[..at].trim_end();
    let is_assignment = operator.starts_with('=') || ["++", "--"].iter().any(|op| line[at..].starts_with(op));
    match start_of_last_path(left) {
        start if is_assignment && start < left.len() => start..left.len(),
        _ => at..at + length(&line[at..]),
    }
}

/// The same with the receiver, if `at` is the name of a method or of a field.
pub(crate) fn with_receiver(line: &str, at: usize) -> Range<usize> {
    let range = extent(line, at);
    let before = &line[..range.start];
    if before.ends_with('.') && !before.ends_with("..") {
        start_of_last_path(before)..range.end
    } else {
        range
    }
}

fn length(text: &str) -> usize {
    let (mut depth, mut is_quoted, mut is_escaped) = (0, false, false);
    for (at, letter) in text.char_indices() {
        let (before, after) = text.split_at(at);
        match letter {
            _ if std::mem::take(&mut is_escaped) => {}
            '\\' => is_escaped = true,
            '"' if is_quoted || !before.ends_with('\'') => is_quoted = !is_quoted,
            _ if is_quoted => {}
            '(' | '[' | '{' => depth += 1,
            ']' if depth == 1 && text.starts_with('[') => return at + 1,
            ')' | ']' | '}' if depth > 0 => depth -= 1,
            _ if depth > 0 || at == 0 => {}
            ' ' if CONTINUING_WORDS.iter().any(|word| before.ends_with(word))
                || before.ends_with("*const")
                || before.ends_with("*mut")
                || after.starts_with(" as ")
                || after.starts_with(" {") && names_type(before) => {}
            ')' | ']' | '}' | ' ' | '\t' | ',' | ';' => return at,
            _ => {}
        }
    }
    text.len()
}

/// Does the text end in a name such as `Walker`, which a struct literal starts with?
fn names_type(text: &str) -> bool {
    let name = text.rsplit(|letter| !is_word(letter)).next().unwrap_or_default();
    name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase)
}

fn start_of_last_path(text: &str) -> usize {
    let mut depth = 0;
    for (at, letter) in text.char_indices().rev() {
        match letter {
            ')' | ']' => depth += 1,
            '(' | '[' if depth > 0 => depth -= 1,
            _ if depth > 0 || is_word(letter) || matches!(letter, '.' | ':') => {}
            '>' if text[..at].ends_with('-') => {}
            '-' if text[at..].starts_with("->") => {}
            _ => return at + letter.len_utf8(),
        }
    }
    0
}

/// The name that a C++ declaration such as `unsigned counts[8] = {};` introduces.
pub(crate) fn declared_name(statement: &str) -> Option<&str> {
    let head = statement.split(['=', '[', ';', '(', '{', ',']).next()?.trim_end();
    let (ty, name) = head.split_at(head.trim_end_matches(is_word).len());
    let is_type = ty.starts_with(is_word)
        && ty.ends_with([' ', '*', '&'])
        && ty.chars().all(|letter| is_word(letter) || " *&<>:".contains(letter))
        && !["return ", "else ", "new "].iter().any(|word| ty.starts_with(word));
    (is_type && name.starts_with(|letter: char| !letter.is_numeric())).then_some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_expression_ends_where_a_reader_would_say() {
        for (marked, expected) in [
            ("x = @größe.a[i % 8] + 1;", "größe.a[i % 8]"),
            ("f(@&raw const seed as *const u8 as usize >> 4)", "&raw const seed as *const u8 as usize"),
            ("let y = @[a, b, c][i];", "[a, b, c]"),
            ("go(@Walker { depth: 0 }, 1)", "Walker { depth: 0 }"),
            ("for x in @TABLE {", "TABLE"),
            ("  w->visits[t + 1] @+= 1;", "w->visits[t + 1]"),
            ("  n = 1 + v[..n].@sort();", "v[..n].sort()"),
            ("for i in 0..@n {", "n"),
            (r#"@f(") \" ]", '"') + 1"#, r#"f(") \" ]", '"')"#),
        ] {
            let line = marked.replace('@', "");
            assert_eq!(&line[with_receiver(&line, marked.find('@').unwrap())], expected);
        }
    }

    #[test]
    fn only_a_declaration_has_a_name() {
        let names = ["const Pair<int> *p = q;", "float a[4];", "return x;", "a.b = c;", "mix(a, b);"];
        assert_eq!(names.map(declared_name), [Some("p"), Some("a"), None, None, None]);
    }
}
