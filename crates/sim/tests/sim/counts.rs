//! The figures in `Stats`.

use warpsmith_sim::{Device, LineCounts, Stats};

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

#[test]
fn a_profile_splits_the_counts_by_line_and_by_frame() {
    let items = ".shared .b32 cell;
        .func inner(.reg .b64 %a) { .local .align 8 .b8 own[16]; .reg .b32 %v;
        ld.u32 %v, [%a];
        st.local.v2.u32 [own+8], {%v, %v}; ret; }
        .func outer(.reg .b64 %a) { call inner, (%a); ret; }";
    let body = ".local .align 4 .b8 frame[20]; st.local.u8 [frame+1], 0; ld.shared.u32 %r2, [cell];
        cvta.local.u64 %d1, frame+4; and.b32 %r1, %t, 3; mad.wide.u32 %d1, %r1, 4, %d1;
        again: call outer, (%d1); add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 5; @%p0 bra again;";
    let (it, mut device) = (test(32, items, body).blocks(3), Device::new());
    let plain = it.try_run_on(&mut device).unwrap().1;
    assert_eq!(device.take_profile(), None);
    device.set_profiling(true);
    assert_eq!(it.try_run_on(&mut device).unwrap().1, plain);
    let profile = device.take_profile().unwrap();

    let sum = |figure: fn(&LineCounts) -> u64| profile.lines.iter().map(figure).sum::<u64>();
    assert_eq!(sum(|it| it.warp_instructions), plain.warp_instructions);
    assert_eq!(sum(|it| it.local_transactions), plain.local_transactions);
    assert_eq!([sum(|it| it.shared_transactions), sum(|it| it.global_transactions)], [3, 3]);
    let load = 1 + it.ptx.lines().position(|line| line.contains("ld.u32 %v")).unwrap() as u32;
    let load = profile.lines.iter().find(|line| line.ptx_line == load).unwrap();
    assert_eq!((load.executions, load.local_transactions), (15, 60));
    let ranges = [("k", 0..1), ("k", 1..2), ("k", 4..20), ("k", 8..12), ("inner", 0..8), ("inner", 8..16)];
    assert_eq!(ranges.map(|(name, bytes)| profile.local_transactions(name, bytes)), [0, 3, 60, 15, 0, 30]);
}
