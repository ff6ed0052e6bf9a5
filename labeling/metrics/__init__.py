"""Evaluation of predicted objects against ground truth."""

from labeling.metrics.files import evaluate_files
from labeling.metrics.pairs import PhotoPairs, pair_up
from labeling.metrics.summary import Measures, Report, summarize

__all__ = ["Measures", "PhotoPairs", "Report", "evaluate_files", "pair_up", "summarize"]
