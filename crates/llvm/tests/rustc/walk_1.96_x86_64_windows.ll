; ModuleID = 'walk.45e6c56cb0b8a3a0-cgu.0'
source_filename = "walk.45e6c56cb0b8a3a0-cgu.0"
target datalayout = "e-m:w-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-windows-msvc"

%"core::fmt::rt::Argument<'_>" = type { %"core::fmt::rt::ArgumentType<'_>" }
%"core::fmt::rt::ArgumentType<'_>" = type { ptr, [1 x i64] }

@alloc_77b85cd4f7496ec7cf304d05bcc54ac0 = private unnamed_addr constant [8 x i8] c"walk.rs\00", align 1
@alloc_6023b6c62902d0405a434d245216d041 = private unnamed_addr constant <{ ptr, [16 x i8] }> <{ ptr @alloc_77b85cd4f7496ec7cf304d05bcc54ac0, [16 x i8] c"\07\00\00\00\00\00\00\00\0D\00\00\00\05\00\00\00" }>, align 8
@alloc_59d511eed2c21348e33301964a1ff1e2 = private unnamed_addr constant <{ ptr, [16 x i8] }> <{ ptr @alloc_77b85cd4f7496ec7cf304d05bcc54ac0, [16 x i8] c"\07\00\00\00\00\00\00\00\06\00\00\00\18\00\00\00" }>, align 8
@alloc_db7aa2c57685183bcf7df58cf3caba73 = private unnamed_addr constant [14 x i8] c"\C3 \00\00(\04\00\04 of \C0\00", align 1
@alloc_9273648b1c139c926c292bf5214a5aa5 = private unnamed_addr constant <{ ptr, [16 x i8] }> <{ ptr @alloc_77b85cd4f7496ec7cf304d05bcc54ac0, [16 x i8] c"\07\00\00\00\00\00\00\00\08\00\00\00\05\00\00\00" }>, align 8
@alloc_ac134591468e12b84c5d67f5a01aa4a6 = private unnamed_addr constant [7 x i8] c"it fits", align 1
@alloc_adfae3d35cc400232cec82025cd04ec9 = private unnamed_addr constant <{ ptr, [16 x i8] }> <{ ptr @alloc_77b85cd4f7496ec7cf304d05bcc54ac0, [16 x i8] c"\07\00\00\00\00\00\00\00\09\00\00\00\1D\00\00\00" }>, align 8

; core::intrinsics::cold_path
; Function Attrs: cold nounwind uwtable
define internal void @_RNvNtCs9N2lWLRSIT9_4core10intrinsics9cold_path() unnamed_addr #0 {
start:
  ret void
}

; walk::visit
; Function Attrs: noinline nounwind uwtable
define internal void @_ZN4walk5visit17h5c6cb67396745d20E(ptr noalias noundef align 4 dereferenceable(20) %walker, i64 noundef %index) unnamed_addr #1 {
start:
  %_3 = icmp ult i64 %index, 4
  br i1 %_3, label %bb1, label %panic

bb1:                                              ; preds = %start
  %0 = getelementptr inbounds nuw i32, ptr %walker, i64 %index
  %1 = getelementptr inbounds nuw i32, ptr %walker, i64 %index
  %2 = load i32, ptr %1, align 4, !noundef !2
  %3 = add i32 %2, 1
  store i32 %3, ptr %0, align 4
  ret void

panic:                                            ; preds = %start
; call core::panicking::panic_bounds_check
  call void @_RNvNtCs9N2lWLRSIT9_4core9panicking18panic_bounds_check(i64 noundef %index, i64 noundef 4, ptr noalias noundef readonly align 8 captures(address, read_provenance) dereferenceable(24) @alloc_6023b6c62902d0405a434d245216d041) #11
  unreachable
}

; Function Attrs: nounwind uwtable
define noundef i32 @walk(ptr noalias noundef nonnull readonly align 4 captures(address, read_provenance) %input.0, i64 noundef range(i64 0, 2305843009213693952) %input.1, i32 noundef %step) unnamed_addr #2 {
start:
  %_31 = alloca [16 x i8], align 8
  %_26 = alloca [16 x i8], align 8
  %_21 = alloca [8 x i8], align 4
  %_19 = alloca [16 x i8], align 8
  %_18 = alloca [16 x i8], align 8
  %args = alloca [32 x i8], align 8
  %total = alloca [4 x i8], align 4
  %_4 = alloca [16 x i8], align 4
  %walker = alloca [20 x i8], align 4
  call void @llvm.lifetime.start.p0(ptr %walker)
  call void @llvm.lifetime.start.p0(ptr %_4)
  call void @llvm.memset.p0.i64(ptr align 4 %_4, i8 0, i64 16, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %walker, ptr align 4 %_4, i64 16, i1 false)
  %0 = getelementptr inbounds i8, ptr %walker, i64 16
  store i8 0, ptr %0, align 4
  %1 = getelementptr inbounds i8, ptr %0, i64 2
  store i16 0, ptr %1, align 2
  call void @llvm.lifetime.end.p0(ptr %_4)
  %_10 = icmp ult i64 0, %input.1
  br i1 %_10, label %bb1, label %panic

bb1:                                              ; preds = %start
  %2 = getelementptr inbounds nuw i32, ptr %input.0, i64 0
  %_8 = load i32, ptr %2, align 4, !noundef !2
  %_7 = zext i32 %_8 to i64
; call walk::visit
  call void @_ZN4walk5visit17h5c6cb67396745d20E(ptr noalias noundef align 4 dereferenceable(20) %walker, i64 noundef %_7) #12
  %3 = getelementptr inbounds nuw i32, ptr %walker, i64 1
  %4 = load i32, ptr %3, align 4, !noundef !2
  store i32 %4, ptr %total, align 4
  %5 = load i32, ptr %total, align 4, !noundef !2
  %_12 = icmp ult i32 %5, %step
  %6 = call i1 @llvm.expect.i1(i1 %_12, i1 true)
  br i1 %6, label %bb3, label %bb4

panic:                                            ; preds = %start
; call core::panicking::panic_bounds_check
  call void @_RNvNtCs9N2lWLRSIT9_4core9panicking18panic_bounds_check(i64 noundef 0, i64 noundef %input.1, ptr noalias noundef readonly align 8 captures(address, read_provenance) dereferenceable(24) @alloc_59d511eed2c21348e33301964a1ff1e2) #11
  unreachable

bb4:                                              ; preds = %bb1
  %args1 = getelementptr inbounds nuw i32, ptr %walker, i64 2
  call void @llvm.lifetime.start.p0(ptr %args)
  call void @llvm.lifetime.start.p0(ptr %_18)
  call void @llvm.lifetime.start.p0(ptr %_26)
  %7 = icmp ne ptr %total, null
  call void @llvm.assume(i1 %7)
  store ptr %total, ptr %_26, align 8
  %8 = getelementptr inbounds i8, ptr %_26, i64 8
  store ptr @_RNvXs8_NtNtNtCs9N2lWLRSIT9_4core3fmt3num3impmNtB9_7Display3fmt, ptr %8, align 8
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %_18, ptr align 8 %_26, i64 16, i1 false)
  call void @llvm.lifetime.end.p0(ptr %_26)
  call void @llvm.lifetime.start.p0(ptr %_19)
  call void @llvm.lifetime.start.p0(ptr %_31)
  %9 = icmp ne ptr %args1, null
  call void @llvm.assume(i1 %9)
  store ptr %args1, ptr %_31, align 8
  %10 = getelementptr inbounds i8, ptr %_31, i64 8
  store ptr @_RNvXs8_NtNtNtCs9N2lWLRSIT9_4core3fmt3num3impmNtB9_7Display3fmt, ptr %10, align 8
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %_19, ptr align 8 %_31, i64 16, i1 false)
  call void @llvm.lifetime.end.p0(ptr %_31)
  %11 = getelementptr inbounds nuw %"core::fmt::rt::Argument<'_>", ptr %args, i64 0
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %11, ptr align 8 %_18, i64 16, i1 false)
  %12 = getelementptr inbounds nuw %"core::fmt::rt::Argument<'_>", ptr %args, i64 1
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %12, ptr align 8 %_19, i64 16, i1 false)
  call void @llvm.lifetime.end.p0(ptr %_19)
  call void @llvm.lifetime.end.p0(ptr %_18)
; call core::panicking::panic_fmt
  call void @_RNvNtCs9N2lWLRSIT9_4core9panicking9panic_fmt(ptr noundef nonnull @alloc_db7aa2c57685183bcf7df58cf3caba73, ptr noundef nonnull %args, ptr noalias noundef readonly align 8 captures(address, read_provenance) dereferenceable(24) @alloc_9273648b1c139c926c292bf5214a5aa5) #11
  unreachable

bb3:                                              ; preds = %bb1
  call void @llvm.lifetime.start.p0(ptr %_21)
  %13 = load i32, ptr %total, align 4, !noundef !2
  %14 = call { i32, i1 } @llvm.umul.with.overflow.i32(i32 %13, i32 %step)
  %_24.0 = extractvalue { i32, i1 } %14, 0
  %_24.1 = extractvalue { i32, i1 } %14, 1
  %15 = call i1 @llvm.expect.i1(i1 %_24.1, i1 false)
  br i1 %15, label %bb5, label %bb7

bb7:                                              ; preds = %bb3
  %16 = getelementptr inbounds i8, ptr %_21, i64 4
  store i32 %_24.0, ptr %16, align 4
  store i32 1, ptr %_21, align 4
  %17 = getelementptr inbounds i8, ptr %_21, i64 4
  %_0 = load i32, ptr %17, align 4, !noundef !2
  call void @llvm.lifetime.end.p0(ptr %_21)
  call void @llvm.lifetime.end.p0(ptr %walker)
  ret i32 %_0

bb5:                                              ; preds = %bb3
; call core::option::expect_failed
  call void @_RNvNtCs9N2lWLRSIT9_4core6option13expect_failed(ptr noalias noundef nonnull readonly captures(address, read_provenance) @alloc_ac134591468e12b84c5d67f5a01aa4a6, i64 noundef 7, ptr noalias noundef readonly align 8 captures(address, read_provenance) dereferenceable(24) @alloc_adfae3d35cc400232cec82025cd04ec9) #11
  unreachable
}

; core::panicking::panic_bounds_check
; Function Attrs: cold minsize noinline noreturn nounwind optsize uwtable
declare void @_RNvNtCs9N2lWLRSIT9_4core9panicking18panic_bounds_check(i64 noundef, i64 noundef, ptr noalias noundef readonly align 8 captures(address, read_provenance) dereferenceable(24)) unnamed_addr #3

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(ptr captures(none)) #4

; Function Attrs: nocallback nofree nounwind willreturn memory(argmem: write)
declare void @llvm.memset.p0.i64(ptr writeonly captures(none), i8, i64, i1 immarg) #5

; Function Attrs: nocallback nofree nounwind willreturn memory(argmem: readwrite)
declare void @llvm.memcpy.p0.p0.i64(ptr noalias writeonly captures(none), ptr noalias readonly captures(none), i64, i1 immarg) #6

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(ptr captures(none)) #4

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(none)
declare i1 @llvm.expect.i1(i1, i1) #7

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: write)
declare void @llvm.assume(i1 noundef) #8

; <u32 as core::fmt::Display>::fmt
; Function Attrs: nounwind uwtable
declare noundef zeroext i1 @_RNvXs8_NtNtNtCs9N2lWLRSIT9_4core3fmt3num3impmNtB9_7Display3fmt(ptr noalias noundef readonly align 4 captures(address, read_provenance) dereferenceable(4), ptr noalias noundef align 8 dereferenceable(24)) unnamed_addr #2

; core::panicking::panic_fmt
; Function Attrs: cold noinline noreturn nounwind uwtable
declare void @_RNvNtCs9N2lWLRSIT9_4core9panicking9panic_fmt(ptr noundef nonnull, ptr noundef nonnull, ptr noalias noundef readonly align 8 captures(address, read_provenance) dereferenceable(24)) unnamed_addr #9

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare { i32, i1 } @llvm.umul.with.overflow.i32(i32, i32) #10

; core::option::expect_failed
; Function Attrs: cold noinline noreturn nounwind uwtable
declare void @_RNvNtCs9N2lWLRSIT9_4core6option13expect_failed(ptr noalias noundef nonnull readonly captures(address, read_provenance), i64 noundef, ptr noalias noundef readonly align 8 captures(address, read_provenance) dereferenceable(24)) unnamed_addr #9

attributes #0 = { cold nounwind uwtable "target-cpu"="x86-64" "target-features"="+cx16,+sse,+sse2,+sse3,+sahf" }
attributes #1 = { noinline nounwind uwtable "target-cpu"="x86-64" "target-features"="+cx16,+sse,+sse2,+sse3,+sahf" }
attributes #2 = { nounwind uwtable "target-cpu"="x86-64" "target-features"="+cx16,+sse,+sse2,+sse3,+sahf" }
attributes #3 = { cold minsize noinline noreturn nounwind optsize uwtable "target-cpu"="x86-64" "target-features"="+cx16,+sse,+sse2,+sse3,+sahf" }
attributes #4 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #5 = { nocallback nofree nounwind willreturn memory(argmem: write) }
attributes #6 = { nocallback nofree nounwind willreturn memory(argmem: readwrite) }
attributes #7 = { nocallback nofree nosync nounwind willreturn memory(none) }
attributes #8 = { nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: write) }
attributes #9 = { cold noinline noreturn nounwind uwtable "target-cpu"="x86-64" "target-features"="+cx16,+sse,+sse2,+sse3,+sahf" }
attributes #10 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
attributes #11 = { noinline noreturn nounwind }
attributes #12 = { noinline nounwind }

!llvm.module.flags = !{!0}
!llvm.ident = !{!1}

!0 = !{i32 8, !"PIC Level", i32 2}
!1 = !{!"rustc version 1.96.0 (ac68faa20 2026-05-25)"}
!2 = !{}
