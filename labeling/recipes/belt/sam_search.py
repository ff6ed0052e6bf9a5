"""Outlines with SAM what the network is unsure of or did not see, in rounds over the foreground that is left.

The parameters were set on composed belts and on the reference photos.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import batched

import numpy as np

from labeling import contours
from labeling.edge_refinement import RefinedContour
from labeling.models.sam2 import Sam2, load_sam2
from labeling.progress import Progress
from labeling.recipes.belt.instance_set import InstanceSet
from labeling.recipes.belt.mask_selection import MaskCandidate, select_mask
from labeling.recipes.belt.mosaic import CropSettings, predict_masks
from labeling.recipes.belt.proposals import RegionProposal, propose_regions

FAST_CROP = CropSettings(side=64, context=1.7, max_stretch=7)
DETAILED_CROP = CropSettings(side=112, context=2.1, max_stretch=4, has_extra_points=True)
WIDE_CROP = CropSettings(side=112, context=4.5, max_stretch=3)
PROTRUSION_CROP = CropSettings(side=64, context=2.2, max_stretch=1.5)

MAX_ROUND_COUNT = 8
BATCH_SIZE = 196  # proposals that are segmented before their objects count as accepted: four mosaics
MIN_WIDE_FRACTION = 0.4  # of the typical width; many narrower proposals are only markings of the wider ones
MIN_LENGTH_FRACTION = 0.8  # of `Scene.min_length`, since a neighbour's rim may hide the end of a proposal
MAX_SHADOW_WIDTH, MIN_SHADOW_ELONGATION = 0.62, 2.5  # of `Scene.min_length`; length over width
REPEAT_AREA_FRACTION, REPEAT_DISTANCE = 0.8, 0.25  # of an earlier proposal's area, and widths from it: it is the same
SNAP_FRACTION, MIN_SNAP_DISTANCE = 0.08, 3  # SAM's error: of the square root of the area, and in photo pixels
MAX_SNAP_FRACTION, TAG_SNAP_FRACTION = 0.1, 0.06  # of the typical length; of its own size, for a far larger object

MIN_PROTRUSION_DEFECT = 0.025  # of the square root of the area, on both sides of a protrusion
MIN_SEED_CONFIDENCE, MIN_SEED_EDGE_FRACTION, MAX_SEED_ELONGATION = 0.75, 0.85, 4  # for a protrusion to be a seed
MAX_SEED_OVERLAP, MIN_PROTRUSION_OVERLAP = 0.25, 0.5  # of that seed with the rest, and of the protrusion with it


class SamSearch:
    """Adds to `instances`. SAM is loaded when it is first needed."""

    def __init__(self, instances: InstanceSet, progress: Progress) -> None:
        self._instances, self._scene, self._progress = instances, instances.scene, progress

    @cached_property
    def _sam(self) -> Sam2:
        return load_sam2(progress=lambda _, message: self._progress(0, message))

    def segment_uncovered_foreground(self) -> None:
        scene, tried = self._scene, list[RegionProposal]()
        for round_index in range(MAX_ROUND_COUNT):
            mask = self._instances.find_uncovered_mask()
            proposals = propose_regions(mask, scene.cell_size, scene.min_width, MIN_LENGTH_FRACTION * scene.min_length)
            proposals = [each for each in proposals if not self._is_thin_shadow(each)]
            if not (proposals := _exclude_tried(proposals, tried)):
                return
            tried += proposals
            wide_count = sum(proposal.width > MIN_WIDE_FRACTION * scene.typical_width for proposal in proposals)
            done_count = 0
            for group in proposals[:wide_count], proposals[wide_count:]:
                for batch in batched(group, BATCH_SIZE, strict=False):
                    # Each round takes about half the time of the one before.
                    fraction = 1 - 0.5**round_index * (1 - 0.5 * done_count / len(proposals))
                    self._progress(fraction, f"Outlining objects: {len(self._instances.objects):,} so far")
                    self.segment_proposals(batch)
                    done_count += len(batch)

    def segment_proposals(self, proposals: Sequence[RegionProposal]) -> None:
        """Segment `proposals` on small crops, the uncertain ones again on larger crops, and add the results."""
        best: dict[RegionProposal, MaskCandidate] = {}
        for settings in FAST_CROP, DETAILED_CROP, WIDE_CROP:
            pending, proposals = [each for each in proposals if not self._instances.covers(each)], []
            for crop, masks in predict_masks(self._sam, self._scene, pending, settings) if pending else ():
                candidate, earlier = select_mask(crop, masks, self._instances), best.get(crop.proposal)
                is_whole = candidate is not None and not candidate.is_truncated
                if candidate and is_whole and (not earlier or candidate.selection_score > earlier.selection_score):
                    best[crop.proposal] = candidate
                is_unfinished = settings is FAST_CROP and not (candidate and candidate.is_final)
                is_unfinished &= not self._is_on_shadow(crop.proposal)
                if is_unfinished or (settings is DETAILED_CROP and candidate and not is_whole):
                    proposals.append(crop.proposal)
            finished = [best.pop(proposal) for proposal in list(best) if proposal not in proposals]
            finished.sort(key=lambda each: -each.selection_score)
            for selected, outline in zip(finished, self._snap_candidates(finished), strict=True):
                self._instances.add_if_valid(outline, selected.confidence)

    def _is_thin_shadow(self, proposal: RegionProposal) -> bool:
        """Return whether `proposal` is a crescent of shadow that is too thin to hold a seed."""
        max_width = min(MAX_SHADOW_WIDTH * self._scene.min_length, proposal.length / MIN_SHADOW_ELONGATION)
        return proposal.width < max_width and self._is_on_shadow(proposal)

    def _is_on_shadow(self, proposal: RegionProposal) -> bool:
        x, y = (int(value / self._scene.cell_size) for value in proposal.point)
        return bool(self._scene.foreground.is_shadow[y : y + 1, x : x + 1].any())

    def split_off_protrusions(self) -> None:
        """Separate small seeds that were outlined with a neighbour. SAM joins a seed's own beak to it, or doubts it."""
        scene, protrusions = self._scene, {}
        for label, each in self._instances.objects.items():
            min_defect = max(2, MIN_PROTRUSION_DEFECT * contours.compute_area(each.ring) ** 0.5)
            if each.extent is None and contours.compute_convexity_defects(each.ring)[1] > min_defect:
                protrusion, rest = contours.split_at_defects(each.ring)
                proposal = RegionProposal.from_ring(protrusion)
                is_long = proposal.length > MIN_LENGTH_FRACTION * scene.min_length
                if is_long and proposal.width > scene.min_width and min(len(protrusion), len(rest)) > 3:
                    protrusions[proposal] = label, protrusion, rest
        for crop, masks in predict_masks(self._sam, scene, list(protrusions), PROTRUSION_CROP) if protrusions else ():
            label, protrusion, rest = protrusions[crop.proposal]
            candidate = select_mask(crop, masks, self._instances, ignore_accepted=True)
            if not candidate or candidate.is_truncated or candidate.confidence <= MIN_SEED_CONFIDENCE:
                continue
            [seed] = self._snap_candidates([candidate])
            length, width = contours.compute_length_and_width(seed.ring)
            if (
                label in self._instances.objects
                and seed.clear_edge_fraction > MIN_SEED_EDGE_FRACTION
                and scene.min_length < length < MAX_SEED_ELONGATION * width
                and contours.compute_fraction_inside(seed.ring, rest) < MAX_SEED_OVERLAP
                and contours.compute_fraction_inside(protrusion, seed.ring) > MIN_PROTRUSION_OVERLAP
            ):
                self._instances.trim_object(label, rest)
                self._instances.add_if_valid(seed, candidate.confidence)

    def _snap_candidates(self, candidates: Sequence[MaskCandidate]) -> list[RefinedContour]:
        outlines = [candidate.ring for candidate in candidates]
        sizes = np.sqrt([contours.compute_area(ring) for ring in outlines])
        max_distances = np.maximum(max(8, MAX_SNAP_FRACTION * self._scene.typical_length), TAG_SNAP_FRACTION * sizes)
        distances = np.clip(SNAP_FRACTION * sizes, MIN_SNAP_DISTANCE, max_distances)
        return self._scene.snap_rings(outlines, distances.tolist())


def _exclude_tried(proposals: Sequence[RegionProposal], tried: Sequence[RegionProposal]) -> list[RegionProposal]:
    """Return the `proposals` that are not in `tried`. One that has shrunk since counts as new."""
    points = np.array([complex(*each.point) for each in tried])
    areas = np.array([each.length * each.width for each in tried])

    def is_new(proposal: RegionProposal) -> bool:
        is_near = np.abs(points - complex(*proposal.point)) < REPEAT_DISTANCE * proposal.width
        return not (proposal.length * proposal.width > REPEAT_AREA_FRACTION * areas[is_near]).any()

    return [proposal for proposal in proposals if is_new(proposal)]
