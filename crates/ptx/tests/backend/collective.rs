//! Warp operations and barriers.

use std::fmt::Write;

use warpsmith_ir::{Module, WarpOp};

use crate::harness::{assemble, compile, run_both, run_both_on};

/// A kernel in which `%x` is the thread's word of the input, `%n` a parameter's, and `%to` its part of the output.
fn kernel(output_bytes: usize, body: &str) -> Module {
    let text = format!(
        "wir 1
        kernel @test(%in: ptr noalias readonly, %out: ptr) {{
        start:
            %tid: i32 = special tid.x
            %lane: i32 = special laneid
            %thread: i64 = zext %tid
            %word: i64 = mul %thread, i64 4
            %part: i64 = mul %thread, i64 {output_bytes}
            %from: ptr = ptr_add %in, %word
            %to: ptr = ptr_add %out, %part
            %x: i32 = load align 4 %from
            %n: i32 = load align 4 %in
            {body}
        }}"
    );
    text.parse().unwrap_or_else(|error| panic!("{text}\n{error}"))
}

/// Stores `%r{index}`, of type `ty`, as the thread's word with that index.
fn store(body: &mut String, index: usize, ty: &str) {
    let widen = if ty == "i1" { format!("zext %r{index}") } else { format!("or %r{index}, i32 0") };
    let lines = format!("%w{index}: i32 = {widen}\n%a{index}: ptr = ptr_add %to, i64 {}", 4 * index);
    writeln!(body, "{lines}\nstore align 4 %a{index}, %w{index}").unwrap();
}

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

fn input(words: impl Iterator<Item = u32>) -> Vec<u8> {
    words.flat_map(u32::to_le_bytes).collect()
}

/// The expected lanes are those of CUDA's `__shfl_*_sync` with a `width`.
#[test]
fn shuffles_read_the_right_lane_at_every_edge() {
    let (mut body, mut sources) = (String::new(), Vec::<Box<dyn Fn(u32) -> Option<u32>>>::new());
    for (width, amount) in
        [32, 8, 1].into_iter().flat_map(|width| [0, 1, 5, 8, 31].map(|amount| (width, amount)))
    {
        let mut add = |mode: &str, source: Box<dyn Fn(u32) -> Option<u32>>| {
            let (index, bounds) = (2 * sources.len(), (32 - width) << 8 | if mode == "up" { 0 } else { 31 });
            let results = format!("%r{index}: i32, %r{}: i1", index + 1);
            writeln!(body, "{results} = warp shuffle_{mode} i32 -1, %x, i32 {amount}, i32 {bounds}").unwrap();
            store(&mut body, index, "i32");
            store(&mut body, index + 1, "i1");
            sources.push(source);
        };
        add("idx", Box::new(move |lane| Some(lane - lane % width + amount % width)));
        add("up", Box::new(move |lane| (lane % width >= amount).then(|| lane - amount)));
        add("down", Box::new(move |lane| (lane % width + amount < width).then_some(lane + amount)));
        add("xor", Box::new(move |lane| Some(lane ^ amount).filter(|source| source / width <= lane / width)));
    }
    let each = 8 * sources.len();
    let (ptx, output) =
        run_both(&kernel(each, &(body + "return")), 32, &input(100..132), 32 * each, "shuffles");
    let of_lane = |lane| {
        sources
            .iter()
            .map(move |source| source(lane))
            .map(move |from| [100 + from.unwrap_or(lane), from.is_some().into()])
    };
    assert_eq!(words(&output), (0..32).flat_map(of_lane).flatten().collect::<Vec<_>>());
    assemble(&ptx, &[]);
}

/// Each warp splits into two groups by a mask. The last warp is partial, so its masks name lanes that do not exist.
#[test]
fn votes_matches_and_reductions_take_any_mask() {
    let mut body = String::from(
        "%bit: i32 = lshr %n, %lane\n%is_in: i1 = trunc %bit\n%others: i32 = xor %n, i32 -1
         %mask: i32 = select %is_in, %n, %others\n%few: i32 = and %x, i32 3\n%wide: i64 = zext %few
         %long: i64 = shl %wide, i32 33\n%odd: i1 = trunc %x\nwarp sync %mask\n",
    );
    let mut cases = vec![("i32", "ballot %mask, %odd".to_owned())];
    for vote in ["all", "any", "same"] {
        cases.extend(["%odd", "%is_in", "true"].map(|truth| ("i1", format!("{vote} %mask, {truth}"))));
    }
    cases.extend(["%few", "%long", "i32 7"].map(|value| ("i32", format!("match_any %mask, {value}"))));
    let reductions = WarpOp::ALL.iter().filter(|op| op.reduction().is_some());
    cases.extend(reductions.map(|op| ("i32", format!("{op} %mask, %x"))));
    cases.push(("i32", "add %mask, i32 1".into()));
    for (index, (ty, operation)) in cases.iter().enumerate() {
        writeln!(body, "%r{index}: {ty} = warp {operation}").unwrap();
        store(&mut body, index, ty);
    }
    for (index, value) in (cases.len()..).zip(["%few", "%long", "%mask"]) {
        writeln!(body, "%unused{index}: i32, %r{index}: i1 = warp match_all %mask, {value}").unwrap();
        store(&mut body, index, "i1");
    }
    let each = 4 * (cases.len() + 3);
    let (module, mut rng) = (kernel(each, &(body + "return")), fastrand::Rng::with_seed(3));
    for (arch, has_redux) in [("sm_75", false), ("sm_80", true)] {
        for mask in [u32::MAX, 1, 0x8000_0001, 0xffff, 0x5555_5555, rng.u32(..)] {
            let input = input(std::iter::once(mask).chain(std::iter::repeat_with(|| rng.u32(..)).take(44)));
            let (ptx, output) = run_both_on(arch, &module, 45, &input, 45 * each, arch);
            let group = if mask & 1 == 1 { mask } else { !mask };
            assert_eq!(
                (words(&output)[cases.len() - 1], ptx.contains("redux")),
                (group.count_ones(), has_redux)
            );
            if mask == 1 {
                assemble(&ptx, &[]);
            }
        }
    }
}

#[test]
fn barriers_vote() {
    let mut body = String::from("%odd: i1 = trunc %x\n");
    let votes = [("count", "i32"), ("all", "i1"), ("any", "i1")];
    for (index, (truth, (vote, ty))) in
        ["%odd", "true"].iter().flat_map(|truth| votes.map(|vote| (truth, vote))).enumerate()
    {
        writeln!(body, "%r{index}: {ty} = barrier_vote {vote} {truth}").unwrap();
        store(&mut body, index, ty);
    }
    let (ptx, output) = run_both(&kernel(24, &(body + "return")), 96, &input(0..96), 96 * 24, "votes");
    assert_eq!(words(&output), [48, 0, 1, 96, 1, 1].repeat(96));
    assemble(&ptx, &[]);
}

/// In each graph, `%own` differs between threads and `%common` does not. A `bar` stands for a barrier that must be
/// aligned, and a `barrier` for one that must not.
#[test]
fn a_barrier_is_aligned_only_where_the_block_arrives_together() {
    let counted = |limit| {
        format!("jump head(i32 0); head(%i: i32):; %j: i32 = add %i, i32 1; %more: i1 = icmp ult %j, {limit}")
    };
    let graphs = [
        "branch %own, a, b; a:; barrier; jump c; b:; barrier; jump c; c:; bar; return".into(),
        "branch %common, a, b; a:; bar; jump b; b:; bar; return".into(),
        "branch %own, a, b; a:; return; b:; barrier; return".into(),
        "branch %own, a, b; a:; panic; b:; bar; return".into(),
        "branch %own, a, c; a:; branch %common, b, c; b:; barrier; jump c; c:; bar; return".into(),
        "branch %own, a(true), a(false); a(%p: i1):; branch %p, b, c; b:; barrier; jump c; c:; return".into(),
        "%v: i1 = barrier_vote any %own; branch %v, a, b; a:; bar; jump b; b:; return".into(),
        "%v: i1 = warp any i32 -1, %own; branch %v, a, b; a:; barrier; jump b; b:; return".into(),
        "%v: i1 = load %out; branch %v, a, b; a:; barrier; jump b; b:; return".into(),
        counted("%n")
            + "; bar; branch %own, a, b; a:; jump b; b:; bar; branch %more, head(%j), c; c:; return",
        counted("%n") + "; barrier; branch %own, c, b; b:; branch %more, head(%j), c; c:; bar; return",
        // The counter is the same in all threads that are in the loop, but not in those that have left it.
        counted("%x")
            + "; barrier; branch %more, head(%j), a; a:; bar; %t: i1 = trunc %j; branch %t, b, c; b:; barrier; jump c; c:; return",
    ];
    for graph in graphs {
        let mut body = String::from("%own: i1 = trunc %x\n%common: i1 = trunc %n\n");
        for (number, line) in graph.split("; ").enumerate() {
            match line {
                "bar" | "barrier" => writeln!(body, "asm memory \"// {line} {number}\"\nbarrier").unwrap(),
                _ => writeln!(body, "{line}").unwrap(),
            }
        }
        let ptx = compile(&kernel(4, &body));
        for (number, line) in graph.split("; ").enumerate().filter(|(_, line)| line.starts_with("bar")) {
            assert!(ptx.contains(&format!("// {line} {number}\n\t{line}.sync 0;")), "{graph}\n{ptx}");
        }
    }
    let helper = "wir 1\nexport func @helper() {\nstart:\nbarrier\nreturn\n}";
    assert!(compile(&helper.parse().unwrap()).contains("barrier.sync"));
}
