"""Active and semi-supervised learning on graphs, compatible with scikit-learn."""

from skgrf.active import (
    ActiveLearner,
    Audit,
    Certification,
    RiskReductionStop,
    StablePredictionsStop,
    compare_strategies,
    estimate_class_shares,
    read_journal,
    take_over_journal,
)
from skgrf.crf import (
    GraphExample,
    GraphKernel,
    KernelCRF,
    PositionTransformer,
    SlidingWindow,
    entity_scorer,
    position_scorer,
)
from skgrf.graph import graph_from_edges, graph_with_features, share_graph
from skgrf.grf import (
    Field,
    FieldEstimator,
    GRFClassifier,
    GRFClassifierCV,
    GRFRegressor,
    MultiLabelGRFClassifier,
    StackedGRFClassifier,
    TargetField,
)
from skgrf.model_selection import probability_scorer
from skgrf.posterior import Covariance, Prior
from skgrf.query import (
    ActiveSearchQuery,
    AdaptiveSigmaQuery,
    ExpectedErrorQuery,
    MutualInformationQuery,
    PerTokenQuery,
    QueryState,
    QueryStrategy,
    RandomQuery,
    SigmaOptimalQuery,
    UncertaintyQuery,
    VOptimalQuery,
)

__version__ = "0.1.0"

__all__ = [
    "ActiveLearner",
    "ActiveSearchQuery",
    "AdaptiveSigmaQuery",
    "Audit",
    "Certification",
    "Covariance",
    "ExpectedErrorQuery",
    "Field",
    "FieldEstimator",
    "GRFClassifier",
    "GRFClassifierCV",
    "GRFRegressor",
    "GraphExample",
    "GraphKernel",
    "KernelCRF",
    "MultiLabelGRFClassifier",
    "MutualInformationQuery",
    "PerTokenQuery",
    "PositionTransformer",
    "Prior",
    "QueryState",
    "QueryStrategy",
    "RandomQuery",
    "RiskReductionStop",
    "SigmaOptimalQuery",
    "SlidingWindow",
    "StablePredictionsStop",
    "StackedGRFClassifier",
    "TargetField",
    "UncertaintyQuery",
    "VOptimalQuery",
    "compare_strategies",
    "entity_scorer",
    "estimate_class_shares",
    "graph_from_edges",
    "graph_with_features",
    "position_scorer",
    "probability_scorer",
    "read_journal",
    "share_graph",
    "take_over_journal",
]
