"""Assigns groups of photos to the training, validation and test splits."""

from collections import Counter
from collections.abc import Hashable, Mapping

SPLIT_FRACTIONS = {"train": 0.7, "val": 0.2, "test": 0.1}
SPLITS = tuple(SPLIT_FRACTIONS)


def assign_group_splits[Group: Hashable](
    sizes: Mapping[Group, int], assigned: Mapping[Group, str], fractions: Mapping[str, float] = SPLIT_FRACTIONS
) -> dict[Group, str]:
    """Return the split of each group in `sizes`, aiming at `fractions` of all photos.

    Groups in `assigned` keep their split.
    """
    splits = {group: assigned[group] for group in sizes if group in assigned}
    photo_counts: Counter[str] = Counter()
    for group, split in splits.items():
        photo_counts[split] += sizes[group]
    total = sum(sizes.values())
    for group in sorted((group for group in sizes if group not in assigned), key=lambda group: -sizes[group]):
        is_last = len(splits) == len(sizes) - 1
        if not photo_counts["train"]:
            split = "train"
        elif not photo_counts["val"] and is_last:
            split = "val"
        else:
            split = max(fractions, key=lambda split: fractions[split] * total - photo_counts[split])
        splits[group] = split
        photo_counts[split] += sizes[group]
    return splits
