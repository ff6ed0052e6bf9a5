"""Derives the kinds of edits, people's decisions and who examined each photo from the log, and joins doubled finds."""

from django.db import migrations
from django.db.models import Exists, OuterRef, Q, Subquery

from backend.review.services.duplicates import merge_duplicate_finds


def derive_edit_kinds(rows):
    edits, is_batch = rows("annotations.Edit"), Q(batch__isnull=False)
    edits.filter(is_batch | Q(change_count__gt=1)).update(kind="bulk")
    edits.filter(origin="model").update(kind="prelabel")
    edits.filter(~Q(origin="person"), source__has_key="file").update(kind="import")
    edits.filter(~Q(origin="person"), action="boxes to masks").update(kind="boxes_to_masks")
    edits.filter(is_batch, origin="person", action__startswith="merge ").update(kind="class_merge")
    for kind in "undo", "redo":
        edits.filter(Q(action=kind) | Q(is_batch, action__startswith=f"{kind} "), origin="person").update(kind=kind)
    edits.filter(origin="person", action__startswith="restore revision ").update(kind="restore")


def derive_decisions(rows):
    """A single edit that gave an object its present class, or confirmed it, was a decision. So was a dismissal."""
    objects = rows("annotations.PhotoObject")
    singles = rows("annotations.Edit").filter(kind__in=["manual", "bulk"], change_count=1)
    for photo_id, [entry] in singles.values_list("photo", "changes").iterator():
        after, same = entry["after"], objects.filter(photo=photo_id, uuid=entry["id"])
        if after.get("confirmed"):
            same.filter(confirmed=True).update(flag_state="decided")
        if after.get("class"):
            same.filter(label_class=after["class"], named_by="person").update(flag_state="decided")
        elif after.get("named_by") == "person":
            same.filter(named_by="person", version=entry["version"]).update(flag_state="decided")

    dismissed = rows("suggestions.Check").filter(dismissed_at__isnull=False)
    hunches = dismissed.filter(kind__in=["unknown", "unusual", "doubtful"])
    objects.filter(id__in=hunches.values("object")).update(flag_state="cleared")
    resembled = Subquery(rows("suggestions.Insight").filter(object=OuterRef("id")).values("near_quarantine"))
    ruled_out = dismissed.filter(kind="quarantine").values("object")
    objects.filter(id__in=ruled_out).update(flag_state="cleared", flag_class=resembled)
    # Every photo is compared again, which brings back the flags that a bulk action ended.
    rows("suggestions.Analysis").update(lesson="", quarantine_lesson="")


def derive_examinations(rows):
    photos, edits = rows("photos.Photo"), rows("annotations.Edit").filter(photo=OuterRef("id"))
    runs = rows("jobs.Job").filter(photo_id=OuterRef("id"), kind="prelabel")
    objects = rows("annotations.PhotoObject").filter(photo=OuterRef("id"), deleted=False)
    # Submitting one's own outlines was the way to say that a photo is labelled by hand.
    is_submitted = Q(submitted_by__isnull=False) & Exists(objects) & ~Exists(runs.filter(state="failed"))
    photos.filter(is_submitted).update(examined_by="person")
    found_nothing = Exists(runs.filter(state="done", result__has_key="added")) & ~Exists(edits.exclude(origin="person"))
    photos.filter(found_nothing).update(examined_by="model")
    for origin in "import", "model":
        # Objects that an undo took away are deleted, but not by a person.
        remaining = rows("annotations.PhotoObject").filter(photo=OuterRef("id"), origin=origin)
        first = Subquery(edits.filter(origin=origin).order_by("revision").values("revision")[:1])
        examined = photos.filter(Exists(remaining.filter(Q(deleted=False) | Q(deleted_by_person=True))))
        examined.filter(Exists(edits.filter(origin=origin))).update(examined_by=origin, examined_revision=first)
    for report in rows("datasets.LabelImport").filter(started_at__isnull=False).values_list("report", flat=True):
        empty = [match["id"] for match in (report or {}).get("photos", []) if not match["shapes"]]
        photos.filter(id__in=empty, examined_by="").update(examined_by="import")


def join_finds(rows):
    finds = rows("review.Find")
    was_reverted = rows("annotations.Edit").filter(
        photo=OuterRef("photo"), revision=OuterRef("object__revision"), kind__in=["undo", "restore"]
    )
    finds.filter(Exists(was_reverted), decided_at=None, object__deleted=True).delete()
    for photo_id in list(finds.values_list("photo", flat=True).distinct()):
        merge_duplicate_finds(list(finds.filter(photo=photo_id).select_related("object")))


def migrate(apps, schema_editor):
    def rows(label):
        return apps.get_model(label).objects.using(schema_editor.connection.alias)

    for step in derive_edit_kinds, derive_decisions, derive_examinations, join_finds:
        step(rows)


class Migration(migrations.Migration):
    dependencies = [
        ("annotations", "0003_flags_and_kinds"),
        ("datasets", "0001_initial"),
        ("photos", "0007_examination"),
        ("review", "0001_initial"),
        ("suggestions", "0003_marked_insights"),
    ]
    operations = [migrations.RunPython(migrate)]
