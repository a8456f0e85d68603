"""Whatever a person does in the widget, the journal holds what they meant.

The person reads only the page, which may lag, and keeps their own list of labels.
"""

import copy
import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from skgrf import read_journal
from skgrf.notebook import LabelingWidget
from tests.active.pools import start
from tests.notebook.page import history, keys_of, press, shown, start_tagging

OFFERED = ["unclear", "0", "1"]
NEW = ["cat", "dog", "emu", "7"]
SKIPPED = "skipped"
numbers = st.integers(0, 100)


class Person(RuleBasedStateMachine):
    length = None  # of each sequence

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.path = Path(self.folder.name, "labels.jsonl")
        self.meant = {}
        self.past = []  # before each step: the labels, keys, row and position
        self.keys = {"unclear": "a", "0": "0", "1": "1"}
        self.widget = None
        self.restart()

    def start(self):
        return start(self.path)

    def teardown(self):
        self.learner.close()
        self.folder.cleanup()

    def look(self):
        self.page = shown(self.widget)
        self.row = self.page["row"]
        nexts = [token["next"] for token in self.page.get("tokens", [])]
        self.position = nexts.index(True) if nexts else 0
        self.n_unseen = 0  # steps that stand, of those taken since

    def send(self, action, **details):
        return press(self.widget, action, turn=self.page["turn"], **details)

    def will_be(self, row, label):
        self.past.append(
            (copy.deepcopy(self.meant), self.keys.copy(), self.row, self.position, row)
        )
        self.meant[row] = label
        self.n_unseen += 1

    def mean(self, label):
        """Note an answer for the place that the person has in mind."""
        if self.length is None:
            self.will_be(self.row, label)
        else:
            old = self.meant.get(self.row, SKIPPED)
            tags = [None] * self.length if old == SKIPPED else old.copy()
            tags[self.position] = label
            self.will_be(self.row, tags)
        self.position += 1
        if self.position == (self.length or 1):
            self.row = None  # they have yet to see the next

    @rule()
    def restart(self):
        self.learner = self.start()
        self.widget = LabelingWidget(self.learner, classes=OFFERED)
        self.look()

    @rule()
    def the_page_catches_up(self):
        self.look()

    @rule(choices=st.lists(numbers, min_size=1, max_size=5), is_click=st.booleans())
    def answer(self, choices, is_click):
        for choice in choices:
            buttons = [each["name"] for each in self.page["classes"]]
            known = [name for name in buttons if name in self.keys]
            label = known[choice % len(known)]
            is_meant = self.row is not None
            if not is_meant and shown(self.widget)["row"] == self.page["row"]:
                break  # the same row has come up again, which they could not know
            if is_click:
                self.send("label", index=buttons.index(label))
            else:
                self.send("key", key=self.keys[label])
            if is_meant:
                self.mean(label)
        if not is_meant:
            self.look()

    @precondition(lambda self: self.row is not None)
    @rule(name=st.sampled_from(NEW), spell=st.sampled_from([str, " {} ".format]))
    def type_a_class(self, name, spell):
        self.send("new", text=spell(name))
        self.mean(name)
        self.keys.setdefault(name, keys_of(self.widget)[name])

    @rule()
    def skip(self):
        self.look()
        self.send("key", key="s")
        if self.row is not None and self.row not in self.meant:
            self.will_be(self.row, SKIPPED)
        elif self.is_under_way():  # its tags stay
            self.will_be(self.row, self.meant[self.row])
        self.look()

    def is_under_way(self):
        """Tell whether the row is an unfinished sequence, last given a new tag."""
        if not self.length or self.row is None or self.meant[self.row][-1] is not None:
            return False
        before = next(each[0] for each in self.past[::-1] if each[-1] == self.row)
        return before.get(self.row) != self.meant[self.row]

    @rule()
    def undo(self):
        is_ahead = self.n_unseen > 0
        if not is_ahead:
            self.look()
        self.send("key", key="u")
        if self.past:
            self.meant, self.keys, self.row, self.position, _ = self.past.pop()
            self.n_unseen -= 1
        if not is_ahead:
            self.look()

    @precondition(lambda self: self.meant)
    @rule(choice=numbers, position=numbers)
    def open_from_the_history(self, choice, position):
        self.look()
        lines = history(self.widget)
        self.send("open", row=lines[choice % len(lines)]["row"])
        if self.length is not None:
            press(self.widget, "move", position=position % self.length)
        self.look()

    @precondition(lambda self: self.meant)
    @rule(choice=numbers, label=st.sampled_from(OFFERED), key=st.sampled_from("0su"))
    def correct_in_code_and_press_a_key(self, choice, label, key):
        row = list(self.meant)[choice % len(self.meant)]
        label = label if self.length is None else [label] * self.length
        self.learner.teach([row], [label])
        self.will_be(row, label)
        assert "Another cell" in self.send("key", key=key)["error"]
        self.look()

    @invariant()
    def the_journal_is_what_was_meant(self):
        journal = read_journal(self.path)
        labels = [e.tolist() if self.length else str(e) for e in journal.labels]
        found = dict(zip(journal.labeled.tolist(), labels, strict=True))
        assert found | dict.fromkeys(journal.skipped.tolist(), SKIPPED) == self.meant

    @invariant()
    def each_class_keeps_its_key(self):
        assert keys_of(self.widget).items() <= self.keys.items()


class Tagger(Person):
    length = 4

    def start(self):
        return start_tagging(self.path, [self.length] * 6)


TestRows, TestSequences = Person.TestCase, Tagger.TestCase
TestRows.settings = TestSequences.settings = settings(
    max_examples=20, stateful_step_count=25, deadline=None, derandomize=True
)
