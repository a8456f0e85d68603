"""The import contracts refuse what they are meant to."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
FAULTS = {
    "linalg/_solver.py": "import skgrf.query",
    "active/ledger/_ledger.py": "import skgrf.active._session",
    "query/_sigma.py": "import skgrf.posterior._prior",
}
BROKEN = [
    "Imports point down the layers BROKEN",
    "No cycles BROKEN",
    "The modules of posterior are private BROKEN",
]


def test_an_upward_import_a_cycle_and_a_private_module_are_refused(tmp_path):
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "skgrf", tmp_path / "skgrf", ignore=ignore)
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    for name, line in FAULTS.items():
        with open(tmp_path / "skgrf" / name, "a", encoding="utf-8") as file:
            print(line, file=file)
    code = "from importlinter.cli import lint_imports_command as main; main()"
    result = subprocess.run(
        [sys.executable, "-c", code],
        cwd=tmp_path,
        env={**os.environ, "PYTHONIOENCODING": "utf-8"},
        capture_output=True,
        encoding="utf-8",
    )
    assert result.returncode == 1
    assert [line for line in BROKEN if line not in result.stdout] == []


def test_every_subpackage_has_a_door():
    contracts = (ROOT / "pyproject.toml").read_text(encoding="utf-8")
    for door in ROOT.glob("skgrf/*/__init__.py"):
        assert f'protected_modules = ["skgrf.{door.parent.name}.*"]' in contracts
