"""How every method of search is scored."""

from collections.abc import Callable

import numpy as np

from skgrf import ActiveLearner

BUDGET, LONG_BUDGET, BATCH, N_OTHERS = 100, 300, 5, 9
# Takes the rows labelled so far, and returns the next batch.
Searcher = Callable[[np.ndarray], np.ndarray]


def first_rows(is_target: np.ndarray, start: int) -> np.ndarray:
    """Return the first target and the first nine others, shuffled unless start is 0."""
    rows = np.arange(len(is_target))
    rows = np.random.default_rng([start, 1]).permutation(rows) if start else rows
    return np.r_[rows[is_target[rows]][:1], rows[~is_target[rows]][:N_OTHERS]]


def share_found(
    searcher: Searcher, is_target: np.ndarray, start: int, budget: int
) -> float:
    """Return the targets found after the first rows, over the most that could be."""
    rows = first_rows(is_target, start)
    for _ in range(budget // BATCH):
        rows = np.r_[rows, searcher(rows)]
    assert len(set(rows)) == 1 + N_OTHERS + budget
    return (is_target[rows].sum() - 1) / min(budget, is_target.sum() - 1)


def by_learner(learner: ActiveLearner, answers: np.ndarray) -> Searcher:
    """Search with a fitted learner that has no label yet."""

    def searcher(rows: np.ndarray) -> np.ndarray:
        new = rows[len(learner.labeled_) :]
        return learner.teach(new, answers[new]).query(BATCH)

    return searcher


def labels_to_first(learner: ActiveLearner, is_target: np.ndarray) -> int:
    """Return how many labels it takes, from none, to meet a target: at most 500."""
    while len(learner.labeled_) < 500 and not is_target[learner.labeled_].any():
        learner.run(is_target.__getitem__, BATCH, batch_size=BATCH, progress=False)
    return int(np.r_[is_target[learner.labeled_][:499], True].argmax()) + 1
