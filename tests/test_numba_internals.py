"""numba's private API is used in one module. These tests say what a new version of numba has changed in it."""

import inspect
import pkgutil
import re

import numba
import pytest
from support import ROOT

HOME = ROOT / "evolve" / "compiled" / "internals.py"
PRIVATE = re.compile(
    r"numba\.(core|np|cpython|cuda\.\w+ import)|\.(call_conv|overloads|fndesc|_cache|_getvalue)\b|_nrt|no_c\w+_wrapper"
)
RELIED_ON = {
    "callconv:CPUCallConv.call_function": "self builder callee resty argtys args",
    "callconv:CPUCallConv.return_status_propagate": "self builder status",
    "callconv:CPUCallConv.set_static_user_exc": "self builder exc exc_args",
    "callconv:CPUCallConv._return_errcode_raw": "self builder code",
    "callconv:ErrorModel.fp_zero_division": "self builder exc_args loc",
    "callconv:error_models": None,
    "caching:NullCache.load_overload": "self sig target_context",
    "caching:NullCache.save_overload": "self sig cres",
    "codegen:JITCPUCodegen.magic_tuple": "self",
    "compiler:CompileResult._reduce": "self",
    "compiler:CompileResult._rebuild": "target_context",
    "compiler_lock:global_compiler_lock": None,
    "lowering:Lower.pre_lower": "self",
    "lowering:Lower.lower_inst": "self inst",
    "lowering:Lower.lower_expr": "self resty expr",
    "lowering:Lower.lower_getitem": "self resty expr value index signature",
    "lowering:Lower.lower_setitem": "self target_var index_var value_var signature",
    "typed_passes:NativeLowering.lowering_class": None,
    "base:BaseContext.enable_boundscheck": None,
    "typing.templates:builtin_registry.globals": None,
}


def advice(what):
    return f"numba {numba.__version__} has changed {what}. Adapt {HOME.name}, or cap numba in pyproject.toml."


@pytest.mark.parametrize(("name", "parameters"), RELIED_ON.items())
def test_numba_still_has_what_we_rely_on(name, parameters):
    try:
        thing = pkgutil.resolve_name(f"numba.core.{name}")
    except (ImportError, AttributeError):
        pytest.fail(advice(f"or removed {name}"))
    if parameters:
        wanted = parameters.split()
        assert list(inspect.signature(thing).parameters)[: len(wanted)] == wanted, advice(f"the parameters of {name}")


def test_statuses_and_dispatchers_are_as_we_assume():
    from numba.core import callconv

    statuses = [getattr(callconv, f"RETCODE_{name}").constant for name in ("OK", "EXC", "NONE", "USEREXC")]
    assert statuses == [0, -1, -2, 1], advice("the statuses that compiled functions return")
    for attribute in "_cache", "_can_compile", "overloads", "targetoptions", "locals":
        assert hasattr(numba.njit(lambda: 0), attribute), advice(f"Dispatcher.{attribute}")


def test_no_other_module_uses_numbas_private_api():
    sources = [path for folder in ("evolve", "games", "viewer") for path in (ROOT / folder).rglob("*.py")]
    assert [path for path in sources if PRIVATE.search(path.read_text())] == [HOME]
