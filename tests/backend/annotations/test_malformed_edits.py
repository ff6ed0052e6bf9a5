import json
from collections import Counter

import pytest
import shapely
from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from backend.annotations.selectors.objects import get_active_objects
from labeling.packing import unpack
from tests.support.factories import create_client, make_objects, make_square
from tests.support.strategies import anything

# Few different values, so that outlines touch, cross and double back on themselves and on the photo's edge.
coordinates = st.sampled_from([-10, 0, 0.03, 50, 50.06, 100, 900, 1200, 5000]) | st.floats(-50, 2000)
rings = st.lists(st.tuples(coordinates, coordinates), min_size=3, max_size=7)
packed = st.from_regex(r"(([_-~]{0,3}[?-^]){2}){3,6}([,;](([_-~]{0,3}[?-^]){2}){3,4})?", fullmatch=True)
geometries = st.lists(st.lists(rings, min_size=1, max_size=2), min_size=1, max_size=2) | packed


@st.composite
def generate_edits(draw, object_ids, class_ids):
    """A plausible edit, in which at most one value is then replaced by anything at all."""
    fields = {
        "geometry": geometries,
        "class": st.sampled_from([*class_ids, None]),
        "named_by": st.sampled_from(["", "person", "rest", "suggestion", "model"]),
        "confirmed": st.booleans(),
    }
    create = st.fixed_dictionaries({"op": st.just("create"), "geometry": fields.pop("geometry")}, optional=fields)
    base = {
        "op": st.sampled_from(["update", "update", "delete", "restore"]),
        "object": st.sampled_from(object_ids),
        "version": st.sampled_from([1, 1, 1, 2]),
    }
    other = st.fixed_dictionaries(base, optional=fields | {"geometry": geometries})
    edit = {
        "id": str(draw(st.uuids())),
        "action": "",
        "changes": draw(st.lists(create | other, min_size=1, max_size=2)),
    }
    if garbled := draw(st.sampled_from([None, edit, *edit["changes"]])):
        garbled[draw(st.sampled_from([*garbled, "author"]))] = draw(anything)
    return json.dumps(edit).encode()


@pytest.mark.slow
def test_a_garbled_edit_is_applied_whole_or_refused_with_a_cause(labeler, photo, wheat, weed):
    client, url, statuses = create_client(labeler), f"/api/photos/{photo.id}/edits/", Counter()
    object_ids = [
        str(each.uuid) for each in make_objects(photo, [make_square(0, 0), make_square(100, 0), make_square(200, 0)])
    ]
    plausible = generate_edits(object_ids, [wheat.id, weed.id])

    @settings(suppress_health_check=list(HealthCheck), max_examples=300)
    @given(st.one_of(*(plausible.map(bytes) for _ in range(6)), anything.map(json.dumps), st.binary()))
    @transaction.atomic
    def post(body):
        response = client.post(url, body, content_type="application/json")
        statuses[response.status_code] += 1
        assert response.status_code == 201 or (response.status_code in (400, 403, 409) and response.json()["detail"])
        assert photo.edits.count() == photo.project.photos.get().revision == 1 + (response.status_code == 201)
        stored = list(get_active_objects(photo))
        for shape in (unpack(each.geometry) for each in stored):
            assert shape.is_valid and shape.area > 0 and shape.within(shapely.box(0, 0, *photo.size))
        counts = dict(photo.class_counts.values_list("label_class", "count"))
        assert counts == Counter(each.label_class_id for each in stored)
        transaction.set_rollback(True)

    post()
    assert all(statuses[status] for status in (201, 400, 409))
