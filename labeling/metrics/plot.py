"""A scatter plot of predicted against true counts."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from labeling.metrics.summary import Report


def plot_counts(report: Report, path: Path) -> None:
    """Save the plot for `report` to `path`, whose suffix selects the image format."""
    figure = Figure((5, 5), dpi=150, layout="constrained")
    axes = figure.subplots()
    axis_limit = 1.05 * max(1, *map(max, report.counts))
    axes.set(xlabel="True count", ylabel="Predicted count", xlim=(0, axis_limit), ylim=(0, axis_limit), aspect="equal")
    axes.axline((0, 0), slope=1, color="0.6", linestyle="--", label="Equal counts")
    axes.scatter(*zip(*report.counts, strict=True), alpha=0.6, clip_on=False, label="Photo")
    if fit := report.overall.count_fit:
        name = f"y = {fit.slope:.3f}x {fit.intercept:+.2f}, R² = {fit.r2:.3f}"
        axes.axline((0, fit.intercept), slope=fit.slope, label=name)
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_locator(MaxNLocator("auto", integer=True))
    axes.legend()
    figure.savefig(path)
