"""The label of every row of the pool, as it stands."""

from typing import Any

import numpy as np

from skgrf._typing import Floats
from skgrf.active._session import Session
from skgrf.active._tasks import LABELS
from skgrf.active.adapters import Model, TargetModel


def require_one_class_a_row(model: Model, method: str) -> None:
    """Refuse a pool whose labels are not single classes."""
    if model.task != "classification":
        raise TypeError(
            f"{method} needs one class for each row, and these labels are "
            f"{LABELS[model.task]}. To measure the predictions, label rows that were "
            "drawn at random, and pass them to score before you teach them."
        )
    if model.lengths is not None:
        raise TypeError(
            f"{method} needs one class for each row, and these rows are sequences. "
            "Score a KernelCRF on sequences that were drawn at random and held out."
        )


def predict_pool(model: Model) -> tuple[np.ndarray, Floats]:
    """Return what `predict` gives for the pool, and the probability of each."""
    predicted, probabilities = model.predict(model.X), model.predict_proba(model.X)
    columns = {label: k for k, label in enumerate(model.answers.classes.tolist())}
    codes = [columns[label] for label in predicted.tolist()]
    return predicted, probabilities[np.arange(len(codes)), codes]


def make_results(session: Session, has_probabilities: bool) -> Any:
    """Return a DataFrame of each row's label, its source and how sure it is."""
    import pandas as pd

    model = session.model
    if not isinstance(model, TargetModel):
        labels, doubts = _classes(model, has_probabilities)
    elif model.task == "regression":
        labels, doubts = _values(model)
    else:
        labels, doubts = _tags(model, has_probabilities)
    sources = np.full(model.n_rows, "predicted")
    sources[model.answers.rows] = "taught"
    if session.ids is not None:
        index = pd.Index(session.ids, name="id", tupleize_cols=False)
    elif model.ids is not None:
        index = pd.Index(model.ids, name="node")
    elif isinstance(model.X, pd.DataFrame | pd.Series):
        index = model.X.index
    else:
        index = pd.RangeIndex(model.n_rows, name="row")
    return pd.DataFrame({"label": labels, "source": sources} | doubts, index)


def _classes(model: Model, has_probabilities: bool) -> tuple[Any, dict[str, Any]]:
    require_one_class_a_row(model, "results")
    answers = model.answers
    predicted, probabilities = predict_pool(model)
    labels = predicted.astype(answers.classes.dtype)
    if not has_probabilities:
        probabilities[:] = np.nan
    labels[answers.rows], probabilities[answers.rows] = answers.labels, 1
    return labels, {"probability": probabilities}


def _values(model: TargetModel) -> tuple[Any, dict[str, Any]]:
    if model.has_std:
        values, std = np.array(model.predict_std(model.X), float)
    else:
        values, std = (
            model.predict(model.X).astype(float),
            np.full(model.n_rows, np.nan),
        )
    values[model.answers.rows], std[model.answers.rows] = model.answers.labels, 0
    return values, {"std": std}


def _tags(model: TargetModel, has_probabilities: bool) -> tuple[Any, dict[str, Any]]:
    answers, marks = model.answers, np.array(model.predict(model.X))
    probabilities = np.full(marks.shape, np.nan)
    if has_probabilities:
        probabilities[:] = model.predict_proba(model.X)
    marks[answers.rows] = probabilities[answers.rows] = answers.labels
    names = [f"probability_{tag}" for tag in answers.classes.tolist()]
    return model.as_labels(marks), dict(zip(names, probabilities.T, strict=True))
