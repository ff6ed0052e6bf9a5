"""The audit trail has the values before and after each change to lots, classes, members and scales."""

import csv
import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from backend.projects.models import Role
from backend.projects.services.members import accept_invitation, create_invitation
from tests.support.factories import create_client, encode_image, make_photo, make_user, read_download

PROJECT_URL = "/api/projects/imports/"


@pytest.fixture
def client(owner):
    return create_client(owner)


def read_audit(client, event, *columns):
    content = read_download(client.get(f"{PROJECT_URL}audit.csv")).decode("utf-8-sig")
    rows = [row for row in csv.DictReader(io.StringIO(content)) if row["event"] == event and row["user"]]
    return [tuple(row[column] for column in (*columns, "field", "before", "after")) for row in rows]


def test_new_columns_follow_those_of_the_first_release(client):
    assert read_download(client.get(f"{PROJECT_URL}audit.csv")).decode("utf-8-sig").strip() == (
        "time,user,photo_id,photo,lot,revision,event,action,what,objects,object,origin,source,batch,note,"
        "subject,field,before,after"
    )


def test_lot_changes(client, project):
    photo = make_photo(project, lot="A")
    client.patch(f"/api/lots/{photo.lot_id}/", {"name": "=B", "details": "", "expected_photos": 4})
    client.patch(f"/api/lots/{photo.lot_id}/", {"expected_photos": 2})
    client.post(f"{PROJECT_URL}photos/move/", {"photos": [photo.id], "lot": "C"})
    client.patch(f"/api/photos/{photo.id}/", {"name": "x.jpg"})
    assert read_audit(client, "lot", "lot", "action") == [
        ("'=B", "changed", "name", "A", "'=B"),
        ("'=B", "changed", "expected_photos", "", "4"),
        ("'=B", "changed", "expected_photos", "4", "2"),
        ("C", "added", "name", "", "C"),
        ("C", "", "lot", "'=B", "C"),
    ]
    assert read_audit(client, "photo") == [("name", "belt.jpg", "x.jpg")]


def test_class_changes(client, wheat, weed):
    picture = {"pictures": SimpleUploadedFile("seed.jpg", encode_image((64, 64)))}
    client.post(f"/api/classes/{wheat.id}/pictures/", picture, "multipart")
    client.patch(f"/api/classes/{weed.id}/", {"quarantine": False, "hotkey": "1"})
    client.post(f"{PROJECT_URL}classes/import/", {"text": "name,quarantine\nweed,yes"})
    client.post(f"/api/classes/{weed.id}/removal/", {"objects": "merge", "into": wheat.id})
    client.post(f"/api/classes/{weed.id}/restore/", {"name": "oat"})
    assert read_audit(client, "class", "subject", "note") == [
        ("wheat", "", "pictures", "0", "1"),
        ("wheat", "", "hotkey", "1", ""),
        ("weed", "", "quarantine", "yes", "no"),
        ("weed", "", "hotkey", "2", "1"),
        ("weed", "", "quarantine", "no", "yes"),
        ("weed", "Merged into wheat", "in_bin", "no", "yes"),
        ("oat", "", "name", "weed", "oat"),
        ("oat", "", "in_bin", "yes", "no"),
    ]


def test_member_changes(client, project, owner):
    ann = make_user("ann")
    client.post(f"{PROJECT_URL}members/", {"name": "ann", "role": "labeler"})
    client.put(f"{PROJECT_URL}members/{ann.id}/", {"role": "reviewer"})
    client.delete(f"{PROJECT_URL}members/{ann.id}/")
    accept_invitation(token=create_invitation(user=owner, project=project, role=Role.VIEWER)[1], user=ann)
    assert read_audit(client, "member", "user", "subject", "note") == [
        ("owner", "ann", "", "role", "", "labeler"),
        ("owner", "ann", "", "role", "labeler", "reviewer"),
        ("owner", "ann", "", "role", "reviewer", ""),
        ("ann", "ann", "Invited by owner", "role", "", "viewer"),
    ]


def test_scale_changes(client, photo):
    client.patch(PROJECT_URL, {"mm_per_pixel": 0.03, "allow_self_approval": True, "name": "Imports"})
    for scale in (0.05, 0.05, 0.5, None):
        client.patch(f"/api/photos/{photo.id}/", {"mm_per_pixel": scale})
    assert read_audit(client, "scale", "photo") == [
        ("", "mm_per_pixel", "", "0.03"),
        ("belt.jpg", "mm_per_pixel", "", "0.05"),
        ("belt.jpg", "mm_per_pixel", "0.05", "0.5"),
        ("belt.jpg", "mm_per_pixel", "0.5", ""),
    ]
    assert read_audit(client, "project") == [("allow_self_approval", "no", "yes")]
    changes = client.get(f"/api/photos/{photo.id}/scale-changes/").json()["results"]
    assert [(each["before"], each["after"]) for each in changes] == [(0.5, None), (0.05, 0.5), (None, 0.05)]
