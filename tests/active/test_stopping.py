import numpy as np
import pytest

from skgrf import (
    ActiveLearner,
    GRFClassifier,
    RiskReductionStop,
    SigmaOptimalQuery,
    StablePredictionsStop,
)
from tests.active.pools import GRAPH, POOL, Y, start
from tests.graphs import path_graph, random_graph


def run(learner, *arguments, y=Y, **options):
    return learner.run(y.__getitem__, *arguments, progress=False, **options)


def test_a_callback_stops_the_run_and_is_named():
    def enough(learner):
        return len(learner.labeled_) >= 5

    learner = run(start(), stop=[lambda learner: False, enough], batch_size=2)
    assert (len(learner.labeled_), learner.stopped_by_) == (6, enough)
    assert len(run(learner, stop=enough).labeled_) == 6
    assert run(start(), 3, stop=enough).stopped_by_ == "budget"


def test_the_risk_rule_stops_where_the_dense_risk_levels_off():
    model = GRFClassifier(GRAPH, delta=0.05, label_noise=0)
    rule = RiskReductionStop(tol=0.3, window=3)
    learner = run(ActiveLearner(model, SigmaOptimalQuery()).fit(POOL), stop=rule)
    weights = GRAPH.toarray()
    precision = np.diag(weights.sum(axis=1) + 0.05) - weights
    free = [
        np.delete(POOL, learner.labeled_[:k]) for k in range(len(learner.labeled_) + 1)
    ]
    risks = np.array([np.linalg.inv(precision[np.ix_(u, u)]).sum() for u in free])
    drops = 1 - risks[3:] / risks[:-3]
    assert learner.stopped_by_ is rule
    assert drops[-1] <= 0.3 < drops[:-1].min()


def test_the_risk_rule_waits_while_the_risk_is_infinite():
    model = GRFClassifier(random_graph((5,) * 8), delta=0)
    learner = ActiveLearner(model, SigmaOptimalQuery()).fit(POOL)
    assert len(run(learner, stop=RiskReductionStop(1, window=1)).labeled_) == 9


def test_the_stable_rule_stops_at_the_first_quiet_window():
    pool, seen = np.arange(60), []

    def watch(learner):
        if len(learner.classes_) > 1:
            seen.append(learner.predict(pool))

    learner = ActiveLearner(GRFClassifier(path_graph(60))).fit(pool)
    run(learner, y=pool // 23, stop=[StablePredictionsStop(0, window=4), watch])
    quiet = [(np.array(seen[k - 4 : k]) == seen[k]).all() for k in range(4, len(seen))]
    assert quiet == [False] * (len(quiet) - 1) + [True]


def test_the_stable_rule_is_not_fooled_by_one_class():
    learner = run(start(), 20, y=np.zeros(40), stop=StablePredictionsStop(window=2))
    assert learner.stopped_by_ == "budget"


def test_a_rule_forgets_other_learners_and_undone_labels():
    rule = RiskReductionStop(tol=1, window=3)
    learner = run(start(), stop=rule)
    assert len(learner.labeled_) == 3
    learner.undo()
    assert not rule(learner)
    assert not rule(start().teach(POOL[:9], Y[:9]))


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({}, ValueError),
        ({"stop": 5}, TypeError),
        ({"stop": RiskReductionStop}, TypeError),
    ],
)
def test_a_run_needs_an_end(options, error):
    with pytest.raises(error, match="stop"):
        run(start(), **options)
