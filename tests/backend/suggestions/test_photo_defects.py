import cv2

from backend.suggestions.services.analysis import refresh_analysis
from backend.suggestions.services.checks import set_check_dismissed
from backend.suggestions.services.embeddings import embed_photo
from tests.backend.suggestions.belts import paint_belt, plain_embedder  # noqa: F401
from tests.support.factories import make_objects, make_photo


def test_a_blurred_photo_has_a_check_until_it_is_dismissed(project, labeler, plain_embedder):  # noqa: F811
    belt = paint_belt(wheat=12)
    photo = make_photo(project, pixels=cv2.GaussianBlur(belt.pixels, (0, 0), 5))
    make_objects(photo, belt.shapes)
    embed_photo(photo)
    refresh_analysis(photo)
    check = photo.checks.get(kind="photo")
    assert "blurred" in check.reason

    set_check_dismissed(user=labeler, photo=photo, key=check.key, dismissed=True)
    refresh_analysis(photo)
    assert not photo.checks.filter(kind="photo", dismissed_at=None).exists()
