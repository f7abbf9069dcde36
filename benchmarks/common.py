"""What the benchmarks share: throwaway runs, the peers, and tables."""

import contextlib
import json
import os
import platform
import subprocess
import sys
import tempfile
from pathlib import Path

import llvmlite.binding

import evolve
from evolve.backends.local.threads import available_cores

TESTS = Path(__file__).parents[1] / "tests"
sys.path.append(str(TESTS))
from support import create, neat_text, outcome, start  # noqa: E402, F401


@contextlib.contextmanager
def trained(target, **choices):
    """A real run, in a folder that is deleted afterwards."""
    with tempfile.TemporaryDirectory() as folder:
        yield evolve.train(target, Path(folder) / "run", **choices)


def summary(target, **choices):
    with trained(target, **choices) as run:
        return run.summary()


def peer(name, *arguments):
    command = [sys.executable, Path(__file__).with_name("peers.py"), name, json.dumps(arguments)]
    return json.loads(
        subprocess.run(
            command, stdout=subprocess.PIPE, check=True, env=os.environ | {"TQDM_DISABLE": "1"}
        ).stdout.splitlines()[-1]
    )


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
