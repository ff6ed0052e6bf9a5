"""Random actions through the REST API. After each, the four rules about rare seeds must hold."""

import random
from collections import Counter
from uuid import uuid4

import pytest
import shapely

from backend.accounts.models import SYSTEM
from backend.annotations.selectors.objects import get_active_objects
from backend.annotations.services.flags import FlagReason, get_flags
from backend.jobs.models import Queue
from backend.photos.models import Photo
from backend.projects.services.classes import create_class
from labeling.geometry import as_multipolygon, to_coordinates
from labeling.packing import unpack
from tests.backend.datasets.steps import build_coco, import_labels
from tests.backend.suggestions.belts import paint_belt, plain_embedder  # noqa: F401
from tests.support.factories import create_client, make_objects, make_photo, run_jobs

STEP_COUNT = 45


class Simulation:
    """One examined photo, and one whose pre-label never ran. Seeds are known by their index on the belt."""

    def __init__(self, project, owner, classes, seed):
        self.project, self.owner, self.classes, self.rng = project, owner, classes, random.Random(seed)
        self.client, self.belt = create_client(owner), paint_belt(seed, wheat=18, weed=3, stranger=1)
        self.photo = make_photo(project, pixels=self.belt.pixels, lot="A")
        self.unexamined = make_photo(project, "failed.jpg", lot="B", examined_by="")
        make_objects(self.photo, self.belt.shapes)
        self.url, self.project_url = f"/api/photos/{self.photo.id}", f"/api/projects/{project.slug}"
        self.rare_seeds = [index for index, kind in enumerate(self.belt.kinds) if kind != "wheat"]
        # Each entry has the edit's response or batch id, and the seeds whose flag it ended by a decision.
        self.stacks = {"undo": [], "redo": []}
        # What the last step did. A restored seed is back at a decision that was made before the reverted edit.
        self.decided_seeds, self.reflagged_seeds, self.restored_seeds = set(), set(), set()

    def get_objects(self):
        return list(get_active_objects(self.photo).order_by("id"))

    def find_seeds(self, row):
        shape = unpack(row.geometry)
        return {index for index, seed in enumerate(self.belt.shapes) if seed.intersection(shape).area > 0.2 * seed.area}

    def get_flagged_seeds(self):
        flags = {uuid for uuid, flag in get_flags(self.photo).items() if flag.reason != FlagReason.UNCOMPARED}
        return {index for row in self.get_objects() if row.uuid in flags for index in self.find_seeds(row)}

    def choose_object(self):
        objects = self.get_objects()
        rare = [row for row in objects if self.find_seeds(row) & set(self.rare_seeds)]
        return self.rng.choice(rare if rare and self.rng.random() < 0.8 else objects)

    def post_edit(self, changes, decided=None):
        flagged = self.get_flagged_seeds()
        response = self.client.post(f"{self.url}/edits/", {"id": uuid4(), "changes": changes})
        assert response.status_code in (201, 400, 423), response.json()
        if response.status_code == 201:
            self.decided_seeds = self.find_seeds(decided) if decided else set()
            self.stacks["undo"].append(
                (response.json(), [change["op"] for change in changes], self.decided_seeds, flagged)
            )

    def create_change(self, row, op="update", **fields):
        return {"op": op, "object": row.uuid, "version": row.version, **fields}

    def choose_class(self):
        return {"class": self.rng.choice(self.classes).id}

    def name_one(self):
        self.post_edit([self.create_change(row := self.choose_object(), **self.choose_class())], row)

    def confirm_one(self):
        self.post_edit([self.create_change(row := self.choose_object(), confirmed=True)], row)

    def name_many(self):
        fields = {"class": self.classes[0].id} | self.rng.choice([{}, {}, {"named_by": "rest"}, {"confirmed": True}])
        self.post_edit([self.create_change(row, **fields) for row in self.get_objects()])

    def confirm_many(self):
        self.post_edit([self.create_change(row, confirmed=True) for row in self.get_objects()])

    def delete_many(self):
        self.post_edit([self.create_change(row, "delete") for row in self.rng.sample(self.get_objects(), 2)])

    def name_in_gallery(self):
        objects = [{"key": row.id, "version": row.version} for row in self.get_objects()]
        body = {"id": uuid4(), "action": "name", "class": self.classes[0].id, "objects": objects, "reopen": 1}
        self.client.post(f"{self.project_url}/gallery/edits/", body)

    def accept(self):
        self.client.post(f"{self.url}/suggestions/accept/", {})

    def split(self):
        shape = unpack((row := self.choose_object()).geometry)
        half = shapely.box(0, 0, shape.centroid.x, 10_000)
        if shape.area > 900:
            first, second = (to_coordinates(as_multipolygon(part)) for part in (shape & half, shape - half))
            created = {"op": "create", "geometry": second, "class": row.label_class_id}
            self.post_edit([self.create_change(row, geometry=first), created])

    def merge(self):
        absorbed = self.choose_object()
        others = [row for row in self.get_objects() if row != absorbed]
        kept = min(others, key=lambda row: unpack(row.geometry).distance(unpack(absorbed.geometry)))
        geometry = to_coordinates(as_multipolygon(unpack(kept.geometry) | unpack(absorbed.geometry)))
        self.post_edit([self.create_change(kept, geometry=geometry), self.create_change(absorbed, "delete")])

    def reshape(self):
        geometry = as_multipolygon(unpack((row := self.choose_object()).geometry).buffer(0.5))
        self.post_edit([self.create_change(row, geometry=to_coordinates(geometry))])

    def redraw(self):
        """Deletes an object, which is a decision, and draws it again."""
        self.post_edit([self.create_change(row := self.choose_object(), "delete")], row)
        if self.decided_seeds:
            self.post_edit([{"op": "create", "geometry": row.geometry, **self.choose_class()}], row)

    def import_and_undo(self):
        name_of = {"wheat": "wheat", "weed": self.rng.choice(["wheat", "weed"]), "stranger": "wheat"}
        shapes = [
            (name_of[kind], shape.geoms[0]) for kind, shape in zip(self.belt.kinds, self.belt.shapes, strict=True)
        ]
        upload = import_labels(self.owner, self.project, build_coco(self.photo, *shapes))
        if self.rng.random() < 0.5:
            self.client.post(f"{self.project_url}/batches/{upload['batch']}/undo/")

    def revert(self, kind, other_kind):
        if not self.stacks[kind]:
            return
        saved, ops, decided, flagged = self.stacks[kind].pop()
        inverse_ops = [{"create": "delete", "restore": "delete", "delete": "restore"}.get(op, op) for op in ops]
        versions = {str(uuid): version for uuid, version in self.photo.photo_objects.values_list("uuid", "version")}
        changes = [
            {"op": op, "object": change["id"], "version": versions[change["id"]]}
            for op, change in zip(inverse_ops, saved["changes"], strict=True)
        ]
        body = {"id": uuid4(), "kind": kind, "reverts": saved["edit"], "changes": changes}
        flagged_now = self.get_flagged_seeds()
        if (response := self.client.post(f"{self.url}/edits/", body)).status_code == 201:
            self.stacks[other_kind].append((response.json(), inverse_ops, decided, flagged_now))
            self.decided_seeds = decided
            self.restored_seeds = set(range(len(self.belt.kinds))) - flagged
            is_undone_decision = kind == "undo" and ops != ["create"]
            self.reflagged_seeds = decided & flagged if is_undone_decision else set()

    def undo(self):
        self.revert("undo", "redo")

    def redo(self):
        self.revert("redo", "undo")

    def move(self):
        photo = self.rng.choice([self.photo, self.unexamined])
        self.client.post(f"{self.project_url}/photos/move/", {"photos": [photo.id], "lot": self.rng.choice("AB")})

    def bin_and_restore(self):
        for action in "bin", "restore":
            assert (
                self.client.post(f"{self.project_url}/photos/{action}/", {"photos": [self.photo.id]}).status_code == 204
            )
            self.assert_reports_claim_no_more_than_was_examined()
        self.client.post(f"{self.url}/suggestions/refresh/")

    def decide_about_everything(self):
        for row in self.get_objects():
            if row.label_class_id is None or row.uuid in get_flags(self.photo):
                kind = self.belt.kinds[max(self.find_seeds(row), default=0)]
                self.post_edit([self.create_change(row, **{"class": self.classes[kind == "weed"].id})], row)
        self.decided_seeds = set(self.rare_seeds)

    def approve(self):
        for photo in Photo.objects.all():
            url = f"/api/photos/{photo.id}"
            self.client.post(f"{url}/submit/")
            body = {"revision": photo.revision, "reason": "ok", "not_screened": True}
            if self.client.post(f"{url}/approve/", body).status_code == 200:
                assert photo == self.photo and not get_flags(photo)
                self.assert_reports_claim_no_more_than_was_examined()
                self.client.post(f"{url}/reopen/")
            assert self.client.post(f"{url}/send-back/", {"reason": "Again"}).status_code == 200

    def assert_reports_claim_no_more_than_was_examined(self):
        for lot in self.project.lots.all():
            report = self.client.get(f"/api/lots/{lot.id}/report/").json()
            has_open_find = lot.photos.filter(finds__status="suspected").exists()
            assert report["provisional"] or not (has_open_find or lot.photos.filter(examined_by="").exists())

    def assert_one_find_for_each_seed(self):
        piece_counts = Counter(index for row in self.get_objects() for index in self.find_seeds(row))
        find_counts = Counter(index for find in self.photo.finds.all() for index in self.find_seeds(find.object))
        assert all(count <= max(1, piece_counts[index]) for index, count in find_counts.items())

    def play(self, action):
        flagged_seeds, flags = self.get_flagged_seeds(), get_flags(self.photo)
        examples = set(self.photo.examples.values_list("object__uuid", "label_class"))
        self.decided_seeds, self.reflagged_seeds, self.restored_seeds = set(), set(), set()
        action()
        assert self.reflagged_seeds <= self.get_flagged_seeds()
        run_jobs(Queue.QUICK, Queue.MODELS, Queue.QUICK)
        assert self.reflagged_seeds <= self.get_flagged_seeds()
        if not self.decided_seeds:  # a decision may also teach the class of other seeds
            assert flagged_seeds & set(self.rare_seeds) - self.restored_seeds <= self.get_flagged_seeds()
            new_examples = set(self.photo.examples.values_list("object__uuid", "label_class")) - examples
            rare_ids = {uuid for uuid, _ in new_examples if uuid in flags and flags[uuid].is_rare}
            assert all(
                self.find_seeds(row) <= self.restored_seeds for row in self.get_objects() if row.uuid in rare_ids
            )
        self.assert_one_find_for_each_seed()
        self.assert_reports_claim_no_more_than_was_examined()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_the_rules_hold_after_every_action(project, owner, wheat, weed, plain_embedder, seed):  # noqa: F811
    oat = create_class(user=SYSTEM, project=project, name="oat")
    simulation = Simulation(project, owner, [wheat, weed, oat], seed)
    run_jobs(Queue.MODELS, Queue.QUICK)
    weights = {
        **dict.fromkeys(["name_one", "name_many", "undo"], 3),
        **dict.fromkeys(["split", "merge", "redraw", "import_and_undo", "redo", "approve"], 2),
        **dict.fromkeys(["confirm_one", "confirm_many", "delete_many", "name_in_gallery", "accept", "reshape"], 1),
        **dict.fromkeys(["move", "bin_and_restore"], 1),
    }
    names = simulation.rng.choices(list(weights), list(weights.values()), k=STEP_COUNT)
    for name in [*names, "decide_about_everything", "approve"]:
        print(name)  # shown on failure
        simulation.play(getattr(simulation, name))
