"""Models of the features, and the weights that combine them with the field."""

from skgrf.stack._class_sizes import match_sizes
from skgrf.stack._hints import HintedCombiner, HintMember
from skgrf.stack._stack import FittedStack, Stack
from skgrf.stack._unseen import allow_for_unseen, unseen_share
from skgrf.stack.combiners._classes import ClassCombiner
from skgrf.stack.combiners._combiner import Combiner
from skgrf.stack.combiners._numbers import NumberCombiner, fit_variances
from skgrf.stack.combiners._tags import TagCombiner, fit_threshold
from skgrf.stack.features._features import Features, View
from skgrf.stack.features._graphs import (
    denoise,
    join_features,
    measure_agreement,
    smooth_features,
)
from skgrf.stack.members._estimators import predict_probabilities
from skgrf.stack.members._gaussian_process import GaussianProcess
from skgrf.stack.members._links import link_members
from skgrf.stack.members._member import Labels, Member
from skgrf.stack.members._ridge import KernelRidge, LinearRidge
