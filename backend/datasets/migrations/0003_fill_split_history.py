from django.db import migrations


def fill_photo_placements(apps, schema_editor):
    """Give each exported photo its own placement. One that was ever in validation or test returns there."""
    Placement, Export = apps.get_model("datasets", "Placement"), apps.get_model("datasets", "Export")
    moves = apps.get_model("photos", "TrailEntry").objects.filter(event="lot").exclude(what__startswith="added to ")
    moved_ids = set(moves.values_list("photo", flat=True))
    lot_rows = {row.lot_id: row for row in Placement.objects.exclude(lot=None)}
    photo_splits = dict(Placement.objects.exclude(photo=None).values_list("photo", "split"))
    listed_splits, listed_lot_ids = {}, {}
    for photos in Export.objects.order_by("id").values_list("photos", flat=True).iterator(chunk_size=10):
        for photo in photos:
            listed_lot_ids[photo["id"]] = photo["lot_id"]
            if photo["split"] != "train" or photo["id"] not in listed_splits:
                listed_splits[photo["id"]] = photo["split"]

    rows = []
    for photo_id, project_id, lot_id in apps.get_model("photos", "Photo").objects.values_list("id", "project", "lot"):
        own_split, lot_row = photo_splits.get(photo_id), lot_rows.get(lot_id)
        if own_split == "test" and lot_id and photo_id not in moved_ids:
            own_split = "train"  # when a lot lent photos to validation, those placed in "test" went to training
        # Exports from the command line, and deleted ones, have left only the placements.
        splits = [split for split in (listed_splits.get(photo_id), own_split) if split]
        if lot_row and (not splits or photo_id not in moved_ids):
            splits.append(lot_row.split)
        if splits:
            split = next((split for split in splits if split != "train"), "train")
            was_in_lot = listed_lot_ids.get(photo_id, None if own_split else lot_id) == lot_id
            is_pinned = lot_row and lot_row.pinned and (was_in_lot or photo_id not in moved_ids)
            pin = lot_row if is_pinned else None
            rows.append(Placement(project_id=project_id, photo_id=photo_id, split=split, overridden_by=pin))
    Placement.objects.exclude(photo=None).delete()
    Placement.objects.bulk_create(rows, batch_size=1000)


def fill_class_maps(apps, schema_editor):
    """Key each export's class map by class id. Its summary has the ids of the classes that have been renamed since."""
    Export, LabelClass = apps.get_model("datasets", "Export"), apps.get_model("projects", "LabelClass")
    for export in Export.objects.defer("photos"):
        options = export.summary["options"]
        if not (options["class_map"] or options["other_classes"]):
            continue
        by_name = {name.casefold(): target for name, target in options["class_map"].items()}
        targets = {target.casefold() for target in by_name.values() if target} - {options["other_classes"].casefold()}
        exported = {key: each["name"] for each in export.summary["classes"] for key in each["class_ids"] if key}
        class_map = {}
        for class_id, name in LabelClass.objects.filter(project=export.project_id).values_list("id", "name"):
            if class_id in exported:
                if exported[class_id].casefold() in targets or name.casefold() in by_name:
                    class_map[str(class_id)] = exported[class_id]
            elif name.casefold() in by_name or class_id < max(exported, default=0):
                class_map[str(class_id)] = None
        Export.objects.filter(id=export.id).update(class_map=class_map)


class Migration(migrations.Migration):
    dependencies = [("datasets", "0002_split_history"), ("photos", "0007_examination")]

    operations = [migrations.RunPython(fill_photo_placements), migrations.RunPython(fill_class_maps)]
