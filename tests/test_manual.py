"""The manual's code runs, and its notebooks are stored clean."""

import json
import re
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt
import pandas as pd
import pytest

from skgrf import graph_from_edges
from tests.active.pools import start

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
# The pages whose code needs no download.
PAGES = [
    "../README",
    "active-learning",
    "audits",
    "architecture",
    "classifier",
    "crf",
    "getting-started",
    "hints",
    "journal",
    "multilabel",
    "networks",
    "notebook",
    "other-models",
    "plots",
    "regression",
    "scaling",
    "search",
    "serving",
    "several-people",
    "spreadsheets",
    "stack",
    "stopping",
    "strategies",
    "text",
]


def run_page(name):
    text, names = (DOCS / f"{name}.md").read_text(encoding="utf-8"), {}
    blocks = re.findall(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    exec("".join(blocks), names)
    return names, re.findall(r"^print\(.*\)  # (.*)$", text, re.MULTILINE)


@pytest.mark.parametrize("name", PAGES)
def test_a_page_runs_and_prints_what_it_says(name, tmp_path, monkeypatch, capsys):
    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)
    Path("edges.csv").write_text("source,target\na,b\nb,c\n")
    names, promised = run_page(name)
    plt.close("all")
    assert names.keys() & {"learner", "model"}
    assert set(promised) <= set(capsys.readouterr().out.splitlines())


@pytest.mark.parametrize("name", ["../README", "networks"])
def test_the_recipe_for_edges_keeps_ids_as_written(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("edges.csv").write_text("source,target,weight\n042,NA,2\n,,\n42,042,1\n")
    text = (DOCS / f"{name}.md").read_text(encoding="utf-8")
    edges = eval(re.search(r'pd.read_csv\("edges.csv".*?\)', text)[0], {"pd": pd})
    assert graph_from_edges(edges).nodes.tolist() == ["042", "42", "NA"]


def test_the_recipe_for_a_damaged_journal(tmp_path):
    path = tmp_path / "labels.jsonl"
    learner = start(path).teach(0, "cat").teach(1, "dog").teach(2, "emu").skip(3)
    learner.teach([0, 4], ["emu", "cat"], by=["ann", "bo"]).audit(2)
    path.write_bytes(path.read_bytes().replace(b'"dog"', b"\xff", 1))
    salvage = run_page("troubleshooting")[0]["salvage"]
    assert salvage(path, 3) == {0: "cat", 2: "emu"}
    assert salvage(path, 3, "ann") == {0: "emu"}


@pytest.mark.parametrize(
    "path", sorted(DOCS.glob("examples/*.ipynb")), ids=lambda p: p.stem
)
def test_a_notebook_has_no_outputs(path):
    cells = json.loads(path.read_text(encoding="utf-8"))["cells"]
    assert not any(cell.get("outputs") for cell in cells)


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", page.read_text(encoding="utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_links_lead_somewhere():
    """Sphinx checks no link that starts or ends outside the manual."""
    broken = []
    pages = [*ROOT.glob("*.md"), *DOCS.glob("*.md"), *ROOT.glob("benchmarks/**/*.md")]
    for page in pages:
        text = page.read_text(encoding="utf-8")
        for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", text):
            target = page.parent / (name or page.name)
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.relative_to(ROOT)}: {name}#{anchor}")
    assert not broken
