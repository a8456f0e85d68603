"""The notebook that building the manual does not run, since it downloads its data."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

NOTEBOOK = Path(__file__).parents[1] / "docs/examples/routing-bank-messages.ipynb"


def made_up_messages(path):
    rng = np.random.default_rng(0)
    topics = rng.choice(["card is lost", "loan was refused", "transfer failed"], 480)
    noise = ["".join(each) for each in rng.choice(list("abcdefgh"), (480, 4))]
    texts = [f"my {topic} {word}" for topic, word in zip(topics, noise, strict=True)]
    pd.DataFrame({"text": texts, "category": topics}).to_csv(path, index=False)


@pytest.mark.parametrize("data", ["made up", "real"])
def test_it_does_the_whole_job(data, tmp_path, monkeypatch):
    source = tmp_path / "messages.csv"
    if data == "made up":
        made_up_messages(source)
    elif "BANKING77_CSV" in os.environ:
        source = Path(os.environ["BANKING77_CSV"]).resolve()
    else:
        pytest.skip("needs real data: set BANKING77_CSV")
    monkeypatch.setenv("BANKING77_CSV", str(source))
    monkeypatch.chdir(tmp_path)
    cells = json.loads(NOTEBOOK.read_text(encoding="utf-8"))["cells"]
    exec("\n".join("".join(c["source"]) for c in cells if c["cell_type"] == "code"), {})
    table = pd.read_csv("routed.csv", index_col=0)
    truth = pd.read_csv(source)["category"].add_prefix("message-")
    assert sorted(table.index) == sorted(truth.index)
    accuracy = (table["label"] == truth[table.index]).groupby(table["source"]).mean()
    assert accuracy["accepted"] >= 0.9
    assert accuracy["taught"] > 0.95
