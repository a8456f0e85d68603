"""What a certification hands over: its labels, its claim in words, and its course."""

from math import floor
from typing import Any

import numpy as np

from skgrf._values import as_objects, narrow, plain
from skgrf.active._results import make_results, pool_index
from skgrf.active.certification._evidence import Evidence
from skgrf.active.certification._measures import Recall

_METHOD = (
    "{:,} rows were drawn at random with recorded probabilities, and a test martingale "
    "(Ville's inequality) decided when to stop. The guarantee is exact, allows for "
    "looking at every step, and does not rely on the model being right."
)


def certified_results(evidence: Evidence) -> Any:
    """Return a DataFrame of the goal's rows, any that have left the pool last."""
    import pandas as pd

    session, n_rows = evidence.session, len(evidence.rows)
    labels, probabilities = _predictions(evidence)
    sources = np.full(n_rows, "predicted")
    for place, label in evidence.labels.items():
        is_voted = session.ledger.answer_of(evidence.goal.rows[place]) is None
        labels[place], sources[place] = label, "voted" if is_voted else "taught"
        probabilities[place] = np.nan if is_voted else 1.0
    index = pool_index(session)
    if absent := (session.keys or [])[len(index) :]:
        index = index.append(pd.Index(absent, name=index.name, tupleize_cols=False))
    values = narrow(as_objects(plain(labels)))
    columns = {"label": values, "source": sources, "probability": probabilities}
    return pd.DataFrame(columns, index[evidence.rows]).iloc[evidence.rows.argsort()]


def _predictions(evidence: Evidence) -> tuple[list, np.ndarray]:
    """Return the frozen predictions, and the model's where the promise needs none."""
    labels, probabilities = evidence.predictions(), np.zeros(len(evidence.rows))
    for freeze in evidence.freezes[-1:]:
        probabilities[:] = freeze.probabilities
    lacking = [k for k in np.flatnonzero(evidence.is_unknown) if labels[k] is None]
    if lacking:
        own = make_results(evidence.session).reset_index(drop=True)
        own = own.reindex(evidence.rows[lacking], columns=["label", "probability"])
        probabilities[lacking] = own["probability"]
        for place, label in zip(lacking, own["label"], strict=True):
            labels[place] = label
    return labels, probabilities


def summary_of(evidence: Evidence) -> str:
    """Return the claim, what was labelled, and the method."""
    goal, session, n_rows = evidence.goal, evidence.session, len(evidence.rows)
    start, share = "With", goal.share
    if not evidence.is_done:
        start = f"NOT CERTIFIED: the goal is {_percent(share)}. So far, with"
        share = floor(round(1000 * evidence.bound, 6)) / 1000  # never more than proved
    parts = [
        f"{start} {_percent(goal.confidence)} confidence, {_claim(evidence, share)}"
    ]
    n_labeled, n_skipped = len(evidence.labels), evidence.is_skipped.sum()
    rest = (
        "were predicted by a model" if evidence.measure.freezes else "were not judged"
    )
    parts += [
        f"People labelled {n_labeled:,} of the {n_rows:,} rows. The other "
        f"{n_rows - n_labeled:,} {rest}"
        + (f", {n_skipped:,} of them after being skipped." if n_skipped else ".")
    ]
    if n_new := session.model.n_rows - np.sum(evidence.rows < session.model.n_rows):
        parts += [f"The {n_new:,} rows that were added later are not covered."]
    if session.ledger.people:
        parts += ["The owner's label counts as right, or else the votes' consensus."]
    else:
        parts += ["A person's label counts as right."]
    if not evidence.staked:
        parts += ["That holds even if every row that no one labelled is an error."]
    else:
        n_sampled = sum(p < 1 for each in evidence.rounds for p in each.inclusion)
        parts += [_METHOD.format(n_sampled)]
    return " ".join(parts)


def _claim(evidence: Evidence, share: float) -> str:
    measure, least = evidence.measure, f"at least {_percent(share)}"
    if not isinstance(measure, Recall):
        return f"{least} of the pool's {len(evidence.rows):,} labels are right."
    name = f"“{measure.target}”"
    if n_found := sum(evidence.outcomes):
        return f"the {n_found:,} rows labelled {name} are {least} of all such rows."
    n_most = f"at most {evidence.most_errors:,}" if evidence.most_errors else "no"
    return f"the pool has {n_most} rows of {name}. None has been found."


def _percent(share: float) -> str:
    return f"{100 * share:.10g}%"


def progress_of(evidence: Evidence, n_remaining: int) -> dict[str, np.ndarray]:
    """Return the labels, the bound and the forecast at each round, and now."""
    points = [(each.n_labeled, each.bound, each.forecast) for each in evidence.rounds]
    points.append((len(evidence.labels), evidence.bound, n_remaining))
    names = "n_labeled", "bound", "expected_remaining"
    return dict(zip(names, map(np.array, zip(*points, strict=True)), strict=True))
