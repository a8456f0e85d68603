import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

from skgrf import (
    ActiveLearner,
    ActiveSearchQuery,
    GRFClassifier,
    KernelCRF,
    RandomQuery,
)
from skgrf.notebook import (
    GraphDisplay,
    LearningCurveDisplay,
    MarginalsDisplay,
    SearchDisplay,
)
from tests.active.pools import GRAPH, POOL, start
from tests.graphs import path_graph

TABLE = {
    "strategy": ["_b", "_b", r"$\a$", r"$\a$"],
    "n_labels": [20, 10, 10, 20],
    "accuracy": [0.8, 0.6, 0.5, 0.7],
    "accuracy_se": [0.01, 0.05, 0.1, 0.1],
}


def legend_of(display):
    display.figure_.canvas.draw()  # fails if a name is taken for a formula
    return [text.get_text() for text in display.ax_.get_legend().get_texts()]


@pytest.mark.parametrize("form", [dict, pd.DataFrame])
def test_learning_curves(form):
    display = LearningCurveDisplay.from_results(form(TABLE), n_errors=2)
    assert display.lines_[0].get_xydata().tolist() == [[10, 0.6], [20, 0.8]]
    band = display.fill_between_[0].get_paths()[0].vertices
    assert_allclose(np.unique(band[:, 1]), [0.5, 0.7, 0.78, 0.82])
    assert legend_of(display) == ["_b", r"$\a$", "bands: ± 2 standard errors"]
    with pytest.raises(ValueError, match="no column 'f1'"):
        LearningCurveDisplay.from_results(form(TABLE), score="f1")


def test_learning_curves_from_a_comparison():
    options = {"n_labels": [3, 6], "n_trials": 2, "progress": False}
    display = LearningCurveDisplay.from_estimator(
        GRFClassifier(GRAPH), [RandomQuery()], POOL, POOL % 2, **options
    )
    assert_array_equal(display.lines_[0].get_ydata(), display.table["accuracy"])
    assert legend_of(display) == ["RandomQuery()", "bands: ± 1 standard error"]


def test_the_graph_shows_predictions_and_the_order_of_queries():
    graph = nx.relabel_nodes(nx.path_graph(6), dict(enumerate("abcdef")))
    learner = ActiveLearner(GRFClassifier(graph)).fit(list("fca"))
    learner.teach([0, 2], [r"$\a$", "_b"])
    positions = {name: (k, 0) for k, name in enumerate("abcdef")}
    display = GraphDisplay.from_estimator(learner, positions=positions)
    assert [(t.get_text(), t.xy[0]) for t in display.texts_] == [("1", 5), ("2", 0)]
    assert len(display.edges_.get_segments()) == 5
    marks = ["paler: less sure", "labelled", "order of queries"]
    assert legend_of(display) == [r"$\a$", "_b", *marks]
    assert legend_of(display.plot(color="uncertainty", n_numbered=0)) == ["labelled"]
    display.plot()
    colors = display.nodes_.get_facecolors()[:, :3]
    assert (colors == colors[0]).all(axis=1).tolist() == [True] * 3 + [False] * 3


def test_the_graph_names_its_nodes_and_says_that_colours_are_predictions():
    learner = ActiveLearner(GRFClassifier(nx.path_graph("abc"))).fit(["c", "a"])
    positions = {"a": (0, 0), "b": (1, 0), "c": (2, 0)}
    display = GraphDisplay.from_estimator(learner.teach(0, "x"), positions=positions)
    assert display.ax_.get_legend().get_title().get_text() == "Predicted class"
    assert not display.names_
    for names, texts in [
        (True, {0: "a", 1: "b", 2: "c"}),
        ([r"$\a$", "B", "C"], {0: r"$\a$", 1: "B", 2: "C"}),
        ({"c": "Cy"}, {2: "Cy"}),
        (pd.Series(["Cy", "Al"], ["c", "a"]), {0: "Al", 2: "Cy"}),
    ]:
        display.plot(names=names).figure_.canvas.draw()
        assert {each.xy[0]: each.get_text() for each in display.names_} == texts
    for names in ["A"], pd.Series(["A", "B", "C"]):
        with pytest.raises(ValueError, match="keyed by their ids"):
            display.plot(names=names)


def test_the_graph_shows_uncertainty_of_any_model():
    X, y = make_blobs(40, random_state=0)
    learner = ActiveLearner(LogisticRegression()).fit(X).teach(range(9), y[:9])
    field = GRFClassifier(GRAPH).fit([3, 5], ["a", "b"])
    for model, pool in (learner, X), (field, POOL):
        display = GraphDisplay.from_estimator(model, color="uncertainty", positions=X)
        doubt = 1 - model.predict_proba(pool).max(axis=1)
        assert_allclose(np.asarray(display.nodes_.get_array()), doubt)
    assert not display.texts_
    assert_array_equal(display.labeled_.get_offsets(), X[[3, 5]])


def test_the_graph_before_any_label():
    assert len(GraphDisplay.from_estimator(start()).nodes_.get_offsets()) == 40


@pytest.mark.parametrize("n_rows", [60, 330])
def test_the_layout_keeps_clusters_apart(n_rows):
    X, y = make_blobs(n_rows, n_features=8, random_state=0)
    positions = GraphDisplay.from_estimator(ActiveLearner().fit(X)).positions
    classifier = KNeighborsClassifier(1).fit(positions[::2], y[::2])
    assert classifier.score(positions[1::2], y[1::2]) > 0.9


@pytest.mark.parametrize("column", [None, 0])
def test_marginals_along_a_sequence(column):
    X, y = np.c_[np.zeros(4), [0, 1, 5, 6]], [r"$\a$", r"$\a$", "b", None]
    pool, labels = ([X], [y]) if column is None else (X, y)
    learner = ActiveLearner(KernelCRF(sequence_column=column)).fit(pool, labels)
    for model in learner, learner.estimator_:
        display = MarginalsDisplay.from_estimator(model, X, y, tokens=[r"$\b$"] * 4)
        display.figure_.canvas.draw()
        marginals = np.reshape(list(model.predict_proba(pool)), (4, 2))
        assert_allclose(np.asarray(display.im_.get_array()), marginals.T)
        assert display.truth_.get_offsets().tolist() == [[0, 0], [1, 0], [2, 1]]
    with pytest.raises(ValueError, match="4 positions, but y has 3"):
        MarginalsDisplay.from_estimator(learner, X, y[:3])


def test_bad_input_to_the_graph():
    with pytest.raises(ValueError, match="each of the graph's 40 nodes"):
        GraphDisplay.from_estimator(start(), positions=np.zeros((3, 2)))
    with pytest.raises(ValueError, match="lacks node 1"):
        GraphDisplay.from_estimator(start(), positions={0: (0, 0)})
    with pytest.raises(TypeError, match="ActiveLearner or a GRFClassifier"):
        GraphDisplay.from_estimator(LogisticRegression())
    huge = ActiveLearner(GRFClassifier(path_graph(20_001))).fit([0])
    with pytest.raises(ValueError, match="Pass positions"):
        GraphDisplay.from_estimator(huge)


@pytest.mark.parametrize("layout", ["own", "constrained", None])
def test_a_legend_of_30_classes_covers_no_plot(layout):
    X, y = make_blobs(120, centers=30, random_state=0)
    classifier = GRFClassifier().fit(X, [f"class number {k}" for k in y])
    ax = None if layout == "own" else plt.subplots(1, 2, figsize=(12, 4), layout=layout)
    display = GraphDisplay.from_estimator(classifier, positions=X, ax=ax and ax[1][0])
    assert len(legend_of(display)) == 32
    legend = display.ax_.get_legend()
    box, page = legend.get_window_extent(), display.figure_.bbox
    assert page.contains(*box.min) and page.contains(*box.max)
    assert not any(box.overlaps(each.bbox) for each in display.figure_.axes)
    assert display.ax_.bbox.width > 0.8 * box.width
    looks = {(tuple(h.get_color()), h.get_marker()) for h in legend.legend_handles[:30]}
    assert len(looks) == 30
    assert len(display.nodes_.get_paths()) == len(X)


def test_the_legend_of_many_curves_stands_beside_them():
    table = {"strategy": range(12), "n_labels": range(12), "accuracy": range(12)}
    display = LearningCurveDisplay.from_results(table)
    assert len(legend_of(display)) == 12
    assert not display.ax_.get_legend().get_window_extent().overlaps(display.ax_.bbox)


def test_a_search_is_plotted_as_its_labels_stand():
    learner = ActiveLearner(GRFClassifier(GRAPH), ActiveSearchQuery("_b")).fit(POOL)
    assert SearchDisplay.from_learner(learner).n_found.tolist() == [0]
    learner.teach([3, 1, 2, 0], ["_b", r"$\a$", r"$\a$", "_b"]).skip(4).teach(1, "_b")
    display = SearchDisplay.from_learner(learner)
    assert display.line_.get_xydata().T.tolist() == [[0, 1, 2, 3, 4], [0, 1, 2, 2, 3]]
    display = SearchDisplay.from_learner(learner, target=r"$\a$", ax=display.ax_)
    assert display.n_found.tolist() == [0, 0, 0, 1, 1]
    assert legend_of(display) == ["_b", r"$\a$"]
    with pytest.raises(ValueError, match="not one of the learner's classes"):
        SearchDisplay.from_learner(learner, target="_B")
    with pytest.raises(ValueError, match="which class to count"):
        SearchDisplay.from_learner(learner.set_params(strategy=RandomQuery()))
