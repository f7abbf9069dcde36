"""Refusing a pickle that would exhaust the stack, the memory or the user's patience, before it is loaded.

Loading hashes and copies tuples, and one instruction can repeat a tuple of any size. So the instructions are followed
on a stack that holds only sizes: a tuple's counts everything nested in it, and any other value's is 1.
"""

import pickletools
from collections import Counter

from evolve.errors import InputError

MAX_VALUES = 20_000_000
MAX_OBJECTS = 3_000_000
MAX_NAMES = 10_000
MAX_TUPLE_SIZE = 10_000
MAX_INTEGER_BITS = 1024

TUPLES = {"TUPLE", "TUPLE1", "TUPLE2", "TUPLE3", "FROZENSET"}
STORES = {"PUT", "BINPUT", "LONG_BINPUT"}
FETCHES = {"GET", "BINGET", "LONG_BINGET"}
NAMES = {"GLOBAL", "STACK_GLOBAL", "INST"}
OBJECTS = {"EMPTY_DICT", "EMPTY_LIST", "EMPTY_SET", "DICT", "LIST", "FROZENSET"}
OBJECTS |= {"REDUCE", "NEWOBJ", "NEWOBJ_EX", "OBJ"}
KEEP_FIRST = {"APPEND", "APPENDS", "SETITEM", "SETITEMS", "ADDITEMS", "BUILD"}
"""Instructions that leave their first operand on the stack."""
UNUSED = {"EXT1", "EXT2", "EXT4", "DUP", "READONLY_BUFFER"}
"""Instructions that the pickle module writes for no object of neat-python."""


def check_limits(data: bytes) -> None:
    """Raise InputError if the pickle is past a limit. A broken one raises ValueError or LookupError."""
    sizes: list[int] = []
    marks: list[int] = []
    tuple_sizes: dict[int, int] = {}  # by their place in the pickle's memo
    made = Counter[str]()
    values = 0
    memoized = 0
    last_place = -1
    for opcode, argument, _ in pickletools.genops(data):  # this also finds lengths that the data does not have
        name = opcode.name
        values += 1
        if name == "MEMOIZE" or name in STORES:
            place = memoized if argument is None else argument
            if not last_place < place <= memoized + 1:  # Python 2 counts from 1
                raise ValueError(f"it has a bad {name} instruction")
            memoized += 1
            last_place = place
            if sizes[-1] > 1:
                tuple_sizes[place] = sizes[-1]
        elif name in FETCHES:
            sizes.append(tuple_sizes.get(argument or 0, 1))
            values += sizes[-1] - 1
        elif name == "MARK":
            marks.append(len(sizes))
        elif name in UNUSED or (type(argument) is int and argument.bit_length() > MAX_INTEGER_BITS):
            raise ValueError(f"it has a bad {name} instruction")
        else:
            _follow(opcode, sizes, marks)
            if name in OBJECTS or name in NAMES:
                _count(made, name)
        if values > MAX_VALUES:
            raise InputError(f"it holds more than the limit of {MAX_VALUES:,} values")


def _follow(opcode: pickletools.OpcodeInfo, sizes: list[int], marks: list[int]) -> None:
    """Take an instruction's operands off the stack, and put its result there."""
    operands = opcode.stack_before
    size = 1
    if operands:
        if pickletools.markobject in operands:
            first = marks.pop() - operands.index(pickletools.markobject)
        elif opcode.name == "POP" and marks and marks[-1] == len(sizes):
            first = marks.pop()
        else:
            first = len(sizes) - len(operands)
        if opcode.name in TUPLES:
            size += sum(sizes[first:])
        elif opcode.name in KEEP_FIRST:
            size = sizes[first]
        del sizes[first:]
    if size > MAX_TUPLE_SIZE:
        raise InputError(f"it has a tuple that nests more than the limit of {MAX_TUPLE_SIZE:,} values")
    if opcode.stack_after:
        sizes.append(size)


def _count(made: Counter[str], instruction: str) -> None:
    """Count one more class name or object."""
    kind = "class names" if instruction in NAMES else "objects"
    limit = MAX_NAMES if instruction in NAMES else MAX_OBJECTS
    made[kind] += 1
    if made[kind] > limit:
        raise InputError(f"it holds more than the limit of {limit:,} {kind}")
