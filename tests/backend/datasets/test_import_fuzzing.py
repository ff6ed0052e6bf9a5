"""Whatever is uploaded, the import works or names the cause. No route, job or page crashes."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models import Max
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from backend.annotations.selectors.objects import get_active_objects
from labeling.packing import unpack_many
from tests.backend.datasets.steps import create_zip, import_labels, preview_labels
from tests.labeling.formats.test_fuzzing import (
    DOCUMENTS,
    ODD,
    TEXTS,
    VALUES,
    assert_mixed_outcomes,
    fuzzing,
    mutate_document,
)
from tests.support.factories import create_client, make_photo, run_jobs

NAMES = st.text(max_size=5) | st.sampled_from(["unnamed", "\0", " ", "é" * 300, "\x85", "<b>", "../a", "C:\\a"])
OPTIONS = st.dictionaries(
    st.sampled_from(["class_map", "predictions", "min_score"]),
    st.booleans() | ODD | st.dictionaries(st.just("wheat") | NAMES, st.none() | NAMES, max_size=1),
    max_size=1,
)
JSON_FILES = st.builds(
    lambda document, replacements: ("a.json", json.dumps(mutate_document(document, replacements)).encode()),
    st.sampled_from(DOCUMENTS),
    st.lists(st.tuples(st.integers(0, 999), ODD | NAMES | VALUES), max_size=2),
)
FILES = JSON_FILES | st.tuples(
    st.sampled_from([*TEXTS, "a.zip", "..", "a"]),
    st.sampled_from([text.encode() for text in TEXTS.values()]) | st.binary(max_size=20),
)


ZIPS = st.lists(st.tuples(NAMES, FILES), max_size=3).map(
    lambda members: ("a.zip", create_zip({f"{folder}a/{name}": data for folder, (name, data) in members}))
)


@pytest.mark.parametrize(("index", "expected_count"), [(0, 2), (1, 1), (3, 1), (4, 1), (5, 1)])
def test_unmutated_document_is_imported(project, owner, index, expected_count):
    photo = make_photo(project, "a.jpg", (20, 10))
    import_labels(owner, project, DOCUMENTS[index], "a.json")
    assert get_active_objects(photo).count() == expected_count


@pytest.mark.slow
def test_any_upload_with_any_options(project, owner, caplog):
    photo, client = make_photo(project, "a.jpg", (20, 10)), create_client(owner)
    object_counts = []

    @settings(fuzzing, max_examples=40, suppress_health_check=list(HealthCheck))
    @given(JSON_FILES | FILES | ZIPS, OPTIONS)
    def check(file, options):
        last_id = get_active_objects(photo).aggregate(last=Max("id", default=0))["last"]
        sent = {"file": SimpleUploadedFile("a", file[1])}
        sent["file"]._name = file[0]  # Django's own class would refuse some of these names
        response = client.post(f"/api/projects/{project.slug}/imports/", sent, format="multipart")
        assert response.status_code in (202, 400)
        if response.status_code == 202:
            run_jobs()
            page = f"/projects/{project.slug}/imports/{response.data['id']}/"
            assert client.get(page).status_code == 200
            assert client.post(f"/api/imports/{response.data['id']}/start/", options).status_code in (202, 400)
            run_jobs()
        assert not [record.exc_info for record in caplog.records if record.exc_info]
        object_counts.append(get_active_objects(photo).filter(id__gt=last_id).count())

    check()
    assert_mixed_outcomes(object_counts)
    shapes = unpack_many([row.geometry for row in get_active_objects(photo)])
    assert shapes and all(shape.is_valid for shape in shapes)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("../a.txt", lambda: b"0 0.5 0.5 0.2 0.2", "../a.txt: the path leaves the zip's folder."),
        ("a.json", lambda: bytes(2**22), "a.zip: it unpacks to over 200 times its size."),
        ("a.xml", lambda: b'<!DOCTYPE a [<!ENTITY b "c">]><annotations/>', "a.xml: XML with a DOCTYPE is not read."),
    ],
)
def test_a_hostile_zip_is_refused_with_the_cause(project, owner, monkeypatch, name, content, cause):
    monkeypatch.setattr("labeling.archives.RATIO_EXEMPT_BYTES", 2**20)
    assert preview_labels(owner, project, create_zip({name: content()}), "a.zip")["job"]["error"] == cause
