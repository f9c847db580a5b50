"""Bayesian decision theory: from probabilities and costs to decisions."""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

# Each chapter loads when one of its names is first used. __init__.pyi tells editors the same.
_CHAPTERS = {
    "_core.errors": "ConvergenceWarning",
    "_core.inputs.sparse": "Sparse",
    "decision.bayes_rule": "evidence log_posterior posterior",
    "decision.calibration": "Calibration",
    "decision.information": "InformationValue value_of_information",
    "decision.loss": "Loss",
    "decision.prior_shift": "estimate_priors shift_priors",
    "decision.rejection": "reject_rule",
    "decision.risk": "Decision conditional_risk decide",
    "decision.rules": "map_rule ml_rule prior_rule",
    "densities.discrete": "Bernoulli Categorical",
    "densities.gaussian": "Gaussian",
    "densities.independent": "Independent",
    "densities.kernel_density": "KernelDensity",
    "densities.linear_maps": (
        "PrincipalAxes conditional diagonalise linear_map mahalanobis marginal whitening"
    ),
    "densities.mixture": "GaussianMixture",
    "densities.multinomial": "Multinomial Presence",
    "densities.one_parent": "OneParent",
    "densities.student": "StudentT",
    "densities.tokens": "tokenise",
    "densities.words": "Words",
    "discriminants.boundaries": "Boundary Region",
    "discriminants.classifier": "BayesClassifier",
    "discriminants.explanation": "Explanation",
    "discriminants.gaussian": "ldf qdf",
    "discriminants.quadric": "Quadric",
    "error_rates.bayes_error": "Confusion bayes_error confusion expected_risk",
    "error_rates.bounds": "Bound bhattacharyya_bound chernoff_bound",
    "error_rates.curves": "ErrorRejectCurve RocCurve error_reject_curve roc_curve",
    "error_rates.rate": "Rate",
    "error_rates.unknown_priors": "Minimax NeymanPearson minimax neyman_pearson",
    "estimation.gaussian_beliefs": "GaussianMean NormalInverseWishart",
    "estimation.likelihood": "Interval log_likelihood",
    "estimation.proportions": "Beta Dirichlet",
    "evaluation.calibration": "Calibrator",
    "evaluation.criteria": (
        "cross_entropy_loss empirical_risk hinge_loss squared_loss structural_risk zero_one_loss"
    ),
    "evaluation.report": "Comparison Report evaluate",
    "evaluation.thresholds": "DecisionCurve PrecisionRecall Rejections Reliability Roc Threshold",
    "learning.any_density": "DensityClassifier",
    "learning.auto.neighbours": "AdaptiveKernel",
    "learning.auto.pool": "AutoClassifier",
    "learning.cost_classifier": "CostClassifier",
    "learning.costs": "CostScorer cost_scorer",
    "learning.cross_validation": "Search",
    "learning.discriminant_tables": "ChiSquareTest DiscriminantTables discriminant_tables",
    "learning.gaussian": "GaussianNB LDA QDA",
    "learning.leave_one_out": "leave_one_out",
    "learning.logistic": "LogisticRegression",
    "learning.naive.categories": "CategoricalNB",
    "learning.naive.counts": "BernoulliNB MultinomialNB",
    "learning.naive.mixed": "NaiveBayes",
    "learning.naive.one_parent": "OneParentBayes",
    "learning.naive.text": "TextClassifier",
    "learning.novelty": "NoveltyDetector",
    "learning.rda": "RDA",
    "learning.streaming": "fit_dask",
    "saving.opening": "from_json",
}
_HOMES = {name: chapter for chapter, names in _CHAPTERS.items() for name in names.split()}

__all__ = [*_HOMES, "datasets", "plot"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'bayesdoc' has no attribute {name!r}")
    module = import_module(f"bayesdoc.{_HOMES.get(name, name)}")
    return globals().setdefault(name, getattr(module, name) if name in _HOMES else module)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
