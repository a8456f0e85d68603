"""The label of every row of the pool."""

from typing import Any

import numpy as np

from skgrf.active._session import Session
from skgrf.active.evaluation import require_whole_rows
from skgrf.active.identity import is_default


def make_results(session: Session) -> Any:
    """Return a DataFrame of each row's label, its source and how sure it is."""
    import pandas as pd

    model, kind, answers = session.model, session.kind, session.model.consensus
    require_whole_rows(kind, "results")
    y, spread = (
        model.predict_std(model.X) if model.has_std else (model.predict(model.X), None)
    )
    # From labels that are all alike, every probability is 1.
    if hasattr(model.template, "predict_proba") and model.labels_differ:
        spread = model.predict_proba(model.X)
    taught = answers.y
    y = np.array(y, taught.dtype if kind.has_classes else None)
    if len(taught):
        y = y.astype(np.result_type(y, taught))
        y[answers.rows] = taught
    sources = np.full(model.n_rows, "predicted")
    sources[answers.rows] = "taught"
    if answers.poll is not None:
        poll = answers.poll
        is_voted = poll.is_open & (poll.rows < model.n_rows)
        given = poll.spread_for(answers.known.classes)
        shape = model.n_rows, *given.shape[1:]
        spread = np.full(shape, np.nan) if spread is None else np.array(spread, float)
        spread[poll.rows[is_voted]] = given[is_voted]
        sources[poll.rows[is_voted]] = "voted"
    columns = {"label": kind.from_y(y, answers.classes), "source": sources}
    decided = np.flatnonzero(sources == "taught")
    columns |= kind.result_columns(y, spread, decided, answers.classes)
    return pd.DataFrame(columns, pool_index(session))


def pool_index(session: Session) -> Any:
    """Return the rows' ids, node ids, own pandas index, or else their numbers."""
    import pandas as pd

    model = session.model
    if session.pool.ids is not None:
        return pd.Index(session.pool.ids, name="id", tupleize_cols=False)
    if model.ids is not None:
        return pd.Index(model.ids, name="node")
    if isinstance(model.X, pd.DataFrame | pd.Series) and not is_default(model.X.index):
        return model.X.index
    return pd.RangeIndex(model.n_rows, name="row")
