"""Which row is it? A label stays with its row, or the call is refused."""

import datetime
import shutil
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB

from skgrf import (
    ActiveLearner,
    GRFClassifier,
    KernelCRF,
    RandomQuery,
    graph_from_edges,
    read_journal,
)
from skgrf.active import item_getter, session_of
from skgrf.exceptions import JournalError
from skgrf.notebook import LabelingWidget
from tests.active.test_versions import FIXTURES

RANDOM = np.random.default_rng(0)
NORMAL = RANDOM.normal(size=(300, 4))
K = np.arange(300.0)
POOLS = {
    "normal": NORMAL,
    "map": np.c_[500_000 + (K * 37.3) % 100, 5_400_000 + (K * K * 0.71) % 100],
    "times": 1.7e9 + RANDOM.uniform(0, 300, (300, 2)),
    "whole times": 1_700_000_000 + RANDOM.permutation(3000)[:300, None],
    "offset": NORMAL + 1e6,
    "wide": RANDOM.normal(size=(300, 64)),
    "counts": RANDOM.poisson(0.3, (300, 40)),
}
ORDER = RANDOM.permutation(300)


def learner_of(journal=None):
    # The quickest to fit: only the rows matter here.
    return ActiveLearner(GaussianNB(), RandomQuery(), journal=journal)


@pytest.mark.parametrize("X", POOLS.values(), ids=list(POOLS))
def test_a_shuffled_pool_is_refused_whatever_its_offset(path, X):
    learner_of(path).fit(X).teach([3, 150], ["a", "b"])
    for order in ORDER, np.r_[150, 1:150, 0, 151:300]:
        with pytest.raises(JournalError, match="different pool"):
            learner_of(path).fit(X[order])
    same = [pd.DataFrame(X), sparse.csr_array(X)]
    for pool in same + [X.astype(np.float32)] * (X.shape[1] > 1):
        assert learner_of(path).fit(pool).labeled_.tolist() == [3, 150]


def test_a_version_1_journal_of_map_points_is_checked_too(path):
    X = POOLS["map"]
    shutil.copy(FIXTURES / "version_1_map.jsonl", path)
    for pool in X[ORDER], X[ORDER].astype(np.float32), sparse.csr_array(X[ORDER]):
        with pytest.raises(JournalError, match="different pool"):
            learner_of(path).fit(pool)
    assert learner_of(path).fit(X.astype(np.float32)).labeled_.tolist() == [3, 150, 299]


def test_a_version_2_journal_of_a_network_is_checked_by_its_nodes(path):
    shutil.copy(FIXTURES / "version_2_network.jsonl", path)
    graph = graph_from_edges([("a", "b"), ("b", "c"), ("c", "d")])
    learner = ActiveLearner(GRFClassifier(graph), journal=path)
    with pytest.raises(JournalError, match="under other ids"):
        learner.fit(list("bacd"), ids=range(4))
    assert learner.fit(graph.nodes, ids=range(4)).labels_.tolist() == ["Oak", "oak "]


@pytest.mark.parametrize("dropped", [0, 20, 298])
@pytest.mark.parametrize("change", [lambda X: X, np.exp], ids=["same", "new"])
def test_a_renumbered_index_is_refused(path, dropped, change):
    df = pd.DataFrame(NORMAL)
    learner_of(path).fit(df, ids=df.index).teach([5, 100, 298], ["a", "b", "a"])
    data, new = path.read_bytes(), change(df.drop(dropped)).reset_index(drop=True)
    with pytest.raises(JournalError, match=r"under other ids.*reset_index"):
        learner_of(path).fit(new, ids=new.index)
    assert path.read_bytes() == data
    assert len(learner_of(path).fit(new, ids=new.index, trust_ids=True).labeled_) == 3


@pytest.mark.parametrize("name", ["normal", "counts"])
def test_a_shuffle_is_noticed_beside_new_columns(path, name):
    df = pd.DataFrame(POOLS[name]).rename(columns=str)
    learner_of(path).fit(df, ids=df.index).teach([5, 100], ["a", "b"])
    changes = [pd.DataFrame.reset_index, lambda df: df.iloc[:, ::-1]]
    for change in changes + [lambda df: df.iloc[:, 1:]] * (name == "normal"):
        with pytest.raises(JournalError, match="under other ids"):
            learner_of(path).fit(change(df.iloc[ORDER]), ids=range(300))
    for change in changes:
        assert len(learner_of(path).fit(change(df), ids=df.index).labeled_) == 2


def test_dropping_the_ends_of_a_column_is_no_renumbering(path):
    X, ids = K[:, None] ** 2, K + 1000
    learner_of(path).fit(X, ids=ids).teach([0, 150, 299], ["a", "b", "a"])
    assert learner_of(path).fit(X[1:-1], ids=ids[1:-1]).labeled_ == [149]


def test_a_network_that_is_numbered_anew_is_refused(path):
    edges = np.c_[np.arange(299), np.arange(1, 300)]
    old, new = (
        ActiveLearner(GRFClassifier(graph_from_edges(e)), journal=path)
        for e in (edges, ORDER[edges])
    )
    old.fit(range(300), ids=range(300)).teach(0, "a")
    with pytest.raises(JournalError, match="numbered anew"):
        new.fit(range(300), ids=range(300))
    assert new.fit(range(300), ids=range(300), trust_ids=True).labeled_ == [0]


def test_labels_indexed_by_the_ids_in_another_order_are_refused():
    ids = [f"t{k}" for k in range(300)]
    y = pd.Series(K % 2, ids).sort_index()
    with pytest.raises(ValueError, match="index of y lists the same rows"):
        learner_of().fit(NORMAL, y, ids=ids)
    with pytest.raises(ValueError, match="index of labels lists the same rows"):
        learner_of().fit(NORMAL, ids=ids).teach([0, 1], y[["t1", "t0"]])
    assert learner_of().fit(NORMAL, y[ids], ids=ids).labels_[:3].tolist() == [0, 1, 0]


def test_the_pool_s_own_values_in_another_order_are_no_items():
    df, texts = pd.DataFrame(NORMAL), [f"text {k}" for k in range(300)]
    for X, items in (df, df.iloc[ORDER].reset_index(drop=True)), (texts, sorted(texts)):
        assert len(learner_of().fit(X).query_table(1, X)) == 1
        with pytest.raises(ValueError, match="own values in another order"):
            learner_of().fit(X).query_table(1, items)


def test_new_features_under_the_same_ids_work_and_are_then_guarded(path):
    learner_of(path).fit(NORMAL, ids=range(300)).teach([5, 100], ["a", "b"])
    new = POOLS["wide"]
    assert learner_of(path).fit(new, ids=range(300)).labeled_.tolist() == [5, 100]
    with pytest.raises(JournalError, match="under other ids"):
        learner_of(path).fit(new[ORDER], ids=range(300))


def test_sentences_under_other_ids_are_refused(path):
    X = [[{"word": f"w{k}"}, {"word": "x"}] for k in range(9)]
    learner = ActiveLearner(KernelCRF(), journal=path)
    learner.fit(X, ids=range(9)).teach(2, ["a", "b"])
    with pytest.raises(JournalError, match="under other ids"):
        learner.fit(X[::-1], ids=range(9))
    with pytest.raises(JournalError, match="Row 2 has 3 positions"):
        learner.fit([[*each, {"word": "."}] for each in X], ids=range(9))


DAYS = pd.date_range("2026-01-01", periods=300)
HOURS = pd.date_range("2026-01-01", periods=300, freq="h", tz="Europe/Oslo")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (DAYS.date, DAYS),
        (DAYS, DAYS.date),
        (HOURS, HOURS.tz_convert("Asia/Tokyo")),
        (HOURS, HOURS.tz_convert(None).to_numpy()),
    ],
)
def test_equal_instants_are_one_id(path, first, second):
    learner_of(path).fit(NORMAL, ids=first).teach([5, 100], ["a", "b"])
    assert learner_of(path).fit(NORMAL, ids=second).labeled_.tolist() == [5, 100]


def test_ids_that_match_nothing_are_told(path):
    ids = 10**18 + 10**6 * np.arange(300) + 1
    learner_of(path).fit(NORMAL, ids=ids).teach([5, 100], ["a", "b"])
    with (
        pytest.warns(UserWarning, match="lost its last digits"),
        pytest.warns(UserWarning, match="No labelled id"),
    ):
        learner_of(path).fit(NORMAL, ids=ids.astype(float))
    assert len(learner_of(path).fit(NORMAL, ids=ids).labeled_) == 2


@settings(max_examples=120)
@given(
    name=st.sampled_from(list(POOLS)),
    naming=st.sampled_from(["none", "index", "text"]),
    edits=st.lists(
        st.sets(
            st.sampled_from(
                ["shuffle", "drop", "shift", "rescale", "renumber", "single", "retype"]
            ),
            max_size=3,
        ),
        min_size=1,
        max_size=3,
    ),
    seed=st.integers(0, 99),
)
def test_every_label_stays_with_its_row(tmp_path_factory, name, naming, edits, seed):
    path, random = tmp_path_factory.mktemp("pool") / "j", np.random.default_rng(seed)
    X, items = POOLS[name], np.arange(300)  # `items` says which row each really is

    def numbered(n):
        return {"index": np.arange(n), "text": [f"r{k}" for k in range(n)]}.get(naming)

    ids, rows = numbered(300), random.choice(300, 6, replace=False)
    learner_of(path).fit(X, ids=ids).teach(rows, items[rows])
    for edit in edits:
        keep = random.permutation(len(X)) if "shuffle" in edit else np.arange(len(X))
        keep = np.delete(keep, random.integers(len(X))) if "drop" in edit else keep
        new, new_ids = X[keep], None if ids is None else np.array(ids)[keep]
        new = new * 1000.0 if "rescale" in edit else new
        new = new + 1e6 if "shift" in edit else new
        # Where single precision merges rows, nothing is left to know them by.
        is_rounded = "single" in edit and np.abs(new).max() < 1e4
        new = new.astype(np.float32) if is_rounded else new
        new_ids = numbered(len(new)) if "renumber" in edit else new_ids
        if "retype" in edit and naming != "none":
            new_ids = pd.Series(
                new_ids, dtype=float if naming == "index" else "category"
            )
        with warnings.catch_warnings(action="ignore"):
            try:
                learner = learner_of(path).fit(new, ids=new_ids)
            except JournalError:
                harmless = {"single", "retype"}
                assert (
                    "renumber" in edit
                    if ids is not None
                    else edit - harmless - {"renumber"}
                )
                continue
        X, items, ids = new, items[keep], new_ids
        assert learner.labels_.tolist() == items[learner.labeled_].tolist()
        assert "renumber" in edit or len(learner.labeled_) == np.isin(rows, items).sum()


@pytest.mark.parametrize("has_journals", [True, False])
def test_a_sheet_of_another_project_is_refused(tmp_path, has_journals):
    ours, theirs = (tmp_path / name if has_journals else None for name in "ab")
    table = learner_of(theirs).fit(NORMAL, ids=K).query_table(5).assign(label="a")
    learner = learner_of(ours).fit(NORMAL if has_journals else POOLS["wide"], ids=K)
    with pytest.raises(ValueError, match="another project"):
        learner.teach_table(table)
    assert not learner.history_
    assert len(learner.teach_table(table.drop(columns="key")).labeled_) == 5


def test_a_sheet_outlasts_new_features_in_its_project(path):
    table = learner_of(path).fit(NORMAL, ids=K).query_table(5).assign(label="a")
    learner = learner_of(path).fit(POOLS["wide"][::-1], ids=K[::-1]).teach_table(table)
    assert (299 - learner.labeled_).tolist() == table["row"].tolist()


def test_sheets_of_the_last_release_are_still_read():
    X, ids = np.sin(np.arange(60.0)).reshape(20, 3), [f"r{k}" for k in range(20)]
    for key, names in ("k548cc3", None), ("idd4af877dcb7c4017", ids):
        table = pd.DataFrame({"row": [9], "key": [key], "label": ["a"]})
        assert learner_of().fit(X, ids=names).teach_table(table).labeled_ == [9]


PEOPLE = pd.DataFrame({"id": range(12), "name": [f"person {k}" for k in range(12)]})
RING = [(str(k), str((k + 5) % 12)) for k in range(12)]


def test_a_network_of_text_ids_shows_the_right_person_or_refuses():
    graph = graph_from_edges(RING)
    learner = ActiveLearner(GRFClassifier(graph)).fit(graph.nodes)
    table = learner.query_table(12, PEOPLE.set_index("id"))
    assert table["name"].tolist() == ("person " + table["node"]).tolist()
    for items in PEOPLE, PEOPLE["name"], pl.DataFrame(PEOPLE.to_dict("list")):
        for show in (
            LabelingWidget,
            lambda learner, items: learner.query_table(1, items),
        ):
            with pytest.raises(ValueError, match=r"set_index\('id'\)|Pass a dict"):
                show(learner, items)


def test_items_of_a_shuffled_frame_go_with_its_ids():
    new = PEOPLE.sample(frac=1, random_state=0).reset_index(drop=True)
    learner = learner_of().fit(NORMAL[:12], ids=new["id"])
    table = learner.query_table(12, new["name"])
    assert table["item"].tolist() == [f"person {k}" for k in table["id"]]


def test_items_that_show_another_order_are_refused():
    people = PEOPLE.assign(id=PEOPLE["id"] + 100)
    mixed = people.sample(frac=1, random_state=0)
    learner = learner_of().fit(NORMAL[:12], ids=people["id"].tolist())
    for items in mixed.to_dict("records"), mixed.replace({"id": {105: 999}}):
        with pytest.raises(ValueError, match="not in the pool's order"):
            learner.query_table(1, items)
    assert len(learner.query_table(1, people.to_dict("records"))) == 1
    X = pd.DataFrame(NORMAL[:12], PEOPLE.index.astype(str))
    with pytest.raises(ValueError, match="index in another order"):
        learner_of().fit(X).query_table(1, mixed["name"])


FORMS = {
    "frame": lambda people: people,
    "reset": lambda people: people.reset_index(drop=True),
    "indexed": lambda people: people.set_index("id"),
    "series": lambda people: people.set_index("id")["name"],
    "dict": lambda people: dict(zip(people["id"], people["name"], strict=True)),
    "polars": lambda people: pl.DataFrame(people.to_dict("list")),
    # These name no row, which is safe to refuse only for a network.
    "bare": lambda people: people["name"].reset_index(drop=True),
    "kept index": lambda people: people["name"],
}


@settings(max_examples=200)
@given(
    is_network=st.booleans(),
    form=st.sampled_from(list(FORMS)),
    first=st.sampled_from([0, 1, 100]),
    types=st.tuples(st.sampled_from([int, str]), st.sampled_from([int, str, float])),
    seeds=st.tuples(st.integers(0, 3), st.integers(0, 3)),
)
def test_what_is_shown_is_the_row_that_gets_the_label(
    is_network, form, first, types, seeds
):
    def ordered(seed, kind):
        people = PEOPLE.assign(id=(PEOPLE["id"] + first).astype(kind))
        return people.sample(frac=1, random_state=seed) if seed else people

    pool, people = map(ordered, seeds, types)
    is_bare = form in ("bare", "kept index")
    # A series that has lost its ids, for nodes 0 to n - 1, can only go by its index.
    if is_bare and (not is_network or first == 0) and form == "bare":
        people = pool if not is_network else people.sort_index()
    if form == "kept index" and is_network and first:
        return
    ids = pool["id"]
    if is_network:
        graph = graph_from_edges(list(zip(ids, np.roll(ids, 1).tolist(), strict=True)))
        learner = ActiveLearner(GRFClassifier(graph)).fit(ids.tolist())
    else:
        learner = learner_of().fit(NORMAL[:12], ids=ids)
    items = FORMS[form](people)
    try:
        table = learner.query_table(12, items)
    except ValueError:
        assert seeds != (0, 0) or types[0] != types[1] or is_bare
        return
    shown = table["name" if "name" in table else "item"]
    learner.teach_table(table.assign(label=shown).sample(frac=1, random_state=0))
    assert learner.results()["label"].tolist() == pool["name"].tolist()
    in_widget = item_getter(items, session_of(learner).pool)(7)
    assert pool["name"].iloc[7] in (
        in_widget["name"] if isinstance(in_widget, dict) else in_widget
    )


def test_an_index_in_place_of_row_numbers_is_told():
    df = pd.DataFrame(NORMAL).sample(frac=1, random_state=0)
    known = pd.Series(list("abab"), df.index[:4])
    learner = learner_of().fit(df)
    with pytest.raises(ValueError, match=r"pandas Index.*get_indexer"):
        learner.teach(known.index, known)
    with pytest.raises(ValueError, match="or that of labels"):
        learner.teach(known.index.tolist(), known)
    assert learner.teach(df.index.get_indexer(known.index), known).labeled_[0] == 0


def test_a_clone_adds_nothing_to_the_journal(path):
    y = (NORMAL[:, 0] > 0).astype(int)
    learner = learner_of(path).fit(NORMAL).teach([0, 1], [0, 1])
    data, twin = path.read_bytes(), clone(learner).fit(NORMAL, y)
    GridSearchCV(learner, {"estimator__var_smoothing": [0.1, 1]}, cv=2).fit(NORMAL, y)
    with pytest.warns(UserWarning, match="not in the journal"):
        twin.teach(2, 1)
    assert path.read_bytes() == data
    assert clone(learner).fit(NORMAL).labeled_.tolist() == [0, 1]
    clone(learner).set_params(journal=path.with_name("new")).fit(NORMAL, y)
    assert len(read_journal(path.with_name("new")).labels) == 300


def test_results_catch_up_with_the_journal(path):
    early = learner_of(path).fit(NORMAL).teach(range(4), list("abab"))
    learner_of(path).fit(NORMAL).teach(9, "c")
    assert early.results().loc[9, ["label", "source"]].tolist() == ["c", "taught"]
    assert len(early.teach(10, "a").history_table()) == len(read_journal(path).history)


def test_a_polars_frame_with_text_and_dates(path):
    skrub = pytest.importorskip("skrub")
    days = [datetime.date(2026, 1, 1 + k) for k in range(20)]
    frame = pl.DataFrame({"day": days, "size": K[:20], "text": list("ab") * 10})
    learner = ActiveLearner(skrub.tabular_pipeline(GRFClassifier()), journal=path)
    table = learner.fit(frame).query_table(2, frame).assign(label=["x", "y"])
    assert len(learner.teach_table(table).fit(frame).labeled_) == 2
    with pytest.raises(JournalError, match="different pool"):
        learner.fit(frame.reverse())
