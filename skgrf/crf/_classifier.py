"""The kernel CRF estimator: its parameters and `fit`."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_random_state
from tqdm import tqdm

from skgrf._labels import encode_labels, resolve_missing_label
from skgrf._parameters import restored_on_error
from skgrf._progress import progress
from skgrf._sequences import warn_of_doubtful_ids
from skgrf._typing import Floats
from skgrf.crf._estimation import Estimate
from skgrf.crf._inputs import UNDIRECTED, warn_of_other_orders
from skgrf.crf._prediction import PredictionMixin, check_propagation, class_numbers
from skgrf.crf._problem import Problem
from skgrf.crf._settings import read_settings
from skgrf.crf._symmetry import to_tables
from skgrf.crf._warm_start import resume


class KernelCRF(PredictionMixin, ClassifierMixin, BaseEstimator):
    """A conditional random field on chains or graphs, with kernels as its potentials.

    Training minimises the negative log-likelihood plus ``alpha / 2`` times the
    squared norm of the potentials in the kernel's Hilbert space. The potentials are
    sums of kernels centred on a few training cliques, which are selected greedily
    (Lafferty, Zhu and Liu, 2004).

    X, dense or sparse, carries the structure:

    - a list of 2-D arrays holds one chain each, and y is a list of 1-D arrays;
    - a list of `GraphExample` holds one graph each, and y is such a list;
    - a table with a `sequence_column` holds chains in row order, and y is flat;
    - a table alone holds independent rows: kernel logistic regression.

    Predictions take the form of y. To cross-validate with y a list of lists, pass a
    splitter such as ``cv=KFold(5)``: scikit-learn refuses to stratify those.

    Parameters
    ----------
    kernel : str, callable or GraphKernel, default="rbf"
        The kernel on a vertex's features: a name from
        `sklearn.metrics.pairwise.kernel_metrics`, or a function of two matrices that
        returns their kernel matrix, or a `GraphKernel` to learn from unlabelled data.
    gamma : float, "scale" or "auto", default="scale"
        The coefficient of a named kernel. As in `SVC`, "scale" is
        ``1 / (n_features * X.var())`` and "auto" is ``1 / n_features``. But "scale"
        centres the columns first for "rbf" and "laplacian", and takes the standard
        deviation for "laplacian" and "chi2".
    alpha : float, default=0.1
        The strength of the penalty, ``1 / C`` in `LogisticRegression`'s terms.
    edge_kernel : str, callable, GraphKernel or None, default=None
        A kernel on an edge's input: the features of both ends, then any
        `edge_features`. With None, all edges share one table of transitions.
    edge_gamma : float, "scale" or "auto", default="scale"
        `gamma` for the edge kernel. "scale" also rescales `edge_features` to vary
        as much in all as a vertex's features.
    degree : float, default=3
        The degree of a polynomial kernel.
    coef0 : float, default=1.0
        The constant of a polynomial or sigmoid kernel.
    fit_intercept : bool, default=True
        Whether each class has a constant score, which is not penalised.
    max_cliques : int or "auto", default="auto"
        The most cliques to select, vertices and edges together. "auto" is 1,000,
        or fewer, down to 100, where those would take more than 2 GB.
    selection : {"greedy", "steepest", "random", "all"}, default="greedy"
        "greedy" adds diverse batches of the cliques that promise the largest fall
        in risk. "steepest" is the paper's rule: one clique a round, that with the
        largest functional derivative. "all" ignores `max_cliques`.
    batch_size : int or "auto", default="auto"
        The cliques that a round of "greedy" or "random" adds. "auto" grows the
        model by half, and by at least 10.
    n_candidates : int or "auto", default="auto"
        The most cliques of each kind that a round scores. They are drawn where the
        model errs. "auto" is three times the batch, and at least 1,000.
    tol : float, default=1e-5
        Selection, and the last estimation of the weights, stop when their next
        step promises to lower the risk by less than this share of it. "steepest"
        stops when the largest derivative is below that share.
    max_iter : int, default=500
        The most L-BFGS iterations in one round.
    decode : {"marginal", "viterbi"}, default="marginal"
        What `predict` returns: each position's most probable label, which makes the
        fewest errors, or each example's most probable labelling as a whole.
    bp_damping : float, default=0.5
        On graphs with loops, the share of a message that belief propagation keeps
        in each sweep, from 0 up to but not including 1.
    bp_max_iter : int, default=500
        The most sweeps of belief propagation.
    sequence_column : int, str or None, default=None
        The column of a table that says which sequence each row belongs to. It is
        not a feature.
    missing_label : object, default="auto"
        The value that marks an unknown label; None, NaN and pd.NA always do. "auto"
        means -1, unless y holds exactly -1 and 1. Unknown labels are summed out.
        In a list, None also stands for an example with no label at all.
    warm_start : bool, default=False
        Whether `fit` starts from the previous fit's cliques and weights. The
        examples, labels, classes and parameters may have changed, but not the columns.
    verbose : bool, default=False
        Whether to print the number of cliques and the risk after each round. A long
        fit shows a progress bar in any case; ``TQDM_DISABLE=1`` hides it.
    random_state : int, RandomState or None, default=None
        Seeds the sampling of candidates.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    cliques_ : ndarray of shape (n_cliques, 2)
        The example and position of each selected vertex, in the order selected.
        A table's sequences are numbered in order of first appearance.
    dual_coef_ : ndarray of shape (n_cliques, n_classes)
        The weight of each selected vertex's kernel, for each label.
    edge_cliques_ : ndarray of shape (n_edge_cliques, 3)
        The example and the two positions of each selected edge. An undirected edge
        is listed both ways round.
    edge_dual_coef_ : ndarray of shape (n_edge_cliques, n_classes, n_classes)
        The weight of each selected edge's kernel, for each pair of labels.
    intercept_ : ndarray of shape (n_classes,)
        The constant part of the vertex potentials.
    transitions_ : ndarray of shape (n_classes, n_classes)
        The constant part of the edge potentials, from a row's label to a column's.
    history_ : dict of ndarray
        "n_cliques", "risk" and "n_iter" after each round of the last fit.
    n_iter_ : int
        The number of rounds.
    n_features_in_ : int
        The number of columns of X, or of each example.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if they have any.

    Examples
    --------
    >>> from skgrf import KernelCRF
    >>> from skgrf.datasets import make_mixture_hmm
    >>> X, y = make_mixture_hmm(random_state=0)
    >>> crf = KernelCRF(max_cliques=30, random_state=0).fit(X[:50], y[:50])
    >>> crf.predict_proba(X[50:])[0].shape
    (20, 3)
    >>> crf.score(X[50:], y[50:]) > 0.9
    True
    """

    def __init__(
        self,
        kernel: Any = "rbf",
        *,
        gamma: float | str = "scale",
        alpha: float = 0.1,
        edge_kernel: Any = None,
        edge_gamma: float | str = "scale",
        degree: float = 3,
        coef0: float = 1.0,
        fit_intercept: bool = True,
        max_cliques: int | str = "auto",
        selection: str = "greedy",
        batch_size: int | str = "auto",
        n_candidates: int | str = "auto",
        tol: float = 1e-5,
        max_iter: int = 500,
        decode: str = "marginal",
        bp_damping: float = 0.5,
        bp_max_iter: int = 500,
        sequence_column: Any = None,
        missing_label: Any = "auto",
        warm_start: bool = False,
        verbose: bool = False,
        random_state: Any = None,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.alpha = alpha
        self.edge_kernel = edge_kernel
        self.edge_gamma = edge_gamma
        self.degree = degree
        self.coef0 = coef0
        self.fit_intercept = fit_intercept
        self.max_cliques = max_cliques
        self.selection = selection
        self.batch_size = batch_size
        self.n_candidates = n_candidates
        self.tol = tol
        self.max_iter = max_iter
        self.decode = decode
        self.bp_damping = bp_damping
        self.bp_max_iter = bp_max_iter
        self.sequence_column = sequence_column
        self.missing_label = missing_label
        self.warm_start = warm_start
        self.verbose = verbose
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Select cliques and estimate their weights.

        Parameters
        ----------
        X : list of examples, or table of shape (n_rows, n_columns)
            In one of the four forms above.
        y : list of array-like of shape (n_positions,), or array-like of shape (n_rows,)
            The labels, of which any may be unknown.

        Returns
        -------
        self : KernelCRF
        """
        with restored_on_error(self):
            self._fit(X, y)
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _fit(self, X: Any, y: Any) -> None:
        settings = read_settings(self)
        is_warm = self.warm_start and hasattr(self, "classes_")
        batch = self._read(X, reset=not is_warm)
        if self.sequence_column is not None:
            warn_of_doubtful_ids(X, self.sequence_column)
        values = batch.flatten(y)
        warn_of_other_orders("y", y, X)
        self._missing_label = resolve_missing_label(values, self.missing_label)
        classes, labels = encode_labels(values, self._missing_label)
        if not len(classes):
            raise ValueError("y has no label at all. Label at least one position.")

        rng = check_random_state(self.random_state)
        problem = Problem(batch, labels, len(classes), settings, rng)
        weights = problem.risk.zeros()
        if is_warm:
            old_class = class_numbers(self.classes_, classes)
            weights = resume(problem, self._model, old_class)
        result = self._train(problem, weights)

        self.classes_, k = classes, len(classes)
        self._model = model = problem.model(result.state.weights)
        self.cliques_, self.dual_coef_ = problem.vertex_cliques(), model.vertex.coef
        self.edge_cliques_ = problem.edge_cliques()
        self.edge_dual_coef_ = model.edge.coef.reshape(-1, k, k)
        self.intercept_ = model.vertex.constant
        symmetric = batch.kind == UNDIRECTED
        self.transitions_ = to_tables(model.edge.constant, k, symmetric)[0]

    def _train(self, problem: Problem, weights: list[Floats]) -> Estimate:
        trainer, rounds = problem.trainer, []
        n_shown = 0
        with progress("Selecting cliques", trainer.plan.budget, "clique") as advance:
            for result in trainer.rounds(weights):
                n, risk = trainer.n_selected, result.state.risk
                rounds.append((n, risk, result.n_iter))
                advance(n - n_shown)
                n_shown = n
                if self.verbose:
                    tqdm.write(f"Round {len(rounds)}: {n} cliques, risk {risk:.6g}")
        columns = map(np.array, zip(*rounds, strict=True))
        self.history_ = dict(zip(("n_cliques", "risk", "n_iter"), columns, strict=True))
        self.n_iter_ = len(rounds)
        check_propagation(
            result.state.expected.converged & result.state.observed.converged,
            stacklevel=5,
        )
        if any(basis.is_indefinite for basis in problem.risk.bases):
            warnings.warn(
                "The kernel is not positive definite on these inputs, so some cliques "
                'could not be used. Prefer a kernel that is, such as "rbf".',
                stacklevel=4,
            )
        if not result.converged:
            warnings.warn(
                f"The weights had not converged after {result.n_iter} iterations. "
                "Raise max_iter, alpha or tol, or scale the features.",
                ConvergenceWarning,
                stacklevel=4,
            )
        return result
