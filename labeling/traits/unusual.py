"""Outlier detection within a group of objects, with the seedlings paper's one-class SVM."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import stats
from sklearn.exceptions import ConvergenceWarning
from sklearn.manifold import TSNE
from sklearn.metrics import pairwise_distances, silhouette_score
from sklearn.svm import OneClassSVM

from labeling.errors import InsufficientDataError
from labeling.progress import Progress, ignore_progress
from labeling.traits import TRAITS, Values, validate_object_count

FIT_SAMPLE = 2000
MAP_SAMPLE = 1000
_NUS = 0.01, 0.05, 0.1
_GAMMAS = 0.01, 0.1, "auto", "scale"
_TOLERANCE = 1e-3  # the solver's: a score this near to zero is on the boundary, not beyond it
_MAX_ITERATIONS = 5000  # a polynomial fit may never converge
_MAX_OUTLIER_FRACTION = 0.25  # a fit that marks more outliers is degenerate


@dataclass(frozen=True)
class OutlierResult:
    scores: NDArray[np.float64]  # below zero is unusual; NaN for an object that lacks a trait
    kernel: str
    nu: float
    gamma: float | str | None  # the linear kernel has none
    silhouette: float

    @property
    def unusual(self) -> NDArray[np.bool_]:
        return self.scores < 0


def find_unusual(values: Values, progress: Progress = ignore_progress) -> OutlierResult:
    """Return an outlier score for each row of `values`, from the SVM whose split has the best silhouette on a
    sample.
    """
    is_complete = np.isfinite(values).all(axis=1)
    validate_object_count(int(is_complete.sum()))
    features = standardize_traits(values[is_complete])
    svm, silhouette = _search_hyperparameters(features, progress)
    scores = np.full(len(values), np.nan)
    scores[is_complete] = _compute_scores(svm, features)
    return OutlierResult(scores, svm.kernel, svm.nu, None if svm.kernel == "linear" else svm.gamma, silhouette)


def standardize_traits(values: Values) -> Values:
    """Return `values` centred on each trait's median and scaled by its interquartile range, which is robust to
    outliers.
    """
    # On a log scale, half the usual size is as far off as twice the usual size.
    values = np.log(values, out=values.copy(), where=[trait.dimension > 0 for trait in TRAITS])
    spread = np.maximum(stats.iqr(values, axis=0), values.std(axis=0) / 4)  # most may share one value
    return (values - np.median(values, axis=0)) / np.where(spread > 1e-6, spread, np.inf)


def compute_tsne_map(values: Values, scores: NDArray[np.float64]) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    """Return the rows of a sample, and their t-SNE (x, y).

    Up to a quarter of it is reserved for the lowest `scores`.
    """
    scored = np.flatnonzero(np.isfinite(scores))
    order = np.argsort(scores[scored])
    outlier_count = min((scores < 0).sum(), MAP_SAMPLE // 4)
    sample = np.concatenate([order[:outlier_count], np.random.default_rng(0).permutation(order[outlier_count:])])[
        :MAP_SAMPLE
    ]
    tsne = TSNE(perplexity=min(30, len(sample) / 4), max_iter=400, angle=0.8, random_state=0)
    return scored[sample], tsne.fit_transform(standardize_traits(values[scored])[sample])


def compute_bhattacharyya_distance(first: NDArray[np.floating], second: NDArray[np.floating]) -> float | None:
    """Return the distance between normal distributions fitted to `first` and `second`, or None if one has no
    variance.
    """
    if min(len(first), len(second)) < 2 or not (np.ptp(first) and np.ptp(second)):
        return None
    a, b = first.var(ddof=1), second.var(ddof=1)
    return float((first.mean() - second.mean()) ** 2 / (4 * (a + b)) + np.log((a + b) / (2 * np.sqrt(a * b))) / 2)


def _search_hyperparameters(features: Values, progress: Progress) -> tuple[OneClassSVM, float]:
    # Objects beyond Tukey's fence are excluded from training, or the SVM would learn a few yellowed plants as inliers.
    norms = np.linalg.norm(features, axis=1)
    is_far = norms > np.quantile(norms, 0.75) + 1.5 * stats.iqr(norms)
    rng = np.random.default_rng(0)
    training, far, evaluation = (
        rng.permutation(rows)[:FIT_SAMPLE] for rows in (features[~is_far], features[is_far], features)
    )
    distances = pairwise_distances(evaluation)

    candidates, ranked = list(_iter_candidates()), []
    for done, svm in enumerate(candidates):
        progress(done / len(candidates), "Looking for unusual objects")
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            has_converged = svm.fit(training).fit_status_ == 0
        if (
            not has_converged
            or not 0 < (unusual := _compute_scores(svm, evaluation) < 0).mean() < _MAX_OUTLIER_FRACTION
        ):
            continue
        if (silhouette := float(silhouette_score(distances, unusual, metric="precomputed"))) > 0:
            # A linear or polynomial fit is unbounded on one side, and may split well yet miss the most extreme objects.
            missed = int((_compute_scores(svm, far) >= 0).sum()) if len(far) else 0
            ranked.append(((-missed, silhouette), svm))
    if not ranked:
        raise InsufficientDataError("No object stands apart from the others.")
    (_, silhouette), best = max(ranked, key=lambda pair: pair[0])
    return best, silhouette


def _iter_candidates() -> Iterator[OneClassSVM]:
    """Yield an unfitted SVM for each point of the paper's hyperparameter grid."""
    for kernel, gammas in ("rbf", _GAMMAS), ("poly", _GAMMAS), ("linear", ["scale"]):
        for nu in _NUS:
            for gamma in gammas:
                yield OneClassSVM(kernel=kernel, nu=nu, gamma=gamma, tol=_TOLERANCE, max_iter=_MAX_ITERATIONS)


def _compute_scores(svm: OneClassSVM, features: Values) -> NDArray[np.float64]:
    return svm.decision_function(features) + _TOLERANCE
