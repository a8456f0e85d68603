"""Which label is it? Only a person's answer becomes one, spelt as it was meant."""

import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from skgrf import (
    ActiveLearner,
    ActiveSearchQuery,
    GRFClassifier,
    GRFRegressor,
    KernelCRF,
    MultiLabelGRFClassifier,
)
from tests.active.pools import GRAPH, POOL, snapshot, start
from tests.active.test_sheets import labels_of


def tagger(**options):
    return ActiveLearner(MultiLabelGRFClassifier(GRAPH), **options).fit(POOL)


def sheet(cells):
    return pd.DataFrame({"row": range(len(cells)), "label": cells})


def taught(learner):
    return [record["label"] for record in learner.history_]


def test_predictions_are_not_taught_unless_asked_for(tmp_path):
    X, file = pd.DataFrame({"x": np.arange(8.0)}), tmp_path / "results.csv"
    learner = ActiveLearner(GRFClassifier()).fit(X).teach([0, 7], ["x", "y"])
    learner.results().to_csv(file)
    with pytest.raises(ValueError, match="accept_predictions=True"):
        learner.teach_table(file)
    assert labels_of(learner) == {0: "x", 7: "y"}
    assert len(learner.teach_table(file, accept_predictions=True).labeled_) == 8


def test_an_old_sheet_does_not_undo_a_correction():
    learner = start()
    table = learner.query_table(4).assign(label=["cat", "dog", "cat", ""])
    a, b, c, d = table["row"]
    learner.teach_table(table).teach([a, b], ["dog", "emu"]).forget(b)
    table.loc[3, "label"] = "dog"
    with pytest.warns(UserWarning, match=f"{a}, {b}. .*overwrite=True"):
        learner.teach_table(table)
    assert labels_of(learner) == {a: "dog", c: "cat", d: "dog"}
    learner.teach_table(table, overwrite=True)
    assert labels_of(learner) == {a: "cat", b: "dog", c: "cat", d: "dog"}


def test_a_new_sheet_may_repeat_a_forgotten_label():
    learner = start().teach(POOL, ["cat"] * 40).forget(7)
    assert (
        len(learner.teach_table(learner.query_table(1).assign(label="cat")).labels_)
        == 40
    )


def test_minus_one_and_one_are_two_classes(path):
    y = np.where(POOL % 3, 1, -1)
    with pytest.warns(UserWarning, match="two classes.*learner's classes"):
        assert start(y=y).classes_.tolist() == [-1, 1]
    with pytest.raises(ValueError, match="may be two classes"):
        start(path, y)
    assert not path.exists()
    assert len(start(path, y, classes=[-1, 1]).labeled_) == 40
    assert start(y=y, strategy=ActiveSearchQuery(1)).classes_.tolist() == [1]


@pytest.mark.parametrize("wrap", [lambda each: each, ActiveLearner])
def test_minus_one_as_a_regression_s_gap_is_told(wrap):
    y = np.where(POOL % 3, -1, 30.0 + POOL / 10)
    with pytest.warns(UserWarning, match="only NaN or None marks a gap"):
        wrap(GRFRegressor(GRAPH)).fit(POOL, y)
    for measured in np.sign(y), POOL // 4 - 1.0, np.where(POOL % 3, -1, POOL - 20.0):
        wrap(GRFRegressor(GRAPH)).fit(POOL, measured)


@pytest.mark.parametrize("other", ["oak ", "Oak", " OAK", "oak\u00a0"])
def test_another_spelling_is_told(other):
    y = ["oak", other] + [None] * 38
    for estimator in GRFClassifier(GRAPH), ActiveLearner(GRFClassifier(GRAPH)):
        with pytest.warns(UserWarning, match="another class than 'oak'"):
            estimator.fit(POOL, y)
    assert len(start(y=y, classes=y[:2]).teach(5, other).classes_) == 2
    learner = start().teach(0, "oak")
    for call in (lambda: learner.teach(1, other), lambda: start().teach([0, 1], y[:2])):
        with pytest.raises(ValueError, match=r"from 'oak' only in case.*new_classes"):
            call()
    assert (
        len(learner.teach(1, other, new_classes=[other]).teach(2, other).classes_) == 2
    )


def test_another_spelling_of_a_tag_is_told():
    with pytest.raises(ValueError, match="' card' of row 0 differs from 'card'"):
        tagger().teach(0, set(["fees", " card"]))
    with pytest.warns(UserWarning, match="another tag than 'card'"):
        tagger().fit(POOL, [{"card"}, {"fees", " card"}] + [None] * 38)
    learner = ActiveLearner(KernelCRF()).fit([[{"w": 1}, {"w": 2}]] * 3)
    with pytest.raises(ValueError, match="differs from 'B-LOC'"):
        learner.teach(0, ["B-LOC", "O"]).teach(1, ["B-LOC ", "O"])


def test_spellings_that_do_no_harm_are_taken():
    assert len(start().teach([0, 1], [" >50K", " <=50K"]).classes_) == 2
    assert len(start().teach([0, 1], ["1", "01"]).classes_) == 2
    assert start().teach(0, "Oak").teach(0, "oak").classes_.tolist() == ["oak"]


@pytest.mark.parametrize("blank", ["", " "])
def test_blank_text_is_unlabelled(blank):
    y = ["cat", "dog"] + [blank] * 38
    assert start(y=y).labeled_.tolist() == [0, 1]
    assert GRFClassifier(GRAPH).fit(POOL, y).classes_.tolist() == ["cat", "dog"]


def test_minus_one_beside_blanks_is_told():
    with pytest.warns(UserWarning, match="-1 as well as"):
        start(y=[-1, 1] + [""] * 38)


def test_one_row_with_two_labels_is_refused():
    learner = start().teach([3, 3], ["a", "a"])
    before = snapshot(learner)
    with pytest.raises(ValueError, match="Row 4 is given twice, as 'a' and as 'b'"):
        learner.teach([4, 4, 4], ["a", "a", "b"])
    assert snapshot(learner) == before


@pytest.mark.parametrize("classes", [None, ["fees", "card"]])
@pytest.mark.parametrize(
    "cell",
    ["['fees' 'card']", "[fees, card]", "fees，card", "fees；card", "{'card', 'fees'}"],
)
def test_a_cell_of_two_tags_in_any_notation(cell, classes):
    assert taught(tagger(classes=classes).teach_table(sheet([cell]))) == [
        ["card", "fees"]
    ]


@pytest.mark.parametrize(
    "cell",
    [
        "fees#card",
        '{"choices": ["fees", "card"]}',
        "[1, 0, 0]",
        "[1 0]",
        "fees|x",
        "fees/card",
        "fees card",
        "['fees'",
    ],
)
def test_a_first_sheet_makes_no_junk_tag(cell):
    learner = tagger()
    with pytest.raises(ValueError, match=r"row 2|whole numbers"):
        learner.teach_table(sheet(["fees", "card", cell]))
    assert not learner.history_


def test_a_first_sheet_takes_names_that_only_look_odd():
    names = ["C#", "R&D", "late fees", "(other)", "issue #4", "007"][:5]
    assert taught(start().teach_table(sheet(names))) == names
    assert taught(start().teach_table(sheet(["007", "12"]))) == ["007", "12"]


@pytest.mark.parametrize("form", ["csv", "xlsx"])
def test_true_and_false_in_a_first_sheet_are_booleans(tmp_path, form):
    file, table = tmp_path / f"batch.{form}", sheet(["TRUE", "FALSE", "true"])
    table.to_csv(file) if form == "csv" else table.to_excel(file)
    assert repr(start().teach_table(file).labels_.tolist()) == "[True, False, True]"


@pytest.mark.parametrize("sep", [",", ";", "\t"])
@pytest.mark.parametrize("title", ["", "Batch 1: label these, please; thanks\n\n"])
def test_a_sheet_with_any_separator(tmp_path, sep, title):
    learner, file = tagger(), tmp_path / "batch.csv"
    items = pd.DataFrame({"size, in cm": ['a, b; c\n"d"'] * 40}).to_dict("records")
    table = learner.query_table(2, items).assign(label=["fees; card", "fees, card"])
    file.write_text(title + table.to_csv(sep=sep, index=False), "utf-8-sig")
    assert taught(learner.teach_table(file)) == [["card", "fees"]] * 2


def test_workbooks_and_empty_files(tmp_path):
    with pd.ExcelWriter(book := tmp_path / "batch.xlsx") as writer:
        pd.DataFrame({"note": ["see next"]}).to_excel(writer, sheet_name="Read me")
        sheet(["cat"]).to_excel(writer, sheet_name="Batch", startrow=2)
    assert taught(start().teach_table(book)) == ["cat"]
    assert taught(start().teach_table(book.rename(tmp_path / "batch.xlsm"))) == ["cat"]
    for name, data, cause in [
        ("a.csv", b"", "is empty"),
        ("a.xlsx", b"row,label", "not a workbook"),
        ("a.xls", b"\xd0\xcf", "Save it as .xlsx"),
        ("b.csv", b"1,cat\n", "no line with the headings"),
        ("c.csv", b"row,label\n1,3,5\n", "line 2 has more cells"),
    ]:
        (tmp_path / name).write_bytes(data)
        with pytest.raises(ValueError, match=cause):
            start().teach_table(tmp_path / name)


def vectors(*values):
    cells = st.lists(st.sampled_from(values), min_size=1, max_size=4)
    forms = st.sampled_from([list, pd.Series, lambda y: np.array(y, object), np.array])
    return st.builds(lambda y, form: form([y[k % len(y)] for k in POOL]), cells, forms)


def tables(*values):
    lines = st.lists(st.tuples(*[st.sampled_from(values)] * 2), min_size=1, max_size=3)
    forms = [np.array, sparse.csr_array, pd.DataFrame, np.ndarray.tolist]
    forms.append(lambda y: pd.DataFrame(y, columns=["urgent", "fees"]))
    return st.builds(
        lambda y, form: form(np.array([y[k % len(y)] for k in POOL], float)),
        lines,
        st.sampled_from(forms),
    )


SETS = st.lists(
    st.sampled_from([{"a"}, {"a", "b"}, {"A"}, set(), {3}, ["b"], None]),
    min_size=1,
    max_size=4,
)
Y = {
    GRFClassifier: vectors(-1, 0, 1, 2.0, 2.5, None, np.nan, True)
    | vectors("a", "A", "b", "", " ", "-1", None, -1),
    GRFRegressor: vectors(
        -1, 0.5, 30, None, np.nan, np.inf, "3,5", "1.234", "1,234", "", "nan", "x"
    ),
    MultiLabelGRFClassifier: tables(0, 1, 1, 0, -1, np.nan, 2)
    | SETS.map(lambda y: [y[k % len(y)] for k in POOL])
    | vectors("a", "b", "a;b", None, "")
    | vectors(-1, 0, 1, 2),
}


def outcome(model, y):
    """Return the warnings and what y was taken for, or None if it was refused."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            model.fit(POOL, y)
        except ValueError:
            return None
    field = getattr(model, "estimator_", model).field_
    told = sorted(str(each.message) for each in caught if each.category is UserWarning)
    if hasattr(field, "targets"):
        return (
            told,
            field.labeled.tolist(),
            field.targets.tolist(),
            list(getattr(model, "classes_", ())),
        )
    return told, field.codes.tolist(), field.classes.tolist()


@pytest.mark.parametrize("estimator", Y)
@settings(max_examples=100)
@given(data=st.data())
def test_an_estimator_and_its_learner_read_y_alike(estimator, data):
    y, learner = data.draw(Y[estimator]), ActiveLearner(estimator(GRAPH))
    alone, in_learner = outcome(estimator(GRAPH), y), outcome(learner, y)
    # Only a learner may start with no label, or with no tag.
    if in_learner is None or learner.labels_.size:
        assert alone == in_learner


@given(
    st.lists(
        st.lists(st.sampled_from([-1, 1, 2, None]), min_size=2, max_size=2),
        min_size=2,
        max_size=3,
    ),
    st.booleans(),
)
def test_a_crf_and_its_learner_read_y_alike(y, is_text):
    names = {-1: "", 1: "O", 2: "o", None: None}
    y = [[names[each] for each in labels] for labels in y] if is_text else y
    X, told = [[{"w": "a"}, {"w": "b"}]] * len(y), []
    learner = ActiveLearner(KernelCRF())
    for model in learner, KernelCRF():
        with warnings.catch_warnings(record=True, action="always") as caught:
            classes = model.fit(X, y).classes_.tolist()
        told.append((classes, {str(each.message) for each in caught}))
        if len(learner.classes_) < 2:  # a CRF needs two
            return
    assert told[0] == told[1]
