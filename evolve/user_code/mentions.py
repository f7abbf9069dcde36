"""The modules and files that a Python source names, found without running it."""

import ast
import glob
import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice, product
from pathlib import PurePosixPath
from typing import NamedTuple

ANY = "*"
MOST_VALUES = 64
MOST_DEPTH = 12
LONGEST_PATH = 255
MODULE_AND_NAME = re.compile(r"([\w.]+):[\w./-]+")
PLACEHOLDER = re.compile(r"%[-+ #0-9.]*[a-z]|\{[^{}]*\}")
WRITE_MODE = re.compile(r"[rbt]*[wax+][bt+]*")
WRITES_TO_ARGUMENT = re.compile(
    r"save.*|dump|tofile|to_(csv|json|pickle|excel|parquet|hdf|feather)|im(write|save)|mimsave|"
    r"\w*FileHandler|basicConfig|\w*Writer|Checkpointer|Monitor|RecordVideo"
)
WRITES_TO_RECEIVER = frozenset({"write_text", "write_bytes", "touch"})
JOINS = frozenset({"join", "joinpath", "Path", "PurePath"})
KEEPS_ITS_PATH = frozenset({"str", "fspath", "abspath", "realpath", "normpath", "resolve", "absolute", "expanduser"})

Function = ast.FunctionDef | ast.AsyncFunctionDef


class Mentions(NamedTuple):
    """Files are given as glob patterns, with `*` for whatever is only known when the code runs."""

    modules: frozenset[str]
    """Dotted names. Those of relative imports begin with dots."""
    files: frozenset[str]
    """Every text that may be a path."""
    outputs: frozenset[str]
    """The files that the code writes."""


@lru_cache(maxsize=1024)
def mentions(source: bytes) -> Mentions:
    """What `source` names. The block under `if __name__ == "__main__"` never runs here, so only its outputs count."""
    tree = _parse(source)
    evaluator = _PathEvaluator(tree)
    reached = [node for statement in _without_main_block(tree) for node in ast.walk(statement)]
    modules = {name for node in reached for name in _modules_named(node)}
    files = {pattern for node in reached for pattern in _files_named(node, evaluator)}
    targets = [target for node in ast.walk(tree) if isinstance(node, ast.Call) for target in _write_targets(node)]
    outputs = {_relative(pattern) for target in targets for pattern in evaluator.patterns(target)}
    return Mentions(
        modules=frozenset(modules),
        files=frozenset(files),
        outputs=frozenset(filter(names_something, outputs)),
    )


def names_something(pattern: str) -> bool:
    """Whether a pattern is more than wildcards, dots and slashes, which would match a whole folder."""
    return bool(pattern.strip("*./"))


@lru_cache(maxsize=1024)
def normalised_source(source: bytes) -> str:
    """The source without its comments, docstrings and layout."""
    try:
        return ast.unparse(_parse(source)) or source.hex()
    except RecursionError:
        return source.hex()


def _parse(source: bytes) -> ast.Module:
    """The tree with no docstrings. It is empty for a source that cannot be parsed, whose import will say why."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return ast.Module([], [])
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | Function) and ast.get_docstring(node) is not None:
            node.body = node.body[1:]
    tree.body = tree.body or [ast.Pass()]
    return tree


def _without_main_block(tree: ast.Module) -> Iterator[ast.stmt]:
    for statement in tree.body:
        if isinstance(statement, ast.If) and ast.unparse(statement.test) == "__name__ == '__main__'":
            yield from statement.orelse
        else:
            yield statement


def _text(node: ast.AST) -> str:
    """The value of a string literal, or "" for any other node."""
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def _as_pattern(text: str) -> str:
    return glob.escape(text.replace("\\", "/"))


def _called_name(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", None) or getattr(call.func, "id", ""))


def _receiver(call: ast.Call) -> list[ast.expr]:
    """The `x` of a call `x.method()`, as a list. It is empty for a plain function."""
    return [call.func.value] if isinstance(call.func, ast.Attribute) else []


def _modules_named(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        package = "." * node.level + (f"{node.module}." if node.module else "")
        return [package + alias.name for alias in node.names]
    if isinstance(node, ast.Call) and _called_name(node) in ("import_module", "__import__"):
        return [_text(argument) for argument in node.args[:1] if _text(argument)]
    entry_point = MODULE_AND_NAME.fullmatch(_text(node))
    return [entry_point[1]] if entry_point else []


def _files_named(node: ast.AST, evaluator: "_PathEvaluator") -> Iterator[str]:
    if 0 < len(_text(node)) <= LONGEST_PATH:
        yield _as_pattern(_text(node))
    elif isinstance(node, ast.Call) and _called_name(node) in ("glob", "iglob", "rglob") and node.args:
        for escaped in evaluator.patterns(node.args[0]):
            pattern = _relative(re.sub(r"\[([*?[])\]", r"\1", escaped))
            if names_something(pattern) and pattern != "*.py":
                yield pattern
    elif isinstance(node, ast.JoinedStr | ast.BinOp | ast.Call):
        for pattern in map(_relative, evaluator.patterns(node)):
            is_specific = ANY not in pattern or PurePosixPath(pattern).suffix.strip(".*")
            if is_specific and not pattern.startswith(ANY):
                yield pattern


def _write_targets(call: ast.Call) -> list[ast.expr]:
    """The expressions that may name a file that `call` writes."""
    name = _called_name(call)
    arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
    if name in WRITES_TO_RECEIVER:
        return _receiver(call)
    if name == "open":
        modes = [argument for argument in arguments if WRITE_MODE.fullmatch(_text(argument))]
        others = [argument for argument in arguments if argument not in modes]
        return [*_receiver(call), *others[:1]] if modes else []
    return arguments if WRITES_TO_ARGUMENT.fullmatch(name) else []


def _relative(pattern: str) -> str:
    """A pattern without the unknown folder that it starts in, which is as a rule the source's own."""
    return re.sub(r"^(\*+/|\./)+", "", re.sub(r"\*+", ANY, pattern))


class _PathEvaluator:
    """Works out the paths that an expression may stand for, through assignments, defaults and arguments."""

    def __init__(self, tree: ast.Module) -> None:
        self._scopes: dict[ast.AST, ast.AST] = {}
        """The innermost function around each node."""
        self._bound: dict[tuple[ast.AST | None, str], list[ast.expr]] = defaultdict(list)
        """The expressions that each variable is ever given, by its function and its name."""
        self._known: dict[ast.AST, list[str]] = {}
        functions: dict[str, Function] = {}
        for node in ast.walk(tree):
            if isinstance(node, Function):
                self._scopes |= dict.fromkeys(ast.walk(node), node)
                functions.setdefault(node.name, node)
                self._bind_defaults(node)
            elif isinstance(node, ast.ClassDef):
                for part in node.body:
                    if isinstance(part, Function) and part.name == "__init__":
                        functions[node.name] = part
        for node in ast.walk(tree):
            if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
                targets = node.targets if isinstance(node, ast.Assign) else [node.target]
                for target in targets:
                    self._bound[self._variable(target)].append(node.value)
            elif isinstance(node, ast.Call) and _called_name(node) in functions:
                self._bind_arguments(functions[_called_name(node)], node)

    def _variable(self, node: ast.AST) -> tuple[ast.AST | None, str]:
        """A local belongs to its function. Globals and attributes are told apart by name alone."""
        if isinstance(node, ast.Name):
            return self._scopes.get(node), node.id
        return None, getattr(node, "attr", "")

    def _bind_defaults(self, function: Function) -> None:
        positional = zip(reversed(function.args.args), reversed(function.args.defaults), strict=False)
        named = zip(function.args.kwonlyargs, function.args.kw_defaults, strict=True)
        for parameter, default in [*positional, *named]:
            if default:
                self._bound[function, parameter.arg].append(default)

    def _bind_arguments(self, function: Function, call: ast.Call) -> None:
        names = [parameter.arg for parameter in function.args.args if parameter.arg not in ("self", "cls")]
        for name, value in zip(names, call.args, strict=False):
            self._bound[function, name].append(value)
        for keyword in call.keywords:
            self._bound[function, keyword.arg or ""].append(keyword.value)

    def patterns(self, node: ast.AST, depth: int = 0) -> list[str]:
        """Glob patterns for the value of `node`."""
        if depth > MOST_DEPTH:
            return [ANY]
        if node not in self._known:
            self._known[node] = [ANY]  # An expression may refer to itself.
            found = islice(self._evaluate(node, depth + 1), MOST_VALUES)
            self._known[node] = sorted({text for text in found if len(text) <= LONGEST_PATH}) or [ANY]
        return self._known[node]

    def _joined(self, separator: str, parts: Iterable[ast.AST], depth: int) -> Iterator[str]:
        return map(separator.join, product(*(self.patterns(part, depth) for part in parts)))

    def _evaluate(self, node: ast.AST, depth: int) -> Iterator[str]:
        match node:
            case ast.Constant(value=str(text)):
                yield _as_pattern(text)
            case ast.Name() | ast.Attribute():
                scope, name = self._variable(node)
                for value in self._bound.get((scope, name)) or self._bound.get((None, name), []):
                    yield from self.patterns(value, depth)
            case ast.FormattedValue(value=value):
                yield from self.patterns(value, depth)
            case ast.JoinedStr(values=parts):
                yield from self._joined("", parts, depth)
            case ast.BinOp(op=ast.Add() | ast.Div()):
                separator = "/" if isinstance(node.op, ast.Div) else ""
                yield from self._joined(separator, [node.left, node.right], depth)
            case ast.BinOp(op=ast.Mod(), left=template) | ast.Call(func=ast.Attribute(value=template, attr="format")):
                yield from (PLACEHOLDER.sub(ANY, text) for text in self.patterns(template, depth))
            case ast.BoolOp() | ast.IfExp():
                choices = node.values if isinstance(node, ast.BoolOp) else [node.body, node.orelse]
                for choice in choices:
                    yield from self.patterns(choice, depth)
            case ast.Call() if _called_name(node) in JOINS:
                yield from self._joined("/", [*_receiver(node), *node.args], depth)
            case ast.Call() if _called_name(node) in KEEPS_ITS_PATH or _called_name(node) == "with_name":
                yield from self._joined("", (node.args or _receiver(node))[:1], depth)
