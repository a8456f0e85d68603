"""What a strategy may know when it picks."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.utils import Bunch

from skgrf._typing import Floats, Ints
from skgrf.grf import BaseField, Field, TargetField
from skgrf.posterior import Covariance


class QueryState:
    """All that a strategy sees of the pool. `ActiveLearner` makes one for each query.

    Within a batch, the rows picked so far count as labelled, with their predicted
    classes. Nothing is computed until it is read. Treat the arrays as read-only.

    Most of it is indexed by the pool's rows. `covariance`, `field` and
    `conditioned_field` are indexed by the graph's nodes: see `nodes`.

    Attributes
    ----------
    X : array-like
        The pool, as given to `ActiveLearner.fit`.
    n_rows : int
        The number of rows in the pool.
    candidates : ndarray of shape (n_candidates,)
        The rows that may be picked, in ascending order: neither labelled nor skipped.
    labeled : ndarray of shape (n_labeled,)
        The labelled rows.
    classes : ndarray of shape (n_classes,)
        The labels of the columns of `probabilities`. Empty until a class is known.
    """

    def __init__(
        self,
        X: Any,
        candidates: Ints,
        labeled: Ints,
        classes: np.ndarray,
        field: Callable[[], BaseField],
        nodes: Ints,
        seed: int,
        own_probabilities: Callable[[Ints], Floats] | None = None,
        copies: Callable[[], Ints] | None = None,
        positions: Callable[[], Bunch] | None = None,
        features: Callable[[], Any] | None = None,
    ) -> None:
        self.X = X
        self.n_rows = len(nodes)
        self.candidates = candidates
        self.labeled = labeled
        self.classes = classes
        self._nodes_of_rows = nodes
        self._seed = seed
        self._assumed: list[int] = []
        self._get_field = field
        self._own_probabilities = own_probabilities
        self._first_candidates = candidates
        self._get_copies = copies
        self._get_positions = positions
        self._get_features = features
        # Copies, to condition on a batch's picks. Each is made when first needed.
        self._field_copy: Field | None = None
        self._covariance_copy: Covariance | None = None

    @property
    def probabilities(self) -> Floats:
        """Class probabilities, of shape (n_candidates, n_classes).

        Until a class is known, there is one column of ones. They are the estimator's,
        and only a `FieldEstimator`'s follow the picks within a batch. A sequence gets
        the mean over its positions of the marginals in descending order, so its
        columns are ranks and not `classes`.
        """
        if self._own_probabilities is not None:
            places = np.searchsorted(self._first_candidates, self.candidates)
            return self._first_probabilities[places]
        field = self.conditioned_field
        if not len(self.classes):
            return np.ones((len(self.candidates), 1))
        return field.probabilities[self.nodes]

    @property
    def variances(self) -> Floats:
        """The field's posterior variances, of shape (n_candidates,)."""
        return self.covariance.variances(self.nodes)

    @property
    def label_noise(self) -> float:
        """The variance σ² of a label, on the scale of `variances`."""
        field = self.target_field
        return (self.field if field is None else field.covariance).prior.noise

    @property
    def random(self) -> Floats:
        """A number in [0, 1) for each candidate, fixed by the learner's seed."""
        return np.random.default_rng(self._seed).random(self.n_rows)[self.candidates]

    @property
    def n_labeled_copies(self) -> Ints:
        """For each candidate, the number of labelled rows that equal it."""
        copies = self._get_copies() if self._get_copies else np.arange(self.n_rows)
        counts = np.bincount(copies[self.labeled], minlength=self.n_rows)
        return counts[copies[self.candidates]]

    @cached_property
    def positions(self) -> Bunch | None:
        """Every position of a pool of sequences or graphs; None for other pools.

        It holds `rows`, the pool's row that each belongs to, `features`, dense or
        sparse, and `probabilities`, the marginals of `classes`.
        """
        return self._get_positions() if self._get_positions else None

    def covariance_dot(self, weights: Any) -> Floats:
        """Return ``Σ_t C_vt w_t`` for each candidate v, at the cost of one solve.

        Parameters
        ----------
        weights : array-like of shape (n_rows,)
            One for each row t of the pool, labelled or not.

        Returns
        -------
        products : ndarray of shape (n_candidates,)
            Infinite where `variances` is, unless the weights sum to 0 over the
            candidate's component.
        """
        weights = np.asarray(weights, dtype=np.float64)
        if weights.shape != (self.n_rows,) or not np.isfinite(weights).all():
            raise ValueError(
                f"weights must hold a finite number for each of the pool's "
                f"{self.n_rows:,} rows (state.n_rows), not only for the candidates. It "
                f"has shape {weights.shape}."
            )
        covariance, nodes = self.covariance, self.nodes
        components = covariance.prior.components
        weights = np.bincount(self._nodes_of_rows, weights, len(components))
        products = covariance.dot(weights)
        if covariance.unanchored.any():
            # The limit as delta → 0, which does not depend on the route.
            totals = np.bincount(components, weights)
            is_level = np.abs(totals) <= 1e-12 * np.bincount(components, abs(weights))
            levels = np.bincount(components, products) / np.bincount(components)
            levels = np.where(is_level, levels, -np.copysign(np.inf, totals))
            products -= np.where(covariance.unanchored, levels[components], 0)
        return products[nodes]

    def assume(self, row: int) -> None:
        """Treat a candidate as labelled for the rest of the batch.

        Parameters
        ----------
        row : int
            One of `candidates`.
        """
        is_other = self.candidates != row
        if is_other.all():
            raise ValueError(f"Row {row} is not one of state.candidates.")
        self.candidates = self.candidates[is_other]
        self.labeled = np.append(self.labeled, row)
        self._assumed.append(int(self._nodes_of_rows[row]))

    def take_label(self, row: int, field: Field) -> None:
        """Make an unread state that of `field`, which has one more label, at `row`.

        :meta private:
        """
        self.candidates = self.candidates[self.candidates != row]
        self.labeled = np.append(self.labeled, row)
        self._first_candidates, self._assumed = self.candidates, []
        self._get_field = lambda: field

    @property
    def nodes(self) -> Ints:
        """The position in the graph of each candidate."""
        return self._nodes_of_rows[self.candidates]

    @property
    def field(self) -> Field:
        """The field with the taught labels alone, which stays as it is in a batch.

        If the estimator has none, reading this builds one from the pool's features.
        Like `probabilities`, it raises a TypeError if the labels are not classes.
        """
        if not isinstance(self._field, Field):
            raise TypeError(
                "This strategy needs one class for each row, and these labels are "
                "measurements or sets of tags. Use the default strategy, "
                "VOptimalQuery, SigmaOptimalQuery or RandomQuery."
            )
        return self._field

    @property
    def features(self) -> Any:
        """The nodes' features, dense or sparse, with the columns' medians near 0.

        It is None if the estimator reads the graph alone, as `GRFClassifier` does.
        """
        return self._get_features() if self._get_features else self.field.features

    @property
    def target_field(self) -> TargetField | None:
        """What replaces `field` if the labels are measurements or sets of tags."""
        return self._field if isinstance(self._field, TargetField) else None

    @cached_property
    def _field(self) -> BaseField:
        return self._get_field()

    @property
    def covariance(self) -> Covariance:
        """The field's covariance, conditioned on the picks of the batch so far."""
        if not self._assumed:
            return self._field.covariance
        if self._covariance_copy is None:
            self._covariance_copy = self._field.covariance.copy()
        for node in self._unconditioned(self._covariance_copy.observed):
            self._covariance_copy.observe(node)
        return self._covariance_copy

    @property
    def conditioned_field(self) -> Field:
        """The field in which the picks of the batch have their predicted classes."""
        if not self._assumed or not len(self.classes):
            return self.field
        if self._field_copy is None:
            self._field_copy = self.field.copy()
        for node in self._unconditioned(self._field_copy.codes >= 0):
            self._field_copy.assume(node)
        return self._field_copy

    @cached_property
    def _first_probabilities(self) -> Floats:
        assert self._own_probabilities is not None
        return self._own_probabilities(self._first_candidates)

    def _unconditioned(self, observed: np.ndarray) -> list[int]:
        assumed = np.array(self._assumed)
        return assumed[~observed[assumed]].tolist()
