"""Interactive inference in the model process: clicks, text prompts and previews. Nothing is stored."""

import contextlib
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from backend.accounts.models import User
from backend.core.exceptions import ServiceError, TooLarge, Unavailable
from backend.core.resources import release_connection
from backend.photos.models import Photo
from backend.photos.services.storage import ensure_pyramid
from backend.prelabels.services.model_process.client import get_model_process
from backend.prelabels.services.model_process.messages import RequestQueue
from labeling.errors import GeometryError
from labeling.geometry import PixelBox, repair_geometry
from labeling.instances import Instance
from labeling.recipes import parse_recipe_settings

MAX_REGION_MEGAPIXELS = 80
_INFERENCE_MODULE = "backend.prelabels.services.model_process.inference"


def warm_up_model(user: User) -> None:
    """Start loading the click model, without blocking."""
    with contextlib.suppress(Unavailable):  # a busy model is already loaded
        get_model_process().submit(RequestQueue.QUICK, f"{_INFERENCE_MODULE}:warm_up_model", caller=user.id)


def segment_object(user: User, photo: Photo, **clicks: Any) -> Instance | None:
    """Return the object that `clicks` (the fields of `labeling.clicks.Clicks`) select, or None."""
    instance = _call_model(RequestQueue.QUICK, "segment_object", user, photo, clicks)
    with contextlib.suppress(GeometryError):  # the outline is empty after quantisation
        return instance and replace(instance, geometry=repair_geometry(instance.geometry, photo.size))
    return None


def prelabel_region(
    photo: Photo, box: Sequence[float], recipe: str, settings: dict[str, Any], user: User
) -> list[Instance]:
    """Return the instances that `recipe` detects inside `box`, in photo coordinates.

    The request does not block clicks, and replaces the pending region request of `user`.
    """
    region = clip_box_to_photo(photo, box)
    if (region[2] - region[0]) * (region[3] - region[1]) > MAX_REGION_MEGAPIXELS * 1e6:
        raise TooLarge(f"The region is past the limit of {MAX_REGION_MEGAPIXELS} megapixels. Choose a smaller one.")
    validated_settings = parse_recipe_settings(recipe, settings).model_dump(exclude_unset=True)
    return _call_model(RequestQueue.SLOW, "prelabel_region", user, photo, region, recipe, validated_settings)


def detect_objects(user: User, photo: Photo, box: Sequence[float], prompt: str, detector: str = "") -> list[Instance]:
    """Return the instances inside `box` that match `prompt`.

    An empty `detector` means the project's, or the default.
    """
    project = photo.project
    project_settings = project.recipe_settings if project.recipe == "text" else {}
    inherited_keys = (
        "detector",
        "detector_model",
        "segmenter",
        "segmenter_model",
        "threshold",
        "object_size",
        "smallest_object",
    )
    settings = {key: project_settings[key] for key in inherited_keys if key in project_settings} | {"prompts": [prompt]}
    if detector and detector != settings.get("detector"):
        settings |= {"detector": detector, "detector_model": None, "threshold": None}
    return prelabel_region(photo, box, "text", settings, user)


def _call_model(queue: RequestQueue, function: str, user: User, photo: Photo, *arguments: Any) -> Any:
    """Release the database connection, then block until the pyramid is built and `function` returns."""
    release_connection()
    pyramid = ensure_pyramid(photo)
    return get_model_process().call(
        queue, f"{_INFERENCE_MODULE}:{function}", pyramid, photo.size, *arguments, caller=user.id
    )


def clip_box_to_photo(photo: Photo, box: Sequence[float]) -> PixelBox:
    """Return `box` (left, top, right, bottom) rounded outwards to pixels and clipped to `photo`."""
    left, top = (max(0, math.floor(edge)) for edge in box[:2])
    right, bottom = (min(side, math.ceil(edge)) for side, edge in zip(photo.size, box[2:], strict=True))
    if right - left < 2 or bottom - top < 2:
        raise ServiceError("A box is left, top, right, bottom, and must cover at least 2×2 pixels of the photo.")
    return left, top, right, bottom
