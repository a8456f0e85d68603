"""An estimator that labels update, alone or at the end of a Pipeline."""

from typing import Any, cast

import numpy as np

from skgrf._typing import Floats, Ints, Mask
from skgrf._values import show, some
from skgrf._warnings import warn
from skgrf.active.adapters._adapter import Adapter
from skgrf.active.adapters._graph_check import GraphCheck
from skgrf.active.adapters._pipelines import fit_transformers, last_step
from skgrf.active.adapters._rows import count_rows
from skgrf.active.ledger import AnswerCache, Answers
from skgrf.exceptions import PoorGraphWarning
from skgrf.grf import BaseGRF, Field, FieldEstimator, TargetField, warm_up
from skgrf.hints import Hints
from skgrf.labels import matching

_OF_FEATURES = "knn", "approximate_knn", "rbf"
# A left-out prediction costs a solve. So the model has a voice on at most
# _WORK / n_rows rows, or _MIN_GUESSES: those whose votes leave the most doubt.
_WORK, _MIN_GUESSES = 6_000_000, 50
# For that reason too, more labels than this are checked in folds.
_MAX_LEFT_OUT, _N_FOLDS = 1000, 20


class FieldAdapter(Adapter):
    """The estimator and the strategies share one field of classes."""

    has_voice = True  # in the merging of votes

    def __init__(self, estimator: Any, X: Any, seed: int) -> None:
        super().__init__(estimator, X, seed)
        self._last: FieldEstimator = last_step(estimator)
        inputs = fit_transformers(estimator, X)
        self._last.fit_pool(inputs)
        # The answers that the field has caught up with, and its merge of their votes.
        self._given = self._consensus = self.answers
        self._is_shared = self._is_prepared = False
        self.nodes, self.network = self.field().nodes, self.field().network
        counts = np.bincount(self.nodes)
        if self.network is not None and counts.max(initial=0) > 1:
            raise ValueError(
                f"Node {show(self.network.nodes[counts.argmax()])} is in the pool "
                "more than once. List each node once."
            )
        self._check = None
        # Without balancing, few labels predict badly on a good graph too.
        if self.field().is_graph_only and self.field().is_balanced:
            graph = getattr(self._last, "graph", None)
            has_features = isinstance(graph, str) and graph in _OF_FEATURES
            self._check = GraphCheck(inputs if has_features else None)

    @property
    def consensus(self) -> Answers:
        self._catch_up()
        return self._consensus

    def follow(self, cache: AnswerCache) -> None:
        super().follow(cache)
        if self._is_shared:  # a user's reference to the estimator is never behind
            self._catch_up()

    def set_hints(self, hints: Hints) -> None:
        if not self.kind.one_class_a_row:
            super().set_hints(hints)
        field, self.hints = self._last.field_, hints
        field.set_hints(hints.at_nodes(self.nodes, len(field.codes)))

    def estimator(self) -> Any:
        self._catch_up()
        return self.template

    def field(self) -> Field:
        self._catch_up()
        return self._last.field_

    def share_estimator(self) -> Any:
        self._is_shared = True
        return self.estimator()

    def prepare(self) -> None:
        if not self._is_prepared:
            warm_up(self.field())
            self._is_prepared = True

    def warn_if_unsuited(self) -> None:
        labeled = self.nodes[self.answers.rows]
        if self._check and (message := self._check.complaint(self.field(), labeled)):
            warn(message, PoorGraphWarning)
        if isinstance(weights := getattr(self._last, "class_weight", None), dict):
            _warn_of_keys(weights, self.answers.known.classes)

    def guesses(self, rows: Ints) -> np.ndarray:
        return self.answers.classes[self.chances(rows).argmax(axis=1)]

    def chances(self, rows: Ints) -> Floats:
        return self.field().probabilities[self.nodes[rows]]

    def left_out(self) -> Floats | None:
        answers = self.consensus
        if len(answers.rows) <= _MAX_LEFT_OUT or not isinstance(self._last, BaseGRF):
            return super().left_out()
        # Shuffled, since rows in sequence may be neighbours, then dealt class by class.
        ranks = np.random.default_rng(0).random(self.n_rows)[answers.rows]
        folds = np.argsort(np.lexsort((ranks, answers.codes))) % _N_FOLDS
        return self.field().held_out(self.nodes[answers.rows], folds)

    def _catch_up(self) -> None:
        if self._given is not (answers := self.answers):
            self._give(answers)
            consensus = self._with_own_voice(answers)
            if consensus is not answers:
                self._give(consensus)
            self._given, self._consensus = answers, consensus

    def _with_own_voice(self, answers: Answers) -> Answers:
        """Merge the votes again, with the field's predictions from the other rows."""
        weights, poll = answers.weights, answers.poll
        if (
            weights is None
            or poll is None
            or not (self.has_voice and self.labels_differ)
        ):
            return answers
        places = answers.voted
        places = places[np.lexsort((answers.rows[places], weights[places]))]
        places = places[: max(_WORK // self.n_rows, _MIN_GUESSES)]
        if not len(places):
            return answers
        rows, classes = answers.rows[places], answers.known.classes
        outputs = self._last.field_.left_out(self.nodes[rows])
        # Without its only label, a class or a tag is unknown, which is no evidence.
        outputs[self._is_only_label(answers)[places]] = np.nan
        return answers.merged(poll.with_guesses(rows, outputs, classes))

    def _is_only_label(self, answers: Answers) -> Mask:
        return np.bincount(answers.codes)[answers.codes] == 1

    def _give(self, answers: Answers) -> None:
        field = self._last.field_
        codes = np.full(len(field.codes), -1)
        codes[self.nodes[answers.rows]] = answers.codes
        # For labels with no classes, the field knows only where they are.
        classes = answers.classes if answers.kind.has_classes else np.zeros(1)
        if (given := answers.weights) is None:
            field.set_labels(classes, codes)
            return
        weights = np.ones(len(codes))
        weights[self.nodes[answers.rows]] = given
        field.set_labels(classes, codes, weights)


class TargetFieldAdapter(FieldAdapter):
    """The same for a field of measurements or tags."""

    def predict(self, X: Any) -> Any:
        if self._has_no_column:
            return np.empty((count_rows(X), 0), int)
        return super().predict(X)

    def predict_proba(self, X: Any) -> Any:
        if self._has_no_column:
            return np.empty((count_rows(X), 0))
        return super().predict_proba(X)

    def guesses(self, rows: Ints) -> np.ndarray:
        y = np.empty((len(rows), *self.answers.encoded.shape[1:]))
        if not self._has_no_column:
            y = self._target_field().predictions[self.nodes[rows]].reshape(y.shape)
        return self.kind.from_y(y, self.answers.classes)

    def chances(self, rows: Ints) -> Floats:
        return self._target_field().outputs[self.nodes[rows]]

    def left_out(self) -> Floats | None:
        if len(self.answers.rows) > _MAX_LEFT_OUT:
            return None
        return self._target_field().left_out(self.nodes[self.answers.rows])

    @property
    def _has_no_column(self) -> bool:
        """Whether there are labels, and none of them holds a tag."""
        return len(self.answers.rows) > 0 and not self.answers.encoded.size

    def _is_only_label(self, answers: Answers) -> Mask:
        if not answers.kind.has_classes:
            return np.zeros(len(answers.rows), bool)
        return answers.encoded.sum(axis=0) == answers.encoded

    def _target_field(self) -> TargetField:
        return cast(TargetField, self.field())

    def _give(self, answers: Answers) -> None:
        names = answers.classes if answers.kind.has_classes else None
        field = cast(TargetField, self._last.field_)
        nodes, targets = self.nodes[answers.rows], np.c_[answers.encoded]
        field.set_targets(nodes, targets, names, answers.weights)


def _warn_of_keys(class_weight: dict, classes: tuple) -> None:
    """Warn of a key that cannot be a class that has yet to turn up."""
    for key in class_weight.keys() - classes if classes else ():
        if matching(key, classes) or isinstance(key, str) != isinstance(
            classes[0], str
        ):
            warn(
                f"class_weight names {show(key)}, which does nothing: the classes are "
                f"{some(list(classes))}. Write its keys as the labels are written."
            )
