"""The arithmetic of naming, on made-up vectors that lie as far apart as real seeds do."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from labeling.classification import OUTLIER_THRESHOLD
from labeling.classification.few_shot import CLASS_VARIANCE, MAX_DEBRIS_DISTANCE, NO_CLASS, Examples, classify_objects
from labeling.classification.similarity import (
    cluster_vectors,
    compute_distances,
    compute_outlier_scores,
    order_by_diversity,
)

WHEAT, RYE, WEED, CHAFF, STRANGER = range(5)
WIDTH = 64


def create_vectors(*counts, seed=0):
    """So many of each species in turn, and the species of each."""
    species = np.repeat(np.arange(len(counts)), counts)
    vectors = np.random.default_rng(seed).normal(0, (CLASS_VARIANCE / WIDTH) ** 0.5, (len(species), WIDTH))
    vectors[np.arange(len(species)), species] += 0.6
    vectors[:, -2] += 0.7  # as round as a grain
    return vectors.astype(np.float32), species


def create_examples(*counts, **flags):
    return Examples(*create_vectors(*counts, seed=1), **{name: frozenset([number]) for name, number in flags.items()})


@pytest.mark.parametrize("each", [1, 5])
def test_a_few_examples_name_the_crowd_and_the_minority(each):
    vectors, species = create_vectors(300, 10, 10)
    assert (classify_objects(vectors, create_examples(each, each, each)).suggested == species).mean() > 0.99


def test_a_species_without_examples_is_unknown_and_is_not_called_debris():
    vectors, species = create_vectors(300, 0, 0, 10, 3)
    judgement = classify_objects(vectors, create_examples(5, 0, 0, 5, ignored=CHAFF))
    assert (judgement.unknown == (species == STRANGER)).all()
    assert (judgement.suggested[species == STRANGER] == NO_CLASS).all()


def test_a_crop_with_no_example_is_not_called_debris_for_a_rough_likeness():
    examples = create_examples(5, 0, 0, 5, ignored=CHAFF)
    crop = create_vectors(0, 0, 0, 200)[0]
    crop[:, STRANGER] += 0.4
    judgement = classify_objects(crop, examples)
    assert (
        np.mean([classify_objects(seed[None], examples).distances[0, 1] < MAX_DEBRIS_DISTANCE for seed in crop]) > 0.7
    )
    assert np.mean(judgement.suggested == CHAFF) < 0.25


def test_debris_has_to_win_clearly_and_quarantine_only_has_to_come_close():
    examples = create_examples(5, 0, 5, 5, ignored=CHAFF, quarantine=WEED)
    wheat, weed, chaff = (examples.vectors[examples.classes == n].mean(axis=0) for n in (WHEAT, WEED, CHAFF))
    judgement = classify_objects(np.stack([0.48 * wheat + 0.52 * chaff, 0.52 * wheat + 0.48 * weed, wheat]), examples)
    assert judgement.suggested.tolist() == [WHEAT] * 3
    assert judgement.near_quarantine.tolist() == [NO_CLASS, WEED, NO_CLASS]
    assert judgement.uncertainty[1] > judgement.uncertainty[2]


def test_only_what_is_too_thin_for_a_seed_may_be_debris_without_a_close_likeness():
    examples = create_examples(5, 0, 0, 5, ignored=CHAFF)
    odd = np.tile(examples.vectors[examples.classes == CHAFF].mean(axis=0), (2, 1))
    odd[:, 10], odd[:, -2] = [0.87, 0.6], [0.7, 0.1]
    assert classify_objects(odd, examples).suggested.tolist() == [NO_CLASS, CHAFF]


def test_an_example_does_not_vouch_for_itself():
    vectors, _ = create_vectors(5, 0, 0, 0, 1)
    judgement = classify_objects(vectors, Examples(vectors, np.full(6, WHEAT)), own_example=np.arange(6))
    assert judgement.unknown.tolist() == [False] * 5 + [True]


@given(st.integers(0, 12), st.integers(0, 3), st.integers(0, 3))
def test_any_small_photo_and_any_few_examples_give_finite_scores(objects, wheat, chaff):
    judgement = classify_objects(create_vectors(objects)[0], create_examples(wheat, 0, 0, chaff, ignored=CHAFF))
    for scores in judgement.uncertainty, judgement.outlier_scores:
        assert len(scores) == objects and ((scores >= 0) & (scores <= 1)).all()
    assert not (judgement.unknown & (judgement.suggested != NO_CLASS)).any()


def test_an_unknown_size_makes_no_difference():
    first, second = np.float32([[1, 0, np.nan]]), np.float32([[0, 0, 9], [1, 0, np.nan]])
    assert compute_distances(first, second).tolist() == [[1, 0]]


def test_a_few_dozen_weed_seeds_cannot_vouch_for_each_other():
    vectors, species = create_vectors(1000, 30)
    odd = compute_outlier_scores(vectors)
    assert odd[species == WHEAT].max() < OUTLIER_THRESHOLD < np.median(odd[species == RYE])


def test_groups_are_the_species_with_the_largest_first():
    vectors, species = create_vectors(20, 200, 5)
    assert (cluster_vectors(vectors) == np.array([1, 0, 2])[species]).all()


def test_a_hundred_specks_cannot_bury_one_seed():
    vectors, species = create_vectors(100, 1)
    order = order_by_diversity(vectors, np.where(species == 0, 2, 1.5))
    assert order[1] == 100 and sorted(order) == list(range(101))


@pytest.mark.parametrize("wheat_example_count", [0, 1, 5])
def test_one_grain_marked_as_debris_does_not_make_the_crop_debris(wheat_example_count):
    grains = create_vectors(wheat_example_count + 1, seed=1)[0]
    examples = Examples(grains, np.array([CHAFF] + [WHEAT] * wheat_example_count), ignored=frozenset([CHAFF]))
    assert CHAFF not in classify_objects(create_vectors(141)[0], examples).suggested


def test_many_examples_make_a_crop_debris():
    examples = Examples(create_vectors(30, seed=1)[0], np.full(30, CHAFF), ignored=frozenset([CHAFF]))
    assert np.mean(classify_objects(create_vectors(141)[0], examples).suggested == CHAFF) > 0.9


def test_a_close_quarantine_runner_up_flags_more_readily_with_fewer_examples():
    def create_similar_species(harmless_count, weed_count, seed):
        vectors, species = create_vectors(harmless_count, 0, weed_count, seed=seed)
        vectors[species == WEED, WEED] -= 0.45
        vectors[species == WEED, WHEAT] += 0.4
        return vectors, species

    vectors, species = create_similar_species(100, 11, seed=0)
    flagged = [
        classify_objects(
            vectors, Examples(*create_similar_species(count, count, seed=1), frozenset([WEED]))
        ).near_quarantine
        == WEED
        for count in (1, 30)
    ]
    assert flagged[0][species == WEED].all() and flagged[1][species == WEED].all()
    assert flagged[0].sum() > flagged[1].sum()
