"""Turns a scene's masks into the maps that the network is trained to predict."""

from enum import IntEnum

import cv2
import numpy as np
from numpy.typing import NDArray

from labeling.training.scenes import SUPERSAMPLING, Scene

WEIGHT_STEP = 1 / 16
_APPENDAGE_WEIGHT = 2.5
_SMALL_OBJECT_SIZE = 24  # input pixels, as the square root of the area; smaller objects weigh more
_MAX_SMALL_OBJECT_WEIGHT = 8  # a 1 mm seed has a fortieth of a grain's pixels, and matters as much


class Layer(IntEnum):
    """The layers of a sample. Layers 0 to 2 are the image's RGB."""

    BODY = 3
    OBJECT = 4
    DEPTH = 5
    CONTACT = 6
    WEIGHT = 7  # of the pixel in the loss


def encode_sample(scene: Scene) -> NDArray[np.uint8]:
    """Return the image and the targets of `scene` as one array of (8, height, width)."""
    body_labels = np.where(scene.is_body, scene.labels, 0)
    square = np.ones((3, 3), np.uint8)
    contact = _find_contacts(scene.labels, radius=2)
    distance = cv2.distanceTransform((scene.is_body & ~_find_contacts(body_labels, 1)).view(np.uint8), cv2.DIST_L2, 5)
    distance = np.minimum(distance, len(distance))  # it is infinite where a body fills the scene
    max_distances = np.ones(scene.labels.max() + 1, np.float32)
    np.maximum.at(max_distances, body_labels[scene.is_body], distance[scene.is_body])

    sizes = np.sqrt(np.bincount(body_labels.ravel(), minlength=len(max_distances)).clip(1)) / SUPERSAMPLING
    weights = ((_SMALL_OBJECT_SIZE / sizes) ** 1.3).clip(1, _MAX_SMALL_OBJECT_WEIGHT)
    weights[0] = 1
    weight = (weights / WEIGHT_STEP).astype(np.uint8)[scene.labels]
    weight[(scene.labels > 0) & ~scene.is_body] = _APPENDAGE_WEIGHT / WEIGHT_STEP
    weight = cv2.dilate(weight, square, iterations=3)

    layers = [
        scene.is_body.view(np.uint8) * 255,
        (scene.labels > 0).view(np.uint8) * 255,
        (distance / max_distances[body_labels] * 255).astype(np.uint8),
        contact.view(np.uint8) * 255,
        weight,
    ]
    halved = [cv2.resize(layer, scene.pixels.shape[1::-1], interpolation=cv2.INTER_AREA) for layer in layers]
    return np.stack([*cv2.split(scene.pixels), *halved])


def _find_contacts(labels: NDArray[np.int32], radius: int) -> NDArray[np.bool_]:
    """Return the pixels that have two different objects within `radius` pixels."""
    kernel = np.ones((2 * radius + 1,) * 2, np.uint8)
    numbers = labels.astype(np.uint16)
    return cv2.dilate(numbers, kernel).astype(np.int32) - 1 > cv2.erode(numbers - np.uint16(1), kernel)
