"""Belts harder than the reference generator's, made from its cut-outs. The truth is what shows of each object."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from tests.support import reference

Sprite = tuple[NDArray[np.float32], NDArray[np.float32]]  # BGR colours and alpha


@dataclass(frozen=True)
class Case:
    size: tuple[int, int] = (2400, 1800)
    length: int = 160  # of a grain, in pixels
    count: int = 90
    hidden: float = 0  # the most of a seed that others may cover
    insects: int = 0
    glare: bool = False
    blur: float = 0
    belt: str = "navy"


CASES = {
    "overlapping": Case(count=160, hidden=0.25),
    "heap": Case(size=(1600, 1200), count=400, hidden=0.3),
    "insects": Case(count=40, insects=6, belt="bright"),
    "glare": Case(glare=True),
    "blur": Case(blur=4),
    "20-px": Case(size=(1200, 900), length=20, count=300),
    "1100-px": Case(size=(6000, 4500), length=1100, count=14),
    "empty-navy": Case(count=0),
    "empty-bright": Case(count=0, belt="bright"),
    "empty-grey": Case(count=0, belt="grey"),
}


def compose_hard_belt(name: str, seed: int) -> tuple[Path, Path]:
    """The photo and the truth file, made once and kept."""
    photo_path = reference.CACHE / "hard-half-b" / f"{name}-{seed}.jpg"
    truth_path = photo_path.with_suffix(".coco.json")
    if not truth_path.exists():
        photo, owners = _compose_photo(CASES[name], np.random.default_rng(seed))
        photo_path.parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(photo_path), photo, [cv2.IMWRITE_JPEG_QUALITY, 92])
        truth_path.write_text(json.dumps(_build_truth(photo_path.name, owners)))
    return photo_path, truth_path


def _compose_photo(case: Case, rng: np.random.Generator) -> tuple[NDArray[np.uint8], NDArray[np.int16]]:
    maker = reference.import_tool("make_belt")
    cut_outs = maker.load_sprites(maker.SPRITES, "b")  # half a trained the network
    sprites = [_draw_insect(case.length * 1.6, rng) for _ in range(case.insects)]
    for _ in range(case.count):
        is_wheat = case.length < 50 or rng.random() < 0.9
        kind = cut_outs["wheat" if is_wheat else rng.choice(["red_seed", "black_seed", "grape_seed"])]
        length = case.length * (rng.uniform(0.85, 1.15) if is_wheat else rng.uniform(0.4, 0.8))
        sprites.append(maker.pose(kind[rng.integers(len(kind))], length, rng))
    owners, placed = _scatter_sprites(sprites, case, rng)
    photo = maker.paint_belt(case.size, maker.BELTS_BGR[case.belt], owners > 0, case.length, rng)
    for window, (colour, alpha) in placed:
        if case.hidden:  # a seed shades what it lies on
            photo[window] *= 1 - 0.5 * cv2.GaussianBlur(alpha, (0, 0), 2)[..., None]
        photo[window] += (colour - photo[window]) * alpha[..., None]
    if case.glare:
        ys, xs = np.ogrid[: case.size[1], : case.size[0]]
        photo += (255 - photo) * 0.6 * np.exp(-((xs - 900) ** 2 + (ys - 800) ** 2) / (2 * 300**2))[..., None]
    if case.blur:
        photo = cv2.GaussianBlur(photo, (0, 0), case.blur)
    return (photo + 3 * rng.standard_normal(photo.shape, np.float32)).clip(0, 255).astype(np.uint8), owners


def _scatter_sprites(
    sprites: list[Sprite], case: Case, rng: np.random.Generator
) -> tuple[NDArray[np.int16], list[Any]]:
    owners = np.zeros(case.size[::-1], np.int16)
    placed, may_lose = [], np.array([np.inf])
    for sprite in sprites:
        solid = sprite[1] > 0.5
        for _ in range(200):
            y, x = rng.integers(np.subtract(owners.shape, solid.shape))
            window = np.s_[y : y + solid.shape[0], x : x + solid.shape[1]]
            covered = np.bincount(owners[window][solid], minlength=len(may_lose))
            if (covered <= may_lose).all():
                owners[window][solid] = len(may_lose)
                may_lose = np.append(may_lose - covered, case.hidden * solid.sum())
                placed.append((window, sprite))
                break
    return owners, placed


def _draw_insect(length: float, rng: np.random.Generator) -> Sprite:
    """A weevil: abdomen, thorax and head, with six jointed legs and two feelers."""
    side = int(1.4 * length)
    alpha, shade = np.zeros((side, side), np.float32), np.full((side, side), 0.6, np.float32)
    for root, slant in ((-0.1, -0.22), (0.02, -0.03), (0.14, 0.16), (0.38, 0.16)):
        for way in (-1, 1):
            joints = np.array([(root, 0), (root + slant / 3, 0.27 * way), (root + slant, 0.4 * way)])
            limb = (joints + rng.normal(0, 0.015, (3, 2))) * length + side / 2
            cv2.polylines(alpha, [limb.astype(np.int32)], False, 1, round(length / 40))
    for x, long, wide in ((-0.18, 0.6, 0.34), (0.2, 0.28, 0.26), (0.38, 0.16, 0.13)):
        for scale in np.linspace(1, 0.2, 9):
            part = (side / 2 + x * length, side / 2), (long * length * scale, wide * length * scale), 0
            cv2.ellipse(alpha, part, 1, -1)
            cv2.ellipse(shade, part, 1.7 - scale, -1)
    turn = cv2.getRotationMatrix2D((side / 2, side / 2), rng.uniform(0, 360), 1)
    alpha, shade = (
        cv2.GaussianBlur(cv2.warpAffine(layer, turn, (side, side)), (0, 0), 1.2) for layer in (alpha, shade)
    )
    return shade[..., None] * np.float32([25, 45, 80]), alpha


def _build_truth(file_name: str, owners: NDArray[np.int16]) -> dict[str, Any]:
    from scipy.ndimage import find_objects

    height, width = owners.shape
    annotations = []
    for number, (rows, columns) in enumerate(find_objects(owners), 1):
        mask = owners[rows, columns] == number
        shape = reference.import_tool("make_belt").encode(mask, columns.start, rows.start, (width, height))
        box = [columns.start, rows.start, mask.shape[1], mask.shape[0]]
        annotations.append({"id": number, "image_id": 1, "category_id": 1, "segmentation": shape, "bbox": box})
    image = {"id": 1, "file_name": file_name, "width": width, "height": height}
    return {"images": [image], "annotations": annotations, "categories": [{"id": 1, "name": "object"}]}
