//! No pass changes which threads reach a convergent operation together. Each graph invites a pass to copy, move or
//! drop the operation; with an addition in its place, the pass does so.

use warpsmith_ir::{Interpreter, Module};
use warpsmith_opt::{Level, Options, optimise};

/// Each gives `%r`, with the word by which it is found in the text.
const OPERATIONS: [(&str, &str); 7] = [
    ("warp active", "%r: i32 = warp active"),
    ("warp shuffle", "%r: i32, %in_range: i1 = warp shuffle_xor i32 -1, %tid, i32 1, i32 31"),
    ("warp ballot", "%r: i32 = warp ballot i32 -1, %own"),
    ("warp add", "%r: i32 = warp add i32 -1, %tid"),
    ("warp match", "%r: i32 = warp match_any i32 -1, %tid"),
    ("barrier_vote", "%r: i32 = barrier_vote count %own"),
    ("asm ordered", "%r: i32 = asm ordered \"activemask.b32 $0;\""),
];

const PURE: (&str, &str) = ("i32 12345", "%r: i32 = add %tid, i32 12345");

const GRAPHS: [(&str, &str); 5] = [
    (
        "thread a jump",
        "branch %own, a, b; a:; store %to, i32 1; jump c(true); b:; store volatile %to, i32 2; jump c(false); \
         c(%p: i1):; OP; branch %p, d, e; d:; store volatile %to, %r; return; e:; store %to, %r; return",
    ),
    ("speculate an arm", "branch %own, a, b(i32 0); a:; OP; jump b(%r); b(%p: i32):; store %to, %p; return"),
    (
        "share two",
        "OP; store volatile %to, %r; branch %own, a, b; a:; OP2; store volatile %to, %s; jump b; b:; return",
    ),
    (
        "hoist",
        "jump a(i32 0); a(%i: i32):; OP; store volatile %to, %r; %j: i32 = add %i, i32 1; \
         %more: i1 = icmp ult %j, %tid; branch %more, a(%j), b; b:; return",
    ),
    ("drop it", "OP; return"),
];

/// For each copy of the operation, whether it is in the entry block.
fn places(module: &Module, word: &str) -> Vec<bool> {
    let text = module.to_string();
    let second_block = text.find("\nb1").unwrap_or(text.len());
    text.match_indices(word).map(|(at, _)| at < second_block).collect()
}

fn outcome(module: &Module) -> Result<Vec<u8>, warpsmith_ir::Fault> {
    let mut interpreter = Interpreter::new(module, 100_000)?;
    let out = interpreter.allocate(&[0; 128])?;
    interpreter.launch(module.find_function("k").unwrap(), [1; 3], [32, 1, 1], &[out.into()])?;
    Ok(interpreter.bytes(out, 128)?.to_vec())
}

#[test]
fn convergent_operations_stay_where_they_are() {
    for (temptation, graph) in GRAPHS {
        for (word, operation) in OPERATIONS.into_iter().chain([PURE]) {
            let second = operation.replace("%r", "%s").replace("%in_range", "%also");
            let body = graph.replace("; ", "\n").replace("OP2", &second).replace("OP", operation);
            let text = format!(
                "wir 1\nkernel @k(%out: ptr) {{\nstart:\n%tid: i32 = special tid.x\n%own: i1 = trunc %tid
                %thread: i64 = zext %tid\n%offset: i64 = shl %thread, i32 2\n%to: ptr = ptr_add %out, %offset\n{body}\n}}"
            );
            let original: Module = text.parse().unwrap_or_else(|error| panic!("{text}\n{error}"));
            let mut module = original.clone();
            optimise(&mut module, Level::O2, &Options::default());
            let has_stayed = places(&module, word) == places(&original, word);
            assert_eq!(has_stayed, word != PURE.0, "{temptation}:\n{module}");
            assert_eq!(outcome(&module), outcome(&original), "{temptation}:\n{module}");
        }
    }
}

#[test]
fn a_loop_is_unrolled_as_the_source_wishes() {
    // The wish, the trip count, and how many stores and tests there are afterwards.
    let cases = [
        (0, "i32 100", 100, 0),
        (1, "i32 4", 1, 1),
        (4, "i32 4", 4, 0),
        (4, "i32 100", 4, 1),
        (3, "%n", 3, 3),
        (0, "%n", 1, 1),
    ];
    for (wish, limit, stores, tests) in cases {
        let text = format!(
            "wir 1\nkernel @k(%out: ptr) {{\nstart:\n%n: i32 = special ntid.x\njump a(i32 0)\na(%i: i32):
            unroll times {wish}\n%old: i32 = load volatile %out\n%new: i32 = add %old, %i\nstore volatile %out, %new
            %j: i32 = add %i, i32 1\n%more: i1 = icmp ult %j, {limit}\nbranch %more, a(%j), b\nb:\nreturn\n}}"
        );
        let original: Module = text.parse().unwrap();
        let mut module = original.clone();
        optimise(&mut module, Level::O2, &Options::default());
        let count = |word| module.to_string().matches(word).count();
        assert_eq!(
            (count("store"), count("branch"), count("unroll") > 0),
            (stores, tests, tests > 0),
            "{module}"
        );
        assert_eq!(outcome(&module), outcome(&original));
    }
}
