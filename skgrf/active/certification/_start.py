"""Starting a certification, or finding the one that is under way."""

from numbers import Real
from typing import Any

import numpy as np

from skgrf._parameters import check_confidence
from skgrf._values import plain, show
from skgrf._warnings import warn
from skgrf.active.certification._evidence import Evidence
from skgrf.active.certification._job import Certification, Learner
from skgrf.active.certification._measures import measure_of
from skgrf.active.evaluation import require_whole_rows
from skgrf.active.ledger import Goal
from skgrf.labels import LabelKind


def certifications_of(learner: Learner) -> list[Certification]:
    """Return a learner's certifications, the latest last."""
    jobs = learner._fitted().ledger.jobs.values()
    return [Certification(learner, goal) for goal, _ in jobs]


def start_certification(
    learner: Learner, accuracy: Any, recall: Any, target: Any, confidence: Any
) -> Certification:
    """Return the job that has this goal and pool, which is started if there is none."""
    session = learner._fitted()
    measure, share = _read_share(accuracy, recall, target)
    check_confidence(confidence)
    _check_kind(session.kind, measure)
    session.refresh()
    rows, target = list(range(session.model.n_rows)), plain(target)
    target = session.retired.get(target, target)
    goal = Goal(session.ledger.n_steps, rows, measure, share, float(confidence), target)
    rivals = []
    for old, _ in session.ledger.jobs.values():
        if sorted(old.rows) != rows or old.measure != measure:
            continue
        evidence = Evidence(session, old)
        if evidence.renamed(old.target, old.number) == target:
            if (old.share, old.confidence) == (goal.share, goal.confidence):
                return Certification(learner, old)
            rivals += [old] if evidence.staked and not evidence.is_done else []
    if obstacle := measure_of(session, goal).obstacle():
        raise ValueError(obstacle)
    if confidence < 0.5:
        warn(
            f"A promise at confidence {confidence:g} is broken too often to use. "
            f"For that risk of breaking it, pass confidence={1 - confidence:g}."
        )
    for old in rivals[-1:]:
        warn(
            f"An unfinished job for {old.measure} {old.share:g} is left behind, and "
            "its evidence does not carry over. A confidence holds for each job alone, "
            "so do not start again because the answers looked bad."
        )
    session.certify(goal)
    return certifications_of(learner)[-1]


def _read_share(accuracy: Any, recall: Any, target: Any) -> tuple[str, float]:
    if (accuracy is None) == (recall is None):
        raise ValueError(
            "Give either accuracy or recall, as in certify(accuracy=0.95) or "
            'certify(recall=0.95, target="relevant").'
        )
    if (target is None) != (recall is None):
        raise ValueError(
            "recall needs a target, the class to find, and accuracy takes none. Got "
            f"target={show(target)}."
        )
    if target is not None and (not np.isscalar(target) or target != target):
        raise ValueError(
            f"target must be one class, a number or text, not {target!r}. To find "
            "several, teach them under one name."
        )
    measure, share = ("accuracy", accuracy) if recall is None else ("recall", recall)
    if isinstance(share, bool) or not (
        isinstance(share, Real) and 0 < float(share) <= 1
    ):
        raise ValueError(
            f"{measure} must be above 0 and at most 1, such as 0.95, not {share!r}."
        )
    return measure, float(str(share) if isinstance(share, np.floating) else share)


def _check_kind(kind: LabelKind, measure: str) -> None:
    require_whole_rows(kind, "certify")
    if not (kind.one_class_a_row if measure == "recall" else kind.has_classes):
        needs = "one class" if measure == "recall" else "a class or tags"
        raise TypeError(
            f"Certifying {measure} needs {needs} for each row, and these labels are "
            f"{kind.description}. Use a classifier as the estimator."
        )
