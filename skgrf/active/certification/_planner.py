"""Choosing a certification's next round. This sets the cost, and not the guarantee.

benchmarks/certify/tuning.py chooses the constants, with those of the measures.
"""

from collections.abc import Callable
from functools import cached_property
from math import ceil
from typing import Any

import numpy as np

from skgrf._typing import Floats, Ints, Mask
from skgrf.active.certification._evidence import Evidence
from skgrf.active.certification._measures import Opinion
from skgrf.active.ledger import Freeze, Round
from skgrf.query import QueryState, QueryStrategy
from skgrf.sampling import Plan, cheapest_plan

# No model is trusted to judge itself on fewer labels.
_MIN_LABELS = 20
# The latest answers, which correct the model's chances.
_N_RECENT = 200
# Errors that the model does not suspect, spread over the pool, per error allowed.
_SURPRISES = 0.04
# The share of the missing wealth to plan for. Luck often brings in the rest.
_AIM = 0.35
_LAST_STRETCH = 0.3  # of log-wealth, which is planned for as a whole
# The most doubtful rows are drawn at this rate, and not all before the sample.
_MAX_HAZARD = 1.0
# Sampling gives way to learning at this many expected errors, per error allowed.
_RELAPSE = 1.5
# The predictions are frozen anew to be rid of this many, per error allowed.
_WORTH_FREEZING = 0.25
# The fewest rows of a random round, and of any batch that is cut short near the end.
MIN_BATCH = 10


class Planner:
    """The way from the present evidence to the goal, by the present model."""

    def __init__(
        self,
        evidence: Evidence,
        get_state: Callable[[Ints], QueryState],
        strategy: QueryStrategy,
    ) -> None:
        self._evidence, self._measure = evidence, evidence.measure
        self._get_state, self._strategy = get_state, self._measure.strategy(strategy)
        self._open = self._in_order(~evidence.is_answered)  # pending, or still free
        self._is_free = ~evidence.is_drawn[self._open]
        # Skipped rows may all be errors, so this many more would break the promise.
        self._n_errors = max(evidence.allowed + 1 - int(evidence.is_skipped.sum()), 1)

    @cached_property
    def obstacle(self) -> str | None:
        """Why no further round can finish the job, and what to do, if that is so."""
        evidence, session = self._evidence, self._evidence.session
        absent = evidence.rows[evidence.is_unknown]
        absent = absent[absent >= session.model.n_rows]
        if len(absent) and session.keys:
            return (
                f"This job describes the pool that it started on, and {len(absent):,} "
                f"of its unlabelled rows have left, such as {session.keys[absent[0]]!r}"
                ". Fit that pool again, or call certify to start a job for this one. "
                "It keeps every label."
            )
        if obstacle := self._measure.obstacle():
            return obstacle
        n_skipped = evidence.is_skipped.sum()
        if n_skipped <= evidence.allowed or (
            self._measure.allows_more and self._is_free.any() and self._is_learning
        ):
            return None
        return (
            f"Too many rows are skipped: {n_skipped:,}. Each may be an error, and the "
            f"goal allows {evidence.allowed:,}. Teach some of learner.skipped_, or put "
            "them back with learner.forget(learner.skipped_)."
        )

    @cached_property
    def forecast(self) -> int:
        """The labels still needed, those of pending rows included."""
        if self.obstacle:  # then all that can be said is the most
            return int(self._evidence.is_unknown.sum()) - self._evidence.allowed
        plan = self._plan(aim=1.0)
        # While the model learns, a label also puts right about one other row.
        saved = np.isinf(plan.hazards).sum() / 2 if self._is_learning else 0
        return len(self._evidence.pending) + ceil(plan.cost - saved)

    def steps(self, n_rows: int) -> list[Freeze | Round]:
        """Return steps that draw about `n_rows` more rows, unless none is needed."""
        if self.obstacle:
            raise ValueError(self.obstacle)
        plan = self._plan(_AIM)
        if not plan.cost:
            return []
        if self._is_learning:
            return [self._round(self._pick(min(n_rows, self._is_free.sum())))]
        if not plan.stake:  # a sample would cost more than it saves
            order = np.argsort(-self._doubts[self._is_free], kind="stable")
            return [self._round(order[: min(n_rows, ceil(plan.cost))])]
        drawn = self._round(*self._draw(plan, max(n_rows, MIN_BATCH)))
        return [self._freeze(), drawn] if self._must_freeze else [drawn]

    def _in_order(self, mask: Mask) -> Ints:
        """Return places among the goal's rows, in the present order of the pool."""
        places = np.flatnonzero(mask)
        return places[self._evidence.rows[places].argsort()]

    # What the model expects.

    @cached_property
    def _opinion(self) -> Opinion:
        return self._opinion_of(self._open)

    def _opinion_of(self, places: Ints) -> Opinion:
        state = self._get_state(self._evidence.rows[places])
        return self._measure.opinion(state, self._strategy)

    @cached_property
    def _own_chances(self) -> Floats:
        return self._opinion.doubts(self._opinion.guesses)

    @cached_property
    def _frozen(self) -> tuple[list, Floats]:
        """The open rows' frozen predictions, and the model's chances against them."""
        predictions = self._evidence.predictions()
        guesses = [predictions[place] for place in self._open]
        return guesses, self._opinion.doubts(guesses)

    @cached_property
    def _calibrate(self) -> Callable[[Floats], Floats]:
        evidence, outcome = self._evidence, self._measure.outcome
        renamed = evidence.renamed
        asked = [
            (
                chance,
                outcome(renamed(guess, each.number)) != outcome(evidence.labels[place]),
            )
            for each in evidence.rounds[-_N_RECENT:]
            for place, guess, chance in zip(
                evidence.places(each.rows), each.guesses, each.chances, strict=True
            )
            if chance is not None and place in evidence.labels
        ]
        chances, errors = np.reshape(asked[-_N_RECENT:], (-1, 2)).T
        return self._measure.calibration.fit(chances, errors > 0).apply

    def _errors_per_allowed(self, chances: Floats) -> float:
        return self._calibrate(chances)[self._is_free].sum() / self._n_errors

    @cached_property
    def _is_learning(self) -> bool:
        is_sampling = any(each.stake for each in self._evidence.rounds[-1:])
        limit = _RELAPSE if is_sampling else self._measure.ready
        if (n_labels := len(self._evidence.labels)) < _MIN_LABELS:
            return True
        unseen = self._measure.unseen * self._is_free.sum() / n_labels / self._n_errors
        return self._errors_per_allowed(self._own_chances) + unseen > limit

    @cached_property
    def _must_freeze(self) -> bool:
        if not self._evidence.freezes:
            return self._measure.freezes
        frozen, own = map(
            self._errors_per_allowed, (self._frozen[1], self._own_chances)
        )
        return frozen - own > _WORTH_FREEZING

    @property
    def _tested(self) -> tuple[list, Floats]:
        """The predictions that the next round is to test, and their chances."""
        if self._is_learning or self._must_freeze:
            return self._opinion.guesses, self._own_chances
        return self._frozen

    @cached_property
    def _doubts(self) -> Floats:
        surprises = min(_SURPRISES * self._n_errors / len(self._evidence.rows), 0.5)
        return surprises + (1 - surprises) * self._calibrate(self._tested[1])

    def _plan(self, aim: float) -> Plan:
        evidence, wealth, is_free = self._evidence, self._evidence.wealth, self._is_free
        doubts, is_left = self._doubts, evidence.is_skipped.copy()
        is_left[self._open[is_free]] = True
        floors = wealth.floors(is_left)[evidence.allowed + 1 :]
        # Pending rows are taken to turn out as expected.
        coming = wealth.factors[self._open[~is_free]] @ doubts[~is_free]
        need = (
            -np.log1p(-evidence.goal.confidence) - floors.min(initial=np.inf) - coming
        )
        if need <= 0:
            return Plan(0.0, np.zeros(is_free.sum()), 0.0)
        need = max(aim * need, min(need, _LAST_STRETCH))
        return cheapest_plan(doubts[is_free], self._n_errors, need, evidence.staked)

    # The steps. Rows are positions among the free ones.

    def _pick(self, n_rows: int) -> Ints:
        rows = self._evidence.rows[self._open]
        free, pending = rows[self._is_free], rows[~self._is_free]
        listed = self._measure.shortlist(self._get_state(free), n_rows)
        state = self._get_state(np.union1d(listed, pending))
        for row in pending:
            state.assume(row)
        return free.searchsorted(self._strategy.select_batch(state, n_rows))

    def _draw(self, plan: Plan, n_rows: int) -> tuple[Ints, float, Floats]:
        """Follow `plan` for as long as it takes to draw about `n_rows` rows."""
        evidence = self._evidence
        hazards = np.minimum(plan.hazards, max(_MAX_HAZARD, 2 * plan.stake))
        time = min(1.0, n_rows / hazards.sum())
        inclusion = -np.expm1(-time * hazards)
        # A restart draws the same rows, so no one can draw again by killing the job.
        # With the labels' count, a later fit does not echo the tosses that chose them.
        moment = evidence.goal.number, len(evidence.rounds), len(evidence.labels)
        drawn = toss(inclusion, [evidence.session.model.seed, *moment])
        return drawn, time * plan.stake, inclusion[drawn]

    def _freeze(self) -> Freeze:
        evidence, n_rows = self._evidence, len(self._evidence.rows)
        places = self._in_order(evidence.is_unknown)  # with the skipped rows
        opinion = self._opinion_of(places)
        # A labelled row gets no prediction, which is an error if its label is lost.
        labels = dict.fromkeys(range(n_rows))
        labels.update(zip(places.tolist(), opinion.guesses, strict=True))
        outcomes = list(map(self._measure.outcome, labels.values()))
        distinct = dict(zip(outcomes, labels.values(), strict=True))
        numbers = {each: number for number, each in enumerate(distinct)}
        probabilities = np.zeros(n_rows)
        probabilities[places] = 1 - opinion.doubts(opinion.guesses)
        return Freeze(
            number=0,
            job=evidence.goal.number,
            labels=list(distinct.values()),
            predictions=[numbers[each] for each in outcomes],
            probabilities=probabilities.round(4).tolist(),
        )

    def _round(self, drawn: Ints, stake: float = 0.0, inclusion: Any = 1.0) -> Round:
        evidence, (guesses, chances) = self._evidence, self._tested
        asked = np.flatnonzero(self._is_free)[drawn]
        # Rows that were answered outside the job leave it too, at no cost.
        answered = evidence.rows[evidence.is_answered & ~evidence.is_drawn].tolist()
        has_guess = evidence.session.model.labels_differ
        none = [None] * len(answered)
        return Round(
            number=0,
            job=evidence.goal.number,
            rows=evidence.rows[self._open[asked]].tolist() + answered,
            inclusion=np.r_[
                np.broadcast_to(inclusion, len(asked)), np.ones(len(none))
            ].tolist(),
            stake=float(stake),
            guesses=[guesses[k] for k in asked] + none,
            chances=[round(float(e), 6) if has_guess else None for e in chances[asked]]
            + none,
            n_labeled=len(evidence.labels),
            bound=evidence.bound,
            forecast=self.forecast,
        )


def toss(inclusion: Floats, seed: list[int]) -> Ints:
    """Draw each item with its own probability, and return them in a random order."""
    generator = np.random.default_rng(seed)
    drawn = np.flatnonzero(generator.random(len(inclusion)) < inclusion)
    return generator.permutation(drawn)
