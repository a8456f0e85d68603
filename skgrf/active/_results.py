"""The label of every row of the pool, as it stands."""

from typing import Any

import numpy as np

from skgrf._typing import Floats
from skgrf.active._models import Model
from skgrf.active._session import Session


def require_one_class_a_row(model: Model, method: str) -> None:
    """Refuse a pool whose labels are not single classes."""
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
    """Return a DataFrame of each row's label, source and probability."""
    import pandas as pd

    model, answers = session.model, session.answers
    require_one_class_a_row(model, "results")
    predicted, probabilities = predict_pool(model)
    labels = predicted.astype(answers.classes.dtype)
    sources = np.full(model.n_rows, "predicted")
    if not has_probabilities:
        probabilities[:] = np.nan
    labels[answers.rows], sources[answers.rows] = answers.labels, "taught"
    probabilities[answers.rows] = 1
    if session.ids is not None:
        index = pd.Index(session.ids, name="id", tupleize_cols=False)
    elif model.ids is not None:
        index = pd.Index(model.ids, name="node")
    elif isinstance(model.X, pd.DataFrame | pd.Series):
        index = model.X.index
    else:
        index = pd.RangeIndex(model.n_rows, name="row")
    columns = {"label": labels, "source": sources, "probability": probabilities}
    return pd.DataFrame(columns, index)
