"""The Gaussian random field estimators. The public names are exported by `skgrf`."""

from skgrf.grf._base import BaseGRF
from skgrf.grf._classifier import GRFClassifier
from skgrf.grf._cv import GRFClassifierCV
from skgrf.grf._estimator import GraphEstimator
from skgrf.grf._hints import check_hint_order, given_hints
from skgrf.grf._multilabel import MultiLabelGRFClassifier
from skgrf.grf._regressor import GRFRegressor
from skgrf.grf._stacked import StackedGRFClassifier
from skgrf.grf.fields._base import BaseField
from skgrf.grf.fields._classes import Field, FieldEstimator
from skgrf.grf.fields._targets import TargetField
from skgrf.grf.fields._warm_up import warm_up
