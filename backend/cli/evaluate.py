import json
from dataclasses import asdict
from pathlib import Path

import click

from backend.cli.progress import print_warning, show_progress
from labeling.metrics import Report, evaluate_files
from labeling.metrics.tables import format_plant_tables, format_tables


@click.command()
@click.argument("truth", metavar="TRUTH.json", type=click.Path(path_type=Path))
@click.argument("predicted", metavar="PREDICTED.json", type=click.Path(path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object instead of tables.")
@click.option("--plot", metavar="FILE.png", type=click.Path(path_type=Path), help="Draw predicted against true counts.")
def command(truth: Path, predicted: Path, as_json: bool, plot: Path | None) -> None:
    """Score predicted objects against true ones, both in COCO files. Needs no server."""
    if plot and plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise click.ClickException(f"{plot}: --plot takes a file name that ends in .png, .svg or .pdf.")
    if plot and not plot.absolute().parent.is_dir():
        raise click.ClickException(f"{plot}: the folder {plot.parent} does not exist.")
    with show_progress() as progress:
        report = evaluate_files(truth, predicted, progress, print_warning)
    if plot:
        from labeling.metrics.plot import plot_counts  # Matplotlib takes a second to import

        plot_counts(report, plot)
    click.echo(json.dumps(asdict(report), indent=2, ensure_ascii=False) if as_json else _format_report(report))


def _format_report(report: Report) -> str:
    lines = [f"Photos: {report.photos:,}. Objects match from a {report.matched_by} IoU of 0.5."]
    for table in format_tables(report) + format_plant_tables(report):
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines.append("")
        for name, *cells in table:
            lines.append("  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:], strict=True)]))
    return "\n".join(lines)
