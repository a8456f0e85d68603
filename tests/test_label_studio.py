"""The manual's recipe, on an export that Label Studio 1.23.2 wrote for its batch.

The answers in it are model-labelled.
"""

import json
import re
from pathlib import Path
from unittest.mock import Mock

import numpy as np

from skgrf import ActiveLearner, GRFClassifier
from tests.notebook.page import InOrder

ROOT = Path(__file__).parents[1]
TEXTS = ["lost card", "why this fee", "new card", "café fee", "card fee", "-5 fee"]
IDS = np.array(["m1", "m2", "007", "7", "m5", "m6"])
X = np.array([[0.0], [9.0], [1.0], [8.0], [7.0], [10.0]])


def code():
    page = (ROOT / "docs" / "label-studio.md").read_text(encoding="utf-8")
    return re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]


def recipe():
    exec(code(), names := {})
    return names


def begin():
    learner = ActiveLearner(GRFClassifier(n_neighbors=2), InOrder())
    return learner.fit(X, ids=IDS).teach([0, 1], ["card", "fees"])


def export():
    return json.loads((ROOT / "tests" / "label_studio_export.json").read_bytes())


def test_the_recipe_is_short():
    assert len([line for line in code().splitlines() if line]) <= 20


def test_a_batch_goes_out_as_label_studio_took_it():
    client = Mock()
    recipe()["send"](client, 1, begin(), TEXTS, 4)
    tasks = json.loads(json.dumps(client.projects.import_tasks.call_args[1]["request"]))
    assert [task["data"]["id"] for task in tasks] == IDS[2:].tolist()
    for task, stored in zip(tasks, export(), strict=False):
        assert task["data"] == stored["data"]
    stored = export()[0]["annotations"][0]["prediction"]
    assert tasks[0]["predictions"] == [{"result": stored["result"]}]


def test_each_persons_answers_come_back_by_id():
    client, learner = Mock(), begin().fit(X[::-1], ids=IDS[::-1])
    client.projects.exports.as_json.return_value = export()
    for _ in range(2):
        recipe()["receive"](client, 1, learner)
    votes = [(e["id"], e["by"], e["label"]) for e in learner.history_]
    # The first person skipped m5, and the second answered it twice.
    assert votes == [
        ("007", 1, "card"),
        ("007", 2, "card"),
        ("7", 1, "fees"),
        ("7", 2, "card"),
        ("m5", 2, "fees"),
    ]
