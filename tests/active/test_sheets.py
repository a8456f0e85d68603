"""Batches out to a spreadsheet and back."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from skgrf import ActiveLearner, GRFClassifier, graph_from_edges
from tests.active.pools import POOL, Y, snapshot, start


def read(text, **options):
    return pd.read_csv(io.StringIO(text), **options)


def labels_of(learner):
    return dict(zip(learner.labeled_.tolist(), learner.labels_.tolist(), strict=True))


@pytest.mark.parametrize("y", [Y, POOL % 3, POOL % 2 == 0], ids=["text", "int", "bool"])
@pytest.mark.parametrize("form", ["csv", "xlsx"])
def test_a_round_trip_with_blanks(tmp_path, y, form):
    learner, file = start(), tmp_path / f"batch.{form}"
    table = learner.query_table(8)
    rows = table["row"].tolist()
    assert rows == learner.query(8).tolist()
    table["label"] = pd.Series(y[rows[:6]].tolist(), dtype=object)
    if form == "csv":
        table[::-1].to_csv(file)
        learner.teach_table(pd.read_csv(file))
    else:
        table.to_excel(file, index=False)
        learner.teach_table(pd.read_excel(file))
    assert labels_of(learner) == {row: y[row] for row in rows[:6]}
    assert learner.classes_.dtype.kind != "f"


@pytest.mark.parametrize("options", [{}, {"dtype": str, "keep_default_na": False}])
@pytest.mark.parametrize(
    ("classes", "cell", "meant"),
    [
        (["cat", "dog"], " Cat", "cat"),
        (["cat", "dog"], "CAT\u00a0", "cat"),
        (["cat", "dog"], "ｃａ\u200bt", "cat"),
        (["big cat", "dog"], "big  cat", "big cat"),
        (["big_cat", "dog"], "Big cat.", "big_cat"),
        (["émeu", "dog"], "e\u0301meu", "émeu"),
        (["US", "us"], "us ", "us"),
        ([1, 2], "1.0", 1),
        ([1, 2], '"1,0"', 1),
        ([-1, 1], "−1", -1),
        (["1", "2"], "1.0", "1"),
        (["007", "008"], "7", "007"),
        ([True, False], "TRUE", True),
    ],
)
def test_another_spelling_is_the_same_class(classes, cell, meant, options):
    learner = start().teach([0, 1], classes, new_classes=classes)
    learner.teach_table(read(f" Row,LABEL \n5,{cell}\n,\n6,\n", **options))
    assert repr(labels_of(learner)) == repr({0: classes[0], 1: classes[1], 5: meant})


@pytest.mark.parametrize(
    ("classes", "text", "message"),
    [
        (["cat", "dog"], "row,label\n4,dog\n5,catt", "'catt' of row 5 .* Is it 'cat'"),
        ([1, 2], "row,label\n5,1.5", "1.5 of row 5 is not one of the classes"),
        (["US", "us"], "row,label\n5,Us", "could be any of"),
        (["01", "1"], "row,label\n5,01", "dtype=str"),
        (["None", "mild"], "row,label\n5,None\n6,mild", "keep_default_na=False"),
        (["cat", "dog"], "row,label\n5,cat\n5,dog", "Row 5 is in the table twice"),
        (["cat", "dog"], "row,label\n,cat", "'row' is empty"),
        (["cat", "dog"], "row,label\n40,cat", "from 0 to 39"),
        (["cat", "dog"], "row,label\n1.5,cat", "holds 1.5"),
        (["cat", "dog"], "row;label\n5;cat", "pass the file's path"),
        (["cat", "dog"], "Batch 1,\nrow,label\n5,cat", "pass the file's path"),
        (["cat", "dog"], "row,label,label\n5,,cat", "more than one column"),
        ([], "row,label\n4,cat\n5, Cat", "both 'cat' and ' Cat'"),
    ],
)
def test_a_doubtful_table_is_refused_whole(classes, text, message):
    learner = start().teach(range(len(classes)), classes, new_classes=classes)
    before = snapshot(learner)
    with pytest.raises(ValueError, match=message):
        learner.teach_table(read(text))
    assert snapshot(learner) == before


def test_new_classes_are_named():
    table = read("row,label\n4,emu\n5, Emu\n6,cat")
    learner = start().teach(0, "cat").teach_table(table, new_classes=["Emu"])
    assert learner.labels_.tolist() == ["cat", "Emu", "Emu", "cat"]
    with pytest.raises(ValueError, match="accepts only its classes"):
        start(classes=["cat"]).teach_table(table, new_classes=["emu"])


def test_the_first_table_does_not_split_a_number():
    learner = start().teach_table(read("row,label\n4,1\n5,1.0\n6,2", dtype=str))
    assert repr(learner.classes_.tolist()) == "[1, 2]"


def test_a_table_read_again_adds_only_what_has_changed():
    learner = start().teach_table(read("row,label\n4,cat\n5,dog\n6,"))
    table = read("row,label\n4,cat\n5,cat\n6,dog", index_col="row")
    learner.teach_table(table, overwrite=True)
    assert [record["row"] for record in learner.history_] == [4, 5, 5, 6]


def test_the_key_catches_another_pool_and_moved_rows():
    X = np.random.default_rng(0).normal(size=(30, 2))
    table = ActiveLearner().fit(X).query_table(4).assign(label="cat")
    same = ActiveLearner().fit(pd.DataFrame(X.astype(np.float32)))
    assert len(same.teach_table(table).labeled_) == 4
    for pool, sheet in (
        (X[::-1], table),
        (X, table.assign(row=table["row"].values[::-1])),
    ):
        with pytest.raises(ValueError, match="does not go with row"):
            ActiveLearner().fit(pool).teach_table(sheet)


def test_items_are_found_by_node_and_cannot_be_formulas_or_answers():
    graph = graph_from_edges([("a", "b"), ("b", "c")])
    learner = ActiveLearner(GRFClassifier(graph)).fit(graph.nodes)
    items = pd.DataFrame({"text": ["=1+1", "C", "A"], "Label": 0}, index=list("bca"))
    table = learner.query_table(3, items).sort_values("row")
    assert list(table) == ["row", "node", "text", "item Label", "key", "label"]
    assert table["text"].tolist() == ["A", "'=1+1", "C"]
    with pytest.warns(UserWarning, match="is empty"):
        assert not learner.teach_table(table).history_
    with pytest.raises(ValueError, match=r"set_index\('index'\)"):
        learner.query_table(1, items.reset_index())
    learner.query_table(1, items.sort_index().reset_index())
    with pytest.raises(ValueError, match="nothing for 'a'"):
        learner.query_table(1, items[:2])
    with pytest.raises(ValueError, match="items has 2 entries"):
        learner.query_table(1, ["A", "B"])


def test_items_in_another_order_than_the_pool_are_refused():
    frame = pd.DataFrame({"x": np.arange(6.0)}, index=range(100, 106))
    learner = ActiveLearner().fit(frame)
    with pytest.raises(ValueError, match=r"items\.loc\[X\.index\]"):
        learner.query_table(2, frame[::-1])
    table = learner.query_table(2, frame[::-1].loc[frame.index])
    assert table["x"].tolist() == table["row"].tolist()


def test_answers_in_another_column_give_a_warning():
    learner = start()
    with pytest.warns(UserWarning, match="'label' is empty"):
        learner.teach_table(learner.query_table(3).assign(answer="cat"))


def test_every_misspelling_is_named_at_once():
    with pytest.raises(ValueError, match=r"'catt' of row 4 .* \(6, 'dgo'\)"):
        start(classes=["cat", "dog"]).teach_table(read("row,label\n4,catt\n6,dgo"))


def test_a_question_mark_does_not_turn_the_first_numbers_into_text():
    with pytest.raises(ValueError, match=r"whole numbers as well as '\?'"):
        start().teach_table(read("row,label\n4,1.0\n5,2.0\n6,?"))


def test_sorting_items_and_labels_without_their_rows_is_refused():
    learner = start()
    table = learner.query_table(3, Y).assign(label=["a", "b", "c"])
    table.loc[:, "item":"label"] = table.loc[::-1, "item":"label"].to_numpy()
    with pytest.raises(ValueError, match="does not go with row"):
        learner.teach_table(table)


def through_a_file(table, file):
    options = {"dtype": str, "keep_default_na": False}
    if file.suffix == ".csv":
        table.to_csv(file, index=False, encoding="utf-8-sig")
        return pd.read_csv(file, **options)
    table.to_excel(file, index=False)
    return pd.read_excel(file, **options)


@pytest.mark.parametrize("options", [{}, {"dtype": str}])
def test_the_ids_01_and_1_are_two_rows(options):
    graph = graph_from_edges([("01", "1"), ("1", "1.0")], nodes=["01", "1", "1.0"])
    learner = ActiveLearner(GRFClassifier(graph)).fit(graph.nodes)
    table = learner.query_table(3)
    table["label"] = "is " + table["node"]
    learner.teach_table(read(table.to_csv(index=False), **options))
    assert labels_of(learner) == {k: f"is {n}" for k, n in enumerate(graph.nodes)}


@pytest.mark.parametrize("form", ["csv", "xlsx"])
def test_any_item_is_text_in_one_cell(tmp_path, form):
    cells = [
        (Path("=1+1.png"), "'=1+1.png"),
        ("a\rb\r\nc\fd\ve", "a\nb\nc\nd\ne"),
        ("\r=1+1", "'\n=1+1"),
        ("a\0b\x1bc\udc80", "a\ufffdb\ufffdc\ufffd"),
        ("#N/A", "'#N/A"),
        (["=a", 1], "['=a', 1]"),
        (2**63 + 1, str(2**63 + 1)),
        (-2, "-2"),
        (pd.Timestamp("2020-01-02", tz="UTC"), "2020-01-02 00:00:00+00:00"),
        ("x" * 40_000, "x" * 32_766 + "…"),
        (pd.NA, ""),
    ]
    items = iter(item for item, _ in cells)
    table = start().query_table(len(cells), lambda row: {Path("=x"): next(items)})
    table = through_a_file(table, tmp_path / f"batch.{form}")
    assert table["'=x"].tolist() == [text for _, text in cells]


@pytest.mark.parametrize("form", ["csv", "xlsx"])
def test_a_label_like_a_formula_is_taught_or_refused(tmp_path, form):
    file = tmp_path / f"batch.{form}"
    table = pd.DataFrame({"row": [4, 5, 6, 7], "label": ["=a", "'=a", "NA", None]})
    through_a_file(table, file)
    with pytest.raises(ValueError, match="'=a' of row 4 is a formula"):
        start().teach_table(file)
    learner = start().teach_table(file, new_classes=["=a", "NA"])
    assert labels_of(learner) == {4: "=a", 5: "=a", 6: "NA"}


@pytest.mark.parametrize(("cell", "known"), [("=a", "=a"), ("#NAME?", "dog")])
def test_a_formula_that_pandas_drops_gives_a_warning(tmp_path, cell, known):
    table = pd.DataFrame({"row": [4, 5, 6], "label": [cell, "cat", None]})
    table = through_a_file(table, tmp_path / "batch.xlsx")
    with pytest.warns(UserWarning, match="may have dropped one: '4'"):
        start(classes=["cat", known]).teach_table(table)


@pytest.mark.parametrize("error", ["#NAME?", "#DIV/0!", "#N/A", "Err:509", "#¿NOMBRE?"])
def test_the_error_of_a_formula_does_not_become_a_class(error):
    with pytest.raises(ValueError, match="a formula or its error"):
        start().teach_table(pd.DataFrame({"row": [4], "label": [error]}))


IDS = np.array(["01", "1", "a", "A", "=b", "1e3"])


def start_with(ids, journal=None, rows=None):
    X = np.arange(2.0 * len(ids)).reshape(-1, 2)[rows or slice(None)]
    return ActiveLearner(GRFClassifier(), journal=journal).fit(X, ids=ids)


def labels_by_id(learner, ids):
    return {ids[row]: label for row, label in labels_of(learner).items()}


@pytest.mark.parametrize("lost", ["id", "key", "row"])
def test_a_sheet_finds_its_ids_in_a_changed_pool(tmp_path, lost):
    table = start_with(IDS).query_table(6, pd.DataFrame({"id": IDS}))
    assert list(table) == ["row", "id", "item id", "key", "label"]
    table["label"] = [f"c{row}" for row in table["row"]]
    table.drop(columns=lost).to_csv(file := tmp_path / "batch.csv", index=False)
    ids = ["new", *IDS[:0:-1]]
    with pytest.warns(UserWarning, match="not in the pool"):
        learner = start_with(ids, rows=[0, 5, 4, 3, 2, 1]).teach_table(file)
    assert labels_by_id(learner, ids) == {IDS[k]: f"c{k}" for k in range(1, 6)}
    with pytest.raises(ValueError, match="not in the pool"):
        start_with(["x", "y", "z"]).teach_table(file)


def test_ids_that_were_made_numbers_are_found_only_by_their_keys():
    learner = start_with(ids := ["01", "1", "001"])
    table = learner.query_table(3)
    table = read(table.assign(label="is " + table["id"]).to_csv(index=False))
    with pytest.raises(ValueError, match="made numbers of"):
        learner.teach_table(table.drop(columns="key"))
    assert labels_by_id(learner.teach_table(table), ids) == {k: f"is {k}" for k in ids}


def test_a_table_of_ids_and_labels_alone():
    learner = start_with([30, 20, 10]).teach_table(read("id,label\n10,cat\n,\n30,dog"))
    assert labels_of(learner) == {2: "cat", 0: "dog"}
    padded = read("label,id\ncat, 1", dtype=str)
    assert labels_of(start_with(IDS).teach_table(padded)) == {1: "cat"}
    with pytest.raises(ValueError, match="names no single row"):
        learner.teach_table(read("id,label\n,cat"))


def test_a_sheet_from_before_the_ids_is_checked_against_its_pool():
    X = np.arange(12.0).reshape(-1, 2)
    table = ActiveLearner().fit(X).query_table(2).assign(label="cat")
    assert len(start_with(IDS).teach_table(table).labeled_) == 2
    with pytest.raises(ValueError, match="does not go with row"):
        ActiveLearner().fit(X[::-1], ids=IDS[::-1]).teach_table(table)


def test_an_audit_is_answered_in_a_sheet_after_a_restart(tmp_path):
    audit = start(tmp_path / "j").teach(range(6), Y[:6]).audit(10, random_state=0)
    table = audit.table(Y)
    assert list(table) == ["row", "node", "item", "key", "label"]
    table.assign(label=table["item"])[:7].to_excel(tmp_path / "audit.xlsx")
    learner = start(tmp_path / "j").teach_table(tmp_path / "audit.xlsx")
    rest = learner.audits_[-1].table(Y)
    assert rest["row"].tolist() == audit.rows[7:].tolist()
    learner.teach_table(rest.assign(label=rest["item"]))
    frozen = start().teach(range(6), Y[:6]).predict(audit.rows)
    hits = np.mean(frozen == Y[audit.rows])
    assert learner.audits_[-1].accuracy().estimate == pytest.approx(hits)


def test_a_file_in_another_encoding_names_the_remedy(tmp_path):
    (file := tmp_path / "batch.csv").write_bytes(b"row,label\n4,\xe9meu")
    with pytest.raises(ValueError, match="the file's encoding"):
        start().teach_table(file)
    assert labels_of(start().teach_table(file, encoding="cp1252")) == {4: "émeu"}


def test_an_empty_table_has_the_columns_that_name_a_row():
    graph = graph_from_edges([("a", "b"), ("b", "c")])
    learner = ActiveLearner(GRFClassifier(graph)).fit(graph.nodes, ids=graph.nodes)
    assert list(learner.query_table(0)) == list(learner.query_table(1))
