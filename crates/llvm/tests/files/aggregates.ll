; Aggregates become scalars in parameters, results, phis, selects, loads and stores.
%pair = type { i8, i32 }
%nest = type <{ i8, %pair, [2 x i16] }>

; run: swap 1 2 = 2 1
define { i32, i32 } @swap({ i32, i32 } %in) {
  %a = extractvalue { i32, i32 } %in, 0
  %b = extractvalue { i32, i32 } %in, 1
  %half = insertvalue { i32, i32 } poison, i32 %b, 0
  %out = insertvalue { i32, i32 } %half, i32 %a, 1
  ret { i32, i32 } %out
}

; The packed struct puts the pair at 1, its i32 at 5, and the array at 9.
; run: layout 1 = 0x0006000500000004
; run: layout 0 = 0
define i64 @layout(i1 %filled) {
  %slot = alloca %nest
  %value = select i1 %filled, %nest <{ i8 1, %pair { i8 3, i32 4 }, [2 x i16] [i16 5, i16 6] }>, %nest zeroinitializer
  store %nest %value, ptr %slot
  %field = getelementptr inbounds %nest, ptr %slot, i32 0, i32 1, i32 1
  %bytes = load i64, ptr %field, align 1
  ret i64 %bytes
}

; Both phis change at once, and the text has a use before its definition.
; run: fibonacci 10 = 55
define i32 @fibonacci(i32) {
  br label %head
done:
  %result = extractvalue [2 x i32] %pair, 0
  ret i32 %result
body:
  %next = add nuw nsw i32 %i, 1
  %a = extractvalue [2 x i32] %pair, 0
  %b = extractvalue [2 x i32] %pair, 1
  %sum = add i32 %a, %b
  %shifted = insertvalue [2 x i32] %pair, i32 %b, 0
  %stepped = insertvalue [2 x i32] %shifted, i32 %sum, 1
  br label %head
head:
  %i = phi i32 [ 0, %1 ], [ %next, %body ]
  %pair = phi [2 x i32] [ [i32 0, i32 1], %1 ], [ %stepped, %body ]
  %more = icmp ult i32 %i, %0
  br i1 %more, label %body, label %done
}

; A `byval` parameter is the callee's own copy.
; run: caller_keeps = 7
define internal void @overwrite(ptr byval(%pair) align 4 %copy) {
  store i8 9, ptr %copy
  ret void
}

define i8 @caller_keeps() {
  %mine = alloca %pair
  store i8 7, ptr %mine
  call void @overwrite(ptr byval(%pair) align 4 %mine)
  %after = load i8, ptr %mine
  ret i8 %after
}

; A narrow index is signed.
; run: backwards 0xff = 20
define i32 @backwards(i8 %index) {
  %slot = alloca i32, i32 3
  store [3 x i32] [i32 10, i32 20, i32 30], ptr %slot
  %last = getelementptr i32, ptr %slot, i64 2
  %cell = getelementptr i32, ptr %last, i8 %index
  %value = load i32, ptr %cell
  ret i32 %value
}
