"""The dependencies that each platform gets."""

import tomllib
from importlib.metadata import version

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version
from support import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
LINUX = {"sys_platform": "linux", "platform_machine": "x86_64", "python_version": "3.13"}


def allowed(lines, **platform):
    """The versions of each package that these requirements allow on a platform."""
    versions = {}
    for requirement in map(Requirement, lines):
        if requirement.marker is None or requirement.marker.evaluate(LINUX | platform):
            versions[requirement.name] = versions.get(requirement.name, SpecifierSet()) & requirement.specifier
    return versions


def test_numba_is_capped_at_the_release_that_is_tested():
    pins = allowed((ROOT / ".ci/constraints.txt").read_text().split())
    tested = Version(next(iter(pins["numba"])).version)
    numba = allowed(PROJECT["dependencies"])["numba"]
    assert tested in numba
    assert version("numba") in numba
    assert f"{tested.major}.{tested.minor + 1}" not in numba


@pytest.mark.parametrize(("machine", "newest"), [("x86_64", "0.62.1"), ("arm64", "0.68.1")])
def test_a_mac_gets_a_numba_that_has_wheels_for_it(machine, newest):
    numba = allowed(PROJECT["dependencies"], sys_platform="darwin", platform_machine=machine)["numba"]
    assert list(numba.filter(["0.62.1", "0.63.0", "0.68.1"]))[-1] == newest


@pytest.mark.parametrize(("python", "packages"), [("3.13", {"box2d"}), ("3.14", {"box2d-py", "swig"})])
def test_each_python_gets_a_box2d_that_it_can_install(python, packages):
    assert set(allowed(PROJECT["optional-dependencies"]["box2d"], python_version=python)) == packages
