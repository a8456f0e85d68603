"""Each node's chance of being a target, from the graph, the features and any hints.

The constants are one setting for all data: benchmarks/search/tuning.py chooses them,
and benchmarks/hints/tuning.py those of hints.
"""

import numpy as np
from scipy import sparse
from scipy.linalg import inv
from scipy.optimize import nnls
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from skgrf._runtime import in_blocks, one_blas_thread
from skgrf._typing import Floats, Ints, Mask, Matrix
from skgrf.grf import Field
from skgrf.posterior import removals

# No model is trusted to be surer than this, so that the others can break its ties.
FLOOR = 1e-6
# The field's mean where no label reaches.
_PRIOR_MEAN = 0.05
# How many labelled neighbours weigh as much as the field's mean.
_VOTES = 15.0
# The variances of a label and of the kernel's linear term, where exp(-distance) has 1.
_NOISE, _LINEAR = 0.3, 0.3
# The prior mean and variance of the slope on a row's standardised typicality.
_SLOPE, _SLOPE_VARIANCE = 0.01, 0.001
# The same for the slopes on a row's own hints, and on those nearby.
_HINT_SLOPE, _HINT_VARIANCE = 0.8, 0.3
# Means within about this of 0 are bent, to make them positive and keep their order.
_BEND = 0.02
# The weight of a graph that was built from the features, and so adds little to them.
_GRAPH_SHARE = 0.1
# How hard the weights of a network and its features are pulled towards a half each.
_PULL = 1.0
# Rows with a smaller share of non-zero entries count as bags of words.
_MAX_DENSITY = 0.1
# The most labels that the process is fitted to, and that decide the weights.
_MAX_FITTED, _MAX_VALIDATED = 2000, 100


def graph_chances(field: Field, code: int | None) -> Floats:
    """Return the field's means for the class `code`, smoothed by the neighbours."""
    if not field.is_labeled.any():
        return np.full(len(field.codes), _PRIOR_MEAN)
    of_labels = field.posterior.mean_of_labels
    means = _PRIOR_MEAN * (1 - of_labels.sum(axis=1))
    if code is not None:
        means += of_labels[:, code]
    return _with_votes(field, code, means, slice(None))


def hinted_chances(field: Field, code: int) -> Floats:
    """Return `graph_chances`, with a regression of their errors on the hints."""
    is_target, hints = field.codes == code, _hint_columns(field, code)
    nodes = _alternate(np.flatnonzero(field.is_labeled), is_target)[:_MAX_VALIDATED]
    slopes = np.full(hints.shape[1], _HINT_SLOPE)
    if len(nodes):
        given = hints[nodes]
        errors = is_target[nodes] - _graph_left_out(field, code, nodes) - given @ slopes
        gram = given.T @ given + _NOISE / _HINT_VARIANCE * np.eye(len(slopes))
        slopes += np.linalg.solve(gram, given.T @ errors)
    return _bent(graph_chances(field, code) + hints @ slopes)


def combined_chances(field: Field, code: int, features: Matrix) -> Floats:
    """Return a weighted mean of the graph's chances and the features'."""
    is_target = field.codes == code
    nodes = _alternate(np.flatnonzero(field.is_labeled), is_target)[:_MAX_FITTED]
    hints, share = _hint_columns(field, code), _GRAPH_SHARE
    means = feature_means(features, nodes, is_target[nodes], hints)
    if field.network is not None and len(nodes):
        nodes = nodes[:_MAX_VALIDATED]
        left_out = np.c_[_graph_left_out(field, code, nodes), means[nodes]]
        share = _first_weight(left_out, is_target[nodes])
    return _bent(share * graph_chances(field, code) + (1 - share) * means)


@one_blas_thread
def feature_means(
    features: Matrix, nodes: Ints, is_target: Mask, hints: Floats | None = None
) -> Floats:
    """Return a Gaussian process's means; at `nodes`, each without its own label.

    Its kernel has three terms. exp(-distance) is steep beside a label, so it follows a
    small cluster of targets. A linear term carries what they share further out. A trend
    in the rows' typicality, and in any columns of `hints`, leads the search while the
    targets found say little.
    """
    points, squares, typicality = _geometry(features)
    # Each column of the trend has a prior mean and variance for its slope.
    hints = np.empty((len(squares), 0)) if hints is None else hints
    trend = np.c_[np.ones(len(squares)), typicality, hints]
    means = trend @ [0, _SLOPE, *[_HINT_SLOPE] * hints.shape[1]]
    spread = trend[nodes] * [1, _SLOPE_VARIANCE, *[_HINT_VARIANCE] * hints.shape[1]]
    if not len(nodes):
        return means
    # The linear term is bounded, so that no wild cell can rule it.
    labeled, shrink = points[nodes].T, np.sqrt(_LINEAR / (1 + squares))

    def kernel(rows: Ints | slice) -> Floats:
        products = safe_sparse_dot(points[rows], labeled, dense_output=True)
        apart = np.maximum(squares[rows, None] + squares[nodes] - 2 * products, 0)
        linear = shrink[rows, None] * products * shrink[nodes]
        return np.exp(-np.sqrt(apart)) + linear + trend[rows] @ spread.T

    def predict(block: slice) -> None:
        means[block] += kernel(block) @ dual

    gram = kernel(nodes)
    own = shrink[nodes] ** 2 * squares[nodes] + (trend[nodes] * spread).sum(axis=1)
    np.fill_diagonal(gram, 1 + own + _NOISE)
    precision = inv(gram)
    dual = precision @ (is_target - means[nodes])
    in_blocks(predict, len(means), len(nodes), least=256)
    means[nodes] = is_target - dual / precision.diagonal()
    return means


def _hint_columns(field: Field, code: int) -> Floats:
    """Return how far each node's hints, and those nearby, lean to the target.

    The field's trust is of no use here: it is fitted as if the labels were typical.
    """
    if field.trust is None:
        return np.empty((len(field.codes), 0))
    opinions = field.trust.opinions
    columns = np.c_[opinions.own[:, code], opinions.nearby[:, code]]
    return columns - columns.mean(axis=0)


def _bent(means: Floats) -> Floats:
    return _BEND * np.logaddexp(0, means / _BEND)


def _geometry(X: Matrix) -> tuple[Matrix, Floats, Floats]:
    """Return rows of about length 1, their squared lengths, and how central each is."""
    n_filled = X.count_nonzero() if sparse.issparse(X) else np.count_nonzero(X)
    if n_filled < _MAX_DENSITY * X.shape[0] * X.shape[1]:
        # Roots keep a repeated word from standing for its whole text.
        X = sparse.csr_array(X, copy=True)
        X.data = np.sign(X.data) * np.sqrt(np.abs(X.data))
        X = normalize(X)
        # A blank row counts as of length 1 too, or it would be near every other.
        squares, centre = np.ones(X.shape[0]), X.mean(axis=0)
        from_centre = np.maximum(1 - 2 * (X @ centre) + centre @ centre, 0)
    else:
        squares = row_norms(X, squared=True)
        unit = np.median(squares[squares > 0])
        X, from_centre = X / np.sqrt(unit), squares / unit
        squares = from_centre
    # Rows that are equally far out, as one-hot ones can be, differ only by rounding.
    closeness = np.exp(-np.sqrt(from_centre))
    return X, squares, (closeness - closeness.mean()) / max(closeness.std(), FLOOR)


def _with_votes(
    field: Field, code: int | None, means: Floats, nodes: Ints | slice
) -> Floats:
    """Move the `means` at `nodes` towards the labels of their neighbours."""
    # The field reacts too little to a label at a hub, and too much beside a leaf.
    labeled, weights = np.flatnonzero(field.is_labeled), field.prior.weights
    links = weights[labeled].T / (weights.data.mean() if weights.nnz else 1.0)
    votes, voters = links @ (field.codes[labeled] == code), links.sum(axis=1)
    return np.maximum((_VOTES * means + votes[nodes]) / (_VOTES + voters[nodes]), FLOOR)


def _graph_left_out(field: Field, code: int, nodes: Ints) -> Floats:
    """Return `graph_chances` at labelled `nodes`, each without its own label."""
    residuals = (field.codes[field.is_labeled] == code) - _PRIOR_MEAN
    without = removals(field.posterior, nodes, keep=True)
    means = _PRIOR_MEAN + np.array([each.weights @ residuals for each in without])
    return _with_votes(field, code, means, nodes)


def _first_weight(left_out: Floats, is_target: Mask) -> float:
    """Return the share of the first of two columns in a regression of the labels."""
    design = np.r_[left_out - left_out.mean(axis=0), np.sqrt(_PULL) * np.eye(2)]
    wanted = np.r_[is_target - is_target.mean(), np.sqrt(_PULL) * np.full(2, 0.5)]
    weights = nnls(design, wanted)[0] + FLOOR
    return weights[0] / weights.sum()


def _alternate(nodes: Ints, is_target: Mask) -> Ints:
    """Shuffle `nodes`, with targets and others in turn for as long as both last."""
    # Drawn by node, so that a new label changes the first few by one at most.
    nodes = nodes[np.random.default_rng(0).random(len(is_target))[nodes].argsort()]
    hits = is_target[nodes]
    return nodes[np.where(hits, hits.cumsum(), (~hits).cumsum()).argsort(kind="stable")]
