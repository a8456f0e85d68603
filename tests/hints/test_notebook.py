"""The notebook on hints, with stand-ins for its download and its two models."""

import json
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import HashingVectorizer

NOTEBOOK = Path(__file__).parents[2] / "docs/examples/starting-from-hints.ipynb"
TOPICS = [
    *("card arrival", "card not working", "compromised card", "declined card payment"),
    *(
        "declined transfer",
        "failed transfer",
        "lost or stolen card",
        "pending transfer",
    ),
    *("request refund", "transfer fee charged"),
]


def encode(texts, normalize_embeddings):
    return HashingVectorizer(n_features=64).transform(texts).toarray()


def test_it_runs_on_made_up_messages_and_answers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    topics = np.tile(TOPICS, 12)
    texts = [f"{topic} note{k % 7} item{k}" for k, topic in enumerate(topics)]
    pd.DataFrame({"text": texts, "category": topics}).to_csv("messages.csv")
    answers = [*np.char.title(topics[:100]), *["I cannot tell."] * 20]
    pd.DataFrame({"text": texts, "answer": answers}).to_csv("answers.csv")
    monkeypatch.setenv("BANKING77_CSV", "messages.csv")
    module = SimpleNamespace(
        SentenceTransformer=lambda _: SimpleNamespace(encode=encode)
    )
    monkeypatch.setitem(sys.modules, "sentence_transformers", module)
    cells, names = json.loads(NOTEBOOK.read_text(encoding="utf-8"))["cells"], {}
    code = ("".join(c["source"]) for c in cells if c["cell_type"] == "code")
    exec("\n".join(code), names)
    assert names["comparison"].loc[10].idxmax() == "hints"
    assert names["learner"].hint_report()["coverage"]["llm"] == 100 / 120
