//! Real output of rustc 1.95 for `rustc/walk.rs`, made with
//! `rustc --edition 2024 --crate-type lib -Copt-level=3 -Cno-prepopulate-passes -Cpanic=abort -Cdebuginfo=N --emit=llvm-ir`.
//! The files that are named after another release, or another host, have no debug information.

use warpsmith_ir::{Fault, Interpreter, Module, Origin, Terminator};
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
fn other_releases_and_hosts_mean_the_same() {
    let others: [(&[u8], u32); 4] = [
        (include_bytes!("rustc/walk_1.88.ll"), 88),
        (include_bytes!("rustc/walk_1.94_aarch64_linux.ll"), 94),
        (include_bytes!("rustc/walk_1.96_x86_64_windows.ll"), 96),
        (PLAIN, 95),
    ];
    for (text, release) in others {
        let program = read(&[Source::new("walk.ll", text)], &Options::default()).unwrap();
        assert_eq!((program.rustc_release, program.unsupported.len()), (Some(release), 0));
        let walk = |first: u32, step: u128| {
            let mut interpreter = Interpreter::new(&program.module, 10_000)?;
            let input = interpreter.allocate(&first.to_le_bytes())?;
            interpreter.call(program.module.find_function("walk").unwrap(), &[input.into(), 1, step])
        };
        assert_eq!([walk(1, 7), walk(2, 7)], [Ok(vec![7]), Ok(vec![0])]);
        assert_eq!(walk(4, 7), Err(Fault::Panic(Some("index out of bounds".into()))));
        assert!(matches!(walk(1, 1), Err(Fault::Panic(_))));
    }
}

#[test]
fn an_older_plain_message_is_found_in_its_table() {
    let text = include_bytes!("rustc/plain_message_1.88.ll");
    assert!(module(text).to_string().contains("panic \"no zeros\""));
}

#[test]
fn an_unknown_instruction_names_the_release_that_wrote_it() {
    let text = str::from_utf8(PLAIN)
        .unwrap()
        .replace("= icmp", "= icompare")
        .replace("version 1.95.0", "version 1.120.0");
    let error = read(&[Source::new("walk.ll", text.as_bytes())], &Options::default()).unwrap_err();
    assert!(error.message.contains("found `icompare`; rustc 1.120.0 wrote this"), "{error}");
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
