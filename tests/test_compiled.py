import math
import types

import numpy as np
import pytest

from evolve.algorithms.fixed_topology import fill_normal
from evolve.compiled.fastmath import cos, exp, log, sin, tanh
from evolve.compiled.fingerprint import fingerprint, survey
from evolve.compiled.jit import kernel
from evolve.game import MISS, ray_circle, ray_grid, ray_segment
from evolve.seeds import SET_SIZE, evaluation_seeds, training_seeds, validation_seeds


@kernel
def elementary(x, out):
    for i in range(len(x)):
        out[0, i] = sin(x[i])
        out[1, i] = cos(x[i])
        out[2, i] = tanh(x[i])
        out[3, i] = exp(x[i])
        out[4, i] = log(x[i])


@pytest.mark.parametrize(("dtype", "trigonometric"), [(np.float32, 3e-7), (np.float64, 1e-15)])
def test_fast_math_is_within_its_stated_errors(dtype, trigonometric):
    x = np.concatenate([np.linspace(-1000, 1000, 200_001), np.linspace(-9, 9, 200_001), np.logspace(-30, 3, 9999)])
    x = x.astype(dtype)
    out = np.empty((5, len(x)), dtype)
    exact = x.astype(np.float64)
    elementary(x, out)
    np.testing.assert_allclose(out[:2], [np.sin(exact), np.cos(exact)], rtol=0, atol=trigonometric)
    np.testing.assert_allclose(out[2], np.tanh(exact), rtol=0, atol=6e-7)
    np.testing.assert_allclose(out[3][abs(x) < 87], np.exp(exact[abs(x) < 87]), rtol=3e-7)
    np.testing.assert_allclose(out[4][x > 0], np.log(exact[x > 0]), rtol=3e-7, atol=3e-7)


def test_formulas_also_run_in_python():
    for ours, exact in (sin, math.sin), (cos, math.cos), (tanh, math.tanh), (exp, math.exp), (log, math.log):
        assert ours(2.5) == pytest.approx(exact(2.5), rel=1e-6)


def test_normal_numbers_are_standard_and_depend_on_their_index_alone():
    whole = np.empty(400_000, np.float32)
    pieces = np.empty(400_000, np.float32)
    fill_normal(7, whole, 0, len(whole))
    for begin, end in (0, 13), (13, len(whole)):
        fill_normal(7, pieces, begin, end)
    assert np.array_equal(whole, pieces)
    assert [whole.mean(), whole.var(), (whole**4).mean() / 3] == pytest.approx([0, 1, 1], abs=0.015)
    assert abs(np.corrcoef(whole[1:], whole[:-1])[0, 1]) < 0.01


def test_the_three_sets_of_seeds_cannot_meet():
    for seed in 0, -5, 2**62:
        sets = training_seeds(seed, 10**9, 10_000), validation_seeds(seed, 10**9, 10_000), evaluation_seeds(seed, 10**6)
        assert [set(seeds // SET_SIZE) for seeds in sets] == [{1}, {2}, {3}]


@pytest.mark.parametrize(
    ("old", "new", "changes"),
    [
        ("SIZE = 1", "SIZE = 2", True),
        ("[1, 2]", "[1, 3]", True),
        ("x + SIZE", "x - SIZE", True),
        ("by=4", "by=5", True),
        ("SIZE = 1", "# a comment\n\nSIZE = 1", False),
    ],
)
def test_a_fingerprint_follows_helpers_and_constants_in_other_modules(old, new, changes):
    source = "import numpy as np\nSIZE = 1\nTABLE = np.array([1, 2])\ndef help(x, by=4): return x + SIZE + TABLE[0]"

    def digest(text):
        helper = types.ModuleType("helper")
        main = {}
        exec(text, vars(helper))
        exec("def step(x): return helper.help(x)", main := {"helper": helper})
        return fingerprint(main["step"])

    assert (digest(source) != digest(source.replace(old, new))) == changes


def digest_of(source):
    module = types.ModuleType("mine")
    exec("import collections, dataclasses, enum, functools, numba, numba.extending, types\n" + source, vars(module))
    return survey(module.step)


@pytest.mark.parametrize(
    "source",
    [
        "class Prize(enum.Enum): WIN = {}\ndef step(): return Prize.WIN.value",
        "class Prize(enum.IntEnum): WIN = {}\nBEST = Prize.WIN\ndef step(): return BEST",
        "class Prize(enum.Enum): WIN = {}\ndef pay(kind): return kind.WIN.value\ndef step(): return pay(Prize)",
        "SIZE = collections.namedtuple('Size', 'x')({})\ndef step(): return SIZE.x",
        "Size = collections.namedtuple('Size', 'x', defaults=[{}])\ndef step(): return Size().x",
        "SIZE = dataclasses.make_dataclass('Size', ['x'], frozen=True, slots=True)({})\ndef step(): return SIZE.x",
        "SIZE = types.SimpleNamespace(x={})\ndef step(): return SIZE.x",
        "class Base: x = {}\nclass Size(Base): pass\ndef step(): return Size.x",
        "class Size:\n @property\n def x(self): return {}\nSIZE = Size()\ndef step(): return SIZE.x",
        "class Size:\n @staticmethod\n def x(): return {}\ndef step(): return Size.x()",
        "class Size:\n @classmethod\n def x(cls): return {}\ndef step(): return Size.x()",
        "def step(*, by={}): return by",
        "scaled = functools.partial(max, {})\ndef step(): return scaled(0)",
        "@numba.njit\ndef pay(): return {}\ndef step(): return pay()",
        "@numba.njit(fastmath={} > 1)\ndef pay(): return 0\ndef step(): return pay()",
        "@numba.vectorize\ndef pay(x): return {}\ndef step(): return pay(0)",
        "def pay(): pass\n@numba.extending.overload(pay)\ndef _(): return lambda: {}\ndef step(): return pay()",
        "def inner(): return 0\n@functools.wraps(inner)\ndef step(): return inner() + {}",
        "CELLS = range({})\ndef step(): return len(CELLS)",
        "CELLS = set([{}])\ndef step(): return 1 in CELLS",
    ],
)
def test_whatever_a_rule_reads_counts_in_its_fingerprint(source):
    first, again, edited = (digest_of(source.format(value)) for value in (1, 1, 2))
    assert first.digest == again.digest != edited.digest
    assert first.complete


def test_what_cannot_be_seen_into_has_a_steady_fingerprint_that_is_marked_incomplete():
    first, again = (digest_of("import threading\nLOCK = threading.Lock()\ndef step(): return LOCK") for _ in range(2))
    assert first.digest == again.digest
    assert not first.complete


def test_rays():
    assert ray_segment(0, 0, 0.6, 0.8, -9, 4, 9, 4) == pytest.approx(5)
    assert ray_segment(0, 0, 0, -1, -9, 4, 9, 4) == ray_circle(0, 0, -1, 0, 5, 0, 1) == MISS
    assert ray_circle(0, 0, 1, 0, 10, 3, 5) == pytest.approx(6)
    grid = np.random.default_rng(0).random((20, 30)) < 0.1
    random = np.random.default_rng(1)
    for x, y, angle in random.uniform(0, (30, 20, math.tau), (200, 3)):
        along = np.arange(0, 12, 0.0005)
        rows, columns = (
            np.floor(start + along * d).astype(int) for start, d in ((y, np.sin(angle)), (x, np.cos(angle)))
        )
        hit = np.pad(grid, 13, constant_values=True)[rows + 13, columns + 13]
        marched = along[hit.argmax()] if hit.any() else 12
        assert ray_grid(grid, x, y, np.cos(angle), np.sin(angle), 12) == pytest.approx(marched, abs=0.002)
