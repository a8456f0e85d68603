"""Checking the estimator's parameters."""

from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import kernel_metrics
from sklearn.utils import check_random_state

from skgrf._parameters import check_count, check_number, check_option, is_auto
from skgrf._typing import Mask
from skgrf._warnings import warn
from skgrf.crf.inputs._constraints import check_constraints
from skgrf.crf.kernels._graph_kernel import GraphKernel
from skgrf.crf.kernels._spec import KernelSpec
from skgrf.inference import Propagation

DECODERS = ("auto", "marginal", "viterbi")
DEFAULT_ALPHA = 0.1  # what alpha="auto" starts from


class Settings(NamedTuple):
    """The parameters that training needs. A number that was "auto" is 0."""

    kernel: KernelSpec
    edge_kernel: KernelSpec | None
    alpha: float
    l1: float
    fit_intercept: bool
    selection: str
    budget: int  # max_cliques
    batch_size: int
    n_candidates: int
    tol: float
    max_iter: int
    propagation: Propagation
    verbose: bool
    rng: np.random.RandomState


def read_settings(crf: Any) -> Settings:
    """Check and return the parameters of a `KernelCRF`."""
    check_number("alpha", crf.alpha, positive=True, auto=True)
    check_number("l1", crf.l1)
    check_constraints(crf.constraints)
    check_option("decode", crf.decode, DECODERS)
    check_option("selection", crf.selection, ("greedy", "steepest", "random", "all"))
    check_number("tol", crf.tol)
    check_count("max_iter", crf.max_iter, 1)
    check_number("degree", crf.degree, positive=True)
    if not isinstance(crf.coef0, Real):
        raise ValueError(f"coef0 must be a number, not {crf.coef0!r}.")
    return Settings(
        _read_kernel(crf, ""),
        None if crf.edge_kernel is None else _read_kernel(crf, "edge_"),
        0.0 if is_auto(crf.alpha) else float(crf.alpha),
        float(crf.l1),
        bool(crf.fit_intercept),
        crf.selection,
        _read_size("max_cliques", crf.max_cliques),
        _read_size("batch_size", crf.batch_size),
        _read_size("n_candidates", crf.n_candidates),
        crf.tol,
        crf.max_iter,
        read_propagation(crf),
        crf.verbose,
        check_random_state(crf.random_state),
    )


def read_propagation(crf: Any) -> Propagation:
    """Check and return the parameters of belief propagation."""
    check_count("bp_max_iter", crf.bp_max_iter, 1)
    check_number("bp_damping", crf.bp_damping)
    if crf.bp_damping >= 1:
        raise ValueError(f"bp_damping must be below 1, not {crf.bp_damping!r}.")
    return Propagation(float(crf.bp_damping), int(crf.bp_max_iter))


def check_propagation(converged: Mask) -> None:
    """Warn of the examples for which those parameters did not suffice."""
    if not converged.all():
        warn(
            f"Belief propagation did not converge on {np.sum(~converged)} of "
            f"{len(converged)} examples, so their results are rough. Raise bp_max_iter "
            "or bp_damping, or raise alpha to weaken the edges.",
            ConvergenceWarning,
        )


def _read_kernel(crf: Any, prefix: str) -> KernelSpec:
    kernel, gamma = getattr(crf, f"{prefix}kernel"), getattr(crf, f"{prefix}gamma")
    names = sorted(kernel_metrics()) + ([] if prefix else ["auto"])
    is_name = isinstance(kernel, str) and kernel in names
    is_function = callable(kernel) and not isinstance(kernel, type)
    if not (is_name or is_function or isinstance(kernel, GraphKernel)):
        raise ValueError(
            f"{prefix}kernel must be a function, GraphKernel() or one of {names}, not "
            f"{kernel!r}."
        )
    if isinstance(gamma, str):
        check_option(f"{prefix}gamma", gamma, ("scale", "auto"))
    else:
        check_number(f"{prefix}gamma", gamma, positive=True)
    return KernelSpec(kernel, gamma, crf.degree, float(crf.coef0))


def _read_size(name: str, size: Any) -> int:
    if is_auto(size):
        return 0
    check_count(f'{name}, unless "auto",', size, 1)
    return int(size)
