from functools import partial

import numpy as np
import pytest
import torch
from click.testing import CliRunner

from labeling.errors import ModelError
from labeling.models.belt_network import DEFAULT_WEIGHTS, read_network
from labeling.training.__main__ import main
from labeling.training.scenes import compose_scene
from labeling.training.trainer import TrainingSettings, train_network

SETTINGS = TrainingSettings(step_count=4, batch_size=2, new_scenes_per_step=1, learning_rate=0.001, seed=0)
compose_small_scene = partial(compose_scene, seed=0, cutouts=[], side=64)


@pytest.mark.parametrize("index", range(10))
def test_a_scene_depends_only_on_its_seed_and_index(index):
    first, second = compose_small_scene(index), compose_small_scene(index)
    assert np.array_equal(first.pixels, second.pixels) and np.array_equal(first.labels, second.labels)
    assert not np.array_equal(first.pixels, compose_small_scene(index + 1).pixels)
    assert first.labels[first.is_body].all()


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path):
    def interrupt(fraction, _):
        if fraction >= 0.5:
            raise KeyboardInterrupt

    uninterrupted, resumed, checkpoint = read_network(DEFAULT_WEIGHTS), read_network(DEFAULT_WEIGHTS), tmp_path / "run"
    train_network(uninterrupted, compose_small_scene, SETTINGS)
    with pytest.raises(KeyboardInterrupt):
        train_network(read_network(DEFAULT_WEIGHTS), compose_small_scene, SETTINGS, checkpoint, progress=interrupt)
    train_network(resumed, compose_small_scene, SETTINGS, checkpoint)
    torch.testing.assert_close(resumed.state_dict(), uninterrupted.state_dict())


def test_the_command_writes_weights_that_differ_from_the_initial_ones(tmp_path):
    options = f"--out {tmp_path}/new.safetensors --steps 2 --batch-size 2 --scene-size 64 --workers 0".split()
    result = CliRunner().invoke(main, [*options, "--initial-weights", str(DEFAULT_WEIGHTS)])
    assert result.exit_code == 0, result.output
    [path] = tmp_path.iterdir()
    assert path.stat().st_size < 10e6
    assert not torch.equal(read_network(path).head.weight, read_network(DEFAULT_WEIGHTS).head.weight)


def test_a_file_that_holds_no_weights_is_named(tmp_path):
    (path := tmp_path / "notes.safetensors").write_text("notes")
    with pytest.raises(ModelError, match=r"notes\.safetensors"):
        read_network(path)
