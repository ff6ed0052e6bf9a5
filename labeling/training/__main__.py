"""`python -m labeling.training`: trains the belt network on composed scenes."""

import os
import time
from functools import partial
from pathlib import Path

import click
import torch

from labeling.errors import LabelingError
from labeling.models import device
from labeling.models.belt_network import read_network, write_network
from labeling.training.bodies import read_cutouts
from labeling.training.scenes import compose_scene
from labeling.training.trainer import TrainingSettings, create_network, train_network

_POSITIVE = click.IntRange(min=1)


@click.command(context_settings={"show_default": True})
@click.option("--out", "output_path", type=click.Path(dir_okay=False, path_type=Path), required=True)
@click.option(
    "--cutouts",
    "cutout_directory",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A directory of RGBA PNG files for each class. Without it, all objects are drawn.",
)
@click.option(
    "--cutout-stride", type=_POSITIVE, default=1, help="Use each n-th cut-out, and keep the rest for scoring."
)
@click.option("--initial-weights", type=click.Path(exists=True, path_type=Path), help="Start from these weights.")
@click.option("--steps", "step_count", type=_POSITIVE, default=20_000)
@click.option("--batch-size", type=_POSITIVE, default=96, help="Scenes per step.")
@click.option("--new-scenes", "new_scenes_per_step", type=_POSITIVE, default=4, help="Composed for each step.")
@click.option("--scene-size", type=_POSITIVE, default=256, help="Pixels a side, a multiple of 32.")
@click.option("--learning-rate", type=click.FloatRange(min=0, min_open=True), default=0.003)
@click.option("--seed", type=click.IntRange(0, 2**31), default=0)
@click.option("--workers", "worker_count", type=click.IntRange(min=0), default=(os.cpu_count() or 1) - 1)
def main(
    output_path: Path,
    cutout_directory: Path | None,
    cutout_stride: int,
    initial_weights: Path | None,
    step_count: int,
    batch_size: int,
    new_scenes_per_step: int,
    scene_size: int,
    learning_rate: float,
    seed: int,
    worker_count: int,
) -> None:
    """Train the belt network and write its weights to --out. The same command resumes an interrupted run."""
    if scene_size % 32:
        raise click.UsageError("--scene-size must be a multiple of 32.")
    settings = TrainingSettings(step_count, batch_size, new_scenes_per_step, learning_rate, seed)
    checkpoint_path, start_time = output_path.with_suffix(".checkpoint"), time.monotonic()

    def print_progress(fraction: float, message: str) -> None:
        click.echo(f"{fraction:4.0%} {time.monotonic() - start_time:7.1f} s  {message}", err=True)

    try:
        output_path.parent.mkdir(parents=True, exist_ok=True)
        cutouts = read_cutouts(cutout_directory, cutout_stride) if cutout_directory else []
        get_scene = partial(compose_scene, seed=seed, cutouts=cutouts, side=scene_size)
        torch.manual_seed(seed)
        network = read_network(initial_weights) if initial_weights else create_network()
        print_progress(0, f"Training on {device.get_device()}")
        train_network(network, get_scene, settings, checkpoint_path, worker_count, print_progress)
        write_network(network, output_path)
    except (LabelingError, OSError) as error:
        raise click.ClickException(str(error)) from error
    checkpoint_path.unlink(missing_ok=True)


if __name__ == "__main__":
    main()
