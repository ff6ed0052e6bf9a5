"""A project with something of everything, made through the real routes. Every text in it is hostile."""

import json
from uuid import uuid4

from django.core.files.uploadedfile import SimpleUploadedFile

from backend.accounts.models import SYSTEM
from backend.accounts.services.users import create_token
from backend.annotations.models import Origin
from backend.jobs.models import Job, Queue
from backend.projects.models import Role
from backend.projects.services.classes import create_class
from backend.projects.services.members import create_invitation
from backend.projects.services.projects import create_project
from backend.review.services.workflow import approve_photo, request_changes, submit_photo
from backend.suggestions.services.analysis import refresh_analysis_if_stale
from backend.suggestions.services.embeddings import embed_photo
from tests.backend.datasets.steps import build_coco
from tests.backend.suggestions.belts import paint_belt
from tests.support.factories import (
    create_client,
    encode_image,
    make_objects,
    make_photo,
    make_square,
    make_user,
    run_jobs,
)
from tests.support.server import wait_until

MARKUP = "\"'><i id=pwned>{{7}}</script>"
SECRET = "Consignment"  # in every name, so that a leak is easy to see


class Lab:
    """Needs the `plain_embedder` fixture. `arguments` has a value for each parameter of a route."""

    def __init__(self, name="Customs"):
        self.count = 0
        self.project = create_project(user=SYSTEM, name=name)
        self.people = {role.value: make_user(f"{name}-{role}", self.project, role) for role in Role}
        self.arguments = {"slug": self.project.slug, "level": 0, "column": 0, "row": 0, "number": 1}
        self.call("owner", "patch", f"projects/{self.project.slug}/", {"name": self.text(name), "instructions": MARKUP})

    def text(self, kind):
        return f"{SECRET} {kind} {self.count} {MARKUP}"

    def call(self, role, method, path, body=None, encoding="json"):
        response = getattr(create_client(self.people[role]), method)(f"/api/{path}", body, encoding)
        assert response.status_code < 300, response.text
        return response.json() if response.content else None

    def add_rows(self):
        """More rows for every list."""
        self.count += 1
        self._add_people()
        wheat, weed = self._add_classes()
        photo = self._add_belt(wheat, weed)
        self._add_reviewed_photos(wheat, photo.lot.name)
        self._add_exchanges()
        self.finish_jobs()
        job = {"kind": "prelabel", "queue": Queue.MODELS, "photo_id": photo.id, "created_by": self.member}
        self.arguments["job_id"] = self.project.jobs.create(**job, state=Job.State.FAILED, error=MARKUP).id
        return self

    def finish_jobs(self):
        run_jobs()
        wait_until(lambda: not Job.objects.filter(queue=Queue.QUICK, state__in=Job.UNFINISHED).exists())
        Job.objects.filter(state=Job.State.WAITING).delete()

    def _add_people(self):
        owner, member = self.people["owner"], make_user(f"{self.project.slug}-{self.count}", self.project, Role.LABELER)
        self.member = member
        invitation, token = create_invitation(
            user=owner, project=self.project, role=Role.VIEWER, note=self.text("guest")
        )
        create_token(user=owner, name=self.text("script"))
        self.arguments |= {"user_id": member.id, "invitation_id": invitation.id, "token": token}
        self.arguments["token_id"] = owner.api_tokens.latest("id").id

    def _add_classes(self):
        wheat, weed, binned = (
            create_class(
                user=SYSTEM, project=self.project, name=self.text(kind), notes=MARKUP, quarantine=kind == "weed"
            )
            for kind in ("wheat", "weed", "binned")
        )
        self.call("owner", "post", f"classes/{binned.id}/removal/", {})
        files = {"pictures": SimpleUploadedFile("seed.jpg", encode_image((64, 64)))}
        pictured = self.call("owner", "post", f"classes/{weed.id}/pictures/", files, "multipart")
        self.arguments |= {"class_id": weed.id, "picture_id": pictured["pictures"][0]["id"]}
        return wheat, weed

    def _add_belt(self, wheat, weed):
        """A photo at work: some objects named, the others with suggestions, a check and a find."""
        painted = paint_belt(self.count, wheat=24, weed=2, stranger=1)
        name = f"{self.text('belt').replace('/', '')}.jpg"
        photo = make_photo(self.project, name, pixels=painted.pixels, lot=self.text("lot"))
        rows = make_objects(photo, painted.shapes)
        embed_photo(photo)
        for label_class, named in ((wheat, rows[:3]), (weed, rows[24:25])):
            objects = [{"key": row.id, "version": 1} for row in named]
            edit = {"id": uuid4(), "action": "name", "class": label_class.id, "objects": objects}
            self.call("labeler", "post", f"projects/{self.project.slug}/gallery/edits/", edit)
        photo.refresh_from_db()
        refresh_analysis_if_stale(photo)
        comment = self.call("reviewer", "post", f"photos/{photo.id}/comments/", {"text": MARKUP, "x": 9, "y": 9})
        region = self.call("labeler", "post", f"photos/{photo.id}/ignore-regions/", {"box": [0, 0, 5, 5]})
        self.arguments["region_id"] = region["id"]
        self.photo, self.objects = photo, rows
        self.arguments |= {
            **{"photo_id": photo.id, "content": photo.sha256[:16], "lot_id": photo.lot_id, "comment_id": comment["id"]},
            **{"object_id": rows[0].uuid, "batch": edit["id"], "key": photo.checks.earliest("rank").key},
            "example_id": photo.examples.earliest("id").id,
        }
        return photo

    def _add_reviewed_photos(self, wheat, lot):
        painted, labeler, reviewer = paint_belt(wheat=2), self.people["labeler"], self.people["reviewer"]
        photos = [make_photo(self.project, pixels=painted.pixels, lot=lot) for _ in range(4)]
        for photo in photos[:3]:
            make_objects(photo, painted.shapes, wheat, origin=Origin.PERSON, user=labeler)
            submit_photo(user=labeler, photo=photo)
        request_changes(user=reviewer, photo=photos[0], reason=MARKUP)
        approve_photo(user=reviewer, photo=photos[1], revision=1, reason=MARKUP, not_screened=True)
        self.call("owner", "post", f"projects/{self.project.slug}/photos/bin/", {"photos": [photos[3].id]})

    def _add_exchanges(self):
        self.arguments["export_id"] = self.call("owner", "post", f"projects/{self.project.slug}/exports/", {})["id"]
        labels = build_coco(self.photo, (self.text("oat"), make_square(5, 5).envelope))
        labels["images"].append({"id": 1, "file_name": MARKUP})
        file = SimpleUploadedFile(f"{self.text('labels').replace('/', '')}.json", json.dumps(labels).encode())
        upload = self.call("owner", "post", f"projects/{self.project.slug}/imports/", {"file": file}, "multipart")
        self.arguments["import_id"] = upload["id"]
