"""Tagging schemes other than BIO, and a cache of kernels that cannot be written."""

import sys

import pytest

from tests.test_jit import TOTAL, run, write_package


@pytest.mark.skipif(sys.platform == "win32", reason="There is no limit to set.")
def test_kernels_run_when_the_disk_is_full(tmp_path):
    write_package(tmp_path)
    # Files can be made, but nothing can be written to them.
    full = "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (0, 0)); "
    assert run(full + TOTAL, tmp_path) == ["102", "0"]
    assert not list(tmp_path.rglob("*.nbi"))


def test_kernels_run_when_the_name_of_a_cache_file_is_too_long(tmp_path):
    write_package(tmp_path)
    name = "x" * 240
    (tmp_path / "skgrf" / "caller.py").rename(tmp_path / "skgrf" / f"{name}.py")
    assert run(TOTAL.replace("caller", name), tmp_path) == ["102", "0"]
    assert not list(tmp_path.rglob("x*.nbi"))
