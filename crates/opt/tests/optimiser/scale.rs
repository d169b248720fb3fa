//! Nothing recurses as deep as its input: long functions and long call chains are optimised on a small stack.

use std::fmt::Write;

use warpsmith_ir::Module;
use warpsmith_opt::{Level, Options, Statistics, optimise};

use crate::run::outcomes;

fn check_on_small_stack(text: String) {
    let work = move || {
        let original: Module = text.parse().unwrap();
        let mut module = original.clone();
        optimise(&mut module, Level::O2, &Options::default());
        assert_eq!(Statistics::of(&module).slots, 0);
        assert!(outcomes(&original, 1)[0].is_ok());
        assert_eq!(outcomes(&module, 1), outcomes(&original, 1));
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap();
}

#[test]
fn many_blocks() {
    let mut text =
        "wir 1\nexport func @f(%x: i32) -> i32 {\n$s = slot 4\nstart:\nstore $s, %x\njump t0\n".to_owned();
    for i in 0..10_000 {
        let next = i + 1;
        write!(
            text,
            "t{i}:\n%v{i}: i32 = load $s\n%c{i}: i1 = icmp ugt %v{i}, i32 {i}\nbranch %c{i}, a{i}, t{next}\n"
        )
        .unwrap();
        write!(text, "a{i}:\n%w{i}: i32 = udiv i32 -{next}, %v{i}\nstore $s, %w{i}\njump t{next}\n").unwrap();
    }
    check_on_small_stack(text + "t10000:\n%r: i32 = load $s\nreturn %r\n}");
}

#[test]
fn deep_calls() {
    let mut text = "wir 1\nexport func @f(%x: i32) -> i32 {\n$s = slot 4\nb:\nstore $s, %x\ncall @f0 $s\n%r: i32 = load $s\nreturn %r\n}\n".to_owned();
    for i in 0..5000 {
        write!(
            text,
            "func @f{i}(%p: ptr) {{\nb:\n%v: i32 = load %p\n%w: i32 = mul %v, %v\n%y: i32 = add %w, i32 {i}\n"
        )
        .unwrap();
        write!(text, "store %p, %y\ncall @f{} %p\nreturn\n}}\n", i + 1).unwrap();
    }
    check_on_small_stack(text + "func @f5000(%p: ptr) {\nb:\nreturn\n}");
}
