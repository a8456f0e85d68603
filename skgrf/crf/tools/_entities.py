"""Scoring tags by the entities that they mark."""

from typing import Any

import numpy as np

from skgrf._values import is_gap
from skgrf.crf.inputs._batch import read_batch
from skgrf.crf.inputs._schemes import split_tag
from skgrf.labels import join_labels


def entity_scorer(estimator: Any, X: Any, y: Any) -> float:
    """Return the F1 score of entities, for ``scoring=``.

    An entity is right if its type, start and end are. Tags are read as seqeval's
    ``f1_score`` and the CoNLL tasks read them: "O", or "B-", "I-", "E-" or "S-" and a
    type, where an "I-" that continues nothing starts an entity. That covers BIO, IOB1
    and BIOES.

    Parameters
    ----------
    estimator : estimator
        A fitted tagger, such as a `KernelCRF`, a Pipeline or an `ActiveLearner`.
    X : list of sentences, or table
        A table needs a `KernelCRF` with a `sequence_column`, which X must hold.
    y : list of array-like of str, or array-like of str
        The true tags. Sentences with an unknown tag are left out.

    Returns
    -------
    f1 : float
        From 0 to 1. It is 0 if there is no entity, true or predicted.

    Examples
    --------
    >>> from skgrf import KernelCRF, entity_scorer
    >>> X = [[{"word": "in"}, {"word": "New"}, {"word": "York"}]]
    >>> y = [["O", "B-LOC", "I-LOC"]]
    >>> entity_scorer(KernelCRF(constraints="bio").fit(X, y), X, y)
    1.0
    """
    predicted = estimator.predict(X)
    if not np.ndim(predicted[0]):
        predicted, y = _by_sentence(estimator, X, predicted, y)
    lengths = [len(each) for each in predicted]
    truth = np.split(join_labels(y, lengths), np.cumsum(lengths)[:-1])
    pairs = [
        (find_entities(tags), find_entities(guesses))
        for tags, guesses in zip(truth, predicted, strict=True)
        if not is_gap(tags).any()
    ]
    if not pairs:
        raise ValueError("y has no sentence with all its tags. Label a whole sentence.")
    n_right = sum(len(true & found) for true, found in pairs)
    return 2 * n_right / max(sum(len(true) + len(found) for true, found in pairs), 1)


def _by_sentence(estimator: Any, X: Any, *columns: Any) -> list[list[np.ndarray]]:
    """Split flat tags by the id column that the estimator names."""
    names = [
        value
        for name, value in estimator.get_params().items()
        if name.endswith("sequence_column") and value is not None
    ]
    if not names:
        raise ValueError(
            "entity_scorer needs sentences. Pass X as a list of them, or give the "
            "KernelCRF a sequence_column."
        )
    while hasattr(estimator, "steps"):
        X = estimator[:-1].transform(X) if len(estimator) > 1 else X
        estimator = estimator[-1]
    batch = read_batch(X, getattr(estimator, "sequence_column", names[-1]))[0]
    cuts = batch.structure.offsets[1:-1]
    return [np.split(batch.flatten(each), cuts) for each in columns]


def find_entities(tags: Any) -> set[tuple[str, int, int]]:
    """Return the type, start and end of each entity. The end is exclusive."""
    found, start, kind, is_open = set(), None, "", False
    for t, tag in enumerate([*tags, "O"]):
        prefix, own = split_tag(tag, "bioes", "entity_scorer", "use position_scorer")
        if not (is_open and prefix in "IE" and own[1:] == kind):
            if start is not None:
                found.add((kind, start, t))
            start, kind = None if tag == "O" else t, own[1:]
        is_open = prefix in "BI"
    return found
