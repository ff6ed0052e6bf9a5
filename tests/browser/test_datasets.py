import json

import yaml
from playwright.sync_api import expect

from tests.backend.datasets.steps import approve_photo, build_coco, describe_photo_objects, read_zip
from tests.support.factories import make_objects, make_photo, make_square


def test_a_mapped_and_tiled_dataset_is_previewed_pinned_and_downloaded(open_page, project, reviewer, wheat, weed):
    photos = [make_photo(project, f"{lot}.jpg", lot=f"<i>{lot}") for lot in "AB"]
    page = open_page(reviewer, f"/projects/{project.slug}/exports/")
    page.expected_errors.append("status of 400")
    expect(page.get_by_text("No photo is approved yet")).to_be_visible()
    for photo, label_class in zip(photos, (wheat, weed), strict=True):
        make_objects(photo, [make_square(10, 10, 30)], label_class)
        approve_photo(photo)
    expect(page.get_by_text("Training would have no weed")).to_be_visible()
    page.get_by_label("Split of <i>B").select_option("train")
    expect(page.get_by_text("Training would have no weed")).to_have_count(0)

    page.get_by_label("Format").select_option("yolo-seg")
    expect(page.get_by_text("Cut into tiles of 640 px")).to_be_visible()
    page.get_by_label("Merge, rename or leave out classes").check()
    page.get_by_label("One name for the rest").fill("seed")
    page.get_by_role("button", name="Export").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    files = read_zip(download.value.path().read_bytes())
    assert yaml.safe_load(files["data.yaml"])["names"] == {0: "seed"}
    assert files["labels/train/B_x0_y0.txt"].startswith(b"0 ")

    page.reload()
    expect(page.get_by_role("link", name="Download")).to_be_visible()
    expect(page.get_by_label("One name for the rest")).to_have_value("seed")


def test_a_folder_of_labels_is_previewed_mapped_imported_and_undone(open_page, project, owner, photo, wheat, tmp_path):
    make_objects(photo, [make_square(570, 420)])
    (tmp_path / "set" / "labels").mkdir(parents=True)
    (tmp_path / "set" / "data.yaml").write_text("names: [grain, <b>oat]")
    (tmp_path / "set" / "labels" / "belt.txt").write_text("0 0.5 0.5 0.05 0.07\n1 0.2 0.2 0.1 0.1\n")
    (tmp_path / "set" / "labels" / "other.txt").write_text("0 0.5 0.5 0.1 0.1\n")
    page = open_page(owner, f"/projects/{project.slug}/imports/")
    page.set_input_files("#label-folder", tmp_path / "set")
    expect(page.locator("#outcome")).to_contain_text("This will add 2 objects, and replace 1 untouched pre-label.")
    expect(page.get_by_text("The project has no photo of this name.")).to_be_visible()

    page.get_by_label("<b>oat", exact=True).uncheck()
    expect(page.locator("#outcome")).to_contain_text("This will add 1 object,")
    page.get_by_label("Import grain as").fill("wheat")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.locator("#outcome")).to_contain_text("1 object added to 1 photo, 1 pre-label replaced, 1 refused.")
    assert [row[:2] for row in describe_photo_objects(photo)] == [("wheat", "import")]

    page.get_by_role("button", name="Undo").click()
    page.get_by_role("dialog").get_by_role("button", name="Undo").click()
    expect(page.get_by_text("Undone", exact=True)).to_be_visible()
    assert [row[:2] for row in describe_photo_objects(photo)] == [(None, "model")]


def test_a_bad_file_names_its_cause_and_labels_can_wait_for_their_photo(open_page, project, owner, photo):
    page = open_page(owner, f"/projects/{project.slug}/imports/")
    page.set_input_files("#label-files", {"name": "a.json", "mimeType": "", "buffer": b"{"})
    expect(page.get_by_role("alert")).to_contain_text("a.json: not valid JSON at line 1")
    page.get_by_role("button", name="Discard").click()
    expect(page.get_by_role("button", name="Choose files")).to_be_visible()
    page.wait_for_load_state()

    photo.name = "later.jpg"
    labels = json.dumps(build_coco(photo, ("oat", make_square(5, 5).envelope))).encode()
    page.set_input_files("#label-files", {"name": "b.json", "mimeType": "", "buffer": labels})
    expect(page.locator("#outcome")).to_contain_text("These labels match no photo.")
    make_photo(project, "later.jpg")
    page.get_by_role("button", name="Look again").click()
    expect(page.locator("#outcome")).to_contain_text("This will add 1 object.")
