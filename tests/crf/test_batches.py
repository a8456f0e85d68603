"""An example's prediction does not depend on what else is predicted with it."""

from copy import deepcopy
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from skgrf import GraphExample, GraphKernel, KernelCRF

MODELS = {
    "rbf": {},
    "edge kernel": {"kernel": "laplacian", "edge_kernel": "rbf"},
    "graph kernel": {"kernel": GraphKernel(4), "edge_kernel": GraphKernel(4)},
}
# Few distinct whole numbers, so that rows repeat and distances and labellings tie.
ROWS = st.lists(st.tuples(*[st.integers(0, 2)] * 2), min_size=1, max_size=5)
EXAMPLES = st.lists(st.tuples(ROWS, st.booleans()), min_size=1, max_size=5)


def example(kind, rows, is_ring):
    rows = np.array(rows)
    if kind == "chains":
        return rows
    edges = [(i, i + 1) for i in range(len(rows) - 1)]
    return GraphExample(
        rows, edges + [(0, len(rows) - 1)] * (is_ring and len(edges) > 1)
    )


@cache
def fitted(name, kind):
    """Return a model of labels that alternate, whichever comes first."""
    rng = np.random.default_rng(0)
    X = [example(kind, rng.integers(3, size=(4, 2)), i % 2) for i in range(20)]
    y = [(np.arange(4) + rng.integers(2)) % 2 for _ in X]
    crf = KernelCRF(max_cliques=12, alpha=10, random_state=0, **MODELS[name])
    return crf.fit(X, y)


def outputs(crf, X):
    """Return each example's probabilities, and its labels in each way of decoding."""
    crf = deepcopy(crf)
    found = [crf.predict_proba(X), crf.predict(X)]
    found.append(crf.set_params(decode="viterbi").predict(X))
    if not isinstance(X[0], GraphExample):
        found.append(crf.predict_n_best(X, 3)[0])
    return list(zip(*found, strict=True))


# Max-product propagation cannot settle on a ring whose best labellings tie.
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("kind", ["chains", "graphs"])
@pytest.mark.parametrize("name", MODELS)
@settings(max_examples=15)
@given(EXAMPLES, st.lists(st.integers(0, 4), min_size=2, max_size=9))
def test_batches_orders_and_copies_change_nothing(name, kind, drawn, picks):
    crf, X = fitted(name, kind), [example(kind, *each) for each in drawn]
    picks = [pick % len(X) for pick in picks]
    alone = {pick: outputs(crf, [X[pick]])[0] for pick in set(picks)}
    together = outputs(crf, [deepcopy(X[pick]) for pick in picks])
    for pick, (probabilities, *labels) in zip(picks, together, strict=True):
        assert_allclose(probabilities, alone[pick][0], atol=1e-9)
        for found, expected in zip(labels, alone[pick][1:], strict=True):
            assert_array_equal(found, expected)


@pytest.mark.parametrize("name", MODELS)
def test_labellings_that_tie_come_in_one_order(name):
    crf = deepcopy(fitted(name, "chains")).set_params(decode="viterbi")
    # Along a run of equal rows, a label can move without changing the score.
    rows = np.random.default_rng(0).uniform(0, 2, size=(100, 1, 2))
    X = [row.repeat(3 + i % 4, axis=0) for i, row in enumerate(rows)]
    for x, best, listed in zip(
        X, crf.predict(X), crf.predict_n_best(X)[0], strict=True
    ):
        assert_array_equal(crf.predict([x])[0], best)
        assert_array_equal(crf.predict_n_best([x])[0][0], listed)


@pytest.mark.parametrize("convert", [np.array, sparse.csr_array, pd.DataFrame])
@pytest.mark.parametrize("kernel", ["rbf", "linear", GraphKernel(3)], ids=str)
def test_a_row_of_a_table_is_its_own(kernel, convert):
    rng = np.random.default_rng(0)
    X, y = rng.integers(3, size=(40, 3)), rng.integers(-1, 3, size=40)
    crf = KernelCRF(kernel, random_state=0).fit(convert(X), y)
    alone = np.vstack([crf.predict_proba(convert(row[None])) for row in X])
    for rows in np.arange(40), np.arange(40)[::-1], rng.integers(40, size=90):
        assert_allclose(crf.predict_proba(convert(X[rows])), alone[rows], atol=1e-9)
        assert_array_equal(crf.predict(convert(X[rows])), alone[rows].argmax(axis=1))
