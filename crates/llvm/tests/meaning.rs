//! What is read computes what LLVM says it computes.

use warpsmith_ir::{Interpreter, Module};
use warpsmith_llvm::{Options, Source, read};

fn module(texts: &[&str]) -> Module {
    let sources: Vec<_> = texts.iter().map(|text| Source::new("test.ll", text.as_bytes())).collect();
    let program = read(&sources, &Options::default()).unwrap_or_else(|error| panic!("{error}"));
    assert!(program.unsupported.is_empty(), "{:?}", program.unsupported);
    warpsmith_ir::verify(&program.module).unwrap();
    program.module
}

fn call(module: &Module, name: &str, args: &[u128]) -> Vec<u128> {
    let func = module.find_function(name).unwrap_or_else(|| panic!("no function {name}"));
    Interpreter::new(module, 10_000).unwrap().call(func, args).unwrap()
}

fn number(text: &str) -> u128 {
    match text.split_at_checked(2) {
        Some(("0x", digits)) => u128::from_str_radix(digits, 16),
        Some(("0b", digits)) => u128::from_str_radix(digits, 2),
        _ => text.parse(),
    }
    .unwrap()
}

/// Each line `; run: function arguments… = results…` of the files holds, however the text was saved.
#[test]
fn files_give_their_stated_results() {
    let mut runs = 0;
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files")).unwrap() {
        let text = std::fs::read_to_string(entry.unwrap().path()).unwrap();
        let windows = format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n").replace("  ", "\t"));
        for module in [module(&[&text]), module(&[&windows])] {
            for (invocation, results) in
                text.lines().filter_map(|line| line.strip_prefix("; run: ")?.split_once(" = "))
            {
                let mut words = invocation.split(' ');
                let (name, args) = (words.next().unwrap(), words.map(number).collect::<Vec<_>>());
                assert_eq!(
                    call(&module, name, &args),
                    results.split(' ').map(number).collect::<Vec<_>>(),
                    "{invocation}"
                );
                runs += 1;
            }
        }
    }
    assert!(runs > 40);
}

/// A module whose `@f` calls one intrinsic with its own parameters, and then `constants`.
fn intrinsic(result: &str, name: &str, params: &[&str], constants: &str) -> Module {
    let params: Vec<_> = params.iter().enumerate().map(|(index, ty)| format!("{ty} %p{index}")).collect();
    let params = params.join(", ");
    module(&[&format!(
        "declare {result} @llvm.{name}()
         define {result} @f({params}) {{
           %r = call {result} @llvm.{name}({params}{constants})
           ret {result} %r
         }}"
    )])
}

#[test]
fn expanded_integer_intrinsics_equal_rusts() {
    type Reference = fn(u8, u8) -> u8;
    let cases: [(&str, Reference); 6] = [
        ("uadd.sat", u8::saturating_add),
        ("usub.sat", u8::saturating_sub),
        ("sadd.sat", |a, b| (a as i8).saturating_add(b as i8) as u8),
        ("ssub.sat", |a, b| (a as i8).saturating_sub(b as i8) as u8),
        ("ucmp.i8", |a, b| a.cmp(&b) as u8),
        ("scmp.i8", |a, b| (a as i8).cmp(&(b as i8)) as u8),
    ];
    let edges = [0, 1, 2, 100, 126, 127, 128, 129, 200, 254, 255];
    for (name, expected) in cases {
        let module = intrinsic("i8", &format!("{name}.i8"), &["i8", "i8"], "");
        for (a, b) in edges.into_iter().flat_map(|a| edges.map(|b| (a, b))) {
            assert_eq!(call(&module, "f", &[a.into(), b.into()]), [expected(a, b).into()], "{name} {a} {b}");
        }
    }
    // The amount is taken modulo 48 before it is narrowed.
    let rotate = intrinsic("i48", "fshl.i48", &["i48"; 3], "");
    assert_eq!(call(&rotate, "f", &[1, 1, 1 << 40]), [1 << ((1_u64 << 40) % 48)]);
}

#[test]
fn expanded_float_intrinsics_equal_rusts() {
    let (single, double) =
        (intrinsic("float", "round.f32", &["float"], ""), intrinsic("double", "round.f64", &["double"], ""));
    for tie in
        [0.0, 0.5, 1.5, 2.5, 8_388_607.5, 8_388_609.0, 4_503_599_627_370_495.5, 4_503_599_627_370_497.0_f64]
    {
        for x in [tie, -tie, tie.next_down(), tie.next_up()] {
            assert_eq!(call(&double, "f", &[x.to_bits().into()]), [x.round().to_bits().into()], "{x}");
        }
        for x in [tie as f32, -tie as f32, (tie as f32).next_down(), (tie as f32).next_up()] {
            assert_eq!(call(&single, "f", &[x.to_bits().into()]), [x.round().to_bits().into()], "{x}");
        }
    }
    // One member of each class, in the order of the mask's bits.
    let members = [
        0xFFBF_FFFF,
        0x7FC0_0000,
        0xFF80_0000,
        0xFF7F_FFFF,
        0x807F_FFFF,
        1 << 31,
        0,
        1,
        0x80_0000,
        0x7F80_0000,
    ];
    for mask in 0..1024 {
        let module = intrinsic("i1", "is.fpclass.f32", &["float"], &format!(", i32 {mask}"));
        for (bit, member) in members.into_iter().enumerate() {
            assert_eq!(call(&module, "f", &[member]), [mask >> bit & 1], "{mask:#b} {member:#x}");
        }
    }
}

#[test]
fn modules_share_external_symbols_and_keep_their_internal_ones() {
    let first = "
        @base = external global i32
        declare i32 @theirs()
        define internal i32 @own() { ret i32 1 }
        define weak i32 @replaced() { ret i32 0 }
        define i32 @sum() {
          %a = call i32 @own()
          %b = call i32 @theirs()
          %c = call i32 @replaced()
          %d = load i32, ptr @base
          %ab = add i32 %a, %b
          %cd = add i32 %c, %d
          %r = add i32 %ab, %cd
          ret i32 %r
        }";
    let second = "
        @base = global i32 4000
        define internal i32 @own() { ret i32 20 }
        define i32 @replaced() { ret i32 300 }
        define i32 @theirs() {
          %r = call i32 @own()
          ret i32 %r
        }";
    assert_eq!(call(&module(&[first, second]), "sum", &[]), [4321]);
    let twice = read(&[Source::new("second.ll", second.as_bytes()); 2], &Options::default());
    assert_eq!(twice.unwrap_err().message, "two modules define `base`");
}

#[test]
fn kernels_are_known_by_convention_or_by_annotation() {
    let module = module(&[r#"
        define weak_odr ptx_kernel void @a(ptr noalias readonly align 16 %p, { i8, i64 } %pair) #0 { ret void }
        define void @b(ptr byval([3 x i16]) %array) { ret void }
        attributes #0 = { nounwind "nvvm.maxntid"="32,4" }
        !nvvm.annotations = !{!0, !1}
        !0 = !{ptr @b, !"kernel", i32 1}
        !1 = !{ptr @b, !"maxntidx", i32 64}"#]);
    let [a, b] = ["a", "b"].map(|name| &module.functions[module.find_function(name).unwrap()].header);
    assert_eq!([a, b].map(|header| header.kernel.unwrap().max_threads), [Some(128), Some(64)]);
    assert!(a.params[0].no_alias && a.params[0].read_only && a.params[0].align.bytes() == 16);
    let by_value = [a.params[1], b.params[0]].map(|param| (param.by_value_bytes, param.align.bytes()));
    assert_eq!(by_value, [(Some(16), 8), (Some(6), 2)]);
}

#[test]
fn long_chains_of_blocks_and_calls_need_no_deep_recursion() {
    let blocks: String = (0..100_000).map(|n| format!("br label %b{n}\nb{n}:\n")).collect();
    let calls: String = (0..20_000)
        .map(|n| format!("define internal void @f{n}() {{\ncall void @f{}()\nret void\n}}\n", n + 1))
        .collect();
    let module = module(&[&format!(
        "define void @f() {{\n{blocks}call void @f0()\nret void\n}}\n{calls}declare void @f20000()"
    )]);
    assert_eq!(
        (module.functions.len(), module.functions.values().next().unwrap().block_count()),
        (20_002, 100_001)
    );
}
