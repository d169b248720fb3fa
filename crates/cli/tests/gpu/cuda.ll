; ModuleID = 'cuda.cu'
source_filename = "cuda.cu"
target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

%struct.__cuda_builtin_threadIdx_t = type { i8 }
%struct.Quad = type { i32, i32, i32, i32 }
%struct.Array = type { [4 x i32] }
%class.anon = type { i8 }

$_ZN5ArrayIiLi4EEixEi = comdat any

@weights = dso_local addrspace(4) externally_initialized constant [4 x i32] [i32 1, i32 2, i32 3, i32 4], align 4
@_ZZ8featuresE4tile = internal addrspace(3) global [64 x i32] undef, align 4
@threadIdx = extern_weak dso_local addrspace(1) global %struct.__cuda_builtin_threadIdx_t, align 1
@scratch = external dso_local addrspace(3) global [0 x i32], align 4
@llvm.compiler.used = appending global [1 x ptr] [ptr addrspacecast (ptr addrspace(4) @weights to ptr)], section "llvm.metadata"

; Function Attrs: convergent mustprogress noinline norecurse nounwind optnone
define dso_local ptx_kernel void @features(ptr noalias noundef %in, ptr noalias noundef %out, ptr noundef %totals) #0 {
entry:
  %in.addr = alloca ptr, align 8
  %out.addr = alloca ptr, align 8
  %totals.addr = alloca ptr, align 8
  %t = alloca i32, align 4
  %quad = alloca %struct.Quad, align 16
  %parts = alloca %struct.Array, align 4
  %sum = alloca i32, align 4
  %i = alloca i32, align 4
  %agg.tmp = alloca %class.anon, align 1
  %loaded = alloca i32, align 4
  %half = alloca half, align 2
  %brain = alloca bfloat, align 2
  store ptr %in, ptr %in.addr, align 8
  store ptr %out, ptr %out.addr, align 8
  store ptr %totals, ptr %totals.addr, align 8
  %0 = call noundef i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  store i32 %0, ptr %t, align 4
  %1 = load ptr, ptr %in.addr, align 8
  %2 = load i32, ptr %t, align 4
  %idxprom = sext i32 %2 to i64
  %arrayidx = getelementptr inbounds %struct.Quad, ptr %1, i64 %idxprom
  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %quad, ptr align 16 %arrayidx, i64 16, i1 false)
  %elements = getelementptr inbounds nuw %struct.Array, ptr %parts, i32 0, i32 0
  %x = getelementptr inbounds nuw %struct.Quad, ptr %quad, i32 0, i32 0
  %3 = load i32, ptr %x, align 16
  store i32 %3, ptr %elements, align 4
  %arrayinit.element = getelementptr inbounds i32, ptr %elements, i64 1
  %y = getelementptr inbounds nuw %struct.Quad, ptr %quad, i32 0, i32 1
  %4 = load i32, ptr %y, align 4
  store i32 %4, ptr %arrayinit.element, align 4
  %arrayinit.element1 = getelementptr inbounds i32, ptr %elements, i64 2
  %z = getelementptr inbounds nuw %struct.Quad, ptr %quad, i32 0, i32 2
  %5 = load i32, ptr %z, align 8
  store i32 %5, ptr %arrayinit.element1, align 4
  %arrayinit.element2 = getelementptr inbounds i32, ptr %elements, i64 3
  %w = getelementptr inbounds nuw %struct.Quad, ptr %quad, i32 0, i32 3
  %6 = load i32, ptr %w, align 4
  store i32 %6, ptr %arrayinit.element2, align 4
  store i32 0, ptr %sum, align 4
  store i32 0, ptr %i, align 4
  br label %for.cond

for.cond:                                         ; preds = %for.inc, %entry
  %7 = load i32, ptr %i, align 4
  %cmp = icmp slt i32 %7, 4
  br i1 %cmp, label %for.body, label %for.end

for.body:                                         ; preds = %for.cond
  %8 = load i32, ptr %i, align 4
  %call3 = call noundef nonnull align 4 dereferenceable(4) ptr @_ZN5ArrayIiLi4EEixEi(ptr noundef nonnull align 4 dereferenceable(16) %parts, i32 noundef %8) #8
  %9 = load i32, ptr %call3, align 4
  %10 = load i32, ptr %i, align 4
  %idxprom4 = sext i32 %10 to i64
  %arrayidx5 = getelementptr inbounds [4 x i32], ptr addrspacecast (ptr addrspace(4) @weights to ptr), i64 0, i64 %idxprom4
  %11 = load i32, ptr %arrayidx5, align 4
  %mul = mul nsw i32 %9, %11
  %12 = load i32, ptr %sum, align 4
  %add = add nsw i32 %12, %mul
  store i32 %add, ptr %sum, align 4
  br label %for.inc

for.inc:                                          ; preds = %for.body
  %13 = load i32, ptr %i, align 4
  %inc = add nsw i32 %13, 1
  store i32 %inc, ptr %i, align 4
  br label %for.cond, !llvm.loop !3

for.end:                                          ; preds = %for.cond
  %14 = load i32, ptr %sum, align 4
  %15 = load i32, ptr %t, align 4
  %idxprom6 = sext i32 %15 to i64
  %arrayidx7 = getelementptr inbounds [64 x i32], ptr addrspacecast (ptr addrspace(3) @_ZZ8featuresE4tile to ptr), i64 0, i64 %idxprom6
  store i32 %14, ptr %arrayidx7, align 4
  %16 = load i32, ptr %t, align 4
  %17 = load i32, ptr %t, align 4
  %idxprom8 = sext i32 %17 to i64
  %arrayidx9 = getelementptr inbounds [0 x i32], ptr addrspacecast (ptr addrspace(3) @scratch to ptr), i64 0, i64 %idxprom8
  store i32 %16, ptr %arrayidx9, align 4
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %18 = load i32, ptr %t, align 4
  %mul10 = mul nsw i32 10, %18
  %19 = load ptr, ptr %out.addr, align 8
  %idx.ext = sext i32 %mul10 to i64
  %add.ptr = getelementptr inbounds i32, ptr %19, i64 %idx.ext
  store ptr %add.ptr, ptr %out.addr, align 8
  %20 = load i32, ptr %t, align 4
  %sub = sub nsw i32 63, %20
  %idxprom11 = sext i32 %sub to i64
  %arrayidx12 = getelementptr inbounds [64 x i32], ptr addrspacecast (ptr addrspace(3) @_ZZ8featuresE4tile to ptr), i64 0, i64 %idxprom11
  %21 = load i32, ptr %arrayidx12, align 4
  %22 = load i32, ptr %t, align 4
  %xor = xor i32 %22, 1
  %idxprom13 = sext i32 %xor to i64
  %arrayidx14 = getelementptr inbounds [0 x i32], ptr addrspacecast (ptr addrspace(3) @scratch to ptr), i64 0, i64 %idxprom13
  %23 = load i32, ptr %arrayidx14, align 4
  %add15 = add nsw i32 %21, %23
  %24 = load ptr, ptr %out.addr, align 8
  %arrayidx16 = getelementptr inbounds i32, ptr %24, i64 0
  store i32 %add15, ptr %arrayidx16, align 4
  %25 = load i32, ptr %sum, align 4
  %call17 = call noundef i32 @_ZL11across_warpIZ8featuresEUliiE_EiiT_(i32 noundef %25, ptr noundef byval(%class.anon) align 1 %agg.tmp) #8
  %26 = load ptr, ptr %out.addr, align 8
  %arrayidx18 = getelementptr inbounds i32, ptr %26, i64 1
  store i32 %call17, ptr %arrayidx18, align 4
  %27 = load i32, ptr %t, align 4
  %rem = srem i32 %27, 3
  %cmp19 = icmp eq i32 %rem, 0
  %28 = call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 %cmp19)
  %29 = load ptr, ptr %out.addr, align 8
  %arrayidx20 = getelementptr inbounds i32, ptr %29, i64 2
  store i32 %28, ptr %arrayidx20, align 4
  %30 = load i32, ptr %t, align 4
  %cmp21 = icmp slt i32 %30, 40
  %conv = zext i1 %cmp21 to i32
  %31 = icmp ne i32 %conv, 0
  %32 = call i32 @llvm.nvvm.barrier.cta.red.popc.aligned.all(i32 0, i1 %31)
  %33 = load ptr, ptr %out.addr, align 8
  %arrayidx22 = getelementptr inbounds i32, ptr %33, i64 3
  store i32 %32, ptr %arrayidx22, align 4
  %34 = load i32, ptr %t, align 4
  %sub23 = sub nsw i32 0, %34
  %35 = call i32 @llvm.nvvm.redux.sync.max(i32 %sub23, i32 -1)
  %36 = load ptr, ptr %out.addr, align 8
  %arrayidx24 = getelementptr inbounds i32, ptr %36, i64 4
  store i32 %35, ptr %arrayidx24, align 4
  %37 = load i32, ptr %t, align 4
  %conv25 = sitofp i32 %37 to float
  %mul26 = fmul contract float %conv25, 2.000000e+00
  %38 = call contract float @llvm.nvvm.shfl.sync.up.f32(i32 -1, float %mul26, i32 1, i32 0)
  %conv27 = fptosi float %38 to i32
  %39 = load ptr, ptr %out.addr, align 8
  %arrayidx28 = getelementptr inbounds i32, ptr %39, i64 5
  store i32 %conv27, ptr %arrayidx28, align 4
  store i32 5, ptr %loaded, align 4
  %40 = load i32, ptr %loaded, align 4
  %41 = load i32, ptr %t, align 4
  %div = sdiv i32 %41, 2
  %idxprom29 = sext i32 %div to i64
  %arrayidx30 = getelementptr inbounds [64 x i32], ptr addrspacecast (ptr addrspace(3) @_ZZ8featuresE4tile to ptr), i64 0, i64 %idxprom29
  %arrayidx30.ascast = addrspacecast ptr %arrayidx30 to ptr addrspace(3)
  %42 = ptrtoint ptr addrspace(3) %arrayidx30.ascast to i64
  %conv31 = trunc i64 %42 to i32
  %43 = call i32 asm sideeffect "{ .reg .b32 x; ld.shared.b32 x, [$1+$2]; add.s32 $0, $0, x; }", "=r,r,n,0,~{memory}"(i32 %conv31, i32 4, i32 %40) #8, !srcloc !5
  store i32 %43, ptr %loaded, align 4
  %44 = load i32, ptr %loaded, align 4
  %45 = load ptr, ptr %out.addr, align 8
  %arrayidx32 = getelementptr inbounds i32, ptr %45, i64 6
  store i32 %44, ptr %arrayidx32, align 4
  %46 = load i32, ptr %t, align 4
  %conv33 = sitofp i32 %46 to half
  store half %conv33, ptr %half, align 2
  %47 = load i32, ptr %t, align 4
  %conv34 = sitofp i32 %47 to float
  %mul35 = fmul contract float %conv34, 2.570000e+02
  %conv36 = fptrunc contract float %mul35 to bfloat
  store bfloat %conv36, ptr %brain, align 2
  %48 = load half, ptr %half, align 2
  %fneg = fneg contract half %48
  %49 = load half, ptr %half, align 2
  %mul37 = fmul contract half %fneg, %49
  %add38 = fadd contract half %mul37, 0xH3800
  %cmp39 = fcmp contract olt half %add38, 0xHD640
  br i1 %cmp39, label %cond.true, label %cond.false

cond.true:                                        ; preds = %for.end
  %50 = load half, ptr %half, align 2
  %div40 = fdiv contract half %50, 0xH4400
  %conv41 = fptosi half %div40 to i32
  br label %cond.end

cond.false:                                       ; preds = %for.end
  br label %cond.end

cond.end:                                         ; preds = %cond.false, %cond.true
  %cond = phi i32 [ %conv41, %cond.true ], [ -1, %cond.false ]
  %51 = load ptr, ptr %out.addr, align 8
  %arrayidx42 = getelementptr inbounds i32, ptr %51, i64 7
  store i32 %cond, ptr %arrayidx42, align 4
  %52 = load bfloat, ptr %brain, align 2
  %conv43 = fptosi bfloat %52 to i32
  %53 = load ptr, ptr %out.addr, align 8
  %arrayidx44 = getelementptr inbounds i32, ptr %53, i64 8
  store i32 %conv43, ptr %arrayidx44, align 4
  %54 = load i32, ptr %t, align 4
  %55 = load i32, ptr %t, align 4
  %mul45 = mul nsw i32 %54, %55
  %conv46 = sitofp i32 %mul45 to float
  %call47 = call contract float @__nv_sqrtf(float noundef %conv46) #8
  %56 = load i32, ptr %t, align 4
  %rem48 = srem i32 %56, 2
  %conv49 = sitofp i32 %rem48 to float
  %call50 = call contract float @__nv_expf(float noundef %conv49) #8
  %add51 = fadd contract float %call47, %call50
  %conv52 = fptosi float %add51 to i32
  %57 = load ptr, ptr %out.addr, align 8
  %arrayidx53 = getelementptr inbounds i32, ptr %57, i64 9
  store i32 %conv52, ptr %arrayidx53, align 4
  %58 = load ptr, ptr %totals.addr, align 8
  %59 = load i32, ptr %t, align 4
  %60 = atomicrmw add ptr %58, i32 %59 seq_cst, align 4
  %61 = load ptr, ptr %totals.addr, align 8
  %add.ptr54 = getelementptr inbounds i32, ptr %61, i64 1
  %62 = atomicrmw uinc_wrap ptr %add.ptr54, i32 9 seq_cst, align 4
  %63 = load ptr, ptr %totals.addr, align 8
  %add.ptr55 = getelementptr inbounds i32, ptr %63, i64 2
  %64 = load i32, ptr %t, align 4
  %rem56 = srem i32 %64, 8
  %shl = shl i32 1, %rem56
  %65 = call i32 @llvm.nvvm.atomic.or.gen.i.sys.i32.p0(ptr %add.ptr55, i32 %shl)
  ret void
}

; Function Attrs: nocallback nofree nounwind willreturn memory(argmem: readwrite)
declare void @llvm.memcpy.p0.p0.i64(ptr noalias writeonly captures(none), ptr noalias readonly captures(none), i64, i1 immarg) #1

; Function Attrs: convergent mustprogress noinline nounwind optnone
define linkonce_odr dso_local noundef nonnull align 4 dereferenceable(4) ptr @_ZN5ArrayIiLi4EEixEi(ptr noundef nonnull align 4 dereferenceable(16) %this, i32 noundef %index) #2 comdat align 2 {
entry:
  %this.addr = alloca ptr, align 8
  %index.addr = alloca i32, align 4
  store ptr %this, ptr %this.addr, align 8
  store i32 %index, ptr %index.addr, align 4
  %this1 = load ptr, ptr %this.addr, align 8
  %elements = getelementptr inbounds nuw %struct.Array, ptr %this1, i32 0, i32 0
  %0 = load i32, ptr %index.addr, align 4
  %idxprom = sext i32 %0 to i64
  %arrayidx = getelementptr inbounds [4 x i32], ptr %elements, i64 0, i64 %idxprom
  ret ptr %arrayidx
}

; Function Attrs: convergent nocallback nounwind
declare void @llvm.nvvm.barrier.cta.sync.aligned.all(i32) #3

; Function Attrs: convergent mustprogress noinline nounwind optnone
define internal noundef i32 @_ZL11across_warpIZ8featuresEUliiE_EiiT_(i32 noundef %value, ptr noundef byval(%class.anon) align 1 %combine) #2 {
entry:
  %value.addr = alloca i32, align 4
  %distance = alloca i32, align 4
  store i32 %value, ptr %value.addr, align 4
  store i32 16, ptr %distance, align 4
  br label %for.cond

for.cond:                                         ; preds = %for.inc, %entry
  %0 = load i32, ptr %distance, align 4
  %cmp = icmp sgt i32 %0, 0
  br i1 %cmp, label %for.body, label %for.end

for.body:                                         ; preds = %for.cond
  %1 = load i32, ptr %value.addr, align 4
  %2 = load i32, ptr %value.addr, align 4
  %3 = load i32, ptr %distance, align 4
  %4 = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %2, i32 %3, i32 31)
  %call = call noundef i32 @_ZZ8featuresENKUliiE_clEii(ptr noundef nonnull align 1 dereferenceable(1) %combine, i32 noundef %1, i32 noundef %4) #8
  store i32 %call, ptr %value.addr, align 4
  br label %for.inc

for.inc:                                          ; preds = %for.body
  %5 = load i32, ptr %distance, align 4
  %div = sdiv i32 %5, 2
  store i32 %div, ptr %distance, align 4
  br label %for.cond, !llvm.loop !6

for.end:                                          ; preds = %for.cond
  %6 = load i32, ptr %value.addr, align 4
  ret i32 %6
}

; Function Attrs: convergent nocallback nounwind memory(inaccessiblemem: readwrite)
declare i32 @llvm.nvvm.vote.ballot.sync(i32, i1) #4

; Function Attrs: convergent nocallback nounwind
declare i32 @llvm.nvvm.barrier.cta.red.popc.aligned.all(i32, i1) #3

; Function Attrs: convergent nocallback nounwind memory(inaccessiblemem: readwrite)
declare i32 @llvm.nvvm.redux.sync.max(i32, i32) #4

; Function Attrs: convergent nocallback nounwind memory(inaccessiblemem: readwrite)
declare float @llvm.nvvm.shfl.sync.up.f32(i32, float, i32, i32) #4

; Function Attrs: convergent nounwind
declare dso_local float @__nv_sqrtf(float noundef) #5

; Function Attrs: convergent nounwind
declare dso_local float @__nv_expf(float noundef) #5

; Function Attrs: nocallback nounwind memory(argmem: readwrite)
declare i32 @llvm.nvvm.atomic.or.gen.i.sys.i32.p0(ptr captures(none), i32) #6

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 1024) i32 @llvm.nvvm.read.ptx.sreg.tid.x() #7

; Function Attrs: convergent mustprogress noinline nounwind optnone
define internal noundef i32 @_ZZ8featuresENKUliiE_clEii(ptr noundef nonnull align 1 dereferenceable(1) %this, i32 noundef %a, i32 noundef %b) #2 align 2 {
entry:
  %this.addr = alloca ptr, align 8
  %a.addr = alloca i32, align 4
  %b.addr = alloca i32, align 4
  store ptr %this, ptr %this.addr, align 8
  store i32 %a, ptr %a.addr, align 4
  store i32 %b, ptr %b.addr, align 4
  %this1 = load ptr, ptr %this.addr, align 8
  %0 = load i32, ptr %a.addr, align 4
  %1 = load i32, ptr %b.addr, align 4
  %add = add nsw i32 %0, %1
  ret i32 %add
}

; Function Attrs: convergent nocallback nounwind memory(inaccessiblemem: readwrite)
declare i32 @llvm.nvvm.shfl.sync.bfly.i32(i32, i32, i32, i32) #4

attributes #0 = { convergent mustprogress noinline norecurse nounwind optnone "frame-pointer"="all" "no-trapping-math"="true" "nvvm.maxntid"="64" "nvvm.minctasm"="2" "stack-protector-buffer-size"="8" "target-cpu"="sm_80" "target-features"="+ptx70,+ptx88,+sm_80" "uniform-work-group-size"="true" }
attributes #1 = { nocallback nofree nounwind willreturn memory(argmem: readwrite) }
attributes #2 = { convergent mustprogress noinline nounwind optnone "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_80" "target-features"="+ptx70,+ptx88,+sm_80" }
attributes #3 = { convergent nocallback nounwind }
attributes #4 = { convergent nocallback nounwind memory(inaccessiblemem: readwrite) }
attributes #5 = { convergent nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_80" "target-features"="+ptx70,+ptx88,+sm_80" }
attributes #6 = { nocallback nounwind memory(argmem: readwrite) }
attributes #7 = { nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #8 = { convergent nounwind }

!llvm.module.flags = !{!0, !1, !2}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 4, !"nvvm-reflect-ftz", i32 0}
!2 = !{i32 7, !"frame-pointer", i32 2}
!3 = distinct !{!3, !4}
!4 = !{!"llvm.loop.mustprogress"}
!5 = !{i64 1903}
!6 = distinct !{!6, !4, !7}
!7 = !{!"llvm.loop.unroll.enable"}
