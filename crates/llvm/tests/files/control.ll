; run: pick 1 = 10
; run: pick 0xff = 10
; run: pick 2 = 20
; run: pick 3 = 0
define i32 @pick(i8 %x) {
"the start":
  switch i8 %x, label %other [
    i8 1, label %join
    i8 -1, label %join
    i8 2, label %two
  ], !prof !0
two:
  br label %join
other:
  br i1 false, label %never, label %join
never:
  %lost = call i32 asm "ud2", "=r"()
  br label %join
join:
  %r = phi i32 [ 10, %"the start" ], [ 10, %"the start" ], [ 20, %two ], [ 0, %other ], [ %lost, %never ]
  ret i32 %r
}

; run: unwinding = 20
define i32 @unwinding() personality ptr @personality {
  %r = invoke i32 @pick(i8 2)
          to label %fine unwind label %cleanup
fine:
  ret i32 %r
cleanup:
  %pad = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %pad
}
declare i32 @personality(...)

; run: atomics 5 = 5 1 4
; run: atomics 6 = 5 0 2
define { i32, i1, i32 } @atomics(i32 %expected) {
  %cell = alloca i32, align 4
  store atomic i32 5, ptr %cell release, align 4
  %pair = cmpxchg weak ptr %cell, i32 %expected, i32 7 syncscope("block") acq_rel acquire, align 4
  %ignored = atomicrmw sub ptr %cell, i32 3 monotonic, align 4
  fence seq_cst
  %now = load atomic i32, ptr %cell acquire, align 4
  %old = extractvalue { i32, i1 } %pair, 0
  %swapped = extractvalue { i32, i1 } %pair, 1
  %a = insertvalue { i32, i1, i32 } undef, i32 %old, 0
  %b = insertvalue { i32, i1, i32 } %a, i1 %swapped, 1
  %c = insertvalue { i32, i1, i32 } %b, i32 %now, 2
  ret { i32, i1, i32 } %c
}

; A slot that is only named like a spill keeps its meaning.
; run: false_spill 3 = 3
define i32 @false_spill(i32 %x) {
  %x.dbg.spill = alloca i32
  store i32 %x, ptr %x.dbg.spill
  %back = load i32, ptr %x.dbg.spill
  ret i32 %back
}

!0 = !{!"branch_weights", i32 1, i32 1, i32 1, i32 1}
