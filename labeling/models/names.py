"""Model names, for code that must not import torch."""

import os


def get_sam2_name() -> str:
    """Return the hub name or directory of the model that the belt recipe and the click tool use."""
    return os.environ.get("GRAINMARK_SAM2") or "facebook/sam2.1-hiera-tiny"
