"""The labels behind the field's mean at a row, and the members' parts in the result."""

from typing import Any

import numpy as np

from skgrf._typing import Floats, Ints
from skgrf._warnings import warn
from skgrf.active.adapters import Adapter, FieldAdapter, last_step
from skgrf.exceptions import UnreachedWarning
from skgrf.grf import Field, TargetField


def can_explain(model: Adapter) -> bool:
    """Tell whether the predictions rest on a field."""
    return isinstance(model, FieldAdapter)


def labels_behind(model: Adapter, row: int) -> tuple[Ints, np.ndarray, Floats]:
    """Return the labelled rows that reach `row`, heaviest first, labels and weights."""
    posterior, answers = model.field().posterior, model.consensus
    places = posterior.labels.nodes.searchsorted(model.nodes[answers.rows])
    weights = posterior.weights_at(int(model.nodes[row]))[places]
    order = np.lexsort((answers.rows, -weights))[: np.count_nonzero(weights)]
    labels = model.kind.from_y(answers.y, answers.classes)
    return answers.rows[order], np.asarray(labels)[order], weights[order]


def explain_row(model: Adapter, row: int) -> Any:
    """Return the DataFrame that `ActiveLearner.explain` describes."""
    import pandas as pd

    if not can_explain(model):
        raise TypeError(
            "explain reads the field of one of skgrf's graph estimators, which "
            f"{last_step(model.template)!r} does not have. To use another model, list "
            "it in the estimators of a StackedGRFClassifier or a GRFRegressor."
        )
    if not len(model.answers.rows) and model.hints is None:
        raise ValueError("There is no label to explain a row by yet. Teach some.")
    field, node = model.field(), int(model.nodes[row])
    lines = [
        {"source": "label", "row": other, "label": label, "weight": weight}
        for other, label, weight in zip(*labels_behind(model, row), strict=True)
    ]
    if isinstance(field, Field):
        lines = _member_lines(field, node) + lines + _hint_lines(field, node)
    elif isinstance(field, TargetField) and field.targets.size and field.fitted.members:
        describe = _tag_lines if model.kind.has_classes else _number_lines
        lines = describe(field, node) + lines
    if not any(line["source"] in ("label", "prior") for line in lines):
        warn(f"No label reaches row {row}, so none is listed.", UnreachedWarning)
    columns = ["source", "row", "label", "weight", "rival", "log_odds"]
    # As objects, or the gaps would turn whole numbers into floats.
    table = pd.DataFrame(lines, columns=columns, dtype=object)
    return table.astype({"row": "Int64", "weight": float, "log_odds": float})


def _hint_lines(field: Field, node: int) -> list[dict]:
    if field.prior_mean is None:
        return []
    pull = field.posterior.pull[node]
    return [
        {"source": "prior", "label": field.classes[k], "weight": pull[k]}
        for k in np.argsort(-pull, kind="stable")[: np.count_nonzero(pull)]
    ]


def _member_lines(field: Field, node: int) -> list[dict]:
    is_clamped = field.is_labeled[node] and not field.prior.noise
    if is_clamped or not (parts := field.logit_parts(node)):
        return []
    logits = np.sum(list(parts.values()), axis=0)
    if np.isfinite(logits).sum() < 2:
        return []
    best, rival = np.argsort(-logits, kind="stable")[:2]
    names = {"label": field.classes[best], "rival": field.classes[rival]}
    return [
        {"source": name, **names, "log_odds": part[best] - part[rival]}
        for name, part in parts.items()
    ]


def _tag_lines(field: TargetField, node: int) -> list[dict]:
    best = field.outputs[node].argmax()
    return [
        {"source": name, "label": field.names[best], "log_odds": part[best]}
        for name, part in field.parts_at(node).items()
    ]


def _number_lines(field: TargetField, node: int) -> list[dict]:
    weights, to_unit = field.weights, field.fitted.combiner.link
    return [
        {
            "source": name,
            "label": to_unit(part / weights[name])[0] if weights[name] else np.nan,
            "weight": weights[name],
        }
        for name, part in field.parts_at(node).items()
    ]
