import importlib
import os
import pkgutil
import shutil
import subprocess
import sys
from pathlib import Path

from numba.extending import is_jitted

import skgrf
from skgrf._runtime import _jit

CALLER = """
from skgrf._runtime import jit
from skgrf import constants
from skgrf.other.callee import value

@jit()
def total():
    return value() + constants.TABLE[0]
"""
CALLEE = """
from skgrf._runtime import jit
from skgrf.constants import FACTOR

@jit()
def value():
    return FACTOR * {}
"""
CONSTANTS = "import numpy as np; FACTOR, TABLE, UNUSED = {}, np.array([{}]), {}"
TOTAL = "from skgrf.caller import total; print(total(), len(total.stats.cache_hits))"


def write_package(folder, value=1, factor=2, entry=100, unused=0):
    """Write a package of the decorator and two kernels, which imports fast."""
    package = folder / "skgrf"
    if not package.exists():
        (package / "other").mkdir(parents=True)
        (package / "__init__.py").touch()
        shutil.copy(_jit.__file__, package / "_runtime.py")
        (package / "caller.py").write_text(CALLER)
    (package / "other" / "callee.py").write_text(CALLEE.format(value))
    (package / "constants.py").write_text(CONSTANTS.format(factor, entry, unused))


def run(code, folder, **variables):
    """Return what a new process prints, with `folder` first on its path."""
    env = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"}
    env["PYTHONPATH"] = str(Path(skgrf.__file__).parents[1])
    command = [sys.executable, "-B", "-W", "error", "-c", code]
    done = subprocess.run(
        command, cwd=folder, env=env | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_a_kernel_is_compiled_again_only_if_something_that_it_uses_changes(tmp_path):
    for changes, printed in [
        ({}, ["102", "0"]),
        ({"unused": 1}, ["102", "1"]),
        ({"value": 5}, ["110", "0"]),
        ({"factor": 3}, ["103", "0"]),
        ({"entry": 200}, ["202", "0"]),
    ]:
        write_package(tmp_path, **changes)
        assert run(TOTAL, tmp_path) == printed


def test_the_package_runs_where_nothing_is_writable_and_there_is_no_home(tmp_path):
    package = tmp_path / "skgrf"
    source = Path(skgrf.__file__).parent
    shutil.copytree(source, package, ignore=shutil.ignore_patterns("__pycache__"))
    # Permissions do not stop root, but a file in the place of a folder does.
    for module in list(package.rglob("__init__.py")):
        module.with_name("__pycache__").touch()
    home = str(package / "__pycache__" / "home")
    code = (
        "import skgrf; X = [[0.0], [1.0]]; "
        "print(*skgrf.KernelCRF().fit(X, ['a', 'b']).predict(X), skgrf.__path__[0])"
    )
    printed = run(code, tmp_path, HOME=home, XDG_CACHE_HOME=home)
    assert printed[:2] == ["a", "b"]
    assert (tmp_path / " ".join(printed[2:])).samefile(package)
    assert not list(tmp_path.rglob("*.nbi"))


def kernels():
    for found in pkgutil.walk_packages(skgrf.__path__, "skgrf."):
        if not found.name.startswith("skgrf.notebook"):
            names = vars(importlib.import_module(found.name))
            yield from filter(is_jitted, names.values())


def digests():
    return [_jit._digest(kernel) for kernel in kernels()]


def test_every_kernel_is_cached_under_a_key_that_another_process_finds():
    assert all(isinstance(kernel._cache, _jit._Cache) for kernel in kernels())
    code = "from tests.test_jit import digests; print(*digests())"
    printed = run(code, Path(__file__).parents[1], PYTHONHASHSEED="1")
    assert len(printed) > 50
    assert printed == digests()


def test_no_kernel_starts_a_threading_layer_of_numba():
    # Its OpenMP layer does not survive a fork, and its work queue is not thread safe.
    assert not any(kernel.targetoptions.get("parallel") for kernel in kernels())
