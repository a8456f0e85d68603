"""What the crash tests run in other processes."""

import os
import sys

import numpy as np

from skgrf import ActiveLearner, GRFClassifier, GRFRegressor, MultiLabelGRFClassifier
from skgrf.active import offer_journal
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


TARGETS = {
    "values": (GRFRegressor, np.sin(POOL)),
    "tags": (MultiLabelGRFClassifier, np.c_[POOL % 2, 0 * POOL, POOL % 3 == 0]),
}


def open_targets(path, task):
    return ActiveLearner(TARGETS[task][0](GRAPH), journal=path).fit(POOL)


def teach_targets_until_killed(path, pipe, task):
    learner = open_targets(path, task)
    for row in POOL[len(learner.labeled_) :]:
        learner.teach(row, TARGETS[task][1][row])
        pipe.send(row)
    pipe.recv()


def vote_until_killed(path, pipe):
    """Have three people vote on each row in turn, and send how many votes there are."""
    learner = open_learner(path)
    for k in range(len(learner.history_), 3 * len(POOL)):
        learner.teach(k // 3, Y[k % len(Y)], by=k % 3)
        pipe.send(k + 1)
    pipe.recv()


def offer_until_killed(path, pipe):
    learner = open_learner(path).teach(0, "cat")
    offer_journal(str(path))
    pipe.send(os.getpid())
    pipe.recv()
    try:
        learner.teach(1, "cat")
    except ValueError as error:
        pipe.send(str(error))


def try_to_open(path, pipe):
    try:
        pipe.send(len(open_learner(path).labeled_))
    except ValueError as error:
        pipe.send(str(error))


def migrate(path, has_ids):
    learner = ActiveLearner(GRFClassifier(GRAPH), journal=path)
    return learner.fit(POOL, ids=POOL + 1000 if has_ids else None)


def migrate_in_slow_motion(path, pipe, has_ids, n_lines):
    """Stand still after so many lines of the code that writes. Say if it got there."""

    def trace(frame, event, argument):
        nonlocal n_lines
        if frame.f_code.co_name not in ("_migrate", "_write_or_rewind", "_sync_folder"):
            return None
        n_lines -= event == "line"
        if not n_lines:
            pipe.send(True)
            pipe.recv()
        return trace

    sys.settrace(trace)
    migrate(path, has_ids)
    pipe.send(False)


# Loads the compiled kernels once, in the process that the others are forked from.
open_learner(None).run(Y.__getitem__, 15, progress=False)
