import pickle
from concurrent.futures import ThreadPoolExecutor

import ipu
import numpy as np
import pytest

COPY = """
.globl __runCodelet_Copy
__runCodelet_Copy:
  ld32 $m0, $mvertex_base, 0
  ld32 $m1, $mvertex_base, 1
  ld32 $m0, $m0, 0
  st32 $m0, $m1, 0
  exitz $mzero
"""
HEADER = "#include <poplar/Vertex.hpp>\nusing namespace poplar;\n"
X, Y = np.arange(13, dtype=np.float32), np.full(13, 10, np.float32)


def copier(ty, **settings):
    return ipu.Vertex("Copy", asm=COPY, fields={"x": f"Input<{ty}>", "y": f"Output<{ty}>"}, **settings)


def test_a_vertex_runs_many_times_and_leaves_its_inputs_alone(axpy):
    x, y = X.copy(), Y.copy()
    for a in (2.0, -1, np.float16(0.5)):
        run = axpy.run({"x": x, "y": y, "a": a}, check=True)
        assert run.fields["y"].dtype == np.float32
        assert np.array_equal(run.fields["y"], Y + a * X)
        assert (run.cycles, run.findings) == (168, [])
    assert np.array_equal(x, X) and np.array_equal(y, Y)


@pytest.mark.parametrize(
    "x",
    [
        X.astype(">f4"),
        X.astype(">i8"),
        np.repeat(X, 3)[::3],
        X[::-1].copy()[::-1],
        list(range(13)),
        range(13),
        X.astype(object),
        np.ma.array(X),
        np.frombuffer(b"." + X.tobytes(), np.float32, offset=1),
        tuple(X),
    ],
)
def test_any_strides_byte_order_and_container_work(axpy, x):
    assert np.array_equal(axpy.run({"x": x, "y": Y, "a": 1}).fields["y"], X + Y)


def looped():
    items = []
    items.append(items)
    return items


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"x": np.ones((2, 7))}, "`x` takes one axis"),
        ({"x": [[1, 2], [3, 4]]}, "`x` takes one axis"),
        ({"a": X}, "`a` has room for 1 value, not 13"),
        ({"x": 1.0}, "`x` needs `len`"),
        ({"z": X}, "has no field `z`"),
        ({"a": 1e39}, "fields.a: .* too large"),
        ({"a": 10**400}, "fields.a: .* too large"),
        ({"x": np.array([1, 1e300])}, "fields.x: at index 1"),
        ({"x": X * 1j}, "fields.x: .* complex64"),
        ({"x": np.array(["a"])}, "fields.x: "),
        ({"x": np.array([1], "M8[s]")}, "fields.x: "),
        ({"x": None}, "fields.x: a NoneType"),
        ({"x": "words"}, "fields.x: "),
        ({"x": {1, 2}}, "fields.x: a set"),
        ({"x": {"lenn": 3}}, "fields.x.lenn: unknown key"),
        ({"x": np.ma.array(X, mask=X > 3)}, "fields.x: .* masked"),
        ({"x": np.broadcast_to(1.0, 10**12)}, "fields.x: .* cannot fit"),
        ({"x": np.empty((10**9, 0))}, "fields.x: "),
        ({"x": range(10**12)}, "fields.x: .* too large"),
        ({"x": np.ones(200_000)}, "`x`"),
        ({"x": looped()}, "fields.x: .* too deep"),
    ],
)
def test_bad_input_names_its_field(axpy, change, words):
    with pytest.raises(ipu.InputError, match=words):
        axpy.run({"y": Y, "x": X, "a": 2, **change})


def test_a_missing_field_is_named(axpy):
    with pytest.raises(ipu.InputError, match="`a` has no data"):
        axpy.run({"x": X, "y": Y})
    with pytest.raises(ipu.InputError, match="`x` has no data, and `z` is given"):
        copier("int").run({"z": 1})


@pytest.mark.parametrize("value", [1.5, 2**31, np.array([-(2**40)]), np.float32("nan"), np.uint64(2**63)])
def test_an_integer_is_never_cast(value):
    with pytest.raises(ipu.InputError, match=r"fields\.x"):
        copier("int").run({"x": value})


def test_floats_are_rounded_and_their_own_bits_are_kept():
    assert copier("float").run({"x": 0.1}).fields["y"] == np.float32(0.1)
    signalling = np.array([0x7FA00001], np.uint32)
    for given in (signalling.view(np.float32), signalling.view(np.float32)[0], "0x7fa00001"):
        assert copier("float").run({"x": given}).fields["y"].view(np.uint32) == 0x7FA00001


def test_rows_may_be_uneven(root):
    softmax = ipu.Vertex(
        "Softmax", [root / "examples/softmax/softmax.S", root / "examples/softmax/softmax.cpp"]
    )
    rows = softmax.run({"x": [np.zeros(4), [], [3.0, 3.0]], "y": {"len": [4, 0, 2]}}).fields["y"]
    assert [row.tolist() for row in rows] == [[0.25] * 4, [], [0.5] * 2]
    with pytest.raises(ipu.InputError, match="`x` takes rows"):
        softmax.run({"x": np.zeros((2, 2, 2)), "y": np.zeros((2, 4))})
    with pytest.raises(ipu.InputError, match="`x` has rows"):
        softmax.run({"x": np.zeros(4), "y": np.zeros((1, 4))})


def test_cpp_takes_structs_and_prints():
    move = ipu.Vertex(
        "Move",
        cpp=HEADER
        + """#include <print.h>
        struct Body { int id; float at[2]; };
        struct Step { float dt; unsigned count; };
        struct Move : Vertex {
          InOut<Vector<Body>> bodies;
          Step step;
          void compute() {
            for (Body &it : bodies) it.at[1] += step.dt * step.count * N;
            printf("%u\\n", step.count);
          }
        };""",
        defines={"N": 10},
    )
    bodies = np.array([(7, (0, 1)), (8, (2, 3))], [("id", int), ("at", float, 2)])
    run = move.run({"bodies": bodies, "step": {"dt": 0.5, "count": 4}})
    assert run.fields["bodies.at"].tolist() == [0, 21, 2, 23]
    assert run.printed == "4\n" and "clang" in run.compiler
    mapped = move.map({"bodies": bodies, "step": {"dt": 0.5, "count": np.arange(3)}})
    assert mapped.fields["bodies.at"][:, 1].tolist() == [1, 6, 11]


def test_functions_and_statements():
    dot = "float dot(float *x, float *y, int n) { float s = 0; while (n--) s += x[n] * y[n]; return s; }"
    assert ipu.Function("dot", cpp=dot).run({"n": 13, "x": X, "y": Y}).result == X @ Y
    types = {"a": "int", "b": "int"}
    add = ipu.Function(
        "add2", asm=".globl add2\nadd2: add $m0, $m0, $m1\nbr $lr", arguments=types, returns="int"
    )
    assert add.run({"b": 2, "a": -5}).result == -3
    twice = ipu.Statement(
        1, cpp='void f(int n) { asm("add %[n], %[n], %[n]" : [n] "+r"(n)); }', operands={"n": "int"}
    )
    assert twice.run({"n": 21}).fields["n"] == 42


def test_a_call_says_what_a_case_says(axpy):
    fields = {"x": {"len": 13, "random": {"seed": 1}}, "y": {"data": Y, "address": 0x60000}, "a": 2}
    axpy.run(
        fields, expect={"cycles": 168, "fields": {"y": {"formula": "y[i] + a * x[i]"}}}, fp=["trap-invalid"]
    )
    axpy.run(
        {"x": X, "y": Y, "a": 2}, placement="packed", engine="strict", expect={"fields": {"y": Y + 2 * X}}
    )
    with pytest.raises(ipu.Mismatch, match=r"y\[1\]") as caught:
        axpy.run({"x": X, "y": Y, "a": 2}, expect={"fields": {"y": Y}})
    assert caught.value.run.cycles == 168
    for settings, words in [({"sed": 1}, "did you mean `seed`"), ({"placement": "all"}, "one run")]:
        with pytest.raises(ipu.InputError, match=words):
            axpy.run({"x": X, "y": Y, "a": 2}, **settings)


def test_a_load_past_the_fields_is_raised():
    with pytest.raises(ipu.Mismatch, match="reads past its fields"):
        ipu.Vertex("k", asm="k: ld32 $m0, $mvertex_base, 1\nexitz $mzero", fields={"a": "int"}).run({"a": 1})


def test_errors_in_the_code_are_raised_when_it_is_built():
    with pytest.raises(ipu.BuildError, match="frobnicate"):
        ipu.Vertex("k", asm="k: frobnicate $m0")
    with pytest.raises(ipu.BuildError, match="undeclared"):
        ipu.Vertex("V", cpp=HEADER + "struct V : Vertex { void compute() { oops(); } };")
    with pytest.raises(ipu.InputError, match=r"absent\.S"):
        ipu.Vertex("k", "absent.S")


def test_code_is_built_once(tmp_path):
    (tmp_path / "k.S").write_text(COPY)
    vertex = ipu.Vertex("Copy", tmp_path / "k.S", fields={"x": "Input<int>", "y": "Output<int>"})
    (tmp_path / "k.S").unlink()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda x: vertex.run({"x": x}).fields["y"], range(40))) == list(range(40))


def test_a_fault_has_its_line_and_can_be_saved_for_the_debugger(tmp_path, command):
    source = COPY.replace("st32 $m0, $m1, 0", "st32 $m0, $m0, 0")
    vertex = ipu.Vertex("Copy", asm=source, fields={"x": "Input<Vector<int, ONE_PTR>>", "y": "Output<int>"})
    with pytest.raises(ipu.Fault, match=r"st32 \$m0, \$m0, 0") as caught:
        vertex.run({"x": np.array([12, 0])})
    fault = caught.value
    assert (fault.kind, fault.line) == ("INVALID_ADDR", 7)
    assert pickle.loads(pickle.dumps(fault)).line == 7

    fault.run.save(tmp_path / "bad.toml")
    again = command("run", tmp_path / "bad.toml", status=1)["fault"]
    assert [again[key] for key in ("line", "cycle", "address")] == [7, fault.details["cycle"], 12]
    with pytest.raises(ipu.InputError, match="replaces nothing"):
        fault.run.save(tmp_path / "bad.toml")


def test_findings_and_profiles_keep_the_users_text_as_text(tmp_path):
    source = COPY.replace("  ld32 $m0, $m0, 0\n", "  ld32 $m0, $m0, 1 // <b>&\n")
    run = ipu.Vertex("Copy", asm=source, fields={"x": "Input<int>", "y": "Output<int>"}).run(
        {"x": 1}, check=True
    )
    assert run.findings and run.findings[0].severity == "error"
    assert sum(line.cycles for line in run.profile.lines) == run.cycles == 30
    assert "<b>" in str(run.findings[0]) and "<b>" in str(run.profile)
    assert "<b>" not in run._repr_html_() + run.profile._repr_html_()
    run.profile.save(tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text() == run.profile.html()
    (tmp_path / "notes.html").write_text("mine")
    with pytest.raises(ipu.InputError):
        run.profile.save(tmp_path / "notes.html")


def test_map_gives_row_t_to_tile_t(axpy):
    xs = np.random.default_rng(0).integers(-99, 99, (1472, 13))
    mapped = axpy.map({"x": np.asfortranarray(xs), "y": Y, "a": np.arange(1472)}, check=True)
    assert np.array_equal(mapped.fields["y"], Y + np.arange(1472)[:, None] * xs)
    assert (mapped.cycles, mapped.findings) == (168, [])
    uneven = axpy.map({"x": [X[:2], X], "y": [Y[:2], Y], "a": 1})
    assert [row.tolist() for row in uneven.fields["y"]] == [[10, 11], (X + Y).tolist()]


def test_each_tile_of_a_map_knows_its_number():
    source = ".supervisor\nk: get $m1, $TILE_ID\nld32 $m0, $m0, 0\nst32 $m1, $m0, 0\nbr $lr"
    vertex = ipu.Vertex("k", asm=source, kind="supervisor", fields={"id": "Output<unsigned>"})
    assert vertex.map({}, tiles=5).fields["id"].tolist() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(
    ("x", "y", "words"),
    [
        (np.ones((3, 2)), np.ones((4, 2)), "3 for `x`, 4 for `y`"),
        (np.ones((1473, 2)), np.ones(2), "`x` is for 1473 tiles"),
        (np.ones((0, 2)), np.ones(2), "`x` is for 0 tiles"),
        (np.ones(2), np.ones(2), "no value has an axis"),
        ([[1.0], [1e300], [1e300]], [1], "on tile 1, fields.x"),
    ],
)
def test_bad_maps(axpy, x, y, words):
    with pytest.raises(ipu.InputError, match=words):
        axpy.map({"x": x, "y": y, "a": 1})


def test_a_map_reports_its_lowest_faulting_tile(axpy):
    xs = np.ones((200, 2))
    xs[[77, 150]] = 3e38
    with pytest.raises(ipu.Fault, match="on tile 77") as caught:
        axpy.map({"x": xs, "y": xs, "a": 2}, fp="trap-overflow")
    assert caught.value.tile == 77 and caught.value.file.endswith("axpy.S")


@pytest.mark.parametrize(
    "settings",
    [{"seed": -1}, {"seed": 2**40}, {"seed": "a"}, {"launch": 3}, {"launch": {"tile": 7}}, {"tiles": 2.0}],
)
def test_a_map_names_a_bad_setting(axpy, settings):
    with pytest.raises(ipu.InputError, match=f"`{next(iter(settings))}`"):
        axpy.map({"x": X, "y": Y, "a": [1, 2]}, **settings)


def test_a_map_knows_the_axes_of_every_field():
    rows, source = "Vector<InOut<Vector<int>>>", "k: exitz $mzero"
    typed = {"n": {"type": "InOut<int>", "data": [4, 5]}, "rows": {"type": rows, "data": [[1], [2]]}}
    fields = ipu.Vertex("k", asm=source).map(typed).fields
    assert fields["n"].tolist() == [4, 5] and fields["rows"].tolist() == [[[1], [2]]] * 2

    twice = ipu.Vertex(["k", "k"], asm=source, fields={"rows": rows})
    dealt = twice.map({"rows": [[], [[1], [2]]]}).fields["rows"]
    assert [tile.tolist() for tile in dealt] == [[], [[1], [2]]]
    with pytest.warns(PendingDeprecationWarning):
        matrix = np.matrix([[1, 2], [3, 4]])
    vector = ipu.Vertex("k", asm=source, fields={"x": "InOut<Vector<int>>"})
    assert vector.map({"x": matrix}).fields["x"].tolist() == matrix.tolist()


def test_a_string_has_a_plain_name_and_keeps_its_directory(tmp_path, monkeypatch, command):
    source = '#include "n.h"\n' + COPY.replace("ld32 $m0, $m0, 0", "setzi $m0, N")
    for number in ("1", "2"):
        (tmp_path / number).mkdir()
        (tmp_path / number / "n.h").write_text(f"#define N {number}\n")
    monkeypatch.chdir(tmp_path / "1")
    vertex = ipu.Vertex("Copy", asm=source, fields={"x": "Input<int>", "y": "Output<int>"})
    monkeypatch.chdir(tmp_path / "2")
    run = vertex.run({"x": 0})
    assert {line.file for line in run.profile.lines} == {"<string>.S"}
    run.save("saved.toml")
    assert run.fields["y"] == command("run", "saved.toml")["fields"]["y"] == 1

    graph = ipu.Graph(1)
    y, vertices = graph.variable("y", (), np.int32), graph.compute_set("copy")
    graph.set_tile(y, 0)
    vertices.add(vertex, 0, {"x": 0, "y": y})
    graph.execute(vertices)
    device = graph.compile()
    device.run()
    assert device[y] == 1


def test_a_saved_call_has_the_files_that_it_named(axpy, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", X)
    (tmp_path / "bugs").mkdir()
    axpy.run({"x": "x.npy", "y": Y, "a": 2}).save("bugs/one.toml")
    assert command("run", "bugs/one.toml")["fields"]["y"] == (Y + 2 * X).tolist()
