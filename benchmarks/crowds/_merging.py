"""Real crowds' votes, merged by the learner and by its rivals."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_predict

from skgrf import ActiveLearner, StackedGRFClassifier
from skgrf.votes import ClassConsensus, Votes

SETS, DEPTHS = ("dog", "music", "polarity", "rte"), (2, 3, np.inf)


class Crowd(NamedTuple):
    """The votes, in the order of the file, and the truth."""

    votes: Votes
    y: np.ndarray
    X: np.ndarray | None

    @property
    def counts(self) -> np.ndarray:
        """The number of votes for each row and class."""
        return pd.crosstab(self.votes.rows, self.votes.values).to_numpy()


def load_crowd(folder: Path, name: str, depth: float) -> Crowd:
    """Return a set with each row's first `depth` votes."""
    with np.load(folder / f"{name}.npz") as data:
        rows, people, labels = (
            data[key].astype(np.intp) for key in ("row", "annotator", "label")
        )
        y, X = data["y"], data["X"].astype(float) if "X" in data else None
    is_kept = pd.Series(rows).groupby(rows).cumcount().to_numpy() < depth
    people = np.unique(people[is_kept], return_inverse=True)[1]
    return Crowd(Votes(rows[is_kept], people, labels[is_kept]), y, X)


def latest(crowd: Crowd) -> np.ndarray:
    """Take each row's last vote."""
    return pd.Series(crowd.votes.values).groupby(crowd.votes.rows).last().to_numpy()


def majority(crowd: Crowd) -> np.ndarray:
    """Take the commonest vote, with ties broken at random."""
    counts = crowd.counts
    return (counts + np.random.default_rng(0).random(counts.shape)).argmax(axis=1)


def dawid_skene(crowd: Crowd, n_iter: int = 100) -> np.ndarray:
    """Run EM from the shares of the votes. More smoothing scores lower."""
    (rows, people, said), counts = crowd.votes, crowd.counts
    q, k = counts / counts.sum(axis=1, keepdims=True), counts.shape[1]
    for _ in range(n_iter):
        confusions = np.full((people.max() + 1, k, k), 1e-6)  # by vote, then truth
        np.add.at(confusions, (people, said), q[rows])
        confusions /= confusions.sum(axis=1, keepdims=True)
        logits = np.tile(np.log(q.mean(axis=0)), (len(q), 1))
        np.add.at(logits, rows, np.log(confusions[people, said]))
        q = softmax(logits, axis=1)
    return q.argmax(axis=1)


def crowdlab(crowd: Crowd) -> np.ndarray | None:
    """Run cleanlab's method, on a tuned logistic regression's held-out outputs."""
    if crowd.X is None:
        return None
    from cleanlab.multiannotator import get_label_quality_multiannotator

    votes = pd.DataFrame(crowd.votes._asdict())
    table = votes.pivot(index="rows", columns="people", values="values")
    model = GridSearchCV(
        LogisticRegression(), {"C": [1, 3, 10, 30]}, scoring="neg_log_loss"
    )
    chances = cross_val_predict(model, crowd.X, majority(crowd), method="predict_proba")
    quality = get_label_quality_multiannotator(table, chances, verbose=False)
    return quality["label_quality"]["consensus_label"].to_numpy()


def people_alone(crowd: Crowd) -> np.ndarray:
    """Merge with no voice for a model, as an audit does."""
    return ClassConsensus(crowd.votes, crowd.y.max() + 1).values


def learner(crowd: Crowd) -> np.ndarray:
    """Teach the votes. A set with no features is a network with no edges."""
    (rows, people, said), n = crowd.votes, len(crowd.y)
    if crowd.X is None:
        model = ActiveLearner(StackedGRFClassifier(csr_array((n, n)))).fit(np.arange(n))
    else:
        model = ActiveLearner(random_state=0).fit(crowd.X)
    model.teach(rows, said, by=people)
    return model.labels_[np.argsort(model.labeled_)]


METHODS = {
    "latest vote": latest,
    "majority": majority,
    "Dawid-Skene": dawid_skene,
    "Dawid-Skene, 5 steps": partial(dawid_skene, n_iter=5),
    "CROWDLAB": crowdlab,
    "skgrf, people alone": people_alone,
    "skgrf": learner,
}


def merge_score(folder: Path, name: str, method: Callable) -> float:
    """Return the accuracy of the merged labels in percent, averaged over the depths."""
    scores = []
    for depth in DEPTHS:
        crowd = load_crowd(folder, name, depth)
        if (labels := method(crowd)) is None:
            return np.nan
        scores.append(100 * np.mean(labels == crowd.y))
    return float(np.mean(scores))
