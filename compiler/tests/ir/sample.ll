; A module with one of most things. The tests read it, and the fuzz test damages it.
source_filename = "a.cpp"
target triple = "armv7a-none-unknown-eabihf"

module asm "one:"
module asm "\09nop"

%"struct.ns::Outer" = type { i8, %Node, double }
%Node = type { [2 x %"struct.ns::Outer"]*, void (%Node)*, i16 }
%Packed = type <{ i8, i32 }>
%Hidden = type opaque

$shared = comdat any

@text = private unnamed_addr constant [4 x i8] c"a\22\\\00", section ".odd", align 16, !dbg !20
@"\01odd name" = linkonce_odr global %Packed <{ i8 -1, i32 7 }>, comdat($shared)
@hidden = external global %Hidden
@outer = global %"struct.ns::Outer" zeroinitializer
@third = global i8* getelementptr inbounds ([4 x i8], [4 x i8]* @text, i32 0, inrange i32 2)
@sum = global i32 add nuw (i32 ptrtoint (ptr getelementptr inbounds nuw inrange(-8, 8) (i8, ptr @text, i32 1) to i32), i32 3)
@other = alias void (%Node*), bitcast (i16 (i8)* @callee to void (%Node*)*)

declare !dbg !13 noundef signext i16 @callee(i8 noundef signext, ptr byval(%Packed) align 4, ...) #0
declare void @llvm.assume(i1)

define internal range(i32 0, 5) i32 @walk(ptr captures(none) "odd"="x" %0, i32 %n, <2 x float> %1) #0 !dbg !10 {
  %slot = alloca [2 x i32], align 8
  call void @llvm.dbg.value(metadata i32 %n, metadata !3, metadata !DIExpression(DW_OP_plus_uconst, 1)), !dbg !12
  call void @llvm.assume(i1 true) [ "align"(ptr %0, i32 8) ]
  br label %"the loop"

"the loop":                                       ; preds = %2, %"the loop"
  %i = phi i32 [ 0, %2 ], [ %next, %"the loop" ], !dbg !12
    #dbg_value(i32 %i, !3, !DIExpression(), !12)
  %at = getelementptr inbounds %Packed, ptr %0, i32 %i, i32 1
  %x = load volatile float, ptr %at, align 1, !tbaa !3, !dbg !12
  %y = fneg nnan float %x
  store float %y, ptr %at
  %next = add nuw nsw i32 %i, 1
  %more = icmp samesign ult i32 %next, %n
  br i1 %more, label %"the loop", label %after, !llvm.loop !3

after:
  %less = fcmp fast ule <2 x float> %1, splat (float 1.500000e+00)
  %picked = select <2 x i1> %less, <2 x float> %1, <2 x float> <float 0x7FF8000020000000, float undef>
  %wide = shufflevector <2 x float> %picked, <2 x float> poison, <3 x i32> <i32 1, i32 poison, i32 2>
  %lane = extractelement <3 x float> %wide, i64 2
  %put = insertelement <2 x float> %1, float %lane, i32 %n
  %bits = bitcast <2 x float> %put to i64
  %low = trunc nuw i64 %bits to i8
  %got = tail call signext i16 (i8, ptr, ...) @callee(i8 signext %low, ptr byval(%Packed) align 4 @"\01odd name", half 0xH3C00) #0
  %pair = call { i32, float } asm sideeffect "add $0, $2\0A", "=r,=r,r"(i16 %got) #0, !srcloc !3
  %first = extractvalue { i32, float } %pair, 0
  %again = insertvalue { i32, float } %pair, float %y, 1
  %old = atomicrmw add ptr %slot, i32 1 seq_cst, align 4
  %sure = freeze i32 %old
  switch i32 %first, label %never [
    i32 -1, label %i1
    i32 4, label %i1
  ], !dbg !12

i1:
  ret i32 %sure

never:
  unreachable
}

attributes #0 = { nounwind "frame-pointer"="all" }

!llvm.dbg.cu = !{!0}

!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus_14, file: !1)
!1 = !DIFile(filename: "a.cpp", directory: "/home/me")
!2 = !DIFile(filename: "you/b.h", directory: "/home")
!3 = !{}
!10 = distinct !DISubprogram(name: "walk", file: !1, line: 4)
!11 = distinct !DILexicalBlock(scope: !13, file: !2, line: 1)
!12 = !DILocation(line: 7, column: 9, scope: !11, inlinedAt: !DILocation(line: 5, scope: !10))
!13 = !DISubprogram(name: "callee", file: !2, line: 2, type: !DISubroutineType(types: !{null, !14, !16, !17}))
!14 = !DIDerivedType(tag: DW_TAG_typedef, name: "half4", baseType: !15)
!15 = !DICompositeType(tag: DW_TAG_array_type, baseType: !16, size: 64, flags: DIFlagPublic | DIFlagVector)
!16 = !DIBasicType(name: "__fp16", size: 16, encoding: DW_ATE_float)
!17 = !DICompositeType(tag: DW_TAG_array_type, baseType: !DIBasicType(size: 16, encoding: DW_ATE_signed), flags: DIFlagVector)
!20 = !DIGlobalVariableExpression(var: !21, expr: !DIExpression())
!21 = distinct !DIGlobalVariable(name: "text", file: !1, line: 30)
!30 = !DICompositeType(linkageName: "x", name: "A<'\22', (1, size: 2>", size: 96, templateParams: !{!31, !32, !33})
!31 = !DITemplateValueParameter(name: "N", value: i8 -3)
!32 = !DITemplateValueParameter(defaulted: true, value: i1 true)
!33 = !DITemplateValueParameter(value: ptr getelementptr (i8, ptr @text, i32 1), name: "P")
!40 = !DILocation(line: 1, scope: !10, inlinedAt: !40)
