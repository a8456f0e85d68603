"""Sentences of feature dicts, read as sklearn-crfsuite reads them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import count, repeat
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse

from skgrf._typing import Floats, Ints

Vocabulary = dict[str, int]


def holds_dicts(X: Any) -> bool:
    """Tell whether X is a collection of sentences whose positions are dicts."""
    if _is_sequence(X, 2) and isinstance(X, np.ndarray):
        # numpy makes a table of sentences that are all of one length.
        return X.size > 0 and all(isinstance(token, Mapping) for token in X[0])
    if not _is_sequence(X):
        return False
    for sentence in X:
        if not _is_sequence(sentence):
            return False
        for token in sentence:
            return isinstance(token, Mapping)
    return False


def _is_sequence(each: Any, ndim: int = 1) -> bool:
    if isinstance(each, list | tuple):
        return True
    is_objects = getattr(each, "dtype", None) == np.dtype(object)
    return is_objects and getattr(each, "ndim", None) == ndim


def encode(
    X: Any, vocabulary: Vocabulary | None
) -> tuple[sparse.csr_array, Ints, Vocabulary]:
    """Return a row for each position, the sentences' lengths, and the vocabulary.

    Without a `vocabulary`, it is that of X, in sorted order.
    """
    columns: Ints
    if vocabulary is None:
        names, values, indptr, lengths = _list_features(X)
        seen: Vocabulary = defaultdict(count().__next__)
        columns = np.fromiter(map(seen.__getitem__, names), np.int64, len(names))
        vocabulary = {name: j for j, name in enumerate(sorted(seen))}
        columns = np.array([vocabulary[name] for name in seen], np.int64)[columns]
    else:
        columns, values, indptr, lengths = look_up(X, vocabulary)
        known = (columns >= 0).nonzero()[0]
        columns, values = columns[known], values[known]
        indptr = known.searchsorted(indptr)
    shape = len(indptr) - 1, len(vocabulary)
    rows = sparse.csr_array((values, columns, indptr), shape=shape)
    rows.sum_duplicates()
    return rows, lengths, vocabulary


def look_up(X: Any, vocabulary: Vocabulary) -> tuple[Ints, Floats, Ints, Ints]:
    """Do as `_list_features` does, with each name's column, or -1, in its place."""
    names, values, indptr, lengths = _list_features(X)
    found = map(vocabulary.get, names, repeat(-1))
    return np.fromiter(found, np.int64, len(names)), values, indptr, lengths


def _list_features(X: Any) -> tuple[list[str], Floats, Ints, Ints]:
    """Return the features' names and values, their CSR indptr, and the lengths."""
    names: list[str] = []
    weighted: dict[int, float] = {}
    indptr, lengths, add = [0], [], names.append
    for i, sentence in enumerate(X):
        if not _is_sequence(sentence):
            raise ValueError(
                f"Sentence {i} is a {type(sentence).__name__}. X must be a list of "
                "sentences, each a list of feature dicts; one sentence goes in a list "
                "of one."
            )
        first = len(indptr)
        try:
            for token in sentence:
                for key, value in token.items():
                    # The commonest kinds first: this loop is most of a prediction.
                    if type(value) is str:
                        add(f"{key}:{value}")
                    elif value is False:
                        pass
                    elif value is True or (type(value) is float and value == 1.0):
                        add(f"{key}")
                    else:
                        for name, weight in _flatten(f"{key}", value):
                            weighted[len(names)] = weight
                            add(name)
                indptr.append(len(names))
        except (AttributeError, TypeError) as error:
            found = error if isinstance(token, Mapping) else f"it holds {token!r:.40}"
            raise ValueError(
                f"Sentence {i} cannot be read at position {len(indptr) - first}: "
                f"{found}. Give each position a dict whose values are text, finite "
                "numbers, lists of text or such dicts. Leave out a missing feature."
            ) from None
        lengths.append(len(indptr) - first)
    values = np.ones(len(names))
    if weighted:
        values[list(weighted)] = list(weighted.values())
    return names, values, np.array(indptr), np.array(lengths, dtype=np.int64)


def _flatten(name: str, value: Any) -> Iterator[tuple[str, float]]:
    if isinstance(value, float | int | Real | np.bool_) and abs(value) < np.inf:  # type: ignore[operator]
        if value:
            yield name, float(value)
    elif isinstance(value, str | bytes):
        yield f"{name}:{_text(name, value)}", 1.0
    elif isinstance(value, Mapping):
        for key, inner in value.items():
            yield from _flatten(f"{name}:{key}", inner)
    elif isinstance(value, list | tuple | set | frozenset):
        for text in sorted(_text(name, each) for each in value):
            yield f"{name}:{text}", 1.0
    else:
        raise TypeError(f"the feature {name!r} is {value!r:.40}")


def _text(name: str, value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if not isinstance(value, str):
        raise TypeError(f"the list {name!r} holds {value!r:.40}")
    return value
