"""The widget in real JupyterLab and real Chromium."""

import io
import shutil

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
import time
import numpy as np
from skgrf import *
from skgrf.notebook import LabelingWidget
from tests.notebook.page import InOrder, start_tagging

def start(journal):
    learner = ActiveLearner(GRFClassifier(), InOrder(), journal=journal)
    return learner.fit([[k] for k in range(40)])

"""
ITEMS = f"""\
from IPython.display import HTML

def show(row):
    if row == 2:
        print("printed")
        return HTML("<em>rich</em>")
    return {{{MARKUP!r}: {MARKUP!r}}} if row == 1 else {MARKUP!r}

LabelingWidget(start("items.jsonl"), show)"""
SENTENCES = """\
def slowly(row):
    time.sleep(0.1)
    return "Ann Lee flew from Oslo to New York on a wet day".split()

LabelingWidget(start_tagging({!r}, [12] * 4), slowly, classes=["O", "PER", "LOC"])"""
AWKWARD = """\
ink = np.zeros((200, 300, 4), np.uint8)
ink[90:110, :, 3] = 255
items = ["A long story. " * 3000, np.nan, "", ink] * 10
classes = [f"kind of thing {k}" for k in range(10, 50)]
LabelingWidget(start("awkward.jsonl"), items, classes=classes)"""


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


def answer(notebook, keys, first_row=0):
    for row, key in enumerate(keys, first_row):
        expect(notebook.find("title")).to_have_text(f"Row {row}")
        notebook.page.keyboard.press(key)
    expect(notebook.find("title")).to_have_text(f"Row {row + 1}")


def add_class(notebook, name):
    notebook.page.keyboard.type(f"n{name}\n")
    expect(notebook.button(name)).to_be_visible()


def test_label_undo_restart_the_kernel_and_resume(notebook, folder):
    X, y = load_digits(return_X_y=True)
    order = ActiveLearner().fit(X).run(y.__getitem__, 33, progress=False).labeled_
    notebook.run(DIGITS)
    keyboard = notebook.page.keyboard

    def wait_for(n_labels):
        expect(notebook.find("progress")).to_have_text(f"{n_labels} of 50 labelled")
        expect(notebook.find("title")).to_have_text(f"Row {order[n_labels]}")
        journal = read_journal(folder / "digits.jsonl")
        assert journal.labeled.tolist() == order[:n_labels].tolist()
        return journal

    wait_for(0)
    notebook.button(str(y[order[0]])).click()
    wait_for(1)
    notebook.button(str(y[order[1]])).dblclick()
    wait_for(2)
    # A double click whose second half comes when the next item is already there.
    notebook.button(str(y[order[2]])).click()
    wait_for(3)
    notebook.page.mouse.down(click_count=2)
    notebook.page.mouse.up(click_count=2)
    for k in range(3, 30):
        keyboard.press(str(y[order[k]]))
        wait_for(k + 1)
    expect(notebook.find("estimate")).to_contain_text("leave-one-out")
    assert sum(map(int, notebook.find("count").all_inner_texts())) == 30
    notebook.cell.screenshot(path=folder / "widget.png")

    keyboard.press(str((y[order[30]] + 1) % 10))
    expect(notebook.find("progress")).to_have_text("31 of 50 labelled")
    notebook.button("Undo").dblclick()
    wait_for(30)

    notebook.restart_kernel()
    notebook.run(DIGITS)
    wait_for(30)
    notebook.button("Undo").click()
    wait_for(29)
    for k in range(29, 32):
        keyboard.press(str(y[order[k]]))
        journal = wait_for(k + 1)
    assert journal.labels.tolist() == y[order[:32]].tolist()
    assert len(journal.history) == 30 + 1 + 2 + 3


def test_text_stays_text_and_keys_stay_in_the_widget(notebook, folder):
    notebook.run(PRELUDE + ITEMS)
    keyboard, title = notebook.page.keyboard, notebook.find("title")
    expect(notebook.find("text")).to_have_text(MARKUP)
    keyboard.press("n")
    keyboard.type(MARKUP)
    keyboard.press("Enter")
    expect(notebook.find("item").locator("th, td")).to_have_text([MARKUP, MARKUP])
    expect(notebook.button(MARKUP)).to_be_visible()
    notebook.widget.locator("summary").click()
    expect(notebook.find("line")).to_contain_text(MARKUP)
    assert notebook.widget.locator("img, b, mjx-container").count() == 0

    keyboard.down("1")
    expect(notebook.widget.locator("em")).to_have_text("rich")
    keyboard.down("1")  # still held, so it repeats
    keyboard.up("1")
    expect(notebook.widget).to_contain_text("printed")
    above, below = notebook.widget.locator("em"), notebook.find("history")
    assert above.bounding_box()["y"] < below.bounding_box()["y"]
    above.click()
    keyboard.press("s")
    expect(title).to_have_text("Row 3")
    expect(notebook.widget).not_to_contain_text("printed")

    notebook.run(PRELUDE + ITEMS)  # again, in the same kernel
    expect(notebook.find("note")).to_have_text("")
    notebook.button(MARKUP).click()
    expect(title).to_have_text("Row 4")
    journal = read_journal(folder / "items.jsonl")
    assert (journal.labeled.tolist(), journal.skipped.tolist()) == ([0, 1, 3], [2])
    assert set(journal.labels) == {MARKUP}


def test_tags_typed_faster_than_the_page_redraws(notebook, folder):
    notebook.run(PRELUDE + SENTENCES.format("fast.jsonl"))
    # With a slip and its undo, a new class and its key, and one key too many.
    notebook.page.keyboard.type("11o2uo2o22onWHEN\n33o")
    expect(notebook.find("title")).to_have_text("Row 1")
    expect(notebook.find("error")).to_contain_text("Not recorded: 1 answer")
    tags = "PER PER O O LOC O LOC LOC O WHEN WHEN WHEN"
    assert labels_in(folder / "fast.jsonl") == {0: tags.split()}
    notebook.button("O").click(click_count=3)
    expect(notebook.find("next")).to_contain_text("from")
    assert labels_in(folder / "fast.jsonl")[1] == ["O"] * 3 + [None] * 9


def test_a_sentence_that_is_left_or_skipped_resumes_at_its_next_word(notebook, folder):
    source = PRELUDE + SENTENCES.format("left.jsonl")
    notebook.run(source)
    notebook.page.keyboard.press("1")
    expect(notebook.find("next")).to_contain_text("Lee")
    notebook.run(source)
    expect(notebook.find("next")).to_contain_text("Lee")
    expect(notebook.find("progress")).to_have_text("0 of 4 labelled")
    notebook.page.keyboard.press("s")
    expect(notebook.find("title")).to_have_text("Row 1")
    notebook.run(source)
    expect(notebook.find("title")).to_have_text("Row 1")
    notebook.button("Resume 1 unfinished").click()
    expect(notebook.find("next")).to_contain_text("Lee")
    notebook.widget.get_by_text("Oslo").click()
    notebook.page.keyboard.press("ArrowLeft")
    notebook.page.keyboard.press("o")
    expect(notebook.find("next")).to_contain_text("Oslo")
    notebook.widget.screenshot(path=folder / "sentence.png")
    assert labels_in(folder / "left.jsonl")[0][:5] == ["PER", None, None, "O", None]


def test_a_digit_class_has_its_own_key(notebook, folder):
    classes = ["unclear", *"0123456789"]
    notebook.run(PRELUDE + f"LabelingWidget(start('own.jsonl'), classes={classes})")
    answer(notebook, "109a")
    assert list(labels_in(folder / "own.jsonl").values()) == [*"109", "unclear"]


def test_each_class_keeps_its_key_when_the_work_is_resumed(notebook, folder):
    source = PRELUDE + "LabelingWidget(learner := start('keys.jsonl'))"
    notebook.run(source)
    for name in "zebra", "ant", "moth":
        add_class(notebook, name)
    notebook.execute_aside("learner.teach([0, 9], ['moth', 'zebra'])")
    notebook.run(source)
    expect(notebook.find("class").locator("kbd")).to_have_text(["1", "2", "3"])
    answer(notebook, "123", first_row=3)
    labels = labels_in(folder / "keys.jsonl")
    assert [labels[row] for row in (3, 4, 5)] == ["zebra", "ant", "moth"]


def test_a_typed_number_is_an_integer(notebook, folder):
    notebook.run(PRELUDE + "LabelingWidget(start('integers.jsonl'))")
    for name in "1", "7":
        add_class(notebook, name)
    assert repr(labels_in(folder / "integers.jsonl")) == "{0: 1, 1: 7}"


def test_undo_says_what_it_will_undo(notebook, folder):
    source = "LabelingWidget(learner := start('undo.jsonl'), classes=['cat', 'dog'])"
    notebook.run(PRELUDE + source)
    answer(notebook, "11")
    expect(notebook.find("undo")).to_contain_text("row 1 labelled cat")
    notebook.execute_aside("learner.teach(0, 'dog')")
    notebook.page.keyboard.press("u")
    expect(notebook.find("undo")).to_contain_text("row 0 changed from cat to dog")
    assert labels_in(folder / "undo.jsonl") == {0: "dog", 1: "cat"}
    notebook.page.keyboard.press("u")
    expect(notebook.find("note")).to_have_text("Undone: row 0 changed from cat to dog.")
    assert labels_in(folder / "undo.jsonl") == {0: "cat", 1: "cat"}


def test_a_mistake_20_labels_back_is_changed_in_the_history(notebook, folder):
    source = """\
learner = start("history.jsonl")
for row in range(21):
    learner.teach(row, "cat")
items = ["It barks at the postman."] + ["It purrs."] * 39
LabelingWidget(learner, items, classes=["cat", "dog"])"""
    notebook.run(PRELUDE + source)
    notebook.widget.locator("summary").click()
    expect(notebook.find("line")).to_have_count(21)
    notebook.widget.screenshot(path=folder / "history.png")
    notebook.widget.get_by_placeholder("Find a row").press_sequentially("barks")
    expect(notebook.find("line")).to_have_count(1)
    notebook.find("line").click()
    expect(notebook.find("title")).to_have_text("Row 0, now labelled cat")
    notebook.page.keyboard.press("2")
    expect(notebook.find("title")).to_have_text("Row 21")
    meant = dict.fromkeys(range(21), "cat") | {0: "dog"}
    assert labels_in(folder / "history.jsonl") == meant


def test_an_audit_that_is_resumed_and_a_review(notebook, folder):
    source = """\
learner = start("audit.jsonl")
if not len(learner.labeled_):
    rows = [0, 2, 4, 6, 8, 31, 33, 35, 37, 39]
    learner.teach(rows, ["low", "low", "high", "low", "low"] + ["high"] * 5)
LabelingWidget(learner, ["low"] * 20 + ["high"] * 20)"""
    notebook.run(PRELUDE + source)
    notebook.button("Review").click()
    expect(notebook.find("title")).to_have_text("Row 4, now labelled high")
    notebook.page.keyboard.press("1")
    expect(notebook.find("progress")).to_have_text("1 of 10 reviewed, 1 changed")
    notebook.button("Audit").click()
    notebook.find("size").fill("4")
    notebook.button("Start an audit").click()
    for k in range(4):
        expect(notebook.find("progress")).to_have_text(f"{k} of 4 audited")
        if k == 2:
            notebook.run(PRELUDE + source)
        notebook.button(notebook.find("text").inner_text()).click()
    expect(notebook.find("item")).to_contain_text("have an accuracy of")
    notebook.widget.screenshot(path=folder / "audit.png")
    labels = labels_in(folder / "audit.jsonl")
    assert len(labels) == 14
    assert all(label == ("low" if k < 20 else "high") for k, label in labels.items())


def test_a_journal_is_handed_to_a_second_notebook_and_back(
    notebook, open_notebook, folder
):
    source = "LabelingWidget(start('shared.jsonl'), classes=['cat', 'dog'])"
    notebook.run(PRELUDE + source)
    answer(notebook, "1")
    second = open_notebook("second")
    second.execute(PRELUDE + source)
    expect(second.cell).to_contain_text("first.ipynb, process")
    second.execute_aside("assert read_journal('shared.jsonl').labels == ['cat']")
    second.run(PRELUDE + "take_over_journal('shared.jsonl')\n" + source)
    answer(second, "2", first_row=1)

    notebook.button("cat").click()
    expect(notebook.find("error")).to_contain_text("second.ipynb, process")
    notebook.widget.screenshot(path=folder / "locked.png")
    notebook.button("Take over the journal").click()
    answer(notebook, "1", first_row=2)
    assert labels_in(folder / "shared.jsonl") == {0: "cat", 1: "dog", 2: "cat"}
    second.page.close()


def test_awkward_items_and_40_classes_in_the_dark_theme(notebook, folder):
    page, item = notebook.page, notebook.find("item")
    change = "theme => jupyterapp.commands.execute('apputils:change-theme', {theme})"
    page.evaluate(change, "JupyterLab Dark")
    expect(page.locator("body")).to_have_attribute("data-jp-theme-light", "false")
    notebook.run(PRELUDE + AWKWARD)
    assert (
        notebook.widget.bounding_box()["height"] < 0.85 * page.viewport_size["height"]
    )
    notebook.widget.screenshot(path=folder / "long.png")
    page.keyboard.press("ArrowDown")
    assert item.evaluate("element => element.scrollTop") > 0

    page.keyboard.type("ng 49")  # a class for which no key is left
    expect(notebook.find("class").filter(visible=True)).to_have_count(1)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(item).to_have_text("(missing)")
    assert labels_in(folder / "awkward.jsonl") == {0: "kind of thing 49"}
    page.keyboard.press("s")
    expect(item).to_have_text("(empty)")
    page.keyboard.press("s")
    picture = Image.open(io.BytesIO(item.locator("img").screenshot())).convert("L")
    assert picture.getpixel((150, 50)) - picture.getpixel((150, 100)) > 150
    notebook.widget.screenshot(path=folder / "dark.png")


def test_14_fields_show_whole_and_enter_starts_an_audit(notebook):
    source = """\
learner = start("fields.jsonl").teach([0, 39], ["low", "high"])
LabelingWidget(learner, [dict.fromkeys("abcdefghijklmn", 1)] * 40)"""
    notebook.run(PRELUDE + source)
    assert notebook.find("item").evaluate("e => e.scrollHeight <= e.clientHeight")
    notebook.button("Audit").click()
    notebook.find("size").fill("4")
    notebook.page.keyboard.press("Enter")
    expect(notebook.find("progress")).to_have_text("0 of 4 audited")
    notebook.page.keyboard.press("1")
    expect(notebook.find("progress")).to_have_text("1 of 4 audited")


TASKS = """\
def slowly(row):
    time.sleep(0.2)
    return f"Message {row}"

def resume(name, estimator, strategy, **options):
    learner = ActiveLearner(estimator, strategy, journal=f"{name}.jsonl")
    return LabelingWidget(learner.fit([[k] for k in range(40)]), slowly, **options)

"""
NUMBERS = PRELUDE + TASKS + "resume('numbers', GRFRegressor(), InOrder())"
TAGS = f"""{PRELUDE}{TASKS}
tags = [f"{{verb}}_{{noun}}" for verb in ["ask", "cancel", "change", "report"]
        for noun in "account card cheque credit fee limit loan mortgage overdraft "
        "pin standing_order transfer".split()]
resume('tags', MultiLabelGRFClassifier(), InOrder(), classes=tags)"""
SEARCH = f"""{PRELUDE}{TASKS}
resume('search', GRFClassifier(), ActiveSearchQuery('spam'), classes=['ham'])"""


ON = '[aria-pressed="true"]'


def type_numbers(notebook, folder):
    keyboard, field = notebook.page.keyboard, notebook.find("field")
    notebook.run(NUMBERS)
    # The next item arrives in the middle of the second number.
    keyboard.type("-3,5\n12")
    expect(notebook.find("title")).to_have_text("Row 1")
    keyboard.type("34.56789\n7\n")
    expect(notebook.find("error")).to_contain_text("Not recorded: 1 answer")
    for text, cause in ("inf", "infinite"), ("unknown", "not a number"):
        keyboard.type(f"{text}\n")
        expect(notebook.find("error")).to_contain_text(cause)
        expect(field).to_have_value(text)
    notebook.widget.screenshot(path=folder / "numbers.png")
    keyboard.press("Escape")
    answer(notebook, "s", first_row=2)
    keyboard.type("9")
    notebook.button("Undo").click()
    expect(notebook.find("title")).to_have_text("Row 2")
    keyboard.type("0")
    notebook.button("Save").click()
    expect(notebook.find("title")).to_have_text("Row 3")


def switch_tags(notebook, folder):
    keyboard, title = notebook.page.keyboard, notebook.find("title")
    notebook.run(TAGS)
    assert notebook.find("classes").evaluate("e => e.scrollHeight <= e.clientHeight")
    keyboard.type("1232")
    keyboard.press("Shift+P")
    keyboard.type("nurgent\n")
    expect(notebook.button("Save 4 tags")).to_be_visible()
    expect(notebook.find("class").and_(notebook.page.locator(ON))).to_have_count(4)
    notebook.widget.screenshot(path=folder / "tags.png")
    answer(notebook, ["Enter", "Enter"])
    notebook.button("ask_card").click()
    notebook.button("Save 1 tag").click()
    expect(title).to_have_text("Row 3")


def test_numbers_tags_and_a_search_outlive_a_killed_kernel(notebook, folder):
    keyboard, title = notebook.page.keyboard, notebook.find("title")
    type_numbers(notebook, folder)
    switch_tags(notebook, folder)
    notebook.run(SEARCH)
    for key, found in ("2", "1 found in 1 label"), ("1", "1 found in 2 labels"):
        keyboard.press(key)
        expect(notebook.find("found")).to_have_text(f"spam: {found}")
    notebook.widget.screenshot(path=folder / "search.png")
    pick = title.inner_text()

    notebook.kill_kernel()
    notebook.run(SEARCH)
    expect(title).to_have_text(pick)
    keyboard.press("2")
    expect(notebook.find("found")).to_have_text("spam: 2 found in 3 labels")
    assert [*labels_in(folder / "search.jsonl").values()] == ["spam", "ham", "spam"]

    notebook.run(NUMBERS)
    keyboard.type("1e3\n")
    expect(title).to_have_text("Row 4")
    assert labels_in(folder / "numbers.jsonl") == {0: -3.5, 1: 1234.56789, 2: 0, 3: 1e3}

    notebook.run(TAGS)
    keyboard.press("u")
    expect(title).to_have_text("Row 2")
    notebook.button("urgent").click()
    answer(notebook, ["Enter"], first_row=2)
    history = read_journal(folder / "tags.jsonl").history
    assert {each["row"]: each["label"] for each in history} == {
        0: ["ask_account", "ask_cheque", "report_transfer", "urgent"],
        1: [],
        2: ["ask_card", "urgent"],
    }
