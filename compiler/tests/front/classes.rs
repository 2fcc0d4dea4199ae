//! Classes and functions, as debug information gives them.

use ipu_asm::{CppFile, MemoryFiles};
use ipu_compiler::{ErrorKind, Options};
use ipu_isa::Target;
use ipu_isa::abi::{ClassField, Storage, VertexKind};

use crate::{HEAD, ok, refused, unit, unit_with};

#[track_caller]
fn assert_fields(fields: &[ClassField], expected: &[(&str, u32, &str)]) {
    let fields = fields
        .iter()
        .map(|it| (it.name.as_str(), it.offset.unwrap(), it.ty));
    let expected = expected
        .iter()
        .map(|it| (it.0, it.1, it.2.parse().unwrap()));
    assert_eq!(Vec::from_iter(fields), Vec::from_iter(expected));
}

#[test]
#[ignore = "needs clang"]
fn every_layout_agrees_with_the_scanner_and_the_abi() {
    let source = "struct V : MultiVertex {
        bool flag; Input<Vector<half, VectorLayout::SCALED_PTR128, 16, true>> a; short n;
        Output<Vector<float2, VectorLayout::SHORT_SPAN>> b; InOut<int> c; char tag;
        Vector<Input<Vector<half, VectorLayout::COMPACT_PTR, 8>>, VectorLayout::ONE_PTR> rows;
        Input<VectorList<float, VectorListLayout::COMPACT_DELTAN, 8>> list;
        unsigned long long wide; half h[3]; const float *p; Vector<unsigned short> table;
        bool compute(unsigned) { return true; } };";
    for target in [Target::Ipu1, Target::Ipu2, Target::Ipu21] {
        let class = ok(unit_with(source, &Options::new(target)).class("V")).class;
        let files = MemoryFiles::new().with("k.cpp", format!("{HEAD}{source}"));
        let file = CppFile::read("k.cpp", &files, &ipu_asm::Options::new(target)).unwrap();
        let scanned = file.class("V").unwrap().resolve().unwrap();
        let typed = |fields: &[ClassField]| {
            Vec::from_iter(fields.iter().map(|it| (it.name.clone(), it.ty)))
        };
        assert_eq!(typed(class.fields()), typed(scanned.fields()));
        assert_eq!(class.layout(target), scanned.layout(target));
        assert_eq!(class.kind, VertexKind::Multi);
    }
}

const TEMPLATES: &str = r#"namespace ops::inner { enum class Op { ADD_ONE, NEGATE }; enum Plain { LOW = -1 }; }
    namespace ops {
    template <class T> struct [[poplar::constraint("elem(*x) != " "elem(*y)")]] Base : Vertex {
      Input<Vector<T>> x; Output<Vector<T>> y; bool compute() { return true; } };
    template <inner::Op op, class T, unsigned N = 4, bool... flags> class Map : public Base<T> {
      static constexpr bool isExternalCodelet = sizeof(T) == 2; T table[N]; };
    template class Map<inner::Op::ADD_ONE, unsigned, 2, true, false>;
    template <inner::Plain p> struct Boss : SupervisorVertex { void compute() {} };
    template <class T> struct Helper {};
    }
    namespace { struct Hidden : Vertex { void compute() {} }; }"#;

#[test]
#[ignore = "needs clang"]
fn vertices_and_templates_are_listed() {
    let unit = unit(TEMPLATES);
    let instance = "ops::Map<ops::inner::Op::ADD_ONE, unsigned int, 2, true, false>";
    assert_eq!(ok(unit.vertices()), [instance, "Hidden"]);
    assert_eq!(
        ok(unit.templates()),
        ["Base<T>", "Map<op, T, N, flags>", "Boss<p>"]
    );
    let entry = "__runCodelet_ops__Map___ops__inner__Op__ADD___ONE_unsigned_int_2_true_false";
    assert!(ok(unit.defines(entry)));
    assert_eq!(ok(unit.class(entry)).class.name, instance);
}

#[test]
#[ignore = "needs clang"]
fn a_template_is_instantiated_on_demand() {
    let unit = unit(TEMPLATES);
    let found = ok(unit.class("Map<inner::Op::NEGATE, half>"));
    assert_eq!(
        found.class.name,
        "ops::Map<ops::inner::Op::NEGATE, half, 4>"
    );
    assert!(found.is_external);
    let fields = [
        ("x", 0, "Input<Vector<half>>"),
        ("y", 8, "Output<Vector<half>>"),
        ("table", 16, "half[4]"),
    ];
    assert_fields(found.class.fields(), &fields);
    assert_eq!(
        found.class.constraints,
        [[Storage::Data(0), Storage::Data(1)]]
    );
    assert!(!ok(unit.class("ops::Map<inner::Op::NEGATE, float>")).is_external);
    let boss = ok(unit.class("Boss<inner::LOW>")).class;
    assert_eq!(
        (&*boss.name, boss.kind),
        ("ops::Boss<ops::inner::LOW>", VertexKind::Supervisor)
    );

    refused(unit.class("Helper<int>"), "not derived from a vertex class");
    refused(unit.class("Base<flaot>"), "in the class name `Base<flaot>`");
    refused(unit.class("Base<int> x; int y"), "not the name of a class");
    refused(unit.class("Hiden"), "did you mean `Hidden`?");
    assert_eq!(
        unit.class("Other<int>").unwrap_err().kind,
        ErrorKind::NotFound
    );
}

#[test]
#[ignore = "needs clang"]
fn structs_are_flattened_or_described() {
    let found = ok(unit("
        #include <array>
        enum class Mode : short { A }; struct Point { half x; float y; };
        struct Params { float alpha; Point corners[2]; Mode mode; std::array<int, 3> dims; };
        struct Cell { char tag; Point at; short near[2]; };
        struct V : Vertex { char first; Params params; rptsize_t n; InOut<Vector<Cell>> cells; void compute() {} };").class("V"));
    let (values, cells) = found.class.fields().split_at(9);
    let expected = [
        ("first", 0, "char"),
        ("params.alpha", 4, "float"),
        ("params.corners[0].x", 8, "half"),
        ("params.corners[0].y", 12, "float"),
        ("params.corners[1].x", 16, "half"),
        ("params.corners[1].y", 20, "float"),
        ("params.mode", 24, "short"),
        ("params.dims", 28, "int[3]"),
        ("n", 40, "unsigned short"),
    ];
    assert_fields(values, &expected);
    assert_eq!(
        (cells[0].ty.element.size(), cells[0].ty.data_align()),
        (16, 4)
    );
    let [(field, record)] = &found.records[..] else {
        panic!("{found:?}")
    };
    assert_eq!(
        (&**field, &*record.name, record.size),
        ("cells", "Cell", 16)
    );
    let members = [
        ("tag", 0, "char"),
        ("at.x", 4, "half"),
        ("at.y", 8, "float"),
        ("near", 12, "short[2]"),
    ];
    assert_fields(&record.members, &members);
}

#[test]
#[ignore = "needs clang"]
fn a_field_that_cannot_be_set_is_refused_at_its_line() {
    let unit = unit(
        "struct Bits : Vertex { void compute() {}
        unsigned low : 3;
        }; struct Many : Vertex { void compute() {} struct P { int x; };
        P all[100000];
        };",
    );
    assert_eq!(
        refused(unit.class("Bits"), "bit-field"),
        "k.cpp:3 unsigned low : 3;"
    );
    assert_eq!(
        refused(unit.class("Many"), "over 4096 members"),
        "k.cpp:5 P all[100000];"
    );
}

#[test]
#[ignore = "needs clang"]
fn functions_are_found_by_their_plain_names() {
    let unit = unit(
        r#"namespace m { half2 scale(const half2 *x, float by, unsigned) { return *x; } }
        extern "C" void clear(int &count) { count = 0; }
        int twin(int a) { return a; } int twin(float a) { return a; }
        inline int inlined() { return 1; } static int own() { return inlined(); } int user() { return own(); }
        int table[3]; asm(".globl label\nlabel: br $lr");"#,
    );
    let scale = ok(unit.function("scale"));
    assert_eq!(
        (&*scale.name, &*scale.symbol),
        ("m::scale", "_ZN1m5scaleEPKDv2_Dhfj")
    );
    let parameters = [
        ("x", "const half2 *"),
        ("by", "float"),
        ("arg2", "unsigned"),
    ];
    assert_eq!(
        scale.parameters,
        parameters.map(|it| (it.0.to_owned(), it.1.parse().unwrap()))
    );
    assert_eq!(scale.result, Some("half2".parse().unwrap()));
    assert_eq!(ok(unit.function("clear")).result, None);
    refused(unit.function("twin"), "_Z4twinf");
    assert_eq!(ok(unit.function("_Z4twini")).name, "twin");
    let symbols = [
        "clear",
        "table",
        "label",
        "_Z7inlinedv",
        "_ZL3ownv",
        "scale",
    ];
    assert_eq!(
        symbols.map(|it| ok(unit.defines(it))),
        [true, true, true, false, false, false]
    );
}
