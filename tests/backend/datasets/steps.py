"""Imports and exports as a client of the API makes them."""

import io
import json
import zipfile

from django.core.files.uploadedfile import SimpleUploadedFile

from backend.accounts.models import SYSTEM
from backend.annotations.selectors.objects import get_active_objects
from backend.annotations.services.changes import Change
from backend.annotations.services.edits import apply_edit
from backend.photos.models import PhotoState
from backend.photos.services.states import set_state
from tests.support.factories import compare_objects, create_client, read_download, run_jobs


def approve_photo(photo, reviewer=SYSTEM):
    set_state(user=reviewer, photo=compare_objects(photo), state=PhotoState.APPROVED)


def change_object(user, row, op="update", **fields):
    row.refresh_from_db()
    apply_edit(user=user, photo=row.photo, changes=[Change(op, row.uuid, row.version, fields)])


def describe_photo_objects(photo):
    """The class, origin and box of each."""
    rows = get_active_objects(photo).order_by("left", "top")
    return list(rows.values_list("label_class__name", "origin", "left", "top", "right", "bottom"))


def start_export(user, project, **options):
    response = create_client(user).post(f"/api/projects/{project.slug}/exports/", options)
    assert response.status_code == 202, response.data
    return response.data["id"]


def download_export(user, export_id):
    run_jobs()
    export = create_client(user).get(f"/api/exports/{export_id}/").data
    assert export["download"], export["job"]
    return read_download(create_client(user).get(export["download"]))


def create_zip(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def read_zip(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def export_dataset(user, project, **options):
    return read_zip(download_export(user, start_export(user, project, **options)))


def read_manifest(files):
    return json.loads(files["manifest.json"])


def preview_labels(user, project, content, name="labels.json"):
    file = SimpleUploadedFile(name, content if isinstance(content, bytes) else json.dumps(content).encode())
    response = create_client(user).post(f"/api/projects/{project.slug}/imports/", {"file": file}, format="multipart")
    assert response.status_code == 202, response.data
    run_jobs()
    return create_client(user).get(f"/api/imports/{response.data['id']}/").data


def import_labels(user, project, content, name="labels.json", **options):
    url = f"/api/imports/{preview_labels(user, project, content, name)['id']}/"
    assert create_client(user).post(f"{url}start/", options).status_code == 202
    run_jobs()
    upload = create_client(user).get(url).data
    assert upload["job"]["state"] == "done", upload["job"]
    return upload


def undo_import(user, project, upload):
    assert create_client(user).post(f"/api/projects/{project.slug}/batches/{upload['batch']}/undo/").status_code == 202
    run_jobs()


def build_coco(photo, *shapes, size=None):
    """Each shape is a class's name and a shapely polygon, and may have a score."""
    names = list(dict.fromkeys(name for name, *_ in shapes))
    width, height = size or photo.size
    return {
        "images": [{"id": 0, "file_name": f"C:\\photos\\{photo.name}", "width": width, "height": height}],
        "categories": [{"id": number, "name": name} for number, name in enumerate(names)],
        "annotations": [
            {
                "image_id": 0,
                "category_id": names.index(name),
                "segmentation": [[value for point in shape.exterior.coords for value in point]],
                "score": score[0] if score else None,
            }
            for name, shape, *score in shapes
        ],
    }
