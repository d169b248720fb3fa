//! Calls, parameters and the stack.

use warpsmith_sim::{Arg, Dim3, FaultKind, run};

use crate::test;

const FIBONACCI: &str = "
    .func (.param .b32 result) fib(.param .b32 n) {
        .reg .pred %p; .reg .b32 %n, %a, %b;
        ld.param.b32 %n, [n]; setp.lt.u32 %p, %n, 2; @%p bra done;
        { .param .b32 x; .param .b32 y; sub.u32 %a, %n, 1; st.param.b32 [x], %a; call (y), fib, (x); ld.param.b32 %a, [y]; }
        { .param .b32 x; .param .b32 y; sub.u32 %b, %n, 2; st.param.b32 [x], %b; call (y), fib, (x); ld.param.b32 %b, [y]; }
        add.u32 %n, %a, %b;
        done: st.param.b32 [result], %n; ret;
    }";

#[test]
fn each_lane_recurses_to_its_own_depth() {
    let body =
        "{ .param .b32 x; .param .b32 y; st.param.b32 [x], %t; call (y), fib, (x); ld.param.b32 %r0, [y]; }";
    test(15, FIBONACCI, body).expect(|t| (0..t).fold((0, 1), |(a, b), _| (b, a + b)).0);
}

#[test]
fn an_indirect_call_goes_to_each_lanes_function_and_reconverges() {
    let items = "
        .func (.reg .b64 %y) double(.reg .b64 %x, .reg .b32 %k) { shl.b64 %y, %x, %k; ret; }
        .func (.reg .b64 %y) halve(.reg .b64 %x, .reg .b32 %k) { shr.u64 %y, %x, %k; ret; }
        .global .align 8 .u64 table[2] = {double, halve};";
    let body = |skew| {
        format!(
            "and.b32 %r1, %t, 1; mov.u64 %d1, table; mad.wide.u32 %d1, %r1, 8, %d1; ld.global.u64 %d1, [%d1];
             add.u64 %d1, %d1, {skew}; mov.b64 %d2, {{0, %t}};
             shape: .callprototype (.reg .b64 _) _ (.reg .b64 _, .reg .b32 _);
             call (%d3), %d1, (%d2, 1), shape;
             mov.b64 {{_, %r0}}, %d3; activemask.b32 %r1; and.b32 %r0, %r0, %r1;"
        )
    };
    test(32, items, &body(0)).expect(|t| if t % 2 == 0 { 2 * t } else { t / 2 });
    assert_eq!(test(32, items, &body(1)).fault().kind, FaultKind::InvalidOperand);
}

#[test]
fn a_guarded_call_leaves_the_other_lanes_alone() {
    let items = ".func (.reg .b32 %y) next(.reg .b32 %x) { add.u32 %y, %x, 1; ret; }";
    let body = "setp.lt.u32 %p0, %t, 3; @%p0 call (%r0), next, (%t); add.u32 %r0, %r0, 10;";
    test(8, items, body).expect(|t| if t < 3 { t + 11 } else { 10 });
}

#[test]
fn a_struct_argument_has_bytes_and_an_address() {
    let items = ".func (.param .b32 result) pick(.param .align 4 .b8 bytes[8], .param .b32 index) {
        .reg .b32 %x, %y; .reg .b64 %a;
        ld.param.b32 %x, [index]; mov.u64 %a, bytes; mad.wide.u32 %a, %x, 1, %a; ld.local.u8 %x, [%a];
        ld.param.s8 %y, [bytes+5]; add.u32 %x, %x, %y; st.param.b32 [result], %x; ret; }";
    let body = "{ .param .align 4 .b8 s[8]; .param .b32 i; .param .b32 y;
        st.param.b32 [s], 0x04030201; st.param.v2.b8 [s+4], {5, 255}; st.param.b16 [s+6], 0x0807; st.param.b32 [i], %t;
        call (y), pick, (s, i); ld.param.b32 %r0, [y]; }";
    test(8, items, body).expect(|t| if t == 5 { 254 } else { t });
}

#[test]
fn a_callee_reaches_its_callers_frame_but_nothing_is_above_its_own() {
    let items = ".func poke(.reg .b64 %a) { .local .align 16 .b8 pad[16]; st.local.u32 [pad], 0; st.u32 [%a], 9; ret; }";
    let body = |offset| {
        format!(
            ".local .align 4 .b8 cell[4]; cvta.local.u64 %d1, cell; add.u64 %d1, %d1, {offset}; call poke, (%d1); ld.local.u32 %r0, [cell];"
        )
    };
    assert_eq!(test(4, items, &body(0)).expect(|_| 9).local_bytes, 32);
    assert_eq!(test(4, items, &body(32)).fault().kind, FaultKind::OutOfBounds);
}

#[test]
fn endless_recursion_names_the_limit_that_it_meets() {
    let mut it = test(1, ".func forever() { call forever; ret; }", "call forever;");
    let fault = it.fault();
    assert!(fault.kind == FaultKind::StackOverflow && fault.message.contains("32768 bytes"), "{fault}");
    it.limits.stack_bytes = u32::MAX;
    assert!(it.fault().message.contains("call depth limit of 16384"));
}

#[test]
fn kernel_parameters_are_aligned_and_can_be_indexed() {
    let ptx = ".version 8.3\n.target sm_90\n.address_size 64
        .visible .entry k(.param .u8 small, .param .align 16 .b8 table[16], .param .u64 .ptr .global .align 1 out) {
            .reg .b32 %x, %t; .reg .b64 %a, %small;
            mov.u32 %t, %tid.x; mov.u64 %a, table; mad.wide.u32 %a, %t, 2, %a; ld.param.u16 %x, [%a];
            ld.param.s8 %small, [small]; mad.wide.u32 %small, %x, 1, %small;
            ld.param.u64 %a, [out]; mad.wide.u32 %a, %t, 1, %a; st.global.u8 [%a], %small; ret; }";
    crate::assemble(ptx);
    let (table, mut out): ([u8; 16], _) = (std::array::from_fn(|i| i as u8), [0; 9]);
    let args = &mut [Arg::Value(&[255]), Arg::Value(&table), Arg::Buffer(&mut out)];
    run(ptx, "k", Dim3::from(1), Dim3::from(8), args).unwrap();
    assert_eq!(out, [255, 1, 3, 5, 7, 9, 11, 13, 0]);
}
