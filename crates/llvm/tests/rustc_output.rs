//! Real output of rustc 1.95 for `rustc/walk.rs`, made with
//! `rustc --edition 2024 --crate-type lib -Copt-level=3 -Cno-prepopulate-passes -Cpanic=abort -Cdebuginfo=N --emit=llvm-ir`.

use warpsmith_ir::{Module, Origin, Terminator};
use warpsmith_llvm::{Options, Source, read};

const PLAIN: &[u8] = include_bytes!("rustc/walk_debuginfo_0.ll");
const WITH_DEBUG_INFO: &[u8] = include_bytes!("rustc/walk_debuginfo_2.ll");

fn module(text: &[u8]) -> Module {
    read(&[Source::new("walk.ll", text)], &Options::default()).unwrap().module
}

#[test]
fn panics_keep_their_line_and_message_and_pull_in_nothing() {
    for module in [PLAIN, WITH_DEBUG_INFO].map(module) {
        let mut panics = Vec::new();
        for func in module.functions.values() {
            assert!(func.has_body(), "{} is imported", func.header.name);
            for block in func.blocks() {
                if let Terminator::Panic(message) = *func.terminator(block) {
                    let position = module.source.user_position(func.terminator_loc(block)).unwrap();
                    assert!(module.source.files[position.file].path.ends_with("walk.rs"));
                    panics.push((position.line, module.source.name(message.unwrap())));
                }
            }
        }
        panics.sort_unstable();
        assert_eq!(
            panics,
            [(6, "index out of bounds"), (8, "{} of {}"), (9, "it fits"), (13, "index out of bounds")]
        );
        assert!(module.globals.values().all(|global| !global.bytes.starts_with(b"walk.rs")));
    }
}

#[test]
fn slots_know_their_variable_down_to_the_field() {
    let mut module = module(WITH_DEBUG_INFO);
    let walk = module.find_function("walk").unwrap();
    module.functions[walk].compact();
    let (func, source) = (&module.functions[walk], &module.source);
    let name = |slot| &source.variables[func.slot(slot).variable.unwrap()].name;
    assert!(func.slots().all(|slot| !name(slot).contains("spill") && name(slot) != "args"));

    let walker = func.slot(func.slots().find(|&slot| name(slot) == "walker").unwrap());
    let position = source.frames(walker.loc).next().unwrap();
    let file = &source.files[position.file];
    assert_eq!((file.path.as_str(), file.origin, position.line), ("/project/walk.rs", Origin::User, 5));
    let (path, ty) = source.field_path(walker.variable.unwrap(), 0, 16);
    assert_eq!((path.as_str(), source.types[ty.unwrap()].name.as_str()), ("walker.visits", "[u32; 4]"));
    assert_eq!(source.field_path(walker.variable.unwrap(), 18, 2).0, "walker.depth.1");
    assert!(
        source.files.values().any(|file| file.origin == Origin::Library && file.path.ends_with("option.rs"))
    );
}
