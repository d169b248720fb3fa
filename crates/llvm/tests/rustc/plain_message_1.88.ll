; ModuleID = 'plain_message.a16c080924964cd7-cgu.0'
source_filename = "plain_message.a16c080924964cd7-cgu.0"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@alloc_82c4a22d3d17616153611c2fd1353777 = private unnamed_addr constant [8 x i8] c"no zeros", align 1
@alloc_1d1dec0a2f8aa6dde93ab6efb56d796b = private unnamed_addr constant <{ ptr, [8 x i8] }> <{ ptr @alloc_82c4a22d3d17616153611c2fd1353777, [8 x i8] c"\08\00\00\00\00\00\00\00" }>, align 8
@anon.0ba4439ee9a46d9d9f14c60f88f45f87.0 = private unnamed_addr constant <{ [8 x i8], [8 x i8] }> <{ [8 x i8] zeroinitializer, [8 x i8] undef }>, align 8
@alloc_56e8218ef90914dff568e3ceeb025e59 = private unnamed_addr constant [16 x i8] c"plain_message.rs", align 1
@alloc_8969e56ee8e0c69eda0c48404d26e035 = private unnamed_addr constant <{ ptr, [16 x i8] }> <{ ptr @alloc_56e8218ef90914dff568e3ceeb025e59, [16 x i8] c"\10\00\00\00\00\00\00\00\03\00\00\00\18\00\00\00" }>, align 8

; Function Attrs: nounwind nonlazybind
define void @check(i32 noundef %x) unnamed_addr #0 {
start:
  %_3 = alloca [48 x i8], align 8
  %0 = icmp eq i32 %x, 0
  %1 = call i1 @llvm.expect.i1(i1 %0, i1 false)
  br i1 %1, label %bb2, label %bb1

bb2:                                              ; preds = %start
  call void @llvm.lifetime.start.p0(i64 48, ptr %_3)
  store ptr @alloc_1d1dec0a2f8aa6dde93ab6efb56d796b, ptr %_3, align 8
  %2 = getelementptr inbounds i8, ptr %_3, i64 8
  store i64 1, ptr %2, align 8
  %3 = load ptr, ptr @anon.0ba4439ee9a46d9d9f14c60f88f45f87.0, align 8, !align !3, !noundef !4
  %4 = load i64, ptr getelementptr inbounds (i8, ptr @anon.0ba4439ee9a46d9d9f14c60f88f45f87.0, i64 8), align 8
  %5 = getelementptr inbounds i8, ptr %_3, i64 32
  store ptr %3, ptr %5, align 8
  %6 = getelementptr inbounds i8, ptr %5, i64 8
  store i64 %4, ptr %6, align 8
  %7 = getelementptr inbounds i8, ptr %_3, i64 16
  store ptr inttoptr (i64 8 to ptr), ptr %7, align 8
  %8 = getelementptr inbounds i8, ptr %7, i64 8
  store i64 0, ptr %8, align 8
; call core::panicking::panic_fmt
  call void @_ZN4core9panicking9panic_fmt17hc8737e8cca20a7c8E(ptr noalias nocapture noundef readonly align 8 dereferenceable(48) %_3, ptr noalias noundef readonly align 8 dereferenceable(24) @alloc_8969e56ee8e0c69eda0c48404d26e035) #4
  unreachable

bb1:                                              ; preds = %start
  ret void
}

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(none)
declare i1 @llvm.expect.i1(i1, i1) #1

; core::panicking::panic_fmt
; Function Attrs: cold noinline noreturn nounwind nonlazybind
declare void @_ZN4core9panicking9panic_fmt17hc8737e8cca20a7c8E(ptr noalias nocapture noundef readonly align 8 dereferenceable(48), ptr noalias noundef readonly align 8 dereferenceable(24)) unnamed_addr #2

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(i64 immarg, ptr nocapture) #3

attributes #0 = { nounwind nonlazybind "probe-stack"="inline-asm" "target-cpu"="x86-64" }
attributes #1 = { nocallback nofree nosync nounwind willreturn memory(none) }
attributes #2 = { cold noinline noreturn nounwind nonlazybind "probe-stack"="inline-asm" "target-cpu"="x86-64" }
attributes #3 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #4 = { noreturn nounwind }

!llvm.module.flags = !{!0, !1}
!llvm.ident = !{!2}

!0 = !{i32 8, !"PIC Level", i32 2}
!1 = !{i32 2, !"RtLibUseGOT", i32 1}
!2 = !{!"rustc version 1.88.0 (6b00bc388 2025-06-23)"}
!3 = !{i64 8}
!4 = !{}
