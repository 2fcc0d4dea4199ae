import operator

import ipu
import numpy as np
import pytest

VALUES = np.arange(4 * 5 * 6, dtype=np.float32).reshape(4, 5, 6)


def spread(graph, name, shape, dtype=np.float32):
    tensor = graph.variable(name, shape, dtype)
    graph.map_linearly(tensor)
    return tensor


@pytest.fixture(scope="module")
def loaded():
    graph = ipu.Graph(4)
    x = spread(graph, "x", VALUES.shape)
    device = graph.compile()
    device[x] = VALUES
    return x, device


@pytest.mark.parametrize(
    "view",
    [
        lambda a: a[1],
        lambda a: a[-1, 2, np.int64(3)],
        lambda a: a[1:3, ::2, -4:],
        lambda a: a[::-1, 4:0:-3],
        lambda a: a[..., 1],
        lambda a: a[None, 1, ..., None],
        lambda a: a[3:1],
        lambda a: a[:, 2 : 10**30 : 10**30],
        lambda a: a.T[1:],
        lambda a: a.transpose(1, -1, 0).reshape(-1, 8)[::3],
        lambda a: a.flatten()[7::11],
    ],
)
def test_views_are_numpys(loaded, view):
    x, device = loaded
    assert view(x).shape == view(VALUES).shape
    assert np.array_equal(device[view(x)], view(VALUES))


@pytest.mark.parametrize("key", [4, -5, (0, 0, 0, 0), (..., ...), [0, 1], 1.0, True])
def test_bad_indices(loaded, key):
    with pytest.raises(IndexError):
        loaded[0][key]


@pytest.mark.parametrize("values", [np.ones(3), np.full(VALUES.shape, 1e300), VALUES * 1j, [[1], [2, 3]]])
def test_a_bad_write_names_the_tensor_and_changes_nothing(loaded, values):
    x, device = loaded
    with pytest.raises(ipu.InputError, match="`x`"):
        device[x] = values
    assert np.array_equal(device[x], VALUES)


def test_arithmetic_and_assignment():
    graph, a = ipu.Graph(8), VALUES[0]
    x = spread(graph, "x", a.shape)
    x[1:] = x[:-1]
    x[0] = 7
    x[:, 2] += 100
    y = graph.expose((1 - x / 2) @ x.T)
    top = graph.expose(x.max(axis=1).astype(np.int32))
    both = ipu.concatenate([x[:1], x[-1:]])
    device = graph.compile(check=True)
    device[x] = a
    assert device.run().findings == []
    a = np.vstack([np.full(6, 7), a[:-1]])
    a[:, 2] += 100
    assert np.array_equal(device[y], (1 - a / 2) @ a.T)
    assert np.array_equal(device[both], a[[0, -1]])
    assert device[top].dtype == np.int32 and np.array_equal(device[top], a.max(axis=1))


def test_loops_branches_and_routines():
    graph = ipu.Graph(2)
    n, steps, more = (
        spread(graph, "n", (), np.int32),
        spread(graph, "steps", (), np.int32),
        spread(graph, "more", (), bool),
    )
    with graph.routine() as count:
        steps += 1
    more[...] = n > 0
    with graph.phase("loop"), graph.while_(more):
        with graph.switch(n & 3) as switch:
            with switch.case(1), graph.repeat(10):
                graph.call(count)
            with switch.default():
                graph.call(count)
        with graph.if_(n == 4):
            steps += 1000
        n -= 1
        more[...] = n > 0
    device = graph.compile(count)
    device[n], device[steps] = 6, 0
    report = device.run(profile=True)
    assert device[steps] == 1024
    assert 0 < report.phases["loop"].cycles < report.cycles == report.profile.cycles
    assert report.cycles == report.compute_cycles + report.exchange_cycles + report.sync_cycles
    device.run(count)
    assert device[steps] == 1025


def test_a_vertex_runs_in_a_graph_as_it_does_alone(axpy, tmp_path, command):
    graph = ipu.Graph(3)
    x, y = spread(graph, "x", (3, 13)), spread(graph, "y", (3, 13))
    vertices = graph.compute_set("axpy")
    for tile in range(3):
        with pytest.raises(ipu.InputError, match="field `a`"):
            vertices.add(axpy, tile, {"x": x[tile], "y": y[tile], "a": 1e300})
        vertices.add(axpy, tile, {"x": x[2 - tile], "y": y[tile], "a": 0.1})
    graph.execute(vertices)
    device, xs = graph.compile(), np.random.default_rng(0).normal(size=(3, 13))
    device[x], device[y] = xs, 1
    device.save_vertex(tmp_path / "one.toml", tile=1)
    device.run()
    alone = axpy.map({"x": xs[::-1], "y": np.ones(13), "a": 0.1}).fields["y"]
    assert device[y].tobytes() == alone.tobytes()
    assert command("run", tmp_path / "one.toml")["fields"]["y"] == alone[1].tolist()


def test_a_fault_names_its_tile_and_line():
    graph = ipu.Graph(4)
    source = (
        ".globl __runCodelet_K\n__runCodelet_K:\nld32 $m0, $mvertex_base, 0\nld32 $m0, $m0, 0\nexitz $mzero"
    )
    vertices = graph.compute_set("wild")
    vertices.add(ipu.Vertex("K", asm=source, fields={"address": "unsigned"}), 2, {"address": 8})
    graph.execute(vertices)
    with pytest.raises(ipu.Fault, match="tile 2") as caught:
        graph.compile().run()
    assert (caught.value.tile, caught.value.line, caught.value.details["compute_set"]) == (2, 4, "wild")


def test_mistakes_in_a_graph():
    graph, other = ipu.Graph(2), ipu.Graph(2)
    x = spread(graph, "x", 4)
    with pytest.raises(TypeError, match="no value"):
        bool(x[0] > 0)
    with pytest.raises(ipu.InputError, match="another graph"):
        other.set_tile(x, 0)
    with pytest.raises(ipu.InputError, match="no tile 2"):
        graph.set_tile(x, 2)
    with pytest.raises(ipu.InputError, match="one of its arms"), graph.switch(x[0] > 0):
        x += 1
    with pytest.raises(ipu.InputError, match="condition must be one"), graph.if_(x):
        pass
    hidden = x + 1
    with pytest.raises(ipu.InputError, match=r"Graph\.expose"):
        graph.compile()[hidden]
    with pytest.raises(ipu.InputError, match="1 to 1472"):
        ipu.Graph(1473)


@pytest.mark.parametrize(("name", "dtype"), [("and", "i4"), ("or", "i4"), ("xor", "i4"), ("matmul", "f4")])
def test_an_augmented_assignment_changes_the_variable(name, dtype):
    graph, a, b = ipu.Graph(2), np.array([[5, 6], [7, 8]], dtype), np.array([[1, 2], [3, 4]], dtype)
    plain, update = getattr(operator, f"__{name}__"), getattr(operator, f"__i{name}__")
    x = spread(graph, "x", (2, 2), dtype)
    reflected = graph.expose(plain(b, x))
    with graph.repeat(3):
        assert update(x, b) is x
    device = graph.compile()
    device[x] = a
    device.run()
    assert np.array_equal(device[reflected], plain(b, a))
    assert np.array_equal(device[x], plain(plain(plain(a, b), b), b))


def test_a_loop_computes_a_function_before_each_pass():
    graph = ipu.Graph(2)
    n = spread(graph, "n", (), np.int32)
    with graph.while_(lambda: n < 100):
        n *= 3
    device = graph.compile(max_cycles=100_000)
    for start, end in [(2, 162), (100, 100)]:
        device[n] = np.array(start)
        device.run()
        assert device[n] == end


def test_a_list_keeps_its_long_integers_and_its_masks():
    graph = ipu.Graph(1)
    signed, unsigned = spread(graph, "signed", 2, np.int64), spread(graph, "unsigned", (1, 2), np.uint64)
    constant = graph.constant("constant", [2**53 + 1, 1.0], np.int64)
    graph.set_tile(constant, 0)
    signed[:] = constant
    device = graph.compile()
    device[unsigned] = [[2**63 + 1, 1]]
    device.run()
    assert device[signed].tolist() == [2**53 + 1, 1] and device[unsigned].tolist() == [[2**63 + 1, 1]]
    with pytest.raises(ipu.InputError, match=r"`unsigned`: .* masked"):
        device[unsigned] = [np.ma.array([1, 2], mask=[0, 1])]


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda graph, x: ipu.Graph(-1), "`tiles`"),
        (lambda graph, x: graph.set_tile(x, -1), "`tile`"),
        (lambda graph, x: graph.compute_set("s").add("K", 1.0), "`tile`"),
        (lambda graph, x: graph.repeat(2.5).__enter__(), "`repeat`"),
        (lambda graph, x: graph.compile(seed=-1), "`seed`"),
        (lambda graph, x: graph.compile(max_cycles=1e6), "`max_cycles`"),
        (lambda graph, x: graph.variable("y", 2**70), "extent"),
        (lambda graph, x: graph.variable("y", 2, None), "`dtype`"),
        (lambda graph, x: x.broadcast_to(-1), "Tensor x"),
        (lambda graph, x: x + x[:3], "Tensor x"),
    ],
)
def test_a_bad_argument_is_named(mistake, words):
    graph = ipu.Graph(2)
    with pytest.raises(ipu.InputError, match=words):
        mistake(graph, spread(graph, "x", 4))


def test_a_control_is_a_tensor_that_can_hold_its_cases():
    graph = ipu.Graph(1)
    with pytest.raises(TypeError, match="takes a tensor"), graph.if_(True):
        pass
    for dtype, value in [(np.uint32, -1), (np.int32, 2**31), (bool, 2)]:
        with (
            graph.switch(spread(graph, "n", (), dtype)) as switch,
            pytest.raises(ipu.InputError, match="a case of <ipu"),
            switch.case(value),
        ):
            pass


def test_a_graph_takes_several_strings_and_each_once():
    graph, source = ipu.Graph(3), ".globl __runCodelet_K\n__runCodelet_K: exitz $mzero\n"
    wild = source.replace("K", "Wild").replace("exitz", "ld32 $m0, $mzero, $mzero, 0\nexitz")
    vertices = graph.compute_set("all")
    graph.add_source(asm=source)
    vertices.add(ipu.Vertex("K", asm=source), 0)
    vertices.add(ipu.Vertex("Wild", asm=wild), 2)
    graph.execute(vertices)
    with pytest.raises(ipu.Fault) as caught:
        graph.compile().run()
    assert (caught.value.tile, caught.value.file) == (2, "<string 2>.S")
