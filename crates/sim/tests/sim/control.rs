//! Divergence and reconvergence. `activemask` shows which lanes run together.

use warpsmith_sim::FaultKind;

use crate::test;

const ALL: u32 = u32::MAX;

#[test]
fn lanes_meet_at_the_post_dominator_whatever_the_order_of_the_text() {
    let blocks = [
        "even: add.u32 %r1, %t, 1; bra join;",
        "odd: add.u32 %r1, %t, 2; bra join;",
        "join: activemask.b32 %r0; bra end;",
    ];
    let counts = [[0, 1, 2], [2, 1, 0], [1, 2, 0]].map(|order| {
        let text = order.map(|index| blocks[index]).join("\n");
        let body =
            format!("and.b32 %r1, %t, 1; setp.eq.u32 %p0, %r1, 0; @%p0 bra even; bra odd; {text} end:");
        test(32, "", &body).expect(|_| ALL).warp_instructions
    });
    assert_eq!(counts, [crate::FRAME_INSTRUCTIONS + 10; 3]);
}

#[test]
fn lanes_leave_a_loop_at_their_own_time_and_wait() {
    let body = "mov.u32 %r1, 0; again: add.u32 %r1, %r1, 1; setp.le.u32 %p0, %r1, %t; @%p0 bra again;
                activemask.b32 %r0; xor.b32 %r0, %r0, %r1;";
    let stats = test(32, "", body).expect(|t| !(t + 1));
    assert_eq!(stats.warp_instructions, crate::FRAME_INSTRUCTIONS + 32 * 3 + 2);
}

#[test]
fn a_way_to_a_trap_or_an_exit_does_not_keep_the_rest_apart() {
    for (leave, last) in [("mov.u32 %r5, 1; st.global.u32 [%out], %r5; trap;", 99), ("exit;", 3), ("ret;", 3)]
    {
        let body = format!(
            "setp.ge.u32 %p0, %t, 8; @%p0 bra join; setp.eq.u32 %p1, %t, {last}; @%p1 bra leave; add.u32 %r1, %t, 1;
             join: activemask.b32 %r0; bra end; leave: {leave} end:"
        );
        test(32, "", &body).expect(|t| if t == last { 0 } else { !1u32.unbounded_shl(last) });
    }
}

#[test]
fn a_loop_whose_only_way_out_is_a_return_still_reconverges_each_round() {
    let body = "mov.u32 %r1, 0;
        again: activemask.b32 %r0; st.global.u32 [%own], %r0; add.u32 %r1, %r1, 1; setp.eq.u32 %p0, %r1, 3; @%p0 ret;
        setp.lt.u32 %p1, %t, 5; @%p1 bra again; setp.eq.u32 %p2, %t, 9; @%p2 ret; bra again;";
    test(32, "", body).expect(|t| if t == 9 { ALL } else { !(1 << 9) });
}

#[test]
fn a_table_splits_the_warp_and_checks_its_index() {
    let body = |modulus| {
        format!(
            "rem.u32 %r1, %t, {modulus}; list: .branchtargets a, b, a; brx.idx %r1, list;
             a: mov.u32 %r2, 10; bra join; b: mov.u32 %r2, 20; join: activemask.b32 %r0; and.b32 %r0, %r0, %r2;"
        )
    };
    test(32, "", &body(3)).expect(|t| if t % 3 == 1 { 20 } else { 10 });
    let fault = test(32, "", &body(4)).fault();
    assert_eq!((fault.kind, fault.thread.x), (FaultKind::InvalidOperand, 3));
}

#[test]
fn a_loop_with_two_entries_runs() {
    let body = "and.b32 %r1, %t, 1; setp.eq.u32 %p0, %r1, 0; @%p0 bra second;
        first: add.u32 %r0, %r0, 1; second: add.u32 %r0, %r0, 10; setp.lt.u32 %p1, %r0, 30; @%p1 bra first;";
    test(32, "", body).expect(|t| 32 + t % 2);
}

#[test]
fn a_label_belongs_to_its_braces() {
    let step = "{ setp.eq.u32 %p0, %t, 0; @%p0 bra skip; add.u32 %r0, %r0, 1; skip: }";
    test(2, "", &step.repeat(2)).expect(|t| 2 * t);
}

#[test]
fn the_lowest_block_to_fault_is_reported_though_it_is_the_slowest() {
    let body = "mov.u32 %r1, %ctaid.x; setp.lt.u32 %p0, %r1, 2; @%p0 ret; setp.ne.u32 %p0, %r1, 2; @%p0 trap;
                again: add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 100000; @%p0 bra again; trap;";
    assert_eq!(test(1, "", body).blocks(50).fault().block.x, 2);
}

#[test]
fn the_step_limit_covers_warps_that_take_turns() {
    let mut it = test(256, "", "again: bar.sync 0; bra again;").blocks(1000);
    it.limits.max_steps = 10_000;
    assert_eq!(it.fault().kind, FaultKind::StepLimit);
}

#[test]
fn many_blocks_in_one_function_need_no_deep_recursion() {
    let step = |n| format!("setp.eq.u32 %p0, %t, {}; @%p0 bra l{n}; add.u32 %r0, %r0, 1; l{n}:\n", n % 4);
    assert_eq!(test(4, "", &(0..40_000).map(step).collect::<String>()).try_run().unwrap().0, [30_000; 4]);
}
