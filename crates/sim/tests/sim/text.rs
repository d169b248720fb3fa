//! Bad text gets an error with its place, and never a panic.

use warpsmith_sim::{Error, Module};

use crate::test;

#[test]
fn each_mistake_is_named_on_its_line() {
    let cases = [
        ("frob.b32 %r0;", "does not support the instruction `frob.b32`"),
        ("add.rn.u32 %r0, 1, 2;", "does not support `.rn` here"),
        ("add.u32 %r0, 1;", "expected 3 operands, found 2"),
        ("add.u32 %r0, %d1, 1;", "`%d1` holds 64 bits, where 32 bits must go"),
        ("add.u32 %r16, 1, 1;", "`%r16` is not a declared register"),
        ("mov.u32 %r0, %pm0;", "`%pm0` is neither declared nor a special register"),
        ("add.f32 %r0, 1, 2.0;", "does not fit its operand's type"),
        ("div.f32 %r0, 1.0, 2.0;", "needs `.rn`"),
        ("bra nowhere;", "there is no label `nowhere`"),
        ("call absent;", "`absent` is no `.func` with a body"),
        ("ld.param.u64 %d0, [out+8];", "outside `out` (8 bytes)"),
        ("st.param.u32 [out], 1;", "read-only"),
        (".local .b8 big[999999];", "limit of 524288 local bytes"),
        (".shared .b8 big[50000]; st.shared.u8 [big], 0;", "limit of 49152 bytes"),
        (".global .b8 big[65536][65536];", "limit of 4 GiB"),
        ("mov.u64 %d0, 99999999999999999999;", "not a number of at most 64 bits"),
        ("add.u32 %r0 1, 2;", "expected `,` or `;`, found `1`"),
        ("mov.u32 %r0, é;", "unexpected character 'é'"),
        (&"{".repeat(1000), "nest past the limit"),
    ];
    for (body, words) in cases {
        let it = test(1, ".extern .func absent();", body);
        let line = 1 + it.ptx.lines().position(|line| line.trim() == body).unwrap() as u32;
        match it.try_run() {
            Err(Error::Ptx(error)) => {
                assert!(error.line == line && error.message.contains(words), "{body}: {error}")
            }
            other => panic!("{body}: {other:?}"),
        }
    }
}

#[test]
fn one_kernel_runs_though_another_cannot() {
    let it = test(1, ".entry other() { wgmma.fence.sync.aligned; }", "mov.u32 %r0, 5;");
    assert_eq!(it.try_run().unwrap().0, [5]);
}

#[test]
fn line_ends_and_a_byte_order_mark_change_nothing() {
    let mut it = test(1, "/* a\ncomment */", "mov.u32 %r0, 010; // octal");
    it.ptx = format!("\u{feff}{}", it.ptx.replace('\n', "\r\n"));
    assert_eq!(it.try_run().unwrap().0, [8]);
    assert!(Module::parse("").unwrap_err().message.contains("`.version`"));
}

/// Deletes, repeats and swaps the words of a program that uses much of the grammar.
#[test]
fn damaged_text_never_panics() {
    let items = ".global .b8 cell [ 9 ] ; .global .u64 table [ 2 ] = { generic ( cell ) + 8 , 0 } ; .shared .align 8 .b8 tile [ 64 ] ;
        .func ( .reg .b32 %y ) f ( .param .align 4 .b8 s [ 8 ] , .reg .b64 %x ) { .reg .b64 %a ; mov.u64 %a , s ;
        ld.local.u32 %y , [ %a + 4 ] ; ld.param.u8 %y , [ s + 1 ] ; ret ; }";
    let body = ".local .align 8 .b8 frame [ 16 ] ; st.local.v2.u32 [ frame + 8 ] , { %t , 1 } ; mov.b64 { %r1 , _ } , %out ;
        mov.pred %p2 , 0 ; setp.lt.and.u32 %p0 | %p1 , %t , 3 , ! %p2 ; @ %p0 bra skip ; { .param .align 4 .b8 s [ 8 ] ;
        st.param.b16 [ s + 2 ] , 7 ; call ( %r2 ) , f , ( s , 4 ) ; } atom.shared.cas.b64 %d1 , [ tile + 8 ] , 0 , 1 ;
        skip : shfl.sync.up.b32 %r3 | %p3 , %t , 1 , 0 , -1 ; barrier.red.popc.u32 %r4 , 0 , %p3 ;
        list : .branchtargets end , end ; and.b32 %r5 , %t , 1 ; brx.idx %r5 , list ; end : cvt.rzi.s8.f32 %d2 , 1.5 ;
        ld.global.u64 %d3 , [ table ] ; lop3.b32 %r0 , %r1 , %r2 , %r3 , 0x96 ; cvta.shared.u64 %d4 , tile ;";
    let mut it = test(40, items, body);
    it.limits.max_steps = 20_000;
    it.run();
    let (text, mut seed, mut failures) = (it.ptx.clone(), 1u64, 0);
    for _ in 0..20_000 {
        let mut words: Vec<_> = text.split_whitespace().collect();
        for _ in 0..1 + seed % 2 {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            let [at, other] = [20, 40].map(|shift| (seed >> shift) as usize % words.len());
            match seed >> 62 {
                0 => words[at] = "",
                1 => {
                    words[at] =
                        ["0", "-1", "4294967295", "9223372036854775807", "0x8000000000000000"][other % 5]
                }
                2 => words[at] = words[other],
                _ => words.swap(at, other),
            }
        }
        it.ptx = words.join(" ");
        it.limits.memory_bytes = 1 << 20;
        failures += u32::from(it.try_run().is_err());
    }
    assert!((10_000..20_000).contains(&failures), "{failures} of the damaged programs failed");
}
