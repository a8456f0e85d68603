"""KernelCRF and its peers behind one call, and the settings chosen for them."""

import json
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pycrfsuite
from sklearn.svm import SVC

from benchmarks.crf._data import Data
from skgrf import KernelCRF
from skgrf.datasets import make_mixture_hmm

SETTINGS_FILE = Path(__file__).with_name("settings.json")


class Result(NamedTuple):
    """How a model did on held-out positions."""

    n_right: int
    n_positions: int
    seconds: float  # of fitting

    @property
    def accuracy(self) -> float:
        """The percentage of positions that are right."""
        return 100 * self.n_right / self.n_positions


def chosen(task: str, model: str) -> dict[str, Any]:
    """Return the settings that `benchmarks.crf.tune` chose."""
    return json.loads(SETTINGS_FILE.read_text())[task][model]


def warm_up() -> None:
    """Load or compile the kernels, which is done once and so is not timed."""
    X, y = make_mixture_hmm(1500, random_state=0)
    KernelCRF(gamma=5.0, max_cliques=100, selection="random", tol=1e-2).fit(X, y)


def kernel_crf(train: Data, test: Data, **settings: Any) -> Result:
    """Fit and test KernelCRF."""
    start = time.perf_counter()
    crf = KernelCRF(**{"random_state": 0} | settings).fit(*train)
    seconds = time.perf_counter() - start
    return _result(np.concatenate(crf.predict(test[0])), test, seconds)


def svc(train: Data, test: Data, **settings: Any) -> Result:
    """Fit and test SVC on single positions, with a cache that holds its kernel."""
    X, y = np.vstack(train[0]), np.concatenate(train[1])
    start = time.perf_counter()
    model = SVC(cache_size=4000, **settings).fit(X, y)
    seconds = time.perf_counter() - start
    return _result(model.predict(np.vstack(test[0])), test, seconds)


def crfsuite(train: Data, test: Data, **settings: Any) -> Result:
    """Fit CRFsuite by L-BFGS, and decode by marginals. Loading data is not timed."""
    trainer = pycrfsuite.Trainer(verbose=False)
    for x, labels in zip(*train, strict=True):
        trainer.append(_items(x), labels.tolist())
    trainer.set_params(
        {"feature.possible_states": True, "feature.possible_transitions": True}
        | settings
    )
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        trainer.train(f"{folder}/model")
        seconds = time.perf_counter() - start
        tagger = pycrfsuite.Tagger()
        with tagger.open(f"{folder}/model"):
            predicted = [label for x in test[0] for label in _decode(tagger, x)]
    return _result(np.array(predicted), test, seconds)


def _items(x: np.ndarray) -> list[dict[str, float]]:
    return [
        {"bias": 1.0} | {str(j): value for j, value in enumerate(row) if value}
        for row in x.tolist()
    ]


def _decode(tagger: Any, x: np.ndarray) -> list[str]:
    tagger.set(_items(x))
    labels = tagger.labels()
    marginals = [[tagger.marginal(each, t) for each in labels] for t in range(len(x))]
    return [labels[best] for best in np.argmax(marginals, axis=1)]


def _result(predicted: np.ndarray, test: Data, seconds: float) -> Result:
    right = predicted == np.concatenate(test[1])
    return Result(int(right.sum()), len(right), seconds)
