"""Whatever a person does in the widget, the journal holds what they confirmed.

The person reads only the page, makes mistakes, and keeps their own list of labels.
"""

import tempfile
from pathlib import Path

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from skgrf import (
    ActiveLearner,
    GRFClassifier,
    GRFRegressor,
    MultiLabelGRFClassifier,
    read_journal,
)
from skgrf.notebook import LabelingWidget
from tests.notebook.page import InOrder, Page, start_tagging

N_ROWS, SKIPPED = 40, "skipped"
numbers = st.integers(0, 100)
gaps = st.floats(0.01, 0.35)
any_keys = st.lists(
    st.sampled_from([*"1290absun\n", "Skip", "Backspace", "ArrowRight"]), max_size=6
)


class Person(RuleBasedStateMachine):
    """Subclasses say how a label is entered, and how one is read off the page."""

    classes = ("sun", "nut", "use")  # whose letters were once commands
    wrong_keys = "7", "zq", "9", "?"

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.path = Path(self.folder.name, "labels.jsonl")
        self.meant, self.past, self.keys = {}, [], {}
        self.restart(suggest=True)

    def start(self):
        learner = ActiveLearner(self.estimator(), InOrder(), journal=self.path)
        return learner.fit(np.arange(float(N_ROWS))[:, None])

    def item(self, row):
        return f"Item {row}"

    def row_on_page(self):
        return int(self.page["content"][0]["text"].split()[1])

    def teardown(self):
        self.learner.close()
        self.folder.cleanup()

    def mean(self, row, label):
        if self.meant.get(row) != label:
            self.past.append(self.meant.copy())
            self.meant[row] = label

    def start_over(self):
        """Drop any text, mistake and draft."""
        self.page.type(["Escape"]).do("open", row=self.page["row"])
        return self.row_on_page()

    @rule(suggest=st.booleans())
    def restart(self, suggest):
        self.learner, items = self.start(), [self.item(k) for k in range(N_ROWS)]
        widget = LabelingWidget(
            self.learner, items, classes=self.classes, suggest=suggest
        )
        self.page, self.other_page = Page(widget), Page(widget)

    @rule(
        choice=numbers, more=any_keys, twice=st.booleans(), gap=gaps, lags=st.booleans()
    )
    def answer_and_type_on(self, choice, more, twice, gap, lags):
        row = self.start_over()
        label, last_key = self.enter(choice)
        keys = [last_key] * (1 + twice) + more
        self.page.read().burst(keys, gap=gap, lags=lags)
        self.mean(row, label)

    @rule()
    def confirm_what_is_shown(self):
        row, label = self.start_over(), self.label_on_page()
        self.page.type("\n")
        if label is not None:
            self.mean(row, label)

    @rule(choice=numbers, more=st.text("123\n", max_size=5), lags=st.booleans())
    def press_a_wrong_key_and_type_on(self, choice, more, lags):
        self.start_over()
        self.page.read().burst(self.wrong_keys[choice % 4], more, lags=lags).type("\n")

    @rule(name=st.sampled_from(["sun", "use nut", "unsure"]), lags=st.booleans())
    def type_outside_the_field(self, name, lags):
        self.start_over()
        self.page.read().burst(name, lags=lags)

    @precondition(lambda self: self.other_page["number"] != self.page["number"])
    @rule(keys=any_keys, undoes=st.booleans())
    def use_a_stale_page(self, keys, undoes):
        self.other_page.time = self.page.time + 1
        self.other_page.burst(keys, ["Undo"] * undoes, gap=1)
        self.page.time = self.other_page.time
        self.page.look()

    @rule()
    def skip(self):
        row = self.start_over()
        self.page.type(["Skip"])
        self.mean(row, self.meant.get(row, SKIPPED))

    @rule()
    def undo(self):
        self.start_over()
        self.page.type(["Undo"])
        if self.past:
            self.meant = self.past.pop()

    @precondition(lambda self: self.meant)
    @rule(choice=numbers, action=st.sampled_from(["open", "forget"]))
    def use_the_history(self, choice, action):
        lines = self.page.history()["lines"]
        row = lines[choice % len(lines)]["row"]
        self.page.do(action, row=row)
        if action == "forget":
            self.past.append(self.meant.copy())
            del self.meant[row]

    @rule(key=st.sampled_from(["1", "Enter", "Skip", "Undo"]))
    def press_a_key_after_another_cell(self, key):
        row = self.start_over()
        if row not in self.meant:
            self.learner.skip(row)
            self.mean(row, SKIPPED)
            assert "Nothing was saved" in self.page.type([key])["error"]

    @invariant()
    def the_journal_is_what_was_confirmed(self):
        journal = read_journal(self.path)
        last = {record["row"]: record["label"] for record in journal.history}
        found = {row: last[row] for row in journal.labeled.tolist()}
        assert found | dict.fromkeys(journal.skipped.tolist(), SKIPPED) == self.meant

    @invariant()
    def each_class_keeps_its_key(self):
        for each in self.page.view.get("classes", []):
            if each["name"] in self.classes:
                assert self.keys.setdefault(each["name"], each["key"]) == each["key"]


class ChoosingClasses(Person):
    estimator = GRFClassifier

    def enter(self, choice):
        """Press all but the last key of a label. Return the label and that key."""
        name = [*self.classes, "emu"][choice % 4]
        if name in self.classes and choice % 3:
            return name, self.page.keys[name]
        is_new = bool(
            self.page.type(name.upper() if name in self.page.names else name)["add"]
        )
        self.page.type(["ArrowUp"] * is_new)
        return name, "Enter"

    def label_on_page(self):
        return next(iter(self.page.having("is_suggested")), None)


class TypingNumbers(Person):
    estimator, classes = GRFRegressor, None
    wrong_keys = "x", "1..", "zq", "?"

    def enter(self, choice):
        self.page.type(f"{choice},5")
        return choice + 0.5, "Enter"

    def label_on_page(self):
        return None

    @rule(choice=numbers)
    def press_a_wrong_key_and_type_on(self, choice):
        self.start_over()
        self.page.read().burst(self.wrong_keys[choice % 4], "1\n2\n")


class SwitchingTags(Person):
    estimator = MultiLabelGRFClassifier

    def enter(self, choice):
        tags = [tag for k, tag in enumerate(self.classes) if choice >> k & 1]
        if choice % 3:
            changes = sorted({*tags} ^ {*self.page.having("is_on")})
            self.page.read().burst([self.page.keys[tag] for tag in changes])
        else:
            self.page.read().burst("no tag\n", "; ".join(tags), "\n" * bool(tags))
        return sorted(tags), "Enter"

    def label_on_page(self):
        return sorted(self.page.having("is_on"))


class TaggingWords(Person):
    constraints = None

    def start(self):
        return start_tagging(self.path, [3] * N_ROWS, self.constraints)

    def item(self, row):
        return ["Item", str(row), "ends"]

    def row_on_page(self):
        return int(self.page["words"][1]["text"])

    def enter(self, choice):
        tags = [self.classes[choice // 3**k % 3] for k in range(3)]
        keys = [self.page.keys[tag] if choice % 2 else f"{tag}\n" for tag in tags]
        self.page.read().burst(*keys)
        return tags, "Enter"

    def label_on_page(self):
        return self.page.tags if all(self.page.tags) else None


class MarkingEntities(TaggingWords):
    classes, constraints = ("B-sun", "B-nut"), "bio"
    wrong_keys = "7", "1", "abc", "az"

    def enter(self, choice):
        keys, tags = [
            ("", "O O O"),
            ("ab1", "B-sun I-sun O"),
            ("a2cb2", "B-nut B-nut I-nut"),
            ("c nut\n", "O O B-nut"),
        ][choice % 4]
        self.page.read().burst("ac", ["Backspace"], keys)
        return tags.split(), "Enter"

    def label_on_page(self):
        tags = []
        for word in self.page["words"]:
            first = f"B-{word['tag']}" if "tag" in word else "O"
            tags.append(f"I{tags[-1][1:]}" if word.get("continues") else first)
        return tags


for person in (
    ChoosingClasses,
    TypingNumbers,
    SwitchingTags,
    TaggingWords,
    MarkingEntities,
):
    person.TestCase.settings = settings(
        max_examples=10, stateful_step_count=20, deadline=None, derandomize=True
    )
TestClasses, TestNumbers = ChoosingClasses.TestCase, TypingNumbers.TestCase
TestTags, TestWords = SwitchingTags.TestCase, TaggingWords.TestCase
TestEntities = MarkingEntities.TestCase
