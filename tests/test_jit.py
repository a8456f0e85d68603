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
from callee import value

@jit()
def twice():
    return 2 * value()
"""
CALLEE = """
from skgrf._runtime import jit

@jit()
def value():
    return {}
"""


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


def test_a_change_in_another_file_compiles_the_caller_again(tmp_path):
    # A package of the decorator alone, which imports faster.
    (tmp_path / "skgrf").mkdir()
    (tmp_path / "skgrf" / "__init__.py").touch()
    shutil.copy(_jit.__file__, tmp_path / "skgrf" / "_runtime.py")
    code = "from caller import twice; print(twice(), len(twice.stats.cache_hits))"
    (tmp_path / "caller.py").write_text(CALLER)
    (tmp_path / "callee.py").write_text(CALLEE.format(1))
    assert run(code, tmp_path) == ["2", "0"]
    assert run(code, tmp_path) == ["2", "1"]
    (tmp_path / "callee.py").write_text(CALLEE.format(5))
    assert run(code, tmp_path) == ["10", "0"]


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


def test_kernels_are_cached_by_folder_and_call_nothing_outside_it():
    functions = {kernel.py_func for kernel in kernels()}
    assert len(functions) > 50
    for function in functions:
        assert function.__qualname__ != function.__name__, "Use skgrf._runtime.jit."
        used = map(function.__globals__.get, function.__code__.co_names)
        for callee in filter(is_jitted, used):
            assert callee.__module__.split(".")[1] == function.__module__.split(".")[1]


def test_no_kernel_starts_a_threading_layer_of_numba():
    # Its OpenMP layer does not survive a fork, and its work queue is not thread safe.
    assert not any(kernel.targetoptions.get("parallel") for kernel in kernels())
