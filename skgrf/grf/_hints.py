"""The hints that a classifier is given, in `fit` and for new rows."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.preprocessing import normalize

from skgrf._frames import check_same_order
from skgrf._typing import Floats, Ints, Mask
from skgrf._values import as_objects, plain
from skgrf.grf._rows import Rows
from skgrf.grf.fields._classes import Field
from skgrf.hints import Hints, hinted_classes, warn_of_unknown
from skgrf.labels import KnownClasses, encode_classes


class HintedRows(NamedTuple):
    """What the hints say of the rows of an X."""

    predictions: Floats
    prior_mean: Floats
    has_own: Mask  # the rows outside the pool that have come with a hint

    def fallback(self, shares: Floats) -> Floats:
        """Return the probabilities of each row, were it far from the pool."""
        return np.where(self.has_own[:, None], self.prior_mean, shares)


def given_hints(hints: Any, hint_scores: Any) -> dict[str, Any]:
    """Return those that are given, as arguments to pass on."""
    arguments = {"hints": hints, "hint_scores": hint_scores}
    return {name: value for name, value in arguments.items() if value is not None}


def check_hint_order(hints: Any, hint_scores: Any, *orders: Any) -> None:
    """Refuse hints whose index lists the rows of one of `orders` in another order."""
    check_same_order("hints", hints, *orders)
    check_same_order("hint_scores", hint_scores, *orders, hints)


def with_hinted_classes(
    classes: np.ndarray, codes: Ints, hints: Hints, marker: Any
) -> tuple[np.ndarray, Ints]:
    """Return the labels' classes and the hints', and the labels' codes among them."""
    known = plain(list(classes))
    hinted = hinted_classes(hints, KnownClasses(tuple(known)), marker)
    joined, places = encode_classes(as_objects(dict.fromkeys(known + hinted)))
    return joined, np.where(codes >= 0, places[codes], -1)


def hint_rows(
    field: Field, rows: Rows, hints: Any, hint_scores: Any, marker: Any
) -> HintedRows | None:
    """Read the hints of `rows`. If none is given, each takes its neighbours'."""
    is_given = bool(given_hints(hints, hint_scores))
    if (trust := field.trust) is None:
        if is_given:
            raise ValueError(
                "fit had no hints, so there is no telling how far to trust these. "
                "Pass hints or hint_scores to fit as well."
            )
        return None
    opinions, walk = trust.opinions, normalize(rows.weights, "l1")
    has_own = np.zeros(walk.shape[0], bool)
    if is_given:
        given = opinions.hints.read_new(hints, hint_scores, len(has_own))
        warn_of_unknown(given, opinions.classes, marker)
        votes, is_pooled = opinions.votes_of(given), np.zeros(walk.shape[1])
        is_pooled[field.nodes] = 1
        has_own = (votes.sum(axis=1) > 0) & ~(rows.is_node & (walk @ is_pooled > 0))
    else:
        votes = walk @ opinions.votes
    if not field.uses_hints:
        return None
    is_node = rows.is_node[:, None]
    nearby = np.where(is_node, walk @ opinions.nearby, walk @ opinions.spread)
    return HintedRows(
        trust.predict(votes, nearby), trust.prior_mean(votes, nearby), has_own
    )
