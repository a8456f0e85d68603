"""The labels in a journal, with no pool or model."""

import os
from pathlib import Path

from sklearn.utils import Bunch

from skgrf.active.journal._parsing import parse, warn_of_torn
from skgrf.active.ledger import AnswerCache, Answers
from skgrf.labels import KnownClasses


def read_journal(path: str | os.PathLike) -> Bunch:
    """Read the labels in a journal, with no pool or model.

    The file is neither locked nor changed, so another process may be writing to it.

    Parameters
    ----------
    path : str or path-like
        The journal.

    Returns
    -------
    journal : sklearn.utils.Bunch
        With ``labeled``, ``labels``, ``skipped`` and ``history``, which are as the
        attributes of `ActiveLearner`, and ``n_rows``, the size of the pool. For a pool
        of node ids, ``nodes`` lists the ids of ``labeled``; otherwise it is None.
        ``task`` is "classification", "regression" or "multilabel". ``classes`` lists
        the classes that have a label, or the tags of the columns of ``labels``. Votes
        are merged as for an audit, with no voice for a model.

        A journal that knows rows by id has no row numbers, so ``labeled``,
        ``skipped`` and ``n_rows`` are None. It has ``ids``, which go with ``labels``,
        and ``skipped_ids``. These two are None for any other journal.

    Examples
    --------
    >>> import tempfile
    >>> from skgrf import ActiveLearner, read_journal
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     learner = ActiveLearner(journal=f"{folder}/labels.jsonl")
    ...     learner.fit([[0.0], [1.0], [2.0]]).teach([2, 0], ["b", "a"]).close()
    ...     journal = read_journal(learner.journal)
    >>> journal.labeled.tolist(), journal.labels.tolist()
    ([2, 0], ['b', 'a'])
    """
    contents = parse(Path(path).expanduser().read_bytes(), str(path))
    warn_of_torn(contents.torn, str(path))
    ledger, nodes, keys = contents.ledger, contents.nodes, contents.keys
    cache = AnswerCache(Answers.empty(contents.kind, KnownClasses()))
    update = cache.prepare({**ledger.entries, **ledger.absent}, {}, ledger.columns)
    cache.commit(update, ledger.poll)
    answers = cache.answers
    journal = Bunch(
        labeled=answers.rows,
        nodes=[nodes.get(row) for row in answers.rows.tolist()] if nodes else None,
        labels=answers.y,
        skipped=answers.skipped,
        history=ledger.records(keys),
        n_rows=ledger.n_rows,
        ids=None,
        skipped_ids=None,
        task=contents.kind.name,
        classes=answers.classes,
    )
    if keys is not None:
        journal.update(labeled=None, skipped=None, n_rows=None)
        journal.ids = [keys[row] for row in answers.rows]
        journal.skipped_ids = [keys[row] for row in answers.skipped]
    return journal
