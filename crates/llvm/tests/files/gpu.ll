; 16-bit floats, and one use of each kind of intrinsic for GPUs.
; run: halves 0x4200 = 0xc300
; run: brains 257 = 256
; run: brains 259 = 260
; run: alone 5 = 6

@tile = internal addrspace(3) global [4 x i32] undef

declare half @llvm.fma.f16(half, half, half)
declare half @llvm.sqrt.f16(half)
declare { i32, i1 } @llvm.nvvm.shfl.sync.idx.i32p(i32, i32, i32, i32)
declare i32 @llvm.nvvm.barrier0.popc(i32)
declare i32 @llvm.nvvm.redux.sync.umax(i32, i32)
declare i32 @llvm.nvvm.f2i.rn(float)
declare ptr @warpsmith.shared(i64, i64)
declare i32 @warpsmith.atomic.add.i32(ptr, i32, i32, i32)
declare i32 @"warpsmith.asm:b:setp.eq.u32 $1, $2, 0; mov.b32 $0, $2;"(ptr, i32)

define half @halves(half %x) {
  %sum = call half @llvm.fma.f16(half %x, half 0xH4000, half %x)
  %root = call half @llvm.sqrt.f16(half %sum)
  %more = fadd half %root, 0xH3800
  %negative = fneg half %more
  %is_less = fcmp olt half %negative, %x
  %chosen = select i1 %is_less, half %negative, half %x
  ret half %chosen
}

define i32 @brains(i32 %n) {
  %brain = sitofp i32 %n to bfloat
  %same = fdiv bfloat %brain, 0xR3F80
  %back = fptoui bfloat %same to i32
  ret i32 %back
}

define i32 @alone(i32 %x) {
  %array = call ptr @warpsmith.shared(i64 4, i64 4)
  %pair = call { i32, i1 } @llvm.nvvm.shfl.sync.idx.i32p(i32 -1, i32 %x, i32 0, i32 31)
  %own = extractvalue { i32, i1 } %pair, 0
  store i32 %own, ptr %array
  %one = call i32 @llvm.nvvm.barrier0.popc(i32 %x)
  %old = call i32 @warpsmith.atomic.add.i32(ptr %array, i32 %one, i32 0, i32 0)
  %new = load i32, ptr %array
  %most = call i32 @llvm.nvvm.redux.sync.umax(i32 %new, i32 -1)
  ret i32 %most
}

define i32 @assembly(float %x, ptr %p) {
  %a = call i32 @llvm.nvvm.f2i.rn(float %x)
  %b = call i32 @"warpsmith.asm:b:setp.eq.u32 $1, $2, 0; mov.b32 $0, $2;"(ptr %p, i32 %a)
  %c = call i32 asm sideeffect "atom.shared.add.u32 $0, [$1+$2], $0;", "=r,l,n,0"(ptr addrspace(3) @tile, i32 4, i32 %b)
  %d = add i32 %c, ptrtoint (ptr addrspace(3) @tile to i32)
  ret i32 %d
}
