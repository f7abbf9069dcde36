"""Letting Python run in the middle of a compiled loop, so that a loop that never ends can be stopped.

A thread raises a flag many times a second. A checked loop looks at the flag now and then, and if it is up, calls the
listener of its own thread. Signal handlers run then too. Whatever they or the listener raise ends the compiled call.
"""

import ctypes
import threading
import time
from collections.abc import Callable
from typing import Any

import llvmlite.binding
from llvmlite import ir

from evolve.compiled.internals import cgutils

POLL_SECONDS = 0.05
MAX_TURNS = 10**10
"""A rule whose loops turn this often in one call is taken to be endless."""
SYMBOL = "evolve_polling"

Listener = Callable[[int, int], None]
"""It is given the place of the loop (see `status.place_code`), and the turns so far."""


class _Shared(ctypes.Structure):
    _fields_ = [("due", ctypes.c_int64), ("max_turns", ctypes.c_int64), ("callback", ctypes.py_object)]


class _PerThread(threading.local):
    listener: Listener | None = None


def _call_listener(place: int, turns: int) -> None:
    if _thread.listener:
        _thread.listener(place, turns)
    shared.due = 0  # If the listener raises, the flag stays up for the other threads.


def _raise_flag_for_ever() -> None:
    while True:
        time.sleep(POLL_SECONDS)
        shared.due = 1


shared = _Shared(0, MAX_TURNS, _call_listener)
_thread = _PerThread()
_timer: threading.Thread | None = None
llvmlite.binding.add_symbol(SYMBOL, ctypes.addressof(shared))


def listen(listener: Listener) -> None:
    """Set the calling thread's listener, before each call of checked code."""
    global _timer
    _thread.listener = listener
    if _timer is None or not _timer.is_alive():  # A forked process has lost it.
        _timer = threading.Thread(target=_raise_flag_for_ever, name="evolve-polling", daemon=True)
        _timer.start()


def poll_function(module: Any) -> Any:
    """The LLVM function `poll(place, turns)`, which returns true if a Python exception has been set."""
    if "evolve_poll" in module.globals:
        return module.globals["evolve_poll"]
    word = ir.IntType(64)
    pointer = cgutils.voidptr_t
    function = ir.Function(module, ir.FunctionType(ir.IntType(1), [word, word]), "evolve_poll")
    function.linkage = "internal"
    for attribute in "noinline", "cold", "nounwind", "inaccessiblememonly":  # Loops may keep the state in registers.
        function.attributes.add(attribute)
    builder = ir.IRBuilder(function.append_basic_block())
    fields = ir.GlobalVariable(module, ir.LiteralStructType([word, word, pointer]), SYMBOL)
    due, max_turns, callback = (cgutils.gep_inbounds(builder, fields, 0, index) for index in range(3))

    def call_python(name: str, result: Any, *arguments: Any, fixed: int | None = None) -> Any:
        kind = ir.FunctionType(result, [value.type for value in arguments[:fixed]], var_arg=fixed is not None)
        return builder.call(cgutils.get_or_insert_function(module, kind, name), arguments)

    is_due = cgutils.is_not_null(builder, builder.load_atomic(due, "monotonic", 8))
    is_endless = builder.icmp_signed(">=", function.args[1], builder.load(max_turns))
    with builder.if_then(builder.not_(builder.or_(is_due, is_endless))):
        builder.ret(cgutils.false_bit)
    two_words = cgutils.global_constant(module, "evolve_poll_format", cgutils.make_bytearray(b"LL\0"))
    arguments = builder.load(callback), builder.bitcast(two_words, pointer), *function.args
    lock = call_python("PyGILState_Ensure", cgutils.int32_t)
    result = call_python("PyObject_CallFunction", pointer, *arguments, fixed=2)
    call_python("Py_DecRef", ir.VoidType(), result)
    call_python("PyGILState_Release", ir.VoidType(), lock)
    builder.ret(cgutils.is_null(builder, result))
    return function
