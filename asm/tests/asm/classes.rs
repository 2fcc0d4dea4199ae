//! Vertex classes read from C++.

use ipu_asm::{ClassDeclaration, CppFile, Diagnostic, DiskFiles, MemoryFiles, Options};
use ipu_isa::Target;
use ipu_isa::abi::{FieldType, VertexKind, entry_symbol};

fn file(source: &str) -> CppFile {
    let files = MemoryFiles::new().with("k.cpp", source);
    CppFile::read("k.cpp", &files, &Options::new(Target::Ipu2)).unwrap()
}

#[track_caller]
fn has_types(file: &CppFile, name: &str, expected: &[&str]) -> ClassDeclaration {
    let class = file.class(name).unwrap();
    let expected: Vec<FieldType> = expected.iter().map(|text| text.parse().unwrap()).collect();
    let types = class.fields.iter().map(|field| field.ty.clone().unwrap());
    assert_eq!(Vec::from_iter(types), expected, "{name}");
    class
}

/// Why the class `K`, or the first of its fields that fails, cannot be read.
fn refusal(source: &str) -> Box<Diagnostic> {
    match file(source).class("K") {
        Ok(class) => class
            .fields
            .into_iter()
            .find_map(|field| field.ty.err())
            .expect(source),
        Err(error) => error,
    }
}

#[test]
fn only_data_members_take_space() {
    let file = file(
        r#"
        using namespace poplar;
        typedef unsigned short Count;
        enum class Mode : unsigned char { A, B };
        struct Base : public poplar::Vertex { Input<float> first; };
        class [[poplar::constraint("elem(*a) != " "elem(*first)", "x")]] K final : public Base {
          static const bool flag = 1 < 2;
          static constexpr auto ONE = poplar::VectorLayout::ONE_PTR;
        public:
          K();
          K(int n) : b(n), c{n} {}
          template <class T> T twice(T x) const { T local = x; return local + x; }
          bool operator<(const K &other) const { return b < other.b; }
          InOut<Vector<half, ONE, alignof(float) * 2, true>> a;
          const Count b = 1, c{2};
          std::int16_t d[2][8 >> 1];
          const float *e;
          Mode mode;
          long long f{}, g{};
          bool compute();
        };"#,
    );
    let expected = [
        "Input<float>",
        "InOut<Vector<half, ONE_PTR, 8, true>>",
        "ushort",
        "ushort",
        "short[8]",
        "const float*",
        "uchar",
        "long long",
        "long long",
    ];
    let class = has_types(&file, "K", &expected);
    assert_eq!(class.kind, Ok(VertexKind::Worker));
    let texts: Vec<_> = class
        .constraints
        .iter()
        .map(|constraint| &*constraint.0)
        .collect();
    assert_eq!(texts, ["elem(*a) != elem(*first)", "x"]);
    assert_eq!(file.vertices(), ["Base", "K"]);
}

#[test]
fn templates_take_defaults_and_choose_a_specialisation() {
    let file = file("namespace a::b {
        enum class Op { ADD_ONE, MUL };
        template <typename T> struct Wide { using type = T; };
        template <> struct Wide<half> { using type = float; };
        template <typename T> constexpr bool fast(unsigned n) {
          if (std::is_same<T, int>::value) { return false; } else if (n<2) return false;
          constexpr auto size = sizeof(T);
          return size <= 4;
        }
        template <typename T, bool update> using Out = std::conditional_t<update, InOut<T>, Output<T>>;
        template <typename T, Op op = Op::ADD_ONE, unsigned n = 2>
        class K : public SupervisorVertexIf<fast<T>(n)> {
          static constexpr unsigned align = op == Op::MUL ? 16 : 4 * n;
          Out<Vector<typename Wide<T>::type, VectorLayout::SPAN, align>, op != Op::MUL> out;
        };
        template <typename T> class K<T, Op::MUL, 1> : public MultiVertex { T x; };
        template <> class K<bool, Op::MUL, 1> : public Vertex { char y; };
        template class K<unsigned>;
        }");
    for (name, ty, kind) in [
        (
            "K<half>",
            "InOut<Vector<float, SPAN, 8>>",
            VertexKind::Supervisor,
        ),
        (
            "b::K<int, Op::MUL>",
            "Output<Vector<int, SPAN, 16>>",
            VertexKind::Worker,
        ),
        (
            "K<half, Op::ADD_ONE, 1>",
            "InOut<Vector<float, SPAN, 4>>",
            VertexKind::Worker,
        ),
        ("a::b::K<half, a::b::Op::MUL, 1>", "half", VertexKind::Multi),
        ("K<bool, Op::MUL, 1>", "char", VertexKind::Worker),
    ] {
        assert_eq!(has_types(&file, name, &[ty]).kind, Ok(kind), "{name}");
    }
    let symbols: Vec<_> = file
        .vertices()
        .iter()
        .map(|name| entry_symbol(name))
        .collect();
    assert_eq!(
        symbols,
        [
            "__runCodelet_a__b__K___bool_a__b__Op__MUL_1",
            "__runCodelet_a__b__K___unsigned_int_a__b__Op__ADD___ONE_2"
        ]
    );
}

#[test]
fn a_constexpr_function_may_assign_and_return_a_tuple() {
    let file = file(
        "template <class T> constexpr std::tuple<unsigned, unsigned> sizes() {
          unsigned a = 1; unsigned b = 2;
          if (std::is_same_v<T, half>) { a = b = 3; unsigned b = 9; }
          return {a, b};
        }
        UNKNOWN_MACRO(x, y)
        template <class T> class WORKER_ALIGN K : Vertex {
          static constexpr auto both = sizes<T>();
          T a[std::get<0>(both)], b[std::get<1>(both)];
        };",
    );
    has_types(&file, "K<half>", &["half[3]", "half[3]"]);
    has_types(&file, "K<int>", &["int[1]", "int[2]"]);
}

#[test]
fn a_macro_may_choose_the_macro_that_instantiates() {
    let source = "#define ONE(a) template class K<a>;
        #define TWO(a, b) ONE(a) ONE(b)
        #define PICK(a, b, name, ...) name
        #define EACH(...) PICK(__VA_ARGS__, TWO, ONE)(__VA_ARGS__)
        template <class T> class K : Vertex {};
        EACH(half, float)";
    assert_eq!(file(source).vertices(), ["K<half>", "K<float>"]);
}

#[test]
fn headers_are_followed_for_the_target() {
    let header = "#pragma once\n#include \"h.hpp\"\n#ifdef VECTOR_AVAIL_SCALED_PTR64\nconstexpr auto P = VectorLayout::SCALED_PTR64;\n#else\nconstexpr auto P = VectorLayout::ONE_PTR;\n#endif\nusing Bad = Missing;";
    let source = "#include <absent.h>\n#include <h.hpp>\nstruct K : Vertex { Input<Vector<T, P>> x; Bad y; };";
    let files = MemoryFiles::new()
        .with("k.cpp", source)
        .with("inc/h.hpp", header);
    for (target, size) in [(Target::Ipu1, 2), (Target::Ipu2, 4)] {
        let options = Options::new(target).include_dir("inc").define("T=half");
        let class = CppFile::read("k.cpp", &files, &options)
            .unwrap()
            .class("K")
            .unwrap();
        assert_eq!(class.fields[0].ty.as_ref().unwrap().size(target), size);
        let at = class.fields[1].ty.clone().unwrap_err().at.unwrap();
        assert_eq!(
            (&*at.file, at.line, &at.text[at.span.clone()]),
            ("inc/h.hpp", 8, "Missing")
        );
    }
}

#[test]
fn what_is_not_understood_is_refused_at_its_line() {
    for member in [
        "int a : 3;",
        "union { int a; };",
        "alignas(16) int a;",
        "FIELDS(float);",
        "virtual void f();",
        "void (*f)();",
        "struct { int a; } b;",
        "decltype(1) a;",
        "wchar_t a;",
        "int a[N];",
        "float *a, b;",
        "Input<Vector<float, ONE_PTR>> a;",
    ] {
        let error = refusal(&format!("struct K : Vertex {{\n{member}\n}};"));
        assert_eq!(error.at.map(|at| at.line), Some(2), "{member}");
    }
}

#[test]
fn runaway_declarations_meet_a_limit() {
    let deep = format!(
        "struct K : Vertex {{ int a[{}1{}]; }};",
        "(".repeat(500),
        ")".repeat(500)
    );
    for source in [
        "struct K : K {};",
        "using A = B; using B = A; struct K : Vertex { A a; };",
        "constexpr int f(int n) { return f(n) + f(n); } struct K : Vertex { int a[f(1)]; };",
        "template <class T> struct G : G<Vector<T, T>> {}; struct K : G<int> {};",
        &deep,
    ] {
        let message = refusal(source).message;
        assert!(
            ["deep", "steps", "too large"]
                .iter()
                .any(|word| message.contains(word)),
            "{message}"
        );
    }
    let files = MemoryFiles::new().with("k.cpp", "#include \"k.cpp\"");
    let error = CppFile::read("k.cpp", &files, &Options::new(Target::Ipu2)).unwrap_err();
    assert!(error.message.contains("includes are nested"));
}

#[test]
fn no_missing_word_causes_a_panic() {
    let source = "namespace n { enum E : int { A = 1 , B } ; template < class T , int N = 2 > struct S ; \
        template < class T > constexpr int f ( int x ) { if ( x ) return 1 ; else { return B ; } } \
        template < class T > struct [ [ constraint ( \"c\" ) ] ] S < T , 2 > : public Vertex { using U = T ; U a [ f < T > ( 0 ) ] , b = 1 ; } ; \
        template class S < int > ; }";
    has_types(&file(source), "S<int>", &["int[2]", "int"]);
    let words: Vec<_> = source.split(' ').collect();
    for (start, length) in
        (0..words.len()).flat_map(|start| [1, 2, 3, 999].map(|length| (start, length)))
    {
        let file = file(
            &[
                &words[..start],
                words.get(start + length..).unwrap_or_default(),
            ]
            .concat()
            .join(" "),
        );
        let _ = (file.vertices(), file.class("S<int>"));
    }
}

/// On Mk2 a `DELTANELEMENTS` list takes 8 bytes, and an `int` 4.
#[test]
#[ignore = "needs IPU_SHARED"]
fn the_lu_vertices_have_their_layouts() {
    let path = std::env::var("IPU_SHARED").unwrap() + "/seeds/lu_codelets.cpp";
    let file = CppFile::read(path, &DiskFiles, &Options::new(Target::Ipu2)).unwrap();
    let split = "sliceLU@0 sliceL@8 width@16 height@20";
    for (name, places, size, accesses) in [
        ("LUDCoreVertex<N>", "sliceLU@0 depth@8", 12, &["InOut"][..]),
        (
            "LUDRowVertex<N>",
            "sliceLUCore@0 sliceLU@8 depth@16 width@20",
            24,
            &["Input", "InOut"],
        ),
        (
            "LUDColVertex<N>",
            "sliceLUCore@0 sliceLU@8 depth@16 height@20",
            24,
            &["Input", "InOut"],
        ),
        (
            "LUDBlockVertex<N>",
            "sliceLURow@0 sliceLUCol@8 sliceLU@16 depth@24 width@28 height@32",
            36,
            &["Input", "Input", "InOut"],
        ),
        ("LUDCoreSplitVertex", split, 24, &["InOut", "Output"]),
        ("LUDBlockSplitVertex", split, 24, &["InOut", "Output"]),
    ] {
        for align in if name.contains('<') {
            &["4", "8"][..]
        } else {
            &["4"]
        } {
            let name = format!("poplin::experimental::{}", name.replace('N', align));
            let mut expected: Vec<_> = accesses
                .iter()
                .map(|access| format!("{access}<VectorList<float, DELTANELEMENTS, {align}>>"))
                .collect();
            expected.resize(places.split(' ').count(), "int".to_owned());
            let class = has_types(
                &file,
                &name,
                &expected.iter().map(String::as_str).collect::<Vec<_>>(),
            );
            let layout = class.clone().resolve().unwrap().layout(Target::Ipu2);
            let found = class.fields.iter().zip(layout.offsets());
            let found: Vec<_> = found
                .map(|(field, offset)| format!("{}@{offset}", field.name))
                .collect();
            assert_eq!(
                (&*found.join(" "), layout.size(), class.kind),
                (places, size, Ok(VertexKind::Multi))
            );
            assert_eq!(class.constraints.len(), usize::from(size == 36));
            assert!(file.vertices().contains(&name));
        }
    }
}
