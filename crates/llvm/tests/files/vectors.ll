; run: shuffle 1 2 3 4 = 14 10 11
define <3 x i32> @shuffle(<4 x i32> %v) {
  %raised = add <4 x i32> %v, splat (i32 10)
  %picked = shufflevector <4 x i32> %raised, <4 x i32> <i32 10, i32 0, i32 undef, i32 0>, <3 x i32> <i32 3, i32 4, i32 0>
  ret <3 x i32> %picked
}

; run: lanes 2 = 9
; run: lanes 1 = 7
define i8 @lanes(i64 %index) {
  %set = insertelement <4 x i8> <i8 5, i8 6, i8 7, i8 8>, i8 9, i64 %index
  %got = extractelement <4 x i8> %set, i32 2
  ret i8 %got
}

; run: mask 0x80010280 = 0b1001
define i8 @mask(i32 %word) {
  %bytes = bitcast i32 %word to <4 x i8>
  %signs = icmp slt <4 x i8> %bytes, zeroinitializer
  %slot = alloca <4 x i1>
  store <4 x i1> %signs, ptr %slot
  %bits = load i4, ptr %slot
  %wide = zext i4 %bits to i8
  ret i8 %wide
}

; run: regroup 0x112233 0x445566 = 0x2233 0x6611 0x4455
define <3 x i16> @regroup(<2 x i24> %v) {
  %r = bitcast <2 x i24> %v to <3 x i16>
  ret <3 x i16> %r
}

; run: reduce 3 9 4 = 9
define i32 @reduce(<3 x i32> %v) {
  %sizes = call <3 x i32> @llvm.abs.v3i32(<3 x i32> %v, i1 false)
  %r = call i32 @llvm.vector.reduce.umax.v3i32(<3 x i32> %sizes)
  ret i32 %r
}

declare <3 x i32> @llvm.abs.v3i32(<3 x i32>, i1)
declare i32 @llvm.vector.reduce.umax.v3i32(<3 x i32>)
