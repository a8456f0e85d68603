"""What the widget adds for a learner that searches for one class."""

from typing import Any

from skgrf._values import plain
from skgrf.active import ActiveLearner, session_of
from skgrf.notebook.widget._content import as_text
from skgrf.query import ActiveSearchQuery


def is_searching(learner: ActiveLearner) -> bool:
    """Tell whether the learner's strategy has a target."""
    return isinstance(learner.strategy_, ActiveSearchQuery)


def with_target(offered: list, learner: ActiveLearner) -> list:
    """Add the target to the classes on offer, if it can be one of them."""
    answers = session_of(learner).answers
    if not is_searching(learner) or answers.known.fixed:
        return offered
    target, others = _target(learner), offered + answers.classes.tolist()
    if others and isinstance(target, str) != isinstance(others[0], str):
        return offered
    # As the labels spell it, since 1 stands for True.
    return [*offered, next((each for each in others if each == target), target)]


def found_so_far(learner: ActiveLearner) -> str:
    """Return in words how many labels are targets, or "" if there is no search."""
    search = learner.strategy_
    if not isinstance(search, ActiveSearchQuery):
        return ""
    ledger, target = session_of(learner).ledger, _target(learner)
    labels = [each.label for each in ledger.entries.values() if each.label is not None]
    n_found = search.count_found(labels)
    noun = "label" if len(labels) == 1 else "labels"
    return f"{as_text(target)}: {n_found:,} found in {len(labels):,} {noun}"


def _target(learner: ActiveLearner) -> Any:
    strategy: Any = learner.strategy_
    return plain(strategy.target)
