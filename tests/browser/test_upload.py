from playwright.sync_api import expect

from backend.photos.services.storage import get_original_path
from backend.projects.models import Project
from tests.backend.photos.test_intake import create_zip, get_lots_and_names
from tests.backend.photos.test_name_encodings import zip_with_encoding
from tests.support.factories import encode_image, make_photo


def as_files(files):
    return [{"name": name, "mimeType": "", "buffer": content} for name, content in files.items()]


def test_folder_and_zip_become_lots_and_bad_files_are_named(open_page, project, labeler, tmp_path):
    for name in ("day/A/1.jpg", "day/B/1.jpg", "day/B/Thumbs.db"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(encode_image())
    page = open_page(labeler, f"/projects/{project.slug}/photos/")
    page.set_input_files("#folder-files", tmp_path / "day")
    expect(page.get_by_role("status")).to_have_text("2 photos added")

    archive = create_zip({"Ü/2.jpg": encode_image(), "Ü/cut.jpg": encode_image()[:999], "__MACOSX/._2.jpg": b"x"})
    page.set_input_files("#photo-files", as_files({"more.zip": archive, "broken.zip": b"PK"}))
    expect(page.get_by_role("status")).to_have_text("1 photo added, 2 refused")
    expect(page.get_by_text("more/Ü/cut.jpg: the image is damaged or cut short.")).to_be_visible()
    expect(page.locator("#photo-table tbody tr")).to_have_count(3)
    assert get_lots_and_names(project) == [("A", "1.jpg"), ("B", "1.jpg"), ("Ü", "2.jpg")]

    page.get_by_role("button", name="Cancel all").click()
    expect(page.get_by_role("button", name="Try again")).to_have_count(3)


def test_interrupted_upload_resumes_without_sending_finished_photos(open_page, project, labeler):
    Project.objects.update(prelabel_new_photos=False)
    files, sent = as_files({f"{number}.jpg": encode_image() for number in range(5)}), []
    page = open_page(labeler, f"/projects/{project.slug}/photos/")
    page.expected_errors.append("ERR_FAILED")
    page.route("**/upload/", lambda route: (sent.append(1), route.abort() if len(sent) == 4 else route.continue_()))
    page.set_input_files("#photo-files", files)
    expect(page.get_by_role("status")).to_contain_text("cannot be reached. Check the network. 3 photos added, 2 to go")

    page.reload()
    page.set_input_files("#photo-files", files)
    expect(page.get_by_role("status")).to_have_text("2 photos added, 3 already here")
    assert (len(sent), project.photos.count()) == (6, 5)


def test_duplicate_is_named_and_a_missing_original_is_repaired(open_page, project, labeler):
    intact, lost = encode_image(), encode_image()
    make_photo(project, "<b>1.jpg", content=intact, lot="Ship 4")
    lost_path = get_original_path(make_photo(project, "2.jpg", content=lost))
    lost_path.unlink()
    page = open_page(labeler, f"/projects/{project.slug}/photos/")
    page.expected_errors.append("400 (Bad Request)")  # the lost photo's thumbnail
    page.set_input_files("#photo-files", as_files({"copy.jpg": intact, "lost.jpg": lost}))
    expect(page.locator("#upload").get_by_role("status")).to_have_text("0 photos added, 1 already here, 1 repaired")
    expect(page.get_by_text("copy.jpg: already in the project as <b>1.jpg in the lot Ship 4.")).to_be_visible()
    assert lost_path.read_bytes() == lost


def test_ticks_survive_live_updates_and_move_photos_to_a_lot(open_page, project, owner):
    make_photo(project, "<b>a.jpg")
    page = open_page(owner, f"/projects/{project.slug}/photos/")
    page.get_by_label("Select <b>a.jpg").check()
    page.get_by_label("Lot to move to").fill("Ship 12")
    make_photo(project, "b.jpg", lot="Other")
    expect(page.get_by_role("link", name="b.jpg")).to_be_visible()
    page.get_by_role("button", name="Move to lot").click()
    expect(page.get_by_role("cell", name="Ship 12")).to_be_visible()
    assert get_lots_and_names(project) == [("Other", "b.jpg"), ("Ship 12", "<b>a.jpg")]


def test_two_samples_of_one_name_stay_apart_and_a_zip_resumes_its_directory(open_page, project, labeler, tmp_path):
    contents = {f"June/Sample 1/{name}": encode_image() for name in ("1.jpg", "2.jpg")}
    (tmp_path / "June/Sample 1").mkdir(parents=True)
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    page = open_page(labeler, f"/projects/{project.slug}/photos/")
    page.set_input_files("#folder-files", tmp_path / "June")
    expect(page.locator("#upload").get_by_role("status")).to_have_text("2 photos added")

    june, july = (
        create_zip(contents | {"June/Sample 1/3.jpg": encode_image()}),
        create_zip({"Sample 1/4.jpg": encode_image()}),
    )
    page.set_input_files("#photo-files", as_files({"June.zip": june, "July.zip": july}))
    expect(page.locator("#upload").get_by_role("status")).to_have_text("2 photos added, 2 already here")
    expect(page.get_by_text("July/Sample 1 → lot July/Sample 1")).to_be_visible()
    assert get_lots_and_names(project) == [("July/Sample 1", "4.jpg"), *(("Sample 1", f"{n}.jpg") for n in (1, 2, 3))]


def test_directory_joins_an_existing_lot_only_when_the_user_agrees(open_page, project, labeler):
    page = open_page(labeler, f"/projects/{project.slug}/photos/")

    def upload_sample(*names):
        page.set_input_files("#photo-files", as_files({"S.zip": create_zip({name: encode_image() for name in names})}))

    upload_sample("1.jpg")
    expect(page.locator("#photo-table tbody tr")).to_have_count(1)
    upload_sample("cancelled.jpg")
    page.get_by_role("button", name="Cancel", exact=True).and_(page.locator("dialog *")).click()
    expect(page.get_by_text("Cancelled: 1 file not uploaded.")).to_be_visible()
    for choice, names, count in [("Start a new lot", ["2.jpg", "3.jpg"], 3), ("Add to “S”: 1 photo", ["4.jpg"], 4)]:
        upload_sample(*names)
        page.get_by_label(choice).check()
        page.get_by_role("button", name="Upload").click()
        expect(page.locator("#photo-table tbody tr")).to_have_count(count)
    assert get_lots_and_names(project) == [("S", "1.jpg"), ("S", "4.jpg"), ("S (2)", "2.jpg"), ("S (2)", "3.jpg")]


def test_zip_with_names_that_are_not_utf8_asks_for_the_encoding_or_the_lot(open_page, project, labeler):
    Project.objects.update(prelabel_new_photos=False)
    page = open_page(labeler, f"/projects/{project.slug}/photos/")
    dialog, status = page.get_by_role("dialog"), page.locator("#upload").get_by_role("status")
    page.set_input_files("#photo-files", as_files({"a.zip": zip_with_encoding("gbk", "小麦/1.jpg", "小/2.jpg")}))
    dialog.get_by_label("Encoding").select_option(label="小麦/1.jpg (Chinese, simplified)")
    dialog.get_by_role("button", name="Upload").click()
    expect(status).to_have_text("2 photos added")

    page.set_input_files("#photo-files", as_files({"b.zip": zip_with_encoding("cp866", "Рожь/3.jpg")}))
    dialog.get_by_label("One lot").fill("Rye")
    dialog.get_by_role("button", name="Upload").click()
    expect(status).to_have_text("1 photo added")

    page.set_input_files("#photo-files", as_files({"c.zip": zip_with_encoding("cp866", "Рожь/4.jpg")}))
    dialog.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("c.zip: its names are not UTF-8")).to_be_visible()
    assert get_lots_and_names(project) == [("Rye", "3.jpg"), ("小", "2.jpg"), ("小麦", "1.jpg")]
