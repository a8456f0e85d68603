"""The widget in real JupyterLab and real Chromium."""

import io
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_digits

from skgrf import ActiveLearner, read_journal
from tests.notebook import lab

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
if CHROMIUM is None:
    pytest.skip("there is no chromium on PATH", allow_module_level=True)
pytest.importorskip("jupyterlab", reason="needs the browser-tests extra")
playwright = pytest.importorskip(
    "playwright.sync_api", reason="needs the browser-tests extra"
)
expect = playwright.expect
expect.set_options(timeout=1000 * lab.PATIENCE)

DIGITS = """\
from sklearn.datasets import load_digits
from skgrf import ActiveLearner
from skgrf.notebook import LabelingWidget

digits = load_digits()
learner = ActiveLearner(journal="digits.jsonl").fit(digits.data)
LabelingWidget(learner, digits.images, classes=range(10), budget=50)"""

MARKUP = "<img src=x onerror=\"document.title='run'\"><b>$x^2$ &amp;</b>"
PRELUDE = """\
import numpy as np
import pandas as pd
from skgrf import *
from skgrf.notebook import LabelingWidget
from tests.notebook.page import InOrder, start_tagging

def start(journal, estimator=GRFClassifier(), strategy=InOrder()):
    learner = ActiveLearner(estimator, strategy, journal=journal)
    return learner.fit([[k] for k in range(40)])

def tagging(journal, classes, constraints=None):
    learner = start_tagging(journal, [8] * 4, constraints)
    words = "Ann Lee flew from Oslo to New York".split()
    return LabelingWidget(learner, [words] * 4, classes=classes, suggest=False)

"""
# A little over the time in which the widget takes no key for a new item.
READING = 430
UNDO, SKIP = "Control+z", "Control+ArrowDown"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("lab", numbered=False)


@pytest.fixture(scope="module")
def open_notebook(folder):
    with lab.serve(folder) as address, playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(
            executable_path=CHROMIUM, args=lab.BROWSER_OPTIONS
        )
        requests = []

        def open_notebook(name):
            page = browser.new_page(viewport={"width": 1100, "height": 900})
            page.set_default_timeout(1000 * lab.PATIENCE)
            page.on("request", lambda request: requests.append(request.url))
            return lab.Notebook(page, folder, address, name)

        yield open_notebook
        browser.close()
    assert all(url.startswith((address[0], "blob:", "data:")) for url in requests)


@pytest.fixture(scope="module")
def notebook(open_notebook):
    """One page and one kernel for all, since each takes seconds to start."""
    return open_notebook("first")


def labels_in(path):
    journal = read_journal(path)
    labels = [np.asarray(each).tolist() for each in journal.labels]
    return dict(zip(journal.labeled.tolist(), labels, strict=True))


def run(notebook, source):
    notebook.run(PRELUDE + source)
    notebook.page.wait_for_timeout(READING)
    return notebook.page.keyboard


def read(notebook, title):
    """Wait for an item, and take the time to read it."""
    expect(notebook.find("title")).to_have_text(title)
    notebook.page.wait_for_timeout(READING)


def settle(notebook):
    """Wait until the kernel has taken every key so far."""
    notebook.execute_aside("pass")


def expect_tags(notebook, tags):
    """Dashes stand for words with no tag."""
    texts = ["" if tag == "-" else tag for tag in tags.split()]
    expect(notebook.find("word").locator("small")).to_have_text(texts)


def word(notebook, text):
    return notebook.find("word").get_by_text(text, exact=True)


def test_label_undo_restart_the_kernel_and_resume(notebook, folder):
    X, y = load_digits(return_X_y=True)
    learner = ActiveLearner(journal=folder / "digits.jsonl").fit(X)
    learner.run(y.__getitem__, 27, progress=False).close()
    order = ActiveLearner().fit(X).run(y.__getitem__, 33, progress=False).labeled_
    notebook.run(DIGITS)
    keyboard = notebook.page.keyboard

    def wait_for(n_labels):
        expect(notebook.find("progress")).to_have_text(f"{n_labels} of 50 labelled")
        read(notebook, f"Row {order[n_labels]}")
        journal = read_journal(folder / "digits.jsonl")
        assert journal.labeled.tolist() == order[:n_labels].tolist()
        return journal

    wait_for(27)
    notebook.button(str(y[order[27]])).dblclick()
    wait_for(28)
    # A double click whose second half comes when the next item is already there.
    notebook.page.mouse.down(click_count=2)
    notebook.page.mouse.up(click_count=2)
    keyboard.down(str(y[order[28]]))
    wait_for(29)
    keyboard.down(str(y[order[28]]))  # still held, so it repeats
    keyboard.up(str(y[order[28]]))
    keyboard.press(str(y[order[29]]))
    wait_for(30)
    notebook.page.mouse.move(0, 0)
    notebook.cell.screenshot(path=folder / "widget.png")

    suggestion = notebook.find("class").first
    expect(suggestion).to_have_class(re.compile("skgrf-suggested"))
    name = suggestion.locator(".skgrf-name").inner_text()
    keyboard.press("Enter")
    expect(notebook.find("undo")).to_contain_text(f"row {order[30]} labelled {name}")
    notebook.button("Undo").dblclick()
    wait_for(30)

    notebook.kill_kernel()
    notebook.run(DIGITS)
    wait_for(30)
    keyboard.press(UNDO)
    wait_for(29)
    keyboard.press(str(y[order[29]]))
    assert wait_for(30).labels.tolist() == y[order[:30]].tolist()


def test_text_stays_text_and_keys_stay_in_the_widget(notebook, folder):
    source = f"""\
from IPython.display import HTML

def show(row):
    if row == 2:
        print("printed")
        return HTML("<em>rich</em>")
    return {{{MARKUP!r}: {MARKUP!r}}} if row == 1 else {MARKUP!r}

LabelingWidget(start("items.jsonl"), show)"""
    keyboard = run(notebook, source)
    expect(notebook.find("text")).to_have_text(MARKUP)
    notebook.find("field").fill(MARKUP)
    notebook.find("new").click()
    expect(notebook.find("item").locator("th, td")).to_have_text([MARKUP, MARKUP])
    expect(notebook.button(MARKUP)).to_be_visible()
    notebook.widget.get_by_text("History", exact=True).click()
    expect(notebook.find("line")).to_contain_text(MARKUP)
    assert notebook.widget.locator("img, b, mjx-container").count() == 0

    read(notebook, "Row 1")
    keyboard.press("1")
    read(notebook, "Row 2")
    expect(notebook.widget).to_contain_text("printed")
    above, below = notebook.widget.locator("em"), notebook.find("history")
    assert above.bounding_box()["y"] < below.bounding_box()["y"]
    above.click()
    keyboard.press(SKIP)
    expect(notebook.find("title")).to_have_text("Row 3")
    expect(notebook.widget).not_to_contain_text("printed")
    assert labels_in(folder / "items.jsonl") == {0: MARKUP, 1: MARKUP}


def test_a_key_with_no_tag_or_a_forbidden_one_holds_up_the_sentence(notebook, folder):
    source = "tagging('held.jsonl', ['O', 'PER', 'I'], [('O', 'I')])"
    keyboard = run(notebook, source)
    keyboard.type("23711", delay=30)
    expect(notebook.find("note")).to_contain_text("No class is called “711”")
    expect_tags(notebook, "PER I - - - - - -")
    keyboard.press("Escape")
    keyboard.type("13112", delay=30)
    settle(notebook)
    expect(notebook.find("error")).to_contain_text("do not allow I at “from”")
    expect_tags(notebook, "PER I O - - - - -")
    keyboard.press("Escape")
    keyboard.press("1")
    expect_tags(notebook, "PER I O O - - - -")
    expect(notebook.find("undo")).to_contain_text("“from” tagged O")
    assert labels_in(folder / "held.jsonl") == {}


def test_keys_left_over_and_a_tag_given_again_record_nothing(notebook, folder):
    keyboard = run(notebook, "tagging('over.jsonl', ['O', 'PER', 'LOC'])")
    keyboard.type("2211313333")
    expect(notebook.find("error")).to_contain_text("more keys than words")
    keyboard.press("Escape")
    keyboard.type("\n" + "1" * 6, delay=100)
    read(notebook, "Row 1")
    expect_tags(notebook, "- " * 8)
    notebook.widget.get_by_text("History", exact=True).click()
    notebook.find("line").click()
    read(notebook, "Row 0")
    keyboard.type("2\n")
    expect(notebook.find("title")).to_have_text("Row 1")
    (record,) = read_journal(folder / "over.jsonl").history
    assert " ".join(record["label"]) == "PER PER O O LOC O LOC LOC"


def test_entities_are_marked_retyped_resized_and_removed(notebook, folder):
    keyboard = run(notebook, "tagging('spans.jsonl', ['B-PER', 'B-LOC'], 'bio')")
    word(notebook, "Ann").drag_to(word(notebook, "flew"))
    notebook.button("LOC").click()
    keyboard.type("d2e2gh2")
    expect_tags(notebook, "LOC - - LOC LOC - LOC -")
    word(notebook, "Lee").click()
    keyboard.press("1")
    expect_tags(notebook, "PER - - LOC LOC - LOC -")
    word(notebook, "Ann").drag_to(word(notebook, "Lee"))
    keyboard.press("Escape")
    keyboard.press("d")
    keyboard.press("Backspace")
    keyboard.press("e")
    keyboard.press("Shift+ArrowRight")
    expect(notebook.find("undo")).to_contain_text("“Oslo to” as LOC")
    word(notebook, "Oslo").click(modifiers=["Shift"])
    expect(notebook.find("undo")).to_contain_text("“Oslo” as LOC")
    colors = {
        word(notebook, text).evaluate("e => getComputedStyle(e).backgroundColor")
        for text in ("Ann", "flew", "York")
    }
    assert len(colors) == 3
    keyboard.press("Enter")
    read(notebook, "Row 1")
    keyboard.type("person\n")  # a name, typed where letters select
    expect(notebook.find("error")).to_contain_text("press Space first")
    keyboard.press("Escape")
    word(notebook, "Oslo").click()
    keyboard.type("gpe\n\n", delay=50)  # g selects a word, and pe starts PER
    settle(notebook)
    expect(notebook.find("error")).to_contain_text("press Space first")
    expect_tags(notebook, "- " * 8)
    tags = "B-PER I-PER O O B-LOC O B-LOC I-LOC"
    assert labels_in(folder / "spans.jsonl") == {0: tags.split()}


def test_the_manual_s_entities_come_filled_in(notebook, folder):
    manual = (Path(__file__).parents[2] / "docs/notebook.md").read_text("utf-8")
    keyboard = run(
        notebook, re.search(r"## Entities.*?python(.*?)```", manual, re.S)[1]
    )
    expect(notebook.find("title")).to_have_text("Row 0")
    keyboard.type("d1f1jk2\n")
    read(notebook, "Row 1")
    expect(notebook.find("word").and_(notebook.find("suggested")).first).to_be_visible()
    keyboard.type("ij1cd2")
    expect(notebook.find("undo")).to_contain_text("“Deutsche Bahn” as COMPANY")
    notebook.widget.screenshot(path=folder / "widget-entities.png")
    notebook.execute_aside("assert finder.labeled_.tolist() == [0]")


def test_a_name_typed_anywhere_finds_its_class_among_150(notebook, folder):
    source = """\
classes = [f"unused_sum_{k}" for k in range(149)] + ["passcode_forgotten"]
LabelingWidget(start("find.jsonl"), ["A message"] * 40, classes=classes)"""
    keyboard = run(notebook, source)
    for row, text in enumerate(["passcode", "Passcode forgotten", "unused sum 7"], 1):
        keyboard.type(f"{text}\n")
        read(notebook, f"Row {row}")
    keyboard.type("sunburn\n")
    expect(notebook.find("error")).to_contain_text("No class is called “sunburn”")
    expect(notebook.find("field")).to_have_value("sunburn")
    keyboard.press("ArrowUp")
    keyboard.press("Enter")
    expect(notebook.find("title")).to_have_text("Row 4")
    labels = [each["label"] for each in read_journal(folder / "find.jsonl").history]
    assert labels == ["passcode_forgotten"] * 2 + ["unused_sum_7", "sunburn"]


def test_tags_are_typed_added_and_saved_once(notebook, folder):
    source = "start('tags.jsonl', MultiLabelGRFClassifier())"
    keyboard = run(notebook, f"LabelingWidget({source}, suggest=False)")
    for name in "urgent", "fees":  # the second straight after the first
        keyboard.type(name)
        keyboard.press("ArrowUp")
        keyboard.press("Enter")
    expect(notebook.find("class").locator("kbd")).to_have_text(["", ""])
    keyboard.type("\n\n", delay=250)
    read(notebook, "Row 1")
    assert labels_in(folder / "tags.jsonl") == {0: [1, 1]}
    keyboard.type("fees; urgent\n\n")
    read(notebook, "Row 2")
    keyboard.type("1card")
    notebook.button("Save with the new “card”").click()
    expect(notebook.find("class")).to_have_text(["1fees×3", "2urgent×2", "3card×1"])
    labels = [each["label"] for each in read_journal(folder / "tags.jsonl").history]
    assert labels == [["fees", "urgent"]] * 2 + [["card", "fees"]]


def test_numbers_are_typed_anywhere_and_refusals_come_back(notebook, folder):
    keyboard = run(notebook, "LabelingWidget(start('numbers.jsonl', GRFRegressor()))")
    keyboard.type("-3,5\n7\n")
    read(notebook, "Row 1")
    for text, cause in ("inf", "infinite"), ("unsure", "not a number"):
        keyboard.type(f"{text}\n")
        expect(notebook.find("error")).to_contain_text(cause)
        expect(notebook.find("field")).to_have_value(text)
    for part in "1234", ".56789":  # the first replaces the refused text
        notebook.find("title").click()
        keyboard.type(part)
    notebook.button("Save").click()
    expect(notebook.find("title")).to_have_text("Row 2")
    assert labels_in(folder / "numbers.jsonl") == {0: -3.5, 1: 1234.56789}


def test_a_widget_that_another_has_overtaken_saves_nothing(notebook, folder):
    source = "LabelingWidget(learner := start('late.jsonl'), classes=['cat', 'dog'])"
    keyboard = run(notebook, source)
    notebook.execute_aside(
        "from tests.notebook.page import Page\n"
        "Page(LabelingWidget(learner, classes=['dog'])).give('dog')"
    )
    keyboard.press("1")
    expect(notebook.find("error")).to_have_text(
        re.compile("Nothing was saved.*new item")
    )
    expect(notebook.find("title")).to_have_text("Row 1")
    assert labels_in(folder / "late.jsonl") == {0: "dog"}


def test_a_journal_is_handed_to_a_second_notebook_and_back(
    notebook, open_notebook, folder
):
    source = "LabelingWidget(start('shared.jsonl'), classes=['cat', 'dog'])"
    run(notebook, source).press("1")
    expect(notebook.find("title")).to_have_text("Row 1")
    second = open_notebook("second")
    second.execute(PRELUDE + source)
    expect(second.cell).to_contain_text("first.ipynb, process")
    run(second, "take_over_journal('shared.jsonl')\n" + source).press("2")
    expect(second.find("title")).to_have_text("Row 2")

    notebook.button("cat").click()
    expect(notebook.find("error")).to_contain_text("Nothing was saved")
    expect(notebook.find("detail")).to_contain_text("second.ipynb, process")
    notebook.widget.screenshot(path=folder / "locked.png")
    notebook.button("Take over").click()
    read(notebook, "Row 2")
    notebook.page.keyboard.press("1")
    expect(notebook.find("title")).to_have_text("Row 3")
    assert labels_in(folder / "shared.jsonl") == {0: "cat", 1: "dog", 2: "cat"}
    second.page.close()


def test_the_history_finds_changes_and_unlabels(notebook, folder):
    long = "a label that is far too long for one line of the history " * 3
    source = f"""\
learner = start("history.jsonl").teach(range(21), ["cat"] * 20 + [{long.strip()!r}])
items = ["It sleeps. " * 99 + "It barks."] + ["It purrs."] * 39
LabelingWidget(learner, items, classes=["cat", "dog"])"""
    keyboard = run(notebook, source)
    notebook.widget.get_by_text("History", exact=True).click()
    expect(notebook.find("line")).to_have_count(21)
    assert is_whole(notebook.find("line").get_by_text(long.strip()))
    notebook.find("forget").last.click()
    expect(notebook.find("title")).to_have_text("Row 20")
    search = notebook.widget.get_by_placeholder("Find a row")
    search.fill("moos")
    expect(notebook.find("lines")).to_have_text("Nothing found for “moos”.")
    search.fill("barks")
    expect(notebook.find("line")).to_contain_text("It barks.")
    notebook.find("line").click()
    read(notebook, "Row 0, now labelled cat")
    keyboard.press("2")
    expect(notebook.find("undo")).to_contain_text("“It sleeps. It sleeps.")
    assert labels_in(folder / "history.jsonl") == dict.fromkeys(range(20), "cat") | {
        0: "dog"
    }

    search.fill("")
    expect(notebook.find("line")).to_have_count(20)
    read(notebook, "Row 20")
    notebook.find("forget").nth(1).click()
    expect(notebook.find("line")).to_have_count(19)
    # The second half of a double click lands on the button that has moved up.
    notebook.find("forget").nth(1).hover()
    notebook.page.mouse.down(click_count=2)
    notebook.page.mouse.up(click_count=2)
    expect(notebook.widget).to_be_focused()


def is_whole(locator):
    return locator.evaluate(
        "e => e.scrollWidth <= e.clientWidth && e.scrollHeight <= e.clientHeight"
    )


def test_a_review_puts_a_class_s_only_label_after_the_real_suspects(notebook):
    source = """\
learner = start("review.jsonl")
good = {row: "low" if row < 9 else "high" for row in [0, 2, 6, 8, 31, 33, 35]}
learner.teach([*good, 4], [*good.values(), "high"])
learner.teach(range(15, 25), list("abcdefghij"))
LabelingWidget(learner, mode="review")"""
    keyboard = run(notebook, source)
    expect(notebook.find("title")).to_have_text("Row 4, now labelled high")
    expect(notebook.find("mark")).to_be_hidden()
    keyboard.press("1")
    expect(notebook.find("progress")).to_have_text("1 of 18 reviewed, 1 changed")
    notebook.execute_aside("for row in good: learner.teach(row, good[row])")
    notebook.button("Review").click()
    expect(notebook.find("mark")).to_have_text("the only label of its class")
    expect(notebook.widget).not_to_contain_text(re.compile("stop", re.I))


def test_a_disagreement_shows_its_votes_as_text_and_is_settled(notebook):
    source = f"""\
learner = start("votes.jsonl").teach([0, 39], ["low", "high"])
learner.teach([5, 5, 5], ["low", "high", "low"], by=["ann", {MARKUP!r}, "bo"])
LabelingWidget(learner, mode="review")"""
    keyboard = run(notebook, source)
    expect(notebook.find("mark")).to_have_text("the votes differ")
    expect(notebook.find("votes")).to_have_text(f"{MARKUP}: high · ann, bo: low")
    keyboard.press("1")
    expect(notebook.find("progress")).to_contain_text("1 of 1 disagreements settled")
    expect(notebook.find("votes")).to_be_hidden()


def test_an_audit_is_sized_cancelled_and_counts_its_skips(notebook, folder):
    source = """\
y = np.repeat(["low", "high"], 20)
learner = start("audit.jsonl").teach([0, 39], ["low", "high"])
LabelingWidget(learner, y)"""
    keyboard = run(notebook, source)
    notebook.button("Audit").click()
    notebook.find("size").fill("5")
    notebook.button("Start an audit").click()
    expect(notebook.find("progress")).to_have_text("0 of 5 audited")
    notebook.button("Cancel the audit").click()
    notebook.button("Cancel the audit").click()
    expect(notebook.find("title")).to_have_text("No audit has been started")
    notebook.find("size").fill("30")
    keyboard.press("Enter")
    expect(notebook.find("progress")).to_have_text("0 of 30 audited")
    expect(notebook.find("suggested")).to_have_count(0)
    notebook.page.wait_for_timeout(READING)
    notebook.button(notebook.find("text").inner_text()).click()
    expect(notebook.find("progress")).to_have_text("1 of 30 audited")
    notebook.execute_aside(
        "rows = learner.audits_[-1].pending\n"
        "learner.skip(rows[:10]).teach(rows[10:], y[rows[10:]])"
    )
    notebook.button("Audit").click()
    expect(notebook.find("item")).to_contain_text("20 of 20 right, 10 skipped")
    notebook.widget.screenshot(path=folder / "audit.png")


def test_a_sample_s_index_and_digits_and_a_narrow_top_line_show_whole(notebook):
    source = """\
table = pd.DataFrame(1234567.89 + np.eye(40, 14)).sample(frac=1, random_state=0)
learner = ActiveLearner(GRFClassifier(), InOrder()).fit(table)
LabelingWidget(learner, classes=["yes", "no"])"""
    run(notebook, source)
    expect(notebook.find("title")).to_have_text("Row 0, index 22")
    expect(notebook.find("item").locator("td").first).to_have_text("1234567.89")
    assert is_whole(notebook.find("item"))
    notebook.widget.evaluate("e => e.style.width = '420px'")
    expect(notebook.find("journal")).to_contain_text("No journal")
    assert is_whole(notebook.find("journal")) and is_whole(notebook.find("status"))


def test_a_search_can_say_no_and_ctrl_s_saves_the_notebook(notebook, folder):
    source = "start('search.jsonl', strategy=ActiveSearchQuery('spam'))"
    keyboard = run(notebook, f"LabelingWidget({source})")
    notebook.button("not spam").click()
    expect(notebook.find("found")).to_have_text("spam: 0 found in 1 label")
    keyboard.press("Control+s")
    model = "jupyterapp.shell.currentWidget.context.model"
    notebook.page.wait_for_function(f"!{model}.dirty", timeout=30_000)  # no autosave
    assert "search.jsonl" in (folder / "first.ipynb").read_text()
    expect(notebook.find("field")).to_have_value("")


def test_awkward_items_and_40_classes_in_the_dark_theme(notebook, folder):
    source = """\
ink = np.zeros((200, 300, 4), np.uint8)
ink[90:110, :, 3] = 255
classes = [f"kind of thing {k}" for k in range(10, 50)]
LabelingWidget(start(None), ["A long story. " * 3000, ink] * 20, classes=classes)"""
    page, item = notebook.page, notebook.find("item")
    change = "theme => jupyterapp.commands.execute('apputils:change-theme', {theme})"
    page.evaluate(change, "JupyterLab Dark")
    expect(page.locator("body")).to_have_attribute("data-jp-theme-light", "false")
    keyboard = run(notebook, source)
    height = notebook.widget.bounding_box()["height"]
    assert height < 0.85 * page.viewport_size["height"]
    notebook.widget.screenshot(path=folder / "long.png")
    keyboard.press("ArrowDown")
    assert item.evaluate("element => element.scrollTop") > 0
    keyboard.press(SKIP)
    picture = Image.open(io.BytesIO(item.locator("img").screenshot())).convert("L")
    assert picture.getpixel((150, 50)) - picture.getpixel((150, 100)) > 150


def test_why_names_the_labels_behind_a_suggestion(notebook):
    learner = 'start("why.jsonl").teach([1, 30], ["near", "far"])'
    run(notebook, f"LabelingWidget({learner})")
    notebook.find("why").click()
    expect(notebook.find("note")).to_contain_text("(row 1) labelled near")
