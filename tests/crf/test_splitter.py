import numpy as np
import pytest

from skgrf.model_selection import SequenceKFold
from tests.crf.data import chains, graphs, table


@pytest.mark.parametrize("options", [{}, {"shuffle": True, "random_state": 0}])
def test_a_table_is_partitioned_into_whole_sequences(options):
    frame, y = table(*chains())
    frame = frame.sample(frac=1, random_state=0)
    splits = list(SequenceKFold(4, sequence_column="id", **options).split(frame, y))
    tested = np.concatenate([test for _, test in splits])
    assert sorted(tested) == list(range(len(y)))
    for train, test in splits:
        ids = frame["id"].to_numpy()
        assert len(set(ids[test])) == 3 and len(set(ids[train])) == 9
        assert (np.diff(train) > 0).all() and (np.diff(test) > 0).all()


def test_unlabelled_sequences_always_train():
    X, y = graphs(4)
    partial = [None, y[1], np.full(7, -1), y[3]]
    splits = SequenceKFold(2, missing_label=-1).split(X, partial)
    assert [(a.tolist(), b.tolist()) for a, b in splits] == [
        ([0, 2, 3], [1]),
        ([0, 1, 2], [3]),
    ]
    rows = [[0, 0.1], [1, 0.2], [2, 0.3], [2, 0.4]]
    splits = SequenceKFold(2, sequence_column=0).split(rows, ["a", None, None, "b"])
    assert [test.tolist() for _, test in splits] == [[0], [2, 3]]


def test_sentences_of_feature_dicts_are_split():
    X, y = [[{"w": "a"}, {}], [], [{}], [{"w": "b"}]], [["u", "v"], [], None, ["u"]]
    assert [test.tolist() for _, test in SequenceKFold(2).split(X, y)] == [[0], [3]]


def test_bad_input_is_refused():
    X, y = chains(3)
    with pytest.raises(ValueError, match="3 sequences with labels"):
        next(SequenceKFold(4).split(X, y))
    with pytest.raises(ValueError, match="sequence_column"):
        next(SequenceKFold(2).split(*table(X, y)))
