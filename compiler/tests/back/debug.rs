//! Debug information, from the IR through assembly, objects and the linker to an image's file.

use ipu_asm::{
    Image, LinkOptions, MemoryFiles, Object, Options, Place, Scalar, Shape, SourceFrame, assemble,
    link,
};
use ipu_isa::{Address, Mode, Register, Target};

/// `unsigned f(unsigned n)` calls the inlined `space::twice` on line 7, and then makes `k` 5.
const IR: &str = r#"
@count = global i32 0, !dbg !30
define i32 @f(i32 %n) !dbg !3 {
    #dbg_value(i32 %n, !6, !DIExpression(), !10)
  call void @llvm.dbg.value(metadata i32 %n, metadata !7, metadata !DIExpression()), !dbg !11
  %a = mul i32 %n, 77, !dbg !11
    #dbg_value(i32 5, !8, !DIExpression(), !10)
  store volatile i32 %a, ptr @count, !dbg !12
  ret i32 %a, !dbg !12
}
!llvm.dbg.cu = !{!0}
!0 = distinct !DICompileUnit(file: !1, globals: !{!30})
!1 = !DIFile(filename: "f.cpp", directory: ".")
!2 = !DIBasicType(name: "unsigned int", size: 32, encoding: DW_ATE_unsigned)
!3 = distinct !DISubprogram(name: "f", scope: !1, file: !1, line: 6)
!4 = distinct !DISubprogram(name: "twice", scope: !5, file: !1, line: 2)
!5 = !DINamespace(name: "space", scope: null)
!6 = !DILocalVariable(name: "n", arg: 1, scope: !3, file: !1, line: 6, type: !2)
!7 = !DILocalVariable(name: "x", arg: 1, scope: !4, file: !1, line: 2, type: !2)
!8 = !DILocalVariable(name: "k", scope: !3, file: !1, line: 8, type: !2)
!10 = !DILocation(line: 7, column: 3, scope: !3)
!11 = !DILocation(line: 3, column: 3, scope: !4, inlinedAt: !10)
!12 = !DILocation(line: 8, column: 3, scope: !3)
!30 = !DIGlobalVariableExpression(var: !31, expr: !DIExpression())
!31 = distinct !DIGlobalVariable(name: "count", scope: !0, file: !1, line: 1, type: !2)
"#;

fn object(edit: impl Fn(String) -> String) -> Object {
    let text = edit(super::assembly(IR, Target::Ipu2, Mode::Worker, true).unwrap());
    let files = MemoryFiles::new().with("f.s", text);
    let object = assemble("f.s", &files, &Options::new(Target::Ipu2))
        .unwrap()
        .object;
    assert_eq!(Object::from_elf(&object.to_elf()).unwrap(), object);
    object
}

/// The function comes after another copy of itself, which the linker drops.
fn image() -> Image {
    let unused = object(|text| text.replace("  .globl", "  .local"));
    let image = link(
        &[unused, object(|text| text)],
        &LinkOptions::new().entry("f"),
    )
    .unwrap();
    Image::from_elf(&image.to_elf()).unwrap()
}

fn frames_on_line(image: &Image, line: u32) -> Vec<SourceFrame> {
    let mut code = (image.entry().unwrap().0..)
        .step_by(4)
        .take(16)
        .map(Address);
    let pc = code.find(|&it| image.line_at(it).is_some_and(|it| it.line == line));
    image.frames_at(pc.unwrap())
}

#[test]
fn an_inlined_call_is_a_frame_with_its_own_variables() {
    let image = image();
    let summary = |frame: &SourceFrame| {
        let (line, variable) = (
            frame.line.as_ref().unwrap(),
            frame.variables.last().unwrap(),
        );
        let text = format!("{}({}) at {line}", frame.function, variable.name);
        (text, frame.is_inlined, variable.pieces[0].place)
    };
    let argument = Place::Register(Register::m(0));
    assert_eq!(
        Vec::from_iter(frames_on_line(&image, 3).iter().map(summary)),
        [
            ("space::twice(x) at f.cpp:3".into(), true, argument),
            ("f(n) at f.cpp:7".into(), false, argument)
        ]
    );
    assert_eq!(
        Vec::from_iter(frames_on_line(&image, 8).iter().map(summary)),
        [("f(k) at f.cpp:8".into(), false, Place::Constant(5))]
    );
    assert_eq!(image.prologue_end(image.entry().unwrap()), image.entry());
}

#[test]
fn a_global_has_its_address_and_type() {
    let image = image();
    let [count] = image.source_globals() else {
        panic!("{:?}", image.source_globals());
    };
    let address = image.symbol("count").unwrap().address;
    assert_eq!(count.pieces[0].place, Place::Address(address));
    let ty = image.source_type(count.ty);
    assert_eq!((&*ty.name, ty.size), ("unsigned int", 4));
    assert_eq!(ty.shape, Shape::Scalar(Scalar::Unsigned));
}

#[test]
fn damaged_debug_information_costs_only_itself() {
    let file = image().to_elf();
    let mut readable = 0;
    for (at, flip) in (0..file.len()).flat_map(|at| [(at, 1), (at, 0xff)]) {
        let mut damaged = file.clone();
        damaged[at] ^= flip;
        if let Ok(image) = Image::from_elf(&damaged) {
            let frames = image.frames_at(image.entry().unwrap_or(Address(0)));
            for variable in frames.iter().flat_map(|it| &it.variables) {
                image.source_type(variable.ty);
            }
            readable += usize::from(frames.is_empty());
        }
    }
    assert!(readable > 0);
}
