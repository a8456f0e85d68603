"""What the fields of classes, values and tags share: a pool and its posterior."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable
from threading import RLock
from typing import Any, Self, TypeVar

import numpy as np

from skgrf._parameters import check_number, check_option
from skgrf._runtime import checkpoint
from skgrf._typing import Floats, Mask
from skgrf.graph import Network, as_network, locate
from skgrf.linalg import SOLVERS
from skgrf.posterior import Covariance, Posterior, make_prior

T = TypeVar("T")
# About how many solves a session of labelling takes, for the choice of solver.
N_SOLVES = 1000

_restoring = RLock()


class BaseField(ABC):
    """A posterior that catches up with a subclass's labels when it is read."""

    allows_lookahead = is_graph_only = False
    _is_loaded = False  # from a pickle, and not yet restored
    _unsaved: tuple[str, ...] = ()  # caches beside `_cache`, which are None if unset

    def __init__(
        self,
        graph: Any,
        pool: Any = None,
        *,
        beta: float = 1.0,
        delta: float | str = "auto",
        label_noise: float | str = "auto",
        solver: str = "auto",
        n_solves: int = N_SOLVES,
    ) -> None:
        check_number("beta", beta, positive=True)
        check_number("delta", delta, auto=True)
        check_number("label_noise", label_noise, auto=True)
        check_option("solver", solver, SOLVERS)
        network = as_network(graph)
        self.nodes = np.arange(len(network)) if pool is None else locate(network, pool)
        self.network: Network | None = None if pool is None else network
        self.prior = make_prior(network.adjacency, beta, delta, label_noise)
        self._posterior = Posterior(self.prior, solver, n_solves)
        self._cache: dict[str, Any] = {}  # emptied when the labels change

    @property
    def covariance(self) -> Covariance:
        """The posterior covariance, which all the classes share."""
        return self.posterior.covariance

    @property
    @abstractmethod
    def is_labeled(self) -> Mask:
        """The nodes that have a label."""

    @property
    @abstractmethod
    def label_weights(self) -> Floats:
        """What divides the noise of each node's label, or 0 where there is none."""

    @property
    def posterior(self) -> Posterior:
        """The posterior, with the present labels as its targets.

        :meta private:
        """
        self._cached("targets", self._set_targets)
        return self._posterior

    def copy(self) -> Self:
        """Return a field whose labels can change without changing this one."""
        twin = copy.copy(self)
        twin._posterior, twin._cache = self.posterior.copy(), self._cache.copy()
        return twin

    def adopt(self, twin: Self) -> None:
        """Take over the work of a `copy` that has been given the same labels.

        :meta private:
        """
        self._cache = {}  # so that Ctrl-C between the steps leaves a valid field
        self._posterior, self._cache = twin._posterior, twin._cache

    def restore(self) -> None:
        """Compute what a pickle left out, in one of the threads that want to predict.

        :meta private:
        """
        if self._is_loaded:
            with _restoring:
                self._compute()
                self._is_loaded = False

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __getstate__(self) -> dict[str, Any]:
        # Each array of results is nodes by classes, and trees can take far more.
        unset = dict.fromkeys(self._unsaved)
        return {**vars(self), **unset, "_cache": {}, "_is_loaded": True}

    def _cached(self, name: str, compute: Callable[[], T]) -> T:
        cache = self._cache
        if name not in cache:
            cache[name] = compute()
            checkpoint()
        return cache[name]

    @abstractmethod
    def _compute(self) -> object:
        """Fill the cache with what predictions read."""

    @abstractmethod
    def _set_targets(self) -> None:
        """Give the labels to `_posterior`."""
