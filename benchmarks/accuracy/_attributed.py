"""What features add to links, on the whole citation networks."""

import numpy as np
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.utils import Bunch

from benchmarks.accuracy._protocol import active_score
from benchmarks.accuracy._suite import Scores
from skgrf import ActiveLearner, GRFClassifier, graph_with_features


def links_and_features(data: Bunch) -> Scores:
    """Score all defaults on the links, on the features, and on both."""
    X, y = np.arange(len(data.target)), data.target
    tfidf = TfidfTransformer().fit_transform(data.features)
    graphs = {
        "Links alone": data.graph,
        "Links and word counts": graph_with_features(data.graph, data.features),
        "Links and tf-idf": graph_with_features(data.graph, tfidf),
    }
    yield "tf-idf alone", "", active_score(ActiveLearner(GRFClassifier()), tfidf, y)
    for name, graph in graphs.items():
        yield name, "", active_score(ActiveLearner(GRFClassifier(graph)), X, y)
