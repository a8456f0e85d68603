"""Pools on which a certification is quick, and whose errors a test can place."""

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression

from skgrf import ActiveLearner

X, CODES = make_blobs([300, 200, 100], centers=[[0, 0], [5, 0], [2, 5]], random_state=0)
Y = np.array(["cat", "dog", "emu"])[CODES]
IDS = np.array([f"r{row}" for row in range(len(X))])


def start(journal=None, ids=None, seed=0):
    learner = ActiveLearner(LogisticRegression(), journal=journal, random_state=seed)
    return learner.fit(X, ids=ids).teach(np.arange(20), Y[:20])


def sampling(learner, **goal):
    """Return a job that has placed a stake, with no row pending."""
    job = learner.certify(**(goal or {"accuracy": 0.97}))
    while not job._evidence.staked or len(job.pending):
        rows = job.pending if len(job.pending) else job.query(10)
        learner.teach(rows, Y[rows])
    assert not job.done
    return job


def finish(job, y=Y, **options):
    return job.run(y.__getitem__, progress=False, **options)


class Stubborn(ClassifierMixin, BaseEstimator):
    """Takes its one column as the chance of class 1, whatever it is taught."""

    def fit(self, X, y):
        self.classes_ = np.array([0, 1])
        return self

    def predict_proba(self, X):
        return np.c_[1 - X[:, 0], X[:, 0]]

    def predict(self, X):
        return 1 * (X[:, 0] > 0.5)


def sure_of(n_open, seed=0):
    """Return a learner that is sure of `n_open` rows' 0, after 100 labels."""
    chances = np.r_[np.full(n_open, 0.001), np.linspace(0, 1, 100)][:, None]
    y = np.r_[np.full(n_open, -1), chances[n_open:, 0] > 0.5]
    return ActiveLearner(Stubborn(), random_state=seed).fit(chances, y)
