"""Giving each position the features of those around it."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from skgrf._parameters import check_count, check_option
from skgrf._runtime import require_memory
from skgrf._typing import Matrix
from skgrf.crf.inputs._batch import CHAINS, Batch, read_batch
from skgrf.crf.inputs._dicts import holds_dicts
from skgrf.crf.inputs._lists import side_by_side
from skgrf.labels import column_index, split_table


class SlidingWindow(TransformerMixin, BaseEstimator):
    """Put the features of a window of positions side by side, within each sequence.

    Parameters
    ----------
    size : int, default=3
        The odd number of positions in the window, which is centred.
    padding : {"zero", "edge"}, default="zero"
        What lies beyond a sequence's ends: zeros, or copies of the end position.
    sequence_column : int, str or None, default=None
        The id column of a table. With None, X is a list of chains. The same value
        finds the id in the output: a position is kept, and a name comes first.

    Attributes
    ----------
    n_features_in_ : int
        The number of columns of X, or of each chain.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if they have any.

    Examples
    --------
    >>> from skgrf import SlidingWindow
    >>> first, second = SlidingWindow(3).fit_transform([[[1], [2]], [[3]]])
    >>> first
    array([[0., 1., 2.],
           [1., 2., 0.]])
    >>> second
    array([[0., 3., 0.]])
    """

    def __init__(
        self, size: int = 3, *, padding: str = "zero", sequence_column: Any = None
    ) -> None:
        self.size = size
        self.padding = padding
        self.sequence_column = sequence_column

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the input and note its columns.

        Parameters
        ----------
        X : list of chains, or table of shape (n_rows, n_columns)
        y : ignored

        Returns
        -------
        self : SlidingWindow
        """
        if self._read(X, reset=True).rows is None:
            self.set_output(transform="default")  # a list of chains is no DataFrame
        self._id_index, self._id_place = None, 0
        if self.sequence_column is not None:
            names = getattr(X, "columns", range(self.n_features_in_))
            self._id_index = column_index(self.sequence_column, list(names))
            if isinstance(self.sequence_column, Integral):
                n_out = self.size * (len(names) - 1) + 1
                is_from_end = int(self.sequence_column) < 0
                self._id_place = self._id_index + is_from_end * (n_out - len(names))
        return self

    def transform(self, X: Any) -> Any:
        """Return the windows, with the earliest position's features first.

        Parameters
        ----------
        X : list of chains, or table of shape (n_rows, n_columns)

        Returns
        -------
        windows : list of chains, or table
            In the form of X, with `size` times the features. Sparse stays sparse.
        """
        check_is_fitted(self)
        batch = self._read(X, reset=False)
        require_memory(
            2.0 * self.size * batch.features.size * batch.features.dtype.itemsize,
            f"A window of {self.size:,} positions",
            "Lower size, or pass sparse features.",
        )
        windows = side_by_side([self._shifted(batch, step) for step in self._steps()])
        if batch.rows is None:
            return list(batch.restore(windows))
        return self._with_ids(X, windows[np.argsort(batch.rows)])

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the output's columns, as in "height[-1]".

        Parameters
        ----------
        input_features : array-like of str, default=None
            The input's names. By default those seen in `fit`, or else x0, x1, ...

        Returns
        -------
        names : ndarray of str objects
        """
        check_is_fitted(self)
        if input_features is None:
            numbered = [f"x{i}" for i in range(self.n_features_in_)]
            input_features = getattr(self, "feature_names_in_", numbered)
        names = list(input_features)
        ids = [] if self._id_index is None else [names.pop(self._id_index)]
        windows = [f"{name}[{step:+d}]" for step in self._steps() for name in names]
        windows[self._id_place : self._id_place] = ids
        return np.array(windows, dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _steps(self) -> range:
        return range(-(self.size // 2), self.size // 2 + 1)

    def _read(self, X: Any, reset: bool) -> Batch:
        check_count("size", self.size, 1)
        if self.size % 2 == 0:
            raise ValueError(f"size must be odd, to have a centre; got {self.size}.")
        check_option("padding", self.padding, ("zero", "edge"))
        if holds_dicts(X):
            raise ValueError(
                "SlidingWindow needs numbers, but X holds feature dicts. Put "
                "PositionTransformer(DictVectorizer()) before it."
            )
        batch, table = read_batch(X, self.sequence_column)
        if batch.kind != CHAINS:
            raise ValueError(
                f"SlidingWindow needs chains, but X holds {batch.kind}. Pass a list of "
                "2-D arrays, or a table with sequence_column."
            )
        validate_data(self, table, reset=reset, skip_check_array=True)
        return batch

    def _shifted(self, batch: Batch, step: int) -> Matrix:
        offsets, example = batch.structure.offsets, batch.structure.vertex_example
        wanted = np.arange(len(example)) + step
        source = np.clip(wanted, offsets[example], offsets[example + 1] - 1)
        keep = (source == wanted) | (self.padding == "edge")
        features = batch.features[source]
        return sparse.diags_array(keep, dtype=features.dtype) @ features

    def _with_ids(self, X: Any, windows: Matrix) -> Any:
        _, ids = split_table(X, self.sequence_column)
        place = self._id_place
        if hasattr(X, "iloc"):
            names = list(self.get_feature_names_out(X.columns))
            name = names.pop(place)
            values = windows.toarray() if sparse.issparse(windows) else windows
            frame = type(X)(values, index=X.index, columns=names)
            frame.insert(place, name, ids)
            return frame
        if ids.dtype.kind not in "iuf":
            ids = ids.astype(object)  # or else the numbers would become text too
        return side_by_side([windows[:, :place], ids[:, None], windows[:, place:]])
