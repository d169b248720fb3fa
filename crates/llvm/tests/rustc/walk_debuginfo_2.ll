; ModuleID = 'walk.3931aa16d4fbd2de-cgu.0'
source_filename = "walk.3931aa16d4fbd2de-cgu.0"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

%"core::fmt::rt::Argument<'_>" = type { %"core::fmt::rt::ArgumentType<'_>" }
%"core::fmt::rt::ArgumentType<'_>" = type { ptr, [1 x i64] }

@alloc_77b85cd4f7496ec7cf304d05bcc54ac0 = private unnamed_addr constant [8 x i8] c"walk.rs\00", align 1
@alloc_6023b6c62902d0405a434d245216d041 = private unnamed_addr constant <{ ptr, [16 x i8] }> <{ ptr @alloc_77b85cd4f7496ec7cf304d05bcc54ac0, [16 x i8] c"\07\00\00\00\00\00\00\00\0D\00\00\00\05\00\00\00" }>, align 8
@alloc_db7aa2c57685183bcf7df58cf3caba73 = private unnamed_addr constant [14 x i8] c"\C3 \00\00(\04\00\04 of \C0\00", align 1
@alloc_ac134591468e12b84c5d67f5a01aa4a6 = private unnamed_addr constant [7 x i8] c"it fits", align 1
@alloc_59d511eed2c21348e33301964a1ff1e2 = private unnamed_addr constant <{ ptr, [16 x i8] }> <{ ptr @alloc_77b85cd4f7496ec7cf304d05bcc54ac0, [16 x i8] c"\07\00\00\00\00\00\00\00\06\00\00\00\18\00\00\00" }>, align 8
@alloc_9273648b1c139c926c292bf5214a5aa5 = private unnamed_addr constant <{ ptr, [16 x i8] }> <{ ptr @alloc_77b85cd4f7496ec7cf304d05bcc54ac0, [16 x i8] c"\07\00\00\00\00\00\00\00\08\00\00\00\05\00\00\00" }>, align 8
@anon.46f9631576015f35f527af2bc67351a6.0 = private unnamed_addr constant <{ [4 x i8], [4 x i8] }> <{ [4 x i8] zeroinitializer, [4 x i8] undef }>, align 4
@alloc_adfae3d35cc400232cec82025cd04ec9 = private unnamed_addr constant <{ ptr, [16 x i8] }> <{ ptr @alloc_77b85cd4f7496ec7cf304d05bcc54ac0, [16 x i8] c"\07\00\00\00\00\00\00\00\09\00\00\00\1D\00\00\00" }>, align 8

; core::intrinsics::cold_path
; Function Attrs: cold nounwind nonlazybind uwtable
define internal void @_RNvNtCsgEmfK2I1SDS_4core10intrinsics9cold_path() unnamed_addr #0 !dbg !7 {
start:
  ret void, !dbg !14
}

; walk::visit
; Function Attrs: noinline nounwind nonlazybind uwtable
define internal void @_ZN4walk5visit17h1f18d6e34a171d6cE(ptr noalias noundef align 4 dereferenceable(20) %walker, i64 noundef %index) unnamed_addr #1 !dbg !15 {
start:
  %index.dbg.spill = alloca [8 x i8], align 8
  %walker.dbg.spill = alloca [8 x i8], align 8
  store ptr %walker, ptr %walker.dbg.spill, align 8
    #dbg_declare(ptr %walker.dbg.spill, !38, !DIExpression(), !40)
  store i64 %index, ptr %index.dbg.spill, align 8
    #dbg_declare(ptr %index.dbg.spill, !39, !DIExpression(), !41)
  %_3 = icmp ult i64 %index, 4, !dbg !42
  br i1 %_3, label %bb1, label %panic, !dbg !42

bb1:                                              ; preds = %start
  %0 = getelementptr inbounds nuw i32, ptr %walker, i64 %index, !dbg !42
  %1 = getelementptr inbounds nuw i32, ptr %walker, i64 %index, !dbg !42
  %2 = load i32, ptr %1, align 4, !dbg !42, !noundef !13
  %3 = add i32 %2, 1, !dbg !42
  store i32 %3, ptr %0, align 4, !dbg !42
  ret void, !dbg !43

panic:                                            ; preds = %start
; call core::panicking::panic_bounds_check
  call void @_RNvNtCsgEmfK2I1SDS_4core9panicking18panic_bounds_check(i64 noundef %index, i64 noundef 4, ptr noalias noundef readonly align 8 captures(address, read_provenance) dereferenceable(24) @alloc_6023b6c62902d0405a434d245216d041) #11, !dbg !42
  unreachable, !dbg !42
}

; Function Attrs: nounwind nonlazybind uwtable
define noundef i32 @walk(ptr noalias noundef nonnull readonly align 4 captures(address, read_provenance) %input.0, i64 noundef range(i64 0, 2305843009213693952) %input.1, i32 noundef %step) unnamed_addr #2 !dbg !44 {
start:
  %val.dbg.spill = alloca [4 x i8], align 4
  %b.dbg.spill = alloca [1 x i8], align 1
  %a.dbg.spill = alloca [4 x i8], align 4
  %args.dbg.spill3 = alloca [8 x i8], align 8
  %args.dbg.spill2 = alloca [8 x i8], align 8
  %args.dbg.spill = alloca [8 x i8], align 8
  %msg.dbg.spill = alloca [16 x i8], align 8
  %template.dbg.spill = alloca [8 x i8], align 8
  %step.dbg.spill = alloca [4 x i8], align 4
  %input.dbg.spill = alloca [16 x i8], align 8
  %_31 = alloca [16 x i8], align 8
  %_26 = alloca [16 x i8], align 8
  %self = alloca [8 x i8], align 4
  %_19 = alloca [16 x i8], align 8
  %_18 = alloca [16 x i8], align 8
  %args = alloca [32 x i8], align 8
  %total = alloca [4 x i8], align 4
  %_4 = alloca [16 x i8], align 4
  %walker = alloca [20 x i8], align 4
  store ptr %input.0, ptr %input.dbg.spill, align 8
  %0 = getelementptr inbounds i8, ptr %input.dbg.spill, i64 8
  store i64 %input.1, ptr %0, align 8
    #dbg_declare(ptr %input.dbg.spill, !53, !DIExpression(), !149)
  store i32 %step, ptr %step.dbg.spill, align 4
    #dbg_declare(ptr %step.dbg.spill, !54, !DIExpression(), !150)
    #dbg_declare(ptr %step.dbg.spill, !151, !DIExpression(), !178)
    #dbg_declare(ptr %step.dbg.spill, !180, !DIExpression(), !190)
    #dbg_declare(ptr %walker, !55, !DIExpression(), !192)
    #dbg_declare(ptr %total, !57, !DIExpression(), !193)
    #dbg_declare(ptr %total, !173, !DIExpression(), !194)
    #dbg_declare(ptr %total, !189, !DIExpression(), !195)
    #dbg_declare(ptr %args, !68, !DIExpression(), !196)
    #dbg_declare(ptr %self, !197, !DIExpression(), !233)
  store ptr @alloc_db7aa2c57685183bcf7df58cf3caba73, ptr %template.dbg.spill, align 8, !dbg !235
    #dbg_declare(ptr %template.dbg.spill, !261, !DIExpression(), !235)
  store ptr @alloc_ac134591468e12b84c5d67f5a01aa4a6, ptr %msg.dbg.spill, align 8, !dbg !265
  %1 = getelementptr inbounds i8, ptr %msg.dbg.spill, i64 8, !dbg !265
  store i64 7, ptr %1, align 8, !dbg !265
    #dbg_declare(ptr %msg.dbg.spill, !230, !DIExpression(), !265)
  call void @llvm.lifetime.start.p0(ptr %walker), !dbg !266
  call void @llvm.lifetime.start.p0(ptr %_4), !dbg !267
  call void @llvm.memset.p0.i64(ptr align 4 %_4, i8 0, i64 16, i1 false), !dbg !267
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %walker, ptr align 4 %_4, i64 16, i1 false), !dbg !268
  %2 = getelementptr inbounds i8, ptr %walker, i64 16, !dbg !268
  store i8 0, ptr %2, align 4, !dbg !268
  %3 = getelementptr inbounds i8, ptr %2, i64 2, !dbg !268
  store i16 0, ptr %3, align 2, !dbg !268
  call void @llvm.lifetime.end.p0(ptr %_4), !dbg !269
  %_10 = icmp ult i64 0, %input.1, !dbg !270
  br i1 %_10, label %bb1, label %panic, !dbg !270

bb1:                                              ; preds = %start
  %4 = getelementptr inbounds nuw i32, ptr %input.0, i64 0, !dbg !270
  %_8 = load i32, ptr %4, align 4, !dbg !270, !noundef !13
  %_7 = zext i32 %_8 to i64, !dbg !270
; call walk::visit
  call void @_ZN4walk5visit17h1f18d6e34a171d6cE(ptr noalias noundef align 4 dereferenceable(20) %walker, i64 noundef %_7) #12, !dbg !271
  %5 = getelementptr inbounds nuw i32, ptr %walker, i64 1, !dbg !272
  %6 = load i32, ptr %5, align 4, !dbg !272, !noundef !13
  store i32 %6, ptr %total, align 4, !dbg !272
  %7 = load i32, ptr %total, align 4, !dbg !273, !noundef !13
  %_12 = icmp ult i32 %7, %step, !dbg !273
  %8 = call i1 @llvm.expect.i1(i1 %_12, i1 true), !dbg !273
  br i1 %8, label %bb3, label %bb4, !dbg !273

panic:                                            ; preds = %start
; call core::panicking::panic_bounds_check
  call void @_RNvNtCsgEmfK2I1SDS_4core9panicking18panic_bounds_check(i64 noundef 0, i64 noundef %input.1, ptr noalias noundef readonly align 8 captures(address, read_provenance) dereferenceable(24) @alloc_59d511eed2c21348e33301964a1ff1e2) #11, !dbg !270
  unreachable, !dbg !270

bb4:                                              ; preds = %bb1
  %args1 = getelementptr inbounds nuw i32, ptr %walker, i64 2, !dbg !274
  store ptr %args1, ptr %args.dbg.spill, align 8, !dbg !274
    #dbg_declare(ptr %args.dbg.spill, !59, !DIExpression(DW_OP_LLVM_fragment, 0, 64), !275)
    #dbg_declare(ptr %args.dbg.spill, !276, !DIExpression(), !283)
    #dbg_declare(ptr %args.dbg.spill, !286, !DIExpression(), !297)
  store ptr %total, ptr %args.dbg.spill2, align 8, !dbg !274
    #dbg_declare(ptr %args.dbg.spill2, !59, !DIExpression(DW_OP_LLVM_fragment, 64, 64), !275)
    #dbg_declare(ptr %args.dbg.spill2, !276, !DIExpression(), !300)
    #dbg_declare(ptr %args.dbg.spill2, !286, !DIExpression(), !301)
  call void @llvm.lifetime.start.p0(ptr %args), !dbg !275
  call void @llvm.lifetime.start.p0(ptr %_18), !dbg !275
  call void @llvm.lifetime.start.p0(ptr %_26), !dbg !303
  %9 = icmp ne ptr %total, null, !dbg !304
  call void @llvm.assume(i1 %9), !dbg !304
  store ptr %total, ptr %_26, align 8, !dbg !303
  %10 = getelementptr inbounds i8, ptr %_26, i64 8, !dbg !303
  store ptr @_RNvXs8_NtNtNtCsgEmfK2I1SDS_4core3fmt3num3impmNtB9_7Display3fmt, ptr %10, align 8, !dbg !303
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %_18, ptr align 8 %_26, i64 16, i1 false), !dbg !312
  call void @llvm.lifetime.end.p0(ptr %_26), !dbg !313
  call void @llvm.lifetime.start.p0(ptr %_19), !dbg !275
  call void @llvm.lifetime.start.p0(ptr %_31), !dbg !314
  %11 = icmp ne ptr %args1, null, !dbg !315
  call void @llvm.assume(i1 %11), !dbg !315
  store ptr %args1, ptr %_31, align 8, !dbg !314
  %12 = getelementptr inbounds i8, ptr %_31, i64 8, !dbg !314
  store ptr @_RNvXs8_NtNtNtCsgEmfK2I1SDS_4core3fmt3num3impmNtB9_7Display3fmt, ptr %12, align 8, !dbg !314
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %_19, ptr align 8 %_31, i64 16, i1 false), !dbg !317
  call void @llvm.lifetime.end.p0(ptr %_31), !dbg !318
  %13 = getelementptr inbounds nuw %"core::fmt::rt::Argument<'_>", ptr %args, i64 0, !dbg !275
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %13, ptr align 8 %_18, i64 16, i1 false), !dbg !275
  %14 = getelementptr inbounds nuw %"core::fmt::rt::Argument<'_>", ptr %args, i64 1, !dbg !275
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %14, ptr align 8 %_19, i64 16, i1 false), !dbg !275
  call void @llvm.lifetime.end.p0(ptr %_19), !dbg !275
  call void @llvm.lifetime.end.p0(ptr %_18), !dbg !275
  store ptr %args, ptr %args.dbg.spill3, align 8, !dbg !196
    #dbg_declare(ptr %args.dbg.spill3, !262, !DIExpression(), !319)
; call core::panicking::panic_fmt
  call void @_RNvNtCsgEmfK2I1SDS_4core9panicking9panic_fmt(ptr noundef nonnull @alloc_db7aa2c57685183bcf7df58cf3caba73, ptr noundef nonnull %args, ptr noalias noundef readonly align 8 captures(address, read_provenance) dereferenceable(24) @alloc_9273648b1c139c926c292bf5214a5aa5) #11, !dbg !274
  unreachable, !dbg !274

bb3:                                              ; preds = %bb1
  call void @llvm.lifetime.start.p0(ptr %self), !dbg !320
  %15 = load i32, ptr %total, align 4, !dbg !321, !noundef !13
  %16 = call { i32, i1 } @llvm.umul.with.overflow.i32(i32 %15, i32 %step), !dbg !321
  %_24.0 = extractvalue { i32, i1 } %16, 0, !dbg !321
  %_24.1 = extractvalue { i32, i1 } %16, 1, !dbg !321
  store i32 %_24.0, ptr %a.dbg.spill, align 4, !dbg !322
    #dbg_declare(ptr %a.dbg.spill, !174, !DIExpression(), !323)
  %17 = zext i1 %_24.1 to i8, !dbg !324
  store i8 %17, ptr %b.dbg.spill, align 1, !dbg !324
    #dbg_declare(ptr %b.dbg.spill, !176, !DIExpression(), !325)
    #dbg_declare(ptr %b.dbg.spill, !326, !DIExpression(), !331)
  %18 = call i1 @llvm.expect.i1(i1 %_24.1, i1 false), !dbg !333
  br i1 %18, label %bb5, label %bb7, !dbg !333

bb7:                                              ; preds = %bb3
  %19 = getelementptr inbounds i8, ptr %self, i64 4, !dbg !334
  store i32 %_24.0, ptr %19, align 4, !dbg !334
  store i32 1, ptr %self, align 4, !dbg !334
  %20 = getelementptr inbounds i8, ptr %self, i64 4, !dbg !335
  %val = load i32, ptr %20, align 4, !dbg !335, !noundef !13
  store i32 %val, ptr %val.dbg.spill, align 4, !dbg !335
    #dbg_declare(ptr %val.dbg.spill, !231, !DIExpression(), !336)
  call void @llvm.lifetime.end.p0(ptr %self), !dbg !337
  call void @llvm.lifetime.end.p0(ptr %walker), !dbg !338
  ret i32 %val, !dbg !339

bb5:                                              ; preds = %bb3
  %21 = load i32, ptr @anon.46f9631576015f35f527af2bc67351a6.0, align 4, !dbg !340, !range !341, !noundef !13
  %22 = load i32, ptr getelementptr inbounds (i8, ptr @anon.46f9631576015f35f527af2bc67351a6.0, i64 4), align 4, !dbg !340
  store i32 %21, ptr %self, align 4, !dbg !340
  %23 = getelementptr inbounds i8, ptr %self, i64 4, !dbg !340
  store i32 %22, ptr %23, align 4, !dbg !340
; call core::option::expect_failed
  call void @_RNvNtCsgEmfK2I1SDS_4core6option13expect_failed(ptr noalias noundef nonnull readonly align 1 captures(address, read_provenance) @alloc_ac134591468e12b84c5d67f5a01aa4a6, i64 noundef 7, ptr noalias noundef readonly align 8 captures(address, read_provenance) dereferenceable(24) @alloc_adfae3d35cc400232cec82025cd04ec9) #11, !dbg !342
  unreachable, !dbg !342
}

; core::panicking::panic_bounds_check
; Function Attrs: cold minsize noinline noreturn nounwind nonlazybind optsize uwtable
declare void @_RNvNtCsgEmfK2I1SDS_4core9panicking18panic_bounds_check(i64 noundef, i64 noundef, ptr noalias noundef readonly align 8 captures(address, read_provenance) dereferenceable(24)) unnamed_addr #3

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
; Function Attrs: nounwind nonlazybind uwtable
declare noundef zeroext i1 @_RNvXs8_NtNtNtCsgEmfK2I1SDS_4core3fmt3num3impmNtB9_7Display3fmt(ptr noalias noundef readonly align 4 captures(address, read_provenance) dereferenceable(4), ptr noalias noundef align 8 dereferenceable(24)) unnamed_addr #2

; core::panicking::panic_fmt
; Function Attrs: cold noinline noreturn nounwind nonlazybind uwtable
declare void @_RNvNtCsgEmfK2I1SDS_4core9panicking9panic_fmt(ptr noundef nonnull, ptr noundef nonnull, ptr noalias noundef readonly align 8 captures(address, read_provenance) dereferenceable(24)) unnamed_addr #9

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare { i32, i1 } @llvm.umul.with.overflow.i32(i32, i32) #10

; core::option::expect_failed
; Function Attrs: cold noinline noreturn nounwind nonlazybind uwtable
declare void @_RNvNtCsgEmfK2I1SDS_4core6option13expect_failed(ptr noalias noundef nonnull readonly align 1 captures(address, read_provenance), i64 noundef, ptr noalias noundef readonly align 8 captures(address, read_provenance) dereferenceable(24)) unnamed_addr #9

attributes #0 = { cold nounwind nonlazybind uwtable "probe-stack"="inline-asm" "target-cpu"="x86-64" }
attributes #1 = { noinline nounwind nonlazybind uwtable "probe-stack"="inline-asm" "target-cpu"="x86-64" }
attributes #2 = { nounwind nonlazybind uwtable "probe-stack"="inline-asm" "target-cpu"="x86-64" }
attributes #3 = { cold minsize noinline noreturn nounwind nonlazybind optsize uwtable "probe-stack"="inline-asm" "target-cpu"="x86-64" }
attributes #4 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #5 = { nocallback nofree nounwind willreturn memory(argmem: write) }
attributes #6 = { nocallback nofree nounwind willreturn memory(argmem: readwrite) }
attributes #7 = { nocallback nofree nosync nounwind willreturn memory(none) }
attributes #8 = { nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: write) }
attributes #9 = { cold noinline noreturn nounwind nonlazybind uwtable "probe-stack"="inline-asm" "target-cpu"="x86-64" }
attributes #10 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
attributes #11 = { noinline noreturn nounwind }
attributes #12 = { noinline nounwind }

!llvm.module.flags = !{!0, !1, !2, !3}
!llvm.ident = !{!4}
!llvm.dbg.cu = !{!5}

!0 = !{i32 8, !"PIC Level", i32 2}
!1 = !{i32 2, !"RtLibUseGOT", i32 1}
!2 = !{i32 7, !"Dwarf Version", i32 4}
!3 = !{i32 2, !"Debug Info Version", i32 3}
!4 = !{!"rustc version 1.95.0 (59807616e 2026-04-14)"}
!5 = distinct !DICompileUnit(language: DW_LANG_Rust, file: !6, producer: "clang LLVM (rustc version 1.95.0 (59807616e 2026-04-14))", isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, splitDebugInlining: false, nameTableKind: None)
!6 = !DIFile(filename: "walk.rs/@/walk.3931aa16d4fbd2de-cgu.0", directory: "/project")
!7 = distinct !DISubprogram(name: "cold_path", linkageName: "_RNvNtCsgEmfK2I1SDS_4core10intrinsics9cold_path", scope: !9, file: !8, line: 417, type: !11, scopeLine: 417, flags: DIFlagPrototyped, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition | DISPFlagOptimized, unit: !5, templateParams: !13)
!8 = !DIFile(filename: "library/core/src/intrinsics/mod.rs", directory: "/rustc/59807616e1fa2540724bfbac14d7976d7e4a3860", checksumkind: CSK_MD5, checksum: "b1b7915c1b8b57766c20270acae549ce")
!9 = !DINamespace(name: "intrinsics", scope: !10)
!10 = !DINamespace(name: "core", scope: null)
!11 = !DISubroutineType(types: !12)
!12 = !{null}
!13 = !{}
!14 = !DILocation(line: 417, column: 28, scope: !7)
!15 = distinct !DISubprogram(name: "visit", linkageName: "_ZN4walk5visit17h1f18d6e34a171d6cE", scope: !17, file: !16, line: 12, type: !18, scopeLine: 12, flags: DIFlagPrototyped, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition | DISPFlagOptimized, unit: !5, templateParams: !13, retainedNodes: !37)
!16 = !DIFile(filename: "walk.rs", directory: "/project", checksumkind: CSK_MD5, checksum: "4dc2a1fbf1b71364689c3f4910c79284")
!17 = !DINamespace(name: "walk", scope: null)
!18 = !DISubroutineType(types: !19)
!19 = !{null, !20, !36}
!20 = !DIDerivedType(tag: DW_TAG_pointer_type, name: "&mut walk::Walker", baseType: !21, size: 64, align: 64, dwarfAddressSpace: 0)
!21 = !DICompositeType(tag: DW_TAG_structure_type, name: "Walker", scope: !17, file: !22, size: 160, align: 32, flags: DIFlagPublic, elements: !23, templateParams: !13, identifier: "f96797ec789ea330c4219f3e9d2d8ed8")
!22 = !DIFile(filename: "<unknown>", directory: "")
!23 = !{!24, !29}
!24 = !DIDerivedType(tag: DW_TAG_member, name: "visits", scope: !21, file: !22, baseType: !25, size: 128, align: 32, flags: DIFlagPublic)
!25 = !DICompositeType(tag: DW_TAG_array_type, baseType: !26, size: 128, align: 32, elements: !27)
!26 = !DIBasicType(name: "u32", size: 32, encoding: DW_ATE_unsigned)
!27 = !{!28}
!28 = !DISubrange(count: 4, lowerBound: 0)
!29 = !DIDerivedType(tag: DW_TAG_member, name: "depth", scope: !21, file: !22, baseType: !30, size: 32, align: 16, offset: 128, flags: DIFlagPublic)
!30 = !DICompositeType(tag: DW_TAG_structure_type, name: "(u8, u16)", file: !22, size: 32, align: 16, elements: !31, templateParams: !13, identifier: "c3e506c329ee45588f7f757bb01c14cd")
!31 = !{!32, !34}
!32 = !DIDerivedType(tag: DW_TAG_member, name: "__0", scope: !30, file: !22, baseType: !33, size: 8, align: 8)
!33 = !DIBasicType(name: "u8", size: 8, encoding: DW_ATE_unsigned)
!34 = !DIDerivedType(tag: DW_TAG_member, name: "__1", scope: !30, file: !22, baseType: !35, size: 16, align: 16, offset: 16)
!35 = !DIBasicType(name: "u16", size: 16, encoding: DW_ATE_unsigned)
!36 = !DIBasicType(name: "usize", size: 64, encoding: DW_ATE_unsigned)
!37 = !{!38, !39}
!38 = !DILocalVariable(name: "walker", arg: 1, scope: !15, file: !16, line: 12, type: !20)
!39 = !DILocalVariable(name: "index", arg: 2, scope: !15, file: !16, line: 12, type: !36)
!40 = !DILocation(line: 12, column: 10, scope: !15)
!41 = !DILocation(line: 12, column: 31, scope: !15)
!42 = !DILocation(line: 13, column: 5, scope: !15)
!43 = !DILocation(line: 14, column: 2, scope: !15)
!44 = distinct !DISubprogram(name: "walk", scope: !17, file: !16, line: 4, type: !45, scopeLine: 4, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !5, templateParams: !13, retainedNodes: !52)
!45 = !DISubroutineType(types: !46)
!46 = !{!26, !47, !26}
!47 = !DICompositeType(tag: DW_TAG_structure_type, name: "&[u32]", file: !22, size: 128, align: 64, elements: !48, templateParams: !13, identifier: "467923a08fc75332ca53cdba7e9dfffc")
!48 = !{!49, !51}
!49 = !DIDerivedType(tag: DW_TAG_member, name: "data_ptr", scope: !47, file: !22, baseType: !50, size: 64, align: 64)
!50 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !26, size: 64, align: 64, dwarfAddressSpace: 0)
!51 = !DIDerivedType(tag: DW_TAG_member, name: "length", scope: !47, file: !22, baseType: !36, size: 64, align: 64, offset: 64)
!52 = !{!53, !54, !55, !57, !59, !59, !68}
!53 = !DILocalVariable(name: "input", arg: 1, scope: !44, file: !16, line: 4, type: !47)
!54 = !DILocalVariable(name: "step", arg: 2, scope: !44, file: !16, line: 4, type: !26)
!55 = !DILocalVariable(name: "walker", scope: !56, file: !16, line: 5, type: !21, align: 32)
!56 = distinct !DILexicalBlock(scope: !44, file: !16, line: 5, column: 5)
!57 = !DILocalVariable(name: "total", scope: !58, file: !16, line: 7, type: !26, align: 32)
!58 = distinct !DILexicalBlock(scope: !56, file: !16, line: 7, column: 5)
!59 = !DILocalVariable(name: "args", scope: !60, file: !16, line: 8, type: !63, align: 64)
!60 = !DILexicalBlockFile(scope: !61, file: !16, discriminator: 0)
!61 = distinct !DILexicalBlock(scope: !58, file: !62, line: 62, column: 38)
!62 = !DIFile(filename: "library/core/src/panic.rs", directory: "/rustc/59807616e1fa2540724bfbac14d7976d7e4a3860", checksumkind: CSK_MD5, checksum: "5ea139883c81a8074ac3b0ff123e16cc")
!63 = !DICompositeType(tag: DW_TAG_structure_type, name: "(&u32, &u32)", file: !22, size: 128, align: 64, elements: !64, templateParams: !13, identifier: "16f119dc6eabaa0e574c678a35b16c3a")
!64 = !{!65, !67}
!65 = !DIDerivedType(tag: DW_TAG_member, name: "__0", scope: !63, file: !22, baseType: !66, size: 64, align: 64)
!66 = !DIDerivedType(tag: DW_TAG_pointer_type, name: "&u32", baseType: !26, size: 64, align: 64, dwarfAddressSpace: 0)
!67 = !DIDerivedType(tag: DW_TAG_member, name: "__1", scope: !63, file: !22, baseType: !66, size: 64, align: 64, offset: 64)
!68 = !DILocalVariable(name: "args", scope: !69, file: !16, line: 8, type: !71, align: 64)
!69 = !DILexicalBlockFile(scope: !70, file: !16, discriminator: 0)
!70 = distinct !DILexicalBlock(scope: !61, file: !62, line: 62, column: 38)
!71 = !DICompositeType(tag: DW_TAG_array_type, baseType: !72, size: 256, align: 64, elements: !147)
!72 = !DICompositeType(tag: DW_TAG_structure_type, name: "Argument", scope: !73, file: !22, size: 128, align: 64, flags: DIFlagPublic, elements: !75, templateParams: !13, identifier: "1d5f7550f7e7e04cbc4d2cf57c27606b")
!73 = !DINamespace(name: "rt", scope: !74)
!74 = !DINamespace(name: "fmt", scope: !10)
!75 = !{!76}
!76 = !DIDerivedType(tag: DW_TAG_member, name: "ty", scope: !72, file: !22, baseType: !77, size: 128, align: 64, flags: DIFlagPrivate)
!77 = !DICompositeType(tag: DW_TAG_structure_type, name: "ArgumentType", scope: !73, file: !22, size: 128, align: 64, flags: DIFlagPrivate, elements: !78, templateParams: !13, identifier: "b1cfb4618f1c38c3f96eab6c02edf448")
!78 = !{!79}
!79 = !DICompositeType(tag: DW_TAG_variant_part, scope: !77, file: !22, size: 128, align: 64, elements: !80, templateParams: !13, identifier: "fbd384083752b747f8b252853b979154", discriminator: !145)
!80 = !{!81, !141}
!81 = !DIDerivedType(tag: DW_TAG_member, name: "Placeholder", scope: !79, file: !22, baseType: !82, size: 128, align: 64)
!82 = !DICompositeType(tag: DW_TAG_structure_type, name: "Placeholder", scope: !77, file: !22, size: 128, align: 64, flags: DIFlagPrivate, elements: !83, templateParams: !13, identifier: "91d44a8fdafb90acd8f4961dbde4212b")
!83 = !{!84, !94, !135}
!84 = !DIDerivedType(tag: DW_TAG_member, name: "value", scope: !82, file: !22, baseType: !85, size: 64, align: 64, flags: DIFlagPrivate)
!85 = !DICompositeType(tag: DW_TAG_structure_type, name: "NonNull<()>", scope: !86, file: !22, size: 64, align: 64, flags: DIFlagPublic, elements: !88, templateParams: !92, identifier: "f4e496144210c619b96aa08326287b92")
!86 = !DINamespace(name: "non_null", scope: !87)
!87 = !DINamespace(name: "ptr", scope: !10)
!88 = !{!89}
!89 = !DIDerivedType(tag: DW_TAG_member, name: "pointer", scope: !85, file: !22, baseType: !90, size: 64, align: 64, flags: DIFlagPrivate)
!90 = !DIDerivedType(tag: DW_TAG_pointer_type, name: "*const ()", baseType: !91, size: 64, align: 64, dwarfAddressSpace: 0)
!91 = !DIBasicType(name: "()", encoding: DW_ATE_unsigned)
!92 = !{!93}
!93 = !DITemplateTypeParameter(name: "T", type: !91)
!94 = !DIDerivedType(tag: DW_TAG_member, name: "formatter", scope: !82, file: !22, baseType: !95, size: 64, align: 64, offset: 64, flags: DIFlagPrivate)
!95 = !DIDerivedType(tag: DW_TAG_pointer_type, name: "unsafe fn(core::ptr::non_null::NonNull<()>, &mut core::fmt::Formatter) -> core::result::Result<(), core::fmt::Error>", baseType: !96, size: 64, align: 64, dwarfAddressSpace: 0)
!96 = !DISubroutineType(types: !97)
!97 = !{!98, !85, !115}
!98 = !DICompositeType(tag: DW_TAG_structure_type, name: "Result<(), core::fmt::Error>", scope: !99, file: !22, size: 8, align: 8, flags: DIFlagPublic, elements: !100, templateParams: !13, identifier: "1c6752419820cdc3961061cc58b31873")
!99 = !DINamespace(name: "result", scope: !10)
!100 = !{!101}
!101 = !DICompositeType(tag: DW_TAG_variant_part, scope: !98, file: !22, size: 8, align: 8, elements: !102, templateParams: !13, identifier: "92c1f85eaa1d7dab2e3165ee2fc4946", discriminator: !114)
!102 = !{!103, !110}
!103 = !DIDerivedType(tag: DW_TAG_member, name: "Ok", scope: !101, file: !22, baseType: !104, size: 8, align: 8, extraData: i8 0)
!104 = !DICompositeType(tag: DW_TAG_structure_type, name: "Ok", scope: !98, file: !22, size: 8, align: 8, flags: DIFlagPublic, elements: !105, templateParams: !107, identifier: "1d7115f6c7f9f62c2100933bba0c76f9")
!105 = !{!106}
!106 = !DIDerivedType(tag: DW_TAG_member, name: "__0", scope: !104, file: !22, baseType: !91, align: 8, offset: 8, flags: DIFlagPublic)
!107 = !{!93, !108}
!108 = !DITemplateTypeParameter(name: "E", type: !109)
!109 = !DICompositeType(tag: DW_TAG_structure_type, name: "Error", scope: !74, file: !22, align: 8, flags: DIFlagPublic, elements: !13, identifier: "5a24300cdda31093f5fe20c939b4885")
!110 = !DIDerivedType(tag: DW_TAG_member, name: "Err", scope: !101, file: !22, baseType: !111, size: 8, align: 8, extraData: i8 1)
!111 = !DICompositeType(tag: DW_TAG_structure_type, name: "Err", scope: !98, file: !22, size: 8, align: 8, flags: DIFlagPublic, elements: !112, templateParams: !107, identifier: "27094aa3bc4c448bf12b8530386fdeb2")
!112 = !{!113}
!113 = !DIDerivedType(tag: DW_TAG_member, name: "__0", scope: !111, file: !22, baseType: !109, align: 8, offset: 8, flags: DIFlagPublic)
!114 = !DIDerivedType(tag: DW_TAG_member, scope: !98, file: !22, baseType: !33, size: 8, align: 8, flags: DIFlagArtificial)
!115 = !DIDerivedType(tag: DW_TAG_pointer_type, name: "&mut core::fmt::Formatter", baseType: !116, size: 64, align: 64, dwarfAddressSpace: 0)
!116 = !DICompositeType(tag: DW_TAG_structure_type, name: "Formatter", scope: !74, file: !22, size: 192, align: 64, flags: DIFlagPublic, elements: !117, templateParams: !13, identifier: "c45a1f7f7c29ecbbdbd29c835fac516c")
!117 = !{!118, !124}
!118 = !DIDerivedType(tag: DW_TAG_member, name: "options", scope: !116, file: !22, baseType: !119, size: 64, align: 32, offset: 128, flags: DIFlagPrivate)
!119 = !DICompositeType(tag: DW_TAG_structure_type, name: "FormattingOptions", scope: !74, file: !22, size: 64, align: 32, flags: DIFlagPublic, elements: !120, templateParams: !13, identifier: "ca2f5547247cd95c514a47d5800e09e")
!120 = !{!121, !122, !123}
!121 = !DIDerivedType(tag: DW_TAG_member, name: "flags", scope: !119, file: !22, baseType: !26, size: 32, align: 32, flags: DIFlagPrivate)
!122 = !DIDerivedType(tag: DW_TAG_member, name: "width", scope: !119, file: !22, baseType: !35, size: 16, align: 16, offset: 32, flags: DIFlagPrivate)
!123 = !DIDerivedType(tag: DW_TAG_member, name: "precision", scope: !119, file: !22, baseType: !35, size: 16, align: 16, offset: 48, flags: DIFlagPrivate)
!124 = !DIDerivedType(tag: DW_TAG_member, name: "buf", scope: !116, file: !22, baseType: !125, size: 128, align: 64, flags: DIFlagPrivate)
!125 = !DICompositeType(tag: DW_TAG_structure_type, name: "&mut dyn core::fmt::Write", file: !22, size: 128, align: 64, elements: !126, templateParams: !13, identifier: "effe97114690fc58a8e246cb04e37234")
!126 = !{!127, !130}
!127 = !DIDerivedType(tag: DW_TAG_member, name: "pointer", scope: !125, file: !22, baseType: !128, size: 64, align: 64)
!128 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !129, size: 64, align: 64, dwarfAddressSpace: 0)
!129 = !DICompositeType(tag: DW_TAG_structure_type, name: "dyn core::fmt::Write", file: !22, align: 8, elements: !13, identifier: "64328679825f9c73b507edbfd5b86b47")
!130 = !DIDerivedType(tag: DW_TAG_member, name: "vtable", scope: !125, file: !22, baseType: !131, size: 64, align: 64, offset: 64)
!131 = !DIDerivedType(tag: DW_TAG_pointer_type, name: "&[usize; 6]", baseType: !132, size: 64, align: 64, dwarfAddressSpace: 0)
!132 = !DICompositeType(tag: DW_TAG_array_type, baseType: !36, size: 384, align: 64, elements: !133)
!133 = !{!134}
!134 = !DISubrange(count: 6, lowerBound: 0)
!135 = !DIDerivedType(tag: DW_TAG_member, name: "_lifetime", scope: !82, file: !22, baseType: !136, align: 8, offset: 128, flags: DIFlagPrivate)
!136 = !DICompositeType(tag: DW_TAG_structure_type, name: "PhantomData<&()>", scope: !137, file: !22, align: 8, flags: DIFlagPublic, elements: !13, templateParams: !138, identifier: "efa596960370766459fc018866dc4048")
!137 = !DINamespace(name: "marker", scope: !10)
!138 = !{!139}
!139 = !DITemplateTypeParameter(name: "T", type: !140)
!140 = !DIDerivedType(tag: DW_TAG_pointer_type, name: "&()", baseType: !91, size: 64, align: 64, dwarfAddressSpace: 0)
!141 = !DIDerivedType(tag: DW_TAG_member, name: "Count", scope: !79, file: !22, baseType: !142, size: 128, align: 64, extraData: i64 0)
!142 = !DICompositeType(tag: DW_TAG_structure_type, name: "Count", scope: !77, file: !22, size: 128, align: 64, flags: DIFlagPrivate, elements: !143, templateParams: !13, identifier: "1d9161ed3114ac1c26d36137fc96704d")
!143 = !{!144}
!144 = !DIDerivedType(tag: DW_TAG_member, name: "__0", scope: !142, file: !22, baseType: !35, size: 16, align: 16, offset: 64, flags: DIFlagPrivate)
!145 = !DIDerivedType(tag: DW_TAG_member, scope: !77, file: !22, baseType: !146, size: 64, align: 64, flags: DIFlagArtificial)
!146 = !DIBasicType(name: "u64", size: 64, encoding: DW_ATE_unsigned)
!147 = !{!148}
!148 = !DISubrange(count: 2, lowerBound: 0)
!149 = !DILocation(line: 4, column: 13, scope: !44)
!150 = !DILocation(line: 4, column: 28, scope: !44)
!151 = !DILocalVariable(name: "rhs", arg: 2, scope: !152, file: !153, line: 1160, type: !26)
!152 = distinct !DISubprogram(name: "checked_mul", linkageName: "_RNvMs6_NtCsgEmfK2I1SDS_4core3numm11checked_mul", scope: !154, file: !153, line: 1160, type: !156, scopeLine: 1160, flags: DIFlagPrototyped, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition | DISPFlagOptimized, unit: !5, templateParams: !13, retainedNodes: !172)
!153 = !DIFile(filename: "library/core/src/num/uint_macros.rs", directory: "/rustc/59807616e1fa2540724bfbac14d7976d7e4a3860", checksumkind: CSK_MD5, checksum: "de2f29a3485fc28d710ba6c3062e6efa")
!154 = !DINamespace(name: "{impl#8}", scope: !155)
!155 = !DINamespace(name: "num", scope: !10)
!156 = !DISubroutineType(types: !157)
!157 = !{!158, !26, !26}
!158 = !DICompositeType(tag: DW_TAG_structure_type, name: "Option<u32>", scope: !159, file: !22, size: 64, align: 32, flags: DIFlagPublic, elements: !160, templateParams: !13, identifier: "6f9cf68b0721c153842fac1aca06aca0")
!159 = !DINamespace(name: "option", scope: !10)
!160 = !{!161}
!161 = !DICompositeType(tag: DW_TAG_variant_part, scope: !158, file: !22, size: 64, align: 32, elements: !162, templateParams: !13, identifier: "52547bc7e29ba4c3a424c45f3b6ad9d5", discriminator: !171)
!162 = !{!163, !167}
!163 = !DIDerivedType(tag: DW_TAG_member, name: "None", scope: !161, file: !22, baseType: !164, size: 64, align: 32, extraData: i32 0)
!164 = !DICompositeType(tag: DW_TAG_structure_type, name: "None", scope: !158, file: !22, size: 64, align: 32, flags: DIFlagPublic, elements: !13, templateParams: !165, identifier: "2d35c67b0b954dbe72d9ec7c545db516")
!165 = !{!166}
!166 = !DITemplateTypeParameter(name: "T", type: !26)
!167 = !DIDerivedType(tag: DW_TAG_member, name: "Some", scope: !161, file: !22, baseType: !168, size: 64, align: 32, extraData: i32 1)
!168 = !DICompositeType(tag: DW_TAG_structure_type, name: "Some", scope: !158, file: !22, size: 64, align: 32, flags: DIFlagPublic, elements: !169, templateParams: !165, identifier: "8398ebe1588ef464fb4c1616d021a5e8")
!169 = !{!170}
!170 = !DIDerivedType(tag: DW_TAG_member, name: "__0", scope: !168, file: !22, baseType: !26, size: 32, align: 32, offset: 32, flags: DIFlagPublic)
!171 = !DIDerivedType(tag: DW_TAG_member, scope: !158, file: !22, baseType: !26, size: 32, align: 32, flags: DIFlagArtificial)
!172 = !{!173, !151, !174, !176}
!173 = !DILocalVariable(name: "self", arg: 1, scope: !152, file: !153, line: 1160, type: !26)
!174 = !DILocalVariable(name: "a", scope: !175, file: !153, line: 1161, type: !26, align: 32)
!175 = distinct !DILexicalBlock(scope: !152, file: !153, line: 1161, column: 13)
!176 = !DILocalVariable(name: "b", scope: !175, file: !153, line: 1161, type: !177, align: 8)
!177 = !DIBasicType(name: "bool", size: 8, encoding: DW_ATE_boolean)
!178 = !DILocation(line: 1160, column: 40, scope: !152, inlinedAt: !179)
!179 = !DILocation(line: 9, column: 11, scope: !58)
!180 = !DILocalVariable(name: "rhs", arg: 2, scope: !181, file: !153, line: 3050, type: !26)
!181 = distinct !DISubprogram(name: "overflowing_mul", linkageName: "_RNvMs6_NtCsgEmfK2I1SDS_4core3numm15overflowing_mul", scope: !154, file: !153, line: 3050, type: !182, scopeLine: 3050, flags: DIFlagPrototyped, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition | DISPFlagOptimized, unit: !5, templateParams: !13, retainedNodes: !188)
!182 = !DISubroutineType(types: !183)
!183 = !{!184, !26, !26}
!184 = !DICompositeType(tag: DW_TAG_structure_type, name: "(u32, bool)", file: !22, size: 64, align: 32, elements: !185, templateParams: !13, identifier: "f7aed20a11c392ad223c2be0af9cf8f")
!185 = !{!186, !187}
!186 = !DIDerivedType(tag: DW_TAG_member, name: "__0", scope: !184, file: !22, baseType: !26, size: 32, align: 32)
!187 = !DIDerivedType(tag: DW_TAG_member, name: "__1", scope: !184, file: !22, baseType: !177, size: 8, align: 8, offset: 32)
!188 = !{!189, !180}
!189 = !DILocalVariable(name: "self", arg: 1, scope: !181, file: !153, line: 3050, type: !26)
!190 = !DILocation(line: 3050, column: 44, scope: !181, inlinedAt: !191)
!191 = !DILocation(line: 1161, column: 31, scope: !152, inlinedAt: !179)
!192 = !DILocation(line: 5, column: 9, scope: !56)
!193 = !DILocation(line: 7, column: 9, scope: !58)
!194 = !DILocation(line: 1160, column: 34, scope: !152, inlinedAt: !179)
!195 = !DILocation(line: 3050, column: 38, scope: !181, inlinedAt: !191)
!196 = !DILocation(line: 8, column: 5, scope: !69)
!197 = !DILocalVariable(name: "self", arg: 1, scope: !198, file: !199, line: 968, type: !158)
!198 = distinct !DISubprogram(name: "expect<u32>", linkageName: "_ZN4core6option15Option$LT$T$GT$6expect17h295f232872e692f2E", scope: !158, file: !199, line: 968, type: !200, scopeLine: 968, flags: DIFlagPrototyped, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition | DISPFlagOptimized, unit: !5, templateParams: !165, declaration: !228, retainedNodes: !229)
!199 = !DIFile(filename: "library/core/src/option.rs", directory: "/rustc/59807616e1fa2540724bfbac14d7976d7e4a3860", checksumkind: CSK_MD5, checksum: "3f12dd837a95e960b90752f70f5ddc0e")
!200 = !DISubroutineType(types: !201)
!201 = !{!26, !158, !202, !207}
!202 = !DICompositeType(tag: DW_TAG_structure_type, name: "&str", file: !22, size: 128, align: 64, elements: !203, templateParams: !13, identifier: "9277eecd40495f85161460476aacc992")
!203 = !{!204, !206}
!204 = !DIDerivedType(tag: DW_TAG_member, name: "data_ptr", scope: !202, file: !22, baseType: !205, size: 64, align: 64)
!205 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !33, size: 64, align: 64, dwarfAddressSpace: 0)
!206 = !DIDerivedType(tag: DW_TAG_member, name: "length", scope: !202, file: !22, baseType: !36, size: 64, align: 64, offset: 64)
!207 = !DIDerivedType(tag: DW_TAG_pointer_type, name: "&core::panic::location::Location", baseType: !208, size: 64, align: 64, dwarfAddressSpace: 0)
!208 = !DICompositeType(tag: DW_TAG_structure_type, name: "Location", scope: !209, file: !22, size: 192, align: 64, flags: DIFlagPublic, elements: !211, templateParams: !13, identifier: "c23b7de1297af8f4a89df3da49f37ee6")
!209 = !DINamespace(name: "location", scope: !210)
!210 = !DINamespace(name: "panic", scope: !10)
!211 = !{!212, !222, !223, !224}
!212 = !DIDerivedType(tag: DW_TAG_member, name: "filename", scope: !208, file: !22, baseType: !213, size: 128, align: 64, flags: DIFlagPrivate)
!213 = !DICompositeType(tag: DW_TAG_structure_type, name: "NonNull<str>", scope: !86, file: !22, size: 128, align: 64, flags: DIFlagPublic, elements: !214, templateParams: !220, identifier: "cc7383b2ce73f6838bfb6ae828fb6ae6")
!214 = !{!215}
!215 = !DIDerivedType(tag: DW_TAG_member, name: "pointer", scope: !213, file: !22, baseType: !216, size: 128, align: 64, flags: DIFlagPrivate)
!216 = !DICompositeType(tag: DW_TAG_structure_type, name: "*const str", file: !22, size: 128, align: 64, elements: !217, templateParams: !13, identifier: "238a44609877474087c05adf26cd41fa")
!217 = !{!218, !219}
!218 = !DIDerivedType(tag: DW_TAG_member, name: "data_ptr", scope: !216, file: !22, baseType: !205, size: 64, align: 64)
!219 = !DIDerivedType(tag: DW_TAG_member, name: "length", scope: !216, file: !22, baseType: !36, size: 64, align: 64, offset: 64)
!220 = !{!221}
!221 = !DITemplateTypeParameter(name: "T", type: !33)
!222 = !DIDerivedType(tag: DW_TAG_member, name: "line", scope: !208, file: !22, baseType: !26, size: 32, align: 32, offset: 128, flags: DIFlagPrivate)
!223 = !DIDerivedType(tag: DW_TAG_member, name: "col", scope: !208, file: !22, baseType: !26, size: 32, align: 32, offset: 160, flags: DIFlagPrivate)
!224 = !DIDerivedType(tag: DW_TAG_member, name: "_filename", scope: !208, file: !22, baseType: !225, align: 8, offset: 192, flags: DIFlagPrivate)
!225 = !DICompositeType(tag: DW_TAG_structure_type, name: "PhantomData<&str>", scope: !137, file: !22, align: 8, flags: DIFlagPublic, elements: !13, templateParams: !226, identifier: "e16ac355808b6aef9fb50b5f125fee05")
!226 = !{!227}
!227 = !DITemplateTypeParameter(name: "T", type: !202)
!228 = !DISubprogram(name: "expect<u32>", linkageName: "_ZN4core6option15Option$LT$T$GT$6expect17h295f232872e692f2E", scope: !158, file: !199, line: 968, type: !200, scopeLine: 968, flags: DIFlagPrototyped, spFlags: DISPFlagLocalToUnit | DISPFlagOptimized, templateParams: !165)
!229 = !{!197, !230, !231}
!230 = !DILocalVariable(name: "msg", scope: !198, file: !199, line: 968, type: !202, align: 64)
!231 = !DILocalVariable(name: "val", scope: !232, file: !199, line: 970, type: !26, align: 32)
!232 = distinct !DILexicalBlock(scope: !198, file: !199, line: 970, column: 13)
!233 = !DILocation(line: 968, column: 25, scope: !198, inlinedAt: !234)
!234 = !DILocation(line: 9, column: 29, scope: !58)
!235 = !DILocation(line: 730, column: 9, scope: !236, inlinedAt: !263)
!236 = distinct !DISubprogram(name: "new<14, 2>", linkageName: "_ZN4core3fmt9Arguments3new17haabb552934139b4bE", scope: !238, file: !237, line: 729, type: !252, scopeLine: 729, flags: DIFlagPrototyped, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition | DISPFlagOptimized, unit: !5, templateParams: !13, declaration: !259, retainedNodes: !260)
!237 = !DIFile(filename: "library/core/src/fmt/mod.rs", directory: "/rustc/59807616e1fa2540724bfbac14d7976d7e4a3860", checksumkind: CSK_MD5, checksum: "66c54229528687a22c80807f245fa4df")
!238 = !DICompositeType(tag: DW_TAG_structure_type, name: "Arguments", scope: !74, file: !22, size: 128, align: 64, flags: DIFlagPublic, elements: !239, templateParams: !13, identifier: "e5c67bbe046da39973c72077c7f66185")
!239 = !{!240, !245}
!240 = !DIDerivedType(tag: DW_TAG_member, name: "template", scope: !238, file: !22, baseType: !241, size: 64, align: 64, flags: DIFlagPrivate)
!241 = !DICompositeType(tag: DW_TAG_structure_type, name: "NonNull<u8>", scope: !86, file: !22, size: 64, align: 64, flags: DIFlagPublic, elements: !242, templateParams: !220, identifier: "ff3cb4cecc4ed13dfb833309b96ea529")
!242 = !{!243}
!243 = !DIDerivedType(tag: DW_TAG_member, name: "pointer", scope: !241, file: !22, baseType: !244, size: 64, align: 64, flags: DIFlagPrivate)
!244 = !DIDerivedType(tag: DW_TAG_pointer_type, name: "*const u8", baseType: !33, size: 64, align: 64, dwarfAddressSpace: 0)
!245 = !DIDerivedType(tag: DW_TAG_member, name: "args", scope: !238, file: !22, baseType: !246, size: 64, align: 64, offset: 64, flags: DIFlagPrivate)
!246 = !DICompositeType(tag: DW_TAG_structure_type, name: "NonNull<core::fmt::rt::Argument>", scope: !86, file: !22, size: 64, align: 64, flags: DIFlagPublic, elements: !247, templateParams: !250, identifier: "2e7cb7ba6db6aae8a5c20264d17cea0a")
!247 = !{!248}
!248 = !DIDerivedType(tag: DW_TAG_member, name: "pointer", scope: !246, file: !22, baseType: !249, size: 64, align: 64, flags: DIFlagPrivate)
!249 = !DIDerivedType(tag: DW_TAG_pointer_type, name: "*const core::fmt::rt::Argument", baseType: !72, size: 64, align: 64, dwarfAddressSpace: 0)
!250 = !{!251}
!251 = !DITemplateTypeParameter(name: "T", type: !72)
!252 = !DISubroutineType(types: !253)
!253 = !{!238, !254, !258}
!254 = !DIDerivedType(tag: DW_TAG_pointer_type, name: "&[u8; 14]", baseType: !255, size: 64, align: 64, dwarfAddressSpace: 0)
!255 = !DICompositeType(tag: DW_TAG_array_type, baseType: !33, size: 112, align: 8, elements: !256)
!256 = !{!257}
!257 = !DISubrange(count: 14, lowerBound: 0)
!258 = !DIDerivedType(tag: DW_TAG_pointer_type, name: "&[core::fmt::rt::Argument; 2]", baseType: !71, size: 64, align: 64, dwarfAddressSpace: 0)
!259 = !DISubprogram(name: "new<14, 2>", linkageName: "_ZN4core3fmt9Arguments3new17haabb552934139b4bE", scope: !238, file: !237, line: 729, type: !252, scopeLine: 729, flags: DIFlagPrototyped, spFlags: DISPFlagLocalToUnit | DISPFlagOptimized, templateParams: !13)
!260 = !{!261, !262}
!261 = !DILocalVariable(name: "template", scope: !236, file: !237, line: 730, type: !254, align: 64)
!262 = !DILocalVariable(name: "args", arg: 2, scope: !236, file: !237, line: 731, type: !258)
!263 = !DILocation(line: 8, column: 5, scope: !264)
!264 = !DILexicalBlockFile(scope: !69, file: !16, discriminator: 4)
!265 = !DILocation(line: 968, column: 31, scope: !198, inlinedAt: !234)
!266 = !DILocation(line: 5, column: 9, scope: !44)
!267 = !DILocation(line: 5, column: 39, scope: !44)
!268 = !DILocation(line: 5, column: 22, scope: !44)
!269 = !DILocation(line: 5, column: 61, scope: !44)
!270 = !DILocation(line: 6, column: 24, scope: !56)
!271 = !DILocation(line: 6, column: 5, scope: !56)
!272 = !DILocation(line: 7, column: 17, scope: !56)
!273 = !DILocation(line: 8, column: 13, scope: !58)
!274 = !DILocation(line: 8, column: 5, scope: !58)
!275 = !DILocation(line: 8, column: 5, scope: !60)
!276 = !DILocalVariable(name: "x", arg: 1, scope: !277, file: !278, line: 89, type: !66)
!277 = distinct !DISubprogram(name: "new_display<u32>", linkageName: "_ZN4core3fmt2rt8Argument11new_display17h906e0f2332d65537E", scope: !72, file: !278, line: 89, type: !279, scopeLine: 89, flags: DIFlagPrototyped, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition | DISPFlagOptimized, unit: !5, templateParams: !165, declaration: !281, retainedNodes: !282)
!278 = !DIFile(filename: "library/core/src/fmt/rt.rs", directory: "/rustc/59807616e1fa2540724bfbac14d7976d7e4a3860", checksumkind: CSK_MD5, checksum: "f03333f1e0f72e96e1911387c755e384")
!279 = !DISubroutineType(types: !280)
!280 = !{!72, !66}
!281 = !DISubprogram(name: "new_display<u32>", linkageName: "_ZN4core3fmt2rt8Argument11new_display17h906e0f2332d65537E", scope: !72, file: !278, line: 89, type: !279, scopeLine: 89, flags: DIFlagPrototyped, spFlags: DISPFlagLocalToUnit | DISPFlagOptimized, templateParams: !165)
!282 = !{!276}
!283 = !DILocation(line: 89, column: 42, scope: !277, inlinedAt: !284)
!284 = !DILocation(line: 8, column: 5, scope: !285)
!285 = !DILexicalBlockFile(scope: !60, file: !16, discriminator: 2)
!286 = !DILocalVariable(name: "r", arg: 1, scope: !287, file: !288, line: 282, type: !66)
!287 = distinct !DISubprogram(name: "from_ref<u32>", linkageName: "_ZN4core3ptr8non_null16NonNull$LT$T$GT$8from_ref17he4f1bff99b9b3026E", scope: !289, file: !288, line: 282, type: !293, scopeLine: 282, flags: DIFlagPrototyped, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition | DISPFlagOptimized, unit: !5, templateParams: !165, declaration: !295, retainedNodes: !296)
!288 = !DIFile(filename: "library/core/src/ptr/non_null.rs", directory: "/rustc/59807616e1fa2540724bfbac14d7976d7e4a3860", checksumkind: CSK_MD5, checksum: "e5222a5160165ba1cd09076ad7a11733")
!289 = !DICompositeType(tag: DW_TAG_structure_type, name: "NonNull<u32>", scope: !86, file: !22, size: 64, align: 64, flags: DIFlagPublic, elements: !290, templateParams: !165, identifier: "fb1048154646a3688da93e9784e14c26")
!290 = !{!291}
!291 = !DIDerivedType(tag: DW_TAG_member, name: "pointer", scope: !289, file: !22, baseType: !292, size: 64, align: 64, flags: DIFlagPrivate)
!292 = !DIDerivedType(tag: DW_TAG_pointer_type, name: "*const u32", baseType: !26, size: 64, align: 64, dwarfAddressSpace: 0)
!293 = !DISubroutineType(types: !294)
!294 = !{!289, !66}
!295 = !DISubprogram(name: "from_ref<u32>", linkageName: "_ZN4core3ptr8non_null16NonNull$LT$T$GT$8from_ref17he4f1bff99b9b3026E", scope: !289, file: !288, line: 282, type: !293, scopeLine: 282, flags: DIFlagPrototyped, spFlags: DISPFlagLocalToUnit | DISPFlagOptimized, templateParams: !165)
!296 = !{!286}
!297 = !DILocation(line: 282, column: 27, scope: !287, inlinedAt: !298)
!298 = !DILocation(line: 48, column: 24, scope: !299, inlinedAt: !284)
!299 = !DILexicalBlockFile(scope: !277, file: !278, discriminator: 2)
!300 = !DILocation(line: 89, column: 42, scope: !277, inlinedAt: !275)
!301 = !DILocation(line: 282, column: 27, scope: !287, inlinedAt: !302)
!302 = !DILocation(line: 48, column: 24, scope: !277, inlinedAt: !275)
!303 = !DILocation(line: 47, column: 17, scope: !277, inlinedAt: !275)
!304 = !DILocation(line: 504, column: 18, scope: !305, inlinedAt: !311)
!305 = distinct !DISubprogram(name: "cast<u32, ()>", linkageName: "_ZN4core3ptr8non_null16NonNull$LT$T$GT$4cast17hb56f35233dc803a0E", scope: !289, file: !288, line: 502, type: !306, scopeLine: 502, flags: DIFlagPrototyped, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition | DISPFlagOptimized, unit: !5, templateParams: !309, declaration: !308)
!306 = !DISubroutineType(types: !307)
!307 = !{!85, !289}
!308 = !DISubprogram(name: "cast<u32, ()>", linkageName: "_ZN4core3ptr8non_null16NonNull$LT$T$GT$4cast17hb56f35233dc803a0E", scope: !289, file: !288, line: 502, type: !306, scopeLine: 502, flags: DIFlagPrototyped, spFlags: DISPFlagLocalToUnit | DISPFlagOptimized, templateParams: !309)
!309 = !{!166, !310}
!310 = !DITemplateTypeParameter(name: "U", type: !91)
!311 = !DILocation(line: 48, column: 52, scope: !277, inlinedAt: !275)
!312 = !DILocation(line: 44, column: 9, scope: !277, inlinedAt: !275)
!313 = !DILocation(line: 83, column: 9, scope: !277, inlinedAt: !275)
!314 = !DILocation(line: 47, column: 17, scope: !277, inlinedAt: !284)
!315 = !DILocation(line: 504, column: 18, scope: !305, inlinedAt: !316)
!316 = !DILocation(line: 48, column: 52, scope: !299, inlinedAt: !284)
!317 = !DILocation(line: 44, column: 9, scope: !277, inlinedAt: !284)
!318 = !DILocation(line: 83, column: 9, scope: !277, inlinedAt: !284)
!319 = !DILocation(line: 731, column: 9, scope: !236, inlinedAt: !263)
!320 = !DILocation(line: 9, column: 5, scope: !58)
!321 = !DILocation(line: 3051, column: 26, scope: !181, inlinedAt: !191)
!322 = !DILocation(line: 1161, column: 18, scope: !152, inlinedAt: !179)
!323 = !DILocation(line: 1161, column: 18, scope: !175, inlinedAt: !179)
!324 = !DILocation(line: 1161, column: 21, scope: !152, inlinedAt: !179)
!325 = !DILocation(line: 1161, column: 21, scope: !175, inlinedAt: !179)
!326 = !DILocalVariable(name: "b", arg: 1, scope: !327, file: !8, line: 456, type: !177)
!327 = distinct !DISubprogram(name: "unlikely", linkageName: "_RNvNtCsgEmfK2I1SDS_4core10intrinsics8unlikely", scope: !9, file: !8, line: 456, type: !328, scopeLine: 456, flags: DIFlagPrototyped, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition | DISPFlagOptimized, unit: !5, templateParams: !13, retainedNodes: !330)
!328 = !DISubroutineType(types: !329)
!329 = !{!177, !177}
!330 = !{!326}
!331 = !DILocation(line: 456, column: 23, scope: !327, inlinedAt: !332)
!332 = !DILocation(line: 1162, column: 16, scope: !175, inlinedAt: !179)
!333 = !DILocation(line: 457, column: 8, scope: !327, inlinedAt: !332)
!334 = !DILocation(line: 1162, column: 56, scope: !175, inlinedAt: !179)
!335 = !DILocation(line: 970, column: 18, scope: !198, inlinedAt: !234)
!336 = !DILocation(line: 970, column: 18, scope: !232, inlinedAt: !234)
!337 = !DILocation(line: 9, column: 45, scope: !58)
!338 = !DILocation(line: 10, column: 1, scope: !44)
!339 = !DILocation(line: 10, column: 2, scope: !44)
!340 = !DILocation(line: 1162, column: 42, scope: !175, inlinedAt: !179)
!341 = !{i32 0, i32 2}
!342 = !DILocation(line: 971, column: 21, scope: !198, inlinedAt: !234)
