"""Training with a weight for each sparse feature, in place of selected cliques."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from skgrf._runtime import require_memory
from skgrf._typing import Floats, Ints
from skgrf.crf._model import Model, Term, relabel
from skgrf.crf._settings import DEFAULT_ALPHA, Settings
from skgrf.crf.inputs._batch import UNDIRECTED, Batch
from skgrf.crf.inputs._targets import Targets
from skgrf.crf.kernels._spec import KernelSpec
from skgrf.crf.objective._lbfgs import Step, descend
from skgrf.crf.objective._likelihood import Likelihood
from skgrf.crf.primal._monomials import LinearScores, Quadratic, QuadraticScores, design
from skgrf.crf.primal._risk import PrimalRisk
from skgrf.graph import centred

# The default number of cliques spans fewer columns than this.
_WIDE = 1000
# With more entries than this in a typical row, its products cost more than cliques do.
_MAX_ENTRIES = 50
_BYTES_PER_WEIGHT, _BYTES_PER_ENTRY = 200.0, 100.0


def choose_kernel(batch: Batch, settings: Settings) -> tuple[KernelSpec, bool]:
    """Settle kernel="auto", and tell whether to train primal weights."""
    spec, plan, features = settings.kernel, settings.plan, batch.features
    is_text = batch.vocabulary is not None or (
        sparse.issparse(features) and len(np.unique(features.nonzero()[1])) > _WIDE
    )
    is_possible = (
        settings.edge_kernel is None
        and (plan.selection, plan.budget) == ("greedy", 0)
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


class Solution(NamedTuple):
    """The outcome of training."""

    model: Model
    risk: float
    n_iter: int
    converged: bool


class PrimalProblem:
    """The risk of the examples that have a label, in a kernel's explicit features."""

    def __init__(self, batch: Batch, targets: Targets, settings: Settings) -> None:
        classes, labels, constraints, weights, shares = targets
        n_labels = len(classes)
        self.batch, self.settings = batch, settings
        self.n_labelled = int(np.sum(labels >= 0))
        has_label = np.logical_or.reduceat(labels >= 0, batch.structure.offsets[:-1])
        structure, vertices, _ = batch.structure.select(has_label)
        spec, rows = settings.kernel, sparse.csr_array(batch.features[vertices])
        self._origin = spec.origin(batch.features, settings.fit_intercept)
        self._quadratic, n_entries = None, rows.nnz
        if spec.kernel != "linear":
            gamma = spec.resolved_gamma(batch.features, shares)
            self._quadratic = Quadratic(gamma, spec.coef0)
            n_entries = ((np.diff(rows.indptr) + 2.0) ** 2).sum() / 2
        what, remedy = f"Fitting {len(vertices):,} positions", "Use fewer features."
        require_memory(_BYTES_PER_ENTRY * n_entries, what, remedy)
        self.design = design(centred(rows, self._origin), self._quadratic)
        n_columns = sum(self.design.matrix.shape) + rows.shape[1] / 20
        require_memory(_BYTES_PER_WEIGHT * n_columns * n_labels, what, remedy)
        likelihood = Likelihood(
            structure,
            labels[vertices],
            settings.propagation,
            constraints,
            None if weights is None else weights[has_label],
        )
        self.risk = PrimalRisk(
            self.design,
            likelihood,
            n_labels,
            settings.alpha or DEFAULT_ALPHA,
            settings.fit_intercept,
            batch.kind == UNDIRECTED,
        )

    def resume(self, old: Model, old_class: Ints, old_column: Ints) -> Floats:
        """Return weights that give an earlier model's function, or else a new start.

        The last two hold each class's and feature's number in that model, or -1.
        """
        start, scores = self.risk.start(), old.vertex.expansion
        kind = LinearScores if self._quadratic is None else QuadraticScores
        if not isinstance(scores, kind):
            return start
        assert isinstance(scores, LinearScores | QuadraticScores)
        _, keys, columns, sizes = self.design
        merging = sparse.csr_array(
            (1 / sizes[columns], (columns, np.arange(len(columns))))
        )
        n_old = len(old.vertex.constant)
        coef = relabel(merging @ scores.at(keys, old_column), n_old, old_class, 1)
        transitions = relabel(old.edge.constant[None], n_old, old_class, 2)
        intercept = relabel(old.vertex.constant[None], n_old, old_class, 1)
        parts = coef, transitions, intercept * self.settings.fit_intercept
        weights = np.concatenate([part.ravel() for part in parts])
        return min(weights, start, key=lambda each: self.risk(each).value)

    def solve(self, start: Floats, advance: Callable[[int], None]) -> Solution:
        """Lower the risk until the next step promises less than `tol` of it."""
        plan, k, l1 = self.settings.plan, self.risk.n_labels, None
        if self.settings.l1:
            l1 = self.settings.l1 * np.r_[self.design.sizes, np.ones(k), 0].repeat(k)
        for n_iter, step in enumerate(descend(self.risk, start, l1)):
            share = step.predicted_fall / max(step.risk, 1.0)
            if share <= plan.tol or n_iter >= plan.max_iter:
                break
            advance(1)
        # Close to the minimum, rounding hides any further fall.
        converged = share <= max(plan.tol, 1e-12)
        return Solution(self._model(step), step.risk, n_iter, converged)

    def _model(self, step: Step) -> Model:
        coef, transitions, intercept = self.risk.split(step.weights)
        _, keys, columns, sizes = self.design
        coef, k = coef / sizes[:, None], self.risk.n_labels
        scores: LinearScores | QuadraticScores
        if self._quadratic is None:
            scores = LinearScores(coef[columns])
            intercept = intercept - self._origin @ scores.weights
        else:
            padded = np.vstack([coef, np.zeros(k)])
            scores = QuadraticScores(self._quadratic, keys, columns, padded)
        vertex = Term(intercept.copy(), np.zeros((0, k)), scores)
        edge = Term(transitions.flatten(), np.zeros((0, k * k)))
        return Model(vertex, edge, self.batch.kind, 0, 1.0, self.n_labelled)
