"""Setting up the bases, the risk and the start, and reading off the model."""

import warnings

import numpy as np
from scipy import sparse
from sklearn.metrics import pairwise_distances_argmin
from tqdm import tqdm

from skgrf._runtime import progress, require_memory
from skgrf._typing import Floats, Ints, Matrix
from skgrf._warnings import warn
from skgrf.crf._model import Fit, Model, Term
from skgrf.crf._settings import DEFAULT_ALPHA, Settings, check_propagation
from skgrf.crf.cliques._basis import Basis
from skgrf.crf.cliques._penalty import choose_alpha
from skgrf.crf.cliques._rounds import Trainer, largest_pool, unique_in_order
from skgrf.crf.inputs._batch import Batch
from skgrf.crf.inputs._targets import Targets
from skgrf.crf.kernels._gram import Gram
from skgrf.crf.kernels._spec import edge_feature_scale
from skgrf.crf.objective._risk import EDGE, Risk
from skgrf.exceptions import UnreachedWarning
from skgrf.graph import centred, find_origin

# The automatic budget: 1,000 cliques, or as many as 2 GB hold, but at least 100.
_AUTO_CLIQUES, _AUTO_BYTES, _AUTO_FEWEST = 1000, 2e9, 100
# Single precision is used for more kernel values than this, unless `tol` is below that.
_SINGLE_ENTRIES, _SINGLE_TOL = 2**21, 1e-6


def fit_cliques(
    batch: Batch, targets: Targets, settings: Settings, old: Model | None
) -> Fit:
    """Select cliques and estimate their weights, from those of any `old` model."""
    edge_scale, spec = 1.0, settings.edge_kernel
    if spec is not None and spec.gamma == "scale" and batch.edge_features is not None:
        edge_scale = edge_feature_scale(batch.features, batch.edge_features)
    trainer = make_trainer(batch, targets, settings, edge_scale)
    is_warm = old is not None and old.vocabulary == batch.vocabulary
    start = _resume(trainer, old) if old and is_warm else trainer.risk.zeros()
    rounds: list[tuple[int, float, int]] = []
    with progress("Selecting cliques", trainer.settings.budget, "clique") as advance:
        for result in trainer.rounds(start):
            n, state = trainer.n_selected, result.state
            advance(n - rounds[-1][0] if rounds else n)
            rounds.append((n, state.risk, result.n_iter))
            if settings.verbose:
                tqdm.write(f"Round {len(rounds)}: {n} cliques, risk {state.risk:.6g}")
    check_propagation(state.expected.converged & state.observed.converged)
    if any(basis.is_indefinite for basis in trainer.bases):
        warn(
            "The kernel is not positive definite on these inputs, so some cliques "
            'could not be used. Prefer a kernel that is, such as "rbf".'
        )
    weights = enumerate(trainer.risk.split(state.weights))
    terms = [_dual_term(batch, trainer, term, each) for term, each in weights]
    model = Model.of(batch, targets, terms, edge_scale)
    return Fit(model, trainer.risk.alpha, rounds, result.converged)


def make_trainer(
    batch: Batch, targets: Targets, settings: Settings, edge_scale: float
) -> Trainer:
    """Fit the kernels to all examples, and set up the risk of those with a label."""
    kernel, intercept = settings.kernel, settings.fit_intercept
    weights = targets.kernel_weights
    grams = [kernel.bind(batch.features, targets.vertices, intercept, weights)]
    if settings.edge_kernel is not None and len(edges := targets.edges):
        if targets.symmetric:
            edges = np.concatenate([edges, edges + len(batch.structure.edges)])
        grams.append(settings.edge_kernel.bind(batch.edge_inputs(edge_scale), edges))
    settings, dtype = _budget_and_precision(grams, targets, settings)
    budget = settings.budget
    bases = [Basis(grams[0], budget, dtype, float(intercept))]
    bases += [Basis(g, budget * (1 + targets.symmetric), dtype) for g in grams[EDGE:]]
    alpha = settings.alpha
    if not alpha:
        alpha = DEFAULT_ALPHA if grams[EDGE:] else choose_alpha(targets, bases[0])
    return Trainer(Risk(targets, bases, alpha, settings.propagation), bases, settings)


def _budget_and_precision(
    grams: list[Gram], targets: Targets, settings: Settings
) -> tuple[Settings, type]:
    """Settle the automatic budget, and refuse what would not fit in memory."""
    counts = [len(targets.vertices), len(targets.edges)][: len(grams)]
    rows = [gram.inputs.shape[0] for gram in grams]
    # An undirected edge has two rows and gives two centres.
    entries = max(n * n // count for n, count in zip(rows, counts, strict=True))
    given = sum(counts) if settings.selection == "all" else settings.budget
    budget = min(given or _AUTO_CLIQUES, sum(counts))
    is_single = (
        all(gram.allows_single for gram in grams)
        and entries * budget > _SINGLE_ENTRIES
        and settings.tol >= _SINGLE_TOL
    )
    per_clique = entries * (4 if is_single else 8)
    if not given:
        budget = min(budget, max(int(_AUTO_BYTES / per_clique), _AUTO_FEWEST))
    settings = settings._replace(budget=budget)

    labellings = float(len(targets.classes)) ** np.arange(1, len(grams) + 1)
    require_memory(
        float(per_clique) * budget  # the basis
        + 24.0 * (budget + largest_pool(settings, max(counts))) ** 2  # kernel matrices
        + 80.0 * (labellings @ rows)  # marginals and residuals
        + 300.0 * labellings[-1] * budget,  # the history of L-BFGS
        f"Fitting {budget:,} cliques to {counts[0]:,} positions",
        'Lower max_cliques or n_candidates, and avoid selection="all"; with many '
        "classes, use edge_kernel=None.",
    )
    return settings, np.float32 if is_single else np.float64


def _dual_term(batch: Batch, trainer: Trainer, term: int, weights: Floats) -> Term:
    """Rewrite weights of the orthonormal basis as weights of the kernels."""
    if term == len(trainer.bases) or len(weights) == 1:
        return Term(weights[0])
    basis, targets = trainer.bases[term], trainer.risk.targets
    cliques: Ints = targets.vertices[:, None]
    if term == EDGE:
        edges = batch.structure.edges[targets.edges]
        cliques = np.vstack([edges, edges[:, ::-1]])
    coef = basis.dual_coef(weights[1:])
    expansion = basis.gram.expansion(basis.centres, coef)
    inputs = basis.gram.inputs[trainer.selected(term)]
    places = batch.locate(cliques[basis.centres])
    return Term(weights[0], expansion, coef, places, inputs)


def _resume(trainer: Trainer, old: Model) -> Floats:
    """Select the old cliques again, and return weights that give the old function.

    The old model's data and classes may have differed.
    """
    risk, terms = trainer.risk, [old.vertex, old.edge]
    n_old = sum(term.inputs.shape[0] for term in terms if term.inputs is not None)
    # New labels get their share of a full budget: the last cliques are dropped.
    room = trainer.settings.budget * min(old.n_labelled / risk.targets.n_labelled, 1.0)
    share = min(room / max(n_old, 1), 1.0)

    weights = [term.constant[None] for term in terms[: len(risk.designs)]]
    for index, (basis, term) in enumerate(zip(trainer.bases, terms, strict=False)):
        if term.inputs is not None:
            kept = term.inputs[: int(term.inputs.shape[0] * share)]
            trainer.add(index, _nearest(kept, basis.gram.inputs))
        if len(basis.centres):
            with warnings.catch_warnings(action="ignore", category=UnreachedWarning):
                values = term(basis.gram.inputs[basis.centres]) - term.constant
            weights[index] = np.vstack([term.constant, basis.coordinates(values)])
    start = old.relabel(weights, risk.targets.classes)
    start[: risk.n_labels] *= trainer.settings.fit_intercept
    # After a change of kernel or of data, the old function may be worse than none.
    return min(start, risk.zeros(), key=lambda each: risk(each).risk)


def _nearest(old: Matrix, inputs: Matrix) -> Ints:
    """Find the training cliques that are, or are most like, the old centres."""
    if not old.shape[0] or old.shape[1] != inputs.shape[1]:
        return np.empty(0, dtype=np.int64)
    if sparse.issparse(old) or sparse.issparse(inputs):
        old, inputs = sparse.csr_array(old), sparse.csr_array(inputs)
    origin = find_origin(inputs)
    old, inputs = (centred(each, origin, inputs.dtype) for each in (old, inputs))
    return unique_in_order(pairwise_distances_argmin(old, inputs))
