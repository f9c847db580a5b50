from bayesdoc import datasets, plot
from bayesdoc._core.errors import ConvergenceWarning
from bayesdoc._core.inputs.sparse import Sparse
from bayesdoc.decision.bayes_rule import evidence, log_posterior, posterior
from bayesdoc.decision.calibration import Calibration
from bayesdoc.decision.information import InformationValue, value_of_information
from bayesdoc.decision.loss import Loss
from bayesdoc.decision.prior_shift import estimate_priors, shift_priors
from bayesdoc.decision.rejection import reject_rule
from bayesdoc.decision.risk import Decision, conditional_risk, decide
from bayesdoc.decision.rules import map_rule, ml_rule, prior_rule
from bayesdoc.densities.discrete import Bernoulli, Categorical
from bayesdoc.densities.gaussian import Gaussian
from bayesdoc.densities.independent import Independent
from bayesdoc.densities.kernel_density import KernelDensity
from bayesdoc.densities.linear_maps import (
    PrincipalAxes,
    conditional,
    diagonalise,
    linear_map,
    mahalanobis,
    marginal,
    whitening,
)
from bayesdoc.densities.mixture import GaussianMixture
from bayesdoc.densities.multinomial import Multinomial, Presence
from bayesdoc.densities.one_parent import OneParent
from bayesdoc.densities.student import StudentT
from bayesdoc.densities.tokens import tokenise
from bayesdoc.densities.words import Words
from bayesdoc.discriminants.boundaries import Boundary, Region
from bayesdoc.discriminants.classifier import BayesClassifier
from bayesdoc.discriminants.explanation import Explanation
from bayesdoc.discriminants.gaussian import ldf, qdf
from bayesdoc.discriminants.quadric import Quadric
from bayesdoc.error_rates.bayes_error import Confusion, bayes_error, confusion, expected_risk
from bayesdoc.error_rates.bounds import Bound, bhattacharyya_bound, chernoff_bound
from bayesdoc.error_rates.curves import ErrorRejectCurve, RocCurve, error_reject_curve, roc_curve
from bayesdoc.error_rates.rate import Rate
from bayesdoc.error_rates.unknown_priors import Minimax, NeymanPearson, minimax, neyman_pearson
from bayesdoc.estimation.gaussian_beliefs import GaussianMean, NormalInverseWishart
from bayesdoc.estimation.likelihood import Interval, log_likelihood
from bayesdoc.estimation.proportions import Beta, Dirichlet
from bayesdoc.evaluation.calibration import Calibrator
from bayesdoc.evaluation.criteria import (
    cross_entropy_loss,
    empirical_risk,
    hinge_loss,
    squared_loss,
    structural_risk,
    zero_one_loss,
)
from bayesdoc.evaluation.report import Comparison, Report, evaluate
from bayesdoc.evaluation.thresholds import (
    DecisionCurve,
    PrecisionRecall,
    Rejections,
    Reliability,
    Roc,
    Threshold,
)
from bayesdoc.learning.any_density import DensityClassifier
from bayesdoc.learning.auto.neighbours import AdaptiveKernel
from bayesdoc.learning.auto.pool import AutoClassifier
from bayesdoc.learning.cost_classifier import CostClassifier
from bayesdoc.learning.costs import CostScorer, cost_scorer
from bayesdoc.learning.cross_validation import Search
from bayesdoc.learning.discriminant_tables import (
    ChiSquareTest,
    DiscriminantTables,
    discriminant_tables,
)
from bayesdoc.learning.gaussian import LDA, QDA, GaussianNB
from bayesdoc.learning.leave_one_out import leave_one_out
from bayesdoc.learning.logistic import LogisticRegression
from bayesdoc.learning.naive.categories import CategoricalNB
from bayesdoc.learning.naive.counts import BernoulliNB, MultinomialNB
from bayesdoc.learning.naive.mixed import NaiveBayes
from bayesdoc.learning.naive.one_parent import OneParentBayes
from bayesdoc.learning.naive.text import TextClassifier
from bayesdoc.learning.novelty import NoveltyDetector
from bayesdoc.learning.rda import RDA
from bayesdoc.learning.streaming import fit_dask
from bayesdoc.saving.opening import from_json

__version__: str

__all__ = [
    "LDA",
    "QDA",
    "RDA",
    "AdaptiveKernel",
    "AutoClassifier",
    "BayesClassifier",
    "Bernoulli",
    "BernoulliNB",
    "Beta",
    "Bound",
    "Boundary",
    "Calibration",
    "Calibrator",
    "Categorical",
    "CategoricalNB",
    "ChiSquareTest",
    "Comparison",
    "Confusion",
    "ConvergenceWarning",
    "CostClassifier",
    "CostScorer",
    "Decision",
    "DecisionCurve",
    "DensityClassifier",
    "Dirichlet",
    "DiscriminantTables",
    "ErrorRejectCurve",
    "Explanation",
    "Gaussian",
    "GaussianMean",
    "GaussianMixture",
    "GaussianNB",
    "Independent",
    "InformationValue",
    "Interval",
    "KernelDensity",
    "LogisticRegression",
    "Loss",
    "Minimax",
    "Multinomial",
    "MultinomialNB",
    "NaiveBayes",
    "NeymanPearson",
    "NormalInverseWishart",
    "NoveltyDetector",
    "OneParent",
    "OneParentBayes",
    "PrecisionRecall",
    "Presence",
    "PrincipalAxes",
    "Quadric",
    "Rate",
    "Region",
    "Rejections",
    "Reliability",
    "Report",
    "Roc",
    "RocCurve",
    "Search",
    "Sparse",
    "StudentT",
    "TextClassifier",
    "Threshold",
    "Words",
    "bayes_error",
    "bhattacharyya_bound",
    "chernoff_bound",
    "conditional",
    "conditional_risk",
    "confusion",
    "cost_scorer",
    "cross_entropy_loss",
    "datasets",
    "decide",
    "diagonalise",
    "discriminant_tables",
    "empirical_risk",
    "error_reject_curve",
    "estimate_priors",
    "evaluate",
    "evidence",
    "expected_risk",
    "fit_dask",
    "from_json",
    "hinge_loss",
    "ldf",
    "leave_one_out",
    "linear_map",
    "log_likelihood",
    "log_posterior",
    "mahalanobis",
    "map_rule",
    "marginal",
    "minimax",
    "ml_rule",
    "neyman_pearson",
    "plot",
    "posterior",
    "prior_rule",
    "qdf",
    "reject_rule",
    "roc_curve",
    "shift_priors",
    "squared_loss",
    "structural_risk",
    "tokenise",
    "value_of_information",
    "whitening",
    "zero_one_loss",
]
