import numpy as np
import pytest
from numpy.testing import assert_array_equal

from skgrf import KernelCRF
from skgrf.datasets import (
    fetch_cb513,
    fetch_ocr_letters,
    fetch_rs126,
    make_galaxy,
    make_mixture_hmm,
)
from tests.real_data import fetch_or_skip


@pytest.mark.parametrize(
    ("make", "n_states"), [(make_galaxy, 2), (make_mixture_hmm, 3)]
)
def test_the_states_follow_a_markov_chain(make, n_states):
    X, y = map(np.array, make(300, 30, stay=0.8, random_state=0))
    assert X.shape == (300, 30, 2)
    assert np.mean(np.diff(y) == 0) == pytest.approx(0.8, abs=0.02)
    assert np.bincount(y.ravel()) / y.size == pytest.approx(1 / n_states, abs=0.03)
    assert_array_equal(make(300, 30, stay=0.8, random_state=0)[0], X)
    with pytest.raises(ValueError, match="stay"):
        make(stay=2)


def test_without_noise_a_point_gives_its_state():
    X, y = map(np.concatenate, make_galaxy(noise=0, random_state=0))
    z = X @ [1, 1j]
    assert_array_equal(np.round(np.angle(z) / np.pi - np.abs(z)) % 2, y)
    X, y = map(np.concatenate, make_mixture_hmm(noise=0, random_state=0))
    assert_array_equal(np.round(np.angle(X @ [1, 1j]) * 3 / np.pi) % 3, y)


@pytest.mark.parametrize(
    ("fetcher", "n_chains", "n_residues"),
    [(fetch_rs126, 117, 21_930), (fetch_cb513, 513, 84_119)],
)
def test_proteins(fetcher, n_chains, n_residues):
    proteins = fetch_or_skip(fetcher)
    assert len(proteins.data) == n_chains
    assert np.vstack(proteins.data).shape == (n_residues, 20)
    assert np.vstack(proteins.residues).sum(axis=1).max() == 1
    assert list(map(len, proteins.target)) == list(map(len, proteins.data))
    names, counts = np.unique(np.concatenate(proteins.target), return_counts=True)
    assert names[counts.argsort()].tolist() == ["E", "H", "C"]


def test_ocr_letters_load_and_can_be_learnt():
    ocr = fetch_or_skip(fetch_ocr_letters)
    assert len(ocr.data) == len(ocr.folds) == 6877
    assert np.vstack(ocr.data).shape == (52_152, 128)
    assert "".join(ocr.target[0]) == "ommanding"
    train, test = (
        [
            [part[i] for i in np.flatnonzero(ocr.folds == fold)]
            for part in (ocr.data, ocr.target)
        ]
        for fold in (0, 1)
    )
    assert KernelCRF(max_cliques=100, random_state=0).fit(*train).score(*test) > 0.83


@pytest.mark.parametrize("fetcher", [fetch_rs126, fetch_cb513, fetch_ocr_letters])
def test_a_missing_file_is_reported(fetcher, tmp_path):
    with pytest.raises(FileNotFoundError, match="download_if_missing"):
        fetcher(data_home=tmp_path, download_if_missing=False)
