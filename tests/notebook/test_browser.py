"""The widget in real JupyterLab and real Chromium."""

import shutil

import pytest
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
ITEMS = f"""\
from IPython.display import HTML
from skgrf import ActiveLearner, QueryStrategy
from skgrf.notebook import LabelingWidget

class InOrder(QueryStrategy):
    def scores(self, state):
        return -state.candidates

def show(row):
    if row == 2:
        print("printed")
        return HTML("<em>rich</em>")
    return {{{MARKUP!r}: {MARKUP!r}}} if row == 1 else {MARKUP!r}

learner = ActiveLearner(strategy=InOrder(), journal="items.jsonl")
LabelingWidget(learner.fit([[k] for k in range(9)]), show)"""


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

        def open_notebook(name, source):
            page = browser.new_page(viewport={"width": 1100, "height": 900})
            page.set_default_timeout(1000 * lab.PATIENCE)
            page.on("request", lambda request: requests.append(request.url))
            return lab.Notebook(page, folder, address, name, source)

        yield open_notebook
        browser.close()
    assert all(url.startswith((address[0], "blob:", "data:")) for url in requests)


def test_label_undo_restart_the_kernel_and_resume(open_notebook, folder):
    X, y = load_digits(return_X_y=True)
    order = ActiveLearner().fit(X).run(y.__getitem__, 33, progress=False).labeled_
    notebook = open_notebook("digits.ipynb", DIGITS)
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
    notebook.page.locator(".jp-CodeCell").first.screenshot(path=folder / "widget.png")

    keyboard.press(str((y[order[30]] + 1) % 10))
    expect(notebook.find("progress")).to_have_text("31 of 50 labelled")
    notebook.button("Undo").dblclick()
    wait_for(30)

    notebook.restart_kernel()
    notebook.run()
    wait_for(30)
    notebook.button("Undo").click()
    wait_for(29)
    for k in range(29, 32):
        keyboard.press(str(y[order[k]]))
        journal = wait_for(k + 1)
    assert journal.labels.tolist() == y[order[:32]].tolist()
    assert len(journal.history) == 30 + 1 + 2 + 3
    notebook.page.close()


def test_text_stays_text_and_keys_stay_in_the_widget(open_notebook, folder):
    notebook = open_notebook("items.ipynb", ITEMS)
    keyboard, title = notebook.page.keyboard, notebook.find("title")
    expect(notebook.find("text")).to_have_text(MARKUP)
    notebook.find("hint").click()
    keyboard.press("n")
    keyboard.type(MARKUP)
    keyboard.press("Enter")
    expect(notebook.find("item").locator("th, td")).to_have_text([MARKUP, MARKUP])
    expect(notebook.button(MARKUP)).to_be_visible()
    assert notebook.widget.locator("img, b, mjx-container").count() == 0

    keyboard.down("1")
    expect(notebook.widget.locator("em")).to_have_text("rich")
    keyboard.down("1")  # still held, so it repeats
    keyboard.up("1")
    expect(notebook.widget).to_contain_text("printed")
    notebook.widget.locator("em").click()
    keyboard.press("s")
    expect(title).to_have_text("Row 3")
    expect(notebook.widget).not_to_contain_text("printed")

    notebook.run()  # again, in the same kernel
    expect(notebook.find("note")).to_have_text("")
    notebook.button(MARKUP).click()
    expect(title).to_have_text("Row 4")
    journal = read_journal(folder / "items.jsonl")
    assert (journal.labeled.tolist(), journal.skipped.tolist()) == ([0, 1, 3], [2])
    assert set(journal.labels) == {MARKUP}
    notebook.page.close()
