"""Moves labels from the tiles of an export back onto the whole photo."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from labeling.errors import FormatError
from labeling.formats.labels import ANY_SIZE, LabelledPhoto, Labels, Size, is_box, repair_instances
from labeling.geometry import as_multipolygon
from labeling.instances import Instance

MIN_PIECE_IOU = 0.5  # of two pieces of one object, within the area that their tiles share; COCO's match threshold

TileLabels = tuple[
    tuple[int, int], LabelledPhoto
]  # the origin in the photo, and the labels in the tile's own coordinates


def join_tiles(tiles: Sequence[TileLabels], size: Size | None, labels: Labels) -> list[Instance]:
    """Return the objects in the pixels of a photo of `size`. One that several tiles show is returned once."""
    pieces: list[Instance] = []
    tile_indexes: list[int] = []
    extents = np.zeros((len(tiles), 4))
    for tile_index, (origin, tile) in enumerate(tiles):
        with labels.record_errors(f"{tile.source}: {tile.name}"):
            if tile.is_relative and tile.instances and not tile.size:
                raise FormatError("The tile's size is unknown. Add the export's images to the labels.")
            if size and (np.add(origin, tile.size or 1) > size).any():
                raise FormatError(f"The tile lies outside the photo, which is {size[0]}×{size[1]} pixels.")
            if instances := repair_instances(tile, tile.size or ANY_SIZE, labels):
                geometries = [instance.geometry for instance in instances]
                # Where the size is unknown, a piece that the tile cuts shows where the tile ends.
                extents[tile_index] = (*origin, *np.add(origin, tile.size or shapely.total_bounds(geometries)[2:]))
                moved = shapely.transform(geometries, lambda xy, offset=origin: xy + offset)
                pieces += [replace(instance, geometry=shape) for instance, shape in zip(instances, moved, strict=True)]
                tile_indexes += [tile_index] * len(instances)

    clusters = [[index] for index in range(len(pieces))]
    for first, second in _find_duplicates(pieces, tile_indexes, shapely.box(*extents.T).tolist()):
        # A tile shows an object once, so neighbours never merge through a third piece.
        if not {tile_indexes[index] for index in clusters[first]} & {tile_indexes[index] for index in clusters[second]}:
            merged = sorted(clusters[first] + clusters[second])
            for index in merged:
                clusters[index] = merged
    return [
        _merge_pieces([pieces[member] for member in cluster])
        for index, cluster in enumerate(clusters)
        if cluster[0] == index
    ]


def _find_duplicates(
    pieces: list[Instance], tile_indexes: list[int], extents: list[shapely.Polygon]
) -> list[tuple[int, int]]:
    """Return the index pairs of pieces that show one object, from the highest IoU down."""
    tree, pairs = shapely.STRtree([piece.geometry for piece in pieces]), []
    for first, piece in enumerate(pieces):
        for second in tree.query(piece.geometry).tolist():
            other = pieces[second]
            if tile_indexes[first] < tile_indexes[second] and piece.label == other.label:
                intersection = piece.geometry.intersection(other.geometry).area
                area = piece.geometry.intersection(extents[tile_indexes[second]]).area
                other_area = other.geometry.intersection(extents[tile_indexes[first]]).area
                if intersection and (iou := intersection / (area + other_area - intersection)) > MIN_PIECE_IOU:
                    pairs.append((-iou, first, second))
    return [(first, second) for _, first, second in sorted(pairs)]


def _merge_pieces(pieces: list[Instance]) -> Instance:
    if len(pieces) == 1:
        return pieces[0]
    union = shapely.union_all([piece.geometry for piece in pieces])
    geometry = union.envelope if all(is_box(piece.geometry) for piece in pieces) else union
    return replace(max(pieces, key=lambda piece: piece.score or 0), geometry=as_multipolygon(geometry))
