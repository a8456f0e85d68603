"""What the crash tests run in other processes."""

import numpy as np

from skgrf import ActiveLearner, GRFClassifier
from tests.graphs import grid_graph

POOL = np.arange(900)
Y = np.array(["cat", "dog", "emu"])[(POOL // 30 + POOL % 30) // 20]
GRAPH = grid_graph(30)
GRAPH.data = np.random.default_rng(0).uniform(1, 2, GRAPH.nnz)
GRAPH += GRAPH.T


def open_learner(path):
    return ActiveLearner(GRFClassifier(GRAPH), journal=path).fit(POOL)


def teach_until_killed(path, pipe, n_labels):
    learner = open_learner(path)
    for _ in range(n_labels):
        row = learner.query()[0]
        learner.teach(row, Y[row])
        pipe.send(row)
    pipe.recv()


def try_to_open(path, pipe):
    try:
        pipe.send(len(open_learner(path).labeled_))
    except ValueError as error:
        pipe.send(str(error))


# Loads the compiled kernels once, in the process that the others are forked from.
open_learner(None).run(Y.__getitem__, 15, progress=False)
