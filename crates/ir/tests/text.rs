//! The text form round-trips, and text that is malformed or breaks a rule is refused with its position.

use warpsmith_ir::Module;

/// One of everything in version 1. Users have stored such text, so this file never changes.
const VERSION_1: &str = include_str!("data/version1.wir");

#[test]
fn printing_what_was_parsed_changes_nothing() {
    assert_eq!(VERSION_1.parse::<Module>().unwrap().to_string(), VERSION_1);
}

#[test]
fn compacting_changes_nothing_that_is_printed_but_for_unused_symbols() {
    let mut module: Module = VERSION_1.parse().unwrap();
    module.compact();
    let is_used = |line: &&str| !line.contains("global @table") && !line.contains("global @dynamic");
    assert!(module.to_string().lines().eq(VERSION_1.lines().filter(is_used)), "{module}");
}

#[test]
fn windows_line_ends_and_a_byte_order_mark_change_nothing() {
    let text = format!("\u{feff}{}", VERSION_1.trim_end().replace('\n', "\r\n").replace("    ", "\t"));
    assert_eq!(text.parse::<Module>().unwrap().to_string(), VERSION_1);
}

#[test]
fn damaged_text_is_refused_or_round_trips() {
    let mut rng = fastrand::Rng::with_seed(1);
    let pieces: Vec<&str> = VERSION_1.split_inclusive([' ', '\n', '(', ',']).collect();
    let mut accepted = 0;
    for _ in 0..20_000 {
        let mut damaged = pieces.clone();
        let at = rng.usize(..pieces.len());
        match rng.u8(..3) {
            0 => damaged[at] = "",
            1 => damaged[at] = pieces[rng.usize(..pieces.len())],
            _ => damaged.truncate(at),
        }
        if let Ok(module) = damaged.concat().parse::<Module>() {
            let printed = module.to_string();
            assert_eq!(printed.parse::<Module>().unwrap().to_string(), printed);
            accepted += 1;
        }
    }
    assert!((100..10_000).contains(&accepted), "{accepted}");
}

#[test]
fn each_broken_rule_has_its_message() {
    let cases = [
        ("%b: i32 = add %a, i64 1", "4:1: this `add` cannot take (i32, i64) and give (i32)"),
        ("%b: i64 = shl i64 1, i64 1", "4:1: this `shl` cannot take (i64, i64) and give (i64)"),
        ("%b: i32 = zext %a", "4:1: this `zext` cannot take (i32) and give (i32)"),
        ("%b: i32 = add %b, %a", "4:1: an operand is not defined on every path to here"),
        ("%b: i32 = add %c, %a", "4:16: `c` is not defined"),
        ("%a: i32 = clz %a", "4:1: `a` is defined twice"),
        ("%b: i8 = clz i8 256", "4:17: expected a literal that fits its type, found `256`"),
        ("%b: i129 = clz %a", "4:5: expected a type, found `i129`"),
        ("frobnicate %a", "4:1: expected an instruction, found `frobnicate`"),
        ("call @f", "4:1: this `call` cannot take () and give ()"),
        ("jump start\nnext:", "4:1: an edge leads to the entry block, or to none"),
        ("jump next(%a)\nnext:", "4:1: an edge passes (i32) to a block that takes ()"),
        ("branch %a, next, next\nnext:", "4:1: a branch's condition must be an i1"),
        (
            "switch %a, next, 1: next, 1: next\nnext:",
            "4:1: a switch's cases must differ and fit its selector",
        ),
        ("return %a\nnext:", "4:1: this returns (i32), not ()"),
        ("next:", "4:1: the block before this one has no terminator"),
        (
            "branch true, left, join\nleft:\n%b: i32 = clz %a\njump join\njoin:\n%c: i32 = clz %b",
            "9:1: an operand is not defined on every path to here",
        ),
    ];
    for (body, message) in cases {
        let text = format!("wir 1\nfunc @f(%a: i32) {{\nstart:\n{body}\nreturn\n}}");
        assert_eq!(text.parse::<Module>().unwrap_err().to_string(), message);
    }
    let newer = "wir 2".parse::<Module>().unwrap_err();
    assert_eq!(newer.to_string(), "1:5: this is version 2 of the format, and this warpsmith reads up to 1");
}
