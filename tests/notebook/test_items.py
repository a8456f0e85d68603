"""What the widget shows of an item."""

import base64
import io
import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import sparse

from skgrf import ActiveLearner, GRFClassifier, graph_from_edges
from skgrf.notebook import LabelingWidget
from tests.active.pools import start
from tests.notebook.page import Page, shown, start_tagging


def content_of(items):
    question = shown(LabelingWidget(start(), items))
    assert not question["error"]
    (content,) = question["content"]
    return content


def pixels(content):
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(content["png"]))))[..., :3]


def test_text_and_tables():
    assert content_of(["<b>\udc80"] * 40) == {"kind": "text", "text": "<b>?"}
    frame = pd.DataFrame({"n": [10**9] * 40, "x": 0.1 + 0.2, "gap": np.nan})
    fields = [["n", "1000000000"], ["x", "0.3"], ["gap", "(missing)"]]
    assert content_of(frame)["fields"] == fields
    assert content_of(sparse.csr_array([[0, 2]] * 40))["fields"] == [["1", "2"]]
    assert content_of(np.zeros((40, 600)))["fields"][-1] == ["…", "and 100 more"]


def test_by_default_the_pool_is_shown():
    frame = pd.DataFrame({"a": [1, 2, 3], "b": [0.5, 0.5, 0.5]}, index=[7, 8, 9])
    learner = ActiveLearner().fit(frame).skip([0, 2])
    assert shown(LabelingWidget(learner))["content"][0]["fields"][0] == ["a", "2"]
    graph = graph_from_edges([("a", "b"), ("b", "c")])
    learner = ActiveLearner(GRFClassifier(graph)).fit(graph.nodes).skip([0, 2])
    assert shown(LabelingWidget(learner))["title"] == "Row 1, node b"
    items = {"c": "C", "b": "B", "a": "A"}
    assert shown(LabelingWidget(learner, items))["content"][0]["text"] == "B"


def test_images(tmp_path):
    grey = pixels(content_of([np.array([[-8, 0, 8]])] * 40))
    assert grey[0, :, 0].tolist() == [0, 128, 255]
    colour = np.full((2, 3, 3), [51, 0, 102], np.uint8)
    Image.fromarray(colour).save(file := tmp_path / "item.png")
    for item in colour, colour / 255, Image.fromarray(colour), file, file.read_bytes():
        assert (pixels(content_of([item] * 40)) == colour).all()


@pytest.mark.parametrize("returned", [lambda lines: None, lambda lines: lines])
def test_a_function_may_plot(returned):
    assert content_of(lambda row: returned(plt.plot([0, row])))["kind"] == "image"
    assert not plt.get_fignums()


def test_the_extras_are_needed_only_when_used():
    script = """
import sys
sys.modules.update(dict.fromkeys("anywidget ipywidgets matplotlib PIL".split()))
import skgrf.notebook
skgrf.notebook.LabelingWidget
"""
    result = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True
    )
    assert "needs the notebook extra" in result.stderr


@pytest.mark.parametrize(
    ("item", "text"),
    [(gap, "(missing)") for gap in (None, np.nan, pd.NA, pd.NaT)]
    + [(void, "(empty)") for void in ("", " \n", b"", [], np.zeros((0, 3)))],
)
def test_a_missing_or_empty_item(item, text):
    assert content_of([item] * 40) == {"kind": "lack", "text": text}


@pytest.mark.parametrize("column", ["a", ["a"]])
def test_items_with_the_index_of_the_pool_reversed(column):
    frame = pd.DataFrame({"a": np.arange(6.0), "b": 1})
    learner = ActiveLearner().fit(frame)
    with pytest.raises(ValueError, match="paired by position"):
        LabelingWidget(learner, frame[column][::-1])


def test_numbers_keep_their_digits():
    item = {"a": 1234567.89, "b": np.float32(0.1), "c": 1e-12}
    assert [text for _, text in content_of([item] * 40)["fields"]] == [
        "1234567.89",
        "0.1",
        "1e-12",
    ]


def test_an_item_that_cannot_be_shown_can_be_skipped():
    page = Page(LabelingWidget(start(), lambda row: 1 / 0))
    assert "Press Skip. (ZeroDivisionError" in page["content"][0]["text"]
    assert page.do("skip")["progress"].endswith("1 skipped")


def test_the_item_of_a_position_follows_the_cursor():
    page = Page(LabelingWidget(start_tagging(), classes=["a", "b"]))
    values = [page.type(keys)["content"][0]["fields"][0][1] for keys in ("", "a", "bb")]
    assert values == ["0.0", "1.0", "2.0"]


def test_the_index_of_a_sample_is_shown():
    frame = pd.DataFrame({"a": np.arange(9.0)}).sample(3, random_state=0)
    for X in frame, frame.to_numpy():
        widget = LabelingWidget(ActiveLearner().fit(X).skip([0, 2]), frame)
        assert shown(widget)["title"] == f"Row 1, index {frame.index[1]}"


def test_items_that_are_sorted_in_place_stay_with_their_rows():
    X, items = np.arange(4.0)[:, None], ["d", "c", "b", "a"]
    widget = LabelingWidget(learner := ActiveLearner().fit(X), items)
    items.sort()
    learner.fit(X).skip([1, 2, 3])
    widget.refresh()
    assert shown(widget)["content"][0]["text"] == "d"
