; ModuleID = 'walk.87d9f96ffcad29e2-cgu.0'
source_filename = "walk.87d9f96ffcad29e2-cgu.0"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

%"core::fmt::rt::Argument<'_>" = type { %"core::fmt::rt::ArgumentType<'_>" }
%"core::fmt::rt::ArgumentType<'_>" = type { ptr, [1 x i64] }

@alloc_ec7b5962665e9182a0f4a2327e072d80 = private unnamed_addr constant [7 x i8] c"walk.rs", align 1
@alloc_1d47c8ebd64501c5d31b0c9787d3da89 = private unnamed_addr constant <{ ptr, [16 x i8] }> <{ ptr @alloc_ec7b5962665e9182a0f4a2327e072d80, [16 x i8] c"\07\00\00\00\00\00\00\00\06\00\00\00\18\00\00\00" }>, align 8
@alloc_5ca92bb75b4a5ea3101bf4b43ac13496 = private unnamed_addr constant [4 x i8] c" of ", align 1
@alloc_32b9e71981f0237c917d49f585192636 = private unnamed_addr constant <{ ptr, [8 x i8], ptr, [8 x i8] }> <{ ptr inttoptr (i64 1 to ptr), [8 x i8] zeroinitializer, ptr @alloc_5ca92bb75b4a5ea3101bf4b43ac13496, [8 x i8] c"\04\00\00\00\00\00\00\00" }>, align 8
@alloc_d5e6a0489765acd4e9df775da5cbf44f = private unnamed_addr constant <{ [2 x i8], [14 x i8], [4 x i8], [12 x i8], [12 x i8], [4 x i8], [2 x i8], [14 x i8], [2 x i8], [14 x i8], [12 x i8], [4 x i8] }> <{ [2 x i8] c"\02\00", [14 x i8] undef, [4 x i8] c"\00\00\04\00", [12 x i8] undef, [12 x i8] c"\00\00\00\00\00\00\00\00 \00\00\A8", [4 x i8] undef, [2 x i8] c"\02\00", [14 x i8] undef, [2 x i8] c"\02\00", [14 x i8] undef, [12 x i8] c"\01\00\00\00\00\00\00\00 \00\00\E0", [4 x i8] undef }>, align 8
@alloc_61981e822bd0a40222c56fb7249b2a69 = private unnamed_addr constant <{ ptr, [16 x i8] }> <{ ptr @alloc_ec7b5962665e9182a0f4a2327e072d80, [16 x i8] c"\07\00\00\00\00\00\00\00\08\00\00\00\05\00\00\00" }>, align 8
@alloc_ac134591468e12b84c5d67f5a01aa4a6 = private unnamed_addr constant [7 x i8] c"it fits", align 1
@alloc_76d317e4b80ce89a900c0e44bfc467cc = private unnamed_addr constant <{ ptr, [16 x i8] }> <{ ptr @alloc_ec7b5962665e9182a0f4a2327e072d80, [16 x i8] c"\07\00\00\00\00\00\00\00\09\00\00\00\1D\00\00\00" }>, align 8
@alloc_5e3587ce964510b84ba0c6d9131f3ea1 = private unnamed_addr constant <{ ptr, [16 x i8] }> <{ ptr @alloc_ec7b5962665e9182a0f4a2327e072d80, [16 x i8] c"\07\00\00\00\00\00\00\00\0D\00\00\00\05\00\00\00" }>, align 8

; core::intrinsics::cold_path
; Function Attrs: cold nounwind nonlazybind
define internal void @_ZN4core10intrinsics9cold_path17hc9855b89b0cf6356E() unnamed_addr #0 {
start:
  ret void
}

; Function Attrs: nounwind nonlazybind
define noundef i32 @walk(ptr noalias noundef nonnull readonly align 4 %input.0, i64 noundef %input.1, i32 noundef %step) unnamed_addr #1 {
start:
  %_41 = alloca [16 x i8], align 8
  %_35 = alloca [16 x i8], align 8
  %_29 = alloca [16 x i8], align 8
  %_24 = alloca [8 x i8], align 4
  %_22 = alloca [16 x i8], align 8
  %_21 = alloca [16 x i8], align 8
  %_18 = alloca [32 x i8], align 8
  %_14 = alloca [48 x i8], align 8
  %total = alloca [4 x i8], align 4
  %_4 = alloca [16 x i8], align 4
  %walker = alloca [20 x i8], align 4
  call void @llvm.lifetime.start.p0(i64 20, ptr %walker)
  call void @llvm.lifetime.start.p0(i64 16, ptr %_4)
  call void @llvm.memset.p0.i64(ptr align 4 %_4, i8 0, i64 16, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %walker, ptr align 4 %_4, i64 16, i1 false)
  %0 = getelementptr inbounds i8, ptr %walker, i64 16
  store i8 0, ptr %0, align 4
  %1 = getelementptr inbounds i8, ptr %0, i64 2
  store i16 0, ptr %1, align 2
  call void @llvm.lifetime.end.p0(i64 16, ptr %_4)
  %_10 = icmp ult i64 0, %input.1
  br i1 %_10, label %bb1, label %panic

bb1:                                              ; preds = %start
  %2 = getelementptr inbounds nuw i32, ptr %input.0, i64 0
  %_8 = load i32, ptr %2, align 4, !noundef !3
  %_7 = zext i32 %_8 to i64
; call walk::visit
  call void @_ZN4walk5visit17ha5cbeec036141e2eE(ptr noalias noundef align 4 dereferenceable(20) %walker, i64 noundef %_7) #10
  %3 = getelementptr inbounds nuw i32, ptr %walker, i64 1
  %4 = load i32, ptr %3, align 4, !noundef !3
  store i32 %4, ptr %total, align 4
  %5 = load i32, ptr %total, align 4, !noundef !3
  %_12 = icmp ult i32 %5, %step
  %6 = call i1 @llvm.expect.i1(i1 %_12, i1 true)
  br i1 %6, label %bb3, label %bb4

panic:                                            ; preds = %start
; call core::panicking::panic_bounds_check
  call void @_ZN4core9panicking18panic_bounds_check17hda0827d94e974e71E(i64 noundef 0, i64 noundef %input.1, ptr noalias noundef readonly align 8 dereferenceable(24) @alloc_1d47c8ebd64501c5d31b0c9787d3da89) #11
  unreachable

bb4:                                              ; preds = %bb1
  call void @llvm.lifetime.start.p0(i64 48, ptr %_14)
  call void @llvm.lifetime.start.p0(i64 32, ptr %_18)
  %args = getelementptr inbounds nuw i32, ptr %walker, i64 2
  call void @llvm.lifetime.start.p0(i64 16, ptr %_21)
  call void @llvm.lifetime.start.p0(i64 16, ptr %_29)
  store ptr %total, ptr %_29, align 8
  %7 = getelementptr inbounds i8, ptr %_29, i64 8
  store ptr @"_ZN4core3fmt3num3imp52_$LT$impl$u20$core..fmt..Display$u20$for$u20$u32$GT$3fmt17heae17e31cadbc382E", ptr %7, align 8
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %_21, ptr align 8 %_29, i64 16, i1 false)
  call void @llvm.lifetime.end.p0(i64 16, ptr %_29)
  call void @llvm.lifetime.start.p0(i64 16, ptr %_22)
  call void @llvm.lifetime.start.p0(i64 16, ptr %_35)
  store ptr %args, ptr %_35, align 8
  %8 = getelementptr inbounds i8, ptr %_35, i64 8
  store ptr @"_ZN4core3fmt3num3imp52_$LT$impl$u20$core..fmt..Display$u20$for$u20$u32$GT$3fmt17heae17e31cadbc382E", ptr %8, align 8
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %_22, ptr align 8 %_35, i64 16, i1 false)
  call void @llvm.lifetime.end.p0(i64 16, ptr %_35)
  %9 = getelementptr inbounds nuw %"core::fmt::rt::Argument<'_>", ptr %_18, i64 0
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %9, ptr align 8 %_21, i64 16, i1 false)
  %10 = getelementptr inbounds nuw %"core::fmt::rt::Argument<'_>", ptr %_18, i64 1
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %10, ptr align 8 %_22, i64 16, i1 false)
  call void @llvm.lifetime.end.p0(i64 16, ptr %_22)
  call void @llvm.lifetime.end.p0(i64 16, ptr %_21)
  call void @llvm.lifetime.start.p0(i64 16, ptr %_41)
  store ptr @alloc_d5e6a0489765acd4e9df775da5cbf44f, ptr %_41, align 8
  %11 = getelementptr inbounds i8, ptr %_41, i64 8
  store i64 2, ptr %11, align 8
  store ptr @alloc_32b9e71981f0237c917d49f585192636, ptr %_14, align 8
  %12 = getelementptr inbounds i8, ptr %_14, i64 8
  store i64 2, ptr %12, align 8
  %13 = load ptr, ptr %_41, align 8, !align !4, !noundef !3
  %14 = getelementptr inbounds i8, ptr %_41, i64 8
  %15 = load i64, ptr %14, align 8
  %16 = getelementptr inbounds i8, ptr %_14, i64 32
  store ptr %13, ptr %16, align 8
  %17 = getelementptr inbounds i8, ptr %16, i64 8
  store i64 %15, ptr %17, align 8
  %18 = getelementptr inbounds i8, ptr %_14, i64 16
  store ptr %_18, ptr %18, align 8
  %19 = getelementptr inbounds i8, ptr %18, i64 8
  store i64 2, ptr %19, align 8
  call void @llvm.lifetime.end.p0(i64 16, ptr %_41)
; call core::panicking::panic_fmt
  call void @_ZN4core9panicking9panic_fmt17hc8737e8cca20a7c8E(ptr noalias nocapture noundef readonly align 8 dereferenceable(48) %_14, ptr noalias noundef readonly align 8 dereferenceable(24) @alloc_61981e822bd0a40222c56fb7249b2a69) #11
  unreachable

bb3:                                              ; preds = %bb1
  call void @llvm.lifetime.start.p0(i64 8, ptr %_24)
  %20 = load i32, ptr %total, align 4, !noundef !3
  %21 = call { i32, i1 } @llvm.umul.with.overflow.i32(i32 %20, i32 %step)
  %_27.0 = extractvalue { i32, i1 } %21, 0
  %_27.1 = extractvalue { i32, i1 } %21, 1
  %22 = call i1 @llvm.expect.i1(i1 %_27.1, i1 false)
  br i1 %22, label %bb5, label %bb7

bb7:                                              ; preds = %bb3
  %23 = getelementptr inbounds i8, ptr %_24, i64 4
  store i32 %_27.0, ptr %23, align 4
  store i32 1, ptr %_24, align 4
  %24 = getelementptr inbounds i8, ptr %_24, i64 4
  %_0 = load i32, ptr %24, align 4, !noundef !3
  call void @llvm.lifetime.end.p0(i64 8, ptr %_24)
  call void @llvm.lifetime.end.p0(i64 20, ptr %walker)
  ret i32 %_0

bb5:                                              ; preds = %bb3
; call core::option::expect_failed
  call void @_ZN4core6option13expect_failed17h1fcc4e32848a6083E(ptr noalias noundef nonnull readonly align 1 @alloc_ac134591468e12b84c5d67f5a01aa4a6, i64 noundef 7, ptr noalias noundef readonly align 8 dereferenceable(24) @alloc_76d317e4b80ce89a900c0e44bfc467cc) #11
  unreachable
}

; walk::visit
; Function Attrs: noinline nounwind nonlazybind
define internal void @_ZN4walk5visit17ha5cbeec036141e2eE(ptr noalias noundef align 4 dereferenceable(20) %walker, i64 noundef %index) unnamed_addr #2 {
start:
  %_3 = icmp ult i64 %index, 4
  br i1 %_3, label %bb1, label %panic

bb1:                                              ; preds = %start
  %0 = getelementptr inbounds nuw i32, ptr %walker, i64 %index
  %1 = getelementptr inbounds nuw i32, ptr %walker, i64 %index
  %2 = load i32, ptr %1, align 4, !noundef !3
  %3 = add i32 %2, 1
  store i32 %3, ptr %0, align 4
  ret void

panic:                                            ; preds = %start
; call core::panicking::panic_bounds_check
  call void @_ZN4core9panicking18panic_bounds_check17hda0827d94e974e71E(i64 noundef %index, i64 noundef 4, ptr noalias noundef readonly align 8 dereferenceable(24) @alloc_5e3587ce964510b84ba0c6d9131f3ea1) #11
  unreachable
}

; Function Attrs: nocallback nofree nounwind willreturn memory(argmem: write)
declare void @llvm.memset.p0.i64(ptr nocapture writeonly, i8, i64, i1 immarg) #3

; Function Attrs: nocallback nofree nounwind willreturn memory(argmem: readwrite)
declare void @llvm.memcpy.p0.p0.i64(ptr noalias nocapture writeonly, ptr noalias nocapture readonly, i64, i1 immarg) #4

; core::panicking::panic_bounds_check
; Function Attrs: cold minsize noinline noreturn nounwind nonlazybind optsize
declare void @_ZN4core9panicking18panic_bounds_check17hda0827d94e974e71E(i64 noundef, i64 noundef, ptr noalias noundef readonly align 8 dereferenceable(24)) unnamed_addr #5

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(none)
declare i1 @llvm.expect.i1(i1, i1) #6

; core::fmt::num::imp::<impl core::fmt::Display for u32>::fmt
; Function Attrs: nounwind nonlazybind
declare noundef zeroext i1 @"_ZN4core3fmt3num3imp52_$LT$impl$u20$core..fmt..Display$u20$for$u20$u32$GT$3fmt17heae17e31cadbc382E"(ptr noalias noundef readonly align 4 dereferenceable(4), ptr noalias noundef align 8 dereferenceable(24)) unnamed_addr #1

; core::panicking::panic_fmt
; Function Attrs: cold noinline noreturn nounwind nonlazybind
declare void @_ZN4core9panicking9panic_fmt17hc8737e8cca20a7c8E(ptr noalias nocapture noundef readonly align 8 dereferenceable(48), ptr noalias noundef readonly align 8 dereferenceable(24)) unnamed_addr #7

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare { i32, i1 } @llvm.umul.with.overflow.i32(i32, i32) #8

; core::option::expect_failed
; Function Attrs: cold noinline noreturn nounwind nonlazybind
declare void @_ZN4core6option13expect_failed17h1fcc4e32848a6083E(ptr noalias noundef nonnull readonly align 1, i64 noundef, ptr noalias noundef readonly align 8 dereferenceable(24)) unnamed_addr #7

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(i64 immarg, ptr nocapture) #9

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(i64 immarg, ptr nocapture) #9

attributes #0 = { cold nounwind nonlazybind "probe-stack"="inline-asm" "target-cpu"="x86-64" }
attributes #1 = { nounwind nonlazybind "probe-stack"="inline-asm" "target-cpu"="x86-64" }
attributes #2 = { noinline nounwind nonlazybind "probe-stack"="inline-asm" "target-cpu"="x86-64" }
attributes #3 = { nocallback nofree nounwind willreturn memory(argmem: write) }
attributes #4 = { nocallback nofree nounwind willreturn memory(argmem: readwrite) }
attributes #5 = { cold minsize noinline noreturn nounwind nonlazybind optsize "probe-stack"="inline-asm" "target-cpu"="x86-64" }
attributes #6 = { nocallback nofree nosync nounwind willreturn memory(none) }
attributes #7 = { cold noinline noreturn nounwind nonlazybind "probe-stack"="inline-asm" "target-cpu"="x86-64" }
attributes #8 = { nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #9 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #10 = { nounwind }
attributes #11 = { noreturn nounwind }

!llvm.module.flags = !{!0, !1}
!llvm.ident = !{!2}

!0 = !{i32 8, !"PIC Level", i32 2}
!1 = !{i32 2, !"RtLibUseGOT", i32 1}
!2 = !{!"rustc version 1.88.0 (6b00bc388 2025-06-23)"}
!3 = !{}
!4 = !{i64 8}
