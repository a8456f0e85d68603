"""Checking the estimator's parameters, and grouping them by who uses them."""

from numbers import Real
from typing import Any, NamedTuple

from sklearn.metrics.pairwise import kernel_metrics

from skgrf._parameters import check_count, check_number, check_option, is_auto
from skgrf.crf.inputs._constraints import check_constraints
from skgrf.crf.kernels._graph_kernel import GraphKernel
from skgrf.crf.kernels._spec import KernelSpec
from skgrf.inference import Propagation

DECODERS = ("auto", "marginal", "viterbi")
DEFAULT_ALPHA = 0.1  # what alpha="auto" starts from


class Plan(NamedTuple):
    """How cliques are selected, and when training stops."""

    selection: str
    budget: int
    batch_size: int  # 0 for automatic, which grows with the model
    n_candidates: int  # 0 for automatic, which grows with the batch
    tol: float
    max_iter: int


class Settings(NamedTuple):
    """The parameters that training needs."""

    kernel: KernelSpec
    edge_kernel: KernelSpec | None
    alpha: float  # 0 for automatic
    l1: float
    fit_intercept: bool
    plan: Plan  # a budget of 0 is automatic
    propagation: Propagation


def read_settings(crf: Any) -> Settings:
    """Check and return the parameters of a `KernelCRF`."""
    check_number("alpha", crf.alpha, positive=True, auto=True)
    check_number("l1", crf.l1)
    check_constraints(crf.constraints)
    check_option("decode", crf.decode, DECODERS)
    return Settings(
        _read_kernel(crf, ""),
        None if crf.edge_kernel is None else _read_kernel(crf, "edge_"),
        0.0 if is_auto(crf.alpha) else float(crf.alpha),
        float(crf.l1),
        bool(crf.fit_intercept),
        _read_plan(crf),
        read_propagation(crf),
    )


def read_propagation(crf: Any) -> Propagation:
    """Check and return the parameters of belief propagation."""
    check_count("bp_max_iter", crf.bp_max_iter, 1)
    check_number("bp_damping", crf.bp_damping)
    if crf.bp_damping >= 1:
        raise ValueError(f"bp_damping must be below 1, not {crf.bp_damping!r}.")
    return Propagation(float(crf.bp_damping), int(crf.bp_max_iter))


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
    check_number("degree", crf.degree, positive=True)
    if not isinstance(crf.coef0, Real):
        raise ValueError(f"coef0 must be a number, not {crf.coef0!r}.")
    return KernelSpec(kernel, gamma, crf.degree, float(crf.coef0))


def _read_plan(crf: Any) -> Plan:
    check_option("selection", crf.selection, ("greedy", "steepest", "random", "all"))
    check_number("tol", crf.tol)
    check_count("max_iter", crf.max_iter, 1)
    return Plan(
        crf.selection,
        _read_size("max_cliques", crf.max_cliques),
        _read_size("batch_size", crf.batch_size),
        _read_size("n_candidates", crf.n_candidates),
        crf.tol,
        crf.max_iter,
    )


def _read_size(name: str, size: Any) -> int:
    if is_auto(size):
        return 0
    check_count(f'{name}, unless "auto",', size, 1)
    return int(size)
