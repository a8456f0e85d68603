"""The manual's worked examples run, and show what it says they do."""

import re
import runpy
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"


def percentages(name, capsys):
    runpy.run_path(str(EXAMPLES / name))
    return [float(each) for each in re.findall(r"([\d.]+)%", capsys.readouterr().out)]


def test_chains(capsys):
    (accuracy,) = percentages("crf_chains.py", capsys)
    assert accuracy > 90


def test_edges_denoise_a_grid(capsys):
    alone, linked = percentages("crf_graphs.py", capsys)
    assert alone < 82 and linked > 93
