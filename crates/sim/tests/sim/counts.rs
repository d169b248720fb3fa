//! The figures in `Stats`.

use warpsmith_sim::Stats;

use crate::{FRAME_INSTRUCTIONS, test};

/// The counts for one warp in which lane `t` reads `ty` at byte `stride * (t % period)`.
fn read(space: &str, ty: &str, stride: u32, period: u32) -> Stats {
    let variable = format!(".{space} .align 256 .b8 data[8192];");
    let into = match ty {
        "v4.u32" => "{%r4, %r5, %r6, %r7}",
        "u64" => "%d4",
        _ => "%r4",
    };
    let body = format!(
        "{variable} rem.u32 %r1, %t, {period}; mov.u64 %d1, data; mad.wide.u32 %d1, %r1, {stride}, %d1; ld.{space}.{ty} {into}, [%d1];"
    );
    test(32, "", &body).run().1
}

#[test]
fn only_an_unguarded_mov_is_free() {
    let body =
        "mov.u32 %r1, 1; setp.eq.u32 %p0, %r1, 0; @%p0 mov.u32 %r1, 2; @%p0 trap; mov.b64 %d1, {%r1, %r1};";
    assert_eq!(test(33, "", body).blocks(3).run().1.warp_instructions, 6 * (FRAME_INSTRUCTIONS + 3));
}

#[test]
fn lanes_that_skip_to_the_last_ret_do_not_make_it_count_twice() {
    let mut it = test(32, "", "setp.ge.u32 %p0, %t, 5; @%p0 bra end;");
    it.ptx = it.ptx.replace("ret;", "end: ret;");
    assert_eq!(it.run().1.warp_instructions, FRAME_INSTRUCTIONS + 2);
}

#[test]
fn global_memory_counts_lines() {
    let lines = |ty, stride, period| read("global", ty, stride, period).global_transactions - 1;
    assert_eq!([lines("u32", 4, 32), lines("u32", 8, 32), lines("u8", 256, 32)], [1, 2, 32]);
    assert_eq!([lines("v4.u32", 16, 32), lines("u32", 128, 3), lines("u64", 0, 1)], [4, 3, 1]);
}

#[test]
fn local_memory_counts_distinct_words() {
    let lines = |ty, stride, period| read("local", ty, stride, period).local_transactions;
    assert_eq!([lines("u32", 0, 1), lines("u64", 0, 1), lines("v4.u32", 0, 1)], [1, 2, 4]);
    assert_eq!([lines("u32", 4, 32), lines("u8", 1, 32), lines("u64", 8, 5)], [32, 8, 10]);
}

#[test]
fn shared_memory_counts_the_worst_bank() {
    let passes = |ty, stride, period| read("shared", ty, stride, period).shared_transactions;
    assert_eq!(
        [passes("u32", 4, 32), passes("u32", 0, 1), passes("u8", 1, 32), passes("u32", 132, 32)],
        [1; 4]
    );
    assert_eq!([passes("u32", 8, 32), passes("u32", 128, 32), passes("u32", 128, 3)], [2, 32, 3]);
    assert_eq!([passes("u64", 8, 32), passes("v4.u32", 16, 32), passes("v4.u32", 0, 1)], [2, 4, 1]);
}
