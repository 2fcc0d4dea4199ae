import ipu
import numpy as np
import pytest
import scipy.linalg
import scipy.sparse

rng = np.random.default_rng(0)
A, TALL, B = rng.normal(size=(24, 24)), rng.normal(size=(30, 8)), rng.normal(size=(24, 3))
SPARSE = scipy.sparse.random(40, 24, 0.2, "csr", random_state=1)


def close(ours, theirs):
    np.testing.assert_allclose(ours, theirs, atol=1e-4, equal_nan=False)


def test_lu_has_lapacks_pivots():
    f = ipu.lu(np.asfortranarray(A.astype(">f8")), check=True, profile=True)
    p, lower, upper = scipy.linalg.lu(A)
    assert np.array_equal(f.perm, p.argmax(axis=0))
    close(f.l, lower)
    close(f.u, upper)
    assert f.cycles == f.profile.cycles > 0 and f.findings == []


def test_qr_and_solve():
    f = ipu.qr(TALL, tiles=8)
    close(f.q @ f.r, TALL)
    close(ipu.solve(A, B).x, np.linalg.solve(A, B))
    close(ipu.solve(TALL, np.arange(30)).x, np.linalg.lstsq(TALL, np.arange(30), rcond=None)[0])
    triangle = np.tril(A, -1) / 9 + np.eye(24)
    close(ipu.solve(A / 9, B.T, triangle="lower", unit_diagonal=True, right=True).x @ triangle, B.T)


def test_a_histogram_is_exact():
    values = rng.normal(size=5000)
    assert (
        ipu.histogram(values, [-1, 0, 1]).counts.tolist()
        == np.bincount(np.digitize(values, [-1, 0, 1])).tolist()
    )
    assert ipu.histogram(2**60 + np.arange(5), [0.5, 2**60 + 2]).counts.tolist() == [0, 2, 3]
    assert ipu.histogram([1, np.nan, -3], [2], absolute=True).missing == 1


@pytest.mark.parametrize("method", ["dynamic", "static", "dense"])
def test_spmm_takes_scipys_formats(method):
    for a in (SPARSE, SPARSE.tocsc(), scipy.sparse.lil_array(SPARSE), SPARSE.toarray()):
        close(ipu.spmm(a, B, method=method, tiles=8).c, SPARSE @ B)


def test_repeated_entries_are_summed_in_a_copy():
    a = scipy.sparse.coo_matrix(([1.0, 2.0], ([0, 0], [1, 1])), shape=(2, 2))
    assert ipu.spmm(a, np.eye(2), tiles=1).c.tolist() == [[0, 3], [0, 0]]
    assert a.nnz == 2


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: ipu.lu(A * 1j), ipu.InputError, "a: .*complex"),
        (lambda: ipu.lu([[np.nan]]), ipu.InputError, "NaN"),
        (lambda: ipu.lu(np.ones((2, 2, 2))), ipu.InputError, "3 axes"),
        (lambda: ipu.lu(np.ones((0, 3))), ipu.InputError, "empty"),
        (lambda: ipu.lu(np.ones((600, 600)), tiles=1), ipu.InputError, "raise `tiles`"),
        (lambda: ipu.lu(A, dtype=int), ipu.InputError, "float32"),
        (lambda: ipu.lu([[0, 1], [1, 0]], pivot=False), ipu.AccuracyError, "pivot=False"),
        (lambda: ipu.lu(A, max_cycles=100), ipu.Fault, "cycle"),
        (lambda: ipu.solve(np.ones((3, 3)), np.arange(3)), ipu.AccuracyError, "singular"),
        (lambda: ipu.solve(A, np.ones(5)), ipu.InputError, "rows"),
        (lambda: ipu.histogram([1], [2, 1]), ipu.InputError, "level"),
        (lambda: ipu.spmm(SPARSE * 1j, B), ipu.InputError, "complex"),
        (lambda: ipu.spmm(SPARSE, B, block=0), ipu.InputError, "block"),
        (lambda: ipu.spmm(SPARSE, B, block=3), ipu.InputError, "block"),
    ],
)
def test_bad_input(call, error, words):
    with pytest.raises(error, match=words):
        call()


@pytest.mark.parametrize(
    ("name", "operands", "results"),
    [
        ("lu", [A], "L U perm"),
        ("qr", [TALL], "Q R"),
        ("solve", [A, B], "X"),
        ("spmm", [SPARSE.toarray(), B], "C"),
    ],
)
def test_the_command_gives_the_same_bits_and_cycles(name, operands, results, command, tmp_path):
    for number, operand in enumerate(operands):
        np.save(tmp_path / f"{number}.npy", operand)
    report = command(name, *(f"{number}.npy" for number in range(len(operands))), cwd=tmp_path)
    ours = getattr(ipu, name)(*operands)
    assert ours.cycles == report["cycles"]
    for result in results.split():
        theirs = np.load(tmp_path / f"{result}.npy")
        assert (
            getattr(ours, result.lower())
            .astype(theirs.dtype, casting="equiv" if theirs.dtype.kind == "f" else "unsafe")
            .tobytes()
            == theirs.tobytes()
        )


def test_a_histogram_never_rounds_a_long_integer():
    long = 2**53 + 1
    assert ipu.histogram([long, 1.0], [long], tiles=1).counts.tolist() == [1, 1]
    for values in ([long, 0.5], scipy.sparse.coo_array(np.array([[long, 0]]))):
        with pytest.raises(ipu.InputError, match="values: "):
            ipu.histogram(values, [long], tiles=1)


@pytest.mark.parametrize("name", ["tiles", "max_cycles", "block"])
def test_a_negative_option_is_named(name):
    with pytest.raises(ipu.InputError, match=f"`{name}`"):
        ipu.spmm(np.eye(2), np.eye(2), **{name: -1})
