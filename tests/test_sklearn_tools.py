"""scikit-learn's settings, diagrams and ensembles, and joblib's workers."""

import joblib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_blobs
from sklearn.ensemble import VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import skgrf
from skgrf import ActiveLearner, GRFClassifier, GRFClassifierCV, KernelCRF
from skgrf.datasets import make_mixture_hmm
from skgrf.notebook import GraphDisplay

X, Y = make_blobs(60, centers=[[0, 0], [4, 0]], random_state=0)
FEW = np.where(np.arange(60) < 12, Y, -1)
RING = sparse.csr_array(np.roll(np.eye(60), 1, 0) + np.roll(np.eye(60), -1, 0))
IDS = np.arange(60)
CHAINS, TAGS = make_mixture_hmm(5, random_state=0)


def scaled(model):
    return make_pipeline(StandardScaler(), model)


def loop(model, pool, strategy=None):
    learner = ActiveLearner(model, strategy, random_state=0).fit(pool, FEW)
    learner.run(Y.__getitem__, 2, progress=False)
    return np.r_[learner.labeled_, learner.predict_proba(pool).ravel()]


def tagger(*steps, **options):
    return make_pipeline(*steps, KernelCRF(max_cliques=10, random_state=0, **options))


def tag_chains():
    steps = skgrf.PositionTransformer(StandardScaler()), skgrf.SlidingWindow()
    learner = ActiveLearner(tagger(*steps)).fit(CHAINS).teach([0, 1], TAGS[:2])
    return np.r_[learner.query(2), learner.predict_proba(CHAINS)[4].ravel()]


def tag_a_table():
    table = pd.DataFrame({"id": IDS // 10, "a": X[:, 0], "b": X[:, 1]})
    model = tagger(skgrf.SlidingWindow(sequence_column="id"), sequence_column="id")
    return model.fit(table, Y).predict_proba(table)


def positions(n_nodes):
    path = skgrf.graph_from_edges([(k, k + 1) for k in range(n_nodes - 1)])
    model = GRFClassifier(path).fit([0, n_nodes - 1], [0, 1])
    return GraphDisplay.from_estimator(model, ax=Figure().subplots()).positions


JOBS = {
    "classifier": lambda: scaled(GRFClassifier()).fit(X, FEW).predict_proba(X + 0.1),
    "search": lambda: scaled(GRFClassifierCV()).fit(X, FEW).predict_proba(X),
    "default learner": lambda: loop(None, X),
    "learner": lambda: loop(scaled(GRFClassifier()), X),
    "refitted": lambda: loop(scaled(LogisticRegression()), X),
    "uncertainty": lambda: loop(scaled(GRFClassifier()), X, skgrf.UncertaintyQuery()),
    "imputed": lambda: loop(DecisionTreeClassifier(), sparse.csr_array(X)),
    "comparison": lambda: skgrf.compare_strategies(
        scaled(GRFClassifier()),
        [skgrf.RandomQuery()],
        X,
        Y,
        n_labels=[9],
        n_trials=1,
        random_state=0,
        progress=False,
    )["accuracy"],
    "shares": lambda: skgrf.estimate_class_shares(scaled(GRFClassifier()).fit(X, FEW))[
        "share"
    ],
    "features": lambda: skgrf.graph_with_features(
        RING, np.c_[X, X**2], n_components=3
    ).adjacency.toarray(),
    "chains": tag_chains,
    "table of sequences": tag_a_table,
    "layout": lambda: positions(12),
}


@pytest.mark.parametrize("output", ["pandas", "polars"])
@pytest.mark.parametrize("job", JOBS)
def test_transform_output_changes_no_result(job, output):
    with config_context(transform_output=output):
        result = JOBS[job]()
    assert isinstance(result, np.ndarray)
    assert_allclose(result, JOBS[job](), atol=1e-6)


@pytest.mark.parametrize(
    ("model", "pool", "y"),
    [
        (GRFClassifier(), X, FEW),
        (GRFClassifier(RING), IDS, FEW),
        (GRFClassifier(sparse.coo_matrix(RING)), IDS, FEW),
        (GRFClassifier(pd.DataFrame(RING.toarray())), IDS, FEW),
        (GRFClassifierCV(RING), IDS, FEW),
        (ActiveLearner(), X, None),
        (ActiveLearner(GRFClassifier(RING), skgrf.RandomQuery()), IDS, FEW),
        (ActiveLearner(scaled(GRFClassifier())), X, FEW),
        (
            tagger(skgrf.PositionTransformer(StandardScaler()), skgrf.SlidingWindow()),
            CHAINS,
            TAGS,
        ),
    ],
)
def test_a_notebook_shows_the_diagram(model, pool, y):
    for shown in model, clone(model).fit(pool, y):
        bundle = shown._repr_mimebundle_()
        assert type(model).__name__ in bundle["text/plain"]
        assert "sk-estimator" in bundle["text/html"]


def test_showing_a_learner_refits_nothing(monkeypatch):
    learner = ActiveLearner(LogisticRegression()).fit(X, FEW)
    with monkeypatch.context() as patch:
        patch.setattr(LogisticRegression, "fit", lambda *_: pytest.fail("refitted"))
        assert "LogisticRegression" in learner._repr_mimebundle_()["text/html"]
        assert {"labeled_", "query"} <= set(dir(learner))
    learner.predict(X)
    assert "estimator_" in dir(learner)


def go_on(learner, pool):
    learner.run(Y.__getitem__, 6, batch_size=2, progress=False)
    learner.teach(0, 1 - Y[0]).forget(1).skip(learner.query())
    learner.undo()
    return np.r_[learner.labeled_, learner.scores(), learner.predict_proba(pool)[:, 0]]


LEARNERS = [
    (ActiveLearner(), X),
    (ActiveLearner(GRFClassifier(solver="direct")), X),
    (ActiveLearner(GRFClassifier(solver="cg")), X),
    (ActiveLearner(GRFClassifier(RING, delta=0), skgrf.VOptimalQuery()), IDS),
    (ActiveLearner(GRFClassifier(RING), skgrf.SigmaOptimalQuery()), IDS),
    (ActiveLearner(GRFClassifier(), skgrf.ExpectedErrorQuery()), X),
    (ActiveLearner(GRFClassifier(), skgrf.MutualInformationQuery()), X),
    (ActiveLearner(LogisticRegression(), skgrf.UncertaintyQuery()), X),
]


@pytest.mark.parametrize(("learner", "pool"), LEARNERS)
@pytest.mark.parametrize("n_asked", [0, 3])
def test_a_learner_goes_on_from_read_only_memory(learner, pool, n_asked, tmp_path):
    learner = clone(learner).fit(pool, FEW).run(Y.__getitem__, n_asked, progress=False)
    joblib.dump(learner, tmp_path / "learner")
    loaded = joblib.load(tmp_path / "learner", mmap_mode="r")
    assert_allclose(go_on(loaded, pool), go_on(learner, pool), atol=1e-6)


def test_a_learner_goes_on_in_a_worker():
    learner = ActiveLearner(GRFClassifier()).fit(X, FEW)
    learner.query(2)
    # With no threshold, every array arrives read-only, as a large one does.
    (result,) = joblib.Parallel(2, max_nbytes=0)([joblib.delayed(go_on)(learner, X)])
    assert_allclose(result, go_on(learner, X), atol=1e-6)


def test_ensembles_make_a_class_of_minus_one_unless_given_node_ids():
    def ensembles(model):
        yield CalibratedClassifierCV(model, cv=2)
        yield VotingClassifier([("a", model), ("b", model)], voting="soft")

    for model in ensembles(GRFClassifier()):
        assert model.fit(X, FEW).classes_.tolist() == [-1, 0, 1]
    for model in ensembles(GRFClassifier(GRFClassifier().fit(X, FEW).graph_)):
        assert_array_equal(model.fit(IDS[:12, None], Y[:12]).classes_, [0, 1])
        assert model.score(IDS[:, None], Y) > 0.9
