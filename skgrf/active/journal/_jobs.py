"""The records of a certification's steps."""

from dataclasses import fields
from math import expm1
from typing import Any

from skgrf.active.journal._lines import from_json, to_json
from skgrf.active.ledger import Freeze, Goal, JobStep, Ledger, Round
from skgrf.labels import LabelKind


def job_record(step: JobStep) -> dict[str, Any]:
    """Return what a journal keeps of `step`, but for its number and time."""
    record: dict[str, Any] = {"action": "certify"}
    if isinstance(step, Goal):
        record |= {"part": "goal", "measure": step.measure, "share": step.share}
        record |= {"confidence": step.confidence, "target": to_json(step.target)}
        return record | {"rows": step.rows}
    if isinstance(step, Freeze):
        record |= {"part": "freeze", "job": step.job, "rows": []}
        record |= {"classes": to_json(step.labels), "predictions": step.predictions}
        return record | {"probabilities": step.probabilities}
    record |= {"part": "round", "job": step.job, "rows": step.rows}
    record |= {"inclusion": step.inclusion, "stake": step.stake}
    record |= {"guesses": to_json(step.guesses), "chances": step.chances}
    record |= {"n_labeled": step.n_labeled, "bound": step.bound}
    return record | {"forecast": step.forecast}


def read_job_step(record: dict[str, Any], ledger: Ledger, kind: LabelKind) -> JobStep:
    """Undo `job_record`, or raise ValueError."""
    if record["part"] == "goal":
        return _read_goal(record)
    if record["job"] not in ledger.jobs:
        raise ValueError("it belongs to no certification")
    if record["part"] == "freeze":
        return _read_freeze(record, ledger.jobs[record["job"]][0], kind)
    if record["part"] == "round":
        return _read_round(record)
    raise ValueError(f"{record['part']!r} is not a part of a certification")


def _read_goal(record: dict[str, Any]) -> Goal:
    measure, share, confidence = (record[k] for k in ("measure", "share", "confidence"))
    if measure not in ("accuracy", "recall") or not 0 < share <= 1 > confidence > 0:
        raise ValueError("its goal cannot be certified")
    rows, target = record["rows"], from_json(record["target"])
    return Goal(
        record["step"], rows, measure, share, confidence, target, record["time"]
    )


def _read_freeze(record: dict[str, Any], goal: Goal, kind: LabelKind) -> Freeze:
    labels, predictions = from_json(record["classes"]), record["predictions"]
    probabilities = record["probabilities"]
    if not (
        len(predictions) == len(probabilities) == len(goal.rows)
        and set(predictions) <= set(range(len(labels)))
        and all(each is None or kind.is_valid(each) for each in labels)
    ):
        raise ValueError("its predictions do not go with its pool and classes")
    return Freeze(
        record["step"], goal.number, labels, predictions, probabilities, record["time"]
    )


def _read_round(record: dict[str, Any]) -> Round:
    record = record | {
        "number": record["step"],
        "guesses": from_json(record["guesses"]),
    }
    step = Round(**{field.name: record[field.name] for field in fields(Round)})
    if not (
        len(step.rows) == len(step.inclusion) == len(step.guesses) == len(step.chances)
        and all(0 <= -expm1(-step.stake) < each <= 1 for each in step.inclusion)
    ):
        raise ValueError("its probabilities do not go with its rows and stake")
    return step
