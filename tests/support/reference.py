"""The reference photos and tools that tests and benchmarks read in place. GRAINMARK_SHARED names their folder."""

import importlib.util
import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

SHARED = Path(os.environ.get("GRAINMARK_SHARED") or Path(__file__).resolve().parents[3] / "shared")
ABSENT = f"the reference material is not at {SHARED}; set GRAINMARK_SHARED to its folder"
CACHE = user_cache_path("grainmark") / "benchmarks"


def get_shared_directory() -> Path:
    if not SHARED.is_dir():
        raise SystemExit(f"Cannot run: {ABSENT}.")
    return SHARED


def compose_belt(scene: str = "typical", belt: str = "navy", seed: int = 1, *options: str) -> tuple[Path, Path]:
    """The photo and the truth file of a composed belt, made once and kept. `options` go to make_belt.py."""
    name = f"{scene}-{belt}-{seed}"
    folder = CACHE / "".join([name, *options])
    if not folder.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(dir=CACHE))
        arguments = [str(draft), "--scene", scene, "--belt", belt, "--seed", str(seed), *options]
        command = [sys.executable, str(get_shared_directory() / "tools" / "make_belt.py"), *arguments]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        draft.rename(folder)
    return folder / f"{name}.jpg", folder / f"{name}.coco.json"


def score_predictions(truth_coco: dict[str, Any], predicted_coco: dict[str, Any]) -> dict[str, Any]:
    """The independent scorer's figures."""
    return import_tool("score").score(truth_coco, predicted_coco)


@cache
def import_tool(name: str) -> Any:
    spec = importlib.util.spec_from_file_location(name, get_shared_directory() / "tools" / f"{name}.py")
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
