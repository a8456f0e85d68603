"""Frozen predictions, and a random sample of rows that tests them."""

from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils import Bunch, check_random_state

from skgrf._typing import Ints, Mask
from skgrf._values import as_values
from skgrf.active._base import BaseLearner, session_of
from skgrf.active._results import predict_pool, require_one_class_a_row
from skgrf.active.ledger._ledger import Draw, Ledger, plain
from skgrf.active.sheets._writing import make_sheet
from skgrf.labels import encode_classes
from skgrf.sampling import UNKNOWN, FrozenSample


class Audit:
    """A random sample of rows, which measures the predictions made before it.

    Get one from `ActiveLearner.audit`, or back from `ActiveLearner.audits_`. Answer its
    rows through the learner. The results follow those labels, corrections included,
    and their guarantees hold for any estimator and any size of sample.

    A skipped row counts against every bound. An audit that is answered from its first
    row up to some point is a smaller audit, provided that you did not choose that
    point by the results. Any other gap is refused.

    Attributes
    ----------
    rows : ndarray of shape (n_rows,)
        The rows to label, in the order drawn. They are row numbers of the current
        pool, without any that have left it.
    pending : ndarray of shape (n_pending,)
        Those that are neither taught nor skipped yet.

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

    def __init__(self, learner: BaseLearner, draw: Draw) -> None:
        # The draw is looked up at each use, since a new fit renumbers the rows.
        self._learner, self._name = learner, (draw.number, draw.time)

    def __repr__(self) -> str:
        if self._find() is None:
            return "<Audit that its learner no longer has>"
        return f"<Audit of {len(self.rows):,} rows, {len(self.pending):,} pending>"

    @property
    def rows(self) -> Ints:
        """The rows to label, in the order drawn."""
        rows = self._draw.rows[self._draw.sample]
        return rows[rows < self._ledger.n_rows]

    @property
    def pending(self) -> Ints:
        """The rows that are neither taught nor skipped yet."""
        rows = self.rows
        return rows[self._is_pending(rows)]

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
        return make_sheet(session_of(self._learner), self.pending, items)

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
        _check_confidence(confidence)
        estimate, lower, upper = self._read()[0].accuracy(confidence)
        return Bunch(estimate=estimate, lower=lower, upper=upper)

    def class_shares(self, confidence: float = 0.95) -> dict[str, np.ndarray]:
        """Estimate each class's share of the whole pool, as it was at the draw.

        The better the predictions, the narrower the intervals. A class that no row
        has been given is left out, unless the learner's `classes` lists it.

        Parameters
        ----------
        confidence : float, default=0.95
            The least probability, for each class, that its interval holds its share.

        Returns
        -------
        shares : dict of ndarray of shape (n_classes,)
            The columns "class", "share", "lower" and "upper", for ``pandas.DataFrame``.
        """
        _check_confidence(confidence)
        sample, others, classes = self._read()
        share, lower, upper = sample.class_shares(others, len(classes), confidence)
        return {"class": classes, "share": share, "lower": lower, "upper": upper}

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
        _check_confidence(confidence)
        if not (isinstance(precision, Real) and 0 < precision <= 1):
            raise ValueError(
                f"precision must be above 0 and at most 1, not {precision!r}."
            )
        sample, _, classes = self._read()
        rows = self._draw.rows[: len(sample.predictions)]
        labeled = session_of(self._learner).answers.rows
        wanted = (rows < self._ledger.n_rows) & ~np.isin(rows, labeled)
        places = sample.accept(wanted, precision, confidence)
        return Bunch(rows=rows[places], labels=classes[sample.predictions[places]])

    @property
    def _ledger(self) -> Ledger:
        return session_of(self._learner).ledger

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

    def _is_pending(self, rows: Ints) -> Mask:
        """Mark the rows that wait for an answer. An absent one cannot get any."""
        ledger = self._ledger
        return (rows < ledger.n_rows) & ~np.isin(rows, list(ledger.entries))

    def _answered(self) -> Ints:
        """Return the start of the sample, up to the first pending row."""
        draw, ledger = self._draw, self._ledger
        rows = draw.rows[draw.sample]
        is_labeled = np.array([ledger.label_of(row) is not None for row in rows])
        if not is_labeled.any():
            raise ValueError(
                f"None of the audit's {len(rows):,} rows has a label yet. Teach them, "
                "as in learner.teach(audit.rows, labels)."
            )
        is_pending = self._is_pending(rows)
        end = is_pending.argmax() if is_pending.any() else len(rows)
        if is_labeled[end:].any():
            raise ValueError(
                f"{is_pending.sum():,} of the audit's {len(rows):,} rows are still "
                f"pending, such as row {rows[end]}, while later ones have a label. "
                "Those may be the easy ones. Teach the rest, which are audit.pending, "
                "or skip them to have them count against every bound."
            )
        return draw.sample[:end]

    def _read(self) -> tuple[FrozenSample, Ints, np.ndarray]:
        """Return the sample, the labels of the rows not predicted, and the classes."""
        draw, ledger, drawn = self._draw, self._ledger, self._answered()
        rows = np.r_[draw.rows[drawn], draw.rows[len(draw.predictions) :]]
        labels = [plain(ledger.label_of(row)) for row in rows.tolist()]
        known = session_of(self._learner).answers.classes
        met = dict.fromkeys([*map(plain, known), *draw.classes, *labels])
        met.pop(None, None)
        classes, codes = encode_classes(as_values(list(met)))
        code_of = dict(zip(met, codes.tolist(), strict=True)) | {None: UNKNOWN}
        predictions = np.array([code_of[each] for each in draw.classes])
        given, others = np.split(np.array([code_of[k] for k in labels]), [len(drawn)])
        sample = FrozenSample(predictions[draw.predictions], drawn, given)
        return sample, others, classes


def start_audit(learner: BaseLearner, n_rows: int, random_state: Any) -> Audit:
    """Freeze the learner's predictions, and draw the rows that will test them."""
    session = session_of(learner)
    model, taken = session.model, np.array(sorted(session.ledger.entries), np.intp)
    require_one_class_a_row(model, "audit")
    candidates = np.delete(np.arange(model.n_rows), taken)
    if not len(candidates):
        raise ValueError(
            "Every row is labelled or skipped, so there is no prediction to audit. To "
            "audit the skipped rows, first call forget on them."
        )
    seed = check_random_state(random_state).randint(2**31)
    predicted, probabilities = predict_pool(model)
    ranked = candidates[np.argsort(-probabilities[candidates], kind="stable")]
    classes, codes = encode_classes(predicted[ranked])
    # With the size in the seed, a later audit does not echo an earlier one's draws.
    generator = np.random.default_rng([seed, len(ranked)])
    drawn = generator.choice(len(ranked), min(n_rows, len(ranked)), replace=False)
    sample = np.argsort(ranked)[drawn]
    draw = session.freeze(np.r_[ranked, taken], plain(list(classes)), codes, sample)
    return Audit(learner, draw)


def _check_confidence(confidence: Any) -> None:
    if not (isinstance(confidence, Real) and 0 < float(confidence) < 1):
        raise ValueError(f"confidence must lie between 0 and 1, not {confidence!r}.")
