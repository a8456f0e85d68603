"""Reading `hints` and `hint_scores` into one table."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from skgrf._frames import advice_on_text
from skgrf._typing import Floats, Ints
from skgrf._values import as_objects, as_values, is_gap, narrow, plain, show, some
from skgrf.hints._names import ClassIndex
from skgrf.hints._scores import ScoreScale
from skgrf.labels import is_blank

SCORES = "hint_scores"  # the name of that source
_AS_SCORES = "Pass scores as hint_scores, in a DataFrame with a column for each class."


class _Source(NamedTuple):
    """One source's hints: a column of `strengths` for each of the `names` it gives."""

    names: list
    strengths: sparse.csr_array


@dataclass(frozen=True, eq=False)
class Hints:
    """How strongly each source gives each name to each row.

    The names are as the sources spell them, so they hold whatever classes turn up.

    Attributes
    ----------
    sources : dict
        By name: the columns of `hints`, and then `hint_scores`.
    scale : ScoreScale or None
        That of the pool's `hint_scores`.
    renames : tuple of dict
        What leads in turn from the sources' names to the classes' present ones.
    """

    sources: dict[Any, _Source]
    scale: ScoreScale | None
    renames: tuple[dict, ...] = ()

    @property
    def guessers(self) -> list:
        """The sources that are columns of `hints`."""
        return [name for name in self.sources if name != SCORES]

    def codes(self, names: list, classes: list) -> Ints:
        """Return the position in `classes` of each of a source's `names`, or -1."""
        for mapping in self.renames:
            index, new = ClassIndex(mapping), list(mapping.values())
            names = [e if (k := index.find(e)) < 0 else new[k] for e in names]
        index = ClassIndex(classes)
        return np.array([index.find(name) for name in names], np.intp)

    def strengths(self, classes: list) -> sparse.csr_array:
        """Return a column for each source and class, in that order."""
        blocks = [
            strengths @ _indicators(self.codes(names, classes), len(classes))
            for names, strengths in self.sources.values()
        ]
        return sparse.hstack(blocks, format="csr")

    def at_nodes(self, nodes: Ints, n_nodes: int) -> Self:
        """Return a row for each node of a graph, given each row's node."""
        rows = np.full(n_nodes, -1)
        rows[nodes[::-1]] = np.arange(len(nodes))[::-1]  # the first, if it has several
        taker = _indicators(rows, len(nodes))
        sources = {
            name: each._replace(strengths=taker @ each.strengths)
            for name, each in self.sources.items()
        }
        return replace(self, sources=sources)

    def read_new(self, hints: Any, hint_scores: Any, n_rows: int) -> "Hints":
        """Read the hints of other rows. A source that is left out has no opinion."""
        given = _read_guesses(hints, n_rows)
        if given and not hasattr(hints, "columns") and len(given) == len(self.guessers):
            if getattr(hints, "name", None) not in self.guessers:  # so by position
                given = dict(zip(self.guessers, given.values(), strict=True))
        elif given and np.ndim(hints) == 2 and not hasattr(hints, "columns"):
            raise ValueError(
                f"hints has {len(given)} columns, and had {len(self.guessers)} in fit. "
                "Pass the same columns."
            )
        if hint_scores is not None:
            given[SCORES] = self._read_new_scores(hint_scores, n_rows)
        if unknown := [name for name in given if name not in self.sources]:
            raise ValueError(
                f"fit had no hints from {some(unknown)}, so there is no telling how "
                f"far to trust them. Its sources were {some(list(self.sources))}."
            )
        silent = _Source([], sparse.csr_array((n_rows, 0)))
        return replace(self, sources={k: given.get(k, silent) for k in self.sources})

    def _read_new_scores(self, hint_scores: Any, n_rows: int) -> Any:
        if self.scale is None:
            return None
        names, scores = _read_scores(hint_scores, n_rows)
        own = self.sources[SCORES].names
        index, arranged = ClassIndex(own), np.full((n_rows, len(own)), np.nan)
        codes = np.array([index.find(name) for name in names], np.intp)
        if (codes < 0).any():
            raise ValueError(
                f"hint_scores has the column {show(names[codes.argmin()])}, which it "
                f"lacked in fit. Its columns were {some(own)}."
            )
        arranged[:, codes] = scores
        return _Source(own, sparse.csr_array(self.scale.strengths(arranged)))


def read_hints(hints: Any, hint_scores: Any, n_rows: int) -> Hints | None:
    """Read the arguments of `fit`, or return None if there are none."""
    sources, scale = _read_guesses(hints, n_rows), None
    if hint_scores is not None:
        names, scores = _read_scores(hint_scores, n_rows)
        if np.isnan(scores).all():
            raise ValueError("hint_scores holds only gaps. Fill it, or leave it out.")
        scale = ScoreScale(scores)
        sources[SCORES] = _Source(names, sparse.csr_array(scale.strengths(scores)))
    return Hints(sources, scale) if sources else None


def _read_guesses(hints: Any, n_rows: int) -> dict[Any, _Source]:
    if hints is None:
        return {}
    if hasattr(hints, "columns"):
        columns = {name: as_values(hints[name]) for name in _columns("hints", hints)}
    elif (table := as_values(hints)).ndim == 1:
        name = getattr(hints, "name", None)
        columns = {"hints" if name in (None, "") else name: table}
    elif table.ndim == 2 and table.shape[1]:
        columns = dict(enumerate(table.T))
    else:
        raise ValueError(
            "hints must be a vector of labels, or a table with a column of labels for "
            f"each source, not this {type(hints).__name__}. Try DataFrame(hints)."
        )
    if SCORES in columns:
        raise ValueError(f"A column of hints is named {SCORES!r}. Rename it.")
    _check_length("hints", len(next(iter(columns.values()))), n_rows)
    return {name: _read_column(name, values) for name, values in columns.items()}


def _read_column(source: Any, values: np.ndarray) -> _Source:
    codes, is_given = np.full(len(values), -1), ~is_gap(values)
    given = narrow(values[is_given])
    if given.dtype != object:
        distinct, codes[is_given] = np.unique(given, return_inverse=True)
    else:
        for each in given:
            if not np.isscalar(each):
                raise ValueError(
                    f"The hint {show(each)} of {show(source)} is not one class. Give "
                    "each source a column of its own, with one class or None in a cell."
                )
        numbers: dict[Any, int] = {}
        codes[is_given] = [numbers.setdefault(each, len(numbers)) for each in given]
        distinct = as_objects(numbers)
    names = [_as_name(source, each) for each in plain(list(distinct))]
    kept = np.flatnonzero([not is_blank(name) for name in names])
    return _Source([names[k] for k in kept], _indicators(codes, len(names))[:, kept])


def _as_name(source: Any, value: Any) -> Any:
    """Undo what a gap does to a column of integers."""
    if not isinstance(value, float):
        return value
    if not value.is_integer():
        raise ValueError(
            f"The hint {value} of {show(source)} is not a class. {_AS_SCORES}"
        )
    return int(value)


def _read_scores(hint_scores: Any, n_rows: int) -> tuple[list, Floats]:
    if not hasattr(hint_scores, "columns"):
        raise TypeError(
            "hint_scores must be a DataFrame, whose columns name the classes. Use "
            "pandas.DataFrame(scores, columns=classes)."
        )
    names = _columns(SCORES, hint_scores)
    _check_length(SCORES, len(hint_scores), n_rows)
    if advice_on_text(hint_scores):
        raise ValueError(
            "hint_scores must hold only numbers and gaps. Pass guessed labels as hints."
        )
    columns = (as_values(hint_scores[name]) for name in names)
    scores = np.column_stack([np.where(is_gap(e), np.nan, e) for e in columns])
    if np.isinf(scores := scores.astype(float)).any():
        raise ValueError(
            "hint_scores holds an infinite score. Clip it, or for logarithms pass the "
            "probabilities themselves."
        )
    return plain(names), scores


def _columns(argument: str, table: Any) -> list:
    # pandas reads the index that it saved in a CSV as a column of this name.
    names = [name for name in table.columns if name != "Unnamed: 0"]
    if not names or len(set(names)) < len(names):
        raise ValueError(
            f"{argument} must have one or more columns, each with a name of its own, "
            f"not {names}."
        )
    return names


def _check_length(argument: str, length: int, n_rows: int) -> None:
    if length != n_rows:
        raise ValueError(
            f"X has {n_rows} rows and {argument} has {length}. Give it one row for "
            "each row of X, with None or NaN where there is no opinion, and a column "
            "for each source."
        )


def _indicators(codes: Ints, n_columns: int) -> sparse.csr_array:
    """Return a row for each code, with a 1 in its column unless it is -1."""
    rows = np.flatnonzero(codes >= 0)
    entries = np.ones(len(rows)), (rows, codes[rows])
    return sparse.csr_array(entries, shape=(len(codes), n_columns))
