; Typed pointers, constant expressions, and the looser layout of text that people write.
%node = type { i32, %node*, i32 (%node*)* }

@tail = internal constant %node { i32 2, %node* null, i32 (%node*)* @"get: value" }
@head = internal constant %node {
  i32 1,
  %node* @tail,
  i32 (%node*)* null
}, align 8
@other_name = internal alias %node, %node* @head
@text = private constant [4 x i8] c"a\5C;\00", align 1
@middle = internal global i8* getelementptr inbounds ([4 x i8], [4 x i8]* @text, i64 0, i64 2)
@tile = internal addrspace(3) global [4 x float] undef, align 4
@names.rel = private constant [2 x i32] [i32 trunc (i64 sub (i64 ptrtoint (ptr @tail to i64), i64 ptrtoint (ptr @names.rel to i64)) to i32), i32 trunc (i64 sub (i64 ptrtoint (ptr @text to i64), i64 ptrtoint (ptr @names.rel to i64)) to i32)], align 4

define internal i32 @"get: value"(%node* %n) { ; a comment with a brace }
  entry: %p = bitcast %node* %n to i32*
    %v = load i32, i32* %p
    ret i32 %v
  }

; run: second = 2
define i32 @second()
{
  %next = load %node*, %node** getelementptr (%node, %node* @other_name, i32 0, i32 1)
  %slot = getelementptr %node, %node* %next, i32 0, i32 2
  %getter = load i32 (%node*)*, i32 (%node*)** %slot
  %v = tail call fastcc i32 %getter(%node* nonnull align 8 %next) nounwind
  ret i32 %v
}

; run: semicolon = 59
define i8 @semicolon() { %p = load i8*, i8** @middle
  %c = load i8, i8* %p ret i8 %c }

; run: relative 4 = 97
; run: relative 0 = 2
define i8 @relative(i64 %offset) {
  %p = call ptr @llvm.load.relative.i64(ptr @names.rel, i64 %offset)
  %c = load i8, ptr %p
  ret i8 %c
}
declare ptr @llvm.load.relative.i64(ptr, i64)

; run: shared = 0x3dcccccd
define i32 @shared() {
  store float 0x3FB99999A0000000, ptr addrspace(3) getelementptr ([4 x float], ptr addrspace(3) @tile, i32 0, i32 1)
  %p = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i32 1
  %bits = load i32, ptr %p
  ret i32 %bits
}

; run: literals = 0xbff8000000000000 0x7fa00000 0xffffffffffffffffffffffffffffff85
define { double, float, i128 } @literals() {
  ret { double, float, i128 } { double -1.500000e+00, float 0x7FF4000000000000, i128 -123 }
}
