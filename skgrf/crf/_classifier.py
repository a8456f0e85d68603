"""The kernel CRF estimator: its parameters and `fit`."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from skgrf._parameters import restored_on_error
from skgrf._warnings import warn
from skgrf.crf._prediction import PredictionMixin
from skgrf.crf._settings import read_settings
from skgrf.crf._tagger import make_tagger
from skgrf.crf.cliques._training import fit_cliques
from skgrf.crf.inputs._batch import check_same_orders, read_batch
from skgrf.crf.inputs._targets import read_targets
from skgrf.crf.kernels._gram import LinearScores
from skgrf.crf.objective._risk import to_tables
from skgrf.crf.primal._training import choose_kernel, fit_primal
from skgrf.labels import resolve_missing_label, warn_of_doubtful_ids


class KernelCRF(PredictionMixin, ClassifierMixin, BaseEstimator):
    """A conditional random field on chains or graphs, with kernels as its potentials.

    Training minimises the negative log-likelihood plus ``alpha / 2`` times the
    squared norm of the potentials in the kernel's Hilbert space. The potentials are
    sums of kernels centred on a few training cliques, which are selected greedily
    (Lafferty, Zhu and Liu, 2004).

    X, dense or sparse, carries the structure:

    - a list of sentences, each a list of feature dicts as for sklearn-crfsuite, holds
      one chain each, and y is a list of lists;
    - a list of 2-D arrays holds one chain each, and y is a list of 1-D arrays;
    - a list of `GraphExample` holds one graph each, and y is such a list;
    - a table with a `sequence_column` holds chains in row order, and y is flat;
    - a table alone holds independent rows: kernel logistic regression.

    Predictions take the form of y. To cross-validate with y a list of lists and no
    `constraints`, pass a splitter such as ``cv=KFold(5)``: scikit-learn refuses to
    stratify those.

    Feature dicts, and sparse X with entries in over 1,000 columns, count as text. There
    the linear kernel, and "poly" with ``degree=2``, get a weight for each feature or
    product of two, and no clique is selected. That needs the defaults of `edge_kernel`,
    `max_cliques` and `selection`, and examples without loops.

    Parameters
    ----------
    kernel : str, callable or GraphKernel, default="auto"
        The kernel on a vertex's features: a name from
        `sklearn.metrics.pairwise.kernel_metrics`, or a function of two matrices that
        returns their kernel matrix, or a `GraphKernel` to learn from unlabelled data.
        "auto" is "linear" with `l1`, and on text as above unless `gamma` is set.
        Otherwise it is "rbf".
    gamma : float, "scale" or "auto", default="scale"
        The coefficient of a named kernel. As in `SVC`, "scale" is
        ``1 / (n_features * X.var())`` and "auto" is ``1 / n_features``. But "scale"
        centres the columns first for "rbf" and "laplacian", and takes the standard
        deviation for "laplacian" and "chi2".
    alpha : float or "auto", default="auto"
        The strength of the penalty, ``1 / C`` in `LogisticRegression`'s terms, and
        ``2 * c2`` in CRFsuite's. "auto" is 0.1. On chains, it is raised as far as
        that helps a small model in cross-validation, unless they are trained as text
        or have an `edge_kernel` or a `GraphKernel`.
    l1 : float, default=0.0
        The penalty on the absolute values of `coef_` and `transitions_`, CRFsuite's
        ``c1``. It makes most of them 0, and needs the linear kernel.
    constraints : {"bio", "bioes"}, collection of pairs or None, default=None
        A tagging scheme, or the pairs of labels of which the second may not follow
        the first in a chain. Labellings that break them have probability 0 in
        training and in every prediction.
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
        "greedy" adds diverse batches of the cliques that should lower the risk
        most. "steepest" is the paper's rule: one clique a round, that with the
        largest functional derivative. "all" ignores `max_cliques`.
    batch_size : int or "auto", default="auto"
        The cliques that a round of "greedy" or "random" adds. "auto" grows the
        model by half, and by at least 10.
    n_candidates : int or "auto", default="auto"
        The most cliques of each kind that a round scores. They are drawn where the
        model errs. "auto" is three times the batch, and at least 1,000.
    tol : float, default=1e-5
        Selection, and the last estimation of the weights, stop when their next
        step is expected to lower the risk by less than this share of it.
        "steepest" stops when the largest derivative is below that share.
    max_iter : int, default=500
        The most L-BFGS iterations in one round.
    decode : {"auto", "marginal", "viterbi"}, default="auto"
        What `predict` returns: each position's most probable label, which makes the
        fewest errors, or each example's most probable labelling as a whole. "auto"
        is "viterbi" with feature dicts or `constraints`, and otherwise "marginal".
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
        Feature dicts may bring new features; selected cliques then start afresh.
    verbose : bool, default=False
        Whether to print the number of cliques and the risk after each round. A long
        fit shows a progress bar in any case; ``TQDM_DISABLE=1`` hides it.
    random_state : int, RandomState or None, default=None
        Seeds the sampling of candidates.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    kernel_ : str, callable or GraphKernel
        The kernel that was used.
    alpha_ : float
        The penalty that was used.
    vocabulary_ : dict or None
        For feature dicts, the column of each feature, by a name such as "word:the".
    cliques_ : ndarray of shape (n_cliques, 2)
        The example and position of each selected vertex, in the order selected.
        A table's sequences are numbered in order of first appearance. Text that is
        trained by its features' weights has none.
    dual_coef_ : ndarray of shape (n_cliques, n_classes)
        The weight of each selected vertex's kernel, for each label. The linear kernel
        first centres any column whose mean is over 100 times the spread of the rows.
    edge_cliques_ : ndarray of shape (n_edge_cliques, 3)
        The example and the two positions of each selected edge. An undirected edge
        is listed both ways round.
    edge_dual_coef_ : ndarray of shape (n_edge_cliques, n_classes, n_classes)
        The weight of each selected edge's kernel, for each pair of labels.
    intercept_ : ndarray of shape (n_classes,)
        The constant part of the vertex potentials. Under the linear kernel they are
        ``X @ coef_.T + intercept_``.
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
        kernel: Any = "auto",
        *,
        gamma: float | str = "scale",
        alpha: float | str = "auto",
        l1: float = 0.0,
        constraints: Any = None,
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
        decode: str = "auto",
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
        self.l1 = l1
        self.constraints = constraints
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

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Select cliques and estimate their weights.

        Parameters
        ----------
        X : list of examples, or table of shape (n_rows, n_columns)
            In one of the five forms above.
        y : list of array-like of shape (n_positions,), or array-like of shape (n_rows,)
            The labels, of which any may be unknown.
        sample_weight : array-like of shape (len(X),), default=None
            How many times each example counts. A sequence's rows share one weight.

        Returns
        -------
        self : KernelCRF
        """
        with restored_on_error(self):
            self._fit(X, y, sample_weight)
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        if self.constraints is not None and self.sequence_column is None:
            # X can only be a list of chains. For a classifier, cv=3 would try to
            # stratify their labels, and fail.
            tags.estimator_type = None
        return tags

    def _fit(self, X: Any, y: Any, sample_weight: Any) -> None:
        settings = read_settings(self)
        is_warm = self.warm_start and hasattr(self, "classes_")
        batch, table = read_batch(X, self.sequence_column)
        is_warm = is_warm and (batch.vocabulary is None) == (self.vocabulary_ is None)
        reset = not is_warm or batch.vocabulary is not None
        validate_data(self, table, reset=reset, skip_check_array=True)
        if self.sequence_column is not None:
            warn_of_doubtful_ids(X, self.sequence_column)
        values = batch.flatten(y)
        check_same_orders("y", y, X)
        self._missing_label = resolve_missing_label(values, self.missing_label)
        targets = read_targets(
            batch, values, self._missing_label, self.constraints, sample_weight
        )
        kernel, is_primal = choose_kernel(batch, settings)
        settings = settings._replace(kernel=kernel)
        train = fit_primal if is_primal else fit_cliques
        old = self._model if is_warm else None
        model, self.alpha_, rounds, converged = train(batch, targets, settings, old)
        if not converged:
            warn(
                f"The weights had not converged after {rounds[-1][2]} iterations. "
                "Raise max_iter, alpha or tol, or scale the features.",
                ConvergenceWarning,
            )
        self._model, self._tagger = model, make_tagger(model)
        self.classes_, k = targets.classes, len(targets.classes)
        self.kernel_, self.vocabulary_ = kernel.kernel, batch.vocabulary
        self.cliques_ = np.reshape(model.vertex.cliques, (-1, 2)).astype(np.int64)
        self.edge_cliques_ = np.reshape(model.edge.cliques, (-1, 3)).astype(np.int64)
        self.dual_coef_ = np.reshape(model.vertex.dual_coef, (-1, k))
        self.edge_dual_coef_ = np.reshape(model.edge.dual_coef, (-1, k, k))
        self.intercept_ = model.vertex.constant
        if isinstance(model.vertex.expansion, LinearScores):
            self.intercept_ = self.intercept_ + model.vertex.expansion.offset
        self.transitions_ = to_tables(model.edge.constant, k, targets.symmetric)[0]
        columns = map(np.array, zip(*rounds, strict=True))
        self.history_ = dict(zip(("n_cliques", "risk", "n_iter"), columns, strict=True))
        self.n_iter_ = len(rounds)
