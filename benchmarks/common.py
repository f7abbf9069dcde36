"""What the benchmarks share: throwaway runs, and tables."""

import contextlib
import platform
import tempfile
from pathlib import Path

import llvmlite.binding

import evolve
from evolve.compiled.threads import available_cores


@contextlib.contextmanager
def trained(target, **choices):
    """A real run, in a folder that is deleted afterwards."""
    with tempfile.TemporaryDirectory() as folder:
        yield evolve.train(target, Path(folder) / "run", **choices)


def summary(target, **choices):
    with trained(target, **choices) as run:
        return run.summary()


def machine():
    return f"{available_cores()} cores, {llvmlite.binding.get_host_cpu_name()}, Python {platform.python_version()}"


def heading(*names):
    row(*names)
    row(*["---"] * len(names))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def chosen(parts, names):
    """Run the named parts, or all of them."""
    if unknown := set(names) - set(parts):
        raise SystemExit(f"No such part: {', '.join(unknown)}. The parts are: {', '.join(parts)}.")
    print(machine())
    for name in names or parts:
        print()
        parts[name]()
