"""Assigns each photo to a split.

An exported photo keeps its split in whichever lot it is; only a later pin of its lot overrides that. Any other photo
goes to the split of its lot.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from django.db.models import F

from backend.core.db.bulk import insert_rows, update_rows
from backend.core.formatting import format_count, format_list
from backend.datasets.models import Placement
from backend.datasets.services.exports.schemas import FrozenPhoto, LotSplit
from backend.projects.models import Project
from labeling.formats.splits import SPLITS, assign_group_splits

SplitGroup = tuple[int | None, int | None]  # a lot's id, or else a photo's

# The target fractions of the photos in training lots, while validation has no lot of its own.
_FALLBACK_SPLIT_FRACTIONS = {"train": 0.8, "val": 0.2}


@dataclass(frozen=True)
class SplitAssignment:
    lots: list[LotSplit]
    shared_lots: list[str]  # the lots with photos both in training and in validation or test
    warnings: list[str]


def assign_splits(project: Project, photos: list[FrozenPhoto], *, persist: bool) -> SplitAssignment:
    """Set each photo's `split`, and return the lots' splits and the warnings.

    With `persist`, store the placements; the caller must hold the project's lock.
    """
    stored = {(row.lot_id, row.photo_id): row for row in project.placements.annotate(photo_lot_id=F("photo__lot"))}
    exported = {photo_id: row.split for (_, photo_id), row in stored.items() if photo_id}
    pins = {row.lot_id: row for row in stored.values() if row.pinned}
    history: dict[SplitGroup, Counter[str]] = defaultdict(Counter)
    for row in stored.values():
        if row.photo_id:
            history[_get_group(row.photo_lot_id, row.photo_id)][row.split] += 1

    fixed_splits = {group: row.split for group, row in stored.items()}
    for group, split_counts in history.items():
        if group[0] not in pins and fixed_splits.get(group) not in split_counts:
            fixed_splits[group] = max(SPLITS, key=split_counts.__getitem__)
    group_splits = assign_group_splits(Counter(_get_group(photo.lot_id, photo.id) for photo in photos), fixed_splits)

    for photo in photos:
        placement, pin = stored.get((None, photo.id)), pins.get(photo.lot_id)
        if placement and not (pin and placement.overridden_by_id == pin.id):
            photo.split = placement.split
        else:
            photo.split = group_splits[_get_group(photo.lot_id, photo.id)]
    if "val" not in group_splits.values():
        training_lots = {lot_id for (lot_id, _), split in group_splits.items() if lot_id and split == "train"}
        unpinned_lots = training_lots - pins.keys()
        _assign_fallback_validation([photo for photo in photos if photo.lot_id in unpinned_lots], exported)

    if persist:
        _save_placements(project, group_splits | {(None, photo.id): photo.split for photo in photos}, stored)

    lots = _summarize_lots(photos, group_splits, set(pins))
    shared_lots = [lot for lot in lots if 0 < lot.photo_counts["train"] < lot.photos]
    return SplitAssignment(lots, [lot.name for lot in shared_lots], _build_warnings(photos, exported, shared_lots))


def _get_group(lot_id: int | None, photo_id: int) -> SplitGroup:
    return (lot_id, None) if lot_id else (None, photo_id)


def _assign_fallback_validation(candidates: list[FrozenPhoto], exported: dict[int, str]) -> None:
    """Move some `candidates` to validation. Those in `exported` count towards the fractions but keep their split."""
    splits = assign_group_splits({photo.id: 1 for photo in candidates}, exported, _FALLBACK_SPLIT_FRACTIONS)
    for photo in candidates:
        photo.split = splits[photo.id]


def _save_placements(project: Project, splits: dict[SplitGroup, str], stored: Mapping[SplitGroup, Placement]) -> None:
    created, updated = [], []
    for group, split in splits.items():
        if (row := stored.get(group)) is None:
            created.append((*group, split))
        elif row.split != split:
            row.split = split
            updated.append((split, row.id))
    insert_rows(Placement, ["lot_id", "photo_id", "split"], created, project=project)
    update_rows(Placement, ["split"], ["id"], updated)


def _summarize_lots(
    photos: list[FrozenPhoto], group_splits: dict[SplitGroup, str], pinned_lot_ids: set[int | None]
) -> list[LotSplit]:
    names = {photo.lot_id: photo.lot for photo in photos if photo.lot_id}
    counts = Counter((photo.lot_id, photo.split) for photo in photos)
    return [
        LotSplit(
            id=lot_id,
            name=name,
            photos=sum(counts[lot_id, split] for split in SPLITS),
            photo_counts={split: counts[lot_id, split] for split in SPLITS},
            split=group_splits[lot_id, None],
            pinned=lot_id in pinned_lot_ids,
        )
        for lot_id, name in sorted(names.items(), key=lambda item: item[1].casefold())
    ]


def _build_warnings(photos: list[FrozenPhoto], exported: dict[int, str], shared_lots: list[LotSplit]) -> list[str]:
    warnings = []
    for split, title in ("val", "Validation"), ("test", "Test"):
        if lots := [lot for lot in shared_lots if lot.photo_counts[split]]:
            names, photo_count = format_list([lot.name for lot in lots]), sum(lot.photo_counts[split] for lot in lots)
            warnings.append(
                f"{title} shares {format_count(len(lots), 'lot')} with training ({names}), "
                f"so scores on {format_count(photo_count, 'photo')} will be optimistic. "
                "Pin a lot to move all its photos to one split."
            )
    training = [photo for photo in photos if photo.split == "train"]
    if moved_names := [photo.name for photo in training if exported.get(photo.id, "train") != "train"]:
        warnings.append(f"Moved from validation or test to training by a pin: {format_list(moved_names)}.")
    if not training:
        warnings.append("No photo is in training, so this export can only evaluate a model.")
    elif all(photo.split != "val" for photo in photos):
        warnings.append("No photo is left for validation, so a model can only be checked on what it learned from.")
    return warnings
