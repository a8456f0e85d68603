"""Training with a weight for each sparse feature, in place of selected cliques."""

from functools import partial

import numpy as np
from scipy import sparse
from tqdm import tqdm

from skgrf._runtime import one_blas_thread, progress, require_memory
from skgrf._typing import Floats
from skgrf.crf._model import Fit, Model, Term
from skgrf.crf._settings import DEFAULT_ALPHA, Settings
from skgrf.crf.inputs._batch import Batch
from skgrf.crf.inputs._targets import Targets
from skgrf.crf.kernels._gram import LinearScores
from skgrf.crf.kernels._spec import KernelSpec
from skgrf.crf.objective._lbfgs import Preconditioner, minimise
from skgrf.crf.objective._risk import EDGE, VERTEX, Risk, State
from skgrf.crf.primal._monomials import Monomials, Quadratic, QuadraticScores
from skgrf.graph import centred

# Sparse features with more columns than the default number of cliques count as text.
_WIDE = 1000
# With more entries than this in a typical row, its products cost more than cliques do.
_MAX_ENTRIES = 50
_BYTES_PER_WEIGHT, _BYTES_PER_ENTRY = 200.0, 100.0


def choose_kernel(batch: Batch, settings: Settings) -> tuple[KernelSpec, bool]:
    """Settle kernel="auto", and tell whether to train primal weights."""
    spec, features = settings.kernel, batch.features
    is_text = batch.vocabulary is not None or (
        sparse.issparse(features) and len(np.unique(features.nonzero()[1])) > _WIDE
    )
    is_possible = (
        settings.edge_kernel is None
        and (settings.selection, settings.budget) == ("greedy", 0)
        and not batch.structure.has_loops
    )
    if spec.kernel == "auto":
        is_linear = settings.l1 or (is_text and is_possible and spec.gamma == "scale")
        spec = spec._replace(kernel="linear" if is_linear else "rbf")
    if settings.l1 and not (is_possible and spec.kernel == "linear"):
        raise ValueError(
            'l1 needs kernel="linear", examples without loops, and the defaults of '
            "edge_kernel, max_cliques and selection. Change those, or set l1=0."
        )
    is_explicit = spec.kernel == "linear" or (
        spec.kernel in ("poly", "polynomial")
        and spec.degree == 2
        and spec.coef0 >= 0
        and features.size <= _MAX_ENTRIES * features.shape[0]
    )
    return spec, bool(settings.l1) or (is_text and is_possible and is_explicit)


def fit_primal(
    batch: Batch, targets: Targets, settings: Settings, old: Model | None
) -> Fit:
    """Estimate the weights, from those of any `old` model."""
    spec, k = settings.kernel, len(targets.classes)
    rows = sparse.csr_array(batch.features[targets.vertices])
    origin = spec.origin(batch.features, settings.fit_intercept)
    quadratic, n_entries = None, rows.nnz
    if spec.kernel != "linear":
        gamma = spec.resolved_gamma(batch.features, targets.kernel_weights)
        quadratic = Quadratic(gamma, spec.coef0)
        n_entries = ((np.diff(rows.indptr) + 2.0) ** 2).sum() / 2
    what, remedy = f"Fitting {rows.shape[0]:,} positions", "Use fewer features."
    require_memory(_BYTES_PER_ENTRY * n_entries, what, remedy)
    design = Monomials(centred(rows, origin), quadratic, settings.fit_intercept)
    n_columns = sum(design.features.shape) + rows.shape[1] / 20
    require_memory(_BYTES_PER_WEIGHT * n_columns * k, what, remedy)

    alpha = settings.alpha or DEFAULT_ALPHA
    risk = Risk(targets, [design], alpha, settings.propagation)
    start, l1 = risk.zeros(), None
    if settings.fit_intercept:  # give each label its share, whatever the features
        weights = targets.weigh_vertices(np.where(targets.labels >= 0, 1.0, 0.0))
        logs = np.log1p(np.bincount(targets.labels.clip(0), weights, k))
        start[:k] = logs - logs.mean()
    if old is not None and (warm := _resume(risk, design, batch, old)) is not None:
        warm[:k] *= settings.fit_intercept
        start = min(warm, start, key=lambda each: risk(each).risk)
    if settings.l1:
        l1 = np.full_like(start, settings.l1)
        risk.split(l1)[VERTEX] *= np.r_[0, design.sizes][:, None]
    precondition = partial(_diagonal_preconditioner, risk, design)
    limits = settings.tol, settings.max_iter
    # Only vectors meet BLAS here, and numpy's and scipy's threads wait for each other.
    with one_blas_thread, progress("Estimating weights", None, ""):
        result = minimise(risk, start, precondition, *limits, l1, is_rough=True)
    state, n_iter, converged = result
    if settings.verbose:
        tqdm.write(f"Round 1: {n_iter} iterations, risk {state.risk:.6g}")

    vertex, *edge = risk.split(state.weights)
    terms = [Term(vertex[0].copy(), design.scores(vertex[1:], origin))]
    terms += [Term(transitions.flatten()) for transitions in edge]
    rounds = [(0, state.risk, n_iter)]
    return Fit(Model.of(batch, targets, terms), alpha, rounds, converged)


def _resume(risk: Risk, design: Monomials, batch: Batch, old: Model) -> Floats | None:
    """Return the weights of an earlier model's function, if its kernel is the same."""
    scores = old.vertex.expansion
    if not isinstance(scores, QuadraticScores if design.quadratic else LinearScores):
        return None
    old_column = np.arange(batch.features.shape[1])
    if old.vocabulary and batch.vocabulary:
        old_column = np.array([old.vocabulary.get(n, -1) for n in batch.vocabulary])
    coef = design.merge(scores.at(design.keys, old_column))
    weights = [np.vstack([old.vertex.constant, coef]), old.edge.constant[None]]
    return old.relabel(weights[: len(risk.designs)], risk.targets.classes)


def _diagonal_preconditioner(
    risk: Risk, design: Monomials, state: State
) -> Preconditioner:
    scales = np.full_like(state.weights, risk.alpha)
    vertex, *edge = risk.split(scales)
    vertex += design.squares @ risk.variances(state, VERTEX)
    if edge:
        edge[0] += risk.variances(state, EDGE)
    # Features overlap, so in most directions only the penalty curves the risk. The
    # geometric mean of the two estimates takes fewer steps than either.
    scales **= -0.5
    vertex /= design.units[:, None]
    return partial(np.multiply, scales.astype(np.float32))
