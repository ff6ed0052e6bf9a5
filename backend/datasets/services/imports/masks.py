"""Converts imported boxes to masks. It runs a model, so only the model worker and the command line call it."""

from uuid import UUID

from backend.accounts.models import Actor
from backend.annotations.models import UNTOUCHED, EditKind, Origin
from backend.annotations.selectors.objects import get_active_objects, get_object_fields
from backend.annotations.services.changes import Change, Fields
from backend.annotations.services.edits import apply_edit
from backend.jobs.models import Job
from backend.photos.models import Photo
from backend.photos.selectors import lock_photo
from backend.photos.services.states import require_editable
from backend.photos.services.storage import verify_original
from labeling.boxes_to_masks import outline_boxes
from labeling.formats.labels import is_box
from labeling.models.registry import segmenters
from labeling.packing import pack, unpack_many
from labeling.photo import read_photo
from labeling.progress import Progress


def segment_imported_boxes(
    *, user: Actor, photo: Photo, batch: UUID, progress: Progress, job: Job | None = None
) -> dict[str, int]:
    """Replace the boxes of the import `batch` on `photo` with masks, and return the counts `outlined` and `left`.

    The edit joins `batch`, so one undo reverts both. A box in which SAM finds nothing is unchanged.
    """
    imported = photo.edits.filter(batch=batch).order_by("revision").first()
    created = {entry["id"]: entry["after"] for entry in imported.changes if entry["op"] == "create"} if imported else {}

    def get_unmodified_objects() -> list[Fields]:
        objects = get_active_objects(photo).order_by("id")
        fields = get_object_fields(objects.filter(UNTOUCHED) if is_predicted else objects)
        return [each for each in fields if each["geometry"] == created.get(str(each["id"]), {}).get("geometry")]

    is_predicted = imported is not None and imported.origin == Origin.MODEL
    objects = get_unmodified_objects()
    shapes = unpack_many([each["geometry"] for each in objects])
    boxes = {each["id"]: shape.bounds for each, shape in zip(objects, shapes, strict=True) if is_box(shape)}
    # A job that was killed after its edit runs again.
    if job and (logged := photo.edits.filter(job=job).first()):
        return {"outlined": logged.change_count, "left": len(boxes)}
    if not boxes:
        return {"outlined": 0, "left": 0}
    require_editable(user, photo, is_manual=False)
    segmenter = segmenters.load("sam2", progress=progress)
    masks = outline_boxes(read_photo(verify_original(photo)), list(boxes.values()), segmenter, progress)
    outlines = {key: pack(shape) for key, shape in zip(boxes, masks, strict=True) if shape}
    progress(1, "Saving")
    with lock_photo(photo.id):
        changes = [
            Change("update", each["id"], each["version"], {"geometry": outlines[each["id"]]})
            for each in get_unmodified_objects()
            if each["id"] in outlines
        ]
        if changes:
            apply_edit(
                user=user,
                photo=photo,
                changes=changes,
                kind=EditKind.BOXES_TO_MASKS,
                action="boxes to masks",
                origin=Origin.MODEL if is_predicted else Origin.IMPORT,
                batch=batch,
                job=job,
                source={"models": [segmenters.get_default_model("sam2")]},
            )
    return {"outlined": len(changes), "left": len(boxes) - len(changes)}
