"""Frozen predictions, and a random sample of rows that tests them."""

from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils import Bunch, check_random_state

from skgrf._parameters import check_confidence
from skgrf._typing import Ints
from skgrf._values import as_objects, plain
from skgrf._warnings import warn
from skgrf.active._session import Session
from skgrf.active.evaluation._groups import read_groups
from skgrf.active.evaluation._scope import require_one_class_a_row
from skgrf.active.ledger import Draw, Ledger
from skgrf.active.sheets import make_sheet
from skgrf.labels import as_classes, encode_classes
from skgrf.sampling import UNKNOWN, FrozenSample


class Audit:
    """A random sample of rows, which measures the predictions made before it.

    Get one from `ActiveLearner.audit`, or back from `ActiveLearner.audits_`. Answer its
    rows through the learner. The results follow those labels, corrections included,
    and their guarantees hold for any estimator and any size of sample.

    The right answer for a row is the owner's label, or else the consensus of its votes
    with no voice for the model. The frozen predictions follow `rename_classes`.

    There is no result while rows are pending, since one that is watched until it looks
    good has no guarantee. Answer them all, or `close` the audit. A skipped row counts
    against every bound.

    Attributes
    ----------
    rows : ndarray of shape (n_rows,)
        The rows to label, in the order drawn. They are row numbers of the current
        pool, without any that have left it.
    pending : ndarray of shape (n_pending,)
        Those that are neither taught nor skipped yet. A closed audit has none.
    predictions : masked array of shape (n_samples,)
        The frozen predictions, in the pool's order. Rows that were labelled, skipped
        or not yet in the pool are masked. Do not look before you answer.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from skgrf import ActiveLearner
    >>> X, y = make_moons(1000, noise=0.05, random_state=0)
    >>> learner = ActiveLearner().fit(X).run(lambda rows: y[rows], 20, progress=False)
    >>> audit = learner.audit(100, random_state=0)
    >>> _ = learner.teach(audit.rows, y[audit.rows])
    >>> round(audit.accuracy().lower, 2), len(audit.accept().rows)
    (0.97, 880)
    """

    def __init__(self, get_session: Callable[[], Session], draw: Draw) -> None:
        # Both are looked up at each use, since a new fit renumbers the rows.
        self._session, self._name = get_session, (draw.number, draw.time)

    def __repr__(self) -> str:
        if self._find() is None:
            return "<Audit that its learner no longer has>"
        return f"<Audit of {len(self.rows):,} rows, {len(self.pending):,} pending>"

    @property
    def rows(self) -> Ints:
        """The rows to label, in the order drawn."""
        rows = self._draw.rows[self._sample]
        return rows[rows < self._ledger.n_rows]

    @property
    def pending(self) -> Ints:
        """The rows that are neither taught nor skipped yet, unless it is closed."""
        rows = self.rows
        if self._draw.number in self._ledger.closed:
            return rows[:0]
        return rows[~np.isin(rows, list(self._ledger.entries))]

    @property
    def predictions(self) -> np.ma.MaskedArray:
        """The frozen prediction for each row of the pool, masked where it had none."""
        draw, ledger = self._draw, self._ledger
        classes = as_classes(ledger.renamed(each, draw.number) for each in draw.classes)
        rows, codes = draw.rows[: len(draw.predictions)], np.full(ledger.n_rows, -1)
        codes[rows[rows < len(codes)]] = draw.predictions[rows < len(codes)]
        return np.ma.masked_array(classes[codes], codes < 0)

    def close(self) -> None:
        """End the audit early, at the last row that has a label.

        The rows after it are dropped, and any before it that are pending count as
        skipped. With no label at all, the audit is cancelled. This cannot be undone.
        Decide by the time that you have, and not by how the answers look.
        """
        if len(pending := self.pending):
            size = np.flatnonzero(self._is_labeled()).max(initial=-1) + 1
            self._session().close_audit(self._draw, int(size), pending.tolist())

    def table(self, items: Any = None) -> Any:
        """Return the pending rows as a table to fill in. This needs pandas.

        It holds no prediction. `ActiveLearner.teach_table` takes it back.

        Parameters
        ----------
        items : array-like, DataFrame, dict or callable, default=None
            As for `ActiveLearner.query_table`.

        Returns
        -------
        table : pandas.DataFrame
        """
        return make_sheet(self._session(), self.pending, items)

    def accuracy(self, confidence: float = 0.95) -> Bunch:
        """Estimate the accuracy of the frozen predictions.

        They are those of the rows that were neither labelled nor skipped when the
        audit was drawn.

        Parameters
        ----------
        confidence : float, default=0.95
            The least probability that the interval holds the true accuracy.

        Returns
        -------
        accuracy : sklearn.utils.Bunch
            With the floats ``estimate``, ``lower`` and ``upper``.
        """
        check_confidence(confidence)
        estimate, lower, upper = self._read()[0].accuracy(confidence)
        return Bunch(estimate=estimate, lower=lower, upper=upper)

    def report(self, confidence: float = 0.95) -> Any:
        """Estimate each class's precision and recall. This needs pandas.

        They are those of the frozen predictions, as for `accuracy`.

        Parameters
        ----------
        confidence : float, default=0.95
            The least probability, for each interval alone, that it holds its value.

        Returns
        -------
        report : pandas.DataFrame
            By class: "precision" and "recall", each also with "_lower" and "_upper",
            and "support", the audited rows of the class. An estimate is NaN if no
            audited row bears on it.
        """
        import pandas as pd

        check_confidence(confidence)
        sample, _, classes = self._read()
        codes = range(len(classes))
        report = pd.DataFrame(
            [sample.precision_and_recall(code, confidence).ravel() for code in codes],
            pd.Index(classes, name="class", tupleize_cols=False),
            [
                f"{a}{b}"
                for a in ("precision", "recall")
                for b in ("", "_lower", "_upper")
            ],
        )
        return report.assign(support=[np.sum(sample.labels == code) for code in codes])

    def class_shares(
        self, confidence: float = 0.95, *, by: Any = None
    ) -> dict[str, np.ndarray]:
        """Estimate each class's share of the whole pool, as it was at the draw.

        The better the predictions, the narrower the intervals. A class that no row
        has been given is left out, unless the learner's `classes` lists it.

        Parameters
        ----------
        confidence : float, default=0.95
            The least probability, for each class, that its interval holds its share.
        by : array-like, dict or callable, default=None
            A group for each row of the pool, such as its region, given as the items of
            `ActiveLearner.query_table` are. The shares are then those within each
            group. Choose the groups without regard to the audit's answers.

        Returns
        -------
        shares : dict of ndarray of shape (n_classes,)
            The columns "class", "share", "lower" and "upper", for ``pandas.DataFrame``.
            With `by` there is also "group", and a line for each group and class.
        """
        check_confidence(confidence)
        sample, others, classes = self._read()
        if by is None:
            return _shares(sample, others, classes, confidence)
        names, groups = read_groups(by, self._session(), self._draw)
        predicted, rest = np.split(groups, [len(sample.predictions)])
        parts = [
            {"group": names[[k] * len(classes)]}
            | _shares(
                sample.within(predicted == k), others[rest == k], classes, confidence
            )
            for k in range(len(names))
        ]
        return {name: np.concatenate([e[name] for e in parts]) for name in parts[0]}

    def accept(self, precision: float = 0.95, confidence: float = 0.9) -> Bunch:
        """Return as many of the frozen predictions as can be taken without review.

        Choose both arguments before you look at the result.

        Parameters
        ----------
        precision : float, default=0.95
            The least share of the returned labels that must be right. It holds for
            them all together, not for each class.
        confidence : float, default=0.9
            The least probability that this is so.

        Returns
        -------
        accepted : sklearn.utils.Bunch
            With ``rows``, which have no label yet, the most confident first, and
            their frozen predictions as ``labels``. Both are empty if the audit is too
            small, or found too many errors, to vouch for any.
        """
        check_confidence(confidence)
        if not (isinstance(precision, Real) and 0 < precision <= 1):
            raise ValueError(
                f"precision must be above 0 and at most 1, not {precision!r}."
            )
        sample, _, classes = self._read()
        rows = self._draw.rows[: len(sample.predictions)]
        labeled = self._session().answers.rows
        wanted = (rows < self._ledger.n_rows) & ~np.isin(rows, labeled)
        places = sample.accept(wanted, precision, confidence)
        return Bunch(rows=rows[places], labels=classes[sample.predictions[places]])

    @property
    def _ledger(self) -> Ledger:
        return self._session().ledger

    @property
    def _draw(self) -> Draw:
        draw = self._find()
        if draw is None:
            raise ValueError(
                "The learner has been fitted again, and no longer has this audit. Only "
                "a journal keeps audits from one fit to the next. Draw a new one."
            )
        return draw

    def _find(self) -> Draw | None:
        draws = {(draw.number, draw.time): draw for draw in self._ledger.draws}
        return draws.get(self._name)

    @property
    def _sample(self) -> Ints:
        return self._draw.sample[: self._ledger.closed.get(self._draw.number)]

    def _is_labeled(self) -> list[bool]:
        ledger, rows = self._ledger, self._draw.rows[self._sample].tolist()
        return [ledger.label_of(row) is not None for row in rows]

    def _read(self) -> tuple[FrozenSample, Ints, np.ndarray]:
        """Return the sample, the labels of the rows not predicted, and the classes."""
        self._session().refresh()
        session, draw, drawn = self._session(), self._draw, self._sample
        if not any(self._is_labeled()):
            raise ValueError(
                f"None of the audit's {len(drawn):,} rows has a label. Teach them, as "
                "in learner.teach(audit.rows, labels), or draw a new audit."
            )
        if len(pending := self.pending):
            raise ValueError(
                f"{len(pending):,} of the audit's {len(drawn):,} rows are still "
                f"pending, such as row {pending[0]}, so it has no result yet. Teach "
                "the rest, which are audit.pending, or end it here with audit.close()."
            )
        _warn_of_changed_classes(session, draw)
        rows = np.r_[draw.rows[drawn], draw.rows[len(draw.predictions) :]]
        labels = [session.ledger.label_of(row) for row in rows.tolist()]
        frozen = [session.ledger.renamed(each, draw.number) for each in draw.classes]
        names = dict.fromkeys([*session.known.classes, *frozen, *labels])
        names.pop(None, None)
        classes, codes = encode_classes(as_objects(names))
        code_of = dict(zip(names, codes.tolist(), strict=True)) | {None: UNKNOWN}
        predictions = np.array([code_of[each] for each in frozen])
        given, others = np.split(np.array([code_of[k] for k in labels]), [len(drawn)])
        sample = FrozenSample(predictions[draw.predictions], drawn, given)
        return sample, others, classes


def _shares(
    sample: FrozenSample, others: Ints, classes: np.ndarray, confidence: float
) -> dict[str, np.ndarray]:
    share, lower, upper = sample.class_shares(others, len(classes), confidence)
    return {"class": classes, "share": share, "lower": lower, "upper": upper}


def audits_of(get_session: Callable[[], Session]) -> list[Audit]:
    """Return the audits that were not cancelled, the latest last."""
    ledger = get_session().ledger
    return [
        Audit(get_session, e) for e in ledger.draws if ledger.closed.get(e.number) != 0
    ]


def start_audit(
    get_session: Callable[[], Session], n_rows: int, random_state: Any
) -> Audit:
    """Freeze the predictions, and draw the rows that will test them."""
    session = get_session()
    model, taken = session.model, np.array(sorted(session.ledger.entries), np.intp)
    require_one_class_a_row(model.kind, "audit")
    candidates = np.delete(np.arange(model.n_rows), taken)
    if not len(candidates):
        raise ValueError(
            "Every row is labelled or skipped, so there is no prediction to audit. To "
            "audit the skipped rows, first call forget on them."
        )
    seed = check_random_state(random_state).randint(2**31)
    predicted, probabilities = model.predict(model.X), model.predict_proba(model.X)
    columns = model.kind.encode(plain(list(predicted)), session.answers.classes)
    confidence = probabilities[candidates, columns[candidates]]
    ranked = candidates[np.argsort(-confidence, kind="stable")]
    classes, codes = encode_classes(predicted[ranked])
    # With the size in the seed, a later audit does not echo an earlier one's draws.
    generator = np.random.default_rng([seed, len(ranked)])
    drawn = generator.choice(len(ranked), min(n_rows, len(ranked)), replace=False)
    sample = np.argsort(ranked)[drawn]
    if n_done := sum(not len(audit.pending) for audit in audits_of(get_session)):
        warn(
            f"This is audit number {n_done + 1} of the pool, and a confidence holds "
            "for each alone. If you will report the best, or repeat until one passes, "
            "share the risk between them: for five at 0.95 in all, ask each for 0.99."
        )
    draw = session.draw(np.r_[ranked, taken], plain(list(classes)), codes, sample)
    return Audit(get_session, draw)


def _warn_of_changed_classes(session: Session, draw: Draw) -> None:
    """Warn if a predicted class has been merged or split since `draw`."""
    ledger = session.ledger
    frozen = {ledger.renamed(each, draw.number) for each in draw.classes}
    for each in frozen.intersection(ledger.renames.split_since(draw.number)):
        warn(
            f"The classes have changed since this audit was drawn: the merge into "
            f"{each!r} has been undone, and its frozen predictions still say so. Draw "
            "a new audit for the classes as they are now."
        )
        return
    before: dict[tuple, Any] = {}
    changes = []
    for record in (e for step in ledger.in_force for e in step):
        if record["action"] == "rename":
            continue
        answer, number = (record["row"], record.get("by")), record["step"]
        old, new = (ledger.renamed(record[k], number) for k in ("previous", "label"))
        if number < draw.number:
            before[answer] = new
        elif old in frozen and new not in (old, None):
            changes.append((answer, old, new))
    known = {*before.values(), *frozen, *session.known.declared}
    for answer, old, new in changes:
        is_split = (
            before.get(answer) == old and new not in known and new in session.counts
        )
        if is_split or old not in session.counts:
            warn(
                f"The classes have changed since this audit was drawn: rows of {old!r} "
                f"are now {new!r}. Its frozen predictions still say {old!r}, and count "
                "as wrong there. Draw a new audit for the classes as they are now."
            )
            return
