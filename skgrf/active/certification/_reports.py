"""What a certification hands over: its labels, its claim in words, and its course."""

from math import floor
from typing import Any

import numpy as np

from skgrf._values import as_objects, narrow, plain
from skgrf.active._results import make_results, pool_index
from skgrf.active.certification._evidence import Evidence
from skgrf.active.certification._measures import Recall

_METHOD = (
    "Rows were drawn at random with recorded probabilities, and a test martingale "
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
    """Return the frozen predictions, or the model's if the promise needs none."""
    if evidence.freezes:
        return evidence.predictions(), np.array(evidence.freezes[-1].probabilities)
    results = make_results(evidence.session).reset_index(drop=True)
    results = results.reindex(index=evidence.rows, columns=["label", "probability"])
    return results["label"].tolist(), results["probability"].to_numpy(float, copy=True)


def summary_of(evidence: Evidence) -> str:
    """Return the claim, what was labelled, and the method."""
    goal, measure, n_rows = evidence.goal, evidence.measure, len(evidence.rows)
    # Rounded down, so that the words never claim more than is proved.
    share = goal.share if evidence.is_done else floor(1000 * evidence.bound) / 1000
    sure = f"ith {_percent(goal.confidence)} confidence"
    n_labeled, n_left = len(evidence.labels), n_rows - len(evidence.labels)
    work = f"People labelled {n_labeled:,} of the {n_rows:,} rows"
    if isinstance(measure, Recall):
        claim = (
            f"the {sum(evidence.outcomes):,} rows labelled “{measure.target}” are at "
            f"least {_percent(share)} of all such rows in the pool."
        )
        work += f". The other {n_left:,} were not judged."
    else:
        claim = f"at least {_percent(share)} of the pool's {n_rows:,} labels are right."
        work += f", and a model predicted the other {n_left:,}."
    start = "W"
    if not evidence.is_done:
        start = f"NOT CERTIFIED: the goal is {_percent(goal.share)}. So far, w"
    truth = "A person's label counts as right."
    if evidence.session.ledger.people:
        truth = "The owner's label counts as right, or else the votes' consensus."
    n_sampled = sum(p < 1 for each in evidence.rounds for p in each.inclusion)
    method = _METHOD.replace("Rows", f"{n_sampled:,} rows", 1)
    if not evidence.staked:
        method = "That holds even if every row that no one labelled is an error."
    return " ".join([f"{start}{sure}, {claim}", work, truth, method])


def _percent(share: float) -> str:
    return f"{100 * share:.10g}%"


def progress_of(evidence: Evidence, n_remaining: int) -> dict[str, np.ndarray]:
    """Return the labels, the bound and the forecast at each round, and now."""
    points = [(each.n_labeled, each.bound, each.forecast) for each in evidence.rounds]
    points.append((len(evidence.labels), evidence.bound, n_remaining))
    names = "n_labeled", "bound", "expected_remaining"
    return dict(zip(names, map(np.array, zip(*points, strict=True)), strict=True))
